//! Raising, taking and returning from exceptions.

use sim_core::calls::Switch;
use sim_core::memory::{Access, FaultKind, MemoryFault};
use sim_core::timing::Cause as Charge;

use super::fault::{Cause, Death, Ending, Fault, Obstacle, Purpose};
use super::float::{self, fpccr};
use super::mpu::PPB;
use super::nvic::Exception;
use super::scb::{ccr, hfsr, scr};
use super::special::control;
use super::{Core, Event, Flow, Sleep, System};
use crate::Mode;
use crate::cpu::{LR, SP};

/// Bits of `EXC_RETURN`.
mod exc_return {
    pub const PREFIX: u32 = 0xffff_ffa0;
    pub const ES: u32 = 1;
    pub const RESERVED: u32 = 1 << 1;
    pub const SPSEL: u32 = 1 << 2;
    pub const THREAD: u32 = 1 << 3;
    pub const NO_FLOAT: u32 = 1 << 4;
    pub const DCRS: u32 = 1 << 5;
    pub const S: u32 = 1 << 6;
}

const IPSR: u32 = 0x1ff;
const XPSR_REALIGNED: u32 = 1 << 9;
const XPSR_SFPA: u32 = 1 << 20;
const XPSR_T: u32 = 1 << 24;

/// The registers of a frame, before the return address and xPSR.
const STACKED: [u8; 6] = [0, 1, 2, 3, 12, LR];
const BASIC_FRAME: u32 = 32;

/// Why the system could not finish what it was doing for the guest.
pub(super) enum Failure {
    Fault(Cause),
    OutOfMemory,
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::Fault(cause)
    }
}

impl System {
    /// xPSR.
    pub fn xpsr(&self, core: &mut Core) -> u32 {
        let (mode, pc) = Mode::of(core.location());
        let it = u32::from(mode.it());
        let thumb = if pc & 1 == 0 { XPSR_T } else { 0 };
        core.cpu().apsr() | (it & 3) << 25 | it >> 2 << 10 | thumb | u32::from(self.ipsr)
    }

    /// Sets xPSR and the program counter.
    pub fn set_xpsr_and_pc(&mut self, core: &mut Core, xpsr: u32, pc: u32) {
        core.cpu().set_apsr(xpsr & self.config.apsr_mask());
        self.ipsr = (xpsr & IPSR) as u16;
        // Without an IT block these bits say how far an instruction had got. It starts again.
        let it = (xpsr >> 25 & 3 | xpsr >> 8 & 0xfc) as u8;
        let it = if it & 0xf != 0 && self.config.mainline { it } else { 0 };
        core.set_location(Mode::default().with_it(it).at(pc & !1 | u32::from(xpsr & XPSR_T == 0)));
        self.synchronise(core);
    }

    /// The manual's `ExecutionPriority`, but for PRIMASK.
    pub(super) fn priority_unmasked(&self) -> i16 {
        let mut priority = self.nvic.active_priority();
        if self.special.basepri != 0 {
            priority = priority.min(self.nvic.group(self.special.basepri.into()));
        }
        if self.special.faultmask { priority.min(-1) } else { priority }
    }

    pub(super) fn priority(&self) -> i16 {
        if self.special.primask {
            self.priority_unmasked().min(0)
        } else {
            self.priority_unmasked()
        }
    }

    /// Whether the priority is that of HardFault or NMI.
    pub(super) fn is_priority_negative(&self) -> bool {
        let active = &self.nvic.active;
        self.special.faultmask || active.has(Exception::NMI) || active.has(Exception::HARD_FAULT)
    }

    pub(super) fn can_take(&self, exception: Exception) -> bool {
        self.nvic.enabled.has(exception) && self.nvic.group_priority(exception) < self.priority()
    }

    /// The pending exception that pre-empts what is running.
    pub(super) fn pre_empting(&self) -> Option<Exception> {
        self.nvic.most_urgent().filter(|&exception| self.can_take(exception))
    }

    pub(super) fn access_failure(&self, fault: MemoryFault, purpose: Purpose) -> Failure {
        let address = fault.address as u32;
        let obstacle = match fault.kind {
            FaultKind::OutOfMemory => return Failure::OutOfMemory,
            FaultKind::Misaligned => return Cause::Unaligned(Some(address)).into(),
            FaultKind::Protected if fault.address >> 32 != 0 => Obstacle::Absent,
            FaultKind::Protected if self.mpu.is_enabled() => Obstacle::Mpu,
            FaultKind::Protected => Obstacle::DefaultMap,
            _ if PPB.contains(&fault.address) && !self.is_privileged() => Obstacle::Privileged,
            _ if fault.access == Access::Write && self.board.is_rom(address) => Obstacle::Rom,
            _ => Obstacle::Absent,
        };
        Cause::Access(purpose, address, obstacle).into()
    }

