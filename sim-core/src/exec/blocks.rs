//! The cache of decoded blocks.
//!
//! Blocks point at each other, so a stale one is only made to turn away whoever enters it. They
//! are all freed at once, when the cache is full or mostly stale.

use rustc_hash::FxHashMap;

use super::Cpu;
use super::builder::Block;
use super::dispatch::Context;
use crate::memory::PAGE_SIZE;
use crate::timing::Path;

/// Stale blocks of this many bytes are not worth decoding the others again for.
const LITTLE: usize = 32 << 20;

/// What a block is looked up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub location: u64,
    /// A block of one instruction, for stepping.
    pub single: bool,
}

pub(super) struct Blocks<C: Cpu> {
    /// Each with the bytes that it takes.
    all: Vec<(Key, Block<C>, usize)>,
    current: FxHashMap<Key, u32>,
    by_page: FxHashMap<u64, Vec<u32>>,
    size: usize,
    /// The part of that which can no longer run.
    stale: usize,
    capacity: usize,
}

impl<C: Cpu> Blocks<C> {
    /// A cache of about `capacity` bytes.
    pub fn new(capacity: usize) -> Self {
        let (current, by_page) = Default::default();
        Self { all: Vec::new(), current, by_page, size: 0, stale: 0, capacity }
    }

    pub fn find(&self, key: Key) -> Option<u32> {
        self.current.get(&key).copied()
    }

    pub fn get(&self, number: u32) -> &Block<C> {
        &self.all[number as usize].1
    }

    pub fn next_number(&self) -> u32 {
        self.all.len() as u32
    }

    pub fn is_full(&self) -> bool {
        // Code that keeps rewriting itself must not fill a cache that is meant for large programs.
        let is_mostly_stale = self.stale > LITTLE.max(self.size / 2);
        is_mostly_stale || self.size > self.capacity || self.next_number() == Path::BLOCKS
    }

    /// Adds a block, for which `extra` bytes are kept elsewhere.
    pub fn insert(&mut self, key: Key, block: Block<C>, extra: usize) -> u32 {
        const BOOKKEEPING: usize = 256;
        let number = self.next_number();
        // The address after an instruction covers one that straddles two pages.
        for address in block
            .locations
            .iter()
            .chain(&block.passed_over)
            .map(|&location| C::address_of(location))
        {
            let blocks = self.by_page.entry(address - address % PAGE_SIZE).or_default();
            if blocks.last() != Some(&number) {
                blocks.push(number);
            }
        }
        let size = block.code.size() + size_of_val(&block.locations[..]) + extra + BOOKKEEPING;
        self.size += size;
        self.current.insert(key, number);
        self.all.push((key, block, size));
        number
    }

    /// Has the code on the page of `address` decoded again.
    pub fn invalidate_page(&mut self, address: u64) {
        for number in self.by_page.remove(&(address - address % PAGE_SIZE)).unwrap_or_default() {
            let (key, block, size) = &self.all[number as usize];
            block.code.invalidate();
            if self.current.get(key) == Some(&number) {
                self.current.remove(key);
                self.stale += size;
            }
        }
    }

    pub fn clear(&mut self, context: &mut Context<C>) {
        context.forget_links();
        if let Some(timing) = &mut context.timing {
            timing.forget_blocks();
        }
        *self = Self::new(self.capacity);
    }
}
