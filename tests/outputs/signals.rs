//! Ctrl-C, `SIGTERM` and worse.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::Folder;

const REPORTS: [&str; 4] = ["out.folded", "stats", "timeline", "trace"];
const SPIN: &str = "run @tests/guests/behaviour.elf spin --stats-json stats --trace trace \
    --timeline=timeline --profile out.folded";

/// A command that does not end by itself. It is killed if the test fails.
struct Endless(Child);

impl Endless {
    /// Waits for so many lines of its output.
    fn start(folder: &Folder, line: &str, lines: usize) -> Self {
        let mut command = folder.command(line);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(child.stdout.as_mut().unwrap());
        assert_eq!(output.lines().take(lines).count(), lines, "{line}");
        Self(child)
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Only a command that hangs makes it give up.
    fn wait_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(20)));
        assert!(tries.any(|_| is_done(self)), "it hangs");
    }

    /// Waits until it has worked for another fifth of a second, and so is past any setting up.
    fn let_work(&mut self) {
        let ticks = |this: &Self| -> u64 {
            let stat = fs::read_to_string(format!("/proc/{}/stat", this.0.id())).unwrap();
            stat.split(' ').nth(13).unwrap().parse().unwrap()
        };
        let before = ticks(self);
        self.wait_until(|this| ticks(this) > before + 20);
    }

    fn wait(mut self) -> ExitStatus {
        self.wait_until(|this| this.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap()
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn an_interrupted_run_writes_complete_reports() {
    for signal in [Signal::INT, Signal::TERM] {
        let folder = Folder::with(&REPORTS);
        let run = Endless::start(&folder, SPIN, 1);
        // As `timeout` does.
        run.signal(signal);
        run.signal(signal);
        assert_eq!(run.wait().code(), Some(130));

        let files = folder.files();
        assert!(files.keys().eq(REPORTS), "{:?}", files.keys());
        let stats: Value = serde_json::from_str(&files["stats"]).unwrap();
        assert_eq!(stats["stop"]["reason"], "interrupted");
        assert_eq!(stats["instructions"], files["trace"].lines().count() - 1);
        let cycles = |line: &str| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
        assert_eq!(stats["cycles"], files["out.folded"].lines().map(cycles).sum::<u64>());
        assert!(files["timeline"].starts_with("Timeline on"));
    }
}

#[test]
fn a_run_that_is_killed_leaves_the_earlier_reports_and_nothing_else() {
    let folder = Folder::with(&REPORTS);
    let run = Endless::start(&folder, SPIN, 1);
    run.signal(Signal::KILL);
    assert_eq!(run.wait().signal(), Some(Signal::KILL.as_raw()));
    folder.assert_untouched(&REPORTS);
}

#[test]
fn other_commands_die_at_once_and_leave_the_earlier_output() {
    for line in [
        "compare @tests/guests/behaviour.elf --save out -- spin",
        "exegesis --mode=latency --opcode-index=-1 --min-instructions=100k --benchmarks-file=out \
         --dump-object-to-disk",
    ] {
        let folder = Folder::with(&["out"]);
        let mut command = Endless::start(&folder, line, 0);
        command.let_work();
        command.signal(Signal::TERM);
        assert_eq!(command.wait().signal(), Some(Signal::TERM.as_raw()), "{line}");
        folder.assert_untouched(&["out"]);
    }
}

#[test]
fn a_long_check_for_constant_time_can_be_interrupted() {
    let line = "call @tests/guests/secret/thumb.o mix 1 1000 --secret 1 --secret-runs 4000000000";
    let folder = Folder::new();
    let mut check = Endless::start(&folder, line, 1);
    check.let_work();
    check.signal(Signal::INT);
    assert_eq!(check.wait().code(), Some(130));
}

#[test]
fn a_later_signal_ends_a_run_whose_reader_has_stalled() {
    let folder = Folder::with(&["stats"]);
    let line = "call @tests/guests/call/aarch64.o spin --cold --trace - --stats-json stats";
    let mut run = Endless::start(&folder, line, 2);
    run.wait_until(|run| {
        run.signal(Signal::INT);
        run.0.try_wait().unwrap().is_some()
    });
    assert_eq!(run.wait().signal(), Some(Signal::INT.as_raw()));
    folder.assert_untouched(&["stats"]);
}
