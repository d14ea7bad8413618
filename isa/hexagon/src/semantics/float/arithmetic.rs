//! Sums, products and extremes.

use sim_core::float::{Environment, Format, Vector};

use super::{Precision, host_or, rounded};
use crate::cpu::{Cpu, Operands};
use crate::semantics::integer::form::assign;
use crate::semantics::{Action, Family, Fields, family};

const SINGLE: Format = Format::SINGLE;

pub(super) const FAMILIES: &[Family] = &[
    family("F2_sfadd", |i| binary::<f32>(i, Vector::add, Environment::add)),
    family("F2_dfadd", |i| binary::<f64>(i, Vector::add, Environment::add)),
    family("F2_sfsub", |i| binary::<f32>(i, Vector::sub, Environment::sub)),
    family("F2_dfsub", |i| binary::<f64>(i, Vector::sub, Environment::sub)),
    family("F2_sfmpy", |i| binary::<f32>(i, Vector::mul, Environment::mul)),
    family("F2_sf{max,min}", extreme::<f32>),
    family("F2_df{max,min}", extreme::<f64>),
    family("F2_sffma", fused::<false>),
    family("F2_sffms", fused::<true>),
    family("F2_sffma_lib", library::<false>),
    family("F2_sffms_lib", library::<true>),
    family("F2_sffma_sc", |i| host_or(i.operands(), unscaled, scaled)),
    family("F2_sfimm_?", |i| {
        let o = i.operands();
        let imm = u32::from(i.has("_n")) << 31 | (((127 - 6) << 23) + (o.imm << 17));
        assign(Operands { imm, ..o }, |_, o| o.imm)
    }),
    family("F2_dfimm_?", |i| {
        let o = i.operands();
        let imm = u32::from(i.has("_n")) << 31 | (((1023 - 6) << 20) + (o.imm << 14));
        assign(Operands { imm, ..o }, |_, o| u64::from(o.imm) << 32)
    }),
];

fn binary<F: Precision>(
    i: Fields<'_>,
    usual: impl Fn(Vector<F, 1>, Vector<F, 1>, &Environment) -> Option<Vector<F, 1>> + Copy,
    general: impl Fn(&mut Environment, Format, u64, u64) -> u64 + Copy,
) -> Action {
    rounded::<F, F>(
        i.operands(),
        #[inline(always)]
        move |cpu, o, fp| usual(F::host(cpu, o.s), F::host(cpu, o.t), fp),
        move |fp, [_, s, t]| general(fp, F::FORMAT, s, t),
    )
}

fn extreme<F: Precision>(i: Fields<'_>) -> Action {
    if i.has("max") {
        binary::<F>(i, Vector::max, |fp, _, s, t| of_numbers::<F>(fp, s, t, Environment::max))
    } else {
        binary::<F>(i, Vector::min, |fp, _, s, t| of_numbers::<F>(fp, s, t, Environment::min))
    }
}

/// A NaN loses to a number, even if it signals.
fn of_numbers<F: Precision>(
    fp: &mut Environment,
    s: u64,
    t: u64,
    choose: fn(&mut Environment, Format, u64, u64) -> u64,
) -> u64 {
    let chosen = choose(fp, F::FORMAT, s, t);
    match (F::is_nan(s), F::is_nan(t)) {
        (true, _) => t,
        (_, true) => s,
        _ => chosen,
    }
}

#[inline(always)]
fn fused_on_host<const NEGATE: bool>(
    cpu: &Cpu,
    o: &Operands,
    fp: &Environment,
) -> Option<Vector<f32, 1>> {
    let s = if NEGATE { -f32::host(cpu, o.s) } else { f32::host(cpu, o.s) };
    f32::host(cpu, o.x).mul_add(s, f32::host(cpu, o.t), fp)
}

fn fused<const NEGATE: bool>(i: Fields<'_>) -> Action {
    rounded::<f32, f32>(i.operands(), fused_on_host::<NEGATE>, |fp, [x, s, t]| {
        fp.mul_add(SINGLE, x, if NEGATE { SINGLE.neg(s) } else { s }, t)
    })
}

/// Whether Rx is a zero that keeps its sign, since the product is exactly zero too.
fn keeps_zero(operands: [u64; 3]) -> bool {
    let [x, s, t] = operands.map(|bits| f64::from(f32::value(bits)));
    x == 0.0 && s * t == 0.0
}

/// A step of a division or a square root. It rounds to nearest, raises no flag, overflows to the
/// largest number, and makes zero of infinity minus infinity.
fn library<const NEGATE: bool>(i: Fields<'_>) -> Action {
    rounded::<f32, f32>(
        i.operands(),
        #[inline(always)]
        |cpu, o, _| {
            let [x, s, t] = [cpu.r(o.x), cpu.r(o.s), cpu.r(o.t)];
            let s = if NEGATE { -f32::from_bits(s) } else { f32::from_bits(s) };
            let sum = s.mul_add(f32::from_bits(t), f32::from_bits(x));
            (sum.is_finite() && (sum != 0.0 || x << 1 != 0)).then(|| Vector::from_fn(|_| sum))
        },
        |_, operands @ [x, s, t]| {
            let s = if NEGATE { SINGLE.neg(s) } else { s };
            let sum = Environment::default().mul_add(SINGLE, x, s, t);
            let values @ [addend, a, b] = [x, s, t].map(|bits| f64::from(f32::value(bits)));
            if keeps_zero(operands) {
                x
            } else if addend.is_infinite() && a * b == -addend {
                0
            } else {
                sum - u64::from(
                    f32::value(sum).is_infinite() && values.iter().all(|it| it.is_finite()),
                )
            }
        },
    )
}

#[inline(always)]
fn unscaled(cpu: &Cpu, o: &Operands) -> Option<u32> {
    let sum = fused_on_host::<false>(cpu, o, &cpu.status.fp)?.lane(0);
    (cpu.r(o.u) == 0 && sum != 0.0).then_some(sum.to_bits())
}

/// The last step of a division or a square root, which undoes the scaling that Pu records.
fn scaled(cpu: &mut Cpu, o: &Operands) -> u32 {
    let operands @ [x, s, t] = [cpu.r(o.x).into(), cpu.r(o.s).into(), cpu.r(o.t).into()];
    let power = cpu.r(o.u) as i8;
    if keeps_zero(operands) {
        return x as u32;
    }
    f32::canonical(cpu.status.fp.mul_add_scaled(SINGLE, x, [s, t], power.into()))
}
