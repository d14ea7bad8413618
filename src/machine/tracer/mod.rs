//! Notes each instruction that retires, for a trace or a timeline.
//!
//! While either listens, the target runs an instruction at a time, so that code is read as it was
//! when it ran. The rest of the machine hears of none of those stops.

mod listing;
mod lookout;
mod seeker;
mod writes;

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use listing::Listing;
use seeker::{Pace, Seeker};
use sim_core::exec::Limits;
use writes::Writes;

use super::stop::SIGPIPE;
use super::target::{Halt, Observer};
use super::{Event, Limit, Machine, Progress, Stop};
use crate::trace::record::{Batch, Step};
use crate::trace::{Timeline, Trace, Window, Writer};

/// How many steps are passed on at once.
const BATCH: usize = 2048;

#[derive(Default)]
pub(super) struct Tracer {
    writer: Option<Writer>,
    /// The writer's output has failed.
    is_broken: bool,
    writes: Option<Writes>,
    seeker: Option<Seeker>,
    /// The batches that the seeker's window is in.
    window: Vec<Arc<Batch>>,
    listing: Listing,
    /// There is one while steps are noted.
    batch: Option<Batch>,
    /// The core's cycle that is shown as zero.
    origin: u64,
    /// A run is under way, past its warm-ups and not under a debugger.
    pub is_listening: bool,
}

impl Progress {
    /// What the guest's cycle counter goes by.
    fn clock(self) -> u64 {
        self.cycles.or(self.packets).unwrap_or(self.instructions)
    }
}

impl Machine {
    /// Has later runs write a trace, though not those under a debugger. If its output fails, the
    /// run stops as if of `SIGPIPE`. [`Self::finish_trace`] must follow.
    pub(crate) fn start_trace(&mut self, trace: Trace) -> Result<()> {
        let writes = trace.has_writes.then(|| Writes::new(&*self.target));
        let tracer = self.tracer.get_or_insert_default();
        (tracer.writer, tracer.writes) = (Some(Writer::start(trace)?), writes);
        Ok(())
    }

    /// Whether the trace's output has failed.
    pub(crate) fn is_trace_broken(&self) -> bool {
        self.tracer.as_ref().is_some_and(|tracer| tracer.is_broken)
    }

    /// Ends the trace, if there is one, and waits until it is written.
    pub(crate) fn finish_trace(&mut self) -> io::Result<()> {
        let Some(tracer) = &mut self.tracer else { return Ok(()) };
        (tracer.writes, tracer.is_broken) = (None, false);
        tracer.writer.take().map_or(Ok(()), Writer::finish)
    }

    /// Has later runs keep a window for [`Self::timeline`], though not those under a debugger.
    /// There must be timing.
    pub(crate) fn start_timeline(&mut self, window: Window) -> Result<()> {
        self.tracer.get_or_insert_default().seeker = Some(Seeker::new(window, self.images())?);
        Ok(())
    }

    /// As much of the window as has run. The error says why its start was never reached.
    pub(crate) fn timeline(&mut self) -> Result<Timeline> {
        let now = self.progress().clock();
        let (tracer, seeker) = (self.tracer.as_ref())
            .and_then(|tracer| Some((tracer, tracer.seeker.as_ref()?)))
            .context("none was started")?;
        ensure!(!tracer.window.is_empty(), seeker.excuse(self.images(), now - tracer.origin));
        Ok(Timeline::new(self.cpu.name().to_owned(), &tracer.window))
    }

    /// The figures begin here.
    pub(super) fn restart_tracer(&mut self) {
        let origin = self.progress().clock();
        let Some(tracer) = &mut self.tracer else { return };
        let core = self.target.core();
        if tracer.batch.take().is_some() {
            core.inspect().take_excerpts(false);
            core.inspect().take_accesses(false);
        }
        tracer.seeker.iter_mut().for_each(|seeker| seeker.restart(core));
        tracer.window.clear();
        tracer.origin = origin;
    }

    /// Gets a run ready to be traced. What has been written cannot be taken back, so warm-ups come
    /// first, unheard.
    pub(super) fn wake_tracer(&mut self, tell: &mut Observer<'_>) -> ControlFlow<Stop> {
        if self.tracer.is_some() {
            self.warm_up(tell).map_break(|()| Stop::Interrupted)?;
        }
        let origin = self.baseline().map_or(0, |(progress, _)| progress.clock());
        if let Some(tracer) = &mut self.tracer {
            (tracer.origin, tracer.is_listening) = (origin, true);
        }
        Continue(())
    }

    /// Passes on what is left when a run stops.
    pub(super) fn rest_tracer(&mut self) {
        if let Some(mut tracer) = self.tracer.take() {
            tracer.pass_on(self, false);
            tracer.is_listening = false;
            self.tracer = Some(tracer);
        }
    }
}

