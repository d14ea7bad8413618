//! Opening the files that a user names, and how large each kind may be.
//!
//! `docs/limits.md` states these limits for users.

use std::fs::{self, File, Metadata};
use std::io::{IsTerminal, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sim_core::model::Size;

use crate::printable;
use crate::reader::MAX_READ;

/// A kind of input file.
#[derive(Clone, Copy, Debug)]
pub struct InputKind {
    name: &'static str,
    limit: u64,
}

impl InputKind {
    /// A CPU model.
    pub const MODEL: Self = Self { name: "a model", limit: 1 << 20 };
    /// A Cortex-M's board.
    pub const BOARD: Self = Self { name: "a board", limit: 1 << 20 };
    /// Assembly, with llvm-exegesis's annotations.
    pub const SNIPPET: Self = Self { name: "a snippet", limit: 16 << 20 };
    /// llvm-exegesis's YAML.
    pub const RESULTS: Self = Self { name: "a file of results", limit: 256 << 20 };
    /// What `--stats-json` wrote.
    pub const FIGURES: Self = Self { name: "a file of saved figures", limit: 256 << 20 };
    /// The contents of a buffer for `sim call`.
    pub const ARGUMENT: Self = Self { name: "a file: argument", limit: 1 << 30 };
    /// An offload bundle too. These are read in parts, and most of a large one is never needed.
    pub(crate) const ELF: Self = Self { name: "an ELF file", limit: 16 << 30 };
    pub(crate) const ARCHIVE: Self = Self { name: "an archive", limit: MAX_READ };

    /// The most bytes that such a file may have.
    pub fn limit(self) -> u64 {
        self.limit
    }

    /// Reads a whole file, which may be a pipe. An error starts with the path.
    pub fn read(self, path: &Path) -> Result<Vec<u8>> {
        let read = || self.read_from(File::open(path)?);
        read().with_context(|| printable(path))
    }

    /// The same as text: UTF-8, or UTF-16 with a byte order mark.
    pub fn read_text(self, path: &Path) -> Result<String> {
        self.read(path).map(|bytes| text(&bytes))
    }

    /// The text of a file that is open already.
    pub fn read_text_from(self, file: File) -> Result<String> {
        self.read_from(file).map(|bytes| text(&bytes))
    }

    fn read_from(self, file: File) -> Result<Vec<u8>> {
        let metadata = file.metadata()?;
        self.check_is_no_directory(&metadata)?;
        self.check_size(metadata.len())?;
        let kind = metadata.file_type();
        let is_device = (kind.is_char_device() || kind.is_block_device()) && !file.is_terminal();
        // One byte tells `/dev/null` from `/dev/zero`. A pipe has no size until it has ended.
        let mut bytes = Vec::new();
        file.take(if is_device { 1 } else { self.limit + 1 }).read_to_end(&mut bytes)?;
        ensure!(!is_device || bytes.is_empty(), "is a device, not {}", self.name);
        self.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }

    pub(crate) fn check_size(self, size: u64) -> Result<()> {
        let Self { name, limit } = self;
        ensure!(size <= limit, "is too large: {name} may have {}", Size::new(limit));
        Ok(())
    }

    fn check_is_no_directory(self, metadata: &Metadata) -> Result<()> {
        ensure!(!metadata.is_dir(), "is a directory, not {}", self.name);
        Ok(())
    }
}

/// Bytes that are no UTF-8 become U+FFFD, which does no harm in a comment.
fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Opens a file that is read in parts. It looks first, because opening a FIFO would wait for a
/// writer.
pub(crate) fn open_regular(path: &Path) -> Result<File> {
    let metadata = fs::metadata(path)?;
    InputKind::ELF.check_is_no_directory(&metadata)?;
    if !metadata.is_file() {
        bail!("is a pipe, socket or device, not a regular file");
    }
    InputKind::ELF.check_size(metadata.len())?;
    Ok(File::open(path)?)
}
