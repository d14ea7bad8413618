//! Anonymous memory that is mapped with `MAP_SHARED`, and so survives `fork` as one.
//!
//! Each address space has its own copy. Only one runs at a time, so they are kept alike by
//! publishing the pages of the one that stops, and updating those of the one that starts.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use sim_core::memory::{Backing, Memory, MemoryFault, PAGE_SIZE, PageSource, Region};

use super::locked;

/// Published pages by offset.
type Pages = BTreeMap<u64, Box<[u8]>>;

/// The pages are `None` until they must be [kept](keep).
#[derive(Default)]
pub struct SharedMemory(Mutex<Option<Pages>>);

/// A page starts as zeros. What other processes stored arrives as a write, so that it is on a
/// debugger's tape.
impl PageSource for SharedMemory {
    fn fill(&self, _: u64, _: &mut [u8]) -> bool {
        true
    }
}

impl SharedMemory {
    pub fn backing() -> Backing {
        Backing::Source { source: Arc::new(Self::default()), offset: 0 }
    }

    /// The memory behind a region, and the offset in it of the region's start.
    pub fn of(region: &Region) -> Option<(&Self, u64)> {
        let Backing::Source { source, offset } = &region.backing else { return None };
        let source: &dyn Any = source.as_ref();
        Some((source.downcast_ref()?, *offset))
    }

    fn pages(&self) -> MutexGuard<'_, Option<Pages>> {
        locked(&self.0)
    }
}

fn all(memory: &Memory) -> impl Iterator<Item = (&Region, &SharedMemory, u64)> {
    let regions = memory.regions(0..u64::MAX);
    regions.filter_map(|region| SharedMemory::of(region).map(|(it, offset)| (region, it, offset)))
}

/// Starts to keep the contents of a range of addresses, for a `fork` or before they are discarded.
pub fn keep(memory: &Memory, range: Range<u64>) {
    for (shared, _) in memory.regions(range.clone()).filter_map(SharedMemory::of) {
        shared.pages().get_or_insert_default();
    }
    publish(memory, range);
}

/// The bytes that have been published of what `memory` has mapped, in whole or in part.
pub fn footprint(memory: &Memory) -> u64 {
    let counts = all(memory).map(|(_, shared, _)| {
        (std::ptr::from_ref(shared), shared.pages().as_ref().map_or(0, Pages::len) as u64)
    });
    counts.collect::<BTreeMap<_, _>>().values().sum::<u64>() * PAGE_SIZE
}

/// Publishes what has been stored in a range of addresses.
pub fn publish(memory: &Memory, range: Range<u64>) {
    for region in memory.regions(range.clone()) {
        let Some((shared, offset)) = SharedMemory::of(region) else { continue };
        let Some(pages) = &mut *shared.pages() else { continue };
        let part = range.start.max(region.range.start)..range.end.min(region.range.end);
        for (address, page) in memory.resident_pages(part) {
            let published = pages.entry(offset + (address - region.range.start));
            published.and_modify(|it| it.copy_from_slice(page)).or_insert_with(|| page.into());
        }
    }
}

/// Takes in what has been published.
pub fn update(memory: &mut Memory) -> Result<(), MemoryFault> {
    let regions: Vec<_> = all(memory).map(|(region, ..)| region.clone()).collect();
    for region in &regions {
        let Some((shared, start)) = SharedMemory::of(region) else { continue };
        let Some(pages) = &*shared.pages() else { continue };
        for (offset, page) in pages.range(start..start + (region.range.end - region.range.start)) {
            let address = region.range.start + (offset - start);
            if !memory.resident_pages(address..address + 1).any(|(_, own)| *own == **page) {
                memory.poke(address, page)?;
            }
        }
    }
    Ok(())
}
