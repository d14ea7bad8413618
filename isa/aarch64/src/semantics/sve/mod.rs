//! SVE and SVE2.
//!
//! A vector is a row of 128-bit granules, each of which gets the lane arithmetic that NEON has. To
//! keep the number of handlers down, an operation has one for each lane type, and every form of it
//! shares that: an unpredicated form is governed by a predicate that is always true, and [`sources`]
//! lines up immediates, indexed elements and widened lanes in an earlier step. What is rare runs
//! through [`elements`], with the size of a lane known only at run time.
//!
//! Throughout this folder `mode` holds the governing predicate, and `shift` the manual's `size`.

mod arithmetic;
mod bits;
mod compare;
mod complex;
mod count;
mod crypto;
mod elements;
mod float;
mod float_compare;
mod float_convert;
mod float_special;
mod gather;
mod lanewise;
mod load_store;
mod moves;
mod multiply;
mod narrow;
mod permute;
mod predicate;
mod reduce;
mod shift;
mod sources;

use super::{Action, Family, Fields};
use crate::cpu::{ALL, Operands, SINK, ZERO};
use crate::decode::RegisterFile;

pub(super) const GROUPS: &[&[Family]] = &[
    arithmetic::FAMILIES,
    multiply::FAMILIES,
    shift::FAMILIES,
    narrow::FAMILIES,
    bits::FAMILIES,
    crypto::FAMILIES,
    complex::FAMILIES,
    compare::FAMILIES,
    reduce::FAMILIES,
    moves::FAMILIES,
    permute::FAMILIES,
    predicate::FAMILIES,
    count::FAMILIES,
    float::FAMILIES,
    float_compare::FAMILIES,
    float_convert::FAMILIES,
    float_special::FAMILIES,
    load_store::FAMILIES,
    gather::FAMILIES,
];

/// The manual's `size` for a letter of LLVM's names.
fn size_of_letter(letter: u8) -> Option<u8> {
    Some(match letter {
        b'B' => 0,
        b'H' => 1,
        b'S' | b'W' => 2,
        b'D' => 3,
        b'Q' => 4,
        _ => return None,
    })
}

impl Fields<'_> {
    /// LLVM's name up to the form.
    fn mnemonic(self) -> &'static str {
        self.name().split('_').next().unwrap_or_default()
    }

    /// Whether LLVM's name has this part, such as `ZPmI` or `WIDE`.
    fn has_part(self, part: &str) -> bool {
        self.name().split('_').skip(1).any(|other| other == part)
    }

    /// The size that the name gives the result's lanes, as in `_H` and `_BtoS`, if it does.
    fn named_size(self) -> Option<u8> {
        self.name().split('_').skip(1).find_map(|part| match part.as_bytes() {
            [letter] | [_, b't', b'o', letter] => size_of_letter(*letter),
            _ => None,
        })
    }

    /// Where a signed and an unsigned instruction share a family, their first letters differ.
    fn is_unsigned(self) -> bool {
        self.name().starts_with('U')
    }

    fn vector_bytes(self) -> usize {
        self.identity.vector_bytes()
    }

    fn last_immediate(self) -> i64 {
        let last = self.instruction.opcode.operands().iter().rfind(|it| it.class().is_none());
        last.map_or(0, |operand| operand.value(self.instruction.word))
    }

    /// The slots of the registers that are read, tied ones too, each with whether it is a predicate.
    fn slots_read(self) -> impl Iterator<Item = (u8, bool)> {
        let sources = self.instruction.opcode.operands().iter().filter(|operand| !operand.is_def());
        sources.filter_map(move |operand| {
            let (file, number) =
                (operand.class()?.file(), operand.value(self.instruction.word) as u8);
            let is_zero = file == RegisterFile::General && number == 31;
            Some((if is_zero { ZERO } else { number }, file == RegisterFile::Predicate))
        })
    }

    /// The slot that is written.
    fn slot_written(self) -> u8 {
        let first = self.instruction.opcode.operands().first().filter(|operand| operand.is_def());
        let Some(class) = first.and_then(|operand| operand.class()) else { return SINK };
        let number = self.instruction.operand(0) as u8;
        if class.file() == RegisterFile::General && number == 31 { SINK } else { number }
    }
}

/// The first predicate that is read governs. Of the other sources, tied ones too, `m` is the last,
/// and `n` and `a` come before it. One that is missing is `d`. `imm` is the last immediate.
fn operands(i: Fields<'_>) -> Operands {
    let d = i.slot_written();
    let mut o = Operands { d, a: d, n: d, m: d, mode: ALL, ..Operands::default() };
    for (slot, is_predicate) in i.slots_read() {
        if is_predicate && o.mode == ALL {
            o.mode = slot;
        } else {
            (o.a, o.n, o.m) = (o.n, o.m, slot);
        }
    }
    Operands { shift: i.named_size().unwrap_or(3), imm: i.last_immediate() as u64, ..o }
}

/// Makes an instruction that writes V registers clear the rest of their Z registers. With vectors
/// of 128 bits there is no rest, and NEON pays nothing.
pub(crate) fn clearing_upper_bits(i: Fields<'_>, action: Action) -> Action {
    if i.vector_bytes() == 16 {
        return action;
    }
    let results = i.instruction.opcode.operands().iter().filter(|operand| operand.is_def());
    results.fold(action, |action, operand| match operand.class() {
        Some(class) if class.file() == RegisterFile::Vector => {
            let (d, count) = (operand.value(i.instruction.word) as u8, class.count() as u8);
            action.then(Action::compute(Operands { d, count, ..Operands::default() }, |cpu, o| {
                (0..o.count).for_each(|n| cpu.clear_upper((o.d + n) % 32));
            }))
        }
        _ => action,
    })
}

/// Evaluates `$body` with `$name` as the listed lane type that has the `$size`, and the sign of
/// instruction `$i`.
macro_rules! with_lane {
    ($name:ident = ($i:expr, $size:expr), $lanes:tt, $body:expr) => {
        sim_core::with_lane_type!($name = (8 << $size, !$i.is_unsigned()), $lanes, $body)
    };
}
use with_lane;

/// A [`Bind`](super::Bind) that [lines up](sources) the sources, and then gives
/// `Action::$constructor` the `$semantics`, with `$name` as in [`with_lane`].
macro_rules! by_lane {
    ($name:ident: $lanes:tt, $constructor:ident, $semantics:expr) => {
        |i| {
            use $crate::semantics::{Action, sve};
            sve::sources::lined_up(i, |o| {
                sve::with_lane!($name = (i, o.shift), $lanes, Action::$constructor(o, $semantics))
            })
        }
    };
}
use by_lane;