    /// Raises a fault at the next instruction.
    pub(super) fn raise(&mut self, core: &mut Core, failure: impl Into<Failure>) -> Flow {
        self.raise_at(core, failure.into(), core.pc() as u32)
    }

    /// Records a fault, and pends its exception, or HardFault if that cannot be taken now.
    pub(super) fn raise_at(&mut self, core: &mut Core, failure: Failure, pc: u32) -> Flow {
        let Failure::Fault(cause) = failure else { return Err(Event::OutOfMemory) };
        let fault = Fault::at(core, cause, pc);
        let (mut exception, status) = cause.classify();
        self.scb.record(cause, status);
        let is_ignored = cause == Cause::Breakpoint && !self.scb.has_debug_monitor();
        if is_ignored || !self.can_take(exception) {
            if !self.can_take(Exception::HARD_FAULT) {
                return Err(self.lock_up(fault));
            }
            self.scb.hfsr |= if cause == Cause::Breakpoint { hfsr::DEBUGEVT } else { hfsr::FORCED };
            exception = Exception::HARD_FAULT;
        }
        if self.unhandled_fault().is_none() {
            self.first_fault = Some(fault);
        }
        self.nvic.pend(exception);
        Ok(())
    }

    /// The first of the faults whose handlers have not returned.
    pub(super) fn unhandled_fault(&self) -> Option<Fault> {
        let mut exceptions = self.nvic.active.iter().chain(self.nvic.pending.iter());
        self.first_fault.filter(|_| exceptions.any(Exception::is_fault))
    }

    fn lock_up(&self, fault: Fault) -> Event {
        Event::Died(match self.unhandled_fault() {
            Some(first) => Death { fault: first, ending: Ending::Lockup(Some(fault)) },
            None => Death { fault, ending: Ending::Lockup(None) },
        })
    }

    /// Ends the run, with the fault that is being handled or else with `cause`.
    pub(super) fn die(&self, core: &mut Core, cause: Cause, pc: u32, ending: Ending) -> Event {
        let first = self.unhandled_fault().filter(|_| ending != Ending::Unsupported);
        let fault = first.unwrap_or(Fault::at(core, cause, pc));
        Event::Died(Death { fault, ending })
    }

    /// The manual's `ExceptionEntry`, for the exception that [`Self::pre_empting`] gives.
    pub(super) fn take_exception(&mut self, core: &mut Core) -> Flow {
        use exc_return::{ES, NO_FLOAT, PREFIX, S, SPSEL, THREAD};
        let bit = |bit, set| if set { bit } else { 0 };
        let link = PREFIX
            | bit(S | ES, self.config.secure || !self.config.v8)
            | bit(NO_FLOAT, !self.special.has(control::FPCA))
            | bit(THREAD, self.ipsr == 0)
            | bit(SPSEL, self.uses_process_stack());
        // A fault in stacking is taken instead if it is more urgent, with the same frame.
        if let Err(failure) = self.push_frame(core) {
            self.raise(core, failure)?;
        }
        let frame = core.cpu().r(SP);
        self.enter_handler(core, link, Some(frame))
    }

    /// The manual's `PushStack`.
    fn push_frame(&mut self, core: &mut Core) -> Result<(), Failure> {
        let has_float = self.special.has(control::FPCA);
        let size = BASIC_FRAME + if has_float { self.float.frame_size() } else { 0 };
        let sp = core.cpu().r(SP);
        let realigns = sp & 4 != 0 && (has_float || self.scb.ccr & ccr::STKALIGN != 0);
        let frame = sp.wrapping_sub(size + if realigns { 4 } else { 0 });

        let limit = self.stack_limit();
        core.cpu().set_r(SP, frame.max(limit));
        let mut words = [0; 8];
        words[..6].copy_from_slice(&STACKED.map(|slot| core.cpu().r(slot)));
        words[6] = core.pc() as u32;
        words[7] = self.xpsr(core)
            | if realigns { XPSR_REALIGNED } else { 0 }
            | if self.special.has(control::SFPA) { XPSR_SFPA } else { 0 };
        let pushed = match frame < limit {
            true => Err(Cause::StackOverflow(limit).into()),
            false => self.store(core, frame, &words, Purpose::Stacking),
        };

        let area = frame.wrapping_add(BASIC_FRAME);
        if has_float && self.float.has(fpccr::LSPEN) {
            if self.config.secure && self.float.has(fpccr::LSPACT) {
                return Err(Cause::LazyState.into());
            }
            self.defer_float_save(area, frame < limit);
        } else if has_float && pushed.is_ok() {
            self.check_float_enabled(self.is_privileged())?;
            self.save_float(core, area, Purpose::Stacking)?;
            charge(core, core.pc() as u32, self.config.costs.float);
        }
        pushed
    }

