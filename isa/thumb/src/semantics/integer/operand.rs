//! The second operand of data processing, with the carry that its shift gives.

pub(super) use sim_core::word::{ASR, LSL, LSR, ROR};

use crate::cpu::{Cpu, Operands};
use crate::decode::immediates;

/// The manual's `Shift_C`, for an amount from 1 to 63.
#[inline(always)]
pub(super) fn shift_c(value: u32, kind: u8, amount: u8) -> (u32, bool) {
    let right = |extended: i64| {
        ((extended >> (amount % 64)) as u32, extended >> (amount.wrapping_sub(1) % 64) & 1 != 0)
    };
    match kind {
        LSL => {
            let extended = u64::from(value) << (amount % 64);
            (extended as u32, extended >> 32 & 1 != 0)
        }
        LSR => right(value.into()),
        ASR => right((value as i32).into()),
        _ => {
            let rotated = value.rotate_right(amount.into());
            (rotated, rotated >> 31 != 0)
        }
    }
}

/// A form of the operand.
pub(super) trait Source {
    /// Its value, and its carry unless it leaves that alone.
    fn get(cpu: &Cpu, o: &Operands) -> (u32, Option<bool>);
}

pub(super) struct Immediate;
/// An immediate that was rotated into place.
pub(super) struct Rotated;
pub(super) struct Register;
pub(super) struct Shifted<const KIND: u8>;
pub(super) struct Rrx;
/// Rm, rotated right by `shift` and masked by `imm`: any shift but ASR, if no carry is wanted.
pub(super) struct Masked;

impl Source for Immediate {
    #[inline(always)]
    fn get(_: &Cpu, o: &Operands) -> (u32, Option<bool>) {
        (o.imm, None)
    }
}

impl Source for Rotated {
    #[inline(always)]
    fn get(_: &Cpu, o: &Operands) -> (u32, Option<bool>) {
        (o.imm, Some(o.imm >> 31 != 0))
    }
}

impl Source for Register {
    #[inline(always)]
    fn get(cpu: &Cpu, o: &Operands) -> (u32, Option<bool>) {
        (cpu.r(o.m), None)
    }
}

impl<const KIND: u8> Source for Shifted<KIND> {
    #[inline(always)]
    fn get(cpu: &Cpu, o: &Operands) -> (u32, Option<bool>) {
        let (value, carry) = shift_c(cpu.r(o.m), KIND, o.shift);
        (value, Some(carry))
    }
}

impl Source for Masked {
    #[inline(always)]
    fn get(cpu: &Cpu, o: &Operands) -> (u32, Option<bool>) {
        (cpu.r(o.m).rotate_right(o.shift.into()) & o.imm, None)
    }
}

impl Source for Rrx {
    #[inline(always)]
    fn get(cpu: &Cpu, o: &Operands) -> (u32, Option<bool>) {
        (u32::from(cpu.nzcv.c) << 31 | cpu.r(o.m) >> 1, Some(cpu.r(o.m) & 1 != 0))
    }
}

/// Which [`Source`] an instruction has. One that sets no flags needs only the first five.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Immediate,
    Register,
    Masked,
    Asr,
    Rrx,
    Rotated,
    Lsl,
    Lsr,
    Ror,
}

/// The manual's `DecodeImmShift`: the form, and the amount.
pub(super) fn decode_shift(kind: u8, amount: u8) -> (Form, u8) {
    let or_32 = if amount == 0 { 32 } else { amount };
    match (kind, amount) {
        (LSL, 0) => (Form::Register, 0),
        (LSL, _) => (Form::Lsl, amount),
        (LSR, _) => (Form::Lsr, or_32),
        (ASR, _) => (Form::Asr, or_32),
        (_, 0) => (Form::Rrx, 0),
        _ => (Form::Ror, amount),
    }
}

/// The manual's `T32ExpandImm`: the form, and the value.
pub(super) fn expand_immediate(imm12: u32) -> (Form, u32) {
    let form = if imm12 >> 10 == 0 { Form::Immediate } else { Form::Rotated };
    (form, immediates::expand_immediate(imm12.into()) as u32)
}
