//! `--trace`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use sim_test_support::binary::{assert_mentions, assert_refused, command, sim};
use sim_test_support::project_file;

use crate::{DOTS, Outcome, RUNS, assert_usage_error, retired, simulate, simulate_with};

#[derive(Debug)]
pub struct Line {
    pub cycle: u64,
    thread: u64,
    pub place: String,
    pub text: String,
    charges: Vec<(String, u64)>,
    writes: Vec<String>,
}

impl Line {
    pub fn is_instruction(&self) -> bool {
        !self.text.starts_with('(')
    }

    pub fn charged(&self) -> u64 {
        self.charges.iter().map(|(_, cycles)| cycles).sum()
    }
}

pub fn lines(outcome: &Outcome) -> Vec<Line> {
    let text = outcome.file("trace");
    let mut rows = text.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    assert_eq!(header[..6], ["cycle", "thread", "address", "place", "instruction", "charges"]);
    let charge = |text: &str| {
        let (cause, cycles) = text.split_once('=').unwrap();
        (cause.to_owned(), cycles.parse().unwrap())
    };
    let line = |row: Vec<&str>| {
        assert_eq!(row.len(), header.len(), "{row:?}");
        Line {
            cycle: row[0].parse().unwrap(),
            thread: row[1].parse().unwrap(),
            place: row[3].into(),
            text: row[4].into(),
            charges: row[5].split_whitespace().map(charge).collect(),
            writes: row.get(6).unwrap_or(&"").split_whitespace().map(Into::into).collect(),
        }
    };
    rows.map(line).collect()
}

fn trace(line: &str) -> Vec<Line> {
    lines(&simulate(&format!("{line} --trace trace --trace-writes")))
}

#[test]
fn the_charges_add_up_to_the_figures_which_stay_as_they_were() {
    for line in DOTS.iter().chain(&RUNS) {
        for options in ["--trace trace", "--trace trace --trace-writes"] {
            let outcome = simulate_with(line, options);
            let (lines, stats) = (lines(&outcome), &outcome.stats);
            let instructions = lines.iter().filter(|line| line.is_instruction()).count();
            assert_eq!(instructions as u64, retired(stats), "{line}");
            assert!(lines.iter().all(|line| line.text != "<unknown>"), "{line}");
            for (cause, total) in stats["causes"].as_object().unwrap() {
                let charges = lines.iter().flat_map(|line| &line.charges);
                let sum: u64 = charges.filter(|it| it.0 == *cause).map(|it| it.1).sum();
                assert_eq!(*total, sum, "{line}: {cause}");
            }
            if stats["scope"].is_null() {
                let mut sum = 0;
                for each in &lines {
                    sum += each.charged();
                    assert_eq!(each.cycle, sum, "{line}: {each:?}");
                }
            }
        }
    }
}

#[test]
fn without_timing_the_same_instructions_have_a_cycle_each() {
    let faults = "run tests/guests/firmware/m55.elf lockup";
    for line in DOTS.iter().chain(&[RUNS[2], faults]) {
        let outcome = simulate_with(&format!("{line} --no-timing"), "--trace trace");
        let (untimed, mut timed) = (lines(&outcome), trace(line));
        timed.retain(Line::is_instruction);
        assert!(untimed.iter().map(|it| &it.text).eq(timed.iter().map(|it| &it.text)), "{line}");
        assert!(untimed.iter().all(|line| line.charges.is_empty()));
        if outcome.stats["scope"].is_null() {
            assert!(untimed.iter().map(|line| line.cycle).eq(1..=retired(&outcome.stats)));
        }
    }
}

#[test]
fn each_thread_has_the_cycles_that_the_figures_give_it() {
    let outcome = simulate(&format!("{} --trace trace", RUNS[0]));
    let mut traced = BTreeMap::new();
    for line in lines(&outcome) {
        *traced.entry(line.thread).or_default() += line.charged();
    }
    let threads = outcome.stats["threads"].as_array().unwrap().iter();
    let wanted = threads.map(|it| (it["id"].as_u64().unwrap(), it["cycles"].as_u64().unwrap()));
    assert_eq!((traced.len(), traced), (2, wanted.collect()));
}

#[test]
fn a_function_has_only_its_own_calls() {
    let lines = trace("run tests/guests/traced.elf --function chain");
    // Two threads call it five times each.
    let places = (0..60).map(|n| format!("chain+{:#x}", 4 * (n % 6)));
    assert!(places.eq(lines.iter().map(|line| line.place.clone())));
    assert_eq!(lines[1].text, "fmov d3, #1.00000000");
    assert_eq!(lines[2].writes, ["x9=0000000000001234"]);
    assert!(lines[3].writes[0].ends_with(&format!("]={:032x}", 0x1234)), "{:?}", lines[3]);
}

#[test]
fn registers_and_memory_are_shown_where_they_are_written() {
    for (file, register) in
        [("aarch64", "x8=0000000000000001"), ("thumb", "r2=00000001"), ("hexagon", "r2=00000001")]
    {
        let call = format!("call tests/guests/call/{file}.o");
        let buffer = &simulate(&format!("{call} address buf:8")).stats["call"]["returned"]["word"];
        let store = format!("[{:x}]=01", buffer.as_u64().unwrap() + 3);
        let lines = trace(&format!("{call} put buf:8 3"));
        assert_eq!(lines[0].writes[0], register);
        let storing: Vec<_> = lines.iter().filter(|line| line.writes.contains(&store)).collect();
        assert!(
            matches!(storing[..], [it] if it.text.contains("strb") || it.text.contains("memb"))
        );
    }
}

