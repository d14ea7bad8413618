//! XTYPE ALU, on whole registers and pairs.

use sim_core::lanes::{
    Lane, absolute, add, maximum, minimum, negate, saturating_absolute, saturating_add,
    saturating_negate, subtract,
};
use sim_core::word::add_with_carry;

use super::form::{
    assign, binary, immediate, lane, pack, read, saturating, t_or_immediate, unary, update,
    with_status,
};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("A2_abs", |i| unary(i, absolute::<i32>)),
    family("A2_absp", |i| unary(i, absolute::<i64>)),
    family("A2_abssat", |i| saturating::<i32>(i, |s, _| saturating_absolute(s))),
    family("A2_negp", |i| unary(i, negate::<i64>)),
    family("A2_negsat", |i| saturating::<i32>(i, |s, _| saturating_negate(s))),
    family("A2_sxtw", |i| unary(i, |s: i32| i64::from(s))),
    family("A2_addp", |i| binary(i, add::<u64>)),
    family("A2_subp", |i| binary(i, subtract::<u64>)),
    family("A2_addpsat", |i| saturating::<i64>(i, saturating_add)),
    family("A2_addspl", |i| binary(i, |s, t| add(lane::<i32>(s, 0), t as i64))),
    family("A2_addsph", |i| binary(i, |s, t| add(lane::<i32>(s, 1), t as i64))),
    family("A4_addp_c", |i| with_carry(i, |t| t)),
    family("A4_subp_c", |i| with_carry(i, |t| !t)),
    family("A2_addh_*", |i| halves(i, add)),
    family("A2_subh_*", |i| halves(i, subtract)),
    family("M2_acci", |i| update(i, add, |cpu, o| add(cpu.r(o.s), cpu.r(o.t)))),
    family("M2_nacci", |i| update(i, subtract, |cpu, o| add(cpu.r(o.s), cpu.r(o.t)))),
    family("M2_accii", |i| update(i, add, |cpu, o| add(cpu.r(o.s), o.imm))),
    family("M2_naccii", |i| update(i, subtract, |cpu, o| add(cpu.r(o.s), o.imm))),
    family("M2_subacc", |i| update(i, add, |cpu, o| subtract(cpu.r(o.s), cpu.r(o.t)))),
    family("S4_addaddi", |i| {
        assign(i.operands(), |cpu, o| add(cpu.r(o.s), add(cpu.r(o.t), o.imm)))
    }),
    family("S4_subaddi", |i| {
        assign(i.operands(), |cpu, o| add(cpu.r(o.s), subtract(o.imm, cpu.r(o.t))))
    }),
    family("A2_notp", |i| unary(i, |s: u64| !s)),
    family("A2_andp", |i| binary(i, |s: u64, t| s & t)),
    family("A2_orp", |i| binary(i, |s: u64, t| s | t)),
    family("A2_xorp", |i| binary(i, |s: u64, t| s ^ t)),
    family("A4_andnp", |i| binary(i, |s: u64, t| s & !t)),
    family("A4_ornp", |i| binary(i, |s: u64, t| s | !t)),
    family("M4_{and,or,xor}_and", |i| logical(i, |cpu, o| cpu.r(o.s) & cpu.r(o.t))),
    family("M4_{and,or,xor}_andn", |i| logical(i, |cpu, o| cpu.r(o.s) & !cpu.r(o.t))),
    family("M4_{and,or,xor}_or", |i| logical(i, |cpu, o| cpu.r(o.s) | cpu.r(o.t))),
    family("M4_{and,or}_xor M2_xor_xacc", |i| logical(i, |cpu, o| cpu.r(o.s) ^ cpu.r(o.t))),
    family("M4_xor_xacc", |i| update(i, |x, y| x ^ y, |cpu, o| cpu.pair(o.s) ^ cpu.pair(o.t))),
    family("S4_or_andi", |i| assign(i.operands(), |cpu, o| cpu.r(o.x) | cpu.r(o.s) & o.imm)),
    family("S4_or_andix", |i| assign(i.operands(), |cpu, o| cpu.r(o.s) | cpu.r(o.x) & o.imm)),
    family("S4_or_ori", |i| assign(i.operands(), |cpu, o| cpu.r(o.x) | cpu.r(o.s) | o.imm)),
    family("A2_{max,min}", extreme::<i32>),
    family("A2_{max,min}u", extreme::<u32>),
    family("A2_{max,min}p", extreme::<i64>),
    family("A2_{max,min}up", extreme::<u64>),
    family("A4_modwrapu", |i| binary(i, wrap_modulo)),
    family("A2_roundsat", |i| {
        with_status(i, |status, s: i64, _| (status.note(saturating_add(s, 1 << 31)) >> 32) as u32)
    }),
    family("A4_round_r{i,r}", |i| round(i, |_, sum| sum)),
    family("A4_round_r{i,r}_sat", |i| round(i, |cpu, sum| cpu.status.saturate::<i32>(sum))),
    family("A4_cround_r{i,r}", round_convergently::<i32>),
    family("A7_croundd_r{i,r}", round_convergently::<i64>),
    family("A7_clip", |i| immediate(i, |s: i32, bits| clip(s.into(), bits) as u32)),
    family("A7_vclip", |i| {
        immediate(i, |s, bits| pack::<u64, i32>(|n| clip(lane::<i32>(s, n), bits)))
    }),
];

