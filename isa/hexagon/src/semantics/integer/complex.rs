//! XTYPE COMPLEX. A complex number is two lanes, with the real part in the lower.

use sim_core::lanes::Lane;

use super::form::{assign, lane, pack, sum, with_status};
use super::multiply::{Options, accumulate_words, fractional, packed};
use crate::cpu::Operands;
use crate::semantics::{Action, Family, Fields, family};

const REAL: usize = 0;
const IMAGINARY: usize = 1;

pub(super) const FAMILIES: &[Family] = &[
    family("M2_c{mpy,mac,nac}s{,c}_s?", |i| {
        fractional::<u64, u32, u32>(i, |status, x, s, t, with| {
            accumulate_words(status, x, |part| with.scaled(of_halves(s, t, 0, part, with)))
        })
    }),
    family("M2_cmpyrs{,c}_s?", |i| {
        packed::<u32>(i, |s, t, part, with| of_halves(s, t, 0, part, with))
    }),
    family("M2_c{mpy,mac}r_s0", reduce::<u32, REAL>),
    family("M2_c{mpy,mac}i_s0", reduce::<u32, IMAGINARY>),
    family("M2_vrc{mpy,mac}r_s0{,c}", reduce::<u64, REAL>),
    family("M2_vrc{mpy,mac}i_s0{,c}", reduce::<u64, IMAGINARY>),
    family("M2_vc{mpy,mac}_s?_sat_r", vector::<REAL>),
    family("M2_vc{mpy,mac}_s?_sat_i", vector::<IMAGINARY>),
    family("M2_vrcmpys{,_acc}_s1_l M2_vrcmpys_s1rp_l", by_scalars::<0>),
    family("M2_vrcmpys{,_acc}_s1_h M2_vrcmpys_s1rp_h", by_scalars::<1>),
    family("M4_cmpyr_wh{,c}", words_by_halves::<REAL>),
    family("M4_cmpyi_wh{,c}", words_by_halves::<IMAGINARY>),
    family("M7_{d,w}cmpyrw*", words::<REAL>),
    family("M7_{d,w}cmpyiw*", words::<IMAGINARY>),
    family("S4_vx{addsub,subadd}h{,r}", cross::<i16>),
    family("S4_vx{addsub,subadd}w", cross::<i32>),
    family("A2_vconj", |i| {
        with_status(i, |status, s, _| {
            pack::<u64, i16>(|n| status.saturate::<i16>([1, -1][n % 2] * lane::<i16>(s, n)))
        })
    }),
    family("S2_vcrotate", |i| {
        assign(i.operands(), |cpu, o| {
            let (s, turns) = (cpu.pair(o.s), cpu.r(o.t));
            pack::<u64, i16>(|n| cpu.status.saturate::<i16>(rotated::<i16>(s, turns, n / 2, n % 2)))
        })
    }),
    family("S4_vrcrotate{,_acc}", |i| {
        assign(i.operands(), |cpu, o| {
            let (x, s, turns) = (cpu.pair(o.x), cpu.pair(o.s), cpu.r(o.t) >> (8 * o.imm));
            pack::<u64, i32>(|part| {
                lane::<i32>(x, part) + sum(4, |n| rotated::<i8>(s, turns, n, part))
            })
        })
    }),
];

#[inline(always)]
fn number<T: Lane>(register: u64, n: usize) -> (i64, i64) {
    (lane::<T>(register, 2 * n), lane::<T>(register, 2 * n + 1))
}

/// One part of a product. That of two words can need 65 bits.
#[inline(always)]
fn product((a, b): (i64, i64), (c, d): (i64, i64), part: usize, with: Options) -> i128 {
    let d = d * i64::from(with.conjugate);
    let (first, second) = if part == REAL { (a * c, -(b * d)) } else { (a * d, b * c) };
    i128::from(first) + i128::from(second)
}

#[inline(always)]
fn of_halves(s: u64, t: u64, n: usize, part: usize, with: Options) -> i64 {
    product(number::<i16>(s, n), number::<i16>(t, n), part, with) as i64
}

/// Adds to Rxx one part of the product of each word.
fn reduce<S: Lane, const PART: usize>(i: Fields<'_>) -> Action {
    fractional::<u64, S, S>(i, |_, x, s, t, with| {
        x.wrapping_add_signed(sum(S::BITS / 32, |n| of_halves(s, t, n, PART, with)))
    })
}

fn vector<const PART: usize>(i: Fields<'_>) -> Action {
    fractional::<u64, u64, u64>(i, |status, x, s, t, with| {
        accumulate_words(status, x, |n| with.scaled(of_halves(s, t, n, PART, with)))
    })
}

/// The sum of two complex numbers, each times a half of one word of Rtt.
fn by_scalars<const WORD: usize>(i: Fields<'_>) -> Action {
    let term =
        |s, t, part: usize| sum(2, |n| lane::<i16>(s, 2 * n + part) * lane::<i16>(t, 2 * WORD + n));
    if i.has("rp_") {
        return packed::<u64>(i, move |s, t, part, _| term(s, t, part));
    }
    fractional::<u64, u64, u64>(i, move |status, x, s, t, with| {
        accumulate_words(status, x, |part| with.scaled(term(s, t, part)))
    })
}

fn words_by_halves<const PART: usize>(i: Fields<'_>) -> Action {
    fractional::<u32, u64, u32>(i, |status, _, s, t, with| {
        let exact = product(number::<i32>(s, 0), number::<i16>(t, 0), PART, with) as i64;
        status.saturate::<i32>((exact + (1 << 14)) >> 15) as u32
    })
}

fn words<const PART: usize>(i: Fields<'_>) -> Action {
    let exact = |s, t, with| product(number::<i32>(s, 0), number::<i32>(t, 0), PART, with);
    if i.has("dcmpy") {
        return fractional::<u64, u64, u64>(i, move |_, x, s, t, with| {
            x.wrapping_add(exact(s, t, with) as u64)
        });
    }
    fractional::<u32, u64, u64>(i, move |status, _, s, t, with| {
        let rounded = (exact(s, t, with) + (i128::from(with.is_rounded()) << 30)) >> 31;
        status.saturate::<i32>(rounded as i64) as u32
    })
}

/// `Rss ± j × Rtt`. `imm` is the sign in the real lanes, and `extra` is 1 to halve and round.
fn cross<T: Lane>(i: Fields<'_>) -> Action {
    let imm = if i.has("addsub") { 1 } else { u32::MAX };
    let o = Operands { imm, extra: i.name().ends_with('r').into(), ..i.operands() };
    assign(o, |cpu, o| {
        let (s, t, sign) = (cpu.pair(o.s), cpu.pair(o.t), i64::from(o.imm as i32));
        pack::<u64, T>(|n| {
            let exact = lane::<T>(s, n) + [sign, -sign][n % 2] * lane::<T>(t, n ^ 1);
            cpu.status.saturate::<T>((exact + i64::from(o.extra)) >> o.extra)
        })
    })
}

/// One part of number `n`, times 1, -j, j or -1 as its two bits of `turns` say.
#[inline(always)]
fn rotated<T: Lane>(register: u64, turns: u32, n: usize, part: usize) -> i64 {
    let (real, imaginary) = number::<T>(register, n);
    let (real, imaginary) = match turns >> (2 * n) & 3 {
        0 => (real, imaginary),
        1 => (imaginary, -real),
        2 => (-imaginary, real),
        _ => (-real, -imaginary),
    };
    if part == REAL { real } else { imaginary }
}
