//! What the table says about an opcode that is more than a flag.

use super::resources::Units;
use super::{Opcode, table};
use std::ops::RangeInclusive;

/// LLVM's instruction type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// ALU32 with one source register.
    Alu32TwoOp,
    /// ALU32 with two.
    Alu32ThreeOp,
    /// ALU32's addition of an immediate.
    Alu32Addi,
    /// XTYPE arithmetic.
    Alu64,
    /// XTYPE shifts, bits and permutes with one source register.
    STwoOp,
    /// The same with two.
    SThreeOp,
    /// XTYPE multiplies.
    M,
    /// Control registers, predicates and loops.
    Cr,
    /// Jumps, calls and traps.
    J,
    /// Compounds that end in a jump.
    Cj,
    /// New-value jumps.
    Ncj,
    /// Loads.
    Ld,
    /// Stores, and cache operations.
    St,
    /// Conditional and GP-relative loads and stores.
    V2Ldst,
    /// Memops.
    V4Ldst,
    /// A constant extender.
    Extender,
    /// Half of a duplex.
    Subinsn,
    /// HVX ALU.
    CviVa,
    /// HVX ALU on two vectors.
    CviVaDv,
    /// HVX multiply.
    CviVx,
    /// HVX multiply that takes both multipliers.
    CviVxDv,
    /// HVX multiplier operation that reads late.
    CviVxLate,
    /// HVX multiply by the Z buffer.
    Cvi4SlotMpy,
    /// HVX permute.
    CviVp,
    /// HVX permute that takes the shifter too.
    CviVpVs,
    /// HVX shift.
    CviVs,
    /// HVX shift with a multiply.
    CviVsVx,
    /// HVX aligned load.
    CviVmLd,
    /// HVX `.tmp` load.
    CviVmTmpLd,
    /// HVX unaligned load.
    CviVmVpLdu,
    /// HVX aligned store.
    CviVmSt,
    /// HVX `.new` store.
    CviVmNewSt,
    /// HVX unaligned store.
    CviVmStu,
    /// HVX gather.
    CviGather,
    /// HVX gather with a pair of offsets.
    CviGatherDv,
    /// HVX scatter.
    CviScatter,
    /// HVX scatter with a pair of offsets.
    CviScatterDv,
    /// HVX scatter release.
    CviScatterNewRst,
    /// HVX histogram.
    CviHist,
    /// Load of the Z buffer.
    CviZw,
}

impl Type {
    /// Whether it is of the manual's class ALU32.
    pub fn is_alu32(self) -> bool {
        matches!(self, Self::Alu32TwoOp | Self::Alu32ThreeOp | Self::Alu32Addi)
    }

    /// Whether it is of the manual's class XTYPE.
    pub(crate) fn is_xtype(self) -> bool {
        matches!(self, Self::Alu64 | Self::STwoOp | Self::SThreeOp | Self::M)
    }
}

/// LLVM's addressing mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressMode {
    /// `memw(##address)`
    Absolute,
    /// `memw(Re=##address)`
    AbsoluteSet,
    /// `memw(Rs+#offset)`
    BaseImmOffset,
    /// `memw(Rt<<#shift+##address)`
    BaseLongOffset,
    /// `memw(Rs+Rt<<#shift)`
    BaseRegOffset,
    /// `memw(Rx++...)`, circular and bit-reversed too.
    PostInc,
}

/// The operand that an extender widens to 32 bits, and what it can be without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    /// Its place among the operands.
    pub operand: usize,
    /// Whether it is signed.
    pub is_signed: bool,
    /// Its width, with the zeros of its alignment.
    pub bits: u32,
    /// The number of those zeros.
    pub alignment: u32,
}

impl Extent {
    /// The least and the greatest value that need no extender.
    pub fn range(self) -> RangeInclusive<i64> {
        let least = if self.is_signed { -1 << (self.bits - 1) } else { 0 };
        least..=least + (1 << self.bits) - (1 << self.alignment)
    }
}

pub(super) const fn signed(operand: usize, bits: u32, alignment: u32) -> Extent {
    Extent { operand, is_signed: true, bits, alignment }
}

pub(super) const fn unsigned(operand: usize, bits: u32, alignment: u32) -> Extent {
    Extent { operand, is_signed: false, bits, alignment }
}

/// The fields have the table's names.
pub(super) struct Properties {
    pub kind: Type,
    pub slots: u8,
    pub reserves: u8,
    pub units: Units,
    pub consumes: Option<u8>,
    pub produces: Option<u8>,
    pub also_produces: Option<u8>,
    pub extent: Option<Extent>,
    pub mode: Option<AddressMode>,
    pub bytes: Option<u8>,
}

impl Properties {
    /// What a row leaves unsaid. Every row has a kind and slots.
    pub const USUAL: Self = Self {
        kind: Type::Extender,
        slots: 0,
        reserves: 0,
        units: Units::NoUnit,
        consumes: None,
        produces: None,
        also_produces: None,
        extent: None,
        mode: None,
        bytes: None,
    };
}

impl Opcode {
    /// LLVM's instruction type.
    pub fn kind(self) -> Type {
        self.properties().kind
    }

    /// A bit for each slot that it can run in.
    pub fn slots(self) -> u8 {
        self.properties().slots
    }

    /// A bit for each further slot that it leaves no room in.
    pub(crate) fn reserved_slots(self) -> u8 {
        self.properties().reserves
    }

    /// The operand that is `.new` in a new-value store or jump. In an [`super::Instruction`] its
    /// value is twice the distance to the producer, plus one for the other half of a vector pair.
    pub fn new_value_consumer(self) -> Option<usize> {
        self.properties().consumes.map(usize::from)
    }

    /// The operand that a new-value store or jump can take. A gather says 0, and gives `vtmp`.
    pub fn new_value_producer(self) -> Option<usize> {
        self.properties().produces.map(usize::from)
    }

    /// The other such operand of `vshuff` and `vdeal`.
    pub fn second_new_value_producer(self) -> Option<usize> {
        self.properties().also_produces.map(usize::from)
    }

    /// The operand that an extender applies to, if it takes one.
    pub fn extent(self) -> Option<Extent> {
        self.properties().extent
    }

    /// The addressing mode. LLVM gives none to GP-relative and locked accesses, nor to most frames.
    pub fn address_mode(self) -> Option<AddressMode> {
        self.properties().mode
    }

    /// The bytes of a load or a store, or of each element of a scatter or a gather.
    pub fn access_size(self) -> Option<u32> {
        self.properties().bytes.map(u32::from)
    }

    pub(super) fn properties(self) -> &'static Properties {
        &table::PROPERTIES[usize::from(table::PROPERTIES_OF_ROWS[self.index()])]
    }
}
