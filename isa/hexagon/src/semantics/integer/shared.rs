//! The few steps that the most frequent instructions on words all come down to.

use std::hint::select_unpredictable;

use sim_core::exec::Frequent;
use sim_core::lanes::{Lane, add, subtract};

use super::form::{assign, read};
use crate::cpu::{Cpu, Operands, ZERO};
use crate::semantics::{Action, with_constant};

pub const ADD: u8 = 0;
pub const SUBTRACT: u8 = 1;
pub const AND: u8 = 2;
pub const OR: u8 = 3;
pub const XOR: u8 = 4;

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(sum::<false>)
        .compute(sum::<true>)
        .compute(rotated::<ADD>)
        .compute(rotated::<OR>)
        .compute(rotated::<XOR>)
}

/// `Rd = Rs`, which may be predicated.
pub(crate) fn copy(o: Operands) -> Action {
    add_immediate(Operands { imm: 0, ..o })
}

/// `Rd = Rs + #imm`, which may be too.
pub(super) fn add_immediate(o: Operands) -> Action {
    if o.p == ZERO { Action::compute(o, sum::<false>) } else { Action::compute(o, sum::<true>) }
}

/// `Rd = Rs OPERATION Rt`, which may be too.
pub(super) fn registers<const OPERATION: u8>(o: Operands) -> Action {
    if o.p == ZERO {
        return with_rotated(OPERATION, Operands { x: o.s, s: o.t, ..o }, 0, u32::MAX);
    }
    assign(o, |cpu, o| {
        let result = apply::<_, OPERATION>(cpu.r(o.s), cpu.r(o.t));
        select_unpredictable(cpu.holds(o), result, read(cpu, o.d))
    })
}

/// `Rd = Rx operation (Rs, rotated right by amount, & mask)`. It is never predicated.
pub(super) fn with_rotated(operation: u8, o: Operands, amount: u8, mask: u32) -> Action {
    let o = Operands { u: amount, imm: mask, ..o };
    with_constant!(OPERATION: u8 = operation, [0, 1, 2, 3; 4], Action::compute(o, rotated::<OPERATION>))
}

/// Predicates follow the data, so the host is given no branch to mispredict.
#[inline(always)]
fn sum<const GUARDED: bool>(cpu: &mut Cpu, o: &Operands) {
    let sum = add(cpu.r(o.s), o.imm);
    cpu.set_r(o.d, select_unpredictable(!GUARDED || cpu.holds(o), sum, cpu.r(o.d)));
}

#[inline(always)]
fn rotated<const OPERATION: u8>(cpu: &mut Cpu, o: &Operands) {
    let second = cpu.r(o.s).rotate_right(o.u.into()) & o.imm;
    cpu.set_r(o.d, apply::<_, OPERATION>(cpu.r(o.x), second));
}

#[inline(always)]
pub fn apply<T: Lane, const OPERATION: u8>(a: T, b: T) -> T {
    match OPERATION {
        ADD => add(a, b),
        SUBTRACT => subtract(a, b),
        AND => a & b,
        OR => a | b,
        _ => a ^ b,
    }
}
