//! The threads, registers and memory of a guest that has stopped.

use std::convert::Infallible;

use gdbstub::common::Tid;
use gdbstub::target::ext::base::multithread::{MultiThreadBase, MultiThreadResumeOps};
use gdbstub::target::ext::base::single_register_access::{
    SingleRegisterAccess, SingleRegisterAccessOps,
};
use gdbstub::target::ext::thread_extra_info::{ThreadExtraInfo, ThreadExtraInfoOps};
use gdbstub::target::{TargetError, TargetResult};

use super::arch::{Bytes, Number};
use super::{Stub, part};

const ESRCH: u8 = 3;
const EFAULT: u8 = 14;

impl Stub<'_> {
    /// Moves the thread that has stopped. It stays where it is if the address is refused.
    pub fn set_pc(&mut self, address: u64) {
        if let Some(pc) = self.registers.iter().find(|it| it.role == Some("pc")) {
            let value = &address.to_le_bytes()[..pc.bits / 8];
            self.debuggee.write_register(self.debuggee.stopped_thread(), &pc.name, value);
        }
    }

    fn require_thread(&mut self, thread: Tid) -> TargetResult<(), Self> {
        let is_alive = thread == self.debuggee.stopped_thread()
            || self.debuggee.threads().iter().any(|(other, _)| *other == thread);
        is_alive.then_some(()).ok_or(TargetError::Errno(ESRCH))
    }
}

impl MultiThreadBase for Stub<'_> {
    fn read_registers(&mut self, all: &mut Bytes, thread: Tid) -> TargetResult<(), Self> {
        self.require_thread(thread)?;
        for register in &self.registers {
            let start = all.0.len();
            all.0.resize(start + register.bits / 8, 0);
            self.debuggee.read_register(thread, &register.name, &mut all.0[start..]);
        }
        Ok(())
    }

    fn write_registers(&mut self, all: &Bytes, thread: Tid) -> TargetResult<(), Self> {
        let mut old = Bytes::default();
        self.read_registers(&mut old, thread)?;
        if all.0.len() != old.0.len() {
            return Err(TargetError::NonFatal);
        }
        // Only what changes is written, since some registers are views of others.
        let mut start = 0;
        for number in 0..self.registers.len() {
            let place = start..start + self.registers[number].bits / 8;
            start = place.end;
            if all.0[place.clone()] != old.0[place.clone()] {
                self.write_register(thread, Number(number), &all.0[place])?;
            }
        }
        Ok(())
    }

    fn read_addrs(&mut self, address: u64, bytes: &mut [u8], _: Tid) -> TargetResult<usize, Self> {
        Some(self.debuggee.read_memory(address, bytes))
            .filter(|&read| read > 0)
            .ok_or(TargetError::Errno(EFAULT))
    }

    fn write_addrs(&mut self, address: u64, bytes: &[u8], _: Tid) -> TargetResult<(), Self> {
        self.debuggee.write_memory(address, bytes).then_some(()).ok_or(TargetError::Errno(EFAULT))
    }

    fn list_active_threads(&mut self, list: &mut dyn FnMut(Tid)) -> Result<(), Infallible> {
        // GDB lists the threads only before it gives its prompt, and LLDB at every stop.
        if !self.is_lldb.get() {
            self.debuggee.show_stop();
        }
        // gdbstub takes the first when a debugger asks for any.
        let stopped = self.debuggee.stopped_thread();
        self.threads = self.debuggee.threads();
        self.threads.sort_by_key(|&(thread, _)| thread != stopped);
        self.threads.iter().for_each(|&(thread, _)| list(thread));
        Ok(())
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_thread_extra_info(&mut self) -> Option<ThreadExtraInfoOps<'_, Self>> {
        self.is_linux.then_some(self)
    }

    fn support_resume(&mut self) -> Option<MultiThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl ThreadExtraInfo for Stub<'_> {
    fn thread_extra_info(&self, thread: Tid, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let listed = self.threads.iter().find(|(other, _)| *other == thread);
        Ok(listed.map_or(0, |(_, text)| part(text.as_bytes(), 0, text.len(), buffer)))
    }
}

impl SingleRegisterAccess<Tid> for Stub<'_> {
    fn read_register(
        &mut self,
        thread: Tid,
        Number(number): Number,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        self.require_thread(thread)?;
        let register = self.registers.get(number).ok_or(TargetError::NonFatal)?;
        let value = buffer.get_mut(..register.bits / 8).ok_or(TargetError::NonFatal)?;
        self.debuggee.read_register(thread, &register.name, value);
        Ok(value.len())
    }

    fn write_register(
        &mut self,
        thread: Tid,
        Number(number): Number,
        value: &[u8],
    ) -> TargetResult<(), Self> {
        self.require_thread(thread)?;
        let register = self.registers.get(number).filter(|it| it.bits / 8 == value.len());
        let is_written =
            register.is_some_and(|it| self.debuggee.write_register(thread, &it.name, value));
        is_written.then_some(()).ok_or(TargetError::NonFatal)
    }
}
