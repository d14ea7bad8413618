//! The resources of the vector unit, of which a packet has one each.

use super::{Opcode, table};
use crate::features::Features;

/// A set of HVX resources, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct HvxResources(pub u8);

impl HvxResources {
    /// The permute network.
    pub const PERMUTE: Self = Self(1 << 0);
    /// The shifter.
    pub const SHIFT: Self = Self(1 << 1);
    /// The first multiplier.
    pub const MULTIPLY_0: Self = Self(1 << 2);
    /// The second multiplier.
    pub const MULTIPLY_1: Self = Self(1 << 3);
    /// The load port.
    pub const LOAD: Self = Self(1 << 4);
    /// The store port.
    pub const STORE: Self = Self(1 << 5);
    /// The write port of the Z buffer.
    pub const Z_WRITE: Self = Self(1 << 6);

    /// Whether the sets have a resource in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// What an opcode needs beside the load and store ports.
#[derive(Clone, Copy)]
pub(super) enum Units {
    NoUnit,
    Any,
    AnyPair,
    Permute,
    Shift,
    PermuteOrShift,
    PermuteAndShift,
    Multiply,
    MultiplyWithPermuteOrShift,
    BothMultiplies,
    AllButMemory,
    Everything,
    ZWrite,
}

impl Units {
    fn choices(self) -> &'static [u8] {
        const PERMUTE: u8 = HvxResources::PERMUTE.0;
        const SHIFT: u8 = HvxResources::SHIFT.0;
        const FIRST: u8 = HvxResources::MULTIPLY_0.0;
        const SECOND: u8 = HvxResources::MULTIPLY_1.0;
        match self {
            Self::NoUnit => &[0],
            Self::Any => &[PERMUTE, SHIFT, FIRST, SECOND],
            Self::AnyPair => &[PERMUTE | SHIFT, FIRST | SECOND],
            Self::Permute => &[PERMUTE],
            Self::Shift => &[SHIFT],
            Self::PermuteOrShift => &[PERMUTE, SHIFT],
            Self::PermuteAndShift => &[PERMUTE | SHIFT],
            Self::Multiply => &[FIRST, SECOND],
            Self::MultiplyWithPermuteOrShift => {
                &[FIRST | PERMUTE, FIRST | SHIFT, SECOND | PERMUTE, SECOND | SHIFT]
            }
            Self::BothMultiplies => &[FIRST | SECOND],
            // A histogram takes everything, but for the `.tmp` load that feeds it.
            Self::AllButMemory | Self::Everything => &[PERMUTE | SHIFT | FIRST | SECOND],
            Self::ZWrite => &[HvxResources::Z_WRITE.0],
        }
    }
}

impl Opcode {
    /// The sets of resources that it can run on, any one of which is enough. A scalar opcode has
    /// one set, which is empty.
    pub(crate) fn hvx_resources(
        self,
        features: &Features,
    ) -> impl Iterator<Item = HvxResources> + Clone + use<> {
        let port = |flag, port: HvxResources| if self.has_flag(flag) { port.0 } else { 0 };
        let ports = port(table::FLAG_LOAD_UNIT, HvxResources::LOAD)
            | port(table::FLAG_STORE_UNIT, HvxResources::STORE);
        let is_wide = self.has_flag(table::FLAG_WIDE_BEFORE_V69) && !features.has("v69");
        let units = if is_wide { Units::BothMultiplies } else { self.properties().units };
        units.choices().iter().map(move |units| HvxResources(units | ports))
    }
}
