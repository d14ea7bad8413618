//! What exegesis needs to know of an instruction set.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, bail};
use sim_core::model::{Cost, Schedule};
use sim_core::timing::Counters;

use super::form::{Bits, Form};
use super::registers::{File, Set, Unit, Value};
use super::{aarch64, hexagon, thumb};
use crate::Cpu;
use crate::cpu::Processor;

/// An instruction that has been read from code.
#[derive(Clone, Default)]
pub(super) struct Member {
    /// `None` if the word is no instruction.
    pub opcode: Option<&'static str>,
    pub word: u32,
    /// As LLVM's YAML has them.
    pub operands: Vec<String>,
    pub reads: Set,
    pub writes: Set,
}

impl Member {
    /// One with no operands yet, which reads and writes these beside them.
    pub fn new(opcode: &'static str, word: u32, (reads, writes): (Set, Set)) -> Self {
        Self { opcode: Some(opcode), word, operands: Vec::new(), reads, writes }
    }

    /// A word that is no instruction.
    pub fn unknown(word: u32) -> Self {
        Self { word, ..Self::default() }
    }

    pub fn key(&self) -> Option<String> {
        let operands = self.operands.iter().flat_map(|operand| [" ", operand]);
        Some([self.opcode?].into_iter().chain(operands).collect())
    }

    /// Adds an operand, which is a register if it has a `name` and else the immediate `value`.
    pub fn add(&mut self, name: Option<String>, value: i64, is_def: bool, registers: Set) {
        // LLVM writes negative numbers in two's complement, but reads only this form.
        let sign = if value < 0 { "-" } else { "" };
        self.operands.push(name.unwrap_or_else(|| format!("i_0x{sign}{:x}", value.unsigned_abs())));
        *(if is_def { &mut self.writes } else { &mut self.reads }) |= registers;
    }
}

/// An instruction or a packet.
#[derive(Clone)]
pub(super) struct Step {
    /// Its place in the code.
    pub bytes: Range<usize>,
    pub members: Vec<Member>,
}

impl Step {
    pub fn reads(&self) -> Set {
        self.members.iter().map(|member| member.reads).collect()
    }

    pub fn writes(&self) -> Set {
        self.members.iter().map(|member| member.writes).collect()
    }
}

/// A register by one of LLVM's names.
pub(super) struct Named {
    /// From the lowest part on.
    pub units: Vec<Unit>,
    /// How many bytes of each the name covers.
    pub bytes: usize,
}

/// Why there is no snippet for an opcode.
pub(super) enum Refusal {
    /// The CPU lacks these features.
    Lacks(String),
    Because(&'static str),
}

pub(super) const INDIRECT: Refusal =
    Refusal::Because("it goes to an address that is not in it; write a snippet file with a label");

/// Facts that do not depend on the CPU.
pub(super) struct Conventions {
    pub triple: &'static str,
    pub machine: object::Architecture,
    pub address_bytes: u8,
    pub stack_pointer: Unit,
    /// The counters that a loop may have, the usual one first.
    pub loop_registers: &'static [u8],
    /// Opcodes that carry a value from one file to another, the best first. One from a file to
    /// itself adds its last source to its first.
    pub links: &'static [(&'static str, File, File)],
    /// What a debugger puts before the number of a general register.
    pub general_prefix: &'static str,
    /// The opcodes that have encodings, in order.
    pub opcodes: fn() -> Vec<&'static str>,
    /// All of LLVM's, by its numbers.
    pub llvm_opcodes: fn() -> Vec<&'static str>,
    /// The register that LLVM has an upper-case name for.
    pub register: fn(&str) -> Option<Named>,
    pub unit_name: fn(Unit) -> String,
    pub unit_bytes: fn(Unit) -> usize,
}

pub(super) trait Isa: Frame + Send + Sync {
    fn conventions(&self) -> &'static Conventions;

    fn schedule(&self) -> &Schedule;

    /// What the model says of an instruction.
    fn cost(&self, word: u32) -> Option<Cost>;

