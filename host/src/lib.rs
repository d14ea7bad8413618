//! What a guest of the sim simulator asks of its system.

pub mod linux;
pub mod semihosting;
#[cfg(test)]
mod survey;
mod warnings;
