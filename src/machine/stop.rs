//! How a run ends.

use std::fmt;

use sim_loader::plain;

use super::Places;

pub(super) const SIGINT: u8 = 2;
pub(super) const SIGILL: u8 = 4;
pub(super) const SIGTRAP: u8 = 5;
pub(super) const SIGABRT: u8 = 6;
pub(super) const SIGBUS: u8 = 7;
pub(super) const SIGFPE: u8 = 8;
pub(super) const SIGSEGV: u8 = 11;
pub(super) const SIGPIPE: u8 = 13;
pub(super) const SIGXCPU: u8 = 24;
pub(super) const SIGSYS: u8 = 31;

/// Why a bare core dies of [`SIGSYS`].
pub(super) const NO_SYSTEM: &str = "there is no system to call";

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The guest exited with this status.
    Exit(u8),
    /// The guest died.
    Fault(Box<Fault>),
    /// The guest could not be allowed to go on.
    Limit(Limit),
    /// Ctrl-C or a debugger ended a run of the command. [`Machine::run`](super::Machine::run) never
    /// gives this.
    Interrupted,
}

impl Stop {
    /// The status that `sim run` exits with.
    pub fn status(&self) -> u8 {
        match self {
            Self::Exit(status) => *status,
            Self::Fault(fault) => 128 + fault.signal,
            Self::Limit(_) => 124,
            Self::Interrupted => 128 + SIGINT,
        }
    }
}

/// A limit that was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The most instructions.
    Instructions,
    /// The most cycles.
    Cycles,
    /// The most memory.
    Memory,
    /// The guest sleeps with nothing to wake it.
    Deadlock,
    /// The most instructions or cycles, in child processes.
    Children,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Instructions => "the instruction limit was reached",
            Self::Cycles => "the cycle limit was reached",
            Self::Memory => "the memory limit was reached",
            Self::Deadlock => "the guest sleeps with nothing to wake it",
            Self::Children => "child processes reached the instruction or cycle limit",
        })
    }
}

/// A thread that is part of a deadlock. It displays as a report of a few lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sleeper {
    /// Its id.
    pub thread: u32,
    /// That of its process.
    pub process: u32,
    /// Its name.
    pub name: String,
    /// The system call that it waits in. `None` if a signal has stopped it.
    pub call: Option<&'static str>,
    /// Where it is, and then where it was called from, as far as frame pointers tell.
    pub places: Vec<String>,
}

impl fmt::Display for Sleeper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {} ({}) of process {} ", self.thread, plain(&self.name), self.process)?;
        match self.call {
            Some(call) => write!(f, "waits in {call}")?,
            None => write!(f, "is stopped")?,
        }
        let leads = std::iter::once("at").chain(std::iter::repeat("from"));
        leads.zip(&self.places).try_for_each(|(lead, place)| write!(f, "\n  {lead} {place}"))
    }
}

/// How a guest died. It displays as a report of a few lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The number of the Linux signal.
    pub signal: u8,
    /// What happened, in words.
    pub message: String,
    /// The address of the instruction.
    pub pc: u64,
    /// The instruction, disassembled, if it could be fetched.
    pub instruction: Option<String>,
    /// Its function and source line, as far as they are known.
    pub place: Option<String>,
    /// The address in the link register and its place, if the instruction could not be fetched.
    pub caller: Option<String>,
}

impl Fault {
    pub(super) fn new(
        signal: u8,
        message: String,
        pc: u64,
        instruction: Option<String>,
        places: Places<'_>,
    ) -> Box<Self> {
        Box::new(Self {
            signal,
            message,
            pc,
            instruction,
            place: places.describe(pc),
            caller: None,
        })
    }

    /// The C library's words for its signal.
    pub(crate) fn signal_name(&self) -> &'static str {
        match self.signal {
            SIGILL => "Illegal instruction",
            SIGTRAP => "Trace/breakpoint trap",
            SIGBUS => "Bus error",
            SIGFPE => "Floating point exception",
            SIGSEGV => "Segmentation fault",
            SIGSYS => "Bad system call",
            _ => "Aborted",
        }
    }

    pub(crate) fn is_bad_access(&self) -> bool {
        matches!(self.signal, SIGSEGV | SIGBUS)
    }

    /// For an instruction that could not be fetched. The jump that led there is gone, but it was
    /// usually a call.
    pub(super) fn blame_caller(&mut self, link: u64, places: Places<'_>) {
        let place = places.describe(link.wrapping_sub(4)).map(|it| format!(", after {it}"));
        self.caller = Some(format!("{link:#x}{}", place.unwrap_or_default()));
        self.instruction = None;
    }
}

/// Says what an opcode needs that the CPU `name` lacks, and the first CPU that `has_it`.
pub(super) fn missing_feature(
    opcode: &str,
    requirement: impl fmt::Display,
    name: &str,
    able: Option<&str>,
) -> String {
    let hint = able.map(|cpu| format!("; {cpu} has it")).unwrap_or_default();
    format!("{opcode} needs {requirement}, which {} lacks{hint}", plain(name))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  at {:#x}", self.message, self.pc)?;
        for (lead, part) in [
            (": ", &self.instruction),
            ("\n  in ", &self.place),
            ("\n  link register ", &self.caller),
        ] {
            if let Some(part) = part {
                write!(f, "{lead}{part}")?;
            }
        }
        Ok(())
    }
}
