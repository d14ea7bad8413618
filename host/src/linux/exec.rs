//! Starting a program: its segments, its interpreter and its first stack.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{getegid, geteuid, getgid, getuid};
use sim_core::memory::{Memory, PAGE_SIZE, Permissions, Region};
use sim_loader::{Elf, Kind, printable};

use super::abi::Port;
use super::calls::{CLOCK_TICKS, MAX_NAME};
use super::fs::FileSystem;
use super::kernel::Space;
use super::limits::STACK_SIZE;
use super::random::Random;
use super::{Abi, Image, Start};

const AT_NULL: u64 = 0;
const AT_PHDR: u64 = 3;
const AT_PHENT: u64 = 4;
const AT_PHNUM: u64 = 5;
const AT_PAGESZ: u64 = 6;
const AT_BASE: u64 = 7;
const AT_FLAGS: u64 = 8;
const AT_ENTRY: u64 = 9;
const AT_UID: u64 = 11;
const AT_EUID: u64 = 12;
const AT_GID: u64 = 13;
const AT_EGID: u64 = 14;
const AT_PLATFORM: u64 = 15;
const AT_HWCAP: u64 = 16;
const AT_CLKTCK: u64 = 17;
const AT_SECURE: u64 = 23;
const AT_RANDOM: u64 = 25;
const AT_HWCAP2: u64 = 26;
const AT_EXECFN: u64 = 31;
const AT_MINSIGSTKSZ: u64 = 51;

const STACK_ALIGNMENT: u64 = 16;

/// What is left unmapped below the largest stack, so that an overflow faults.
const STACK_GUARD: u64 = 1 << 20;

const NO_ROOM: &str = "damaged: its segments do not fit in the address space";

/// What a process was started with, as `/proc/self` shows it.
#[derive(Clone, Default)]
pub(super) struct Startup {
    pub arguments: Vec<u8>,
    pub environment: Vec<u8>,
    pub auxiliary: Vec<u8>,
}

/// A program that is about to be started.
pub(super) struct Program {
    pub elf: Arc<Elf>,
    /// What it was asked for by.
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    pub environment: Vec<OsString>,
}

impl Program {
    /// The name that its first thread gets.
    pub fn name(&self) -> Vec<u8> {
        let name = self.path.file_name().unwrap_or_default().as_bytes();
        name[..name.len().min(MAX_NAME)].into()
    }

    /// Loads it into `memory`, which must be empty.
    pub fn load(
        &self,
        abi: &Abi,
        files: &FileSystem,
        random: &mut Random,
        space: &mut Space,
        memory: &mut Memory,
    ) -> Result<Start> {
        let Self { elf, arguments, environment, .. } = self;
        let port = abi.port;
        let images = load_with_interpreter(elf, files, port, memory)
            .with_context(|| printable(elf.path()))?;
        let (program, first_to_run) = (&images[0], &images[images.len() - 1]);
        // It is left to an interpreter to guard the program and its libraries.
        if abi.can_guard() && first_to_run.elf.has_branch_targets() {
            guard(first_to_run, memory);
        }

        let mut seed = [0; 16];
        random.fill(&mut seed);

        let mut stack = Stack::new(port, elf.needs_executable_stack(), memory);
        let file_name = stack.push(&terminated(&[self.path.clone().into()]))?;
        let (argument_bytes, environment_bytes) = (terminated(arguments), terminated(environment));
        let environment_pointers = pointers(stack.push(&environment_bytes)?, environment);
        let argument_pointers = pointers(stack.push(&argument_bytes)?, arguments);
        stack.align(0);
        let headers = elf.program_headers();
        let auxiliary = [
            [AT_MINSIGSTKSZ, abi.signal_frame_size()],
            [AT_HWCAP, abi.hwcap],
            [AT_PAGESZ, PAGE_SIZE],
            [AT_CLKTCK, CLOCK_TICKS],
            [AT_PHDR, headers.address.map_or(0, |address| address.wrapping_add(program.bias))],
            [AT_PHENT, headers.entry_size],
            [AT_PHNUM, headers.count],
            [AT_BASE, images.get(1).map_or(0, |interpreter| interpreter.bias)],
            [AT_FLAGS, 0],
            [AT_ENTRY, entry(program)],
            [AT_UID, getuid().as_raw().into()],
            [AT_EUID, geteuid().as_raw().into()],
            [AT_GID, getgid().as_raw().into()],
            [AT_EGID, getegid().as_raw().into()],
            [AT_SECURE, 0],
            [AT_RANDOM, stack.push(&seed)?],
            [AT_HWCAP2, abi.hwcap2],
            [AT_EXECFN, file_name],
            [AT_PLATFORM, stack.push(&terminated(&[port.machine.into()]))?],
            [AT_NULL, 0],
        ];
        let auxiliary = port.record().words(auxiliary.into_iter().flatten());
        let vectors = port.record().words([arguments.len() as u64]).words(argument_pointers);
        let vectors = vectors.words(environment_pointers).bytes(auxiliary.as_bytes());
        stack.align(vectors.as_bytes().len() as u64);
        let start = Start { pc: entry(first_to_run), sp: stack.push(vectors.as_bytes())? };

        space.heap = program.range.end..program.range.end;
        space.barrier_commands = 0;
        space.images.add_program(images);
        space.startup = Startup {
            arguments: argument_bytes,
            environment: environment_bytes,
            auxiliary: auxiliary.as_bytes().into(),
        };
        Ok(start)
    }
}

fn entry(image: &Image) -> u64 {
    image.elf.entry().wrapping_add(image.bias)
}

