//! Arm's semihosting for a 32-bit guest: the calls that a debugger would answer.

mod console;
mod files;
#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::time::Duration;

pub use console::Console;
use files::Handle;
use rustix::io::Errno;
use sim_core::memory::{FaultKind, Memory, MemoryFault};

use crate::linux::{EPOCH, Launch};
use crate::warnings::Warnings;

const SYS_OPEN: u32 = 0x01;
const SYS_CLOSE: u32 = 0x02;
const SYS_WRITEC: u32 = 0x03;
const SYS_WRITE0: u32 = 0x04;
const SYS_WRITE: u32 = 0x05;
const SYS_READ: u32 = 0x06;
const SYS_READC: u32 = 0x07;
const SYS_ISERROR: u32 = 0x08;
const SYS_ISTTY: u32 = 0x09;
const SYS_SEEK: u32 = 0x0a;
const SYS_FLEN: u32 = 0x0c;
const SYS_TMPNAM: u32 = 0x0d;
const SYS_REMOVE: u32 = 0x0e;
const SYS_RENAME: u32 = 0x0f;
const SYS_CLOCK: u32 = 0x10;
const SYS_TIME: u32 = 0x11;
const SYS_SYSTEM: u32 = 0x12;
const SYS_ERRNO: u32 = 0x13;
const SYS_GET_CMDLINE: u32 = 0x15;
const SYS_HEAPINFO: u32 = 0x16;
const SYS_EXIT: u32 = 0x18;
const SYS_EXIT_EXTENDED: u32 = 0x20;
const SYS_ELAPSED: u32 = 0x30;
const SYS_TICKFREQ: u32 = 0x31;

/// `ADP_Stopped_ApplicationExit`. Any other reason is a failure.
const APPLICATION_EXIT: u32 = 0x2_0026;

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With this answer.
    Return(u32),
    /// The guest has exited with this status.
    Exit(u8),
    /// It has not ended, since it waits for the host. Make it again.
    WouldBlock,
    /// It needed a page of the guest's past the memory limit.
    OutOfMemory,
}

enum Failure {
    /// The call answers -1, and `SYS_ERRNO` gives this.
    Error(Errno),
    Stop(Outcome),
}

type Reply = Result<u32, Failure>;

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Error(errno)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Error(Errno::from_io_error(&error).unwrap_or(Errno::INVAL))
    }
}

impl From<MemoryFault> for Failure {
    fn from(fault: MemoryFault) -> Self {
        match fault.kind {
            FaultKind::OutOfMemory => Self::Stop(Outcome::OutOfMemory),
            _ => Self::Error(Errno::FAULT),
        }
    }
}

/// Reads as a debugger does, which the MPU does not hinder.
fn bytes(memory: &mut Memory, address: u32, length: u32) -> Result<Vec<u8>, Failure> {
    let mut bytes = vec![0; length as usize];
    memory.peek(address.into(), &mut bytes)?;
    Ok(bytes)
}

fn byte(memory: &mut Memory, address: u32) -> Result<u8, Failure> {
    let mut byte = [0];
    memory.peek(address.into(), &mut byte)?;
    Ok(byte[0])
}

fn words<const N: usize>(memory: &mut Memory, address: u32) -> Result<[u32; N], Failure> {
    let mut words = [[0; 4]; N];
    memory.peek(address.into(), words.as_flattened_mut())?;
    Ok(words.map(u32::from_le_bytes))
}

fn put(memory: &mut Memory, address: u32, bytes: &[u8]) -> Reply {
    memory.poke(address.into(), bytes)?;
    Ok(0)
}

/// The host's side of a guest.
pub struct Semihosting {
    /// Its standard streams.
    pub console: Console,
    /// Handle 1 is the first.
    handles: Vec<Option<Handle>>,
    command_line: Vec<u8>,
    isolate: bool,
    heap: Range<u32>,
    errno: u32,
    warnings: Warnings,
}

impl Semihosting {
    /// For a guest whose heap and stack are to share `heap`. It has no environment or sysroot.
    pub fn new(launch: Launch, heap: Range<u32>) -> Self {
        Self {
            console: Console::new(launch.streams),
            handles: Vec::new(),
            command_line: launch.arguments.join(" ".as_ref()).into_vec(),
            isolate: launch.isolate,
            heap,
            errno: 0,
            warnings: Warnings::default(),
        }
    }

