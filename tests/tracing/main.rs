//! `--trace` and `--timeline`, end to end, on each kind of pipeline.

mod timeline;
mod trace;

use std::fs;
use std::process::Stdio;

use serde_json::Value;
use sim_test_support::binary::{self, Done};
use sim_test_support::project_file;

/// A call of `dot` on each kind of pipeline.
const DOTS: [&str; 4] = [
    "call tests/guests/call/aarch64.o dot rand:64 rand:64 64 --cpu cortex-a55",
    "call tests/guests/call/aarch64.o dot rand:64 rand:64 64 --cpu neoverse-v2",
    "call tests/guests/call/thumb.o dot rand:64 rand:64 64 --cpu cortex-m55",
    "call tests/guests/call/hexagon.o dot rand:64 rand:64 64",
];

/// Whole programs, and parts of them: with threads, interrupts, faults, sleep and limits.
const RUNS: [&str; 12] = [
    "run tests/guests/traced.elf --cpu cortex-a55",
    "run tests/guests/traced.elf --cpu neoverse-v2",
    "run tests/guests/traced.elf --cpu neoverse-n1 --function work",
    "run tests/guests/behaviour.elf null",
    "run examples/bottlenecks.elf --max-cycles 5000",
    "run tests/guests/firmware/m55.elf counters",
    "run tests/guests/firmware/m55.elf sleep --max-instructions 5000",
    "run tests/guests/firmware/m55.elf sleep --max-instructions 9000 --function count",
    "run tests/guests/firmware/m4.elf compared --max-instructions 20000",
    "run examples/cortex-m/helium.elf --max-instructions 5000",
    "run examples/hexagon/hvx.elf --max-instructions 9001",
    "run examples/hexagon/hvx.elf --max-instructions 5000 --busy-threads",
];

struct Outcome {
    done: Done,
    /// Without what depends on the host, or on where the run was sampled.
    stats: Value,
    folder: tempfile::TempDir,
}

impl Outcome {
    #[track_caller]
    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).expect(&self.done.err)
    }
}

/// Runs a command line in an empty folder. Its second word is a file of the project.
fn simulate(line: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let words: Vec<_> = line.split(' ').collect();
    let mut command = binary::command(&words[..1]);
    command.arg(project_file(words[1])).args(&words[2..]).args(["--stats-json", "stats.json"]);
    let done = Done::of(command.current_dir(&folder).env_clear().stdin(Stdio::null()));
    let mut outcome = Outcome { done, stats: Value::Null, folder };
    outcome.stats = serde_json::from_str(&outcome.file("stats.json")).unwrap();
    outcome.stats["host"].take();
    outcome.stats["loops"].take();
    if !outcome.stats["scope"].is_null() {
        // A fetch across the border of a call counts on the side where the run was cut.
        outcome.stats["caches"].take();
    }
    outcome
}

/// Runs it with more options, which must change neither the figures nor what the guest does.
#[track_caller]
fn simulate_with(line: &str, options: &str) -> Outcome {
    let (plain, outcome) = (simulate(line), simulate(&format!("{line} {options}")));
    assert_eq!(plain.stats, outcome.stats, "{line} {options}");
    assert_eq!((plain.done.status, &plain.done.out), (outcome.done.status, &outcome.done.out));
    outcome
}

/// Instructions, or packets if there are any.
fn retired(stats: &Value) -> u64 {
    stats["packets"].as_u64().or(stats["instructions"].as_u64()).unwrap()
}

#[track_caller]
fn assert_usage_error(line: &str, wanted: &[&str]) {
    let done = binary::sim(&line.split(' ').collect::<Vec<_>>());
    assert_eq!((done.status, done.out.as_str()), (2, ""), "{line}: {}", done.err);
    binary::assert_mentions(&done.err, wanted);
}
