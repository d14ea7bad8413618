//! Shifts that keep the width of their lanes, and VBRSR.

use sim_core::lanes::{
    Lane, saturating_shift, saturating_shift_left, saturating_shift_left_unsigned, shift,
    shift_left, shift_left_and_insert, shift_right, shift_right_and_insert,
};

use super::lanewise::{Semantics, binary, saturating, saturating_ternary, ternary};
use super::{by_lane, operands};
use crate::cpu::Operands;
use crate::semantics::{Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "MVE_VSHL_imm*",
        by_lane!(T: [u8, u16, u32], compute, left, by_immediate::<T>(shift_left)),
    ),
    family(
        "MVE_VSHR_imm*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, right,
            by_immediate(shift_right::<T, false>)),
    ),
    family(
        "MVE_VRSHR_imm*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, right,
            by_immediate(shift_right::<T, true>)),
    ),
    family(
        "MVE_VSLIimm*",
        by_lane!(T: [u8, u16, u32], compute, left,
            ternary::<T>(|d, n, _, o| shift_left_and_insert(d, n, o.imm.cast()))),
    ),
    family(
        "MVE_VSRIimm*",
        by_lane!(T: [u8, u16, u32], compute, right,
            ternary::<T>(|d, n, _, o| shift_right_and_insert(d, n, o.imm.cast()))),
    ),
    family(
        "MVE_VQSHLimm*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, left,
            saturating_ternary::<T>(|_, n, _, o| saturating_shift_left(n, o.imm.cast()))),
    ),
    family(
        "MVE_VQSHLU_imm*",
        by_lane!(T: [i8, i16, i32], compute, left,
            saturating_ternary::<T>(|_, n, _, o| saturating_shift_left_unsigned(n, o.imm.cast()))),
    ),
    family(
        "MVE_VSHL_{by_vec,qr}*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd, by_register,
            binary(shift::<T, false>)),
    ),
    family(
        "MVE_VRSHL_*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd, by_register,
            binary(shift::<T, true>)),
    ),
    family(
        "MVE_VQSHL_*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, by_register,
            saturating(saturating_shift::<T, false>)),
    ),
    family(
        "MVE_VQRSHL_*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, by_register,
            saturating(saturating_shift::<T, true>)),
    ),
    family(
        "MVE_VBRSR*",
        by_lane!(T: [u8, u16, u32], compute, scalar, binary::<T>(reverse_low_bits)),
    ),
];

/// `n` is the vector to shift, and `imm` the amount.
fn left(i: Fields<'_>) -> Operands {
    let o = operands(i);
    Operands { n: o.m, imm: i.bits(21, 16) - u32::from(o.count), ..o }
}

/// As [`left`].
fn right(i: Fields<'_>) -> Operands {
    let o = left(i);
    Operands { imm: u32::from(o.count) - o.imm, ..o }
}

/// `n` is the vector to shift, and the second source has the amounts.
fn by_register(i: Fields<'_>) -> Operands {
    let o = operands(i);
    if i.name().contains("_qr") {
        Operands { n: o.d, ..o }
    } else {
        Operands { n: o.m, m: o.n, ..o }
    }
}

fn scalar(i: Fields<'_>) -> Operands {
    super::with_scalar(i, operands(i))
}

fn by_immediate<T: Lane>(operation: impl Fn(T, T) -> T + Copy) -> impl Semantics {
    ternary(
        #[inline(always)]
        move |_, n, _, o: &Operands| operation(n, o.imm.cast()),
    )
}

/// Reverses as many low bits as the low byte of `count` says, and clears the others.
#[inline(always)]
fn reverse_low_bits<T: Lane>(value: T, count: T) -> T {
    let kept = usize::from(count.cast::<u8>()).min(T::BITS);
    (u64::from(value.cast::<u32>().reverse_bits()) >> (32 - kept)).cast()
}
