//! The address space: the heap, mappings and their permissions.

use std::ops::Range;
use std::sync::Arc;

use rustix::io::Errno;
use sim_core::memory::{Backing, PAGE_SIZE, Permissions, Region};

use super::{Call, Departure, Reply, Stop, done, fail, require};
use crate::linux::fs::mapping::{MappedFile, Sharing, write_back};
use crate::linux::fs::shared_memory::{self, SharedMemory};
use crate::linux::fs::synthetic::{Device, Node};
use crate::linux::fs::{Object, OpenFile};

const PROT_READ: u64 = 0x1;
const PROT_WRITE: u64 = 0x2;
const PROT_EXEC: u64 = 0x4;
const PROT_SEM: u64 = 0x8;
const PROT_BTI: u64 = 0x10;
const PROT_GROWSDOWN: u64 = 0x100_0000;

const MAP_TYPE: u64 = 0xf;
const MAP_SHARED: u64 = 0x1;
const MAP_PRIVATE: u64 = 0x2;
const MAP_SHARED_VALIDATE: u64 = 0x3;
const MAP_FIXED: u64 = 0x10;
const MAP_ANONYMOUS: u64 = 0x20;
const MAP_NORESERVE: u64 = 0x4000;
const MAP_HUGETLB: u64 = 0x4_0000;
const MAP_FIXED_NOREPLACE: u64 = 0x10_0000;
/// `LEGACY_MAP_MASK`: the flags that `MAP_SHARED_VALIDATE` lets pass.
const MAP_LEGACY: u64 = 0x7c07_f933;

const MREMAP_MAYMOVE: u64 = 1;
const MREMAP_FIXED: u64 = 2;

/// Linux's defaults for `vm.max_map_count` and `vm.mmap_min_addr`.
const MAX_REGIONS: usize = 65530;
const LOWEST_ADDRESS: u64 = 0x1_0000;

/// How much of the memory limit allows one more region. It is several times what one takes.
const BYTES_PER_REGION: u64 = 512;

