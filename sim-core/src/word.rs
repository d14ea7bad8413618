//! General registers of 32 and 64 bits, and the arithmetic of Arm's manuals on them.

use num_traits::{AsPrimitive, PrimInt, WrappingAdd, WrappingMul, WrappingSub};

use crate::flags::Nzcv;

/// `u32` or `u64`.
pub trait Word:
    PrimInt + WrappingAdd + WrappingSub + WrappingMul + AsPrimitive<u64> + From<bool>
{
    /// The width.
    const BITS: u32;

    /// The low bits of `value`.
    fn truncate(value: u64) -> Self;

    /// The value, sign extended.
    fn signed(self) -> i64;

    /// Whether the top bit is set.
    #[inline(always)]
    fn is_negative(self) -> bool {
        self.signed() < 0
    }
}

impl Word for u32 {
    const BITS: u32 = 32;

    #[inline(always)]
    fn truncate(value: u64) -> Self {
        value as u32
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        (self as i32).into()
    }
}

impl Word for u64 {
    const BITS: u32 = 64;

    #[inline(always)]
    fn truncate(value: u64) -> Self {
        value
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        self as i64
    }
}

#[inline(always)]
fn flags<W: Word>(result: W, c: bool, v: bool) -> Nzcv {
    Nzcv { n: result.is_negative(), z: result.is_zero(), c, v }
}

/// The manual's `AddWithCarry`.
#[inline(always)]
pub fn add_with_carry<W: Word>(a: W, b: W, carry: bool) -> (W, Nzcv) {
    let sum = a.wrapping_add(&b).wrapping_add(&carry.into());
    let c = if carry { sum <= a } else { sum < a };
    (sum, flags(sum, c, ((a ^ sum) & (b ^ sum)).is_negative()))
}

/// `AddWithCarry(a, NOT(b), 1)`, in the form that hosts have an instruction for.
#[inline(always)]
pub fn subtract<W: Word>(a: W, b: W) -> (W, Nzcv) {
    let difference = a.wrapping_sub(&b);
    let v = match W::BITS {
        32 => (a.signed() as i32).overflowing_sub(b.signed() as i32).1,
        _ => a.signed().overflowing_sub(b.signed()).1,
    };
    (difference, flags(difference, a >= b, v))
}

/// Whether a condition holds after `a` is compared with `b`. The host can branch on that sooner than
/// on the flags.
#[inline(always)]
pub fn holds_between<W: Word>(a: W, b: W, condition: u8) -> bool {
    let result = match condition >> 1 {
        0 => a == b,
        1 => a >= b,
        4 => a > b,
        5 => a.signed() >= b.signed(),
        6 => a.signed() > b.signed(),
        _ => return subtract(a, b).1.holds(condition),
    };
    result != (condition & 1 != 0)
}

/// The flags of a logical result.
#[inline(always)]
pub fn logical_flags<W: Word>(result: W) -> Nzcv {
    flags(result, false, false)
}

/// A logical shift left. The kinds of shift are numbered as Arm's encodings have them.
pub const LSL: u8 = 0;
/// A logical shift right.
pub const LSR: u8 = 1;
/// An arithmetic shift right.
pub const ASR: u8 = 2;
/// A rotation right.
pub const ROR: u8 = 3;

/// The manual's `ShiftReg`: `kind` is LSL, LSR, ASR or ROR, and `amount` wraps at the width.
#[inline(always)]
pub fn shift<W: Word>(value: W, kind: u8, amount: u8) -> W {
    let amount = u32::from(amount) % W::BITS;
    match kind {
        LSL => value.unsigned_shl(amount),
        LSR => value.unsigned_shr(amount),
        ASR => value.signed_shr(amount),
        _ => value.rotate_right(amount),
    }
}

/// A shift other than ASR, by less than `bits`, as a rotation to the right and a mask. All such
/// shifts can then share a handler.
pub fn as_rotation(kind: u8, amount: u8, bits: u8) -> (u8, u64) {
    let ones = u64::MAX >> (64 - bits);
    match kind {
        LSL => ((bits - amount) % bits, ones << amount & ones),
        LSR => (amount, ones >> amount),
        _ => (amount, ones),
    }
}
