//! The requests of a debugger.

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use sim_core::memory::Watch;
use sim_core::registers::{Description, Group, Register};
use sim_gdb::{Debuggee, Halt, Resume, Thread};

use super::{Debugger, monitor, threads};
use crate::machine::Event;

/// A register that no chip has, so that a debugger can show the count at every stop.
const CYCLES: &str = "cycles";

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
        self.machine.peek(address, bytes)
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> bool {
        bytes.is_empty() || self.edit() && self.machine.poke(address, bytes)
    }

    fn set_breakpoint(&mut self, address: u64, is_set: bool) {
        let address = self.machine.start_of_packet(address);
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
        self.machine.program_file()
    }

    fn open_image(&self, path: &Path) -> Option<File> {
        self.machine.open_image(path)
    }
}
