//! Pipes that the guest makes. They never reach the host, so it is known when one would block.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use rustix::event::PollFlags;
use rustix::io::{Errno, Result};
use rustix::pipe::PIPE_BUF;

use super::locked;

/// How many bytes a pipe holds.
pub const PIPE_CAPACITY: usize = 65536;

pub struct PipeEnd {
    pub inode: u64,
    is_reader: bool,
    /// Shared with the other end alone.
    buffer: Arc<Mutex<Buffer>>,
}

#[derive(Default)]
struct Buffer {
    bytes: VecDeque<u8>,
    reads: u64,
    writes: u64,
}

impl PipeEnd {
    /// The end to read from, and the end to write to.
    pub fn pair(inode: u64) -> (Self, Self) {
        let buffer = Arc::<Mutex<_>>::default();
        (
            Self { inode, is_reader: true, buffer: buffer.clone() },
            Self { inode, is_reader: false, buffer },
        )
    }

    fn buffer(&self) -> MutexGuard<'_, Buffer> {
        locked(&self.buffer)
    }

    fn is_widowed(&self) -> bool {
        Arc::strong_count(&self.buffer) == 1
    }

    /// Leaves both ends widowed. This one keeps what has not been read.
    pub fn disconnect(&mut self) {
        let mut old = self.buffer();
        let own = Buffer { bytes: std::mem::take(&mut old.bytes), ..*old };
        drop(old);
        self.buffer = Arc::new(own.into());
    }

    pub fn unread(&self) -> usize {
        self.buffer().bytes.len()
    }

    pub fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        if self.unread() == 0 && !self.is_widowed() {
            return Err(Errno::AGAIN);
        }
        let count = buffer.len().min(self.unread());
        self.buffer().bytes.read_exact(&mut buffer[..count]).map_err(super::errno)?;
        self.buffer().reads += 1;
        Ok(count)
    }

    /// Makes `bytes` the next to be read, even if the pipe is then more than full.
    pub fn put_back(&self, bytes: Vec<u8>) {
        let mut buffer = self.buffer();
        buffer.bytes = bytes.into_iter().chain(buffer.bytes.drain(..)).collect();
        buffer.writes += 1;
    }

    pub fn write(&self, bytes: &[u8]) -> Result<usize> {
        let room = PIPE_CAPACITY.saturating_sub(self.unread());
        if self.is_widowed() {
            return Err(Errno::PIPE);
        }
        // A small write goes in whole or not at all.
        if room < if bytes.len() <= PIPE_BUF { bytes.len() } else { 1 } {
            return Err(Errno::AGAIN);
        }
        let count = bytes.len().min(room);
        self.buffer().bytes.extend(&bytes[..count]);
        self.buffer().writes += 1;
        Ok(count)
    }

    /// How often the other end has done something.
    pub fn activity(&self) -> u64 {
        let buffer = self.buffer();
        u64::from(self.is_widowed()) + if self.is_reader { buffer.writes } else { buffer.reads }
    }

    pub fn readiness(&self) -> PollFlags {
        let mut events = PollFlags::empty();
        if self.is_reader {
            events.set(PollFlags::IN | PollFlags::RDNORM, self.unread() != 0);
            events.set(PollFlags::HUP, self.is_widowed());
        } else {
            events
                .set(PollFlags::OUT | PollFlags::WRNORM, self.unread() + PIPE_BUF <= PIPE_CAPACITY);
            events.set(PollFlags::ERR, self.is_widowed());
        }
        events
    }
}
