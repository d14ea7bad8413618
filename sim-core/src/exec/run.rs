//! The run loop: finds and links blocks, counts instructions, and stops exactly at limits.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::blocks::{Blocks, Key};
use super::builder::Builder;
use super::dispatch::{Context, Pause};
use super::{Cpu, Decoder};
use crate::calls::Calls;
use crate::memory::{Memory, MemoryFault, WatchHit};
use crate::timing::{self, BlockCosts, Front, Path, Timing};

/// The most instructions in a block.
pub(super) const LONGEST_BLOCK: usize = 64;

/// How many instructions run between visits to the run loop. Unoptimised handlers do not jump to
/// each other but call, so there it also bounds the stack.
const SLICE: u64 = if cfg!(debug_assertions) { 256 } else { 4096 };

/// The fewest instructions in a sample.
const SAMPLE: u64 = 2048;

/// The most that decoded blocks may take, in bytes. A small memory limit lowers it.
const BLOCK_CACHE_SIZE: u64 = 1 << 30;

/// Where a run must stop. Counts are totals since the core was made.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Stop when this many instructions have retired, with the rest of the last one's packet.
    pub instructions: u64,
    /// Stop at the first instruction boundary at or after this cycle.
    pub cycles: u64,
    /// Stop at a convenient place soon after this many instructions.
    pub pause: u64,
}

impl Limits {
    /// Run until something happens.
    pub const NONE: Self = Self { instructions: u64::MAX, cycles: u64::MAX, pause: u64::MAX };
}

/// Why a run returned. It can always go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop<T> {
    /// [`Limits::instructions`] was reached.
    InstructionLimit,
    /// [`Limits::cycles`] was reached.
    CycleLimit,
    /// [`Limits::pause`] was reached.
    Paused,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// The next instruction would touch a watchpoint. If the ISA has packets, the last one did.
    Watchpoint(WatchHit),
    /// The next instruction faults. It has changed nothing.
    Fault(MemoryFault),
    /// An instruction trapped.
    Trap {
        /// What it asks for.
        trap: T,
        /// Its address. The program counter is past it if it is a service, and on it if not.
        address: u64,
    },
}

/// Everything that a core's future depends on.
pub struct Snapshot<C: Cpu> {
    cpu: C,
    memory: Memory,
    timing: Option<timing::State<C::Front>>,
    calls: Option<Box<Calls>>,
    pc: u64,
    packets: u64,
    members: u64,
}

impl<C: Cpu> Snapshot<C> {
    /// The memory as it was.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }
}

type TimingOf<D> = Timing<<<D as Decoder>::Cpu as Cpu>::Front>;

/// One simulated core, with its memory.
pub struct Core<D: Decoder> {
    pub(super) decoder: D,
    pub(super) context: Box<Context<D::Cpu>>,
    pub(super) blocks: Blocks<D::Cpu>,
    /// Where functions start and end, while calls are followed.
    pub(super) borders: BTreeSet<u64>,
    pub(super) breakpoints: FxHashSet<u64>,
    /// The breakpoint at the program counter has been reported.
    reported: bool,
    /// When a watchpoint last stopped an instruction, which may then go past it.
    passing: Option<u64>,
    longest_block: usize,
    /// A location.
    pc: u64,
    /// The location at which the interpreter was last started.
    pub(super) entered: u64,
    /// What recording was last set to, which a core without timing has no other note of.
    pub(super) is_recording: bool,
    packets: u64,
    /// When a sample next ends or may start, in packets.
    next_turn: u64,
}

impl<D: Decoder> Core<D> {
    /// A core that will start at the location `pc`. Without `timing`, an instruction takes one cycle.
    pub fn new(
        decoder: D,
        cpu: D::Cpu,
        pc: u64,
        memory: Memory,
        timing: Option<TimingOf<D>>,
    ) -> Self {
        let capacity = (memory.limit() / 8).clamp(1 << 20, BLOCK_CACHE_SIZE);
        Self {
            decoder,
            context: Context::new(cpu, memory, timing),
            blocks: Blocks::new(capacity as usize),
            borders: BTreeSet::new(),
            breakpoints: FxHashSet::default(),
            reported: false,
            passing: None,
            longest_block: LONGEST_BLOCK,
            pc,
            entered: pc,
            is_recording: true,
            packets: 0,
            next_turn: 0,
        }
    }

    /// The registers.
    pub fn cpu(&mut self) -> &mut D::Cpu {
        &mut self.context.cpu
    }

