//! An open file description: what descriptors refer to, and share when they are duplicated.

use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, OFlags};
use rustix::io::{Errno, Result, pread, pwrite, read, write};
use rustix::pipe::PIPE_BUF;

use super::synthetic::{Device, Node};
use super::{
    Epoll, EventFile, FileId, Interest, PIPE_CAPACITY, PipeEnd, Place, Socket, errno, locked,
};
use crate::linux::random::Random;

/// The longest that a call waits for the host before it lets the run look for an interrupt.
pub const HOST_WAIT: Duration = Duration::from_millis(50);

/// The flags that act while a file is opened, and are not kept with it.
const TRANSIENT: OFlags =
    OFlags::CREATE.union(OFlags::EXCL).union(OFlags::TRUNC).union(OFlags::CLOEXEC);

pub struct OpenFile {
    pub object: Object,
    state: Mutex<State>,
}

pub enum Object {
    Host(HostFile),
    Pipe(PipeEnd),
    Socket(Socket),
    Epoll(Epoll),
    Event(EventFile),
    /// With its text as it was when it was opened.
    Synthetic(Node, Vec<u8>),
}

pub struct State {
    pub flags: OFlags,
    /// Where it was opened. Pipes and the standard streams are nowhere.
    pub place: Option<Place>,
    /// The place in a synthetic text or a listing. The host keeps that of its own files.
    pub position: u64,
    /// A directory's entries, as they were when it was read from its start.
    pub listing: Vec<Entry>,
    /// Whether the last change to a lock that it owns was to take one.
    pub holds_lock: bool,
}

/// An entry of a directory.
pub struct Entry {
    pub name: Vec<u8>,
    pub inode: u64,
    pub kind: FileType,
}

impl Entry {
    pub fn footprint(listing: &[Self]) -> usize {
        listing.iter().map(|entry| size_of::<Self>() + entry.name.len()).sum()
    }
}

pub struct HostFile {
    pub file: Arc<File>,
    pub id: FileId,
    pub kind: FileType,
}

impl HostFile {
    pub fn new(descriptor: OwnedFd) -> Result<Self> {
        let file = File::from(descriptor);
        let metadata = file.metadata().map_err(errno)?;
        let kind = FileType::from_raw_mode(metadata.mode());
        Ok(Self { file: Arc::new(file), id: FileId::from(&metadata), kind })
    }

    /// A path by which the host reaches this very file, even once it is renamed or deleted.
    pub fn alias(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
    }

    pub fn may_block(&self) -> bool {
        matches!(self.kind, FileType::Fifo | FileType::Socket | FileType::CharacterDevice)
    }

    /// Waits in `poll`, which unlike `read` and `write` has a timeout and is never restarted.
    fn poll(&self, events: PollFlags, patience: Duration) -> PollFlags {
        let mut polled = [PollFd::new(&*self.file, events)];
        let ready = poll(&mut polled, patience.try_into().ok().as_ref());
        ready.map_or(PollFlags::empty(), |_| polled[0].revents())
    }

    fn await_ready(&self, events: PollFlags, patience: Duration) -> Result<()> {
        let is_ready = !self.may_block() || !self.poll(events, patience).is_empty();
        if is_ready { Ok(()) } else { Err(Errno::AGAIN) }
    }
}

impl OpenFile {
    pub fn new(object: Object, flags: OFlags, place: Option<Place>) -> Arc<Self> {
        let flags = flags - TRANSIENT;
        let state = State { flags, place, position: 0, listing: Vec::new(), holds_lock: false };
        Arc::new(Self { object, state: Mutex::new(state) })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn flags(&self) -> OFlags {
        self.state().flags
    }

    pub fn place(&self) -> Option<Place> {
        self.state().place.clone()
    }

    pub fn is_readable(&self) -> bool {
        !self.flags().intersects(OFlags::WRONLY | OFlags::PATH)
    }

    pub fn is_writable(&self) -> bool {
        self.flags().intersects(OFlags::WRONLY | OFlags::RDWR)
    }

    pub fn host(&self) -> Option<&HostFile> {
        match &self.object {
            Object::Host(host) => Some(host),
            _ => None,
        }
    }

    /// Whether it is one of the streams that the first process was started with.
    pub fn is_standard_stream(&self) -> bool {
        self.host().is_some() && self.state().place.is_none()
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.object, Object::Pipe(_) | Object::Host(HostFile { kind: FileType::Fifo, .. }))
    }

    /// Whether the host can make it ready.
    pub fn is_outside(&self) -> bool {
        self.host().is_some_and(HostFile::may_block)
    }

    /// About how much of the host's memory it can hold, in bytes.
    pub fn footprint(&self) -> usize {
        let contents = match &self.object {
            Object::Host(_) | Object::Event(_) => 0,
            Object::Socket(_) => PIPE_CAPACITY,
            Object::Pipe(_) => PIPE_CAPACITY / 2,
            Object::Epoll(epoll) => epoll.interests().len() * size_of::<Interest>(),
            Object::Synthetic(_, text) => text.len(),
        };
        contents + Entry::footprint(&self.state().listing)
    }

