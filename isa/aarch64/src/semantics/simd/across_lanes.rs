//! Reductions of a vector to a scalar.

use sim_core::lanes::{Lane, Vector, Widen, maximum, minimum};

use super::lanewise::whole;
use super::{by_lane, operands};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Semantics, family};

pub(super) const FAMILIES: &[Family] = &[
    family("ADDVv*", by_lane!(T: [u8, u16, u32], compute, reduce::<T>(Vector::wrapping_add::<T>))),
    family("{S,U}ADDLVv*", by_lane!(T: [i8, i16, i32, u8, u16, u32], compute, sum_long::<T>())),
    family(
        "{S,U}MAXVv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd,
            reduce::<T>(|a, b| a.combine::<T>(b, maximum))),
    ),
    family(
        "{S,U}MINVv*",
        by_lane!(T: [i8, i16, i32, u8, u16, u32], compute_simd,
            reduce::<T>(|a, b| a.combine::<T>(b, minimum))),
    ),
    family("ADDPv2i64p", |i| {
        Action::compute(operands(i), whole(|_, n, _| n.wrapping_add::<u64>(n.high_half())))
    }),
];

fn reduce<T: Lane>(operation: impl Fn(Vector, Vector) -> Vector + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| cpu.set_result(o, fold::<T>(cpu.v(o.n), o, operation))
}

fn sum_long<T: Widen>() -> impl Semantics {
    #[inline(always)]
    |cpu: &mut Cpu, o: &Operands| {
        let [even, odd] = cpu.v::<Vector>(o.n).widen_pairs::<T>();
        let add = Vector::wrapping_add::<T::Wide>;
        cpu.set_result(o, fold::<T::Wide>(add(even, odd), o, add));
    }
}

/// Folds the lanes that the instruction has into lane 0.
#[inline(always)]
fn fold<T: Lane>(
    source: Vector,
    o: &Operands,
    operation: impl Fn(Vector, Vector) -> Vector + Copy,
) -> Vector {
    let half = if o.mode == 0 { source } else { operation(source, source.high_half()) };
    half.fold_low_half::<T>(operation)
}
