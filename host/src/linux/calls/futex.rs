//! Futexes.

use std::time::Duration;

use rustix::io::Errno;
use sim_core::memory::{Backing, Memory, PageSource};

use super::{Call, Reply, Stop, fail, require};
use crate::linux::fs::shared_memory::SharedMemory;
use crate::linux::tasks::{Clock, Event, FutexKey, Tasks, Wait};
use crate::linux::{Id, SpaceId};

const FUTEX_WAIT: u32 = 0;
const FUTEX_WAKE: u32 = 1;
const FUTEX_REQUEUE: u32 = 3;
const FUTEX_CMP_REQUEUE: u32 = 4;
const FUTEX_WAKE_OP: u32 = 5;
const FUTEX_LOCK_PI: u32 = 6;
const FUTEX_UNLOCK_PI: u32 = 7;
const FUTEX_TRYLOCK_PI: u32 = 8;
const FUTEX_WAIT_BITSET: u32 = 9;
const FUTEX_WAKE_BITSET: u32 = 10;
const FUTEX_LOCK_PI2: u32 = 13;
const FUTEX_PRIVATE_FLAG: u32 = 128;
const FUTEX_CLOCK_REALTIME: u32 = 256;

pub const FUTEX_BITSET_MATCH_ANY: u32 = u32::MAX;

/// The parts of a futex that has an owner.
pub const FUTEX_WAITERS: u32 = 1 << 31;
pub const FUTEX_OWNER_DIED: u32 = 1 << 30;
pub const FUTEX_TID_MASK: u32 = FUTEX_OWNER_DIED - 1;

/// A futex in shared memory is the same one in every process.
pub fn key(space: SpaceId, memory: &Memory, address: u64) -> FutexKey {
    let address = memory.untagged(address);
    let shared = memory.regions(address..address.saturating_add(1)).next().and_then(|region| {
        let Backing::Source { source, offset } = &region.backing else { return None };
        let anonymous =
            SharedMemory::of(region).map(|(it, _)| std::ptr::from_ref(it).addr() as u128);
        let identity = PageSource::shared_identity(&**source).or(anonymous)?;
        Some(FutexKey::Shared(identity, offset.wrapping_add(address - region.range.start)))
    });
    shared.unwrap_or(FutexKey::Private(space, address))
}

/// Gives a futex that inherits priority to its first waiter, and returns the futex's new value.
pub fn hand_over(tasks: &mut Tasks, key: FutexKey) -> u32 {
    let next = tasks.futex_waiters(key, FUTEX_BITSET_MATCH_ANY).next();
    next.inspect(|&id| tasks.grant(id)).map_or(0, |id| id | FUTEX_WAITERS)
}

