//! Condition flags, as Arm's instruction sets have them.

use std::cmp::Ordering;

/// The condition flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nzcv {
    /// Negative.
    pub n: bool,
    /// Zero.
    pub z: bool,
    /// Carry.
    pub c: bool,
    /// Overflow.
    pub v: bool,
}

impl Nzcv {
    /// From the low four bits, with N the highest.
    #[inline(always)]
    pub fn from_bits(bits: u8) -> Self {
        Self { n: bits & 8 != 0, z: bits & 4 != 0, c: bits & 2 != 0, v: bits & 1 != 0 }
    }

    /// The outcome of a floating-point comparison, which has no order if it met a NaN.
    #[inline(always)]
    pub fn from_order(order: Option<Ordering>) -> Self {
        let less = order == Some(Ordering::Less);
        Self { n: less, z: order == Some(Ordering::Equal), c: !less, v: order.is_none() }
    }

    /// Takes on other flags. An assignment would have the host pack them into a word first.
    #[inline(always)]
    pub fn set(&mut self, Self { n, z, c, v }: Self) {
        (self.n, self.z, self.c, self.v) = (n, z, c, v);
    }

    /// As four bits.
    pub fn bits(self) -> u8 {
        u8::from(self.n) << 3 | u8::from(self.z) << 2 | u8::from(self.c) << 1 | u8::from(self.v)
    }

    /// The manual's `ConditionHolds`.
    #[inline(always)]
    pub fn holds(self, condition: u8) -> bool {
        let Self { n, z, c, v } = self;
        let result = match condition >> 1 {
            0 => z,
            1 => c,
            2 => n,
            3 => v,
            4 => c & !z,
            5 => n == v,
            6 => (n == v) & !z,
            _ => return true,
        };
        result != (condition & 1 != 0)
    }
}

/// The condition codes that are named in code.
#[expect(missing_docs)]
pub mod condition {
    pub const EQ: u8 = 0;
    pub const NE: u8 = 1;
    pub const HS: u8 = 2;
    pub const LO: u8 = 3;
    pub const VS: u8 = 6;
    pub const HI: u8 = 8;
    pub const LS: u8 = 9;
    pub const GE: u8 = 10;
    pub const GT: u8 = 12;
    pub const AL: u8 = 14;
}
