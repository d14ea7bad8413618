//! Timing, in two stages.
//!
//! The [`Front`] (caches, prefetcher, predictors, store forwarding) sees addresses and knows no
//! time. It sums up a *path* through a block as a *signature*. The pipeline sees paths and
//! signatures, and knows no address. So a pipeline state, a path and a signature fix the cycles and
//! the next state, and that step is memoised exactly.
//!
//! Cycles depend on the stream of retired instructions alone, never on where blocks were cut.

mod backlog;
mod block;
mod event;
mod excerpt;
mod front;
mod memo;
mod path;
mod pipeline;
mod profile;
mod states;
mod taps;
mod uop;

use backlog::{Backlog, Retired};
use block::TimedBlock;
pub(crate) use block::{BlockCosts, EventKind};
pub use excerpt::{Excerpt, Passage, Wait};
pub use front::{Front, Hierarchy, Touch, TouchKind, WriteThrough, Zone, Zoned};
use memo::Memo;
pub(crate) use path::{Path, Site};
use pipeline::Pipeline;
use profile::Ledger;
pub use profile::{Cause, Counters, Flow, Profile, Tally};
use taps::Taps;
pub(crate) use uop::{Bundled, Pace, PipeUse, SCRATCH};
pub use uop::{Port, Register, Role, Uop, Vector};

use crate::model::Schedule;

/// Everything that future cycles and figures depend on.
#[derive(Clone)]
pub(crate) struct State<F> {
    front: F,
    /// Out of date while the memo knows the state.
    pipeline: Pipeline,
    cycles: u64,
    profile: Profile,
}

/// The timing of one core.
pub struct Timing<F> {
    memo: Memo,
    state: State<F>,
    blocks: Vec<TimedBlock>,
    backlog: Backlog,
    /// The charges of a path that is not recorded.
    scratch: Ledger,
    slowest_instruction: u64,
    /// The most cycles that any of the blocks can take.
    slowest_block: u64,
    /// From this cycle on, a block may not be entered without a look at its own bound.
    deadline: u64,
    /// There are none until someone listens.
    taps: Option<Box<Taps>>,
}

impl<F: Front> Timing<F> {
    /// A core with an empty pipeline. The memo takes up to about `memo_size`
    /// bytes; with none, every path goes through the pipeline.
    pub fn new(front: F, schedule: &Schedule, memo_size: usize) -> Self {
        Self {
            memo: Memo::new(memo_size),
            slowest_instruction: schedule.slowest_instruction(),
            slowest_block: 0,
            deadline: u64::MAX,
            taps: None,
            state: State {
                pipeline: Pipeline::new(schedule, front.waits()),
                front,
                cycles: 0,
                profile: Profile::default(),
            },
            blocks: Vec::new(),
            backlog: Backlog::default(),
            scratch: Ledger::default(),
        }
    }

    /// Leaves a VLIW core's thread only its share, as if the others were all running. Nothing may
    /// have retired yet.
    pub fn with_busy_threads(mut self) -> Self {
        if let Pipeline::Vliw(pipeline) = &mut self.state.pipeline {
            pipeline.share_with_busy_threads();
        }
        self
    }

    /// The cycle in which the last instruction retired.
    pub fn cycles(&self) -> u64 {
        self.state.cycles
    }

    /// Turns the profile on or off. It starts on, and has no bearing on cycles.
    pub fn set_recording(&mut self, recording: bool) {
        self.close_taps(false);
        self.memo.set_recording(recording);
        self.state.front.report().is_paused = !recording;
        self.open_taps();
    }

    /// Whether the profile is on.
    pub fn is_recording(&self) -> bool {
        self.memo.is_recording()
    }

    /// Starts afresh to keep excerpts from all over what is recorded.
    pub fn start_sampling(&mut self) {
        self.taps().sample();
        self.open_taps();
    }

    /// The excerpts since [`Self::start_sampling`]. There are a few hundred at most.
    pub fn samples(&self) -> &[Excerpt] {
        self.taps.as_ref().map_or(&[], |taps| taps.samples())
    }

