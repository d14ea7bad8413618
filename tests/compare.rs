//! `sim compare`, on two builds that differ by 10,000 dependent additions and on made-up figures.

use std::fs;
use std::process::Stdio;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};
use sim_test_support::binary::{Done, assert_mentions, assert_refused, command, sim};
use tempfile::TempDir;

const OLD: &str = "tests/guests/regions/chain.elf";
const NEW: &str = "tests/guests/regions/longer.elf";
const BEHAVIOUR: &str = "tests/guests/behaviour.elf";

fn compare(arguments: &[&str]) -> Done {
    sim(&[&["compare"], arguments].concat())
}

fn comparisons(arguments: &[&str]) -> Value {
    let done = compare(&[&["--json"], arguments].concat());
    assert_eq!(done.status, 0, "{}", done.err);
    serde_json::from_str::<Value>(&done.out).unwrap()["comparisons"].take()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// Saves the least that a run's figures can be, with `changes`.
    fn figures(&self, name: &str, changes: Value) -> String {
        let mut figures = json!({"schema": 1, "cpu": "cortex-m55", "instructions": 500,
            "cycles": 10_000, "stop": {"reason": "exit", "code": 0}});
        figures.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.write(name, figures.to_string())
    }
}

fn function(name: &str, issue: u64, data_miss: u64) -> Value {
    json!({"name": name, "cycles": issue + data_miss,
        "causes": {"issue": issue, "data_miss": data_miss}})
}

#[test]
fn two_builds_differ_in_the_function_and_the_cause_that_changed() {
    let comparison = &comparisons(&[OLD, NEW, "--cpu=cortex-a55"])[0];
    let instructions = |side: usize| comparison["sides"][side]["instructions"].as_u64().unwrap();
    assert_eq!(instructions(1) - instructions(0), 10_000);
    for (row, name) in [("functions", "chain"), ("regions", "work"), ("causes", "dependency")] {
        let first = &comparison[row][0];
        assert_eq!(first["name"], name);
        let change = first["changes"][0]["cycles"].as_i64().unwrap();
        assert!((9_800..10_200).contains(&change), "{row}: {change}");
    }
    assert_eq!(comparison["functions"][0]["changes"][0]["cause"], "dependency");
    for (rows, side) in [("functions", 0), ("functions", 1), ("causes", 0), ("causes", 1)] {
        let rows = comparison[rows].as_array().unwrap().iter();
        let sum: u64 = rows.map(|row| row["cycles"][side].as_u64().unwrap()).sum();
        assert_eq!(comparison["total"]["cycles"][side], sum);
    }

    let done = compare(&[OLD, NEW]);
    assert_eq!((done.status, done.err.as_str()), (0, ""));
    assert_mentions(&done.out, &["neoverse-v2", "longer.elf", "+10,000", "waiting for results"]);
    assert!(!done.out.contains("noise"));
}

#[test]
fn each_cpu_has_the_cycles_of_a_run_of_its_own() {
    let cpus = ["cortex-a53", "cortex-a76", "neoverse-v2"];
    let program = "examples/regions.elf";
    let option = format!("--cpu={}", cpus.join(","));
    let (across, each) = (comparisons(&[program, &option]), comparisons(&[OLD, NEW, &option]));
    let folder = Folder::new();
    for (index, cpu) in cpus.into_iter().enumerate() {
        let file = folder.path(cpu);
        sim(&["run", program, "--cpu", cpu, "--clear-env", "--stats-json", &file]);
        let alone: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        assert_eq!(across[0]["total"]["cycles"][index], alone["cycles"]);
        assert_eq!(across[0]["sides"][index]["label"], cpu);
        assert_eq!(each[index]["sides"][1]["cpu"], cpu);
        assert_eq!(each[index]["functions"][0]["name"], "chain");
    }
    assert_eq!(across[0]["doubts"], json!([]));
    assert_mentions(&compare(&[program, &option]).out, &["simulated time"]);
}

/// The guest's status is the number of its arguments and variables.
#[test]
fn guests_get_the_arguments_and_no_environment_but_what_is_given() {
    let status = |arguments: &[&str]| comparisons(arguments)[0]["sides"][1]["stop"]["code"].clone();
    assert_eq!(status(&[OLD, NEW]), 0);
    assert_eq!(status(&[OLD, NEW, "--env=A=1", "--", "-x", "y"]), 3);
    assert_mentions(&compare(&[OLD, NEW, "--", "x"]).err, &["every run exited with 1"]);
}

#[test]
fn calls_and_functions_can_be_compared() {
    let object = "tests/guests/regions/thumb.o";
    let call = comparisons(&[object, "--cpu=cortex-m4,cortex-m55", "--call=unmarked", "--", "-1"]);
    assert_eq!(call[0]["sides"][0]["instructions"], 7);
    let function = comparisons(&[OLD, NEW, "--function=chain"]);
    assert_eq!(function[0]["sides"][1]["instructions"], 1 + 1000 * 112 + 1);
}

