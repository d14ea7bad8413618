//! From words to a packet of opcodes and their operands.
//!
//! Opcodes and the order of their operands are LLVM's, as measured into `tables/opcodes.txt`. An
//! [`Instruction`] is a word by itself, and a [`Member`] is that word in its packet, where an
//! extender or a producer may complete an operand.

mod duplex;
mod flags;
mod illegal;
mod member;
pub(crate) mod names;
mod packet;
mod properties;
mod registers;
mod resources;
mod rules;
mod slots;
#[cfg(test)]
pub(crate) mod tests;

mod opcode {
    use super::{ImplicitRegister, Operand, table};
    use crate::features::{Features, Requirement};

    include!(concat!(env!("OUT_DIR"), "/common_opcode.rs"));
}

mod table {
    use super::names::*;
    use super::properties::{AddressMode::*, Properties, Type::*, signed, unsigned};
    use super::registers::class;
    use super::resources::Units::*;
    use super::{Features, ImplicitRegister, Instruction, Operand};

    include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
}

use crate::features::Features;
pub use duplex::{Group, join_duplex};
pub use flags::Predication;
pub use illegal::Illegal;
pub use member::Member;
use opcode::readings;
pub use opcode::{Instruction, Opcode};
pub use packet::{Packet, decode_packet, ends_packet};
pub(crate) use packet::{Reader, loop_ends, own_words};
pub use properties::{AddressMode, Extent, Type};
pub use registers::{ImplicitRegister, RegisterClass, RegisterFile, VTMP};
pub(crate) use resources::HvxResources;

/// An explicit operand of an [`Opcode`].
pub type Operand = sim_table::Operand<RegisterClass>;

/// The most words in a packet, and the most instructions.
pub const MAX_WORDS: usize = 4;

/// The bits of a word that say where it is in its packet. In the table they are all ones.
pub const PARSE_BITS: u32 = 0xc000;

/// Decodes a word that is no duplex, as a CPU with every extension would. After an extender, the
/// words that address from GP are absolute instead.
pub fn decode(word: u32, is_extended: bool) -> Option<Instruction> {
    readings(word | PARSE_BITS, &Features::default())
        .min_by_key(|reading| reading.opcode.needs_extender() != is_extended)
}
