//! The forms of a second operand, which arithmetic and logical instructions share.

use crate::cpu::{Cpu, Operands};
use crate::semantics::word::{ASR, Word, as_rotation, shift};
use crate::semantics::{Action, Fields, with_type};

/// An operation on two registers' values.
pub(super) trait Operation {
    fn apply<W: Word>(cpu: &mut Cpu, a: W, b: W) -> W;
}

pub(super) fn with_immediate<Op: Operation>(i: Fields<'_>, imm: u64) -> Action {
    let o = Operands { imm, ..i.registers() };
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, immediate::<Op, W>))
}

#[inline(always)]
pub(super) fn immediate<Op: Operation, W: Word>(cpu: &mut Cpu, o: &Operands) {
    finish::<Op, W>(cpu, o, W::truncate(o.imm));
}

pub(super) fn with_shifted_register<Op: Operation>(i: Fields<'_>) -> Action {
    fn signed<Op: Operation, W: Word>(cpu: &mut Cpu, o: &Operands) {
        finish::<Op, W>(cpu, o, shift(cpu.read(o.m), ASR, o.shift));
    }
    let (kind, amount) = (i.bits(23, 22) as u8, i.bits(15, 10) as u8);
    let (shift, imm) = as_rotation(kind, amount, 32 << i.sf());
    with_type!(
        W = i.sf(),
        [u32, u64],
        match kind {
            _ if amount == 0 => Action::compute(i.registers(), plain::<Op, W>),
            ASR => Action::compute(Operands { shift: amount, ..i.registers() }, signed::<Op, W>),
            _ => Action::compute(Operands { shift, imm, ..i.registers() }, rotated::<Op, W>),
        }
    )
}

#[inline(always)]
pub(super) fn plain<Op: Operation, W: Word>(cpu: &mut Cpu, o: &Operands) {
    finish::<Op, W>(cpu, o, cpu.read(o.m));
}

/// Rm is rotated right by `shift`, and masked by `imm`.
#[inline(always)]
pub(super) fn rotated<Op: Operation, W: Word>(cpu: &mut Cpu, o: &Operands) {
    finish::<Op, W>(cpu, o, cpu.read::<W>(o.m).rotate_right(o.shift.into()) & W::truncate(o.imm));
}

/// The manual's `ExtendReg`, without a branch: the field is masked out, and then its sign bit,
/// if it has one, is flipped and subtracted.
pub(super) fn with_extended_register<Op: Operation>(i: Fields<'_>) -> Action {
    fn run<Op: Operation, W: Word>(cpu: &mut Cpu, o: &Operands) {
        let sign = (o.imm ^ o.imm >> 1) * u64::from(o.mode);
        let extended = (cpu.x(o.m) & o.imm ^ sign).wrapping_sub(sign);
        finish::<Op, W>(cpu, o, W::truncate(extended << (o.shift % 8)));
    }
    let imm = u64::MAX >> (64 - (8 << i.bits(14, 13)));
    let o = Operands { imm, mode: i.bit(15).into(), shift: i.bits(12, 10) as u8, ..i.registers() };
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, run::<Op, W>))
}

#[inline(always)]
fn finish<Op: Operation, W: Word>(cpu: &mut Cpu, o: &Operands, second: W) {
    let result = Op::apply(cpu, cpu.read(o.n), second);
    cpu.write(o.d, result);
}
