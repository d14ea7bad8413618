//! The interest list of an `epoll` instance.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use rustix::event::PollFlags;

use super::{OpenFile, locked};

#[derive(Clone)]
pub struct Interest {
    /// With the file, this names it. The descriptor may since have come to mean another file.
    pub descriptor: u32,
    /// An interest ends when its file is closed. The file is never another `epoll` instance.
    pub file: Weak<OpenFile>,
    /// `None` once a one-shot interest has fired.
    pub events: Option<PollFlags>,
    pub is_one_shot: bool,
    pub is_edge_triggered: bool,
    /// The file's activity when an edge-triggered interest last fired.
    pub seen: Option<u64>,
    pub data: u64,
}

/// Interests, in the order in which they are reported.
#[derive(Default)]
pub struct Epoll(Mutex<Vec<Interest>>);

impl Epoll {
    pub fn interests(&self) -> MutexGuard<'_, Vec<Interest>> {
        let mut interests = locked(&self.0);
        interests.retain(|interest| interest.file.strong_count() != 0);
        interests
    }

    /// The files that are watched, each with its events.
    pub fn watches(&self) -> Vec<(Arc<OpenFile>, PollFlags)> {
        self.interests().iter().filter_map(Interest::watch).collect()
    }
}

impl Interest {
    fn watch(&self) -> Option<(Arc<OpenFile>, PollFlags)> {
        let is_news = |file: &Arc<OpenFile>| self.seen.is_none() || self.seen != file.activity();
        self.file.upgrade().filter(is_news).zip(self.events)
    }

    /// The events that hold now, if any do.
    pub fn ready(&self) -> Option<PollFlags> {
        let (file, events) = self.watch()?;
        Some(file.readiness(events)).filter(|ready| !ready.is_empty())
    }

    /// Notes that its events have been reported.
    pub fn fire(&mut self) {
        self.events.take_if(|_| self.is_one_shot);
        self.seen =
            self.file.upgrade().filter(|_| self.is_edge_triggered).and_then(|it| it.activity());
    }
}
