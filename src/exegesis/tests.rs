//! Sweeps over every opcode, against the models' tables. `tests/exegesis.rs` has the command.

use std::fs;

use sim_aarch64::decode::{Instruction, RegisterFile, decode};
use sim_aarch64::timing::{Costs, role};
use sim_core::model::{RuleCache, Schedule};
use sim_test_support::processor;

use super::{Bench, Mode, Options, Outcome, Prepared, Record};
use crate::Cpu;

fn bench(cpu: &str) -> Bench {
    let options = Options { min_instructions: Some(240), ..Options::default() };
    Bench::new(Cpu::named(cpu).unwrap(), options).unwrap()
}

fn sweep(bench: &Bench, mode: Mode) -> Vec<Outcome> {
    bench.opcodes(&bench.all_opcodes(), mode, || {}).unwrap()
}

/// The instructions of an AArch64 snippet, which come after the set-up's `ISB`.
fn instructions(record: &Record) -> Vec<Instruction> {
    let words = record.assembled_snippet.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it));
    let body = words.skip_while(|&word| word != 0xd503_3fdf).skip(1);
    body.take(record.instructions.len()).map(|word| decode(word).unwrap()).collect()
}

/// The registers that are written, or those that are read: a set of bits for each place.
fn places(instruction: Instruction, written: bool) -> Vec<u128> {
    let opcode = instruction.opcode;
    let operands = opcode.operands().iter().filter(|operand| operand.is_def() == written);
    let explicit = operands.filter_map(|operand| {
        let (class, first) = (operand.class()?, operand.value(instruction.word) as u32);
        let file = match class.file() {
            RegisterFile::General | RegisterFile::GeneralOrSp => 0,
            RegisterFile::Predicate => 64,
            _ => 32,
        };
        Some((0..class.count()).map(|n| 1 << (file + (first + n) % 32)).sum())
    });
    let implicit = if written { opcode.implicit_writes() } else { opcode.implicit_reads() };
    explicit.chain(implicit.iter().map(|&register| 1 << (96 + register as u32))).collect()
}

/// The longest wait of `consumer` for `producer`, by the model's table and not by its pipeline.
fn wait(schedule: &Schedule, producer: Instruction, consumer: Instruction) -> Option<f64> {
    let [first, second] = [producer, consumer].map(|it| Costs::default().of(schedule, it));
    let mut waits = Vec::new();
    for (result, written) in places(producer, true).into_iter().enumerate() {
        for (source, _) in
            places(consumer, false).into_iter().enumerate().filter(|it| it.1 & written != 0)
        {
            waits.push(
                i32::from(first.latency(result))
                    - i32::from(schedule.advance(&second, source, &first)),
            );
        }
    }
    waits.into_iter().max().map(|cycles| cycles.max(0).into())
}

#[test]
fn a_latency_sweep_finds_the_latencies_of_an_aarch64_model() {
    for cpu in ["neoverse-v2", "cortex-a55"] {
        let (bench, model) = (bench(cpu), processor(cpu));
        let (latencies, throughputs) =
            (sweep(&bench, Mode::Latency), sweep(&bench, Mode::InverseThroughput));
        let (mut agreed, mut wrong) = (0, Vec::new());
        for (latency, throughput) in latencies.iter().zip(&throughputs) {
            let Some(record) = latency.record().filter(|it| it.error.is_empty()) else { continue };
            let cycle = instructions(record);
            // A wait for memory is not in the table.
            if role(cycle[0]).is_access() && cycle[0].opcode.may_store() {
                continue;
            }
            let waits = (0..cycle.len())
                .map(|n| wait(model.schedule(), cycle[n], cycle[(n + 1) % cycle.len()]));
            let waits: Vec<f64> =
                waits.collect::<Option<_>>().unwrap_or_else(|| panic!("no cycle: {record}"));
            let (chain, busy) =
                (waits.iter().sum::<f64>(), throughput.record().unwrap().opcode_cycles.unwrap());
            // A helper may need the pipe that the opcode keeps busy.
            let (expected, most) = (chain.max(busy), chain + (busy - waits[0]).max(0.0));
            let (measured, margin) =
                (record.measurements[0].per_snippet_value, 0.05 * expected.max(2.0));
            if (expected - margin..=most + margin).contains(&measured) {
                agreed += 1;
            } else {
                wrong.push(format!(
                    "{}: {measured:.2}, not {expected:.2}",
                    record.assembly.join("; ")
                ));
            }
        }
        assert!(wrong.is_empty() && agreed > 2000, "{cpu}: {agreed} agree\n{}", wrong.join("\n"));
    }
}

