//! The guest's view of files.
//!
//! The guest has its own descriptors, working directory and umask, and every path is resolved
//! here, a component at a time. The host is only ever given paths that are free of links.

mod descriptors;
mod epoll;
mod events;
mod inodes;
pub mod mapping;
mod open_file;
mod paths;
mod pipe;
mod record_locks;
pub mod shared_memory;
mod socket;
pub mod synthetic;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use rustix::fs::{FileType, OFlags};
use rustix::io::Errno;
use sim_loader::printable;

pub use descriptors::{Descriptors, distinct_files};
pub use epoll::{Epoll, Interest};
pub use events::{EventFile, Source};
pub use inodes::{FileId, Inodes, Status, Timestamp};
pub use open_file::{Entry, HOST_WAIT, HostFile, Object, OpenFile};
pub use paths::{Last, Place, Target};
pub use pipe::{PIPE_CAPACITY, PipeEnd};
pub use record_locks::{RecordLock, RecordLocks};
pub use socket::Socket;

use super::{FIRST_ID, Id, Streams};

#[derive(Clone)]
pub struct FileSystem {
    /// The process that has this view, which is what `/proc/self` stands for.
    pub owner: Id,
    pub descriptors: Descriptors,
    pub working_directory: Place,
    pub umask: u32,
    /// What the host takes from the mode of every new file, whatever the guest's umask is.
    pub host_umask: u32,
    executable: Place,
    sysroot: Option<Sysroot>,
    is_isolated: bool,
}

#[derive(Clone)]
struct Sysroot {
    /// Absolute, and free of links.
    canonical: PathBuf,
    /// Absolute, but otherwise as the user spelled it.
    given: PathBuf,
}

impl Sysroot {
    fn new(path: &Path) -> Result<Self> {
        let canonical = path.canonicalize()?;
        ensure!(canonical.is_dir(), "is not a directory");
        Ok(Self { canonical, given: std::path::absolute(path)? })
    }
}

/// The host's path for the file that `path` leads to when `sysroot` is the root, so that neither
/// `..` nor a symbolic link leads out of it.
pub fn find_in_sysroot(sysroot: &Path, path: &Path) -> Option<PathBuf> {
    FileSystem::at_root(Some(Sysroot::new(sysroot).ok()?), true).find(path)
}

impl FileSystem {
    /// With no descriptors and no program.
    fn at_root(sysroot: Option<Sysroot>, is_isolated: bool) -> Self {
        let host_umask = host_umask().unwrap_or(0o022);
        Self {
            descriptors: Descriptors::default(),
            owner: FIRST_ID,
            working_directory: Place::root(is_isolated),
            umask: host_umask,
            host_umask,
            executable: Place::root(is_isolated),
            sysroot,
            is_isolated,
        }
    }

    pub fn new(
        executable: &Path,
        sysroot: Option<&Path>,
        is_isolated: bool,
        streams: Streams,
        inodes: &mut Inodes,
    ) -> Result<Self> {
        let sysroot = sysroot
            .map(|path| Sysroot::new(path).with_context(|| format!("sysroot {}", printable(path))))
            .transpose()?;
        let mut files = Self::at_root(sysroot, is_isolated);
        files.set_executable(executable);
        if !is_isolated && let Ok(directory) = std::env::current_dir() {
            files.working_directory.path = directory;
        }
        let (input, output, error) = (io::stdin(), io::stdout(), io::stderr());
        let streams = [
            ("standard input", streams.input, input.as_fd()),
            ("standard output", streams.output, output.as_fd()),
            ("standard error", streams.error, error.as_fd()),
        ];
        for (number, (name, given, own)) in streams.into_iter().enumerate() {
            files.open_stream(number, given, own, inodes).context(name)?;
        }
        Ok(files)
    }

    /// Gives the guest a duplicate, so that nothing it does can close the host's own.
    fn open_stream(
        &mut self,
        number: usize,
        given: Option<OwnedFd>,
        own: BorrowedFd,
        inodes: &mut Inodes,
    ) -> Result<()> {
        let descriptor = given.map_or_else(|| own.try_clone_to_owned(), Ok)?;
        let flags = rustix::fs::fcntl_getfl(&descriptor)?;
        let file = HostFile::new(descriptor)?;
        // A file that is only read is an input like any other, and keeps its times.
        if file.kind != FileType::RegularFile || flags.intersects(OFlags::WRONLY | OFlags::RDWR) {
            inodes.create(file.id, super::EPOCH.into());
        }
        // The guest's streams start out blocking, however the host's were left.
        let flags = flags - OFlags::NONBLOCK;
        self.descriptors.set(number, OpenFile::new(Object::Host(file), flags, None), false);
        Ok(())
    }

    /// Makes `/proc/self/exe` lead to a file of the host.
    pub fn set_executable(&mut self, host_path: &Path) {
        self.executable = Place { path: self.guest_path(host_path), in_sysroot: self.is_isolated };
    }

    pub fn sysroot(&self) -> Option<&Path> {
        self.sysroot.as_ref().map(|sysroot| sysroot.canonical.as_path())
    }

    pub fn is_isolated(&self) -> bool {
        self.is_isolated
    }

    /// The host's path for a file that the guest knows by `path`, if there is one.
    pub fn find(&self, path: &Path) -> Option<PathBuf> {
        match self.resolve(&self.working_directory, path, Last::Follow).ok()? {
            Target::Existing(place) => self.host_path(&place).ok(),
            _ => None,
        }
    }

    /// The path by which the guest knows a file of the host.
    pub fn guest_path(&self, host_path: &Path) -> PathBuf {
        self.without_sysroot(host_path.canonicalize().as_deref().unwrap_or(host_path)).into()
    }
}

/// Reads it without setting it, which would disturb the host process's other threads.
fn host_umask() -> Option<u32> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let digits = status.lines().find_map(|line| line.strip_prefix("Umask:"))?;
    u32::from_str_radix(digits.trim(), 8).ok()
}

/// Only one thread ever takes these locks. They let a machine move from thread to thread.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::INVAL)
}
