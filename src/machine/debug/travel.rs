//! Running a guest forwards and backwards to breakpoints and watchpoints.

use std::ops::ControlFlow::{Break, Continue};

use sim_core::memory::WatchHit;
use sim_gdb::Halt;

use super::Debugger;
use crate::machine::stop::SIGINT;
use crate::machine::{Limit, Stop, target};

/// Going back leaves a snapshot this many instructions before its goal, since more steps back
/// usually follow.
const FOOTHOLD: u64 = 50_000;

/// The most instructions in a packet.
const LARGEST_STEP: u64 = 4;

/// Something that a debugger has asked to stop at.
#[derive(Clone, Copy)]
pub(super) enum Sight {
    /// At this address. One moment has two if its instruction faults into a handler.
    Breakpoint(u64),
    Watchpoint(WatchHit),
    /// A system call or semihosting has written to what is watched.
    HostWrite(WatchHit),
}

/// Why a run ended.
pub(super) enum Arrival {
    Reached,
    Saw(Sight),
    Interrupted,
    Ended(Stop),
}

pub(super) type Interrupt<'a> = dyn FnMut() -> bool + 'a;

impl Debugger<'_, '_> {
    /// Runs until the moment `goal`, or something that the debugger has asked to stop at.
    pub(super) fn run_to(&mut self, goal: u64, is_interrupted: &mut Interrupt<'_>) -> Arrival {
        let last = self.machine.limits.instructions;
        loop {
            let now = self.machine.moment();
            let until = goal.min(self.history.next_stop(now, self.is_attached)).min(last);
            if let Some(board) = self.machine.target.board() {
                board.set_settling(until < last);
            }
            let halt = loop {
                let positions = if self.watches.is_empty() {
                    Vec::new()
                } else {
                    self.machine.tape_positions()
                };
                match self.machine.step(until, self.tell) {
                    Continue(target::Halt::Served)
                        if let Some(hit) = self.host_write(&positions) =>
                    {
                        return Arrival::Saw(Sight::HostWrite(hit));
                    }
                    Continue(target::Halt::Served | target::Halt::Paused) if is_interrupted() => {
                        return Arrival::Interrupted;
                    }
                    Continue(target::Halt::Served)
                        if self.awaited == Some(self.machine.target.thread()) =>
                    {
                        return Arrival::Reached;
                    }
                    Continue(target::Halt::Paused) if self.history.is_overfull(self.machine) => {
                        self.history.save(self.machine, false);
                    }
                    Continue(target::Halt::Served | target::Halt::Paused) => {}
                    halt => break halt,
                }
            };
            let pc = self.machine.target.core().pc();
            match halt {
                Break(Stop::Limit(Limit::Instructions))
                    if self.machine.moment() < last || until < last =>
                {
                    self.history.arrive(self.machine);
                    if self.machine.moment() >= goal {
                        return Arrival::Reached;
                    }
                }
                Break(stop) => return Arrival::Ended(stop),
                Continue(target::Halt::Watchpoint(hit)) => {
                    return Arrival::Saw(Sight::Watchpoint(hit));
                }
                _ if self.breakpoints.contains(&pc) => return Arrival::Saw(Sight::Breakpoint(pc)),
                // A debugger clears its breakpoints at every stop, so they go only once in the way.
                _ if self.machine.calls.is_none() => {
                    self.machine.target.core().remove_breakpoint(pc)
                }
                _ => {}
            }
        }
    }

    /// The first watched byte that the host has written since its tapes were at these positions.
    fn host_write(&mut self, positions: &[u64]) -> Option<WatchHit> {
        let tapes = positions.iter().zip(self.machine.target.tapes());
        let writes: Vec<_> =
            tapes.flat_map(|(&position, tape)| tape.writes_since(position)).collect();
        let memory = self.machine.target.core().memory();
        writes.into_iter().find_map(|written| {
            let start = memory.untagged(written.start);
            let end = start + (written.end - written.start);
            self.watches.iter().enumerate().find_map(|(watch, it)| {
                let address = start.max(it.range.start);
                (it.writes && address < end.min(it.range.end))
                    .then_some(WatchHit { address, watch })
            })
        })
    }

    /// As [`Self::run_to`], past any breakpoint on the present instruction.
    pub(super) fn go_on(&mut self, goal: u64, is_interrupted: &mut Interrupt<'_>) -> Arrival {
        let (start, here) = (self.machine.moment(), self.machine.target.core().pc());
        loop {
            match self.run_to(goal, is_interrupted) {
                Arrival::Saw(Sight::Breakpoint(pc))
                    if (self.machine.moment(), pc) == (start, here) => {}
                arrival => return arrival,
            }
        }
    }

