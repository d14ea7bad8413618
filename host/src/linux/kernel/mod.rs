//! The kernel: what it keeps, and how it decides on its next order.

mod delivery;
mod exit;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use sim_core::memory::Memory;
use sim_loader::{Architecture, Elf};

use super::calls::{SavedModes, Unfinished};
use super::exec::{self, Program, Startup};
use super::fs::mapping::{self, SharedMappings};
use super::fs::{FileSystem, Inodes, RecordLocks, shared_memory};
use super::images::Images;
use super::limits::{self, Limits, RLIMIT_STACK};
use super::random::Random;
use super::tasks::{Change, Event, Tasks};
use super::{Abi, Ending, Entry, FIRST_ID, Id, Image, Launch, Order, Signal, SpaceId, Start};
use crate::warnings::Warnings;

/// What the threads of a process share, and no other process can see.
#[derive(Clone)]
pub(super) struct Process {
    pub files: FileSystem,
    pub limits: Limits,
    /// The most memory that was resident at any system call, in bytes.
    pub peak_resident: u64,
}

/// What the kernel keeps for an address space, other than its memory.
#[derive(Clone, Default)]
pub(super) struct Space {
    /// From the start of the heap to the program break.
    pub heap: Range<u64>,
    pub images: Images,
    pub startup: Startup,
    pub shared_mappings: SharedMappings,
    /// How many regions it had after its latest system call.
    pub region_count: usize,
    /// The commands of `membarrier` that its program has given.
    pub barrier_commands: u32,
}

/// A thread that waits.
#[derive(Clone, Debug)]
pub struct Sleeper {
    /// Its id.
    pub id: Id,
    /// That of its process.
    pub process: Id,
    /// Where its registers are.
    pub space: SpaceId,
    /// The name of its system call. `None` if it has been stopped by a signal.
    pub call: Option<&'static str>,
}

/// All the processes of a run.
pub struct Kernel {
    pub(super) abi: Abi,
    pub(super) architecture: Architecture,
    pub(super) tasks: Tasks,
    /// A system call takes out its own process and space while it lasts.
    pub(super) processes: BTreeMap<Id, Box<Process>>,
    pub(super) spaces: BTreeMap<SpaceId, Box<Space>>,
    pub(super) inodes: Inodes,
    pub(super) record_locks: RecordLocks,
    pub(super) random: Random,
    pub(super) warnings: Warnings,
    pub(super) saved_modes: Option<SavedModes>,
    /// The process group that terminals have in their foreground.
    pub(super) foreground: Id,
    /// What has been decided and not yet handed out.
    pub(super) orders: VecDeque<Order>,
    /// How many processes the first and its descendants have started.
    pub(super) children: u64,
    /// Who is on a core. The thread may be waiting, or have ended.
    on_core: (SpaceId, Option<Id>),
    /// Another space has run since that one last did.
    is_stale: bool,
    last_space: SpaceId,
    /// The names of threads of the first process that have ended.
    past_names: BTreeMap<Id, Vec<u8>>,
    /// What the first process has exited with, while its children go on.
    status: Option<u8>,
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if let Some(modes) = &self.saved_modes {
            modes.restore();
        }
    }
}

impl Kernel {
    /// Loads the first process into an empty address space. Its thread is on the core.
    pub fn boot(
        elf: Arc<Elf>,
        launch: Launch,
        abi: &Abi,
        memory: &mut Memory,
    ) -> Result<(Self, Start)> {
        let Launch { arguments, environment, sysroot, isolate, streams } = launch;
        let (mut inodes, mut random, mut space) = <(Inodes, Random, Space)>::default();
        let files = FileSystem::new(elf.path(), sysroot.as_deref(), isolate, streams, &mut inodes)?;
        // The path is on the stack too. Like `argv[0]`, it must not tell builds apart that are compared.
        let path = arguments.first().map_or(elf.path().into(), Into::into);
        let program = Program { path, elf, arguments, environment };
        let start = program.load(abi, &files, &mut random, &mut space, memory)?;
        let process = Process { files, limits: limits::initial(), peak_resident: 0 };
        let kernel = Self {
            abi: *abi,
            architecture: program.elf.architecture(),
            tasks: Tasks::new(program.name()),
            processes: [(FIRST_ID, process.into())].into(),
            spaces: [(SpaceId::FIRST, space.into())].into(),
            inodes,
            record_locks: RecordLocks::default(),
            random,
            warnings: Warnings::default(),
            saved_modes: None,
            foreground: FIRST_ID,
            orders: VecDeque::new(),
            children: 0,
            on_core: (SpaceId::FIRST, Some(FIRST_ID)),
            is_stale: false,
            last_space: SpaceId::FIRST,
            past_names: BTreeMap::new(),
            status: None,
        };
        Ok((kernel, start))
    }

    /// Gives the next order. The thread on the core has run until the simulated time `now`, and has
    /// the stack pointer `sp` and this `memory`.
    pub fn enter(&mut self, entry: Entry, now: Duration, sp: u64, memory: &mut Memory) -> Order {
        if let Some(id) = self.on_core.1.filter(|_| entry != Entry::Continue) {
            self.tasks.run_now(id);
            self.tasks.advance(now);
            match entry {
                Entry::Continue => {}
                Entry::SystemCall { number, arguments } => {
                    let request = self.abi.port.request(number, arguments);
                    self.tasks.thread(id).call = Some(Unfinished::new(request, self.now()));
                }
                Entry::TurnOver => self.tasks.end_turn(),
                Entry::Exception(exception) => self.raise(id, exception),
                Entry::HandlerReturned { mask, stack } => self.leave_handler(id, mask, stack, sp),
                Entry::BadFrame(delivery) => self.refuse_frame(id, delivery),
            }
        }
        loop {
            if let Some(order) = self.orders.pop_front() {
                return order;
            }
            self.tasks.catch_up();
            match self.tasks.running().or_else(|| self.tasks.run_next()) {
                _ if self.is_over() => self.finish(),
                Some(id) if self.on_core.1 == Some(id) => self.resume(id, sp, memory),
                Some(id) => self.switch_to(id, memory),
                None if self.tasks.idle() => self.orders.push_back(Order::Idle),
                None if self.status.is_some() => self.finish(),
                None => self.orders.push_back(Order::End(Ending::Deadlock)),
            }
        }
    }

