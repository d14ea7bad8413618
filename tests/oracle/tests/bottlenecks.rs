//! Loops that are built to be limited by one cause, whose sources are in `bottlenecks/`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use sim_iss::stats::Loop;
use sim_iss::{Board, Call, Cpu, Machine, Stats, Stop};
use sim_test_support::binary::{Done, command};
use sim_test_support::project_file;

/// An assembled source.
struct Loops {
    name: &'static str,
    source: String,
    folder: tempfile::TempDir,
}

impl Loops {
    fn assemble(name: &'static str, target: &str) -> Self {
        let path = project_file(&format!("tests/oracle/tests/bottlenecks/{name}"));
        let folder = tempfile::tempdir().unwrap();
        let mut clang = Command::new("clang-22");
        clang.args(target.split(' ')).args(["-g", "-c"]).arg(&path);
        assert!(clang.arg("-o").arg(folder.path().join("loops.o")).status().unwrap().success());
        Self { name, source: fs::read_to_string(path).unwrap(), folder }
    }

    /// The place of the function's line that says "here".
    fn here(&self, function: &str) -> String {
        let starts = [format!("{function}:"), format!("function {function},")];
        let is_before = |(line, _): &(&str, _)| !starts.iter().any(|it| line.starts_with(it));
        let mut lines = self.source.lines().zip(1..).skip_while(is_before);
        format!("{}:{}", self.name, lines.find(|(line, _)| line.ends_with("// here")).unwrap().1)
    }

    fn run(&self, cpu: &str, board: Option<&Path>, function: &str, buffer: &str) -> Stats {
        let call = Call::new(function).args([buffer.parse().unwrap()]);
        let builder = Machine::builder(self.folder.path().join("loops.o")).call(call);
        let boards = board.map(|path| Board::from_file(path).unwrap()).into_iter();
        let builder = boards.fold(builder.cpu(Cpu::named(cpu).unwrap()), sim_iss::Builder::board);
        let mut machine = builder.build().unwrap();
        assert_eq!(machine.run(), Stop::Exit(0), "{function} on {cpu}");
        machine.stats()
    }

    /// The function is called after the cause that its first finding must have.
    fn check(&self, cpu: &str, board: Option<&Path>, cause: &str, buffer: &str) -> Loop {
        let hot = self.run(cpu, board, cause, buffer).loops.swap_remove(0);
        // Out of order, a split only adds a cycle to the load's own latency.
        let rank = usize::from(cpu == "neoverse-v2" && cause == "unaligned");
        let (first, here) = (&hot.findings[rank], self.here(cause));
        // In order, a slow load holds up what needs it.
        let is_passed_on = cpu == "cortex-a55" && cause == "data_miss";
        let guilty = if is_passed_on { first.other.as_ref().unwrap() } else { &first.at };
        assert_eq!((first.cause, &guilty.place), (cause, &here), "{cpu}: {:#?}", hot.findings);
        assert!(first.text.contains(&here), "{cpu}: {first:#?}");
        hot
    }
}

const BUFFER: &str = "rand:8M";

fn check_aarch64(cpu: &str) {
    let loops = Loops::assemble("aarch64.s", "--target=aarch64-linux-gnu");
    for (cause, resource) in [
        ("dependency", Some("chain")),
        ("pipe", Some("pipe")),
        ("mispredict", Some("mispredictions")),
        ("instruction_miss", Some("front_end")),
        ("data_miss", Some("memory")),
        ("store_forwarding", None),
        ("unaligned", None),
        ("barrier", None),
    ] {
        let hot = loops.check(cpu, None, cause, BUFFER);
        assert!(resource.is_none_or(|it| it == hot.bounds[0].resource), "{hot:#?}");
    }
    let hot = &loops.run(cpu, None, "front_end", BUFFER).loops[0];
    assert_eq!((hot.bounds[0].resource, &hot.head.place), ("front_end", &loops.here("front_end")));
    assert_eq!((hot.passes, hot.entries, hot.instructions_per_pass), (4000, 1, 62.0));
}

#[test]
fn each_cause_is_named_in_order() {
    check_aarch64("cortex-a55");
}

#[test]
fn each_cause_is_named_out_of_order() {
    check_aarch64("neoverse-v2");
}

