//! What the host has answered a guest, kept so that going over history again asks it nothing.

use std::collections::VecDeque;
use std::ops::Range;

use sim_core::memory::{Change, Memory};

struct Entry<T> {
    position: u64,
    answer: T,
    changes: Vec<Change>,
}

impl<T> Entry<T> {
    fn size(&self) -> usize {
        size_of::<Self>() + self.changes.iter().map(Change::size).sum::<usize>()
    }
}

/// The answers to one kind of request, numbered in order.
pub(super) struct Tape<T> {
    /// The number of the next request.
    position: u64,
    /// How many the host has answered.
    end: u64,
    /// An answer that is not worth an entry.
    usual: Option<T>,
    entries: VecDeque<Entry<T>>,
    size: usize,
    is_recording: bool,
}

impl<T: Copy + PartialEq> Tape<T> {
    pub fn new(usual: Option<T>) -> Self {
        Self { position: 0, end: 0, usual, entries: VecDeque::new(), size: 0, is_recording: false }
    }

    /// The next answer: the recorded one, or else what the `host` gives.
    pub fn play(&mut self, memory: &mut Memory, host: impl FnOnce(&mut Memory) -> T) -> T {
        if let Some((answer, changes)) = self.replay() {
            changes.iter().for_each(|change| memory.redo(change));
            return answer;
        }
        if !self.is_recording {
            return host(memory);
        }
        let (answer, changes) = memory.journal(host);
        self.record(answer, changes)
    }

    /// As [`Self::play`], for a request that touches no memory.
    pub fn ask(&mut self, host: impl FnOnce() -> T) -> T {
        if let Some((answer, _)) = self.replay() {
            return answer;
        }
        if self.is_recording { self.record(host(), Vec::new()) } else { host() }
    }

    fn replay(&mut self) -> Option<(T, &[Change])> {
        self.is_replaying().then_some(())?;
        self.position += 1;
        match self.entries.binary_search_by_key(&(self.position - 1), |entry| entry.position) {
            Ok(place) => Some((self.entries[place].answer, &self.entries[place].changes)),
            Err(_) => Some((self.usual.expect("only the usual answer is left out"), &[])),
        }
    }

    fn record(&mut self, answer: T, changes: Vec<Change>) -> T {
        if Some(answer) != self.usual || !changes.is_empty() {
            let entry = Entry { position: self.position, answer, changes };
            self.size += entry.size();
            self.entries.push_back(entry);
        }
        self.position += 1;
        self.end = self.position;
        answer
    }
}

/// A tape of any kind.
pub(super) trait Reel {
    fn position(&mut self) -> &mut u64;

    /// Whether the host has answered requests that are still to come.
    fn is_replaying(&self) -> bool;

    /// The bytes of memory that the host has written, in its answers from `position` until now.
    fn writes_since(&self, position: u64) -> Vec<Range<u64>>;

    /// The bytes that it takes.
    fn size(&self) -> usize;

    /// Starts or stops adding new answers.
    fn set_recording(&mut self, is_recording: bool);

    fn forget_before(&mut self, position: u64);
}

impl<T> Reel for Tape<T> {
    fn position(&mut self) -> &mut u64 {
        &mut self.position
    }

    fn is_replaying(&self) -> bool {
        self.position < self.end
    }

    fn writes_since(&self, position: u64) -> Vec<Range<u64>> {
        let first = self.entries.partition_point(|entry| entry.position < position);
        let entries = self.entries.range(first..).take_while(|it| it.position < self.position);
        let writes = entries.flat_map(|entry| &entry.changes).filter_map(|change| match change {
            Change::Write(start, bytes) => Some(*start..start.saturating_add(bytes.len() as u64)),
            _ => None,
        });
        writes.collect()
    }

    fn size(&self) -> usize {
        self.size
    }

    fn set_recording(&mut self, is_recording: bool) {
        self.is_recording = is_recording;
    }

    fn forget_before(&mut self, position: u64) {
        while let Some(entry) = self.entries.pop_front_if(|entry| entry.position < position) {
            self.size -= entry.size();
        }
    }
}
