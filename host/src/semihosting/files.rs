//! The calls on handles and on host files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use rustix::event::PollFlags;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use sim_core::memory::Memory;

use super::console::is_ready;
use super::{Failure, Outcome, Reply, Semihosting, bytes, put};

const MOST_HANDLES: usize = 1024;
const LONGEST_PATH: u32 = 4096;
/// Transfers go in pieces of this many bytes, so that a guest cannot make the host allocate more.
const CHUNK: u32 = 1 << 16;

/// The magic number, then SH_EXT_EXIT_EXTENDED and SH_EXT_STDOUT_STDERR.
const FEATURES: &[u8] = b"SHFB\x03";

pub(super) enum Handle {
    Input,
    Output,
    Error,
    /// With the position in it.
    Features(usize),
    File(File),
}

impl Semihosting {
    fn handle(&mut self, number: u32) -> Result<&mut Handle, Errno> {
        let slot = self.handles.get_mut((number as usize).wrapping_sub(1));
        slot.and_then(Option::as_mut).ok_or(Errno::BADF)
    }

    fn name(memory: &mut Memory, address: u32, length: u32) -> Result<Vec<u8>, Failure> {
        if length > LONGEST_PATH {
            return Err(Errno::NAMETOOLONG.into());
        }
        bytes(memory, address, length)
    }

    fn host_path(&self, name: Vec<u8>) -> Result<PathBuf, Errno> {
        if self.isolate { Err(Errno::ACCESS) } else { Ok(OsString::from_vec(name).into()) }
    }

    /// `mode` counts through `fopen`'s: `r`, `rb`, `r+`, `r+b`, and then the same of `w` and `a`.
    pub(super) fn open(&mut self, memory: &mut Memory, [name, mode, length]: [u32; 3]) -> Reply {
        let name = Self::name(memory, name, length)?;
        let place = self.handles.iter().position(Option::is_none).unwrap_or(self.handles.len());
        let handle = match (&name[..], mode) {
            (_, 12..) => return Err(Errno::INVAL.into()),
            _ if place == MOST_HANDLES => return Err(Errno::MFILE.into()),
            (b":tt", 0..4) => Handle::Input,
            (b":tt", 4..8) => Handle::Output,
            (b":tt", _) => Handle::Error,
            (b":semihosting-features", 0..2) => Handle::Features(0),
            (b":semihosting-features", _) => return Err(Errno::ACCESS.into()),
            _ => {
                let (one_way, creation) = match mode / 4 {
                    0 => (OFlags::RDONLY, OFlags::empty()),
                    1 => (OFlags::WRONLY, OFlags::CREATE | OFlags::TRUNC),
                    _ => (OFlags::WRONLY, OFlags::CREATE | OFlags::APPEND),
                };
                let access = if mode & 2 == 0 { one_way } else { OFlags::RDWR };
                // Opening a FIFO must not wait for its other end.
                let flags = access | creation | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
                let file =
                    rustix::fs::open(self.host_path(name)?, flags, Mode::from_raw_mode(0o644))?;
                Handle::File(file.into())
            }
        };
        self.handles.resize_with(self.handles.len().max(place + 1), || None);
        self.handles[place] = Some(handle);
        Ok(place as u32 + 1)
    }

    pub(super) fn close(&mut self, [number]: [u32; 1]) -> Reply {
        self.handle(number)?;
        self.handles[number as usize - 1] = None;
        Ok(0)
    }

