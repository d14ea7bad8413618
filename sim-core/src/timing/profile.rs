//! Where the cycles went. Every cycle is charged to one instruction and one cause.

use std::ops::{AddAssign, Range};

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};
use rustc_hash::FxHashMap;

use super::{Port, Role, Uop, Vector};

/// Why a cycle passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Instructions were issuing as fast as the core's width and its taken branches allow.
    Issue,
    /// An instruction waited for the result of another.
    Dependency,
    /// An instruction waited for a busy pipe.
    Pipe,
    /// The core recovered from a mispredicted branch.
    Mispredict,
    /// Code came from beyond the first-level cache.
    InstructionMiss,
    /// Data came from beyond the first-level cache.
    DataMiss,
    /// A load waited for an earlier store to the same bytes.
    StoreForwarding,
    /// An access was split in two at an alignment boundary.
    Unaligned,
    /// A barrier or a system call drained the pipeline.
    Barrier,
    /// The core entered or left an exception handler.
    Exception,
    /// Fetching lost time to a branch that was not mispredicted.
    TakenBranch,
    /// Code or data came from slow memory that no cache serves.
    WaitState,
    /// Accesses waited for each other at a bank of memory.
    BankConflict,
    /// A packet waited for a vector that it reads in an early stage.
    EarlyRead,
}

impl Cause {
    /// How many there are.
    pub const COUNT: usize = Self::ALL.len();

    /// Every cause, in the order of their numbers.
    pub const ALL: [Self; 14] = [
        Self::Issue,
        Self::Dependency,
        Self::Pipe,
        Self::Mispredict,
        Self::InstructionMiss,
        Self::DataMiss,
        Self::StoreForwarding,
        Self::Unaligned,
        Self::Barrier,
        Self::Exception,
        Self::TakenBranch,
        Self::WaitState,
        Self::BankConflict,
        Self::EarlyRead,
    ];
}

/// What some instructions cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// How many retired.
    pub executions: u64,
    /// If they are packets, the instructions in them.
    pub members: u64,
    /// Their cycles, indexed by [`Cause`].
    pub cycles: [u64; Cause::COUNT],
}

impl Tally {
    /// The cycles of all causes.
    pub fn total(&self) -> u64 {
        self.cycles.iter().sum()
    }
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        self.executions += other.executions;
        self.members += other.members;
        for (ours, theirs) in self.cycles.iter_mut().zip(other.cycles) {
            *ours += theirs;
        }
    }
}

/// How often things happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    /// Instructions that touched or prefetched data.
    pub data_accesses: u64,
    /// Instructions that go past the first-level cache to the second, which are not among those.
    pub outer_accesses: u64,
    /// Branch instructions.
    pub branches: u64,
    /// Branches that were mispredicted.
    pub mispredictions: u64,
    /// Lines of code that were not in the first-level cache.
    pub l1i_misses: u64,
    /// Lines of data that were not in the first-level cache.
    pub l1d_misses: u64,
    /// Those of them that only a store wanted.
    pub l1d_store_misses: u64,
    /// Lines that were not in the second-level cache either.
    pub l2_misses: u64,
    /// Lines that were in no cache.
    pub memory_reads: u64,
    /// First-level misses that a prefetcher had foreseen.
    pub prefetched: u64,
    /// Instructions that run in beats.
    pub vector_instructions: u64,
    /// Those whose first beats ran beside the last of the one before.
    pub overlapped: u64,
    /// Those that predication applies to.
    pub predicable: u64,
    /// The bytes of their vectors that it masked.
    pub masked_bytes: u64,
    /// Packets that use the vector unit.
    pub vector_packets: u64,
    /// The packets that took each slot and resource, as the ISA numbers them.
    pub units: [u64; 16],
}

impl Counters {
    pub(super) fn count(&mut self, uop: &Uop, executions: u64) {
        self.vector_instructions += u64::from(uop.pace.vector.has_beats()) * executions;
        self.predicable += u64::from(uop.pace.vector == Vector::Predicable) * executions;
        self.vector_packets += u64::from(uop.bundled.is_vector) * executions;
        for (unit, count) in self.units.iter_mut().enumerate() {
            *count += u64::from(uop.bundled.units >> unit & 1) * executions;
        }
        match (uop.role, uop.bundled.port) {
            (_, Some(Port::Block | Port::Loop)) => {}
            (Role::Store, Some(_)) | (_, Some(Port::Vector | Port::Scattered)) => {
                self.outer_accesses += executions
            }
            (Role::Branch, _) => self.branches += executions,
            (role, _) => self.data_accesses += u64::from(role.is_access()) * executions,
        }
    }
}

/// How execution leaves an instruction for another than the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Flow {
    /// A branch to this address, or the end of a hardware loop.
    To(u64),
    /// A jump to an address from a register.
    Indirect,
    /// A call.
    Call,
    /// A return.
    Return,
}

