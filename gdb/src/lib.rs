//! A server of GDB's remote protocol, which LLDB speaks too, for any [`Debuggee`].

mod description;
mod inbox;
mod link;
mod outbox;
mod session;
mod stop;
mod stub;

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::Path;

pub use link::{Endpoint, Listener};
pub use session::{Ending, serve};
use sim_core::memory::Watch;
use sim_core::registers::Description;

/// The number of a thread. The first is 1.
pub type Thread = NonZeroUsize;

/// How a debugger asks a guest to go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resume {
    /// For one instruction or packet of this thread, and not until something happens.
    pub step: Option<Thread>,
    /// The debugger believes that other threads stand still, and expects no news of them.
    pub is_alone: bool,
    /// Back through its history.
    pub backwards: bool,
    /// With the signal that stopped it.
    pub passes_signal: bool,
    /// The debugger steps forwards from a watchpoint even when it is going back, as LLDB does.
    pub always_steps_forwards: bool,
}

/// Why a guest stopped. Signals have Linux's numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A step is done.
    Stepped,
    /// The next instruction, at this address, has a breakpoint.
    Breakpoint(u64),
    /// This watchpoint was set off, at this address.
    Watchpoint(Watch, u64),
    /// It got a signal, and can still be looked at.
    Signal(u8),
    /// History goes no further back.
    StartOfHistory,
    /// It exited with this status.
    Exited(u8),
    /// It died of this signal.
    Terminated(u8),
}

/// A guest under a debugger. What cannot be done gives `false`.
pub trait Debuggee {
    /// Its registers.
    fn description(&self) -> Description;

    /// Its threads, each with a description. There is at least one.
    fn threads(&mut self) -> Vec<(Thread, String)>;

    /// The thread that it last stopped in.
    fn stopped_thread(&self) -> Thread;

    /// Fills in the value of a register of the description.
    fn read_register(&mut self, thread: Thread, name: &str, value: &mut [u8]);

    /// Writes a register of the description.
    fn write_register(&mut self, thread: Thread, name: &str, value: &[u8]) -> bool;

    /// Reads memory up to the first byte that is not there, and says how much that was.
    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> usize;

    /// Writes memory, whatever its permissions.
    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> bool;

    /// Sets or clears a breakpoint.
    fn set_breakpoint(&mut self, address: u64, is_set: bool);

    /// Sets or clears a watchpoint.
    fn set_watch(&mut self, watch: Watch, is_set: bool);

    /// Runs it. It asks `is_interrupted` often, and then stops with SIGINT.
    fn resume(&mut self, resume: Resume, is_interrupted: &mut dyn FnMut() -> bool) -> Halt;

    /// Notes that the user sees this stop. A debugger makes many others, as it steps over a line or
    /// off a breakpoint.
    fn show_stop(&mut self);

    /// Whether to go on waiting for the debugger. It is asked several times a second.
    fn is_patient(&mut self) -> bool;

    /// Answers a `monitor` command.
    fn monitor(&mut self, command: &str) -> String;

    /// The auxiliary vector, if it is a Linux process.
    fn auxiliary_vector(&self) -> Option<Vec<u8>>;

    /// The program's file.
    fn program(&self) -> &Path;

    /// Opens the program or one of its libraries, by the guest's name for it, and no other file.
    fn open_image(&self, path: &Path) -> Option<File>;
}
