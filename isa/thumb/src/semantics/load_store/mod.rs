//! Loads and stores of general registers.

mod exclusive;
mod multiple;
mod single;

pub(super) use single::frequent;

use super::Family;

pub(super) const GROUPS: &[&[Family]] =
    &[exclusive::FAMILIES, multiple::FAMILIES, single::FAMILIES];
