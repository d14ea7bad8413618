//! Makes the calls, each from the same registers and memory, and watches over them.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use anyhow::{Context, Result};
use sim_core::exec::Limits;
use sim_core::memory::{Access, Memory, PAGE_SIZE};
use sim_core::timing::Profile;
use sim_host::linux::Id;
use sim_loader::{Architecture, Elf, plain};

use super::convention::Convention;
use super::guards::{Buffer, Guards};
use crate::machine::stop::SIGSEGV;
use crate::machine::target::{Halt, Observer, Target};
use crate::machine::{Calls, Event, Limit, Machine, Places, Progress, Stop};
use crate::stats::{self, Returned};

pub(super) fn set_register(target: &mut dyn Target, name: &str, value: u64) {
    target.write_register(name, &value.to_le_bytes());
}

/// Runs code that is not the call itself up to `address`, and leaves a breakpoint there.
pub(super) fn run_to(
    target: &mut dyn Target,
    address: u64,
    guards: &Guards,
    patience: u64,
) -> ControlFlow<Stop> {
    let limits = Limits { instructions: target.core().instructions() + patience, ..Limits::NONE };
    target.core().add_breakpoint(address);
    loop {
        let halt = target.step(limits, &mut |_| Continue(()));
        match halt.map_break(|stop| name_missing(stop, target, guards))? {
            Halt::Breakpoint if target.core().pc() == address => return Continue(()),
            Halt::Fenced(at, access) => {
                return Break(Stop::Fault(target.fault(SIGSEGV, guards.describe(at, access))));
            }
            _ => {}
        }
    }
}

/// Why [`run_to`] failed.
pub(super) fn summary(stop: &Stop) -> String {
    match stop {
        Stop::Exit(status) => format!("it exited with status {status}"),
        Stop::Fault(fault) => fault.message.clone(),
        Stop::Limit(Limit::Instructions) => "it ran for too long".to_owned(),
        Stop::Limit(limit) => limit.to_string(),
        Stop::Interrupted => "it was interrupted".to_owned(),
    }
}

/// Rewords a fault that came of jumping to a missing symbol.
fn name_missing(mut stop: Stop, target: &mut dyn Target, guards: &Guards) -> Stop {
    if let Stop::Fault(fault) = &mut stop
        && let Some(message) = guards.missing_at(fault.pc, Access::Execute)
    {
        (fault.signal, fault.message) = (SIGSEGV, message);
        let link = target.linkage().return_address;
        fault.blame_caller(link, Places::new(target.images()));
    }
    stop
}

/// The guest code that makes a call. Being a real call, it has its return predicted.
#[derive(Clone, Copy)]
pub(super) struct Harness {
    pub convention: Convention,
    start: u64,
    pub return_address: u64,
    /// What a pointer to code has in its lowest bit.
    thumb_bit: u64,
}

impl Harness {
    pub fn new(objects: &Elf, convention: Convention) -> Result<Self> {
        let start = objects.entry();
        let mut returns = objects.symbols().named("__sim_return").map(|symbol| symbol.address);
        let return_address = returns.find(|&it| it > start).context("the caller was not linked")?;
        let thumb_bit = (objects.architecture() == Architecture::Arm).into();
        Ok(Self { convention, start, return_address, thumb_bit })
    }

    pub fn aim(self, target: &mut dyn Target, function: u64) {
        set_register(target, self.convention.callee, function | self.thumb_bit);
        set_register(target, "pc", self.start);
    }

    /// Goes straight to the call instruction, which is narrow in Thumb.
    fn skip_barriers(self, target: &mut dyn Target) {
        set_register(target, "pc", self.return_address - 4 + 2 * self.thumb_bit);
    }
}

/// What setting up has settled.
pub(super) struct Plan {
    pub function: String,
    pub entry: u64,
    pub harness: Harness,
    pub guards: Guards,
    pub patience: u64,
    pub warm_ups: u32,
    pub repeats: u32,
    /// The functions of the runtime that the files refer to, by name and address.
    pub built_ins: Vec<(String, u64)>,
    /// What the user has yet to be told.
    pub warnings: Vec<String>,
}

