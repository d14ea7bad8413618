//! Where everything goes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use goblin::elf::sym::STT_TLS;
use sim_core::memory::PAGE_SIZE;

use super::input::{Class, Input, Relocation, Section, check_extent};
use super::resolve::{Id, Resolver, Target, is_common};
use super::rule::{Base, Rule, Slot, Term};
use super::{Machine, Purpose, VOID};
use crate::reader::MAX_READ;
use crate::{Kind, printable};

/// The first of [`Layout::parts`]. Those of debug data follow.
pub(super) const TEXT: usize = 0;
pub(super) const RODATA: usize = 1;
pub(super) const DATA: usize = 2;
pub(super) const BSS: usize = 3;

/// What zeros and alignment may add to the files, outside `.bss`.
const MAX_PADDING: u64 = 256 << 20;
/// The fallback starts on a line of its own, so that running it warms no other code.
const LONGEST_LINE: u64 = 128;
/// The size of the stand-in for a missing symbol that an instruction can only reach nearby.
pub(super) const NEAR_SIZE: u64 = 16;
/// A C library keeps its own record of a thread below the thread pointer.
const THREAD_DESCRIPTOR_SIZE: u64 = 2048;

/// A section of the output.
pub(super) struct Part {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub alignment: u64,
    /// Empty for `.bss`.
    pub bytes: Vec<u8>,
}

impl Part {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), address: 0, size: 0, alignment: 1, bytes: Vec::new() }
    }
}

/// A place in the output.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub part: usize,
    pub offset: u64,
}

/// What tells the slots of the GOT apart. The number is the addend, if the slot holds that.
pub(super) type SlotKey<'a> = (Slot, Target<'a>, i64);

#[derive(Default)]
pub(super) struct Layout<'a> {
    pub parts: Vec<Part>,
    /// The sections of objects and the thread-local ones of other files, by input and index.
    pub sections: BTreeMap<(usize, usize), Spot>,
    pub commons: BTreeMap<Id, Spot>,
    pub got: BTreeMap<SlotKey<'a>, Spot>,
    pub veneers: BTreeMap<Target<'a>, Spot>,
    /// For each missing symbol, its share of the void and its stand-in nearby.
    pub missing: BTreeMap<&'a str, (Range<u64>, Spot)>,
    /// What is added to the addresses of each input that is no object.
    pub biases: Vec<u64>,
    pub thread_pointer: u64,
}

/// The slot that a relocation refers to, if any.
pub(super) fn slot_key<'a>(
    resolver: &Resolver,
    target: Target<'a>,
    relocation: &Relocation,
) -> Option<SlotKey<'a>> {
    let addend = relocation.addend.filter(|_| resolver.isa.has_addends_in_got);
    match relocation.rule.0 {
        Term::Got(slot) => Some((slot, target, addend.unwrap_or(0))),
        Term::BareGot => Some((Slot::Address, target, 0)),
        _ => None,
    }
}

fn thread_local(input: &Input) -> impl Iterator<Item = (usize, &Section)> {
    input.sections.iter().enumerate().filter(|(_, it)| it.class == Class::ThreadLocal)
}

impl<'a> Layout<'a> {
    pub fn new(resolver: &'a Resolver, machine: &mut dyn Machine) -> Result<Self> {
        let parts = [".text", ".rodata", ".data", ".bss"].map(Part::new).into();
        let mut layout = Self { parts, ..Self::default() };
        // The GOT and small data come first, as one register reaches both.
        layout.reserve(DATA, resolver.isa.word_size, resolver.isa.word_size);
        layout.place_references(resolver)?;
        let thread_pointer = layout.place_thread_local(resolver);
        layout.place_objects(resolver)?;
        layout.check_size(resolver)?;

        for (number, part) in layout.parts.iter_mut().enumerate().filter(|(_, it)| it.size > 0) {
            if number <= BSS {
                let purpose = if number == TEXT { Purpose::Code } else { Purpose::Data };
                part.address = machine.allocate(purpose, part.size, part.alignment)?;
            }
            if number != BSS {
                part.bytes = vec![0; part.size as usize];
            }
        }
        layout.thread_pointer = layout.address(thread_pointer);
        for input in &resolver.inputs {
            layout.biases.push(match input.elf.extent() {
                Some(extent) if input.elf.kind() == Kind::Shared => {
                    let alignments = input.elf.segments().iter().map(|it| it.alignment);
                    let alignment = alignments.fold(PAGE_SIZE, u64::max);
                    check_extent(extent.end, alignment)?;
                    machine.allocate(Purpose::Data, extent.end, alignment)?
                }
                _ => 0,
            });
        }
        for (&(input, section), spot) in &layout.sections {
            let input = &resolver.inputs[input];
            let bytes = input.contents(&input.sections[section]);
            let bytes = bytes.with_context(|| printable(input.elf.path()))?;
            if !bytes.is_empty() {
                layout.parts[spot.part].bytes[spot.offset as usize..][..bytes.len()]
                    .copy_from_slice(&bytes);
            }
        }
        Ok(layout)
    }

