//! From a word to an opcode and its operands.
//!
//! Opcodes, the order of their operands and the packing of immediates are LLVM's, as measured into
//! `tables/opcodes.txt`, so that LLVM's scheduling models apply as they are.

mod immediates;
pub(crate) mod names;
mod registers;
#[cfg(test)]
mod tests;

mod opcode {
    use super::{ImplicitRegister, Operand, table};
    use crate::features::{Features, Requirement};

    include!(concat!(env!("OUT_DIR"), "/common_opcode.rs"));
}

mod table {
    use super::names::{PSTATE, PSTATE_BIT, STREAMING_MODE, name_of};
    use super::registers::class;
    use super::{Features, ImplicitRegister, Instruction, Operand, bitmask};

    include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
}

use crate::features::Features;
pub(crate) use immediates::bitmask;
use opcode::readings;
pub use opcode::{Instruction, Opcode};
pub use registers::{ImplicitRegister, RegisterClass, RegisterFile};

/// An explicit operand of an [`Opcode`].
pub type Operand = sim_table::Operand<RegisterClass>;

/// Decodes a word as a CPU with every feature would. Unpredictable encodings decode; unallocated
/// and reserved ones do not.
pub fn decode(word: u32) -> Option<Instruction> {
    readings(word, &Features::all()).next()
}

/// Decodes a word as a CPU with these features would.
///
/// Extensions carve instructions out of `HINT`, `SYS` and `MSR`, and without the extension the word
/// is still one of those. If the CPU has no reading of the word, this is [`decode`], so that the
/// caller can name what is missing: test the result with [`Opcode::is_available`].
pub fn decode_for(word: u32, features: &Features) -> Option<Instruction> {
    readings(word, features)
        .find(|reading| reading.opcode.is_available(features))
        .or_else(|| decode(word))
}
