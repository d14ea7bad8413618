//! Setting a machine up.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use sim_core::exec::Limits;
use sim_core::model::{Frequency, Size};
use sim_host::linux::{Launch, Streams};
use sim_loader::{Elf, plain, printable};

use super::aarch64::AArch64;
use super::call::{self, Call};
use super::firmware::Firmware;
use super::hexagon::{Hexagon, refuse_standalone};
use super::linux::Linux;
use super::regions::{self, Choice};
use super::target::Target;
use super::{Calls, Machine, PROGRESS_INTERVAL};
use crate::cpu::Processor;
use crate::{Board, Cpu, program};

const DEFAULT_MEMORY: u64 = 8 << 30;
/// The most that the timing memo may take. A small memory limit lowers it.
const MEMO_SIZE: u64 = 48 << 20;

/// What every target is started with.
pub(super) struct Setup {
    pub launch: Launch,
    pub clock: Frequency,
    /// The most that the guest's pages may take.
    pub memory: u64,
    /// The size of the timing memo, if there is timing.
    pub memo_size: Option<usize>,
    /// Whether to warn of suspect code.
    pub check: bool,
    /// What child processes may take, all together.
    pub limits: Limits,
}

/// Describes a [`Machine`]. By default the guest is timed, has the environment and the standard
/// streams of this process, and may use 8 GiB.
#[derive(Debug)]
#[must_use]
pub struct Builder {
    pub(super) program: PathBuf,
    call: Option<Call>,
    /// Stays set when building has taken the call.
    is_call: bool,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    pub(super) sysroot: Option<PathBuf>,
    isolate: bool,
    /// The most instructions that start-up code or a constructor may take before a call.
    pub(crate) patience: u64,
    streams: Streams,
    cpu: Option<Cpu>,
    pub(super) board: Option<Board>,
    clock: Option<Frequency>,
    vector_length: Option<u32>,
    timing: bool,
    busy_threads: bool,
    check: bool,
    functions: Vec<String>,
    regions: Vec<String>,
    ignore_markers: bool,
    is_reported: bool,
    limits: Limits,
    memory: u64,
}

impl Builder {
    pub(super) fn new(program: PathBuf) -> Self {
        Self {
            arguments: vec![program.clone().into()],
            program,
            call: None,
            is_call: false,
            environment: std::env::vars_os().collect(),
            sysroot: None,
            isolate: false,
            patience: 50_000_000,
            streams: Streams::default(),
            cpu: None,
            board: None,
            clock: None,
            vector_length: None,
            timing: true,
            busy_threads: false,
            check: false,
            functions: Vec::new(),
            regions: Vec::new(),
            ignore_markers: false,
            is_reported: true,
            limits: Limits { pause: PROGRESS_INTERVAL, ..Limits::NONE },
            memory: DEFAULT_MEMORY,
        }
    }

    /// Sets `argv[0]`. Otherwise it is the program's path.
    pub fn arg0(mut self, name: impl AsRef<OsStr>) -> Self {
        self.arguments[0] = name.as_ref().to_owned();
        self
    }

    /// Adds arguments, after `argv[0]`.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Sets a variable of the guest's environment.
    pub fn env(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.set_variable(key.as_ref(), value.as_ref());
        self
    }

    pub(super) fn set_variable(&mut self, key: &OsStr, value: &OsStr) {
        self.environment.retain(|(other, _)| other != key);
        self.environment.push((key.to_owned(), value.to_owned()));
    }

    /// Empties the guest's environment.
    pub fn clear_env(mut self) -> Self {
        self.environment.clear();
        self
    }

    /// Sets the folder in which the guest's absolute paths are tried first.
    pub fn sysroot(self, folder: impl Into<PathBuf>) -> Self {
        Self { sysroot: Some(folder.into()), ..self }
    }

    /// Gives the guest only its standard streams and a read-only sysroot.
    pub fn isolate(self, isolate: bool) -> Self {
        Self { isolate, ..self }
    }

    /// Sets the guest's standard input.
    pub fn stdin(mut self, file: impl Into<OwnedFd>) -> Self {
        self.streams.input = Some(file.into());
        self
    }

