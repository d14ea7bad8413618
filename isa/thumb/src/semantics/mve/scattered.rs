//! Gathers and scatters, and the loads and stores that interleave.
//!
//! `M` is an element in memory, and `L` a lane.

use sim_core::exec::{AccessResult, Bus};
use sim_core::lanes::{Lane, Vector};
use sim_core::memory::Access;

use super::{element, operands};
use crate::cpu::{Cpu, Operands, SCRATCH, ZERO};
use crate::semantics::float::addressing::with_stack_check;
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("MVE_VLDRBU8_rq", gather::<u8, u8>),
    family("MVE_VLDRBU16_rq", gather::<u8, u16>),
    family("MVE_VLDRBU32_rq", gather::<u8, u32>),
    family("MVE_VLDRBS16_rq", gather::<i8, u16>),
    family("MVE_VLDRBS32_rq", gather::<i8, u32>),
    family("MVE_VLDRHU16_rq{,_u}", gather::<u16, u16>),
    family("MVE_VLDRHU32_rq{,_u}", gather::<u16, u32>),
    family("MVE_VLDRHS32_rq{,_u}", gather::<i16, u32>),
    family("MVE_VLDR{W,D}*_{rq,rq_u,qi,qi_pre}", gather::<u32, u32>),
    family("MVE_VSTRB8_rq", scatter::<u8, u8>),
    family("MVE_VSTRB16_rq", scatter::<u8, u16>),
    family("MVE_VSTRB32_rq", scatter::<u8, u32>),
    family("MVE_VSTRH16_rq{,_u}", scatter::<u16, u16>),
    family("MVE_VSTRH32_rq{,_u}", scatter::<u16, u32>),
    family("MVE_VSTR{W,D}*_{rq,rq_u,qi,qi_pre}", scatter::<u32, u32>),
    family("MVE_VLD{2,4}*", interleaving::<true>),
    family("MVE_VST{2,4}*", interleaving::<false>),
];

/// An element is at `Rn + imm + (Qm's lane << shift)`, and `mode` says whether the addresses are
/// written back to Qm.
fn addressing(i: Fields<'_>) -> Operands {
    let o = operands(i);
    if !i.name().contains("_qi") {
        let size = i.bits(6, 6) << 1 | i.bits(4, 4);
        return Operands { n: i.r(16), shift: if i.bit(0) { size as u8 } else { 0 }, ..o };
    }
    let imm = i.offset(23, i.bits(6, 0) * u32::from(o.count / 8));
    Operands { n: ZERO, m: i.low(17), imm, mode: i.bit(21).into(), ..o }
}

/// Calls `access` with the number and address of each active lane, and finishes the instruction.
/// A doubleword is two lanes here, since each word has its own beat and predicate.
#[inline(always)]
fn each_element<L: Lane>(
    cpu: &mut Cpu,
    o: &Operands,
    mut access: impl FnMut(usize, u64) -> AccessResult,
) -> AccessResult {
    let (base, offsets, active) = (cpu.r(o.n).wrapping_add(o.imm), cpu.q(o.m), cpu.active_bytes());
    let is_double = o.count == 64;
    for lane in (0..L::COUNT).filter(|lane| active >> (lane * size_of::<L>()) & 1 != 0) {
        let high = lane & usize::from(is_double);
        let offset = offsets.lane::<L>(lane - high).cast::<u32>() << o.shift;
        access(lane, base.wrapping_add(offset).wrapping_add(4 * high as u32).into())?;
    }
    if o.mode != 0 {
        let steps = if is_double { Vector::splat(u64::from(o.imm)) } else { Vector::splat(o.imm) };
        cpu.extension.set(o.m, offsets.wrapping_add::<u32>(steps));
    }
    cpu.extension.advance(active);
    Ok(())
}

fn gather<M: Lane, L: Lane>(i: Fields<'_>) -> Action {
    Action::scattered(addressing(i), |cpu, bus, o| {
        let mut lanes = [L::zero(); 16];
        each_element::<L>(cpu, o, |lane, address| {
            bus.check_alignment::<M>(address, Access::Read)?;
            bus.read::<M>(address).map(|element| lanes[lane] = element.cast())
        })?;
        cpu.extension.set(o.d, Vector::from_fn(|lane| lanes[lane]));
        Ok(())
    })
}

fn scatter<M: Lane, L: Lane>(i: Fields<'_>) -> Action {
    Action::scattered(addressing(i), |cpu, bus, o| {
        let lanes = cpu.q(o.d);
        each_element::<L>(cpu, o, |lane, address| {
            bus.check_alignment::<M>(address, Access::Write)?;
            bus.write::<M>(address, lanes.lane::<L>(lane).cast())
        })
    })
}

/// One stage of a transfer of structures, whose members are in the `1 << shift` registers from
/// Qd. It moves two pairs of words, which start at the words `index` and `count`, and is never
/// predicated.
fn interleaving<const LOAD: bool>(i: Fields<'_>) -> Action {
    let (stage, shift) = (i.bits(6, 5) as u8, 1 + u8::from(i.bit(0)));
    let count = if shift == 1 { 6 - 2 * stage } else { 8 + (2 * stage + 2) % 8 };
    let (n, extra) = (i.r(16), 16 << shift);
    let a = if i.bit(21) { n } else { SCRATCH };
    let o =
        Operands { d: i.low(13), n, a, shift, index: 2 * stage, count, extra, ..Operands::NONE };
    let size = (element(i).0 / 8).ilog2();
    let action = with_type!(T = size, [u8, u16, u32], Action::scattered(o, stage_of::<T, LOAD>));
    with_stack_check(i, o, action)
}

fn stage_of<T: Lane, const LOAD: bool>(
    cpu: &mut Cpu,
    bus: &mut Bus<'_>,
    o: &Operands,
) -> AccessResult {
    let (base, per_word) = (cpu.r(o.n), 4 / size_of::<T>() as u8);
    bus.check_alignment::<T>(base.into(), if LOAD { Access::Read } else { Access::Write })?;
    // Where an element of memory is among all the lanes from Q0 on.
    let place =
        |element: u8| (o.d + element % (1 << o.shift)) * T::COUNT as u8 + (element >> o.shift);
    let words = [o.index, o.index + 1, o.count, o.count + 1];
    let mut values = [0_u32; 4];
    for (word, value) in words.into_iter().zip(&mut values) {
        let address = base.wrapping_add(4 * u32::from(word)).into();
        if LOAD {
            *value = bus.read(address)?;
            continue;
        }
        for part in 0..per_word {
            let lane = cpu.extension.get::<T>(place(word * per_word + part));
            *value |= lane.cast::<u32>() << (usize::from(part) * T::BITS);
        }
        bus.write(address, *value)?;
    }
    for (word, value) in words.into_iter().zip(values).filter(|_| LOAD) {
        for part in 0..per_word {
            let lane = value >> (usize::from(part) * T::BITS);
            cpu.extension.set::<T>(place(word * per_word + part), lane.cast());
        }
    }
    cpu.write_back(o);
    Ok(())
}