    /// The warnings since the last time. Each is given once in a run, and their number is bounded.
    pub fn take_warnings(&mut self) -> &[String] {
        self.warnings.take()
    }

    /// Answers the call that R0 and R1 describe, at the simulated time `now`.
    pub fn call(
        &mut self,
        memory: &mut Memory,
        number: u32,
        argument: u32,
        now: Duration,
    ) -> Outcome {
        match self.dispatch(memory, number, argument, now) {
            Ok(answer) => Outcome::Return(answer),
            Err(Failure::Stop(outcome)) => outcome,
            Err(Failure::Error(errno)) => {
                self.errno = errno.raw_os_error() as u32;
                Outcome::Return(u32::MAX)
            }
        }
    }

    fn dispatch(&mut self, memory: &mut Memory, number: u32, block: u32, now: Duration) -> Reply {
        let exit = |reason, status: u32| {
            Err(Failure::Stop(Outcome::Exit(if reason == APPLICATION_EXIT {
                status as u8
            } else {
                1
            })))
        };
        match number {
            SYS_OPEN => words(memory, block).and_then(|it| self.open(memory, it)),
            SYS_CLOSE => self.close(words(memory, block)?),
            SYS_WRITEC => {
                self.console.write(&[byte(memory, block)?]);
                Ok(0)
            }
            SYS_WRITE0 => {
                for address in block..=u32::MAX {
                    match byte(memory, address)? {
                        0 => break,
                        byte => self.console.write(&[byte]),
                    }
                }
                Ok(0)
            }
            SYS_WRITE => words(memory, block).and_then(|it| self.write(memory, it)),
            SYS_READ => words(memory, block).and_then(|it| self.read(memory, it)),
            SYS_READC => {
                self.await_input().map(|()| self.console.read().map_or(u32::MAX, u32::from))
            }
            SYS_ISERROR => words(memory, block).map(|[status]| status >> 31),
            SYS_ISTTY => self.is_terminal(words(memory, block)?),
            SYS_SEEK => self.seek(words(memory, block)?),
            SYS_FLEN => self.length(words(memory, block)?),
            SYS_TMPNAM => words(memory, block).and_then(|it| self.temporary_name(memory, it)),
            SYS_REMOVE => words(memory, block).and_then(|it| self.remove(memory, it)),
            SYS_RENAME => words(memory, block).and_then(|it| self.rename(memory, it)),
            SYS_CLOCK => Ok((now.as_millis() / 10) as u32),
            SYS_TIME => Ok(EPOCH.saturating_add(now).as_secs() as u32),
            SYS_SYSTEM => self.refuse("SYS_SYSTEM fails, since sim starts no host program".into()),
            SYS_ERRNO => Ok(self.errno),
            SYS_GET_CMDLINE => {
                let ([buffer, room], length) = (words(memory, block)?, self.command_line.len());
                if length >= room as usize {
                    self.warnings.once(format!(
                        "the guest has room for a command line of under {room} bytes"
                    ));
                    return Err(Errno::TOOBIG.into());
                }
                put(memory, buffer, &[&self.command_line[..], &[0]].concat())?;
                put(memory, block.wrapping_add(4), &(length as u32).to_le_bytes())
            }
            SYS_HEAPINFO => {
                let ([answer], Range { start, end }) = (words(memory, block)?, self.heap.clone());
                put(memory, answer, [start, end, end, start].map(u32::to_le_bytes).as_flattened())
            }
            SYS_EXIT => exit(block, 0),
            SYS_EXIT_EXTENDED => {
                words(memory, block).and_then(|[reason, status]| exit(reason, status))
            }
            SYS_ELAPSED => put(memory, block, &(now.as_nanos() as u64).to_le_bytes()),
            SYS_TICKFREQ => Ok(1_000_000_000),
            _ => self.refuse(format!("the semihosting call {number:#x} is unknown, and fails")),
        }
    }

    fn refuse(&mut self, warning: String) -> Reply {
        self.warnings.once(warning);
        Err(Errno::NOSYS.into())
    }
}
