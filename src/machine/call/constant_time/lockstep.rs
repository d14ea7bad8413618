//! Takes runs through each instruction together, so that nothing of the past need be kept.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Continue};

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::cases::Cases;
use super::operands::Operands;
use super::run::{Run, Step};
use super::{Difference, Leak, Witness, wording};
use crate::machine::call::caller::summary;
use crate::machine::{Places, Statement};
use crate::{Event, Machine, Progress, Stop};

/// How many instructions, of all runs together, come between reports of progress.
const PROGRESS_INTERVAL: u64 = 1 << 16;
/// An IT or a VPT instruction bears on the four that follow it.
const CONTEXT: usize = 5;

pub(super) enum Ending {
    /// All runs did, after so many instructions.
    Returned(u64),
    Differed(Box<Leak>),
    Limit,
    Interrupted,
}

/// What need be worked out only once for an address.
#[derive(Default)]
struct Site {
    operands: Operands,
    opens_it_block: bool,
    /// Whether a failed condition changes its cost, once that has come up.
    skips: Option<bool>,
}

impl Site {
    fn at(address: u64, machine: &mut Machine) -> Self {
        let statement = machine.statements(&[address]).pop();
        let Some([line]) = statement.as_ref().map(|it| &it.lines[..]) else {
            return Self::default();
        };
        let operands = Operands::of(line, &machine.cpu);
        Self { operands, opens_it_block: line.opcode == Some("t2IT"), skips: None }
    }
}

pub(super) struct Lockstep<'a> {
    observer: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
    sites: FxHashMap<u64, Site>,
    /// The instructions of all runs so far, and their number when the observer is next told.
    total: u64,
    due: u64,
}

/// The addresses of the latest instructions, as far back as they rise.
#[derive(Default)]
struct Trail(VecDeque<u64>);

impl Trail {
    fn push(&mut self, address: u64) {
        if self.0.back().is_some_and(|&last| last >= address) {
            self.0.clear();
        } else if self.0.len() == CONTEXT {
            self.0.pop_front();
        }
        self.0.push_back(address);
    }

    /// The latest instruction, with any condition that those before it give it.
    fn statement(&mut self, machine: &mut Machine) -> Option<Statement> {
        let statement = machine.statements(self.0.make_contiguous()).pop();
        statement.filter(|it| Some(&it.costed.address) == self.0.back())
    }
}

/// The most telling difference between two steps. `skips` says whether a failed condition changes
/// what the instruction costs.
fn difference(one: &Step, other: &Step, skips: impl FnOnce() -> bool) -> Option<Difference> {
    let has_failed = |step: &Step| matches!(step.stop, Some(Stop::Fault(_)));
    let is_otherwise_same = one.operands == other.operands
        && one.accesses == other.accesses
        && one.cycles == other.cycles;
    Some(match () {
        () if one.stop != other.stop && (has_failed(one) || has_failed(other)) => {
            Difference::Ending
        }
        () if one.next != other.next => Difference::Branch,
        () if one.is_skipped != other.is_skipped && (!is_otherwise_same || skips()) => {
            Difference::Condition
        }
        () if one.accesses != other.accesses => Difference::Address,
        () if one.operands != other.operands => Difference::Operands,
        () if one.cycles != other.cycles => Difference::Cycles,
        () if one.stop != other.stop => Difference::Ending,
        () => return None,
    })
}

impl<'a> Lockstep<'a> {
    pub fn new(observer: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>) -> Self {
        Self { observer, sites: FxHashMap::default(), total: 0, due: 0 }
    }

    /// Compares each of the `runs` with the first, for at most `limit` instructions.
    pub fn compare(&mut self, runs: &mut [Run], limit: u64, cases: &Cases<'_>) -> Result<Ending> {
        let (first, others) = runs.split_first_mut().expect("there are at least two");
        let (start, mut trail) = (first.instructions(), Trail::default());
        let (mut instructions, mut since_it) = (0, CONTEXT);
        self.due = self.total;
        while instructions < limit {
            if self.report_progress().is_break() {
                return Ok(Ending::Interrupted);
            }
            let address = first.step.next;
            let site =
                self.sites.entry(address).or_insert_with(|| Site::at(address, &mut first.machine));
            trail.push(address);
            since_it = if site.opens_it_block { 0 } else { CONTEXT.min(since_it + 1) };

            // A guest may wait in a system call. Its warnings are those of any other call.
            let mut tell = |event: Event<'_>| match event {
                Event::SystemCall => (self.observer)(event).map_break(|()| Stop::Interrupted),
                _ => Continue(()),
            };
            for run in [&mut *first].into_iter().chain(&mut *others) {
                run.advance(&site.operands, since_it < CONTEXT, &mut tell);
                if run.step.stop == Some(Stop::Interrupted) {
                    return Ok(Ending::Interrupted);
                }
            }

            for other in &*others {
                let look_up =
                    || trail.statement(&mut first.machine).is_some_and(|it| it.costed.skips());
                let skips = || *site.skips.get_or_insert_with(look_up);
                let Some(difference) = difference(&first.step, &other.step, skips) else {
                    continue;
                };
                let instruction = trail.statement(&mut first.machine).map(|it| it.text());
                let witness = |run: &Run, against: &Run| Witness {
                    run: run.number,
                    case: run.case,
                    secrets: cases.describe(run.number - 1),
                    action: wording::action(difference, run, &against.step, &site.operands),
                };
                return Ok(Ending::Differed(Box::new(Leak {
                    difference,
                    address,
                    instruction,
                    place: Places::new(first.machine.images()).describe(address),
                    instructions,
                    witnesses: [witness(first, other), witness(other, first)],
                })));
            }

            let now = first.instructions() - start;
            self.total += (now - instructions) * (1 + others.len() as u64);
            instructions = now;
            match &first.step.stop {
                None => {}
                Some(_) if first.has_returned() => return Ok(Ending::Returned(instructions)),
                Some(stop) => bail!(
                    "the secrets cannot be checked, since the call does not return: {}",
                    summary(stop)
                ),
            }
        }
        Ok(Ending::Limit)
    }

    fn report_progress(&mut self) -> ControlFlow<()> {
        if self.total < self.due {
            return Continue(());
        }
        self.due = self.total + PROGRESS_INTERVAL;
        let progress = Progress { instructions: self.total, packets: None, cycles: None };
        (self.observer)(Event::Progress(progress))
    }
}
