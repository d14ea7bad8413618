//! Paths that have retired while the memo rests, and wait to go through the pipeline together.
//!
//! A large program's micro-ops and charges do not fit in the host's caches. The wait gives the host
//! time to fetch them.

use arrayvec::ArrayVec;

use super::Path;
use super::block::TimedBlock;
use super::pipeline::Pipeline;

/// How many paths after a block is asked for it can be read, to ask for what it points to.
const LEAD: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Retired {
    pub path: Path,
    pub signature: u64,
    /// Where it led, if it ends with a branch.
    pub target: u64,
}

#[derive(Default)]
pub(super) struct Backlog(ArrayVec<Retired, { Self::CAPACITY }>);

impl Backlog {
    pub const CAPACITY: usize = 64;

    pub fn is_full(&self) -> bool {
        self.0.is_full()
    }

    #[inline(always)]
    pub fn push(&mut self, retired: Retired, blocks: &[TimedBlock]) {
        blocks[retired.path.block() as usize].prefetch_self();
        if let Some(earlier) = self.0.get(self.0.len().wrapping_sub(LEAD)) {
            blocks[earlier.path.block() as usize].prefetch(earlier.path, earlier.signature);
        }
        self.0.push(retired);
    }

    /// Runs and records them all. Gives their cycles.
    pub fn run(&mut self, blocks: &mut [TimedBlock], pipeline: &mut Pipeline) -> u64 {
        self.0
            .drain(..)
            .map(|it| blocks[it.path.block() as usize].run_and_record(pipeline, it))
            .sum()
    }
}

/// Asks the host for the cache line that `value` starts in.
#[inline(always)]
pub(super) fn prefetch<T>(_value: Option<&T>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(value) = _value {
        safe_arch::prefetch_t0(value);
    }
}
