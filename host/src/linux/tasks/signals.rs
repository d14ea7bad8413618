//! Sending signals, and choosing the next one that a thread takes.

use super::{Change, Tasks, Thread, TimerId};
use crate::linux::signal::{Detail, Disposition, Info, SignalSet};
use crate::linux::{Id, Signal};

/// The most real-time signals that may be pending, in all processes together.
const MAX_QUEUED: usize = 8192;

/// Whom a signal is for.
#[derive(Clone, Copy)]
pub enum Recipient {
    Thread(Id),
    /// Any one of its threads.
    Process(Id),
}

/// Signals that have been sent and not taken, the oldest first.
#[derive(Clone, Default)]
pub(super) struct Pending {
    queue: Vec<Info>,
    set: SignalSet,
}

impl Pending {
    fn push(&mut self, info: Info) {
        // A timer has one place in the queue, and counts what it could not send.
        if let Detail::Timer { id, overruns: missed, .. } = info.detail {
            for earlier in &mut self.queue {
                if let Detail::Timer { id: other, overruns, .. } = &mut earlier.detail
                    && *other == id
                {
                    *overruns = overruns.saturating_add(missed + 1).min(i32::MAX as u32);
                    return;
                }
            }
        } else if self.set & info.signal.bit() != 0 && !info.signal.is_real_time() {
            return;
        }
        self.set |= info.signal.bit();
        self.queue.push(info);
    }

    fn take(&mut self, signal: Signal) -> Option<Info> {
        let info = self.queue.remove(self.queue.iter().position(|it| it.signal == signal)?);
        self.discard(|_| false);
        Some(info)
    }

    fn discard(&mut self, is_unwanted: impl Fn(&Info) -> bool) {
        self.queue.retain(|info| !is_unwanted(info));
        self.set = self.queue.iter().fold(0, |set, info| set | info.signal.bit());
    }
}

impl Thread {
    fn wants(&self, signal: Signal) -> bool {
        (!self.blocked | self.awaited) & signal.bit() != 0
    }
}

/// `SIGKILL` comes first, and then what an instruction may have raised.
fn most_urgent(set: SignalSet) -> Option<Signal> {
    let classes = [Signal::KILL.bit(), Signal::SYNCHRONOUS, SignalSet::MAX];
    classes.into_iter().find_map(|class| Signal::first_of(set & class))
}

impl Tasks {
    /// The process and the thread whose settings decide, if the recipient is alive.
    fn addressee(&self, recipient: Recipient) -> Option<(Id, &Thread)> {
        let thread = match recipient {
            Recipient::Thread(id) => self.threads.get(&id)?,
            Recipient::Process(id) => &self.threads[self.groups.get(&id)?.threads.first()?],
        };
        Some((thread.process, thread))
    }

    /// The thread that is to take a signal for a process: the oldest that does not block it.
    fn taker(&self, process: Id, signal: Signal) -> Option<Id> {
        self.groups[&process].threads.iter().copied().find(|id| self.threads[id].wants(signal))
    }

    /// Whether sending a signal now would make any thread do anything.
    pub(super) fn would_notice(&self, recipient: Recipient, signal: Signal) -> bool {
        let Some((process, thread)) = self.addressee(recipient) else { return false };
        let group = &self.groups[&process];
        if group.is_stopped {
            return [Signal::KILL, Signal::CONT].contains(&signal);
        }
        let taker = match recipient {
            Recipient::Thread(id) => thread.wants(signal).then_some(id),
            Recipient::Process(_) => self.taker(process, signal),
        };
        let Some(taker) = taker else {
            let is_pending = (thread.pending.set | group.pending.set) & signal.bit() != 0;
            return !is_pending && self.is_read_from_file(signal);
        };
        match group.actions.disposition(signal) {
            Disposition::Terminate => true,
            Disposition::Ignore => self.threads[&taker].awaited & signal.bit() != 0,
            Disposition::Stop | Disposition::Handle => !self.is_in_vfork(taker),
        }
    }

    /// Whether the guest may queue one more of a signal.
    pub fn has_room_for(&self, signal: Signal) -> bool {
        let all = self.threads.values().map(|it| &it.pending);
        let all = all.chain(self.groups.values().map(|it| &it.pending));
        !signal.is_real_time() || all.map(|it| it.queue.len()).sum::<usize>() < MAX_QUEUED
    }

