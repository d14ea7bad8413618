//! `sim cpus` has the evidence of `docs/accuracy.md`, and a report on a core without any says so.

use std::fs;
use std::process::Command;

use serde_json::Value;
use sim_iss::Cpu;
use sim_test_support::binary::{assert_mentions, sim};
use sim_test_support::project_file;

const PROGRAM: &str = "tests/guests/traced.elf";
const CALL: [&str; 6] = ["call", "tests/guests/memory.elf", "branches", "1", "0", "--cpu"];

/// Each number before a percent sign, without a sign of its own.
fn percentages(text: &str) -> Vec<&str> {
    let before = text.match_indices('%').map(|(at, _)| &text[..at]);
    let numbers =
        before.filter_map(|it| it.rsplit(|c: char| !c.is_ascii_digit() && c != '.').next());
    numbers.filter(|it| !it.is_empty()).collect()
}

#[test]
fn the_evidence_of_each_model_is_that_of_its_rows_in_the_manual() {
    let page = fs::read_to_string(project_file("docs/accuracy.md")).unwrap();
    let listed: Vec<Value> = serde_json::from_str(&sim(&["cpus", "--json"]).out).unwrap();
    let mut wrong = Vec::new();
    for cpu in &listed {
        let (name, evidence) = (cpu["name"].as_str().unwrap(), cpu["evidence"].as_str());
        let rows = page.lines().filter(|line| line.starts_with(&format!("| `{name}` |")));
        let documented: Vec<_> = rows.flat_map(percentages).collect();
        let claimed = percentages(evidence.unwrap_or_default());
        if claimed.is_empty() != documented.is_empty()
            || claimed.iter().any(|it| !documented.contains(it))
        {
            wrong.push(format!("{name} claims {claimed:?}, and its rows have {documented:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_form_of_the_list_has_the_evidence() {
    let list = sim(&["cpus"]).out.split_whitespace().collect::<Vec<_>>().join(" ");
    for cpu in Cpu::names().map(|name| Cpu::named(name).unwrap()) {
        assert_mentions(&list, &[cpu.name(), cpu.evidence().unwrap_or_default()]);
    }
    let n1 = Cpu::named("neoverse-n1").unwrap();
    for arguments in [&["cpus", "neoverse-n1"][..], &["cpus", "neoverse-n1", "--json"]] {
        let done = sim(arguments);
        assert_mentions(&done.out, &[n1.evidence().unwrap()]);
        assert_eq!(done.err, "");
    }
    assert_mentions(&sim(&["cpus", "kryo"]).err, &["no error against silicon is known for kryo"]);
}

/// How many lines of each report on a CPU have these words.
fn mentions(cpu: &str, words: &str) -> [usize; 6] {
    let reports: [&[&str]; 6] = [
        &["run", PROGRAM, "--stats", "--cpu", cpu],
        &[&CALL[..], &[cpu]].concat(),
        &[&CALL[..], &[cpu, "--stats"]].concat(),
        &["compare", PROGRAM, PROGRAM, "--cpu", cpu],
        &["exegesis", "--mode=latency", "--opcode-name=ADDXri", "--format=table", "--mcpu", cpu],
        &["cpus", cpu],
    ];
    reports.map(sim).map(|done| (done.out + &done.err).matches(words).count())
}

#[test]
fn a_report_says_once_that_its_core_has_no_evidence() {
    assert_eq!(mentions("kryo", "no error against silicon is known for kryo\n"), [1; 6]);
    assert_eq!(mentions("grace", "known for grace, which is timed as neoverse-v2\n"), [1; 6]);
    assert_eq!(mentions("neoverse-n1", "no error against"), [0; 6]);
    let untimed = sim(&["run", PROGRAM, "--stats", "--no-timing", "--cpu", "kryo"]);
    assert!(!untimed.err.contains("silicon"), "{}", untimed.err);
    // Its evidence is that it follows a manual.
    assert!(Cpu::named("hexagonv73").unwrap().caveat().is_some());
}

#[test]
fn the_page_of_a_profile_has_the_same_line() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("out.html");
    sim(&["run", PROGRAM, "--cpu", "kryo", "--profile", page.to_str().unwrap()]);
    let wanted = ["no error against silicon is known for kryo", "stats.caveat"];
    assert_mentions(&fs::read_to_string(page).unwrap(), &wanted);
}

#[test]
fn a_file_keeps_its_evidence_until_its_timing_is_edited() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.toml");
    let n1 = Cpu::named("neoverse-n1").unwrap();
    let load = |text: &str| {
        fs::write(&path, text).unwrap();
        Cpu::from_file(&path).unwrap()
    };
    let rename = |text: &str| text.replace("name = \"neoverse-n1\"", "name = \"mine\"");
    let copy = load(&rename(&format!("# Mine.\n{}", n1.toml())).replace('\n', "\r\n"));
    assert_eq!((copy.name(), copy.evidence(), copy.caveat()), ("mine", n1.evidence(), None));

    let edited = format!("{}\n[[rule]]\nopcodes = \"ADDXri\"\nlatency = [2]\n", n1.toml());
    let reworded = edited.replace(n1.evidence().unwrap(), "2.5% on 100 of my timings");
    for text in [&edited, &rename(&edited), &reworded] {
        assert_eq!(load(text).evidence(), None);
    }
    let stale = "my.toml differs from neoverse-n1, whose evidence does not apply to it\n";
    assert_eq!(mentions(path.to_str().unwrap(), stale), [1; 6]);

    let own = load(&rename(&reworded));
    assert_eq!((own.evidence(), own.caveat()), (Some("2.5% on 100 of my timings"), None));
}

#[test]
fn the_plot_is_that_of_the_table() {
    let drawn = Command::new(project_file("tools/plot-accuracy")).output().unwrap().stdout;
    let stored = fs::read(project_file("docs/accuracy.svg")).unwrap();
    assert!(drawn == stored, "run `tools/plot-accuracy > docs/accuracy.svg`");
}
