//! The state that decoding depends on, and how it travels with the program counter.

use std::ops::BitOr;

/// ITSTATE in the low byte, and above it the system's state as far as it changes what an
/// instruction does. Settling that at decode keeps its tests out of the handlers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode(u32);

impl Mode {
    /// Handler mode, in which a branch to an `EXC_RETURN` value returns from the exception.
    pub const HANDLER: Self = Self(1 << 8);
    /// Execution is privileged.
    pub const PRIVILEGED: Self = Self(1 << 9);
    /// The manual's `ExecuteFPCheck` would do nothing: the unit is enabled, no lazy save is owed,
    /// and the context exists.
    pub const FLOAT_READY: Self = Self(1 << 10);
    /// The current stack has a limit.
    pub const STACK_LIMITED: Self = Self(1 << 11);
    /// Every unaligned access faults.
    pub const TRAP_UNALIGNED: Self = Self(1 << 12);
    /// CCR.DIV_0_TRP.
    pub const TRAP_DIVIDE: Self = Self(1 << 13);
    /// Memory is checked as privileged, so `LDRT` and its kin need the system's help.
    pub const PRIVILEGED_ACCESS: Self = Self(1 << 14);
    /// The MPU stands aside for HardFault or NMI, so code that is decoded now has not been checked.
    pub const MPU_BYPASSED: Self = Self(1 << 15);

    /// Whether it has all of `flags`.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// The same with `flags` set or cleared.
    pub fn with(self, flags: Self, set: bool) -> Self {
        Self(self.0 & !flags.0 | if set { flags.0 } else { 0 })
    }

    /// ITSTATE.
    pub fn it(self) -> u8 {
        self.0 as u8
    }

    /// The same with another ITSTATE.
    pub fn with_it(self, it: u8) -> Self {
        Self(self.0 & !0xff | u32::from(it))
    }

    /// The manual's `InITBlock`.
    pub(crate) fn in_it_block(self) -> bool {
        self.it() & 0xf != 0
    }

    /// The condition that an IT block puts on the instruction, unless that is "always".
    pub(crate) fn condition(self) -> Option<u8> {
        Some(self.it() >> 4).filter(|&condition| self.in_it_block() && condition < 14)
    }

    /// The mode of the next instruction.
    pub(crate) fn advanced(self) -> Self {
        self.with_it(advance(self.it()))
    }

    /// The location of code at `pc` in this mode. Bit 0 of `pc` is set if EPSR.T is *clear*.
    #[inline(always)]
    pub fn at(self, pc: u32) -> u64 {
        u64::from(self.0) << 32 | u64::from(pc)
    }

    /// Undoes [`Self::at`].
    pub fn of(location: u64) -> (Self, u32) {
        (Self((location >> 32) as u32), location as u32)
    }
}

impl BitOr for Mode {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The manual's `ITAdvance`.
pub(crate) fn advance(state: u8) -> u8 {
    if state & 7 == 0 { 0 } else { state & 0xe0 | state << 1 & 0x1f }
}
