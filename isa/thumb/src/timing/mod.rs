//! What instructions cost: the CPU models, and the predicates that their rules test.

mod dataflow;
mod models;
pub mod predicates;
#[cfg(test)]
mod tests;

pub use dataflow::{Described, role};
pub use models::{CATALOGUE, MODELS, Processor};
use sim_core::model::{Cost, Dataflow, RuleCache, Schedule, Traits};
use sim_core::timing::Uop;

use crate::Mode;
use crate::decode::Instruction;

/// Looks up costs in one schedule, and remembers each opcode's rules.
#[derive(Default)]
pub struct Costs(RuleCache);

impl Costs {
    /// What an instruction costs outside an IT block, with its predicates resolved.
    pub fn of(&mut self, schedule: &Schedule, instruction: Instruction) -> Cost {
        let (_, described) = dataflow::describe(instruction, 0, Mode::default());
        self.0.cost(schedule, instruction.opcode.name(), predicates::PREDICATES, described)
    }

    /// The predicates that choose an instruction's cost where it is.
    pub(crate) fn reasons(
        &mut self,
        schedule: &Schedule,
        instruction: Instruction,
        address: u32,
        mode: Mode,
    ) -> Vec<String> {
        let (_, described) = dataflow::describe(instruction, address, mode);
        self.0.reasons(schedule, instruction.opcode.name(), predicates::PREDICATES, described)
    }

    /// Appends an instruction's micro-ops. One that cannot run retires only if its condition fails.
    pub(crate) fn lower(
        &mut self,
        schedule: &Schedule,
        instruction: Option<Instruction>,
        address: u32,
        mode: Mode,
        uops: &mut Vec<Uop>,
    ) {
        let Some(instruction) = instruction else {
            return schedule.pack(&Dataflow::default(), Traits::default(), &Cost::default(), uops);
        };
        let (flow, described) = dataflow::describe(instruction, address, mode);
        let cost =
            self.0.cost(schedule, instruction.opcode.name(), predicates::PREDICATES, described);
        schedule.pack(&flow, described.traits, &cost, uops);
    }
}
