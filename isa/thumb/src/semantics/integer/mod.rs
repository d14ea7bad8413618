//! Data processing on general registers.

mod bitfield;
mod conditional;
mod data;
mod long_shift;
mod multiply;
mod operand;
mod parallel;
mod saturate;
mod shift;

pub(super) use conditional::conditional;
pub(super) use data::comparison;
use sim_core::exec::Frequent;

use super::{Family, Fields};
use crate::cpu::{Cpu, Operands, PC, ZERO};

pub(super) const GROUPS: &[&[Family]] = &[
    bitfield::FAMILIES,
    conditional::FAMILIES,
    data::FAMILIES,
    long_shift::FAMILIES,
    multiply::FAMILIES,
    parallel::FAMILIES,
    saturate::FAMILIES,
    shift::FAMILIES,
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    data::frequent().and(multiply::frequent())
}

/// What an IT block follows, and the moves in it.
pub(super) fn guarded() -> impl Frequent<Cpu> {
    data::comparisons().and(conditional::frequent())
}

/// Rd, Rn, Rm and Ra where most wide encodings have them. A source of 15 means that there is none.
fn registers(i: Fields<'_>) -> Operands {
    let source = |low: u32| if i.r(low) == PC { ZERO } else { i.r(low) };
    Operands { d: i.r(8), n: source(16), m: source(0), a: source(12), ..Operands::NONE }
}

/// The manual's `imm3:imm2`.
fn shift_amount(i: Fields<'_>) -> u8 {
    (i.bits(14, 12) << 2 | i.bits(7, 6)) as u8
}

#[inline(always)]
fn set_logical_flags(cpu: &mut Cpu, result: u32, carry: Option<bool>) {
    (cpu.nzcv.n, cpu.nzcv.z) = (result >> 31 != 0, result == 0);
    if let Some(carry) = carry {
        cpu.nzcv.c = carry;
    }
}
