//! Conversions between precisions, and to and from integers.

use sim_core::float::{Fixed, Rounding, Vector};
use sim_core::lanes::Lane;

use super::{NAN, Precision, host_or, rounded};
use crate::cpu::Cpu;
use crate::semantics::integer::form::read;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("F2_conv_sf2df", between::<f32, f64>),
    family("F2_conv_df2sf", between::<f64, f32>),
    family("F2_conv_w2?f", from_integer::<i32>),
    family("F2_conv_uw2?f", from_integer::<u32>),
    family("F2_conv_d2?f", from_integer::<i64>),
    family("F2_conv_ud2?f", from_integer::<u64>),
    family("F2_conv_?f2w{,_chop}", to_integer::<i32>),
    family("F2_conv_?f2uw{,_chop}", to_integer::<u32>),
    family("F2_conv_?f2d{,_chop}", to_integer::<i64>),
    family("F2_conv_?f2ud{,_chop}", to_integer::<u64>),
];

fn between<S: Precision, F: Precision>(i: Fields<'_>) -> Action {
    rounded::<F, S>(
        i.operands(),
        #[inline(always)]
        |cpu, o, fp| S::host(cpu, o.s).convert(fp),
        |fp, [_, s, _]| fp.convert(S::FORMAT, F::FORMAT, s, fp.rounding()),
    )
}

const fn integer<T: Lane>() -> Fixed {
    Fixed { bits: T::BITS as u8, signed: T::SIGNED, fraction_bits: 0 }
}

fn from_integer<T: Lane>(i: Fields<'_>) -> Action {
    if i.has("sf") { integer_to::<T, f32>(i) } else { integer_to::<T, f64>(i) }
}

fn integer_to<T: Lane, F: Precision>(i: Fields<'_>) -> Action {
    host_or(
        i.operands(),
        #[inline(always)]
        |cpu, o| {
            let s = read::<T>(cpu, o.s).cast();
            Vector::<F, 1>::from_fixed(integer::<T>(), |_| s, &cpu.status.fp).map(F::from_host)
        },
        |cpu, o| {
            let s = read::<T>(cpu, o.s).cast();
            F::canonical(cpu.status.fp.fixed_to_float(integer::<T>(), F::FORMAT, s))
        },
    )
}

fn to_integer<T: Lane>(i: Fields<'_>) -> Action {
    let chop = |_: &Cpu| Rounding::TowardsZero;
    let current = |cpu: &Cpu| cpu.status.fp.rounding();
    match (i.has("sf"), i.has("chop")) {
        (true, true) => float_to::<f32, T>(i, chop),
        (true, false) => float_to::<f32, T>(i, current),
        (false, true) => float_to::<f64, T>(i, chop),
        (false, false) => float_to::<f64, T>(i, current),
    }
}

/// A NaN gives all ones. A negative number fits no unsigned type, even if it rounds to zero.
fn float_to<F: Precision, T: Lane>(
    i: Fields<'_>,
    rounding: impl Fn(&Cpu) -> Rounding + Copy,
) -> Action {
    let is_below_range = |bits| !T::SIGNED && F::value(bits).into() < 0.0;
    host_or(
        i.operands(),
        #[inline(always)]
        move |cpu, o| {
            let result =
                F::host(cpu, o.s).to_integer(integer::<T>(), rounding(cpu), &cpu.status.fp)?;
            (!is_below_range(F::bits(cpu, o.s))).then_some(T::truncate(result))
        },
        move |cpu, o| {
            let (s, rounding) = (F::bits(cpu, o.s), rounding(cpu));
            if is_below_range(s) {
                cpu.status.raise_invalid();
                return T::zero();
            }
            let result = cpu.status.fp.float_to_fixed(F::FORMAT, integer::<T>(), s, rounding);
            T::truncate(if F::is_nan(s) { NAN } else { result })
        },
    )
}
