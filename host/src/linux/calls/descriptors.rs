//! Making, duplicating and closing descriptors.

use std::sync::Arc;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::{Call, Reply, require, require_flags};
use crate::linux::fs::{Object, OpenFile, PIPE_CAPACITY, PipeEnd, distinct_files};
use crate::linux::limits::RLIMIT_NOFILE;

const CLOSE_RANGE_UNSHARE: u64 = 2;
const CLOSE_RANGE_CLOEXEC: u64 = 4;

/// What open files hold is kept to a small share of the memory limit, but may be this many bytes.
const BUFFER_SHARE: u64 = 16;
const MIN_BUFFERS: u64 = 2 << 20;

impl Call<'_> {
    /// Each file that any process has open, once.
    pub fn open_files(&self) -> impl Iterator<Item = &Arc<OpenFile>> {
        let processes = self.kernel.processes.values().map(|it| &**it).chain([&*self.process]);
        distinct_files(processes.flat_map(|it| it.files.descriptors.files()))
    }

    /// Checks that open files may hold `size` more bytes of pipes, listings and texts.
    pub fn require_buffer(&self, size: usize) -> Reply<()> {
        let total = self.open_files().map(|file| file.footprint()).sum::<usize>() + size;
        require(total as u64 <= MIN_BUFFERS.max(self.memory.limit() / BUFFER_SHARE), Errno::NOMEM)
    }

    pub fn descriptor_limit(&self) -> u64 {
        self.process.limits[RLIMIT_NOFILE].soft
    }

    pub fn free_descriptor(&self, first: usize) -> Reply<usize> {
        let number = self.process.files.descriptors.lowest_free(first);
        require((number as u64) < self.descriptor_limit(), Errno::MFILE).and(Ok(number))
    }

    /// Gives a file another descriptor: the lowest free one from `first` on.
    pub fn duplicate(&mut self, descriptor: u64, first: u32, close_on_exec: bool) -> Reply {
        let file = self.process.files.descriptors.file(descriptor)?;
        require(first == 0 || u64::from(first) < self.descriptor_limit(), Errno::INVAL)?;
        let number = self.free_descriptor(first as usize)?;
        self.process.files.descriptors.set(number, file, close_on_exec);
        Ok(number as u64)
    }

    /// Gives a descriptor to a file that has no name, and is open for reading and writing.
    pub fn install(&mut self, object: Object, flags: OFlags) -> Reply {
        let number = self.free_descriptor(0)?;
        let file = OpenFile::new(object, flags | OFlags::RDWR, None);
        self.process.files.descriptors.set(number, file, flags.contains(OFlags::CLOEXEC));
        Ok(number as u64)
    }

    /// Gives descriptors to both ends of a connection or to neither, and stores them at `address`.
    pub fn install_pair(&mut self, ends: [(Object, OFlags); 2], address: u64) -> Reply {
        let first = self.free_descriptor(0)?;
        let second = self.free_descriptor(first + 1)?;
        self.store(address, self.record().u32(first as u32).u32(second as u32))?;
        for (number, (end, flags)) in [first, second].into_iter().zip(ends) {
            let file = OpenFile::new(end, flags, None);
            self.process.files.descriptors.set(number, file, flags.contains(OFlags::CLOEXEC));
        }
        Ok(0)
    }

    /// The flags of a call that takes only some of those of `open`.
    pub fn open_flags(&self, flags: u64, known: OFlags) -> Reply<OFlags> {
        require_flags(flags, self.port().guest_open_flags(known))?;
        Ok(self.port().host_open_flags(flags))
    }

    /// The flags of a call that takes only `O_CLOEXEC` and `O_NONBLOCK`.
    pub fn descriptor_flags(&self, flags: u64) -> Reply<OFlags> {
        self.open_flags(flags, OFlags::CLOEXEC | OFlags::NONBLOCK)
    }

    pub fn dup3(&mut self, old: u64, new: u64, flags: u64) -> Reply {
        let (new, flags) = (new as u32, self.open_flags(flags, OFlags::CLOEXEC)?);
        require(old as u32 != new, Errno::INVAL)?;
        require(u64::from(new) < self.descriptor_limit(), Errno::BADF)?;
        let descriptors = &mut self.process.files.descriptors;
        descriptors.set(new as usize, descriptors.file(old)?, flags.contains(OFlags::CLOEXEC));
        Ok(new.into())
    }

    pub fn close_range(&mut self, first: u64, last: u64, flags: u64) -> Reply {
        require_flags(flags, CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)?;
        let range = first as u32..=last as u32;
        require(!range.is_empty(), Errno::INVAL)?;
        let descriptors = &mut self.process.files.descriptors;
        let numbers: Vec<_> =
            descriptors.numbers().filter(|&n| range.contains(&(n as u32))).collect();
        for number in numbers {
            if flags & CLOSE_RANGE_CLOEXEC == 0 {
                descriptors.close(number)?;
            } else {
                descriptors.get_mut(number)?.close_on_exec = true;
            }
        }
        Ok(0)
    }

    pub fn pipe2(&mut self, address: u64, flags: u64) -> Reply {
        let flags = self.descriptor_flags(flags)?;
        self.require_buffer(PIPE_CAPACITY)?;
        let (reader, writer) = PipeEnd::pair(self.kernel.inodes.fresh_number());
        let ends = [(reader, OFlags::RDONLY), (writer, OFlags::WRONLY)];
        self.install_pair(ends.map(|(end, access)| (Object::Pipe(end), flags | access)), address)
    }
}
