//! Copies that look at no more than a sign, and so raise nothing.

use std::hint::select_unpredictable;

use sim_core::flags::condition::{EQ, GE, GT, VS};

use super::kernel::format;
use super::operands;
use crate::cpu::Operands;
use crate::semantics::{Action, Family, Fields, family, with_constant};

pub(super) const FAMILIES: &[Family] = &[
    family("VMOV{S,D}", |i| copy(operands(i), Sign::Kept)),
    family("VABS{H,S,D}", |i| copy(operands(i), Sign::Cleared)),
    family("VNEG{H,S,D}", |i| copy(operands(i), Sign::Inverted)),
    family("VSEL*", select),
    family("FCONST?", constant),
    // VMOVX.
    family("VMOVH", |i| {
        Action::compute(operands(i), |cpu, o| {
            cpu.extension.set(o.d, cpu.extension.get::<u32>(o.m) >> 16)
        })
    }),
    family("VINSH", |i| {
        Action::compute(operands(i), |cpu, o| {
            let (low, high) = (cpu.extension.get::<u32>(o.d), cpu.extension.get::<u32>(o.m));
            cpu.extension.set(o.d, high << 16 | low & 0xffff);
        })
    }),
    family("VMOVR{H,S}", |i| {
        Action::compute(with_one(i), |cpu, o| cpu.set_r(o.a, cpu.extension.get::<u32>(o.n) & o.imm))
    }),
    family("VMOV{H,S}R", |i| {
        Action::compute(with_one(i), |cpu, o| cpu.extension.set(o.n, cpu.r(o.a) & o.imm))
    }),
    family("VGETLNi32", |i| {
        Action::compute(with_word(i), |cpu, o| cpu.set_r(o.a, cpu.extension.get(o.n)))
    }),
    family("VSETLNi32", |i| {
        Action::compute(with_word(i), |cpu, o| cpu.extension.set(o.n, cpu.r(o.a)))
    }),
    family("VMOVRR{S,D}", |i| {
        Action::compute(with_two(i), |cpu, o| {
            let words = cpu.extension.singles(o.m, 2);
            let pair = u64::from(words[1]) << 32 | u64::from(words[0]);
            cpu.set_pair(o.d, o.a, pair);
        })
    }),
    family("VMOVSRR", |i| {
        Action::compute(with_two(i), |cpu, o| {
            cpu.extension.set(o.m, cpu.r(o.d));
            cpu.extension.set(o.m + 1, cpu.r(o.a));
        })
    }),
    family("VMOVDRR", |i| {
        Action::compute(with_two(i), |cpu, o| cpu.extension.set(o.m / 2, cpu.pair(o.d, o.a)))
    }),
];

/// What a copy does to the sign.
#[derive(PartialEq)]
pub(super) enum Sign {
    Kept,
    Cleared,
    Inverted,
}

/// The bits of a word that a value has. Of a double, it is the high word.
fn value_bits(o: &Operands) -> u32 {
    if o.count == 16 { 0xffff } else { u32::MAX }
}

/// `imm` has the bits to keep, and `extra` those to invert.
pub(super) fn copy(o: Operands, sign: Sign) -> Action {
    let bit_if = |wanted| if sign == wanted { value_bits(&o) / 2 + 1 } else { 0 };
    let o = Operands {
        imm: value_bits(&o) ^ bit_if(Sign::Cleared),
        extra: bit_if(Sign::Inverted),
        ..o
    };
    match o.count {
        64 => Action::compute(o, |cpu, o| {
            let kept = cpu.extension.get::<u64>(o.m) & !(u64::from(!o.imm) << 32);
            cpu.extension.set(o.d, kept ^ u64::from(o.extra) << 32);
        }),
        _ => Action::compute(o, |cpu, o| {
            cpu.extension.set(o.d, cpu.extension.get::<u32>(o.m) & o.imm ^ o.extra);
        }),
    }
}

fn select(i: Fields<'_>) -> Action {
    const CONDITIONS: [u8; 4] = [EQ, VS, GE, GT];

    let o = Operands { imm: value_bits(&operands(i)), ..operands(i) };
    with_constant!(C: usize = i.bits(21, 20), [0, 1, 2; 3], match o.count {
        64 => Action::compute(o, |cpu, o| {
            let source = select_unpredictable(cpu.nzcv.holds(CONDITIONS[C]), o.n, o.m);
            cpu.extension.set(o.d, cpu.extension.get::<u64>(source));
        }),
        _ => Action::compute(o, |cpu, o| {
            let source = select_unpredictable(cpu.nzcv.holds(CONDITIONS[C]), o.n, o.m);
            cpu.extension.set(o.d, cpu.extension.get::<u32>(source) & o.imm);
        }),
    })
}

/// The low word of a double constant is zero.
fn constant(i: Fields<'_>) -> Action {
    let o = operands(i);
    let value = format(o.count).expand_immediate(i.r(16) << 4 | i.r(0));
    match o.count {
        64 => Action::compute(Operands { imm: (value >> 32) as u32, ..o }, |cpu, o| {
            cpu.extension.set(o.d, u64::from(o.imm) << 32);
        }),
        _ => Action::compute(Operands { imm: value as u32, ..o }, |cpu, o| {
            cpu.extension.set(o.d, o.imm)
        }),
    }
}

/// `a` is the general-purpose register.
fn with_one(i: Fields<'_>) -> Operands {
    Operands { a: i.r(12), imm: value_bits(&operands(i)), ..operands(i) }
}

/// As [`with_one`], for half of a D register.
fn with_word(i: Fields<'_>) -> Operands {
    Operands { n: super::register(i, 32, 16, 21), ..with_one(i) }
}

/// `d` and `a` are the general-purpose registers, and `m` is the first S register.
fn with_two(i: Fields<'_>) -> Operands {
    Operands { d: i.r(12), a: i.r(16), m: super::m(i, 32), ..Operands::NONE }
}