    /// Sets the guest's standard output.
    pub fn stdout(mut self, file: impl Into<OwnedFd>) -> Self {
        self.streams.output = Some(file.into());
        self
    }

    /// Sets the guest's standard error.
    pub fn stderr(mut self, file: impl Into<OwnedFd>) -> Self {
        self.streams.error = Some(file.into());
        self
    }

    /// Chooses the CPU. Otherwise the ELF file decides.
    pub fn cpu(self, cpu: Cpu) -> Self {
        Self { cpu: Some(cpu), ..self }
    }

    /// Chooses the memory map of a Cortex-M. Otherwise it is Corstone-300's.
    pub fn board(self, board: Board) -> Self {
        Self { board: Some(board), ..self }
    }

    /// Sets the clock rate behind the guest's timers and the reported time.
    pub fn clock(self, clock: Frequency) -> Self {
        Self { clock: Some(clock), ..self }
    }

    /// Gives a CPU with SVE vectors of so many bits. See [`Cpu::with_vector_length`].
    pub fn vector_length(self, bits: u32) -> Self {
        Self { vector_length: Some(bits), ..self }
    }

    /// Turns timing on or off. Without it the guest's clocks advance one cycle per instruction.
    pub fn timing(self, timing: bool) -> Self {
        Self { timing, ..self }
    }

    /// Times a Hexagon program as if the core's other threads were all running. Otherwise it has
    /// the core to itself.
    pub fn busy_threads(self, busy_threads: bool) -> Self {
        Self { busy_threads, ..self }
    }

    /// [Warns](Machine::warnings), once for each place, of Cortex-M code that runs but is suspect.
    pub fn check(self, check: bool) -> Self {
        Self { check, ..self }
    }

    /// Reports only the time spent in calls of this function, and of any others that are added.
    pub fn function(mut self, name: impl Into<String>) -> Self {
        self.functions.push(name.into());
        self
    }

    /// Reports only the time spent in this region of `examples/sim_region.h`, and in any other
    /// regions and functions that are added.
    ///
    /// If none is added, the figures are for all the program's regions, if it has any. For a
    /// [`Call`] they are for those with a marker in its function.
    pub fn region(mut self, name: impl Into<String>) -> Self {
        self.regions.push(name.into());
        self
    }

    /// Heeds no markers but those of the regions that are [added](Self::region).
    pub fn ignore_markers(self, ignore_markers: bool) -> Self {
        Self { ignore_markers, ..self }
    }

    /// Says whether anybody will ask for the figures. If not, a program starts without the search
    /// of its symbols for markers. A [`Call`] needs the symbols anyway, and is not affected.
    pub(crate) fn reported(self, is_reported: bool) -> Self {
        Self { is_reported, ..self }
    }

    /// Stops the guest after exactly this many instructions.
    pub fn max_instructions(mut self, instructions: u64) -> Self {
        self.limits.instructions = instructions;
        self
    }

