//! Full disks and closed pipes.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::fs::symlink;

use sim_test_support::binary::{Done, assert_mentions};

use crate::{FILES, Folder};

/// Each way to standard output but a guest's.
const PRINTING: [&str; 19] = [
    "--help",
    "--version",
    "run --help",
    "completions bash",
    "man",
    "cpus",
    "cpus --json",
    "cpus cortex-a55",
    "cpus cortex-a55 --json",
    "disasm @examples/hello.elf",
    "disasm --raw --json /dev/zero",
    "call @examples/kernels/dot.o dot rand:8 rand:8 8",
    "compare @examples/hello.elf @examples/hello.elf",
    "exegesis --mode=latency --opcode-name=ADDXri",
    "exegesis --mode=analysis --benchmarks-file=@tests/outputs/chip.yaml",
    "compare @examples/hello.elf --save -",
    "run @tests/guests/behaviour.elf hints --stats-json -",
    "run @tests/guests/behaviour.elf hints --timeline=-",
    "run @tests/guests/behaviour.elf hints --trace -",
];

fn full_disk() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

fn closed_pipe() -> PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_full_device_is_an_error_that_names_the_file() {
    for (options, name) in FILES {
        let folder = Folder::new();
        symlink("/dev/full", folder.path(name)).unwrap();
        let done = folder.run(&format!("{options}{name}"));
        assert_eq!(done.status, 125, "{options}{name}");
        assert_mentions(&done.err, &[&format!("cannot write {name}: No space left")]);
    }
}

#[test]
fn a_file_that_does_not_fit_leaves_the_earlier_one_and_nothing_else() {
    for (options, name) in FILES {
        let folder = Folder::with(&[name]);
        let done = folder.run_by("ulimit -f 0; exec \"$@\"", &format!("{options}{name}"));
        assert_eq!(done.status, 125, "{options}{name}");
        assert_mentions(&done.err, &[&format!("cannot write {name}: File too large")]);
        folder.assert_untouched(&[name]);
    }
}

#[test]
fn a_trace_that_outgrows_the_disk_is_not_kept() {
    let folder = Folder::with(&["out"]);
    let line = "run @tests/guests/behaviour.elf spin --trace out";
    assert_eq!(folder.run_by("ulimit -f 1000; exec \"$@\"", line).status, 125);
    folder.assert_untouched(&["out"]);
}

#[test]
fn no_temporary_object_is_left_unless_it_is_complete() {
    let folder = Folder::new();
    let line =
        |opcode| format!("exegesis --mode=latency --dump-object-to-disk --opcode-name={opcode}");
    assert_eq!(folder.run(&line("NOSUCH")).status, 125);
    assert_eq!(folder.run(&line("BR")).status, 1);
    assert_eq!(folder.run_by("ulimit -f 0; exec \"$@\"", &line("ADDXri")).status, 125);
    folder.assert_untouched(&[]);

    let done = folder.run(&line("ADDXri"));
    let (name, text) = folder.files().pop_first().unwrap();
    assert!(done.err.contains(&name) && text.starts_with("\x7fELF"), "{}", done.err);
}

#[test]
fn an_output_that_fails_keeps_no_other_from_being_written_or_named() {
    for line in [
        "run @examples/hello.elf --trace /dev/full --timeline=/dev/full --stats-json out",
        "call @examples/kernels/dot.o dot buf:8 buf:8 8 --dump 1=/dev/full --dump 2=out \
         --stats-json /dev/full",
    ] {
        let folder = Folder::new();
        let done = folder.run(line);
        assert_eq!((done.status, done.err.matches("cannot write /dev/full").count()), (125, 2));
        assert!(folder.files().contains_key("out"), "{line}");
    }
}

#[test]
fn a_full_standard_output_is_an_error() {
    for line in PRINTING {
        let done = Done::of(Folder::new().command(line).stdout(full_disk()));
        assert_eq!(done.status, 125, "{line}");
        assert_mentions(&done.err, &["cannot write standard output: No space left"]);
    }
    let read_only = File::open("/dev/null").unwrap();
    assert_eq!(Done::of(Folder::new().command("cpus").stdout(read_only)).status, 125);
}

#[test]
fn a_report_that_is_lost_on_standard_error_shows_in_the_status() {
    let folder = Folder::new();
    for option in ["--stats", "--timeline"] {
        let mut run = folder.command(&format!("run @examples/hello.elf {option}"));
        assert_eq!(Done::of(run.stderr(full_disk())).status, 125);
        assert_eq!(Done::of(run.stderr(closed_pipe())).status, 0);
    }
}

#[test]
fn firmware_cannot_learn_that_its_output_is_lost_so_sim_says_it() {
    let folder = Folder::new();
    let done = Done::of(folder.command("run @examples/cortex-m/helium.elf").stdout(full_disk()));
    assert_eq!(done.status, 125);
    assert_mentions(&done.err, &["cannot write the guest's standard output", "No space left"]);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    // The last one's guest writes too, and dies of `SIGPIPE` as on Linux.
    let lines = PRINTING.into_iter().map(|it| (it, 0));
    let endless = "call @tests/guests/call/aarch64.o spin --cold --trace -";
    for (line, status) in
        lines.chain([(endless, 0), ("run @tests/guests/behaviour.elf chatter", 141)])
    {
        let done = Done::of(folder.command(line).stdout(closed_pipe()));
        assert_eq!((done.status, done.err.as_str()), (status, ""), "{line}");
    }
}

#[test]
fn a_closed_pipe_hides_no_failure_and_costs_no_other_output() {
    for (line, status) in [
        ("run @tests/guests/behaviour.elf exit --stats-json - --trace out", 42),
        (
            "run @tests/guests/behaviour.elf exit --timeline=- --stats-json /dev/full --trace out",
            125,
        ),
        ("call @tests/guests/secret/thumb.o look_up 0 --secret 1 --stats-json - --trace out", 1),
        ("call @examples/kernels/dot.o dot buf:8 buf:8 8 --dump 1=- --dump 2=out", 0),
        ("exegesis --mode=latency --opcode-name=UDF --dump-object-to-disk=out", 1),
    ] {
        let folder = Folder::new();
        assert_eq!(Done::of(folder.command(line).stdout(closed_pipe())).status, status, "{line}");
        assert!(folder.files().contains_key("out"), "{line}");
    }
}
