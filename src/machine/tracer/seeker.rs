//! Finds a timeline's window, at full speed until it is near.

use anyhow::{Result, anyhow};
use sim_core::exec::{Control, Limits};
use sim_host::linux::Image;

use super::lookout::Lookout;
use crate::machine::{Machine, Places};
use crate::trace::{Start, Window};

/// Stepping starts so many cycles early, because a run stops only after the instruction that
/// reaches a limit.
const CYCLES_AHEAD: u64 = 1 << 13;
/// And so many instructions, for the sake of packets and of the text of IT blocks.
const INSTRUCTIONS_AHEAD: u64 = 16;

pub(super) enum Pace {
    Step,
    /// Run unheard, up to these.
    Leap(Limits),
}

pub(super) struct Seeker {
    window: Window,
    lookout: Lookout,
    /// The core has just been stopped by one, or has not run yet.
    pub is_at_breakpoint: bool,
    calls: u64,
    /// How many instructions had retired at the latest call.
    called_at: Option<u64>,
    has_started: bool,
    /// The last move was a leap towards a cycle.
    has_leapt: bool,
    skipped: u64,
    taken: u64,
}

impl Seeker {
    pub fn new(window: Window, images: &[Image]) -> Result<Self> {
        // A dynamic program's libraries are not loaded yet.
        if let Start::Function { name, .. } = &window.start
            && images.iter().all(|image| image.elf.interpreter().is_none())
            && let Some(problem) = Places::new(images).unknown_function(name)
        {
            return Err(anyhow!(problem));
        }
        Ok(Self::of(window, Lookout::default()))
    }

    fn of(window: Window, lookout: Lookout) -> Self {
        Self {
            window,
            lookout,
            is_at_breakpoint: true,
            calls: 0,
            called_at: None,
            has_started: false,
            has_leapt: false,
            skipped: 0,
            taken: 0,
        }
    }

    /// Forgets how far it has got.
    pub fn restart(&mut self, core: &mut dyn Control) {
        self.lookout.release(core);
        *self = Self::of(self.window.clone(), std::mem::take(&mut self.lookout));
    }

    /// Looks for the function, on a core that the rest of the machine has seen to.
    pub fn look(&mut self, machine: &mut Machine, is_recording: bool) {
        let Start::Function { name, skipped_calls } = &self.window.start else { return };
        if self.has_started {
            return;
        }
        let is_called = self.lookout.look(name, machine, self.is_at_breakpoint) && is_recording;
        let now = Some(machine.target.core().instructions());
        if is_called && std::mem::replace(&mut self.called_at, now) != now {
            self.calls += 1;
            self.has_started = self.calls > *skipped_calls;
            if self.has_started {
                self.lookout.release(machine.target.core());
            }
        }
    }

    /// How to go on through code that the figures cover. Their cycles count from `origin`.
    pub fn pace(&mut self, machine: &mut Machine, origin: u64) -> Pace {
        let now = machine.progress();
        let to_skip = self.window.skipped.saturating_sub(self.skipped);
        match self.window.start {
            _ if self.taken == self.window.length => Pace::Leap(Limits::NONE),
            _ if self.has_started && to_skip > INSTRUCTIONS_AHEAD => {
                let instructions = now.instructions.saturating_add(to_skip - INSTRUCTIONS_AHEAD);
                Pace::Leap(Limits { instructions, ..Limits::NONE })
            }
            _ if self.has_started => Pace::Step,
            Start::Function { .. } => Pace::Leap(Limits::NONE),
            Start::Cycle(cycle) => {
                let near = origin.saturating_add(cycle).saturating_sub(CYCLES_AHEAD);
                // A board's limit counts the cycles that it sleeps too. A step gets past a sleep.
                self.has_leapt = !self.has_leapt && now.clock() < near;
                if !self.has_leapt {
                    return Pace::Step;
                }
                let asleep = match machine.target.board() {
                    Some(_) => machine.target.asleep().as_nanos(),
                    None => 0,
                };
                let asleep = asleep * u128::from(machine.clock.hertz()) / 1_000_000_000;
                let cycles = near.saturating_add(asleep.try_into().unwrap_or(u64::MAX));
                Pace::Leap(Limits { cycles, ..Limits::NONE })
            }
        }
    }

    /// Hears that a leap has passed so many instructions.
    pub fn leap(&mut self, instructions: u64) {
        if self.has_started && self.taken == 0 {
            self.skipped += instructions;
        }
    }

    /// Hears of a step that ended in `cycle`, and says whether it is in the window.
    pub fn admits(&mut self, cycle: u64, instructions: u64, has_retired: bool) -> bool {
        self.has_started |= matches!(self.window.start, Start::Cycle(start) if cycle >= start);
        if !self.has_started || self.taken == self.window.length {
            return false;
        }
        if self.skipped < self.window.skipped {
            self.skipped += instructions;
            return false;
        }
        self.taken += u64::from(has_retired);
        true
    }

    /// Why the window is empty after so many `cycles`.
    pub fn excuse(&self, images: &[Image], cycles: u64) -> String {
        let count = |n: u64, noun| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
        match &self.window.start {
            _ if self.has_started => {
                format!("the run ended {} after its start", count(self.skipped, "instruction"))
            }
            Start::Cycle(start) if cycles < *start => {
                format!("the run ended in cycle {cycles}, before cycle {start}")
            }
            Start::Cycle(start) => format!("the figures cover nothing from cycle {start} on"),
            Start::Function { name, .. } if self.calls > 0 => {
                format!("{name:?} was called only {}", count(self.calls, "time"))
            }
            Start::Function { name, .. } => {
                Places::new(images).unknown_function(name).unwrap_or_else(|| {
                    format!("{name:?} was never called in what is timed; it may have been inlined")
                })
            }
        }
    }
}
