//! Logic on predicates, and their use as masks of bytes.

use super::compare::test;
use super::form::{assign, binary, pack, unary};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("C2_not", |i| unary(i, |s: u8| !s)),
    family("C2_and", |i| binary(i, |s: u8, t| s & t)),
    family("C2_or", |i| binary(i, |s: u8, t| s | t)),
    family("C2_xor", |i| binary(i, |s: u8, t| s ^ t)),
    family("C2_andn", |i| binary(i, |s: u8, t| s & !t)),
    family("C2_orn", |i| binary(i, |s: u8, t| s | !t)),
    family("C4_and_and{,n}", |i| compound(i, |s, t, u| s & t & u)),
    family("C4_and_or{,n}", |i| compound(i, |s, t, u| s & (t | u))),
    family("C4_or_and{,n}", |i| compound(i, |s, t, u| s | t & u)),
    family("C4_or_or{,n}", |i| compound(i, |s, t, u| s | t | u)),
    family("C2_all8", |i| test(i.operands(), |cpu, o| cpu.r(o.s) == 0xff)),
    family("C2_any8", |i| test(i.operands(), |cpu, o| cpu.r(o.s) != 0)),
    family("C4_fastcorner9", |i| test(i.operands(), is_corner)),
    family("C4_fastcorner9_not", |i| test(i.operands(), |cpu, o| !is_corner(cpu, o))),
    family("C2_vitpack", |i| binary(i, |s: u8, t| s & 0x55 | t & 0xaa)),
    family("C2_mask", |i| unary(i, byte_mask)),
    family("C2_vmux", |i| {
        assign(i.operands(), |cpu, o| {
            let mask = byte_mask(cpu.r(o.s));
            cpu.pair(o.t) & mask | cpu.pair(o.u) & !mask
        })
    }),
];

/// `imm` inverts the last operand.
fn compound(i: Fields<'_>, operation: impl Fn(u32, u32, u32) -> u32 + Copy) -> Action {
    let imm = if i.name().ends_with('n') { 0xff } else { 0 };
    assign(Operands { imm, ..i.operands() }, move |cpu, o| {
        operation(cpu.r(o.s), cpu.r(o.t), cpu.r(o.u) ^ o.imm)
    })
}

/// Whether the ring of the two predicates' bits has nine ones in a row.
#[inline(always)]
fn is_corner(cpu: &Cpu, o: &Operands) -> bool {
    let mut runs = (cpu.r(o.s) << 8 | cpu.r(o.t)) as u16;
    for _ in 1..9 {
        runs &= runs.rotate_right(1);
    }
    runs != 0
}

#[inline(always)]
fn byte_mask(bits: u32) -> u64 {
    pack::<u64, u8>(|n| -i64::from(bits >> n & 1))
}
