//! Puts a Cortex-M's death, and its suspect code, into words.

use sim_core::memory::Memory;
use sim_thumb::check::Suspicion;
use sim_thumb::decode::{Opcode, decode_for};
use sim_thumb::disasm::{self, State};
use sim_thumb::features::Features;
use sim_thumb::system::{self, Cause, Death, Ending};
use sim_thumb::{why_unsupported, word_at};

use super::stop::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, missing_feature};
use super::{Fault, Places};

pub(super) struct Reporter<'a> {
    /// What reports call the CPU.
    pub name: &'a str,
    pub features: &'a Features,
    pub memory: &'a mut Memory,
    pub places: Places<'a>,
}

/// The signal that a Linux program would have died of.
fn signal(cause: Cause) -> u8 {
    match cause {
        Cause::Access(..) | Cause::VectorTable(_) | Cause::StackOverflow(_) => SIGSEGV,
        Cause::Unaligned(_) => SIGBUS,
        Cause::DivideByZero => SIGFPE,
        Cause::Breakpoint => SIGTRAP,
        Cause::Unexpected(_) => SIGABRT,
        _ => SIGILL,
    }
}

impl Reporter<'_> {
    pub fn report(mut self, Death { fault, ending }: Death) -> Box<Fault> {
        let mut message = self.describe(fault);
        match ending {
            Ending::NoHandler(exception) => message += &format!("; {exception} has no handler"),
            Ending::Stuck(exception) => {
                message += &format!("; the {exception} handler never returns")
            }
            Ending::Lockup(None) => {
                message += "; the core locked up, as it could not take HardFault"
            }
            Ending::Lockup(Some(later)) => {
                let place = self.places.describe(later.pc.into());
                let place = place.unwrap_or_else(|| format!("{:#x}", later.pc));
                message +=
                    &format!("; then the core locked up at {place}: {}", self.describe(later));
            }
            Ending::Unsupported => {}
        }
        let mut report = self.fault(signal(fault.cause), message, fault.pc, fault.it);
        if fault.cause.is_bad_jump() {
            report.blame_caller((fault.lr & !1).into(), self.places);
        }
        report
    }

    /// A report of the instruction at `pc`, whose ITSTATE is `it`.
    pub fn fault(&mut self, signal: u8, message: String, pc: u32, it: u8) -> Box<Fault> {
        let state = State::from_itstate(it);
        let text = self.word(pc).map(|word| match decode_for(word, self.features) {
            Some(it) => disasm::text_for(it, pc.into(), state, self.features),
            None if word >> 16 == 0 => format!(".inst.n {word:#06x}"),
            None => format!(".inst.w {word:#010x}"),
        });
        Fault::new(signal, message, pc.into(), text, self.places)
    }

    /// The warning of `--check`, unless the code has been overwritten since.
    pub fn suspect(mut self, pc: u32, suspicion: Suspicion) -> Option<String> {
        let instruction = decode_for(self.word(pc)?, self.features)?;
        let problem = match suspicion {
            Suspicion::Unpredictable => {
                format!("is UNPREDICTABLE: {}", instruction.why_unpredictable()?)
            }
            Suspicion::TailPredicated => {
                "ran in a tail-predicated loop, but is not valid for tail \
                predication. That is the compiler's rule for unpredicated code, not the \
                architecture's: the result is defined, but may depend on masked lanes"
                    .to_owned()
            }
        };
        let text = disasm::text_for(instruction, pc.into(), State::default(), self.features);
        let place = self.places.describe(pc.into()).map(|it| format!(" in {it}"));
        Some(format!("`{text}` at {pc:#x}{} {problem}", place.unwrap_or_default()))
    }

    fn describe(&mut self, system::Fault { cause, pc, .. }: system::Fault) -> String {
        match (cause, self.opcode(pc)) {
            (Cause::Unavailable { .. }, Some(opcode)) => {
                let able = crate::Cpu::first_beyond_aarch64(|cpu| {
                    cpu.thumb().is_some_and(|it| opcode.is_available(it.features()))
                });
                let missing = missing_feature(opcode.name(), opcode.requirement(), self.name, able);
                format!("{cause}: {missing}")
            }
            (Cause::Unimplemented, Some(opcode)) => {
                let reason = why_unsupported(opcode).unwrap_or("it is not implemented");
                format!("sim cannot run {}: {reason}", opcode.name())
            }
            _ => cause.to_string(),
        }
    }

    fn word(&mut self, address: u32) -> Option<u32> {
        let halfword = |address| {
            let mut bytes = [0; 2];
            self.memory.peek(address, &mut bytes).map(|()| bytes)
        };
        word_at(address, halfword).ok()
    }

    fn opcode(&mut self, address: u32) -> Option<Opcode> {
        Some(decode_for(self.word(address)?, self.features)?.opcode)
    }
}
