//! One file to link: its sections, symbols and relocations.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use goblin::elf::reloc::RelocSection;
use goblin::elf::section_header::{
    SHF_COMPRESSED, SHF_TLS, SHT_DYNSYM, SHT_INIT_ARRAY, SHT_NOBITS, SHT_NOTE, SHT_PREINIT_ARRAY,
    SHT_REL, SHT_RELA, SHT_SYMTAB, SectionHeader,
};
use sim_core::registers::number;

use super::rule::{Base, Field, Isa, Rule, Term};
use crate::sections::Sections;
use crate::symbol_table::Entry;
use crate::{Elf, Kind, plain};

const SHT_RELR: u32 = 19;

/// Bounds on what a file may ask for, so that sums of them cannot overflow.
const MAX_SIZE: u64 = 1 << 32;
const MAX_ALIGNMENT: u64 = 1 << 24;

/// What a section is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Code,
    Constants,
    Data,
    Zeros,
    ThreadLocal,
    Debug,
    /// It is left out.
    Unused,
}

pub(super) struct Section {
    pub name: String,
    pub header: SectionHeader,
    pub class: Class,
}

impl Section {
    /// If it lists constructors: their priority, and whether they run from the last to the first.
    pub fn constructor_order(&self) -> Option<(u16, bool)> {
        let number = self.name.rsplit('.').next().and_then(|it| it.parse::<u16>().ok());
        match self.header.sh_type {
            _ if !matches!(self.class, Class::Constants | Class::Data) => None,
            SHT_PREINIT_ARRAY => Some((0, false)),
            SHT_INIT_ARRAY => Some((number.unwrap_or(u16::MAX), false)),
            _ => self.name.starts_with(".ctors").then(|| (!number.unwrap_or(0), true)),
        }
    }
}

pub(super) struct Relocation {
    /// The section that it changes, in an object.
    pub section: usize,
    /// Where in that. In other files it is an address.
    pub offset: u64,
    pub rule: Rule,
    pub symbol: usize,
    /// `None` if the place has it.
    pub addend: Option<i64>,
}

pub(super) struct Input {
    pub elf: Arc<Elf>,
    pub sections: Vec<Section>,
    /// Each is undefined, absolute, common, or in one of the sections.
    pub symbols: Vec<Entry>,
    pub relocations: Vec<Relocation>,
}

pub(super) fn check_extent(size: u64, alignment: u64) -> Result<()> {
    let is_sound = alignment <= MAX_ALIGNMENT && alignment.max(1).is_power_of_two();
    ensure!(is_sound, "damaged: it asks for an alignment of {alignment}");
    ensure!(size <= MAX_SIZE, "has a part that is too large to link ({size} bytes)");
    Ok(())
}

fn classify(name: &str, header: &SectionHeader, has_debug_data: bool) -> Class {
    // Nothing unwinds, and the tables would ask for the personality routines.
    let unwinds =
        [".eh_frame", ".ARM.ex", ".gcc_except_table"].iter().any(|it| name.starts_with(it));
    match () {
        () if !header.is_alloc() && has_debug_data && name.starts_with(".debug_") => Class::Debug,
        () if !header.is_alloc() || unwinds || header.sh_type == SHT_NOTE => Class::Unused,
        () if header.sh_flags & u64::from(SHF_TLS) != 0 => Class::ThreadLocal,
        () if header.is_executable() => Class::Code,
        () if header.sh_type == SHT_NOBITS => Class::Zeros,
        () if header.is_writable() => Class::Data,
        () => Class::Constants,
    }
}

