//! Names for ways through a block, and for places in one.

use super::event::branch;

/// The first instructions of a block, up to an exit or a stop.
///
/// It also holds where the last instruction's event lies in the signature, so that a handler
/// needs only this word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path(u32);

impl Path {
    const LENGTH_BITS: u32 = 7;
    const TAKEN: u32 = 1 << Self::LENGTH_BITS;
    const SHIFT_AT: u32 = 8;
    const BLOCK_AT: u32 = 14;

    /// How many blocks can be named.
    pub const BLOCKS: u32 = 1 << (32 - Self::BLOCK_AT);

    pub fn new(block: u32, length: usize, taken: bool, shift: u8) -> Self {
        // Handlers index by these without a check.
        assert!(block < Self::BLOCKS && length < 1 << Self::LENGTH_BITS && shift < 64);
        let taken = if taken { Self::TAKEN } else { 0 };
        Self(block << Self::BLOCK_AT | u32::from(shift) << Self::SHIFT_AT | taken | length as u32)
    }

    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn block(self) -> u32 {
        self.0 >> Self::BLOCK_AT
    }

    /// The number of instructions.
    #[inline(always)]
    pub fn len(self) -> usize {
        (self.0 % Self::TAKEN) as usize
    }

    /// Whether it ends with a taken branch.
    #[inline(always)]
    pub fn is_taken(self) -> bool {
        self.0 & Self::TAKEN != 0
    }

    #[inline(always)]
    pub fn shift(self) -> u32 {
        (self.0 >> Self::SHIFT_AT) % 64
    }

    /// Adds to a signature what the path itself says: that its last branch was taken.
    #[inline(always)]
    pub(super) fn with_exit(self, signature: u64) -> u64 {
        signature | u64::from(u8::from(self.is_taken()) * branch::TAKEN) << self.shift()
    }

    /// The path with one more instruction.
    pub fn extended(self) -> Self {
        Self(self.0 + 1)
    }
}

/// An instruction that the front hears of.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// For a branch, the path that leaves by it. For an access, the path up to it.
    pub path: Path,
    /// The [`tag`] of the address after the instruction, which is also where a call returns to.
    pub tag: u32,
}

/// A hash of a code address, which predictors and the prefetcher index their tables with.
#[inline(always)]
pub(super) fn tag(address: u64) -> u32 {
    (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}
