//! Copies of one element, within the vector registers and to and from the general ones.

use sim_core::lanes::{Lane, Vector};

use super::{by_lane, operands, with_lane};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, Semantics, family};

pub(super) const FAMILIES: &[Family] = &[
    family("DUPv*gpr", by_lane!(T: [u8, u16, u32, u64], compute, duplicate(general::<T>))),
    family("DUPv*lane DUPi*", by_lane!(T: [u8, u16, u32, u64], compute, duplicate(element::<T>))),
    family("INSvi*gpr", |i| with_lane!(T = i, [u8, u16, u32, u64], insert(i, general::<T>))),
    family("INSvi*lane", |i| with_lane!(T = i, [u8, u16, u32, u64], insert(i, element::<T>))),
    family("UMOVvi*", by_lane!(T: [u8, u16, u32, u64], compute, to_general::<T, u64>)),
    family("SMOVvi*to32*", by_lane!(T: [i8, i16], compute, to_general::<T, u32>)),
    family("SMOVvi*to64*", by_lane!(T: [i8, i16, i32], compute, to_general::<T, u64>)),
];

#[inline(always)]
fn general<T: Lane>(cpu: &Cpu, o: &Operands) -> T {
    T::truncate(cpu.x(o.n))
}

#[inline(always)]
fn element<T: Lane>(cpu: &Cpu, o: &Operands) -> T {
    cpu.lane(o.n, o.index)
}

fn duplicate<T: Lane>(source: impl Fn(&Cpu, &Operands) -> T + Copy) -> impl Semantics {
    move |cpu: &mut Cpu, o: &Operands| cpu.set_result(o, Vector::splat(source(cpu, o)))
}

/// The lane that is written is `shift`.
fn insert<T: Lane>(i: Fields<'_>, source: impl Fn(&Cpu, &Operands) -> T + Copy) -> Action {
    let o = Operands { shift: i.immediate(0) as u8, ..operands(i) };
    Action::compute(o, move |cpu: &mut Cpu, o: &Operands| {
        cpu.set_v(o.d, cpu.v::<Vector>(o.d).with_lane(o.shift, source(cpu, o)));
    })
}

/// Extends an element to a `Register`.
fn to_general<T: Lane, Register: Lane>(cpu: &mut Cpu, o: &Operands) {
    cpu.set_x(o.d, element::<T>(cpu, o).cast::<Register>().cast());
}
