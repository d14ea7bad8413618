//! The modes that steer floating-point operations and the flags that they raise.

/// Invalid operation.
pub(super) const IOC: u32 = 1 << 0;
/// Division by zero.
pub(super) const DZC: u32 = 1 << 1;
/// Overflow.
pub(super) const OFC: u32 = 1 << 2;
/// Underflow.
pub(super) const UFC: u32 = 1 << 3;
/// Inexact.
pub(super) const IXC: u32 = 1 << 4;
/// A denormal input was flushed to zero.
pub(super) const IDC: u32 = 1 << 7;
const FLAGS: u32 = IOC | DZC | OFC | UFC | IXC | IDC;

/// The mode that flushes half-precision denormals to zero.
pub const FZ16: u32 = 1 << 19;
/// The rounding mode.
pub(super) const RMODE: u32 = 3 << 22;
/// Flush other denormals to zero.
pub(super) const FZ: u32 = 1 << 24;
/// Every NaN result is the default NaN.
pub(super) const DN: u32 = 1 << 25;
/// The mode in which conversions use the alternative half-precision format.
pub const AHP: u32 = 1 << 26;
const CONTROL: u32 = FZ16 | RMODE | FZ | DN | AHP;

/// Where a result goes when it lies between two representable values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearer, or the even one of a tie.
    TiesToEven,
    /// Towards plus infinity.
    Up,
    /// Towards minus infinity.
    Down,
    /// Towards zero.
    TowardsZero,
    /// To the nearer, or the larger in magnitude of a tie.
    TiesAway,
    /// To the odd one, which makes a second rounding harmless.
    ToOdd,
}

/// The control modes and the cumulative exception flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    /// FPCR and FPSR overlaid, as in AArch32's FPSCR, so that one load tests both.
    pub(super) bits: u32,
}

impl Environment {
    /// The modes, as FPCR holds them.
    pub fn control(&self) -> u32 {
        self.bits & CONTROL
    }

    /// Sets the modes from FPCR. Exceptions never trap, so the trap enables read as zero.
    pub fn set_control(&mut self, fpcr: u32) {
        self.bits = self.flags() | fpcr & CONTROL;
    }

    /// The cumulative exception flags, as FPSR holds them.
    pub fn flags(&self) -> u32 {
        self.bits & FLAGS
    }

    /// Sets the cumulative exception flags from FPSR, and ignores its other bits.
    pub fn set_flags(&mut self, fpsr: u32) {
        self.bits = self.control() | fpsr & FLAGS;
    }

    /// The same flags under the manual's `StandardFPSCRValue`, which flushes singles, gives default
    /// NaNs and rounds to nearest. Only the half-precision modes are kept.
    #[inline(always)]
    pub fn standard(&self) -> Self {
        Self { bits: self.bits & !RMODE | FZ | DN }
    }

    /// The same flags and modes, except that it rounds to nearest.
    pub fn rounding_to_nearest(&self) -> Self {
        Self { bits: self.bits & !RMODE }
    }

    /// The current rounding mode.
    #[inline]
    pub fn rounding(&self) -> Rounding {
        match (self.bits & RMODE) >> RMODE.trailing_zeros() {
            0 => Rounding::TiesToEven,
            1 => Rounding::Up,
            2 => Rounding::Down,
            _ => Rounding::TowardsZero,
        }
    }

    /// Whether any of these modes or flags is set.
    #[inline(always)]
    pub(super) fn has(&self, bits: u32) -> bool {
        self.bits & bits != 0
    }

    /// Raises the flag of an invalid operation.
    pub fn raise_invalid(&mut self) {
        self.raise(IOC);
    }

    pub(super) fn raise(&mut self, flags: u32) {
        self.bits |= flags;
    }
}
