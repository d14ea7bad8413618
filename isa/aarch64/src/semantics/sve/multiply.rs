//! Integer products, in all their forms.

use bytemuck::cast;
use sim_core::lanes::{
    Byte, Lane, Widen, add, dot_product, doubling_multiply, doubling_multiply_add_high,
    doubling_multiply_high, matrix_product, multiply, multiply_high, polynomial_multiply_8,
    polynomial_multiply_64, saturating_add, saturating_subtract, subtract,
};

use super::elements::{clamped, each, each_of, sign_extended};
use super::lanewise::{binary, saturating, ternary, whole};
use super::sources::{extend_halves, indexed_by, lined_up};
use super::{by_lane, operands, with_lane};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "MUL_Z{ZZ,ZZI,PmZ,I}_? {S,U}MULL{B,T}_ZZZ{,I}_?",
        by_lane!(T: [u8, u16, u32, u64], compute_simd, binary::<T>(multiply)),
    ),
    family("{S,U}MLAL{B,T}_ZZZ_?", multiply_add_long),
    family(
        "M{LA,AD}_Z{PmZZ,ZZI}_? {S,U}MLAL{B,T}_ZZZI_?",
        by_lane!(T: [u8, u16, u32, u64], compute_simd,
            ternary::<T>(|a, n, m| add(a, multiply(n, m)))),
    ),
    family(
        "M{LS,SB}_Z{PmZZ,ZZI}_? {S,U}MLSL{B,T}_ZZZ{,I}_?",
        by_lane!(T: [u8, u16, u32, u64], compute_simd,
            ternary::<T>(|a, n, m| subtract(a, multiply(n, m)))),
    ),
    family(
        "{S,U}MULH_Z{ZZ,PmZ}_{B,H,S}",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, binary::<T>(multiply_high::<T, false>)),
    ),
    family(
        "SMULH_Z{ZZ,PmZ}_D",
        by_lane!(T: [i64], compute,
            binary::<T>(|n, m| ((i128::from(n) * i128::from(m)) >> 64) as T)),
    ),
    family(
        "UMULH_Z{ZZ,PmZ}_D",
        by_lane!(T: [u64], compute,
            binary::<T>(|n, m| ((u128::from(n) * u128::from(m)) >> 64) as T)),
    ),
    family(
        "SQDMULH_ZZZ{,I}_{B,H,S}",
        by_lane!(T: [i8, i16, i32], compute, saturating::<T>(doubling_multiply_high::<T, false>)),
    ),
    family(
        "SQRDMULH_ZZZ{,I}_{B,H,S}",
        by_lane!(T: [i8, i16, i32], compute, saturating::<T>(doubling_multiply_high::<T, true>)),
    ),
    family(
        "SQRDMLAH_ZZZ{,I}_{B,H,S}",
        by_lane!(T: [i8, i16, i32], compute,
            ternary::<T>(|a, n, m| doubling_multiply_add_high::<T, false, true>(a, n, m).0)),
    ),
    family(
        "SQRDMLSH_ZZZ{,I}_{B,H,S}",
        by_lane!(T: [i8, i16, i32], compute,
            ternary::<T>(|a, n, m| doubling_multiply_add_high::<T, true, true>(a, n, m).0)),
    ),
    family("SQ{D,RD}MULH_ZZZ{,I}_D SQRDML{A,S}H_ZZZ{,I}_D", doubling_high_of_doublewords),
    family(
        "SQDMULL{B,T}_ZZZ{,I}_?",
        by_lane!(T: [i16, i32, i64], compute, saturating::<T>(doubling_multiply)),
    ),
    family(
        "SQDMLAL{B,T,BT}_ZZZ{,I}_?",
        by_lane!(T: [i16, i32, i64], compute,
            ternary::<T>(|a, n, m| saturating_add(a, doubling_multiply(n, m).0).0)),
    ),
    family(
        "SQDMLSL{B,T,BT}_ZZZ{,I}_?",
        by_lane!(T: [i16, i32, i64], compute,
            ternary::<T>(|a, n, m| saturating_subtract(a, doubling_multiply(n, m).0).0)),
    ),
    family("PMUL_ZZZ_B", by_lane!(T: [u8], compute, binary::<T>(polynomial_multiply_8))),
    family("PMULL{B,T}_ZZZ_?", polynomial_long),
    family("SDOT_ZZZ{,I}_BtoS", dot::<i8, i8>),
    family("UDOT_ZZZ{,I}_BtoS", dot::<u8, u8>),
    family("USDOT_ZZZ{,I}", dot::<u8, i8>),
    family("SUDOT_ZZZI", dot::<i8, u8>),
    family(
        "{S,U}DOT_ZZZ{,I}_HtoD",
        by_lane!(T: [i64, u64], compute, ternary::<T>(dot_of_halfwords)),
    ),
    family("SMMLA_ZZZ", |i| Action::compute(operands(i), whole(matrix_product::<i8, i8>))),
    family("UMMLA_ZZZ", |i| Action::compute(operands(i), whole(matrix_product::<u8, u8>))),
    family("USMMLA_ZZZ", |i| Action::compute(operands(i), whole(matrix_product::<u8, i8>))),
];