impl Input {
    pub fn read(elf: Arc<Elf>, isa: &Isa) -> Result<Self> {
        let table = Sections::read(&elf)?;
        let has_debug_data =
            table.headers.iter().all(|it| it.sh_flags & u64::from(SHF_COMPRESSED) == 0);
        let section = |header: &SectionHeader| {
            let name = String::from_utf8_lossy(table.name(header)).into_owned();
            let class = classify(&name, header, has_debug_data);
            if class != Class::Unused {
                check_extent(header.sh_size, header.sh_addralign)?;
            }
            Ok(Section { name, header: header.clone(), class })
        };
        let sections: Vec<_> = table.headers.iter().map(section).collect::<Result<_>>()?;
        let symbols = table.of_type(SHT_DYNSYM).or_else(|| table.of_type(SHT_SYMTAB));
        let mut symbols = symbols.map_or(Ok(Vec::new()), |it| table.symbol_table(it))?;
        if symbols.is_empty() {
            symbols.push(Entry { name: String::new(), fields: Default::default(), section: None });
        }
        let is_placed = |symbol: &Entry| symbol.section.is_none_or(|it| it < sections.len());
        ensure!(symbols.iter().all(is_placed), "damaged: a symbol is in no section");
        ensure!(
            symbols.iter().all(|symbol| symbol.name != "__gnu_lto_slim"),
            "has no machine code, as it was compiled with -flto"
        );

        let tables =
            table.headers.iter().filter(|it| matches!(it.sh_type, SHT_REL | SHT_RELA | SHT_RELR));
        elf.check_total(tables.map(|it| it.sh_size), "a table of relocations")?;

        let mut input = Self { elf: elf.clone(), sections, symbols, relocations: Vec::new() };
        for header in &table.headers {
            let is_wanted = match input.is_object() {
                true => (input.sections.get(header.sh_info as usize))
                    .is_some_and(|target| target.class != Class::Unused),
                false => header.is_alloc(),
            };
            match header.sh_type {
                SHT_REL | SHT_RELA if is_wanted => {
                    input.add_relocations(header, &table.contents(header)?, isa)?;
                }
                SHT_RELR if is_wanted && !input.is_object() => {
                    input.add_packed_relocations(&table.contents(header)?, isa.word_size);
                }
                _ => {}
            }
        }
        Ok(input)
    }

    pub fn is_object(&self) -> bool {
        self.elf.kind() == Kind::Relocatable
    }

    fn add_relocations(&mut self, header: &SectionHeader, bytes: &[u8], isa: &Isa) -> Result<()> {
        let (has_addends, section) = (header.sh_type == SHT_RELA, header.sh_info as usize);
        let context = self.elf.header.context;
        for entry in &RelocSection::parse(bytes, 0, bytes.len(), has_addends, context)? {
            let (offset, symbol, addend) = (entry.r_offset, entry.r_sym, entry.r_addend);
            let named = self.symbols.get(symbol).context("damaged: a relocation has no symbol")?;
            match (isa.rule)(entry.r_type) {
                Some(Rule(Term::Nothing, ..)) => {}
                Some(rule) => {
                    self.relocations.push(Relocation { section, offset, rule, symbol, addend });
                }
                None if self.is_object() && self.sections[section].class == Class::Debug => {}
                None => bail!(
                    "has a relocation of type {} against {:?}, which sim does not support; \
                     link the file into an executable first",
                    entry.r_type,
                    plain(&named.name)
                ),
            }
        }
        Ok(())
    }

    /// An even word is an address, and an odd one a bitmap of the words that follow.
    fn add_packed_relocations(&mut self, bytes: &[u8], word_size: u64) {
        let field = if word_size == 8 { Field::DOUBLE } else { Field::WORD };
        let (rule, mut next) = (Rule(Term::Relative, Base::Zero, field), 0u64);
        for word in bytes.chunks_exact(word_size as usize).map(|it| number(it) as u64) {
            let (first, bitmap, count) =
                if word & 1 == 0 { (word, 1, 1) } else { (next, word >> 1, 8 * word_size - 1) };
            for bit in (0..count).filter(|bit| bitmap >> bit & 1 == 1) {
                let offset = first.wrapping_add(bit * word_size);
                self.relocations.push(Relocation {
                    section: 0,
                    offset,
                    rule,
                    symbol: 0,
                    addend: None,
                });
            }
            next = first.wrapping_add(count * word_size);
        }
    }

    /// The bytes that the file has for a section, if it has any.
    pub fn contents(&self, section: &Section) -> Result<Vec<u8>> {
        let SectionHeader { sh_type, sh_offset, sh_size, .. } = section.header;
        let size = if sh_type == SHT_NOBITS { 0 } else { sh_size };
        if size == 0 { Ok(Vec::new()) } else { self.elf.reader.read(sh_offset, size, "a section") }
    }
}
