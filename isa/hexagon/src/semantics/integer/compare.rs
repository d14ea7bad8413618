//! Compares and bit tests.

use sim_core::exec::Frequent;
use sim_core::lanes::Lane;

use super::form::{assign, lane, read, t_or_immediate};
use super::shift::shift_left_by_register;
use crate::cpu::{Cpu, Operands, P0};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("C2_cmpeq{,i}", |i| Action::compute(i.operands(), set_predicate::<EQUAL>)),
    family("C2_cmpgt{,i}", |i| Action::compute(i.operands(), set_predicate::<GREATER>)),
    family("C2_cmpgtu{,i}", |i| Action::compute(i.operands(), set_predicate::<ABOVE>)),
    family("C4_cmpneq{,i}", |i| compare::<u32>(i, |s, t| s != t)),
    family("C4_cmplte{,i}", |i| compare::<i32>(i, |s, t| s as i32 <= t as i32)),
    family("C4_cmplteu{,i}", |i| compare::<u32>(i, |s, t| s <= t)),
    family("SA1_cmpeqi", |i| {
        Action::compute(Operands { d: i.result(P0), ..i.operands() }, set_predicate::<EQUAL>)
    }),
    family("A4_cmpbeq{,i}", |i| compare::<u8>(i, |s, t| s == t)),
    family("A4_cmpbgt{,i}", |i| compare::<i8>(i, |s, t| s as i32 > t as i32)),
    family("A4_cmpbgtu{,i}", |i| compare::<u8>(i, |s, t| s > t)),
    family("A4_cmpheq{,i}", |i| compare::<i16>(i, |s, t| s == t)),
    family("A4_cmphgt{,i}", |i| compare::<i16>(i, |s, t| s as i32 > t as i32)),
    family("A4_cmphgtu{,i}", |i| compare::<u16>(i, |s, t| s > t)),
    family("C2_cmpeqp", |i| pairs::<u64>(i, |s, t| s == t)),
    family("C2_cmpgtp", |i| pairs::<i64>(i, |s, t| s > t)),
    family("C2_cmpgtup", |i| pairs::<u64>(i, |s, t| s > t)),
    family("A4_rcmpeq{,i}", |i| {
        assign(i.operands(), |cpu, o| u32::from(cpu.r(o.s) == t_or_immediate(cpu, o)))
    }),
    family("A4_rcmpneq{,i}", |i| {
        assign(i.operands(), |cpu, o| u32::from(cpu.r(o.s) != t_or_immediate(cpu, o)))
    }),
    family("C2_bitsclr{,i}", |i| compare::<u32>(i, |s, mask| s & mask == 0)),
    family("C4_nbitsclr{,i}", |i| compare::<u32>(i, |s, mask| s & mask != 0)),
    family("C2_bitsset", |i| test(i.operands(), |cpu, o| !cpu.r(o.s) & cpu.r(o.t) == 0)),
    family("C4_nbitsset", |i| test(i.operands(), |cpu, o| !cpu.r(o.s) & cpu.r(o.t) != 0)),
    family("S2_tstbit_i", |i| test(i.operands(), |cpu, o| cpu.r(o.s) >> o.imm & 1 != 0)),
    family("S4_ntstbit_i", |i| test(i.operands(), |cpu, o| cpu.r(o.s) >> o.imm & 1 == 0)),
    family("S2_tstbit_r", |i| test(i.operands(), has_bit)),
    family("S4_ntstbit_r", |i| test(i.operands(), |cpu, o| !has_bit(cpu, o))),
    family("A4_boundscheck_lo", |i| pairs(i, |s, bounds| is_within(lane::<u32>(s, 0), bounds))),
    family("A4_boundscheck_hi", |i| pairs(i, |s, bounds| is_within(lane::<u32>(s, 1), bounds))),
    family("A2_vcmpbeq A4_vcmpbeqi", |i| lanes::<u8>(i, |s, t| s == t)),
    family("A2_vcmpheq A4_vcmpheqi", |i| lanes::<u16>(i, |s, t| s == t)),
    family("A2_vcmpweq A4_vcmpweqi", |i| lanes::<u32>(i, |s, t| s == t)),
    family("A4_vcmpbgt{,i}", |i| lanes::<i8>(i, |s, t| s > t)),
    family("A2_vcmphgt A4_vcmphgti", |i| lanes::<i16>(i, |s, t| s > t)),
    family("A2_vcmpwgt A4_vcmpwgti", |i| lanes::<i32>(i, |s, t| s > t)),
    family("A2_vcmpbgtu A4_vcmpbgtui", |i| lanes::<u8>(i, |s, t| s > t)),
    family("A2_vcmphgtu A4_vcmphgtui", |i| lanes::<u16>(i, |s, t| s > t)),
    family("A2_vcmpwgtu A4_vcmpwgtui", |i| lanes::<u32>(i, |s, t| s > t)),
    family("A4_vcmpbeq_any", |i| pairs(i, has_equal_byte)),
    family("A6_vcmpbeq_notany", |i| pairs(i, |s, t| !has_equal_byte(s, t))),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(set_predicate::<EQUAL>)
        .compute(set_predicate::<GREATER>)
        .compute(set_predicate::<ABOVE>)
}

