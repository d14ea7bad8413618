//! Starting another program. The host's own run on the host, unless the guest is isolated.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rustix::fs::{Access, Mode, OFlags};
use rustix::io::Errno;
use sim_core::memory::Memory;
use sim_loader::{Elf, printable};

use super::guest::{AT_FDCWD, Subject};
use super::{Call, Departure, Reply, Stop, fail, require};
use crate::linux::exec::Program;
use crate::linux::fs::{Last, OpenFile, Target};
use crate::linux::host_program::HostProgram;
use crate::linux::kernel::Space;
use crate::linux::limits::STACK_SIZE;
use crate::linux::random::Random;
use crate::linux::tasks::{Successor, TimerId};
use crate::linux::{Signal, Start};

/// Linux's bounds: on one string, on all of them with their pointers, on a `#!` line, and on
/// scripts that name scripts.
const MAX_STRING: usize = 128 << 10;
const MAX_STRINGS: usize = STACK_SIZE as usize / 4;
const MAX_LINE: usize = 256;
const MAX_SCRIPTS: usize = 4;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// A file that may be run.
struct Executable {
    file: Arc<File>,
    host_path: PathBuf,
    /// Its first bytes.
    head: Vec<u8>,
}

/// The interpreter that a script names, and the argument for it if there is one.
fn interpreter_line(head: &[u8]) -> Option<Vec<OsString>> {
    let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n' || byte == 0).next()?;
    let words = line.trim_ascii().splitn(2, |byte| b" \t".contains(byte));
    let words: Vec<OsString> =
        words.map(|word| OsStr::from_bytes(word.trim_ascii()).into()).collect();
    (!words[0].is_empty()).then_some(words)
}