    /// The memory. What is done through this costs no cycles.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.context.memory
    }

    /// The caches, predictor and pipeline, with what they have counted.
    pub fn timing(&mut self) -> Option<&mut TimingOf<D>> {
        self.context.timing.as_mut()
    }

    /// Whether there is timing.
    pub fn is_timed(&self) -> bool {
        self.context.timing.is_some()
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> u64 {
        D::Cpu::address_of(self.pc)
    }

    /// Its location.
    pub fn location(&self) -> u64 {
        self.pc
    }

    /// Makes the core go on from `location`.
    pub fn set_location(&mut self, location: u64) {
        self.reported &= D::Cpu::address_of(location) == self.pc();
        if D::Cpu::address_of(location) != self.pc()
            && let Some(timing) = self.timing()
        {
            timing.redirect();
        }
        self.pc = location;
    }

    /// The decoder.
    pub fn decoder(&mut self) -> &mut D {
        &mut self.decoder
    }

    /// How many instructions have retired.
    pub fn instructions(&self) -> u64 {
        if D::Cpu::MOST_MEMBERS > 1 { self.context.members } else { self.packets }
    }

    /// How many packets have retired. Without packets, that is the instructions.
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// The cycle in which the last of them retired.
    pub fn cycles(&self) -> u64 {
        self.context.timing.as_ref().map_or(self.packets, Timing::cycles)
    }

    /// Makes runs stop before the instruction at `address`.
    pub fn add_breakpoint(&mut self, address: u64) {
        if self.breakpoints.insert(address) {
            self.blocks.invalidate_page(address);
        }
    }

    /// Lets runs go past `address` again.
    pub fn remove_breakpoint(&mut self, address: u64) {
        self.breakpoints.remove(&address);
    }

    /// Cuts blocks after at most `instructions`. That changes only the simulator's speed.
    pub fn limit_block_length(&mut self, instructions: usize) {
        self.longest_block = instructions.clamp(1, LONGEST_BLOCK);
        self.blocks.clear(&mut self.context);
    }

    /// Saves the whole state. Memory is shared until it is written.
    pub fn snapshot(&mut self) -> Snapshot<D::Cpu> {
        Snapshot {
            cpu: self.context.cpu.clone(),
            memory: self.context.memory.snapshot(),
            timing: self.timing().map(Timing::snapshot),
            calls: self.context.calls.clone(),
            pc: self.pc,
            packets: self.packets,
            members: self.context.members,
        }
    }

    /// Goes back to a snapshot of this core. Breakpoints and watchpoints stay as they are.
    pub fn restore(&mut self, snapshot: &mut Snapshot<D::Cpu>) {
        self.blocks.clear(&mut self.context);
        if let (Some(timing), Some(state)) = (self.timing(), &snapshot.timing) {
            timing.restore(state.clone());
        }
        let context = &mut *self.context;
        let old = std::mem::replace(&mut context.memory, snapshot.memory.snapshot());
        context.memory.watches = old.watches;
        context.calls.clone_from(&snapshot.calls);
        (context.cpu, context.members) = (snapshot.cpu.clone(), snapshot.members);
        (self.pc, self.packets) = (snapshot.pc, snapshot.packets);
        (self.reported, self.passing) = (false, None);
    }

    /// Runs until there is a reason to stop.
    pub fn run(&mut self, limits: Limits) -> Stop<<D::Cpu as Cpu>::Trap> {
        loop {
            if self.instructions() >= limits.instructions {
                return Stop::InstructionLimit;
            }
            if self.cycles() >= limits.cycles {
                return Stop::CycleLimit;
            }
            if self.instructions() >= limits.pause {
                return Stop::Paused;
            }
            let at_breakpoint = self.breakpoints.contains(&self.pc());
            if at_breakpoint && !std::mem::replace(&mut self.reported, true) {
                return Stop::Breakpoint;
            }

            // A slice overruns its fuel by less than a block.
            let mut headroom = self.headroom(limits);
            // A packet cannot be run again after its first access without the caches noticing.
            let stops_before = D::Cpu::MOST_MEMBERS == 1 && self.passing != Some(self.packets);
            let watches = &mut self.context.memory.watches;
            watches.refuse = stops_before;
            if !stops_before && !watches.is_empty() {
                headroom = 1;
            }
            let fuel = headroom.saturating_sub(self.longest_block as u64).min(SLICE);
            let (number, single) = match self.block_within(headroom, limits.cycles) {
                Ok(found) => found,
                Err(fault) => return Stop::Fault(fault),
            };
            let code = &self.blocks.get(number).code;
            if !single && !at_breakpoint {
                self.context.resolve_link(self.pc, code);
            }
            if let Some(timing) = &mut self.context.timing {
                timing.front().fetch(D::Cpu::address_of(self.pc), 0);
                timing.watch(limits.cycles);
                if self.packets >= self.next_turn {
                    self.next_turn = self.packets + SAMPLE;
                    timing.turn_sample();
                }
            }
            self.entered = self.pc;
            self.context.dry_at = self.packets + fuel;
            let (retired, pause) = self.context.interpret(code, fuel as isize);
            self.packets += retired;
            self.reported = false;
            self.context.tell_masked();
            if let Some(timing) = &mut self.context.timing {
                timing.count_masked(self.context.cpu.take_masked_bytes());
                timing.adapt(retired);
            }

            let hit = self.context.memory.watches.hit.take();
            match pause {
                Pause::Fault(before, _) if stops_before && let Some(hit) = hit => {
                    self.stop_before(before);
                    (self.reported, self.passing) = (true, Some(self.packets));
                    return Stop::Watchpoint(hit);
                }
                Pause::Between => self.pc = self.context.link_target(),
                Pause::CodeChanged(before) => self.stop_after(before.extended()),
                Pause::Fault(before, fault) => {
                    self.stop_before(before);
                    return Stop::Fault(fault);
                }
                Pause::Trap { before, trap, retires } => {
                    let address = D::Cpu::address_of(self.location_after(before));
                    if retires {
                        self.stop_after(before.extended())
                    } else {
                        self.stop_before(before)
                    }
                    return Stop::Trap { trap, address };
                }
            }
            if let Some(hit) = hit.filter(|_| D::Cpu::MOST_MEMBERS > 1) {
                return Stop::Watchpoint(hit);
            }
        }
    }

    /// How many instructions can retire before a limit is reached. Timing watches its own cycles.
    fn headroom(&self, limits: Limits) -> u64 {
        let cycles = if self.is_timed() { u64::MAX } else { limits.cycles };
        let packets = (limits.instructions - self.instructions()) / D::Cpu::MOST_MEMBERS;
        packets.min(cycles - self.packets)
    }

    fn location_after(&self, path: Path) -> u64 {
        self.blocks.get(path.block()).locations[path.len()]
    }

    /// Retires a path that ends in the middle of its block.
    fn stop_after(&mut self, path: Path) {
        self.pc = self.location_after(path);
        self.packets += path.len() as u64;
        self.context.count_members(path);
        if let Some(timing) = self.timing() {
            timing.retire_part(path);
        }
    }

    /// Retires a path, and undoes whatever the instruction after it has done.
    fn stop_before(&mut self, path: Path) {
        self.stop_after(path);
        self.decoder.roll_back(&mut self.context.cpu, &mut self.context.memory, self.pc);
    }

    /// The block at the program counter, or a single step if it has more than `headroom`
    /// instructions or could reach the cycle `limit`. Says which.
    fn block_within(&mut self, headroom: u64, limit: u64) -> Result<(u32, bool), MemoryFault> {
        if headroom > 1 {
            let number = self.block(Key { location: self.pc, single: false })?;
            let is_soon_over = self.timing().is_none_or(|timing| timing.ends_before(number, limit));
            if self.blocks.get(number).locations.len() as u64 - 1 <= headroom && is_soon_over {
                return Ok((number, false));
            }
        }
        Ok((self.block(Key { location: self.pc, single: true })?, true))
    }

    fn block(&mut self, key: Key) -> Result<u32, MemoryFault> {
        for page in self.context.memory.take_stale_code() {
            self.blocks.invalidate_page(page);
        }
        if let Some(number) = self.blocks.find(key) {
            return Ok(number);
        }
        if self.blocks.is_full() {
            self.blocks.clear(&mut self.context);
        }
        let mut costs = BlockCosts::new::<D::Cpu>(self.blocks.next_number(), self.is_timed());
        let builder = Builder {
            decoder: &mut self.decoder,
            memory: &mut self.context.memory,
            front: self.context.timing.as_mut().map(|timing| &*timing.front()),
            breakpoints: &self.breakpoints,
            borders: self.context.calls.is_some().then_some(&self.borders),
            longest: if key.single { 1 } else { self.longest_block },
        };
        let block = builder.build(key.location, &mut costs)?;
        self.context.note_members(&block.members);
        let extra = self.timing().map_or(0, |timing| timing.add_block(costs));
        Ok(self.blocks.insert(key, block, extra))
    }
}
