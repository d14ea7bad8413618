//! Products that are as wide as their factors.

use sim_core::lanes::{
    Lane, Vector, Widen, add, clamp, doubling_multiply_add_high, doubling_multiply_high, multiply,
    multiply_high,
};

use super::lanewise::{binary, saturating, saturating_ternary, ternary};
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("MVE_VMUL{,_qr_}i*", by_lane!(T: [u8, u16, u32], compute_simd, binary::<T>(multiply))),
    family(
        "MVE_VMLA_qr_*",
        by_lane!(T: [u8, u16, u32], compute_simd,
            ternary::<T>(|d, n, m, _| add(multiply(n, m), d))),
    ),
    family(
        "MVE_VMLAS_qr_*",
        by_lane!(T: [u8, u16, u32], compute, ternary::<T>(|d, n, m, _| add(multiply(n, d), m))),
    ),
    family(
        "MVE_VMULH*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, binary(multiply_high::<T, false>)),
    ),
    family(
        "MVE_VRMULH*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, binary(multiply_high::<T, true>)),
    ),
    family(
        "MVE_VQDMULH*",
        by_lane!(T: [i8, i16, i32], compute_simd, saturating(doubling_multiply_high::<T, false>)),
    ),
    family(
        "MVE_VQRDMULH*",
        by_lane!(T: [i8, i16, i32], compute_simd, saturating(doubling_multiply_high::<T, true>)),
    ),
    family(
        "MVE_VQDMLAH_*",
        by_lane!(T: [i8, i16, i32], compute,
            saturating_ternary(|d, n, m, _| doubling_multiply_add_high::<T, false, false>(d, n, m))),
    ),
    family(
        "MVE_VQRDMLAH_*",
        by_lane!(T: [i8, i16, i32], compute,
            saturating_ternary(|d, n, m, _| doubling_multiply_add_high::<T, false, true>(d, n, m))),
    ),
    family(
        "MVE_VQDMLASH_*",
        by_lane!(T: [i8, i16, i32], compute,
            saturating_ternary(|d, n, m, _| doubling_multiply_add_high::<T, false, false>(m, n, d))),
    ),
    family(
        "MVE_VQRDMLASH_*",
        by_lane!(T: [i8, i16, i32], compute,
            saturating_ternary(|d, n, m, _| doubling_multiply_add_high::<T, false, true>(m, n, d))),
    ),
    family("MVE_VQ{,R}DML{A,S}DH*", by_lane!(T: [i8, i16, i32], compute, dual_operands, dual::<T>)),
];

/// `index` says whether to exchange, `mode` whether to subtract, and `imm` whether to round.
fn dual_operands(i: Fields<'_>) -> Operands {
    Operands { index: i.bit(12).into(), mode: i.bit(28).into(), imm: i.bits(0, 0), ..operands(i) }
}

/// The high half of twice the sum or difference of a pair's products. It goes to the even lane of
/// the pair, or to the odd one if the lanes of Qn are exchanged.
#[inline(always)]
fn dual<T: Widen>(cpu: &mut Cpu, o: &Operands) {
    let (d, n, m) = (cpu.q(o.d), cpu.q(o.n), cpu.q(o.m));
    let place = usize::from(o.index & 1);
    let (result, clamped) = Vector::from_flagged_fn::<T>(
        #[inline(always)]
        |lane| {
            if lane % 2 != place {
                return (d.lane(lane), false);
            }
            let product = |a, b| n.lane::<T>(a).cast::<i64>() * m.lane::<T>(b).cast::<i64>();
            let (first, second) = (product(lane, lane & !1), product(lane ^ 1, lane | 1));
            // Where 64 bits overflow, the result is clamped all the same.
            let sum = first.saturating_add(if o.mode == 0 { second } else { -second });
            let high = sum.saturating_add(i64::from(o.imm) << (T::BITS - 2)) >> (T::BITS - 1);
            let fitted = clamp::<i64, T>(high);
            (fitted.cast(), fitted != high)
        },
    );
    cpu.set_active_clamped(o, result, clamped);
}
