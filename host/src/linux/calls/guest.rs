//! Fetching arguments from the guest's memory, and storing results there.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{AtFlags, OFlags};
use rustix::io::Errno;
use sim_core::memory::{PAGE_SIZE, Permissions};

use super::{Call, Reply, done, fail, require, require_flags};
use crate::linux::abi::Record;
use crate::linux::fs::{Last, OpenFile, Target};

pub const AT_FDCWD: u64 = -100_i64 as u64;
pub const AT_SYMLINK_NOFOLLOW: u64 = 0x100;
pub const AT_EMPTY_PATH: u64 = 0x1000;
pub const AT_EACCESS: u64 = 0x200;
pub const AT_NO_AUTOMOUNT: u64 = 0x800;
pub const AT_STATX_SYNC_TYPE: u64 = 0x6000;

/// With the NUL.
const PATH_MAX: usize = 4096;

/// How a call names the file that it is about.
#[derive(Clone, Copy)]
pub enum Subject {
    Descriptor(u64),
    /// A descriptor that must not have `O_PATH`.
    File(u64),
    /// The arguments of an `*at` call.
    Path {
        directory: u64,
        path: u64,
        flags: u64,
    },
}

impl Subject {
    /// The arguments of an `*at` call that takes `other` flags besides the two that choose a file.
    pub fn at(directory: u64, path: u64, flags: u64, other: u64) -> Reply<Self> {
        require_flags(flags, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | other)?;
        Ok(Self::Path { directory, path, flags })
    }
}

/// The low `size` bytes of a value, as a signed integer.
pub fn sign_extend(value: u64, size: usize) -> i64 {
    let unused = 64 - 8 * size;
    (value << unused) as i64 >> unused
}

/// Refuses a size or an offset that is negative as the signed type which the kernel takes.
pub fn non_negative(value: u64) -> Reply<u64> {
    require(value as i64 >= 0, Errno::INVAL).and(Ok(value))
}

