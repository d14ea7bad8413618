//! Logic, counts and permutes of the bits in a lane.

use sim_core::lanes::{Lane, Vector, count_leading_sign_bits, count_leading_zeros};

use super::elements::{each, each_of};
use super::lanewise::{unary, whole};
use super::sources::lined_up;
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("AND_Z{ZZ,I,PmZ_?}", |i| logic(i, |n, m| n & m)),
    family("ORR_Z{ZZ,I,PmZ_?}", |i| logic(i, |n, m| n | m)),
    family("EOR_Z{ZZ,I,PmZ_?}", |i| logic(i, |n, m| n ^ m)),
    family("BIC_Z{ZZ,PmZ_?}", |i| logic(i, |n, m| n & !m)),
    family("NOT_ZPmZ_?", |i| logic(i, |_, m| !m)),
    family("EOR3_ZZZZ", |i| Action::compute(operands(i), whole(|a, n, m| a ^ n ^ m))),
    family("BCAX_ZZZZ", |i| Action::compute(operands(i), whole(|a, n, m| a ^ n & !m))),
    family("BSL_ZZZZ", |i| Action::compute(operands(i), whole(|a, n, m| m.select(a, n)))),
    family("BSL1N_ZZZZ", |i| Action::compute(operands(i), whole(|a, n, m| m.select(!a, n)))),
    family("BSL2N_ZZZZ", |i| Action::compute(operands(i), whole(|a, n, m| m.select(a, !n)))),
    family("NBSL_ZZZZ", |i| Action::compute(operands(i), whole(|a, n, m| !m.select(a, n)))),
    family("EOR{BT,TB}_ZZZ_?", interleaving_exclusive_or),
    family(
        "CNOT_ZPmZ_?",
        by_lane!(T: [u8, u16, u32, u64], compute, unary::<T>(|m| (m == 0).into())),
    ),
    family(
        "CNT_ZPmZ_?",
        by_lane!(T: [u8, u16, u32, u64], compute_simd, unary::<T>(|m| m.count_ones().cast())),
    ),
    family(
        "CLZ_ZPmZ_?",
        by_lane!(T: [u8, u16, u32, u64], compute, unary::<T>(count_leading_zeros)),
    ),
    family(
        "CLS_ZPmZ_?",
        by_lane!(T: [u8, u16, u32, u64], compute, unary::<T>(count_leading_sign_bits)),
    ),
    family("RBIT_ZPmZ_?", by_lane!(T: [u8, u16, u32, u64], compute, unary(T::reverse_bits))),
    family("REVB_ZPmZ_?", by_lane!(T: [u16, u32, u64], compute, unary(T::swap_bytes))),
    family("REVH_ZPmZ_?", by_lane!(T: [u32, u64], compute, unary::<T>(reverse_halfwords))),
    family("REVW_ZPmZ_D", by_lane!(T: [u64], compute, unary::<T>(|m| m.rotate_left(32)))),
    family("BEXT_ZZZ_?", |i| each_of(operands(i), |[_, n, m], _| extract(n, m))),
    family("BDEP_ZZZ_?", |i| each_of(operands(i), |[_, n, m], _| deposit(n, m))),
    family("BGRP_ZZZ_?", |i| {
        each_of(operands(i), |[_, n, m], _| {
            extract(n, m) | extract(n, !m).unbounded_shl(m.count_ones())
        })
    }),
];

/// The size of the lanes matters only to the predicate.
fn logic(i: Fields<'_>, operation: impl Fn(Vector, Vector) -> Vector + Copy) -> Action {
    lined_up(i, |o| {
        Action::compute(o, move |cpu: &mut Cpu, o: &Operands| {
            for g in 0..cpu.granules() {
                cpu.merge(o, g, o.shift, operation(cpu.z(o.n, g), cpu.z(o.m, g)));
            }
        })
    })
}

/// `index` is the element of each pair that is written.
fn interleaving_exclusive_or(i: Fields<'_>) -> Action {
    each(Operands { index: (i.mnemonic() == "EORTB").into(), ..operands(i) }, |cpu, o, index| {
        let [old, n, _] = cpu.sources(o, index);
        if index % 2 == o.index.into() { n ^ cpu.unsigned(o.m, o.shift, index ^ 1) } else { old }
    })
}

#[inline(always)]
fn reverse_halfwords<T: Lane>(lane: T) -> T {
    let (reversed, even) = (lane.swap_bytes(), T::truncate(0x00ff_00ff_00ff_00ff));
    (reversed & even) << 8 | reversed >> 8 & even
}

/// The places of a mask's set bits, from the lowest, each with how many came before it.
fn set_bits(mask: u64) -> impl Iterator<Item = (u32, u32)> {
    (0..64).filter(move |place| mask >> place & 1 == 1).zip(0..)
}

fn extract(data: u64, mask: u64) -> u64 {
    set_bits(mask).map(|(place, rank)| (data >> place & 1) << rank).sum()
}

fn deposit(data: u64, mask: u64) -> u64 {
    set_bits(mask).map(|(place, rank)| (data >> rank & 1) << place).sum()
}