/// Compilers use these in their hottest loops, so widening is no step of its own. `count` is the
/// shift that brings the wanted halves to the top.
fn multiply_add_long(i: Fields<'_>) -> Action {
    #[inline(always)]
    fn run<T: Widen>(cpu: &mut Cpu, o: &Operands) {
        for g in 0..cpu.granules() {
            let [n, m] = [o.n, o.m].map(|slot| extend_halves::<T>(cpu.z(slot, g), o.count));
            let products = n.combine(m, multiply::<T::Wide>);
            cpu.set_z(o.d, g, cpu.z(o.a, g).combine(products, add::<T::Wide>));
        }
    }
    let o = operands(i);
    let o = Operands { count: u8::from(i.mnemonic().ends_with('B')) * (4 << o.shift), ..o };
    with_lane!(
        T = (i, o.shift - 1),
        [i8, i16, i32, u8, u16, u32],
        Action::compute_simd(o, run::<T>)
    )
}

fn dot<A: Byte, B: Byte>(i: Fields<'_>) -> Action {
    indexed_by(i, 2, |o| Action::compute(o, whole(dot_product::<A, B>)))
}

#[inline(always)]
fn dot_of_halfwords<T: Lane>(sum: T, n: T, m: T) -> T {
    let part = |lane: T, number: usize| lane << (16 * number) >> 48;
    (0..4).fold(sum, |sum, number| add(sum, multiply(part(n, number), part(m, number))))
}

/// `sum` plus the high half of twice `product`, for elements of any size.
pub(super) fn doubled_high(sum: i64, product: i128, rounds: bool, size: u8) -> u64 {
    let bits = 8 << size;
    clamped(i128::from(sum) + ((product + (i128::from(rounds) << (bits - 2))) >> (bits - 1)), size)
}

/// No lane is twice as wide as these. `count` says whether to round, and `index` is the letter
/// that tells a product, a sum and a difference apart.
fn doubling_high_of_doublewords(i: Fields<'_>) -> Action {
    let name = i.mnemonic().as_bytes();
    let (count, index) = (u8::from(name[2] == b'R'), name[name.len() - 2]);
    lined_up(i, |o| {
        each_of(Operands { count, index, ..o }, |sources, o| {
            let [a, n, m] = sources.map(|value| sign_extended(value, o.shift));
            let product = i128::from(n) * i128::from(m);
            let (sum, product) = match o.index {
                b'A' => (a, product),
                b'S' => (a, -product),
                _ => (0, product),
            };
            doubled_high(sum, product, o.count == 1, o.shift)
        })
    })
}

/// `index` is the half of each element that is a factor.
fn polynomial_long(i: Fields<'_>) -> Action {
    let o = Operands { index: i.mnemonic().ends_with('T').into(), ..operands(i) };
    if o.shift == 4 {
        return Action::compute(o, |cpu, o| {
            for g in 0..cpu.granules() {
                let [n, m] = [o.n, o.m].map(|slot| cpu.z(slot, g).lane(o.index.into()));
                cpu.set_z(o.d, g, cast(polynomial_multiply_64(n, m)));
            }
        });
    }
    each(o, |cpu, o, index| {
        let [n, m] = [o.n, o.m]
            .map(|slot| cpu.unsigned(slot, o.shift - 1, 2 * index + usize::from(o.index)));
        polynomial_multiply_64(n, m) as u64
    })
}
