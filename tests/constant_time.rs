//! `sim call --secret`, on the objects of `tests/guests/secret`. Each function there is built to
//! leak in one way, or in none.

use std::io::Write;
use std::process::Stdio;

use sim_test_support::binary::{Done, assert_mentions, command, sim};

const AARCH64: &str = "tests/guests/secret/aarch64.o";
const THUMB: &str = "tests/guests/secret/thumb.o";
const HEXAGON: &str = "tests/guests/secret/hexagon.o";
const FILES: [&str; 3] = [AARCH64, THUMB, HEXAGON];
const AARCH64_OWN: &str = "tests/guests/secret/aarch64-own.o";
const THUMB_OWN: &str = "tests/guests/secret/thumb-own.o";
const HEXAGON_OWN: &str = "tests/guests/secret/hexagon-own.o";

const BRANCH: &str = "a branch depends on the secret";
const ADDRESS: &str = "an address depends on the secret";
const OPERANDS: &str = "a variable-latency instruction has secret operands";
const CONDITION: &str = "the secret decides whether a slow instruction is skipped";

fn call(file: &str, rest: &str) -> Done {
    sim(&["call", file].into_iter().chain(rest.split(' ')).collect::<Vec<_>>())
}

#[track_caller]
fn assert_leaks(file: &str, rest: &str, wanted: &[&str]) {
    let done = call(file, rest);
    assert_eq!(done.status, 1, "{file} {rest}: {}{}", done.out, done.err);
    assert_mentions(&done.out, wanted);
}

#[track_caller]
fn assert_same(file: &str, rest: &str) {
    let done = call(file, rest);
    assert_eq!(done.status, 0, "{file} {rest}: {}{}", done.out, done.err);
    assert_mentions(&done.out, &["no difference in "]);
}

#[test]
fn constant_time_functions_pass() {
    for file in FILES {
        assert_same(file, "compare_all rand:16 rand:16 16 --secret 1 --secret 2");
        assert_same(file, "scan 3 --secret 1");
        assert_same(file, "mix 3 10 --secret 1 --no-timing");
    }
    for file in [AARCH64_OWN, HEXAGON_OWN] {
        assert_same(file, "select 0 1 2 --secret 1");
    }
    for cpu in ["m4", "m7", "m33", "m55", "m85"] {
        assert_same(THUMB_OWN, &format!("select 0 1 2 --secret 1 --cpu cortex-{cpu}"));
    }
}

#[test]
fn a_pass_says_how_much_was_compared() {
    // It is a comparison, a selection and a return.
    let done = call(AARCH64_OWN, "select 0 1 2 --secret 1 --secret-runs 7");
    assert!(
        done.out.ends_with("\nno difference in 7 runs of 3 instructions each\n"),
        "{}",
        done.out
    );
}

#[test]
fn the_usual_result_and_reports_stay_as_they_are() {
    for file in FILES {
        for function in ["compare_all", "compare_until_different"] {
            let usual = format!("{function} rand:16 rand:16 16");
            let (without, with) = (call(file, &usual), call(file, &format!("{usual} --secret 1")));
            assert!(with.out.starts_with(&without.out), "{}", with.out);

            let json = |more: &str| {
                let done = call(file, &format!("{usual} --stats-json -{more}"));
                let mut stats: serde_json::Value = serde_json::from_str(&done.out).unwrap();
                stats["host"].take();
                (stats, done.status, done.err)
            };
            let (stats, status, verdict) = json(" --secret 1");
            assert_eq!((stats, status), (json("").0, with.status));
            assert_eq!(verdict, with.out);
        }
    }
}

#[test]
fn an_early_exit_is_caught_by_an_equal_buffer() {
    for file in FILES {
        let rest = "compare_until_different rand:16 rand:16 16 --secret 1 --secret-runs 3";
        let wanted = [BRANCH, "(argument 1 equal to argument 2)", "in compare_until_different+"];
        assert_leaks(file, rest, &wanted);
    }
    let source = include_str!("guests/secret/portable.c");
    let line = 1 + source.lines().position(|it| it.contains("if (a[i] != b[i])")).unwrap();
    let rest = "compare_until_different buf:4 buf:4 4 --secret 2";
    assert_leaks(AARCH64, rest, &[BRANCH, ": b.ne ", &format!("portable.c:{line})")]);
    assert_leaks(THUMB, rest, &[BRANCH, ": bxne lr", "returns", "argument 2 = 00000000"]);
    assert_leaks(HEXAGON, rest, &[BRANCH, "if (!p0) jumpr:nt r31"]);
}

