//! The memo: `(pipeline state, path, signature) → (cycles, next state)`.
//!
//! States are saved relative to the pipeline's own clock and interned. An edge keeps a hit count, so
//! a profile costs one increment; its charges are worked out again when someone asks. Where states
//! seldom repeat, learning costs more than it saves, and the memo rests while the pipeline runs
//! directly. Either way the cycles are the same.

use super::Path;
use super::block::TimedBlock;
use super::pipeline::Pipeline;
use super::profile::Ledger;
use super::states::States;

/// Set in a state's number while nothing is recorded, which gives those paths edges of their own.
const UNRECORDED: u32 = 1 << 31;
/// Set in it while someone listens to the paths. No edge has it, so none is followed inline.
const DIVERTED: u32 = 1 << 30;
const FLAGS: u32 = UNRECORDED | DIVERTED;
/// The state while the memo rests. No edge starts from it.
const RESTING: u32 = DIVERTED - 1;

const FIRST_SLOTS: usize = 1 << 10;

/// What learning an edge costs, in instructions run directly.
const COST_OF_A_MISS: i64 = 80;
/// The most that the memo may lose before it rests.
const MOST_CREDIT: i64 = 3_000_000;
/// The credit with which it tries again, and the rest that this must pay for.
const RETRY_CREDIT: i64 = 100_000;
const REST: i64 = 16 * RETRY_CREDIT;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Edge {
    /// The state and the path. No path is zero, so zero marks a free slot.
    key: u64,
    signature: u64,
    /// How often it was followed since it was learnt or last paid out.
    hits: u64,
    next: u32,
    cycles: u32,
}

pub(super) struct Memo {
    state: u32,
    /// How far a hash is shifted down to give a slot. While the memo rests that leaves one bit, so
    /// that looking in vain stays in the host's cache.
    shift: u32,
    /// Open addressing with linear probing, at most half full.
    edges: Box<[Edge]>,
    edge_count: usize,
    states: States,
    /// The state that the pipeline itself was left in.
    loaded: u32,
    capacity: usize,
    /// Instructions saved, less the cost of misses. While resting, the rest that is left, negated.
    credit: i64,
}

impl Memo {
    pub fn new(capacity: usize) -> Self {
        Self {
            state: RESTING,
            shift: u64::BITS - 1,
            edges: vec![Edge::default(); FIRST_SLOTS].into(),
            edge_count: 0,
            states: States::default(),
            loaded: RESTING,
            // The names of states must stay below the flags.
            capacity: capacity.min(RESTING as usize / 2),
            credit: if capacity == 0 { i64::MIN } else { MOST_CREDIT },
        }
    }

    pub fn is_active(&self) -> bool {
        self.number() != RESTING
    }

    pub fn is_recording(&self) -> bool {
        self.state & UNRECORDED == 0
    }

    pub fn set_recording(&mut self, recording: bool) {
        self.state = self.state & !UNRECORDED | if recording { 0 } else { UNRECORDED };
    }

    pub fn is_diverted(&self) -> bool {
        self.state & DIVERTED != 0
    }

    pub fn set_diverted(&mut self, diverted: bool) {
        self.state = self.state & !DIVERTED | if diverted { DIVERTED } else { 0 };
    }

    pub fn is_full(&self) -> bool {
        let edges = size_of_val(&self.edges[..]) << u32::from(self.is_crowded());
        edges + self.states.size() > self.capacity
    }

    fn is_crowded(&self) -> bool {
        self.edge_count * 2 > self.edges.len()
    }

    /// Follows an edge if it is in its home slot. Gives its cycles.
    #[inline(always)]
    pub fn try_follow(&mut self, path: Path, signature: u64) -> Option<u64> {
        let key = self.key(path);
        let edge = self.edges.get_mut(self.home(key, signature))?;
        if edge.key != key || edge.signature != signature {
            return None;
        }
        edge.hits += 1;
        self.state = edge.next;
        Some(edge.cycles.into())
    }

    /// Follows an edge wherever it is, and moves it to its home slot for the next time.
    #[inline]
    pub fn follow(&mut self, path: Path, signature: u64) -> Option<u64> {
        if !self.is_active() {
            return None;
        }
        let key = self.key(path);
        let slot = self.find(key, signature);
        if self.edges[slot].key == 0 {
            return None;
        }
        self.edges.swap(self.home(key, signature), slot);
        self.try_follow(path, signature)
    }

