//! The first steps of a division and of a square root.
//!
//! They scale operands that are near the ends of the range, and replace special ones, so that the
//! same few `sfmpy:lib` steps serve for all. A predicate tells `sfmpy:scale` how to scale back.

use sim_core::float::Format;

use crate::cpu::{Cpu, Operands};
use crate::semantics::integer::form::assign;
use crate::semantics::{Family, family};

pub(super) const FAMILIES: &[Family] = &[
    family("F2_sffixupn", |i| assign(i.operands(), |cpu, o| division(cpu, o).numerator)),
    family("F2_sffixupd", |i| assign(i.operands(), |cpu, o| division(cpu, o).denominator)),
    family("F2_sffixupr", |i| assign(i.operands(), |cpu, o| root(cpu, o).numerator)),
    family("F2_sfrecipa", |i| assign(i.operands(), |cpu, o| division(cpu, o).seed(cpu, o))),
    family("F2_sfinvsqrta", |i| assign(i.operands(), |cpu, o| root(cpu, o).seed(cpu, o))),
];

const SIGN: u32 = 1 << 31;
const ONE: u32 = 1_f32.to_bits();
const INFINITY: u32 = f32::INFINITY.to_bits();
const BIAS: i32 = 127;

/// The operands as the iteration needs them. A radicand is both.
#[derive(Clone, Copy)]
struct Start {
    numerator: u32,
    denominator: u32,
    estimate: u32,
    /// The power of two that the result is to be multiplied by.
    power: i32,
}

impl Start {
    const NAN: Self = Self::special(u32::MAX, u32::MAX);

    /// One whose result is `result` already.
    const fn special(result: u32, estimate: u32) -> Self {
        Self { numerator: result, denominator: estimate, estimate, power: 0 }
    }

    #[inline(always)]
    fn seed(self, cpu: &mut Cpu, o: &Operands) -> u32 {
        cpu.set_r(o.e, u32::from(self.power as u8));
        self.estimate
    }
}

#[inline(always)]
fn biased_exponent(bits: u32) -> i32 {
    (bits >> 23 & 0xff) as i32
}

/// It is only asked for exact products.
#[inline(always)]
fn scaled(value: f32, power: i32) -> u32 {
    (value * f32::from_bits(((BIAS + power) as u32) << 23)).to_bits()
}

#[inline(always)]
fn division(cpu: &mut Cpu, o: &Operands) -> Start {
    let (n, d) = (f32::from_bits(cpu.r(o.s)), f32::from_bits(cpu.r(o.t)));
    if !n.is_finite() || !d.is_finite() || n == 0.0 || d == 0.0 {
        let [numerator, estimate] = special_division(cpu, n, d);
        return Start::special(numerator, estimate);
    }
    let (above, below) = (biased_exponent(n.to_bits()), biased_exponent(d.to_bits()));
    let (n_power, d_power) = match above - below + BIAS {
        ..=23 => (64, -64),
        231.. => (-32, 32),
        _ if above <= 25 => (64, 64),
        _ if below <= 1 => (32, 32),
        _ if below > 252 => (-32, -32),
        _ => (0, 0),
    };
    let (numerator, denominator) = (scaled(n, n_power), scaled(d, d_power));
    let exponent = (2 * BIAS - 1 - biased_exponent(denominator)) as u32;
    let fraction = u32::from(RECIPROCALS[(denominator >> 16 & 127) as usize]) << 15 | 1;
    let estimate = denominator & SIGN | exponent << 23 | fraction;
    Start { numerator, denominator, estimate, power: d_power - n_power }
}

/// The quotient where an operand is a zero, an infinity or a NaN, and what to divide it by.
#[cold]
fn special_division(cpu: &mut Cpu, n: f32, d: f32) -> [u32; 2] {
    let quotient = cpu.status.fp.div(Format::SINGLE, n.to_bits().into(), d.to_bits().into()) as u32;
    if f32::from_bits(quotient).is_nan() { [u32::MAX; 2] } else { [quotient, ONE] }
}

#[inline(always)]
fn root(cpu: &mut Cpu, o: &Operands) -> Start {
    let bits = cpu.r(o.s);
    let value = f32::from_bits(bits);
    if value.is_nan() || value < 0.0 {
        cpu.status.fp.sqrt(Format::SINGLE, bits.into());
        return Start::NAN;
    } else if value == 0.0 {
        return Start::special(bits, ONE);
    } else if bits == INFINITY {
        return Start::special(SIGN | INFINITY, SIGN | INFINITY);
    }
    let power = if biased_exponent(bits) <= 24 { 64 } else { 0 };
    let radicand = scaled(value, power);
    let exponent = (BIAS - 1 - ((biased_exponent(radicand) - BIAS) >> 1)) as u32;
    let fraction = u32::from(RECIPROCAL_ROOTS[(radicand >> 17 & 127) as usize]) << 15;
    let estimate = exponent << 23 | fraction;
    Start { numerator: radicand, denominator: radicand, estimate, power: -power / 2 }
}

/// By the top seven bits of a fraction: the eight of `2 / x` that are nearest in the middle of that
/// interval. The hardware rounds two near ties the other way.
const RECIPROCALS: [u8; 128] = {
    let (mut table, mut n) = ([0; 128], 0);
    while n < 128 {
        table[n] = ((1_usize << 18) / (257 + 2 * n)).div_ceil(2) as u8;
        n += 1;
    }
    (table[112], table[127]) = (17, 0);
    table
};

/// The same for `2 / √x`, by the lowest bit of the exponent and six of the fraction.
const RECIPROCAL_ROOTS: [u8; 128] = {
    let (mut table, mut n) = ([0; 128], 0);
    while n < 128 {
        let middle = (129 + 2 * (n % 64)) << (1 - n / 64);
        table[n] = ((1_usize << 27) / middle).isqrt().div_ceil(2) as u8;
        n += 1;
    }
    table
};
