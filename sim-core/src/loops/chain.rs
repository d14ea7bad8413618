//! The dependencies on a loop's usual path, and the longest cycle of them.

use std::ops::Range;

use crate::model::{PipelineKind, Schedule};
use crate::timing::Uop;

/// How many steps are run to find the longest cycle, as far as the limits on passes allow.
const EFFORT: usize = 1 << 18;
const FEWEST_PASSES: usize = 6;
const MOST_PASSES: usize = 128;

/// Instructions of which each waits for the one before, and the first for an earlier pass's last.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// What it takes for each pass.
    pub cycles: f64,
    /// Their places among the loop's members.
    pub members: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Edge {
    /// The step that makes the value. It is of the pass before, unless it comes earlier.
    from: usize,
    cycles: i64,
}

/// What the pipeline times as one: a micro-op, or on some cores a whole instruction or packet.
struct Step {
    member: usize,
    uops: Range<usize>,
    edges: Vec<Edge>,
}

/// Who wrote a register last.
#[derive(Clone, Copy)]
struct Writer {
    step: usize,
    latency: i64,
    bypass: u8,
}

pub(super) struct Dependencies(Vec<Step>);

impl Dependencies {
    /// `path` has each instruction's place among the members, and its micro-ops.
    pub fn new<'a>(schedule: &Schedule, path: impl Iterator<Item = (usize, &'a [Uop])>) -> Self {
        let kind = schedule.model().kind();
        let (mut uops, mut steps) = (Vec::new(), Vec::new());
        for (member, own) in path {
            let is_whole = matches!(kind, PipelineKind::Microcontroller | PipelineKind::Vliw);
            for part in own.chunks(if is_whole { usize::MAX } else { 1 }) {
                let range = uops.len()..uops.len() + part.len();
                steps.push(Step { member, uops: range, edges: Vec::new() });
                uops.extend_from_slice(part);
            }
        }
        let (early_reads, has_parts) =
            (schedule.early_reads(), kind == PipelineKind::Microcontroller);
        let mut writers: [Option<Writer>; 256] = [None; 256];
        // The second time round, the writers of the pass before are known.
        for place in (0..steps.len()).chain(0..steps.len()) {
            let (step, mut edges) = (&uops[steps[place].uops.clone()], Vec::new());
            for (source, read) in step.iter().flat_map(|it| it.sources.into_iter().zip(it.reads)) {
                for (word, part) in source.tracked_as(has_parts).enumerate() {
                    let Some(Writer { step: from, latency, bypass }) = writers[part] else {
                        continue;
                    };
                    let cycles = match kind {
                        PipelineKind::Vliw => (latency - i64::from(read)).max(1),
                        _ => {
                            latency - i64::from(early_reads.advance(read, bypass)) - word as i64 / 2
                        }
                    };
                    edges.push(Edge { from, cycles });
                }
            }
            steps[place].edges = edges;
            let held = i64::from(step[0].pace.cycles) - 1;
            for uop in step {
                for (result, latency) in uop.results.into_iter().zip(uop.latencies) {
                    for (word, part) in result.tracked_as(has_parts).enumerate() {
                        let latency = held + i64::from(latency) + word as i64 / 2;
                        writers[part] = Some(Writer { step: place, latency, bypass: uop.bypass });
                    }
                }
            }
        }
        Self(steps)
    }

    /// The member whose result `member` most likely waits for, and the cycles that it takes.
    pub fn producer(&self, member: usize) -> Option<(usize, u64)> {
        let count = self.0.len();
        let steps = self.0.iter().enumerate().filter(|(_, step)| step.member == member);
        let edges = steps.flat_map(|(place, step)| step.edges.iter().map(move |it| (place, *it)));
        let is_inside = |&(place, edge): &(usize, Edge)| {
            edge.from < place && self.0[edge.from].member == member
        };
        // Two steps take about a cycle.
        let lateness = |&(place, edge): &(usize, Edge)| {
            2 * edge.cycles - ((place + count - edge.from - 1) % count) as i64
        };
        let (_, edge) = edges.filter(|it| !is_inside(it)).max_by_key(lateness)?;
        Some((self.0[edge.from].member, edge.cycles.max(0) as u64))
    }

    /// Runs passes on a core with no other limit, and follows the waits back from the last to end.
    pub fn longest_cycle(&self) -> Option<Chain> {
        let count = self.0.len();
        let passes = (EFFORT / count.max(1)).clamp(FEWEST_PASSES, MOST_PASSES);
        // For each step of each pass: when it starts, and what it waited for.
        let mut starts: Vec<(i64, Option<usize>)> = Vec::new();
        for at in 0..passes * count {
            let wait = |edge: &Edge| {
                let from = at.checked_sub((at + count - edge.from - 1) % count + 1)?;
                Some((starts[from].0 + edge.cycles, Some(from)))
            };
            let latest = self.0[at % count].edges.iter().filter_map(wait).max();
            starts.push(latest.unwrap_or_default());
        }
        let growth = |&at: &usize| starts[at].0 - starts[at - passes / 2 * count].0;
        let last = ((passes - 1) * count..passes * count).max_by_key(growth)?;
        let (mut trail, mut seen) = (Vec::new(), vec![None; count]);
        for at in std::iter::successors(Some(last), |&at| starts[at].1) {
            if let Some(first) = seen[at % count].replace(trail.len()) {
                let later: usize = trail[first];
                let cycles =
                    (starts[later].0 - starts[at].0) as f64 / ((later - at) / count) as f64;
                let mut places: Vec<_> = trail[first..].iter().rev().map(|it| it % count).collect();
                let earliest = (0..places.len()).min_by_key(|&it| places[it])?;
                places.rotate_left(earliest);
                let mut members: Vec<_> = places.iter().map(|&it| self.0[it].member).collect();
                members.dedup();
                return (cycles > 0.0).then_some(Chain { cycles, members });
            }
            trail.push(at);
        }
        None
    }
}