    /// All but `.bss` is held in memory, and a few bytes of a file can ask for any amount of it.
    fn check_size(&self, resolver: &Resolver) -> Result<()> {
        let held = self.parts.iter().enumerate().filter(|&(number, _)| number != BSS);
        let held: u64 = held.map(|(_, part)| part.size).sum();
        let files: u64 = resolver.inputs.iter().map(|input| input.elf.reader.size).sum();
        ensure!(held <= MAX_READ.min(files + MAX_PADDING), "is too large to link ({held} bytes)");
        Ok(())
    }

    fn reserve(&mut self, part: usize, size: u64, alignment: u64) -> Spot {
        let it = &mut self.parts[part];
        let offset = it.size.next_multiple_of(alignment.max(1));
        (it.size, it.alignment) = (offset + size, it.alignment.max(alignment));
        Spot { part, offset }
    }

    fn place_section(&mut self, resolver: &Resolver, input: usize, index: usize, part: usize) {
        if !self.sections.contains_key(&(input, index)) {
            let header = &resolver.inputs[input].sections[index].header;
            // Hand-written code often declares no alignment, and debug data must have no gaps.
            let alignment = if part > BSS { 1 } else { header.sh_addralign.max(4) };
            let spot = self.reserve(part, header.sh_size, alignment);
            self.sections.insert((input, index), spot);
        }
    }

    fn place_common(&mut self, resolver: &Resolver, id: Id, part: usize) -> Result<()> {
        let symbol = resolver.entry(id);
        if is_common(symbol) && !self.commons.contains_key(&id) {
            let (size, alignment) = (symbol.fields.st_size, symbol.fields.st_value);
            check_extent(size, alignment)?;
            let spot = self.reserve(part, size, alignment);
            self.commons.insert(id, spot);
        }
        Ok(())
    }

    /// Makes room for what relocations need: slots, stand-ins, veneers and small data.
    fn place_references(&mut self, resolver: &'a Resolver) -> Result<()> {
        let (mut slots, mut missing, mut small) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let mut veneers = BTreeSet::new();
        for (relocation, target) in
            (0..resolver.inputs.len()).flat_map(|it| resolver.references(it))
        {
            let Rule(term, base, _) = relocation.rule;
            slots.extend(slot_key(resolver, target, relocation));
            let is_near = match target {
                Target::Defined(id) if resolver.inputs[id.input].is_object() => {
                    small.extend((base == Base::Static).then_some(id));
                    true
                }
                Target::Missing(name) => {
                    missing.insert(name);
                    false
                }
                _ => false,
            };
            if term == Term::Branch && !is_near || resolver.is_ifunc(target) {
                veneers.insert(target);
            }
        }

        let word = resolver.isa.word_size;
        for key in slots {
            let words = if matches!(key.0, Slot::Address | Slot::ThreadOffset) { 1 } else { 2 };
            let spot = self.reserve(DATA, words * word, word);
            self.got.insert(key, spot);
        }
        let share = (VOID.end - VOID.start) / (missing.len() as u64).next_power_of_two();
        for (number, name) in (0..).zip(missing) {
            let start = VOID.start + number * share;
            let near = self.reserve(DATA, NEAR_SIZE, NEAR_SIZE);
            self.missing.insert(name, (start..start + share, near));
        }
        // The narrowest accesses have the shortest reach.
        small.sort_by_key(|&id| resolver.entry(id).fields.st_size);
        for id in small {
            self.place_common(resolver, id, DATA)?;
            let sections = &resolver.inputs[id.input].sections;
            let is_data = |&index: &usize| {
                matches!(sections[index].class, Class::Constants | Class::Data | Class::Zeros)
            };
            if let Some(index) = resolver.entry(id).section.filter(is_data) {
                self.place_section(resolver, id.input, index, DATA);
            }
        }
        // Their places are not known until the code has its own.
        self.veneers = veneers.into_iter().map(|it| (it, Spot { part: TEXT, offset: 0 })).collect();
        Ok(())
    }

