//! Asking about files.

use rustix::fs::{Access, AtFlags, CWD, FileType, PROC_SUPER_MAGIC, major, minor};
use rustix::io::Errno;

use super::guest::{AT_EACCESS, AT_STATX_SYNC_TYPE, Subject};
use super::{Call, Reply, done, fail, require};
use crate::linux::abi::Record;
use crate::linux::fs::{Object, Status, Target, Timestamp};

/// The preferred size of a transfer. Libraries size their buffers by it, so it is not the host's.
const BLOCK_SIZE: u32 = 4096;

const STATX_BASIC_STATS: u32 = 0x7ff;
const STATX_SIZE: usize = 256;
const STATX_RESERVED: u64 = 1 << 31;
const ST_RDONLY: u64 = 1;
/// Says that there are flags at all. glibc toggles it to take it out.
const ST_VALID: u64 = 0x20;
const NAME_MAX: u64 = 255;

impl Call<'_> {
    pub fn status(&mut self, target: &Target) -> Reply<Status> {
        let metadata = match target {
            Target::Existing(place) | Target::Missing(place) => {
                self.process.files.host_path(place)?.symlink_metadata()?
            }
            Target::Synthetic(_, node) => return Ok(node.status()),
            Target::Open(file) => match &file.object {
                Object::Host(host) => host.file.metadata()?,
                Object::Pipe(pipe) => {
                    return Ok(Status::synthetic(pipe.inode, FileType::Fifo, 0o600));
                }
                Object::Socket(socket) => {
                    return Ok(Status::synthetic(socket.inode, FileType::Socket, 0o777));
                }
                Object::Epoll(_) | Object::Event(_) => {
                    return Ok(Status::synthetic(0, FileType::RegularFile, 0o600));
                }
                Object::Synthetic(node, _) => return Ok(node.status()),
            },
        };
        Ok(self.kernel.inodes.status(&metadata))
    }

    pub fn stat(&mut self, subject: Subject, address: u64) -> Reply {
        let target = self.find(subject)?;
        let it = self.status(&target)?;
        let times = [it.accessed, it.modified, it.changed];
        let record = self.record().u64(it.device).u64(it.inode).u32(it.mode).u32(it.links);
        let record = record.u32(it.user).u32(it.group).u64(it.represented).u64(0).u64(it.size);
        let record = record.u32(BLOCK_SIZE).u64(it.blocks);
        let times =
            times.into_iter().flat_map(|time| [time.seconds as u64, time.nanoseconds.into()]);
        self.store(address, record.words(times).u32(0).u32(0))
    }

    pub fn statx(&mut self, subject: Subject, flags: u64, mask: u64, address: u64) -> Reply {
        require(flags & AT_STATX_SYNC_TYPE != AT_STATX_SYNC_TYPE, Errno::INVAL)?;
        require(mask & STATX_RESERVED == 0, Errno::INVAL)?;
        let target = self.find(subject)?;
        let it = self.status(&target)?;
        let born = Timestamp { seconds: 0, nanoseconds: 0 };
        let time = |record: Record, time: Timestamp| {
            record.u64(time.seconds as u64).u32(time.nanoseconds).u32(0)
        };
        let device = |record: Record, device| record.u32(major(device)).u32(minor(device));
        let record = self.record().u32(STATX_BASIC_STATS).u32(BLOCK_SIZE).u64(0).u32(it.links);
        let record = record.u32(it.user).u32(it.group).u16(it.mode as u16).u64(it.inode);
        let record = record.u64(it.size).u64(it.blocks).u64(0);
        let record = [it.accessed, born, it.changed, it.modified].into_iter().fold(record, time);
        let record = [it.represented, it.device].into_iter().fold(record, device);
        self.store(address, record.align(STATX_SIZE))
    }

    pub fn statfs(&mut self, subject: Subject, address: u64) -> Reply {
        let target = self.find(subject)?;
        let (magic, block_size, counts) = match self.host_path(&target)? {
            Some(host) => {
                let it = rustix::fs::statfs(host.path)?;
                (
                    it.f_type,
                    it.f_bsize as u64,
                    [it.f_blocks, it.f_bfree, it.f_bavail, it.f_files, it.f_ffree],
                )
            }
            None => (PROC_SUPER_MAGIC, BLOCK_SIZE.into(), [0; 5]),
        };
        let flags = ST_VALID | if self.process.files.is_isolated() { ST_RDONLY } else { 0 };
        let record = self.record().words([magic as u64, block_size]).fields(counts, 8);
        let record = record.u32(0).u32(0);
        self.store(address, record.words([NAME_MAX, block_size, flags]).words([0; 4]))
    }

    pub fn access(&mut self, subject: Subject, mode: u64, flags: u64) -> Reply {
        let mode = mode as u32;
        require(mode <= 0o7, Errno::INVAL)?;
        let target = self.find(subject)?;
        let status = self.status(&target)?;
        let wanted = Access::from_bits_retain(mode);
        match self.host_path(&target)? {
            Some(_) if wanted.contains(Access::WRITE_OK) && self.process.files.is_isolated() => {
                fail(Errno::ROFS)
            }
            // A link itself allows everything, and the host must not follow it.
            Some(host) if FileType::from_raw_mode(status.mode) != FileType::Symlink => {
                let ids = if flags & AT_EACCESS == 0 { AtFlags::empty() } else { AtFlags::EACCESS };
                done(rustix::fs::accessat(CWD, host.path, wanted, ids))
            }
            _ => done(require(status.mode >> 6 & mode == mode, Errno::ACCESS)),
        }
    }
}
