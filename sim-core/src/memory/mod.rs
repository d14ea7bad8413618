//! Guest memory: sparse pages behind a software TLB.
//!
//! Mapping costs nothing until a page is touched, and only pages that hold data count against
//! the limit. Whatever the TLB cannot serve takes one slow path, which checks permissions, fills
//! and copies pages, notices writes to decoded code, and finds devices.

mod aliases;
mod code;
mod devices;
mod journal;
mod mirrors;
mod outer_tlb;
mod overlay;
mod pages;
mod regions;
mod tlb;
mod watches;

use std::fmt;
use std::ops::Range;

use bytemuck::Pod;
use code::DecodedCode;
use devices::Devices;
pub use devices::Request;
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

/// What an access wanted to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Load data.
    Read,
    /// Store data.
    Write,
    /// Fetch an instruction.
    Execute,
}

/// Why an access failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Nothing is mapped at the address.
    Unmapped,
    /// The mapping's permissions forbid the access.
    Forbidden,
    /// The instruction needs an aligned address.
    Misaligned,
    /// The page lies past the end of its file, or the file cannot be read.
    NoBacking,
    /// The page would take the guest over its memory limit.
    OutOfMemory,
    /// The protection unit forbids the access.
    Protected,
    /// A device must serve the access: see [`Memory::take_request`].
    Device,
}

/// A failed access. It has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryFault {
    /// The first byte that could not be accessed.
    pub address: u64,
    /// What was attempted.
    pub access: Access,
    /// Why it failed.
    pub kind: FaultKind,
}

impl fmt::Display for MemoryFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (action, ability) = match self.access {
            Access::Read => ("read from", "readable"),
            Access::Write => ("write to", "writable"),
            Access::Execute => ("instruction fetch from", "executable"),
        };
        write!(f, "{action} {:#x}, which ", self.address)?;
        match self.kind {
            FaultKind::Unmapped => write!(f, "is not mapped"),
            FaultKind::Forbidden => write!(f, "is not {ability}"),
            FaultKind::Misaligned => write!(f, "is misaligned"),
            FaultKind::NoBacking => write!(f, "lies past the end of the mapped file"),
            FaultKind::OutOfMemory => write!(f, "needs a page beyond the memory limit"),
            FaultKind::Protected => write!(f, "is protected"),
            FaultKind::Device => write!(f, "belongs to a device"),
        }
    }
}

