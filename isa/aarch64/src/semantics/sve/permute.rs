//! Permutes of the elements of vectors.

use sim_core::lanes::Vector;

use super::elements::{Draft, apart, each};
use super::{operands, with_lane};
use crate::cpu::{ALL, Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family, with_constant};

/// A [`Bind`](crate::semantics::Bind) whose `$granule` gives each granule of Zd. `$half` is a
/// constant: 1 for a `2` or a `HI` form, and otherwise 0.
macro_rules! by_granule {
    ($name:ident: $lanes:tt, $half:ident, $granule:expr) => {
        |i| {
            let o = operands(i);
            with_constant!($half: usize = u8::from(i.mnemonic().ends_with(['2', 'I'])), [0; 1], {
                with_lane!($name = (i, o.shift - u8::from(i.mnemonic().contains("UNPK"))), $lanes, granules(o, $granule))
            })
        }
    };
}

pub(super) const FAMILIES: &[Family] = &[
    family(
        "ZIP{1,2}_ZZZ_{B,H,S,D}",
        by_granule!(T: [u8, u16, u32, u64], HALF, |cpu, o, g| {
            let half = HALF * cpu.granules() + g;
            let (n, m) = (cpu.z(o.n, half / 2), cpu.z(o.m, half / 2));
            if half.is_multiple_of(2) { n.zip::<T>(m, 0) } else { n.zip::<T>(m, 1) }
        }),
    ),
    family(
        "UZP{1,2}_ZZZ_{B,H,S,D}",
        by_granule!(T: [u8, u16, u32, u64], HALF,
            |cpu, o, g| joined(cpu, o, 2 * g).unzip::<T>(joined(cpu, o, 2 * g + 1), HALF)),
    ),
    family(
        "TRN{1,2}_ZZZ_{B,H,S,D}",
        by_granule!(T: [u8, u16, u32, u64], HALF,
            |cpu, o, g| cpu.z(o.n, g).transpose::<T>(cpu.z(o.m, g), HALF)),
    ),
    family(
        "{S,U}UNPK{LO,HI}_ZZ_?",
        by_granule!(T: [i8, i16, i32, u8, u16, u32], HALF, |cpu, o, g| {
            let half = HALF * cpu.granules() + g;
            let m = cpu.z(o.m, half / 2);
            if half.is_multiple_of(2) { m.widen::<T>(0) } else { m.widen::<T>(1) }
        }),
    ),
    family("REV_ZZ_?", |i| {
        let o = operands(i);
        with_lane!(
            T = (i, o.shift),
            [u8, u16, u32, u64],
            granules(o, |cpu, o, g| {
                let m = cpu.z(o.m, cpu.granules() - 1 - g);
                Vector::from_fn(|lane| m.lane::<T>(T::COUNT - 1 - lane))
            })
        )
    }),
    family("TB{L,X}_ZZZ{,Z}_?", look_up),
    family("EXT_ZZI{,_B}", extract),
    family("INSR_Z{R,V}_?", insert),
    family("COMPACT_ZPZ_{S,D}", |i| {
        apart(operands(i), |cpu, o| {
            gather(cpu, o, |cpu| cpu.active_elements(o).map(|index| (o.m, index)).collect())
        })
    }),
    family("SPLICE_ZPZ{,Z}_?", |i| apart(with_pair(i, i.has_part("ZPZZ")), splice)),
];

fn granules(o: Operands, granule: impl Fn(&Cpu, &Operands, usize) -> Vector + Copy) -> Action {
    Action::compute(o, move |cpu, o| {
        cpu.set_granules(
            o,
            #[inline(always)]
            |cpu, g| granule(cpu, o, g),
        );
    })
}

/// A granule of Zn followed by Zm.
#[inline(always)]
fn joined(cpu: &Cpu, o: &Operands, granule: usize) -> Vector {
    let count = cpu.granules();
    if granule < count { cpu.z(o.n, granule) } else { cpu.z(o.m, granule - count) }
}

/// A constructive form has Zn and Zm as one list.
fn with_pair(i: Fields<'_>, is_list: bool) -> Operands {
    let o = operands(i);
    if is_list { Operands { n: o.m, m: (o.m + 1) % 32, ..o } } else { o }
}

/// `count` is the registers in the table, and `index` says whether a miss keeps the old element.
fn look_up(i: Fields<'_>) -> Action {
    let (count, index) = (1 + u8::from(i.has_part("ZZZZ")), (i.mnemonic() == "TBX").into());
    let o = Operands { count, index, ..operands(i) };
    with_lane!(
        T = (i, o.shift),
        [u8, u16, u32, u64],
        granules(o, |cpu, o, g| {
            let elements = cpu.granules() * T::COUNT;
            let otherwise = if o.index == 1 { cpu.z(o.d, g) } else { Vector::ZERO };
            cpu.z(o.m, g).combine(otherwise, |wanted: T, otherwise| {
                match wanted.cast::<u64>() as usize {
                    wanted if wanted < elements => cpu.element(o.n, wanted),
                    wanted if wanted < elements * usize::from(o.count) => {
                        cpu.element((o.n + 1) % 32, wanted - elements)
                    }
                    _ => otherwise,
                }
            })
        })
    )
}

/// A position beyond the vector is taken as zero.
fn extract(i: Fields<'_>) -> Action {
    let o = with_pair(i, i.has_part("B"));
    let imm = if o.imm < i.vector_bytes() as u64 { o.imm } else { 0 };
    granules(Operands { imm, ..o }, |cpu, o, g| {
        let first = g + o.imm as usize / 16;
        let (low, high, position) =
            (joined(cpu, o, first), joined(cpu, o, first + 1), o.imm as u8 % 16);
        if position < 8 {
            low.extract::<0>(high, position)
        } else {
            low.extract::<1>(high, position)
        }
    })
}

/// `index` says whether the scalar is in a general register.
fn insert(i: Fields<'_>) -> Action {
    each(Operands { index: i.has_part("ZR").into(), mode: ALL, ..operands(i) }, |cpu, o, index| {
        match index {
            0 if o.index == 1 => cpu.x(o.m),
            0 => cpu.unsigned(o.m, o.shift, 0),
            _ => cpu.unsigned(o.d, o.shift, index - 1),
        }
    })
}

/// Fills Zd from its start with the elements that `chosen` names by register and number, and then
/// with zeros.
fn gather(cpu: &mut Cpu, o: &Operands, chosen: impl FnOnce(&Cpu) -> Vec<(u8, usize)>) {
    let mut draft = Draft::new();
    for ((slot, source), index) in chosen(cpu).into_iter().zip(0..cpu.elements(o.shift)) {
        draft.set(o.shift, index, cpu.unsigned(slot, o.shift, source));
    }
    (0..cpu.granules()).for_each(|g| cpu.set_z(o.d, g, draft.granule(g)));
}

fn splice(cpu: &mut Cpu, o: &Operands) {
    gather(cpu, o, |cpu| {
        let mut active = cpu.active_elements(o);
        let span =
            active.clone().next().unwrap_or(0)..active.next_back().map_or(0, |last| last + 1);
        span.map(|index| (o.n, index))
            .chain((0..cpu.elements(o.shift)).map(|index| (o.m, index)))
            .collect()
    });
}
