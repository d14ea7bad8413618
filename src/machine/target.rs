//! What a machine needs of a core and the system around it, whatever the ISA.

use std::any::Any;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::Result;
use sim_core::exec::{Control, Limits};
use sim_core::memory::{Access, Memory, Watch, WatchHit};
use sim_core::registers::Description;
use sim_host::linux::{FIRST_ID, Id, Image};

use super::tape::Reel;
use super::{Event, Fault, Sleeper, Stop};
use crate::stats;

/// Tells the user of a run about an event. It breaks with [`Stop::Interrupted`].
pub(super) type Observer<'a> = dyn FnMut(Event<'_>) -> ControlFlow<Stop> + 'a;

/// Why a step ended, when the run can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    /// [`Limits::pause`] was reached.
    Paused,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// See [`sim_core::exec::Stop::Watchpoint`].
    Watchpoint(WatchHit),
    /// The next instruction would touch a fence at this address. It has changed nothing.
    Fenced(u64, Access),
    /// The guest needed something of its system.
    Served,
}

/// The registers that the C calling convention gives a meaning at a call or a return.
#[derive(Clone, Copy)]
pub(super) struct Linkage {
    pub sp: u64,
    pub return_address: u64,
    pub result: u64,
}

/// A core with a program loaded, and the system that it runs on.
pub(super) trait Target: Probe {
    fn core(&mut self) -> &mut dyn Control;

    fn linkage(&mut self) -> Linkage;

    /// The ELF files in memory. The list only grows.
    fn images(&self) -> &[Image];

    /// Puts another file into memory, ready to run.
    fn load(&mut self, image: Image) -> Result<()>;

    /// Replaces the ranges that no instruction may read or write, which must not overlap. They
    /// have no bearing on cycles.
    fn set_fences(&mut self, fences: &[Watch]);

    /// Replaces a debugger's watchpoints.
    fn set_watches(&mut self, watches: &[Watch]) {
        self.core().memory().set_watches(watches);
    }

    /// A report of the next instruction.
    fn fault(&mut self, signal: u8, message: String) -> Box<Fault>;

    /// Simulated time in which the core was stopped.
    fn asleep(&self) -> Duration;

    /// Runs the core until it needs something, and sees to that.
    fn step(&mut self, limits: Limits, tell: &mut Observer<'_>) -> ControlFlow<Stop, Halt>;

    /// Writes out whatever the guest has left in buffers.
    fn flush(&mut self);

    /// Why output was lost, of a guest that has no way to learn of that.
    fn take_write_error(&mut self) -> Option<std::io::Error> {
        None
    }

    /// What each thread has run, whether or not it has ended.
    fn thread_figures(&mut self) -> Vec<stats::Thread> {
        Vec::new()
    }

    /// How many child processes have been started.
    fn children(&self) -> u64 {
        0
    }

    /// Every thread of every process, after a deadlock.
    fn sleepers(&mut self) -> Vec<Sleeper> {
        Vec::new()
    }

    /// Ends a thread other than the running one, and leaves no trace of that in memory.
    fn forget_thread(&mut self, _id: Id) {}
}

/// A target's state at one time, apart from the host's side of it.
pub(super) trait Saved: Any {
    fn memory(&self) -> &Memory;
}

/// A thread that has not ended.
pub(super) struct LiveThread {
    pub id: Id,
    pub name: String,
    /// How many instructions the core had retired after the thread's latest, if it has run any.
    pub last_ran: Option<u64>,
}

/// What a debugger needs of a target.
pub(super) trait Probe {
    fn description(&self) -> Description;

    /// The most words in a packet.
    fn packet_words(&self) -> u64 {
        1
    }

    fn has_packets(&self) -> bool {
        self.packet_words() > 1
    }

    /// The value of a register of the description, perhaps with more bytes than it has.
    fn read_register(&mut self, name: &str) -> Vec<u8>;

    fn write_register(&mut self, name: &str, value: &[u8]);

    /// The thread whose registers are on the core.
    fn thread(&self) -> Id {
        FIRST_ID
    }

    /// Empty if the target knows nothing of threads.
    fn threads(&mut self) -> Vec<LiveThread> {
        Vec::new()
    }

    fn read_register_of(&mut self, _thread: Id, name: &str) -> Vec<u8> {
        self.read_register(name)
    }

    fn write_register_of(&mut self, _thread: Id, name: &str, value: &[u8]) {
        self.write_register(name, value);
    }

    /// Every register, with its name.
    fn registers(&mut self) -> Vec<(String, Vec<u8>)> {
        let description = self.description();
        let read = |name: &String| (name.clone(), self.read_register(name));
        description.registers().map(|register| &register.name).map(read).collect()
    }

    fn save(&mut self) -> Box<dyn Saved>;

    /// Goes back to what this target has saved.
    fn restore(&mut self, saved: &mut dyn Saved);

    /// Everything that the host has told the guest.
    fn tapes(&mut self) -> Vec<&mut dyn Reel>;

    fn auxiliary_vector(&self) -> Option<&[u8]> {
        None
    }

    /// The machine under firmware.
    fn board(&mut self) -> Option<&mut dyn Hardware> {
        None
    }
}

/// What a debugger can do to a board beyond its core and its memory.
pub(super) trait Hardware {
    fn reset(&mut self);

    fn peek_device(&mut self, address: u32, bytes: &mut [u8]) -> bool;

    fn poke_device(&mut self, address: u32, bytes: &[u8]) -> bool;

    /// Turns the FPU and MVE on, if there are any.
    fn enable_floats(&mut self) {
        const CPACR: u32 = 0xe000_ed88;
        self.poke_device(CPACR, &(0xfu32 << 20).to_le_bytes());
    }

    /// See [`sim_thumb::system::System::set_settling`].
    fn set_settling(&mut self, settles: bool);
}