    /// Gives all that has been recorded since this was last called with `goes_on` set.
    pub fn take_excerpts(&mut self, goes_on: bool) -> Vec<Excerpt> {
        let excerpts = self.taps().take_stream(goes_on);
        self.open_taps();
        excerpts
    }

    fn taps(&mut self) -> &mut Taps {
        self.taps.get_or_insert_with(|| Taps::new(&self.state.pipeline).into())
    }

    fn close_taps(&mut self, streams_on: bool) {
        if let Some(taps) = &mut self.taps {
            taps.close(self.state.cycles, self.memo.is_recording(), streams_on);
        }
    }

    fn open_taps(&mut self) {
        let Some(taps) = &mut self.taps else { return };
        if self.memo.is_recording() && taps.is_due() {
            self.memo.bring_up_to_date(&mut self.state.pipeline);
            taps.open(&self.state.pipeline, self.state.cycles);
        }
        self.memo.set_diverted(taps.growing().next().is_some());
    }

    /// What has been recorded so far.
    pub fn profile(&mut self) -> &Profile {
        self.settle();
        &self.state.profile
    }

    /// Lets cycles pass in which nothing issues, and charges them to the instruction at `address`.
    pub(crate) fn stall(&mut self, address: u64, cause: Cause, cycles: u64) {
        self.state.cycles += cycles;
        if self.memo.is_recording() {
            let tally = self.state.profile.instructions.entry(address).or_default();
            tally.cycles[cause as usize] += cycles;
        }
        for excerpt in self.taps.iter_mut().flat_map(|taps| taps.growing()) {
            excerpt.add_stall(address, cause, cycles);
        }
    }

    /// Drops what is owed for fetching an instruction that will not be the next after all.
    pub(crate) fn redirect(&mut self) {
        self.state.front.report().signature = 0;
    }

    /// Whether all of a block surely retires before the cycle `limit`.
    pub(crate) fn ends_before(&self, block: u32, limit: u64) -> bool {
        self.state.cycles.saturating_add(self.blocks[block as usize].most_cycles) < limit
    }

    /// Makes [`Self::is_near_limit`] watch for the cycle `limit`, until a block is added.
    pub(crate) fn watch(&mut self, limit: u64) {
        self.deadline = limit.saturating_sub(self.slowest_block);
    }

    /// Whether some block could reach the limit.
    #[inline(always)]
    pub(crate) fn is_near_limit(&self) -> bool {
        self.state.cycles >= self.deadline
    }

    /// Hears that predication has masked so many more bytes of vectors.
    pub(crate) fn count_masked(&mut self, bytes: u64) {
        if self.memo.is_recording() {
            self.state.profile.counters.masked_bytes += bytes;
        }
    }

    /// The first stage.
    #[inline(always)]
    pub fn front(&mut self) -> &mut F {
        &mut self.state.front
    }

    /// Retires a path if the memo has it at hand.
    #[inline(always)]
    pub(crate) fn try_retire(&mut self, path: Path) -> bool {
        let Some(cycles) = self.memo.try_follow(path, self.state.front.report().signature) else {
            return false;
        };
        self.state.cycles += cycles;
        self.state.front.report().signature = 0;
        true
    }

    /// Retires a path, which leads to the address `target` if it ends with a branch.
    #[inline(never)]
    pub(crate) fn retire(&mut self, path: Path, target: u64) {
        if self.memo.is_diverted() {
            return self.retire_aloud(path, target);
        }
        let signature = std::mem::take(&mut self.state.front.report().signature);
        if let Some(cycles) = self.memo.follow(path, signature) {
            self.state.cycles += cycles;
            return;
        }
        let retired = Retired { path, signature, target };
        if !self.memo.is_active() && self.memo.is_recording() {
            self.backlog.push(retired, &self.blocks);
            let most_owed = Backlog::CAPACITY as u64 * self.slowest_block;
            if self.backlog.is_full() || self.state.cycles + most_owed >= self.deadline {
                self.catch_up();
            }
        } else {
            self.work_out(retired);
        }
    }

