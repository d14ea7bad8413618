//! From a word to an opcode and its operands.
//!
//! A wide instruction's word is `first halfword << 16 | second`, and a narrow one's is its halfword.
//! Opcodes, the order of their operands and the packing of immediates are LLVM's, as measured into
//! `tables/opcodes.txt`, but for the predicates of IT and VPT blocks: they have no bits, and are
//! left out.

mod flags;
pub(crate) mod immediates;
pub(crate) mod names;
mod registers;
mod reserved;
#[cfg(test)]
mod tail_predication;
#[cfg(test)]
mod tests;
mod unpredictable;

mod opcode {
    use super::{ImplicitRegister, Operand, table};
    use crate::features::{Features, Requirement};

    include!(concat!(env!("OUT_DIR"), "/common_opcode.rs"));
}

mod table {
    use super::immediates::*;
    use super::registers::class;
    use super::reserved::*;
    use super::{Features, ImplicitRegister, Instruction, Operand};

    include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
}

use std::sync::LazyLock;

use crate::features::Features;
use opcode::readings;
pub use opcode::{Instruction, Opcode};
pub use registers::{ImplicitRegister, RegisterClass, RegisterFile};

/// An explicit operand of an [`Opcode`].
pub type Operand = sim_table::Operand<RegisterClass>;

/// Every feature but CDE, which takes words away from the coprocessor instructions.
static WITHOUT_CDE: LazyLock<Features> = LazyLock::new(|| {
    let mut features = Features::all();
    features.disable("cde").expect("the table has CDE");
    features
});

impl Instruction {
    /// The length in bytes: 2 or 4.
    #[inline]
    pub fn size(self) -> u32 {
        self.opcode.size()
    }
}

/// Whether an instruction that starts with this halfword has a second one.
#[inline]
pub fn is_wide(first_halfword: u16) -> bool {
    first_halfword >= 0xe800
}

/// Decodes a word as an Armv8.1-M CPU with every extension would. Unpredictable encodings decode;
/// unallocated and reserved ones do not. A word is CDE's only if it is no coprocessor instruction.
pub fn decode(word: u32) -> Option<Instruction> {
    readings(word, &WITHOUT_CDE).next().or_else(|| readings(word, &Features::all()).next())
}

/// Decodes a word as a CPU with these features would.
///
/// If the CPU has no reading of the word, this is [`decode`], so that the caller can name what is
/// missing: test the result with [`Opcode::is_available`].
pub fn decode_for(word: u32, features: &Features) -> Option<Instruction> {
    readings(word, features)
        .find(|reading| reading.opcode.is_available(features))
        .or_else(|| decode(word).filter(|reading| !reading.opcode.is_available(features)))
}
