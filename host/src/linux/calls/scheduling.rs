//! Priorities, policies and affinity. A guest can set them, but they change no thread's turns.

use rustix::io::Errno;
use rustix::process::getuid;

use super::{Call, Reply, done, fail, require};
use crate::linux::Id;
use crate::linux::tasks::Priority;

const PRIO_PROCESS: u32 = 0;
const PRIO_PGRP: u32 = 1;
const PRIO_USER: u32 = 2;

const SCHED_OTHER: u32 = 0;
const SCHED_FIFO: u32 = 1;
const SCHED_RR: u32 = 2;
const SCHED_BATCH: u32 = 3;
const SCHED_IDLE: u32 = 5;
const SCHED_DEADLINE: u32 = 6;
const SCHED_RESET_ON_FORK: u32 = 1 << 30;

impl Call<'_> {
    /// The threads that `getpriority` and `setpriority` are about. There is at least one.
    fn prioritised(&mut self, which: u64, who: u64) -> Reply<Vec<Id>> {
        let who = |own| Some(who as u32).filter(|&id| id != 0).unwrap_or(own);
        let (group, user) = (who(self.group().process_group), getuid().as_raw());
        require(which as u32 <= PRIO_USER, Errno::INVAL)?;
        let tasks = &self.kernel.tasks;
        let chosen = tasks.threads.iter().filter(|&(&id, thread)| match which as u32 {
            PRIO_PROCESS => id == who(self.tid),
            PRIO_PGRP => tasks.groups[&thread.process].process_group == group,
            _ => who(user) == user,
        });
        let chosen: Vec<_> = chosen.map(|(&id, _)| id).collect();
        require(!chosen.is_empty(), Errno::SRCH).and(Ok(chosen))
    }

    /// The kernel returns 20 less the nice value, so that no result looks like an error.
    pub fn getpriority(&mut self, which: u64, who: u64) -> Reply {
        let threads = self.prioritised(which, who)?.into_iter();
        let values = threads.map(|id| self.kernel.tasks.thread(id).priority.niceness);
        Ok((20 - values.min().unwrap_or_default()) as u64)
    }

    pub fn setpriority(&mut self, which: u64, who: u64, niceness: u64) -> Reply {
        for id in self.prioritised(which, who)? {
            self.kernel.tasks.thread(id).priority.niceness = (niceness as i32).clamp(-20, 19);
        }
        Ok(0)
    }

    pub fn sched_getaffinity(&mut self, process: u64, size: u64, address: u64) -> Reply {
        self.require_thread(process)?;
        let (size, word_size) = (size as u32 as usize, self.port().word_size);
        require(size != 0 && size.is_multiple_of(word_size), Errno::INVAL)?;
        self.store(address, self.record().words([1])).and(Ok(word_size as u64))
    }

    pub fn sched_setaffinity(&mut self, process: u64, size: u64, address: u64) -> Reply {
        self.require_thread(process)?;
        done(require(size as u32 != 0 && self.load::<1>(address)?[0] & 1 != 0, Errno::INVAL))
    }

    fn priority_of(&mut self, thread: u64) -> Reply<&mut Priority> {
        require(thread as i32 >= 0, Errno::INVAL)?;
        let id = self.require_thread(thread)?;
        Ok(&mut self.kernel.tasks.thread(id).priority)
    }

    pub fn sched_getparam(&mut self, thread: u64, address: u64) -> Reply {
        require(address != 0, Errno::INVAL)?;
        self.priority_of(thread)?;
        self.store(address, self.record().u32(0))
    }

    pub fn sched_getscheduler(&mut self, thread: u64) -> Reply {
        Ok(self.priority_of(thread)?.policy.into())
    }

    /// Every thread has an equal share, so it may only ask for a policy that gives it that.
    pub fn sched_setscheduler(&mut self, thread: u64, policy: Option<u64>, address: u64) -> Reply {
        require(address != 0, Errno::INVAL)?;
        let (level, priority) = (self.load_u32(address)?, self.priority_of(thread)?);
        let policy = policy.map_or(priority.policy, |it| it as u32 & !SCHED_RESET_ON_FORK);
        match (policy, level) {
            (SCHED_OTHER | SCHED_BATCH | SCHED_IDLE, 0) => priority.policy = policy,
            (SCHED_FIFO | SCHED_RR, 1..=99) => return fail(Errno::PERM),
            _ => return fail(Errno::INVAL),
        }
        Ok(0)
    }

    pub fn sched_yield(&mut self) -> Reply {
        self.kernel.tasks.end_turn();
        Ok(0)
    }

    /// A bound on a policy's priorities. Only the real-time policies have any but zero.
    pub fn priority_bound(&self, policy: u64, real_time: u64) -> Reply {
        match policy as u32 {
            SCHED_FIFO | SCHED_RR => Ok(real_time),
            SCHED_OTHER | SCHED_BATCH | SCHED_IDLE | SCHED_DEADLINE => Ok(0),
            _ => fail(Errno::INVAL),
        }
    }
}
