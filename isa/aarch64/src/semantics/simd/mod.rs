//! Advanced SIMD on integers.
//!
//! Most rows join three things: a [`form`] that lines up the source lanes, an operation from
//! [`sim_core::lanes`], and a function from [`lanewise`] that applies the one to the other.
//!
//! To keep the number of handlers down, an instruction's 64-bit and scalar forms share the handler
//! of its 128-bit form, and mask its result.

mod across_lanes;
mod copy;
mod dot_product;
mod form;
mod immediate;
mod lanewise;
mod list;
mod multiply;
mod narrow;
mod permute;
mod shift;
mod three_different;
mod three_same;
mod two_register;

use form::{Long, Same, Wide};
use lanewise::{accumulating, binary};
use sim_core::exec::Frequent;
use sim_core::lanes::{add, multiply};

use super::{Family, Fields};
use crate::cpu::{Cpu, Operands};

pub(super) const GROUPS: &[&[Family]] = &[
    three_same::FAMILIES,
    three_different::FAMILIES,
    two_register::FAMILIES,
    multiply::FAMILIES,
    dot_product::FAMILIES,
    shift::FAMILIES,
    narrow::FAMILIES,
    across_lanes::FAMILIES,
    copy::FAMILIES,
    immediate::FAMILIES,
    permute::FAMILIES,
];

/// What sums of products of bytes and of halfwords are made of.
pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(binary::<Same<u32>>(add))
        .compute_simd(binary::<Long<i8, 0>>(multiply))
        .compute_simd(binary::<Long<i8, 1>>(multiply))
        .compute_simd(binary::<Wide<i16, 0>>(add))
        .compute_simd(binary::<Wide<i16, 1>>(add))
        .compute_simd(accumulating::<Long<i16, 0>>(add, multiply))
        .compute_simd(accumulating::<Long<i16, 1>>(add, multiply))
}

/// The registers, and:
///
/// - `count`: the bytes in the destination.
/// - `mode`: the manual's `Q` in a vector form, and 0 in a scalar form.
/// - `index` and `imm`: the last immediate, which is a lane's number or the amount of a shift.
fn operands(i: Fields<'_>) -> Operands {
    let all = i.instruction.opcode.operands();
    let destination = all[0].class().expect("the first operand is a register");
    let immediate = all.iter().rfind(|operand| operand.class().is_none());
    let imm = immediate.map_or(0, |operand| operand.value(i.instruction.word)) as u64;
    Operands {
        count: (destination.bits() / 8) as u8,
        mode: (i.bit(30) && !i.bit(28)).into(),
        index: imm as u8,
        imm,
        ..i.registers()
    }
}

/// The manual's `esize`. Where an instruction has lanes of two widths, it is the narrower.
fn element_bits(i: Fields<'_>) -> usize {
    let is_shift_by_immediate = i.bit(24) && i.bit(10);
    let is_copy = i.bits(24, 21) == 0 && !i.bit(15) && i.bit(10);
    8 << match (is_shift_by_immediate, is_copy) {
        (true, _) => i.bits(22, 19).ilog2(),
        (_, true) => i.bits(20, 16).trailing_zeros(),
        _ => i.bits(23, 22),
    }
}

/// Evaluates `$body` with `$name` as the listed lane type of instruction `$i`, by its `esize` and
/// its `U`.
macro_rules! with_lane {
    ($name:ident = $i:expr, $lanes:tt, $body:expr) => {{
        let wanted = ($crate::semantics::simd::element_bits($i), !$i.bit(29));
        sim_core::with_lane_type!($name = wanted, $lanes, $body)
    }};
}
use with_lane;

/// A [`Bind`](super::Bind) that gives `Action::$constructor` the [`operands`] and `$semantics`,
/// with `$name` as in [`with_lane`].
///
/// If a `$half` is named, it is a constant: 1 for a `2` form, and otherwise 0.
macro_rules! by_lane {
    ($name:ident: $lanes:tt, $constructor:ident, $semantics:expr) => {
        |i| {
            use $crate::semantics::{Action, simd};
            simd::with_lane!($name = i, $lanes, Action::$constructor(simd::operands(i), $semantics))
        }
    };
    ($name:ident: $lanes:tt, $half:ident, $constructor:ident, $semantics:expr) => {
        |i| {
            use $crate::semantics::{Action, simd, with_constant};
            let o = simd::operands(i);
            with_constant!($half: usize = o.mode, [0; 1], {
                simd::with_lane!($name = i, $lanes, Action::$constructor(o, $semantics))
            })
        }
    };
}
use by_lane;