/// On V73 a packet can follow the last at once, so the wait is the difference of the stages.
#[test]
fn a_latency_sweep_finds_the_stages_of_a_hexagon_model() {
    use sim_hexagon::decode::Opcode;
    use sim_hexagon::timing::{MODELS, Processor};

    let model = Processor::built_in(*MODELS.iter().find(|it| it.name == "hexagonv73").unwrap());
    let (mut agreed, mut wrong) = (0, Vec::new());
    for outcome in sweep(&bench("hexagonv73"), Mode::Latency) {
        let Some(record) =
            outcome.record().filter(|it| it.error.is_empty() && it.instructions.len() == 1)
        else {
            continue;
        };
        let opcode = Opcode::named(record.opcode.unwrap()).unwrap();
        let names = opcode.operands().iter().zip(record.instructions[0].split(' ').skip(1));
        let registers = |written: bool| {
            names.clone().filter(move |(it, _)| it.class().is_some() && it.is_def() == written)
        };
        let classes: Vec<_> = registers(true)
            .chain(registers(false))
            .map(|(it, _)| it.class().unwrap().count())
            .collect();
        // Names tell what overlaps only where the registers are of one size.
        if opcode.may_store() || classes.iter().any(|&count| count != classes[0]) {
            continue;
        }
        let cost = RuleCache::default().cost(model.schedule(), opcode.name(), &[], ());
        let waits = registers(true).enumerate().flat_map(|(result, (_, name))| {
            let sources = registers(false).zip(0..).filter(move |((_, other), _)| *other == name);
            sources.map(move |(_, source)| (result, source))
        });
        let Some(stages) = waits
            .map(|(result, source)| cost.latency(result).saturating_sub(cost.read(source)))
            .max()
        else {
            continue;
        };
        let expected = f64::from(stages.max(if opcode.is_hvx() { 2 } else { 1 }));
        if (record.measurements[0].value - expected).abs() < 0.1 {
            agreed += 1;
        } else {
            wrong.push(format!(
                "{}: {:.2}, not {expected}",
                record.assembly[0], record.measurements[0].value
            ));
        }
    }
    assert!(wrong.is_empty() && agreed > 700, "{agreed} agree\n{}", wrong.join("\n"));
}

#[test]
fn every_opcode_is_measured_or_traps_or_has_a_reason() {
    for (cpu, fewest) in
        [("cortex-m0", 70), ("cortex-m85", 1400), ("hexagonv68", 2100), ("neoverse-n1", 2500)]
    {
        let bench = bench(cpu);
        let outcomes = sweep(&bench, Mode::InverseThroughput);
        assert_eq!(outcomes.len(), bench.all_opcodes().len());
        let (measured, crashed): (Vec<&Record>, Vec<_>) =
            outcomes.iter().filter_map(Outcome::record).partition(|it| it.error.is_empty());
        assert!(measured.len() >= fewest, "{cpu}: {}", measured.len());
        assert_eq!(
            measured.iter().find(|it| it.instructions[0].split(' ').next() != it.opcode),
            None
        );
        assert_eq!(measured.iter().find(|it| it.measurements[0].value <= 0.0), None);
        let is_trap = |it: &Record| {
            ["Illegal", "Trace", "Bad system"].iter().any(|name| it.error.contains(name))
        };
        assert_eq!(crashed.into_iter().find(|it| !is_trap(it)), None);
    }
}

#[test]
fn latency_snippets_are_cycles_and_can_be_measured_again_from_their_yaml() {
    for cpu in ["neoverse-v2", "cortex-m55", "hexagonv73"] {
        let bench = bench(cpu);
        let opcodes: Vec<_> = bench.all_opcodes().into_iter().step_by(7).collect();
        let outcomes = bench.opcodes(&opcodes, Mode::Latency, || {}).unwrap();
        let first: Vec<_> =
            outcomes.iter().filter_map(Outcome::record).filter(|it| it.error.is_empty()).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, first.iter().map(|it| it.to_string()).collect::<String>()).unwrap();

        let again = bench.prepared(&Prepared::read_all(file.path()).unwrap(), None, || {}).unwrap();
        assert!(first.len() > 150 && again.len() == first.len());
        for (first, again) in first.into_iter().zip(&again) {
            let again = again.record().unwrap_or_else(|| panic!("{again:?}"));
            assert_eq!((&again.instructions, &again.warnings), (&first.instructions, &Vec::new()));
            if again.min_instructions == first.min_instructions {
                let values = [first, again]
                    .map(|it| it.measurements.first().unwrap_or_else(|| panic!("{it}")).value);
                assert!((values[0] - values[1]).abs() < 0.02, "{first}{again}");
            }
        }
    }
}
