//! Standard output, with errors that name it.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use anstream::{AutoStream, ColorChoice};

use super::unless_closed;

/// It has no buffer. Unlike [`io::Stdout`], it fails if it is not open for writing.
pub struct StandardOutput(File);

impl StandardOutput {
    pub fn open() -> io::Result<Self> {
        io::stdout().as_fd().try_clone_to_owned().map(|it| Self(it.into())).map_err(named)
    }
}

impl Write for StandardOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(named)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn named(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write standard output: {error}"))
}

/// Writes all of a command's result.
pub fn print(text: impl AsRef<[u8]>) -> io::Result<()> {
    unless_closed(StandardOutput::open()?.write_all(text.as_ref()))
}

/// The same, with the text's styles on a terminal only.
pub fn print_styled(text: &str) -> io::Result<()> {
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => print(anstream::adapter::strip_str(text).to_string()),
        _ => print(text),
    }
}