    /// The manual's `ExceptionTaken`. There is no new `frame` if it is chained to another's tail.
    fn enter_handler(&mut self, core: &mut Core, link: u32, frame: Option<u32>) -> Flow {
        let cost = frame.map_or(self.config.costs.tail_chain, |_| self.config.costs.entry);
        let interrupted = core.pc() as u32;
        let (exception, vector) = loop {
            let Some(exception) = self.nvic.most_urgent() else { return Ok(()) };
            let address = self.scb.vtor.wrapping_add(4 * u32::from(exception.0));
            let mut vector = [0; 4];
            if core.memory().peek(address.into(), &mut vector).is_ok() {
                break (exception, u32::from_le_bytes(vector));
            }
            let cause = Cause::VectorTable(address);
            if self.nvic.priority(exception) < 0 {
                return Err(self.lock_up(Fault::at(core, cause, interrupted)));
            }
            self.raise(core, cause)?;
        };
        if self.nvic.non_secure.has(exception) || self.scb.gives_to_non_secure(exception) {
            return Err(self.die(core, Cause::LeavesSecureState, interrupted, Ending::Unsupported));
        }
        // Nothing in the system region can be run, and an EXC_RETURN there would never be left.
        let leads_nowhere = u64::from(vector) >= PPB.start;
        if leads_nowhere || exception.is_fault() && !is_thumb_code(core, vector) {
            let ending = Ending::NoHandler(exception);
            return Err(self.die(core, Cause::Unexpected(exception), interrupted, ending));
        }

        self.nvic.activate(exception);
        self.special.control &= !(control::SPSEL | control::FPCA | control::SFPA);
        self.last_entry = Some(Entry { exception, interrupted, vector });
        self.totals.exceptions += 1;
        self.event_register = true;
        core.cpu().set_r(LR, link);
        core.cpu().reservation = None;
        let xpsr = core.cpu().apsr() | ((vector & 1) * XPSR_T) | u32::from(exception.0);
        self.set_xpsr_and_pc(core, xpsr, vector);
        core.switch(Switch::Exception { number: exception.0, frame: frame.map(u64::from) });
        charge(core, vector & !1, cost);
        self.check_for_endless_handler(core)
    }

    /// Ends the run if a handler branches to itself, and nothing will ever pre-empt it.
    pub(super) fn check_for_endless_handler(&mut self, core: &mut Core) -> Flow {
        let (pc, mut code) = (core.pc(), [0; 4]);
        let spins = self.ipsr != 0
            && !Mode::of(core.location()).0.in_it_block()
            && core.location() & 1 == 0
            && core.memory().peek(pc, &mut code).is_ok()
            && matches!(code, [0xfe, 0xe7, _, _] | [0xff, 0xf7, 0xfe, 0xbf]);
        if !spins || self.pre_empting().is_some() || self.expected().any(|it| self.can_take(it)) {
            return Ok(());
        }
        let exception = Exception(self.ipsr);
        let entry = self.last_entry.filter(|entry| entry.exception == exception);
        let pc = entry.map_or(pc as u32, |entry| entry.interrupted);
        Err(self.die(core, Cause::Unexpected(exception), pc, Ending::Stuck(exception)))
    }

    /// The manual's `ExceptionReturn`.
    pub(super) fn return_from_exception(&mut self, core: &mut Core, link: u32) -> Flow {
        use exc_return::{DCRS, ES, RESERVED, S, SPSEL, THREAD};
        let exception = Exception(self.ipsr);
        // The branch has retired, so its handler stands in for it.
        let handler = self.handler_of(core, exception);
        if self.config.secure && link & (S | DCRS) != S | DCRS {
            return Err(self.die(core, Cause::LeavesSecureState, handler, Ending::Unsupported));
        }
        let keeps_mask = match self.config.v8 {
            true => self.nvic.active_priority() < 0,
            false => exception == Exception::NMI,
        };
        self.special.faultmask &= keeps_mask;
        let was_active = self.nvic.active.has(exception);
        self.nvic.deactivate(exception);
        self.totals.returns += 1;
        let is_valid = was_active
            && match self.config.v8 {
                true => link & RESERVED == 0 && (link & ES != 0 || !self.config.secure),
                false if link & THREAD == 0 => link & 0xf == 1,
                false => {
                    let may_nest = self.scb.ccr & ccr::NONBASETHRDENA != 0;
                    link & 3 == 1 && (may_nest || self.nvic.active.is_empty())
                }
            };
        self.special.set(control::SPSEL, link & SPSEL != 0);

        let outcome = self.clear_float_on_return(core).and_then(|()| match is_valid {
            false => Err(Cause::InvalidReturn(link).into()),
            true if self.pre_empting().is_some() => Ok(false),
            true => self.pop_frame(core, link, handler).map(|()| true),
        });
        match outcome {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(failure) => self.raise_at(core, failure, handler)?,
        }
        // The next exception is chained to this one's tail, and takes over its frame.
        let interrupted = self.last_entry.map_or(handler, |entry| entry.interrupted);
        core.set_location(Mode::default().at(interrupted));
        self.enter_handler(core, link, None)
    }

