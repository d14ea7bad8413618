//! Reductions of the active elements to a scalar.

use sim_core::float::{Environment, Float, Format, Vector};
use sim_core::lanes::sum;

use super::elements::{apart, sign_extended, truncated};
use super::lanewise::size;
use super::{operands, with_lane};
use crate::cpu::{Cpu, GRANULES, Operands};
use crate::semantics::float::{Binary, format, reduce};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("{S,U}ADDV_VPZ_?", |i| {
        let o = operands(i);
        with_lane!(T = (i, o.shift), [i8, i16, i32, u8, u16, u32, u64], {
            Action::compute(o, |cpu, o| {
                let sums = (0..cpu.granules())
                    .map(|g| sum::<T>(cpu.z(o.m, g) & cpu.mask(o, g, size::<T>())));
                cpu.set_scalar(o, sums.fold(0, u64::wrapping_add));
            })
        })
    }),
    family("ANDV_VPZ_?", |i| fold(i, |_| -1, |a, b| a & b)),
    family("ORV_VPZ_?", |i| fold(i, |_| 0, |a, b| a | b)),
    family("EORV_VPZ_?", |i| fold(i, |_| 0, |a, b| a ^ b)),
    family("SMAXV_VPZ_?", |i| fold(i, |bits| i64::MIN >> (64 - bits), i64::max)),
    family("SMINV_VPZ_?", |i| fold(i, |bits| i64::MAX >> (64 - bits), i64::min)),
    // Extending the sign keeps the unsigned order too.
    family("UMAXV_VPZ_?", |i| fold(i, |_| 0, |a, b| (a as u64).max(b as u64) as i64)),
    family("UMINV_VPZ_?", |i| fold(i, |_| -1, |a, b| (a as u64).min(b as u64) as i64)),
    family("FADDV_VPZ_?", |i| tree(i, |_| 0, Environment::add)),
    family("FMAXV_VPZ_?", |i| tree(i, |format| format.neg(format.infinity()), Environment::max)),
    family("FMINV_VPZ_?", |i| tree(i, Format::infinity, Environment::min)),
    family("FMAXNMV_VPZ_?", |i| tree(i, Format::default_nan, Environment::max_num)),
    family("FMINNMV_VPZ_?", |i| tree(i, Format::default_nan, Environment::min_num)),
    family("FADDA_VPZ_?", |i| apart(operands(i), add_in_order)),
];

/// `identity` takes the bits of an element.
fn fold(
    i: Fields<'_>,
    identity: fn(u32) -> i64,
    operation: impl Fn(i64, i64) -> i64 + Copy,
) -> Action {
    let o = operands(i);
    apart(Operands { imm: identity(8 << o.shift) as u64, ..o }, move |cpu, o| {
        let elements = cpu.active_elements(o).map(|index| cpu.signed(o.m, o.shift, index));
        let result = elements.fold(sign_extended(o.imm, o.shift), operation);
        cpu.set_scalar(o, truncated(result as u64, o.shift));
    })
}

/// The manual's `ReducePredicated`, with `identity` for inactive elements.
fn tree(
    i: Fields<'_>,
    identity: fn(Format) -> u64,
    operation: impl Fn(&mut Environment, Format, u64, u64) -> u64 + Copy,
) -> Action {
    #[inline(never)]
    fn run(cpu: &mut Cpu, o: &Operands, operation: Binary<'_>) {
        let mut level = [o.imm; 8 * GRANULES];
        cpu.active_elements(o).for_each(|index| level[index] = cpu.unsigned(o.m, o.shift, index));
        let level = &mut level[..cpu.elements(o.shift)];
        let result = reduce(&mut cpu.fp, format(o.shift), level, operation);
        cpu.set_scalar(o, result);
    }
    let o = operands(i);
    apart(Operands { imm: identity(format(o.shift)), ..o }, move |cpu, o| run(cpu, o, &operation))
}

fn add_in_order(cpu: &mut Cpu, o: &Operands) {
    #[inline(always)]
    fn on_host<F: Float>(a: u64, b: u64, env: &Environment) -> Option<u64> {
        let [a, b] = [a, b].map(|bits| Vector::<F, 1>::from_bytes(&u128::from(bits).to_le_bytes()));
        Some(u128::from_le_bytes(a.add(b, env)?.to_bytes()) as u64)
    }
    let (mut sum, mut env) = (cpu.unsigned(o.d, o.shift, 0), cpu.fp.clone());
    for index in cpu.active_elements(o) {
        let element = cpu.unsigned(o.m, o.shift, index);
        let quick = match o.shift {
            2 => on_host::<f32>(sum, element, &env),
            3 => on_host::<f64>(sum, element, &env),
            _ => None,
        };
        sum = quick.unwrap_or_else(|| env.add(format(o.shift), sum, element));
    }
    cpu.fp = env;
    cpu.set_scalar(o, sum);
}
