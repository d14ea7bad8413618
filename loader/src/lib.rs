//! ELF files: segments, code sections, symbols, source lines and [offload bundles](Bundles), and a
//! [linker](link). Every other [kind of input](InputKind) is read through here too.
//!
//! [`Elf::open`] reads only the headers that running needs, and checks them. Everything else is
//! read when it is first asked for, so damage there cannot stop a program.

mod archive;
mod attributes;
mod borders;
mod data;
mod demangle;
mod header;
mod input;
mod lines;
pub mod link;
mod offload;
mod properties;
mod reader;
mod sections;
mod segments;
mod symbol_table;
mod symbols;
mod text;

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use goblin::elf::header::{EI_ABIVERSION, EI_OSABI};

pub use archive::{Archive, Unit};
pub use attributes::ArmAttributes;
pub use data::DataObject;
use header::Header;
pub use header::{Architecture, Kind};
pub use input::InputKind;
use input::open_regular;
use lines::Lines;
pub use lines::{Frame, SourceLine};
pub use offload::{BundleEntry, Bundles};
use reader::{Reader, Source};
pub use sections::CodeSection;
pub use segments::{ProgramHeaders, Segment};
pub use symbols::{Symbol, Symbols};
pub use text::{plain, printable};

/// What is said wherever GPU code is given to be run.
pub const GPU_NOT_EXECUTED: &str = "GPU code is decoded but not executed: use `sim disasm`";

/// An open ELF file whose header and segments are sound.
pub struct Elf {
    path: PathBuf,
    reader: Reader,
    header: Header,
    program: segments::Program,
    symbols: OnceLock<Symbols>,
    lines: OnceLock<Option<Lines>>,
    /// The files that the linker took its code from.
    origins: Vec<(Range<u64>, PathBuf)>,
}

impl Elf {
    /// Opens a file. An error starts with the path and names the cause, in one line under `{:#}`.
    pub fn open(path: &Path) -> Result<Self> {
        let file = open_regular(path).with_context(|| printable(path))?;
        Self::from_file(Arc::new(file), path)
    }

    /// Reads a regular file that is already open, without moving its position.
    pub fn from_file(file: Arc<File>, path: &Path) -> Result<Self> {
        Self::read(Source::File(file), path)
    }

    /// Reads a file that is in memory. `path` is only its name.
    pub fn from_bytes(bytes: Vec<u8>, path: &Path) -> Result<Self> {
        Self::read(Source::Bytes(bytes), path)
    }

    fn read(source: Source, path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let reader = Reader::new(source)?;
            let header = Header::read(&reader)?;
            let program = segments::Program::read(&reader, &header)?;
            let (symbols, lines, origins) = Default::default();
            Ok(Self { path: path.to_owned(), reader, header, program, symbols, lines, origins })
        };
        read().with_context(|| printable(path))
    }

    /// The path that the file was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file that the code at a linked address came from: this one, unless the linker made it.
    pub fn origin(&self, address: u64) -> &Path {
        let origin = self.origins.iter().find(|(range, _)| range.contains(&address));
        origin.map_or(&self.path, |(_, path)| path)
    }

    /// The whole file, if it exists only in memory.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.reader.source {
            Source::File(_) => None,
            Source::Bytes(bytes) => Some(bytes),
        }
    }

    /// The machine that the code is for.
    pub fn architecture(&self) -> Architecture {
        self.header.architecture
    }

    /// The header's `e_flags`, in which a Hexagon file has its version and an AMDGPU file its GPU.
    pub fn flags(&self) -> u32 {
        self.header.fields.e_flags
    }

    /// The header's `EI_OSABI` and `EI_ABIVERSION`.
    pub fn os_abi(&self) -> (u8, u8) {
        let ident = &self.header.fields.e_ident;
        (ident[EI_OSABI], ident[EI_ABIVERSION])
    }

    /// What the file is for.
    pub fn kind(&self) -> Kind {
        self.header.kind
    }

    /// The address of the first instruction, as linked.
    pub fn entry(&self) -> u64 {
        self.header.fields.e_entry
    }

    /// The functions and code labels, at their linked addresses. Empty if the table is damaged.
    pub fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| Symbols::read(self).unwrap_or_default())
    }

    /// Where the code at a linked address came from, if the debug data says.
    pub fn source_line(&self, address: u64) -> Option<SourceLine> {
        self.lines()?.find(address)
    }

    /// The functions that the code at a linked address is part of, the innermost first. Each but
    /// the last was inlined into the next. Empty if the debug data does not say.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        self.lines().map(|lines| lines.frames(address)).unwrap_or_default()
    }

    fn lines(&self) -> Option<&Lines> {
        self.lines.get_or_init(|| Lines::read(self)).as_ref()
    }
}
