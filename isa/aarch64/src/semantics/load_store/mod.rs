//! Loads and stores.

mod addressing;
mod atomic;
mod exclusive;
mod pair;
mod register;
mod single;
mod structure;
mod tags;

use sim_core::exec::Frequent;

use super::Family;
use crate::cpu::Cpu;

pub(super) const GROUPS: &[&[Family]] = &[
    single::FAMILIES,
    pair::FAMILIES,
    exclusive::FAMILIES,
    atomic::FAMILIES,
    structure::FAMILIES,
    tags::FAMILIES,
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    single::frequent().and(pair::frequent())
}

pub(super) fn frequent_vectors() -> impl Frequent<Cpu> {
    single::frequent_vectors().and(pair::frequent_vectors())
}
