//! A base register and a constant offset, as every load and store of the extension has them.
//!
//! The address is the register `n` plus `imm`. Afterwards `n` plus `extra` goes to `a`, which is
//! the base only if there is write-back.

use crate::cpu::{Cpu, Operands, PC, SCRATCH, ZERO};
use crate::semantics::stack::writing_back;
use crate::semantics::{Action, Fields};

/// Applies the manual's `P`, `A` and `W` bits to an offset.
pub(in crate::semantics) fn indexed(i: Fields<'_>, base: u8, offset: u32) -> Operands {
    let extra = i.offset(23, offset);
    let imm = if i.bit(24) { extra } else { 0 };
    match base {
        PC => {
            Operands { n: ZERO, a: SCRATCH, imm: imm.wrapping_add(i.pc() & !3), ..Operands::NONE }
        }
        n => Operands { n, a: if i.bit(21) { n } else { SCRATCH }, imm, extra, ..Operands::NONE },
    }
}

/// `action`, after the limit check if it writes back to SP.
pub(in crate::semantics) fn with_stack_check(i: Fields<'_>, o: Operands, action: Action) -> Action {
    writing_back(i, o.a, o.extra as i32, action)
}

impl Cpu {
    #[inline(always)]
    pub(in crate::semantics) fn indexed_address(&self, o: &Operands) -> u64 {
        self.r(o.n).wrapping_add(o.imm).into()
    }

    #[inline(always)]
    pub(in crate::semantics) fn write_back(&mut self, o: &Operands) {
        self.set_r(o.a, self.r(o.n).wrapping_add(o.extra));
    }
}
