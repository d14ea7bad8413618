//! The two widths of a general register.

pub(super) use sim_core::word::{
    ASR, Word, add_with_carry, as_rotation, holds_between, logical_flags, shift, subtract,
};

use crate::cpu::Cpu;

impl Cpu {
    #[inline(always)]
    pub(super) fn read<W: Word>(&self, slot: u8) -> W {
        W::truncate(self.x(slot))
    }

    /// A write to a W register clears the top half.
    #[inline(always)]
    pub(super) fn write<W: Word>(&mut self, slot: u8, value: W) {
        self.set_x(slot, value.as_());
    }
}
