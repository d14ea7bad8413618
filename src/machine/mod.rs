//! Running a program, on whichever system it is for.

mod aarch64;
mod bare;
mod builder;
mod call;
mod calls;
mod copies;
mod debug;
mod entries;
mod firmware;
mod firmware_faults;
mod hexagon;
mod linux;
mod meter;
mod places;
mod profiler;
mod protection;
mod regions;
mod stop;
mod tape;
mod target;
mod tracer;
mod views;

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

pub(crate) use bare::Bare;
pub use builder::Builder;
use call::Caller;
pub(crate) use call::constant_time;
pub use call::{Argument, Call, Contents, FloatAbi};
use calls::Calls;
pub(crate) use calls::Summary;
pub(crate) use copies::Copies;
pub(crate) use debug::Debugging;
pub(crate) use places::{Place, Places};
use profiler::Profiler;
use sim_core::exec::Limits;
use sim_core::model::Frequency;
use sim_core::timing::Profile;
use stop::Sleeper;
pub use stop::{Fault, Limit, Stop};
use target::{Halt, Observer, Target};
use tracer::Tracer;
pub(crate) use views::Statement;

use crate::Cpu;
use crate::stats::{self, Stats};

/// How many instructions run between reports of progress.
const PROGRESS_INTERVAL: u64 = 1 << 20;

/// How far a run has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Progress {
    /// Instructions so far.
    pub instructions: u64,
    /// Packets so far, on Hexagon.
    pub packets: Option<u64>,
    /// Cycles so far, if there is timing.
    pub cycles: Option<u64>,
}

impl Progress {
    fn since(self, earlier: Self) -> Self {
        let less = |now: Option<u64>, before: Option<u64>| Some(now?.saturating_sub(before?));
        Self {
            instructions: self.instructions.saturating_sub(earlier.instructions),
            packets: less(self.packets, earlier.packets),
            cycles: less(self.cycles, earlier.cycles),
        }
    }
}

/// Something that [`Machine::run_with`] tells its observer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event<'a> {
    /// About a million more instructions have run, or a few thousand of a trace.
    Progress(Progress),
    /// The guest is about to make a system call, which may write to the terminal. It comes again
    /// while the call waits.
    SystemCall,
    /// The guest is stopped for a debugger. It comes again several times a second.
    Waiting,
    /// The guest did something that `sim` cannot do as the real system would.
    Warning(&'a str),
}

/// A simulated core with a program loaded.
pub struct Machine {
    cpu: Cpu,
    clock: Frequency,
    busy_threads: bool,
    sysroot: Option<std::path::PathBuf>,
    is_isolated: bool,
    target: Box<dyn Target>,
    calls: Option<Calls>,
    /// Makes the [`Call`], if there is one.
    caller: Option<Box<Caller>>,
    /// The snippet, if the machine runs one.
    copies: Option<Copies>,
    profiler: Option<Profiler>,
    tracer: Option<Box<Tracer>>,
    limits: Limits,
    host_time: Duration,
    stop: Option<Stop>,
    warnings: Vec<String>,
}

impl Machine {
    /// Starts to describe a machine that runs the ELF file at `program`.
    pub fn builder(program: impl Into<std::path::PathBuf>) -> Builder {
        Builder::new(program.into())
    }

    /// One that has not run yet, with no limits.
    fn new(cpu: Cpu, target: Box<dyn Target>) -> Self {
        Self {
            clock: cpu.clock(),
            cpu,
            busy_threads: false,
            sysroot: None,
            target,
            calls: None,
            caller: None,
            copies: None,
            is_isolated: false,
            profiler: None,
            tracer: None,
            limits: Limits { pause: PROGRESS_INTERVAL, ..Limits::NONE },
            host_time: Duration::ZERO,
            stop: None,
            warnings: Vec::new(),
        }
    }

    /// Runs the program until it stops. After that it only gives the same [`Stop`] again.
    pub fn run(&mut self) -> Stop {
        let mut warnings = Vec::new();
        let stop = self.run_with(|event| {
            if let Event::Warning(warning) = event {
                warnings.push(warning.to_owned());
            }
            ControlFlow::Continue(())
        });
        warnings
            .extend(self.take_write_error().map(|it| format!("the guest's output is lost: {it}")));
        self.warnings.append(&mut warnings);
        stop
    }

