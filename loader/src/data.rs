//! Data that describes code: notes, and objects that symbols name.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use goblin::elf::section_header::{SHT_DYNSYM, SHT_NOBITS, SHT_NOTE, SHT_SYMTAB};
use goblin::elf::sym::STT_OBJECT;

use crate::sections::Sections;
use crate::symbol_table::Entry;
use crate::{Elf, Kind};

/// A variable in a file.
#[derive(Debug)]
pub struct DataObject<const SIZE: usize> {
    /// The name of its symbol.
    pub name: String,
    /// Its address, as linked.
    pub address: u64,
    /// Its contents, or why they cannot be read.
    pub bytes: Result<[u8; SIZE]>,
}

impl Elf {
    /// The contents of the notes that have an owner and a type, in the file's order.
    pub fn notes(&self, owner: &str, note_type: u32) -> Result<Vec<Vec<u8>>> {
        let sections = Sections::read(self)?;
        // By their offsets, so that a damaged table cannot have one read many times.
        let headers = sections.headers.iter().filter(|header| header.sh_type == SHT_NOTE);
        let headers: BTreeMap<_, _> = headers.map(|header| (header.sh_offset, header)).collect();
        self.check_total(headers.values().map(|header| header.sh_size), "a note")?;
        let mut found = Vec::new();
        for header in headers.into_values() {
            let (bytes, alignment) = (sections.contents(header)?, header.sh_addralign.clamp(4, 8));
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let note = Note::take(&mut rest, alignment as usize)
                    .context("damaged: a note runs past the end of its section")?;
                if note.note_type == note_type && note.owner == owner.as_bytes() {
                    found.push(note.contents.to_vec());
                }
            }
        }
        Ok(found)
    }

    /// The variables whose names end in `suffix`, each of which should have `SIZE` bytes.
    pub fn data_objects<const SIZE: usize>(&self, suffix: &str) -> Result<Vec<DataObject<SIZE>>> {
        let sections = Sections::read(self)?;
        let Some(table) = sections.of_type(SHT_SYMTAB).or_else(|| sections.of_type(SHT_DYNSYM))
        else {
            return Ok(Vec::new());
        };
        let entries = sections.symbol_table(table)?.into_iter().filter(|it| {
            it.fields.st_type() == STT_OBJECT && it.section.is_some() && it.name.ends_with(suffix)
        });
        let object = |entry: Entry| DataObject {
            bytes: self.contents_of(&sections, &entry),
            address: entry.fields.st_value,
            name: entry.name,
        };
        Ok(entries.map(object).collect())
    }

    fn contents_of<const SIZE: usize>(
        &self,
        sections: &Sections,
        entry: &Entry,
    ) -> Result<[u8; SIZE]> {
        let size = entry.fields.st_size;
        ensure!(size == SIZE as u64, "it has {size} bytes, not {SIZE}");
        let header = entry.section.and_then(|index| sections.headers.get(index));
        let header = header.filter(|it| it.sh_type != SHT_NOBITS).context("it has no contents")?;
        let base = if self.kind() == Kind::Relocatable { 0 } else { header.sh_addr };
        let offset = entry.fields.st_value.wrapping_sub(base);
        ensure!(offset.saturating_add(size) <= header.sh_size, "it is outside its section");
        let (start, mut bytes) = (header.sh_offset.saturating_add(offset), [0; SIZE]);
        self.reader.check(start, size, "it")?;
        self.reader.fill(start, &mut bytes)?;
        Ok(bytes)
    }
}

struct Note<'a> {
    owner: &'a [u8],
    note_type: u32,
    contents: &'a [u8],
}

impl<'a> Note<'a> {
    /// Takes the first note off `rest`, unless it is cut off.
    fn take(rest: &mut &'a [u8], alignment: usize) -> Option<Self> {
        const HEADER_SIZE: usize = 12;
        let header = rest.as_chunks().0.first_chunk()?;
        let [owner_size, size, note_type] = header.map(u32::from_le_bytes);
        let owner_end = HEADER_SIZE + owner_size as usize;
        let start = owner_end.next_multiple_of(alignment);
        let end = start + size as usize;
        let (owner, contents) = (rest.get(HEADER_SIZE..owner_end)?, rest.get(start..end)?);
        *rest = rest.get(end.next_multiple_of(alignment)..).unwrap_or_default();
        Some(Self { owner: owner.strip_suffix(b"\0").unwrap_or(owner), note_type, contents })
    }
}
