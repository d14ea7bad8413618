//! A file's position and its size.

use rustix::fs::{FallocateFlags, FileType, Mode, OFlags, SeekFrom};
use rustix::io::Errno;

use super::coherence::WHOLE_FILE;
use super::guest::{AT_FDCWD, Subject, non_negative};
use super::{Call, Reply, done, fail, require};
use crate::linux::fs::synthetic::Node;
use crate::linux::fs::{Object, OpenFile};

/// The last kind of advice.
const POSIX_FADV_NOREUSE: u32 = 5;

impl Call<'_> {
    pub fn lseek(&mut self, descriptor: u64, offset: u64, whence: u64) -> Reply {
        let file = self.file(descriptor)?;
        let to = match whence as u32 {
            0 => SeekFrom::Start(offset),
            1 => SeekFrom::Current(offset as i64),
            2 => SeekFrom::End(offset as i64),
            3 => SeekFrom::Data(offset),
            4 => SeekFrom::Hole(offset),
            _ => return fail(Errno::INVAL),
        };
        match &file.object {
            Object::Pipe(_) | Object::Socket(_) => return fail(Errno::SPIPE),
            Object::Synthetic(Node::Device(_), _) => return Ok(0),
            Object::Host(host) if file.directory().is_err() => {
                self.settle(host, if whence as u32 > 2 { WHOLE_FILE } else { 0..0 })?;
                return Ok(rustix::fs::seek(&host.file, to)?);
            }
            _ => {}
        }
        let mut state = file.state();
        state.position = non_negative(match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(distance) => state.position.wrapping_add_signed(distance),
            _ => return fail(Errno::INVAL),
        })?;
        Ok(state.position)
    }

    /// `lseek` for a port whose result register cannot hold an offset.
    pub fn llseek(&mut self, descriptor: u64, offset: u64, whence: u64, result: u64) -> Reply {
        let position = self.lseek(descriptor, offset, whence)?;
        self.store(result, self.record().u64(position))
    }

    pub fn truncate(&mut self, path: u64, length: u64) -> Reply {
        non_negative(length)?;
        let target = self.find(Subject::Path { directory: AT_FDCWD, path, flags: 0 })?;
        match FileType::from_raw_mode(self.status(&target)?.mode) {
            FileType::RegularFile => {}
            FileType::Directory => return fail(Errno::ISDIR),
            _ => return fail(Errno::INVAL),
        }
        self.changeable(&target)?;
        let file = self.open(target, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty())?;
        self.resize(&file, length)
    }

    pub fn ftruncate(&mut self, descriptor: u64, length: u64) -> Reply {
        self.resize(&*self.file(descriptor)?, length)
    }

    fn resize(&mut self, file: &OpenFile, length: u64) -> Reply {
        let host = file.regular().filter(|_| file.is_writable()).ok_or(Errno::INVAL)?;
        self.note_resize(host)?;
        done(rustix::fs::ftruncate(&host.file, length))
    }

    /// Advice on caching changes nothing that the guest can see.
    pub fn fadvise(&mut self, descriptor: u64, length: u64, advice: u64) -> Reply {
        require(!self.file(descriptor)?.is_pipe(), Errno::SPIPE)?;
        non_negative(length)?;
        done(require(advice as u32 <= POSIX_FADV_NOREUSE, Errno::INVAL))
    }

    pub fn readahead(&mut self, descriptor: u64) -> Reply {
        let file = self.open_for(descriptor, OpenFile::is_readable)?;
        done(require(file.regular().is_some(), Errno::INVAL))
    }

    pub fn fallocate(&mut self, descriptor: u64, mode: u64, offset: u64, length: u64) -> Reply {
        let file = self.open_for(descriptor, OpenFile::is_writable)?;
        require(!file.is_pipe(), Errno::SPIPE)?;
        let host = file.regular().ok_or(Errno::NODEV)?;
        self.note_resize(host)?;
        let mode = FallocateFlags::from_bits_retain(mode as u32);
        done(rustix::fs::fallocate(&host.file, mode, offset, length))
    }
}
