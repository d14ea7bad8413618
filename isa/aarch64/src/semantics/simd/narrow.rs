//! Instructions that narrow their lanes. The lane type of a row is that of the result.

use sim_core::lanes::{Lane, Vector, Widen, add, clamp, shift_right, subtract};

use super::by_lane;
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Family, Semantics, family};

pub(super) const FAMILIES: &[Family] = &[
    family("XTNv*", by_lane!(T: [u8, u16, u32], compute, truncating::<T>(|a, _| a))),
    family(
        "SHRNv*",
        by_lane!(T: [u8, u16, u32], compute, truncating::<T>(shift_right::<_, false>)),
    ),
    family(
        "RSHRNv*",
        by_lane!(T: [u8, u16, u32], compute, truncating::<T>(shift_right::<_, true>)),
    ),
    family(
        "{S,U}QXTNv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd, saturating::<T, T>(|a, _| a)),
    ),
    family(
        "{S,U}QSHRNv* {S,U}QSHRN{b,h,s}",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd,
            saturating::<T, T>(shift_right::<_, false>)),
    ),
    family(
        "{S,U}QRSHRNv* {S,U}QRSHRN{b,h,s}",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd,
            saturating::<T, T>(shift_right::<_, true>)),
    ),
    family(
        "SQXTUNv*",
        by_lane!(T: [i8, i16, i32], compute_simd, saturating::<T, <T as Lane>::Unsigned>(|a, _| a)),
    ),
    family(
        "SQSHRUNv* SQSHRUN{b,h,s}",
        by_lane!(T: [i8, i16, i32], compute_simd,
            saturating::<T, <T as Lane>::Unsigned>(shift_right::<_, false>)),
    ),
    family(
        "SQRSHRUNv* SQRSHRUN{b,h,s}",
        by_lane!(T: [i8, i16, i32], compute_simd,
            saturating::<T, <T as Lane>::Unsigned>(shift_right::<_, true>)),
    ),
    family("ADDHNv*", by_lane!(T: [u8, u16, u32], compute, high_half::<T, false>(add))),
    family("RADDHNv*", by_lane!(T: [u8, u16, u32], compute, high_half::<T, true>(add))),
    family("SUBHNv*", by_lane!(T: [u8, u16, u32], compute, high_half::<T, false>(subtract))),
    family("RSUBHNv*", by_lane!(T: [u8, u16, u32], compute, high_half::<T, true>(subtract))),
];

/// Keeps the low half of what `operation` makes of a lane of Vn and the immediate.
fn truncating<T: Widen>(operation: impl Fn(T::Wide, T::Wide) -> T::Wide + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let wide = cpu.v::<Vector>(o.n).map(|a| operation(a, o.imm.cast()));
        set_part(cpu, o, wide.narrow::<T>());
    }
}

/// As [`truncating`], but clamps to the range of `N`.
fn saturating<T: Widen, N: Lane>(
    operation: impl Fn(T::Wide, T::Wide) -> T::Wide + Copy,
) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        // The lanes that a scalar form ignores must not saturate, and must give zero.
        let source = cpu.v::<Vector>(o.n) & Vector::low_bytes(o.count.wrapping_mul(2));
        let exact = source.map(|a| operation(a, o.imm.cast()));
        let clamped = exact.map(clamp::<T::Wide, N>);
        cpu.saturated |= clamped != exact;
        set_part(cpu, o, clamped.narrow::<T>());
    }
}

/// Keeps the high half of what `operation` makes of a lane of Vn and of Vm.
fn high_half<T: Widen, const ROUND: bool>(
    operation: impl Fn(T::Wide, T::Wide) -> T::Wide + Copy,
) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let (n, m): (Vector, Vector) = (cpu.v(o.n), cpu.v(o.m));
        let half = (u64::from(ROUND) << (T::BITS - 1)).cast();
        let wide = n.combine(m, |a, b| add(operation(a, b), half));
        set_part(cpu, o, wide.unzip::<T>(Vector::ZERO, 1));
    }
}

/// The manual's `Vpart`: a `2` form writes the high half and keeps the low one.
#[inline(always)]
fn set_part(cpu: &mut Cpu, o: &Operands, result: Vector) {
    cpu.set_v(o.d, if o.mode == 0 { result } else { cpu.v::<Vector>(o.d).join_low(result) });
}