    /// Repeats `step` on the rest of a buffer until it moves less than it was asked to. The answer
    /// is the number of bytes that were *not* moved, even after an error.
    fn transfer(
        &mut self,
        address: u32,
        length: u32,
        mut step: impl FnMut(&mut Self, u32, u32) -> Reply,
    ) -> Reply {
        let mut done = 0;
        while done < length {
            let wanted = CHUNK.min(length - done);
            match step(self, address.wrapping_add(done), wanted) {
                Ok(moved) if moved == wanted => done += moved,
                Ok(moved) => return Ok(length - done - moved),
                Err(Failure::Stop(Outcome::WouldBlock)) if done != 0 => break,
                Err(Failure::Error(errno)) => {
                    self.errno = errno.raw_os_error() as u32;
                    break;
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(length - done)
    }

    pub(super) fn write(&mut self, memory: &mut Memory, [number, from, length]: [u32; 3]) -> Reply {
        self.transfer(from, length, |this, address, length| {
            let bytes = bytes(memory, address, length)?;
            match this.handle(number)? {
                Handle::Output => this.console.write(&bytes),
                Handle::Error => this.console.write_error(&bytes),
                Handle::File(file) if is_ready(file, PollFlags::OUT, true) => {
                    return Ok(file.write(&bytes)? as u32);
                }
                Handle::File(_) => return Err(Failure::Stop(Outcome::WouldBlock)),
                Handle::Input | Handle::Features(_) => return Err(Errno::BADF.into()),
            }
            Ok(length)
        })
    }

    pub(super) fn read(&mut self, memory: &mut Memory, [number, to, length]: [u32; 3]) -> Reply {
        self.transfer(to, length, |this, address, length| {
            let mut buffer = Vec::new();
            match this.handle(number)? {
                Handle::Input => {
                    this.await_input()?;
                    buffer.extend(std::iter::from_fn(|| this.console.read()).take(length as usize));
                }
                Handle::Features(at) => {
                    buffer.extend(FEATURES.iter().skip(*at).take(length as usize));
                    *at += buffer.len();
                }
                Handle::File(file) if is_ready(file, PollFlags::IN, true) => {
                    buffer.resize(length as usize, 0);
                    let count = file.read(&mut buffer)?;
                    buffer.truncate(count);
                }
                Handle::File(_) => return Err(Failure::Stop(Outcome::WouldBlock)),
                Handle::Output | Handle::Error => return Err(Errno::BADF.into()),
            }
            put(memory, address, &buffer)?;
            Ok(buffer.len() as u32)
        })
    }

    /// Succeeds once standard input has a byte, or has ended.
    pub(super) fn await_input(&mut self) -> Result<(), Failure> {
        let is_ready = self.console.has_input(true) || self.console.is_at_end();
        if is_ready { Ok(()) } else { Err(Failure::Stop(Outcome::WouldBlock)) }
    }

    /// The console always is one, so that redirecting it cannot change the guest's cycles.
    pub(super) fn is_terminal(&mut self, [number]: [u32; 1]) -> Reply {
        let answer = self.handle(number).and_then(|handle| match handle {
            Handle::Input | Handle::Output | Handle::Error => Ok(1),
            Handle::File(file) if file.is_terminal() => Ok(1),
            Handle::Features(_) | Handle::File(_) => Err(Errno::NOTTY),
        });
        answer.or_else(|errno| {
            self.errno = errno.raw_os_error() as u32;
            if errno == Errno::NOTTY { Ok(0) } else { Err(errno.into()) }
        })
    }

    pub(super) fn seek(&mut self, [number, position]: [u32; 2]) -> Reply {
        match self.handle(number)? {
            Handle::File(file) => drop(file.seek(SeekFrom::Start(position.into()))?),
            Handle::Features(at) if position as usize <= FEATURES.len() => *at = position as usize,
            Handle::Features(_) => return Err(Errno::INVAL.into()),
            _ => return Err(Errno::SPIPE.into()),
        }
        Ok(0)
    }

    pub(super) fn length(&mut self, [number]: [u32; 1]) -> Reply {
        Ok(match self.handle(number)? {
            Handle::File(file) => {
                i32::try_from(file.metadata()?.len()).or(Err(Errno::OVERFLOW))? as u32
            }
            Handle::Features(_) => FEATURES.len() as u32,
            _ => 0,
        })
    }

    pub(super) fn remove(&self, memory: &mut Memory, [name, length]: [u32; 2]) -> Reply {
        fs::remove_file(self.host_path(Self::name(memory, name, length)?)?)?;
        Ok(0)
    }

    pub(super) fn rename(&self, memory: &mut Memory, [old, n, new, m]: [u32; 4]) -> Reply {
        let (old, new) = (Self::name(memory, old, n)?, Self::name(memory, new, m)?);
        fs::rename(self.host_path(old)?, self.host_path(new)?)?;
        Ok(0)
    }

    pub(super) fn temporary_name(&self, memory: &mut Memory, [to, id, room]: [u32; 3]) -> Reply {
        let id = u8::try_from(id).or(Err(Errno::INVAL))?;
        // Of one length in every run, so that the guest's work on it takes the same time.
        let name = format!("sim-{:08x}-{id:02x}\0", std::process::id());
        let path =
            std::env::temp_dir().join(self.host_path(name.into())?).into_os_string().into_vec();
        if path.len() > room as usize {
            return Err(Errno::RANGE.into());
        }
        put(memory, to, &path)
    }
}
