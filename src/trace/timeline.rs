//! A window of a run, with each instruction's way through the pipeline.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use sim_core::timing::{Cause, Passage};

use super::record::{self, Batch, Instruction};

/// Where a [`Window`] starts, before it skips any instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// At the first instruction that retires in this cycle or later.
    Cycle(u64),
    /// At the first instruction of a function.
    Function {
        /// Its name, raw or demangled.
        name: String,
        /// How many times execution gets there before the time that is shown.
        skipped_calls: u64,
    },
}

impl Start {
    /// The first call of a function.
    pub fn function(name: impl Into<String>) -> Self {
        Self::Function { name: name.into(), skipped_calls: 0 }
    }
}

/// The part of a run that a [`Timeline`] shows. Only what the figures cover counts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Window {
    pub(crate) start: Start,
    pub(crate) skipped: u64,
    pub(crate) length: u64,
}

impl Window {
    /// The first `length` instructions or packets. Each takes a few hundred bytes.
    pub fn of(length: u64) -> Self {
        Self { start: Start::Cycle(0), skipped: 0, length }
    }

    /// Starts there instead.
    pub fn starting_at(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// Starts so many instructions later.
    pub fn skipping(self, instructions: u64) -> Self {
        Self { skipped: instructions, ..self }
    }
}

/// Whose result an instruction waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Producer {
    /// That of the row with this number, counted from 0.
    Row(usize),
    /// That of an instruction that is not in the window.
    Earlier,
}

/// One instruction's way through the pipeline. Cycles count from the start of the run, or of a
/// timed call, and an out-of-order core may have begun before that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// What ran.
    pub instruction: Arc<Instruction>,
    /// The thread that ran it.
    pub thread: u32,
    /// It is no instruction, but the entry to a handler or the return from one.
    pub is_stall: bool,
    /// Its condition failed, which spared a microcontroller its cost.
    pub is_skipped: bool,
    /// Code that the figures do not cover ran between the row before and this one.
    pub follows_gap: bool,
    /// When an out-of-order core dispatched it.
    pub dispatch: Option<i64>,
    /// From its issue until its results are ready. An instruction that takes no slot has none.
    pub execution: Option<Range<i64>>,
    /// When it was held up or held others up, and why. They may overlap each other and its
    /// execution.
    pub waits: Vec<(Cause, Range<i64>)>,
    /// Whose result it waited for, if it waited for any.
    pub producer: Option<Producer>,
    /// The cycle count after it.
    pub retired: i64,
    /// What it added to that count, and why.
    pub charges: Vec<(Cause, u64)>,
}

impl Row {
    /// All that it is charged.
    pub fn cycles(&self) -> u64 {
        self.charges.iter().map(|&(_, cycles)| cycles).sum()
    }
}

/// What [`Machine::timeline`](crate::Machine::timeline) gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    /// The CPU's name.
    pub cpu: String,
    /// In the order of the program.
    pub rows: Vec<Row>,
}

fn waited_for_operand(passage: &Passage) -> bool {
    use Cause::{DataMiss, Dependency, EarlyRead, Unaligned};

    let issue = passage.execution.as_ref().map_or(0, |execution| execution.start);
    // A late load passes its cause on to an in-order consumer.
    passage.waits.iter().any(|wait| {
        matches!(wait.cause, Dependency | EarlyRead | DataMiss | Unaligned)
            && wait.cycles.start < passage.operands_ready.min(issue)
    })
}

impl Timeline {
    pub(crate) fn new(cpu: String, batches: &[Arc<Batch>]) -> Self {
        let mut rows = Vec::new();
        for stretch in batches.chunk_by(|_, next| !next.follows_gap) {
            let cycle = |cycle: u64| cycle.wrapping_sub(stretch[0].origin).cast_signed();
            let cycles = |range: Range<u64>| cycle(range.start)..cycle(range.end);
            let first = rows.len();
            record::replay(stretch, |entry| {
                let Some(instruction) = entry.instruction.filter(|_| entry.step.is_in_window)
                else {
                    return;
                };
                let (passage, number) = (entry.passage, rows.len());
                let producer = passage.producer.filter(|&distance| distance <= number - first);
                rows.push(Row {
                    instruction: instruction.clone(),
                    thread: entry.step.thread,
                    is_stall: passage.is_stall,
                    is_skipped: passage.is_skipped,
                    follows_gap: number == first && first > 0,
                    producer: waited_for_operand(&passage).then(|| {
                        producer.map_or(Producer::Earlier, |it| Producer::Row(number - it))
                    }),
                    dispatch: passage.dispatch.map(cycle),
                    execution: passage.execution.map(cycles),
                    waits: (passage.waits.into_iter())
                        .map(|wait| (wait.cause, cycles(wait.cycles)))
                        .collect(),
                    retired: cycle(passage.retired),
                    charges: passage.charges,
                });
            });
        }
        Self { cpu, rows }
    }

    /// What all the rows are charged, by cause.
    pub fn charges(&self) -> BTreeMap<Cause, u64> {
        let mut sums = BTreeMap::new();
        for &(cause, cycles) in self.rows.iter().flat_map(|row| &row.charges) {
            *sums.entry(cause).or_default() += cycles;
        }
        sums
    }
}
