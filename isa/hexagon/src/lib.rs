//! Hexagon with HVX, for the sim simulator.

pub mod cpu;
pub mod decode;
mod decoder;
pub mod disasm;
pub mod features;
mod packet;
pub mod registers;
mod semantics;
pub mod timing;

pub use decoder::{Decoder, words_at};
pub use packet::Slot;
pub use semantics::why_unsupported;
