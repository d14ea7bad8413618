//! Sums, averages and extremes of lanes.

use std::cmp::Ordering;

use sim_core::lanes::{
    Lane, absolute, absolute_difference, add, halving_add, halving_subtract, maximum, minimum,
    rounding_halving_add, saturating_absolute, saturating_add, saturating_subtract, subtract,
};

use super::alu32::combine;
use super::form::{assign, binary, lane, pack, sum, update, with_status};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("A2_svaddh", |i| lanewise::<u32, i16>(i, add)),
    family("A2_svsubh", |i| lanewise::<u32, i16>(i, subtract)),
    family("A2_sv{add,sub}hs", saturating_sum::<u32, i16>),
    family("A2_sv{add,sub}uhs", saturating_sum::<u32, u16>),
    family("A2_svavgh", |i| lanewise::<u32, i16>(i, halving_add)),
    family("A2_svavghs", |i| lanewise::<u32, i16>(i, rounding_halving_add)),
    family("A2_svnavgh", |i| lanewise::<u32, i16>(i, halving_subtract)),
    family("A2_v{add,sub}ub", wrapping_sum::<u8>),
    family("A2_v{add,sub}h", wrapping_sum::<u16>),
    family("A2_v{add,sub}w", wrapping_sum::<u32>),
    family("A2_v{add,sub}ubs", saturating_sum::<u64, u8>),
    family("A2_v{add,sub}hs", saturating_sum::<u64, i16>),
    family("A2_v{add,sub}uhs", saturating_sum::<u64, u16>),
    family("A2_v{add,sub}ws", saturating_sum::<u64, i32>),
    family("A5_vaddhubs", |i| {
        with_status(i, |status, s, t| {
            pack::<u32, u8>(|n| status.saturate::<u8>(lane::<i16>(s, n) + lane::<i16>(t, n)))
        })
    }),
    family("A2_vabsh", |i| lanewise::<u64, i16>(i, |s, _| absolute(s))),
    family("A2_vabsw", |i| lanewise::<u64, i32>(i, |s, _| absolute(s))),
    family("A2_vabshsat", |i| saturating::<u64, i16>(i, |s, _| saturating_absolute(s))),
    family("A2_vabswsat", |i| saturating::<u64, i32>(i, |s, _| saturating_absolute(s))),
    family("M6_vabsdiffb", |i| lanewise::<u64, i8>(i, absolute_difference)),
    family("M6_vabsdiffub", |i| lanewise::<u64, u8>(i, absolute_difference)),
    family("M2_vabsdiffh", |i| lanewise::<u64, i16>(i, absolute_difference)),
    family("M2_vabsdiffw", |i| lanewise::<u64, i32>(i, absolute_difference)),
    family("A2_vavgub{,r}", average::<u8>),
    family("A2_vavgh{,r}", average::<i16>),
    family("A2_vavguh{,r}", average::<u16>),
    family("A2_vavgw{,r}", average::<i32>),
    family("A2_vavguw{,r}", average::<u32>),
    family("A2_vnavgh", |i| lanewise::<u64, i16>(i, halving_subtract)),
    family("A2_vnavgw", |i| lanewise::<u64, i32>(i, halving_subtract)),
    family("A2_vavghcr A2_vnavgh{r,cr}", rounded_average::<i16>),
    family("A2_vavgwcr A2_vnavgw{r,cr}", rounded_average::<i32>),
    family("A2_v{max,min}b", extreme::<i8>),
    family("A2_v{max,min}ub", extreme::<u8>),
    family("A2_v{max,min}h", extreme::<i16>),
    family("A2_v{max,min}uh", extreme::<u16>),
    family("A2_v{max,min}w", extreme::<i32>),
    family("A2_v{max,min}uw", extreme::<u32>),
    family("A6_vminub_RdP", |i| assign(i.operands(), minimum_and_choices)),
    family("A5_ACS", |i| assign(i.operands(), add_compare_select)),
    family("A4_vr{max,min}h", find_extreme::<i16>),
    family("A4_vr{max,min}uh", find_extreme::<u16>),
    family("A4_vr{max,min}w", find_extreme::<i32>),
    family("A4_vr{max,min}uw", find_extreme::<u32>),
    family("A2_vraddub{,_acc}", |i| reduce_bytes(i, add)),
    family("A2_vrsadub{,_acc}", |i| reduce_bytes(i, absolute_difference)),
    family("M2_vraddh", reduce_halves::<i16>),
    family("M2_vradduh", reduce_halves::<u16>),
    family("S2_vcnegh", |i| {
        assign(i.operands(), |cpu, o| {
            let (s, t) = (cpu.pair(o.s), cpu.r(o.t));
            pack::<u64, i16>(|n| cpu.status.saturate::<i16>(negated_by_bit(s, t, n)))
        })
    }),
    family("S2_vrcnegh", |i| {
        update(i, add, |cpu, o| sum(4, |n| negated_by_bit(cpu.pair(o.s), cpu.r(o.t), n)))
    }),
];

