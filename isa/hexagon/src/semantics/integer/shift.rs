//! XTYPE SHIFT.

use std::hint::cold_path;

use sim_core::lanes::{
    Lane, add, negate, saturating_shift, saturating_shift_left, shift, shift_right, subtract,
};
use sim_core::word::{LSL, LSR, ROR, as_rotation};

use super::form::{accumulate, assign, immediate, lane, pack, read, t_or_immediate, update};
use super::shared::{ADD, AND, OR, SUBTRACT, XOR, with_rotated};
use crate::cpu::{Cpu, Operands, ZERO};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("S2_asl_i_r{,_acc,_nac,_and,_or,_xacc}", |i| word(i, LSL, i.operands().imm)),
    family("S2_asl_i_p{,_acc,_nac,_and,_or,_xacc}", left_by_immediate),
    family("S2_asr_i_r{,_acc,_nac,_and,_or}", right_by_immediate::<i32>),
    family("S2_asr_i_p{,_acc,_nac,_and,_or}", right_by_immediate::<i64>),
    family("S2_lsr_i_r{,_acc,_nac,_and,_or,_xacc}", |i| word(i, LSR, i.operands().imm)),
    family("S2_lsr_i_p{,_acc,_nac,_and,_or,_xacc}", right_by_immediate::<u64>),
    family("S6_rol_i_r*", |i| word(i, ROR, i.operands().imm.wrapping_neg())),
    family("S6_rol_i_p*", rotate),
    family("S2_asl_r_r{,_acc,_nac,_and,_or}", left_by_register::<i32>),
    family("S2_lsl_r_r*", left_by_register::<u32>),
    family("S2_asr_r_r{,_acc,_nac,_and,_or}", right_by_register::<i32>),
    family("S2_lsr_r_r*", right_by_register::<u32>),
    family("S2_asl_r_p*", left_by_register::<i64>),
    family("S2_lsl_r_p*", left_by_register::<u64>),
    family("S2_asr_r_p*", right_by_register::<i64>),
    family("S2_lsr_r_p*", right_by_register::<u64>),
    family("S4_lsli", |i| immediate(i, |amount, imm| shift_left_by_register(imm, amount))),
    family("S2_addasl_rrri", |i| {
        let o = i.operands();
        let (amount, mask) = as_rotation(LSL, o.imm as u8, 32);
        with_rotated(ADD, Operands { x: o.s, s: o.t, ..o }, amount, mask as u32)
    }),
    family("S4_addi_{asl,lsr}_ri", |i| with_constant(i, add)),
    family("S4_subi_{asl,lsr}_ri", |i| with_constant(i, subtract)),
    family("S4_andi_{asl,lsr}_ri", |i| with_constant(i, |imm, x| imm & x)),
    family("S4_ori_{asl,lsr}_ri", |i| with_constant(i, |imm, x| imm | x)),
    family("S2_asr_i_r_rnd", |i| immediate(i, |s: i32, bits| rounded(s.into(), bits) as u32)),
    family("S2_asr_i_p_rnd", |i| immediate(i, rounded)),
    family("S2_asl_i_r_sat", |i| {
        assign(i.operands(), |cpu, o| {
            cpu.status.note(saturating_shift_left(read::<i32>(cpu, o.s), o.imm as i32))
        })
    }),
    family("S2_as{l,r}_r_r_sat", |i| {
        assign(directed(i), |cpu, o| {
            cpu.status.note(saturating_shift::<i32, false>(read(cpu, o.s), leftwards(cpu, o)))
        })
    }),
    family("S2_as{l,r}_?_vh", lanes::<u64, i16, i16>),
    family("S2_ls{l,r}_?_vh", lanes::<u64, u16, u16>),
    family("S2_as{l,r}_?_vw", lanes::<u64, i32, i32>),
    family("S2_ls{l,r}_?_vw", lanes::<u64, u32, u32>),
    family("S2_asr_?_svw_trun", lanes::<u32, i32, i16>),
    family("S5_vasrhrnd", |i| {
        immediate(i, |s, bits| pack::<u64, i16>(|n| rounded(lane::<i16>(s, n), bits)))
    }),
    family("S5_asrhub_sat", |i| to_bytes(i, |half, bits| half >> bits)),
    family("S5_asrhub_rnd_sat", |i| to_bytes(i, rounded)),
];

