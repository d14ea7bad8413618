//! XTYPE FP: scalar floating point.
//!
//! Values are their bits. An operation tries the host's FPU, and otherwise [`Environment`], whose
//! rules are Hexagon's but for NaNs: the only one that an instruction gives is all ones.

mod arithmetic;
mod compare;
mod convert;
mod double_product;
mod reciprocal;

use sim_core::float::{Environment, Float, Vector};
use sim_core::lanes::Lane;

use super::integer::form::{read, write};
use super::{Action, Family};
use crate::cpu::{Cpu, Operands};

pub(super) const GROUPS: &[&[Family]] = &[
    arithmetic::FAMILIES,
    compare::FAMILIES,
    convert::FAMILIES,
    double_product::FAMILIES,
    reciprocal::FAMILIES,
];

const NAN: u64 = u64::MAX;

/// A single in a register, or a double in a pair.
trait Precision: Float {
    type Bits: Lane;

    fn value(bits: u64) -> Self;
    fn from_host(result: Vector<Self, 1>) -> Self::Bits;

    #[inline(always)]
    fn bits(cpu: &Cpu, slot: u8) -> u64 {
        read::<Self::Bits>(cpu, slot).cast()
    }

    #[inline(always)]
    fn host(cpu: &Cpu, slot: u8) -> Vector<Self, 1> {
        Vector::from_fn(|_| Self::value(Self::bits(cpu, slot)))
    }

    #[inline(always)]
    fn is_nan(bits: u64) -> bool {
        Self::value(bits).into().is_nan()
    }

    /// The same number, or Hexagon's NaN.
    fn canonical(bits: u64) -> Self::Bits {
        Self::Bits::truncate(if Self::is_nan(bits) { NAN } else { bits })
    }
}

impl Precision for f32 {
    type Bits = u32;

    #[inline(always)]
    fn value(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    #[inline(always)]
    fn from_host(result: Vector<Self, 1>) -> u32 {
        result.lane(0).to_bits()
    }
}

impl Precision for f64 {
    type Bits = u64;

    #[inline(always)]
    fn value(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    #[inline(always)]
    fn from_host(result: Vector<Self, 1>) -> u64 {
        result.lane(0).to_bits()
    }
}

/// Rd is what `usual` gives on the host, or failing that what `general` does.
fn host_or<D: Lane>(
    o: Operands,
    usual: impl Fn(&Cpu, &Operands) -> Option<D> + Copy,
    general: impl Fn(&mut Cpu, &Operands) -> D + Copy,
) -> Action {
    Action::compute_or(
        o,
        #[inline(always)]
        move |cpu, o| {
            let Some(result) = usual(cpu, o) else { return false };
            write(cpu, o.d, result);
            true
        },
        move |cpu, o| {
            let result = general(cpu, o);
            write(cpu, o.d, result);
        },
    )
}

/// As [`host_or`], for a result in precision `F`. `general` is given Rx, Rs and Rt in precision `S`.
fn rounded<F: Precision, S: Precision>(
    o: Operands,
    usual: impl Fn(&Cpu, &Operands, &Environment) -> Option<Vector<F, 1>> + Copy,
    general: impl Fn(&mut Environment, [u64; 3]) -> u64 + Copy,
) -> Action {
    host_or(
        o,
        #[inline(always)]
        move |cpu, o| usual(cpu, o, &cpu.status.fp).map(F::from_host),
        move |cpu, o| {
            let operands = [S::bits(cpu, o.x), S::bits(cpu, o.s), S::bits(cpu, o.t)];
            F::canonical(general(&mut cpu.status.fp, operands))
        },
    )
}
