//! The stream sockets of `socketpair`: a pipe each way.

use std::sync::{Mutex, MutexGuard};

use rustix::event::PollFlags;
use rustix::io::{Errno, Result};

use super::{PipeEnd, locked};

pub struct Socket {
    pub inode: u64,
    ends: Mutex<Ends>,
}

struct Ends {
    incoming: PipeEnd,
    /// `None` once it has been shut down.
    outgoing: Option<PipeEnd>,
}

impl Socket {
    pub fn pair(inodes: [u64; 2]) -> [Self; 2] {
        let [(first_in, second_out), (second_in, first_out)] = inodes.map(PipeEnd::pair);
        [(first_in, first_out), (second_in, second_out)].map(|(incoming, outgoing)| Self {
            inode: incoming.inode,
            ends: Mutex::new(Ends { incoming, outgoing: Some(outgoing) }),
        })
    }

    fn ends(&self) -> MutexGuard<'_, Ends> {
        locked(&self.ends)
    }

    pub fn unread(&self) -> usize {
        self.ends().incoming.unread()
    }

    pub fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        self.ends().incoming.read(buffer)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<usize> {
        self.ends().outgoing.as_ref().ok_or(Errno::PIPE)?.write(bytes)
    }

    pub fn shut_down(&self, reading: bool, writing: bool) {
        let mut ends = self.ends();
        if reading {
            ends.incoming.disconnect();
        }
        ends.outgoing.take_if(|_| writing);
    }

    pub fn activity(&self) -> u64 {
        let ends = self.ends();
        ends.incoming.activity() + ends.outgoing.as_ref().map_or(0, PipeEnd::activity)
    }

    pub fn readiness(&self) -> PollFlags {
        let ends = self.ends();
        let incoming = ends.incoming.readiness();
        let outgoing = ends.outgoing.as_ref().map_or(PollFlags::ERR, PipeEnd::readiness);
        let (is_drained, is_broken) =
            (incoming.contains(PollFlags::HUP), outgoing.contains(PollFlags::ERR));
        let mut events = (incoming | outgoing) - (PollFlags::HUP | PollFlags::ERR);
        if is_drained {
            events |= PollFlags::IN | PollFlags::RDHUP;
        }
        if is_broken {
            events |= PollFlags::OUT;
        }
        events.set(PollFlags::HUP, is_drained && is_broken);
        events
    }
}