    fn opcodes(&self) -> Vec<&'static str> {
        (self.conventions().opcodes)()
    }

    /// Whether the CPU has one of them.
    fn has(&self, opcode: &str) -> bool;

    fn llvm_opcodes(&self) -> Vec<&'static str> {
        (self.conventions().llvm_opcodes)()
    }

    /// How to make instructions of one of [`Self::opcodes`]. One that holds an absolute address
    /// gets `pointer`.
    fn form(&self, opcode: &str, pointer: u64) -> Result<Form, Refusal>;

    /// The code for as many of these independent instructions as go evenly into full packets, and
    /// their number. `None` if one is reserved, unpredictable or of another opcode.
    fn pack(&self, form: &Form, instances: &[Bits]) -> Option<(Vec<u8>, usize)>;

    /// The instructions of `code`, from `start` on.
    fn read(&self, code: &[u8], start: usize) -> Vec<Step>;

    /// The code of an instruction as LLVM's YAML has it.
    fn assemble(&self, _opcode: &str, _operands: &[&str]) -> Result<Vec<u8>> {
        bail!("on this target a record needs its assembled_snippet")
    }

    fn register(&self, name: &str) -> Option<Named> {
        (self.conventions().register)(name)
    }

    fn unit_name(&self, unit: Unit) -> String {
        (self.conventions().unit_name)(unit)
    }

    fn unit_bytes(&self, unit: Unit) -> usize {
        (self.conventions().unit_bytes)(unit)
    }

    /// Whether an opcode of a 64-bit target has its addresses in lanes of 32 bits.
    fn has_short_addresses(&self, _opcode: &str) -> bool {
        false
    }

    /// The model's cycles from a source of the instruction to its first result.
    fn latency(&self, word: u32) -> u8 {
        self.cost(word).map_or(0, |cost| cost.latency(0))
    }

    /// What was taken of each resource by instructions that ran so many times. The default is
    /// for a core whose model has pipes.
    fn usage(&self, executed: &[(&Member, u64)], _: &Counters) -> Vec<(String, f64)> {
        let mut words = BTreeMap::new();
        for (member, executions) in executed {
            *words.entry(member.word).or_insert(0) += executions;
        }
        let costs =
            words.into_iter().filter_map(|(word, executions)| Some((self.cost(word)?, executions)));
        let (schedule, idle) = (self.schedule(), Cost::default());
        let mut usage: Vec<_> =
            schedule.pressure(&idle).map(|(name, _)| (name.to_owned(), 0.0)).collect();
        let mut uops = 0;
        for (cost, executions) in costs {
            uops += u64::from(cost.uops()) * executions;
            for ((_, total), (_, cycles)) in usage.iter_mut().zip(schedule.pressure(&cost)) {
                *total += cycles * executions as f64;
            }
        }
        usage.push((MICRO_OPS.to_owned(), uops as f64));
        usage
    }
}

/// Writes the code around a snippet. Each method appends to `code`.
pub(super) trait Frame {
    /// Saves what the calling convention asks for among `used`.
    fn enter(&self, code: &mut Vec<u8>, used: Set);

    /// Restores that, and returns.
    fn leave(&self, code: &mut Vec<u8>, used: Set);

    /// Sets a register. It may spoil the general registers 1 and 2 if it is a later one or of
    /// another file, and a vector if it is a predicate. Register 0 must still be the argument.
    fn set(&self, code: &mut Vec<u8>, unit: Unit, value: &Value);

    /// Stores a general register at the address that it holds.
    fn store_at_itself(&self, code: &mut Vec<u8>, register: u8);

    fn no_operation(&self, code: &mut Vec<u8>);

    /// Waits for everything before it, in four bytes.
    fn barrier(&self, code: &mut Vec<u8>);

    /// Counts a general register down, and goes back to `start` until it is zero.
    fn close_loop(&self, code: &mut Vec<u8>, counter: u8, start: usize) -> Result<()>;
}

pub(super) fn of(cpu: &Cpu) -> Box<dyn Isa> {
    match cpu.processor.clone() {
        Processor::AArch64(processor) => Box::new(aarch64::AArch64(processor)),
        Processor::Thumb(processor) => Box::new(thumb::Thumb(processor)),
        Processor::Hexagon(processor) => Box::new(hexagon::Hexagon(processor)),
    }
}

/// A word of the opcode `name`, whose fixed bits are `fixed`, with these values for its operands.
///
/// # Panics
///
/// If an operand cannot have its value.
pub(super) fn encode<C: Copy>(
    name: &str,
    fixed: u32,
    operands: &[sim_table::Operand<C>],
    values: &[i64],
) -> u32 {
    assert_eq!(operands.len(), values.len(), "the operands of {name}");
    operands.iter().zip(values).fold(fixed, |word, (operand, &value)| {
        word | operand.encode(value).unwrap_or_else(|| panic!("{name} cannot have {value}"))
    })
}

/// LLVM's key for the count of micro-ops.
pub(super) const MICRO_OPS: &str = "NumMicroOps";
