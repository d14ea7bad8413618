//! Changing a file's permissions, owner and times, and its extended attributes.

use rustix::fs::{
    self, CWD, Gid, Mode, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT, Uid, XattrFlags,
};
use rustix::io::Errno;

use super::guest::{AT_FDCWD, HostPath, Subject};
use super::{Call, Reply, require, require_flags};
use crate::linux::fs::{FileId, Timestamp};

/// Linux's bounds on an extended attribute's name, and on a value or a list of names.
const XATTR_NAME_MAX: usize = 255;
const XATTR_SIZE_MAX: u64 = 65536;

impl Call<'_> {
    pub fn umask(&mut self, mask: u64) -> Reply {
        Ok(std::mem::replace(&mut self.process.files.umask, mask as u32 & 0o777).into())
    }

    fn find_changeable(&mut self, subject: Subject) -> Reply<HostPath> {
        let target = self.find(subject)?;
        self.changeable(&target)
    }

    pub fn note_attribute_change(&mut self, host: &HostPath) -> Reply {
        self.note_times(host, None, None)
    }

    fn note_times(
        &mut self,
        host: &HostPath,
        accessed: Option<Timestamp>,
        modified: Option<Timestamp>,
    ) -> Reply {
        let (id, now) = (FileId::from(&host.metadata()?), self.time_of_day());
        self.kernel.inodes.set_times(id, accessed, modified, now);
        Ok(0)
    }

    pub fn chmod(&mut self, subject: Subject, mode: u64) -> Reply {
        let host = self.find_changeable(subject)?;
        fs::chmod(&host.path, Mode::from_raw_mode(mode as u32 & 0o7777))?;
        self.note_attribute_change(&host)
    }

    pub fn chown(&mut self, subject: Subject, user: u64, group: u64) -> Reply {
        let host = self.find_changeable(subject)?;
        let [user, group] = [user, group].map(|id| Some(id as u32).filter(|&id| id != u32::MAX));
        let (user, group) = (user.map(Uid::from_raw), group.map(Gid::from_raw));
        fs::chownat(CWD, &host.path, user, group, host.at_flags())?;
        self.note_attribute_change(&host)
    }

    pub fn utimensat(&mut self, directory: u64, path: u64, address: u64, flags: u64) -> Reply {
        let subject = if path == 0 && directory as i32 != AT_FDCWD as i32 {
            require_flags(flags, 0).and(Ok(Subject::File(directory)))
        } else {
            Subject::at(directory, path, flags, 0)
        }?;
        let fields = match address {
            0 => [[0, UTIME_NOW as _]; 2],
            _ => [self.load_time(address, 0)?, self.load_time(address, 1)?],
        };
        let [last_access, last_modification] =
            fields.map(|[tv_sec, nanoseconds]| Timespec { tv_sec, tv_nsec: nanoseconds as _ });
        let host = self.find_changeable(subject)?;
        let times = Timestamps { last_access, last_modification };
        fs::utimensat(CWD, &host.path, &times, host.at_flags())?;
        let [accessed, modified] =
            [last_access, last_modification].map(|time| match time.tv_nsec {
                UTIME_OMIT => None,
                UTIME_NOW => Some(self.time_of_day()),
                nanoseconds => {
                    Some(Timestamp { seconds: time.tv_sec, nanoseconds: nanoseconds as u32 })
                }
            });
        self.note_times(&host, accessed, modified)
    }

    fn load_attribute_name(&mut self, address: u64) -> Reply<Vec<u8>> {
        // One byte too many makes the host refuse it.
        self.load_string(address, XATTR_NAME_MAX + 1)
    }

    pub fn getxattr(&mut self, subject: Subject, name: u64, address: u64, size: u64) -> Reply {
        let name = self.load_attribute_name(name)?;
        self.fetch_attributes(subject, address, size, |host, buffer| match host.is_alias {
            true => fs::getxattr(&host.path, name, buffer),
            false => fs::lgetxattr(&host.path, name, buffer),
        })
    }

    pub fn listxattr(&mut self, subject: Subject, address: u64, size: u64) -> Reply {
        self.fetch_attributes(subject, address, size, |host, buffer| match host.is_alias {
            true => fs::listxattr(&host.path, buffer),
            false => fs::llistxattr(&host.path, buffer),
        })
    }

    /// A `size` of zero asks only how large the answer is.
    fn fetch_attributes(
        &mut self,
        subject: Subject,
        address: u64,
        size: u64,
        fetch: impl FnOnce(&HostPath, &mut [u8]) -> rustix::io::Result<usize>,
    ) -> Reply {
        let target = self.find(subject)?;
        let host = self.host_path(&target)?.ok_or(Errno::NOTSUP)?;
        let mut buffer = vec![0; XATTR_SIZE_MAX as usize];
        let length = fetch(&host, &mut buffer)?;
        if size != 0 {
            require(length as u64 <= size, Errno::RANGE)?;
            self.memory.write(address, &buffer[..length])?;
        }
        Ok(length as u64)
    }

    pub fn setxattr(
        &mut self,
        subject: Subject,
        name: u64,
        value: u64,
        size: u64,
        flags: u64,
    ) -> Reply {
        require(size <= XATTR_SIZE_MAX, Errno::TOOBIG)?;
        let (name, value) =
            (self.load_attribute_name(name)?, self.load_bytes(value, size as usize)?);
        let host = self.find_changeable(subject)?;
        let set = if host.is_alias { fs::setxattr } else { fs::lsetxattr };
        set(&host.path, name, &value, XattrFlags::from_bits_retain(flags as u32))?;
        self.note_attribute_change(&host)
    }

    pub fn removexattr(&mut self, subject: Subject, name: u64) -> Reply {
        let name = self.load_attribute_name(name)?;
        let host = self.find_changeable(subject)?;
        let remove = if host.is_alias { fs::removexattr } else { fs::lremovexattr };
        remove(&host.path, name)?;
        self.note_attribute_change(&host)
    }
}
