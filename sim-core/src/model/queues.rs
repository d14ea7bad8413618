//! The limits on dispatch, and the issue queues.

use super::pipes::Pipes;
use super::tables::{PipeLimit, PipeNames};
use super::{ModelError, Schedule, Source};

/// A pipeline counts in eight bytes. One is for the pipes that are in no queue.
pub(super) const MOST_QUEUES: usize = 7;
/// Here two are for the widths.
pub(super) const MOST_DISPATCH_LIMITS: usize = 6;

/// The pipes and the micro-ops of each limit, and after it those of its twin.
pub(super) fn resolve(
    limits: &[PipeLimit],
    most: usize,
    pipes: &Pipes,
    source: Source<'_>,
) -> Result<Vec<(u32, u8)>, ModelError> {
    let all = limits.iter().flat_map(|it| it.with_twin().map(|names| (names, it.uops)));
    if let Some((extra, _)) = all.clone().nth(most) {
        return Err(source.error_at(extra.span(), format!("there may be {most} of these")));
    }
    all.map(|(names, uops)| Ok((pipes.mask(names, source)?, uops.get() as u8))).collect()
}

impl PipeLimit {
    fn with_twin(&self) -> impl Iterator<Item = &PipeNames> + Clone {
        [&self.pipes].into_iter().chain(&self.twin)
    }
}

impl Schedule {
    /// Instructions, micro-ops, and then the model's own limits.
    pub(crate) fn dispatch_limits(&self) -> [u8; 8] {
        let widths = self.model().pipeline.widths().map(|it| it as u8);
        padded(widths.into_iter().chain(self.dispatch.iter().map(|limit| limit.1)))
    }

    /// The pipes of each queue.
    pub(crate) fn queue_pipes(&self) -> impl Iterator<Item = u32> {
        self.queues.iter().map(|queue| queue.0)
    }

    /// How long each queue keeps a micro-op after its issue.
    pub(crate) fn queue_holds(&self) -> impl Iterator<Item = u8> {
        let queues = self.model().pipeline.queues.iter();
        queues.flat_map(|it| it.with_twin().map(|_| it.hold.map_or(0, |hold| hold.get() as u8)))
    }

    /// The first of two twin queues that both have some of these pipes, if there are such.
    pub(super) fn twins_for(&self, pipes: u32) -> Option<usize> {
        let queues = self.model().pipeline.queues.iter();
        let has_twin =
            queues.flat_map(|queue| queue.with_twin().zip([queue.twin.is_some(), false]));
        let serves = |place: usize| self.queues[place].0 & pipes != 0;
        has_twin.enumerate().position(|(place, (_, has))| has && serves(place) && serves(place + 1))
    }

    /// The model's queues, and then one for the pipes that are in none.
    pub(crate) fn queue_sizes(&self) -> [u8; 8] {
        padded(self.queues.iter().map(|queue| queue.1))
    }
}

fn padded(mut limits: impl Iterator<Item = u8>) -> [u8; 8] {
    std::array::from_fn(|_| limits.next().unwrap_or(127))
}
