//! USR, the user status register.

use sim_core::float::Environment;
use sim_core::lanes::{Lane, clamp};

/// The bits that a program can write, and that are not kept apart.
const OTHER_WRITABLE: u32 = 0x3e0f_fc00;

/// Arm's flag for each of USR's bits from 1 up: invalid, division by zero, overflow, underflow and
/// inexact. They are in the same order.
const FLOAT_FLAGS: u32 = 0x1f;
const INVALID: u32 = 1;

/// USR, in the parts that handlers use.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// OVF: something saturated.
    pub(crate) overflow: bool,
    /// LPCFG: the passes of a pipelined loop until P3 is set.
    pub(crate) loop_config: u8,
    /// The rounding mode and the sticky flags.
    pub(crate) fp: Environment,
    other: u32,
}

/// Hexagon numbers the rounding modes nearest, zero, down, up; Arm nearest, up, down, zero.
fn other_numbering(rounding: u32) -> u32 {
    rounding.wrapping_neg() & 3
}

impl Status {
    /// The whole register.
    pub fn bits(&self) -> u32 {
        let rounding = other_numbering(self.fp.control() >> 22);
        let flags = (self.fp.flags() & FLOAT_FLAGS) << 1 | u32::from(self.overflow);
        self.other | rounding << 22 | u32::from(self.loop_config) << 8 | flags
    }

    /// Sets the bits that a program can write.
    pub(crate) fn set_bits(&mut self, usr: u32) {
        (self.overflow, self.loop_config) = (usr & 1 != 0, (usr >> 8 & 3) as u8);
        self.fp.set_flags(usr >> 1 & FLOAT_FLAGS);
        self.fp.set_control(other_numbering(usr >> 22) << 22);
        self.other = usr & OTHER_WRITABLE;
    }

    /// The result of an operation that says whether it saturated.
    #[inline(always)]
    pub(crate) fn note<T>(&mut self, (result, saturated): (T, bool)) -> T {
        self.overflow |= saturated;
        result
    }

    /// The nearest value that the narrower type `N` has.
    #[inline(always)]
    pub(crate) fn saturate<N: Lane>(&mut self, value: i64) -> i64 {
        let clamped = clamp::<i64, N>(value);
        self.note((clamped, clamped != value))
    }

    /// Records an invalid floating-point operation.
    pub(crate) fn raise_invalid(&mut self) {
        self.fp.set_flags(self.fp.flags() | INVALID);
    }
}
