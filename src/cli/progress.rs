//! The progress line of a long run, on a terminal.
//!
//! The guest shares the terminal, and may be in the middle of a line. So the text is drawn after
//! the cursor without moving it, and erased before the guest can write.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::Progress;
use crate::cli::report::abbreviated;

const FIRST_DELAY: Duration = Duration::from_millis(1500);
const REFRESH: Duration = Duration::from_millis(200);

const ERASE: &str = "\x1b[K";
/// Saves the cursor, and turns wrapping off.
const BEFORE: &str = "\x1b7\x1b[?7l";
const AFTER: &str = "\x1b[?7h\x1b8";

pub struct ProgressLine {
    start: Instant,
    /// When to draw next, if there is a terminal.
    due: Option<Instant>,
    visible: bool,
}

impl ProgressLine {
    pub fn new() -> Self {
        let start = Instant::now();
        let is_capable = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { start, due: is_capable.then_some(start + FIRST_DELAY), visible: false }
    }

    pub fn update(&mut self, progress: Progress) {
        let now = Instant::now();
        if self.due.is_none_or(|due| now < due) {
            return;
        }
        let seconds = (now - self.start).as_secs_f64();
        let cycles = progress
            .cycles
            .map(|cycles| format!(", {} cycles", abbreviated(cycles)))
            .unwrap_or_default();
        let (instructions, mips) =
            (abbreviated(progress.instructions), progress.instructions as f64 / 1e6 / seconds);
        draw(&format!(
            "{BEFORE}{ERASE}[sim: {seconds:.0} s, {instructions} instructions{cycles}, {mips:.0} MIPS]{AFTER}"
        ));
        (self.due, self.visible) = (Some(now + REFRESH), true);
    }

    pub fn hide(&mut self) {
        if std::mem::take(&mut self.visible) {
            draw(ERASE);
        }
    }
}

fn draw(text: &str) {
    // Progress is not worth failing for.
    let _ = io::stderr().write_all(text.as_bytes());
}
