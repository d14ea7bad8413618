//! The machine that Cortex-M firmware boots on, end to end. The guest is `guests/firmware/`.

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Stdio};

use sim_test_support::project_file;

struct Done {
    status: i32,
    out: String,
    err: String,
}

fn command(cpu: &str, scene: &str, options: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sim"));
    command.arg("run").arg(project_file(&format!("tests/guests/firmware/{cpu}.elf")));
    command.arg(scene).args(["--max-instructions", "50M"]).args(options);
    command
}

/// Runs in an empty folder, with `hello` as its input.
fn play(cpu: &str, scene: &str, options: &[&str]) -> Done {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input");
    fs::write(&input, "hello").unwrap();
    let mut command = command(cpu, scene, options);
    let output = command.current_dir(&folder).stdin(File::open(input).unwrap()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Done {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

impl Done {
    fn value(&self, name: &str) -> u32 {
        let line = self.out.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        u32::from_str_radix(line.trim(), 16).unwrap()
    }

    #[track_caller]
    fn assert_ends(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, status, "{}", self.err);
        for part in words {
            assert!(self.err.contains(part), "no {part:?} in:\n{}", self.err);
        }
    }
}

fn shipped(board: &str) -> String {
    project_file(&format!("examples/boards/{board}.toml")).display().to_string()
}

fn on_board(text: &str, scene: &str) -> Done {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    play("m55", scene, &["--board", file.path().to_str().unwrap()])
}

#[test]
fn the_system_does_what_qemu_does() {
    let mps2 = shipped("mps2");
    for (cpu, board) in [("m55", &[][..]), ("m4", &["--board", &mps2])] {
        let recorded = project_file(&format!("tests/recorded/firmware-{cpu}.txt"));
        for timing in [&[][..], &["--no-timing"]] {
            let done = play(cpu, "compared", &[board, timing].concat());
            assert_eq!(done.out, fs::read_to_string(&recorded).unwrap(), "{cpu} {timing:?}");
            assert_eq!((done.status, done.err.as_str()), (42, ""));
        }
    }
}

#[test]
fn the_counters_count_once_they_are_enabled() {
    // Between the two reads retire the first of them and 100 dependent additions.
    let (timed, untimed) =
        (play("m55", "counters", &[]), play("m55", "counters", &["--no-timing"]));
    for name in ["DWT cycles", "PMU cycles"] {
        assert!((100..110).contains(&timed.value(name)), "{}", timed.out);
        assert_eq!(untimed.value(name), 101);
    }
    for done in [timed, untimed] {
        let names = ["without TRCENA", "PMU instructions", "chained", "overflowed", "interrupts"];
        assert_eq!(names.map(|name| done.value(name)), [0, 101, 1, 1, 1]);
    }
}

#[test]
fn sleep_jumps_to_the_next_event() {
    // 1000 ticks of ten million cycles, with no instruction in Thread mode between them.
    let done = play("m55", "sleep", &["--clock", "100MHz"]);
    let names = ["ticks", "centiseconds", "pending after WFE"];
    assert_eq!(names.map(|name| done.value(name)), [1000, 10_000, 1]);
    play("m55", "deadlock", &[]).assert_ends(124, &["nothing to wake it"]);
    play("m55", "doze", &["--max-cycles", "10G"]).assert_ends(124, &["--max-cycles"]);
}

#[test]
fn a_reset_keeps_memory_and_not_registers() {
    assert_eq!(play("m55", "reset", &[]).out, "SYST_RVR 00000000\n".repeat(2));
}

#[test]
fn input_wakes_the_core_through_the_uart() {
    let done = play("m55", "echo", &[]);
    assert_eq!((done.status, done.out.as_str()), (124, "HELLO"));
}

#[test]
fn a_death_is_put_into_words() {
    const STRAY: [&str; 5] =
        ["bus fault: write to 0xf000000", "--board", "str r", "in stray+", "scenes.c:"];
    for (scene, status, words) in [
        ("undefined", 132, &["undefined instruction", "udf #7", "HardFault has no handler"][..]),
        ("unaligned", 135, &["unaligned access to 0x20000001", "ldmne"]),
        ("breakpoint", 133, &["breakpoint", "bkpt #1"]),
        ("unexpected", 134, &["unexpected PendSV"]),
        ("no-vector", 132, &["the vector of SVCall", "in play+"]),
        ("non-secure", 132, &["leaves Secure state", "bxns r0"]),
        ("stray", 139, &STRAY),
        ("spin", 139, &[&STRAY[..], &["the HardFault handler never returns"]].concat()),
        ("lockup", 139, &[&STRAY[..], &["locked up at crash_again"]].concat()),
    ] {
        play("m55", scene, &[]).assert_ends(status, words);
    }
    play("m4", "float", &["--cpu", "cortex-m3"])
        .assert_ends(132, &["cortex-m3 lacks", "vmov s0, r0"]);
}

#[test]
fn an_isolated_guest_has_no_files() {
    const EACCES: u32 = 13;
    let done = play("m55", "compared", &["--isolate"]);
    assert_eq!(["errno", "write", "rename"].map(|name| done.value(name)), [EACCES, 7, u32::MAX]);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut command = command("m55", "chatter", &[]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
}

/// Ten lines, with the least that the guest needs.
const SMALL: &str = "schema = 1\nname = 'small'\n\
    [[region]]\nname = 'flash'\nstart = 0\nsize = '32KiB'\n\
    [[region]]\nname = 'ram'\nstart = 0x20000000\nsize = '32KiB'\n";

#[test]
fn a_board_decides_what_an_address_does() {
    let with = |more: &str| on_board(&format!("{SMALL}{more}"), "stray");
    let region = "[[region]]\nname = 'x'\n";
    with(&format!("{region}start = 0x0f000000\nsize = 4")).assert_ends(42, &[]);
    with(&format!("{region}start = 0x0f000004\nsize = 4")).assert_ends(139, &["not on the board"]);
    with(&format!("{region}start = 0x0f000000\nsize = 4\nkind = 'rom'"))
        .assert_ends(139, &["is ROM"]);
    with(&format!("{region}start = 0x0f000000\nsize = 2")).assert_ends(139, &["to 0xf000002"]);
    with("[[ignored]]\nname = 'x'\nstart = 0x0f000000\nsize = 4").assert_ends(42, &[]);

    let slow = SMALL.replace("start = 0\n", "start = 0\nwait_states = 9\n");
    let cycles = |board| on_board(board, "counters").value("DWT cycles");
    assert!(cycles(&slow) > cycles(SMALL));
    play("m4", "undefined", &["--board", &shipped("stm32f407")]).assert_ends(132, &["udf #7"]);
}

#[test]
fn a_bad_board_is_refused_with_its_line() {
    for (more, words) in [
        ("colour = 1", [":11:", "unknown field `colour`"]),
        ("[[region]]\nname = 'x'\nstart = 0x7fff\nsize = 2", [":13:", "x overlaps flash"]),
        ("[[region]]\nname = 'x'\nstart = 0xe0000000\nsize = 2", [":13:", "the core's registers"]),
        ("[[region]]\nname = 'x'\nstart = 0xffffffff\nsize = 2", [":13:", "past the end"]),
        ("[[region]]\nname = 'x'\nstart = 0x10000\nalias_of = 'y'", [":14:", "no region \"y\""]),
        (
            "[[region]]\nname = 'x'\nstart = 0x10004\nalias_of = 'ram'",
            [":12:", "multiples of 4KiB"],
        ),
        ("[uart]\nkind = 'cmsdk'\naddresses = [0x20000000]", [":13:", "the UART overlaps ram"]),
        ("[[timer]]\naddresses = [0x40000000]\ninterrupt = 32", [":13:", "32 interrupts"]),
    ] {
        on_board(&format!("{SMALL}{more}"), "stray").assert_ends(125, &words);
    }
    let tiny = SMALL.replacen("'32KiB'", "256", 1);
    on_board(&tiny, "stray").assert_ends(125, &["small has no memory at 0x100", "--board"]);
}
