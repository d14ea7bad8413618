//! Fills in the GOT and the veneers, and applies the relocations.

use anyhow::{Context, Result, anyhow, ensure};
use sim_core::memory::PageSource;

use super::input::{Class, Relocation};
use super::layout::{Layout, Spot, slot_key};
use super::resolve::{Id, Resolver, Target};
use super::rule::{Base, Rule, Slot, Term, sign_extended};
use super::{Indirect, Machine, Patch};
use crate::{plain, printable};

/// What `ADRP` rounds down to.
const PAGE: u64 = !0xfff;

pub(super) struct Relocator<'a, 'b> {
    resolver: &'a Resolver,
    layout: &'b mut Layout<'a>,
    machine: &'b dyn Machine,
    patches: Vec<Patch>,
    indirect: Vec<Indirect>,
}

impl<'a, 'b> Relocator<'a, 'b> {
    /// Changes the objects in the layout. Gives what is left to do once everything is in memory.
    pub fn run(
        resolver: &'a Resolver,
        layout: &'b mut Layout<'a>,
        machine: &'b dyn Machine,
    ) -> Result<(Vec<Patch>, Vec<Indirect>)> {
        let mut this =
            Self { resolver, layout, machine, patches: Vec::new(), indirect: Vec::new() };
        this.fill_tables();
        for (number, input) in resolver.inputs.iter().enumerate() {
            for relocation in &input.relocations {
                let id = Id { input: number, symbol: relocation.symbol };
                let outcome = match input.is_object() {
                    true => this.relocate_object(id, relocation),
                    false => this.relocate_module(id, relocation),
                };
                outcome.map_err(|problem| this.describe(id, relocation, problem))?;
            }
        }
        // What is copied may have relocations of its own.
        this.patches.sort_by_key(|patch| matches!(patch, Patch::Copy { .. }));
        Ok((this.patches, this.indirect))
    }

    fn describe(&self, id: Id, relocation: &Relocation, problem: anyhow::Error) -> anyhow::Error {
        let (input, symbol) = (&self.resolver.inputs[id.input], self.resolver.entry(id));
        let section = |index: usize| input.sections[index].name.as_str();
        let name = symbol.section.filter(|_| symbol.name.is_empty()).map_or(&*symbol.name, section);
        let within = if input.is_object() {
            format!("{}+", section(relocation.section))
        } else {
            String::new()
        };
        let hint = match self.resolver.resolve(id) {
            Target::Missing(_) => "; nothing defines it, and --link adds a file that does",
            _ => "",
        };
        let text =
            format!("the reference to {name} at {within}{:#x} {problem}{hint}", relocation.offset);
        anyhow!("{}: {}", printable(input.elf.path()), plain(&text))
    }

    fn words(&self, words: &[u64]) -> Vec<u8> {
        let size = self.resolver.isa.word_size as usize;
        words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect()
    }

    fn store(&mut self, spot: Spot, bytes: &[u8]) {
        self.layout.parts[spot.part].bytes[spot.offset as usize..][..bytes.len()]
            .copy_from_slice(bytes);
    }

    fn fill_tables(&mut self) {
        for (target, spot) in self.layout.veneers.clone() {
            let address = self.layout.value(self.resolver, target);
            let code = (self.resolver.isa.veneer)(address);
            self.store(spot, &code);
            if self.resolver.is_ifunc(target) {
                let slot =
                    self.layout.address(spot) + code.len() as u64 - self.resolver.isa.word_size;
                self.indirect.push(Indirect { resolver: address, slot });
            }
        }
        for ((slot, target, addend), spot) in self.layout.got.clone() {
            self.store(spot, &self.slot(slot, target, addend));
        }
    }

