//! Text from outside, made fit for a message.

use std::path::Path;

/// A path as text that cannot break a line or drive a terminal.
pub fn printable(path: &Path) -> String {
    plain(&path.to_string_lossy())
}

/// Text from a file or a guest, made unable to break a line or drive a terminal.
pub fn plain(text: &str) -> String {
    // A listing has a name on many of its lines. With no early exit, this test is vectorised.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    text.replace(char::is_control, "\u{fffd}")
}
