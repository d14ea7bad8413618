//! The section table, and the sections that hold code.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use goblin::elf::dynamic::DT_NEEDED;
use goblin::elf::section_header::{
    SHF_COMPRESSED, SHN_XINDEX, SHT_DYNAMIC, SHT_NOBITS, SectionHeader,
};
use sim_core::registers::number;

use crate::reader::{MAX_READ, string_at};
use crate::{Elf, Symbol};

/// Names are cut to this many bytes, so that damaged ones cannot add up.
const MAX_NAME: usize = 1024;

fn bounded_string(table: &[u8], offset: usize) -> &[u8] {
    string_at(&table[..table.len().min(offset.saturating_add(MAX_NAME))], offset)
}

/// A run of code, for disassembly.
#[derive(Clone, Debug)]
pub struct CodeSection {
    /// Its name, such as `.text`. A segment that stands in for sections is `PT_LOAD#n`.
    pub name: String,
    /// The address of its first byte. Every section of an object file starts at 0.
    pub address: u64,
    /// Its place in the section table, as [`Symbol::section`] gives it. A segment has 0.
    pub index: usize,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// Its functions and labels, by address. Of several at one address, the best name is first.
    pub symbols: Vec<Symbol>,
    /// The addresses that mapping symbols mark as data, in order.
    pub data: Vec<Range<u64>>,
}

pub(crate) struct Sections<'a> {
    pub elf: &'a Elf,
    pub headers: Vec<SectionHeader>,
    names: Vec<u8>,
}

impl<'a> Sections<'a> {
    pub fn read(elf: &'a Elf) -> Result<Self> {
        let (fields, context) = (&elf.header.fields, elf.header.context);
        let mut sections = Self { elf, headers: Vec::new(), names: Vec::new() };
        if fields.e_shoff == 0 {
            return Ok(sections);
        }
        let read = |count: u64| -> Result<_> {
            let size = count.saturating_mul(SectionHeader::size(context) as u64);
            let bytes = elf.reader.read(fields.e_shoff, size, "the section table")?;
            Ok(SectionHeader::parse_from(&bytes, 0, count as usize, context)?)
        };
        // Numbers too large for the ELF header are kept in the first section header.
        let first = read(1)?.pop().unwrap_or_default();
        let count = if fields.e_shnum == 0 { first.sh_size } else { fields.e_shnum.into() };
        let names = Some(fields.e_shstrndx.into()).filter(|&index| index != SHN_XINDEX);
        if count != 0 {
            sections.headers = read(count)?;
        }
        sections.names = sections.linked(names.unwrap_or(first.sh_link)).unwrap_or_default();
        Ok(sections)
    }

    pub fn name(&self, header: &SectionHeader) -> &[u8] {
        bounded_string(&self.names, header.sh_name)
    }

    pub fn contents(&self, header: &SectionHeader) -> Result<Vec<u8>> {
        ensure!(header.sh_type != SHT_NOBITS, "a section has no contents");
        ensure!(header.sh_flags & u64::from(SHF_COMPRESSED) == 0, "a section is compressed");
        self.elf.reader.read(header.sh_offset, header.sh_size, "a section")
    }

    /// The contents of the section that another refers to by its index.
    pub fn linked(&self, index: u32) -> Option<Vec<u8>> {
        self.contents(self.headers.get(index as usize)?).ok()
    }

    pub fn of_type(&self, sh_type: u32) -> Option<&SectionHeader> {
        self.headers.iter().find(|header| header.sh_type == sh_type)
    }

    pub fn named(&self, name: &str) -> Option<Vec<u8>> {
        self.contents(self.headers.iter().find(|header| self.name(header) == name.as_bytes())?).ok()
    }
}

impl Elf {
    /// The names of the shared libraries that it asks for. Empty if the table is damaged.
    pub fn needed_libraries(&self) -> Vec<PathBuf> {
        let read = || {
            let sections = Sections::read(self).ok()?;
            let table = sections.of_type(SHT_DYNAMIC)?;
            let (entries, names) =
                (sections.contents(table).ok()?, sections.linked(table.sh_link)?);
            let word = self.header.context.size();
            let needed =
                entries.chunks_exact(2 * word).filter(|it| number(&it[..word]) == DT_NEEDED.into());
            let name = |entry: &[u8]| bounded_string(&names, number(&entry[word..]) as usize);
            Some(needed.map(|entry| OsStr::from_bytes(name(entry)).into()).collect())
        };
        read().unwrap_or_default()
    }

    /// The executable sections. Without a usable section table, the executable segments.
    pub fn code_sections(&self) -> Result<Vec<CodeSection>> {
        match Sections::read(self) {
            Ok(sections) if !sections.headers.is_empty() => self.executable_sections(&sections),
            Err(error) if self.segments().is_empty() => Err(error),
            _ => self.executable_segments(),
        }
    }

    fn executable_sections(&self, sections: &Sections) -> Result<Vec<CodeSection>> {
        let code = sections.headers.iter().enumerate().filter(|(_, header)| {
            header.is_executable() && header.sh_type != SHT_NOBITS && header.sh_size != 0
        });
        self.check_total(code.clone().map(|(_, header)| header.sh_size), "the code")?;
        code.map(|(index, header)| {
            let (address, end) = (header.sh_addr, header.sh_addr.checked_add(header.sh_size));
            ensure!(end.is_some(), "damaged: a section runs past the end of the address space");
            Ok(CodeSection {
                name: String::from_utf8_lossy(sections.name(header)).into_owned(),
                address,
                index,
                bytes: sections.contents(header)?,
                symbols: self.symbols().in_section(index).to_vec(),
                data: self.symbols().data_in_section(index),
            })
        })
        .collect()
    }

    fn executable_segments(&self) -> Result<Vec<CodeSection>> {
        let code = self.segments().iter().enumerate();
        let code = code.filter(|(_, it)| it.permissions.execute && it.file_size != 0);
        self.check_total(code.clone().map(|(_, segment)| segment.file_size), "the code")?;
        code.map(|(index, segment)| {
            Ok(CodeSection {
                name: format!("PT_LOAD#{index}"),
                address: segment.address,
                index: 0,
                bytes: self.reader.read(segment.offset, segment.file_size, "a segment")?,
                symbols: Vec::new(),
                data: Vec::new(),
            })
        })
        .collect()
    }

    /// Parts that each fit in the file could still overlap, and add up to any amount.
    pub(crate) fn check_total(&self, sizes: impl Iterator<Item = u64>, what: &str) -> Result<()> {
        let total = sizes.fold(0, u64::saturating_add);
        self.reader.check(0, total, what)?;
        ensure!(total <= MAX_READ, "{what} is too large to read ({total} bytes)");
        Ok(())
    }
}
