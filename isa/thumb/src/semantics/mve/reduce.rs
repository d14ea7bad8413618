//! Integer reductions into general-purpose registers.
//!
//! A sum goes to the pair `d` and `a`, of which a short form discards the high word. It is added
//! to the pair `shift` and `index`, which are those or else zero.

use std::hint::cold_path;

use sim_core::exec::Frequent;
use sim_core::lanes::{
    Lane, Vector, absolute, absolute_difference, maximum, minimum, sum, sum_of_products,
};

use super::lanewise::{Semantics, exchanged, odd_lanes};
use super::{by_lane, operands, with_lane};
use crate::cpu::{Cpu, Operands, SCRATCH, ZERO};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "MVE_VADD{,L}V*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, summing, total::<T>(|_, m| sum::<T>(m))),
    ),
    family("MVE_VMLA{,L}DAV{,a}{s,u}*", |i| {
        let o = summing(i);
        with_lane!(
            T = (i, o.count),
            [i8, i16, i32, u8, u16, u32],
            match o.a {
                SCRATCH => Action::compute_or(o, all_products::<T, false>(), products::<T>()),
                _ => Action::compute_or(o, all_products::<T, true>(), products::<T>()),
            }
        )
    }),
    family(
        "MVE_VMLA{,L}DAV{,a}x*",
        by_lane!(T: [i8, i16, i32], compute, summing,
            total::<T>(|n, m| sum_of_products::<T>(exchanged::<T>(n), m))),
    ),
    family(
        "MVE_VMLS{,L}DAV{,a}s*",
        by_lane!(T: [i8, i16, i32], compute, summing, total::<T>(alternating::<T>)),
    ),
    family(
        "MVE_VMLS{,L}DAV{,a}x*",
        by_lane!(T: [i8, i16, i32], compute, summing,
            total::<T>(|n, m| alternating::<T>(exchanged::<T>(n), m))),
    ),
    family(
        "MVE_VRMLALDAVH{,a}{s,u}*",
        by_lane!(T: [i32, u32], compute, summing, total::<T>(rounded::<T, false, false>)),
    ),
    family(
        "MVE_VRMLALDAVH{,a}x*",
        by_lane!(T: [i32], compute, summing, total::<T>(rounded::<T, true, false>)),
    ),
    family(
        "MVE_VRMLSLDAVH{,a}s*",
        by_lane!(T: [i32], compute, summing, total::<T>(rounded::<T, false, true>)),
    ),
    family(
        "MVE_VRMLSLDAVH{,a}x*",
        by_lane!(T: [i32], compute, summing, total::<T>(rounded::<T, true, true>)),
    ),
    family(
        "MVE_VABAV*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, into_register, differences::<T>),
    ),
    family(
        "MVE_VMAXV*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, into_register,
            extremum::<T, T>(|m| m, maximum)),
    ),
    family(
        "MVE_VMINV*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, into_register,
            extremum::<T, T>(|m| m, minimum)),
    ),
    family(
        "MVE_VMAXAV*",
        by_lane!(T: [i8, i16, i32], compute, into_register, extremum(magnitude::<T>, maximum)),
    ),
    family(
        "MVE_VMINAV*",
        by_lane!(T: [i8, i16, i32], compute, into_register, extremum(magnitude::<T>, minimum)),
    ),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute_or(all_products::<i8, false>(), products::<i8>())
        .compute_or(all_products::<i16, false>(), products::<i16>())
        .compute_or(all_products::<i16, true>(), products::<i16>())
}

/// A short form is encoded as a long one whose high register is the PC.
fn summing(i: Fields<'_>) -> Operands {
    let a = if i.low(20) == 7 { SCRATCH } else { i.low(20) * 2 + 1 };
    let d = i.low(13) * 2;
    let (shift, index) = if i.bit(5) { (d, a) } else { (ZERO, ZERO) };
    Operands { d, a, shift, index, ..operands(i) }
}

/// `d` is the manual's Rda.
pub(super) fn into_register(i: Fields<'_>) -> Operands {
    Operands { d: i.r(12), ..operands(i) }
}

/// `terms` takes Qn, and Qm with zeros in its inactive lanes.
fn total<T: Lane>(terms: impl Fn(Vector, Vector) -> u64 + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let active = cpu.take_active_lanes::<T>();
        accumulate::<true>(cpu, o, terms(cpu.q(o.n), cpu.q(o.m) & active));
    }
}

#[inline(always)]
fn accumulate<const LONG: bool>(cpu: &mut Cpu, o: &Operands, sum: u64) {
    if LONG {
        cpu.set_pair(o.d, o.a, cpu.pair(o.shift, o.index).wrapping_add(sum));
    } else {
        cpu.set_r(o.d, cpu.r(o.shift).wrapping_add(sum as u32));
    }
}

/// The sum of products, unless a lane is inactive.
fn all_products<T: Lane, const LONG: bool>() -> impl Fn(&mut Cpu, &Operands) -> bool + Copy {
    #[inline(always)]
    |cpu: &mut Cpu, o: &Operands| {
        if !cpu.is_all_active() {
            cold_path();
            return false;
        }
        accumulate::<LONG>(cpu, o, sum_of_products::<T>(cpu.q(o.n), cpu.q(o.m)));
        true
    }
}

fn products<T: Lane>() -> impl Semantics {
    total::<T>(sum_of_products::<T>)
}

/// The products of the even lanes, less those of the odd ones.
#[inline(always)]
fn alternating<T: Lane>(n: Vector, m: Vector) -> u64 {
    let odd = odd_lanes::<T>();
    sum_of_products::<T>(n, m & !odd).wrapping_sub(sum_of_products::<T>(n, m & odd))
}

/// The top 64 bits of a sum of 72, which is rounded at each product.
#[inline(always)]
fn rounded<T: Lane, const EXCHANGE: bool, const SUBTRACT: bool>(n: Vector, m: Vector) -> u64 {
    let mut sum = 0_u64;
    for lane in 0..4 {
        let factor = n.lane::<T>(lane ^ usize::from(EXCHANGE)).cast::<u64>();
        let product = factor.wrapping_mul(m.lane::<T>(lane).cast());
        let term = if SUBTRACT && lane % 2 == 1 { product.wrapping_neg() } else { product };
        let term = term.wrapping_add(0x80);
        sum = sum.wrapping_add(if T::SIGNED { (term as i64 >> 8) as u64 } else { term >> 8 });
    }
    sum
}

#[inline(always)]
fn differences<T: Lane>(cpu: &mut Cpu, o: &Operands) {
    let active = cpu.take_active_lanes::<T>();
    let lanes = cpu.q(o.n).combine::<T>(cpu.q(o.m), absolute_difference) & active;
    cpu.set_r(o.d, cpu.r(o.d).wrapping_add(sum::<T::Unsigned>(lanes) as u32));
}

#[inline(always)]
fn magnitude<T: Lane>(lane: T) -> T::Unsigned {
    absolute(lane).cast()
}

/// Folds the `key`s of Qm's lanes into the low bits of Rda, and extends the result.
fn extremum<T: Lane, Key: Lane>(
    key: impl Fn(T) -> Key + Copy,
    choose: impl Fn(Key, Key) -> Key + Copy,
) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let (active, m) = (cpu.take_active_lanes::<T>(), cpu.q(o.m));
        let mut best: Key = cpu.r(o.d).cast();
        let keys = active.select(Vector::from_fn(|i| key(m.lane(i))), Vector::splat(best));
        for lane in 0..T::COUNT {
            best = choose(best, keys.lane(lane));
        }
        cpu.set_r(o.d, best.cast());
    }
}