    /// The address that stands for a symbol, with any Thumb bit. An indirect function is known by
    /// its veneer.
    fn symbol(&self, target: Target<'a>) -> u64 {
        let veneer = self.veneer(target).filter(|_| self.resolver.is_ifunc(target));
        let address = veneer.unwrap_or_else(|| self.layout.value(self.resolver, target));
        address | self.resolver.thumb_bit(target)
    }

    fn veneer(&self, target: Target<'a>) -> Option<u64> {
        self.layout.veneers.get(&target).map(|&spot| self.layout.address(spot))
    }

    fn helper(&self, name: &str) -> u64 {
        self.symbol(self.resolver.global(name).map_or(Target::Absent, Target::Defined))
    }

    fn module(&self, target: Target<'_>) -> u64 {
        match target {
            Target::Defined(id) => self.layout.module(self.resolver, id.input),
            _ => self.layout.thread_pointer,
        }
    }

    fn slot(&self, slot: Slot, target: Target<'a>, addend: i64) -> Vec<u8> {
        let (address, module) =
            (self.symbol(target).wrapping_add_signed(addend), self.module(target));
        let thread_offset = address.wrapping_sub(self.layout.thread_pointer);
        match slot {
            Slot::Address => self.words(&[address]),
            Slot::ThreadOffset => self.words(&[thread_offset]),
            Slot::TlsIndex => self.words(&[module, address.wrapping_sub(module)]),
            Slot::TlsModule => self.words(&[module, 0]),
            Slot::TlsDescriptor => {
                self.words(&[self.helper("__sim_tls_descriptor"), thread_offset])
            }
        }
    }

    /// What a relocation's sum counts from.
    fn origin(&self, base: Base, place: u64) -> u64 {
        match base {
            Base::Zero => 0,
            Base::Place => place,
            Base::AlignedPlace => place & !3,
            Base::Page => place & PAGE,
            Base::Got => self.layout.got_origin(),
            Base::GotPage => self.layout.got_origin() & PAGE,
            Base::Static => self.layout.static_base(self.resolver),
        }
    }

    /// The values that a relocation's term may have. The first that fits its field counts.
    fn terms(&self, id: Id, relocation: &Relocation, place: u64) -> [Option<u64>; 2] {
        let (layout, target) = (&self.layout, self.resolver.resolve(id));
        let Rule(term, base, field) = relocation.rule;
        let symbol = self.symbol(target) & !self.resolver.thumb_bit(target);
        let is_absent = target == Target::Absent;
        let is_at_base = is_absent && self.resolver.isa.has_relative_absence;
        let only = match term {
            Term::Symbol | Term::Address => match base {
                Base::Page if is_at_base => place,
                Base::Place | Base::AlignedPlace | Base::Static if is_at_base => {
                    self.origin(base, place)
                }
                // Code that has tested for an absent symbol never uses what cannot reach it.
                Base::Static if is_absent => return [Some(0), Some(self.origin(base, place))],
                _ => return [Some(symbol), layout.stand_in(target)],
            },
            Term::Branch if is_at_base => place.wrapping_add(field.size as u64),
            Term::Branch => return [Some(symbol), self.veneer(target)],
            Term::Got(_) | Term::BareGot => {
                let slot = slot_key(self.resolver, target, relocation).and_then(|key| {
                    Some(layout.address(*layout.got.get(&key)?).wrapping_sub(key.2.cast_unsigned()))
                });
                return [slot, None];
            }
            Term::GotOrigin => layout.got_origin(),
            Term::ThreadOffset => symbol.wrapping_sub(layout.thread_pointer),
            Term::ModuleOffset => symbol.wrapping_sub(self.module(target)),
            Term::Module => self.module(target),
            Term::TlsGetAddr => self.helper("__tls_get_addr"),
            Term::Relative | Term::Indirect => layout.biases[id.input],
            Term::Nothing | Term::Descriptor | Term::Copy => return [None; 2],
        };
        [Some(only), None]
    }

