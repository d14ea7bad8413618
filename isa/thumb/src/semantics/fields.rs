//! An instruction as its family sees it at decode time.

use crate::Mode;
use crate::decode::Instruction;
use crate::features::Features;

/// An instruction, with where it is, in which mode, and which CPU runs it.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub instruction: Instruction,
    pub address: u32,
    pub mode: Mode,
    pub features: &'a Features,
}

impl Fields<'_> {
    /// LLVM's name of the opcode.
    pub fn name(self) -> &'static str {
        self.instruction.opcode.name()
    }

    /// Bits `high` down to `low` of the word, whose top half is a wide instruction's first.
    pub fn bits(self, high: u32, low: u32) -> u32 {
        self.instruction.word >> low & u32::MAX >> (31 - (high - low))
    }

    pub fn bit(self, n: u32) -> bool {
        self.bits(n, n) != 0
    }

    /// The four-bit register field that starts at bit `low`.
    pub fn r(self, low: u32) -> u8 {
        self.bits(low + 3, low) as u8
    }

    /// The three-bit register field that starts at bit `low`.
    pub fn low(self, low: u32) -> u8 {
        self.bits(low + 2, low) as u8
    }

    /// `magnitude`, negated unless the bit `add` is set.
    pub fn offset(self, add: u32, magnitude: u32) -> u32 {
        if self.bit(add) { magnitude } else { magnitude.wrapping_neg() }
    }

    pub fn is_wide(self) -> bool {
        self.instruction.size() == 4
    }

    /// What the PC reads as.
    pub fn pc(self) -> u32 {
        self.address.wrapping_add(4)
    }

    /// The address of the next instruction.
    pub fn next(self) -> u32 {
        self.address.wrapping_add(self.instruction.size())
    }

    /// The location that a branch by `offset` from the PC leads to.
    pub fn relative(self, offset: i32) -> u64 {
        self.mode.with_it(0).at(self.pc().wrapping_add_signed(offset))
    }
}
