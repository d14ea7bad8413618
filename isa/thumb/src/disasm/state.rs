//! The IT or VPT block that an instruction is in.

use crate::decode::Instruction;
use crate::mode::advance;

/// What earlier instructions say about the next one. The default is outside any block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// The manual's ITSTATE.
    it: u8,
    /// In the same form, with a condition of 0 for "then" and 1 for "else".
    vpt: u8,
}

impl State {
    /// The state in which EPSR has this ITSTATE: the condition, then what is left of the mask.
    pub fn from_itstate(itstate: u8) -> Self {
        Self { it: itstate, vpt: 0 }
    }

    /// The state after an instruction, or after a word that does not decode.
    #[must_use]
    pub fn after(self, instruction: Option<Instruction>) -> Self {
        let next = Self { it: advance(self.it), vpt: advance(self.vpt) };
        let Some(instruction) = instruction else { return next };
        match instruction.opcode.name() {
            "t2IT" => Self { it: instruction.word as u8, ..next },
            name if name == "MVE_VPST" || name.starts_with("MVE_VPT") => {
                Self { vpt: instruction.operand(0) as u8, ..next }
            }
            _ => next,
        }
    }

    /// The condition code, inside an IT block.
    pub(super) fn condition(self) -> Option<u8> {
        (self.it & 15 != 0).then_some(self.it >> 4)
    }

    /// `t` or `e` inside a VPT block.
    pub(super) fn vector_suffix(self) -> &'static str {
        if self.vpt & 15 == 0 { "" } else { ["t", "e"][usize::from(self.vpt >> 4 & 1)] }
    }
}
