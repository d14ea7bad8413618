//! Complex numbers, each with its real part in an even element and its imaginary part in the next.
//!
//! `count` holds the rotation of Zm in quarter turns.

use super::elements::{clamped, each};
use super::float::each_float;
use super::multiply::doubled_high;
use super::operands;
use super::sources::indexed_by;
use crate::cpu::{Cpu, Operands};
use crate::semantics::float::format;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("CADD_ZZI_?", |i| each(adding(i), |cpu, o, index| sum(cpu, o, index) as u64)),
    family("SQCADD_ZZI_?", |i| {
        each(adding(i), |cpu, o, index| clamped(sum(cpu, o, index), o.shift))
    }),
    family("CMLA_ZZZ{,I}_?", |i| {
        multiplying(i, 1, |o| {
            each(o, |cpu, o, index| {
                cpu.unsigned(o.a, o.shift, index).wrapping_add(product(cpu, o, index) as u64)
            })
        })
    }),
    family("SQRDCMLAH_ZZZ{,I}_?", |i| {
        multiplying(i, 1, |o| {
            each(o, |cpu, o, index| {
                doubled_high(cpu.signed(o.a, o.shift, index), product(cpu, o, index), true, o.shift)
            })
        })
    }),
    family("CDOT_ZZZ{,I}_?", |i| multiplying(i, 0, |o| each(o, dot))),
    family("FCADD_ZPmZ_?", |i| {
        each_float(adding(i), |cpu, env, o, index| {
            env.add(
                format(o.shift),
                cpu.unsigned(o.n, o.shift, index),
                rotated_float(cpu, o, index),
            )
        })
    }),
    family("FCMLA_Z{PmZZ,ZZI}_?", |i| {
        multiplying(i, 1, |o| {
            each_float(o, |cpu, env, o, index| {
                let (a, n) = (
                    cpu.unsigned(o.a, o.shift, index),
                    cpu.unsigned(o.n, o.shift, factor(o, index)),
                );
                env.mul_add(format(o.shift), a, n, rotated_float(cpu, o, index))
            })
        })
    }),
];

fn adding(i: Fields<'_>) -> Operands {
    Operands { count: 2 * i.last_immediate() as u8 + 1, ..operands(i) }
}

/// An indexed form picks a group of 2^`group` elements.
fn multiplying(i: Fields<'_>, group: u8, last: impl FnOnce(Operands) -> Action) -> Action {
    let count = i.last_immediate() as u8;
    indexed_by(i, operands(i).shift + group, |o| last(Operands { count, ..o }))
}

/// The element of Zm that a rotation brings to `index`, and whether it is negated.
fn rotation(turns: u8, index: usize) -> (usize, bool) {
    (index ^ usize::from(turns % 2), turns == 2 || turns == [1, 3][index % 2])
}

fn rotated(cpu: &Cpu, o: &Operands, index: usize) -> i128 {
    let (source, is_negated) = rotation(o.count, index);
    i128::from(cpu.signed(o.m, o.shift, source)) * if is_negated { -1 } else { 1 }
}

fn rotated_float(cpu: &Cpu, o: &Operands, index: usize) -> u64 {
    let (source, is_negated) = rotation(o.count, index);
    let value = cpu.unsigned(o.m, o.shift, source);
    if is_negated { format(o.shift).neg(value) } else { value }
}

fn sum(cpu: &Cpu, o: &Operands, index: usize) -> i128 {
    i128::from(cpu.signed(o.n, o.shift, index)) + rotated(cpu, o, index)
}

/// Odd rotations take the imaginary part of Zn, and even ones the real.
fn factor(o: &Operands, index: usize) -> usize {
    index & !1 | usize::from(o.count % 2)
}

/// Half of a complex product.
fn product(cpu: &Cpu, o: &Operands, index: usize) -> i128 {
    i128::from(cpu.signed(o.n, o.shift, factor(o, index))) * rotated(cpu, o, index)
}

/// The real or the imaginary parts of two products. From half a turn on, Zn is conjugated.
fn dot(cpu: &Cpu, o: &Operands, index: usize) -> u64 {
    let size = o.shift - 2;
    let product = |part: usize| {
        let is_negated = part % 2 == 1 && matches!(o.count, 0 | 3);
        let m = cpu.signed(o.m, size, part ^ usize::from(o.count % 2));
        cpu.signed(o.n, size, part) * if is_negated { -m } else { m }
    };
    cpu.unsigned(o.a, o.shift, index)
        .wrapping_add_signed((4 * index..4 * index + 4).map(product).sum())
}