#[test]
fn a_saved_baseline_gates_a_later_build() {
    let folder = Folder::new();
    let baseline = folder.path("baseline.json");
    let done = compare(&[OLD, "--save", &baseline]);
    assert_eq!((done.status, done.out.as_str(), done.err.as_str()), (0, "", ""));
    assert_eq!(comparisons(&[&baseline, OLD])[0]["total"]["changes"][0]["cycles"], 0);
    assert_eq!(
        comparisons(&[&baseline, NEW])[0]["functions"],
        comparisons(&[OLD, NEW])[0]["functions"]
    );
    for (files, limit, status, word) in [
        ([&*baseline, NEW], "2%", 1, "Regression"),
        ([&*baseline, NEW], "11%", 0, "Passed"),
        ([NEW, &*baseline], "0%", 0, "Passed"),
    ] {
        let done = compare(&[files[0], files[1], "--fail-above", limit]);
        assert_eq!(done.status, status);
        assert_mentions(&done.out, &[word]);
    }
    assert_refused(&["compare", &baseline, NEW, "--save", &baseline], &["being compared"]);
    assert_refused(&["compare", OLD, "--save", &folder.path("no/such")], &["cannot write"]);

    // Nobody reads the table.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut gate = command(&["compare", &baseline, NEW, "--fail-above=2%"]);
    assert_eq!(gate.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
}

#[test]
fn growth_of_exactly_the_threshold_passes() {
    let folder = Folder::new();
    let old = folder.figures("old", json!({}));
    for (cycles, limit, status) in [
        (10_200, "2%", 0),
        (10_201, "2%", 1),
        (10_029, "0.29%", 0),
        (10_030, "0.29%", 1),
        (10_000, "0", 0),
        (10_001, "0%", 1),
        (u64::MAX, "1000%", 1),
    ] {
        let new = folder.figures("new", json!({"cycles": cycles}));
        assert_eq!(compare(&[&old, &new, "--fail-above", limit]).status, status, "{cycles}");
    }
    for limit in ["2", "0.02", "-1%", "nan%", "%"] {
        let done = compare(&[&old, &old, &format!("--fail-above={limit}")]);
        assert_eq!(done.status, 2);
        assert_mentions(&done.err, &["like 2%"]);
    }
}

#[test]
fn functions_come_in_the_order_of_their_changes() {
    let folder = Folder::new();
    let old = [function("same", 9000, 0), function("slower", 50, 50), function("gone", 300, 0)];
    let new = [function("same", 9000, 0), function("slower", 10, 990), function("added", 20, 0)];
    let [old, new] = [("old", old), ("new", new)]
        .map(|(name, functions)| folder.figures(name, json!({"functions": functions})));
    let out = compare(&[&old, &new, "--top=3"]).out;
    let rows = out.lines().skip_while(|line| *line != "Functions").skip(1);
    assert_eq!(
        rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>(),
        [
            "slower 100 1,000 +900 +900.0% data cache misses +940",
            "gone 300 - -300 gone issuing instructions -300",
            "added - 20 +20 new issuing instructions +20",
            "[1 more] 9,000 9,000 0 0%",
        ]
    );
}

#[test]
fn figures_of_other_work_are_shown_with_a_warning_and_pass_no_gate() {
    let folder = Folder::new();
    let usual = folder.figures("usual", json!({}));
    let region = |entries| json!({"scope": {"regions": [{"name": "a", "entries": 1}, {"name": "b", "entries": entries}]}});
    let both = folder.figures("both", region(1));
    let cases = [
        (&usual, json!({"cpu": "cortex-m4"}), "ran on cortex-m4"),
        (&usual, json!({"busy_threads": true}), "with busy threads"),
        (&usual, json!({"scope": {"functions": ["f"], "calls": 1}}), "covers calls of f"),
        (&usual, json!({"scope": {"functions": ["f"], "calls": 0}}), "never made calls of f"),
        (&usual, region(1), "covers the regions a, b"),
        (&both, region(0), "never ran the region b"),
        (&usual, json!({"call": {"function": "f", "warm_ups": 0}}), "one cold call of f"),
        (&usual, json!({"stop": {"reason": "limit", "code": 124}}), "did not run to its end"),
        (&usual, json!({"stop": {"reason": "exit", "code": 3}}), "exited with 3"),
        (&usual, json!({"cycles": 0}), "spent no cycles"),
    ];
    for (other, changes, words) in cases {
        let odd = folder.figures("odd", changes);
        for [old, new] in [[other, &odd], [&odd, other]] {
            let (shown, gated) = (compare(&[old, new]), compare(&[old, new, "--fail-above=50%"]));
            assert_eq!((shown.status, gated.status), (0, 125), "{words}");
            assert_mentions(&shown.err, &[words]);
            assert_mentions(&gated.out, &["Not judged"]);
        }
    }
    let done = compare(&[&usual, OLD, "--fail-above=1000000%", "--ignore-markers", "--markdown"]);
    assert_eq!(done.status, 125);
    assert_mentions(&done.out, &["Not judged", "ran on cortex-m55", "ran on neoverse-v2"]);
}

#[test]
fn a_run_that_faults_or_is_cut_short_is_no_result() {
    let folder = Folder::new();
    let done = compare(&[OLD, NEW, "--max-cycles=5000", "--fail-above=50%"]);
    assert_eq!(done.status, 124);
    assert_mentions(&done.err, &["longer.elf did not run to its end: the cycle limit"]);

    let baseline = folder.path("baseline.json");
    assert_eq!(compare(&[OLD, "--max-cycles=5000", "--save", &baseline]).status, 125);
    assert!(!fs::exists(baseline).unwrap());

    let on_two = ["compare", BEHAVIOUR, "--cpu=cortex-a55,cortex-a53", "--", "sdot"];
    assert_refused(&on_two, &["behaviour.elf on cortex-a53", "fault", "dotprod"]);
    assert_refused(&["compare", OLD, NEW, "--function=chian"], &["chain.elf", "did you mean"]);
    assert_refused(&["compare", OLD, "--cpu=cortex-a55,cortex-a5x"], &["unknown CPU"]);
}

#[test]
fn a_file_that_is_no_baseline_is_refused_with_the_cause() {
    let folder = Folder::new();
    for (changes, words) in [
        (json!({"schema": 2, "cpu": {}}), "has schema 2, and this sim reads schema 1"),
        (json!({"cycles": null}), "--no-timing"),
        (json!({"cycles": "10,000"}), "\"10,000\""),
        (json!({"stop": {"reason": "fault", "message": "bad address"}}), "fault: bad address"),
        (json!({"stop": {"reason": "interrupted"}}), "interrupted"),
        (json!({"stop": {"reason": "boredom"}}), "\"boredom\""),
    ] {
        assert_refused(&["compare", &folder.figures("odd", changes), OLD], &["odd: ", words]);
    }
    for (text, words) in [
        ("", "is empty"),
        ("Hello\n{}", "neither an ELF file nor JSON"),
        ("{\"schema\": 1,\n\"cpu", "line 2"),
        ("[]", "has no \"schema\""),
        ("{\"schema\": 1}", "missing field `cpu`"),
    ] {
        assert_refused(&["compare", &folder.write("odd", text), OLD], &["odd: ", words]);
    }
    assert_refused(&["compare", "missing.json", OLD], &["missing.json", "No such file"]);
    assert_refused(&["compare", "examples", OLD], &["examples", "directory"]);
}

#[test]
fn a_baseline_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let path = folder.path("baseline.json");
    compare(&[OLD, "--save", &path]);
    let (text, wanted) = (fs::read_to_string(&path).unwrap(), compare(&[&path, NEW]).out);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let extra = text.replace("\"cycles\"", "\"later\": [{}], \"cycles\"");
    let mut sparse: Value = serde_json::from_str(&text).unwrap();
    let optional = ["host", "ipc", "clock_hz", "caches", "loops", "threads", "child_processes"];
    sparse.as_object_mut().unwrap().retain(|key, _| !optional.contains(&key.as_str()));
    for bytes in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into_bytes(),
        extra.into_bytes(),
        sparse.to_string().into_bytes(),
    ] {
        let done = compare(&[&folder.write("baseline.json", bytes), NEW]);
        assert_eq!((&done.out, done.err.as_str()), (&wanted, ""));
    }
}