#[test]
fn what_the_system_writes_is_no_instructions() {
    // `write` returns the three bytes, and then the one of the line break.
    let lines = trace("run tests/guests/behaviour.elf echo abc");
    let after_calls = lines.array_windows().filter(|[call, _]| call.text.starts_with("svc"));
    let results: Vec<_> = after_calls.map(|[_, it]| (&*it.text, it.writes.join(" "))).collect();
    assert_eq!(results[0], ("(system)", format!("x0={:016x}", 3)));

    // The handler starts with `mov r1, lr`, and SysTick is exception 15.
    let lines = trace(RUNS[6]);
    let first = lines.iter().position(|line| line.text == "(exception)").unwrap();
    let (entry, next) = (&lines[first], &lines[first + 1]);
    assert!(entry.writes.iter().any(|it| it.starts_with("xpsr=") && it.ends_with("00f")));
    assert!(entry.writes.contains(&"lr=fffffff9".into()), "{entry:?}");
    assert_eq!((&*entry.place, &*next.text), ("entry+0x0", "mov r1, lr"));
    assert_eq!(next.writes, ["r1=fffffff9"]);
    assert!(lines.iter().any(|line| line.writes.contains(&"[e000e014]=????????".into())));
}

#[test]
fn the_text_is_that_which_ran() {
    // The guest writes each of these over the one before.
    let lines = trace("run tests/guests/behaviour.elf rewrite");
    let generated = lines.iter().filter(|line| line.place.is_empty() && line.is_instruction());
    let moves = generated.map(|line| &line.text).filter(|text| text.starts_with("mov"));
    let number = |text: &String| {
        let digits = text.strip_prefix("mov w0, #").unwrap();
        digits.strip_prefix("0x").map_or(digits.parse(), |hex| u32::from_str_radix(hex, 16))
    };
    assert!(moves.map(|text| number(text).unwrap()).eq(1..=10));

    let lines = trace("call tests/guests/call/thumb.o call_helper 0");
    let mnemonics: Vec<_> = lines.iter().map(|it| it.text.split(' ').next().unwrap()).collect();
    assert_eq!(mnemonics, ["cmp", "itt", "moveq.w", "bxeq"]);
}

#[test]
fn a_call_is_traced_once_even_if_its_warm_up_fails() {
    let lines = trace("call tests/guests/call/aarch64.o put buf:8 3 --warm-ups 3");
    assert!(lines.iter().map(|line| &line.place).eq(["put+0x0", "put+0x4", "put+0x8"]));
    let outcome = simulate_with("call tests/guests/call/aarch64.o put 0 3", "--trace trace");
    assert_eq!(outcome.done.status, 139);
    assert!(self::lines(&outcome).iter().map(|line| &line.place).eq(["put+0x0"]));
}

#[test]
fn names_from_the_guest_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let (program, path) = (folder.path().join("odd.elf"), folder.path().join("trace"));
    let mut bytes = fs::read(project_file("tests/guests/traced.elf")).unwrap();
    while let Some(at) = bytes.windows(6).position(|it| it == b"chain\0") {
        bytes[at..at + 5].copy_from_slice(b"c\t\n\x1bn");
    }
    fs::write(&program, bytes).unwrap();
    let (program, trace) = (program.to_str().unwrap(), path.to_str().unwrap());
    let done = sim(&["run", program, "--trace", trace, "--timeline", "--timeline-length=200"]);
    for text in [done.err, fs::read_to_string(&path).unwrap()] {
        assert_mentions(&text, &["c\u{fffd}\u{fffd}\u{fffd}n"]);
        assert!(!text.contains('\x1b'));
    }
}

#[test]
fn a_file_is_checked_first_and_replaced_last() {
    let hello = "examples/hello.elf";
    assert_refused(&["run", hello, "--trace", "no/such/file"], &["cannot write no/such/file"]);
    assert_refused(&["run", hello, "--trace", hello], &["it is the program"]);
    assert_usage_error("run examples/hello.elf --trace-writes", &["--trace"]);
    assert_usage_error("run examples/hello.elf --trace - --gdb -", &["--trace", "--gdb"]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace");
    fs::write(&path, "older").unwrap();
    let mut run = command(&["run", "tests/guests/behaviour.elf", "chatter", "--trace"]);
    let mut child = run.arg(&path).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "older");
    // The guest dies of that.
    drop(output);
    child.wait().unwrap();
    assert!(fs::read_to_string(&path).unwrap().starts_with("cycle\t"));
    let names = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.collect::<BTreeSet<_>>(), ["trace".into()].into());
}

#[test]
fn an_endless_run_ends_with_its_output() {
    let spin = ["call", "tests/guests/call/aarch64.o", "spin", "--cold", "--trace"];
    assert_refused(&[&spin[..], &["/dev/full"]].concat(), &["cannot write /dev/full", "space"]);

    let mut run = command(&[&spin[..], &["-"]].concat());
    let mut child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let second = BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    assert_mentions(&second, &["spin+0x0"]);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
