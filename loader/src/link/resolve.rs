//! Which definition each symbol stands for.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use goblin::elf::section_header::{SHF_GROUP, SHN_ABS, SHN_UNDEF};
use goblin::elf::sym::{STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FUNC, STT_GNU_IFUNC};

use super::input::{Class, Input, Relocation};
use super::rule::Isa;
use crate::symbol_table::Entry;
use crate::{Architecture, Archive, Elf, Unit, plain, printable};

/// A symbol, by the numbers of its input and of its entry there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id {
    pub input: usize,
    pub symbol: usize,
}

/// What a reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target<'a> {
    Defined(Id),
    /// The linker's own symbols.
    Got,
    ThreadPointer,
    /// A weak reference that nothing defines. It is zero.
    Absent,
    Missing(&'a str),
}

/// Of several definitions, the first of the lowest rank counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Strong,
    Common,
    Weak,
    Linked,
    Fallback,
}

pub(super) struct Resolver {
    pub isa: &'static Isa,
    /// The fallback is the last.
    pub inputs: Vec<Input>,
    globals: HashMap<String, (Rank, Id)>,
}

/// Hexagon has indices of its own for small common symbols, so any other reserved one counts.
pub(super) fn is_common(symbol: &Entry) -> bool {
    symbol.section.is_none() && !matches!(symbol.fields.st_shndx as u32, SHN_UNDEF | SHN_ABS)
}

fn is_undefined(symbol: &Entry) -> bool {
    symbol.fields.st_shndx as u32 == SHN_UNDEF
}

impl Resolver {
    pub fn new(isa: &'static Isa, units: Vec<Unit>, fallback: Elf) -> Result<Self> {
        let architecture = fallback.architecture();
        let mut resolver = Self { isa, inputs: Vec::new(), globals: HashMap::new() };
        let mut archives = Vec::new();
        for unit in units {
            match unit {
                Unit::Elf(elf) => resolver.add(*elf, architecture, Rank::Strong)?,
                Unit::Archive(archive) => archives.push(archive),
            }
        }
        resolver.search(&mut archives, architecture)?;
        resolver.add(fallback, architecture, Rank::Fallback)?;
        Ok(resolver)
    }

    /// Adds a file whose symbols have the rank `best`, or a worse one.
    fn add(&mut self, elf: Elf, architecture: Architecture, best: Rank) -> Result<()> {
        let (name, other) = (printable(elf.path()), elf.architecture());
        ensure!(other == architecture, "{name}: is for {other}, not {architecture}");
        let input = Input::read(Arc::new(elf), self.isa).with_context(|| name.clone())?;
        let number = self.inputs.len();
        self.inputs.push(input);
        let input = &self.inputs[number];
        for (index, symbol) in input.symbols.iter().enumerate() {
            if symbol.fields.st_bind() == STB_LOCAL || is_undefined(symbol) {
                continue;
            }
            let flags = symbol.section.map_or(0, |it| input.sections[it].header.sh_flags);
            let is_unique =
                symbol.fields.st_bind() == STB_GLOBAL && flags & u64::from(SHF_GROUP) == 0;
            let rank = best.max(match () {
                () if !input.is_object() => Rank::Linked,
                () if is_common(symbol) => Rank::Common,
                () if is_unique => Rank::Strong,
                () => Rank::Weak,
            });
            let wins = match self.globals.get(&symbol.name) {
                Some(&(Rank::Strong, other)) if rank == Rank::Strong => bail!(
                    "{name}: defines {}, and so does {}",
                    plain(&symbol.name),
                    printable(self.inputs[other.input].elf.path())
                ),
                Some(&(Rank::Common, other)) if rank == Rank::Common => {
                    symbol.fields.st_size > self.entry(other).fields.st_size
                }
                earlier => earlier.is_none_or(|&(other, _)| rank < other),
            };
            if wins {
                self.globals
                    .insert(symbol.name.clone(), (rank, Id { input: number, symbol: index }));
            }
        }
        Ok(())
    }

