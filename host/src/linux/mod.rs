//! Linux, as a guest sees it. `docs/linux.md` describes the behaviour.
//!
//! Nothing here knows an instruction set, apart from the facts in `abi`. The [`Kernel`] has no
//! registers and no memory of its own: its owner tells it of each [`Entry`], and carries out its
//! [`Order`]s. `exec` loads a program, `calls` answers system calls, `tasks` keeps threads and
//! processes, and `fs` is a process's view of the host's files.

mod abi;
mod calls;
mod exec;
mod fs;
mod host_program;
mod images;
mod kernel;
mod limits;
mod orders;
mod random;
mod signal;
mod tasks;

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::Duration;

pub use abi::Abi;
pub use fs::find_in_sysroot;
pub use images::Image;
pub use kernel::{Kernel, Sleeper};
pub use orders::{Birth, Delivery, Ending, Entry, Exception, Order, SpaceId, Turn};
pub use signal::{Signal, SignalStack};

/// The id of a thread. A process has that of its first thread.
pub type Id = u32;

/// The id of the first process, of its group and session, and of its first thread.
pub const FIRST_ID: Id = 1000;

/// The parent of the first process. It is outside the simulation.
const LAUNCHER: Id = FIRST_ID - 1;

/// The time of day when a run starts: 2030-01-01 00:00:00 UTC. It lies ahead, so that what the
/// guest writes is newer than the files that it was given.
pub(crate) const EPOCH: Duration = Duration::from_secs(1_893_456_000);

/// What a program is started with.
#[derive(Debug, Default)]
pub struct Launch {
    /// Its arguments, `argv[0]` included.
    pub arguments: Vec<OsString>,
    /// Its environment, as `KEY=VALUE`.
    pub environment: Vec<OsString>,
    /// Where its absolute paths are tried first.
    pub sysroot: Option<PathBuf>,
    /// Whether it is kept to the standard streams and a read-only sysroot.
    pub isolate: bool,
    /// Its standard streams.
    pub streams: Streams,
}

/// A guest's standard streams. One that is `None` is inherited from the host process.
#[derive(Debug, Default)]
pub struct Streams {
    /// Descriptor 0.
    pub input: Option<OwnedFd>,
    /// Descriptor 1.
    pub output: Option<OwnedFd>,
    /// Descriptor 2.
    pub error: Option<OwnedFd>,
}

/// The registers that a thread starts with. All others are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    /// The address of the first instruction.
    pub pc: u64,
    /// The stack pointer.
    pub sp: u64,
}

#[cfg(test)]
mod tests;
