//! Constants, reversals, and moves to and from general-purpose registers.

use sim_core::lanes::{Vector, expand_immediate};

use super::lanewise::whole;
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("MVE_VMOVimm*", |i| with_pattern(i, expand(i), |_, pattern| pattern)),
    family("MVE_VMVNimm*", |i| with_pattern(i, !expand(i), |_, pattern| pattern)),
    family("MVE_VORRimm*", |i| with_pattern(i, expand(i), |old, pattern| old | pattern)),
    family("MVE_VBICimm*", |i| with_pattern(i, !expand(i), |old, pattern| old & pattern)),
    family(
        "MVE_VDUP*",
        by_lane!(T: [u8, u16, u32], compute,
            |i: Fields<'_>| Operands { d: i.low(17), a: i.r(12), ..operands(i) },
            |cpu, o| cpu.set_active(o, Vector::splat::<T>(cpu.r(o.a).cast()))),
    ),
    family("MVE_VREV16_*", by_lane!(T: [u8], compute, whole(|_, m| m.reverse::<T, u16>()))),
    family("MVE_VREV32_*", by_lane!(T: [u8, u16], compute, whole(|_, m| m.reverse::<T, u32>()))),
    family(
        "MVE_VREV64_*",
        by_lane!(T: [u8, u16, u32], compute, whole(|_, m| m.reverse::<T, u64>())),
    ),
    // Nothing predicates the moves of lanes.
    family(
        "MVE_VMOV_from_lane_*",
        by_lane!(T: [i8, i16, u8, u16, u32], compute, one_lane,
            |cpu, o| cpu.set_r(o.a, cpu.extension.get::<T>(o.index).cast())),
    ),
    family(
        "MVE_VMOV_to_lane_*",
        by_lane!(T: [u8, u16, u32], compute, one_lane,
            |cpu, o| cpu.extension.set::<T>(o.index, cpu.r(o.a).cast())),
    ),
    family("MVE_VMOV_rr_q", |i| {
        Action::compute(two_lanes(i), |cpu, o| {
            cpu.set_r(o.d, cpu.extension.get(o.index));
            cpu.set_r(o.a, cpu.extension.get(o.index | 2));
        })
    }),
    family("MVE_VMOV_q_rr", |i| {
        Action::compute(two_lanes(i), |cpu, o| {
            cpu.extension.set(o.index, cpu.r(o.d));
            cpu.extension.set(o.index | 2, cpu.r(o.a));
        })
    }),
];

fn expand(i: Fields<'_>) -> u64 {
    let imm8 = i.bits(28, 28) << 7 | i.bits(18, 16) << 4 | i.bits(3, 0);
    expand_immediate(i.bit(5), i.bits(11, 8), imm8 as u8)
}

/// `operation` takes Qd, and `pattern` in both halves.
fn with_pattern(
    i: Fields<'_>,
    pattern: u64,
    operation: impl Fn(Vector, Vector) -> Vector + Copy,
) -> Action {
    let o = Operands { imm: pattern as u32, extra: (pattern >> 32) as u32, ..operands(i) };
    Action::compute(o, move |cpu: &mut Cpu, o: &Operands| {
        let pattern = Vector::splat(u64::from(o.extra) << 32 | u64::from(o.imm));
        cpu.set_active(o, operation(cpu.q(o.d), pattern));
    })
}

/// `index` counts lanes from the start of Q0.
fn one_lane(i: Fields<'_>) -> Operands {
    let (o, byte) = (operands(i), i.bits(19, 16) << 3 | i.bits(21, 21) << 2 | i.bits(6, 5));
    Operands { a: i.r(12), index: byte as u8 / (o.count / 8), ..o }
}

/// `index` is the S register of the lower lane.
fn two_lanes(i: Fields<'_>) -> Operands {
    Operands { d: i.r(0), a: i.r(16), index: i.low(13) * 4 + u8::from(i.bit(4)), ..Operands::NONE }
}
