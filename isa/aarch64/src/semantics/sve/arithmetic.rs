//! Integer sums, differences, extremes and quotients, in all their forms.

use sim_core::lanes::{
    Lane, absolute, absolute_difference, add, halving_add, halving_subtract, maximum, minimum,
    negate, rounding_halving_add, saturating_absolute, saturating_add, saturating_add_mixed,
    saturating_negate, saturating_subtract, subtract,
};

use super::elements::{each, each_of, truncated};
use super::lanewise::{binary, saturating, ternary, unary};
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "ADD_Z{ZZ,PmZ,I}_? ADDP_ZPmZ_? {S,U}ADD{LB,LT,WB,WT,LBT}_ZZZ_?",
        by_lane!(T: [u8, u16, u32, u64], compute, binary::<T>(add)),
    ),
    family(
        "SUB{,R}_Z{ZZ,PmZ,I}_? {S,U}SUB{LB,LT,WB,WT,LBT,LTB}_ZZZ_?",
        by_lane!(T: [u8, u16, u32, u64], compute, binary::<T>(subtract)),
    ),
    family(
        "{S,U}ADALP_ZPmZ_?",
        by_lane!(T: [u16, u32, u64], compute, ternary::<T>(|a, n, m| add(a, add(n, m)))),
    ),
    family(
        "{S,U}QADD_Z{ZZ,PmZ}_? UQADD_ZI_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            saturating::<T>(saturating_add)),
    ),
    family(
        "{S,U}QSUB{,R}_Z{ZZ,PmZ}_? UQSUB_ZI_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            saturating::<T>(saturating_subtract)),
    ),
    // The immediate is unsigned.
    family(
        "SUQADD_ZPmZ_? SQADD_ZI_?",
        by_lane!(T: [u8, u16, u32, u64], compute, saturating::<T>(saturating_add_mixed)),
    ),
    family(
        "SQSUB_ZI_?",
        by_lane!(T: [u8, u16, u32, u64], compute, binary::<T>(subtract_from_signed)),
    ),
    family(
        "USQADD_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64], compute, saturating::<T>(saturating_add_mixed)),
    ),
    family(
        "{S,U}HADD_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute, binary::<T>(halving_add)),
    ),
    family(
        "{S,U}RHADD_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            binary::<T>(rounding_halving_add)),
    ),
    family(
        "{S,U}HSUB{,R}_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute, binary::<T>(halving_subtract)),
    ),
    family(
        "{S,U}ABD_ZPmZ_? {S,U}ABDL{B,T}_ZZZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            binary::<T>(absolute_difference)),
    ),
    family(
        "{S,U}ABA{,LB,LT}_ZZZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            ternary::<T>(|a, n, m| add(a, absolute_difference(n, m)))),
    ),
    family(
        "{S,U}MAX{,P}_Z{PmZ,I}_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute, binary::<T>(maximum)),
    ),
    family(
        "{S,U}MIN{,P}_Z{PmZ,I}_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute, binary::<T>(minimum)),
    ),
    family(
        "{S,U}DIV{,R}_ZPmZ_?",
        by_lane!(T: [i32, i64, u32, u64], compute,
            binary::<T>(|n, m| if m == 0 { 0 } else { n.wrapping_div(m) })),
    ),
    family("ABS_ZPmZ_?", by_lane!(T: [i8, i16, i32, i64], compute, unary::<T>(absolute))),
    family("NEG_ZPmZ_?", by_lane!(T: [i8, i16, i32, i64], compute, unary::<T>(negate))),
    family(
        "SQABS_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64], compute, unary::<T>(|m| saturating_absolute(m).0)),
    ),
    family(
        "SQNEG_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64], compute, unary::<T>(|m| saturating_negate(m).0)),
    ),
    family("{ADC,SBC}L{B,T}_ZZZ_?", with_carry),
    family("ADR_{LSL,SXTW,UXTW}_ZZZ_?_?", address),
];

/// Flipping the top bit maps the signed range on to the unsigned one, in order.
#[inline(always)]
fn subtract_from_signed<T: Lane>(signed: T, unsigned: T) -> T {
    let top = T::one() << (T::BITS - 1);
    saturating_subtract(signed ^ top, unsigned).0 ^ top
}

/// Each pair of elements gets a sum and its carry. `index` is the element of Zn's pair to add, and
/// `imm` inverts it for a subtraction.
fn with_carry(i: Fields<'_>) -> Action {
    let imm = if i.mnemonic().starts_with("SBC") { u64::MAX } else { 0 };
    let o = Operands { index: i.mnemonic().ends_with('T').into(), imm, ..operands(i) };
    each(o, |cpu: &Cpu, o, index| {
        let element = |slot, part: usize| cpu.unsigned(slot, o.shift, index & !1 | part);
        let addend = truncated(element(o.n, o.index.into()) ^ o.imm, o.shift);
        let sum =
            u128::from(element(o.a, 0)) + u128::from(addend) + u128::from(element(o.m, 1) & 1);
        (sum >> (index % 2 * (8 << o.shift))) as u64
    })
}

/// `count` is the scale, and `index` the first letter of the offset's extension.
fn address(i: Fields<'_>) -> Action {
    let o = Operands {
        count: i.bits(11, 10) as u8,
        index: i.name().as_bytes()["ADR_".len()],
        ..operands(i)
    };
    each_of(o, |[_, n, m], o| {
        let offset = match o.index {
            b'S' => m as i32 as u64,
            b'U' => m as u32 as u64,
            _ => m,
        };
        n.wrapping_add(offset << o.count)
    })
}
