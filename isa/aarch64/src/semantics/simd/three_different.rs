//! Three registers, of which the destination has the wider lanes, apart from multiplies.

use sim_core::lanes::{absolute_difference, add, subtract};

use super::by_lane;
use super::form::{Long, Wide};
use super::lanewise::{accumulating, binary};
use crate::semantics::{Family, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "{S,U}ADDLv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute_simd, binary::<Long<T, HALF>>(add)),
    ),
    family(
        "{S,U}SUBLv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute, binary::<Long<T, HALF>>(subtract)),
    ),
    family(
        "{S,U}ADDWv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute_simd, binary::<Wide<T, HALF>>(add)),
    ),
    family(
        "{S,U}SUBWv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute, binary::<Wide<T, HALF>>(subtract)),
    ),
    family(
        "{S,U}ABDLv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute,
            binary::<Long<T, HALF>>(absolute_difference)),
    ),
    family(
        "{S,U}ABALv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], HALF, compute,
            accumulating::<Long<T, HALF>>(add, absolute_difference)),
    ),
];
