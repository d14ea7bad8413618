//! A cycle-approximate instruction-set simulator. It runs an ELF file, and says how many cycles
//! the program takes and why.
//!
//! ```
//! use sim_iss::{Cpu, Machine, Stop};
//!
//! # fn main() -> anyhow::Result<()> {
//! let cpu = Cpu::named("cortex-a55")?;
//! let mut machine = Machine::builder("examples/hello.elf").cpu(cpu).build()?;
//! assert_eq!(machine.run(), Stop::Exit(0));
//!
//! let stats = machine.stats();
//! println!("{} instructions in {:?} cycles", stats.instructions, stats.cycles);
//! # Ok(())
//! # }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | choose a CPU, or the memory around a Cortex-M | [`Cpu`], [`Board`] |
//! | run a program | [`Machine::builder`], [`Builder`], [`Stop`] |
//! | time one function | [`Builder::call`], [`Call`], [`Argument`] |
//! | read the figures | [`Machine::stats`], [`Stats`] |
//! | disassemble | [`Disassembler`] |
//!
//! What these pages show follows semantic versioning. Hidden items, the wording of messages and the
//! cycles that a model gives do not. Profiles, traces, comparisons, exegesis and debugging are the
//! `sim` command's alone.

mod board;
mod bottleneck;
mod cli;
mod compare;
mod cpu;
mod disassembly;
mod exegesis;
pub mod fuzzing;
mod gpu;
mod hints;
mod machine;
mod profile;
mod program;
pub mod stats;
mod trace;

pub use board::Board;
/// No part of the promise: it is public only for `src/main.rs`.
#[doc(hidden)]
pub use cli::main as command_line;
pub use cpu::Cpu;
pub use disassembly::{Disassembler, InPacket, Line, Listing};
pub use machine::{Argument, Call, Contents, FloatAbi};
pub use machine::{Builder, Fault, Limit, Machine, Stop};
use machine::{Event, Progress};
pub use sim_core::model::{Frequency, Size};
pub use stats::Stats;
