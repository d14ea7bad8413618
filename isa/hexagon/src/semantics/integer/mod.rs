//! Integer instructions on the general and predicate registers: ALU32, XTYPE and predicate logic.
//!
//! The manual's *vectors* here are the lanes of one register or one pair.

mod alu32;
mod arithmetic;
mod bit;
mod cabac;
pub(super) mod compare;
mod complex;
pub(super) mod form;
mod multiply;
mod permute;
mod predicate;
pub(super) mod shared;
mod shift;
#[cfg(test)]
mod tests;
mod vector;

pub(crate) use shared::copy;
use sim_core::exec::Frequent;

use super::Family;
use crate::cpu::Cpu;

pub(super) const GROUPS: &[&[Family]] = &[
    alu32::FAMILIES,
    arithmetic::FAMILIES,
    bit::FAMILIES,
    cabac::FAMILIES,
    compare::FAMILIES,
    complex::FAMILIES,
    multiply::FAMILIES,
    permute::FAMILIES,
    predicate::FAMILIES,
    shift::FAMILIES,
    vector::FAMILIES,
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    shared::frequent().and(compare::frequent())
}
