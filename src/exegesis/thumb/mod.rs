//! Cortex-M's opcodes as forms, and its code as steps.

mod frame;
mod registers;

use std::sync::Arc;

use registers::{SP, implicit, of_operand};
use sim_core::model::{Cost, Schedule};
use sim_core::timing::Role;
use sim_thumb::decode::{Instruction, Opcode, Operand, RegisterFile, decode_for, is_wide};
use sim_thumb::timing::{Costs, Processor, role};
use sim_thumb::why_unsupported;

use super::form::{Bits, Content, Form, Usage, memory_of};
use super::isa::{Conventions, INDIRECT, Isa, Member, Refusal, Step};
use super::registers::File::{Flags, FloatFlags, General, Memory, Predicate, Vector};
use super::registers::Set;

/// The argument, SP, LR and the PC.
const RESERVED: [u8; 4] = [0, 13, 14, 15];

/// LLVM's packing of some immediates.
const FULL_SYSTEM: i64 = 15;
const APSR_NZCVQ: i64 = 0x800;
const BLOCK_OF_ONE: i64 = 8;
const LSL_1: i64 = 1 << 3 | 2;

const CONVENTIONS: Conventions = Conventions {
    triple: "thumbv8.1m.main-none-unknown-eabi",
    machine: object::Architecture::Arm,
    address_bytes: 4,
    stack_pointer: SP,
    loop_registers: &[7, 6, 5, 4, 3, 2, 1, 0, 8, 9, 10, 11, 12, 14],
    links: &[
        ("tADDhirr", General, General),
        ("MVE_VORR", Vector, Vector),
        ("VMOVRS", Vector, General),
        ("MVE_VDUP32", General, Vector),
        ("VMOVSR", General, Vector),
        ("tADC", Flags, General),
        ("tCMPi8", General, Flags),
        ("FMSTAT", FloatFlags, Flags),
        ("VSELEQS", Flags, Vector),
        ("VCMPZS", Vector, FloatFlags),
        ("VMRS_P0", Predicate, General),
        ("VMSR_P0", General, Predicate),
        ("tLDRBi", Memory, General),
    ],
    general_prefix: "r",
    opcodes: || Opcode::all().map(Opcode::name).collect(),
    llvm_opcodes: || Opcode::llvm_names().collect(),
    register: registers::named,
    unit_name: registers::unit_name,
    unit_bytes: |_| 4,
};

pub(super) struct Thumb(pub Arc<Processor>);

fn starts(opcode: Opcode, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| opcode.name().starts_with(prefix))
}

fn jumps(opcode: Opcode) -> bool {
    role(opcode) == Role::Branch
}

/// The operand that has the base address of an access.
fn base_of(opcode: Opcode) -> Option<usize> {
    let operands = opcode.operands();
    let is_single = |it: &Operand, file| {
        !it.is_def() && it.class().is_some_and(|it| it.file() == file && !it.is_list())
    };
    if opcode.name().contains("_qi") {
        return operands.iter().rposition(|it| is_single(it, RegisterFile::Vector));
    }
    let mut sources = (0..operands.len())
        .rev()
        .filter(|&index| is_single(&operands[index], RegisterFile::General));
    let has_offset = opcode.name().ends_with(['s', 'r']) || starts(opcode, &["tLDRS"]);
    sources.nth(usize::from(has_offset))
}

fn best_immediate(opcode: Opcode, index: usize) -> i64 {
    let operands = opcode.operands();
    let is_first = operands.iter().position(|operand| operand.class().is_none()) == Some(index);
    let follows_list =
        index > 0 && operands[index - 1].class().is_some_and(|class| class.is_list());
    match opcode.name() {
        "t2DMB" | "t2DSB" | "t2ISB" => FULL_SYSTEM,
        "t2MSR_M" => APSR_NZCVQ,
        "t2IT" if !is_first => BLOCK_OF_ONE,
        _ if starts(opcode, &["MVE_VPT", "MVE_VPST"]) && is_first => BLOCK_OF_ONE,
        // The PC reads as four bytes on.
        _ if jumps(opcode) && is_first => i64::from(opcode.size()) - 4,
        _ if follows_list => 2,
        name if name.ends_with("pci") => 8,
        _ if role(opcode).is_access() || operands[index].class().is_some() => 0,
        name if name.ends_with("rs") || name == "t2MVNs" => LSL_1,
        _ => 1,
    }
}

/// What an instruction reads and writes beside its operands.
fn unnamed(opcode: Opcode) -> (Set, Set) {
    let (reads, writes) = memory_of(role(opcode));
    (reads | implicit(opcode.implicit_reads()), writes | implicit(opcode.implicit_writes()))
}

fn bytes_of(word: u32) -> impl Iterator<Item = u8> {
    let first = Some((word >> 16) as u16).filter(|&half| half != 0);
    first.into_iter().chain([word as u16]).flat_map(u16::to_le_bytes)
}