    /// Lays out the one thread's data, and gives the place that the thread pointer points to.
    /// An executable's comes next to that, as its code has the offsets built in.
    fn place_thread_local(&mut self, resolver: &Resolver) -> Spot {
        let alignment = |input: &Input| {
            thread_local(input).map(|(_, it)| it.header.sh_addralign).fold(1, u64::max)
        };
        let strictest = resolver.inputs.iter().map(alignment).fold(16, u64::max);
        let control_block = resolver.isa.thread_control_block;
        if resolver.inputs.iter().flat_map(thread_local).next().is_some() {
            self.reserve(DATA, THREAD_DESCRIPTOR_SIZE, 1);
        }
        let start = self.reserve(DATA, control_block.unwrap_or(0), strictest);
        let mut inputs: Vec<_> = resolver.inputs.iter().enumerate().collect();
        if control_block.is_none() {
            inputs.reverse();
        }
        for (number, input) in inputs {
            self.reserve(DATA, 0, alignment(input));
            for (index, section) in thread_local(input) {
                let spot = self.reserve(DATA, section.header.sh_size, section.header.sh_addralign);
                self.sections.insert((number, index), spot);
            }
        }
        let end = self.reserve(DATA, 0, alignment(&resolver.inputs[0]));
        if control_block.is_some() { start } else { end }
    }

    fn place_objects(&mut self, resolver: &Resolver) -> Result<()> {
        for (number, input) in resolver.inputs.iter().enumerate().filter(|(_, it)| it.is_object()) {
            if number == resolver.fallback() {
                self.place_veneers(resolver);
                self.reserve(TEXT, 0, LONGEST_LINE);
            }
            for (index, section) in input.sections.iter().enumerate() {
                let part = match section.class {
                    Class::Code => TEXT,
                    Class::Constants => RODATA,
                    Class::Data => DATA,
                    Class::Zeros => BSS,
                    Class::Debug => {
                        let known = self.parts.iter().position(|it| it.name == section.name);
                        known.unwrap_or_else(|| {
                            self.parts.push(Part::new(&section.name));
                            self.parts.len() - 1
                        })
                    }
                    Class::ThreadLocal | Class::Unused => continue,
                };
                self.place_section(resolver, number, index, part);
            }
            for id in resolver.definitions(number) {
                self.place_common(resolver, id, BSS)?;
            }
        }
        Ok(())
    }

    fn place_veneers(&mut self, resolver: &Resolver) {
        let size = (resolver.isa.veneer)(0).len() as u64;
        for target in self.veneers.keys().copied().collect::<Vec<_>>() {
            let spot = self.reserve(TEXT, size, resolver.isa.word_size);
            self.veneers.insert(target, spot);
        }
    }

    pub fn address(&self, spot: Spot) -> u64 {
        self.parts[spot.part].address.wrapping_add(spot.offset)
    }

    pub fn got_origin(&self) -> u64 {
        self.parts[DATA].address
    }

    /// Where a symbol of an object is, unless it is absolute or its section is left out.
    pub fn spot(&self, resolver: &Resolver, id: Id) -> Option<Spot> {
        let symbol = resolver.entry(id);
        let Some(section) = symbol.section else { return self.commons.get(&id).copied() };
        let spot = self.sections.get(&(id.input, section))?;
        Some(Spot { offset: spot.offset.wrapping_add(symbol.fields.st_value), ..*spot })
    }

    /// The address that offsets in an input's thread-local data count from.
    pub fn module(&self, resolver: &Resolver, input: usize) -> u64 {
        let it = &resolver.inputs[input];
        match thread_local(it).next() {
            Some((index, _)) if !it.is_object() => self.address(self.sections[&(input, index)]),
            _ => self.thread_pointer,
        }
    }

    /// The address of what a reference leads to. A missing symbol is in the middle of its share of
    /// the void, so that it is known by any index.
    pub fn value(&self, resolver: &Resolver, target: Target<'_>) -> u64 {
        let id = match target {
            Target::Defined(id) => id,
            Target::Got => return self.got_origin(),
            Target::ThreadPointer => return self.thread_pointer,
            Target::Absent => return 0,
            Target::Missing(name) => {
                let middle = |Range { start, end }: &Range<u64>| start.midpoint(*end) & !0xf;
                return self.missing.get(name).map_or(0, |(far, _)| middle(far));
            }
        };
        let (symbol, is_object) = (resolver.entry(id), resolver.inputs[id.input].is_object());
        let base = match self.spot(resolver, id) {
            Some(spot) if is_object => return self.address(spot),
            _ if !is_object && (symbol.fields.st_type() == STT_TLS || id.symbol == 0) => {
                self.module(resolver, id.input)
            }
            _ => symbol.section.map_or(0, |_| self.biases[id.input]),
        };
        base.wrapping_add(symbol.fields.st_value)
    }

    /// Another address for a missing symbol, for an instruction that cannot reach the void.
    pub fn stand_in(&self, target: Target<'_>) -> Option<u64> {
        let Target::Missing(name) = target else { return None };
        self.missing.get(name).map(|&(_, near)| self.address(near))
    }

    pub fn static_base(&self, resolver: &Resolver) -> u64 {
        let own = resolver.global("_SDA_BASE_").map_or(Target::Got, Target::Defined);
        self.value(resolver, own)
    }
}
