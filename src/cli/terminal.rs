//! Messages on standard error. Colour appears on a terminal only, and `NO_COLOR` holds.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};

use super::output::unless_closed;

pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const BAR: Style = AnsiColor::Cyan.on_default();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Writes in one piece. If that fails there is nobody to tell, but see [`has_failed`].
pub fn say(text: impl Display) {
    if unless_closed(anstream::stderr().write_all(format!("{text}\n").as_bytes())).is_err() {
        HAS_FAILED.store(true, Ordering::Relaxed);
    }
}

/// Whether something was lost, which the exit status must show.
pub fn has_failed() -> bool {
    HAS_FAILED.load(Ordering::Relaxed)
}

pub fn error(message: impl Display) {
    say(format_args!("{ERROR}sim:{ERROR:#} {message}"));
}

pub fn warning(message: impl Display) {
    say(format_args!("{WARNING}sim: warning:{WARNING:#} {message}"));
}
