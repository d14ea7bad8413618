//! The facts about files that would differ from run to run if they were the host's.
//!
//! Devices and inodes are numbered in the order that the guest meets them, and what the guest
//! changes carries simulated time.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use rustix::fs::FileType;

use crate::linux::EPOCH;

/// Files past this many are shown as the host has them, so that memory stays bounded.
const MAX_INODES: usize = 1 << 18;

/// Keeps the host's inode numbers apart from ours, past [`MAX_INODES`].
const HOST_NUMBER: u64 = 1 << 62;

/// The device of pipes and synthetic files. The host's devices follow it.
const OWN_DEVICE: u64 = 1;

/// A host file's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

impl From<&Metadata> for FileId {
    fn from(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }
}

/// A time of day, from the start of 1970.
#[derive(Clone, Copy, Debug)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: u32,
}

impl From<Duration> for Timestamp {
    fn from(time: Duration) -> Self {
        Self { seconds: time.as_secs() as i64, nanoseconds: time.subsec_nanos() }
    }
}

/// What `stat` says.
pub struct Status {
    pub device: u64,
    pub inode: u64,
    pub mode: u32,
    pub links: u32,
    pub user: u32,
    pub group: u32,
    /// The device that a device file stands for.
    pub represented: u64,
    pub size: u64,
    /// In units of 512 bytes.
    pub blocks: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub changed: Timestamp,
}

impl Status {
    /// That of a file which the host does not have.
    pub fn synthetic(inode: u64, kind: FileType, permissions: u32) -> Self {
        Self {
            device: OWN_DEVICE,
            inode,
            mode: kind.as_raw_mode() | permissions,
            links: 1,
            user: rustix::process::geteuid().as_raw(),
            group: rustix::process::getegid().as_raw(),
            represented: 0,
            size: 0,
            blocks: 0,
            accessed: EPOCH.into(),
            modified: EPOCH.into(),
            changed: EPOCH.into(),
        }
    }
}

/// A time is `None` until the guest changes it.
#[derive(Clone, Copy, Default)]
struct Inode {
    number: u64,
    accessed: Option<Timestamp>,
    modified: Option<Timestamp>,
    changed: Option<Timestamp>,
}

#[derive(Default)]
pub struct Inodes {
    known: HashMap<FileId, Inode>,
    devices: Vec<u64>,
    last_number: u64,
}

impl Inodes {
    /// A number that no other file has.
    pub fn fresh_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn inode(&mut self, id: FileId) -> Option<&mut Inode> {
        if self.known.len() < MAX_INODES && !self.known.contains_key(&id) {
            let number = self.fresh_number();
            self.known.insert(id, Inode { number, ..Inode::default() });
        }
        self.known.get_mut(&id)
    }

    pub fn number(&mut self, id: FileId) -> u64 {
        self.inode(id).map_or(id.inode | HOST_NUMBER, |inode| inode.number)
    }

    /// Notes a new file. It gets a new number, whether or not the host has reused an inode.
    pub fn create(&mut self, id: FileId, now: Timestamp) {
        self.known.remove(&id);
        self.set_times(id, Some(now), Some(now), now);
    }

    /// Notes a change of contents.
    pub fn modify(&mut self, id: FileId, now: Timestamp) {
        self.set_times(id, None, Some(now), now);
    }

    pub fn set_times(
        &mut self,
        id: FileId,
        accessed: Option<Timestamp>,
        modified: Option<Timestamp>,
        changed: Timestamp,
    ) {
        if let Some(inode) = self.inode(id) {
            inode.accessed = accessed.or(inode.accessed);
            inode.modified = modified.or(inode.modified);
            inode.changed = Some(changed);
        }
    }

    pub fn status(&mut self, metadata: &Metadata) -> Status {
        let id = FileId::from(metadata);
        let device =
            self.devices.iter().position(|&known| known == id.device).unwrap_or_else(|| {
                self.devices.push(id.device);
                self.devices.len() - 1
            });
        let inode = self.inode(id).copied().unwrap_or_default();
        let host_time =
            |seconds, nanoseconds| Timestamp { seconds, nanoseconds: nanoseconds as u32 };
        let modified = inode.modified.unwrap_or(host_time(metadata.mtime(), metadata.mtime_nsec()));
        // The host allocates the blocks of new data when it pleases.
        let blocks = match inode.modified {
            Some(_) => metadata.size().div_ceil(4096) * 8,
            None => metadata.blocks(),
        };
        Status {
            device: OWN_DEVICE + 1 + device as u64,
            inode: self.number(id),
            mode: metadata.mode(),
            links: metadata.nlink() as u32,
            user: metadata.uid(),
            group: metadata.gid(),
            represented: metadata.rdev(),
            size: metadata.size(),
            blocks,
            // The host's time of access is changed by the very run that reads the file.
            accessed: inode.accessed.unwrap_or(modified),
            modified,
            changed: inode.changed.unwrap_or(host_time(metadata.ctime(), metadata.ctime_nsec())),
        }
    }
}
