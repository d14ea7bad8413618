//! Comparing the cycles of builds or of CPUs, as `sim compare` does.

mod comparison;
mod doubts;
mod gate;
mod markdown;
mod measure;
mod rows;
mod side;
mod table;
mod text;

pub use comparison::Comparison;
pub use gate::{Gate, Threshold, Verdict};
pub use measure::{builder, measure};
pub use rows::{Change, Row};
pub use side::Side;
