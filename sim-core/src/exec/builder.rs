//! Decodes one block: straight-line code that runs through conditional branches not taken.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::action::{Action, Step};
use super::dispatch::Code;
use super::dispatch::calls::Arrival;
use super::{Cpu, Decoder, Transfer};
use crate::calls::Departure;
use crate::memory::{Memory, MemoryFault};
use crate::timing::{BlockCosts, EventKind, Flow, Front};

/// A block ends after this many conditional branches. Execution seldom gets further, and what is
/// decoded in vain spreads the rest over more of the host's memory.
const MOST_BRANCHES: usize = 5;

/// A decoded block.
pub(super) struct Block<C: Cpu> {
    pub code: Code<C>,
    /// The location of each instruction, and then of the one that would follow the last.
    pub locations: Vec<u64>,
    /// The location after each jump, where the block does not go on.
    pub passed_over: Vec<u64>,
    /// The size of each packet, if the ISA has them.
    pub members: Vec<u8>,
    branches: usize,
}

/// What a block is decoded from, and where it must end.
pub(super) struct Builder<'a, D: Decoder> {
    pub decoder: &'a mut D,
    pub memory: &'a mut Memory,
    pub front: Option<&'a <D::Cpu as Cpu>::Front>,
    pub breakpoints: &'a FxHashSet<u64>,
    pub longest: usize,
    /// Where functions start and end, if calls are followed. A block is then within one.
    pub borders: Option<&'a BTreeSet<u64>>,
}

/// The first address of the function that `address` is in.
pub(super) fn function_at(borders: &BTreeSet<u64>, address: u64) -> u64 {
    borders.range(..=address).next_back().copied().unwrap_or(0)
}

impl<D: Decoder> Builder<'_, D> {
    /// Decodes from `start`, and notes in `costs` what timing needs to know of the block.
    pub fn build(self, start: u64, costs: &mut BlockCosts) -> Result<Block<D::Cpu>, MemoryFault> {
        let mut block = Block {
            code: Code::new(costs.is_timed(), self.decoder.pairs()),
            locations: vec![start],
            passed_over: Vec::new(),
            members: Vec::new(),
            branches: 0,
        };
        let function_of = |at| self.borders.map(|it| function_at(it, D::Cpu::address_of(at)));
        let function = function_of(start);
        if let Some(function) = function {
            block.code.arrive(Arrival { function, address: D::Cpu::address_of(start) });
        }
        // An instruction that only computes waits here, in case it combines with the next.
        let mut waiting = None;
        let mut location = start;
        let mut fetched = self.decoder.fetch(self.memory, location)?;
        loop {
            let (instruction, mut next) = fetched;
            let address = D::Cpu::address_of(location);
            if let Some(site) = costs.begin(address, next, self.front.map(|it| it.line(address))) {
                block.code.fetch(address, site);
            }
            costs.add_uops(|uops| self.decoder.cost(&instruction, uops));
            if D::Cpu::MOST_MEMBERS > 1 {
                block.members.push(self.decoder.members(&instruction));
            }

            let mut combined = None;
            if let Some((first, run, operands)) = waiting.take() {
                combined = self.decoder.combine(&first, &instruction);
                if combined.is_none() {
                    block.code.compute(run, operands);
                }
            }
            let is_pair = combined.is_some();
            match combined.unwrap_or_else(|| self.decoder.action(&instruction)) {
                Action { leading, last: Step::Compute(run, operands) }
                    if leading.is_empty() && !is_pair =>
                {
                    waiting = Some((instruction, run, operands));
                }
                Action { leading, last } => {
                    for step in leading.into_iter().chain([last]) {
                        if function.is_some() {
                            block.announce(&step, address, D::Cpu::address_of(next));
                        }
                        block.add(step, &mut next, costs);
                    }
                }
            }
            block.locations.push(next);
            if !block.code.end_instruction() {
                return Ok(block);
            }

            location = next;
            let has_room = block.locations.len() <= self.longest
                && block.branches < MOST_BRANCHES
                && costs.has_room()
                && function_of(location) == function;
            // A fault in fetching is raised when execution gets there, by the next block.
            let more = (has_room && !self.breakpoints.contains(&D::Cpu::address_of(location)))
                .then(|| self.decoder.fetch(self.memory, location).ok());
            let Some(Some(following)) = more else { break };
            fetched = following;
        }
        if let Some((_, run, operands)) = waiting {
            block.code.compute(run, operands);
        }
        block.code.jump(location, costs.end());
        block.code.end_instruction();
        Ok(block)
    }
}

impl<C: Cpu> Block<C> {
    /// Has [`Calls`](crate::calls::Calls) told of a step that calls or returns.
    fn announce(&mut self, step: &Step<C>, site: u64, return_address: u64) {
        match step {
            _ if !self.code.is_open() => {}
            Step::Call(..) | Step::Indirect(.., Transfer::Call) => {
                self.code.depart(Departure::Call { site, return_address });
            }
            Step::Indirect(.., Transfer::Return) => self.code.depart(Departure::Return),
            _ => {}
        }
    }

    /// Adds a step of the instruction that `next` follows.
    fn add(&mut self, step: Step<C>, next: &mut u64, costs: &mut BlockCosts) {
        let code = &mut self.code;
        match step {
            Step::EndGuard => code.end_guard(),
            _ if !code.is_open() => {}
            Step::Nothing => {}
            Step::Compute(run, operands) => code.compute(run, operands),
            Step::Iterate(handlers, operands) => {
                let heard = costs.awaits(EventKind::Work);
                let handlers = [handlers[0], handlers[usize::from(heard)]];
                code.sited(handlers, operands, costs.event(EventKind::Work));
            }
            Step::Guard(handlers, operands) => {
                let heard = costs.awaits(EventKind::Condition);
                code.guard(handlers, operands, costs.event(EventKind::Condition), heard);
            }
            Step::Check(run, operands, trap) => code.check(run, operands, costs.before(), trap),
            Step::Access(handlers, operands) => {
                code.sited(handlers, operands, costs.event(EventKind::Data));
            }
            Step::Branch(handlers, operands, target) => {
                self.branches += 1;
                code.branch(
                    handlers,
                    operands,
                    target,
                    costs.branch(Flow::To(C::address_of(target))),
                );
            }
            Step::Jump(target) => {
                costs.always_taken(C::address_of(target));
                self.passed_over.push(std::mem::replace(next, target));
                let is_backward = |&here: &u64| C::address_of(target) <= C::address_of(here);
                if self.locations.last().is_some_and(is_backward) {
                    code.note_jump(costs.end());
                }
                // Carrying on at the target saves an exit, unless that would unroll a loop.
                if self.locations.contains(&target) {
                    code.jump(target, costs.end());
                }
            }
            Step::Call(handlers, operands, target) => {
                code.call(handlers, operands, target, costs.branch(Flow::Call));
            }
            Step::Indirect(handlers, operands, transfer) => {
                let flow = match transfer {
                    Transfer::Jump => Flow::Indirect,
                    Transfer::Call => Flow::Call,
                    Transfer::Return => Flow::Return,
                };
                code.indirect(handlers, operands, costs.branch(flow));
            }
            // Timing learns the target when it is first taken.
            Step::Repeat(handlers, operands) => {
                code.sited(handlers, operands, costs.branch(Flow::To(0)));
            }
            Step::Trap { trap, retires } => code.trap(costs.before(), trap, retires),
        }
    }
}
