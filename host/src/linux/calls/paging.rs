//! Advice and questions about pages. Guest memory is never paged out.

use rustix::io::Errno;
use sim_core::memory::PAGE_SIZE;

use super::io::CHUNK;
use super::{Call, Reply, done, fail, require, require_flags};
use crate::linux::fs::mapping::write_back;
use crate::linux::fs::shared_memory;

const MADV_DONTNEED: u32 = 4;
const MADV_WIPEONFORK: u32 = 18;

const MS_ASYNC: u64 = 1;
const MS_INVALIDATE: u64 = 2;
const MS_SYNC: u64 = 4;

const MLOCK_ONFAULT: u64 = 1;
const MCL_CURRENT: u64 = 1;
const MCL_FUTURE: u64 = 2;
const MCL_ONFAULT: u64 = 4;

impl Call<'_> {
    pub fn madvise(&mut self, address: u64, length: u64, advice: u64) -> Reply {
        match advice as u32 {
            MADV_DONTNEED => {
                let pages = self.pages(address, length)?;
                write_back(self.memory, pages.clone())?;
                shared_memory::keep(self.memory, pages.clone());
                self.memory.discard(pages);
                shared_memory::update(self.memory)?;
            }
            // Libraries that rely on it to notice a fork have another way if it is refused.
            MADV_WIPEONFORK => return fail(Errno::INVAL),
            // Hints on paging, and on what a child or a core dump would get.
            0..=3 | 8 | 10..=23 => {}
            _ => return fail(Errno::INVAL),
        }
        // A gap is reported, and does not keep the advice from the rest.
        self.mapped_pages(address, length).and(Ok(0))
    }

    pub fn msync(&mut self, address: u64, length: u64, flags: u64) -> Reply {
        require_flags(flags, MS_ASYNC | MS_INVALIDATE | MS_SYNC)?;
        require(flags & MS_ASYNC == 0 || flags & MS_SYNC == 0, Errno::INVAL)?;
        done(write_back(self.memory, self.mapped_pages(address, length)?))
    }

    pub fn mlockall(&mut self, flags: u64) -> Reply {
        require_flags(flags, MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)?;
        done(require(flags & (MCL_CURRENT | MCL_FUTURE) != 0, Errno::INVAL))
    }

    pub fn mlock(&mut self, address: u64, length: u64, flags: u64) -> Reply {
        require_flags(flags, MLOCK_ONFAULT)?;
        let lead = address % PAGE_SIZE;
        self.mapped_pages(address - lead, length.saturating_add(lead)).and(Ok(0))
    }

    pub fn mincore(&mut self, address: u64, length: u64, vector: u64) -> Reply {
        let pages = self.mapped_pages(address, length)?;
        for start in pages.clone().step_by((CHUNK * PAGE_SIZE) as usize) {
            let end = pages.end.min(start + CHUNK * PAGE_SIZE);
            let mut resident = vec![0; ((end - start) / PAGE_SIZE) as usize];
            for (page, _) in self.memory.resident_pages(start..end) {
                resident[((page - start) / PAGE_SIZE) as usize] = 1;
            }
            self.memory.write(vector.wrapping_add((start - pages.start) / PAGE_SIZE), &resident)?;
        }
        Ok(0)
    }
}
