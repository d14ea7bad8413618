//! The ALU32 class without its compares and vectors, and the duplex halves that abbreviate it.

use std::hint::select_unpredictable;

use sim_core::lanes::{Lane, saturating_add, saturating_subtract, subtract};

use super::form::{assign, binary, immediate, read, saturating};
use super::shared::{ADD, AND, OR, SUBTRACT, XOR, add_immediate, copy, registers, with_rotated};
use crate::cpu::{Cpu, Operands, SP, ZERO};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("A2_add A2_padd{t,f}{,new}", |i| registers::<ADD>(i.operands())),
    family("A2_sub A2_psub{t,f}{,new}", |i| registers::<SUBTRACT>(i.operands())),
    family("A2_and A2_pand{t,f}{,new}", |i| registers::<AND>(i.operands())),
    family("A2_or A2_por{t,f}{,new}", |i| registers::<OR>(i.operands())),
    family("A2_xor A2_pxor{t,f}{,new}", |i| registers::<XOR>(i.operands())),
    family("A4_andn", |i| binary(i, |s: u32, t| s & !t)),
    family("A4_orn", |i| binary(i, |s: u32, t| s | !t)),
    family("A2_addsat dep_A2_addsat", |i| saturating::<i32>(i, saturating_add)),
    family("A2_subsat dep_A2_subsat", |i| saturating::<i32>(i, saturating_subtract)),
    family("A2_addi A2_paddi{t,f}{,new} SA1_dec", |i| add_immediate(i.operands())),
    family("SA1_addi", |i| add_immediate(Operands { s: i.operands().x, ..i.operands() })),
    family("SA1_addsp", |i| add_immediate(Operands { s: i.source(SP), ..i.operands() })),
    family("SA1_inc", |i| add_immediate(Operands { imm: 1, ..i.operands() })),
    family("SA1_addrx", |i| with_rotated(ADD, i.operands(), 0, u32::MAX)),
    family("A2_subri", |i| immediate(i, |s, imm| subtract(imm, s))),
    family("A2_andir", |i| masked(i, i.operands().imm)),
    family("A2_orir", |i| immediate(i, |s: u32, imm| s | imm)),
    family("SA1_and1", |i| masked(i, 1)),
    family("A2_tfr SA1_tfr C2_tfrpr", |i| copy(i.operands())),
    family("A2_sxtb A4_psxtb{t,f}{,new} SA1_sxtb", extend::<i8>),
    family("A2_sxth A4_psxth{t,f}{,new} SA1_sxth", extend::<i16>),
    family("A4_pzxtb{t,f}{,new} SA1_zxtb C2_tfrrp", extend::<u8>),
    family("A2_zxth A4_pzxth{t,f}{,new} SA1_zxth", extend::<u16>),
    family("A2_aslh A4_paslh{t,f}{,new}", |i| predicable(i.operands(), |cpu, o| cpu.r(o.s) << 16)),
    family("A2_asrh A4_pasrh{t,f}{,new}", |i| {
        predicable(i.operands(), |cpu, o| cpu.r(o.s) as i32 >> 16)
    }),
    family("A2_tfrsi C2_cmove{,new}i{t,f} SA1_seti{,n1} SA1_clr{t,f}{,new}", |i| {
        add_immediate(Operands { s: ZERO, ..i.operands() })
    }),
    family("A2_tfrih", |i| assign(i.operands(), |cpu, o| o.imm << 16 | cpu.r(o.x) & 0xffff)),
    family("A2_tfril", |i| assign(i.operands(), |cpu, o| cpu.r(o.x) & !0xffff | o.imm)),
    family("A2_combine_hh", |i| binary(i, |s: u32, t| s & !0xffff | t >> 16)),
    family("A2_combine_hl", |i| binary(i, |s: u32, t| s & !0xffff | t & 0xffff)),
    family("A2_combine_lh", |i| binary(i, |s: u32, t| s << 16 | t >> 16)),
    family("A2_combine_ll", |i| binary(i, |s: u32, t| s << 16 | t & 0xffff)),
    family("A2_combinew C2_ccombinew{,new}{t,f}", |i| {
        predicable(i.operands(), |cpu, o| combine(cpu.r(o.s), cpu.r(o.t)))
    }),
    family("A{2,4}_combineii", |i| assign(i.operands(), |_, o| combine(o.imm, o.extra))),
    family("SA1_combine?i", |i| {
        let extra = u32::from(i.name().as_bytes()["SA1_combine".len()] - b'0');
        assign(Operands { extra, ..i.operands() }, |_, o| combine(o.extra, o.imm))
    }),
    family("A4_combineri SA1_combinerz", |i| immediate(i, combine)),
    family("A4_combineir SA1_combinezr", |i| immediate(i, |s, imm| combine(imm, s))),
    family("C2_mux", |i| mux(i, |cpu, o| (cpu.r(o.t), cpu.r(o.u)))),
    family("C2_muxir", |i| mux(i, |cpu, o| (cpu.r(o.t), o.imm))),
    family("C2_muxri", |i| mux(i, |cpu, o| (o.imm, cpu.r(o.t)))),
    family("C2_muxii", |i| mux(i, |_, o| (o.imm, o.extra))),
];

/// Predicates follow the data, so the host is given no branch to mispredict.
fn predicable<D: Lane>(o: Operands, value: impl Fn(&Cpu, &Operands) -> D + Copy) -> Action {
    if o.p == ZERO {
        return assign(o, move |cpu, o| value(cpu, o));
    }
    assign(o, move |cpu, o| select_unpredictable(cpu.holds(o), value(cpu, o), read(cpu, o.d)))
}

fn masked(i: Fields<'_>, mask: u32) -> Action {
    with_rotated(ADD, Operands { x: ZERO, ..i.operands() }, 0, mask)
}

fn extend<T: Lane>(i: Fields<'_>) -> Action {
    predicable(i.operands(), |cpu, o| read::<T>(cpu, o.s).cast::<u32>())
}

#[inline(always)]
pub(super) fn combine(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn mux(i: Fields<'_>, choices: impl Fn(&Cpu, &Operands) -> (u32, u32) + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let (if_set, if_clear) = choices(cpu, o);
        select_unpredictable(cpu.r(o.s) & 1 != 0, if_set, if_clear)
    })
}