    /// Adds the edge that the pipeline has just worked out, and follows it.
    pub fn learn(&mut self, path: Path, signature: u64, cycles: u64, pipeline: &Pipeline) {
        let key = self.key(path);
        self.adopt(pipeline);
        self.credit -= COST_OF_A_MISS;

        // A model's latencies are bounded, which keeps a path far below 2^32 cycles.
        self.place(Edge { key, signature, hits: 0, next: self.state, cycles: cycles as u32 });
        self.edge_count += 1;
        if self.is_crowded() && !self.is_full() {
            let empty = vec![Edge::default(); self.edges.len() * 2];
            let edges = std::mem::replace(&mut self.edges, empty.into());
            self.fit_shift();
            edges.iter().filter(|edge| edge.key != 0).for_each(|&edge| self.place(edge));
        }
    }

    /// Puts the pipeline in the state that the memo has reached.
    pub fn bring_up_to_date(&mut self, pipeline: &mut Pipeline) {
        if self.is_active() && self.loaded != self.number() {
            self.loaded = self.number();
            self.states.load(self.loaded, pipeline);
        }
    }

    /// Rests or wakes, now that more instructions have retired.
    pub fn adapt(&mut self, instructions: u64, pipeline: &mut Pipeline) {
        self.credit = (self.credit + instructions as i64).min(MOST_CREDIT);
        if self.is_active() && self.credit < 0 {
            self.bring_up_to_date(pipeline);
            self.set_number(RESTING);
            self.credit = -REST;
        } else if !self.is_active() && self.credit >= 0 {
            self.adopt(pipeline);
            self.credit = self.credit.max(RETRY_CREDIT);
        }
    }

    /// Charges the blocks for the hits. That takes each edge through a copy of `pipeline` again,
    /// which is cheaper than keeping charges for the many that are never followed.
    pub fn pay_out(&mut self, blocks: &mut [TimedBlock], pipeline: &Pipeline) {
        let (mut copy, mut charges) = (None, Ledger::default());
        for edge in self.edges.iter_mut().filter(|edge| edge.hits != 0) {
            let hits = std::mem::take(&mut edge.hits);
            let (state, path) = ((edge.key >> 32) as u32, Path::from_bits(edge.key as u32));
            if state & UNRECORDED != 0 {
                continue;
            }
            let (pipeline, block) =
                (copy.get_or_insert_with(|| pipeline.clone()), &mut blocks[path.block() as usize]);
            self.states.load(state, pipeline);
            charges.reset(path.len());
            block.run(pipeline, path, edge.signature, &mut charges);
            let ledger = block.record(path, hits);
            charges.for_each(|index, row, count| ledger.add(index, row, count * hits));
        }
    }

    /// Forgets everything, and goes on from the state of `pipeline`.
    pub fn clear(&mut self, pipeline: &Pipeline) {
        if self.is_full() && size_of_val(&self.edges[..]) <= self.capacity / 2 {
            // It would only grow as large again.
            self.edges.fill(Edge::default());
        } else {
            self.edges = vec![Edge::default(); FIRST_SLOTS].into();
        }
        self.edge_count = 0;
        self.states.clear();
        if self.is_active() {
            self.adopt(pipeline);
        }
    }

    fn number(&self) -> u32 {
        self.state & !FLAGS
    }

    fn set_number(&mut self, number: u32) {
        self.state = self.state & FLAGS | number;
        self.fit_shift();
    }

    fn fit_shift(&mut self) {
        self.shift = u64::BITS - if self.is_active() { self.edges.len().ilog2() } else { 1 };
    }

    #[inline(always)]
    fn key(&self, path: Path) -> u64 {
        u64::from(self.state) << 32 | u64::from(path.bits())
    }

    /// Makes the pipeline's state the current one.
    fn adopt(&mut self, pipeline: &Pipeline) {
        self.loaded = self.states.intern(pipeline);
        self.set_number(self.loaded);
    }

    #[inline(always)]
    fn home(&self, key: u64, signature: u64) -> usize {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed = key ^ signature.wrapping_mul(MULTIPLIER);
        mixed.wrapping_mul(MULTIPLIER).wrapping_shr(self.shift) as usize
    }

    /// The slot that holds an edge, or else the free one where it belongs.
    fn find(&self, key: u64, signature: u64) -> usize {
        let mut slot = self.home(key, signature);
        loop {
            let edge = &self.edges[slot];
            if edge.key == 0 || (edge.key == key && edge.signature == signature) {
                return slot;
            }
            slot = (slot + 1) & (self.edges.len() - 1);
        }
    }

    fn place(&mut self, edge: Edge) {
        self.edges[self.find(edge.key, edge.signature)] = edge;
    }
}
