//! Snapshots of a run, from which any earlier moment of it can be reached again.
//!
//! A moment is a count of instructions. Runs are deterministic and the host's answers are on tape,
//! so running on from a snapshot repeats what happened, up to the next time that the debugger
//! changed something. There is a snapshot of each such change.

use std::collections::VecDeque;

use crate::machine::target::Saved;
use crate::machine::{Calls, Machine, PROGRESS_INTERVAL};

/// The instructions between snapshots. At the slowest, running so many takes about half a second.
const INTERVAL: u64 = 10_000_000;

struct Snapshot {
    moment: u64,
    /// The debugger changed the guest at this moment, so running up to it does not give this.
    is_edited: bool,
    target: Box<dyn Saved>,
    calls: Option<Calls>,
    tapes: Vec<u64>,
    /// The bytes that only it holds, as far as that is known.
    size: u64,
}

pub(super) struct History {
    /// In order. There is always one.
    snapshots: VecDeque<Snapshot>,
    limit: u64,
    /// What the timing state of a snapshot takes, about.
    timing_size: u64,
}

impl Machine {
    pub(super) fn moment(&mut self) -> u64 {
        self.target.core().instructions()
    }

    pub(super) fn tape_positions(&mut self) -> Vec<u64> {
        self.target.tapes().into_iter().map(|tape| *tape.position()).collect()
    }

    /// Whether the host has already seen some of what is still to come.
    pub(super) fn is_replaying(&mut self) -> bool {
        self.target.tapes().iter().any(|tape| tape.is_replaying())
    }
}

impl History {
    /// Starts at the present, and may take `limit` bytes.
    pub fn new(machine: &mut Machine, limit: u64) -> Self {
        // A cache keeps four bytes of tag for a line, and the predictor and the profile add the rest.
        let model = machine.cpu.model();
        let outer = [&model.l2, &model.l3].into_iter().flatten();
        let tags: u64 = outer.map(|cache| cache.size.get_ref().bytes() / 16).sum();
        let timing_size = machine.progress().cycles.map_or(0, |_| tags + (1 << 20));
        machine.target.tapes().into_iter().for_each(|tape| tape.set_recording(true));
        let mut history = Self { snapshots: VecDeque::new(), limit, timing_size };
        history.save(machine, false);
        history
    }

    /// The earliest moment that can be reached.
    pub fn start(&self) -> u64 {
        self.snapshots[0].moment
    }

    /// How many snapshots are of `moment` or before it.
    fn count_until(&self, moment: u64) -> usize {
        self.snapshots.partition_point(|snapshot| snapshot.moment <= moment)
    }

    /// The moment of the latest snapshot before `moment`.
    pub fn before(&self, moment: u64) -> Option<u64> {
        Some(self.snapshots[self.count_until(moment.checked_sub(1)?).checked_sub(1)?].moment)
    }

    /// The next moment at which a run from `now` must call [`Self::arrive`].
    pub fn next_stop(&self, now: u64, keeps_more: bool) -> u64 {
        let mut later = self.snapshots.iter().skip(self.count_until(now));
        let edit = later.find(|snapshot| snapshot.is_edited).map_or(u64::MAX, |it| it.moment);
        let last = self.snapshots.back().map_or(now, |snapshot| snapshot.moment);
        if keeps_more { edit.min((last + INTERVAL).max(now + 1)) } else { edit }
    }

    /// Takes a snapshot if one is due, or makes again the changes of this moment.
    pub fn arrive(&mut self, machine: &mut Machine) {
        let now = machine.moment();
        let latest = &self.snapshots[self.count_until(now) - 1];
        if latest.moment == now && latest.is_edited {
            self.restore(machine, now);
        } else if now >= latest.moment + INTERVAL {
            self.save(machine, false);
        }
    }

    /// Whether the tapes alone have gone past the limit, which a new snapshot will mend.
    pub fn is_overfull(&self, machine: &mut Machine) -> bool {
        self.size(machine) > self.limit
            && self.snapshots.back().is_some_and(|it| it.moment < machine.moment())
    }

    fn size(&self, machine: &mut Machine) -> u64 {
        let tapes: usize = machine.target.tapes().iter().map(|tape| tape.size()).sum();
        tapes as u64 + self.snapshots.iter().map(|snapshot| snapshot.size).sum::<u64>()
    }

    /// Takes a snapshot of the present. After an edit, what was to come no longer will.
    pub fn save(&mut self, machine: &mut Machine, is_edited: bool) {
        let moment = machine.moment();
        let mut place = self.count_until(moment);
        if is_edited {
            place = moment.checked_sub(1).map_or(0, |before| self.count_until(before));
            self.snapshots.truncate(place);
        } else if place > 0 && self.snapshots[place - 1].moment == moment {
            return;
        }
        let target = machine.target.save();
        let size = |of: &dyn Saved, later: &dyn Saved| {
            self.timing_size + of.memory().held_before(later.memory())
        };
        let own = size(&*target, self.snapshots.get(place).map_or(&*target, |next| &*next.target));
        if let Some(previous) = place.checked_sub(1) {
            self.snapshots[previous].size = size(&*self.snapshots[previous].target, &*target);
        }
        let tapes = machine.tape_positions();
        let calls = machine.calls.clone();
        self.snapshots
            .insert(place, Snapshot { moment, is_edited, target, calls, tapes, size: own });

        for _ in 0..place {
            if self.size(machine) <= self.limit {
                break;
            }
            self.snapshots.pop_front();
            for (tape, &position) in
                machine.target.tapes().into_iter().zip(&self.snapshots[0].tapes)
            {
                tape.forget_before(position);
            }
        }
    }

    /// Goes to the latest snapshot that is not after `moment`, or else to the first.
    pub fn restore(&mut self, machine: &mut Machine, moment: u64) {
        let place = self.count_until(moment).saturating_sub(1);
        let snapshot = &mut self.snapshots[place];
        machine.target.restore(&mut *snapshot.target);
        for (tape, &position) in machine.target.tapes().into_iter().zip(&snapshot.tapes) {
            *tape.position() = position;
        }
        machine.calls.clone_from(&snapshot.calls);
        machine.limits.pause = snapshot.moment + PROGRESS_INTERVAL;
    }
}