    /// Sends a signal. Nothing comes of one for a zombie.
    pub fn send(&mut self, recipient: Recipient, info: Info) {
        let Some((process, thread)) = self.addressee(recipient) else { return };
        let signal = info.signal;
        // The action may have changed by the time that a blocked signal is taken.
        let is_wanted = (thread.blocked | thread.awaited) & signal.bit() != 0
            || self.groups[&process].actions.disposition(signal) != Disposition::Ignore;
        // A child that ends cannot be told of a full queue, so its signal merges with another.
        let is_kept = is_wanted
            && (matches!(info.detail, Detail::Timer { .. })
                || (thread.pending.set | self.groups[&process].pending.set) & signal.bit() == 0
                || self.has_room_for(signal));
        if signal.bit() & Signal::STOPPING != 0 {
            self.discard(process, Signal::CONT.bit());
        } else if signal == Signal::CONT || signal == Signal::KILL {
            self.discard(process, Signal::STOPPING);
            if std::mem::take(&mut self.group(process).is_stopped) {
                self.groups[&process].threads.clone().into_iter().for_each(|id| self.wake(id));
                if signal == Signal::CONT {
                    self.tell_parent(process, Change::Continued);
                }
            }
        }
        match recipient {
            _ if !is_kept => {}
            Recipient::Process(_) => self.group(process).pending.push(info),
            Recipient::Thread(id) => {
                self.thread(id).pending.push(info);
                if self.threads[&id].wants(signal) {
                    self.wake(id);
                }
            }
        }
    }

    /// Sends a signal that a thread cannot go on without. If it is blocked or ignored, it kills.
    pub fn force(&mut self, id: Id, info: Info) {
        let (signal, thread) = (info.signal, self.thread(id));
        let (process, was_blocked) = (thread.process, thread.blocked & signal.bit() != 0);
        thread.blocked &= !signal.bit();
        let action = self.group(process).actions.of(signal);
        if was_blocked || action.is_sig_ign() {
            action.reset_handler();
        }
        self.send(Recipient::Thread(id), info);
    }

    /// Drops some signals that are pending for a process or for its threads.
    pub fn discard(&mut self, process: Id, set: SignalSet) {
        self.discard_if(process, |info| info.signal.bit() & set != 0);
    }

    pub fn discard_from_timer(&mut self, process: Id, timer: u32) {
        self.discard_if(
            process,
            |info| matches!(info.detail, Detail::Timer { id, .. } if id == timer),
        );
    }

    fn discard_if(&mut self, process: Id, is_unwanted: impl Fn(&Info) -> bool) {
        self.group(process).pending.discard(&is_unwanted);
        let own = self.threads.values_mut().filter(|thread| thread.process == process);
        own.for_each(|thread| thread.pending.discard(&is_unwanted));
    }

    /// Wakes the threads that are to take what is pending for their processes. Which they are
    /// changes as threads change their masks and end.
    pub(super) fn wake_takers(&mut self) {
        let pending =
            self.groups.iter().filter(|(_, it)| !it.is_stopped).flat_map(|(&id, group)| {
                Signal::all_of(group.pending.set).map(move |signal| (id, signal))
            });
        let takers = pending.filter_map(|(process, signal)| {
            let is_fatal =
                self.groups[&process].actions.disposition(signal) == Disposition::Terminate;
            self.taker(process, signal).filter(|&id| is_fatal || !self.is_in_vfork(id))
        });
        takers.collect::<Vec<_>>().into_iter().for_each(|id| self.wake(id));
    }

    /// What is pending for a thread or for its process.
    pub fn pending(&self, id: Id) -> SignalSet {
        let thread = &self.threads[&id];
        thread.pending.set | self.groups[&thread.process].pending.set
    }

    /// The signal that a thread is to act on next, and how. Those that it ignores are dropped.
    pub fn next_signal(&mut self, id: Id) -> Option<(Signal, Disposition)> {
        loop {
            let thread = &self.threads[&id];
            let group = &self.groups[&thread.process];
            let shared = Signal::all_of(group.pending.set & !thread.blocked)
                .filter(|&signal| self.taker(thread.process, signal) == Some(id))
                .fold(0, |set, signal| set | signal.bit());
            let mut own = thread.pending.set & !thread.blocked;
            let mut all = own | shared;
            if all != 0 && self.is_in_vfork(id) {
                // The child is using its stack, so all that it can do is die.
                let is_fatal =
                    |it: &Signal| group.actions.disposition(*it) == Disposition::Terminate;
                all = Signal::all_of(all).filter(is_fatal).fold(0, |set, it| set | it.bit());
            }
            own = own & all | all & Signal::KILL.bit();
            let signal = most_urgent(own).or(most_urgent(all))?;
            match group.actions.disposition(signal) {
                Disposition::Ignore => self.take_signal(id, signal.bit()),
                disposition => return Some((signal, disposition)),
            };
        }
    }

    /// Takes one of a set of signals, if any is pending for a thread or for its process.
    pub fn take_signal(&mut self, id: Id, set: SignalSet) -> Option<Info> {
        let take = |pending: &mut Pending| pending.take(most_urgent(pending.set & set)?);
        let process = self.threads[&id].process;
        let info = take(&mut self.thread(id).pending)
            .or_else(|| take(&mut self.group(process).pending))?;
        if let Detail::Timer { id, overruns, .. } = info.detail
            && let Some(timer) = self.timers.get_mut(&(process, TimerId::Posix(id)))
        {
            timer.overruns = overruns;
        }
        Some(info)
    }
}
