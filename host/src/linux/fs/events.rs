//! The files of `eventfd`, `timerfd` and `signalfd`.

use std::sync::{Mutex, MutexGuard};

use rustix::event::PollFlags;
use rustix::io::{Errno, Result};

use super::locked;
use crate::linux::Id;
use crate::linux::signal::SignalSet;
use crate::linux::tasks::Timer;

/// The most that a counter holds.
const MAX_COUNT: u64 = u64::MAX - 1;

/// What makes a count go up.
#[derive(Clone, Copy)]
pub enum Source {
    /// Writes. A semaphore is read one at a time.
    Writes {
        is_semaphore: bool,
    },
    Timer(Timer),
    /// It is not zero while any of a set is pending for the thread that last used the file.
    Signals(Id, SignalSet),
}

pub struct State {
    pub source: Source,
    pub count: u64,
    /// How often the count has changed.
    pub activity: u64,
}

impl State {
    pub fn set(&mut self, count: u64) {
        self.activity += u64::from(count != self.count);
        self.count = count;
    }
}

/// A file that is readable while its count is not zero.
pub struct EventFile(Mutex<State>);

impl EventFile {
    pub fn new(source: Source, count: u64) -> Self {
        Self(Mutex::new(State { source, count, activity: 0 }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.0)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<usize> {
        let mut state = self.state();
        let more = bytes.first_chunk().copied().map(u64::from_le_bytes);
        let (Some(more @ ..=MAX_COUNT), Source::Writes { .. }) = (more, state.source) else {
            return Err(Errno::INVAL);
        };
        let count = state.count.checked_add(more).filter(|&sum| sum <= MAX_COUNT);
        state.set(count.ok_or(Errno::AGAIN)?);
        Ok(size_of_val(&more))
    }

    pub fn readiness(&self) -> PollFlags {
        let state = self.state();
        let mut events = PollFlags::empty();
        events.set(PollFlags::IN, state.count != 0);
        events.set(
            PollFlags::OUT,
            matches!(state.source, Source::Writes { .. }) && state.count < MAX_COUNT,
        );
        events
    }
}
