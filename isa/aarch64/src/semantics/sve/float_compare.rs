//! Floating-point comparisons, which give predicates.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use bytemuck::cast;
use sim_core::float::{Float, Vector as Floats};
use sim_core::lanes::Vector;

use super::elements::apart;
use super::sources::lined_up;
use crate::cpu::{Cpu, Operands};
use crate::semantics::float::format;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] =
    &[family("FCM{EQ,NE,GE,GT,LE,LT,UO}_PPzZ{Z,0}_? FAC{GE,GT}_PPzZZ_?", compare)];

/// The bit of an outcome, in the `count` of a comparison.
fn outcome(order: Option<Ordering>) -> u8 {
    order.map_or(8, |order| 1 << (order as i8 + 1))
}

/// `index` says whether to compare magnitudes.
fn compare(i: Fields<'_>) -> Action {
    let [less, equal, greater, unordered] =
        [Some(Less), Some(Equal), Some(Greater), None].map(outcome);
    // The sources of LE and LT have changed places.
    let count = match &i.mnemonic()[3..] {
        "EQ" => equal,
        "NE" => less | greater | unordered,
        "GE" | "LE" => greater | equal,
        "GT" | "LT" => greater,
        _ => unordered,
    };
    lined_up(i, |o| {
        let o = Operands { count, index: i.mnemonic().starts_with("FAC").into(), ..o };
        match o.shift {
            2 => apart(o, |cpu, o| compare_granules(cpu, o, compare_on_host::<f32, 4>)),
            3 => apart(o, |cpu, o| compare_granules(cpu, o, compare_on_host::<f64, 2>)),
            _ => apart(o, |cpu, o| compare_granules(cpu, o, |_, _, _| None)),
        }
    })
}

#[inline(always)]
fn compare_on_host<F: Float, const N: usize>(
    cpu: &Cpu,
    o: &Operands,
    granule: usize,
) -> Option<u16> {
    let (n, m) = (cpu.granule_of::<F, N>(o.n, granule), cpu.granule_of::<F, N>(o.m, granule));
    let (n, m) = if o.index == 1 { (n.abs(), m.abs()) } else { (n, m) };
    let bits = |mask: Floats<F, N>| cast::<_, Vector>(mask.to_bytes()).byte_bits();
    // It declines a NaN, so exactly one of the three orders holds.
    let (greater, at_least) = (bits(n.compare_gt(m, &cpu.fp)?), bits(n.compare_ge(m, &cpu.fp)?));
    let wanted = |order, bits: u16| if o.count & outcome(Some(order)) != 0 { bits } else { 0 };
    Some(wanted(Less, !at_least) | wanted(Equal, at_least & !greater) | wanted(Greater, greater))
}

#[inline(always)]
fn compare_granules(
    cpu: &mut Cpu,
    o: &Operands,
    host: impl Fn(&Cpu, &Operands, usize) -> Option<u16>,
) {
    for g in 0..cpu.granules() {
        let result = host(cpu, o, g).unwrap_or_else(|| compare_in_software(cpu, o, g));
        cpu.p_mut(o.d)[g] = result & cpu.active(o, g, o.shift);
    }
}

#[inline(never)]
fn compare_in_software(cpu: &mut Cpu, o: &Operands, granule: usize) -> u16 {
    let (format, active) = (format(o.shift), cpu.active(o, granule, o.shift));
    // Only the comparisons that order their sources mind a quiet NaN.
    let signals = o.count & outcome(Some(Greater)) != 0 && o.count & outcome(None) == 0;
    let holds = |bit: usize| {
        let [_, n, m] = cpu
            .sources(o, (16 * granule + bit) >> o.shift)
            .map(|it| if o.index == 1 { format.abs(it) } else { it });
        u16::from(o.count & outcome(cpu.fp.compare(format, n, m, signals)) != 0) << bit
    };
    (0..16).filter(|bit| active >> bit & 1 == 1).map(holds).sum()
}
