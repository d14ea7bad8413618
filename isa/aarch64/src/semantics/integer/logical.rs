//! Logical operations.

use sim_core::exec::Frequent;

use super::operand::{Operation, plain, rotated, with_immediate, with_shifted_register};
use super::{add_sub, bitfield};
use crate::cpu::{Cpu, Operands, ZERO};
use crate::decode::bitmask;
use crate::semantics::word::{Word, logical_flags};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("AND{W,X}ri", |i| {
        bitfield::rotate_and_mask(i, Operands { shift: 0, imm: mask(i), ..i.registers() })
    }),
    family("ORR{W,X}ri", with_bitmask::<Or>),
    family("EOR{W,X}ri", with_bitmask::<Xor>),
    family("ANDS{W,X}ri", with_bitmask::<AndFlags>),
    family("AND{W,X}rs", with_shifted_register::<And>),
    family("ORR{W,X}rs", or_register),
    family("EOR{W,X}rs", with_shifted_register::<Xor>),
    family("ANDS{W,X}rs", with_shifted_register::<AndFlags>),
    family("BIC{W,X}rs", with_shifted_register::<Inverted<And>>),
    family("ORN{W,X}rs", with_shifted_register::<Inverted<Or>>),
    family("EON{W,X}rs", with_shifted_register::<Inverted<Xor>>),
    family("BICS{W,X}rs", with_shifted_register::<Inverted<AndFlags>>),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(plain::<And, u32>).compute(plain::<Xor, u32>).compute(rotated::<Xor, u32>)
}

fn mask(i: Fields<'_>) -> u64 {
    bitmask(i.immediate(0), 32 << i.sf()).expect("the decoder refuses reserved masks")
}

fn with_bitmask<Op: Operation>(i: Fields<'_>) -> Action {
    with_immediate::<Op>(i, mask(i))
}

fn or_register(i: Fields<'_>) -> Action {
    let is_move = i.registers().n == ZERO && i.bits(15, 10) == 0;
    if is_move { add_sub::copy(i) } else { with_shifted_register::<Or>(i) }
}

struct And;
struct Or;
struct Xor;
struct AndFlags;
/// The operation with its second operand inverted.
struct Inverted<Op>(Op);

impl Operation for And {
    #[inline(always)]
    fn apply<W: Word>(_: &mut Cpu, a: W, b: W) -> W {
        a & b
    }
}

impl Operation for Or {
    #[inline(always)]
    fn apply<W: Word>(_: &mut Cpu, a: W, b: W) -> W {
        a | b
    }
}

impl Operation for Xor {
    #[inline(always)]
    fn apply<W: Word>(_: &mut Cpu, a: W, b: W) -> W {
        a ^ b
    }
}

impl Operation for AndFlags {
    #[inline(always)]
    fn apply<W: Word>(cpu: &mut Cpu, a: W, b: W) -> W {
        cpu.nzcv.set(logical_flags(a & b));
        a & b
    }
}

impl<Op: Operation> Operation for Inverted<Op> {
    #[inline(always)]
    fn apply<W: Word>(cpu: &mut Cpu, a: W, b: W) -> W {
        Op::apply(cpu, a, !b)
    }
}
