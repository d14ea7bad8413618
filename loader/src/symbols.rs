//! The names of code: functions, labels and mapping symbols.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use goblin::elf::section_header::{SHT_DYNSYM, SHT_SYMTAB};
use goblin::elf::sym::{STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE, STT_OBJECT};

use crate::demangle::demangle;
use crate::sections::Sections;
use crate::symbol_table::Entry;
use crate::{Architecture, Elf, Kind};

/// The symbol type of a kernel for Mesa, or in a version 2 code object. Elsewhere the same number
/// is `STT_GNU_IFUNC`.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
/// Such a kernel starts with an `amd_kernel_code_t` of this size.
const KERNEL_HEADER_SIZE: u64 = 256;

/// A function or a label in code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name as the linker has it, without a version.
    pub name: String,
    /// Its address, as linked.
    pub address: u64,
    /// Its size in bytes. One that declares none extends to the next symbol.
    pub size: u64,
    /// Whether it is the resolver of an indirect function, and not the function itself.
    pub is_ifunc: bool,
    section: usize,
    is_sized: bool,
}

impl Symbol {
    /// Its name as C++ or Rust source has it.
    pub fn demangled(&self) -> Cow<'_, str> {
        demangle(&self.name)
    }

    /// Whether it has a name: raw, demangled, or demangled without its parameter list.
    pub fn is_named(&self, name: &str) -> bool {
        if self.name == name {
            return true;
        }
        let demangled = self.demangled();
        let bare = without_parameters(&demangled);
        let after_return_type = bare.ends_with('>')
            && bare.strip_suffix(name).is_some_and(|return_type| return_type.ends_with(' '));
        demangled == name || bare == name || after_return_type
    }

    /// The index of its section, which tells apart equal addresses in an object file.
    pub fn section(&self) -> usize {
        self.section
    }

    fn end(&self) -> u64 {
        self.address + self.size
    }
}

/// Cuts a C++ name before its last parenthesised list.
fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    for (index, character) in name.char_indices().rev() {
        match character {
            ')' => depth += 1,
            '(' if depth == 1 => return &name[..index],
            '(' => depth -= 1,
            _ => {}
        }
    }
    name
}

/// A file's functions and code labels.
#[derive(Debug, Default)]
pub struct Symbols {
    /// By section, then by address, then with the best name first.
    symbols: Vec<Symbol>,
    /// Indices of the symbols that name the code from their address on, by address.
    owners: Vec<usize>,
    /// The end of each run of data in code, by its section and start.
    data: BTreeMap<(usize, u64), u64>,
}

impl Symbols {
    /// Reads the full table, or else the dynamic one.
    pub(crate) fn read(elf: &Elf) -> Option<Self> {
        let sections = Sections::read(elf).ok()?;
        let table = sections.of_type(SHT_SYMTAB).or_else(|| sections.of_type(SHT_DYNSYM))?;
        let (mut symbols, mut marks) = (Vec::new(), BTreeMap::new());
        for Entry { name, fields: entry, section } in sections.symbol_table(table).ok()? {
            let Some(section) = section else { continue };
            let Some(header) = sections.headers.get(section) else { continue };
            let base = if elf.kind() == Kind::Relocatable { header.sh_addr } else { 0 };
            // The lowest bit of an Arm function's value says that it is Thumb.
            let has_thumb_bit = elf.architecture() == Architecture::Arm
                && matches!(entry.st_type(), STT_FUNC | STT_GNU_IFUNC);
            let address = base.wrapping_add(entry.st_value & !u64::from(has_thumb_bit));
            let end = header.sh_addr.saturating_add(header.sh_size);
            if !header.is_executable()
                || !(header.sh_addr..end).contains(&address)
                || !matches!(entry.st_type(), STT_NOTYPE | STT_OBJECT | STT_FUNC | STT_GNU_IFUNC)
            {
                continue;
            }
            let has_kernel_header = elf.architecture() == Architecture::AmdGpu
                && entry.st_type() == STT_AMDGPU_HSA_KERNEL;
            if has_kernel_header {
                marks.insert((section, address), Some(end));
                marks.entry((section, address.saturating_add(KERNEL_HEADER_SIZE))).or_insert(None);
            }
            match name.as_bytes() {
                [] => {}
                [b'$', sort] | [b'$', sort, b'.', ..] => {
                    marks.insert((section, address), (*sort == b'd').then_some(end));
                }
                _ => symbols.push(Symbol {
                    name: name.split('@').next().unwrap_or_default().to_owned(),
                    address,
                    size: if entry.st_size == 0 { u64::MAX } else { entry.st_size }
                        .min(end - address),
                    is_ifunc: entry.st_type() == STT_GNU_IFUNC && !has_kernel_header,
                    section,
                    is_sized: entry.st_size != 0,
                }),
            }
        }
        Some(Self::index(symbols, data_runs(&marks)))
    }

