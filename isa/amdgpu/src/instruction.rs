//! A decoded instruction.

use std::fmt;

use arrayvec::ArrayVec;

use crate::Target;
use crate::operand::{Field, Modifier, Operand, Special, Value};
use crate::table::{self, Style};

/// One of LLVM's opcodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub(crate) name: u16,
    pub(crate) mnemonic: u16,
    pub(crate) unit: Unit,
}

impl Opcode {
    /// LLVM's name, such as `V_ADD_F32_e32_gfx11`.
    pub fn name(self) -> &'static str {
        table::opcode_name(self.name)
    }

    /// What the text starts with. A dual instruction has two, with `::` between them.
    pub fn mnemonic(self) -> &'static str {
        table::mnemonic(self.mnemonic)
    }

    /// The kind of work that it is.
    pub fn unit(self) -> Unit {
        self.unit
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// The part of a compute unit that an instruction keeps busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// Arithmetic and messages of the whole wave.
    Scalar,
    /// Loads through the scalar cache.
    ScalarMemory,
    /// Jumps, calls and the end of the program.
    Branch,
    /// Waits, barriers, delays and padding.
    Wait,
    /// Arithmetic in each lane.
    Vector,
    /// MFMA and WMMA.
    Matrix,
    /// Buffer, flat, global, scratch and image accesses.
    VectorMemory,
    /// The local data share.
    Lds,
    /// Results for the graphics pipeline.
    Export,
}

impl Unit {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::ScalarMemory => "scalar memory",
            Self::Branch => "branch",
            Self::Wait => "wait",
            Self::Vector => "vector",
            Self::Matrix => "matrix",
            Self::VectorMemory => "vector memory",
            Self::Lds => "LDS",
            Self::Export => "export",
        }
    }
}

/// An opcode with its operands and modifiers. It is displayed in LLVM's syntax.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub(crate) opcode: Opcode,
    pub(crate) target: Target,
    pub(crate) size: usize,
    pub(crate) operands: ArrayVec<Operand, 16>,
    pub(crate) modifiers: ArrayVec<Modifier, 12>,
    /// The place among the operands where the second half of a dual instruction starts.
    pub(crate) second: Option<usize>,
}

impl Instruction {
    /// Its opcode.
    pub fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// Its bytes, with any literal.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its operands, in the order of the text. Each register of an image's address is one.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The value of a modifier, if its opcode has that one.
    pub fn modifier(&self, field: Field) -> Option<i32> {
        self.modifiers.iter().find(|it| it.field == field).map(|it| it.value)
    }

    /// Why the GPU may not do what the text says: a reserved value that LLVM prints all the same.
    pub fn why_reserved(&self) -> Option<&'static str> {
        let has = |test: fn(Value) -> bool| self.operands.iter().any(|it| test(it.value));
        let is_scratch_base = |value| {
            matches!(
                value,
                Value::Special(Special::FlatScratchBaseLow | Special::FlatScratchBaseHigh)
            )
        };
        let is_bare_literal =
            |it: &Operand| it.element.is_some() && matches!(it.value, Value::Immediate(_));
        if self.modifier(Field::DstUnused) == Some(3) {
            Some("dst_unused is 3")
        } else if self.modifier(Field::ScaleOffset) == Some(1) {
            Some("scale_offset is gfx1250's")
        } else if self.target.gpu().generation() > 9 && self.opcode.name().ends_with("_vi") {
            Some("the encoding is gfx9's")
        } else if self.operands.iter().any(is_bare_literal) {
            Some("DPP takes no literal")
        } else if has(is_scratch_base) {
            Some("src_flat_scratch_base is gfx1250's")
        } else {
            has(Value::is_past_the_file).then_some("the last register is v255")
        }
    }

    /// Where it goes from `address`, if it is a relative branch or call.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        match self.operands.last()? {
            &Operand { style: Style::Branch, value: Value::Immediate(dwords), .. } => {
                Some(address.wrapping_add_signed(4 + 4 * i64::from(dwords)))
            }
            _ => None,
        }
    }
}
