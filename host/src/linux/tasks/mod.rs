//! Threads and the processes that they make up: who runs, who waits, and who gets which signal.
//!
//! Nothing here touches memory. What must is left for the thread concerned to do in its next turn.

mod event_files;
mod family;
mod schedule;
mod signals;
mod timers;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Weak;
use std::time::Duration;

pub(super) use family::Change;
pub(super) use schedule::{Event, FutexKey, Wait, Watch};
use signals::Pending;
pub(super) use signals::Recipient;
pub(super) use timers::{Clock, Timer, TimerId};

use super::calls::Unfinished;
use super::exec::Program;
use super::fs::OpenFile;
use super::host_program::HostProgram;
use super::signal::{Actions, SignalSet};
use super::{FIRST_ID, Id, LAUNCHER, Signal, SignalStack, SpaceId};

/// The most threads, and the most processes, that there may be at once. Zombies count as processes.
const MAX_THREADS: usize = 4096;
const MAX_PROCESSES: usize = 256;

/// Linux's `PID_MAX_LIMIT`. Ids start again when they get here.
const ID_LIMIT: Id = 1 << 22;

/// What a thread has asked of the scheduler. It is only ever read back.
#[derive(Clone, Copy, Default)]
pub(super) struct Priority {
    pub policy: u32,
    pub niceness: i32,
}

/// What the kernel keeps for a thread, other than its registers.
pub(super) struct Thread {
    pub process: Id,
    pub space: SpaceId,
    pub name: Vec<u8>,
    pub blocked: SignalSet,
    /// The mask to go back to after a call that waits with another.
    pub saved_mask: Option<SignalSet>,
    /// What it waits for in `rt_sigtimedwait`, blocked or not.
    pub awaited: SignalSet,
    pending: Pending,
    pub signal_stack: SignalStack,
    pub priority: Priority,
    pub robust_list: u64,
    /// Where to store its id before it first runs, and where to clear it when it ends.
    pub set_id: Option<u64>,
    pub clear_id: Option<u64>,
    /// What to load before it first runs.
    pub program: Option<Box<Program>>,
    /// What runs in its place. It then never has code of its own.
    pub host_program: Option<Box<HostProgram>>,
    pub call: Option<Unfinished>,
    pub cpu_time: Duration,
}

impl Thread {
    pub fn new(process: Id, space: SpaceId, name: Vec<u8>, blocked: SignalSet) -> Self {
        Self {
            process,
            space,
            name,
            blocked,
            saved_mask: None,
            awaited: 0,
            pending: Pending::default(),
            signal_stack: SignalStack::DISABLED,
            priority: Priority::default(),
            robust_list: 0,
            set_id: None,
            clear_id: None,
            program: None,
            host_program: None,
            call: None,
            cpu_time: Duration::ZERO,
        }
    }

    /// What `execve` leaves of it.
    pub fn successor(&self, space: SpaceId, successor: Successor) -> Self {
        let (name, program, host_program) = match successor {
            Successor::Guest(program) => (program.name(), Some(program.into()), None),
            Successor::Host(program) => (self.name.clone(), None, Some(program.into())),
        };
        let fresh = Self::new(self.process, space, name, self.blocked);
        let (pending, cpu_time) = (self.pending.clone(), self.cpu_time);
        Self { pending, cpu_time, program, host_program, priority: self.priority, ..fresh }
    }
}

/// What a process goes on as after `execve`.
pub(super) enum Successor {
    Guest(Program),
    Host(HostProgram),
}

/// What others can see of a process, which outlasts it until its parent has waited for it.
pub(super) struct ThreadGroup {
    /// The oldest first. A zombie has none.
    pub threads: Vec<Id>,
    pub parent: Id,
    pub process_group: Id,
    pub session: Id,
    pub actions: Actions,
    pending: Pending,
    /// What its parent gets when it ends, and what it gets when its parent does.
    pub exit_signal: Option<Signal>,
    pub parent_death_signal: Option<Signal>,
    /// The thread that waits in `vfork` for it.
    pub vfork_caller: Option<Id>,
    pub has_exec: bool,
    pub is_stopped: bool,
    /// What its first thread exited with, if that went before the others.
    pub leader_status: Option<u8>,
    /// What its parent has yet to learn from `wait4`.
    pub change: Option<Change>,
    pub cpu_time: Duration,
    /// That of the children that it has waited for.
    pub children_time: Duration,
}

