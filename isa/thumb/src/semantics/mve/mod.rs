//! The M-profile Vector Extension, apart from its loops and scalar shifts.
//!
//! Most rows join an operation from [`sim_core::lanes`] to a function from [`lanewise`] that
//! applies it. All lanes are always computed, and [`predication`] decides which of them count.
//! Instructions execute whole, so there are no beats.

mod arithmetic;
mod carry;
mod compare;
mod contiguous;
mod float;
mod lanewise;
mod moves;
mod multiply;
mod predication;
mod reduce;
mod scattered;
mod shift;
mod width;

use sim_core::exec::Frequent;

use super::{Family, Fields};
use crate::cpu::{Cpu, Operands, Q_ZERO, ZERO};

pub(super) const GROUPS: &[&[Family]] = &[
    arithmetic::FAMILIES,
    carry::FAMILIES,
    compare::FAMILIES,
    contiguous::FAMILIES,
    float::FAMILIES,
    moves::FAMILIES,
    multiply::FAMILIES,
    reduce::FAMILIES,
    scattered::FAMILIES,
    shift::FAMILIES,
    width::FAMILIES,
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    contiguous::frequent().and(reduce::frequent()).and(float::frequent())
}

/// Qd, Qn and Qm, and:
///
/// - `a`: the Rm of a form that takes a scalar. Of it and Qm, the one that is absent reads as zero.
/// - `count`: the manual's `esize`.
/// - `extra`: the bits of the predicate that let each lane raise flags.
fn operands(i: Fields<'_>) -> Operands {
    let bits = element(i).0;
    let o = Operands { d: i.low(13), n: i.low(17), m: i.low(1), a: ZERO, ..Operands::NONE };
    let o = Operands { count: bits, extra: predication::first_bytes(bits.into()).into(), ..o };
    if i.name().contains("_qr") { with_scalar(i, o) } else { o }
}

/// Puts Rm in the place of Qm. Its number 15 stands for zero.
fn with_scalar(i: Fields<'_>, o: Operands) -> Operands {
    Operands { m: Q_ZERO, a: if i.r(0) == 15 { ZERO } else { i.r(0) }, ..o }
}

/// The width of the last type in the opcode's name, and whether it is signed. Without one, an
/// instruction works on words.
fn element(i: Fields<'_>) -> (u8, bool) {
    let name = i.name().trim_end_matches(|letter: char| !letter.is_ascii_digit());
    let before = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (name[before.len()..].parse().unwrap_or(32), !before.ends_with(['u', 'U']))
}

/// Evaluates `$body` with `$name` as the listed lane type of instruction `$i` that has `$bits`.
macro_rules! with_lane {
    ($name:ident = ($i:expr, $bits:expr), $lanes:tt, $body:expr) => {{
        let wanted = (usize::from($bits), $crate::semantics::mve::element($i).1);
        sim_core::with_lane_type!($name = wanted, $lanes, $body)
    }};
}
use with_lane;

/// A [`Bind`](super::Bind) that gives `Action::$constructor` the result of `$operands` and
/// `$semantics`, in which `$name` is the listed lane type that has `count` bits.
macro_rules! by_lane {
    ($name:ident: $lanes:tt, $constructor:ident, $operands:expr, $semantics:expr) => {
        |i| {
            use $crate::semantics::{Action, mve};
            let o = $operands(i);
            mve::with_lane!($name = (i, o.count), $lanes, Action::$constructor(o, $semantics))
        }
    };
    ($name:ident: $lanes:tt, $constructor:ident, $semantics:expr) => {
        $crate::semantics::mve::by_lane!(
            $name: $lanes, $constructor, $crate::semantics::mve::operands, $semantics
        )
    };
}
use by_lane;
