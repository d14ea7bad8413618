//! `--timeline`.

use std::collections::BTreeMap;

use sim_test_support::binary::{assert_mentions, assert_refused};

use crate::trace::lines;
use crate::{DOTS, RUNS, assert_usage_error, retired, simulate, simulate_with};

/// The rows of a diagram: each one's cells, its charge, and the rest of its first line.
fn rows(diagram: &str) -> Vec<(&str, u64, &str)> {
    let header = diagram.lines().find(|line| line.ends_with("[predicates]")).expect(diagram);
    let (cells, charge) = (header.find('#').unwrap() + 3, header.find("cycles").unwrap());
    let charge = charge..header.find("address").unwrap();
    let is_row = |line: &&str| line.get(..cells).is_some_and(|it| it.trim().parse::<u64>().is_ok());
    let mut rows = Vec::new();
    for line in diagram.lines().filter(is_row) {
        let charged = line[charge.clone()].trim().parse().unwrap_or(0);
        rows.push((&line[cells..charge.start], charged, &line[charge.end..]));
    }
    rows
}

/// Checks a Kanata log against the format's rules. Gives each instruction's two labels.
fn read_kanata(log: &str) -> Vec<[&str; 2]> {
    let mut lines = log.lines();
    assert_eq!(lines.next(), Some("Kanata\t0004"));
    lines.next().unwrap().strip_prefix("C=\t").unwrap().parse::<i64>().unwrap();
    let (mut labels, mut alive) = (Vec::new(), BTreeMap::new());
    for line in lines {
        let fields: Vec<_> = line.split('\t').collect();
        let number: usize = fields[1].parse().unwrap();
        match fields[..] {
            ["C", _] => assert!(number > 0),
            ["I", _, _, _] => {
                assert_eq!(number, labels.len());
                labels.push([""; 2]);
                alive.insert(number, None);
            }
            ["L", _, kind, text] => labels[number][kind.parse::<usize>().unwrap()] = text,
            ["S", _, "0", stage] => assert_eq!(alive.insert(number, Some(stage)), Some(None)),
            ["E", _, "0", stage] => assert_eq!(alive.insert(number, None), Some(Some(stage))),
            ["W", _, producer, "0"] => {
                assert!(alive.contains_key(&number) && producer.parse::<usize>().unwrap() < number);
            }
            ["R", _, _, "0"] => assert_eq!(alive.remove(&number), Some(None)),
            _ => panic!("{line:?} is no command"),
        }
    }
    assert!(alive.is_empty());
    labels
}

#[test]
fn the_charges_add_up_to_the_figures_which_stay_as_they_were() {
    for line in DOTS.iter().chain(&RUNS) {
        let outcome = simulate_with(line, "--timeline --timeline-length 1M");
        let (rows, cycles) = (rows(&outcome.done.err), &outcome.stats["cycles"]);
        assert_eq!(*cycles, rows.iter().map(|row| row.1).sum::<u64>(), "{line}");
        assert_mentions(&outcome.done.err, &[&format!("Cycles charged: {cycles} ")]);
        let instructions = rows.iter().filter(|row| !row.2.contains("(exception)")).count();
        assert_eq!(instructions as u64, retired(&outcome.stats), "{line}");

        let log = simulate(&format!("{line} --timeline=log.kanata --timeline-length 1M"));
        let log = log.file("log.kanata");
        let charged = |[_, note]: &[&str; 2]| {
            let figures = note.split_once("; charged ").unwrap().1;
            figures.split([' ', ';']).next().unwrap().parse::<u64>().unwrap()
        };
        assert!(read_kanata(&log).iter().map(charged).eq(rows.iter().map(|row| row.1)), "{line}");
    }
}

