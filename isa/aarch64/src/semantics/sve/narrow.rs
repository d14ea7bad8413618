//! Instructions that narrow their lanes into the bottom or the top halves. The lane type of a row is
//! that of the result.

use sim_core::lanes::{Lane, Vector, Widen, add, clamp, shift_right, subtract};

use super::{operands, with_lane};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, Semantics, family};

/// As [`by_lane`](super::by_lane), with `index` set for a top form.
macro_rules! by_half {
    ($name:ident: $lanes:tt, $operation:expr) => {
        |i| {
            let o = halved(i);
            with_lane!(
                $name = (i, o.shift),
                $lanes,
                Action::compute(o, narrowing::<$name>($operation))
            )
        }
    };
}

pub(super) const FAMILIES: &[Family] = &[
    family(
        "SHRN{B,T}_ZZI_?",
        by_half!(T: [u8, u16, u32], |_, m, by| shift_right::<_, false>(m, by)),
    ),
    family(
        "RSHRN{B,T}_ZZI_?",
        by_half!(T: [u8, u16, u32], |_, m, by| shift_right::<_, true>(m, by)),
    ),
    family(
        "{S,U}QXTN{B,T}_ZZ_?",
        by_half!(T: [i8, i16, i32, u8, u16, u32], |_, m, _| clamp::<_, T>(m)),
    ),
    family(
        "{S,U}QSHRN{B,T}_ZZI_?",
        by_half!(T: [i8, i16, i32, u8, u16, u32],
            |_, m, by| clamp::<_, T>(shift_right::<_, false>(m, by))),
    ),
    family(
        "{S,U}QRSHRN{B,T}_ZZI_?",
        by_half!(T: [i8, i16, i32, u8, u16, u32],
            |_, m, by| clamp::<_, T>(shift_right::<_, true>(m, by))),
    ),
    family("SQXTUN{B,T}_ZZ_?", by_half!(T: [i8, i16, i32], |_, m, _| unsigned::<T>(m))),
    family(
        "SQSHRUN{B,T}_ZZI_?",
        by_half!(T: [i8, i16, i32], |_, m, by| unsigned::<T>(shift_right::<_, false>(m, by))),
    ),
    family(
        "SQRSHRUN{B,T}_ZZI_?",
        by_half!(T: [i8, i16, i32], |_, m, by| unsigned::<T>(shift_right::<_, true>(m, by))),
    ),
    family(
        "{,R}ADDHN{B,T}_ZZZ_?",
        by_half!(T: [u8, u16, u32], |n, m, half| add(add(n, m), half) >> T::BITS),
    ),
    family(
        "{,R}SUBHN{B,T}_ZZZ_?",
        by_half!(T: [u8, u16, u32], |n, m, half| add(subtract(n, m), half) >> T::BITS),
    ),
];

/// Where there is no amount, `imm` is what rounds a high half.
fn halved(i: Fields<'_>) -> Operands {
    let o = Operands { index: i.mnemonic().ends_with('T').into(), ..operands(i) };
    let rounds = i.has_part("ZZZ") && i.mnemonic().starts_with('R');
    Operands { imm: if rounds { 1 << ((8 << o.shift) - 1) } else { o.imm }, ..o }
}

#[inline(always)]
fn unsigned<T: Widen>(wide: T::Wide) -> T::Wide {
    clamp::<_, T::Unsigned>(wide)
}

/// `operation` takes a wide lane each of Zn and Zm, and `imm`. A bottom form clears the top halves,
/// and a top form keeps the bottom ones.
fn narrowing<T: Widen>(
    operation: impl Fn(T::Wide, T::Wide, T::Wide) -> T::Wide + Copy,
) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let bottoms = Vector::splat(T::Wide::truncate((1 << T::BITS) - 1));
        for g in 0..cpu.granules() {
            let wide = cpu.z(o.n, g).combine(cpu.z(o.m, g), |n, m| operation(n, m, o.imm.cast()));
            let on_top = bottoms.select(cpu.z(o.d, g), wide.map(|lane: T::Wide| lane << T::BITS));
            cpu.set_z(o.d, g, if o.index == 0 { wide & bottoms } else { on_top });
        }
    }
}
