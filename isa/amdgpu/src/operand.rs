//! Operands and modifiers, as a decoded instruction has them.

use crate::table::Style;

include!(concat!(env!("OUT_DIR"), "/field.rs"));

impl Field {
    /// Its name, in lower case.
    pub(crate) fn name(self) -> &'static str {
        FIELD_NAMES[self as usize]
    }
}

/// What an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operand {
    /// The field that holds it, unless the opcode implies it.
    pub field: Option<Field>,
    /// Which register or number it is.
    pub value: Value,
    /// What a constant stands for here. Operands that take none may have no type.
    pub element: Option<Type>,
    /// Whether it is a result.
    pub is_written: bool,
    /// The absolute value is taken.
    pub abs: bool,
    /// Then it is negated.
    pub neg: bool,
    /// The byte or word that SDWA selects is sign-extended.
    pub sext: bool,
    pub(crate) style: Style,
}

impl Operand {
    pub(crate) fn new(field: Option<Field>, value: Value) -> Self {
        let (element, style) = (None, Style::Integer);
        Self {
            field,
            value,
            element,
            is_written: false,
            abs: false,
            neg: false,
            sext: false,
            style,
        }
    }
}

/// A register or a number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Consecutive 32-bit registers.
    Registers {
        /// Their file.
        file: File,
        /// The number of the first.
        first: u8,
        /// How many they are.
        count: u8,
    },
    /// Sixteen bits of a vector register.
    Half {
        /// Its number.
        register: u8,
        /// Whether these are the upper bits.
        is_high: bool,
    },
    /// A scalar register of 64 bits that has a name, or half of it.
    Pair(Pair, Part),
    /// Another register that has a name.
    Special(Special),
    /// An inline constant, from -16 to 64. Its bits are the same for every type.
    Integer(i8),
    /// An inline constant, which is rounded to the operand's type.
    Float(f64),
    /// The dword after the encoding. For `f64` it is the upper half.
    Literal(u32),
    /// A number in a field of its own, such as an offset or the counters to wait for.
    Immediate(i32),
    /// An address or an export that is not used.
    Off,
}

impl Value {
    pub(crate) fn is_past_the_file(self) -> bool {
        matches!(self, Self::Registers { first, count, .. } if first.checked_add(count - 1).is_none())
    }
}

/// Registers that have numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    /// `v0` to `v255`.
    Vector,
    /// `a0` to `a255`.
    Accumulator,
    /// `s0` to `s105`.
    Scalar,
    /// `ttmp0` to `ttmp15`.
    Trap,
}

/// A scalar register whose halves are operands too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pair {
    /// The vector condition code.
    Vcc,
    /// The lanes that are active.
    Exec,
    /// Where scratch memory is, before gfx10.
    FlatScratch,
    /// The lanes whose access must be replayed, before gfx10.
    XnackMask,
    /// The trap handler's address, on gfx8.
    Tba,
    /// The address of its memory, on gfx8.
    Tma,
}

/// How much of a pair an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Bits 31:0.
    Low,
    /// Bits 63:32.
    High,
    /// All of it.
    Whole,
}

/// A register that has a name and no halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Special {
    /// The register for indices and for the limits of LDS.
    M0,
    /// Reads as zero, and ignores writes.
    Null,
    /// Where LDS starts among flat addresses.
    SharedBase,
    /// Where it ends.
    SharedLimit,
    /// Where scratch memory starts among flat addresses.
    PrivateBase,
    /// Where it ends.
    PrivateLimit,
    /// For primitive-ordered pixel shading.
    PopsExitingWaveId,
    /// Whether `vcc` is zero.
    Vccz,
    /// Whether `exec` is zero.
    Execz,
    /// The scalar condition code.
    Scc,
    /// The dword of LDS that `m0` points to.
    LdsDirect,
    /// A register of gfx1250, whose code is reserved on these GPUs.
    FlatScratchBaseLow,
    /// Its upper half.
    FlatScratchBaseHigh,
}

/// The type of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// An integer of 16 bits.
    I16,
    /// An integer of 32 bits.
    I32,
    /// An integer of 64 bits.
    I64,
    /// Half precision.
    F16,
    /// The upper half of single precision.
    Bf16,
    /// Single precision.
    F32,
    /// Double precision.
    F64,
    /// Two `I16`.
    V2i16,
    /// Two `I32`.
    V2i32,
    /// Two `F16`.
    V2f16,
    /// Two `Bf16`.
    V2bf16,
    /// Two `F32`.
    V2f32,
}

/// A field that changes how an instruction works, such as `clamp`, `offset` or `dpp_ctrl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Modifier {
    /// Which one it is.
    pub field: Field,
    /// Its value, with the sign of an offset. A list such as `op_sel` has its first element in
    /// bit 0.
    pub value: i32,
    pub(crate) style: Style,
    pub(crate) width: u8,
}
