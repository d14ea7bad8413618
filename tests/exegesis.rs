//! `sim exegesis` on generated snippets. Snippet files need an assembler, and are among the oracle tests.

use std::fs;

use serde_json::Value;
use sim_aarch64::decode::{Instruction, RegisterFile, decode};
use sim_aarch64::timing::{Costs, role};
use sim_core::model::{RuleCache, Schedule};
use sim_iss::Cpu;
use sim_iss::exegesis::{Bench, Mode, Options, Outcome, Phase, Prepared, Record};
use sim_test_support::binary::{Done, assert_mentions, command, sim};
use sim_test_support::processor;

fn exegesis(arguments: &str) -> Done {
    sim(&["exegesis"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

fn records(arguments: &str) -> Vec<Value> {
    let done = exegesis(&format!("{arguments} --format=json"));
    let all: Value = serde_json::from_str(&done.out).unwrap_or_else(|_| panic!("{}", done.err));
    all["records"].as_array().unwrap().clone()
}

fn value(record: &Value) -> f64 {
    record["measurements"][0]["value"].as_f64().unwrap_or_else(|| panic!("{record}"))
}

fn bench(cpu: &str, phase: Phase) -> Bench {
    let mut options = Options::default();
    (options.min_instructions, options.phase) = (Some(240), phase);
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
        let (bench, model) = (bench(cpu, Phase::Measure), processor(cpu));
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
    for outcome in sweep(&bench("hexagonv73", Phase::Measure), Mode::Latency) {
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

/// The figures are those of Arm's Technical Reference Manual for the Cortex-M4.
#[test]
fn cortex_m4_latencies_are_those_of_its_manual() {
    let expected = [
        ("tADDrr", 1.0),
        ("t2UMLAL", 1.0),
        ("tLDRi", 2.0),
        ("t2UDIV", 12.0),
        ("VDIVS", 14.0),
        ("VSQRTS", 14.0),
    ];
    for (opcode, cycles) in expected {
        let measured =
            value(&records(&format!("--mcpu=cortex-m4 --mode=latency --opcode-name={opcode}"))[0]);
        assert!((measured - cycles).abs() < 0.01, "{opcode}: {measured}");
    }
}

#[test]
fn every_opcode_is_measured_or_traps_or_has_a_reason() {
    for (cpu, fewest) in
        [("cortex-m0", 70), ("cortex-m85", 1400), ("hexagonv68", 2100), ("neoverse-n1", 2500)]
    {
        let bench = bench(cpu, Phase::Measure);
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
        let bench = bench(cpu, Phase::Measure);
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

#[test]
fn awkward_operands_get_the_values_that_llvm_gives_them() {
    let keys = records("--mode=inverse_throughput --opcode-name=MOVIv2s_msl,LDRXl,UMOVvi8_idx0");
    for (record, ending) in keys.iter().zip(["i_0x1 i_0x108", "i_0x8", "i_0x0"]) {
        assert!(
            record["instructions"][0].as_str().unwrap().ends_with(ending) && value(record) > 0.0,
            "{record}"
        );
    }
}

#[test]
fn a_helper_is_named_with_its_cost() {
    // Arm's optimisation guide for the Neoverse V2 has 3 cycles for each.
    let record = &records("--mode=latency --opcode-name=FCVTZSUXDr")[0];
    assert_mentions(record["info"].as_str().unwrap(), &["FMOVXDr (latency 3)"]);
    assert_eq!(
        (value(record).round(), record["opcode_cycles"].as_f64().unwrap().round()),
        (3.0, 3.0)
    );
    assert_eq!(record["measurements"][0]["per_snippet_value"].as_f64().unwrap().round(), 6.0);
}

#[test]
fn each_repetition_mode_runs_what_it_says() {
    for (cpu, opcode) in
        [("neoverse-v2", "FMULDrr"), ("cortex-m55", "VSQRTS"), ("hexagonv73", "F2_sfadd")]
    {
        let measure = |mode: &str| {
            let flags = "--mode=latency --min-instructions=1000 --loop-body-size=100 --validation-counter=instructions-retired";
            let record = &records(&format!(
                "--mcpu={cpu} --opcode-name={opcode} {flags} --repetition-mode={mode}"
            ))[0];
            (
                value(record),
                record["measurements"][0]["validation_counters"]["instructions-retired"]
                    .as_u64()
                    .unwrap(),
            )
        };
        let (latency, _) = measure("duplicate");
        // Ten trips each count down and branch.
        for (mode, retired) in [
            ("duplicate", 1000),
            ("loop", 1020),
            ("min", 1000),
            ("middle-half-duplicate", 1000),
            ("middle-half-loop", 1020),
        ] {
            let (value, instructions) = measure(mode);
            assert!(
                instructions == retired && (value / latency - 1.0).abs() < 0.02,
                "{cpu} {mode}: {value} {instructions}"
            );
        }
    }
}

#[test]
fn uops_are_shared_among_the_pipes_that_can_take_them() {
    // By the optimisation guide, a V2 multiplies integers on either of its two M pipes.
    let record = &records("--mode=uops --opcode-name=SMULHrr")[0];
    let used = record["measurements"].as_array().unwrap().iter().filter(|it| it["value"] != 0.0);
    let used: Vec<_> =
        used.map(|it| (it["key"].as_str().unwrap(), it["value"].as_f64().unwrap())).collect();
    assert_eq!(used, [("V2UnitM0", 0.5), ("V2UnitM1", 0.5), ("NumMicroOps", 1.0)]);
}

#[test]
fn code_is_cut_to_fit_the_instruction_cache_unless_its_length_is_given() {
    let flags = "--mcpu=cortex-a55 --mode=inverse_throughput --opcode-name=ADDXri --validation-counter=l1i-cache-load-misses";
    let misses = |record: &Value| {
        record["measurements"][0]["validation_counters"]["l1i-cache-load-misses"].as_u64().unwrap()
    };
    let (fitted, long) =
        (&records(flags)[0], &records(&format!("{flags} --min-instructions=20000"))[0]);
    assert!(fitted["min_instructions"].as_u64() < Some(8192) && misses(fitted) == 0, "{fitted}");
    assert!(misses(long) > 500 && long["info"].as_str().unwrap().contains("overflows"), "{long}");
}

#[test]
fn results_depend_on_the_seed_and_not_on_threads_or_shards() {
    let run = |threads: &str, more: &[&str]| {
        let common = [
            "exegesis",
            "-mcpu=cortex-m0",
            "-mode",
            "latency",
            "-opcode-index",
            "-1",
            "-min-instructions=100",
        ];
        command(&[&common, more].concat())
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap()
            .stdout
    };
    let whole = run("1", &[]);
    assert!(whole.len() > 10_000 && whole == run("5", &[]));
    assert_eq!(whole, ["1/3", "2/3", "3/3"].map(|shard| run("2", &["--shard", shard])).concat());
    assert_ne!(whole, run("1", &["-random-generator-seed=7"]));
}

#[test]
fn a_trap_is_a_record_and_a_refusal_is_a_line() {
    for mode in ["latency", "inverse_throughput"] {
        let done = exegesis(&format!("--mode={mode} --opcode-name=UDF,HLT,MRS,SVC,BR,ADDXrr"));
        assert_eq!(
            (
                done.status,
                done.out.matches("error:           'snippet crashed while running: ").count()
            ),
            (1, 4)
        );
        assert_mentions(&done.err, &["BR: it goes to an address", "ADDXrr: it has no encoding"]);
    }
    assert_eq!(exegesis("--mode=latency --opcode-name=UDF,ADDXri").status, 0);
    let done = exegesis("--mcpu=cortex-a55 --mattr=-dotprod --mode=latency --opcode-name=SDOTv8i8");
    assert_eq!(
        (done.status, done.err.trim()),
        (1, "SDOTv8i8: it needs dotprod, which cortex-a55+nodotprod lacks")
    );
}

#[test]
fn opcodes_have_the_numbers_of_llvm_22() {
    // `llvm-mc-22 --show-inst` gives it.
    assert_eq!(records("--mode=latency --opcode-index=1732")[0]["opcode"], "ADDXrs");
}

#[test]
fn the_table_and_the_csv_have_the_figure() {
    let flags = "--mode=latency --opcode-name=FMULDrr --format";
    assert_mentions(
        &exegesis(&format!("{flags}=table")).out,
        &["neoverse-v2", "FMULDrr", "3.00", "fmul d"],
    );
    let text = exegesis(&format!("{flags}=csv")).out;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let row = reader.records().next().unwrap().unwrap();
    assert_eq!((&row[2], row[4].parse::<f64>().unwrap().round()), ("FMULDrr", 3.0));
    assert_eq!(&reader.headers().unwrap()[4], "value");
}

#[test]
fn a_dumped_function_can_be_called() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("foo.o").display().to_string();
    for (cpu, opcode) in [
        ("neoverse-v2", "LD4Fourv4s"),
        ("cortex-m0", "tLDRBr"),
        ("cortex-m55", "MVE_VLDRWU32_qi"),
        ("hexagonv73", "V6_vL32b_pi"),
    ] {
        let flags = "--mode=inverse_throughput --min-instructions=480 --benchmark-phase=assemble-measured-code";
        assert_eq!(
            exegesis(&format!(
                "--mcpu={cpu} --opcode-name={opcode} {flags} --dump-object-to-disk={object}"
            ))
            .status,
            0
        );
        let done = sim(&["call", &object, "foo", "buf:1M", "--cpu", cpu]);
        assert_eq!(done.status, 0, "{cpu}: {}", done.err);
        let record =
            &records(&format!("--mcpu={cpu} --mode=inverse_throughput --snippets-file={object}"))
                [0];
        assert!(record["opcode"] == opcode && value(record) > 0.0, "{record}");
    }
}

#[test]
fn bad_requests_are_refused_with_the_cause() {
    for (arguments, status, wanted) in [
        ("--mode=latency --opcode-name=ADDXrz", 125, "unknown opcode ADDXrz; did you mean ADDXr"),
        ("--mode=latency --opcode-index=99999", 125, "there is no opcode 99999"),
        (
            "--mode=latency --opcode-name=ADDXri --validation-counter=data-tlb-load-misses",
            2,
            "cannot count data-tlb-load-misses",
        ),
        ("--mode=analysis --opcode-name=ADDXri", 2, "reads --benchmarks-file"),
        ("--mode=latency --opcode-name=ADDXri --tolerance=5%", 2, "for --mode=analysis"),
        ("--mode=latency", 2, "--opcode-name"),
        ("--mode=latency --opcode-name=ADDXri --opcode-index=1", 2, "cannot be used with"),
        ("--mode=latency --opcode-index=-1 --shard=0/2", 2, "1/4"),
        (
            "--mode=latency --opcode-name=ADDXri --mtriple=x86_64-linux-gnu",
            125,
            "no target for the triple",
        ),
        ("--mode=latency --opcode-name=tADDrr --mtriple=thumbv7em-none-eabi", 125, "needs --mcpu"),
        (
            "--mode=latency --opcode-name=ADDXri --benchmarks-file=/nowhere/out.yaml",
            125,
            "cannot write",
        ),
        ("--mode=latency --snippets-file=missing.s", 125, "missing.s: No such file"),
        ("--snippets-file=Cargo.toml", 2, "--mode is needed"),
    ] {
        let done = exegesis(arguments);
        assert!(
            done.status == status && done.out.is_empty() && done.err.contains(wanted),
            "{arguments}: {}",
            done.err
        );
    }
}

#[test]
fn each_bad_annotation_is_named_with_its_line() {
    let cases = [
        ("MEM-DEF block 4096 00", ""),
        ("MEM-MAP block 8192", ""),
        ("DEFREG X1", "expected <REG> <HEX_VALUE>"),
        ("DEFREG X32 0", "unknown register 'X32'"),
        ("DEFREG X1 -1", "not a hexadecimal number"),
        ("DEFREG W1 100000000", "more than the register's 32 bits"),
        ("MEM-DEF other 4096 123", "whole number of bytes"),
        ("MEM-DEF block 4096 00", "defined already"),
        ("MEM-MAP block 8193", "multiple of the page size"),
        ("MEM-MAP block 8192", "overlaps"),
        ("MEM-MAP nameless 0", "no MEM-DEF"),
        ("SNIPPET-ADDRESS fffffffffffff000", "beyond an address space"),
        ("LOOP-REGISTER Q1", "general register"),
        ("DEFREGS X1 0", "did you mean DEFREG?"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, cases.map(|(text, _)| format!("// LLVM-EXEGESIS-{text}\n")).concat()).unwrap();
    let done = exegesis(&format!("--mode=latency --snippets-file={}", file.path().display()));
    assert_eq!((done.status, done.err.lines().count()), (125, cases.len() - 2), "{}", done.err);
    for ((line, (_, wanted)), number) in done.err.lines().zip(&cases[2..]).zip(3..) {
        assert_mentions(line, &[&format!(":{number}: "), wanted]);
    }
}

#[test]
fn with_no_assembler_it_says_what_to_install() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "nop\n").unwrap();
    let mut command = command(&["exegesis", "--mode=latency", "--snippets-file"]);
    let done = command.arg(file.path()).env("PATH", "").output().unwrap();
    assert_eq!(done.status.code(), Some(125));
    assert_mentions(
        &String::from_utf8_lossy(&done.stderr),
        &["llvm-mc or clang", "install", "--assembler"],
    );
}
