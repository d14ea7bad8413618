//! The pipeline states that the memo knows, each saved once.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::pipeline::Pipeline;

/// Where a state starts, with enough of its hash that most others need not be read.
#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    hash: u32,
}

/// A state is named by where it starts. It needs no length, since none is the start of another.
#[derive(Default)]
pub(super) struct States {
    bytes: Vec<u8>,
    index: HashTable<Entry>,
}

impl States {
    /// The bytes that they take.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.index.len() * 2 * size_of::<Entry>()
    }

    /// The name of the pipeline's state.
    pub fn intern(&mut self, pipeline: &Pipeline) -> u32 {
        // The table takes its slots from the low bits, and its tags from the high ones.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);

        let start = self.bytes.len();
        pipeline.save(&mut self.bytes);
        let state = &self.bytes[start..];
        let hash = FxBuildHasher.hash_one(state) as u32;
        let is_same =
            |it: &Entry| it.hash == hash && self.bytes[it.start as usize..].starts_with(state);
        if let Some(known) = self.index.find(spread(hash), is_same) {
            self.bytes.truncate(start);
            return known.start;
        }
        let entry = Entry { start: start as u32, hash };
        self.index.insert_unique(spread(hash), entry, |it| spread(it.hash));
        entry.start
    }

    /// Puts the pipeline in a state.
    pub fn load(&self, name: u32, pipeline: &mut Pipeline) {
        pipeline.load(&self.bytes[name as usize..]);
    }

    /// Forgets them all, and keeps the room.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.index.clear();
    }
}
