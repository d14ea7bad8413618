//! The scheduling tables against `llvm-mca-22`, on fresh random words.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use sim_aarch64::decode::{Instruction, Opcode, decode};
use sim_aarch64::disasm;
use sim_aarch64::timing::{CATALOGUE, Costs, SCHEDULES, VOCABULARY};
use sim_core::model::{Cost, Model, PipeDefinition, Schedule, Table};
use sim_test_support::random;

/// What `llvm-mca` shows of a scheduling class.
#[derive(Debug, PartialEq)]
struct Row {
    uops: u8,
    /// Of the slowest result.
    latency: u8,
    /// Each group counts the cycles of its members too.
    pipes: BTreeMap<String, u8>,
    /// The latency less what an instruction of the same class can read early.
    bypass_latency: u8,
}

/// LLVM leaves out an instruction that it has no data for, or refuses to assemble.
fn llvm(cpu: &str, prefix: &str, instructions: &[Instruction]) -> Vec<(Instruction, Row)> {
    let input = tempfile::NamedTempFile::new().unwrap();
    let lines: String = instructions.iter().map(|&it| disasm::text(it, 0) + "\n").collect();
    std::fs::write(&input, lines).unwrap();
    let output = Command::new("llvm-mca-22")
        .args(["-mtriple=aarch64", "-mattr=+all", &format!("-mcpu={cpu}")])
        .args(["-instruction-tables=full", "-show-encoding", "-resource-pressure=false"])
        .args(["-skip-unsupported-instructions=any"])
        .arg(input.path())
        .output()
        .expect("llvm-mca-22 must be installed");
    let report = String::from_utf8(output.stdout).unwrap();
    let table = report.lines().skip_while(|line| !line.ends_with("Instructions:")).skip(1);
    let rows = table.take_while(|line| !line.is_empty());
    // This is how it prints a latency that it does not know.
    rows.filter(|line| !line.contains(&u32::MAX.to_string()))
        .map(|line| parse(line, prefix))
        .collect()
}

fn parse(line: &str, prefix: &str) -> (Instruction, Row) {
    let as_number = |field: &str| Some(field.parse::<u16>().ok()?.try_into().unwrap_or(u8::MAX));
    let mut fields = line.split_whitespace().peekable();
    let mut number = || fields.find_map(as_number).unwrap();
    let (uops, latency, bypass_latency) = (number(), number(), number());
    let uses = fields.next_if(|field| field.contains(prefix)).unwrap_or_default();
    let pipes = uses.split_terminator(',').map(|text| {
        let (name, cycles) = text.split_once('[').unwrap_or((text, "1]"));
        (name.trim_start_matches(prefix).into(), cycles.trim_end_matches(']').parse().unwrap())
    });
    // Then come the opcode, the size and the bytes.
    let bytes: String = fields.skip(2).take(4).collect();
    let instruction = decode(u32::from_str_radix(&bytes, 16).expect(line).swap_bytes()).unwrap();
    (instruction, Row { uops, latency, pipes: pipes.collect(), bypass_latency })
}

fn ours(schedule: &Schedule, table: &Table, cost: &Cost) -> Row {
    let members = |name: &String| match table.pipes[name].get_ref() {
        PipeDefinition::Group(members) => members.iter().cloned().collect(),
        PipeDefinition::Units(_) => BTreeSet::from([name.clone()]),
    };
    // Some cores have several names for the same pipes.
    let used = table.pipes.keys().map(|it| (it, schedule.cycles_on(cost, it)));
    let used: BTreeMap<_, _> = used.filter(|it| it.1 > 0).map(|it| (members(it.0), it.1)).collect();
    let pipes = table.pipes.keys().map(|name| {
        let members = members(name);
        (name.clone(), used.iter().filter(|it| it.0.is_subset(&members)).map(|it| it.1).sum())
    });
    let latency = (0..8).map(|n| cost.latency(n)).max().unwrap();
    let advance = (0..8).map(|n| schedule.advance(cost, n, cost)).find(|&it| it != 0).unwrap_or(0);
    Row {
        uops: cost.uops(),
        latency,
        pipes: pipes.filter(|(_, cycles)| *cycles > 0).collect(),
        bypass_latency: latency.saturating_sub_signed(advance),
    }
}

#[test]
fn every_opcode_costs_what_llvm_says() {
    let (seed, mut rng) = random::seeded();
    let mut report = String::new();
    for &measured in SCHEDULES {
        let source = *CATALOGUE.models.iter().find(|it| it.name == measured.name).unwrap();
        let model = Model { rules: Vec::new(), ..source.parse().unwrap() };
        let schedule = Schedule::new(model, source, measured, VOCABULARY).unwrap();
        let table: Table = measured.parse().unwrap();

        let conditional =
            table.rules.iter().map(|it| it.get_ref()).filter(|it| !it.when.is_empty());
        let variants = conditional.flat_map(|rule| rule.opcodes.iter()).filter_map(Opcode::named);
        let opcodes = Opcode::all().chain(variants.flat_map(|opcode| [opcode; 128]));
        let words = opcodes.map(|it| it.value() | random::cornered_bits(&mut rng) & !it.mask());
        let instructions: Vec<_> = words.filter_map(decode).collect();

        let rows = llvm(measured.name, &table.pipe_prefix, &instructions);
        let known = instructions.iter().filter(|it| schedule.rules_of(it.opcode.name()).is_known());
        assert!(rows.len() > known.count() * 9 / 10, "SEED={seed}: LLVM gave {} rows", rows.len());
        let mut costs = Costs::default();
        let mut differences = BTreeMap::new();
        // LLVM counts all uses of a group of one under the group, and only some under its member.
        let aliased = table.pipes.values().filter_map(|it| match it.get_ref() {
            PipeDefinition::Group(members) if members.len() == 1 => members.first(),
            _ => None,
        });
        let aliased: BTreeSet<_> = aliased.collect();
        for (instruction, mut theirs) in rows {
            let mut ours = ours(&schedule, &table, &costs.of(&schedule, instruction));
            for row in [&mut ours, &mut theirs] {
                row.pipes.retain(|name, _| !aliased.contains(name));
            }
            // Whether it shows an early read depends on ids that the tables do not keep. The
            // recorded words hold every early read.
            if theirs.bypass_latency == theirs.latency {
                ours.bypass_latency = ours.latency;
            }
            if ours != theirs {
                let line = format!("{instruction:x?}: {ours:?}, but LLVM: {theirs:?}\n");
                differences.insert(instruction.opcode, line);
            }
        }
        if !differences.is_empty() {
            report += &format!("{}: {} opcodes differ\n", source.name, differences.len());
            report.extend(differences.into_values().take(20));
        }
    }
    assert!(report.is_empty(), "SEED={seed}\n{report}");
}