/// The charges and counts of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// What each instruction cost, by address.
    pub instructions: FxHashMap<u64, Tally>,
    /// How often execution left the instruction at an address in each way.
    pub flows: FxHashMap<(u64, Flow), u64>,
    /// Counts of events.
    pub counters: Counters,
}

impl Profile {
    /// What has been added since it was `earlier`.
    pub fn since(&self, earlier: &Self) -> Self {
        fn less<T: Pod>(mut later: T, earlier: &T) -> T {
            let counts: &mut [u64] = cast_slice_mut(bytes_of_mut(&mut later));
            for (count, before) in counts.iter_mut().zip(cast_slice(bytes_of(earlier))) {
                *count = count.saturating_sub(*before);
            }
            later
        }
        let instructions = self.instructions.iter().map(|(&address, &tally)| {
            (address, earlier.instructions.get(&address).map_or(tally, |it| less(tally, it)))
        });
        let flows = self.flows.iter().map(|(&way, &count)| {
            (way, earlier.flows.get(&way).map_or(count, |it| less(count, it)))
        });
        Self {
            instructions: instructions.collect(),
            flows: flows.filter(|&(_, count)| count > 0).collect(),
            counters: less(self.counters, &earlier.counters),
        }
    }
}

/// What a pipeline says of an instruction for a timeline, in its own time.
pub(super) enum Mark {
    Dispatch(u64),
    Execute(Range<u64>),
    /// A micro-op that takes no pipe has its result.
    Finish(u64),
    Wait(Cause, Range<u64>),
    /// When the source that is tracked under this number would let it issue.
    Source(usize, u64),
    /// Its condition failed.
    Skip,
}

/// The charges of the instructions of a block.
///
/// Each cause has its own row, so that the rare ones stay out of the host's cache. A last row
/// counts overlaps.
#[derive(Default)]
pub(super) struct Ledger {
    cycles: Vec<u64>,
    instructions: usize,
    /// Each with its instruction, if anyone wants them.
    marks: Option<Vec<(u8, Mark)>>,
}

impl Ledger {
    pub const ROWS: usize = Cause::COUNT + 1;
    const OVERLAPS: u8 = Cause::COUNT as u8;

    /// One that keeps marks too.
    pub fn marking() -> Self {
        Self { marks: Some(Vec::new()), ..Self::default() }
    }

    #[inline(always)]
    pub fn is_marking(&self) -> bool {
        self.marks.is_some()
    }

    #[inline(always)]
    pub fn mark(&mut self, index: u8, mark: Mark) {
        if let Some(marks) = &mut self.marks {
            std::hint::cold_path();
            marks.push((index, mark));
        }
    }

    /// Marks the execution of a micro-op. Those that only carry results say when it ends.
    #[inline(always)]
    pub fn mark_execution(&mut self, uop: &Uop, times: Range<u64>) {
        if self.is_marking() {
            let mark =
                if uop.is_carrier() { Mark::Finish(times.end) } else { Mark::Execute(times) };
            self.mark(uop.index, mark);
        }
    }

    pub fn take_marks(&mut self) -> impl Iterator<Item = (u8, Mark)> {
        self.marks.iter_mut().flat_map(|marks| marks.drain(..))
    }

    pub fn is_empty(&self) -> bool {
        self.instructions == 0
    }

    pub fn reset(&mut self, instructions: usize) {
        self.cycles.clear();
        self.cycles.resize(instructions * Self::ROWS, 0);
        self.instructions = instructions;
    }

    #[inline(always)]
    pub fn charge(&mut self, index: u8, cause: Cause, cycles: u64) {
        self.add(index, cause as u8, cycles);
    }

    /// Notes that a vector instruction ran beside the one before it.
    pub fn count_overlap(&mut self, index: u8) {
        self.add(index, Self::OVERLAPS, 1);
    }

    #[inline(always)]
    pub fn add(&mut self, index: u8, row: u8, count: u64) {
        self.cycles[usize::from(row) * self.instructions + usize::from(index)] += count;
    }

    pub fn overlaps(&self) -> u64 {
        self.cycles[usize::from(Self::OVERLAPS) * self.instructions..].iter().sum()
    }

    #[inline(always)]
    pub fn first_of(&self, cause: Cause) -> Option<&u64> {
        self.cycles.get(cause as usize * self.instructions)
    }

    pub fn get(&self, index: usize, cause: Cause) -> u64 {
        self.cycles[cause as usize * self.instructions + index]
    }

    /// Calls `visit` with the instruction, the row and the count of each entry that is not zero.
    pub fn for_each(&self, mut visit: impl FnMut(u8, u8, u64)) {
        for (counts, row) in self.cycles.chunks_exact(self.instructions).zip(0..) {
            for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count != 0) {
                visit(index as u8, row, count);
            }
        }
    }
}
