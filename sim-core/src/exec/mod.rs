//! Execution: instructions are decoded once into blocks of micro-ops, which are then interpreted.
//!
//! An ISA supplies its register state as a [`Cpu`], and a [`Decoder`] that turns each instruction
//! into an [`Action`]. A [`Core`] does the rest.
//!
//! Code is found by its *location*: its address, with any state that decoding depends on in bits
//! that the address does not use. Branch targets and the program counter are locations.

mod action;
mod blocks;
mod builder;
mod bus;
mod control;
mod dispatch;
mod inspect;
mod recent;
mod run;

pub use action::{Action, Transfer};
pub use bus::{AccessResult, Accessor, Bus, Refusal};
pub use control::Control;
pub use dispatch::{Frequent, Pairs, unpaired};
pub use inspect::{Costed, Inspect};
pub use recent::Recent;
pub use run::{Core, Limits, Snapshot, Stop};

use crate::memory::{Memory, MemoryFault};
use crate::timing::{Front, Uop};

/// The registers of one hardware thread, apart from the program counter.
pub trait Cpu: Clone + 'static {
    /// What a micro-op knows of its instruction. Keep it to 16 bytes.
    type Operands: Copy;
    /// Something that the interpreter leaves to its caller, such as a system call.
    type Trap: Copy;
    /// The first stage of its timing.
    type Front: Front;

    /// Instructions start at multiples of this many bytes.
    const CODE_ALIGNMENT: u64;

    /// The most instructions in a packet. If there are packets, the interpreter's "instruction" is
    /// a whole one, other than in [`Core::instructions`] and [`Limits`].
    const MOST_MEMBERS: u64 = 1;

    /// The address of a location.
    #[inline(always)]
    fn address_of(location: u64) -> u64 {
        location
    }

    /// The bytes of vectors that predication has masked since this was last asked.
    fn take_masked_bytes(&mut self) -> u64 {
        0
    }
}

/// Turns an ISA's machine code into actions and costs.
pub trait Decoder {
    /// The state that the actions work on.
    type Cpu: Cpu;
    /// A decoded instruction, which may be an undefined one.
    type Instruction;

    /// Decodes the instruction at `location`, and gives the location of the next.
    fn fetch(
        &mut self,
        memory: &mut Memory,
        location: u64,
    ) -> Result<(Self::Instruction, u64), MemoryFault>;

    /// What the instruction does.
    fn action(&mut self, instruction: &Self::Instruction) -> Action<Self::Cpu>;

    /// One action that does the work of two neighbours, of which the first only computes.
    /// It must be one step, which computes or branches.
    /// This saves a dispatch, and has no bearing on cycles.
    fn combine(
        &mut self,
        first: &Self::Instruction,
        second: &Self::Instruction,
    ) -> Option<Action<Self::Cpu>>;

    /// The steps that share a handler when they are neighbours. That has no bearing on cycles.
    fn pairs(&self) -> &'static Pairs<Self::Cpu>;

    /// How many instructions a packet counts as.
    fn members(&self, _packet: &Self::Instruction) -> u8 {
        1
    }

    /// Undoes the steps that the instruction at `location` took before one that faulted or trapped.
    fn roll_back(&mut self, _cpu: &mut Self::Cpu, _memory: &mut Memory, _location: u64) {}

    /// Appends what the instruction asks of the pipeline: at least one micro-op.
    fn cost(&mut self, instruction: &Self::Instruction, uops: &mut Vec<Uop>);

    /// The scheduling predicates that chose that cost, with `!` before those that do not hold.
    fn predicates(&mut self, _instruction: &Self::Instruction) -> Vec<String> {
        Vec::new()
    }
}
