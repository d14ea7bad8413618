//! Arm's eight-bit estimates of reciprocals and reciprocal square roots.

use super::real::Real;
use super::value::Value;
use super::{Environment, Format, Rounding};

impl Environment {
    /// `FPRecipEstimate`.
    pub fn recip_estimate(&mut self, format: Format, a: u64) -> u64 {
        let result = match self.unpack(format, a) {
            Value::Finite(real) if real.is_zero() => self.divided_by_zero(real.negative),
            Value::Finite(real) => {
                let power = real.log2() + 1;
                Value::Finite(estimate(real, power, recip_table).scaled(-power))
            }
            Value::Infinity { negative } => Value::zero(negative),
            nan => nan,
        };
        self.pack(format, result)
    }

    /// `FPRSqrtEstimate`.
    pub fn rsqrt_estimate(&mut self, format: Format, a: u64) -> u64 {
        let result = match self.unpack(format, a) {
            nan @ Value::Nan(_) => nan,
            zero if zero.is_zero() => self.divided_by_zero(zero.is_negative()),
            negative if negative.is_negative() => self.invalid(),
            Value::Finite(real) => {
                let half_power = (real.log2() >> 1) + 1;
                Value::Finite(estimate(real, 2 * half_power, rsqrt_table).scaled(-half_power))
            }
            Value::Infinity { .. } => Value::zero(false),
        };
        self.pack(format, result)
    }

    /// `FPRecpX`: a power of two near the reciprocal, made by inverting the exponent field.
    pub fn recip_exponent(&mut self, format: Format, a: u64) -> u64 {
        match self.unpack(format, a) {
            nan @ Value::Nan(_) => self.pack(format, nan),
            value => {
                let largest = format.infinity() - format.min_normal();
                format.sign(value.is_negative()) | (!a & format.infinity()).min(largest)
            }
        }
    }
}

/// `UnsignedRecipEstimate`: from [1/2, 1) in units of 2^-32 to units of 2^-31. Less saturates.
pub fn unsigned_recip_estimate(a: u32) -> u32 {
    if a >> 31 == 0 { u32::MAX } else { recip_table(a >> 23) << 23 }
}

/// `UnsignedRSqrtEstimate`: from [1/4, 1) in units of 2^-32 to units of 2^-31. Less saturates.
pub fn unsigned_rsqrt_estimate(a: u32) -> u32 {
    if a >> 30 == 0 { u32::MAX } else { rsqrt_table(a >> 23) << 23 }
}

/// Looks up `real` / 2^`power`, which is below one, and keeps its sign.
fn estimate(real: Real, power: i32, table: fn(u32) -> u32) -> Real {
    let (index, _) = real.round(power - 9, Rounding::TowardsZero);
    Real::new(real.negative, table(index as u32).into(), -8)
}

/// `RecipEstimate`: from 256..512 in units of 1/512 to 256..512 in units of 1/256.
fn recip_table(a: u32) -> u32 {
    let midpoint = 2 * a + 1;
    ((1 << 19) / midpoint).div_ceil(2)
}

/// `RecipSqrtEstimate`: from 128..512 in units of 1/512 to 256..512 in units of 1/256.
fn rsqrt_table(a: u32) -> u32 {
    let midpoint = if a < 256 { 2 * a + 1 } else { 2 * (a | 1) };
    (((1 << 28) - 1) / midpoint).isqrt().div_ceil(2)
}
