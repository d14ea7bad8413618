//! Loads and stores of general registers.

mod exclusive;
mod multiple;
mod single;

pub(super) use single::frequent;

use super::{Family, Fields};

pub(super) const GROUPS: &[&[Family]] =
    &[exclusive::FAMILIES, multiple::FAMILIES, single::FAMILIES];

/// `magnitude`, negated unless the bit `add` of the word is set.
pub(super) fn signed(i: Fields<'_>, add: u32, magnitude: u32) -> u32 {
    if i.bit(add) { magnitude } else { magnitude.wrapping_neg() }
}
