//! What can go wrong: the exception and the status bit of each fault, and the words for it.

use std::fmt;

use sim_core::memory::Access;

use super::Core;
use super::nvic::Exception;
use crate::Mode;
use crate::cpu::LR;

/// What an access was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An instruction's own.
    Instruction(Access),
    /// Pushing an exception frame.
    Stacking,
    /// Popping one.
    Unstacking,
    /// Saving the floating-point registers in a frame that has room for them.
    LazyStacking,
}

/// What refused an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The MPU.
    Mpu,
    /// The default memory map, in which devices cannot be run.
    DefaultMap,
    /// The board has nothing there.
    Absent,
    /// The board has ROM there.
    Rom,
    /// The core's own registers are there, and the code is unprivileged.
    Privileged,
}

/// Why a fault was raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `UDF`, or a word that is no instruction.
    Undefined,
    /// An instruction that needs a feature that the CPU lacks.
    Unavailable {
        /// It is for a coprocessor that is absent or off.
        coprocessor: bool,
    },
    /// An instruction for a coprocessor that the core lacks.
    NoCoprocessor,
    /// A floating-point or MVE instruction while CPACR forbids them.
    FloatDisabled,
    /// An instruction with EPSR.T clear.
    NotThumb,
    /// The same, because this exception's vector is even.
    BadVector(Exception),
    /// `LE` while FPSCR.LTPSIZE is not 4.
    TailPredicated,
    /// An exception return with this `EXC_RETURN`, which does not fit the state or the frame.
    InvalidReturn(u32),
    /// The stack pointer would go below this limit.
    StackOverflow(u32),
    /// An unaligned access, to this address if it is known.
    Unaligned(Option<u32>),
    /// A division by zero under CCR.DIV_0_TRP.
    DivideByZero,
    /// An access to this address was refused.
    Access(Purpose, u32, Obstacle),
    /// The vector at this address cannot be read.
    VectorTable(u32),
    /// Lazy stacking was asked for while it was still owed.
    LazyState,
    /// `BKPT`, with no debugger.
    Breakpoint,
    /// `SVC` at a priority at which it cannot be taken.
    MaskedCall,
    /// No fault, but an exception that the program has no handler for.
    Unexpected(Exception),
    /// No fault, but a step into Non-secure state, which is not modelled.
    LeavesSecureState,
    /// No fault, but an instruction that is not implemented.
    Unimplemented,
}

impl Cause {
    /// Its exception before any escalation, and its bit of CFSR.
    pub(super) fn classify(self) -> (Exception, u32) {
        let usage = |bit: u32| (Exception::USAGE_FAULT, 1 << bit);
        match self {
            Self::Undefined | Self::Unavailable { coprocessor: false } => usage(16),
            Self::NotThumb | Self::BadVector(_) | Self::TailPredicated => usage(17),
            Self::InvalidReturn(_) => usage(18),
            Self::Unavailable { .. } | Self::NoCoprocessor | Self::FloatDisabled => usage(19),
            Self::StackOverflow(_) => usage(20),
            Self::Unaligned(_) => usage(24),
            Self::DivideByZero => usage(25),
            Self::Access(purpose, _, obstacle) => {
                // MMFSR and BFSR are laid out alike.
                let bits = match purpose {
                    Purpose::Instruction(Access::Execute) => 1,
                    Purpose::Instruction(_) => 1 << 1 | 1 << 7,
                    Purpose::Unstacking => 1 << 3,
                    Purpose::Stacking => 1 << 4,
                    Purpose::LazyStacking => 1 << 5,
                };
                match obstacle {
                    Obstacle::Mpu | Obstacle::DefaultMap => (Exception::MEM_MANAGE, bits),
                    _ => (Exception::BUS_FAULT, bits << 8),
                }
            }
            Self::LazyState => (Exception::SECURE_FAULT, 0),
            Self::Breakpoint => (Exception::DEBUG_MONITOR, 0),
            Self::MaskedCall => (Exception::SV_CALL, 0),
            _ => (Exception::HARD_FAULT, 0),
        }
    }

