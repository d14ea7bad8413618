//! The shapes that instructions share: where operands come from, and where results go.
//!
//! A type says how a register is read. One of 64 bits is a pair, and a narrower one is the low end
//! of a register. A narrow result is extended, so a `u8` also serves for a predicate.

use sim_core::lanes::{Lane, add, subtract};

use crate::cpu::{Cpu, Operands, Status};
use crate::semantics::{Action, Fields};

#[inline(always)]
pub fn read<T: Lane>(cpu: &Cpu, slot: u8) -> T {
    if T::BITS == 64 { cpu.pair(slot).cast() } else { cpu.r(slot).cast() }
}

#[inline(always)]
pub fn write<T: Lane>(cpu: &mut Cpu, slot: u8, value: T) {
    if T::BITS == 64 { cpu.set_pair(slot, value.cast()) } else { cpu.set_r(slot, value.cast()) }
}

/// Lane `n`, with room to work on it.
#[inline(always)]
pub fn lane<T: Lane>(register: u64, n: usize) -> i64 {
    T::truncate(register >> (n * T::BITS)).cast()
}

/// A register of type `R`, from the low bits of each of its lanes.
#[inline(always)]
pub fn pack<R: Lane, T: Lane>(mut lane: impl FnMut(usize) -> i64) -> R {
    let (mut register, mut n) = (0, 0);
    while n < R::BITS / T::BITS {
        register |= lane(n).cast::<T::Unsigned>().cast::<u64>() << (n * T::BITS);
        n += 1;
    }
    R::truncate(register)
}

/// The sum of the first `count` terms.
#[inline(always)]
pub fn sum(count: usize, term: impl Fn(usize) -> i64) -> i64 {
    let (mut sum, mut n) = (0, 0);
    while n < count {
        (sum, n) = (add(sum, term(n)), n + 1);
    }
    sum
}

/// Rt or the immediate. The absent one is zero, so the two forms can share a handler.
#[inline(always)]
pub fn t_or_immediate(cpu: &Cpu, o: &Operands) -> u32 {
    cpu.r(o.t) | o.imm
}

/// Rd is whatever `value` gives.
pub fn assign<D: Lane>(o: Operands, value: impl Fn(&mut Cpu, &Operands) -> D + Copy) -> Action {
    Action::compute(o, move |cpu, o| {
        let value = value(cpu, o);
        write(cpu, o.d, value);
    })
}

/// `Rd = operation(Rs)`.
pub fn unary<S: Lane, D: Lane>(i: Fields<'_>, operation: impl Fn(S) -> D + Copy) -> Action {
    assign(i.operands(), move |cpu, o| operation(read(cpu, o.s)))
}

/// `Rd = operation(Rs, Rt)`.
pub fn binary<S: Lane, D: Lane>(i: Fields<'_>, operation: impl Fn(S, S) -> D + Copy) -> Action {
    assign(i.operands(), move |cpu, o| operation(read(cpu, o.s), read(cpu, o.t)))
}

/// `Rd = operation(Rs, #imm)`.
pub fn immediate<S: Lane, D: Lane>(
    i: Fields<'_>,
    operation: impl Fn(S, u32) -> D + Copy,
) -> Action {
    assign(i.operands(), move |cpu, o| operation(read(cpu, o.s), o.imm))
}

/// `Rd = operation(Rs, Rt):sat`, where the operation says whether it clamped.
pub fn saturating<T: Lane>(i: Fields<'_>, operation: impl Fn(T, T) -> (T, bool) + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let result = operation(read(cpu, o.s), read(cpu, o.t));
        cpu.status.note(result)
    })
}

/// `Rd = operation(Rs, Rt)`, for operations that call [`Status::saturate`].
pub fn with_status<S: Lane, D: Lane>(
    i: Fields<'_>,
    operation: impl Fn(&mut Status, S, S) -> D + Copy,
) -> Action {
    assign(i.operands(), move |cpu, o| {
        let (s, t) = (read(cpu, o.s), read(cpu, o.t));
        operation(&mut cpu.status, s, t)
    })
}

/// `Rx = combine(Rx, value)`.
pub fn update<T: Lane>(
    i: Fields<'_>,
    combine: impl Fn(T, T) -> T + Copy,
    value: impl Fn(&Cpu, &Operands) -> T + Copy,
) -> Action {
    assign(i.operands(), move |cpu, o| combine(read(cpu, o.x), value(cpu, o)))
}

/// `Rd = value`, `Rx += value` or `Rx -= value`, as the name says.
pub fn accumulate<T: Lane>(i: Fields<'_>, value: impl Fn(&Cpu, &Operands) -> T + Copy) -> Action {
    if i.has("_acc") {
        update(i, add, value)
    } else if i.has("_nac") {
        update(i, subtract, value)
    } else {
        assign(i.operands(), move |cpu, o| value(cpu, o))
    }
}