    fn switch_to(&mut self, id: Id, memory: &Memory) {
        let (old, new) = (self.on_core.0, self.tasks.thread(id).space);
        if old != new {
            self.flush(memory);
            self.is_stale = true;
            if old != SpaceId::FIRST && self.tasks.threads.values().all(|it| it.space != old) {
                self.spaces.remove(&old);
            }
        }
        self.on_core = (new, Some(id));
        self.orders.push_back(Order::Switch(new, id));
    }

    /// Takes the running thread one step nearer to running its own code.
    fn resume(&mut self, id: Id, sp: u64, memory: &mut Memory) {
        if std::mem::take(&mut self.is_stale) {
            mapping::refresh(memory);
            if shared_memory::update(memory).is_err()
                || shared_memory::footprint(memory) > memory.limit()
            {
                return self.orders.push_back(Order::End(Ending::OutOfMemory));
            }
        }
        let thread = self.tasks.thread(id);
        let process = thread.process;
        if let Some(address) = thread.set_id.take() {
            // Linux too ignores a bad address here.
            memory.write(address, &id.to_le_bytes()).ok();
        }
        if let Some(program) = thread.program.take() {
            self.replace_program(process, &program, memory);
        } else if thread.host_program.is_some() {
            self.tend_host_program(id, memory);
        } else if self.tasks.groups[&process].is_stopped {
            self.tasks.suspend(Event::None.into());
        } else if let Some(call) = self.tasks.thread(id).call.take() {
            self.attempt(id, call, sp, memory);
        } else if !self.act_on_signal(id, sp, memory) {
            self.orders.push_back(Order::Run(self.turn(id)));
        }
    }

    /// Finishes an `execve`. It is too late for it to fail, so the process dies if it must.
    fn replace_program(&mut self, process: Id, program: &Program, memory: &mut Memory) {
        memory.unmap(0..self.abi.port.address_end);
        let Process { files, limits, .. } = &*self.processes[&process];
        let stack_size = limits[RLIMIT_STACK].soft;
        let space = self.spaces.entry(self.on_core.0).or_default();
        if program.load(&self.abi, files, &mut self.random, space, memory).is_err() {
            return self.end_process(process, Change::Killed(Signal::SEGV), memory);
        }
        exec::grow_stack(stack_size, self.abi.port, memory);
    }

    pub(super) fn fresh_space(&mut self) -> SpaceId {
        self.last_space.0 += 1;
        self.last_space
    }

    /// The simulated time since the start, with all that has been slept.
    pub fn now(&self) -> Duration {
        self.tasks.now()
    }

    /// The warnings since the last time. Each is given once in a run, and their number is bounded.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.warnings.take().to_vec()
    }

    /// Adds to the warnings.
    pub fn warn(&mut self, warning: String) {
        self.warnings.once(warning);
    }

    /// The program, its interpreter, and each library whose code the guest has mapped, in that
    /// order. The list only grows; where ranges overlap, the later image has replaced the earlier.
    pub fn images(&self, space: SpaceId) -> &[Image] {
        self.spaces.get(&space).map_or(&[], |space| space.images.all())
    }

    /// Maps a file that the first process did not ask for. It must not overlap what is there.
    pub fn load(&mut self, image: Image, memory: &mut Memory) -> Result<()> {
        exec::map(&image, self.abi.port, memory)?;
        self.spaces.entry(SpaceId::FIRST).or_default().images.add(image);
        Ok(())
    }

    /// The auxiliary vector of the first process.
    pub fn auxiliary_vector(&self) -> &[u8] {
        &self.spaces[&SpaceId::FIRST].startup.auxiliary
    }

    /// How many child processes have been started, by any process.
    pub fn children(&self) -> u64 {
        self.children
    }

    /// The name of a thread that is alive, or that belonged to the first process.
    pub fn thread_name(&self, id: Id) -> String {
        let name = self.tasks.threads.get(&id).map(|it| &it.name).or(self.past_names.get(&id));
        name.map(|name| String::from_utf8_lossy(name).into()).unwrap_or_default()
    }

    /// Every thread, after [`Ending::Deadlock`].
    pub fn sleepers(&self) -> impl Iterator<Item = Sleeper> {
        self.tasks.threads.iter().map(|(&id, thread)| {
            let is_stopped = self.tasks.groups[&thread.process].is_stopped;
            let call =
                thread.call.as_ref().filter(|_| !is_stopped).and_then(|call| call.request.name);
            Sleeper { id, process: thread.process, space: thread.space, call }
        })
    }

    /// Writes what the guest has stored in shared mappings to their files.
    ///
    /// The end of a process does this itself. Call it when a run stops otherwise.
    pub fn flush(&self, memory: &Memory) {
        // As with the kernel's own write-back, there is nobody left to tell of a failure.
        mapping::write_back(memory, 0..u64::MAX).ok();
    }
}
