//! Guest memory: sparse pages behind a software TLB.
//!
//! Mapping costs nothing until a page is touched, and only pages that hold data count against
//! the limit. Whatever the TLB cannot serve takes one slow path.

mod aliases;
mod code;
mod devices;
mod fault;
mod journal;
mod mirrors;
mod outer_tlb;
mod overlay;
mod pages;
mod regions;
mod slow_path;
mod tlb;
mod watches;

use std::ops::Range;

use bytemuck::Pod;
use code::DecodedCode;
use devices::Devices;
pub use devices::Request;
pub use fault::{Access, FaultKind, MemoryFault};
pub use journal::Change;
use mirrors::Mirrors;
pub use overlay::{Overlay, Window};
use pages::Pages;
use regions::Regions;
pub use regions::{Backing, PageSource, Permissions, Region};
use tlb::Tlb;
use watches::Watches;
pub use watches::{Watch, WatchHit};

/// The size of a guest page in bytes.
pub const PAGE_SIZE: u64 = 4096;

/// A guest's address space.
///
/// The ranges given to the mapping methods must be page aligned.
pub struct Memory {
    tlb: Tlb,
    regions: Regions,
    pages: Pages,
    code: DecodedCode,
    address_mask: u64,
    /// Whether anything that can have aliases has ever been mapped.
    has_shared_contents: bool,
    mirrors: Mirrors,
    layout: Option<Overlay>,
    protection: Option<Overlay>,
    devices: Devices,
    pub(crate) watches: Watches,
    journal: Option<Vec<Change>>,
}

impl Memory {
    /// An empty address space whose pages may take `limit` bytes of host memory.
    ///
    /// Data accesses ignore the address bits from `address_bits` up, which may then hold a tag.
    /// There must be 32 at least.
    pub fn new(limit: u64, address_bits: u32) -> Self {
        assert!((32..=64).contains(&address_bits), "the TLB's safety rests on this");
        Self {
            tlb: Tlb::new(),
            regions: Regions::default(),
            pages: Pages::new(limit),
            code: DecodedCode::default(),
            address_mask: u64::MAX >> (64 - address_bits),
            has_shared_contents: false,
            mirrors: Mirrors::default(),
            layout: None,
            protection: None,
            devices: Devices::default(),
            watches: Watches::default(),
            journal: None,
        }
    }

    /// The most host memory that pages may take, in bytes.
    pub fn limit(&self) -> u64 {
        self.pages.limit()
    }

    /// The host memory that pages take now, in bytes.
    pub fn resident(&self) -> u64 {
        self.pages.resident()
    }

    /// Maps a region, replacing whatever it overlaps.
    pub fn map(&mut self, region: Region) {
        self.as_change(Change::Map(region.clone()), |this| this.unmap(region.range.clone()));
        self.has_shared_contents |= aliases::shared_start(&region).is_some();
        self.regions.insert(region);
    }

    /// Unmaps whatever is mapped in `range`.
    pub fn unmap(&mut self, range: Range<u64>) {
        self.regions.remove(range.clone());
        self.as_change(Change::Unmap(range.clone()), |this| this.discard(range));
    }

    /// Changes the permissions of whatever is mapped in `range`.
    pub fn protect(&mut self, range: Range<u64>, permissions: Permissions) {
        self.note(|| Change::Protect(range.clone(), permissions));
        for region in self.regions.remove(range.clone()) {
            if !permissions.execute || permissions.guarded != region.permissions.guarded {
                self.code.invalidate(region.range.clone());
            }
            self.regions.insert(Region { permissions, ..region });
        }
        self.forget_translations(range);
    }

    /// Drops the contents of `range`, which then reads as when it was mapped.
    pub fn discard(&mut self, range: Range<u64>) {
        // The TLB's safety rests on this: it forgets whole pages, as `pages` frees them.
        assert!((range.start | range.end).is_multiple_of(PAGE_SIZE), "{range:x?} is not aligned");
        self.forget_translations(range.clone());
        self.code.invalidate(range.clone());
        self.pages.remove(range.clone());
        self.note(|| Change::Discard(range));
    }