// Tests of Rs against Rt or an immediate.
pub const EQUAL: u8 = 0;
pub const GREATER: u8 = 1;
pub const ABOVE: u8 = 2;
pub const SHARES_A_BIT: u8 = 3;

#[inline(always)]
pub fn compare_words<const TEST: u8>(cpu: &Cpu, o: &Operands) -> bool {
    let (a, b) = (cpu.r(o.s), t_or_immediate(cpu, o));
    match TEST {
        EQUAL => a == b,
        GREATER => a as i32 > b as i32,
        ABOVE => a > b,
        _ => a & b != 0,
    }
}

#[inline(always)]
pub fn set_predicate<const TEST: u8>(cpu: &mut Cpu, o: &Operands) {
    cpu.set_predicate(o.d, compare_words::<TEST>(cpu, o));
}

/// Sets all of Pd, or none.
pub(super) fn test(o: Operands, holds: impl Fn(&Cpu, &Operands) -> bool + Copy) -> Action {
    Action::compute(o, move |cpu, o| cpu.set_predicate(o.d, holds(cpu, o)))
}

/// Registers are extended from `T`. An immediate is not cut down to it, even if it is extended.
fn compare<T: Lane>(i: Fields<'_>, holds: impl Fn(u32, u32) -> bool + Copy) -> Action {
    let extended = |cpu: &Cpu, slot| read::<T>(cpu, slot).cast();
    if i.name().ends_with('i') {
        test(i.operands(), move |cpu, o| holds(extended(cpu, o.s), o.imm))
    } else {
        test(i.operands(), move |cpu, o| holds(extended(cpu, o.s), extended(cpu, o.t)))
    }
}

fn pairs<T: Lane>(i: Fields<'_>, holds: impl Fn(T, T) -> bool + Copy) -> Action {
    test(i.operands(), move |cpu, o| holds(read(cpu, o.s), read(cpu, o.t)))
}

#[inline(always)]
fn has_bit(cpu: &Cpu, o: &Operands) -> bool {
    cpu.r(o.s) & shift_left_by_register(1, cpu.r(o.t)) != 0
}

fn is_within(value: i64, bounds: u64) -> bool {
    (lane::<u32>(bounds, 0)..lane::<u32>(bounds, 1)).contains(&value)
}

/// A lane's verdict fills the predicate's bits for its bytes.
fn lanes<T: Lane>(i: Fields<'_>, holds: impl Fn(T, T) -> bool + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let (s, t, mut bits) = (cpu.pair(o.s), cpu.pair(o.t), 0);
        for n in 0..64 / T::BITS {
            let verdict = holds(lane::<T>(s, n).cast(), lane::<T>(t, n).cast::<T>() | o.imm.cast());
            bits |= (u32::from(verdict) * ((1 << size_of::<T>()) - 1)) << (n * size_of::<T>());
        }
        bits
    })
}

#[inline(always)]
fn has_equal_byte(s: u64, t: u64) -> bool {
    const ONES: u64 = u64::MAX / 0xff;
    // Only a zero byte borrows into a top bit that it did not have.
    (s ^ t).wrapping_sub(ONES) & !(s ^ t) & ONES << 7 != 0
}
