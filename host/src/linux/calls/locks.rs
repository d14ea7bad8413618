//! File locks. They are the host's, so that they hold against its other processes.

use std::sync::Arc;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use rustix::fs::FlockOperation;
use rustix::io::Errno;

use super::guest::sign_extend;
use super::{Call, Reply, done, fail, require};
use crate::linux::Id;
use crate::linux::fs::{HostFile, OpenFile, RecordLock};
use crate::linux::tasks::Event;

const F_GETLK: u32 = 5;
const F_SETLK: u32 = 6;
const F_SETLKW: u32 = 7;
const F_GETLK64: u32 = 12;
const F_SETLKW64: u32 = 14;
const F_OFD_GETLK: u32 = 36;
const F_OFD_SETLK: u32 = 37;
const F_OFD_SETLKW: u32 = 38;
const F_RDLCK: i16 = 0;
const F_WRLCK: i16 = 1;
const F_UNLCK: i16 = 2;

/// Linux's bound on the search for a circle of processes that wait for each other's locks.
const MAX_DEADLK_ITERATIONS: usize = 10;

const LOCK_SH: u32 = 1;
const LOCK_EX: u32 = 2;
const LOCK_NB: u32 = 4;
const LOCK_UN: u32 = 8;

/// A lock as `F_GETLK` shows it.
fn described(lock: &RecordLock) -> libc::flock {
    let length = if lock.bytes.end == u64::MAX { 0 } else { lock.bytes.end - lock.bytes.start };
    libc::flock {
        l_type: if lock.is_exclusive { F_WRLCK } else { F_RDLCK },
        l_whence: 0,
        l_start: lock.bytes.start as _,
        l_len: length as _,
        l_pid: lock.owner as _,
    }
}

