//! Joins the table, the semantics and a CPU model, for the interpreter.

use std::sync::Arc;

use sim_core::exec::{Pairs, Recent};
use sim_core::memory::{Access, FaultKind, Memory, MemoryFault};
use sim_core::timing::Uop;

use crate::cpu::{BranchType, Cpu, Trap};
use crate::decode::{Instruction, Opcode, decode_for};
use crate::semantics::{self, Action, Bind, Fields};
use crate::timing::{Costs, Processor};

/// A word of code that has been looked up in the table.
#[derive(Clone, Copy)]
pub struct Fetched {
    address: u64,
    is_guarded: bool,
    /// The instruction and its family, or why it cannot run.
    bound: Result<(Instruction, Bind), Trap>,
}

/// Decodes for one CPU.
pub struct Decoder {
    processor: Arc<Processor>,
    /// By opcode, filled as they are met.
    families: Vec<Option<Result<Bind, Trap>>>,
    costs: Costs,
    /// The micro-ops of words.
    lowered: Recent<u32, Box<[Uop]>>,
}

impl Decoder {
    /// A decoder for `processor`.
    pub fn new(processor: Arc<Processor>) -> Self {
        Self {
            processor,
            families: vec![None; Opcode::COUNT],
            costs: Costs::default(),
            lowered: Recent::default(),
        }
    }

    fn bind(&mut self, word: u32) -> Result<(Instruction, Bind), Trap> {
        let features = self.processor.identity().features();
        let instruction = decode_for(word, features).ok_or(Trap::Undefined)?;
        let opcode = instruction.opcode;
        let family = *self.families[opcode.index()].get_or_insert_with(|| {
            if !opcode.is_available(features) {
                return Err(Trap::Unavailable);
            }
            // With SME alone, SVE's instructions exist only in streaming mode.
            let mut outside_streaming = *features;
            outside_streaming.disable("sme").expect("LLVM has it");
            semantics::binder(opcode)
                .filter(|_| opcode.is_available(&outside_streaming))
                .ok_or(Trap::Unimplemented)
        });
        Ok((instruction, family?))
    }

    fn fields(&self, instruction: Instruction, fetched: &Fetched) -> Fields<'_> {
        let Fetched { address, is_guarded, .. } = *fetched;
        Fields { instruction, address, is_guarded, identity: self.processor.identity() }
    }
}

impl sim_core::exec::Decoder for Decoder {
    type Cpu = Cpu;
    type Instruction = Fetched;

    fn fetch(&mut self, memory: &mut Memory, location: u64) -> Result<(Fetched, u64), MemoryFault> {
        let (arrival, address) = (BranchType::of(location), BranchType::Direct.at(location));
        if !address.is_multiple_of(4) {
            return Err(MemoryFault {
                address,
                access: Access::Execute,
                kind: FaultKind::Misaligned,
            });
        }
        let word = u32::from_le_bytes(memory.fetch(address)?);
        let is_guarded = memory.is_guarded(address);
        let is_stray = is_guarded && !arrival.may_land_on(word);
        let bound = if is_stray { Err(Trap::BranchTarget(arrival)) } else { self.bind(word) };
        Ok((Fetched { address, is_guarded, bound }, address.wrapping_add(4)))
    }

    fn action(&mut self, fetched: &Fetched) -> Action {
        match fetched.bound {
            Ok((instruction, bind)) => {
                let fields = self.fields(instruction, fetched);
                semantics::clearing_upper_bits(fields, bind(fields))
            }
            Err(trap) => Action::exception(trap),
        }
    }

    fn combine(&mut self, first: &Fetched, second: &Fetched) -> Option<Action> {
        let fields = |fetched: &Fetched| Some(self.fields(fetched.bound.ok()?.0, fetched));
        let (first, second) = (fields(first)?, fields(second)?);
        semantics::compare_and_branch(first, second).or_else(|| semantics::aes_round(first, second))
    }

    fn pairs(&self) -> &'static Pairs<Cpu> {
        &semantics::PAIRS
    }

    fn cost(&mut self, fetched: &Fetched, uops: &mut Vec<Uop>) {
        let instruction = fetched.bound.ok().map(|(instruction, _)| instruction);
        if let Some(known) = instruction.and_then(|it| self.lowered.get(&it.word)) {
            return uops.extend_from_slice(known);
        }
        let first = uops.len();
        self.costs.lower(self.processor.schedule(), instruction, uops);
        if let Some(instruction) = instruction {
            self.lowered.insert(instruction.word, uops[first..].into());
        }
    }

    fn predicates(&mut self, fetched: &Fetched) -> Vec<String> {
        let Ok((instruction, _)) = fetched.bound else { return Vec::new() };
        self.costs.reasons(self.processor.schedule(), instruction)
    }
}
