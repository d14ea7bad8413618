//! A guest's settings for signals, and waiting for them.

use rustix::io::Errno;

use super::{Call, Reply, fail, require};
use crate::linux::abi::Record;
use crate::linux::signal::{Action, Disposition, Info, SIGINFO_SIZE, SignalSet};
use crate::linux::{Signal, SignalStack};

const SET_SIZE: u64 = size_of::<SignalSet>() as u64;

/// The flags of an action that Linux knows. It drops the others, so that a program can tell.
const SA_FLAGS: u64 = 0xdc00_0807;

const SIG_BLOCK: i32 = 0;
const SIG_UNBLOCK: i32 = 1;
const SIG_SETMASK: i32 = 2;

impl Call<'_> {
    /// A set of signals, without those that cannot be blocked.
    pub fn load_mask(&mut self, address: u64, size: u64) -> Reply<SignalSet> {
        require(size == SET_SIZE, Errno::INVAL)?;
        Ok(self.load_u64(address)? & !Signal::unstoppable())
    }

    /// The same, where a null pointer means none.
    pub fn load_optional_mask(&mut self, address: u64, size: u64) -> Reply<Option<SignalSet>> {
        (address != 0).then(|| self.load_mask(address, size)).transpose()
    }

    /// Gives the thread a mask until its call is over.
    pub fn mask_while_waiting(&mut self, mask: SignalSet) {
        let thread = self.thread();
        thread.saved_mask.get_or_insert(std::mem::replace(&mut thread.blocked, mask));
    }

    pub fn siginfo(&self, info: Info) -> Record {
        self.record().bytes(&info.bytes(self.port())).align(SIGINFO_SIZE)
    }

    pub fn rt_sigaction(&mut self, number: u64, new: u64, old: u64, set_size: u64) -> Reply {
        require(set_size == SET_SIZE, Errno::INVAL)?;
        let signal = Signal::new(number as i32).ok_or(Errno::INVAL)?;
        let before = *self.group().actions.of(signal);
        let has_restorer = self.port().has_signal_restorer;
        if new != 0 {
            require(signal.bit() & Signal::unstoppable() == 0, Errno::INVAL)?;
            let [handler, flags, third] = self.load_words(new)?;
            let restorer = if has_restorer { third } else { 0 };
            let mask = self.words_after(new, 2 + u64::from(has_restorer));
            let mask = self.load_mask(mask, set_size)?;
            let flags = flags & SA_FLAGS;
            *self.group().actions.of(signal) = Action { handler, flags, restorer, mask };
            if self.group().actions.disposition(signal) == Disposition::Ignore {
                self.kernel.tasks.discard(self.pid, signal.bit());
            }
        }
        let record = self.record().words([before.handler, before.flags]);
        let record = record.words(has_restorer.then_some(before.restorer));
        self.store_if_wanted(old, record.bytes(&before.mask.to_le_bytes()))
    }

    pub fn rt_sigprocmask(&mut self, how: u64, new: u64, old: u64, set_size: u64) -> Reply {
        require(set_size == SET_SIZE, Errno::INVAL)?;
        let before = self.thread().blocked;
        if new != 0 {
            let set = self.load_mask(new, set_size)?;
            self.thread().blocked = match how as i32 {
                SIG_BLOCK => before | set,
                SIG_UNBLOCK => before & !set,
                SIG_SETMASK => set,
                _ => return fail(Errno::INVAL),
            };
        }
        self.store_if_wanted(old, self.record().u64(before))
    }

    pub fn rt_sigpending(&mut self, address: u64, set_size: u64) -> Reply {
        require(set_size <= SET_SIZE, Errno::INVAL)?;
        let set = self.kernel.tasks.pending(self.tid) & self.thread().blocked;
        self.store(address, self.record().bytes(&set.to_le_bytes()[..set_size as usize]))
    }

    pub fn rt_sigsuspend(&mut self, mask: u64, set_size: u64) -> Reply {
        let mask = self.load_mask(mask, set_size)?;
        self.mask_while_waiting(mask);
        self.sleep_until(None)
    }

    pub fn rt_sigtimedwait(
        &mut self,
        set: u64,
        address: u64,
        timeout: u64,
        set_size: u64,
    ) -> Reply {
        let (set, deadline) = (self.load_mask(set, set_size)?, self.deadline_after(timeout)?);
        let Some(info) = self.kernel.tasks.take_signal(self.tid, set) else {
            self.thread().awaited = set;
            return self.sleep_until(deadline).and(fail(Errno::AGAIN));
        };
        self.store_if_wanted(address, self.siginfo(info)).and(Ok(info.signal.number().into()))
    }

    pub fn sigaltstack(&mut self, new: u64, old: u64) -> Reply {
        let (sp, port) = (self.sp, self.port());
        let before = self.thread().signal_stack.seen_from(sp);
        if new != 0 {
            let [base, flags, size] = self.load_words(new)?;
            self.thread().signal_stack.replace(
                SignalStack { base, flags: flags as u32, size },
                sp,
                port,
            )?;
        }
        self.store_if_wanted(
            old,
            self.record().words([before.base, before.flags.into(), before.size]),
        )
    }
}