fn with_carry(i: Fields<'_>, addend: impl Fn(u64) -> u64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let (sum, flags) =
            add_with_carry(cpu.pair(o.s), addend(cpu.pair(o.t)), cpu.r(o.x) & 1 != 0);
        cpu.set_predicate(o.e, flags.c);
        sum
    })
}

/// `imm` has, a byte each, where the two halves are. `extra` is where the result goes.
fn halves(i: Fields<'_>, operation: impl Fn(i64, i64) -> i64 + Copy) -> Action {
    let place = |is_high: bool| 16 * u32::from(is_high);
    let is_high = i.has("_h16");
    let first = place(is_high && (i.has("_hh") || i.has("_hl")));
    let second = place(i.has("_hh") || i.has(if is_high { "_lh" } else { "_hl" }));
    let o = Operands { imm: second << 8 | first, extra: place(is_high), ..i.operands() };
    let exact = move |cpu: &Cpu, o: &Operands| {
        let half = |slot, place| i64::from(cpu.r(slot).wrapping_shr(place) as i16);
        operation(half(o.s, o.imm), half(o.t, o.imm >> 8))
    };
    if i.has("_sat") {
        assign(o, move |cpu, o| {
            let exact = exact(cpu, o);
            (cpu.status.saturate::<i16>(exact) as i32) << o.extra
        })
    } else {
        assign(o, move |cpu, o| i32::from(exact(cpu, o) as i16) << o.extra)
    }
}

/// `Rx &= value`, `Rx |= value` or `Rx ^= value`.
fn logical(i: Fields<'_>, value: impl Fn(&Cpu, &Operands) -> u32 + Copy) -> Action {
    if i.has("_and_") {
        update(i, |x, y| x & y, value)
    } else if i.has("_or_") {
        update(i, |x, y| x | y, value)
    } else {
        update(i, |x, y| x ^ y, value)
    }
}

fn extreme<T: Lane>(i: Fields<'_>) -> Action {
    if i.has("max") { binary(i, maximum::<T>) } else { binary(i, minimum::<T>) }
}

fn wrap_modulo(value: u32, modulus: u32) -> u32 {
    if (value as i32) < 0 {
        add(value, modulus)
    } else {
        value.checked_sub(modulus).unwrap_or(value)
    }
}

fn round(i: Fields<'_>, limit: impl Fn(&mut Cpu, i64) -> i64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let bits = t_or_immediate(cpu, o) & 31;
        let sum = i64::from(read::<i32>(cpu, o.s)) + (1 << bits >> 1);
        (limit(cpu, sum) >> bits) as u32
    })
}

/// Drops low bits, and rounds to nearest with ties to even.
fn round_convergently<T: Lane>(i: Fields<'_>) -> Action {
    assign(i.operands(), |cpu, o| {
        let bits = t_or_immediate(cpu, o) as usize % T::BITS;
        let value = read::<T>(cpu, o.s).cast::<i64>();
        let (whole, dropped) = (value >> bits, value as u64 & !(u64::MAX << bits));
        let rounds_up = bits != 0 && dropped + (whole as u64 & 1) > 1 << (bits - 1);
        (whole + i64::from(rounds_up)).cast::<T>()
    })
}

/// Unlike saturation, it leaves OVF alone.
fn clip(value: i64, bits: u32) -> i64 {
    maximum(minimum(value, (1 << bits) - 1), -1 << bits)
}