impl std::error::Error for MemoryFault {}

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

    /// Reads as the guest would.
    pub fn read(&mut self, address: u64, buffer: &mut [u8]) -> Result<(), MemoryFault> {
        if let Err(fault) = self.copy_out(address, buffer, Some(Access::Read)) {
            let answer = self.ask_device(fault, address, buffer)?;
            buffer.copy_from_slice(answer);
        }
        Ok(())
    }

    /// Writes as the guest would: every byte, or none.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.copy_in(address, bytes, Some(Access::Write))
            .or_else(|fault| self.ask_device(fault, address, bytes).map(drop))
    }

    /// Reads whatever the permissions are, as a debugger does.
    pub fn peek(&mut self, address: u64, buffer: &mut [u8]) -> Result<(), MemoryFault> {
        self.copy_out(address, buffer, None)
    }

    /// Writes whatever the permissions are, as a loader or a debugger does.
    pub fn poke(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.copy_in(address, bytes, None)
    }

    /// Reads instruction bytes, and watches them for changes from now on.
    pub fn fetch<const N: usize>(&mut self, address: u64) -> Result<[u8; N], MemoryFault> {
        let mut bytes = [0; N];
        self.copy_out(address, &mut bytes, Some(Access::Execute))?;
        for (at, part) in split_at_pages(address, N) {
            let at = self.mirrors.original(at & self.address_mask);
            self.code.watch(at, part.len());
            self.mirrors.images(at).for_each(|image| self.tlb.forget_write(image));
        }
        Ok(bytes)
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
    pub fn read_cached<T: Pod>(&self, address: u64) -> Option<T> {
        self.tlb.read(address)
    }

    /// Writes a value if the TLB alone can serve it.
    #[inline(always)]
    pub fn write_cached<T: Pod>(&mut self, address: u64, value: T) -> Option<()> {
        self.tlb.write(address, value)
    }

    /// Whether the TLB alone could serve a write.
    #[inline(always)]
    pub fn is_cached_for_writing<T>(&self, address: u64) -> bool {
        self.tlb.can_write(address, size_of::<T>())
    }

    /// Faults as the guest's write of `length` bytes would, and changes nothing.
    pub fn check_write(&mut self, address: u64, length: usize) -> Result<(), MemoryFault> {
        self.check_overlays(address, length, Access::Write, true)?;
        split_at_pages(address, length)
            .try_for_each(|(tagged, _)| self.write_page(tagged, &[], Some(Access::Write)))
    }

    /// Whether any fetched code has changed since [`Self::take_stale_code`].
    pub fn has_stale_code(&self) -> bool {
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

    /// Holds an access against the overlays. A debugger's needs only to find memory.
    fn check_overlays(
        &self,
        address: u64,
        length: usize,
        access: Access,
        checked: bool,
    ) -> Result<(), MemoryFault> {
        let range = address..address.saturating_add(length as u64);
        let refusal = match checked {
            true => self.refusal(range, access),
            false => (self.layout.as_ref())
                .and_then(|layout| layout.first_refused(range, Access::Read))
                .map(|at| (at, FaultKind::Unmapped)),
        };
        refusal.map_or(Ok(()), |(address, kind)| Err(MemoryFault { address, access, kind }))
    }

    fn copy_out(
        &mut self,
        address: u64,
        buffer: &mut [u8],
        checked: Option<Access>,
    ) -> Result<(), MemoryFault> {
        let access = checked.unwrap_or(Access::Read);
        self.check_overlays(address, buffer.len(), access, checked.is_some())?;
        for (tagged, part) in split_at_pages(address, buffer.len()) {
            let at = self.mirrors.original(tagged & self.address_mask);
            let caches = checked == Some(Access::Read) && self.allows_page(tagged, access);
            let fault = |kind| MemoryFault { address: tagged, access, kind };
            self.recall_alias(at);
            let region = self.regions.allowing(at, checked).map_err(fault)?;
            let page = self.pages.readable(at, region).map_err(fault)?;
            let offset = (at % PAGE_SIZE) as usize;
            buffer[part.clone()].copy_from_slice(&page[offset..offset + part.len()]);
            if caches {
                self.tlb.fill_read(tagged, page);
            }
        }
        Ok(())
    }

    fn copy_in(
        &mut self,
        address: u64,
        bytes: &[u8],
        checked: Option<Access>,
    ) -> Result<(), MemoryFault> {
        self.check_overlays(address, bytes.len(), Access::Write, checked.is_some())?;
        // Every page is made ready first, so that a fault leaves nothing half written.
        if address % PAGE_SIZE + bytes.len() as u64 > PAGE_SIZE {
            for (tagged, _) in split_at_pages(address, bytes.len()) {
                self.write_page(tagged, &[], checked)?;
            }
        }
        for (tagged, part) in split_at_pages(address, bytes.len()) {
            self.write_page(tagged, &bytes[part], checked)?;
        }
        self.note(|| Change::Write(address, bytes.to_vec()));
        Ok(())
    }

    fn write_page(
        &mut self,
        tagged: u64,
        bytes: &[u8],
        checked: Option<Access>,
    ) -> Result<(), MemoryFault> {
        let at = self.mirrors.original(tagged & self.address_mask);
        let caches = checked.is_some() && self.allows_page(tagged, Access::Write);
        let readable = caches && self.allows_page(tagged, Access::Read);
        let fault = |kind| MemoryFault { address: tagged, access: Access::Write, kind };
        self.recall_alias(at);
        let region = self.regions.allowing(at, checked).map_err(fault)?;
        // The page may move, from the zero page or from a snapshot's copy.
        self.mirrors.images(at).for_each(|image| self.tlb.forget_page(image));
        let page = self.pages.writable(at, region).map_err(fault)?;
        let offset = (at % PAGE_SIZE) as usize;
        page[offset..offset + bytes.len()].copy_from_slice(bytes);
        let holds_code = self.code.note_write(at, bytes.len());
        if caches && !holds_code {
            self.tlb.fill_write(tagged, page, readable && region.permissions.read);
        }
        Ok(())
    }
}

/// Splits an access into its part on each page: the address, and the place in the buffer.
fn split_at_pages(address: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u64);
        let part = done..length.min(done + (PAGE_SIZE - at % PAGE_SIZE) as usize);
        done = part.end;
        (!part.is_empty()).then_some((at, part))
    })
}

#[cfg(test)]
mod tests;
