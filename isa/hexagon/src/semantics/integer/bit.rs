//! XTYPE BIT: counts, fields and single bits.

use sim_core::lanes::{Lane, add, count_leading_sign_bits, polynomial_multiply_64};

use super::alu32::combine;
use super::form::{assign, binary, immediate, read, sum, t_or_immediate, unary};
use super::shift::{shift_left_by_register, shift_right_by_register, signed_amount};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("S2_cl0", |i| unary(i, u32::leading_zeros)),
    family("S2_cl0p", |i| unary(i, u64::leading_zeros)),
    family("S2_cl1", |i| unary(i, u32::leading_ones)),
    family("S2_cl1p", |i| unary(i, u64::leading_ones)),
    family("S2_ct0", |i| unary(i, u32::trailing_zeros)),
    family("S2_ct0p", |i| unary(i, u64::trailing_zeros)),
    family("S2_ct1", |i| unary(i, u32::trailing_ones)),
    family("S2_ct1p", |i| unary(i, u64::trailing_ones)),
    family("S2_clb S4_clbaddi", count_leading_bits::<i32>),
    family("S2_clbp S4_clbpaddi", count_leading_bits::<i64>),
    family("S2_clbnorm", normalisation::<i32>),
    family("S4_clbpnorm", normalisation::<i64>),
    family("S5_popcountp", |i| unary(i, u64::count_ones)),
    family("S4_parity", |i| binary(i, |s: u32, t| parity((s & t).into()))),
    family("S2_parityp", |i| binary(i, |s: u64, t| parity(s & t))),
    family("S2_lfsp", |i| binary(i, |s: u64, t| u64::from(parity(s & t)) << 63 | s >> 1)),
    family("S2_brev", |i| unary(i, u32::reverse_bits)),
    family("S2_brevp", |i| unary(i, u64::reverse_bits)),
    family("S2_interleave", |i| unary(i, |s: u64| spread(s >> 32) << 1 | spread(s & ones(32)))),
    family("S2_deinterleave", |i| unary(i, |s: u64| combine(even_bits(s >> 1), even_bits(s)))),
    family("S2_setbit_?", |i| one_bit(i, |s, bit| s | bit)),
    family("S2_clrbit_?", |i| one_bit(i, |s, bit| s & !bit)),
    family("S2_togglebit_?", |i| one_bit(i, |s, bit| s ^ bit)),
    family("S2_mask", |i| assign(i.operands(), |_, o| (ones(o.imm) << o.extra) as u32)),
    family("A4_bitsplit{,i}", |i| {
        assign(i.operands(), |cpu, o| {
            let (s, bits) = (cpu.r(o.s), t_or_immediate(cpu, o) & 31);
            combine(s >> bits, s & ones(bits) as u32)
        })
    }),
    family("S2_extractu", |i| assign(with_mask(i), |cpu, o| cpu.r(o.s) >> o.extra & o.imm)),
    family("S2_extractup", |i| assign(i.operands(), field::<u64>)),
    family("S4_extract", |i| {
        assign(i.operands(), |cpu, o| signed(field::<u32>(cpu, o), o.imm) as u32)
    }),
    family("S4_extractp", |i| assign(i.operands(), |cpu, o| signed(field::<u64>(cpu, o), o.imm))),
    family("S2_extractu_rp", |i| extract::<u32>(i, |field, _| field)),
    family("S2_extractup_rp", |i| extract::<u64>(i, |field, _| field)),
    family("S4_extract_rp", |i| extract::<u32>(i, signed)),
    family("S4_extractp_rp", |i| extract::<u64>(i, signed)),
    family("S2_insert", |i| {
        assign(with_mask(i), |cpu, o| {
            insert(cpu.r(o.x).into(), cpu.r(o.s).into(), o.imm.into(), o.extra) as u32
        })
    }),
    family("S2_insertp", |i| {
        assign(i.operands(), |cpu, o| insert(cpu.pair(o.x), cpu.pair(o.s), ones(o.imm), o.extra))
    }),
    family("S2_insert_rp", insert_by_register::<u32>),
    family("S2_insertp_rp", insert_by_register::<u64>),
    family("S2_tableidxb", table_index::<0>),
    family("S2_tableidxh", table_index::<1>),
    family("S2_tableidxw", table_index::<2>),
    family("S2_tableidxd", table_index::<3>),
];

