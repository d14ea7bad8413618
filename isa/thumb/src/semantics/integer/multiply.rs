//! Multiplies and divides.

use sim_core::exec::Frequent;
use sim_core::lanes::Lane;

use super::{registers, set_logical_flags};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family};
use crate::{Mode, Trap};

pub(super) const FAMILIES: &[Family] = &[
    family("tMUL", narrow),
    family("t2MUL t2MLA", |i| Action::compute(registers(i), multiply_add)),
    family("t2MLS", |i| {
        Action::compute(registers(i), |cpu, o| {
            cpu.set_r(o.d, cpu.r(o.a).wrapping_sub(cpu.r(o.n).wrapping_mul(cpu.r(o.m))));
        })
    }),
    family("t2SM{UL,LA}{B,T}{B,T}", |i| saturating(halves(i), by_halves)),
    family("t2SM{UL,LA}W{B,T}", |i| {
        saturating(halves(i), |cpu, o| (signed(cpu, o.n) * half(cpu.r(o.m), o.index)) >> 16)
    }),
    family("t2SM{UAD,LAD}{,X}", |i| saturating(halves(i), dual::<1>)),
    family("t2SM{USD,LSD}{,X}", |i| saturating(halves(i), dual::<-1>)),
    family("t2SMM{UL,LA}{,R}", most_significant::<1>),
    family("t2SMMLS{,R}", most_significant::<-1>),
    family("t2SMULL", |i| long::<false>(registers(i), i, whole::<i32>)),
    family("t2UMULL", |i| long::<false>(registers(i), i, whole::<u32>)),
    family("t2SMLAL", |i| long::<true>(registers(i), i, whole::<i32>)),
    family("t2UMLAL", |i| long::<true>(registers(i), i, whole::<u32>)),
    family("t2UMAAL", |i| {
        long::<false>(registers(i), i, |cpu, o| {
            whole::<u32>(cpu, o).wrapping_add(i64::from(cpu.r(o.d)) + i64::from(cpu.r(o.a)))
        })
    }),
    family("t2SMLAL{B,T}{B,T}", |i| long::<true>(halves(i), i, by_halves)),
    family("t2SMLALD{,X}", |i| long::<true>(halves(i), i, dual::<1>)),
    family("t2SMLSLD{,X}", |i| long::<true>(halves(i), i, dual::<-1>)),
    family("t2SDIV", divide::<i32>),
    family("t2UDIV", divide::<u32>),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(multiply_and_test)
}

fn narrow(i: Fields<'_>) -> Action {
    let o = Operands { d: i.low(0), n: i.low(3), m: i.low(0), ..Operands::NONE };
    match i.mode.in_it_block() {
        true => Action::compute(o, multiply_add),
        false => Action::compute(o, multiply_and_test),
    }
}

#[inline(always)]
fn multiply_and_test(cpu: &mut Cpu, o: &Operands) {
    multiply_add(cpu, o);
    set_logical_flags(cpu, cpu.r(o.d), None);
}

#[inline(always)]
fn multiply_add(cpu: &mut Cpu, o: &Operands) {
    cpu.set_r(o.d, cpu.r(o.a).wrapping_add(cpu.r(o.n).wrapping_mul(cpu.r(o.m))));
}

/// `shift` is where Rn's half is, and `index` where Rm's is, or its first if they are exchanged.
fn halves(i: Fields<'_>) -> Operands {
    Operands { shift: 16 * u8::from(i.bit(5)), index: 16 * u8::from(i.bit(4)), ..registers(i) }
}

#[inline(always)]
fn signed(cpu: &Cpu, slot: u8) -> i64 {
    (cpu.r(slot) as i32).into()
}

#[inline(always)]
fn half(value: u32, at: u8) -> i64 {
    ((value >> at) as i16).into()
}

#[inline(always)]
fn whole<T: Lane>(cpu: &Cpu, o: &Operands) -> i64 {
    let factor = |slot: u8| cpu.r(slot).cast::<T>().cast::<i64>();
    factor(o.n).wrapping_mul(factor(o.m))
}

#[inline(always)]
fn by_halves(cpu: &Cpu, o: &Operands) -> i64 {
    half(cpu.r(o.n), o.shift) * half(cpu.r(o.m), o.index)
}

#[inline(always)]
fn dual<const SIGN: i64>(cpu: &Cpu, o: &Operands) -> i64 {
    let (n, m) = (cpu.r(o.n), cpu.r(o.m).rotate_right(o.index.into()));
    half(n, 0) * half(m, 0) + SIGN * half(n, 16) * half(m, 16)
}

/// Adds Ra to a product. The result wraps, and then sets the Q flag.
fn saturating(o: Operands, product: impl Fn(&Cpu, &Operands) -> i64 + Copy) -> Action {
    Action::compute(o, move |cpu, o| {
        let sum = product(cpu, o) + signed(cpu, o.a);
        cpu.set_r(o.d, sum as u32);
        cpu.saturated |= i32::try_from(sum).is_err();
    })
}

fn most_significant<const SIGN: i64>(i: Fields<'_>) -> Action {
    Action::compute(Operands { imm: i.bits(4, 4) << 31, ..registers(i) }, |cpu, o| {
        let addend = signed(cpu, o.a) << 32 | i64::from(o.imm);
        cpu.set_r(o.d, (addend.wrapping_add(SIGN * whole::<i32>(cpu, o)) >> 32) as u32);
    })
}

fn long<const ACCUMULATE: bool>(
    o: Operands,
    i: Fields<'_>,
    product: impl Fn(&Cpu, &Operands) -> i64 + Copy,
) -> Action {
    Action::compute(Operands { d: i.r(12), a: i.r(8), ..o }, move |cpu, o| {
        let addend = if ACCUMULATE { cpu.pair(o.d, o.a) } else { 0 };
        cpu.set_pair(o.d, o.a, addend.wrapping_add_signed(product(cpu, o)));
    })
}

/// Its work is 0 for a zero divisor, and otherwise one more than the bits that the quotient can
/// have.
fn divide<T: Lane>(i: Fields<'_>) -> Action {
    let action = Action::iterate(registers(i), |cpu, o| {
        let [n, m] = [o.n, o.m].map(|slot| cpu.r(slot).cast::<T>().cast::<i64>());
        let (dividend, divisor) = (n.unsigned_abs() as u32, m.unsigned_abs() as u32);
        let quotient = dividend.checked_div(divisor).unwrap_or(0);
        cpu.set_r(o.d, if n ^ m < 0 { quotient.wrapping_neg() } else { quotient });
        let bits = (divisor.leading_zeros() + 1).saturating_sub(dividend.leading_zeros());
        if divisor == 0 { 0 } else { bits as u8 + 1 }
    });
    if !i.mode.has(Mode::TRAP_DIVIDE) {
        return action;
    }
    Action::exception_if(registers(i), Trap::DivideByZero, |cpu, o| cpu.r(o.m) == 0).then(action)
}
