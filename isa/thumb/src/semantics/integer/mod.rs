//! Data processing on general registers.

mod bitfield;
mod data;
mod long_shift;
mod multiply;
mod operand;
mod parallel;
mod saturate;

pub(super) use data::{comparison, conditional, frequent};

use super::{Family, Fields};
use crate::cpu::{Operands, PC, ZERO};

pub(super) const GROUPS: &[&[Family]] = &[
    bitfield::FAMILIES,
    data::FAMILIES,
    long_shift::FAMILIES,
    multiply::FAMILIES,
    parallel::FAMILIES,
    saturate::FAMILIES,
];

/// Rd, Rn, Rm and Ra where most wide encodings have them. A source of 15 means that there is none.
fn registers(i: Fields<'_>) -> Operands {
    let source = |low: u32| if i.r(low) == PC { ZERO } else { i.r(low) };
    Operands { d: i.r(8), n: source(16), m: source(0), a: source(12), ..Operands::NONE }
}

/// The manual's `imm3:imm2`.
fn shift_amount(i: Fields<'_>) -> u8 {
    (i.bits(14, 12) << 2 | i.bits(7, 6)) as u8
}
