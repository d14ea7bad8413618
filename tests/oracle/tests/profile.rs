//! Profiles, in `callgrind_annotate` and in Chromium, and of programs that need a compiler.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;
use tempfile::TempDir;

const SYSROOT: &str = "/usr/aarch64-linux-gnu";
const CHURN: &str = "void kernels::churn<200000>()";

/// `profile/guest.cc`, with its libraries and its threads.
static GUEST: LazyLock<Run> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let guest = folder.path().join("guest");
    let source = project_file("tests/oracle/tests/profile/guest.cc");
    let options = ["-O1", "-g", "-pthread", "-o"];
    succeed(Command::new("aarch64-linux-gnu-g++").args(options).arg(&guest).arg(source));
    Run::of(&["run", guest.to_str().unwrap(), "--sysroot", SYSROOT, "--cpu", "cortex-a55"])
});

/// The figures of a command, and its profile in every format.
struct Run {
    stats: Value,
    /// By ending.
    files: [(&'static str, String); 4],
}

impl Run {
    fn of(arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let endings = ["html", "callgrind", "folded", "json"];
        let path = |ending| folder.path().join(format!("out.{ending}"));
        let mut command = Command::new(&*SIM);
        command
            .current_dir(project_file(""))
            .args(arguments)
            .arg("--stats-json")
            .arg(path("stats"));
        for ending in endings {
            command.arg("--profile").arg(path(ending));
        }
        succeed(&mut command);
        let read = |ending| fs::read_to_string(path(ending)).unwrap();
        let stats = serde_json::from_str(&read("stats")).unwrap();
        Self { stats, files: endings.map(|ending| (ending, read(ending))) }
    }

    fn file(&self, ending: &str) -> &str {
        &self.files.iter().find(|file| file.0 == ending).unwrap().1
    }

    fn cycles(&self) -> u64 {
        self.stats["cycles"].as_u64().unwrap()
    }

    fn stacks(&self) -> impl Iterator<Item = (&str, u64)> {
        let lines = self.file("folded").lines().map(|line| line.rsplit_once(' ').unwrap());
        lines.map(|(stack, cycles)| (stack, cycles.parse().unwrap()))
    }

    /// What `callgrind_annotate` gives for an event: each count, with the rest of its line.
    fn annotated(&self, event: &str, options: &[&str]) -> Vec<(u64, String)> {
        let (folder, file) = saved("out.callgrind", self.file("callgrind"));
        let mut command = Command::new("callgrind_annotate");
        command.args(["--auto=no", "--threshold=100", "--show-percs=no"]).args(options);
        let output = command.arg(format!("--show={event}")).arg(file).current_dir(&folder).output();
        let output = output.expect("callgrind_annotate is in the package valgrind");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        let row = |line: &str| {
            let (count, rest) = line.trim().split_once(' ')?;
            Some((count.replace(',', "").parse().ok()?, rest.trim().to_owned()))
        };
        String::from_utf8(output.stdout).unwrap().lines().filter_map(row).collect()
    }

    /// What `profile/visitor.js` sees of the page.
    fn visit(&self) -> Value {
        let visitor = include_str!("profile/visitor.js");
        let page = format!("{}<script type=\"module\">{visitor}</script>", self.file("html"));
        let (folder, file) = saved("out.html", &page);
        let mut chromium = Command::new("chromium");
        chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
        chromium.args(["--disable-background-networking", "--disable-component-update"]);
        chromium.args(["--disable-sync", "--window-size=1400,1000", "--dump-dom"]);
        // It does not start as root otherwise.
        chromium.args((file.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        chromium.arg(format!("--user-data-dir={}/chromium", folder.path().display()));
        let document = succeed(chromium.arg(file));
        let json = &document[document.find('{').unwrap()..=document.rfind('}').unwrap()];
        let seen: Value = serde_json::from_str(json).unwrap();
        assert_eq!(seen["error"], Value::Null);
        seen
    }
}

fn saved(name: &str, text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    (folder, path)
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap().iter()
}

fn texts(array: &Value) -> Vec<&str> {
    items(array).map(|text| text.as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(array: &Value, wanted: &str) {
    assert!(texts(array).iter().any(|text| text.contains(wanted)), "no {wanted:?} in {array:#}");
}

/// The counts of a function. It has a row for each file that its code came from.
fn sum_for(rows: &[(u64, String)], name: &str) -> u64 {
    let is_its =
        |rest: &str| rest.contains(&format!(":{name} [")) || rest.ends_with(&format!(":{name}"));
    rows.iter().filter(|(_, rest)| is_its(rest)).map(|(count, _)| count).sum()
}

#[test]
fn callgrind_annotate_agrees_with_the_figures() {
    let runs = [
        Run::of(&["run", "examples/bottlenecks.elf"]),
        Run::of(&["run", "examples/cortex-m/helium.elf", "--function", "dot_helium"]),
        Run::of(&["run", "examples/hexagon/hvx.elf"]),
        Run::of(&["call", "tests/guests/call/thumb.o", "dot", "rand:64", "rand:64", "64"]),
    ];
    for run in runs.iter().chain([&*GUEST]) {
        for (event, field) in
            [("Cycles", "/cycles"), ("Instructions", "/instructions"), ("Issue", "/causes/issue")]
        {
            let rows = run.annotated(event, &[]);
            let total = run.stats.pointer(field).unwrap();
            assert_eq!((&rows[0].0.into(), rows[0].1.as_str()), (total, "PROGRAM TOTALS"));
            assert_eq!(rows[1..].iter().map(|row| row.0).sum::<u64>(), *total);
            for function in items(&run.stats["functions"]).take(3) {
                let Some(name) = function["name"].as_str() else { continue };
                assert_eq!(sum_for(&rows, name), *function.pointer(field).unwrap(), "{name}");
            }
        }
    }

    // With what it calls, a function takes what `--function` gives it.
    let alone = Run::of(&["run", "examples/bottlenecks.elf", "--function", "main"]);
    for (event, field) in [("Cycles", "cycles"), ("Instructions", "instructions")] {
        let rows = runs[0].annotated(event, &["--inclusive=yes"]);
        let main = rows.iter().find(|row| row.1.contains("bottlenecks.c:main")).unwrap();
        assert_eq!(main.0, alone.stats[field]);
    }
}

#[test]
fn stacks_survive_recursion_jumps_exceptions_signals_and_threads() {
    let run = &*GUEST;
    assert_eq!(run.stacks().map(|(_, cycles)| cycles).sum::<u64>(), run.cycles());
    let stack_of = |name: &str| {
        let mut stacks = run.stacks().filter(|(stack, _)| stack.ends_with(&format!(";{name}")));
        let (stack, _) = stacks.next().expect(name);
        assert_eq!(stacks.next(), None);
        stack
    };
    let main = stack_of("main");
    for name in ["jumper", "after_jump", "thrower", "after_throw", "after_signal", "recurse"] {
        assert_eq!(stack_of(name), format!("{main};{name}"));
    }
    let churn = "void kernels::churn<10>()";
    assert_eq!(stack_of(churn), format!("{main};recurse;{churn}"));
    assert!(stack_of("on_signal").starts_with(&format!("{main};[PLT of guest];")));
    assert!(!stack_of(CHURN).contains("main"));

    let trace: Value = serde_json::from_str(run.file("json")).unwrap();
    let named = |name| items(&trace["traceEvents"]).filter(move |event| event["name"] == name);
    assert_eq!(named("recurse").count(), 21);
    let workers: Vec<_> = named(CHURN).map(|slice| &slice["tid"]).collect();
    assert!(workers.len() == 2 && workers[0] != workers[1]);
    // The turns of each thread add up to its own count.
    for thread in items(&run.stats["threads"]) {
        let name = format!("thread {} ({})", thread["id"], thread["name"].as_str().unwrap());
        let turns = items(&trace["traceEvents"]).filter(|event| event["name"] == name);
        let cycles: u64 = turns.map(|turn| turn["args"]["cycles"].as_u64().unwrap()).sum();
        assert_eq!(cycles, thread["cycles"], "{name}");
    }
}

#[test]
fn unwinding_tables_give_the_functions_of_a_stripped_program() {
    let script = fs::read_to_string(project_file("examples/start/cortex-m.ld")).unwrap();
    let (folder, script) = saved("script.ld", &script.replace("/DISCARD/", ".ARM.exidx"));
    let firmware = format!(
        "--target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard -T {} \
        -Wl,--nmagic,--no-merge-exidx-entries examples/cortex-m/helium.c",
        script.display()
    );
    let linux = "--target=aarch64-linux-gnu -static -funwind-tables examples/bottlenecks.c";
    for options in [&firmware, linux] {
        // Paths of different lengths would move the stack.
        let [named, stripped] = ["complete", "stripped"].map(|name| folder.path().join(name));
        let mut clang = Command::new("clang-22");
        clang.args(["-O2", "-Iexamples", "-ffreestanding", "-nostdlib", "-fuse-ld=lld", "-o"]);
        succeed(clang.arg(&named).args(options.split(' ')).current_dir(project_file("")));
        succeed(Command::new("llvm-strip-22").arg(&named).arg("-o").arg(&stripped));
        let [named, stripped] = [named, stripped].map(|it| Run::of(&["run", it.to_str().unwrap()]));
        assert!(stripped.stacks().all(|(stack, _)| stack.starts_with("stripped+0x")));
        let shape = |run: &Run| {
            run.stacks()
                .map(|(stack, cycles)| (stack.split(';').count(), cycles))
                .collect::<Vec<_>>()
        };
        assert_eq!(shape(&stripped), shape(&named));
    }
}

#[test]
fn a_snippet_is_one_function_with_its_own_lines() {
    let (folder, file) = saved("chain.s", "# LLVM-EXEGESIS-DEFREG X0 1\nmul x0, x0, x0\nnop\n");
    let results = format!("--benchmarks-file={}/results", folder.path().display());
    let file = format!("--snippets-file={}", file.display());
    let run = Run::of(&["exegesis", "--mcpu=cortex-a55", "--mode=latency", &file, &results]);
    assert_eq!(run.stacks().collect::<Vec<_>>(), [("snippet", run.cycles())]);
    let rows = run.annotated("Cycles", &[]);
    assert_eq!((rows[1].0, rows[1].1.contains("chain.s:snippet")), (run.cycles(), true));
    assert!(run.file("html").contains(r#""2":"mul x0, x0, x0""#));
}

#[test]
fn the_page_shows_the_figures_and_answers_clicks() {
    let (run, seen) = (&*GUEST, GUEST.visit());
    assert_eq!(seen["title"], "guest on cortex-a55");
    let cycles = texts(&seen["figures"])[0].replace(',', "");
    assert!(cycles.starts_with(&format!("Cycles{}", run.cycles())), "{cycles}");
    let share = |cycles: &Value| cycles.as_f64().unwrap() / run.cycles() as f64;
    let is_near = |one: &Value, other: f64| (one.as_f64().unwrap() - other).abs() < 0.01;
    let causes = run.stats["causes"].as_object().unwrap().values();
    assert!(is_near(&seen["causes"][0], causes.map(share).fold(0.0, f64::max)));

    assert_eq!((&seen["bySelf"][0], &seen["opened"]), (&CHURN.into(), &CHURN.into()));
    assert!(texts(&seen["byTotal"])[..6].contains(&"worker"));
    let by_name = texts(&seen["byName"]);
    assert!(by_name.is_sorted() && seen["lastByName"].as_str() > by_name.last().copied());
    assert!(texts(&seen["filtered"]).iter().all(|name| name.contains("main")));
    assert_has(&seen["mainRelatives"], "thrower×1");
    assert!(is_near(&seen["boxShare"], share(&run.stats["functions"][0]["cycles"])));
    assert!(is_near(&seen["zoomedShare"], 1.0));

    assert_has(&seen["source"], "// </script><img src=x onerror=");
    assert_has(&seen["disassembly"], "in mix, inlined at guest.cc:19");
    assert_has(&seen["disassembly"], "400,000");
    assert_has(&seen["picked"], "sink = mix(sink);");
    assert_eq!(
        seen["verdicts"][0],
        run.stats["loops"][0]["limit"].as_str().unwrap().replace('`', "")
    );
    assert_has(&seen["gauges"], "front end");
    assert_has(&seen["stages"], "mul ");

    assert!(seen["light"].as_u64() > Some(200) && seen["dark"].as_u64() < Some(50));
    assert_eq!((&seen["foreign"], &seen["fetched"]), (&0.into(), &0.into()));
}

#[test]
fn the_page_shows_beats_lanes_and_packets() {
    let seen = Run::of(&["run", "examples/cortex-m/helium.elf", "--function", "main"]).visit();
    // 100 samples take 13 vectors of 8.
    assert_has(&seen["figures"], "Lanes active96.2%");
    assert_has(&seen["source"], "sum += a[i] * b[i];");
    assert!(seen["beats"].as_u64() > Some(0));

    let seen = Run::of(&["run", "examples/hexagon/hvx.elf"]).visit();
    assert_has(&seen["figures"], "Slots used");
    assert_has(&seen["stages"], "} :endloop0");
    let packets = texts(&seen["disassembly"]).iter().filter(|row| row.contains("{ ")).count();
    assert!(packets > 0 && seen["slots"] == packets);
}

/// Otherwise a report would show the wrong lines.
#[test]
fn the_examples_were_built_from_the_sources_beside_them() {
    let shell =
        |script| succeed(Command::new("sh").args(["-c", script]).current_dir(project_file("")));
    let sources = shell("find examples -name '*.[ch]' -exec md5sum {} +");
    let tables = shell("find examples -name '*.elf' -exec llvm-dwarfdump-22 --debug-line {} +");
    let values = |key| tables.lines().filter_map(move |line| line.trim().strip_prefix(key));
    let mut checked = 0;
    for (name, checksum) in values("name: ").zip(values("md5_checksum: ")) {
        let name = format!("/{}", name.trim_matches('"').rsplit('/').next().unwrap());
        if let Some(source) = sources.lines().find(|line| line.ends_with(&name)) {
            assert!(source.starts_with(checksum), "{name} has changed: run tools/build-guests");
            checked += 1;
        }
    }
    assert!(checked > 0);
}
