//! What passes between parents and children.

use super::{Event, Recipient, Tasks};
use crate::linux::signal::{Detail, Info, SA_NOCLDSTOP, SA_NOCLDWAIT};
use crate::linux::{FIRST_ID, Id, Signal};

/// The parent of orphans. It is outside the simulation, and waits for each at once.
const INIT: Id = 1;

const CLD_EXITED: i32 = 1;
const CLD_KILLED: i32 = 2;
const CLD_STOPPED: i32 = 5;
const CLD_CONTINUED: i32 = 6;

/// What has become of a process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Exited(u8),
    Killed(Signal),
    Stopped(Signal),
    Continued,
}

impl Change {
    pub fn is_end(self) -> bool {
        matches!(self, Self::Exited(_) | Self::Killed(_))
    }

    /// The status that `wait4` gives.
    pub fn status(self) -> u32 {
        match self {
            Self::Exited(status) => u32::from(status) << 8,
            Self::Killed(signal) => signal.number().into(),
            Self::Stopped(signal) => u32::from(signal.number()) << 8 | 0x7f,
            Self::Continued => 0xffff,
        }
    }
}

impl Tasks {
    /// What `SIGCHLD` and `waitid` say of a change.
    pub fn describe(&self, id: Id, change: Change) -> Info {
        let (code, status) = match change {
            Change::Exited(status) => (CLD_EXITED, status),
            Change::Killed(signal) => (CLD_KILLED, signal.number()),
            Change::Stopped(signal) => (CLD_STOPPED, signal.number()),
            Change::Continued => (CLD_CONTINUED, Signal::CONT.number()),
        };
        let cpu_time = self.groups[&id].cpu_time;
        Info {
            signal: Signal::CHLD,
            code,
            detail: Detail::Child { id, status: status.into(), cpu_time },
        }
    }

    pub(super) fn tell_parent(&mut self, id: Id, change: Change) {
        let child = self.group(id);
        child.change = Some(change);
        let (parent, exit_signal) = (child.parent, child.exit_signal);
        let action = self.groups.get(&parent).map(|parent| parent.actions.get(Signal::CHLD));
        let signal = match change.is_end() {
            true => exit_signal,
            false => action.filter(|it| it.flags & SA_NOCLDSTOP == 0).and(Some(Signal::CHLD)),
        };
        if let Some(signal) = signal {
            self.send(Recipient::Process(parent), Info { signal, ..self.describe(id, change) });
        }
        let is_unwanted = action.is_none_or(|it| {
            exit_signal == Some(Signal::CHLD) && (it.is_sig_ign() || it.flags & SA_NOCLDWAIT != 0)
        });
        if change.is_end() && is_unwanted && id != FIRST_ID {
            self.groups.remove(&id);
        }
        let threads = self.groups.get(&parent).map(|it| it.threads.clone()).unwrap_or_default();
        self.wake_if(|id, wait| matches!(wait.event, Event::Child) && threads.contains(&id));
    }

    /// Stops a process until it gets `SIGCONT`.
    pub fn stop(&mut self, id: Id, signal: Signal) {
        self.group(id).is_stopped = true;
        self.tell_parent(id, Change::Stopped(signal));
    }

    pub(super) fn is_in_vfork(&self, thread: Id) -> bool {
        self.groups.values().any(|group| group.vfork_caller == Some(thread))
    }

    /// Lets `vfork` return, now that the child has done with its parent's memory.
    pub fn release_vfork_caller(&mut self, child: Id) {
        if let Some(caller) = self.group(child).vfork_caller.take() {
            self.grant(caller);
        }
    }

    /// Makes a zombie of a process whose threads have all ended.
    pub fn bury(&mut self, id: Id, change: Change) {
        self.release_vfork_caller(id);
        self.timers.retain(|&(process, _), _| process != id);
        self.discard(id, u64::MAX);
        self.groups.retain(|_, group| group.parent != id || !group.threads.is_empty());
        let orphans = self.groups.iter_mut().filter(|(_, group)| group.parent == id);
        let signals = orphans.filter_map(|(&orphan, group)| {
            group.parent = INIT;
            Some((orphan, group.parent_death_signal?))
        });
        for (orphan, signal) in signals.collect::<Vec<_>>() {
            self.send(Recipient::Process(orphan), Info::from_kernel(signal));
        }
        self.tell_parent(id, change);
        self.note_activity();
    }

    /// Notes that a parent has learnt of a child's change. That is the end of a zombie.
    pub fn acknowledge(&mut self, id: Id) {
        if self.group(id).change.take().is_some_and(Change::is_end)
            && let Some(child) = self.groups.remove(&id)
        {
            self.group(child.parent).children_time += child.cpu_time + child.children_time;
        }
    }
}
