//! The software TLB: guest pages to host pointers, for the accesses that need no other check.
//!
//! Invariant: an entry that can match points to a live page. [`Memory`](super::Memory) forgets
//! a page's entries before it frees or moves the page, and fills a write entry only for a page
//! that no snapshot shares. An address's tag starts at bit 32 or above, and so a page has one place
//! in each level.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

use bytemuck::Pod;

use super::PAGE_SIZE;
use super::outer_tlb::{OuterTlb, Translation};
use super::pages::PageData;

const ENTRIES: usize = 2048;

/// Two arrays take the host fewer instructions to index than one of pairs.
struct Entries {
    /// Each page's guest address. An empty place has a page that belongs in another.
    pages: [u64; ENTRIES],
    /// Its host address, less its guest address.
    biases: [usize; ENTRIES],
}

impl Entries {
    fn new() -> Self {
        Self { pages: std::array::from_fn(stranger), biases: [0; ENTRIES] }
    }

    /// The host address of `size` bytes, if they lie in one page that has an entry.
    #[inline(always)]
    fn translate(&self, address: u64, size: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.pages[index(address)]);
        if offset > PAGE_SIZE - size as u64 {
            std::hint::cold_path();
            return None;
        }
        Some(self.biases[index(address)].wrapping_add(address as usize))
    }

    /// Says whether it has pushed another page out.
    fn fill(&mut self, page: u64, host: usize) -> bool {
        let old = std::mem::replace(&mut self.pages[index(page)], page);
        self.biases[index(page)] = host.wrapping_sub(page as usize);
        old != page && old != stranger(index(page))
    }

    fn forget(&mut self, place: usize) {
        self.pages[place] = stranger(place);
    }
}

/// A page that does not belong in `place`.
fn stranger(place: usize) -> u64 {
    (place as u64 ^ 1) * PAGE_SIZE
}

pub(super) struct Tlb {
    reads: Entries,
    writes: Entries,
    /// A bit for each place that has been filled, which makes emptying a sparse TLB cheap.
    filled: [u64; ENTRIES / 64],
    outer: OuterTlb,
}

#[inline(always)]
fn index(address: u64) -> usize {
    (address / PAGE_SIZE) as usize % ENTRIES
}

impl Tlb {
    pub fn new() -> Self {
        Self {
            reads: Entries::new(),
            writes: Entries::new(),
            filled: [0; _],
            outer: OuterTlb::default(),
        }
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, address: u64) -> Option<T> {
        const { assert!(size_of::<T>() > 0 && size_of::<T>() as u64 <= PAGE_SIZE) };
        let host = self.reads.translate(address, size_of::<T>())?;
        // SAFETY: all the bytes lie in the entry's page, which is live by the invariant.
        Some(unsafe { ptr::with_exposed_provenance::<T>(host).read_unaligned() })
    }

    #[inline(always)]
    pub fn write<T: Pod>(&mut self, address: u64, value: T) -> Option<()> {
        const { assert!(size_of::<T>() > 0 && size_of::<T>() as u64 <= PAGE_SIZE) };
        let host = self.writes.translate(address, size_of::<T>())?;
        // SAFETY: as in `read`; the page is not shared, and no reference to it outlives a call.
        unsafe { ptr::with_exposed_provenance_mut::<T>(host).write_unaligned(value) };
        Some(())
    }

    #[inline(always)]
    pub fn can_write(&self, address: u64, size: usize) -> bool {
        self.writes.translate(address, size).is_some()
    }

    /// Reads what either level has the pages of. The first level then has them too.
    pub fn recall_and_read(&mut self, address: u64, bytes: &mut [u8]) -> bool {
        let Some((split, hosts)) = self.recall(address, bytes.len(), false) else { return false };
        for (host, part) in hosts.into_iter().zip(<[_; 2]>::from(bytes.split_at_mut(split))) {
            // SAFETY: as in `read`. No reference to a page is lent out while `self` is.
            unsafe { ptr::copy(ptr::with_exposed_provenance(host), part.as_mut_ptr(), part.len()) };
        }
        true
    }

    pub fn recall_and_write(&mut self, address: u64, bytes: &[u8]) -> bool {
        let Some((split, hosts)) = self.recall(address, bytes.len(), true) else { return false };
        for (host, part) in hosts.into_iter().zip(<[_; 2]>::from(bytes.split_at(split))) {
            // SAFETY: as in `write`.
            unsafe { ptr::copy(part.as_ptr(), ptr::with_exposed_provenance_mut(host), part.len()) };
        }
        true
    }

    /// How many of `size` bytes lie in their first page, and the host addresses of those and of
    /// the rest, which lie in the next.
    fn recall(&mut self, address: u64, size: usize, writes: bool) -> Option<(usize, [usize; 2])> {
        let split = size.min((PAGE_SIZE - address % PAGE_SIZE) as usize);
        let first = self.recall_byte(address, writes)?;
        let second = match (size - split) as u64 {
            0 => first,
            1..=PAGE_SIZE => self.recall_byte(address.checked_add(split as u64)?, writes)?,
            _ => return None,
        };
        Some((split, [first, second]))
    }

    fn recall_byte(&mut self, address: u64, writes: bool) -> Option<usize> {
        let inner = if writes { &self.writes } else { &self.reads };
        inner.translate(address, 1).or_else(|| {
            let allows = |it: &Translation| if writes { it.can_write } else { it.can_read };
            let found = self.outer.find(address).filter(allows)?;
            self.fill_inner(found);
            Some(found.host + (address % PAGE_SIZE) as usize)
        })
    }

    pub fn fill_read(&mut self, address: u64, page: &PageData) {
        self.fill(address, page.as_ptr().expose_provenance(), true, false);
    }

    pub fn fill_write(&mut self, address: u64, page: &mut PageData, readable: bool) {
        self.fill(address, page.as_mut_ptr().expose_provenance(), readable, true);
    }

    fn fill(&mut self, address: u64, host: usize, can_read: bool, can_write: bool) {
        let new = Translation { page: address - address % PAGE_SIZE, host, can_read, can_write };
        let has_evicted = self.fill_inner(new);
        self.outer.insert(new, has_evicted);
    }

    fn fill_inner(&mut self, Translation { page, host, can_read, can_write }: Translation) -> bool {
        self.filled[index(page) / 64] |= 1 << (index(page) % 64);
        (can_read && self.reads.fill(page, host)) | (can_write && self.writes.fill(page, host))
    }

    pub fn forget_all(&mut self) {
        for (word, bits) in self.filled.iter_mut().enumerate() {
            while *bits != 0 {
                let place = word * 64 + bits.trailing_zeros() as usize;
                self.reads.forget(place);
                self.writes.forget(place);
                *bits &= *bits - 1;
            }
        }
        self.outer = OuterTlb::default();
    }

    pub fn forget_page(&mut self, address: u64) {
        self.reads.forget(index(address));
        self.writes.forget(index(address));
        self.outer.forget_page(address);
    }

    pub fn forget(&mut self, range: Range<u64>) {
        for address in range.step_by(PAGE_SIZE as usize).take(ENTRIES.max(self.outer.len())) {
            self.forget_page(address);
        }
    }

    pub fn forget_write(&mut self, address: u64) {
        self.writes.forget(index(address));
        self.outer.forget_write(address);
    }

    pub fn forget_writes(&mut self) {
        (0..ENTRIES).for_each(|place| self.writes.forget(place));
        self.outer.forget_writes();
    }
}
