//! Watchpoints. Their pages stay out of the TLB, so only accesses to those pay for them.

use std::ops::Range;

use super::{Access, FaultKind, Memory, MemoryFault};
use crate::timing::{Touch, TouchKind};

/// A watchpoint on the guest's own loads and stores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watch {
    /// The bytes that it watches.
    pub range: Range<u64>,
    /// Loads set it off.
    pub reads: bool,
    /// Stores set it off.
    pub writes: bool,
}

/// An access that overlaps a watchpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WatchHit {
    /// The first byte that they share.
    pub address: u64,
    /// The watchpoint's place among those that are set.
    pub watch: usize,
}

#[derive(Default)]
pub(crate) struct Watches {
    all: Vec<Watch>,
    /// An access that hits is refused.
    pub refuse: bool,
    pub hit: Option<WatchHit>,
    /// The bytes that instructions have touched. While they are logged, no page enters the TLB.
    pub log: Option<Vec<Touch>>,
}

impl Watches {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    #[inline]
    pub fn note(&mut self, address: u64, size: usize, kind: TouchKind) {
        if let Some(log) = &mut self.log {
            log.push(Touch::new(address, size, kind));
        }
    }

    pub(super) fn find(&self, range: Range<u64>, access: Access) -> Option<WatchHit> {
        self.all.iter().enumerate().find_map(|(watch, it)| {
            let wanted = if access == Access::Write { it.writes } else { it.reads };
            let address = range.start.max(it.range.start);
            (wanted && address < range.end.min(it.range.end)).then_some(WatchHit { address, watch })
        })
    }
}

impl Memory {
    /// Replaces the watchpoints.
    pub fn set_watches(&mut self, watches: &[Watch]) {
        if self.watches.all != watches {
            self.watches.all = watches.to_vec();
            self.tlb.forget_all();
        }
    }

    /// Gives the log of accesses, and starts another or not.
    pub(crate) fn take_log(&mut self, goes_on: bool) -> Vec<Touch> {
        if goes_on && self.watches.log.is_none() {
            self.tlb.forget_all();
        }
        std::mem::replace(&mut self.watches.log, goes_on.then(Vec::new)).unwrap_or_default()
    }

    /// An instruction's read. It is one call, so that the semantics around it stay small enough to
    /// be inlined into their handlers.
    #[inline(never)]
    pub(crate) fn read_watched(
        &mut self,
        address: u64,
        bytes: &mut [u8],
    ) -> Result<(), MemoryFault> {
        if self.tlb.recall_and_read(address, bytes) {
            return Ok(());
        }
        self.watch(address, bytes.len(), Access::Read)?;
        self.read(address, bytes)?;
        self.watches.note(address, bytes.len(), TouchKind::Load);
        Ok(())
    }

    /// An instruction's write.
    #[inline(never)]
    pub(crate) fn write_watched(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        if self.tlb.recall_and_write(address, bytes) {
            return Ok(());
        }
        self.watch(address, bytes.len(), Access::Write)?;
        self.write(address, bytes)?;
        self.watches.note(address, bytes.len(), TouchKind::Store);
        Ok(())
    }

    /// Notes an instruction's access. The run loop tells a refusal from a fault by the noted hit.
    pub(crate) fn watch(
        &mut self,
        address: u64,
        length: usize,
        access: Access,
    ) -> Result<(), MemoryFault> {
        let start = self.untagged(address);
        let hit = self.watches.find(start..start.saturating_add(length as u64), access);
        self.watches.hit = self.watches.hit.or(hit);
        match hit {
            Some(_) if self.watches.refuse => {
                Err(MemoryFault { address, access, kind: FaultKind::Forbidden })
            }
            _ => Ok(()),
        }
    }
}
