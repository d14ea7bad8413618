//! Floating-point data processing, both scalar and Advanced SIMD.
//!
//! A scalar is a vector of one lane, so each operation is written once for all its forms. All run
//! in software, through [`lanes`]. The frequent ones first try the host's FPU, through [`kernel`].

mod arithmetic;
mod compare;
mod complex;
mod integer;
mod kernel;
mod lanes;
mod moves;
mod multiply_add;
mod precision;
mod reduce;
mod round;
mod widening;

pub(super) use lanes::{Binary, format};
pub(super) use multiply_add::frequent;
pub(super) use reduce::reduce;
pub(super) use round::rounding;
pub(super) use widening::dot_add;

use super::Family;

pub(super) const GROUPS: &[&[Family]] = &[
    arithmetic::FAMILIES,
    multiply_add::FAMILIES,
    widening::FAMILIES,
    complex::FAMILIES,
    reduce::FAMILIES,
    compare::FAMILIES,
    round::FAMILIES,
    precision::FAMILIES,
    integer::FAMILIES,
    moves::FAMILIES,
];