impl ThreadGroup {
    fn new(parent: Id, process_group: Id, session: Id, actions: Actions) -> Self {
        Self {
            threads: Vec::new(),
            parent,
            process_group,
            session,
            actions,
            pending: Pending::default(),
            exit_signal: None,
            parent_death_signal: None,
            vfork_caller: None,
            has_exec: false,
            is_stopped: false,
            leader_status: None,
            change: None,
            cpu_time: Duration::ZERO,
            children_time: Duration::ZERO,
        }
    }

    /// A new process with no threads yet, and with what a child inherits from this one.
    pub fn offspring(&self, parent: Id) -> Self {
        Self::new(parent, self.process_group, self.session, self.actions.clone())
    }
}

/// Every thread is running, ready or waiting.
pub(super) struct Tasks {
    pub threads: BTreeMap<Id, Thread>,
    pub groups: BTreeMap<Id, ThreadGroup>,
    pub timers: BTreeMap<(Id, TimerId), Timer>,
    /// The open files whose readiness follows from time or from signals.
    event_files: Vec<Weak<OpenFile>>,
    running: Option<Id>,
    ready: VecDeque<Id>,
    /// The longest waiting first.
    waiting: Vec<(Id, Wait)>,
    last_id: Id,
    now: Duration,
}

impl Tasks {
    /// The first process, which is running.
    pub fn new(name: Vec<u8>) -> Self {
        let mut group = ThreadGroup::new(LAUNCHER, FIRST_ID, FIRST_ID, Actions::new());
        group.threads.push(FIRST_ID);
        Self {
            threads: [(FIRST_ID, Thread::new(FIRST_ID, SpaceId::FIRST, name, 0))].into(),
            groups: [(FIRST_ID, group)].into(),
            timers: BTreeMap::new(),
            event_files: Vec::new(),
            running: Some(FIRST_ID),
            ready: VecDeque::new(),
            waiting: Vec::new(),
            last_id: FIRST_ID,
            now: Duration::ZERO,
        }
    }

    pub fn thread(&mut self, id: Id) -> &mut Thread {
        self.threads.get_mut(&id).expect("the thread has not ended")
    }

    pub fn group(&mut self, id: Id) -> &mut ThreadGroup {
        self.groups.get_mut(&id).expect("the process has not been waited for")
    }

    /// An id for a new thread or process, if there is room for one.
    pub fn fresh_id(&mut self, is_process: bool) -> Option<Id> {
        if self.threads.len() >= MAX_THREADS || is_process && self.groups.len() >= MAX_PROCESSES {
            return None;
        }
        let is_free = |id: &Id| {
            let uses =
                |(own, it): (&Id, &ThreadGroup)| [*own, it.process_group, it.session].contains(id);
            !self.threads.contains_key(id) && !self.groups.iter().any(uses)
        };
        self.last_id = (self.last_id + 1..ID_LIMIT).chain(FIRST_ID + 1..).find(is_free)?;
        Some(self.last_id)
    }

    /// Adds a thread to its process. It is ready.
    pub fn add(&mut self, id: Id, thread: Thread) {
        self.group(thread.process).threads.push(id);
        self.threads.insert(id, thread);
        self.ready.push_back(id);
    }

    /// Takes a thread out of its process.
    pub fn remove(&mut self, id: Id) -> Option<Thread> {
        let thread = self.threads.remove(&id)?;
        self.group(thread.process).threads.retain(|&other| other != id);
        self.unschedule(id);
        // After `execve` another thread may have its id.
        for group in self.groups.values_mut() {
            group.vfork_caller.take_if(|caller| *caller == id);
        }
        Some(thread)
    }
}
