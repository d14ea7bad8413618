//! The steps of a double-precision multiply, which sum the products of the significands' words.
//!
//! The partial sum is in units of 2^31, and its lowest bit says whether any lower one was set.

use sim_core::float::{Format, Vector};

use super::{Precision, host_or};
use crate::cpu::{Cpu, Operands};
use crate::semantics::integer::form::{assign, binary, update};
use crate::semantics::{Family, family};

const DOUBLE: Format = Format::DOUBLE;
const FRACTION_BITS: i32 = 52;
const BIAS: i32 = 1023;

pub(super) const FAMILIES: &[Family] = &[
    family("F2_dfmpyfix", |i| assign(i.operands(), fix_denormal)),
    family("F2_dfmpyll", |i| {
        binary(i, |s: u64, t| {
            let product = low(s) * low(t);
            product >> 32 << 1 | u64::from(low(product) != 0)
        })
    }),
    family("F2_dfmpylh", |i| {
        update(i, u64::wrapping_add, |cpu, o| (low(cpu.pair(o.s)) * high(cpu.pair(o.t))) << 1)
    }),
    family("F2_dfmpyhh", |i| host_or(i.operands(), finish_on_host, finish)),
];

#[inline(always)]
fn low(bits: u64) -> u64 {
    bits & 0xffff_ffff
}

/// The high word of a normal number's significand.
#[inline(always)]
fn high(bits: u64) -> u64 {
    bits >> 32 & 0xf_ffff | 0x10_0000
}

#[inline(always)]
fn biased_exponent(bits: u64) -> i32 {
    (bits >> FRACTION_BITS) as i32 & 0x7ff
}

#[inline(always)]
fn is_normal(bits: u64) -> bool {
    f64::from_bits(bits).is_normal()
}

/// Moves 52 from the exponent of a large factor to that of a denormal one. Both are exact.
#[inline(always)]
fn fix_denormal(cpu: &mut Cpu, o: &Operands) -> u64 {
    const SCALE: f64 = (1_u64 << FRACTION_BITS) as f64;
    let (s, t) = (f64::from_bits(cpu.pair(o.s)), f64::from_bits(cpu.pair(o.t)));
    let is_large = |factor: f64| factor.is_normal() && biased_exponent(factor.to_bits()) >= 512;
    let fixed = match (s.is_subnormal(), t.is_subnormal()) {
        (true, _) if is_large(t) => s * SCALE,
        (_, true) if is_large(s) => s / SCALE,
        _ => s,
    };
    fixed.to_bits()
}

/// The sign, significand and exponent of the whole product of normal numbers.
#[inline(always)]
fn exact(x: u64, s: u64, t: u64) -> (bool, u128, i32) {
    let significand = (u128::from(high(s) * high(t)) << 33) + u128::from(x);
    let exponent = biased_exponent(s) + biased_exponent(t) - 2 * (BIAS + FRACTION_BITS) + 31;
    ((s ^ t) >> 63 != 0, significand, exponent)
}

#[inline(always)]
fn finish_on_host(cpu: &Cpu, o: &Operands) -> Option<u64> {
    let (s, t) = (cpu.pair(o.s), cpu.pair(o.t));
    let (negative, significand, exponent) = exact(cpu.pair(o.x), s, t);
    // The significand has 74 to 76 bits, and is split into two doubles whose sum rounds once.
    let upper = (significand >> 32) as i64 as f64 * (1_u64 << 32) as f64;
    let lower = f64::from(significand as u32);
    let sum =
        Vector::<f64, 1>::from_fn(|_| upper).add(Vector::from_fn(|_| lower), &cpu.status.fp)?;
    let sum = f64::from_host(sum);
    let stands =
        is_normal(s) && is_normal(t) && (2..0x7ff).contains(&(biased_exponent(sum) + exponent));
    let magnitude = sum.wrapping_add_signed(i64::from(exponent) << FRACTION_BITS);
    stands.then_some(u64::from(negative) << 63 | magnitude)
}

fn finish(cpu: &mut Cpu, o: &Operands) -> u64 {
    let (s, t) = (cpu.pair(o.s), cpu.pair(o.t));
    let (negative, significand, exponent) = exact(cpu.pair(o.x), s, t);
    let is_special = |bits| !is_normal(bits) && !f64::from_bits(bits).is_subnormal();
    let fp = &mut cpu.status.fp;
    if is_special(s) || is_special(t) {
        f64::canonical(fp.mul(DOUBLE, s, t))
    } else if is_normal(s) && is_normal(t) {
        fp.round(DOUBLE, negative, significand, exponent)
    } else {
        // A denormal that `dfmpyfix` has left makes a product far below the least number.
        fp.round(DOUBLE, negative, 1, -4 * BIAS)
    }
}
