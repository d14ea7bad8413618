//! Source lines and inlined frames, from DWARF.

use std::fmt;
use std::sync::Mutex;

use addr2line::{Context, Location};
use gimli::{Dwarf, EndianArcSlice, LittleEndian, SectionId};

use crate::demangle::demangle;
use crate::sections::Sections;
use crate::{Elf, Kind};

/// A place in a source file. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    /// The path that the compiler recorded.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

impl SourceLine {
    fn of(location: Location<'_>) -> Option<Self> {
        Some(Self { file: location.file?.to_owned(), line: location.line? })
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A place in a function, which may have been inlined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The function's demangled name.
    pub function: Option<String>,
    /// The line of the code, or of the call that was inlined.
    pub line: Option<SourceLine>,
}

/// The context parses each unit on first use, hence the lock.
pub(crate) struct Lines(Mutex<Context<EndianArcSlice<LittleEndian>>>);

impl Lines {
    pub fn read(elf: &Elf) -> Option<Self> {
        // An object file's debug data means nothing until it is relocated.
        if elf.kind() == Kind::Relocatable {
            return None;
        }
        let sections = Sections::read(elf).ok()?;
        let dwarf = Dwarf::load(|id| {
            let is_needed = !matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists);
            let bytes = is_needed.then(|| sections.named(id.name())).flatten().unwrap_or_default();
            gimli::Result::Ok(EndianArcSlice::new(bytes.into(), LittleEndian))
        });
        Some(Self(Mutex::new(Context::from_dwarf(dwarf.ok()?).ok()?)))
    }

    pub fn find(&self, address: u64) -> Option<SourceLine> {
        // The search is for the range of one byte at `address`, which must have an end.
        address.checked_add(1)?;
        let context = self.0.lock().ok()?;
        SourceLine::of(context.find_location(address).ok()??)
    }

    pub fn frames(&self, address: u64) -> Vec<Frame> {
        // The table of lines may be sound though the tree of functions is not.
        let line_alone = || Some(vec![Frame { function: None, line: Some(self.find(address)?) }]);
        self.inlined(address).or_else(line_alone).unwrap_or_default()
    }

    fn inlined(&self, address: u64) -> Option<Vec<Frame>> {
        address.checked_add(1)?;
        let context = self.0.lock().ok()?;
        let mut found = context.find_frames(address).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().ok()? {
            let name = frame.function.as_ref().and_then(|name| name.raw_name().ok());
            frames.push(Frame {
                function: name.map(|name| demangle(&name).into_owned()),
                line: frame.location.and_then(SourceLine::of),
            });
        }
        Some(frames)
    }
}
