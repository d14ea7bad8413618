//! Records only while a call of certain functions is under way, or within certain regions.
//!
//! Breakpoints mark the functions' entries and the places that they return to. A call ends when it
//! gets to its return address with the stack as it was, or when the stack is seen unwound past it.
//! Each thread has its own calls, and what other threads do meanwhile is no part of them.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use sim_host::linux::{Id, Image};

use super::Places;
use super::entries::{Entries, Frame};
use super::meter::Meter;
use super::regions::{Choice, Regions};
use super::target::Target;
use crate::{Machine, Progress, stats};

/// What the calls and regions add up to.
pub(crate) struct Summary<'a> {
    pub functions: &'a [String],
    pub calls: u64,
    pub regions: Vec<stats::Region>,
    pub instructions: u64,
    pub packets: Option<u64>,
}

impl Summary<'_> {
    /// Whether it leaves nothing out, as for a call of a function that has no markers.
    pub fn is_whole(&self) -> bool {
        self.functions.is_empty() && self.regions.is_empty()
    }
}

#[derive(Clone)]
pub(super) struct Calls {
    functions: Vec<String>,
    entries: Entries,
    /// Recursive and nested calls are part of the outermost.
    outermost: BTreeMap<Id, Frame>,
    count: u64,
    regions: Regions,
    recorded: Meter,
    /// Whether it has yet to look at the core, which an earlier call may have left recording.
    is_fresh: bool,
}

impl Calls {
    pub fn new(functions: Vec<String>, regions: Choice, target: &mut dyn Target) -> Result<Self> {
        let mut calls = Self {
            functions,
            entries: Entries::default(),
            outermost: BTreeMap::new(),
            count: 0,
            regions: Regions::new(regions),
            recorded: Meter::default(),
            is_fresh: true,
        };
        // A dynamic program's libraries are not loaded yet.
        if let [_] = target.images()
            && let Some(problem) =
                calls.unknown(target.images()).next().or(calls.regions.unknown(target.images()))
        {
            bail!(problem);
        }
        calls.entries.search(&calls.functions, target.images());
        calls.set_breakpoints(target);
        calls.regions.watch_new_images(target);
        target.core().set_recording(false);
        Ok(calls)
    }

    fn set_breakpoints(&mut self, target: &mut dyn Target) {
        self.entries.take_wanted().for_each(|address| target.core().add_breakpoint(address));
    }

    /// Looks at a core that has stopped.
    pub fn observe(&mut self, target: &mut dyn Target, at_breakpoint: bool) {
        self.entries.search(&self.functions, target.images());
        let (thread, is_entering) = (target.thread(), self.entries.observe(target, at_breakpoint));
        self.set_breakpoints(target);
        Frame::leave(&mut self.outermost, target);
        if is_entering && !self.outermost.contains_key(&thread) {
            let frame = Frame::enter(target);
            target.core().add_breakpoint(frame.return_address);
            self.outermost.insert(thread, frame);
            self.count += 1;
        }
        let is_wanted = self.regions.observe(target, at_breakpoint)
            || self.outermost.contains_key(&thread)
            || self.functions.is_empty() && self.regions.is_empty();
        if self.recorded.set(target.core(), is_wanted) | std::mem::take(&mut self.is_fresh) {
            target.core().set_recording(is_wanted);
        }
    }

    pub fn summary(&self, now: Progress) -> Summary<'_> {
        let Progress { instructions, packets, .. } = self.recorded.read(now);
        let regions = self.regions.stats(now);
        Summary { functions: &self.functions, calls: self.count, regions, instructions, packets }
    }

    /// What to say once the run is over.
    pub fn warnings(&self, images: &[Image]) -> Vec<String> {
        let mut warnings: Vec<_> = self.unknown(images).collect();
        if warnings.is_empty() && !self.functions.is_empty() && self.count == 0 {
            warnings.push(format!(
                "{:?} was never called; it may have been inlined",
                self.functions.join(", ")
            ));
        }
        warnings.extend(self.regions.warnings(images));
        warnings
    }

    fn unknown(&self, images: &[Image]) -> impl Iterator<Item = String> {
        self.functions.iter().filter_map(|name| Places::new(images).unknown_function(name))
    }
}

impl Machine {
    /// The marked regions that the figures are for, as far as they have run.
    pub(crate) fn regions(&mut self) -> Vec<stats::Region> {
        let now = self.progress();
        self.calls.as_ref().map(|calls| calls.regions.stats(now)).unwrap_or_default()
    }
}