    /// Changes the bytes at `place`.
    fn apply(&self, id: Id, relocation: &Relocation, place: u64, bytes: &mut [u8]) -> Result<()> {
        let Rule(term, base, field) = relocation.rule;
        let addend = relocation.addend.unwrap_or_else(|| field.addend(bytes));
        let thumb_bit = match term {
            Term::Symbol => self.resolver.thumb_bit(self.resolver.resolve(id)),
            _ => 0,
        };
        let mut outcome = Err(anyhow!("is of a kind that does not belong there"));
        for term in self.terms(id, relocation, place).into_iter().flatten() {
            let sum = term.wrapping_add_signed(addend) | thumb_bit;
            let sum = if base == Base::Page { sum & PAGE } else { sum };
            let value = sum.wrapping_sub(self.origin(base, place));
            let value = sign_extended(value, 8 * self.resolver.isa.word_size as u32);
            outcome =
                outcome.or_else(|_| field.write(bytes, value, |it| self.machine.operand_bits(it)));
        }
        outcome
    }

    fn relocate_object(&mut self, id: Id, relocation: &Relocation) -> Result<()> {
        let section = &self.resolver.inputs[id.input].sections[relocation.section];
        let (size, start) =
            (relocation.rule.2.size, self.layout.sections[&(id.input, relocation.section)]);
        let is_inside = relocation.offset.saturating_add(size as u64) <= section.header.sh_size;
        ensure!(
            is_inside && section.class != Class::Zeros,
            "is damaged: it is outside the section"
        );
        let spot = Spot { offset: start.offset + relocation.offset, ..start };
        let mut bytes = self.layout.parts[spot.part].bytes[spot.offset as usize..][..size].to_vec();
        let outcome = self.apply(id, relocation, self.layout.address(spot), &mut bytes);
        self.store(spot, &bytes);
        // Source lines are not worth failing for.
        if section.class == Class::Debug { Ok(()) } else { outcome }
    }

    fn relocate_module(&mut self, id: Id, relocation: &Relocation) -> Result<()> {
        let (input, offset) = (&self.resolver.inputs[id.input], relocation.offset);
        let is_inside = input.elf.segments().iter().any(|it| it.range().contains(&offset));
        let mut bytes = vec![0; relocation.rule.2.size];
        ensure!(is_inside && input.elf.fill(offset, &mut bytes), "is damaged: it is in no segment");
        let (place, target) =
            (offset.wrapping_add(self.layout.biases[id.input]), self.resolver.resolve(id));
        match relocation.rule.0 {
            Term::Copy => {
                self.patches.extend(self.resolver.original(id).map(|original| {
                    let start = self.symbol(Target::Defined(original));
                    let [ours, theirs] =
                        [id, original].map(|it| self.resolver.entry(it).fields.st_size);
                    Patch::Copy { from: start..start.saturating_add(ours.min(theirs)), to: place }
                }));
                return Ok(());
            }
            Term::Descriptor => {
                let addend = relocation.addend.context("has no addend")?;
                bytes = self.slot(Slot::TlsDescriptor, target, addend);
            }
            _ => self.apply(id, relocation, place, &mut bytes)?,
        }
        if relocation.rule.0 == Term::Indirect {
            let resolver = sim_core::registers::number(&bytes) as u64;
            self.indirect.push(Indirect { resolver, slot: place });
        }
        // The thread has its own copy of the module's thread-local data.
        for (&(_, index), &spot) in self.layout.sections.range((id.input, 0)..(id.input + 1, 0)) {
            let inside = input.sections[index].header.file_range().and_then(|bytes| {
                let distance = offset.checked_sub(input.sections[index].header.sh_addr)?;
                (distance < bytes.len() as u64).then_some(distance)
            });
            if let Some(distance) = inside {
                self.patches
                    .push(Patch::Write(self.layout.address(spot) + distance, bytes.clone()));
            }
        }
        self.patches.push(Patch::Write(place, bytes));
        Ok(())
    }
}