impl Call<'_> {
    pub fn load<const N: usize>(&mut self, address: u64) -> Reply<[u8; N]> {
        let mut bytes = [0; N];
        self.memory.read(address, &mut bytes)?;
        Ok(bytes)
    }

    pub fn load_u32(&mut self, address: u64) -> Reply<u32> {
        self.load(address).map(u32::from_le_bytes)
    }

    pub fn load_u64(&mut self, address: u64) -> Reply<u64> {
        self.load(address).map(u64::from_le_bytes)
    }

    /// The caller must have bounded `length`.
    pub fn load_bytes(&mut self, address: u64, length: usize) -> Reply<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read(address, &mut bytes)?;
        Ok(bytes)
    }

    /// The address `count` words after another.
    pub fn words_after(&self, address: u64, count: u64) -> u64 {
        address.wrapping_add(count * self.port().word_size as u64)
    }

    pub fn load_words<const N: usize>(&mut self, address: u64) -> Reply<[u64; N]> {
        self.load_fields(address, self.port().word_size)
    }

    /// Unsigned integers of `size` bytes each.
    pub fn load_fields<const N: usize>(&mut self, address: u64, size: usize) -> Reply<[u64; N]> {
        let mut fields = [[0; 8]; N];
        for (index, field) in fields.iter_mut().enumerate() {
            self.memory.read(address.wrapping_add((index * size) as u64), &mut field[..size])?;
        }
        Ok(fields.map(u64::from_le_bytes))
    }

    /// A word as a `long`.
    pub fn signed(&self, word: u64) -> i64 {
        sign_extend(word, self.port().word_size)
    }

    /// A string without its NUL, cut to `most` bytes.
    pub fn load_string(&mut self, address: u64, most: usize) -> Reply<Vec<u8>> {
        let mut string = Vec::new();
        while string.len() < most {
            // The next page may not be there.
            let at = address.wrapping_add(string.len() as u64);
            let length = (most - string.len()).min((PAGE_SIZE - at % PAGE_SIZE) as usize);
            let part = self.load_bytes(at, length)?;
            string.extend(part.iter().take_while(|&&byte| byte != 0));
            if part.contains(&0) {
                break;
            }
        }
        Ok(string)
    }

    pub fn load_path(&mut self, address: u64) -> Reply<PathBuf> {
        let path = self.load_string(address, PATH_MAX)?;
        require(path.len() < PATH_MAX, Errno::NAMETOOLONG)?;
        Ok(OsString::from_vec(path).into())
    }

    pub fn record(&self) -> Record {
        self.port().record()
    }

    pub fn store(&mut self, address: u64, record: Record) -> Reply {
        done(self.memory.write(address, record.as_bytes()))
    }

    /// Stores a result that the guest may decline with a null pointer.
    pub fn store_if_wanted(&mut self, address: u64, record: Record) -> Reply {
        if address == 0 { Ok(0) } else { self.store(address, record) }
    }

    /// How many of `length` bytes lie in regions that allow an access, without a gap.
    pub fn accessible(&self, address: u64, length: u64, allows: fn(Permissions) -> bool) -> u64 {
        let start = self.memory.untagged(address);
        let mut reached = start;
        for region in self.memory.regions(start..start.saturating_add(length)) {
            if region.range.start > reached || !allows(region.permissions) {
                break;
            }
            reached = region.range.end;
        }
        length.min(reached - start)
    }

    /// An open file that can be used, and not only named as one with `O_PATH` can.
    pub fn file(&self, descriptor: u64) -> Reply<Arc<OpenFile>> {
        let file = self.process.files.descriptors.file(descriptor)?;
        require(!file.flags().contains(OFlags::PATH), Errno::BADF)?;
        Ok(file)
    }

    /// An open file whose access mode `allows` a use.
    pub fn open_for(&self, descriptor: u64, allows: fn(&OpenFile) -> bool) -> Reply<Arc<OpenFile>> {
        let file = self.file(descriptor)?;
        require(allows(&file), Errno::BADF).and(Ok(file))
    }

    pub fn resolve(&self, directory: u64, path: &Path, last: Last) -> Reply<Target> {
        let files = &self.process.files;
        let start = if path.is_absolute() || directory as i32 == AT_FDCWD as i32 {
            &files.working_directory
        } else {
            &files.descriptors.file(directory)?.directory()?
        };
        Ok(files.resolve(start, path, last)?)
    }

    /// Finds a file that must exist: the result is never [`Target::Missing`].
    pub fn find(&mut self, subject: Subject) -> Reply<Target> {
        let (directory, path, flags) = match subject {
            Subject::Path { directory, path, flags } => (directory, path, flags),
            Subject::File(number) => return Ok(Target::Open(self.file(number)?)),
            Subject::Descriptor(number) => {
                return Ok(Target::Open(self.process.files.descriptors.file(number)?));
            }
        };
        let may_be_empty = flags & AT_EMPTY_PATH != 0;
        let mut path =
            if may_be_empty && path == 0 { PathBuf::new() } else { self.load_path(path)? };
        if may_be_empty && path.as_os_str().is_empty() {
            if directory as i32 != AT_FDCWD as i32 {
                return self.find(Subject::Descriptor(directory));
            }
            path.push(".");
        }
        let last = if flags & AT_SYMLINK_NOFOLLOW == 0 { Last::Follow } else { Last::Keep };
        match self.resolve(directory, &path, last)? {
            Target::Missing(_) => fail(Errno::NOENT),
            target => Ok(target),
        }
    }

    /// How the host reaches a target, if it is one of the host's files.
    pub fn host_path(&self, target: &Target) -> Reply<Option<HostPath>> {
        Ok(match target {
            Target::Existing(place) | Target::Missing(place) => {
                Some(HostPath { path: self.process.files.host_path(place)?, is_alias: false })
            }
            Target::Open(file) => {
                file.host().map(|it| HostPath { path: it.alias(), is_alias: true })
            }
            Target::Synthetic(..) => None,
        })
    }

    /// Like [`Self::host_path`], for a call that changes the file. Every such call comes here.
    pub fn changeable(&self, target: &Target) -> Reply<HostPath> {
        require(!self.process.files.is_isolated(), Errno::ROFS)?;
        Ok(self.host_path(target)?.ok_or(Errno::PERM)?)
    }
}

/// A path to give to the host.
pub struct HostPath {
    pub path: PathBuf,
    /// Whether it is the host's link to an open file, which must be followed. No other may be.
    pub is_alias: bool,
}

impl HostPath {
    pub fn at_flags(&self) -> AtFlags {
        if self.is_alias { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW }
    }

    pub fn metadata(&self) -> std::io::Result<std::fs::Metadata> {
        if self.is_alias { self.path.metadata() } else { self.path.symlink_metadata() }
    }
}
