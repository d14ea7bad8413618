//! A machine under a debugger. `docs/debugging.md` describes what users see.

mod debuggee;
mod fate;
mod files;
mod history;
mod memory;
mod monitor;
mod threads;
mod travel;

use std::collections::HashSet;
use std::ops::ControlFlow;

use history::History;
use sim_core::memory::Watch;
use sim_core::model::Size;
use sim_core::timing::Profile;
use sim_gdb::{Debuggee, Ending, Listener, Resume};
use sim_host::linux::Id;

use super::target::Observer;
use super::{Event, Machine, Progress, Stop};
use crate::Stats;

/// How [`Machine::debug`] serves a debugger.
#[must_use]
pub struct Debugging {
    pub listener: Listener,
    /// About how much memory history may take. The oldest is dropped.
    pub history: Size,
    /// What `monitor stats` prints.
    pub report: fn(&Stats) -> String,
}

struct Debugger<'a, 'b> {
    machine: &'a mut Machine,
    tell: &'a mut Observer<'b>,
    report: fn(&Stats) -> String,
    history: History,
    is_attached: bool,
    breakpoints: Vec<u64>,
    watches: Vec<Watch>,
    /// The thread that the latest stop was reported for.
    stopped: Id,
    /// A run stops when this thread gets the core.
    awaited: Option<Id>,
    /// The guest has been changed since it last ran.
    is_edited: bool,
    /// How the run will end if the signal that it stopped with is passed on, and at which moment.
    fate: Option<(Stop, u64)>,
    /// How the run has ended.
    outcome: Option<Stop>,
    /// The stop before this one that the user saw.
    last_stop: Progress,
    is_stop_shown: bool,
    /// What `monitor reset-stats` has put aside.
    baseline: Option<(Progress, Profile)>,
}

impl Machine {
    /// As [`Self::run_with`], under a debugger that it first waits for. The figures are those of a
    /// plain run, unless the debugger changes the guest. If the debugger kills the guest or goes
    /// away, the result is [`Stop::Interrupted`].
    ///
    /// Of a [`Call`](crate::Call), the debugger sees the measured call, or else the one that fails.
    pub(crate) fn debug(
        &mut self,
        debugging: Debugging,
        mut observer: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Stop {
        // Going over history again would repeat the warnings.
        let mut warned = HashSet::new();
        let mut tell = |event: Event<'_>| match event {
            Event::Warning(text) if !warned.insert(text.to_owned()) => ControlFlow::Continue(()),
            _ => observer(event).map_break(|()| Stop::Interrupted),
        };
        self.greet(&mut tell);
        if self.warm_up(&mut tell).is_break() {
            return self.finish(Stop::Interrupted, &mut tell);
        }
        let mut debugger = Debugger {
            history: History::new(self, debugging.history.bytes()),
            last_stop: self.progress(),
            is_stop_shown: false,
            stopped: self.target.thread(),
            awaited: None,
            machine: self,
            tell: &mut tell,
            report: debugging.report,
            is_attached: true,
            breakpoints: Vec::new(),
            watches: Vec::new(),
            is_edited: false,
            fate: None,
            outcome: None,
            baseline: None,
        };
        match sim_gdb::serve(debugging.listener, &mut debugger) {
            Ending::Detached => debugger.run_alone(),
            Ending::Broken(why) if debugger.outcome.is_none() => debugger.warn(&why),
            _ => {}
        }
        let stop = debugger.outcome.or(debugger.fate.map(|(stop, _)| stop));
        self.finish(stop.unwrap_or(Stop::Interrupted), &mut tell)
    }
}

impl Debugger<'_, '_> {
    fn warn(&mut self, warning: &str) {
        // An interrupt stays pending, and is seen at the next wait.
        let _ = (self.tell)(Event::Warning(warning));
    }

    fn run_alone(&mut self) {
        self.is_attached = false;
        self.breakpoints.clear();
        self.watches.clear();
        self.machine.target.tapes().into_iter().for_each(|tape| tape.set_recording(false));
        let resume = Resume { passes_signal: true, ..Resume::default() };
        while self.outcome.is_none() {
            self.resume(resume, &mut || false);
        }
    }

    /// Says whether the guest may be changed. It may not where the host has seen its future.
    fn edit(&mut self) -> bool {
        if self.machine.is_replaying() {
            self.warn(
                "the debugger cannot change the guest before input or output that has already \
                 happened; run forward past it first",
            );
            return false;
        }
        (self.is_edited, self.fate) = (true, None);
        true
    }
}
