//! Mapped files.
//!
//! Guest memory holds copies of a file's pages. A shared mapping is kept in step with its file
//! by writing changed pages back before the guest uses the file in another way, and by dropping
//! the copies once the file has changed.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use sim_core::memory::{Backing, Memory, PAGE_SIZE, PageSource, Region};

use super::{FileId, HostFile, locked, shared_memory};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Private,
    /// Shared, through a descriptor that is not open for writing.
    ReadOnly,
    Writable,
}

pub struct MappedFile {
    pub path: PathBuf,
    pub sharing: Sharing,
    file: Arc<File>,
    id: FileId,
    /// Of each writable page as the file last had it, by offset. Only a page that the guest has
    /// changed is written back, which leaves the file's times and other writers' data alone.
    digests: Mutex<HashMap<u64, u64>>,
}

fn digest(page: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(page);
    hasher.finish()
}

impl MappedFile {
    pub fn new(host: &HostFile, path: PathBuf, sharing: Sharing) -> Self {
        Self { path, sharing, file: host.file.clone(), id: host.id, digests: Mutex::default() }
    }

    /// The file behind a region, and the offset in it of the region's start.
    pub fn of(region: &Region) -> Option<(&Self, u64)> {
        let Backing::Source { source, offset } = &region.backing else { return None };
        let source: &dyn Any = source.as_ref();
        Some((source.downcast_ref()?, *offset))
    }

    fn digests(&self) -> MutexGuard<'_, HashMap<u64, u64>> {
        locked(&self.digests)
    }

    /// How much of the page at `offset` lies inside the file.
    fn length_at(&self, offset: u64) -> io::Result<usize> {
        Ok(self.file.metadata()?.len().saturating_sub(offset).min(PAGE_SIZE) as usize)
    }

    fn write_if_changed(&self, offset: u64, page: &[u8]) -> io::Result<()> {
        let digest = digest(page);
        if self.digests().get(&offset) != Some(&digest) {
            self.file.write_all_at(&page[..self.length_at(offset)?], offset)?;
            self.digests().insert(offset, digest);
        }
        Ok(())
    }
}

impl PageSource for MappedFile {
    fn fill(&self, offset: u64, page: &mut [u8]) -> bool {
        let is_filled = self.file.read_at(page, offset).is_ok_and(|count| count != 0);
        if is_filled && self.sharing == Sharing::Writable {
            self.digests().insert(offset, digest(page));
        }
        is_filled
    }

    fn shared_identity(&self) -> Option<u128> {
        let identity = u128::from(self.id.device) << 64 | u128::from(self.id.inode);
        (self.sharing != Sharing::Private).then_some(identity)
    }

    fn store(&self, offset: u64, page: &[u8]) {
        if self.sharing == Sharing::Writable {
            // Linux too would lose the page, if the file could not take it.
            self.write_if_changed(offset, page).ok();
        }
    }
}

/// Passes on the changed pages of shared mappings in a range of addresses.
pub fn write_back(memory: &Memory, range: Range<u64>) -> io::Result<()> {
    shared_memory::publish(memory, range.clone());
    for region in memory.regions(range.clone()) {
        if let Some((file, offset)) = MappedFile::of(region)
            && file.sharing == Sharing::Writable
        {
            let part = range.start.max(region.range.start)..range.end.min(region.range.end);
            for (address, page) in memory.resident_pages(part) {
                file.write_if_changed(offset + (address - region.range.start), page)?;
            }
        }
    }
    Ok(())
}

/// The shared regions of all files, each with its file and offset.
fn shared_regions(memory: &Memory) -> impl Iterator<Item = (&Region, &MappedFile, u64)> {
    memory.regions(0..u64::MAX).filter_map(|region| {
        let (file, offset) = MappedFile::of(region)?;
        (file.sharing != Sharing::Private).then_some((region, file, offset))
    })
}

/// Drops the copies of shared files, which another process may have changed.
pub fn refresh(memory: &mut Memory) {
    let ranges: Vec<_> = shared_regions(memory).map(|(region, ..)| region.range.clone()).collect();
    ranges.into_iter().for_each(|range| memory.discard(range));
}

/// The files that may have shared mappings, so that all others cost no search.
#[derive(Clone, Default)]
pub struct SharedMappings(HashSet<FileId>);

impl SharedMappings {
    pub fn rescan(&mut self, memory: &Memory) {
        self.0 = shared_regions(memory).map(|(_, file, _)| file.id).collect();
    }

    pub fn include(&self, id: FileId) -> bool {
        self.0.contains(&id)
    }

    /// The pages of guest memory that share the `bytes` of a file.
    pub fn windows(&self, memory: &Memory, id: FileId, bytes: Range<u64>) -> Vec<Range<u64>> {
        if !self.include(id) {
            return Vec::new();
        }
        let regions = shared_regions(memory).filter(|(_, file, _)| file.id == id);
        let windows = regions.map(|(Region { range, .. }, _, offset)| {
            let address =
                |byte: u64| range.start + byte.saturating_sub(offset).min(range.end - range.start);
            address(bytes.start) / PAGE_SIZE * PAGE_SIZE
                ..address(bytes.end).next_multiple_of(PAGE_SIZE)
        });
        windows.filter(|window| !window.is_empty()).collect()
    }
}
