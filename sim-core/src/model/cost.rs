//! What an instruction costs, and the rules in the form in which they are applied to it.

use arrayvec::ArrayVec;

use crate::timing::{Pace, PipeUse};

pub(super) const MOST_SOURCES: usize = 8;
const MOST_RESULTS: usize = 8;
const MOST_PIPES: usize = 6;

/// What an instruction costs, once its predicates are resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub(super) uops: u8,
    /// On a VLIW core, these and `reads` are stages.
    pub(super) latencies: ArrayVec<u8, MOST_RESULTS>,
    pub(super) pipes: ArrayVec<PipeUse, MOST_PIPES>,
    pub(super) bypass: u8,
    pub(super) reads: [u8; MOST_SOURCES],
    pub(super) skew: u8,
    pub(super) begins_group: bool,
    pub(super) ends_group: bool,
    pub(super) queued: bool,
    pub(super) barrier: bool,
    pub(super) pace: Pace,
    pub(super) skips: bool,
    /// For reading and for writing.
    pub(super) implicit_stages: [u8; 2],
    /// The numbers, from 1, of the fusions that it can begin and end.
    pub(super) fusion: (u8, u8),
}

impl Cost {
    /// The micro-ops that it dispatches.
    pub fn uops(&self) -> u8 {
        self.uops
    }

    /// Whether it must be the first to issue in its cycle, and whether the last.
    pub fn group_limits(&self) -> (bool, bool) {
        (self.begins_group, self.ends_group)
    }

    /// The latency of its result `n`, in LLVM's order.
    pub fn latency(&self, n: usize) -> u8 {
        self.latencies.get(n).or(self.latencies.last()).copied().unwrap_or(1)
    }

    /// The row of early reads for the source at a place. On a VLIW core, the stage that reads it.
    pub fn read(&self, place: u8) -> u8 {
        self.reads.get(usize::from(place)).map_or(0, |it| *it)
    }
}

/// A rule whose names have been looked up.
#[derive(Clone, Debug, Default)]
pub(super) struct Compiled {
    /// The predicates that must hold, and those that must not.
    pub required: u64,
    pub forbidden: u64,
    pub uops: Option<u8>,
    pub latencies: Option<ArrayVec<u8, MOST_RESULTS>>,
    pub pipes: Option<ArrayVec<PipeUse, MOST_PIPES>>,
    pub bypass: Option<u8>,
    pub reads: Option<[u8; MOST_SOURCES]>,
    pub skew: Option<u8>,
    pub begins_group: Option<bool>,
    pub ends_group: Option<bool>,
    pub queued: Option<bool>,
    pub barrier: Option<bool>,
    pub cycles: Option<u8>,
    pub per_cycle: Option<u8>,
    pub kinds: Option<u16>,
    pub delays: Option<u8>,
    pub taken: Option<u8>,
    pub loop_exit: Option<u8>,
    pub skips: Option<bool>,
    pub implicit_stages: Option<[u8; 2]>,
}

impl Compiled {
    pub fn holds(&self, predicate: &impl Fn(usize) -> bool) -> bool {
        let mut tested = self.required | self.forbidden;
        while tested != 0 {
            let n = tested.trailing_zeros();
            if predicate(n as usize) != (self.required >> n & 1 != 0) {
                return false;
            }
            tested &= tested - 1;
        }
        true
    }

    pub fn apply(&self, cost: &mut Cost) {
        fn replace<T: Clone>(field: &mut T, new: &Option<T>) {
            if let Some(new) = new {
                field.clone_from(new);
            }
        }
        replace(&mut cost.uops, &self.uops);
        replace(&mut cost.latencies, &self.latencies);
        replace(&mut cost.pipes, &self.pipes);
        replace(&mut cost.bypass, &self.bypass);
        replace(&mut cost.reads, &self.reads);
        replace(&mut cost.skew, &self.skew);
        replace(&mut cost.begins_group, &self.begins_group);
        replace(&mut cost.ends_group, &self.ends_group);
        replace(&mut cost.queued, &self.queued);
        replace(&mut cost.barrier, &self.barrier);
        replace(&mut cost.pace.cycles, &self.cycles);
        replace(&mut cost.pace.per_cycle, &self.per_cycle);
        cost.pace.kinds = self.kinds.unwrap_or(cost.pace.kinds);
        replace(&mut cost.pace.delays, &self.delays);
        replace(&mut cost.pace.taken, &self.taken);
        replace(&mut cost.pace.loop_exit, &self.loop_exit);
        replace(&mut cost.skips, &self.skips);
        replace(&mut cost.implicit_stages, &self.implicit_stages);
    }
}

/// The rules that are about one opcode. Finding them is slow, so keep them.
#[derive(Clone, Debug)]
pub struct OpcodeRules {
    pub(super) measured: Vec<u16>,
    pub(super) corrections: Vec<u16>,
    pub(super) fusion: (u8, u8),
}

impl OpcodeRules {
    /// Whether the table or a correction has anything to say. If not, the default cost is used.
    pub fn is_known(&self) -> bool {
        !self.measured.is_empty() || !self.corrections.is_empty()
    }
}
