//! `sim exegesis --mode=analysis`. The model's figures are those of Arm's guide to Neoverse N1.

use std::fs;

use serde_json::{Value, json};
use sim_test_support::binary::{Done, assert_mentions, command, sim};

/// A record without code, as LLVM's own analysis takes it.
fn record(mode: &str, instruction: &str, value: f64) -> String {
    format!(
        "---\nmode: {mode}\nkey:\n  instructions:\n    - '{instruction}'\n  config: ''\n  \
         register_initial_values:\n    - 'X1=0x1000'\n    - 'XZR=0x0'\ncpu_name: neoverse-n1\n\
         llvm_triple: aarch64-unknown-linux-gnu\nmin_instructions: 1000\nmeasurements:\n  \
         - {{ key: {mode}, value: {value}, per_snippet_value: {value} }}\nerror: ''\n...\n"
    )
}

fn results() -> String {
    [
        record("latency", "ADDXrs X1 X1 X2 %noreg", 1.0),
        record("latency", "FMULDrr D1 D1 D2", 4.0),
        record("latency", "FADDDrr D1 D1 D2", 1.0),
        record("inverse_throughput", "LDURXi X2 X1 i_0xfffffffffffffff8", 0.5),
        record("latency", "NOSUCH X1", 1.0),
        record("latency", "LDRXui X1 X1 i_0x0", 1.0).replace("error: ''", "error: snippet crashed"),
        record("latency", "ADD_ZZZ_B Z1 Z1 Z2", 2.0),
    ]
    .concat()
}

/// Runs in a folder that has the results as `in.yaml`, and these other files.
fn analyse_beside(files: &[(&str, &str)], results: impl AsRef<[u8]>, more: &[&str]) -> Done {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.yaml"), results).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let arguments = [&["exegesis", "-mode=analysis", "-benchmarks-file=in.yaml"], more].concat();
    let done = command(&arguments).current_dir(&folder).output().unwrap();
    let page = fs::read(folder.path().join("out.html")).unwrap_or_default();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = done.status.code().unwrap();
    Done { status, out: text(done.stdout) + &text(page), err: text(done.stderr) }
}

fn analyse(results: impl AsRef<[u8]>, more: &[&str]) -> Done {
    analyse_beside(&[], results, more)
}

