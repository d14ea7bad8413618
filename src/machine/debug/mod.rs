//! A machine under a debugger. `docs/debugging.md` describes what users see.

mod history;
mod monitor;
mod threads;
mod travel;

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use history::History;
use sim_core::memory::{PAGE_SIZE, Watch};
use sim_core::model::Size;
use sim_core::registers::{Description, Group, Register};
use sim_core::timing::Profile;
use sim_gdb::{Debuggee, Ending, Halt, Listener, Resume, Thread};
use sim_hexagon::decode::ends_packet;
use sim_host::linux::Id;
use sim_loader::Elf;
use travel::Arrival;

use super::stop::{SIGABRT, SIGINT, SIGPIPE, SIGXCPU};
use super::target::Observer;
use super::{Event, Machine, Places, Progress, Stop};
use crate::Stats;

/// A register that no chip has, so that a debugger can show the count at every stop.
const CYCLES: &str = "cycles";

/// How [`Machine::debug`] serves a debugger.
#[must_use]
pub struct Debugging {
    listener: Listener,
    history: Size,
    report: fn(&Stats) -> String,
}

impl Debugging {
    /// With 1 GiB of history, and `monitor stats` in JSON.
    pub fn new(listener: Listener) -> Self {
        let report = |stats: &Stats| serde_json::to_string_pretty(stats).unwrap_or_default();
        Self { listener, history: Size::new(1 << 30), report }
    }

    /// Sets about how much memory history may take. The oldest is dropped.
    pub fn history(self, history: Size) -> Self {
        Self { history, ..self }
    }

    /// Sets what `monitor stats` prints.
    pub fn report(self, report: fn(&Stats) -> String) -> Self {
        Self { report, ..self }
    }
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

    /// The PC is never inside a Hexagon packet, so a breakpoint there would never be reached.
    fn start_of_packet(&mut self, address: u64) -> u64 {
        let most = self.machine.target.packet_words();
        let memory = self.machine.target.core().memory();
        let earlier = (1..most).map(|words| address.wrapping_sub(4 * words));
        let inside = earlier.take_while(|&at| {
            let mut word = [0; 4];
            memory.peek(at, &mut word).is_ok() && !ends_packet(u32::from_le_bytes(word))
        });
        inside.last().unwrap_or(address)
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

    fn go_forwards(&mut self, resume: Resume, is_interrupted: &mut dyn FnMut() -> bool) -> Halt {
        let arrival = match resume.step {
            Some(thread) => self.step_thread(threads::id(thread), resume.is_alone, is_interrupted),
            None => self.leave_stop(u64::MAX, is_interrupted),
        };
        let stop = match arrival {
            Arrival::Reached => return Halt::Stepped,
            Arrival::Saw(sight) => return self.halt_at(sight),
            Arrival::Interrupted => return Halt::Signal(SIGINT),
            Arrival::Ended(stop) => stop,
        };
        let (signal, pc) = match &stop {
            Stop::Fault(fault) if self.is_attached => (fault.signal, Some(fault.pc)),
            Stop::Limit(_) if self.is_attached => (SIGXCPU, None),
            _ => return self.end(stop),
        };
        let moment = self.machine.moment();
        // Firmware dies only after its fault has found no handler, or an endless one.
        let is_late =
            self.machine.target.board().is_some() && ![SIGABRT, SIGPIPE].contains(&signal);
        if let Some(pc) = pc.filter(|_| is_late) {
            self.return_to_fault(pc);
        }
        self.fate = Some((stop, moment));
        Halt::Signal(signal)
    }

    fn end(&mut self, stop: Stop) -> Halt {
        let halt = match &stop {
            Stop::Exit(status) => Halt::Exited(*status),
            Stop::Fault(fault) => Halt::Terminated(fault.signal),
            Stop::Limit(_) => Halt::Terminated(SIGXCPU),
            Stop::Interrupted => Halt::Terminated(SIGINT),
        };
        self.outcome = Some(stop);
        halt
    }

    /// Lets the guest die as it was going to.
    fn meet_fate(&mut self, stop: Stop, moment: u64) -> Halt {
        if self.machine.target.board().is_some() && self.machine.moment() <= moment {
            while matches!(self.run_to(moment + 1, &mut || false), Arrival::Saw(_)) {}
        }
        self.end(stop)
    }
}

impl Debuggee for Debugger<'_, '_> {
    fn description(&self) -> Description {
        let mut description = self.machine.target.description();
        let registers = vec![Register::new(CYCLES, 64, "uint64")];
        description.groups.push(Group { name: "sim.timing", types: String::new(), registers });
        description
    }

    fn threads(&mut self) -> Vec<(Thread, String)> {
        self.list_threads()
    }

    fn stopped_thread(&self) -> Thread {
        threads::number(self.stopped)
    }

    fn read_register(&mut self, thread: Thread, name: &str, value: &mut [u8]) {
        let bytes = match name {
            CYCLES => monitor::cycles(self.machine.progress()).to_le_bytes().into(),
            _ => self.machine.target.read_register_of(threads::id(thread), name),
        };
        value.copy_from_slice(&bytes[..value.len()]);
    }