/// A mask of up to 63 low bits.
#[inline(always)]
pub(super) fn ones(width: u32) -> u64 {
    !(u64::MAX << width)
}

fn count_leading_bits<T: Lane>(i: Fields<'_>) -> Action {
    immediate(i, |s: T, imm| add(count_leading_sign_bits(s).cast::<u32>() + 1, imm))
}

fn normalisation<T: Lane>(i: Fields<'_>) -> Action {
    unary(i, |s: T| if s.is_zero() { 0 } else { count_leading_sign_bits(s).cast::<u32>() })
}

#[inline(always)]
fn parity(bits: u64) -> u32 {
    bits.count_ones() & 1
}

/// Doubles the place of each bit, as squaring a polynomial does.
fn spread(word: u64) -> u64 {
    polynomial_multiply_64(word, word) as u64
}

fn even_bits(bits: u64) -> u32 {
    sum(32, |n| (bits >> n & 1 << n) as i64) as u32
}

fn one_bit(i: Fields<'_>, operation: impl Fn(u32, u32) -> u32 + Copy) -> Action {
    if i.name().ends_with('i') {
        immediate(i, move |s, bit| operation(s, 1 << bit))
    } else {
        binary(i, move |s, bit| operation(s, shift_left_by_register(1, bit)))
    }
}

/// The width of a field becomes its mask.
fn with_mask(i: Fields<'_>) -> Operands {
    let o = i.operands();
    Operands { imm: ones(o.imm) as u32, ..o }
}

/// The field of Rs whose width and offset are the immediates. It is filled with zeros past the end.
#[inline(always)]
fn field<T: Lane>(cpu: &mut Cpu, o: &Operands) -> u64 {
    read::<T>(cpu, o.s).cast::<u64>() >> o.extra & ones(o.imm)
}

#[inline(always)]
fn signed(field: u64, width: u32) -> u64 {
    let sign = 1 << width >> 1;
    (field ^ sign).wrapping_sub(sign)
}

#[inline(always)]
fn width_and_offset(cpu: &Cpu, o: &Operands) -> (u32, u32) {
    let t = cpu.pair(o.t);
    ((t >> 32) as u32 & 63, t as u32)
}

fn extract<T: Lane>(i: Fields<'_>, extend: impl Fn(u64, u32) -> u64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let (width, offset) = width_and_offset(cpu, o);
        let shifted = shift_right_by_register(read::<T>(cpu, o.s).cast::<u64>(), offset);
        T::truncate(extend(shifted & ones(width), width))
    })
}

#[inline(always)]
fn insert(into: u64, field: u64, mask: u64, offset: u32) -> u64 {
    into & !(mask << offset) | (field & mask) << offset
}

/// A negative offset clears the whole register.
fn insert_by_register<T: Lane>(i: Fields<'_>) -> Action {
    assign(i.operands(), |cpu, o| {
        let (width, offset) = width_and_offset(cpu, o);
        let (x, s) = (read::<T>(cpu, o.x).cast(), read::<T>(cpu, o.s).cast());
        let offset = u32::try_from(signed_amount(offset));
        T::truncate(offset.map_or(0, |offset| insert(x, s, ones(width), offset)))
    })
}

/// Moves a field of Rs to bit `SCALE` of Rx.
fn table_index<const SCALE: u32>(i: Fields<'_>) -> Action {
    assign(with_mask(i), |cpu, o| {
        let field = shift_right_by_register(cpu.r(o.s), o.extra.wrapping_add(SCALE));
        insert(cpu.r(o.x).into(), field.into(), o.imm.into(), SCALE) as u32
    })
}