/// The program's image, and then its interpreter's if it has one.
fn load_with_interpreter(
    elf: &Arc<Elf>,
    files: &FileSystem,
    port: &Port,
    memory: &mut Memory,
) -> Result<Vec<Image>> {
    let mut images = vec![load(elf.clone(), |_| Some(port.program_base), port, memory)?];
    if let Some(path) = elf.interpreter() {
        let interpreter = open_interpreter(path, elf, files)?;
        let image = load(interpreter, |size| port.mapping_end.checked_sub(size), port, memory);
        images.push(image.with_context(|| format!("its interpreter {}", printable(path)))?);
    }
    Ok(images)
}

fn open_interpreter(path: &Path, program: &Elf, files: &FileSystem) -> Result<Arc<Elf>> {
    let Some(host_path) = files.find(path) else {
        let (path, architecture) = (printable(path), program.architecture());
        match files.sysroot().map(printable) {
            Some(sysroot) => bail!("its interpreter {path} is not in the --sysroot, {sysroot}"),
            None => bail!(
                "is dynamically linked, and its interpreter {path} was not found; \
                 pass --sysroot with a directory of {architecture} libraries"
            ),
        }
    };
    let interpreter = Elf::open(&host_path).context("its interpreter")?;
    let architecture = interpreter.architecture();
    ensure!(
        architecture == program.architecture(),
        "its interpreter {} is for {architecture}; pass --sysroot with the right libraries",
        printable(&host_path)
    );
    Ok(Arc::new(interpreter))
}

/// Maps a file. One that can go anywhere goes to `place(size)`, rounded down to its alignment.
fn load(
    elf: Arc<Elf>,
    place: impl Fn(u64) -> Option<u64>,
    port: &Port,
    memory: &mut Memory,
) -> Result<Image> {
    ensure!(elf.kind() != Kind::Relocatable, "is an object file, not a program; link it first");
    let extent = elf.extent().context("has no segments to load")?;
    let is_entry_code = elf.segments().iter().any(|segment| {
        segment.permissions.execute
            && (segment.address..segment.address + segment.file_size).contains(&elf.entry())
    });
    if elf.kind() == Kind::Shared && elf.entry() == 0 {
        bail!("is a shared library with no entry point, not a program");
    }
    ensure!(is_entry_code, "damaged: the entry point {:#x} is not in its code", elf.entry());

    let bias = if elf.kind() == Kind::Shared {
        let alignment = elf.segments().iter().map(|it| it.alignment).fold(PAGE_SIZE, u64::max);
        let start = place(extent.end - extent.start);
        start.map(|start| start.wrapping_sub(extent.start) & !(alignment - 1))
    } else {
        Some(0)
    };
    let image = bias.and_then(|bias| Image::new(elf, bias)).context(NO_ROOM)?;
    map(&image, port, memory)?;
    Ok(image)
}

pub(super) fn map(image: &Image, port: &Port, memory: &mut Memory) -> Result<()> {
    let is_free = memory.regions(image.range.clone()).next().is_none();
    ensure!(image.range.end <= port.address_end - STACK_SIZE && is_free, NO_ROOM);
    image.elf.map(memory, image.bias);
    Ok(())
}

fn guard(image: &Image, memory: &mut Memory) {
    let code = memory.regions(image.range.clone()).filter(|region| region.permissions.execute);
    for Region { range, permissions, .. } in code.cloned().collect::<Vec<_>>() {
        memory.protect(range, Permissions { guarded: true, ..permissions });
    }
}

/// Strings one after another, each with its NUL.
fn terminated(strings: &[OsString]) -> Vec<u8> {
    strings.iter().flat_map(|string| [string.as_bytes(), b"\0"]).flatten().copied().collect()
}

/// The addresses of [`terminated`] strings, and a null pointer.
fn pointers(first: u64, strings: &[OsString]) -> impl Iterator<Item = u64> {
    let addresses = strings
        .iter()
        .scan(first, |next, string| Some(std::mem::replace(next, *next + string.len() as u64 + 1)));
    addresses.chain([0])
}

/// Extends the stack towards `size` bytes, as far as there is room.
pub(super) fn grow_stack(size: u64, port: &Port, memory: &mut Memory) {
    let (top, floor) = (port.address_end, port.mapping_end + STACK_GUARD);
    let bottom = top.saturating_sub(size / PAGE_SIZE * PAGE_SIZE).max(floor);
    let lowest = memory.regions(bottom..top).next();
    if let Some(stack) = lowest.filter(|stack| bottom < stack.range.start) {
        memory.map(Region::zeroed(bottom..stack.range.start, stack.permissions));
    }
}

/// The stack while it is being filled.
struct Stack<'a> {
    memory: &'a mut Memory,
    pointer: u64,
    /// As on Linux, arguments may take a quarter of the stack.
    floor: u64,
}

impl<'a> Stack<'a> {
    fn new(port: &Port, execute: bool, memory: &'a mut Memory) -> Self {
        let top = port.address_end;
        let permissions = Permissions { execute, ..Permissions::READ_WRITE };
        memory.map(Region::zeroed(top - STACK_SIZE..top, permissions));
        Self { memory, pointer: top - port.word_size as u64, floor: top - STACK_SIZE / 4 }
    }

    fn push(&mut self, bytes: &[u8]) -> Result<u64> {
        self.pointer = self.pointer.saturating_sub(bytes.len() as u64);
        ensure!(self.pointer >= self.floor, "the arguments and environment are too long");
        let written = self.memory.write(self.pointer, bytes);
        written.map_err(|_| anyhow!("the memory limit is too small to start a program"))?;
        Ok(self.pointer)
    }

    /// Pads so that the stack is aligned once `length` more bytes are on it.
    fn align(&mut self, length: u64) {
        self.pointer -= self.pointer.wrapping_sub(length) % STACK_ALIGNMENT;
    }
}
