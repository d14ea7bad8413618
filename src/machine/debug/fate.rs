//! What would end a run. A debugger sees it as a signal first, and may look before it lets it pass.

use sim_gdb::{Halt, Resume};

use super::travel::{Arrival, Interrupt};
use super::{Debugger, threads};
use crate::machine::Stop;
use crate::machine::stop::{SIGABRT, SIGINT, SIGPIPE, SIGXCPU};

impl Debugger<'_, '_> {
    pub(super) fn go_forwards(
        &mut self,
        resume: Resume,
        is_interrupted: &mut Interrupt<'_>,
    ) -> Halt {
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
    pub(super) fn meet_fate(&mut self, stop: Stop, moment: u64) -> Halt {
        if self.machine.target.board().is_some() && self.machine.moment() <= moment {
            while matches!(self.run_to(moment + 1, &mut || false), Arrival::Saw(_)) {}
        }
        self.end(stop)
    }
}
