//! The locks of `F_SETLK` among the guest's processes, which to the host are all one.

use std::ops::Range;

use super::FileId;
use crate::linux::Id;

const MAX_LOCKS: usize = 1 << 16;

#[derive(Clone)]
pub struct RecordLock {
    pub owner: Id,
    pub file: FileId,
    pub bytes: Range<u64>,
    pub is_exclusive: bool,
}

impl RecordLock {
    fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

#[derive(Default)]
pub struct RecordLocks(Vec<RecordLock>);

impl RecordLocks {
    /// Whether there is room to take some bytes, or to give them up, which may cut a lock in two.
    pub fn has_room_for(&self, lock: &RecordLock, is_taken: bool) -> bool {
        let is_split = |held: &RecordLock| {
            let is_inside = held.bytes.start < lock.bytes.start && lock.bytes.end < held.bytes.end;
            is_inside && (held.owner, held.file) == (lock.owner, lock.file)
        };
        self.0.len() < MAX_LOCKS || !is_taken && !self.0.iter().any(is_split)
    }

    /// A lock of another process that is in the way of this one.
    pub fn obstacle(&self, wanted: &RecordLock) -> Option<&RecordLock> {
        self.0.iter().find(|held| {
            held.owner != wanted.owner
                && held.overlaps(wanted)
                && (held.is_exclusive || wanted.is_exclusive)
        })
    }

    /// Cuts the bytes of `lock` out of what its owner holds.
    pub fn unlock(&mut self, lock: &RecordLock) {
        let is_cut = |held: &mut RecordLock| held.owner == lock.owner && held.overlaps(lock);
        for held in self.0.extract_if(.., is_cut).collect::<Vec<_>>() {
            let rests = [held.bytes.start..lock.bytes.start, lock.bytes.end..held.bytes.end];
            let rests = rests.into_iter().filter(|bytes| !bytes.is_empty());
            self.0.extend(rests.map(|bytes| RecordLock { bytes, ..held }));
        }
    }

    pub fn lock(&mut self, lock: RecordLock) {
        self.unlock(&lock);
        self.0.push(lock);
    }

    /// Drops a process's locks on the files that it no longer has open.
    pub fn release(&mut self, owner: Id, is_open: impl Fn(FileId) -> bool) {
        self.0.retain(|held| held.owner != owner || is_open(held.file));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_lets_a_lock_shrink_but_not_split() {
        let file = FileId { device: 1, inode: 1 };
        let lock = |bytes| RecordLock { owner: 1, file, bytes, is_exclusive: true };
        let full = RecordLocks(vec![lock(0..3); MAX_LOCKS]);
        assert!(full.has_room_for(&lock(0..1), false));
        assert!(!full.has_room_for(&lock(1..2), false) && !full.has_room_for(&lock(5..6), true));
    }
}
