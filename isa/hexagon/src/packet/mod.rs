//! Turns a packet, whose members all read before any writes, into steps that run one by one.
//!
//! Members are put in an order in which few read what an earlier one has written. What is still
//! needed after it is overwritten is copied to a shadow first, and read from there. Accesses come
//! as early as they can, and whatever is written before one is in the shadows too, so a packet that
//! faults can be undone.

mod plan;
mod registers;
mod steps;

pub(crate) use plan::{Plan, Routes};
pub use registers::Slot;
pub(crate) use registers::{Slots, Use};