    fn handler_of(&self, core: &mut Core, exception: Exception) -> u32 {
        if let Some(entry) = self.last_entry.filter(|entry| entry.exception == exception) {
            return entry.vector & !1;
        }
        let (address, mut vector) =
            (self.scb.vtor.wrapping_add(4 * u32::from(exception.0)), [0; 4]);
        core.memory()
            .peek(address.into(), &mut vector)
            .map_or(0, |()| u32::from_le_bytes(vector) & !1)
    }

    /// The manual's `PopStack`. A failure leaves the frame where it is.
    fn pop_frame(&mut self, core: &mut Core, link: u32, handler: u32) -> Result<(), Failure> {
        let to_thread = link & exc_return::THREAD != 0;
        let process = to_thread && link & exc_return::SPSEL != 0;
        let privileged = !to_thread || !self.special.has(control::NPRIV);
        let has_float = self.config.float && link & exc_return::NO_FLOAT == 0;
        let frame = self.stack_pointer(core, process);

        self.protect_data(core, privileged);
        let mut words = [0; 8];
        self.load(core, frame, &mut words, Purpose::Unstacking)?;
        let [.., pc, xpsr] = words;
        if to_thread != (xpsr & IPSR == 0) {
            return Err(Cause::InvalidReturn(link).into());
        }
        let mut cost = self.config.costs.exit;
        // While the save is still owed, the registers have not been touched.
        if has_float && !self.float.take(fpccr::LSPACT) {
            self.check_float_enabled(privileged)?;
            self.restore_float(core, frame.wrapping_add(BASIC_FRAME), Purpose::Unstacking)?;
            cost += self.config.costs.float;
        }

        let size = BASIC_FRAME + if has_float { self.float.frame_size() } else { 0 };
        let realigned =
            xpsr & XPSR_REALIGNED != 0 && (has_float || self.scb.ccr & ccr::STKALIGN != 0);
        self.set_stack_pointer(
            core,
            process,
            frame.wrapping_add(size) | (u32::from(realigned) * 4),
        );
        for (slot, word) in STACKED.into_iter().zip(words) {
            core.cpu().set_r(slot, word);
        }
        core.cpu().reservation = None;
        self.special.set(control::FPCA, has_float);
        self.special.set(control::SFPA, float::has_sfpa(&self.config) && xpsr & XPSR_SFPA != 0);
        self.event_register = true;
        self.set_xpsr_and_pc(core, xpsr, pc);
        charge(core, handler, cost);
        core.switch(Switch::Resume(frame.into()));
        if to_thread && self.scb.scr & scr::SLEEPONEXIT != 0 {
            self.sleep = Some(Sleep::ForInterrupt);
        }
        Ok(())
    }

    /// Writes words on the guest's behalf.
    pub(super) fn store(
        &self,
        core: &mut Core,
        address: u32,
        words: &[u32],
        purpose: Purpose,
    ) -> Result<(), Failure> {
        let outcome = core.memory().write(address.into(), bytemuck::cast_slice(words));
        outcome.map_err(|fault| self.access_failure(fault, purpose))
    }

    /// Reads words on the guest's behalf.
    pub(super) fn load(
        &self,
        core: &mut Core,
        address: u32,
        words: &mut [u32],
        purpose: Purpose,
    ) -> Result<(), Failure> {
        let outcome = core.memory().read(address.into(), bytemuck::cast_slice_mut(words));
        outcome.map_err(|fault| self.access_failure(fault, purpose))
    }
}

/// The last exception that was taken, for reports.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub exception: Exception,
    /// The address of the instruction that it pre-empted.
    pub interrupted: u32,
    pub vector: u32,
}

fn is_thumb_code(core: &mut Core, vector: u32) -> bool {
    vector & 1 != 0 && core.memory().peek((vector & !1).into(), &mut [0; 2]).is_ok()
}

pub(super) fn charge(core: &mut Core, address: u32, cycles: u32) {
    core.stall(address.into(), Charge::Exception, cycles.into());
}