#[test]
fn a_secret_address_is_named() {
    for file in FILES {
        assert_leaks(file, "look_up 5 --secret 1", &[ADDRESS, "reads 1 byte at", "in look_up+"]);
        let wanted = [ADDRESS, "writes 1 byte at", "offset 0 of argument 1"];
        assert_leaks(file, "mark buf:16 buf:4 --secret 2", &wanted);
        assert_leaks(file, "prefetch buf:256 0 --secret 2", &[ADDRESS, "prefetches"]);
        assert_leaks(file, "look_up 5 --secret 1 --no-timing --function look_up", &[ADDRESS]);
    }
}

#[test]
fn only_the_secret_bytes_vary() {
    for file in FILES {
        // It uses byte 3.
        assert_same(file, "mark buf:16 rand:8 --secret 2:..3 --secret 2:4.. --secret 1");
        assert_leaks(file, "mark buf:16 buf:8+1 --secret 2:3..4", &["argument 2:3..4 = 00\n"]);
    }
}

#[test]
fn gathers_and_predicated_accesses_are_compared_by_lane() {
    for (file, cpu) in [(AARCH64_OWN, "neoverse-v2"), (THUMB_OWN, "cortex-m55")] {
        let rest = format!("gather 0 buf:16 --secret 1 --cpu {cpu}");
        assert_leaks(file, &rest, &[ADDRESS, "offset 0 of argument 2 (access 3 of 4)"]);
    }
    assert_leaks(HEXAGON_OWN, "scatter 0 buf:128 --secret 1", &[ADDRESS, "(access 1 of 32)"]);
    for (file, cpu) in
        [(AARCH64_OWN, "neoverse-v2"), (THUMB_OWN, "cortex-m55"), (HEXAGON_OWN, "hexagonv68")]
    {
        let rest = format!("masked_store 0 buf:128 --secret 1 --cpu {cpu}");
        assert_leaks(file, &rest, &[ADDRESS, "writes 8 bytes", "writes 9 bytes"]);
    }
    let wanted = [ADDRESS, "reads 4 bytes", "touches no memory"];
    assert_leaks(HEXAGON_OWN, "conditional_load 0 buf:4 --secret 1", &wanted);
}

#[test]
fn integer_divides_are_compared_by_their_operands() {
    let rest = "divide 100 7 --secret 1";
    assert_leaks(AARCH64, rest, &[OPERANDS, "udiv w0, w0, w1", "has w0 = 0x64, w1 = 0x7"]);
    assert_leaks(THUMB, rest, &[OPERANDS, "has r0 = 0x64, r1 = 0x7, and takes "]);
    // The routine that stands in for the instruction is checked like any other code.
    assert_leaks(HEXAGON, rest, &[BRANCH]);
    for file in FILES {
        assert_same(file, "divide_public 1 100 7 --secret 1");
    }
    assert_same(AARCH64_OWN, "divide_low_half 0 7 --secret 1");
    assert_same(THUMB_OWN, "skipped_divide 0 7 --secret 1");
}

#[test]
fn float_divides_and_roots_are_compared_by_their_operands() {
    // These are the bits of 2.0f, of 1.0f and of 4.0.
    for file in [AARCH64_OWN, THUMB_OWN] {
        let wanted = [OPERANDS, "has s1 = 0x40000000, s0 = 0x3f800000", "argument 1 = 1.0f"];
        assert_leaks(file, "float_divide 1.0f 2.0f --secret 1", &wanted);
    }
    assert_leaks(AARCH64_OWN, "square_root 4.0 --secret 1", &["has d0 = 0x4010000000000000"]);
    assert_same(THUMB_OWN, "root_of_second 1.0f 2.0f --secret 1");
    assert_leaks(THUMB_OWN, "root_of_second 1.0f 2.0f --secret 2", &["has s1 = 0x40000000"]);
}

#[test]
fn only_the_lanes_that_are_divided_count() {
    assert_leaks(AARCH64_OWN, "divide_four_lanes rand:16 --secret 1:8..", &[OPERANDS]);
    for function in ["divide_two_lanes", "divide_active_lanes"] {
        assert_same(AARCH64_OWN, &format!("{function} rand:16 --secret 1:8.."));
        assert_leaks(AARCH64_OWN, &format!("{function} rand:16 --secret 1:7..8"), &[OPERANDS]);
    }
}

#[test]
fn long_multiplies_leak_only_where_they_stop_early() {
    let rest = |cpu| format!("long_multiply 3 5 --secret 1 --cpu cortex-{cpu}");
    assert_leaks(THUMB_OWN, &rest("m3"), &[OPERANDS, "has r0 = 0x3, r1 = 0x5"]);
    for cpu in ["m4", "m7", "m33+nodsp", "m55"] {
        assert_same(THUMB_OWN, &rest(cpu));
    }
}