/// Applies `operation` to the lanes `T` of two registers `R`.
fn lanewise<R: Lane, T: Lane>(i: Fields<'_>, operation: impl Fn(T, T) -> T + Copy) -> Action {
    saturating::<R, T>(i, move |s, t| (operation(s, t), false))
}

fn saturating<R: Lane, T: Lane>(
    i: Fields<'_>,
    operation: impl Fn(T, T) -> (T, bool) + Copy,
) -> Action {
    with_status(i, move |status, s: R, t| {
        let lane = |register: R, n| lane::<T>(register.cast(), n).cast();
        pack::<R, T>(|n| status.note(operation(lane(s, n), lane(t, n))).cast())
    })
}

fn wrapping_sum<T: Lane>(i: Fields<'_>) -> Action {
    if i.has("add") { lanewise::<u64, T>(i, add) } else { lanewise::<u64, T>(i, subtract) }
}

fn saturating_sum<R: Lane, T: Lane>(i: Fields<'_>) -> Action {
    if i.has("add") {
        saturating::<R, T>(i, saturating_add)
    } else {
        saturating::<R, T>(i, saturating_subtract)
    }
}

fn average<T: Lane>(i: Fields<'_>) -> Action {
    if i.name().ends_with('r') {
        lanewise::<u64, T>(i, rounding_halving_add)
    } else {
        lanewise::<u64, T>(i, halving_add)
    }
}

/// `imm` is the sign of Rt. `extra` is set if a tie goes up even to an odd number.
fn rounded_average<T: Lane>(i: Fields<'_>) -> Action {
    let (imm, extra) = (if i.has("navg") { u32::MAX } else { 1 }, u32::from(!i.has("cr")));
    assign(Operands { imm, extra, ..i.operands() }, |cpu, o| {
        let (s, t) = (cpu.pair(o.s), cpu.pair(o.t));
        pack::<u64, T>(|n| {
            let twice = lane::<T>(s, n) + i64::from(o.imm as i32) * lane::<T>(t, n);
            cpu.status.saturate::<T>((twice + (twice >> 1 & 1 | i64::from(o.extra))) >> 1)
        })
    })
}

fn extreme<T: Lane>(i: Fields<'_>) -> Action {
    if i.has("max") { lanewise::<u64, T>(i, maximum) } else { lanewise::<u64, T>(i, minimum) }
}

fn minimum_and_choices(cpu: &mut Cpu, o: &Operands) -> u64 {
    let (s, t, mut choices) = (cpu.pair(o.s), cpu.pair(o.t), 0);
    let least = pack::<u64, u8>(|n| {
        choices |= u32::from(lane::<u8>(s, n) > lane::<u8>(t, n)) << n;
        minimum(lane::<u8>(s, n), lane::<u8>(t, n))
    });
    cpu.set_r(o.e, choices);
    least
}

/// A step of a Viterbi decoder.
fn add_compare_select(cpu: &mut Cpu, o: &Operands) -> u64 {
    let (x, s, t, mut choices) = (cpu.pair(o.x), cpu.pair(o.s), cpu.pair(o.t), 0);
    let best = pack::<u64, i16>(|n| {
        let metric = lane::<i16>(t, n);
        let (first, second) = (lane::<i16>(x, n) + metric, lane::<i16>(s, n) - metric);
        choices |= (3 * u32::from(first > second)) << (2 * n);
        cpu.status.saturate::<i16>(maximum(first, second))
    });
    cpu.set_r(o.e, choices);
    best
}

/// Rxx holds the best lane so far below its address, and Rt is the address of Rss.
fn find_extreme<T: Lane>(i: Fields<'_>) -> Action {
    let better = if i.has("max") { Ordering::Greater } else { Ordering::Less };
    assign(Operands { imm: better as u32, ..i.operands() }, |cpu, o| {
        let x = cpu.pair(o.x);
        let (mut best, mut address) = (lane::<T>(x, 0), (x >> 32) as u32);
        for n in 0..64 / T::BITS {
            let candidate = lane::<T>(cpu.pair(o.s), n);
            if candidate.cmp(&best) as u32 == o.imm {
                (best, address) = (candidate, cpu.r(o.t) | (n * size_of::<T>()) as u32);
            }
        }
        combine(address, best as u32)
    })
}

fn reduce_bytes(i: Fields<'_>, term: impl Fn(i64, i64) -> i64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let (x, s, t) = (cpu.pair(o.x), cpu.pair(o.s), cpu.pair(o.t));
        let term = |n| term(lane::<u8>(s, n), lane::<u8>(t, n));
        pack::<u64, i32>(|word| lane::<i32>(x, word) + sum(4, |n| term(4 * word + n)))
    })
}

fn reduce_halves<T: Lane>(i: Fields<'_>) -> Action {
    binary(i, |s, t| sum(4, |n| lane::<T>(s, n) + lane::<T>(t, n)) as u32)
}

#[inline(always)]
fn negated_by_bit(halves: u64, bits: u32, n: usize) -> i64 {
    if bits >> n & 1 == 0 { lane::<i16>(halves, n) } else { -lane::<i16>(halves, n) }
}