impl Call<'_> {
    pub fn execve(&mut self, subject: Subject, arguments: u64, environment: u64) -> Reply {
        let path = self.program_path(subject)?;
        let mut target = self.find(subject)?;
        let mut room = MAX_STRINGS;
        let mut arguments = self.load_strings(arguments, &mut room)?;
        let environment = self.load_strings(environment, &mut room)?;
        if arguments.is_empty() {
            arguments.push(OsString::new());
        }
        let mut name = path.clone();
        for _ in 0..=MAX_SCRIPTS {
            let executable = self.open_executable(target)?;
            let Some(line) = interpreter_line(&executable.head) else {
                require(executable.head.starts_with(ELF_MAGIC), Errno::NOEXEC)?;
                let Some(elf) = self.read_elf(&executable).or_else(|| self.twin(&name)) else {
                    return self.start_on_host(&executable, &name, &arguments, &environment);
                };
                let program = Program { elf: elf.into(), path, arguments, environment };
                let start = self.rehearse(&program)?;
                self.process.files.descriptors.close_on_exec();
                self.process.files.set_executable(program.elf.path());
                return self.go_on_as(Successor::Guest(program), start);
            };
            arguments[0] = std::mem::replace(&mut name, line[0].clone().into()).into();
            arguments.splice(..0, line);
            target = self.resolve(AT_FDCWD, &name, Last::Follow)?;
        }
        fail(Errno::LOOP)
    }

    /// A path by which the new program can find the file.
    fn program_path(&mut self, subject: Subject) -> Reply<PathBuf> {
        let (directory, path) = match subject {
            Subject::Path { directory, path, .. } => (directory, self.load_path(path)?),
            Subject::Descriptor(number) | Subject::File(number) => (number, PathBuf::new()),
        };
        if directory as i32 == AT_FDCWD as i32 {
            return Ok(path);
        }
        Ok(Path::new(&format!("/dev/fd/{}", directory as i32)).join(path).components().collect())
    }

    /// The strings of a vector that ends in a null pointer. They and their pointers take up `room`.
    fn load_strings(&mut self, vector: u64, room: &mut usize) -> Reply<Vec<OsString>> {
        let mut strings = Vec::new();
        if vector == 0 {
            return Ok(strings);
        }
        while let [address @ 1..=u64::MAX] =
            self.load_words(self.words_after(vector, strings.len() as u64))?
        {
            let string = self.load_string(address, MAX_STRING)?;
            require(string.len() < MAX_STRING, Errno::TOOBIG)?;
            *room =
                room.checked_sub(string.len() + 1 + self.port().word_size).ok_or(Errno::TOOBIG)?;
            strings.push(OsString::from_vec(string));
        }
        Ok(strings)
    }

    fn open_executable(&mut self, target: Target) -> Reply<Executable> {
        let host_path = self.host_path(&target)?.ok_or(Errno::ACCESS)?;
        let metadata = host_path.metadata()?;
        require(!metadata.is_symlink(), Errno::LOOP)?;
        require(metadata.is_file(), Errno::ACCESS)?;
        rustix::fs::access(&host_path.path, Access::EXEC_OK)?;
        let opened = self.open(target, OFlags::RDONLY, Mode::empty())?;
        let file = opened.regular().ok_or(Errno::ACCESS)?.file.clone();
        let place = opened.place().and_then(|place| self.process.files.host_path(&place).ok());
        let mut head = vec![0; MAX_LINE];
        let length = file.read_at(&mut head, 0)?;
        head.truncate(length);
        Ok(Executable { file, host_path: place.unwrap_or(host_path.path), head })
    }

    fn read_elf(&self, executable: &Executable) -> Option<Elf> {
        let elf = Elf::from_file(executable.file.clone(), &executable.host_path).ok()?;
        (elf.architecture() == self.kernel.architecture).then_some(elf)
    }

    fn start_on_host(
        &mut self,
        executable: &Executable,
        name: &Path,
        arguments: &[OsString],
        environment: &[OsString],
    ) -> Reply {
        let files = &mut self.process.files;
        let mut command = Command::new(&executable.host_path);
        command.arg0(&arguments[0]).args(&arguments[1..]).env_clear();
        for variable in environment {
            let mut parts = variable.as_bytes().splitn(2, |&it| it == b'=').map(OsStr::from_bytes);
            command.envs(parts.next().zip(parts.next()));
        }
        command.current_dir(files.host_path(&files.working_directory)?);
        let mut inherited = files.descriptors.clone();
        inherited.close_on_exec();
        let started = (!files.is_isolated()).then(|| HostProgram::start(command, &inherited));
        let Some(Ok(program)) = started else {
            let (name, architecture) = (printable(name), self.kernel.architecture);
            let warning = format!(
                "the guest cannot start {name}, which is no program for {architecture}; \
                 pass --sysroot with a directory that has one"
            );
            return self.unsupported(warning, Errno::NOEXEC);
        };
        // A pipe must be seen to close when the program closes it.
        files.descriptors.retain(OpenFile::is_standard_stream);
        self.go_on_as(Successor::Host(program), Start { pc: 0, sp: 0 })
    }

    /// A search of `PATH` finds the host's `/usr/bin/cat` before the sysroot's `/bin/cat`. Where
    /// `/usr` is merged they are one file, so the one may stand in for the other.
    fn twin(&mut self, path: &Path) -> Option<Elf> {
        let twin = match path.strip_prefix("/usr") {
            Ok(rest) => Path::new("/").join(rest),
            Err(_) => Path::new("/usr").join(path.strip_prefix("/").ok()?),
        };
        let target = self.resolve(AT_FDCWD, &twin, Last::Follow).ok()?;
        let executable = self.open_executable(target).ok()?;
        self.read_elf(&executable)
    }

    /// Loads a program on trial, while the call can still fail.
    fn rehearse(&mut self, program: &Program) -> Reply<Start> {
        let mut memory = Memory::new(self.memory.limit(), u64::BITS);
        let (mut random, mut space) = <(Random, Space)>::default();
        let files = &self.process.files;
        let lacks_interpreter =
            program.elf.interpreter().is_some_and(|path| files.find(path).is_none());
        program.load(&self.kernel.abi, files, &mut random, &mut space, &mut memory).or_else(
            |error| {
                let errno = if lacks_interpreter { Errno::NOENT } else { Errno::NOEXEC };
                self.unsupported(format!("the guest cannot start {error:#}"), errno)
            },
        )
    }

    fn go_on_as(&mut self, program: Successor, start: Start) -> Reply {
        let (id, group) = (self.pid, self.group());
        group.actions.reset_for_exec();
        (group.has_exec, group.leader_status, group.exit_signal) = (true, None, Some(Signal::CHLD));
        let timers = &mut self.kernel.tasks.timers;
        timers.retain(|key, _| key.0 != id || matches!(key.1, TimerId::Interval(_)));
        Err(Stop::Leave(Departure::Exec(program, start)))
    }
}
