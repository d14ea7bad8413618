//! Instructions that move lanes about: permute, extract, reverse and table look-up.

use sim_core::lanes::{Lane, Vector};

use super::form::concatenated;
use super::lanewise::whole;
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, Semantics, family, with_constant};

pub(super) const FAMILIES: &[Family] = &[
    family("ZIP1v*", by_lane!(T: [u8, u16, u32, u64], compute, whole(|_, n, m| n.zip::<T>(m, 0)))),
    family("ZIP2v*", by_lane!(T: [u8, u16, u32, u64], compute, zip_high::<T>())),
    family("UZP1v*", by_lane!(T: [u8, u16, u32, u64], compute, unzip::<T, 0>())),
    family("UZP2v*", by_lane!(T: [u8, u16, u32, u64], compute, unzip::<T, 1>())),
    family("TRN1v*", by_lane!(T: [u8, u16, u32, u64], compute, transpose::<T, 0>())),
    family("TRN2v*", by_lane!(T: [u8, u16, u32, u64], compute, transpose::<T, 1>())),
    family("REV16v*", by_lane!(T: [u8], compute, reverse::<T, u16>())),
    family("REV32v*", by_lane!(T: [u8, u16], compute_simd, reverse::<T, u32>())),
    family("REV64v*", by_lane!(T: [u8, u16, u32], compute_simd, reverse::<T, u64>())),
    family("EXTv*", extract),
    family("TB{L,X}v*", look_up),
];

fn zip_high<T: Lane>() -> impl Semantics {
    #[inline(always)]
    |cpu: &mut Cpu, o: &Operands| {
        let (n, m): (Vector, Vector) = (cpu.v(o.n), cpu.v(o.m));
        let result = match o.mode {
            0 => n.zip::<T>(m, 0).high_half(),
            _ => n.zip::<T>(m, 1),
        };
        cpu.set_v(o.d, result);
    }
}

fn unzip<T: Lane, const PART: usize>() -> impl Semantics {
    #[inline(always)]
    |cpu: &mut Cpu, o: &Operands| {
        let [low, high] = concatenated(cpu, o);
        cpu.set_result(o, low.unzip::<T>(high, PART));
    }
}

fn transpose<T: Lane, const PART: usize>() -> impl Semantics {
    whole(
        #[inline(always)]
        |_, n, m| n.transpose::<T>(m, PART),
    )
}

fn reverse<T: Lane, Container: Lane>() -> impl Semantics {
    whole(
        #[inline(always)]
        |_, n, _| n.reverse::<T, Container>(),
    )
}

fn extract(i: Fields<'_>) -> Action {
    fn run<const HALF: usize>(cpu: &mut Cpu, o: &Operands) {
        let [low, high] = concatenated(cpu, o);
        cpu.set_result(o, low.extract::<HALF>(high, o.index));
    }
    let o = operands(i);
    with_constant!(HALF: usize = o.index / 8, [0; 1], Action::compute(o, run::<HALF>))
}

/// `imm` masks what an index that is out of range keeps of Vd: all for TBX, and nothing for TBL.
fn look_up(i: Fields<'_>) -> Action {
    fn run<const REGISTERS: usize>() -> impl Semantics {
        #[inline(always)]
        |cpu: &mut Cpu, o: &Operands| {
            let table = cpu.v_list::<REGISTERS>(o.n);
            let kept = cpu.v::<Vector>(o.d) & Vector::splat(o.imm);
            cpu.set_result(o, cpu.v::<Vector>(o.m).look_up(&table, kept));
        }
    }
    let o = Operands { imm: u64::mask(i.bit(12)), ..operands(i) };
    with_constant!(N: usize = i.bits(14, 13) + 1, [1, 2, 3; 4], Action::compute_simd(o, run::<N>()))
}