#[test]
fn options_that_cannot_apply_are_usage_errors() {
    let folder = Folder::new();
    let saved = folder.figures("saved", json!({}));
    for (arguments, words) in [
        (&[OLD][..], "give two files"),
        (&[&saved, &saved, "--function=f"], "nothing runs"),
        (&[&saved, OLD, "--cpu=cortex-a53,cortex-a55"], "one name"),
        (&[OLD, &saved, "--save=-"], "must be a program"),
        (&[OLD, "--save=-", "--fail-above=1%"], "needs a baseline"),
    ] {
        let done = compare(arguments);
        assert_eq!(done.status, 2);
        assert_mentions(&done.err, &[words]);
    }
}

#[test]
fn names_stay_text() {
    let names = ["operator|", "f<b>(*a*, [x](y))", "`a``b", "<img src=x> &amp; @me", "a\x1b[2J\nb"];
    let folder = Folder::new();
    let file = folder.figures(
        "<i>_a|b_",
        json!({"functions": names.map(|name| function(name, 1, 0)), "cpu": "<b>*cpu*",
            "child_processes": 1, "causes": {"<u>|![a](b)": 5}}),
    );
    assert!(!compare(&[&file, &file]).out.contains('\x1b'));

    let markdown = compare(&[&file, &file, "--markdown", "--fail-above=1%"]).out;
    let (mut texts, mut text) = (Vec::new(), String::new());
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::TableCell | TagEnd::Heading(_) | TagEnd::Paragraph) => {
                texts.push(std::mem::take(&mut text));
            }
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Emphasis | Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{event:?} in:\n{markdown}")
            }
            _ => {}
        }
    }
    let others = ["<i>_a|b_", "<u>|![a](b)", "Cycles of the whole run on <b>*cpu*"];
    for name in names.into_iter().chain(others) {
        let name = name.replace(char::is_control, "\u{fffd}");
        assert!(texts.contains(&name), "no {name:?} in {texts:?}");
    }
}
