//! Add and subtract, and PC-relative addresses.

use sim_core::exec::Frequent;

use super::operand::{
    self, Operation, plain, rotated, with_extended_register, with_immediate, with_shifted_register,
};
use crate::cpu::{Cpu, Operands, ZERO};
use crate::semantics::word::{Word, add_with_carry, subtract};
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("ADD{W,X}ri", |i| with_immediate::<Add>(i, immediate(i))),
    family("SUB{W,X}ri", |i| with_immediate::<Add>(i, immediate(i).wrapping_neg())),
    family("ADDS{W,X}ri", |i| with_immediate::<AddFlags>(i, immediate(i))),
    family("SUBS{W,X}ri", |i| with_immediate::<SubFlags>(i, immediate(i))),
    family("ADD{W,X}rs", with_shifted_register::<Add>),
    family("SUB{W,X}rs", with_shifted_register::<Sub>),
    family("ADDS{W,X}rs", with_shifted_register::<AddFlags>),
    family("SUBS{W,X}rs", with_shifted_register::<SubFlags>),
    family("ADD{W,X}rx{,64}", with_extended_register::<Add>),
    family("SUB{W,X}rx{,64}", with_extended_register::<Sub>),
    family("ADDS{W,X}rx{,64}", with_extended_register::<AddFlags>),
    family("SUBS{W,X}rx{,64}", with_extended_register::<SubFlags>),
    family("{ADC,SBC}{W,X}r", with_carry::<false>),
    family("{ADC,SBC}S{W,X}r", with_carry::<true>),
    family("ADR", |i| constant(i, i.address.wrapping_add_signed(i.immediate(0)))),
    family("ADRP", |i| constant(i, (i.address & !0xfff).wrapping_add_signed(i.immediate(0) << 12))),
    family("SUBP", |i| Action::compute(i.registers(), subtract_pointers::<Sub>)),
    family("SUBPS", |i| Action::compute(i.registers(), subtract_pointers::<SubFlags>)),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    loop_control()
        .compute(operand::immediate::<Add, u32>)
        .compute(plain::<Add, u32>)
        .compute(plain::<Add, u64>)
        .compute(rotated::<Add, u64>)
        .compute(plain::<Sub, u32>)
        .compute(plain::<SubFlags, u32>)
}

pub(in crate::semantics) fn loop_control() -> impl Frequent<Cpu> {
    ().compute(operand::immediate::<Add, u64>).compute(operand::immediate::<SubFlags, u64>)
}

/// Sets Rd to a value that is known at decode time.
pub(in crate::semantics) fn constant(i: Fields<'_>, imm: u64) -> Action {
    let o = Operands { d: i.destination_at(0), n: ZERO, imm, ..Operands::default() };
    Action::compute(o, operand::immediate::<Add, u64>)
}

/// `MOV` of Rm. Like a constant, it borrows the handler of the most frequent step.
pub(super) fn copy(i: Fields<'_>) -> Action {
    let o = Operands { n: i.registers().m, imm: 0, ..i.registers() };
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, operand::immediate::<Add, W>))
}

fn immediate(i: Fields<'_>) -> u64 {
    (i.immediate(0) << i.immediate(1)) as u64
}

struct Add;
struct Sub;
struct AddFlags;
struct SubFlags;

impl Operation for Add {
    #[inline(always)]
    fn apply<W: Word>(_: &mut Cpu, a: W, b: W) -> W {
        a.wrapping_add(&b)
    }
}

impl Operation for Sub {
    #[inline(always)]
    fn apply<W: Word>(_: &mut Cpu, a: W, b: W) -> W {
        a.wrapping_sub(&b)
    }
}

impl Operation for AddFlags {
    #[inline(always)]
    fn apply<W: Word>(cpu: &mut Cpu, a: W, b: W) -> W {
        let (sum, nzcv) = add_with_carry(a, b, false);
        cpu.nzcv.set(nzcv);
        sum
    }
}

impl Operation for SubFlags {
    #[inline(always)]
    fn apply<W: Word>(cpu: &mut Cpu, a: W, b: W) -> W {
        let (difference, nzcv) = subtract(a, b);
        cpu.nzcv.set(nzcv);
        difference
    }
}

fn with_carry<const FLAGS: bool>(i: Fields<'_>) -> Action {
    fn run<W: Word, const FLAGS: bool>(cpu: &mut Cpu, o: &Operands) {
        let (sum, nzcv) =
            add_with_carry(cpu.read(o.n), cpu.read::<W>(o.m) ^ W::truncate(o.imm), cpu.nzcv.c);
        cpu.write(o.d, sum);
        if FLAGS {
            cpu.nzcv.set(nzcv);
        }
    }
    let o = Operands { imm: if i.bit(30) { u64::MAX } else { 0 }, ..i.registers() };
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, run::<W, FLAGS>))
}

/// The difference of two addresses, without their tags.
fn subtract_pointers<Op: Operation>(cpu: &mut Cpu, o: &Operands) {
    let untagged = |pointer: u64| ((pointer << 8) as i64 >> 8) as u64;
    let difference = Op::apply(cpu, untagged(cpu.x(o.n)), untagged(cpu.x(o.m)));
    cpu.set_x(o.d, difference);
}
