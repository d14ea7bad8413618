//! Messages on standard error. Colour appears on a terminal only, and `NO_COLOR` holds.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const BAR: Style = AnsiColor::Cyan.on_default();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Writes in one piece. If standard error is closed, there is nobody to tell.
pub fn say(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn error(message: impl Display) {
    say(format_args!("{ERROR}sim:{ERROR:#} {message}"));
}

pub fn warning(message: impl Display) {
    say(format_args!("{WARNING}sim: warning:{WARNING:#} {message}"));
}