    /// Stops the guest with the first instruction that retires in this cycle or later.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.limits.cycles = cycles;
        self
    }

    /// Stops the guest when its pages would take more than this.
    pub fn max_memory(self, size: Size) -> Self {
        Self { memory: size.bytes(), ..self }
    }

    /// Times one call of a function instead of the whole program. The file may then also be a
    /// shared library, an object or an archive.
    pub fn call(self, call: Call) -> Self {
        Self { call: Some(call), is_call: true, ..self }
    }

    /// Loads the program. Under `{:#}` an error is one line that names the cause.
    ///
    /// For a [`Call`], it also runs the program's start-up code.
    pub fn build(mut self) -> Result<Machine> {
        if let Some(call) = self.call.take() {
            return call::build(self, call);
        }
        let elf = Elf::open(&self.program)?;
        let cpu = self.cpu_for(&elf)?;
        let target = self.start(&cpu, elf.into())?;
        self.machine(cpu, target)
    }

    /// The CPU that will run the file, if the other choices suit it.
    pub(super) fn cpu_for(&self, elf: &Elf) -> Result<Cpu> {
        let cpu = program::cpu_for(elf, self.cpu.clone())?;
        let cpu = self.vector_length.into_iter().try_fold(cpu, Cpu::with_vector_length)?;
        ensure!(
            !self.busy_threads || cpu.hexagon().is_some(),
            "--busy-threads is for Hexagon, and {} has one hardware thread",
            plain(cpu.name())
        );
        ensure!(
            self.board.is_none() || cpu.thumb().is_some(),
            "{}: is for {}, and a board is for Cortex-M",
            printable(&self.program),
            elf.architecture()
        );
        Ok(cpu)
    }

    fn setup(&self, cpu: &Cpu) -> Result<Setup> {
        let join = |(key, value): &(OsString, OsString)| [&**key, value].join(OsStr::new("="));
        let copy = |file: &Option<OwnedFd>| file.as_ref().map(OwnedFd::try_clone).transpose();
        let Streams { input, output, error } = &self.streams;
        let launch = Launch {
            arguments: self.arguments.clone(),
            environment: self.environment.iter().map(join).collect(),
            sysroot: self.sysroot.clone(),
            isolate: self.isolate,
            streams: Streams { input: copy(input)?, output: copy(output)?, error: copy(error)? },
        };
        let memo_size = self.timing.then_some((self.memory / 8).clamp(1 << 20, MEMO_SIZE) as usize);
        let clock = self.clock.unwrap_or(cpu.clock());
        Ok(Setup {
            launch,
            clock,
            memory: self.memory,
            memo_size,
            check: self.check,
            limits: self.limits,
        })
    }

    /// A target that is about to run a program.
    pub(super) fn start(&self, cpu: &Cpu, elf: Arc<Elf>) -> Result<Box<dyn Target>> {
        let (name, setup) = (cpu.name().to_owned(), self.setup(cpu)?);
        Ok(match cpu.processor.clone() {
            Processor::AArch64(processor) => {
                Box::new(Linux::start(AArch64 { name, processor, has_keys: true }, elf, setup)?)
            }
            Processor::Thumb(processor) => {
                let board = self.board.clone().unwrap_or_default().0;
                Box::new(Firmware::start(name, processor, board, elf, setup)?)
            }
            Processor::Hexagon(processor) => {
                refuse_standalone(&elf)?;
                let isa = Hexagon { name, processor, busy_threads: self.busy_threads };
                Box::new(Linux::start(isa, elf, setup)?)
            }
        })
    }

    /// A process of the linker's `objects`, or a board with nothing on it yet.
    pub(super) fn start_empty(&self, cpu: &Cpu, objects: &Arc<Elf>) -> Result<Box<dyn Target>> {
        let Processor::Thumb(processor) = cpu.processor.clone() else {
            return self.start(cpu, objects.clone());
        };
        let board = self.board.clone().unwrap_or_default().0;
        Ok(Box::new(Firmware::bare(cpu.name().to_owned(), processor, board, self.setup(cpu)?)))
    }

    /// The regions that are heeded unasked, if there are any.
    fn default_regions(&self, target: &dyn Target) -> Option<Choice> {
        let is_wanted = self.functions.is_empty()
            && self.regions.is_empty()
            && !self.ignore_markers
            && (self.is_reported || self.is_call);
        (is_wanted && regions::names(target.images()).next().is_some()).then_some(if self.is_call {
            Choice::OfCall
        } else {
            Choice::All
        })
    }

    pub(super) fn machine(self, cpu: Cpu, mut target: Box<dyn Target>) -> Result<Machine> {
        let is_narrowed = !self.functions.is_empty() || !self.regions.is_empty();
        let regions =
            self.default_regions(&*target).or(is_narrowed.then_some(Choice::Named(self.regions)));
        let calls = regions.map(|regions| Calls::new(self.functions, regions, &mut *target));
        Ok(Machine {
            clock: self.clock.unwrap_or(cpu.clock()),
            calls: calls.transpose()?,
            busy_threads: self.busy_threads,
            limits: self.limits,
            sysroot: self.sysroot,
            is_isolated: self.isolate,
            ..Machine::new(cpu, target)
        })
    }
}
