//! Where named functions begin, as libraries are loaded and indirect functions are resolved.

use std::collections::{BTreeMap, BTreeSet};

use sim_host::linux::{Id, Image};

use super::target::{Linkage, Target};

/// A call that has not returned.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub return_address: u64,
    sp: u64,
}

impl Frame {
    /// That of a core at a function's first instruction.
    pub fn enter(target: &mut dyn Target) -> Self {
        let Linkage { sp, return_address, .. } = target.linkage();
        Self { return_address, sp }
    }

    /// Takes the running thread's frame away if it has returned or been unwound, and says so.
    pub fn leave(frames: &mut BTreeMap<Id, Self>, target: &mut dyn Target) -> bool {
        let thread = target.thread();
        let has_ended = |_: &Id, frame: &mut Self| {
            let sp = target.linkage().sp;
            sp > frame.sp || (sp == frame.sp && target.core().pc() == frame.return_address)
        };
        frames.extract_if(thread..=thread, has_ended).count() != 0
    }
}

/// Its owner sets the breakpoints, since only that knows how long they must stay.
#[derive(Clone, Default)]
pub(super) struct Entries {
    /// How many of the process's images have been searched.
    images: usize,
    entries: BTreeSet<u64>,
    /// The resolvers of indirect functions, which return the real entries.
    resolvers: BTreeSet<u64>,
    resolving: BTreeMap<Id, Frame>,
    wanted: Vec<u64>,
}

impl Entries {
    /// Looks in the images that are new since the last time.
    pub fn search(&mut self, names: &[String], images: &[Image]) {
        for image in images.iter().skip(self.images) {
            for symbol in names.iter().flat_map(|name| image.elf.symbols().named(name)) {
                let address = symbol.address.wrapping_add(image.bias);
                if symbol.is_ifunc { &mut self.resolvers } else { &mut self.entries }
                    .insert(address);
                self.wanted.push(address);
            }
        }
        self.images = images.len();
    }

    /// Looks at a core that has stopped. Says whether it is entering one of the functions.
    pub fn observe(&mut self, target: &mut dyn Target, at_breakpoint: bool) -> bool {
        if Frame::leave(&mut self.resolving, target) {
            let entry = target.linkage().result;
            self.entries.insert(entry);
            self.wanted.push(entry);
        }
        let pc = target.core().pc();
        if at_breakpoint && self.resolvers.contains(&pc) {
            let frame = Frame::enter(target);
            self.resolving.insert(target.thread(), frame);
            self.wanted.push(frame.return_address);
        }
        at_breakpoint && self.contains(pc)
    }

    pub fn contains(&self, address: u64) -> bool {
        self.entries.contains(&address)
    }

    /// The places that have come to need a breakpoint since the last time.
    pub fn take_wanted(&mut self) -> impl Iterator<Item = u64> {
        self.wanted.drain(..)
    }
}
