//! Instructions that write or use P0, apart from floating-point comparisons.

use sim_core::lanes::{Lane, Vector};

use super::lanewise::Semantics;
use super::{by_lane, operands, with_scalar};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Bind, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("MVE_VCMP{i,s,u}* MVE_VPTv*{i,s,u}*", |i| {
        let bind: Bind = match relation(i) {
            Relation::Equal => {
                by_lane!(T: [u8, u16, u32], compute, comparing, compare::<T>(|n, m| n == m))
            }
            Relation::AtLeast => {
                by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, comparing,
                    compare::<T>(|n, m| n >= m))
            }
            Relation::Above => {
                by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, comparing,
                    compare::<T>(|n, m| n > m))
            }
        };
        bind(i)
    }),
    family("MVE_VPST", |i| {
        let o = Operands { mode: block_mask(i), ..Operands::NONE };
        Action::compute(o, |cpu, o| cpu.extension.open_block(o.mode))
    }),
    family("MVE_VPNOT", |_| {
        Action::compute(Operands::NONE, |cpu, o| cpu.set_predicate(o, !cpu.extension.p0()))
    }),
    family("MVE_VCTP*", |i| {
        let o = Operands { n: i.r(16), shift: i.bits(21, 20) as u8, ..Operands::NONE };
        Action::compute(o, |cpu, o| {
            let bytes = (u64::from(cpu.r(o.n)) << o.shift).min(16);
            cpu.set_predicate(o, ((1_u32 << bytes) - 1) as u16);
        })
    }),
    family("MVE_VPSEL", |i| {
        Action::compute(operands(i), |cpu, o| {
            let chosen = Vector::from_byte_bits(cpu.extension.p0());
            cpu.set_active(o, chosen.select(cpu.q(o.n), cpu.q(o.m)));
        })
    }),
];

/// What a comparison tests. The other conditions are the opposites of these.
pub(super) enum Relation {
    Equal,
    AtLeast,
    Above,
}

/// The manual's `fc`: EQ, NE, CS, HI, GE, LT, GT and LE.
fn condition(i: Fields<'_>) -> u32 {
    let middle = if i.bit(6) { 5 } else { 0 };
    i.bits(12, 12) << 2 | i.bits(middle, middle) << 1 | i.bits(7, 7)
}

pub(super) fn relation(i: Fields<'_>) -> Relation {
    match condition(i) {
        0 | 1 => Relation::Equal,
        2 | 4 | 5 => Relation::AtLeast,
        _ => Relation::Above,
    }
}

/// `imm` inverts the [`relation`], and `mode` is the mask of a VPT block, or zero for VCMP.
pub(super) fn comparing(i: Fields<'_>) -> Operands {
    let imm = u32::mask(matches!(condition(i), 1 | 5 | 7));
    let o = Operands { imm, mode: block_mask(i), ..operands(i) };
    if i.bit(6) { with_scalar(i, o) } else { o }
}

fn block_mask(i: Fields<'_>) -> u8 {
    u8::from(i.bit(22)) << 3 | i.low(13)
}

impl Cpu {
    /// Ends a comparison, given a mask of the lanes in which its [`relation`] holds.
    #[inline(always)]
    pub(super) fn set_comparison(&mut self, o: &Operands, holds: Vector) {
        self.set_predicate(o, holds.byte_bits() ^ o.imm as u16);
    }
}

fn compare<T: Lane>(relation: impl Fn(T, T) -> bool + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let holds = cpu.q(o.n).combine(cpu.second::<T>(o), |n, m| T::mask(relation(n, m)));
        cpu.set_comparison(o, holds);
    }
}
