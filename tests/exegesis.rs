//! `sim exegesis` on generated snippets. Snippet files need an assembler, and are among the oracle tests.

use std::fs;

use serde_json::Value;
use sim_test_support::binary::{Done, assert_mentions, command, sim};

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