    fn write_register(&mut self, thread: Thread, name: &str, value: &[u8]) -> bool {
        let thread = threads::id(thread);
        // A debugger puts every register back after it has called a function.
        if name == CYCLES || self.machine.target.read_register_of(thread, name).starts_with(value) {
            return true;
        }
        self.edit() && {
            self.machine.target.write_register_of(thread, name, value);
            true
        }
    }

    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> usize {
        let target = &mut self.machine.target;
        let mut done = 0;
        while done < bytes.len() {
            let at = address.wrapping_add(done as u64);
            let rest = &mut bytes[done..];
            let page = rest.len().min((PAGE_SIZE - at % PAGE_SIZE) as usize);
            let word = rest.len().min(4 - at as usize % 4);
            // Memory may end, or a device begin, in the middle of a page.
            let mut sizes = [page, word].into_iter();
            let read =
                sizes.find(|&size| target.core().memory().peek(at, &mut rest[..size]).is_ok());
            let Some(size) = read.or_else(|| {
                target.board()?.peek_device(at.try_into().ok()?, &mut rest[..word]).then_some(word)
            }) else {
                break;
            };
            done += size;
        }
        done
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> bool {
        bytes.is_empty()
            || self.edit() && {
                let target = &mut self.machine.target;
                target.core().memory().poke(address, bytes).is_ok()
                    || target
                        .board()
                        .zip(address.try_into().ok())
                        .is_some_and(|(board, at)| board.poke_device(at, bytes))
            }
    }

    fn set_breakpoint(&mut self, address: u64, is_set: bool) {
        let address = self.start_of_packet(address);
        if is_set {
            self.breakpoints.push(address);
        } else if let Some(place) = self.breakpoints.iter().position(|&other| other == address) {
            self.breakpoints.remove(place);
        }
    }

    fn set_watch(&mut self, watch: Watch, is_set: bool) {
        if is_set {
            self.watches.push(watch);
        } else if let Some(place) = self.watches.iter().position(|other| *other == watch) {
            self.watches.remove(place);
        }
    }

    fn resume(&mut self, resume: Resume, is_interrupted: &mut dyn FnMut() -> bool) -> Halt {
        let start = Instant::now();
        if std::mem::take(&mut self.is_edited) {
            self.history.save(self.machine, true);
        }
        let core = self.machine.target.core();
        self.breakpoints.iter().for_each(|&address| core.add_breakpoint(address));
        self.machine.target.set_watches(&self.watches);
        let now = self.machine.progress();
        if std::mem::take(&mut self.is_stop_shown) {
            self.last_stop = now;
        }
        let halt = match (self.fate.take(), resume) {
            (_, Resume { backwards: true, step: Some(thread), .. }) => {
                self.step_back(threads::id(thread))
            }
            (_, Resume { backwards: true, .. }) => {
                self.run_back(now.instructions, resume.always_steps_forwards, is_interrupted)
            }
            (Some((stop, moment)), Resume { passes_signal: true, .. }) => {
                self.meet_fate(stop, moment)
            }
            _ => self.go_forwards(resume, is_interrupted),
        };
        self.note_stop(resume.step.filter(|_| halt == Halt::Stepped).map(threads::id));
        self.machine.host_time += start.elapsed();
        // This has the progress line erased.
        let _ = (self.tell)(Event::Waiting);
        self.machine.target.flush();
        halt
    }

    fn show_stop(&mut self) {
        self.is_stop_shown = true;
    }

    fn is_patient(&mut self) -> bool {
        (self.tell)(Event::Waiting).is_continue()
    }

    fn monitor(&mut self, command: &str) -> String {
        self.show_stop();
        self.answer(command)
    }

    fn auxiliary_vector(&self) -> Option<Vec<u8>> {
        self.machine.target.auxiliary_vector().map(Vec::from)
    }

    fn program(&self) -> &Path {
        let images = self.machine.target.images();
        let called =
            self.machine.caller.as_ref().and_then(|it| Places::new(images).find(it.entry()));
        // The linker's objects have no file that the program could name.
        let objects = called.map(|place| place.image).filter(|image| image.elf.bytes().is_some());
        let file = || images.iter().find(|image| image.elf.bytes().is_none());
        objects.or_else(file).unwrap_or(&images[0]).elf.path()
    }

    /// The guest's name for a library may lead through its sysroot and through symbolic links.
    fn open_image(&self, path: &Path) -> Option<File> {
        let elves = self.machine.target.images().iter().map(|image| &image.elf);
        let is_it = |elf: &Elf| path.ends_with(elf.path().file_name().unwrap_or_default());
        if let Some(bytes) = elves.filter(|elf| is_it(elf)).find_map(|elf| elf.bytes()) {
            let mut file = tempfile::tempfile().ok()?;
            return file.write_all(bytes).ok().map(|()| file);
        }
        let real = |path: &Path| path.canonicalize().ok();
        let inside = self
            .machine
            .sysroot
            .as_ref()
            .map(|root| root.join(path.strip_prefix("/").unwrap_or(path)));
        let images = self.machine.target.images();
        let mut candidates = [inside.as_deref(), Some(path)].into_iter().flatten().filter_map(real);
        let loaded = candidates
            .find(|it| images.iter().any(|image| real(image.elf.path()).as_ref() == Some(it)));
        let by_name = || {
            images
                .iter()
                .map(|image| image.elf.path())
                .find(|it| it.ends_with(path.strip_prefix("/").unwrap_or(path)))
        };
        File::open(loaded.as_deref().or_else(by_name)?).ok()
    }
}
