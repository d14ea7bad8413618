//! Arithmetic on logical tags, with tagging off: every tag that is made is zero.

use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("IRG", |i| retag(i, 0)),
    family("ADDG", |i| retag(i, 16 * i.immediate(0))),
    family("SUBG", |i| retag(i, -16 * i.immediate(0))),
    family("GMI", |i| Action::compute(i.registers(), insert_tag_mask)),
];

pub(in crate::semantics) fn without_tag(pointer: u64) -> u64 {
    pointer & !(0xf << 56)
}

fn retag(i: Fields<'_>, offset: i64) -> Action {
    Action::compute(Operands { imm: offset as u64, ..i.registers() }, |cpu, o| {
        cpu.set_x(o.d, without_tag(cpu.x(o.n).wrapping_add(o.imm)));
    })
}

fn insert_tag_mask(cpu: &mut Cpu, o: &Operands) {
    cpu.set_x(o.d, cpu.x(o.m) | 1 << (cpu.x(o.n) >> 56 & 0xf));
}
