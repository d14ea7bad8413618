//! Who runs next: ready threads take turns in the order that they became ready.
//!
//! A thread that is woken makes its system call again, so waking one needlessly does no harm.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use super::Tasks;
use crate::linux::fs::{HOST_WAIT, Object, OpenFile};
use crate::linux::{Id, SpaceId};

/// A file, and what it is to become ready for.
pub type Watch = (Arc<OpenFile>, PollFlags);

/// What tells one futex from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FutexKey {
    /// An address.
    Private(SpaceId, u64),
    /// The identity of shared contents, and an offset in them.
    Shared(u128, u64),
}

/// What ends a wait, besides its deadline and a signal.
pub enum Event {
    None,
    Futex {
        key: FutexKey,
        bits: u32,
    },
    Files(Vec<Watch>),
    /// Something happens to a child of the thread's process.
    Child,
    /// There is nothing to watch, as with a file lock. Any system call may have made a difference,
    /// and so may the host if `is_outside`.
    Any {
        is_outside: bool,
    },
}

pub struct Wait {
    pub event: Event,
    pub deadline: Option<Duration>,
}

impl From<Event> for Wait {
    fn from(event: Event) -> Self {
        Self { event, deadline: None }
    }
}

impl Event {
    /// The files that are watched, with an `epoll` instance standing for its own.
    fn files(&self) -> impl Iterator<Item = Watch> {
        let watches = if let Self::Files(watches) = self { &watches[..] } else { &[] };
        watches.iter().flat_map(|watch| match &watch.0.object {
            Object::Epoll(epoll) if watch.1.contains(PollFlags::IN) => epoll.watches(),
            _ => vec![watch.clone()],
        })
    }

    fn is_outside(&self) -> bool {
        matches!(self, Self::Any { is_outside: true }) || self.files().any(|it| it.0.is_outside())
    }

    /// Whether it may have happened, going by the host alone or by the guest alone.
    fn may_have_come(&self, outside: bool) -> bool {
        let is_ready = |(file, events): Watch| {
            file.is_outside() == outside && !file.readiness(events).is_empty()
        };
        outside && matches!(self, Self::Any { is_outside: true }) || self.files().any(is_ready)
    }
}

impl Tasks {
    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn running(&self) -> Option<Id> {
        self.running
    }

    /// Notes that the running thread has run until `now`.
    pub fn advance(&mut self, now: Duration) {
        let spent = now.saturating_sub(self.now);
        self.now += spent;
        if let Some(id) = self.running {
            let thread = self.thread(id);
            thread.cpu_time += spent;
            let process = thread.process;
            self.group(process).cpu_time += spent;
        }
    }

    pub(super) fn unschedule(&mut self, id: Id) {
        self.running.take_if(|running| *running == id);
        self.ready.retain(|&other| other != id);
        self.waiting.retain(|&(other, _)| other != id);
    }

    /// Makes a thread the running one, out of turn.
    pub fn run_now(&mut self, id: Id) {
        if self.running != Some(id) && self.threads.contains_key(&id) {
            self.unschedule(id);
            self.ready.extend(self.running.replace(id));
        }
    }

    /// Runs the thread that has been ready the longest.
    pub fn run_next(&mut self) -> Option<Id> {
        self.running = self.ready.pop_front();
        self.running
    }

    /// Sends the running thread to the back of the queue.
    pub fn end_turn(&mut self) {
        self.catch_up();
        self.wake_if(|_, wait| wait.event.may_have_come(true));
        self.ready.extend(self.running.take());
    }

    /// Makes the running thread wait.
    pub fn suspend(&mut self, wait: Wait) {
        self.waiting.extend(self.running.take().map(|id| (id, wait)));
    }

    pub fn wake(&mut self, id: Id) {
        self.wake_if(|other, _| other == id);
    }

    pub fn wake_if(&mut self, mut is_over: impl FnMut(Id, &Wait) -> bool) {
        let woken = self.waiting.extract_if(.., |(id, wait)| is_over(*id, wait));
        self.ready.extend(woken.map(|(id, _)| id));
    }

