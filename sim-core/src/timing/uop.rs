//! An instruction as the pipelines see it: one or more micro-ops, all of one shape.

use std::ops::Range;

use super::event::Events;

/// A register as timing tracks it. Each ISA numbers its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub(crate) u8);

impl Register {
    /// How many an ISA may have.
    pub const COUNT: u8 = 125;
    /// Read by a micro-op with sources to spare. Nothing writes it.
    pub(crate) const NO_SOURCE: Self = Self(126);
    /// Written by a micro-op with results to spare. Nothing reads it.
    pub(crate) const NO_RESULT: Self = Self(127);

    /// The ISA's register `number`, which is below [`Self::COUNT`].
    pub const fn new(number: u8) -> Self {
        assert!(number < Self::COUNT);
        Self(number)
    }

    /// The first number of a microcontroller's file of 32 words, and of its pairs and its fours.
    const WORDS: u8 = 64;
    const PAIRS: u8 = Self::WORDS + 32;
    const FOURS: u8 = Self::PAIRS + 16;

    /// In a microcontroller's file of 32 words, the register `number` among those of 1, 2 or 4
    /// `words`, which overlap. The ISA's own numbers must then be below 64.
    pub const fn of_file(words: u8, number: u8) -> Self {
        let first = match words {
            1 => Self::WORDS,
            2 => Self::PAIRS,
            _ => Self::FOURS,
        };
        Self(first + number % (32 / words))
    }

    /// The numbers that stand for it on a microcontroller, or on another core.
    pub(crate) fn tracked_as(self, has_parts: bool) -> Range<usize> {
        if has_parts { self.parts() } else { usize::from(self.0)..usize::from(self.0) + 1 }
    }

    /// Whether it is one of the ISA's.
    pub(crate) fn is_architectural(self) -> bool {
        self.0 < Self::COUNT
    }

    /// On a microcontroller, the numbers of the registers that it is made of.
    #[inline(always)]
    pub(crate) fn parts(self) -> Range<usize> {
        let (first, count) = match self.0 {
            Self::PAIRS..Self::FOURS => (Self::WORDS + 2 * (self.0 - Self::PAIRS), 2),
            Self::FOURS..Self::COUNT => (Self::WORDS + 4 * (self.0 - Self::FOURS), 4),
            number => (number, 1),
        };
        usize::from(first)..usize::from(first) + count
    }
}

/// Carries a time from one micro-op of an instruction to the next.
pub(crate) const SCRATCH: Register = Register(Register::COUNT);

/// What a pipeline must do for an instruction, beyond giving it operands and pipes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing.
    #[default]
    Plain,
    /// It reads memory.
    Load,
    /// It writes memory.
    Store,
    /// It reads memory and then writes it.
    Update,
    /// It asks for a line, and does not wait for it.
    Prefetch,
    /// It may branch.
    Branch,
    /// It decides whether the rest of its instruction happens, and comes first.
    Condition,
    /// It takes as long as its values need.
    Iterate,
    /// It waits for everything before it, and everything after it waits for it.
    Barrier,
}

impl Role {
    /// Whether it touches or prefetches data.
    pub fn is_access(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Update | Self::Prefetch)
    }
}

/// What serves an access or a branch on a VLIW core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// The scalar unit.
    Scalar,
    /// The vector unit, for one vector.
    Vector,
    /// The vector unit, for a gather or a scatter.
    Scattered,
    /// The vector unit, for a store that is complete only when all earlier ones are.
    Release,
    /// The engine that prefetches blocks into the second-level cache.
    Block,
    /// The loop hardware.
    Loop,
}

/// What a VLIW core's micro-op has beside its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bundled {
    /// `None` on any other core, and for a micro-op without an event.
    pub port: Option<Port>,
    /// A bit for each source that is a vector.
    pub vector_sources: u8,
    /// What [`Self::hint`] gives, or zero.
    pub hint: u8,
    // The rest is about the whole packet, and only its first micro-op has it.
    pub units: u16,
    pub instructions: u8,
    pub is_vector: bool,
    /// It lies across a boundary of fetching.
    pub straddles: bool,
}

impl Bundled {
    const NONE: Self = Self {
        port: None,
        vector_sources: 0,
        hint: 0,
        units: 0,
        instructions: 0,
        is_vector: false,
        straddles: false,
    };

    /// Marks the first or the second condition of a packet's branches.
    pub fn hint(is_second: bool, is_taken: bool) -> u8 {
        4 | u8::from(is_second) << 1 | u8::from(is_taken)
    }

    /// The tag that the predictor knows it by, given its packet's. The hint is the lowest bit.
    pub fn tag(self, tag: u32) -> u32 {
        if self.hint == 0 { tag } else { tag & !3 | u32::from(self.hint & 3) }
    }
}

/// A claim on any of a set of pipes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed)]
pub(crate) struct PipeUse {
    /// One bit for each pipe that will do. Zero claims nothing.
    pub mask: u32,
    /// How many cycles it takes of them in all.
    pub cycles: u8,
}

