//! Joins the table, the semantics and a CPU model, for the interpreter.

use std::sync::Arc;

use sim_core::exec::Pairs;
use sim_core::memory::{Memory, MemoryFault};
use sim_core::timing::Uop;

use crate::cpu::Cpu;
use crate::decode::{Instruction, Opcode, decode_for, is_wide};
use crate::semantics::{self, Action, Bind, Fields};
use crate::timing::{Costs, Processor};
use crate::{Mode, Trap, check};

/// The lowest `EXC_RETURN` value.
const EXCEPTION_RETURNS: u32 = 0xff00_0000;

/// Whether a branch to `location` returns from an exception.
pub(crate) fn is_exception_return(location: u64) -> bool {
    let (mode, address) = Mode::of(location);
    mode.has(Mode::HANDLER) && address >= EXCEPTION_RETURNS
}

/// Code that has been looked up in the table.
#[derive(Clone, Copy)]
pub struct Fetched {
    address: u32,
    mode: Mode,
    /// The instruction and its family, or why it cannot run.
    bound: Result<(Instruction, Bind), Trap>,
}

/// Decodes for one CPU.
pub struct Decoder {
    processor: Arc<Processor>,
    /// By opcode, filled as they are met.
    families: Vec<Option<Result<Bind, Trap>>>,
    costs: Costs,
    checks: bool,
}

/// Puts together the word at `address`, from the halfwords that `read` gives.
pub fn word_at<E>(address: u32, mut read: impl FnMut(u64) -> Result<[u8; 2], E>) -> Result<u32, E> {
    let mut halfword = |address: u32| read(address.into()).map(u16::from_le_bytes);
    match halfword(address)? {
        first if is_wide(first) => {
            Ok(u32::from(first) << 16 | u32::from(halfword(address.wrapping_add(2))?))
        }
        only => Ok(only.into()),
    }
}

impl Decoder {
    /// A decoder for `processor`.
    pub fn new(processor: Arc<Processor>) -> Self {
        Self {
            processor,
            families: vec![None; Opcode::COUNT],
            costs: Costs::default(),
            checks: false,
        }
    }

    /// Makes the code that it decodes fill in [`Cpu::findings`]. That changes no cycles.
    pub fn checking(self, checks: bool) -> Self {
        Self { checks, ..self }
    }

    fn bind(&mut self, word: u32) -> Result<(Instruction, Bind), Trap> {
        let features = self.processor.features();
        let instruction = decode_for(word, features).ok_or(Trap::Undefined)?;
        let opcode = instruction.opcode;
        let family = *self.families[opcode.index()].get_or_insert_with(|| {
            if !opcode.is_available(features) {
                return Err(Trap::Unavailable);
            }
            semantics::binder(opcode).ok_or(Trap::Unimplemented)
        });
        Ok((instruction, family?))
    }

    fn fields(&self, fetched: &Fetched) -> Result<(Fields<'_>, Bind), Trap> {
        let (&Fetched { address, mode, .. }, (instruction, bind)) = (fetched, fetched.bound?);
        Ok((Fields { instruction, address, mode, features: self.processor.features() }, bind))
    }
}

impl sim_core::exec::Decoder for Decoder {
    type Cpu = Cpu;
    type Instruction = Fetched;

    fn fetch(&mut self, memory: &mut Memory, location: u64) -> Result<(Fetched, u64), MemoryFault> {
        let (mode, address) = Mode::of(location);
        let returns = is_exception_return(location);
        if returns || address & 1 != 0 {
            let trap = if returns { Trap::ExceptionReturn } else { Trap::InvalidState };
            return Ok((Fetched { address, mode: mode.with_it(0), bound: Err(trap) }, location));
        }
        let word = word_at(address, |address| memory.fetch(address))?;
        let bound = self.bind(word);
        let next_mode = match bound {
            Ok((instruction, _)) if instruction.opcode.name() == "t2IT" => mode.with_it(word as u8),
            _ => mode.advanced(),
        };
        let next = address.wrapping_add(if word >> 16 == 0 { 2 } else { 4 });
        Ok((Fetched { address, mode, bound }, next_mode.at(next)))
    }

    fn action(&mut self, fetched: &Fetched) -> Action {
        match (self.fields(fetched), fetched.mode.condition()) {
            (Ok((fields, bind)), _) if self.checks => {
                check::watched(fields.instruction, fields.address, semantics::action(fields, bind))
            }
            (Ok((fields, bind)), _) => semantics::action(fields, bind),
            (Err(trap), None) => Action::exception(trap),
            (Err(trap), Some(condition)) => {
                semantics::only_if(condition).then(Action::exception(trap))
            }
        }
    }

    fn combine(&mut self, first: &Fetched, second: &Fetched) -> Option<Action> {
        let (first, second) = (self.fields(first).ok()?.0, self.fields(second).ok()?.0);
        semantics::compare_and_branch(first, second).filter(|_| !self.checks)
    }

    fn pairs(&self) -> &'static Pairs<Cpu> {
        &semantics::PAIRS
    }

    fn cost(&mut self, fetched: &Fetched, uops: &mut Vec<Uop>) {
        let instruction = fetched.bound.ok().map(|(instruction, _)| instruction);
        let schedule = self.processor.schedule();
        self.costs.lower(schedule, instruction, fetched.address, fetched.mode, uops);
    }

    fn predicates(&mut self, fetched: &Fetched) -> Vec<String> {
        let Ok((instruction, _)) = fetched.bound else { return Vec::new() };
        self.costs.reasons(self.processor.schedule(), instruction, fetched.address, fetched.mode)
    }
}