pub(in crate::machine) struct Caller {
    plan: Plan,
    /// What each call starts from.
    registers: Vec<(String, Vec<u8>)>,
    memory: Memory,
    threads: Vec<Id>,
    limits: Limits,
    calls: Option<Calls>,
    /// How many calls came before this one.
    finished: u32,
    /// How many of the timed calls have returned.
    repeated: u32,
    /// How far the machine had got when this one began.
    pub baseline: (Progress, Profile),
    pub asleep: Duration,
    built_ins_used: BTreeSet<String>,
    returned: Option<Returned>,
}

/// Puts back the contents of memory, and leaves the caches as they are.
fn revert(memory: &mut Memory, earlier: &Memory) {
    let change = |(address, now): (u64, &[u8])| {
        let Some((_, then)) = earlier.resident_pages(address..address + 1).next() else {
            return Some((address, None));
        };
        // A board may have only part of a page.
        let differences = || now.iter().zip(then).map(|(a, b)| a != b);
        let (first, last) = (differences().position(|it| it)?, differences().rposition(|it| it)?);
        Some((address + first as u64, Some(&then[first..=last])))
    };
    let changes: Vec<_> = memory.resident_pages(0..u64::MAX).filter_map(change).collect();
    for (address, bytes) in changes {
        match bytes {
            // The page is there, and is no longer shared.
            Some(bytes) => memory.poke(address, bytes).unwrap_or_default(),
            None => memory.discard(address..address + PAGE_SIZE),
        }
    }
}

impl Caller {
    /// Begins the first call on a machine whose registers and memory have the arguments.
    pub(super) fn attach(machine: &mut Machine, plan: Plan) -> ControlFlow<Stop> {
        let target = &mut *machine.target;
        plan.harness.aim(target, plan.entry);
        let addresses = plan.built_ins.iter().map(|&(_, address)| address);
        for address in addresses.chain([plan.harness.return_address]) {
            target.core().add_breakpoint(address);
        }
        let mut caller = Self {
            plan,
            registers: target.registers(),
            memory: target.core().memory().snapshot(),
            threads: target.threads().iter().map(|thread| thread.id).collect(),
            limits: machine.limits,
            calls: machine.calls.clone(),
            finished: 0,
            repeated: 0,
            baseline: (machine.progress(), Profile::default()),
            asleep: Duration::ZERO,
            built_ins_used: BTreeSet::new(),
            returned: None,
        };
        caller.begin(machine)?;
        machine.caller = Some(caller.into());
        Continue(())
    }

    /// Puts back the registers and memory that each call starts from.
    fn reset(&self, target: &mut dyn Target) {
        target.set_fences(&[]);
        // Memory will no longer know of the threads that the last call started.
        for thread in target.threads().iter().filter(|it| !self.threads.contains(&it.id)) {
            target.forget_thread(thread.id);
        }
        revert(target.core().memory(), &self.memory);
        target.set_fences(&self.plan.guards.fences());
        for (name, value) in &self.registers {
            if target.read_register(name) != *value {
                target.write_register(name, value);
            }
        }
    }

    /// Runs up to the function's first instruction, and counts from there.
    fn begin(&mut self, machine: &mut Machine) -> ControlFlow<Stop> {
        let target = &mut *machine.target;
        self.reset(target);
        run_to(target, self.plan.entry, &self.plan.guards, self.plan.patience)?;
        // As if the call had been direct: a function that BTI guards need not invite any other.
        set_register(target, "pc", self.plan.entry);
        machine.calls.clone_from(&self.calls);
        match &mut machine.calls {
            Some(calls) => calls.observe(target, true),
            None => target.core().remove_breakpoint(self.plan.entry),
        }

        self.asleep = target.asleep();
        let profile = target.core().profile().cloned().unwrap_or_default();
        let now = machine.progress();
        let cycles = now.cycles.or(now.packets).unwrap_or(now.instructions);
        machine.limits.instructions = self.limits.instructions.saturating_add(now.instructions);
        machine.limits.cycles = self.limits.cycles.saturating_add(cycles);
        self.baseline = (now, profile);
        machine.restart_views();
        Continue(())
    }

    /// Whether the present call only warms the machine up.
    fn is_warming(&self) -> bool {
        self.finished < self.plan.warm_ups
    }

    pub fn entry(&self) -> u64 {
        self.plan.entry
    }