    /// The host's file, if it is a regular one.
    pub fn regular(&self) -> Option<&HostFile> {
        self.host().filter(|host| host.kind == FileType::RegularFile)
    }

    /// Its place, if it is a directory that the guest has opened. A directory that was given as
    /// a standard stream is none, or it would be a way out of isolation.
    pub fn directory(&self) -> Result<Place> {
        let is_directory = match &self.object {
            Object::Host(host) => host.kind == FileType::Directory,
            Object::Pipe(_) | Object::Socket(_) | Object::Epoll(_) | Object::Event(_) => false,
            Object::Synthetic(node, _) => node.kind() == FileType::Directory,
        };
        self.place().filter(|_| is_directory).ok_or(Errno::NOTDIR)
    }

    /// Reads from `offset`, or else from the file's position. `EAGAIN` if there is nothing yet,
    /// after waiting for the host as long as `patience`.
    pub fn read(
        &self,
        buffer: &mut [u8],
        offset: Option<u64>,
        patience: Duration,
        random: &mut Random,
    ) -> Result<usize> {
        match (&self.object, offset) {
            (Object::Host(host), Some(offset)) => pread(&host.file, buffer, offset),
            (Object::Host(host), None) => {
                host.await_ready(PollFlags::IN, patience)?;
                read(&host.file, buffer)
            }
            (Object::Pipe(_) | Object::Socket(_), Some(_)) => Err(Errno::SPIPE),
            (Object::Pipe(pipe), None) => pipe.read(buffer),
            (Object::Socket(socket), None) => socket.read(buffer),
            // What an event file gives is the kernel's to say.
            (Object::Epoll(_) | Object::Event(_), _) => Err(Errno::INVAL),
            (Object::Synthetic(Node::Directory(_), _), _) => Err(Errno::ISDIR),
            (Object::Synthetic(Node::Device(device), _), _) => Ok(device.read(buffer, random)),
            (Object::Synthetic(_, text), _) => {
                let mut state = self.state();
                let rest =
                    text.get(offset.unwrap_or(state.position) as usize..).unwrap_or_default();
                let count = rest.len().min(buffer.len());
                buffer[..count].copy_from_slice(&rest[..count]);
                if offset.is_none() {
                    state.position += count as u64;
                }
                Ok(count)
            }
        }
    }

    /// Writes some of `bytes`. It places them and waits as [`Self::read`] does.
    pub fn write(&self, bytes: &[u8], offset: Option<u64>, patience: Duration) -> Result<usize> {
        match (&self.object, offset) {
            (Object::Host(host), Some(offset)) => pwrite(&host.file, bytes, offset),
            (Object::Host(host), None) => {
                host.await_ready(PollFlags::OUT, patience)?;
                // Being ready promises room for no more than this.
                let most = if host.may_block() { PIPE_BUF } else { usize::MAX };
                write(&host.file, &bytes[..bytes.len().min(most)])
            }
            (Object::Pipe(_) | Object::Socket(_), Some(_)) => Err(Errno::SPIPE),
            (Object::Pipe(pipe), None) => pipe.write(bytes),
            (Object::Socket(socket), None) => socket.write(bytes),
            (Object::Event(file), _) => file.write(bytes),
            (Object::Epoll(_), _) => Err(Errno::INVAL),
            (Object::Synthetic(Node::Device(Device::Full), _), _) => Err(Errno::NOSPC),
            (Object::Synthetic(..), _) => Ok(bytes.len()),
        }
    }

    /// A count that moves on whenever it may have become ready anew. The host's files have none.
    pub fn activity(&self) -> Option<u64> {
        match &self.object {
            Object::Pipe(pipe) => Some(pipe.activity()),
            Object::Socket(socket) => Some(socket.activity()),
            Object::Event(file) => Some(file.state().activity),
            Object::Host(_) | Object::Epoll(_) | Object::Synthetic(..) => None,
        }
    }

    /// Which of `events` hold now. Errors and hang-ups are always reported.
    pub fn readiness(&self, events: PollFlags) -> PollFlags {
        let ready = match &self.object {
            Object::Host(host) => host.poll(events, Duration::ZERO),
            Object::Pipe(pipe) => pipe.readiness(),
            Object::Socket(socket) => socket.readiness(),
            Object::Event(file) => file.readiness(),
            Object::Epoll(epoll) => {
                let ready = epoll.interests().iter().find_map(Interest::ready);
                ready.map_or(PollFlags::empty(), |_| PollFlags::IN)
            }
            Object::Synthetic(..) => {
                PollFlags::IN | PollFlags::RDNORM | PollFlags::OUT | PollFlags::WRNORM
            }
        };
        ready & (events | PollFlags::ERR | PollFlags::HUP | PollFlags::NVAL)
    }
}