impl Call<'_> {
    /// A page that can be written or run can also be read.
    fn permissions(&self, protection: u64) -> Permissions {
        let (write, execute) = (protection & PROT_WRITE != 0, protection & PROT_EXEC != 0);
        let guarded = protection & PROT_BTI != 0 && self.kernel.abi.can_guard();
        Permissions {
            read: protection & PROT_READ != 0 || write || execute,
            write,
            execute,
            guarded,
        }
    }

    /// The whole pages of `length` bytes at an aligned address. `ENOMEM` if there can be none.
    pub fn pages(&self, address: u64, length: u64) -> Reply<Range<u64>> {
        require(address.is_multiple_of(PAGE_SIZE), Errno::INVAL)?;
        let start = self.memory.untagged(address);
        let end = start.checked_add(length).filter(|&end| end <= self.port().address_end);
        Ok(start..end.ok_or(Errno::NOMEM)?.next_multiple_of(PAGE_SIZE))
    }

    /// Like [`Self::pages`], where all of them must be mapped.
    pub fn mapped_pages(&self, address: u64, length: u64) -> Reply<Range<u64>> {
        let pages = self.pages(address, length)?;
        let length = pages.end - pages.start;
        require(self.accessible(pages.start, length, |_| true) == length, Errno::NOMEM)
            .and(Ok(pages))
    }

    fn is_free(&self, range: Range<u64>) -> bool {
        self.memory.regions(range).next().is_none()
    }

    /// The highest free pages below the stack's room.
    fn find_room(&self, length: u64) -> Reply<Range<u64>> {
        let length = self.pages(0, length)?.end;
        let mut end = self.port().mapping_end;
        for region in self.memory.regions(0..end).rev() {
            if end.saturating_sub(region.range.end) >= length {
                break;
            }
            end = region.range.start;
        }
        let start = end.checked_sub(length).filter(|&start| start >= LOWEST_ADDRESS);
        Ok(start.ok_or(Errno::NOMEM)?..end)
    }

    fn require_spare_region(&self) -> Reply<()> {
        require(self.memory.region_count() < MAX_REGIONS, Errno::NOMEM)?;
        self.require_room_for_regions(1)
    }

    /// Regions take the host's memory too, so those of all processes together are bounded.
    pub fn require_room_for_regions(&self, more: usize) -> Reply<()> {
        let others: usize = self.kernel.spaces.values().map(|space| space.region_count).sum();
        let most = (2 * MAX_REGIONS).max((self.memory.limit() / BYTES_PER_REGION) as usize);
        require(others + self.memory.region_count() + more <= most, Errno::NOMEM)
    }

    /// Refuses to cut a region in two when there are too many.
    fn require_cuttable(&self, range: &Range<u64>) -> Reply<()> {
        let mut regions = self.memory.regions(range.clone());
        let cuts = regions.any(|it| it.range.start < range.start || range.end < it.range.end);
        if cuts { self.require_spare_region() } else { Ok(()) }
    }

    fn unmap(&mut self, range: Range<u64>) -> Reply<()> {
        let is_shared = self.memory.regions(range.clone()).any(|it| SharedMemory::of(it).is_some());
        // Linux reports a failed write-back to `msync` and `fsync` alone.
        write_back(self.memory, range.clone()).ok();
        self.memory.unmap(range);
        // Shared pages are kept while any of their mapping is left, and count against the limit.
        if is_shared && shared_memory::footprint(self.memory) > self.memory.limit() {
            return Err(Stop::Leave(Departure::OutOfMemory));
        }
        Ok(())
    }

    /// Returns the break, which has not moved if the request cannot be met.
    pub fn brk(&mut self, wanted: u64) -> Reply {
        let Range { start, end } = self.space.heap;
        let highest = start.saturating_add(self.memory.limit()).min(self.port().mapping_end);
        if !(start..=highest).contains(&wanted) {
            return Ok(end);
        }
        let [old, new] = [end, wanted].map(|address| address.next_multiple_of(PAGE_SIZE));
        if new <= old {
            self.unmap(new..old)?;
        } else if self.is_free(old..new) && self.require_spare_region().is_ok() {
            self.memory.map(Region::zeroed(old..new, Permissions::READ_WRITE));
        } else {
            return Ok(end);
        }
        self.space.heap.end = wanted;
        Ok(wanted)
    }

    pub fn mmap(
        &mut self,
        address: u64,
        length: u64,
        protection: u64,
        flags: u64,
        descriptor: u64,
        offset: u64,
    ) -> Reply {
        require(offset.is_multiple_of(PAGE_SIZE), Errno::INVAL)?;
        let file = (flags & MAP_ANONYMOUS == 0).then(|| self.file(descriptor)).transpose()?;
        require(length != 0, Errno::INVAL)?;
        let is_shared = match flags & MAP_TYPE {
            MAP_PRIVATE => false,
            MAP_SHARED => true,
            MAP_SHARED_VALIDATE if file.is_some() => {
                require(flags & !MAP_LEGACY == 0, Errno::OPNOTSUPP).and(Ok(true))?
            }
            _ => return fail(Errno::INVAL),
        };
        let permissions = self.permissions(protection);
        let is_reserved = permissions.write && flags & MAP_NORESERVE == 0;
        require(!is_reserved || length <= self.memory.limit(), Errno::NOMEM)?;
        // There are no huge pages to give.
        require(flags & MAP_HUGETLB == 0, Errno::NOMEM)?;
        self.require_spare_region()?;

        let mut region = Region::zeroed(self.place(address, length, flags)?, permissions);
        if let Some(file) = file {
            region.backing = self.back_with(&file, &region, offset, is_shared)?;
        }
        if is_shared && matches!(region.backing, Backing::Zero) {
            region.backing = SharedMemory::backing();
        }
        let start = region.range.start;
        self.unmap(region.range.clone())?;
        self.memory.map(region);
        if is_shared {
            self.space.shared_mappings.rescan(self.memory);
        }
        Ok(start)
    }

    fn place(&self, address: u64, length: u64, flags: u64) -> Reply<Range<u64>> {
        if flags & (MAP_FIXED | MAP_FIXED_NOREPLACE) == 0 {
            let hint = self.pages(address / PAGE_SIZE * PAGE_SIZE, length).ok();
            let hint = hint.filter(|it| it.start >= LOWEST_ADDRESS && self.is_free(it.clone()));
            return hint.map_or_else(|| self.find_room(length), Ok);
        }
        let pages = self.pages(address, length)?;
        require(pages.start == address, Errno::NOMEM)?;
        require(pages.start >= LOWEST_ADDRESS, Errno::PERM)?;
        require(flags & MAP_FIXED_NOREPLACE == 0 || self.is_free(pages.clone()), Errno::EXIST)?;
        Ok(pages)
    }

    /// Readies a file to be mapped in `region`.
    fn back_with(
        &mut self,
        file: &OpenFile,
        region: &Region,
        offset: u64,
        is_shared: bool,
    ) -> Reply<Backing> {
        let sharing = match (is_shared, file.is_writable()) {
            (false, _) => Sharing::Private,
            (true, false) => Sharing::ReadOnly,
            (true, true) => Sharing::Writable,
        };
        let is_allowed = !(sharing == Sharing::ReadOnly && region.permissions.write);
        require(file.is_readable() && is_allowed, Errno::ACCESS)?;
        if matches!(file.object, Object::Synthetic(Node::Device(Device::Zero), _)) {
            return Ok(Backing::Zero);
        }
        let host = file.regular().ok_or(Errno::NODEV)?;
        let end = offset.checked_add(region.range.end - region.range.start);
        let end = end.filter(|&end| end <= i64::MAX as u64).ok_or(Errno::OVERFLOW)?;

        self.settle(host, offset..end)?;
        if sharing == Sharing::Writable && region.permissions.write {
            let now = self.time_of_day();
            self.kernel.inodes.modify(host.id, now);
        }
        let place = file.place();
        if let Some(place) = place.as_ref().filter(|_| region.permissions.execute) {
            let path = self.process.files.host_path(place)?;
            self.space.images.note_code(&host.file, &path, offset, region.range.start);
        }
        let path = place.map(|place| place.path).unwrap_or_default();
        Ok(Backing::Source { source: Arc::new(MappedFile::new(host, path, sharing)), offset })
    }

    pub fn munmap(&mut self, address: u64, length: u64) -> Reply {
        let pages = self.pages(address, length).ok().filter(|_| length != 0).ok_or(Errno::INVAL)?;
        self.require_cuttable(&pages)?;
        done(self.unmap(pages))
    }

    pub fn mremap(
        &mut self,
        address: u64,
        old_length: u64,
        length: u64,
        flags: u64,
        to: u64,
    ) -> Reply {
        let (may_move, is_fixed) = (flags & MREMAP_MAYMOVE != 0, flags & MREMAP_FIXED != 0);
        let are_known = flags & !(MREMAP_MAYMOVE | MREMAP_FIXED) == 0;
        require(
            are_known && (may_move || !is_fixed) && old_length != 0 && length != 0,
            Errno::INVAL,
        )?;
        let (old, length) = (self.pages(address, old_length)?, self.pages(0, length)?.end);
        let kept = old.start..old.end.min(old.start + length);
        let region = self.memory.regions(kept.clone()).next().cloned();
        let region = region.filter(|it| it.range.start <= kept.start && kept.end <= it.range.end);
        let region = region.ok_or(Errno::FAULT)?;
        let growth = length - (kept.end - kept.start);
        let is_affordable =
            growth == 0 || !region.permissions.write || length <= self.memory.limit();
        require(is_affordable, Errno::NOMEM)?;
        self.require_spare_region()?;

        let in_place = self.pages(old.start, length).ok();
        let new = if is_fixed {
            let new = self.place(to, length, MAP_FIXED)?;
            require(new.end <= old.start || old.end <= new.start, Errno::INVAL)?;
            new
        } else if let Some(new) = in_place.filter(|new| self.is_free(kept.end..new.end)) {
            new
        } else {
            require(may_move, Errno::NOMEM)?;
            self.find_room(length)?
        };
        self.unmap(kept.end..old.end)?;
        if new.start != old.start {
            self.unmap(new.clone())?;
            self.memory.relocate(kept.clone(), new.start);
        }
        let backing = region.backing.advanced(kept.end - region.range.start);
        self.memory.map(Region { range: new.end - growth..new.end, backing, ..region });
        Ok(new.start)
    }

    pub fn mprotect(&mut self, address: u64, length: u64, protection: u64) -> Reply {
        let known = PROT_READ | PROT_WRITE | PROT_EXEC | PROT_SEM | PROT_GROWSDOWN;
        let known = known | if self.kernel.abi.can_guard() { PROT_BTI } else { 0 };
        require(u64::from(protection as u32) & !known == 0, Errno::INVAL)?;
        let (mut pages, permissions) =
            (self.mapped_pages(address, length)?, self.permissions(protection));
        for region in self.memory.regions(pages.clone()) {
            let sharing = MappedFile::of(region).map(|(file, _)| file.sharing);
            require(!permissions.write || sharing != Some(Sharing::ReadOnly), Errno::ACCESS)?;
            if protection & PROT_GROWSDOWN != 0 {
                pages.start = pages.start.min(region.range.start);
            }
        }
        self.require_cuttable(&pages)?;
        self.memory.protect(pages, permissions);
        Ok(0)
    }
}
