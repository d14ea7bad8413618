//! What the table says about an opcode beyond what every instruction set has.

use super::{Opcode, table};

impl Opcode {
    /// The length in bytes: 2 or 4.
    #[inline]
    pub fn size(self) -> u32 {
        if self.value() >> 16 == 0 { 2 } else { 4 }
    }

    /// Whether an IT block can make it conditional.
    pub fn is_predicable(self) -> bool {
        self.has_flag(table::FLAG_IT)
    }

    /// Whether a VPT block can mask its lanes. It then also reads VPR, and any vector that it
    /// writes in part.
    pub fn is_vector_predicable(self) -> bool {
        self.has_flag(table::FLAG_VPT)
    }

    /// Whether this is one of the narrow instructions that set the flags only outside IT blocks.
    pub(crate) fn sets_flags_outside_it(self) -> bool {
        self.has_flag(table::FLAG_S)
    }

    /// Whether it is in LLVM's MVE domain: all of MVE with the long shifts, but not the loops.
    pub fn is_mve_domain(self) -> bool {
        self.has_flag(table::FLAG_MVE)
    }

    /// LLVM's `validForTailPredication`: a compiler may leave it in a loop that it tail-predicates.
    /// That is no rule of the architecture.
    pub fn is_valid_for_tail_predication(self) -> bool {
        self.has_flag(table::FLAG_TAIL)
    }
}
