//! What happened to each instruction: a [`Trace`] of a whole run, and a [`Timeline`] of a part.
//!
//! Both cover what [`Machine::stats`](crate::Machine::stats) covers, and change no cycle.

mod diagram;
mod kanata;
mod phases;
pub(crate) mod record;
#[cfg(test)]
mod tests;
mod timeline;
mod writer;

pub use record::Instruction;
pub use sim_core::timing::Cause;
pub use timeline::{Producer, Row, Start, Timeline, Window};
pub use writer::Trace;
pub(crate) use writer::Writer;

use crate::stats::Causes;

/// What the JSON of the figures calls a cause.
fn key(cause: Cause) -> &'static str {
    Causes::NAMES[cause as usize].0
}