impl Thumb {
    fn decode(&self, word: u32) -> Option<Instruction> {
        decode_for(word, self.0.features())
    }

    fn member(&self, word: u32) -> Member {
        let Some(instruction) = self.decode(word) else {
            return Member::unknown(word);
        };
        let mut member = Member::new(instruction.opcode.name(), word, unnamed(instruction.opcode));
        for (index, operand) in instruction.opcode.operands().iter().enumerate() {
            let name = registers::name(instruction, index);
            member.add(
                name,
                instruction.operand(index),
                operand.is_def(),
                of_operand(instruction, index),
            );
        }
        member
    }

    /// The instruction that must come after one of this opcode.
    fn follower(opcode: Opcode) -> Option<&'static str> {
        match opcode.name() {
            "t2IT" => Some("tMOVr"),
            // The nearest target is past the next instruction.
            "tCBZ" | "tCBNZ" => Some("tMOVr"),
            _ => starts(opcode, &["MVE_VPT", "MVE_VPST"]).then_some("MVE_VORR"),
        }
    }
}

impl Isa for Thumb {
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
        Opcode::named(opcode).is_some_and(|it| it.is_available(self.0.features()))
    }

    fn form(&self, name: &str, _: u64) -> Result<Form, Refusal> {
        let opcode = Opcode::named(name).expect("it is one of the opcodes");
        if !opcode.is_available(self.0.features()) {
            return Err(Refusal::Lacks(opcode.requirement().to_string()));
        }
        why_unsupported(opcode).map_or(Ok(()), |reason| Err(Refusal::Because(reason)))?;
        let operands = opcode.operands();
        if starts(opcode, &["t2LE", "MVE_LETP"]) {
            return Err(Refusal::Because(
                "it can only branch backwards; write a snippet file with a loop",
            ));
        }
        if (jumps(opcode) || starts(opcode, &["t2TB"]))
            && operands.iter().all(|operand| operand.class().is_some())
        {
            return Err(INDIRECT);
        }

        let base = base_of(opcode).filter(|_| role(opcode).is_access());
        let usage = |index: usize| {
            let operand = &operands[index];
            // The choice of whether to set the flags is an immediate's.
            let class = operand
                .class()
                .filter(|it| it.file() != RegisterFile::Flags || operand.mask() == 0);
            let Some(class) = class else {
                return Usage::Immediate(vec![best_immediate(opcode, index)]);
            };
            let file = registers::file(class);
            Usage::Register(
                file,
                match base {
                    _ if class.is_list() && file == General => return Usage::List,
                    _ if name == "tADDspr" => Content::Index,
                    Some(base) if index == base => Content::Base(4),
                    Some(base) if index > base && !class.is_list() => Content::Index,
                    _ => Content::Data,
                },
            )
        };
        let registers = |index: usize, word: u32| {
            // CLZ and its kin have their source twice.
            let differ = operands[index].mask() == 0x000f_000f && (word >> 16 ^ word) & 15 != 0;
            if differ { Set::EMPTY } else { of_operand(Instruction { opcode, word }, index) }
        };
        let row = (opcode.name(), opcode.value(), operands);
        let (reads, mut writes) = unnamed(opcode);
        // What these store is not at their base, where a helper would look for it.
        if name.contains("STMDB") {
            writes = writes & !Memory.set([0]);
        }
        let mut form =
            Form::new(row, usage, registers, General.set(RESERVED)).with_implicit(reads, writes);
        if name == "tLDMIA" {
            form.slots[0].writes = true;
        }
        if let Some(follower) = Self::follower(opcode) {
            form.add_company(self.form(follower, 0)?, 1);
        }
        Ok(form)
    }

    fn pack(&self, form: &Form, instances: &[Bits]) -> Option<(Vec<u8>, usize)> {
        let mut code = Vec::new();
        for &bits in instances {
            let instruction = self.decode(bits as u32)?;
            if instruction.opcode.name() != form.opcode || instruction.why_unpredictable().is_some()
            {
                return None;
            }
            code.extend(bytes_of(bits as u32));
            code.extend(form.company.iter().flat_map(|_| bytes_of((bits >> 32) as u32)));
        }
        Some((code, instances.len()))
    }

    fn read(&self, code: &[u8], start: usize) -> Vec<Step> {
        let halfword =
            |at: usize| code.get(at..)?.first_chunk().map(|&bytes| u16::from_le_bytes(bytes));
        let (mut steps, mut at) = (Vec::new(), start);
        while let Some(first) = halfword(at) {
            let second = halfword(at + 2).filter(|_| is_wide(first));
            let word = second
                .into_iter()
                .fold(first.into(), |word: u32, half| word << 16 | u32::from(half));
            let end = at + if second.is_some() { 4 } else { 2 };
            steps.push(Step { bytes: at..end, members: vec![self.member(word)] });
            at = end;
        }
        steps
    }
}