#[test]
fn it_blocks_leak_where_skipping_is_cheaper() {
    let rest = |function| format!("{function} 0 buf:4 --secret 1 --cpu cortex-m4");
    let wanted = [CONDITION, ": ldreq r0, [r1]", "given): is executed", "is skipped"];
    assert_leaks(THUMB_OWN, &rest("conditional_load"), &wanted);
    for timing in ["", " --no-timing"] {
        let wanted = [CONDITION, ": vmlaeq.f32", "instruction 4 of the call"];
        assert_leaks(THUMB_OWN, &(rest("conditional_accumulate") + timing), &wanted);
    }
    assert_leaks(THUMB_OWN, &rest("conditional_return"), &[BRANCH, ": bxeq lr"]);
}

#[test]
fn cycles_alone_are_a_difference() {
    let wanted =
        ["the cycles of an instruction depend on the secret", ": beq.w ", "takes 1 cycle\n"];
    assert_leaks(THUMB_OWN, "branch_to_next 1 --secret 1 --cpu cortex-m4", &wanted);
}

#[test]
fn a_fault_on_some_secrets_is_a_difference() {
    for file in FILES {
        let wanted = ["whether the call fails", "faults: buffer overrun: read from offset 256"];
        assert_leaks(file, "overrun buf:1 0 --secret 2", &wanted);
        // With the given arguments it is the usual fault.
        let done = call(file, "overrun buf:1 1 --secret 2");
        assert_eq!((done.status, done.out.as_str()), (139, ""));
    }
}

#[test]
fn a_run_that_would_take_long_stops_where_it_differs() {
    for file in FILES {
        assert_leaks(file, "count_down 2 --secret 1", &[BRANCH]);
    }
}

#[test]
fn the_earliest_difference_of_any_run_is_the_one_named() {
    for file in FILES {
        // The spare arguments put the run of all ones after many that differ only at the store.
        assert_leaks(file, "two_leaks 0 buf:16 1 2 3 5 6 7 --secret 1", &[BRANCH, "(all ones)"]);
    }
}

#[test]
fn runs_repeat_and_a_witness_can_be_run_again() {
    let look_up = |seed| call(THUMB, &format!("look_up 0 --secret 1 --secret-seed {seed}")).out;
    assert_eq!(look_up(0), look_up(0));
    assert_ne!(look_up(0), look_up(1));

    let report = call(THUMB, "mark buf:16 buf:4 --secret 2").out;
    let key = hex::decode(report.rsplit_once("argument 2 = ").unwrap().1.trim()).unwrap();
    let offset = usize::from(key[3] % 16);
    assert_mentions(&report, &[&format!("offset {offset} of argument 1")]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, key).unwrap();
    let marks = call(THUMB, &format!("mark buf:16 file:{} --dump 1=-", file.path().display())).out;
    assert_eq!(marks.find('\x01'), Some(offset));
}

#[test]
fn the_runs_print_nothing_and_a_pipe_is_read_once() {
    let arguments = ["call", AARCH64_OWN, "greet", "0", "file:/dev/stdin", "--cold", "--secret=2"];
    let mut command = command(&arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"hi").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b"hi"[..]));
}

#[test]
fn a_closed_pipe_does_not_hide_a_leak() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = command(&["call", THUMB, "look_up", "0", "--secret=1"]).stdout(writer).status();
    assert_eq!(status.unwrap().code(), Some(1));
}

#[test]
fn what_cannot_be_checked_is_refused() {
    for (rest, status, wanted) in [
        ("--secret 3", 2, "there is no argument 3"),
        ("--secret 0", 2, "arguments count from 1"),
        ("--secret 2:4..4", 2, "write it like"),
        ("--secret 1:0..2", 2, "argument 1 is not a buffer"),
        ("--secret 1 --secret-runs 1", 2, "--secret-runs"),
        ("--secret-runs 4", 2, "--secret"),
        ("--secret 2:2..9", 125, "2..9 are no part of argument 2, which has 8"),
        ("buf:0 --secret 3", 125, "argument 3 is empty"),
    ] {
        let done = call(AARCH64_OWN, &format!("select 0 buf:8 {rest}"));
        assert_eq!(done.status, status, "{rest}");
        assert_mentions(&done.err, &[wanted]);
    }
    let done = call(AARCH64_OWN, "quit 0 --secret 1");
    assert_eq!(done.status, 125);
    assert_mentions(&done.err, &["the call does not return: it exited with status 0"]);
}
