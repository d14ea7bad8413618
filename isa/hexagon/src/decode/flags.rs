//! The table's flags, beyond those that every instruction set has.

use super::{ImplicitRegister, Opcode, table};

/// How an instruction depends on its condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predication {
    /// The value of the condition under which it runs.
    pub sense: bool,
    /// Whether the predicate is the one that this packet makes: `.new`.
    pub is_new: bool,
}

impl Opcode {
    /// The condition, if there is one. That of a new-value jump, or of a jump on a general
    /// register, is a comparison and no predicate register. A vector predicate is no condition.
    pub fn predication(self) -> Option<Predication> {
        self.has_flag(table::FLAG_IF).then(|| Predication {
            sense: !self.has_flag(table::FLAG_NOT),
            is_new: self.has_flag(table::FLAG_DOT_NEW),
        })
    }

    /// Whether it must be alone in its packet.
    pub fn is_solo(self) -> bool {
        self.has_flag(table::FLAG_SOLO)
    }

    /// Whether it shares a packet only with ALU32 and with XTYPE that is not floating point.
    pub fn is_solo_ax(self) -> bool {
        self.has_flag(table::FLAG_SOLO_AX)
    }

    /// Whether slot 1 of its packet must be empty or ALU32.
    pub(crate) fn allows_only_alu32_in_slot_1(self) -> bool {
        self.has_flag(table::FLAG_SLOT1_ALU)
    }

    /// Whether slot 1 of its packet may hold no store.
    pub(crate) fn forbids_store_in_slot_1(self) -> bool {
        self.has_flag(table::FLAG_NO_SLOT1_STORE)
    }

    /// Whether it makes its predicate too late for `.new`, or to be ANDed with another.
    pub(crate) fn writes_predicate_late(self) -> bool {
        self.has_flag(table::FLAG_LATE)
    }

    /// Whether it exists only after an extender.
    pub fn needs_extender(self) -> bool {
        self.has_flag(table::FLAG_EXTENDED)
    }

    /// Whether it is a jump, a call or a return.
    pub fn changes_flow(self) -> bool {
        self.is_branch() || self.is_call() || self.is_return()
    }

    /// Whether it may be the first of two changes of flow in a packet.
    pub(crate) fn may_branch_first(self) -> bool {
        !self.has_flag(table::FLAG_COF_MAX1) || self.has_flag(table::FLAG_COF_FIRST)
    }

    /// Whether it may be the second of two changes of flow in a packet.
    pub(crate) fn may_branch_second(self) -> bool {
        !self.has_flag(table::FLAG_COF_MAX1) || self.has_flag(table::FLAG_COF_SECOND)
    }

    /// Whether it has the hint `:t`.
    pub(crate) fn is_hinted_taken(self) -> bool {
        self.has_flag(table::FLAG_TAKEN)
    }

    /// Whether it is scalar floating point.
    pub fn is_float(self) -> bool {
        self.has_flag(table::FLAG_FLOAT)
    }

    /// LLVM's `isAccumulator`, which only HVX has.
    pub(crate) fn is_accumulator(self) -> bool {
        self.has_flag(table::FLAG_ACCUMULATOR)
    }

    /// Whether it runs on the vector unit.
    pub fn is_hvx(self) -> bool {
        self.has_flag(table::FLAG_HVX)
    }

    /// Whether its result is `.tmp`: for its own packet, and never written.
    pub fn is_hvx_tmp(self) -> bool {
        self.has_flag(table::FLAG_TMP)
    }

    /// Whether it is a `.cur` load: its own packet reads the result, which is written too.
    pub fn is_hvx_cur(self) -> bool {
        self.has_flag(table::FLAG_HVX_NEW) && self.may_load()
    }

    /// Whether it gathers into `vtmp`.
    pub(crate) fn is_gather(self) -> bool {
        self.implicit_writes().contains(&ImplicitRegister::Vtmp)
    }

    /// Whether it stores a `.new` vector.
    pub fn is_hvx_new(self) -> bool {
        self.is_hvx() && self.new_value_consumer().is_some()
    }
}
