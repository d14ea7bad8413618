//! Compares, of which only a signalling NaN is an invalid operand, and classes.

use std::cmp::Ordering;
use std::num::FpCategory;

use sim_core::lanes::Lane;

use super::{Precision, host_or};
use crate::semantics::integer::form::immediate;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("F2_sfcmp??", by_relation::<f32>),
    family("F2_dfcmp??", by_relation::<f64>),
    family("F2_sfclass", |i| immediate(i, |s, mask| is_in(f32::from_bits(s).classify(), mask))),
    family("F2_dfclass", |i| immediate(i, |s, mask| is_in(f64::from_bits(s).classify(), mask))),
];

fn by_relation<F: Precision>(i: Fields<'_>) -> Action {
    match &i.name()["F2_sfcmp".len()..] {
        "eq" => compare::<F>(i, |order| order == Some(Ordering::Equal)),
        "gt" => compare::<F>(i, |order| order == Some(Ordering::Greater)),
        "ge" => compare::<F>(i, |order| order.is_some_and(Ordering::is_ge)),
        _ => compare::<F>(i, |order| order.is_none()),
    }
}

fn compare<F: Precision>(i: Fields<'_>, holds: impl Fn(Option<Ordering>) -> bool + Copy) -> Action {
    host_or(
        i.operands(),
        #[inline(always)]
        move |cpu, o| {
            let order = F::host(cpu, o.s).compare(F::host(cpu, o.t), &cpu.status.fp)?;
            Some(u8::mask(holds(Some(order))))
        },
        move |cpu, o| {
            let (s, t) = (F::bits(cpu, o.s), F::bits(cpu, o.t));
            u8::mask(holds(cpu.status.fp.compare(F::FORMAT, s, t, false)))
        },
    )
}

fn is_in(class: FpCategory, mask: u32) -> u8 {
    let bit = match class {
        FpCategory::Zero => 0,
        FpCategory::Normal => 1,
        FpCategory::Subnormal => 2,
        FpCategory::Infinite => 3,
        FpCategory::Nan => 4,
    };
    u8::mask(mask >> bit & 1 != 0)
}
