//! Bit-exact IEEE 754 arithmetic, with the choices of Arm's pseudocode: tininess is detected
//! before rounding, a signalling NaN outranks a quiet one, and the default NaN is positive.
//!
//! There are two paths. The methods of [`Environment`] do everything in software: they take a
//! [`Format`] and values as bits in the low end of a `u64`, obey every mode and raise every flag.
//! The methods of [`Vector`] run on the host's FPU, and decline whenever the answer
//! might differ or a flag might change.

mod arithmetic;
mod compare;
mod convert;
mod environment;
mod estimate;
mod format;
mod host;
mod real;
#[cfg(test)]
mod tests;
mod value;

pub use convert::Fixed;
pub use environment::{AHP, Environment, FZ16, Rounding};
pub use estimate::{unsigned_recip_estimate, unsigned_rsqrt_estimate};
pub use format::Format;
pub use host::{Float, Vector, through_singles};
