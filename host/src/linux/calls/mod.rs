//! System calls: one table, and a file for each subject.
//!
//! A call's method takes its arguments zero-extended, with pairs of registers joined, and narrows
//! each to the type that the kernel declares.

mod attributes;
mod clone;
mod coherence;
mod control;
mod descriptors;
mod directories;
mod epoll;
mod events;
mod execve;
mod extent;
mod futex;
mod guest;
mod io;
mod kill;
mod locks;
mod memory;
mod open;
mod paging;
mod poll;
mod process;
mod procfs;
mod robust;
mod scheduling;
mod signals;
mod sockets;
mod status;
mod system;
mod table;
mod terminal;
mod time;
mod timers;
mod wait;

use std::time::Duration;

use rustix::io::Errno;
use sim_core::memory::{FaultKind, Memory, MemoryFault};

use super::abi::{Port, Request};
use super::kernel::{Process, Space};
use super::signal::{Disposition, SA_RESTART};
use super::tasks::{Successor, Thread, ThreadGroup, Wait};
use super::{Ending, Id, Kernel, Order, fs};
pub(super) use process::MAX_NAME;
pub(super) use robust::release_futexes;
pub(super) use terminal::SavedModes;
pub(super) use time::{CLOCK_TICKS, ticks};

/// One attempt at a system call.
struct Call<'a> {
    kernel: &'a mut Kernel,
    process: &'a mut Process,
    space: &'a mut Space,
    memory: &'a mut Memory,
    /// The ids of the calling thread and of its process.
    tid: Id,
    pid: Id,
    sp: u64,
    now: Duration,
    /// The size of each field of this call's `struct timespec`.
    time_size: usize,
    progress: Progress,
}

/// A call that has not returned. It is attempted afresh whenever its thread is woken.
pub(super) struct Unfinished {
    pub request: Request,
    pub progress: Progress,
}

impl Unfinished {
    pub fn new(request: Request, now: Duration) -> Self {
        Self { request, progress: Progress { started: now, ..Progress::default() } }
    }
}

/// What is kept from one attempt at a call to the next.
#[derive(Default)]
pub(super) struct Progress {
    /// When the first attempt was made. Relative timeouts count from here.
    started: Duration,
    /// How many bytes have been written.
    written: u64,
    /// An earlier attempt has made the thread wait.
    has_waited: bool,
    /// Another thread has given it what it waited for.
    pub is_granted: bool,
    /// `MSG_DONTWAIT` and `MSG_NOSIGNAL`.
    is_impatient: bool,
    is_quiet: bool,
    /// The child that `vfork` has made.
    child: Option<Id>,
    /// What `F_SETLKW` waits for.
    awaited_lock: Option<fs::RecordLock>,
}

/// Why a call has no result.
enum Stop {
    Error(Errno),
    /// The thread must wait, and then try again.
    Blocked(Wait),
    /// The whole machine must wait for the host, and then try again.
    Stalled,
    /// A signal handler is to run, and the guest is to make the call again after it.
    Restart,
    /// The thread does not go on from its call.
    Leave(Departure),
}

/// How a thread leaves a call that does not return.
enum Departure {
    ExitThread(u8),
    ExitProcess(u8),
    Exec(Successor, super::Start),
    LeaveHandler,
    OutOfMemory,
}

type Reply<T = u64> = Result<T, Stop>;

impl From<Errno> for Stop {
    fn from(errno: Errno) -> Self {
        Self::Error(errno)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Error(fs::errno(error))
    }
}

impl From<MemoryFault> for Stop {
    fn from(fault: MemoryFault) -> Self {
        match fault.kind {
            FaultKind::OutOfMemory => Self::Leave(Departure::OutOfMemory),
            _ => Self::Error(Errno::FAULT),
        }
    }
}

fn fail<T>(errno: Errno) -> Reply<T> {
    Err(errno.into())
}

fn require(condition: bool, otherwise: Errno) -> Reply<()> {
    if condition { Ok(()) } else { fail(otherwise) }
}

/// Refuses an `int` of flags that has any but the `known` ones.
fn require_flags(flags: u64, known: u64) -> Reply<()> {
    require(u64::from(flags as u32) & !known == 0, Errno::INVAL)
}

/// The reply of a call that returns zero on success.
fn done(result: Result<(), impl Into<Stop>>) -> Reply {
    result.map(|()| 0).map_err(Into::into)
}

