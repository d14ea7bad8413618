//! What a guest of the sim simulator asks of its system.

pub mod linux;
pub mod semihosting;
mod warnings;