    /// Adds the members that are needed, whatever the order of the archives.
    fn search(&mut self, archives: &mut [Archive], architecture: Architecture) -> Result<()> {
        let mut next = 0;
        while next < self.inputs.len() && !archives.is_empty() {
            let missing = self.references(next).filter_map(|(_, target)| match target {
                Target::Missing(name) => Some(name.to_owned()),
                _ => None,
            });
            for name in missing.collect::<BTreeSet<_>>() {
                for archive in archives.iter_mut() {
                    if !self.globals.contains_key(&name)
                        && let Some(member) = archive.take(&name)?
                    {
                        self.add(member, architecture, Rank::Strong)?;
                    }
                }
            }
            next += 1;
        }
        Ok(())
    }

    pub fn entry(&self, id: Id) -> &Entry {
        &self.inputs[id.input].symbols[id.symbol]
    }

    pub fn is_ifunc(&self, target: Target<'_>) -> bool {
        matches!(target, Target::Defined(id) if self.entry(id).fields.st_type() == STT_GNU_IFUNC)
    }

    /// The ABI's `T`: 1 for a Thumb function, and else 0.
    pub fn thumb_bit(&self, target: Target<'_>) -> u64 {
        let Target::Defined(id) = target else { return 0 };
        let symbol = &self.entry(id).fields;
        let is_arm = self.inputs[id.input].elf.architecture() == Architecture::Arm;
        symbol.st_value & u64::from(is_arm && matches!(symbol.st_type(), STT_FUNC | STT_GNU_IFUNC))
    }

    pub fn fallback(&self) -> usize {
        self.inputs.len() - 1
    }

    pub fn global(&self, name: &str) -> Option<Id> {
        self.globals.get(name).map(|&(_, id)| id)
    }

    pub fn resolve(&self, id: Id) -> Target<'_> {
        let symbol = self.entry(id);
        if symbol.fields.st_bind() == STB_LOCAL {
            return Target::Defined(id);
        }
        match (self.global(&symbol.name), symbol.name.as_str()) {
            (_, "_GLOBAL_OFFSET_TABLE_") => Target::Got,
            (Some(id), _) => Target::Defined(id),
            (_, "_SDA_BASE_") => Target::Got,
            (_, "__sim_thread_pointer" | "_TLS_MODULE_BASE_") => Target::ThreadPointer,
            _ if symbol.fields.st_bind() == STB_WEAK => Target::Absent,
            (_, name) => Target::Missing(name),
        }
    }

    /// The symbols of an input that count as definitions.
    pub fn definitions(&self, input: usize) -> impl Iterator<Item = Id> {
        let ids = (0..self.inputs[input].symbols.len()).map(move |symbol| Id { input, symbol });
        ids.filter(|&id| !is_undefined(self.entry(id)) && self.resolve(id) == Target::Defined(id))
    }

    /// The definition that an executable's variable is a copy of.
    pub fn original(&self, copy: Id) -> Option<Id> {
        let others = self.inputs.iter().enumerate().filter(|&(input, _)| input != copy.input);
        let is_it = |symbol: &Entry| {
            symbol.name == self.entry(copy).name
                && symbol.fields.st_bind() != STB_LOCAL
                && !is_undefined(symbol)
        };
        let find = |(input, it): (usize, &Input)| {
            Some(Id { input, symbol: it.symbols.iter().position(is_it)? })
        };
        others.filter_map(find).next()
    }

    /// The relocations of an input's code and data, with what they refer to.
    pub fn references(&self, input: usize) -> impl Iterator<Item = (&Relocation, Target<'_>)> {
        let it = &self.inputs[input];
        let is_loaded = |relocation: &&Relocation| {
            !it.is_object() || it.sections[relocation.section].class != Class::Debug
        };
        (it.relocations.iter().filter(is_loaded)).map(move |relocation| {
            (relocation, self.resolve(Id { input, symbol: relocation.symbol }))
        })
    }
}