#[test]
fn a_window_starts_where_the_trace_says() {
    for (line, function, cycle) in [
        ("run examples/bottlenecks.elf --max-instructions 40000 --cpu cortex-a55", None, 20_000),
        ("run examples/hexagon/hvx.elf --max-instructions 60000", None, 20_000),
        ("run tests/guests/firmware/m55.elf sleep --max-instructions 40000", Some("count"), 30_000),
        ("run tests/guests/traced.elf --function work", Some("chain"), 1_100),
        ("run tests/guests/traced.elf --function chain", Some("chain"), 1_100),
    ] {
        let traced = lines(&simulate(&format!("{line} --trace trace")));
        let at_cycle = traced.iter().position(|it| it.cycle >= cycle).expect(line);
        let mut starts = vec![(format!("--timeline-from {cycle}"), at_cycle)];
        if let Some(name) = function {
            let calls = (0..traced.len()).filter(|&n| traced[n].place == format!("{name}+0x0"));
            let fourth = calls.clone().nth(3).unwrap();
            let options = format!("--timeline-from {name} --timeline-skip-calls 3");
            starts.push((format!("{options} --timeline-skip 2"), fourth + 2));
            starts.push((options, fourth));
            let instructions = (0..traced.len()).filter(|&n| traced[n].is_instruction());
            starts.push(("--timeline-skip 50".into(), instructions.clone().nth(50).unwrap()));
        }
        for (options, first) in starts {
            let outcome = simulate_with(line, &format!("--timeline --timeline-length 5 {options}"));
            let rows = rows(&outcome.done.err);
            assert_eq!(
                rows.iter().filter(|row| !row.2.contains("(exception)")).count(),
                5,
                "{line} {options}"
            );
            for (row, traced) in rows.iter().zip(&traced[first..]) {
                let text = traced.text.split("; ").next().unwrap();
                assert!(row.2.contains(text), "{line} {options}: {row:?} is not {traced:?}");
                assert_eq!(row.1, traced.charged(), "{line} {options}: {traced:?}");
            }
        }
    }
}

#[test]
fn long_waits_are_shortened_to_fit_a_screen() {
    for cpu in ["cortex-a55", "neoverse-v2"] {
        let line = format!("run examples/bottlenecks.elf --cpu {cpu} --max-instructions 1000");
        let diagram = simulate(&format!("{line} --timeline=diagram")).file("diagram");
        assert_eq!(rows(&diagram).len(), 32);
        assert_mentions(&diagram, &["i~i", "instruction miss", "~ cycles left out"]);
        assert!(diagram.lines().all(|line| line.len() <= 120), "{diagram}");
    }
}

#[test]
fn a_start_that_is_never_reached_is_explained() {
    for (options, why) in [
        ("--timeline-from 1M", "before cycle 1000000"),
        ("--timeline-from chain --timeline-skip-calls 10", "\"chain\" was called only 10 times"),
        ("--timeline-from main --function chain", "\"main\" was never called"),
        ("--timeline-skip 60 --function chain", "ended 60 instructions after its start"),
    ] {
        let outcome = simulate(&format!("run tests/guests/traced.elf --timeline=out {options}"));
        assert_eq!(outcome.done.status, 0);
        assert_mentions(&outcome.done.err, &["start was never reached", why]);
        assert!(!outcome.folder.path().join("out").exists());
    }
}

#[test]
fn bad_options_are_refused_before_the_run() {
    let run = ["run", "examples/hello.elf"];
    let refused = |options: &[&str], wanted| assert_refused(&[&run, options].concat(), &[wanted]);
    refused(&["--timeline", "--timeline-from", "mian"], "did you mean main?");
    refused(&["--timeline=no/such/file"], "cannot write no/such/file");
    for (options, wanted) in [
        ("--timeline --no-timing", "--no-timing"),
        ("--timeline --gdb -", "--gdb"),
        ("--timeline-from main", "--timeline"),
        ("--timeline --timeline-length 0", "from 1 to"),
        ("--timeline --timeline-from 1x", "whole number"),
        ("--timeline --timeline-from 5 --timeline-skip-calls 1", "needs a function"),
    ] {
        assert_usage_error(&format!("run examples/hello.elf {options}"), &[wanted]);
    }
}