/// What a microcontroller's instruction does with vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vector {
    /// Nothing.
    #[default]
    None,
    /// It runs in beats, on every lane.
    Whole,
    /// It runs in beats, on the lanes that predication leaves.
    Predicable,
}

impl Vector {
    pub(crate) fn has_beats(self) -> bool {
        self != Self::None
    }
}

/// How an instruction goes through a microcontroller. The fields are the keys of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed)]
pub(crate) struct Pace {
    pub kinds: u16,
    /// A row of the schedule's table of them.
    pub delays: u8,
    pub cycles: u8,
    pub per_cycle: u8,
    pub taken: u8,
    /// All ones if there is none.
    pub loop_exit: u8,
    /// The most words that it accesses.
    pub words: u8,
    pub vector: Vector,
}

impl Pace {
    const PLAIN: Self = Self {
        kinds: 0,
        delays: 0,
        cycles: 1,
        per_cycle: 1,
        taken: 0,
        loop_exit: u8::MAX,
        words: 0,
        vector: Vector::None,
    };

    pub fn loop_exit(self) -> Option<u8> {
        Some(self.loop_exit).filter(|&cycles| cycles != u8::MAX)
    }
}

impl Default for Pace {
    fn default() -> Self {
        Self::PLAIN
    }
}

/// A micro-op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uop {
    /// What it takes of each dispatch limit, a byte for each.
    pub(crate) demand: u64,
    pub(crate) pipes: [PipeUse; 2],
    pub(crate) sources: [Register; 4],
    /// For each source, its row in the schedule's table of early reads.
    pub(crate) reads: [u8; 4],
    pub(crate) results: [Register; 2],
    pub(crate) latencies: [u8; 2],
    /// The column of its results in that table.
    pub(crate) bypass: u8,
    /// How many cycles after it issues, in order, it can still wait for its sources.
    pub(crate) skew: u8,
    /// The issue queue that it waits in.
    pub(crate) queue: u8,
    pub(crate) role: Role,
    /// Whether it is its instruction's first, which takes the entry in the reorder buffer.
    pub(crate) leads: bool,
    pub(crate) begins_group: bool,
    pub(crate) ends_group: bool,
    /// It fuses with the micro-op before it if this is that one's `offers`. Never zero.
    pub(crate) accepts: u16,
    /// A microcontroller fuses nothing, and its loop cache knows an instruction by this.
    pub(crate) offers: u16,
    pub(crate) pace: Pace,
    pub(crate) bundled: Bundled,

    // What follows is set when it is put in a block.
    /// Its instruction's place in the block.
    pub(crate) index: u8,
    /// Where its [`Events`] lie in the signature.
    pub(crate) shift: u8,
    pub(crate) mask: u16,
    /// Events that always hold.
    pub(crate) constant: u16,
}

impl Uop {
    /// An `accepts` that nothing offers.
    pub(crate) const NO_FUSION: u16 = u16::MAX;

    /// In `queue`: it may go to the next queue instead.
    pub(crate) const OR_TWIN: u8 = 8;
    /// In `queue`: it stays there for a while after its issue.
    pub(crate) const HELD: u8 = 16;

    /// A micro-op that costs nothing.
    pub(crate) const EMPTY: Self = Self {
        demand: 0,
        pipes: [PipeUse { mask: 0, cycles: 0 }; 2],
        sources: [Register::NO_SOURCE; 4],
        reads: [0; 4],
        results: [Register::NO_RESULT; 2],
        latencies: [0; 2],
        bypass: 0,
        skew: 0,
        queue: 0,
        role: Role::Plain,
        leads: false,
        begins_group: false,
        ends_group: false,
        accepts: Self::NO_FUSION,
        offers: 0,
        pace: Pace::PLAIN,
        bundled: Bundled::NONE,
        index: 0,
        shift: 0,
        mask: 0,
        constant: 0,
    };

    #[inline(always)]
    pub(super) fn events(&self, signature: u64) -> Events {
        Events((signature >> (self.shift % 64)) as u16 & self.mask | self.constant)
    }

    /// What it becomes as the second of a fused pair, which rides along with the first.
    pub(crate) fn fused(&self) -> Self {
        let Self { demand, pipes, latencies, leads, begins_group, accepts, .. } = Self::EMPTY;
        // In order, its wait for the first's result must hold nothing up.
        let skew = u8::MAX;
        Self { demand, pipes, latencies, leads, begins_group, accepts, skew, ..*self }
    }

    /// Whether it only carries results of the micro-op before it.
    pub(super) fn is_carrier(&self) -> bool {
        !self.leads && self.pipes[0].mask == 0 && self.latencies != [0; 2]
    }

    /// Whether it has only what nearly all micro-ops have.
    pub(super) fn is_ordinary(&self) -> bool {
        self.reads == [0; 4]
            && self.pipes[0].cycles <= 1
            && self.pipes[1] == PipeUse::default()
            && self.role != Role::Barrier
            && self.queue < Self::OR_TWIN
    }
}
