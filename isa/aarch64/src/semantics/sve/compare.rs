//! Integer comparisons and searches, which give predicates or counts.

use std::cmp::Ordering;

use sim_core::lanes::Lane;

use super::elements::{apart, each};
use super::lanewise::size;
use super::predicate::{Test, set_tested};
use super::{by_lane, operands};
use crate::cpu::{ALL, Cpu, Operands};
use crate::semantics::{Action, Family, Fields, Semantics, family};

pub(super) const FAMILIES: &[Family] = &[
    family(
        "CMPEQ_PPzZ{Z,I}_?",
        by_lane!(T: [u8, u16, u32, u64], compute, comparing::<T>(|n, m| n == m)),
    ),
    family(
        "CMPNE_PPzZ{Z,I}_?",
        by_lane!(T: [u8, u16, u32, u64], compute, comparing::<T>(|n, m| n != m)),
    ),
    family(
        "CMP{GE,LE}_PPzZ{Z,I}_?",
        by_lane!(T: [i8, i16, i32, i64], compute, comparing::<T>(|n, m| n >= m)),
    ),
    family(
        "CMP{GT,LT}_PPzZ{Z,I}_?",
        by_lane!(T: [i8, i16, i32, i64], compute, comparing::<T>(|n, m| n > m)),
    ),
    family(
        "CMP{HS,LS}_PPzZ{Z,I}_?",
        by_lane!(T: [u8, u16, u32, u64], compute, comparing::<T>(|n, m| n >= m)),
    ),
    family(
        "CMP{HI,LO}_PPzZ{Z,I}_?",
        by_lane!(T: [u8, u16, u32, u64], compute, comparing::<T>(|n, m| n > m)),
    ),
    family("CMP??_WIDE_PPzZZ_?", wide),
    family("{,N}MATCH_PPzZZ_?", |i| {
        apart(Operands { count: (i.mnemonic() == "MATCH").into(), ..operands(i) }, |cpu, o| {
            set_tested(cpu, o, &|cpu, index| {
                (matches_in_granule(cpu, o, index) > 0) == (o.count == 1)
            });
        })
    }),
    family("HISTSEG_ZZZ", |i| each(Operands { shift: 0, ..operands(i) }, matches_in_granule)),
    family("HISTCNT_ZPzZZ_?", histogram),
];

fn comparing<T: Lane>(holds: impl Fn(T, T) -> bool + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let mut test = Test::default();
        for g in 0..cpu.granules() {
            let active = cpu.active(o, g, size::<T>());
            let result =
                cpu.z(o.n, g).combine(cpu.z(o.m, g), |n, m| T::mask(holds(n, m))).byte_bits()
                    & active;
            test.add(active, result);
            cpu.p_mut(o.d)[g] = result;
        }
        cpu.nzcv = test.flags();
    }
}

/// `count` has a bit each for whether less, equal and greater hold, and `index` says unsigned.
fn wide(i: Fields<'_>) -> Action {
    let condition = &i.mnemonic()["CMP".len()..];
    let count = match condition {
        "LT" | "LO" => 0b001,
        "EQ" => 0b010,
        "LE" | "LS" => 0b011,
        "GT" | "HI" => 0b100,
        "NE" => 0b101,
        _ => 0b110,
    };
    let index = ["LO", "LS", "HI", "HS"].contains(&condition).into();
    apart(Operands { count, index, ..operands(i) }, |cpu, o| {
        set_tested(cpu, o, &|cpu, index| {
            let around = (index << o.shift) / 8;
            let order: Ordering = match o.index {
                0 => cpu.signed(o.n, o.shift, index).cmp(&cpu.signed(o.m, 3, around)),
                _ => cpu.unsigned(o.n, o.shift, index).cmp(&cpu.unsigned(o.m, 3, around)),
            };
            o.count >> (order as i8 + 1) & 1 == 1
        });
    })
}

/// How many elements of the same granule of Zm equal one of Zn.
fn matches_in_granule(cpu: &Cpu, o: &Operands, index: usize) -> u64 {
    let (wanted, count) = (cpu.unsigned(o.n, o.shift, index), 16 >> o.shift);
    let granule = (0..count).map(|lane| index / count * count + lane);
    granule.filter(|&other| cpu.unsigned(o.m, o.shift, other) == wanted).count() as u64
}

/// Inactive elements become zero, so the predicate is in `index` and governs nothing.
fn histogram(i: Fields<'_>) -> Action {
    let o = operands(i);
    each(Operands { index: o.mode, mode: ALL, ..o }, |cpu, o, index| {
        let (wanted, is_active) =
            (cpu.unsigned(o.n, o.shift, index), |at| cpu.holds(o.index, o.shift, at));
        let matches = (0..=index)
            .filter(|&other| is_active(other) && cpu.unsigned(o.m, o.shift, other) == wanted);
        if is_active(index) { matches.count() as u64 } else { 0 }
    })
}
