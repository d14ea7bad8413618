//! Data processing on the general registers.

mod add_sub;
mod bitfield;
mod bits;
mod conditional;
mod flags;
mod logical;
mod move_wide;
mod multiply;
mod operand;
mod tags;

pub(super) use add_sub::{constant, loop_control};
use sim_core::exec::Frequent;
pub(super) use tags::without_tag;

use super::Family;
use crate::cpu::Cpu;

pub(super) const GROUPS: &[&[Family]] = &[
    add_sub::FAMILIES,
    logical::FAMILIES,
    move_wide::FAMILIES,
    bitfield::FAMILIES,
    conditional::FAMILIES,
    multiply::FAMILIES,
    tags::FAMILIES,
    bits::FAMILIES,
    flags::FAMILIES,
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    add_sub::frequent().and(logical::frequent()).and(bitfield::frequent())
}
