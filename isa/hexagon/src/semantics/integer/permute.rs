//! XTYPE PERM: moving, narrowing and widening lanes.

use sim_core::lanes::{Lane, Widen};

use super::alu32::combine;
use super::bit::ones;
use super::form::{assign, binary, lane, pack, unary, with_status};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("A2_swiz", |i| unary(i, u32::swap_bytes)),
    family("A2_sat", saturate::<i64, i32>),
    family("A2_sath", saturate::<i32, i16>),
    family("A2_satuh", saturate::<i32, u16>),
    family("A2_satb", saturate::<i32, i8>),
    family("A2_satub", saturate::<i32, u8>),
    family("S2_{,s}vsathb{,_nopack}", saturate_lanes::<i16, i8>),
    family("S2_{,s}vsathub{,_nopack}", saturate_lanes::<i16, u8>),
    family("S2_vsatwh{,_nopack}", saturate_lanes::<i32, i16>),
    family("S2_vsatwuh{,_nopack}", saturate_lanes::<i32, u16>),
    family("S2_vrndpackwh", |i| {
        unary(i, |s| pack::<u32, i16>(|n| (lane::<i32>(s, n) + 0x8000) >> 16))
    }),
    family("S2_vrndpackwhs", |i| {
        with_status(i, |status, s, _| {
            pack::<u32, i16>(|n| status.saturate::<i32>(lane::<i32>(s, n) + 0x8000) >> 16)
        })
    }),
    family("S2_vsxtbh", widen::<i8>),
    family("S2_vzxtbh", widen::<u8>),
    family("S2_vsxthw", widen::<i16>),
    family("S2_vzxthw", widen::<u16>),
    family("S2_vsplatrb", splat::<u32, u8>),
    family("S6_vsplatrbp", splat::<u64, u8>),
    family("S2_vsplatrh", splat::<u64, u16>),
    family("S2_vtrunehb", |i| unary(i, alternate::<u8, 0>)),
    family("S2_vtrunohb", |i| unary(i, alternate::<u8, 1>)),
    family("S6_vtrunehb_ppp", truncate::<u8, 0>),
    family("S6_vtrunohb_ppp", truncate::<u8, 1>),
    family("S2_vtrunewh", truncate::<u16, 0>),
    family("S2_vtrunowh", truncate::<u16, 1>),
    family("S2_shuffeb", shuffle::<u8, 0>),
    family("S2_shuffob", shuffle::<u8, 1>),
    family("S2_shuffeh", shuffle::<u16, 0>),
    family("S2_shuffoh", shuffle::<u16, 1>),
    family("S2_packhl dep_S2_packhl", |i| {
        binary(i, |s: u32, t| pack::<u64, u16>(|n| lane::<u16>([t, s][n % 2].into(), n / 2)))
    }),
    family("S2_valign{i,r}b", |i| {
        by_bytes(i, |high, low, bits| ((u128::from(high) << 64 | u128::from(low)) >> bits) as u64)
    }),
    family("S2_vsplice{i,r}b", |i| by_bytes(i, |low, high, bits| high << bits | low & ones(bits))),
];

fn saturate<T: Lane, N: Lane>(i: Fields<'_>) -> Action {
    with_status(i, |status, s: T, _| status.saturate::<N>(s.cast()) as u32)
}

fn saturate_lanes<T: Lane, N: Lane>(i: Fields<'_>) -> Action {
    if i.has("nopack") {
        narrow::<u64, u64, T, N, T>(i)
    } else if i.has("_sv") {
        narrow::<u32, u32, T, N, N>(i)
    } else {
        narrow::<u32, u64, T, N, N>(i)
    }
}

/// Saturates the lanes `T` of a register `S` to `N`, and gives them as lanes `L` of a register `D`.
fn narrow<D: Lane, S: Lane, T: Lane, N: Lane, L: Lane>(i: Fields<'_>) -> Action {
    with_status(i, |status, s: S, _| pack::<D, L>(|n| status.saturate::<N>(lane::<T>(s.cast(), n))))
}

fn widen<T: Widen>(i: Fields<'_>) -> Action {
    unary(i, |s: u32| pack::<u64, T::Wide>(|n| lane::<T>(s.into(), n)))
}

fn splat<R: Lane, T: Lane>(i: Fields<'_>) -> Action {
    unary(i, |s: T| s.cast::<R>() * pack::<R, T>(|_| 1))
}

/// The even lanes, or the odd ones.
#[inline(always)]
fn alternate<T: Lane, const PARITY: usize>(pair: u64) -> u32 {
    pack::<u32, T>(|n| lane::<T>(pair, 2 * n + PARITY))
}

fn truncate<T: Lane, const PARITY: usize>(i: Fields<'_>) -> Action {
    binary(i, |s, t| combine(alternate::<T, PARITY>(s), alternate::<T, PARITY>(t)))
}

fn shuffle<T: Lane, const PARITY: usize>(i: Fields<'_>) -> Action {
    binary(i, |s, t| pack::<u64, T>(|n| lane::<T>([t, s][n % 2], n & !1 | PARITY)))
}

/// The count of bytes is an immediate or a predicate, and `operation` is given it in bits.
fn by_bytes(i: Fields<'_>, operation: impl Fn(u64, u64, u32) -> u64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        operation(cpu.pair(o.s), cpu.pair(o.t), 8 * ((cpu.r(o.u) | o.imm) & 7))
    })
}