impl Call<'_> {
    /// The commands of `fcntl` on ranges of bytes. They go through `nix`: `rustix` locks whole
    /// files only.
    pub fn lock_command(&mut self, descriptor: u64, command: u32, address: u64) -> Reply {
        // With the size of the offsets in its `struct flock`.
        let (command, size) = match command {
            F_GETLK..=F_SETLKW => (command, self.port().word_size),
            F_GETLK64..=F_SETLKW64 if self.port().is_32_bit() => (command - F_GETLK64 + F_GETLK, 8),
            F_OFD_GETLK..=F_OFD_SETLKW => (command, 8),
            _ => {
                let warning = format!("fcntl command {command} is not implemented");
                return self.unsupported(warning, Errno::INVAL);
            }
        };
        let file = self.file(descriptor)?;
        let host = file.host().ok_or(Errno::NOLCK)?;
        let [kinds, start, length] = self.load_fields(address, size)?;
        if command >= F_OFD_GETLK {
            require(self.load_u32(address.wrapping_add(3 * size as u64))? == 0, Errno::INVAL)?;
        }
        let mut lock = libc::flock {
            l_type: kinds as i16,
            l_whence: (kinds >> 16) as i16,
            l_start: sign_extend(start, size) as _,
            l_len: sign_extend(length, size) as _,
            l_pid: 0,
        };
        let record_lock =
            (command <= F_SETLKW).then(|| self.record_lock(host, &lock)).transpose()?;
        let held = record_lock.as_ref().filter(|_| lock.l_type != F_UNLCK);
        match (command, held.and_then(|wanted| self.kernel.record_locks.obstacle(wanted))) {
            (F_GETLK, None) => {}
            (_, None) => {
                let fits = |it| self.kernel.record_locks.has_room_for(it, held.is_some());
                require(record_lock.as_ref().is_none_or(fits), Errno::NOLCK)?
            }
            (F_GETLK, Some(held)) => return self.store_lock(address, size, described(held)),
            (F_SETLK, Some(_)) => return fail(Errno::AGAIN),
            (_, Some(_)) => {
                require(!self.would_deadlock(held), Errno::DEADLK)?;
                self.progress.awaited_lock = record_lock;
                return self.block_restartably(Event::Any { is_outside: false });
            }
        }
        let request = match command {
            F_GETLK => FcntlArg::F_GETLK(&mut lock),
            F_OFD_GETLK => FcntlArg::F_OFD_GETLK(&mut lock),
            F_SETLK | F_SETLKW => FcntlArg::F_SETLK(&lock),
            _ => FcntlArg::F_OFD_SETLK(&lock),
        };
        let result = fcntl(&host.file, request).map_err(|it| Errno::from_raw_os_error(it as i32));
        match (command, result) {
            (F_SETLKW | F_OFD_SETLKW, Err(Errno::AGAIN | Errno::ACCESS)) => self.await_lock(&file),
            (F_OFD_SETLK | F_OFD_SETLKW, Ok(_)) => {
                file.state().holds_lock = lock.l_type != F_UNLCK;
                Ok(0)
            }
            (F_GETLK | F_OFD_GETLK, Ok(_)) => self.store_lock(address, size, lock),
            (_, result) => {
                result?;
                match record_lock {
                    Some(bytes) if lock.l_type == F_UNLCK => {
                        self.kernel.record_locks.unlock(&bytes)
                    }
                    Some(bytes) => self.kernel.record_locks.lock(bytes),
                    None => {}
                }
                Ok(0)
            }
        }
    }

    /// Whether whoever is in the way of a lock waits, through any others, for this process.
    fn would_deadlock(&self, wanted: Option<&RecordLock>) -> bool {
        let holder = |lock| Some(self.kernel.record_locks.obstacle(lock)?.owner);
        let next = |&owner: &Id| {
            let mut threads = self.kernel.tasks.threads.values().filter(|it| it.process == owner);
            holder(threads.find_map(|it| it.call.as_ref()?.progress.awaited_lock.as_ref())?)
        };
        let holders = std::iter::successors(wanted.and_then(holder), next);
        holders.take(MAX_DEADLK_ITERATIONS).any(|owner| owner == self.pid)
    }

    fn store_lock(&mut self, address: u64, size: usize, lock: libc::flock) -> Reply {
        let range = [lock.l_start as u64, lock.l_len as u64];
        require(range.iter().all(|&it| sign_extend(it, size) as u64 == it), Errno::OVERFLOW)?;
        let record = self.record().u16(lock.l_type as u16).u16(lock.l_whence as u16);
        self.store(address, record.fields(range, size).u32(lock.l_pid as u32))
    }

    /// What a `struct flock` asks for.
    fn record_lock(&self, host: &HostFile, lock: &libc::flock) -> Reply<RecordLock> {
        let origin = match lock.l_whence.into() {
            libc::SEEK_CUR => rustix::fs::tell(&host.file)?,
            libc::SEEK_END => host.file.metadata()?.len(),
            _ => 0,
        };
        let start = origin.checked_add_signed(lock.l_start as _).ok_or(Errno::INVAL)?;
        let end = match lock.l_len {
            0 => u64::MAX,
            length => start.checked_add_signed(length as _).ok_or(Errno::INVAL)?,
        };
        let bytes = start.min(end)..start.max(end);
        Ok(RecordLock {
            owner: self.pid,
            file: host.id,
            bytes,
            is_exclusive: lock.l_type == F_WRLCK,
        })
    }

    /// Any call may have closed a file.
    pub fn release_record_locks(&mut self) {
        let descriptors = &self.process.files.descriptors;
        self.kernel.record_locks.release(self.pid, |id| {
            descriptors.files().any(|file| file.host().is_some_and(|host| host.id == id))
        });
    }

    pub fn flock(&mut self, descriptor: u64, operation: u64) -> Reply {
        let (file, operation) = (self.file(descriptor)?, operation as u32);
        let attempt = match operation & !LOCK_NB {
            LOCK_SH => FlockOperation::NonBlockingLockShared,
            LOCK_EX => FlockOperation::NonBlockingLockExclusive,
            LOCK_UN => FlockOperation::NonBlockingUnlock,
            _ => return fail(Errno::INVAL),
        };
        match rustix::fs::flock(&file.host().ok_or(Errno::NOLCK)?.file, attempt) {
            Err(Errno::AGAIN) if operation & LOCK_NB == 0 => self.await_lock(&file),
            result => {
                file.state().holds_lock = result.is_ok() && operation & LOCK_UN == 0;
                done(result)
            }
        }
    }

    /// The host cannot end the wait for a lock that a guest holds through another open file.
    fn await_lock(&mut self, waiter: &Arc<OpenFile>) -> Reply {
        let id = |file: &OpenFile| file.host().map(|host| host.id);
        let is_guests = self.open_files().any(|file| {
            !Arc::ptr_eq(file, waiter) && id(file) == id(waiter) && file.state().holds_lock
        });
        self.block_restartably(Event::Any { is_outside: !is_guests })
    }
}
