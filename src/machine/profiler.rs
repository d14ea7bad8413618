//! Keeps what a profile needs beyond the charges.

use std::collections::BTreeSet;

use sim_host::linux::Image;

use super::Machine;
use crate::profile::{Profile, Recording};

#[derive(Default)]
pub(super) struct Profiler {
    /// Where functions start and end.
    borders: BTreeSet<u64>,
    /// How many images those are of.
    images: usize,
}

fn borders_of(image: &Image) -> impl Iterator<Item = u64> {
    let inner = image.elf.function_borders().into_iter().map(|it| it.wrapping_add(image.bias));
    inner.filter(|it| image.range.contains(it)).chain([image.range.start, image.range.end])
}

impl Machine {
    /// Has the run keep what [`Self::profile`] needs, which has no bearing on its cycles. There
    /// must be timing, and the run must not have begun.
    pub(crate) fn start_profile(&mut self) {
        self.profiler = Some(Profiler::default());
        self.tend_profiler();
        self.restart_profiler();
    }

    /// Where the cycles of [`Self::stats`] went, if [`Self::start_profile`] was called.
    pub(crate) fn profile(&mut self, title: String) -> Option<Profile> {
        let borders = self.profiler.as_ref()?.borders.clone();
        let (tree, spans) = self.target.core().inspect().calls()?;
        let (charges, stats) = (self.charges()?, self.stats());
        let mut addresses: Vec<_> = charges.instructions.keys().copied().collect();
        addresses.sort_unstable();
        let (statements, images) = (self.statements(&addresses), self.images().to_vec());
        let copies = self.copies.as_ref();
        Some(Profile::new(
            title,
            Recording {
                stats,
                charges,
                statements,
                images,
                borders,
                tree,
                spans,
                reads_sources: !self.is_isolated,
                samples: self.target.core().inspect().samples(),
                shown: &|address| copies.map_or(address, |copies| copies.first_of(address)),
            },
        ))
    }

    /// The figures begin here.
    pub(super) fn restart_profiler(&mut self) {
        if self.profiler.is_some() {
            let thread = self.target.thread();
            let core = self.target.core().inspect();
            core.follow_calls(thread, true);
            core.start_sampling();
        }
    }

    /// The core has stopped, perhaps with more files in memory.
    pub(super) fn tend_profiler(&mut self) {
        let Some(known) = self.profiler.as_ref().map(|profiler| profiler.images) else { return };
        let images = self.images();
        if images.len() == known {
            return;
        }
        let borders: Vec<_> = match &self.copies {
            // A snippet is one function, whatever its labels.
            Some(copies) => vec![copies.range.start],
            None => images.iter().skip(known).flat_map(borders_of).collect(),
        };
        let images = images.len();
        self.target.core().inspect().add_borders(&mut borders.iter().copied());
        if let Some(profiler) = &mut self.profiler {
            profiler.borders.extend(borders);
            profiler.images = images;
        }
    }
}
