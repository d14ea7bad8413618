//! Operations that widen or narrow lanes.
//!
//! A narrow lane is the bottom or the top half of the wide lane in its place, so these work on
//! wide lanes throughout. `T` is the narrow type, `count` its width, `shift` the position of the
//! half in bits, and `imm` the amount of any shift.

use sim_core::lanes::{
    Lane, Vector, Widen, clamp, doubling_multiply, multiply, polynomial_multiply_8,
    polynomial_multiply_64, shift_left, shift_right,
};

use super::lanewise::{Semantics, saturating_ternary, ternary};
use super::predication::first_bytes;
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "MVE_VMOVL* MVE_VSHLL_*",
        by_lane!(T: [i8, i16, u8, u16], compute, shifting_long,
            ternary(|_, _, m, o| shift_left(half::<T>(m, o), o.imm.cast()))),
    ),
    family(
        "MVE_VMULL{B,T}{s,u}*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd, long, widening::<T>(multiply)),
    ),
    family("MVE_VMULL{B,T}p8", |i| Action::compute(long(i), widening::<u8>(polynomial_multiply_8))),
    family("MVE_VMULL{B,T}p16", |i| {
        Action::compute(
            long(i),
            widening::<u16>(|n, m| polynomial_multiply_64(n.into(), m.into()) as u32),
        )
    }),
    family("MVE_VQDMULL*", by_lane!(T: [i16, i32], compute, long, doubling::<T>)),
    family(
        "MVE_VMOVN*",
        by_lane!(T: [u8, u16], compute, narrow, ternary(|d, _, m, o| with_half::<T>(d, m, o))),
    ),
    family("MVE_VSHRN*", by_lane!(T: [u8, u16], compute, narrow, truncating::<T, false>())),
    family("MVE_VRSHRN*", by_lane!(T: [u8, u16], compute, narrow, truncating::<T, true>())),
    family(
        "MVE_VQMOVN*",
        by_lane!(T: [i8, i16, u8, u16], compute, narrow, clamping::<T, T>(|m, _| m)),
    ),
    family(
        "MVE_VQSHRN*",
        by_lane!(T: [i8, i16, u8, u16], compute, narrow, clamping::<T, T>(shift_right::<_, false>)),
    ),
    family(
        "MVE_VQRSHRN*",
        by_lane!(T: [i8, i16, u8, u16], compute, narrow, clamping::<T, T>(shift_right::<_, true>)),
    ),
    family(
        "MVE_VQMOVUN*",
        by_lane!(T: [i8, i16], compute, narrow, clamping::<T, Unsigned<T>>(|m, _| m)),
    ),
    family(
        "MVE_VQSHRUN*",
        by_lane!(T: [i8, i16], compute, narrow,
            clamping::<T, Unsigned<T>>(shift_right::<_, false>)),
    ),
    family(
        "MVE_VQRSHRUN*",
        by_lane!(T: [i8, i16], compute, narrow, clamping::<T, Unsigned<T>>(shift_right::<_, true>)),
    ),
];

type Unsigned<T> = <T as Lane>::Unsigned;

/// The predicate of the narrow lane decides on flags, or of either beat if the wide lane has two.
pub(super) fn halves(i: Fields<'_>, count: u8) -> Operands {
    let shift = if i.bit(12) { count } else { 0 };
    let flagging = match count {
        32 => first_bytes(32),
        _ => first_bytes(2 * usize::from(count)) << (shift / 8),
    };
    Operands { count, shift, extra: flagging.into(), ..operands(i) }
}

/// The opcode's name has the narrow type.
fn long(i: Fields<'_>) -> Operands {
    halves(i, operands(i).count)
}

fn shifting_long(i: Fields<'_>) -> Operands {
    let o = long(i);
    let width = u32::from(o.count);
    Operands { imm: if i.name().contains("_lw") { width } else { i.bits(20, 16) - width }, ..o }
}

/// The opcode's name has the wide type.
fn narrow(i: Fields<'_>) -> Operands {
    let wide = operands(i).count;
    Operands { imm: u32::from(wide).wrapping_sub(i.bits(20, 16)), ..halves(i, wide / 2) }
}

/// The chosen half of a wide lane, extended.
#[inline(always)]
fn half<T: Widen>(wide: T::Wide, o: &Operands) -> T::Wide {
    shift_left(wide, (o.shift ^ T::BITS as u8).cast()) >> T::BITS
}

/// `old`, with the low half of `new` as its chosen half.
#[inline(always)]
fn with_half<T: Widen>(old: T::Wide, new: T::Wide, o: &Operands) -> T::Wide {
    let place = shift_left(T::Wide::truncate((1 << T::BITS) - 1), o.shift.cast());
    old & !place | shift_left(new, o.shift.cast()) & place
}

fn widening<T: Widen>(operation: impl Fn(T::Wide, T::Wide) -> T::Wide + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let (n, m) = (cpu.q(o.n), cpu.q(o.m));
        let result = Vector::from_fn(
            #[inline(always)]
            |i| operation(half::<T>(n.lane(i), o), half::<T>(m.lane(i), o)),
        );
        cpu.set_active(o, result);
    }
}

#[inline(always)]
fn doubling<T: Widen>(cpu: &mut Cpu, o: &Operands) {
    let (n, m) = (cpu.q(o.n), cpu.second::<T>(o));
    let (result, clamped) = Vector::from_flagged_fn(
        #[inline(always)]
        |i| doubling_multiply(half::<T>(n.lane(i), o), half::<T>(m.lane(i), o)),
    );
    cpu.set_active_clamped(o, result, clamped);
}

fn truncating<T: Widen, const ROUND: bool>() -> impl Semantics {
    ternary(
        #[inline(always)]
        |d, _, m, o: &Operands| with_half::<T>(d, shift_right::<_, ROUND>(m, o.imm.cast()), o),
    )
}

/// `operation` takes a lane of Qm and `imm`, and its result is clamped to the range of `To`.
fn clamping<T: Widen, To: Lane>(
    operation: impl Fn(T::Wide, T::Wide) -> T::Wide + Copy,
) -> impl Semantics {
    saturating_ternary(
        #[inline(always)]
        move |d, _, m, o: &Operands| {
            let exact = operation(m, o.imm.cast());
            let fitted = clamp::<_, To>(exact);
            (with_half::<T>(d, fitted, o), fitted != exact)
        },
    )
}