/// A logical shift of a word by a constant, combined with Rx as the name says.
fn word(i: Fields<'_>, kind: u8, amount: u32) -> Action {
    let (o, (amount, mask)) = (i.operands(), as_rotation(kind, amount as u8 % 32, 32));
    let (operation, x) = match i.name().rsplit('_').next() {
        Some("acc") => (ADD, o.x),
        Some("nac") => (SUBTRACT, o.x),
        Some("and") => (AND, o.x),
        Some("or") => (OR, o.x),
        Some("xacc") => (XOR, o.x),
        _ => (ADD, ZERO),
    };
    with_rotated(operation, Operands { x, ..o }, amount, mask as u32)
}

/// As [`accumulate`], with `&=`, `|=` and `^=` too.
fn combined<T: Lane>(i: Fields<'_>, value: impl Fn(&Cpu, &Operands) -> T + Copy) -> Action {
    match i.name().rsplit('_').next() {
        Some("and") => update(i, |x, y| x & y, value),
        Some("or") => update(i, |x, y| x | y, value),
        Some("xor" | "xacc") => update(i, |x, y| x ^ y, value),
        _ => accumulate(i, value),
    }
}

fn left_by_immediate(i: Fields<'_>) -> Action {
    combined(i, |cpu, o| cpu.pair(o.s) << (o.imm % 64))
}

fn right_by_immediate<T: Lane>(i: Fields<'_>) -> Action {
    combined(i, |cpu, o| read::<T>(cpu, o.s) >> (o.imm as usize % T::BITS))
}

fn rotate(i: Fields<'_>) -> Action {
    combined(i, |cpu, o| cpu.pair(o.s).rotate_left(o.imm))
}

fn left_by_register<T: Lane>(i: Fields<'_>) -> Action {
    combined(i, |cpu, o| shift_left_by_register(read::<T>(cpu, o.s), cpu.r(o.t)))
}

fn right_by_register<T: Lane>(i: Fields<'_>) -> Action {
    combined(i, |cpu, o| shift_right_by_register(read::<T>(cpu, o.s), cpu.r(o.t)))
}

/// An amount in a register is its low seven bits, and shifts the other way if they are negative.
#[inline(always)]
pub(super) fn signed_amount(register: u32) -> i32 {
    (register << 25) as i32 >> 25
}

#[inline(always)]
pub(super) fn shift_left_by_register<T: Lane>(value: T, register: u32) -> T {
    if (register as usize) < T::BITS {
        return value << register as usize;
    }
    cold_path();
    shift::<T, false>(value, signed_amount(register).cast())
}

#[inline(always)]
pub(super) fn shift_right_by_register<T: Lane>(value: T, register: u32) -> T {
    if (register as usize) < T::BITS {
        return value >> register as usize;
    }
    cold_path();
    shift::<T, false>(value, negate(signed_amount(register)).cast())
}

/// `Rx = operation(#imm, shift(Rx, #extra))`.
fn with_constant(i: Fields<'_>, operation: impl Fn(u32, u32) -> u32 + Copy) -> Action {
    if i.has("asl") {
        assign(i.operands(), move |cpu, o| operation(o.imm, cpu.r(o.x) << o.extra))
    } else {
        assign(i.operands(), move |cpu, o| operation(o.imm, cpu.r(o.x) >> o.extra))
    }
}

/// Shifts by one more than `bits`, and rounds to nearest with ties upwards.
#[inline(always)]
fn rounded(value: i64, bits: u32) -> i64 {
    shift_right::<i64, true>(value, i64::from(bits) + 1)
}

/// `extra` is the direction, for [`leftwards`].
fn directed(i: Fields<'_>) -> Operands {
    Operands { extra: if i.has("sl_") { 1 } else { u32::MAX }, ..i.operands() }
}

#[inline(always)]
fn leftwards(cpu: &Cpu, o: &Operands) -> i32 {
    signed_amount(t_or_immediate(cpu, o)) * o.extra as i32
}

/// Shifts the lanes `T` of a pair into the lanes `N` of a register `R`.
fn lanes<R: Lane, T: Lane, N: Lane>(i: Fields<'_>) -> Action {
    assign(directed(i), |cpu, o| {
        let (s, amount) = (cpu.pair(o.s), leftwards(cpu, o).into());
        pack::<R, N>(|n| shift::<i64, false>(lane::<T>(s, n), amount))
    })
}

fn to_bytes(i: Fields<'_>, shift: impl Fn(i64, u32) -> i64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let s = cpu.pair(o.s);
        pack::<u32, u8>(|n| cpu.status.saturate::<u8>(shift(lane::<i16>(s, n), o.imm)))
    })
}