fn parse(done: Done) -> Value {
    serde_json::from_str(&done.out).expect(&done.err)
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

#[test]
fn the_worst_come_first_and_the_rest_is_counted() {
    let done = analyse(results(), &[]);
    let lines: Vec<Vec<_>> = done.out.lines().map(|it| it.split_whitespace().collect()).collect();
    assert_eq!((done.status, done.err.as_str(), lines.len()), (0, "", 7), "{}", done.out);
    assert_eq!(lines[1][..3], ["FADDDrr", "latency", "1.00"]);
    assert_eq!(lines[2][..3], ["FMULDrr", "latency", "4.00"]);
    assert_mentions(
        &done.out,
        &[
            "-25%  fmul d1, d1, d2",
            "on 4 measurements, with 2 off by more than 10%",
            "1 record with an error, #6 LDRXui: snippet crashed",
            "1 record with an unknown opcode, #5 NOSUCH",
            "1 record that the model cannot run, #7 ADD_ZZZ_B",
        ],
    );

    let all = parse(analyse(results(), &["--format=json"]));
    assert_eq!(column(&all["findings"], "disagrees"), json!([true, true, false, false]));
    assert_eq!(column(&all["skipped"], "reason"), json!(["unknown_opcode", "error", "not_run"]));
    // 100% and 25%, over four.
    assert!((all["mean_error_percent"].as_f64().unwrap() - 31.25).abs() < 1.0, "{all:#}");
}

#[test]
fn a_tolerance_is_relative_or_absolute() {
    for (options, wanted) in [
        (&["--tolerance=30%"][..], "1 off by more than 30%"),
        (&["--analysis-inconsistency-epsilon=0.5"], "2 off by more than 0.5 cycles"),
        (&["--analysis-inconsistency-epsilon=1.5", "--tolerance=5%"], "0 off by more than 5% and"),
    ] {
        assert_mentions(&analyse(results(), options).out, &[wanted]);
    }
}

#[test]
fn the_rule_that_is_named_is_the_last_that_gives_the_figure() {
    let rule = |keys: &str| format!("\n[[rule]]\nopcodes = \"{{ADD,SUB}}Xrs\"\n{keys}\n");
    let before = sim(&["cpus", "neoverse-n1"]).out;
    let model = [
        before.clone(),
        rule("latency = [3]"),
        rule("when = [\"asr\"]\nlatency = [5]"),
        rule("uops = 1"),
    ];
    let options = ["--mcpu=my.toml", "--format=json"];
    let results =
        ["i_0x0", "i_0x81"].map(|it| record("latency", &format!("ADDXrs X1 X1 X2 {it}"), 1.0));
    let all = parse(analyse_beside(&[("my.toml", &model.concat())], results.concat(), &options));
    let first = before.lines().count() + 2;
    let origin = |line| json!([{ "opcode": "ADDXrs", "model": "my.toml", "line": line }]);
    assert_eq!(column(&all["findings"], "rules"), json!([origin(first + 4), origin(first)]));
}

#[test]
fn a_record_runs_with_its_own_register_values() {
    let load = record("inverse_throughput", "LDRXui X2 X1 i_0x0", 0.5);
    assert_eq!(analyse(&load, &[]).status, 0);
    let astray = analyse(load.replace("X1=0x1000", "X1=0x7000000000"), &[]);
    assert_eq!(astray.status, 1);
    assert_mentions(&astray.out, &["Nothing was compared", "0x7000000000"]);
}

#[test]
fn a_model_agrees_with_its_own_records_on_every_target_and_in_every_mode() {
    let mut results = String::new();
    for (cpu, opcodes) in [
        ("cortex-a55", "LDRXpost,FCVTZSUXDr"),
        ("cortex-m55", "MVE_VFMAf32,t2LDRi12"),
        ("hexagonv73", "M2_mpyi,V6_vaddw"),
    ] {
        for mode in ["latency", "inverse_throughput", "uops"] {
            let options = ["--min-instructions=600", "--mcpu", cpu, "--mode", mode];
            results += &sim(&[&["exegesis", "--opcode-name", opcodes], &options[..]].concat()).out;
        }
    }
    let all = parse(analyse(results, &["--format=json"]));
    assert_eq!(all["skipped"], json!([]));
    assert!(all["findings"].as_array().unwrap().len() >= 18);
    assert!(all["findings"][0]["error_percent"].as_f64().unwrap().abs() < 1.0, "{all:#}");
}

#[test]
fn files_as_people_save_them_give_the_same() {
    let (plain, wanted) = (results(), analyse(results(), &[]).out);
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for variant in [
        plain.replace('\n', "\r\n").into_bytes(),
        plain.replace("---", "\u{feff}---").into_bytes(),
        plain.replace("...\n", "").into_bytes(),
        plain.replace("...\n", "...\n\n# The next run\n").into_bytes(),
        plain.replace("min_instructions", "num_repetitions").into_bytes(),
        utf16,
    ] {
        assert_eq!(analyse(variant, &[]).out, wanted);
    }
}

#[test]
fn the_ending_of_the_output_file_chooses_its_format() {
    let done = analyse(results(), &["--analysis-inconsistencies-output-file=out.html"]);
    assert_mentions(&done.out, &["<!doctype html>", "FMULDrr"]);
    assert_mentions(&done.err, &["the mean error is"]);
    assert_eq!(analyse(results(), &["--format=csv"]).out.lines().count(), 5);
}

#[test]
fn what_cannot_be_compared_names_the_cause() {
    let unknown = results().replace("neoverse-n1", "znver4");
    for (results, options, status, wanted) in [
        (unknown.as_str(), &[][..], 125, "--mcpu can name a model"),
        (&unknown, &["--mcpu=neoverse-n1"], 0, "on 4 measurements"),
        (&(results() + &unknown), &[], 0, "7 records for another CPU"),
        (&results(), &["--mcpu=cortex-m4"], 1, "cortex-m4 is not for aarch64"),
        (&record("latency", "ADDXrs X1 X1", 1.0), &[], 1, "has 4 operands, and not 2"),
        (&record("latency", "FADDDrr D1 D1 X2", 1.0), &[], 1, "cannot have the operand X2"),
        (&record("latency", "FADDDrr D1 D1 D2", 0.0), &[], 1, "with no measurement"),
        (&results().replace("value: 4,", "value: four,"), &[], 125, "line 30"),
        ("", &[], 125, "there is no record"),
        (&results(), &["--analysis-inconsistencies-output-file=in.yaml"], 125, "cannot write"),
    ] {
        let done = analyse(results, options);
        assert_eq!(done.status, status, "{wanted}: {}{}", done.out, done.err);
        assert_mentions(&(done.out + &done.err), &[wanted]);
    }
}