#[test]
fn each_cause_is_named_on_a_microcontroller() {
    let loops =
        Loops::assemble("thumb.s", "--target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard");
    for cause in ["issue", "dependency", "unaligned", "barrier", "bank_conflict"] {
        loops.check("cortex-m55", None, cause, "rand:1K");
    }
    let hot = loops.check("cortex-m55", None, "pipe", "rand:1K");
    let sentence = format!("two loads in a row at {} cannot overlap; 1 of", loops.here("pipe"));
    assert!(hot.findings[0].text.starts_with(&sentence), "{hot:#?}");
    loops.check("cortex-m55", None, "data_miss", "rand:2M");
    loops.check("cortex-m7", None, "mispredict", "rand:64K");
    loops.check("cortex-m4", None, "taken_branch", "rand:1K");

    // Entry and return are charged to the handler.
    let handler = &loops.run("cortex-m55", None, "exception", "rand:1K").functions[0];
    assert_eq!(handler.name.as_deref(), Some("handler"));
    assert!(2 * handler.causes.exception > handler.cycles, "{handler:?}");

    let board = loops.folder.path().join("board.toml");
    for (cause, cached) in [("wait_state", false), ("instruction_miss", true)] {
        let regions = format!(
            "schema = 1\nname = 'slow'\ninterrupts = 8\n\
             [[region]]\nname = 'flash'\nstart = 0\nsize = '1MiB'\nkind = 'rom'\n\
             wait_states = 5\ncached = {cached}\n\
             [[region]]\nname = 'ram'\nstart = 0x2000_0000\nsize = '128KiB'\ntcm = true\n"
        );
        fs::write(&board, regions).unwrap();
        loops.check("cortex-m55", Some(&board), cause, "rand:1K");
    }
}

#[test]
fn each_cause_is_named_on_hexagon() {
    let loops = Loops::assemble("hexagon.s", "--target=hexagon-unknown-elf -mv73 -mhvx");
    for cause in [
        "dependency",
        "early_read",
        "pipe",
        "mispredict",
        "instruction_miss",
        "data_miss",
        "store_forwarding",
        "barrier",
        "taken_branch",
        "bank_conflict",
    ] {
        loops.check("hexagonv73", None, cause, BUFFER);
    }
    let hot = &loops.run("hexagonv73", None, "front_end", BUFFER).loops[0];
    assert_eq!((hot.bounds[0].resource, &hot.head.place), ("front_end", &loops.here("front_end")));
}

/// The latencies are those of Arm's guide to Neoverse V2: 3 for `FMUL` and 2 for `FADD`.
#[test]
fn a_snippets_copies_are_passes_through_its_lines() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chain.s");
    let text = "# LLVM-EXEGESIS-DEFREG D0 1\nfmul d1, d0, d0\nmov x1, #1\nfadd d0, d1, d1\n";
    fs::write(&path, text).unwrap();
    for repetition in ["duplicate", "loop"] {
        let mut sim = command(&["exegesis", "--mode=latency", "--repetition-mode", repetition]);
        sim.args(["--min-instructions=3000", "--format=json", "--stats-json=stats.json"]);
        let done = Done::of(sim.arg("--snippets-file").arg(&path).current_dir(&folder));
        let results: Value = serde_json::from_str(&done.out).expect(&done.err);
        let stats = fs::read(folder.path().join("stats.json")).unwrap();
        let stats: Value = serde_json::from_slice(&stats).unwrap();
        assert_eq!(stats["stop"], json!({"reason": "exit", "code": 0}));

        let pass = results["records"][0]["measurements"][0]["per_snippet_value"].as_f64().unwrap();
        assert_eq!(stats["cycles"], (1000.0 * pass).round() as u64);
        let (hot, chain) = (&stats["loops"][0], &stats["loops"][0]["bounds"][0]);
        assert_eq!((&hot["function"], &hot["passes"]), (&json!("snippet"), &json!(1000)));
        let cycles = chain["cycles"].as_f64().unwrap();
        assert_eq!((&chain["resource"], cycles.round()), (&json!("chain"), 5.0));
        let places = chain["instructions"].as_array().unwrap().iter().map(|it| &it["place"]);
        assert_eq!(places.collect::<Vec<_>>(), ["chain.s:2", "chain.s:4"]);
    }
}
