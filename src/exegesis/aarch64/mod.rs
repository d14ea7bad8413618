//! AArch64's opcodes as forms, and its code as steps.

mod frame;
mod registers;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use registers::{SP, implicit, of_operand};
use sim_aarch64::decode::{Instruction, Opcode, RegisterFile, decode_for};
use sim_aarch64::timing::{Costs, Processor, role};
use sim_aarch64::why_unsupported;
use sim_core::model::{Cost, Schedule};

use super::form::{Bits, Content, Form, Usage, memory_of};
use super::isa::{Conventions, INDIRECT, Isa, Member, Refusal, Step};
use super::registers::File::{Flags, General, Memory, Predicate, Vector, VectorPredicate};
use super::registers::Set;

/// The argument, the platform's register, the usual loop counter, FP, LR and SP.
const RESERVED: [u8; 6] = [0, 18, 19, 29, 30, 31];

/// What LLVM gives a PC-relative operand: 32 bytes on, for a load.
const PC_RELATIVE: i64 = 8;
const FULL_SYSTEM: i64 = 15;

const CONVENTIONS: Conventions = Conventions {
    triple: "aarch64-unknown-linux-gnu",
    machine: object::Architecture::Aarch64,
    address_bytes: 8,
    stack_pointer: SP,
    loop_registers: &[
        19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 17, 16, 15, 14, 13, 12, 11, 10, 9,
    ],
    links: &[
        ("ADDXrs", General, General),
        ("ORRv16i8", Vector, Vector),
        ("FMOVDXr", Vector, General),
        ("FMOVXDr", General, Vector),
        ("CSINCXr", Flags, General),
        ("SUBSXri", General, Flags),
        ("FCSELDrrr", Flags, Vector),
        ("FCMPDri", Vector, Flags),
        ("LDRBBui", Memory, General),
        ("LDRBui", Memory, Vector),
        ("CNTP_XPP_B", Predicate, General),
        ("WHILELO_PXX_B", General, Predicate),
        ("CPY_ZPzI_B", Predicate, Vector),
        ("CMPNE_PPzZI_B", Vector, Predicate),
        ("RDFFR_P", VectorPredicate, Predicate),
    ],
    general_prefix: "x",
    opcodes: || Opcode::all().map(Opcode::name).collect(),
    llvm_opcodes: || Opcode::llvm_names().collect(),
    register: registers::named,
    unit_name: registers::unit_name,
    unit_bytes: registers::unit_bytes,
};

pub(super) struct AArch64(pub Arc<Processor>);

/// The operand that has the base address of an access.
fn base_of(opcode: Opcode) -> Option<usize> {
    let last_source = |file| {
        let is_source = |it: &sim_aarch64::decode::Operand| {
            !it.is_def() && it.class().is_some_and(|it| it.file() == file)
        };
        opcode.operands().iter().rposition(is_source)
    };
    let scalar = || last_source(RegisterFile::General).filter(|_| opcode.name().contains("_ZZR_"));
    (last_source(RegisterFile::GeneralOrSp).or_else(scalar))
        .or_else(|| last_source(RegisterFile::Scalable))
}

fn best_immediate(opcode: Opcode, index: usize, is_access: bool) -> i64 {
    let (name, is_last) = (opcode.name(), index + 1 == opcode.operands().len());
    match name {
        "DMB" | "DSB" | "ISB" => FULL_SYSTEM,
        "ADR" | "ADRP" => PC_RELATIVE,
        _ if is_access && is_last && base_of(opcode).is_none() => PC_RELATIVE,
        _ if is_access || name.ends_with("Wrs") || name.ends_with("Xrs") => 0,
        // For a branch, that is the next instruction.
        _ => 1,
    }
}

impl AArch64 {
    fn decode(&self, word: u32) -> Option<Instruction> {
        decode_for(word, self.0.identity().features())
    }

    fn member(&self, word: u32) -> Member {
        let Some(instruction) = self.decode(word) else {
            return Member::unknown(word);
        };
        let mut member = Member::new(instruction.opcode.name(), word, unnamed(instruction));
        for (index, operand) in instruction.opcode.operands().iter().enumerate() {
            let value = instruction.operand(index);
            let name =
                operand.class().map(|class| registers::name(instruction.opcode, class, value));
            member.add(name, value, operand.is_def(), of_operand(instruction, index));
        }
        member
    }
}

/// LLVM writes a negative one in two's complement, and reads it with a sign.
fn immediate(text: &str) -> Option<i64> {
    let digits = text.strip_prefix("i_0x")?;
    let unsigned = || u64::from_str_radix(digits, 16).map(u64::cast_signed);
    i64::from_str_radix(digits, 16).or_else(|_| unsigned()).ok()
}

