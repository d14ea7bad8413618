//! Shifts and extensions, apart from those that narrow.

use sim_core::lanes::{
    Lane, add, minimum, saturating_shift, saturating_shift_left, saturating_shift_left_unsigned,
    shift, shift_left, shift_left_and_insert, shift_right, shift_right_and_insert,
};

use super::elements::{each_of, sign_extended};
use super::lanewise::{binary, by_immediate, saturating};
use super::{by_lane, operands, with_lane};
use crate::cpu::Operands;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "LSL_Z{ZI,PmI}_? {S,U}SHLL{B,T}_ZZI_?",
        by_lane!(T: [u8, u16, u32, u64], compute, by_immediate::<T>(|_, m, by| shift_left(m, by))),
    ),
    family(
        "ASR_Z{ZI,PmI}_?",
        by_lane!(T: [i8, i16, i32, i64], compute,
            by_immediate::<T>(|_, m, by| shift_right::<T, false>(m, by))),
    ),
    family(
        "LSR_Z{ZI,PmI}_?",
        by_lane!(T: [u8, u16, u32, u64], compute,
            by_immediate::<T>(|_, m, by| shift_right::<T, false>(m, by))),
    ),
    family(
        "{S,U}RSHR_ZPmI_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            by_immediate::<T>(|_, m, by| shift_right::<T, true>(m, by))),
    ),
    family(
        "{S,U}SRA_ZZI_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            by_immediate::<T>(|d, m, by| add(d, shift_right::<T, false>(m, by)))),
    ),
    family(
        "{S,U}RSRA_ZZI_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            by_immediate::<T>(|d, m, by| add(d, shift_right::<T, true>(m, by)))),
    ),
    family(
        "SLI_ZZI_?",
        by_lane!(T: [u8, u16, u32, u64], compute, by_immediate::<T>(shift_left_and_insert)),
    ),
    family(
        "SRI_ZZI_?",
        by_lane!(T: [u8, u16, u32, u64], compute, by_immediate::<T>(shift_right_and_insert)),
    ),
    family(
        "{S,U}QSHL_ZPmI_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            by_immediate::<T>(|_, m, by| saturating_shift_left(m, by).0)),
    ),
    family(
        "SQSHLU_ZPmI_?",
        by_lane!(T: [i8, i16, i32, i64], compute,
            by_immediate::<T>(|_, m, by| saturating_shift_left_unsigned(m, by).0)),
    ),
    family("XAR_ZZZI_?", |i| {
        let o = operands(i);
        with_lane!(
            T = (i, o.shift),
            [u8, u16, u32, u64],
            Action::compute(o, by_immediate::<T>(|d, m, by| (d ^ m).rotate_right(by.cast())))
        )
    }),
    family("ASRD_ZPmI_?", |i| {
        each_of(operands(i), |[.., m], o| {
            (i128::from(sign_extended(m, o.shift)) / (1 << o.imm)) as u64
        })
    }),
    family("{S,U}XT{B,H,W}_ZPmZ_?", extend),
    family(
        "LSL{,R}_ZPmZ_? LSL_WIDE_Z{ZZ,PmZ}_?",
        by_lane!(T: [u8, u16, u32, u64], compute_simd,
            binary::<T>(|n, m| shift_left(n, m) & fits(m))),
    ),
    family(
        "LSR{,R}_ZPmZ_? LSR_WIDE_Z{ZZ,PmZ}_?",
        by_lane!(T: [u8, u16, u32, u64], compute_simd,
            binary::<T>(|n, m| n.wrapping_shr(m.cast()) & fits(m))),
    ),
    family(
        "ASR{,R}_ZPmZ_? ASR_WIDE_Z{ZZ,PmZ}_?",
        by_lane!(T: [i8, i16, i32, i64], compute_simd,
            binary::<T>(|n, m| n >> minimum(m.cast_unsigned(), (T::BITS - 1).cast()))),
    ),
    family(
        "{S,U}RSHL{,R}_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            binary::<T>(|n, m| shift::<T, true>(n, as_byte(m)))),
    ),
    family(
        "{S,U}QSHL{,R}_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            saturating::<T>(|n, m| saturating_shift::<T, false>(n, as_byte(m)))),
    ),
    family(
        "{S,U}QRSHL{,R}_ZPmZ_?",
        by_lane!(T: [i8, i16, i32, i64, u8, u16, u32, u64], compute,
            saturating::<T>(|n, m| saturating_shift::<T, true>(n, as_byte(m)))),
    ),
];

/// A mask of whether an unsigned amount leaves any bit.
#[inline(always)]
fn fits<T: Lane>(amount: T) -> T {
    T::mask(amount < T::truncate(T::BITS as u64))
}

/// Here all of a lane is a signed amount. NEON's shifts look only at its low byte.
#[inline(always)]
fn as_byte<T: Lane>(amount: T) -> T {
    let unused = 64 - T::BITS;
    ((amount.cast::<i64>() << unused) >> unused).clamp(-127, 127).cast()
}

/// A shift up and down again.
fn extend(i: Fields<'_>) -> Action {
    let (o, kept) = (operands(i), 8 << i.bits(18, 17));
    let o = Operands { imm: (8 << o.shift) - kept, ..o };
    with_lane!(T = (i, o.shift), [i16, i32, i64, u16, u32, u64], {
        Action::compute(
            o,
            by_immediate::<T>(|_, m, by| shift_right::<T, false>(shift_left(m, by), by)),
        )
    })
}