    /// Wakes those whose wait may have been ended by whatever a thread has just done.
    pub fn note_activity(&mut self) {
        self.wake_if(|_, wait| matches!(wait.event, Event::Any { .. }));
    }

    /// The threads that wait on a futex for any of `bits`, the longest waiting first.
    pub fn futex_waiters(&self, key: FutexKey, bits: u32) -> impl Iterator<Item = Id> {
        let wants = move |event: &Event| matches!(*event, Event::Futex { key: own, bits: wanted } if own == key && wanted & bits != 0);
        self.waiting.iter().filter(move |(_, wait)| wants(&wait.event)).map(|&(id, _)| id)
    }

    /// Wakes a thread, and lets its call know that it has what it waited for.
    pub fn grant(&mut self, id: Id) {
        if let Some(call) = &mut self.thread(id).call {
            call.progress.is_granted = true;
        }
        self.wake(id);
    }

    /// Wakes at most `most` waiters, and says how many it has.
    pub fn wake_futex(&mut self, key: FutexKey, bits: u32, most: usize) -> usize {
        let woken: Vec<_> = self.futex_waiters(key, bits).take(most).collect();
        woken.iter().for_each(|&id| self.grant(id));
        woken.len()
    }

    /// Has at most `most` waiters wait on another futex, and says how many do.
    pub fn requeue_futex(&mut self, from: FutexKey, to: FutexKey, most: usize) -> usize {
        let keys = self.waiting.iter_mut().filter_map(|(_, wait)| match &mut wait.event {
            Event::Futex { key, .. } if *key == from => Some(key),
            _ => None,
        });
        keys.take(most).fold(0, |count, key| {
            *key = to;
            count + 1
        })
    }

    /// Fires the timers and wakes the threads whose time, file or signal has come.
    pub fn catch_up(&mut self) {
        self.fire_timers();
        self.update_event_files();
        if !self.waiting.is_empty() {
            let now = self.now;
            self.wake_if(|_, wait| {
                wait.deadline.is_some_and(|it| it <= now) || wait.event.may_have_come(false)
            });
            self.wake_takers();
        }
    }

    /// Whether another thread is ready, or could become so at any time.
    pub fn has_rivals(&self) -> bool {
        !self.ready.is_empty() || self.waiting.iter().any(|(_, wait)| wait.event.is_outside())
    }

    /// The next time at which [`Self::catch_up`] will have something to do.
    pub fn next_deadline(&self) -> Option<Duration> {
        let timeouts = self.waiting.iter().filter_map(|(_, wait)| wait.deadline);
        timeouts.chain(self.next_timer()).chain(self.next_timer_file()).min()
    }

    /// Lets time pass while no thread is ready. False if none ever will be.
    ///
    /// While a thread waits for the host, simulated time passes only as real time does, so that a
    /// timeout gives a person at a terminal their chance. With no timeout it stands still.
    pub fn idle(&mut self) -> bool {
        let deadline = self.next_deadline();
        let events = || self.waiting.iter().map(|(_, wait)| &wait.event);
        if !events().any(Event::is_outside) {
            self.now = deadline.unwrap_or(self.now).max(self.now);
            return deadline.is_some();
        }
        // Each file once, however many threads and lists watch it.
        let mut watches = BTreeMap::new();
        for (file, events) in events().flat_map(Event::files).filter(|it| it.0.is_outside()) {
            watches.entry(Arc::as_ptr(&file)).or_insert((file, events)).1 |= events;
        }
        let mut polled: Vec<_> = watches
            .values()
            .filter_map(|(file, events)| Some(PollFd::new(&*file.host()?.file, *events)))
            .collect();
        let slice = deadline.map_or(HOST_WAIT, |it| HOST_WAIT.min(it.saturating_sub(self.now)));
        if poll(&mut polled, slice.try_into().ok().as_ref()) == Ok(0) && deadline.is_some() {
            self.now += slice;
        }
        self.wake_if(|_, wait| wait.event.may_have_come(true));
        true
    }
}