    /// Whether there is no instruction to show, so that the link register is the best clue.
    pub fn is_bad_jump(self) -> bool {
        matches!(self, Self::NotThumb | Self::Access(Purpose::Instruction(Access::Execute), ..))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match *self {
            Self::Undefined | Self::Unavailable { .. } => "undefined instruction",
            Self::NoCoprocessor => "undefined instruction: the core has no such coprocessor",
            Self::FloatDisabled => {
                "floating-point or MVE instruction while CPACR has them turned off"
            }
            Self::NotThumb => "invalid state: a jump to an even address cleared the Thumb bit",
            Self::TailPredicated => "invalid state: LE while FPSCR.LTPSIZE is not 4",
            Self::Unaligned(None) => "unaligned access",
            Self::DivideByZero => "division by zero",
            Self::LazyState => "lazy floating-point stacking while the last is still owed",
            Self::Breakpoint => "breakpoint, with no debugger",
            Self::MaskedCall => "SVC at a priority that masks it",
            Self::LeavesSecureState => "the guest leaves Secure state, and sim has no TrustZone",
            Self::Unimplemented => "sim cannot run this instruction",
            Self::BadVector(it) => return write!(f, "the vector of {it} is zero or even"),
            Self::InvalidReturn(value) => {
                return write!(f, "invalid return from this handler, with EXC_RETURN {value:#x}");
            }
            Self::StackOverflow(limit) => {
                return write!(f, "stack overflow, past the limit of {limit:#x}");
            }
            Self::Unaligned(Some(address)) => return write!(f, "unaligned access to {address:#x}"),
            Self::VectorTable(address) => {
                return write!(f, "bus fault: the vector at {address:#x} {}", Obstacle::Absent);
            }
            Self::Unexpected(exception) => return write!(f, "unexpected {exception}"),
            Self::Access(purpose, address, obstacle) => {
                let is_bus = self.classify().0 == Exception::BUS_FAULT;
                let name = if is_bus { "bus fault" } else { "memory protection fault" };
                return write!(f, "{name}: {purpose} {address:#x}, which {obstacle}");
            }
        };
        f.write_str(text)
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Instruction(Access::Read) => "read from",
            Self::Instruction(Access::Write) => "write to",
            Self::Instruction(Access::Execute) => "instruction fetch from",
            Self::Stacking => "push of an exception frame to",
            Self::Unstacking => "pop of an exception frame from",
            Self::LazyStacking => "lazy push of the floating-point registers to",
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mpu => "the MPU forbids",
            Self::DefaultMap => "is never executable",
            Self::Absent => "is not on the board (--board gives another memory map)",
            Self::Rom => "is ROM (--board gives another memory map)",
            Self::Privileged => "only privileged code may use",
        })
    }
}

/// A fault, and where it happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub cause: Cause,
    /// The address of the instruction.
    pub pc: u32,
    /// The link register at the time.
    pub lr: u32,
    /// The instruction's ITSTATE.
    pub it: u8,
}

impl Fault {
    /// A fault of the instruction at `pc`. One that has retired has no ITSTATE left.
    pub(super) fn at(core: &mut Core, cause: Cause, pc: u32) -> Self {
        let (mode, next) = Mode::of(core.location());
        Self { cause, pc, lr: core.cpu().r(LR), it: if pc == next { mode.it() } else { 0 } }
    }
}

/// Why the guest cannot go on after a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The vector of this exception is zero, or does not lead to Thumb code.
    NoHandler(Exception),
    /// The handler of this exception loops or sleeps for ever.
    Stuck(Exception),
    /// The core locked up: no exception could be taken for the fault, or for this later one.
    Lockup(Option<Fault>),
    /// It is `sim` that cannot go on.
    Unsupported,
}

/// How a guest died.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Death {
    /// The first fault that was never returned from.
    pub fault: Fault,
    /// What came of it.
    pub ending: Ending,
}