    /// What `sim` would have warned of during [`Self::run`], such as a function that was never
    /// called, or something that it cannot do as the real system would.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Runs the program until it stops, or until `observer` breaks, which gives
    /// [`Stop::Interrupted`]. An interrupted run can go on, with no effect on its figures. Any
    /// other stop is final, and is given again.
    pub(crate) fn run_with(
        &mut self,
        mut observer: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Stop {
        if let Some(stop) = self.stop.as_ref().filter(|stop| **stop != Stop::Interrupted) {
            return stop.clone();
        }
        let start = Instant::now();
        let mut tell = |event: Event<'_>| observer(event).map_break(|()| Stop::Interrupted);
        self.greet(&mut tell);
        let ControlFlow::Break(stop) = self.run_on(&mut tell);
        self.rest_tracer();
        self.host_time += start.elapsed();
        self.finish(stop, &mut tell)
    }

    fn run_on(&mut self, tell: &mut Observer<'_>) -> ControlFlow<Stop, Infallible> {
        self.wake_tracer(tell)?;
        loop {
            self.step(self.limits.instructions, tell)?;
        }
    }

    /// Passes on the warnings from setting up.
    fn greet(&mut self, tell: &mut Observer<'_>) {
        for warning in self.caller.iter_mut().flat_map(|caller| caller.take_warnings()) {
            // An observer that wants to stop can say so again.
            let _ = tell(Event::Warning(&warning));
        }
    }

    fn finish(&mut self, stop: Stop, tell: &mut Observer<'_>) -> Stop {
        self.target.flush();
        if stop != Stop::Interrupted {
            let warnings = self.calls.iter().flat_map(|calls| calls.warnings(self.target.images()));
            for warning in warnings.chain(self.caller.iter().flat_map(|it| it.last_words(&stop))) {
                // The run is over, so there is nothing left to interrupt.
                let _ = tell(Event::Warning(&warning));
            }
        }
        self.stop = Some(stop.clone());
        stop
    }

    /// Why firmware's output was lost, if it was. A Linux guest gets its own errors.
    pub(crate) fn take_write_error(&mut self) -> Option<std::io::Error> {
        self.target.take_write_error()
    }

    /// Where each thread of a Linux guest is, if the run has ended with [`Limit::Deadlock`].
    pub(crate) fn sleepers(&mut self) -> Vec<Sleeper> {
        let is_deadlocked = self.stop == Some(Stop::Limit(Limit::Deadlock));
        if is_deadlocked { self.target.sleepers() } else { Vec::new() }
    }

    /// The figures of the run so far.
    pub fn stats(&mut self) -> Stats {
        self.stats_since(None)
    }

    /// The figures since the run had got so far, with such a profile.
    fn stats_since(&mut self, earlier: Option<&(Progress, Profile)>) -> Stats {
        let (now, images) = (self.progress(), self.images().to_vec());
        let profile = self.charges_since(earlier.map(|(_, profile)| profile));
        let loops = profile.as_ref().map(|profile| self.hot_loops(profile)).unwrap_or_default();
        let caller = self.caller.as_deref();
        let earlier = earlier.or(self.baseline());
        let whole = earlier.map_or(now, |(progress, _)| now.since(*progress));
        let run = stats::Run {
            cpu: &self.cpu,
            clock: self.clock,
            busy_threads: self.busy_threads,
            stop: self.stop.as_ref().unwrap_or(&Stop::Interrupted),
            whole,
            calls: self.calls.as_ref().map(|calls| calls.summary(now)),
            call: caller.map(Caller::stats),
            asleep: self
                .target
                .asleep()
                .saturating_sub(caller.map_or(Duration::ZERO, |it| it.asleep)),
            threads: Some(self.target.thread_figures())
                .filter(|it| it.len() > 1)
                .unwrap_or_default(),
            children: self.target.children(),
            loops,
            host_time: self.host_time,
        };
        run.stats(profile.as_ref(), Places::new(&images))
    }

    fn progress(&mut self) -> Progress {
        let core = self.target.core();
        Progress {
            instructions: core.instructions(),
            packets: core.packets(),
            cycles: core.timed_cycles(),
        }
    }

    /// Runs until the target needs something, or until so many instructions have retired.
    fn step(&mut self, instructions: u64, tell: &mut Observer<'_>) -> ControlFlow<Stop, Halt> {
        let limits = Limits { instructions, ..self.limits };
        let mut halt = match self.tracer.take_if(|tracer| tracer.is_listening) {
            Some(mut tracer) => {
                let halt = tracer.step(self, limits, tell);
                self.tracer = Some(tracer);
                halt
            }
            None => self.target.step(limits, tell),
        };
        self.tend_profiler();
        if self.copies.as_ref().is_some_and(|copies| copies.end == self.target.core().pc()) {
            return ControlFlow::Break(Stop::Exit(0));
        }
        if let Some(calls) = &mut self.calls {
            calls.observe(&mut *self.target, halt == ControlFlow::Continue(Halt::Breakpoint));
        }
        if let Some(mut caller) = self.caller.take() {
            halt = caller.observe(self, halt, tell);
            self.caller = Some(caller);
        }
        if halt == ControlFlow::Continue(Halt::Paused) {
            let progress = self.progress();
            self.limits.pause = progress.instructions + PROGRESS_INTERVAL;
            tell(Event::Progress(progress))?;
        }
        halt
    }
}