/// What an instruction reads and writes beside its operands.
fn unnamed(instruction: Instruction) -> (Set, Set) {
    let (opcode, (reads, writes)) = (instruction.opcode, memory_of(role(instruction)));
    // LLVM has every MRS write the flags.
    let written =
        if opcode.name() == "MRS" { Set::EMPTY } else { implicit(opcode.implicit_writes()) };
    (reads | implicit(opcode.implicit_reads()), writes | written)
}

impl Isa for AArch64 {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn schedule(&self) -> &Schedule {
        self.0.schedule()
    }

    fn cost(&self, word: u32) -> Option<Cost> {
        Some(Costs::default().of(self.schedule(), self.decode(word)?))
    }

    fn has(&self, opcode: &str) -> bool {
        Opcode::named(opcode).is_some_and(|it| it.is_available(self.0.identity().features()))
    }

    fn form(&self, name: &str, _: u64) -> Result<Form, Refusal> {
        let opcode = Opcode::named(name).expect("it is one of the opcodes");
        if !opcode.is_available(self.0.identity().features()) {
            return Err(Refusal::Lacks(opcode.requirement().to_string()));
        }
        why_unsupported(opcode).map_or(Ok(()), |reason| Err(Refusal::Because(reason)))?;
        let operands = opcode.operands();
        let jumps = opcode.is_branch() || opcode.is_call() || opcode.is_return();
        if jumps && operands.last().is_some_and(|last| last.class().is_some()) {
            return Err(INDIRECT);
        }

        let plain = Instruction { opcode, word: opcode.value() };
        let is_access = role(plain).is_access();
        let base = base_of(opcode).filter(|_| is_access);
        let has_short_bases = self.has_short_addresses(name);
        let usage = |index: usize| {
            let Some(class) = operands[index].class() else {
                return Usage::Immediate(vec![best_immediate(opcode, index, is_access)]);
            };
            let file = registers::file(class);
            Usage::Register(
                file,
                match base {
                    _ if file == Predicate && is_access => Content::Truth(true),
                    Some(base) if index == base && has_short_bases => Content::Base(4),
                    Some(base) if index == base => Content::Base(8),
                    // Where a vector and a scalar are added, the scalar serves as the base.
                    Some(base) if index + 1 == base && name.contains("_ZZR_") => Content::Index,
                    Some(base) if index > base => Content::Index,
                    _ => Content::Data,
                },
            )
        };
        let registers = |index, word| of_operand(Instruction { opcode, word }, index);
        let (reads, writes) = unnamed(plain);
        let row = (opcode.name(), opcode.value(), operands);
        Ok(Form::new(row, usage, registers, General.set(RESERVED)).with_implicit(reads, writes))
    }

    fn pack(&self, form: &Form, instances: &[Bits]) -> Option<(Vec<u8>, usize)> {
        let words = instances.iter().map(|&bits| bits as u32);
        let is_right = |word| self.decode(word).is_some_and(|it| it.opcode.name() == form.opcode);
        words
            .clone()
            .all(is_right)
            .then(|| (words.flat_map(u32::to_le_bytes).collect(), instances.len()))
    }

    fn read(&self, code: &[u8], start: usize) -> Vec<Step> {
        let words = code[start..].as_chunks().0.iter().zip((start..).step_by(4));
        words
            .map(|(&word, at)| Step {
                bytes: at..at + 4,
                members: vec![self.member(u32::from_le_bytes(word))],
            })
            .collect()
    }

    fn assemble(&self, name: &str, operands: &[&str]) -> Result<Vec<u8>> {
        let opcode = Opcode::named(name).with_context(|| format!("{name} has no encoding"))?;
        let (wanted, given) = (opcode.operands().len(), operands.len());
        ensure!(wanted == given, "{name} has {wanted} operands, and not {given}");
        let mut word = opcode.value();
        for (index, (operand, &text)) in opcode.operands().iter().zip(operands).enumerate() {
            let bits = match operand.class() {
                // LLVM leaves it in some snippets, and encodes it as zero.
                _ if text == "%noreg" => Some(0),
                None => immediate(text).and_then(|value| operand.encode(value)),
                Some(class) => operand.encodings().find(|bits| {
                    let value = Instruction { opcode, word: word | bits }.operand(index);
                    // A predicate has a second name, as a counter.
                    registers::name(opcode, class, value) == text.replace("PN", "P")
                }),
            };
            word |= bits.with_context(|| format!("{name} cannot have the operand {text}"))?;
        }
        Ok(word.to_le_bytes().into())
    }

    fn has_short_addresses(&self, opcode: &str) -> bool {
        (opcode.starts_with("GLD") || opcode.starts_with("SST"))
            && (opcode.ends_with("_S_IMM") || opcode.ends_with("1W_IMM"))
    }
}