impl Tracer {
    /// Does what a step of the target does.
    pub fn step(
        &mut self,
        machine: &mut Machine,
        limits: Limits,
        tell: &mut Observer<'_>,
    ) -> ControlFlow<Stop, Halt> {
        let is_recording = machine.target.core().inspect().is_recording();
        if let Some(seeker) = &mut self.seeker {
            seeker.look(machine, is_recording);
        }
        loop {
            if self.batch.as_ref().is_some_and(|batch| batch.steps.len() >= BATCH) {
                self.pass_on(machine, true);
                tell(Event::Progress(machine.progress()))?;
            }
            if self.is_broken {
                let message = "the trace cannot be written".to_owned();
                return Break(Stop::Fault(machine.target.fault(SIGPIPE, message)));
            }
            let before = machine.progress();
            let pace = match &mut self.seeker {
                _ if !is_recording => Pace::Leap(Limits::NONE),
                _ if self.writer.is_some() => Pace::Step,
                Some(seeker) => seeker.pace(machine, self.origin),
                None => Pace::Leap(Limits::NONE),
            };
            let halt = match pace {
                Pace::Step => self.note_step(machine, limits, tell),
                Pace::Leap(own) => {
                    self.pass_on(machine, false);
                    let halt = advance(machine, limits, own, tell);
                    if let Some(seeker) = self.seeker.as_mut().filter(|_| is_recording) {
                        seeker.leap(machine.progress().instructions - before.instructions);
                    }
                    halt
                }
            };
            if let Some(halt) = halt {
                if let Some(seeker) = &mut self.seeker {
                    seeker.is_at_breakpoint = halt == Continue(Halt::Breakpoint);
                }
                return halt;
            }
        }
    }

    /// Runs an instruction, or lets the system do something.
    fn note_step(
        &mut self,
        machine: &mut Machine,
        limits: Limits,
        tell: &mut Observer<'_>,
    ) -> Option<ControlFlow<Stop, Halt>> {
        if self.batch.is_none() {
            machine.target.core().inspect().take_excerpts(true);
            self.writes.iter_mut().for_each(|writes| writes.start(&mut *machine.target));
            self.batch = Some(Batch { follows_gap: true, ..Batch::default() });
        }
        let before = machine.progress();
        if self.writes.is_some() && before.instructions < limits.instructions {
            // An exception is entered or left on its own, so that no instruction gets its writes.
            let has_board = machine.target.board().map(|board| board.set_settling(true)).is_some();
            if has_board {
                let own = Limits { instructions: before.instructions, ..Limits::NONE };
                let halt = advance(machine, limits, own, tell);
                machine.target.board().into_iter().for_each(|board| board.set_settling(false));
                self.note(machine, before);
                if halt.is_some() {
                    return halt;
                }
            }
        }
        let before = machine.progress();
        let own = Limits { instructions: before.instructions + 1, ..Limits::NONE };
        let halt = advance(machine, limits, own, tell);
        self.note(machine, before);
        halt
    }

    /// Adds what has happened since the run had got so far.
    fn note(&mut self, machine: &mut Machine, before: Progress) {
        let now = machine.progress();
        let retired = now.instructions - before.instructions;
        let has_retired = retired > 0 || now.packets > before.packets;
        let writes = self.writes.as_mut().map(|it| it.take(&mut *machine.target, has_retired));
        let writes = writes.unwrap_or_default();
        let has_row = has_retired || now.cycles > before.cycles;
        if !has_row && writes.is_empty() {
            return;
        }
        let instruction = has_retired.then(|| {
            let address = machine.target.core().inspect().last_stepped();
            self.listing.instruction(machine, address)
        });
        let (cycle, thread) = (now.clock(), machine.target.thread());
        let is_in_window = (self.seeker.as_mut().filter(|_| has_row))
            .is_some_and(|seeker| seeker.admits(cycle - self.origin, retired, has_retired));
        let step = Step { instruction, thread, cycle, writes, is_in_window };
        self.batch.as_mut().expect("it was started").steps.push(step);
    }

    /// Hands the batch to those who listen, and starts another or not.
    fn pass_on(&mut self, machine: &mut Machine, goes_on: bool) {
        let Some(mut batch) = self.batch.take() else { return };
        self.batch = goes_on.then(Batch::default);
        let core = machine.target.core().inspect();
        batch.excerpts = core.take_excerpts(goes_on);
        if self.writes.is_some() {
            core.take_accesses(goes_on);
        }
        let stalls = batch.excerpts.iter().flat_map(|excerpt| excerpt.stalls());
        batch.stalls = stalls.map(|address| listing::stall(machine, address)).collect();
        batch.origin = self.origin;

        let batch = Arc::new(batch);
        if batch.steps.iter().any(|step| step.is_in_window) {
            self.window.push(batch.clone());
        }
        self.is_broken |= self.writer.as_ref().is_some_and(|writer| !writer.send(batch));
    }
}

/// A step of the target under its `limits` and our `own`. Gives nothing if only ours stopped it.
fn advance(
    machine: &mut Machine,
    limits: Limits,
    own: Limits,
    tell: &mut Observer<'_>,
) -> Option<ControlFlow<Stop, Halt>> {
    let instructions = limits.instructions.min(own.instructions);
    let cycles = limits.cycles.min(own.cycles);
    let halt = machine.target.step(Limits { instructions, cycles, ..limits }, tell);
    // A child process may have reached a limit of the user's, with this core short of ours.
    let is_ours = match halt {
        Break(Stop::Limit(Limit::Instructions)) => {
            (own.instructions..limits.instructions).contains(&machine.progress().instructions)
        }
        Break(Stop::Limit(Limit::Cycles)) if own.cycles < limits.cycles => {
            machine.target.board().is_some() || machine.progress().clock() >= own.cycles
        }
        _ => false,
    };
    (!is_ours).then_some(halt)
}
