//! Keeping files and their shared mappings alike, around the calls that use either.

use std::ops::Range;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::{Call, Reply, done};
use crate::linux::fs::mapping::write_back;
use crate::linux::fs::{HostFile, OpenFile};

pub const WHOLE_FILE: Range<u64> = 0..u64::MAX;

impl Call<'_> {
    /// Brings `bytes` of a file up to date with its shared mappings, and returns their pages.
    pub fn settle(&self, host: &HostFile, bytes: Range<u64>) -> Reply<Vec<Range<u64>>> {
        let windows = self.space.shared_mappings.windows(self.memory, host.id, bytes);
        windows.iter().try_for_each(|window| write_back(self.memory, window.clone()))?;
        Ok(windows)
    }

    /// As [`Self::settle`], for the bytes that a transfer will touch.
    pub fn settle_transfer(
        &self,
        file: &OpenFile,
        length: u64,
        offset: Option<u64>,
    ) -> Reply<Vec<Range<u64>>> {
        let is_mapped = |host: &&HostFile| self.space.shared_mappings.include(host.id);
        let Some(host) = file.regular().filter(is_mapped) else { return Ok(Vec::new()) };
        if file.flags().contains(OFlags::APPEND) {
            return self.settle(host, WHOLE_FILE);
        }
        let start = offset.map_or_else(|| rustix::fs::tell(&host.file), Ok)?;
        self.settle(host, start..start.saturating_add(length))
    }

    /// Notes that a file changes in this call, so that the `windows` on it are read afresh.
    pub fn note_change(&mut self, host: Option<&HostFile>, windows: Vec<Range<u64>>) {
        if let Some(host) = host {
            let now = self.time_of_day();
            self.kernel.inodes.modify(host.id, now);
        }
        windows.into_iter().for_each(|window| self.memory.discard(window));
    }

    /// Prepares for a change to any part of a file.
    pub fn note_resize(&mut self, host: &HostFile) -> Reply<()> {
        let windows = self.settle(host, WHOLE_FILE)?;
        self.note_change(Some(host), windows);
        Ok(())
    }

    pub fn fsync(&mut self, descriptor: u64) -> Reply {
        let file = self.file(descriptor)?;
        let host = file.host().ok_or(Errno::INVAL)?;
        self.settle(host, WHOLE_FILE)?;
        done(rustix::fs::fsync(&host.file))
    }

    pub fn sync(&mut self) -> Reply {
        self.kernel.flush(self.memory);
        Ok(0)
    }
}