impl Kernel {
    /// Attempts the running thread's system call.
    pub(super) fn attempt(&mut self, tid: Id, call: Unfinished, sp: u64, memory: &mut Memory) {
        let Unfinished { request, progress } = call;
        let &mut Thread { process: pid, space: space_id, .. } = self.tasks.thread(tid);
        let mut process = self.processes.remove(&pid).expect("it has a thread");
        let mut space = self.spaces.remove(&space_id).expect("it has a thread");
        process.peak_resident = process.peak_resident.max(memory.resident());
        let mut call = Call {
            now: self.now(),
            kernel: self,
            process: &mut process,
            space: &mut space,
            memory,
            tid,
            pid,
            sp,
            time_size: request.time_size,
            progress,
        };
        let reply = call.dispatch(request);
        call.release_record_locks();
        let mut progress = call.progress;
        space.region_count = memory.region_count();
        self.processes.insert(pid, process);
        self.spaces.insert(space_id, space);

        let thread = self.tasks.thread(tid);
        match reply {
            Ok(result) => self.finish_call(tid, result),
            Err(Stop::Error(errno)) => self.finish_call(tid, negated(errno)),
            Err(Stop::Blocked(wait)) => {
                progress.has_waited = true;
                thread.call = Some(Unfinished { request, progress });
                if !self.act_on_signal(tid, sp, memory) {
                    self.tasks.suspend(wait);
                }
            }
            Err(Stop::Stalled) => {
                thread.call = Some(Unfinished { request, progress });
                self.orders.push_back(Order::Idle);
            }
            Err(Stop::Restart) => self.orders.push_back(Order::Restart),
            Err(Stop::Leave(departure)) => self.depart(tid, departure, memory),
        }
    }

    fn finish_call(&mut self, id: Id, result: u64) {
        let thread = self.tasks.thread(id);
        thread.awaited = 0;
        // The signal that has interrupted a call is taken under the mask that the call waited with.
        if let Some(mask) = thread.saved_mask.take_if(|_| result != negated(Errno::INTR)) {
            thread.blocked = mask;
        }
        self.tasks.note_activity();
        self.orders.push_back(Order::Return(result));
    }

    fn depart(&mut self, id: Id, departure: Departure, memory: &mut Memory) {
        match departure {
            Departure::ExitThread(status) => self.exit_thread(id, status, memory),
            Departure::ExitProcess(status) => self.exit_process(id, status, memory),
            Departure::Exec(program, start) => self.exec(id, program, start, memory),
            Departure::LeaveHandler => self.orders.push_back(Order::LeaveHandler),
            Departure::OutOfMemory => self.orders.push_back(Order::End(Ending::OutOfMemory)),
        }
    }
}

/// Linux numbers its errors alike on the ports that host us and those that we simulate.
fn negated(errno: Errno) -> u64 {
    -i64::from(errno.raw_os_error()) as u64
}

impl Call<'_> {
    fn port(&self) -> &'static Port {
        self.kernel.abi.port
    }

    fn thread(&mut self) -> &mut Thread {
        self.kernel.tasks.thread(self.tid)
    }

    fn group(&mut self) -> &mut ThreadGroup {
        self.kernel.tasks.group(self.pid)
    }

    /// The flags of the handler that is to run next, if one is.
    fn interruption(&mut self) -> Option<u64> {
        let (signal, disposition) = self.kernel.tasks.next_signal(self.tid)?;
        (disposition == Disposition::Handle).then(|| self.group().actions.get(signal).flags)
    }

    /// Waits. Any signal handler makes the call fail with `EINTR`.
    fn block<T>(&mut self, wait: impl Into<Wait>) -> Reply<T> {
        match self.interruption() {
            Some(_) => fail(Errno::INTR),
            None => Err(Stop::Blocked(wait.into())),
        }
    }

    /// As [`Self::block`], in a call that `SA_RESTART` applies to.
    fn block_restartably<T>(&mut self, wait: impl Into<Wait>) -> Reply<T> {
        match self.interruption() {
            Some(flags) if flags & SA_RESTART != 0 => Err(Stop::Restart),
            _ => self.block(wait),
        }
    }

    /// Fails with a warning, for something that Linux would have done.
    fn unsupported<T>(&mut self, warning: String, errno: Errno) -> Reply<T> {
        self.kernel.warnings.once(warning);
        fail(errno)
    }
}
