//! Bitfield moves, extraction and variable shifts. Shifts by a constant and extensions are
//! aliases of the first.

use sim_core::exec::Frequent;

use crate::cpu::{Cpu, Operands};
use crate::semantics::word::{Word, shift};
use crate::semantics::{Action, Family, Fields, family, with_constant, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("UBFM{W,X}ri", |i| rotate_and_mask(i, field(i))),
    family("BFM{W,X}ri", |i| {
        with_type!(W = i.sf(), [u32, u64], Action::compute(field(i), insert::<W>))
    }),
    family("SBFM{W,X}ri", signed),
    family("EXTR{W,X}rri", extract),
    family("{LSL,LSR,ASR,ROR}V{W,X}r", variable_shift),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(unsigned::<u32>).compute(unsigned::<u64>)
}

/// Rn, rotated right by `shift` and masked by `imm`.
pub(super) fn rotate_and_mask(i: Fields<'_>, o: Operands) -> Action {
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, unsigned::<W>))
}

/// The field's width, and its lowest bit in the result.
fn placement(i: Fields<'_>) -> (u32, u32) {
    let (immr, imms) = (i.bits(21, 16), i.bits(15, 10));
    if imms >= immr { (imms - immr + 1, 0) } else { (imms + 1, (32 << i.sf()) - immr) }
}

/// The source is rotated right by `shift`, and `imm` masks the field in the result.
fn field(i: Fields<'_>) -> Operands {
    let (width, position) = placement(i);
    Operands {
        shift: i.bits(21, 16) as u8,
        imm: u64::MAX >> (64 - width) << position,
        ..i.registers()
    }
}

#[inline(always)]
fn moved_field<W: Word>(cpu: &Cpu, o: &Operands) -> W {
    cpu.read::<W>(o.n).rotate_right(o.shift.into()) & W::truncate(o.imm)
}

#[inline(always)]
fn unsigned<W: Word>(cpu: &mut Cpu, o: &Operands) {
    cpu.write(o.d, moved_field::<W>(cpu, o));
}

fn insert<W: Word>(cpu: &mut Cpu, o: &Operands) {
    cpu.write(o.d, cpu.read::<W>(o.d) & !W::truncate(o.imm) | moved_field(cpu, o));
}

/// The field's top bit goes to the top, and comes back down with its sign.
fn signed(i: Fields<'_>) -> Action {
    fn run(cpu: &mut Cpu, o: &Operands) {
        let extended = (cpu.x(o.n) << (o.count % 64)) as i64 >> (o.shift % 64);
        cpu.set_x(o.d, extended as u64 & o.imm);
    }
    let (width, position) = placement(i);
    let (count, shift) = ((63 - i.bits(15, 10)) as u8, (64 - width - position) as u8);
    let imm = u64::MAX >> (32 - 32 * i.sf());
    Action::compute(Operands { count, shift, imm, ..i.registers() }, run)
}

fn extract(i: Fields<'_>) -> Action {
    fn run<W: Word>(cpu: &mut Cpu, o: &Operands) {
        let both = u128::from(cpu.x(o.n)) << W::BITS | u128::from(cpu.read::<W>(o.m).as_());
        cpu.write(o.d, W::truncate((both >> (o.shift % 64)) as u64));
    }
    let o = Operands { shift: i.immediate(0) as u8, ..i.registers() };
    if o.n == o.m {
        return rotate_and_mask(i, Operands { imm: u64::MAX, ..o });
    }
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, run::<W>))
}

fn variable_shift(i: Fields<'_>) -> Action {
    fn run<W: Word, const KIND: u8>(cpu: &mut Cpu, o: &Operands) {
        cpu.write(o.d, shift::<W>(cpu.read(o.n), KIND, cpu.x(o.m) as u8));
    }
    with_type!(W = i.sf(), [u32, u64], {
        with_constant!(KIND: u8 = i.bits(11, 10), [0, 1, 2; 3], Action::compute(i.registers(), run::<W, KIND>))
    })
}
