//! The process's identity, name and limits.

use rustix::io::Errno;

use super::{Call, Reply, done, fail, require};
use crate::linux::exec::grow_stack;
use crate::linux::limits::{Limit, RLIMIT_STACK, UNLIMITED};
use crate::linux::tasks::ThreadGroup;
use crate::linux::{Id, Signal};

/// The longest name of a thread, without its NUL.
pub const MAX_NAME: usize = 15;

const PR_SET_PDEATHSIG: u32 = 1;
const PR_GET_PDEATHSIG: u32 = 2;
const PR_SET_NAME: u32 = 15;
const PR_GET_NAME: u32 = 16;
const PR_SVE_SET_VL: u32 = 50;
const PR_SVE_GET_VL: u32 = 51;

/// The longest SVE vector that may be asked for, in bytes.
const SVE_VL_MAX: u16 = 8192;

/// Options for features that a kernel or a CPU may lack, which libraries ask about:
/// `PR_CAPBSET_READ`, the SME vector length, tagged addresses and `PR_SET_VMA`.
const PR_PROBES: [u32; 6] = [23, 55, 56, 63, 64, 0x5356_4d41];

impl Call<'_> {
    /// Checks that an id is that of a thread, or zero for the caller.
    pub fn require_thread(&self, id: u64) -> Reply<Id> {
        let id = if id as Id == 0 { self.tid } else { id as Id };
        require(self.kernel.tasks.threads.contains_key(&id), Errno::SRCH).and(Ok(id))
    }

    /// A process by its id, or the caller's for zero.
    pub fn find_process(&self, id: u64) -> Reply<(Id, &ThreadGroup)> {
        let id = if id as Id == 0 { self.pid } else { id as Id };
        Ok((id, self.kernel.tasks.groups.get(&id).ok_or(Errno::SRCH)?))
    }

    /// Checks that the caller's session has a process group.
    pub fn require_process_group(&self, id: Id) -> Reply<()> {
        let groups = &self.kernel.tasks.groups;
        let session = groups[&self.pid].session;
        require(
            groups.values().any(|it| (it.process_group, it.session) == (id, session)),
            Errno::PERM,
        )
    }

    pub fn setpgid(&mut self, process: u64, wanted: u64) -> Reply {
        require(wanted as i32 >= 0, Errno::INVAL)?;
        let (session, (id, target)) = (self.group().session, self.find_process(process)?);
        let wanted = if wanted as Id == 0 { id } else { wanted as Id };
        require(id == self.pid || target.parent == self.pid, Errno::SRCH)?;
        require(id == self.pid || !target.has_exec, Errno::ACCESS)?;
        let stays = wanted == target.process_group;
        require(target.session == session && (session != id || stays), Errno::PERM)?;
        if wanted != id {
            self.require_process_group(wanted)?;
        }
        self.kernel.tasks.group(id).process_group = wanted;
        Ok(0)
    }

    pub fn setsid(&mut self) -> Reply {
        let id = self.pid;
        require(self.kernel.tasks.groups.values().all(|it| it.process_group != id), Errno::PERM)?;
        let group = self.group();
        (group.process_group, group.session) = (id, id);
        Ok(id.into())
    }

    /// Stores the real, effective and saved ids.
    pub fn get_ids(&mut self, addresses: [u64; 3], real: u32, effective: u32) -> Reply {
        for (address, id) in addresses.into_iter().zip([real, effective, effective]) {
            self.store(address, self.record().u32(id))?;
        }
        Ok(0)
    }

    /// The guest has the host process's ids, and may only ask to keep them.
    pub fn set_ids(&mut self, ids: &[u64], current: u32) -> Reply {
        done(require(ids.iter().all(|&id| [current, u32::MAX].contains(&(id as u32))), Errno::PERM))
    }

    pub fn getgroups(&mut self, size: u64, address: u64) -> Reply {
        let groups = rustix::process::getgroups()?;
        if size as i32 != 0 {
            require(size as i32 >= groups.len() as i32, Errno::INVAL)?;
            let list = groups.iter().fold(self.record(), |list, group| list.u32(group.as_raw()));
            self.store(address, list)?;
        }
        Ok(groups.len() as u64)
    }

    pub fn prctl(&mut self, option: u64, argument: u64) -> Reply {
        match option as u32 {
            PR_SET_PDEATHSIG => {
                let signal = Signal::new(argument as i32);
                require(signal.is_some() || argument == 0, Errno::INVAL)?;
                self.group().parent_death_signal = signal;
                Ok(0)
            }
            PR_GET_PDEATHSIG => {
                let number = self.group().parent_death_signal.map_or(0, Signal::number);
                self.store(argument, self.record().u32(number.into()))
            }
            // The length cannot be changed. Linux too gives the nearest that the CPU has.
            PR_SVE_SET_VL
                if !(16..=SVE_VL_MAX).contains(&(argument as u16))
                    || !argument.is_multiple_of(16) =>
            {
                fail(Errno::INVAL)
            }
            PR_SVE_SET_VL | PR_SVE_GET_VL => {
                Ok(self.kernel.abi.vector_bytes.ok_or(Errno::INVAL)?)
            }
            PR_SET_NAME => {
                self.thread().name = self.load_string(argument, MAX_NAME)?;
                Ok(0)
            }
            PR_GET_NAME => {
                let name = self.record().bytes(&self.thread().name).bytes(b"\0");
                self.store(argument, name.align(MAX_NAME + 1))
            }
            option if PR_PROBES.contains(&option) => fail(Errno::INVAL),
            option => {
                self.unsupported(format!("prctl option {option} is not implemented"), Errno::INVAL)
            }
        }
    }

    /// The limits have `size` bytes each. The largest value stands for all that are larger.
    pub fn prlimit(
        &mut self,
        process: u64,
        resource: u64,
        [new, old]: [u64; 2],
        size: usize,
    ) -> Reply {
        let infinity = u64::MAX >> (64 - 8 * size);
        let thread = self.require_thread(process)?;
        require(self.kernel.tasks.threads[&thread].process == self.pid, Errno::PERM)?;
        let resource = resource as u32 as usize;
        let before = *self.process.limits.get(resource).ok_or(Errno::INVAL)?;
        if new != 0 {
            let limits = self.load_fields(new, size)?;
            let [soft, hard] = limits.map(|it| if it == infinity { UNLIMITED } else { it });
            require(soft <= hard, Errno::INVAL)?;
            require(hard <= before.hard, Errno::PERM)?;
            self.process.limits[resource] = Limit { soft, hard };
            if resource == RLIMIT_STACK {
                grow_stack(soft, self.port(), self.memory);
            }
        }
        let limits = [before.soft, before.hard].map(|limit| limit.min(infinity));
        self.store_if_wanted(old, self.record().fields(limits, size))
    }
}
