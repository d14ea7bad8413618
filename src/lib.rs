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

mod board;
mod bottleneck;
pub mod compare;
mod cpu;
mod disassembly;
pub mod exegesis;
pub mod fuzzing;
pub mod gpu;
mod hints;
mod machine;
pub mod profile;
mod program;
pub mod stats;
pub mod trace;

pub use board::Board;
pub use cpu::Cpu;
pub use disassembly::{Disassembler, InPacket, Line, Listing};
pub use machine::constant_time;
pub use machine::{Argument, Call, Contents, FloatAbi};
pub use machine::{Builder, Debugging, Event, Fault, Limit, Machine, Progress, Sleeper, Stop};
pub use sim_core::model::{Frequency, Size};
pub use sim_gdb::{Endpoint, Listener};
pub use stats::Stats;
