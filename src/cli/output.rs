//! Output files: checked before the run, and replaced only when complete.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sim_loader::printable;
use tempfile::NamedTempFile;

enum Destination {
    /// A regular file, with any symbolic links resolved.
    Replace(PathBuf),
    /// A device, a pipe or one of our own descriptors, which cannot be replaced.
    Stream(Box<dyn Write + Send>),
}

pub struct OutputFile {
    name: String,
    destination: Destination,
}

impl OutputFile {
    /// Makes sure that `path` can be written, and is not `input`. `-` is standard output.
    pub fn check(path: &Path, input: &Path) -> Result<Self> {
        let name = format!("cannot write {}", printable(path));
        let destination = Destination::check(path, input).with_context(|| name.clone())?;
        Ok(Self { name, destination })
    }

    pub fn is_standard_output(path: &Path) -> bool {
        ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|it| path == *it)
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        let (mut stream, file) = self.open()?;
        file.finish(stream.write_all(bytes).and_then(|()| stream.flush()))
    }

    /// For contents that come in pieces. The stream has no buffer.
    pub fn open(self) -> Result<(Box<dyn Write + Send>, Unfinished)> {
        let Self { name, destination } = self;
        match destination {
            Destination::Stream(stream) => Ok((stream, Unfinished { name, draft: None })),
            Destination::Replace(path) => {
                let draft = draft(&path).with_context(|| name.clone())?;
                let stream = draft.as_file().try_clone().with_context(|| name.clone())?;
                Ok((Box::new(stream), Unfinished { name, draft: Some((draft, path)) }))
            }
        }
    }
}

/// A file that is being written. If this is dropped, any older one stays.
pub struct Unfinished {
    name: String,
    /// What the stream leads to, and the file that it will replace.
    draft: Option<(NamedTempFile, PathBuf)>,
}

impl Unfinished {
    /// Puts the file in place, if it was `written` well.
    pub fn finish(self, written: io::Result<()>) -> Result<()> {
        let keep = |(draft, path): (NamedTempFile, _)| Ok(draft.persist(path).map(drop)?);
        written.and_then(|()| self.draft.map_or(Ok(()), keep)).context(self.name)
    }
}

impl Destination {
    fn check(path: &Path, input: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|it| path.starts_with(it));
        if is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Ok(Self::Stream(Box::new(OpenOptions::new().append(true).open(path)?)));
        }
        ensure!(!path.as_os_str().as_encoded_bytes().ends_with(b"/"), "there is no such folder");
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        ensure!(fs::canonicalize(input).ok().as_ref() != Some(&path), "it is the program");
        if path.exists() {
            File::options().write(true).open(&path)?;
        }
        draft(&path)?;
        Ok(Self::Replace(path))
    }
}

/// A file beside `path`, with its permissions, that is removed unless it is kept.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let permissions =
        fs::metadata(path).map_or(Permissions::from_mode(0o666), |metadata| metadata.permissions());
    let draft = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(path.parent().unwrap_or(path));
    // The error would name the draft, of which the user knows nothing.
    draft.map_err(|error| error.kind().into())
}
