//! Moves of 16-bit immediates.

use super::add_sub::constant;
use crate::cpu::{Cpu, Operands};
use crate::semantics::word::Word;
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("MOVZ{W,X}i", |i| constant(i, shifted(i))),
    family("MOVNWi", |i| constant(i, (!shifted(i) as u32).into())),
    family("MOVNXi", |i| constant(i, !shifted(i))),
    family("MOVK{W,X}i", keep),
];

fn shifted(i: Fields<'_>) -> u64 {
    (i.immediate(0) as u64) << i.immediate(1)
}

fn keep(i: Fields<'_>) -> Action {
    fn run<W: Word>(cpu: &mut Cpu, o: &Operands) {
        cpu.write(o.d, W::truncate(cpu.x(o.d) & !(0xffff << (o.shift % 64)) | o.imm));
    }
    let o = Operands { imm: shifted(i), shift: i.immediate(1) as u8, ..i.registers() };
    with_type!(W = i.sf(), [u32, u64], Action::compute(o, run::<W>))
}