    /// Runs over history that is known to reach `goal`, and stops at nothing.
    fn replay_to(&mut self, goal: u64) {
        let watches = std::mem::take(&mut self.watches);
        self.machine.target.set_watches(&[]);
        while self.machine.moment() < goal
            && matches!(self.run_to(goal, &mut || false), Arrival::Saw(_))
        {}
        self.machine.target.set_watches(&watches);
        self.watches = watches;
    }

    /// Goes to the first boundary between instructions or packets at or after `goal`.
    fn seek(&mut self, goal: u64) {
        self.history.restore(self.machine, goal);
        if self.machine.moment() + 2 * FOOTHOLD < goal {
            self.replay_to(goal - FOOTHOLD);
            self.history.save(self.machine, false);
        }
        self.replay_to(goal);
    }

    /// Goes to the last boundary before `goal`, which is after the start of history.
    pub(super) fn seek_before(&mut self, goal: u64) {
        let mut boundary = goal - 1;
        if self.machine.target.has_packets() {
            self.seek(goal.saturating_sub(LARGEST_STEP).max(self.history.start()));
            while self.machine.moment() < goal {
                boundary = self.machine.moment();
                self.replay_to(boundary + 1);
                if self.machine.moment() == boundary {
                    break;
                }
            }
        }
        self.seek(boundary);
    }

    /// Goes back to the latest thing that the debugger has asked to stop at, before the moment
    /// `before`. Each stretch between snapshots is run again in turn, the latest first.
    pub(super) fn run_back(
        &mut self,
        before: u64,
        steps_forwards: bool,
        is_interrupted: &mut Interrupt<'_>,
    ) -> Halt {
        let mut end = before;
        while let Some(start) = self.history.before(end) {
            self.history.restore(self.machine, start);
            let mut latest = None;
            loop {
                match self.run_to(end, is_interrupted) {
                    // It counts as an access of the instruction that has just made the call.
                    Arrival::Saw(sight @ Sight::HostWrite(_))
                        if !self.machine.target.has_packets() =>
                    {
                        latest = Some((self.machine.moment().saturating_sub(1), sight));
                    }
                    Arrival::Saw(sight) => latest = Some((self.machine.moment(), sight)),
                    Arrival::Interrupted | Arrival::Ended(Stop::Interrupted) => {
                        return Halt::Signal(SIGINT);
                    }
                    _ => break,
                }
            }
            match latest {
                Some((moment, Sight::Breakpoint(pc))) => self.seek_breakpoint(moment, pc),
                Some((moment, _)) if self.machine.target.has_packets() => {
                    self.seek_before(moment);
                }
                // LLDB's step must end just before the access.
                Some((moment, _)) if steps_forwards => {
                    self.seek(moment.saturating_sub(1));
                }
                // GDB expects to stop short of the access, and steps back over it by itself.
                Some((moment, _)) => self.seek(moment + 1),
                None => end = start,
            }
            if let Some((_, sight)) = latest {
                return self.halt_at(sight);
            }
        }
        self.history.restore(self.machine, 0);
        Halt::StartOfHistory
    }

    fn seek_breakpoint(&mut self, moment: u64, pc: u64) {
        self.seek(moment);
        while self.machine.target.core().pc() != pc
            && matches!(self.go_on(moment + 1, &mut || false), Arrival::Saw(_))
        {}
    }

    /// Goes back to when the instruction at `pc` was last about to run, if history has that.
    pub(super) fn return_to_fault(&mut self, pc: u64) {
        let now = self.machine.moment();
        let breakpoints = std::mem::replace(&mut self.breakpoints, [pc].into());
        let watches = std::mem::take(&mut self.watches);
        self.machine.target.core().add_breakpoint(pc);
        self.machine.target.set_watches(&[]);
        if self.run_back(now + 1, false, &mut || false) != Halt::Breakpoint(pc) {
            self.seek(now);
        }
        (self.breakpoints, self.watches) = (breakpoints, watches);
    }

    pub(super) fn halt_at(&self, sight: Sight) -> Halt {
        match sight {
            Sight::Breakpoint(pc) => Halt::Breakpoint(pc),
            Sight::Watchpoint(hit) | Sight::HostWrite(hit) => {
                Halt::Watchpoint(self.watches[hit.watch].clone(), hit.address)
            }
        }
    }
}
