//! Output files: checked before the run, and replaced only when complete.
//!
//! A closed pipe is no error here. Its reader has seen enough, and the command's other outputs and
//! its exit status must not depend on that.

mod draft;
mod standard;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use draft::Draft;
use sim_loader::printable;
pub use standard::{StandardOutput, print, print_styled};

use super::terminal;

/// The files of one command, so that no output takes the place of an input or of another output.
#[derive(Default)]
pub struct Outputs {
    /// Each with what a message calls it.
    inputs: Vec<(Metadata, &'static str)>,
    replaced: Vec<PathBuf>,
}

impl Outputs {
    /// Adds inputs that a message calls `what`. One that is missing fails when it is read.
    pub fn protect<'a>(&mut self, what: &'static str, paths: impl IntoIterator<Item = &'a Path>) {
        self.inputs.extend(paths.into_iter().flat_map(fs::metadata).map(|file| (file, what)));
    }

    /// Makes sure that `path` can be written. `-` is standard output.
    pub fn check(&mut self, path: &Path) -> Result<OutputFile> {
        let name = if path == "-" { "standard output".to_owned() } else { printable(path) };
        let failure = format!("cannot write {name}");
        let destination = self.destination(path).with_context(|| failure.clone())?;
        Ok(OutputFile { failure, destination })
    }

    fn destination(&mut self, path: &Path) -> Result<Destination> {
        let (input, output, error) = (io::stdin(), io::stdout(), io::stderr());
        if is_standard_output(path) {
            return Destination::shared(output.as_fd());
        } else if ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"].iter().any(|it| path == *it) {
            return Destination::shared(error.as_fd());
        }
        match fs::metadata(path) {
            Ok(file) if file.is_file() => {
                if let Some((_, what)) = self.inputs.iter().find(|it| is_same(&it.0, &file)) {
                    bail!("it is {what}");
                }
                // A new file in its place would lose what the stream has written.
                let streams = [output.as_fd(), error.as_fd()];
                if let Some(stream) = streams.into_iter().find(|&it| leads_to(it, &file)) {
                    return Destination::shared(stream);
                }
                if path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd") {
                    return Destination::appended(path);
                }
                ensure!(!leads_to(input.as_fd(), &file), "it is standard input");
                // A file that is read-only is meant to stay.
                File::options().write(true).open(path)?;
            }
            Ok(_) => return Destination::appended(path),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }
        let path = resolved(path)?;
        ensure!(!self.replaced.contains(&path), "another output goes there too");
        self.replaced.push(path.clone());
        Ok(Destination::Replace(Draft::of(path)?))
    }
}

pub fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|it| path == *it)
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

fn leads_to(stream: BorrowedFd<'_>, file: &Metadata) -> bool {
    let own = stream.try_clone_to_owned().and_then(|it| File::from(it).metadata());
    own.is_ok_and(|own| is_same(&own, file))
}

/// The path without symbolic links, of a file that need not exist yet. The links must not loop.
fn resolved(path: &Path) -> Result<PathBuf> {
    let is_folder =
        ["/", "/."].iter().any(|it| path.as_os_str().as_encoded_bytes().ends_with(it.as_bytes()));
    let absolute = std::path::absolute(path)?;
    let parts = absolute.parent().zip(absolute.file_name()).filter(|_| !is_folder);
    let (folder, name) = parts.context("there is no such folder")?;
    let folder = fs::canonicalize(folder)?;
    match fs::read_link(folder.join(name)) {
        Ok(target) => resolved(&folder.join(target)),
        Err(_) => Ok(folder.join(name)),
    }
}

enum Destination {
    /// A regular file.
    Replace(Draft),
    /// A device, a pipe or one of our own descriptors, which cannot be replaced.
    Stream(File),
}

impl Destination {
    /// Opening it again would give a second position in the file.
    fn shared(stream: BorrowedFd<'_>) -> Result<Self> {
        Ok(Self::Stream(stream.try_clone_to_owned()?.into()))
    }

    fn appended(path: &Path) -> Result<Self> {
        Ok(Self::Stream(File::options().append(true).open(path)?))
    }
}

/// If it is dropped before it is finished, any older file stays.
pub struct OutputFile {
    /// What an error starts with.
    failure: String,
    destination: Destination,
}

impl OutputFile {
    fn file(&self) -> &File {
        let (Destination::Replace(Draft { file, .. }) | Destination::Stream(file)) =
            &self.destination;
        file
    }

    pub fn write(self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(|out| out.write_all(bytes.as_ref()))
    }

    /// For contents that come in small pieces.
    pub fn write_with(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = io::BufWriter::new(self.file());
        let written = write(&mut out).and_then(|()| out.flush());
        drop(out);
        self.finish(written)
    }

    /// For another thread to write to, before [`Self::finish`].
    pub fn stream(&self) -> Result<File> {
        self.file().try_clone().with_context(|| self.failure.clone())
    }

    /// Puts the file in place, if it was `written` well.
    pub fn finish(self, written: io::Result<()>) -> Result<()> {
        match self.destination {
            Destination::Replace(draft) => written.and_then(|()| draft.keep()),
            Destination::Stream(_) => unless_closed(written),
        }
        .context(self.failure)
    }
}

pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Goes through every outcome, so that one that fails does not keep the others from being written.
/// Gives the last error, and prints those before it.
pub fn all(outcomes: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let last = outcomes.into_iter().filter_map(Result::err).reduce(|earlier, later| {
        terminal::error(format_args!("{earlier:#}"));
        later
    });
    last.map_or(Ok(()), Err)
}