    /// Moves the mappings of `range`, with their contents, so that it starts at `to`.
    pub fn relocate(&mut self, range: Range<u64>, to: u64) {
        // Pages must not leave while the TLB has them, nor land on others.
        assert!((range.start | range.end | to).is_multiple_of(PAGE_SIZE), "{range:x?} to {to:#x}");
        assert!(range.end.checked_sub(range.start).and_then(|it| it.checked_add(to)).is_some());
        self.forget_translations(range.clone());
        let moved = |address: u64| address - range.start + to;
        let regions = self.regions.remove(range.clone());
        let pages = self.pages.remove(range.clone());
        self.as_change(Change::Relocate(range.clone(), to), |this| {
            this.discard(range.clone());
            this.unmap(to..moved(range.end));
        });
        for region in regions {
            let range = moved(region.range.start)..moved(region.range.end);
            self.regions.insert(Region { range, ..region });
        }
        for (address, page) in pages {
            self.pages.insert(moved(address), page);
        }
    }

    /// The regions that overlap `range`, whole and in address order.
    pub fn regions(&self, range: Range<u64>) -> impl DoubleEndedIterator<Item = &Region> {
        self.regions.overlapping(range)
    }

    /// Whether `address` is [guarded](Permissions::guarded). Fetched code goes stale if that changes.
    pub fn is_guarded(&self, address: u64) -> bool {
        self.regions.allowing(address, None).is_ok_and(|region| region.permissions.guarded)
    }

    /// How many separate regions there are.
    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    /// The pages of `range` that hold data of their own, with their addresses.
    pub fn resident_pages(&self, range: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        self.pages.iter(range)
    }

    /// A copy that shares every page with this one until either writes to it.
    pub fn snapshot(&mut self) -> Self {
        self.tlb.forget_writes();
        Self {
            tlb: Tlb::new(),
            regions: self.regions.clone(),
            pages: self.pages.clone(),
            code: DecodedCode::default(),
            address_mask: self.address_mask,
            has_shared_contents: self.has_shared_contents,
            mirrors: self.mirrors.clone(),
            layout: self.layout.clone(),
            protection: self.protection.clone(),
            devices: self.devices.clone(),
            watches: Watches::default(),
            journal: None,
        }
    }

    /// The host memory that only this snapshot holds, given the `later` one: its tables, and the
    /// pages that have changed since.
    pub fn held_before(&self, later: &Self) -> u64 {
        size_of::<Self>() as u64 + self.pages.held_before(&later.pages)
    }

    /// Reads a value if the TLB alone can serve it.
    #[inline(always)]
    pub(crate) fn read_cached<T: Pod>(&self, address: u64) -> Option<T> {
        self.tlb.read(address)
    }

    /// Writes a value if the TLB alone can serve it.
    #[inline(always)]
    pub(crate) fn write_cached<T: Pod>(&mut self, address: u64, value: T) -> Option<()> {
        self.tlb.write(address, value)
    }

    /// Whether the TLB alone could serve a write.
    #[inline(always)]
    pub(crate) fn is_cached_for_writing<T>(&self, address: u64) -> bool {
        self.tlb.can_write(address, size_of::<T>())
    }

    /// Whether any fetched code has changed since [`Self::take_stale_code`].
    pub(crate) fn has_stale_code(&self) -> bool {
        self.code.any_stale()
    }

    /// The addresses of the pages whose fetched code has changed.
    pub fn take_stale_code(&mut self) -> Vec<u64> {
        let pages = self.code.take_stale();
        if pages.is_empty() {
            return pages;
        }
        pages.into_iter().flat_map(|page| self.mirrors.images(page)).collect()
    }

    /// `address` without its tag.
    pub fn untagged(&self, address: u64) -> u64 {
        address & self.address_mask
    }

    fn forget_translations(&mut self, range: Range<u64>) {
        if self.mirrors.is_empty() { self.tlb.forget(range) } else { self.tlb.forget_all() }
    }
}

#[cfg(test)]
mod tests;
