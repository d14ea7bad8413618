//! Multiplies, by vector and by element.

use sim_core::lanes::{
    Vector, add, doubling_multiply, doubling_multiply_add_high, doubling_multiply_high, multiply,
    polynomial_multiply_8, polynomial_multiply_64, saturating_add, saturating_subtract, subtract,
};

use super::form::{ByElement, Form, Long, LongByElement, Same};
use super::lanewise::{accumulating, binary, saturating, saturating_ternary};
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Semantics, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "MULv*i{8,16,32}",
        by_lane!(T: [u8, u16, u32], compute_simd, binary::<Same<T>>(multiply)),
    ),
    family(
        "MLAv*i{8,16,32}",
        by_lane!(T: [u8, u16, u32], compute_simd, accumulating::<Same<T>>(add, multiply)),
    ),
    family(
        "MLSv*i{8,16,32}",
        by_lane!(T: [u8, u16, u32], compute_simd, accumulating::<Same<T>>(subtract, multiply)),
    ),
    family(
        "MULv*_indexed",
        by_lane!(T: [u16, u32], compute_simd, binary::<ByElement<T>>(multiply)),
    ),
    family(
        "MLAv*_indexed",
        by_lane!(T: [u16, u32], compute_simd, accumulating::<ByElement<T>>(add, multiply)),
    ),
    family(
        "MLSv*_indexed",
        by_lane!(T: [u16, u32], compute_simd, accumulating::<ByElement<T>>(subtract, multiply)),
    ),
    family(
        "{S,U}MULLv*_v*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute_simd,
            binary::<Long<T, HALF>>(multiply)),
    ),
    family(
        "{S,U}MLALv*_v*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute_simd,
            accumulating::<Long<T, HALF>>(add, multiply)),
    ),
    family(
        "{S,U}MLSLv*_v*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute_simd,
            accumulating::<Long<T, HALF>>(subtract, multiply)),
    ),
    family(
        "{S,U}MULLv*_indexed",
        by_lane!(T: [i16, i32, u16, u32], HALF, compute_simd,
            binary::<LongByElement<T, HALF>>(multiply)),
    ),
    family(
        "{S,U}MLALv*_indexed",
        by_lane!(T: [i16, i32, u16, u32], HALF, compute_simd,
            accumulating::<LongByElement<T, HALF>>(add, multiply)),
    ),
    family(
        "{S,U}MLSLv*_indexed",
        by_lane!(T: [i16, i32, u16, u32], HALF, compute_simd,
            accumulating::<LongByElement<T, HALF>>(subtract, multiply)),
    ),
    family(
        "SQDMULHv*i{16,32}",
        by_lane!(T: [i16, i32], compute_simd,
            saturating::<Same<T>>(doubling_multiply_high::<T, false>)),
    ),
    family(
        "SQRDMULHv*i{16,32}",
        by_lane!(T: [i16, i32], compute_simd,
            saturating::<Same<T>>(doubling_multiply_high::<T, true>)),
    ),
    family(
        "SQRDMLAHv*i{16,32}",
        by_lane!(T: [i16, i32], compute_simd,
            saturating_ternary::<Same<T>>(doubling_multiply_add_high::<T, false, true>)),
    ),
    family(
        "SQRDMLSHv*i{16,32}",
        by_lane!(T: [i16, i32], compute_simd,
            saturating_ternary::<Same<T>>(doubling_multiply_add_high::<T, true, true>)),
    ),
    family(
        "SQDMULHv*_indexed",
        by_lane!(T: [i16, i32], compute_simd,
            saturating::<ByElement<T>>(doubling_multiply_high::<T, false>)),
    ),
    family(
        "SQRDMULHv*_indexed",
        by_lane!(T: [i16, i32], compute_simd,
            saturating::<ByElement<T>>(doubling_multiply_high::<T, true>)),
    ),
    family(
        "SQRDMLAHv*_indexed",
        by_lane!(T: [i16, i32], compute_simd,
            saturating_ternary::<ByElement<T>>(doubling_multiply_add_high::<T, false, true>)),
    ),
    family(
        "SQRDMLSHv*_indexed",
        by_lane!(T: [i16, i32], compute_simd,
            saturating_ternary::<ByElement<T>>(doubling_multiply_add_high::<T, true, true>)),
    ),
    family(
        "SQDMULLv*_v* SQDMULLi*",
        by_lane!(T: [i16, i32], HALF, compute, saturating::<Long<T, HALF>>(doubling_multiply)),
    ),
    family(
        "SQDMLALv*_v* SQDMLALi*",
        by_lane!(T: [i16, i32], HALF, compute,
            doubling_accumulate::<Long<T, HALF>>(saturating_add)),
    ),
    family(
        "SQDMLSLv*_v* SQDMLSLi*",
        by_lane!(T: [i16, i32], HALF, compute,
            doubling_accumulate::<Long<T, HALF>>(saturating_subtract)),
    ),
    family(
        "SQDMULLv*_indexed",
        by_lane!(T: [i16, i32], HALF, compute,
            saturating::<LongByElement<T, HALF>>(doubling_multiply)),
    ),
    family(
        "SQDMLALv*_indexed",
        by_lane!(T: [i16, i32], HALF, compute,
            doubling_accumulate::<LongByElement<T, HALF>>(saturating_add)),
    ),
    family(
        "SQDMLSLv*_indexed",
        by_lane!(T: [i16, i32], HALF, compute,
            doubling_accumulate::<LongByElement<T, HALF>>(saturating_subtract)),
    ),
    family("PMULv*", |i| Action::compute(operands(i), binary::<Same<u8>>(polynomial_multiply_8))),
    family(
        "PMULLv*i8",
        by_lane!(T: [u8], HALF, compute, binary::<Long<T, HALF>>(polynomial_multiply_8)),
    ),
    family("PMULLv*i64", |i| Action::compute_simd(operands(i), polynomial_doublewords())),
];

/// Both the product and the sum saturate.
fn doubling_accumulate<F: Form>(
    accumulate: impl Fn(F::Lane, F::Lane) -> (F::Lane, bool) + Copy,
) -> impl Semantics {
    saturating_ternary::<F>(move |old, a, b| {
        let (product, product_clamped) = doubling_multiply(a, b);
        let (sum, sum_clamped) = accumulate(old, product);
        (sum, product_clamped | sum_clamped)
    })
}

fn polynomial_doublewords() -> impl Semantics {
    #[inline(always)]
    |cpu: &mut Cpu, o: &Operands| {
        let product = polynomial_multiply_64(cpu.lane(o.n, o.mode), cpu.lane(o.m, o.mode));
        cpu.set_v(o.d, Vector::from_fn(|half| (product >> (64 * half)) as u64));
    }
}