    /// Brings the cycles up to date, which they need not be while handlers run.
    #[inline(never)]
    pub(crate) fn catch_up(&mut self) {
        self.state.cycles += self.backlog.run(&mut self.blocks, &mut self.state.pipeline);
    }

    #[inline(never)]
    fn work_out(&mut self, retired: Retired) {
        let (Retired { path, signature, .. }, pipeline) = (retired, &mut self.state.pipeline);
        let block = &mut self.blocks[path.block() as usize];
        self.memo.bring_up_to_date(pipeline);
        let cycles = if self.memo.is_recording() {
            block.run_and_record(pipeline, retired)
        } else {
            self.scratch.reset(path.len());
            block.run(pipeline, path, signature, &mut self.scratch)
        };
        self.state.cycles += cycles;
        if self.memo.is_active() {
            self.memo.learn(path, signature, cycles, pipeline);
            if self.memo.is_full() {
                self.clear_memo();
            }
        }
    }

    #[cold]
    fn retire_aloud(&mut self, path: Path, target: u64) {
        let (script, signature) =
            (&self.blocks[path.block() as usize].script, self.state.front.report().signature);
        for excerpt in self.taps.iter_mut().flat_map(|taps| taps.growing()) {
            excerpt.add_path(script, path, signature);
        }
        self.memo.set_diverted(false);
        self.retire(path, target);
        self.memo.set_diverted(true);
    }

    /// Retires a path that stops in the middle of its block.
    pub(crate) fn retire_part(&mut self, path: Path) {
        if path.len() > 0 {
            // The next instruction may have been fetched already. That stays owed.
            let block = &self.blocks[path.block() as usize];
            let owed = block.fetch_event_after(path, self.state.front.report().signature);
            self.retire(path, 0);
            self.catch_up();
            self.state.front.report().signature = owed;
        } else {
            // The first instruction may have got as far as its condition.
            self.state.front.report().signature &= u64::from(event::Events::FETCH);
        }
    }

    /// Chooses between the memo and the pipeline, now that more instructions have retired.
    pub(crate) fn adapt(&mut self, instructions: u64) {
        self.catch_up();
        self.memo.adapt(instructions, &mut self.state.pipeline);
    }

    /// Ends the sample, and starts another if one is due. No path may be under way.
    pub(crate) fn turn_sample(&mut self) {
        self.close_taps(true);
        self.open_taps();
    }

    /// Takes on the next block. Gives the bytes that it may come to need.
    pub(crate) fn add_block(&mut self, costs: BlockCosts) -> usize {
        let block = costs.finish(&self.state.pipeline, self.slowest_instruction);
        self.slowest_block = self.slowest_block.max(block.most_cycles);
        let size = block.size();
        self.blocks.push(block);
        size
    }

    pub(crate) fn forget_blocks(&mut self) {
        self.settle();
        self.clear_memo();
        self.blocks.clear();
        self.slowest_block = 0;
    }

    pub(crate) fn snapshot(&mut self) -> State<F> {
        self.settle();
        self.memo.bring_up_to_date(&mut self.state.pipeline);
        self.state.clone()
    }

    /// The blocks must have been forgotten first.
    pub(crate) fn restore(&mut self, state: State<F>) {
        self.close_taps(false);
        self.state = state;
        self.memo.clear(&self.state.pipeline);
        self.memo.set_recording(!self.state.front.report().is_paused);
        self.open_taps();
    }

    fn clear_memo(&mut self) {
        self.memo.pay_out(&mut self.blocks, &self.state.pipeline);
        self.memo.bring_up_to_date(&mut self.state.pipeline);
        self.memo.clear(&self.state.pipeline);
    }

    /// Moves every count into the profile.
    fn settle(&mut self) {
        self.memo.pay_out(&mut self.blocks, &self.state.pipeline);
        for block in &mut self.blocks {
            block.pay_out(&mut self.state.profile);
        }
        self.state.front.report().pay_out(&mut self.state.profile.counters);
    }
}