    fn index(mut symbols: Vec<Symbol>, data: BTreeMap<(usize, u64), u64>) -> Self {
        // Of aliases, `malloc` reads better than `__libc_malloc`.
        fn rank(symbol: &Symbol) -> impl Ord {
            let Symbol { section, address, is_sized, name, .. } = symbol;
            let underscores = name.len() - name.trim_start_matches('_').len();
            (section, address, !is_sized, underscores, name.len(), name)
        }
        symbols.sort_by(|a, b| rank(a).cmp(&rank(b)));
        symbols.dedup();

        let mut next: Option<(usize, u64)> = None;
        for aliases in
            symbols.chunk_by_mut(|a, b| (a.section, a.address) == (b.section, b.address)).rev()
        {
            let (section, address) = (aliases[0].section, aliases[0].address);
            if let Some((_, next_address)) = next.filter(|&(other, _)| other == section) {
                for label in aliases.iter_mut().filter(|symbol| !symbol.is_sized) {
                    label.size = label.size.min(next_address - address);
                }
            }
            next = Some((section, address));
        }

        // A label inside a function does not take the rest of the function from it.
        let mut owners: Vec<usize> = (0..symbols.len()).collect();
        owners.sort_by_key(|&index| symbols[index].address);
        owners.dedup_by(|later, earlier| symbols[*later].address < symbols[*earlier].end());
        Self { symbols, owners, data }
    }

    /// The function that holds a linked address, or else the label before it.
    pub fn containing(&self, address: u64) -> Option<&Symbol> {
        let after = self.owners.partition_point(|&index| self.symbols[index].address <= address);
        let symbol = &self.symbols[self.owners[after.checked_sub(1)?]];
        (address < symbol.end()).then_some(symbol)
    }

    /// The symbols that [have a name](Symbol::is_named).
    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Symbol> {
        self.iter().filter(move |symbol| symbol.is_named(name))
    }

    /// Every symbol, aliases included, by section and address.
    pub fn iter(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter()
    }

    pub(crate) fn in_section(&self, section: usize) -> &[Symbol] {
        let first_of = |section| self.symbols.partition_point(|symbol| symbol.section < section);
        &self.symbols[first_of(section)..first_of(section + 1)]
    }

    pub(crate) fn data_in_section(&self, section: usize) -> Vec<Range<u64>> {
        let runs = self.data.range((section, 0)..(section + 1, 0));
        runs.map(|(&(_, start), &end)| start..end).collect()
    }
}

/// Ends each `$d` at the next mapping symbol. `marks` holds the section's end for a `$d`.
fn data_runs(marks: &BTreeMap<(usize, u64), Option<u64>>) -> BTreeMap<(usize, u64), u64> {
    let runs = marks.iter().filter_map(|(&(section, start), &section_end)| {
        let end = section_end?;
        let next = marks.range((section, start + 1)..(section, end)).next();
        Some(((section, start), next.map_or(end, |(&(_, address), _)| address)))
    });
    runs.collect()
}
