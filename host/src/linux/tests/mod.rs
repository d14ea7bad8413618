//! System calls made directly, with no CPU. Numbers and layouts are from Linux's headers.

#[path = "../../../../loader/tests/builder/mod.rs"]
mod builder;
mod exec;
mod files;
mod isolation;
mod memory;
mod paths;
mod process;
mod random_calls;
mod waiting;

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;
use sim_core::memory::{Memory, Permissions, Region};
use sim_loader::Elf;
use tempfile::TempDir;

use super::abi::names;
use super::*;
use builder::Builder;

const ABI: Abi = Abi::aarch64(0b1011, 1 << 13);
const MEMORY_LIMIT: u64 = 64 << 20;

/// A megabyte for the arguments and results of calls. Results go at its start.
const BUFFER: u64 = 0x1000_0000;
const BUFFER_SIZE: u64 = 1 << 20;

const AT_FDCWD: u64 = -100_i64 as u64;
const O_RDONLY: u64 = 0;
const O_WRONLY: u64 = 1;
const O_RDWR: u64 = 2;
const O_CREAT: u64 = 0o100;
const O_NONBLOCK: u64 = 0o4000;

type Answer<T = u64> = Result<T, Errno>;

const PID: u64 = FIRST_ID as u64;

/// What an attempt at a call comes to.
#[derive(Debug, PartialEq)]
enum Outcome {
    Return(u64),
    /// The call waits, and time has passed until now.
    Waits,
    End(Ending),
}

/// A process in a directory of its own, which holds `program` and an empty `sysroot`.
struct Guest {
    kernel: Kernel,
    start: Start,
    memory: Memory,
    now: Duration,
    directory: TempDir,
    /// Arguments are put below here.
    scratch: u64,
}

fn null() -> Option<OwnedFd> {
    Some(File::options().read(true).write(true).open("/dev/null").unwrap().into())
}

impl Guest {
    fn spawn(program: &Builder, adjust: impl FnOnce(&mut Launch)) -> anyhow::Result<Self> {
        let directory = tempfile::tempdir_in(std::env::temp_dir().canonicalize()?)?;
        let (path, sysroot) = (directory.path().join("program"), directory.path().join("sysroot"));
        fs::write(&path, program.bytes())?;
        fs::create_dir(&sysroot)?;
        let mut launch = Launch {
            arguments: vec!["program".into(), "one".into()],
            environment: vec!["KEY=value".into()],
            sysroot: Some(sysroot),
            isolate: false,
            streams: Streams { input: null(), output: null(), error: null() },
        };
        adjust(&mut launch);
        let (is_isolated, mut memory) = (launch.isolate, Memory::new(MEMORY_LIMIT, 56));
        let (kernel, start) = Kernel::boot(Arc::new(Elf::open(&path)?), launch, &ABI, &mut memory)?;
        let scratch = BUFFER + BUFFER_SIZE;
        memory.map(Region::zeroed(BUFFER..scratch, Permissions::READ_WRITE));
        let mut guest = Self { kernel, start, memory, now: Duration::ZERO, directory, scratch };
        if !is_isolated {
            let path = guest.text(&guest.host("").display().to_string());
            guest.call("chdir", &[path])?;
        }
        Ok(guest)
    }

    fn with(adjust: impl FnOnce(&mut Launch)) -> Self {
        Self::spawn(&Builder::executable(), adjust).unwrap()
    }

    fn new() -> Self {
        Self::with(|_| {})
    }

    /// The guest's whole world is `sysroot`.
    fn isolated() -> Self {
        Self::with(|launch| launch.isolate = true)
    }

    fn host(&self, path: &str) -> PathBuf {
        self.directory.path().join(path)
    }

    /// Makes a file on the host, with its directories.
    fn make(&self, path: &str, contents: &str) {
        fs::create_dir_all(self.host(path).parent().unwrap()).unwrap();
        fs::write(self.host(path), contents).unwrap();
    }

