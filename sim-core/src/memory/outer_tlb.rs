//! The TLB's second level, which grows with the data that the guest keeps going back to.
//!
//! It only remembers: [`Tlb`](super::tlb::Tlb) makes it forget whatever the first level does.

use super::PAGE_SIZE;

const FIRST_SIZE: usize = 1 << 13;
/// The bits of an address from 32 up may be a tag, which must not change a page's place.
const LARGEST_SIZE: usize = 1 << 20;

/// A page, and what may be done with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Translation {
    pub page: u64,
    pub host: usize,
    pub can_read: bool,
    pub can_write: bool,
}

#[derive(Default)]
pub(super) struct OuterTlb {
    /// Empty while the first level is enough, and otherwise a power of two.
    entries: Vec<Translation>,
    /// How many translations were pushed out since it last grew.
    evictions: usize,
}

impl OuterTlb {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn find(&mut self, address: u64) -> Option<Translation> {
        self.place(address).copied().filter(|it| it.page == address - address % PAGE_SIZE)
    }

    /// Takes a translation, for which the first level may have given another up.
    pub fn insert(&mut self, new: Translation, has_evicted: bool) {
        let evicts = self.place(new.page).map_or(has_evicted, |entry| {
            let old = std::mem::replace(entry, new);
            if old.page == new.page && old.host == new.host {
                entry.can_read |= old.can_read;
                entry.can_write |= old.can_write;
            }
            old.page != new.page && (old.can_read || old.can_write)
        });
        self.evictions += usize::from(evicts);
        if self.evictions > self.len().max(FIRST_SIZE) / 2 && self.len() < LARGEST_SIZE {
            let size = (self.len() * 4).clamp(FIRST_SIZE, LARGEST_SIZE);
            *self = Self { entries: vec![Translation::default(); size], evictions: 0 };
        }
    }

    pub fn forget_page(&mut self, address: u64) {
        self.place(address).into_iter().for_each(|entry| *entry = Translation::default());
    }

    pub fn forget_write(&mut self, address: u64) {
        self.place(address).into_iter().for_each(|entry| entry.can_write = false);
    }

    pub fn forget_writes(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.can_write = false);
    }

    fn place(&mut self, address: u64) -> Option<&mut Translation> {
        let mask = self.len().wrapping_sub(1);
        self.entries.get_mut((address / PAGE_SIZE) as usize & mask)
    }
}
