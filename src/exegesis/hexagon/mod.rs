//! Hexagon's code as steps, and what its packets take.

mod forms;
mod frame;
mod packets;
mod registers;

use std::sync::Arc;

use registers::{SP, implicit, of_operand};
use sim_core::model::{Cost, RuleCache, Schedule};
use sim_core::timing::Counters;
use sim_hexagon::decode::{self, MAX_WORDS, Opcode, decode_packet, ends_packet};
use sim_hexagon::timing::{Processor, Units};

use super::form::{Bits, Form};
use super::isa::{Conventions, Isa, MICRO_OPS, Member, Refusal, Step};
use super::registers::File::{Control, General, Memory, Predicate, Vector, VectorPredicate};
use super::registers::{MEMORY, Set};

const CONVENTIONS: Conventions = Conventions {
    triple: "hexagon-unknown-linux-musl",
    machine: object::Architecture::Hexagon,
    address_bytes: 4,
    stack_pointer: SP,
    loop_registers: &[
        28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 0,
    ],
    links: &[
        ("A2_add", General, General),
        ("V6_vor", Vector, Vector),
        ("V6_extractw", Vector, General),
        ("V6_lvsplatw", General, Vector),
        ("C2_muxii", Predicate, General),
        ("C2_cmpeqi", General, Predicate),
        ("V6_vandqrt", VectorPredicate, Vector),
        ("V6_vandvrt", Vector, VectorPredicate),
        ("A2_tfrcrr", Control, General),
        ("A2_tfrrcr", General, Control),
        ("L2_loadrub_io", Memory, General),
        ("V6_vL32b_ai", Memory, Vector),
    ],
    general_prefix: "r",
    opcodes: || Opcode::all().map(Opcode::name).collect(),
    llvm_opcodes: || Opcode::llvm_names().collect(),
    register: registers::named,
    unit_name: registers::unit_name,
    unit_bytes: registers::unit_bytes,
};

pub(super) struct Hexagon(pub Arc<Processor>);

/// What an opcode reads and writes beside its operands.
fn unnamed(opcode: Opcode) -> (Set, Set) {
    let memory = |is_used: bool| {
        if is_used && opcode.access_size().is_some() { MEMORY.into() } else { Set::EMPTY }
    };
    let writes = implicit(opcode.implicit_writes());
    // A compound takes its predicate from itself.
    let own = if opcode.changes_flow() { writes } else { Set::EMPTY };
    (
        implicit(opcode.implicit_reads()) & !own | memory(opcode.may_load()),
        writes | memory(opcode.may_store()),
    )
}

fn member(decoded: &decode::Member) -> Member {
    let (opcode, word) = (decoded.opcode(), decoded.instruction.word);
    let mut member = Member::new(opcode.name(), word, unnamed(opcode));
    for (index, operand) in opcode.operands().iter().enumerate() {
        let (class, value) = (operand.class(), decoded.operand(index));
        let set = class.map_or(Set::EMPTY, |class| of_operand(class, value));
        member.add(class.map(|class| registers::name(class, value)), value, operand.is_def(), set);
    }
    member
}

/// Makes a member that takes something from its own packet read what that was made of.
fn forward(members: &mut [Member], decoded: &[decode::Member]) {
    for (consumer, opcode) in decoded.iter().map(decode::Member::opcode).enumerate() {
        for (producer, other) in decoded.iter().enumerate().filter(|&(place, _)| place != consumer)
        {
            let (reads, writes) = (members[producer].reads, members[producer].writes);
            let taken = match () {
                _ if decoded[consumer].producer == Some(producer as u8) => writes,
                _ if other.opcode().is_hvx_cur() || other.opcode().is_hvx_tmp() => {
                    writes.in_file(Vector)
                }
                _ if opcode.predication().is_some_and(|it| it.is_new) => writes.in_file(Predicate),
                _ => Set::EMPTY,
            };
            if members[consumer].reads.overlaps(taken) {
                members[consumer].reads = members[consumer].reads & !taken | reads;
            }
        }
    }
}

impl Isa for Hexagon {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn schedule(&self) -> &Schedule {
        self.0.schedule()
    }

    fn cost(&self, word: u32) -> Option<Cost> {
        let opcode = decode::decode(word, false)?.opcode;
        Some(RuleCache::default().cost(self.schedule(), opcode.name(), &[], ()))
    }

    fn has(&self, opcode: &str) -> bool {
        Opcode::named(opcode).is_some_and(|it| it.is_available(self.0.features()))
    }

    fn form(&self, name: &str, pointer: u64) -> Result<Form, Refusal> {
        forms::of(
            Opcode::named(name).expect("it is one of the opcodes"),
            self.0.features(),
            pointer,
        )
    }

    fn pack(&self, form: &Form, instances: &[Bits]) -> Option<(Vec<u8>, usize)> {
        packets::pack(form, instances, self.0.features())
    }

    fn read(&self, code: &[u8], start: usize) -> Vec<Step> {
        let words: Vec<u32> =
            code[start..].as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
        let packets =
            words.split_inclusive(|&word| ends_packet(word)).flat_map(|it| it.chunks(MAX_WORDS));
        let mut at = start;
        let step = |words: &[u32]| {
            let members = match decode_packet(words, self.0.features()) {
                Ok(packet) => {
                    let mut members: Vec<_> = packet.members.iter().map(member).collect();
                    forward(&mut members, &packet.members);
                    members
                }
                Err(_) => words.iter().map(|&word| Member::unknown(word)).collect(),
            };
            let bytes = at..at + size_of_val(words);
            at = bytes.end;
            Step { bytes, members }
        };
        packets.map(step).collect()
    }

    /// Its stages, but no less than the time from one packet to the next.
    fn latency(&self, word: u32) -> u8 {
        let Some((instruction, cost)) = decode::decode(word, false).zip(self.cost(word)) else {
            return 0;
        };
        let (opcode, model) = (instruction.opcode, self.schedule().model());
        let turn = model
            .packets
            .filter(|it| it.borrow_interval.get() != 1)
            .map(|it| it.thread_cycle.get());
        let interval = model.vectors.filter(|_| opcode.is_hvx()).map(|it| it.interval.get());
        cost.latency(0).saturating_sub(cost.read(0)).max(turn.max(interval).unwrap_or(1) as u8)
    }

    fn usage(&self, executed: &[(&Member, u64)], counters: &Counters) -> Vec<(String, f64)> {
        let Units { slots, load, store, shift, permute, multiply, any } =
            Units::new(&counters.units);
        let slots =
            slots.into_iter().enumerate().map(|(slot, count)| (format!("SLOT{slot}"), count));
        let instructions = executed.iter().map(|(_, executions)| executions).sum();
        let others = [
            ("CVI_LD", load),
            ("CVI_ST", store),
            ("CVI_SHIFT", shift),
            ("CVI_XLANE", permute),
            ("CVI_MPY01", multiply),
            ("CVI_ALL", any),
            (MICRO_OPS, instructions),
        ];
        let all = slots.chain(others.map(|(name, count)| (name.to_owned(), count)));
        all.map(|(name, count)| (name, count as f64)).collect()
    }
}