    fn attempt_number(&mut self, number: u64, given: &[u64]) -> Outcome {
        let arguments = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
        self.enter(Entry::SystemCall { number, arguments })
    }

    /// Enters the kernel, and passes over the orders that only a core could carry out.
    fn enter(&mut self, mut entry: Entry) -> Outcome {
        let mut result = 0;
        loop {
            let order = self.kernel.enter(entry, self.now, self.start.sp, &mut self.memory);
            (entry, self.now) = (Entry::Continue, self.kernel.now());
            match order {
                Order::Return(value) => result = value,
                Order::Run(_) => return Outcome::Return(result),
                Order::Idle => return Outcome::Waits,
                Order::End(ending) => return Outcome::End(ending),
                _ => {}
            }
        }
    }

    fn attempt(&mut self, name: &str, arguments: &[u64]) -> Outcome {
        let (number, _) = names::all().find(|&(_, known)| known == name).unwrap();
        self.attempt_number(number, arguments)
    }

    /// Makes a call as the run loop does, however long it waits.
    fn call(&mut self, name: &str, arguments: &[u64]) -> Answer {
        let outcome = self.attempt(name, arguments);
        self.finish(outcome)
    }

    fn finish(&mut self, mut outcome: Outcome) -> Answer {
        loop {
            match outcome {
                Outcome::Return(error) if error > -4096_i64 as u64 => {
                    return Err(Errno::from_raw_os_error(-(error as i32)));
                }
                Outcome::Return(result) => return Ok(result),
                Outcome::Waits => outcome = self.enter(Entry::Continue),
                other => panic!("{other:?}"),
            }
        }
    }

    fn put(&mut self, bytes: &[u8]) -> u64 {
        self.scratch -= (bytes.len() as u64 + 1).next_multiple_of(8);
        self.memory.write(self.scratch, bytes).unwrap();
        self.scratch
    }

    fn text(&mut self, text: &str) -> u64 {
        self.put(text.as_bytes())
    }

    fn words(&mut self, words: &[u64]) -> u64 {
        self.put(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    fn bytes_at(&mut self, address: u64, length: u64) -> Vec<u8> {
        let mut bytes = vec![0; length as usize];
        self.memory.read(address, &mut bytes).unwrap();
        bytes
    }

    fn text_at(&mut self, address: u64, length: u64) -> String {
        String::from_utf8(self.bytes_at(address, length)).unwrap()
    }

    fn words_at<const N: usize>(&mut self, address: u64) -> [u64; N] {
        let bytes = self.bytes_at(address, 8 * N as u64);
        std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
    }

    /// Makes an `*at` call on a path from the working directory.
    fn at(&mut self, name: &str, path: &str, rest: &[u64]) -> Answer {
        let path = self.text(path);
        self.call(name, &[&[AT_FDCWD, path], rest].concat())
    }

    fn open(&mut self, path: &str, flags: u64) -> Answer {
        self.at("openat", path, &[flags, 0o666])
    }

    fn write(&mut self, descriptor: u64, text: &str) -> Answer {
        let address = self.text(text);
        self.call("write", &[descriptor, address, text.len() as u64])
    }

    fn read(&mut self, descriptor: u64) -> Answer<String> {
        let length = self.call("read", &[descriptor, BUFFER, BUFFER_SIZE / 2])?;
        Ok(self.text_at(BUFFER, length))
    }

    fn contents(&mut self, path: &str) -> Answer<String> {
        let descriptor = self.open(path, O_RDONLY)?;
        let contents = self.read(descriptor);
        self.call("close", &[descriptor]).and(contents)
    }

    fn read_link(&mut self, path: &str) -> Answer<String> {
        let length = self.at("readlinkat", path, &[BUFFER, 4096])?;
        Ok(self.text_at(BUFFER, length))
    }

    /// The ends to read from and to write to.
    fn pipe(&mut self, flags: u64) -> [u64; 2] {
        self.call("pipe2", &[BUFFER, flags]).unwrap();
        let [both] = self.words_at(BUFFER);
        [both & 0xffff_ffff, both >> 32]
    }
}
