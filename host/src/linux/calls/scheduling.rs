//! Priorities, policies and affinity. A guest can set them, but they change no thread's turns.

use rustix::io::Errno;

use super::{Call, Reply, done, fail, require};

const SCHED_FIFO: i32 = 1;
const SCHED_RR: i32 = 2;

impl Call<'_> {
    /// The kernel returns 20 less the nice value, so that no result looks like an error.
    pub fn getpriority(&self) -> Reply {
        Ok((20 - self.process.niceness) as u64)
    }

    pub fn setpriority(&mut self, niceness: u64) -> Reply {
        self.process.niceness = (niceness as i32).clamp(-20, 19);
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

    pub fn sched_getparam(&mut self, process: u64, address: u64) -> Reply {
        self.require_thread(process)?;
        self.store(address, self.record().u32(0))
    }

    /// Every thread has an equal share, so it may only ask for a policy that gives it that.
    pub fn sched_setscheduler(&mut self, thread: u64, policy: u64, address: u64) -> Reply {
        self.require_thread(thread)?;
        require(self.priority_bound(policy, 1)? == 0, Errno::PERM)?;
        done(require(self.load_u32(address)? == 0, Errno::INVAL))
    }

    pub fn sched_yield(&mut self) -> Reply {
        self.kernel.tasks.end_turn();
        Ok(0)
    }

    /// A bound on a policy's priorities. Only the real-time policies have any but zero.
    pub fn priority_bound(&self, policy: u64, real_time: u64) -> Reply {
        match policy as i32 {
            SCHED_FIFO | SCHED_RR => Ok(real_time),
            0..=6 => Ok(0),
            _ => fail(Errno::INVAL),
        }
    }
}