impl Call<'_> {
    pub fn futex(
        &mut self,
        address: u64,
        operation: u64,
        value: u64,
        timeout: u64,
        other: u64,
        third: u64,
    ) -> Reply {
        if self.progress.is_granted {
            return Ok(0);
        }
        let (operation, value, third) = (operation as u32, value as u32, third as u32);
        let clock =
            if operation & FUTEX_CLOCK_REALTIME == 0 { Clock::Monotonic } else { Clock::Real };
        // Operations on two futexes have a second count in the place of the timeout.
        let counts = [value as i32, timeout as i32];
        let key = self.futex_key(address)?;
        let command = operation & !(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME);
        let has_clock = [FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_LOCK_PI2].contains(&command);
        require(has_clock || clock == Clock::Monotonic, Errno::NOSYS)?;
        match command {
            FUTEX_WAIT_BITSET | FUTEX_WAKE_BITSET if third == 0 => fail(Errno::INVAL),
            FUTEX_WAIT => {
                let deadline = self.deadline_after(timeout)?;
                self.futex_wait(address, value, FUTEX_BITSET_MATCH_ANY, deadline)
            }
            FUTEX_WAIT_BITSET => {
                let deadline = self.deadline_at(timeout, clock)?;
                self.futex_wait(address, value, third, deadline)
            }
            FUTEX_WAKE => Ok(self.futex_wake(key, FUTEX_BITSET_MATCH_ANY, counts[0])),
            FUTEX_WAKE_BITSET => Ok(self.futex_wake(key, third, counts[0])),
            FUTEX_REQUEUE => self.futex_requeue(key, other, counts),
            FUTEX_CMP_REQUEUE => {
                require(self.load_u32(address)? == third, Errno::AGAIN)?;
                self.futex_requeue(key, other, counts)
            }
            FUTEX_WAKE_OP => self.futex_wake_op(key, other, counts, third),
            FUTEX_LOCK_PI | FUTEX_LOCK_PI2 => {
                let clock = if command == FUTEX_LOCK_PI { Clock::Real } else { clock };
                let deadline = self.deadline_at(timeout, clock)?;
                self.futex_lock(address, deadline)
            }
            FUTEX_TRYLOCK_PI => match self.futex_lock(address, Some(self.now)) {
                Err(Stop::Error(Errno::TIMEDOUT)) => fail(Errno::AGAIN),
                reply => reply,
            },
            FUTEX_UNLOCK_PI => {
                require(self.load_u32(address)? & FUTEX_TID_MASK == self.tid, Errno::PERM)?;
                let value = hand_over(&mut self.kernel.tasks, key);
                self.store(address, self.record().u32(value))
            }
            other => {
                let warning = format!("futex operation {other} is not implemented");
                self.unsupported(warning, Errno::NOSYS)
            }
        }
    }

    fn futex_key(&mut self, address: u64) -> Reply<FutexKey> {
        require(address.is_multiple_of(4), Errno::INVAL)?;
        Ok(key(self.thread().space, self.memory, address))
    }

    fn futex_wait(
        &mut self,
        address: u64,
        expected: u32,
        bits: u32,
        deadline: Option<Duration>,
    ) -> Reply {
        let has_changed = self.load_u32(address)? != expected;
        // A thread that was already asleep would not have seen the change.
        let is_over = self.has_passed(deadline) || self.interruption().is_some();
        require(!has_changed || self.progress.has_waited && is_over, Errno::AGAIN)?;
        require(!self.has_passed(deadline), Errno::TIMEDOUT)?;
        let wait = Wait { event: Event::Futex { key: self.futex_key(address)?, bits }, deadline };
        if deadline.is_some() { self.block(wait) } else { self.block_restartably(wait) }
    }

    /// Like Linux, it wakes one waiter even when it is asked for none.
    fn futex_wake(&mut self, key: FutexKey, bits: u32, most: i32) -> u64 {
        self.kernel.tasks.wake_futex(key, bits, most.max(1) as usize) as u64
    }

    fn futex_requeue(&mut self, from: FutexKey, to: u64, [woken, moved]: [i32; 2]) -> Reply {
        require(woken >= 0 && moved >= 0, Errno::INVAL)?;
        let (to, tasks) = (self.futex_key(to)?, &mut self.kernel.tasks);
        let woken = tasks.wake_futex(from, FUTEX_BITSET_MATCH_ANY, woken as usize);
        Ok((woken + tasks.requeue_futex(from, to, moved as usize)) as u64)
    }

    fn futex_wake_op(&mut self, key: FutexKey, address: u64, counts: [i32; 2], code: u32) -> Reply {
        let (other, old) = (self.futex_key(address)?, self.load_u32(address)? as i32);
        let [operand, limit] = [8, 20].map(|unused| (code << unused) as i32 >> 20);
        let operand = if code >> 31 != 0 { 1 << (operand & 31) } else { operand };
        let results =
            [operand, old.wrapping_add(operand), old | operand, old & !operand, old ^ operand];
        let tests =
            [old == limit, old != limit, old < limit, old <= limit, old > limit, old >= limit];
        let new = *results.get(code as usize >> 28 & 7).ok_or(Errno::NOSYS)?;
        let holds = *tests.get(code as usize >> 24 & 15).ok_or(Errno::NOSYS)?;
        self.store(address, self.record().u32(new as u32))?;
        let woken = self.futex_wake(key, FUTEX_BITSET_MATCH_ANY, counts[0]);
        Ok(woken
            + if holds { self.futex_wake(other, FUTEX_BITSET_MATCH_ANY, counts[1]) } else { 0 })
    }

    /// Threads have no priorities, so all that is left of inheriting them is the protocol.
    fn futex_lock(&mut self, address: u64, deadline: Option<Duration>) -> Reply {
        let (key, value) = (self.futex_key(address)?, self.load_u32(address)?);
        let owner: Id = value & FUTEX_TID_MASK;
        if owner == 0 {
            return self.store(address, self.record().u32(value | self.tid));
        }
        require(owner != self.tid, Errno::DEADLK)?;
        self.require_thread(owner.into())?;
        require(!self.has_passed(deadline), Errno::TIMEDOUT)?;
        self.store(address, self.record().u32(value | FUTEX_WAITERS))?;
        if self.interruption().is_some() {
            return Err(Stop::Restart);
        }
        self.block(Wait { event: Event::Futex { key, bits: FUTEX_BITSET_MATCH_ANY }, deadline })
    }
}
