//! What the caller is told of a finished layout.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use super::Missing;
use super::layout::{Layout, NEAR_SIZE, Spot, TEXT};
use super::resolve::{Id, Resolver, Target};
use super::rule::Term;
use crate::demangle::demangle;

impl Layout<'_> {
    pub fn missing(&self, resolver: &Resolver) -> Vec<Missing> {
        let mut ranges = Vec::new();
        for (&name, (far, near)) in &self.missing {
            let near = self.address(*near);
            ranges.extend([(name, far.clone()), (name, near..near + NEAR_SIZE)]);
        }
        for input in 0..resolver.inputs.len() {
            for (relocation, _) in
                resolver.references(input).filter(|(it, _)| it.rule.0 == Term::Copy)
            {
                let copy = Id { input, symbol: relocation.symbol };
                if resolver.original(copy).is_none() {
                    let (start, symbol) =
                        (self.value(resolver, Target::Defined(copy)), resolver.entry(copy));
                    ranges.push((&symbol.name, start..start.saturating_add(symbol.fields.st_size)));
                }
            }
        }
        let missing = |(name, range)| Missing { name: demangle(name).into_owned(), range };
        ranges.into_iter().map(missing).collect()
    }

    pub fn fallbacks(&self, resolver: &Resolver) -> Vec<(String, u64)> {
        let references = (0..resolver.fallback()).flat_map(|input| resolver.references(input));
        let ids = references.filter_map(|(_, target)| match target {
            Target::Defined(id) if id.input == resolver.fallback() => Some(id),
            _ => None,
        });
        let functions = ids.filter(|&id| resolver.entry(id).fields.is_function());
        let named =
            |id| (resolver.entry(id).name.clone(), self.value(resolver, Target::Defined(id)) & !1);
        functions.collect::<BTreeSet<_>>().into_iter().map(named).collect()
    }

    /// Those of libraries come first, and then those of objects by priority.
    pub fn constructors(&self, resolver: &Resolver) -> Vec<u64> {
        let (mut libraries, mut objects) = (Vec::new(), Vec::new());
        for (number, input) in resolver.inputs.iter().enumerate() {
            for (index, section) in input.sections.iter().enumerate() {
                let Some((priority, is_reversed)) = section.constructor_order() else { continue };
                let words = |start: u64| {
                    let size = section.header.sh_size.min(input.elf.reader.size);
                    let all = start..start.saturating_add(size);
                    let mut words: Vec<_> = all.step_by(resolver.isa.word_size as usize).collect();
                    if is_reversed {
                        words.reverse();
                    }
                    words
                };
                match self.sections.get(&(number, index)) {
                    Some(&spot) => objects.push((priority, words(self.address(spot)))),
                    None => libraries
                        .push(words(section.header.sh_addr.wrapping_add(self.biases[number]))),
                }
            }
        }
        objects.sort_by_key(|&(priority, _)| priority);
        // A library is named after those that need it.
        libraries.into_iter().rev().chain(objects.into_iter().map(|(_, it)| it)).flatten().collect()
    }

    pub fn origins(&self, resolver: &Resolver) -> Vec<(Range<u64>, PathBuf)> {
        let code = self.sections.iter().filter(|(_, spot)| spot.part == TEXT);
        let origin = |(&(input, index), &spot): (&(usize, usize), &Spot)| {
            let (input, start) = (&resolver.inputs[input], self.address(spot));
            (start..start + input.sections[index].header.sh_size, input.elf.path().to_owned())
        };
        code.map(origin).collect()
    }
}