    pub(super) fn buffers(&self) -> &[Buffer] {
        &self.plan.guards.buffers
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.plan.warnings)
    }

    /// Looks at how a step has ended, and says what that comes to.
    pub fn observe(
        &mut self,
        machine: &mut Machine,
        halt: ControlFlow<Stop, Halt>,
        tell: &mut Observer<'_>,
    ) -> ControlFlow<Stop, Halt> {
        let target = &mut *machine.target;
        let pc = target.core().pc();
        match halt {
            // A limit that the last instruction reaches has stopped nothing.
            Continue(Halt::Breakpoint) | Break(Stop::Limit(_))
                if pc == self.plan.harness.return_address =>
            {
                if self.is_warming() {
                    self.finished += 1;
                    self.begin(machine)?;
                    return Continue(Halt::Served);
                }
                self.repeated += 1;
                if self.repeated >= self.plan.repeats {
                    self.returned = Some(self.plan.harness.convention.returned(target));
                    return Break(Stop::Exit(0));
                }
                self.reset(target);
                self.plan.harness.skip_barriers(target);
                Continue(Halt::Served)
            }
            Continue(Halt::Breakpoint) => {
                for (name, _) in self.plan.built_ins.iter().filter(|it| it.1 == pc) {
                    self.built_ins_used.insert(name.clone());
                    if machine.calls.is_none() {
                        target.core().remove_breakpoint(pc);
                    }
                }
                halt
            }
            Continue(Halt::Fenced(address, access)) => {
                let guards = &mut self.plan.guards;
                let fault = target.fault(SIGSEGV, guards.describe(address, access));
                if !guards.tolerate(address, access) {
                    return Break(Stop::Fault(fault));
                }
                target.set_fences(&guards.fences());
                tell(Event::Warning(&fault.to_string()))?;
                Continue(Halt::Served)
            }
            halt => halt.map_break(|stop| name_missing(stop, target, &self.plan.guards)),
        }
    }

    /// What to say once the run is over.
    pub fn last_words(&self, stop: &Stop) -> impl Iterator<Item = String> {
        let names = self.built_ins_used.iter().map(|it| plain(it)).collect::<Vec<_>>().join(", ");
        let built_ins = (!names.is_empty()).then(|| {
            format!(
                "the call used sim's built-in {names}; --link a library to time its own instead"
            )
        });
        let has_exited = matches!(stop, Stop::Exit(_)) && self.returned.is_none();
        let exit = has_exited
            .then(|| format!("{} did not return: the program exited", plain(&self.plan.function)));
        built_ins.into_iter().chain(exit)
    }

    pub fn stats(&self) -> stats::Call {
        stats::Call {
            function: self.plan.function.clone(),
            warm_ups: self.finished,
            repeats: self.plan.repeats,
            returned: self.returned,
            built_ins: self.built_ins_used.iter().cloned().collect(),
        }
    }
}

impl Machine {
    /// Makes the calls that come before the last. If one fails, it goes back to the start of that,
    /// which is then the last. It breaks if it is interrupted.
    pub(in crate::machine) fn warm_up(&mut self, tell: &mut Observer<'_>) -> ControlFlow<()> {
        let warming =
            |this: &Self| this.caller.as_ref().filter(|it| it.is_warming()).map(|it| it.finished);
        while let Some(number) = warming(self) {
            let (mut start, calls) = (self.target.save(), self.calls.clone());
            while warming(self) == Some(number) {
                match self.step(self.limits.instructions, tell) {
                    Continue(_) => {}
                    Break(Stop::Interrupted) => return Break(()),
                    Break(_) => {
                        self.target.restore(&mut *start);
                        self.calls.clone_from(&calls);
                        self.caller.iter_mut().for_each(|it| it.plan.warm_ups = number);
                    }
                }
            }
        }
        Continue(())
    }

    /// What the buffer of a [`Call`](crate::Call)'s argument holds now. Arguments count from 1.
    /// `None` if there is no such buffer.
    pub fn buffer(&mut self, argument: usize) -> Option<Vec<u8>> {
        let buffers = &self.caller.as_ref()?.plan.guards.buffers;
        let range = &buffers.iter().find(|buffer| buffer.number == argument)?.bytes;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.target.core().memory().peek(range.start, &mut bytes).ok()?;
        Some(bytes)
    }
}
