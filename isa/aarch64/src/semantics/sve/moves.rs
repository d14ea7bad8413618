//! Moves, selections and broadcasts, and single elements to and from scalars.

use sim_core::lanes::Vector;

use super::elements::{apart, replicated, truncated};
use super::lanewise::whole;
use super::sources::splat;
use super::{operands, with_lane};
use crate::cpu::{Cpu, Operands, SCRATCH, ZERO};
use crate::decode::bitmask;
use crate::semantics::fields::source;
use crate::semantics::float::format;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    // The instruction after a prefix does the same whether or not the two are fused.
    family("MOVPRFX_ZZ", |i| Action::compute(operands(i), whole(|_, _, m| m))),
    family("MOVPRFX_ZPmZ_?", |i| {
        select(Operands { n: operands(i).m, m: i.slot_written(), ..operands(i) })
    }),
    family("MOVPRFX_ZPzZ_?", |i| keep_active(operands(i))),
    family("SEL_ZPZZ_?", |i| select(operands(i))),
    family("DUP_ZI_? FDUP_ZI_? DUPM_ZI DUP_ZR_?", |i| broadcast(i, i.slot_written())),
    family("{,F}CPY_ZPm{I,R,V}_?", |i| {
        broadcast(i, SCRATCH[0]).then(select(Operands {
            n: SCRATCH[0],
            m: i.slot_written(),
            ..operands(i)
        }))
    }),
    family("CPY_ZPzI_?", |i| {
        broadcast(i, SCRATCH[0]).then(keep_active(Operands { m: SCRATCH[0], ..operands(i) }))
    }),
    family("DUP_ZZI_?", |i| broadcast_element(operands(i))),
    family("INDEX_??_?", index),
    family("{,C}LAST{A,B}_{R,V,Z}PZ_?", last),
];

/// Zn where it is active, and Zm elsewhere.
fn select(o: Operands) -> Action {
    Action::compute(o, |cpu, o| {
        for g in 0..cpu.granules() {
            cpu.set_z(o.d, g, cpu.mask(o, g, o.shift).select(cpu.z(o.n, g), cpu.z(o.m, g)));
        }
    })
}

/// Zm where it is active, and zero elsewhere.
fn keep_active(o: Operands) -> Action {
    Action::compute(o, |cpu, o| {
        (0..cpu.granules())
            .for_each(|g| cpu.set_z(o.d, g, cpu.z(o.m, g) & cpu.mask(o, g, o.shift)));
    })
}

/// Fills the vector `d` with the instruction's scalar.
fn broadcast(i: Fields<'_>, d: u8) -> Action {
    let o = Operands { d, ..operands(i) };
    if i.has_part("ZR") || i.has_part("ZPmR") {
        return Action::compute(o, |cpu, o| {
            fill(cpu, o, Vector::splat(replicated(cpu.x(o.m), o.shift)))
        });
    }
    let value = match i.mnemonic() {
        _ if i.has_part("ZPmV") => return broadcast_element(Operands { imm: 0, ..o }),
        "DUPM" => bitmask(i.immediate(0), 64).expect("the table refuses the others"),
        "FDUP" | "FCPY" => format(o.shift).expand_immediate(i.immediate(0) as u8),
        _ => (i64::from(i.immediate(0) as i8) << i.immediate(1)) as u64,
    };
    splat(d, replicated(value, o.shift))
}

#[inline(always)]
fn fill(cpu: &mut Cpu, o: &Operands, granule: Vector) {
    (0..cpu.granules()).for_each(|g| cpu.set_z(o.d, g, granule));
}

/// Element `imm` of Zm, which is zero if the vector is too short to have it.
fn broadcast_element(o: Operands) -> Action {
    Action::compute(o, |cpu, o| {
        let index = o.imm as usize;
        let granule = match o.shift {
            _ if index >= cpu.elements(o.shift) => Vector::ZERO,
            4 => cpu.z(o.m, index),
            size => Vector::splat(replicated(cpu.unsigned(o.m, size, index), size)),
        };
        fill(cpu, o, granule);
    })
}

/// The start is Xn plus the signed `count`, and the step is Xm plus `imm`. One of each is zero.
fn index(i: Fields<'_>) -> Action {
    let part = |place: usize| match (
        i.instruction.opcode.operands()[place].class(),
        i.instruction.operand(place),
    ) {
        (None, value) => (ZERO, value),
        (_, number) => (source(number as u32), 0),
    };
    let ((n, start), (m, step)) = (part(1), part(2));
    let o = Operands { n, m, count: start as u8, imm: step as u64, ..operands(i) };
    with_lane!(T = (i, o.shift), [u8, u16, u32, u64], {
        Action::compute(o, |cpu, o| {
            let start: T = cpu.x(o.n).wrapping_add((o.count as i8).cast()).cast();
            let step: T = cpu.x(o.m).wrapping_add(o.imm).cast();
            for g in 0..cpu.granules() {
                let number = |lane: usize| T::truncate((g * T::COUNT + lane) as u64);
                cpu.set_z(
                    o.d,
                    g,
                    Vector::from_fn(|lane| start.wrapping_add(step.wrapping_mul(number(lane)))),
                );
            }
        })
    })
}

/// `index` says whether to take the element after the last active one. `count` is the letter of
/// the destination's file, and `imm` whether that is kept if no element is active.
fn last(i: Fields<'_>) -> Action {
    let count = i.name().as_bytes()[i.mnemonic().len() + 1];
    let (index, imm) = (i.mnemonic().ends_with('A').into(), i.mnemonic().starts_with('C').into());
    apart(Operands { count, index, imm, ..operands(i) }, |cpu, o| {
        let (last, elements) = (cpu.active_elements(o).next_back(), cpu.elements(o.shift));
        let value = match (last, o.count) {
            (None, b'Z') if o.imm == 1 => return,
            (None, b'R') if o.imm == 1 => truncated(cpu.x(o.n), o.shift),
            (None, _) if o.imm == 1 => cpu.unsigned(o.n, o.shift, 0),
            _ => cpu.unsigned(
                o.m,
                o.shift,
                (last.unwrap_or(elements - 1) + usize::from(o.index)) % elements,
            ),
        };
        match o.count {
            b'R' => cpu.set_x(o.d, value),
            b'V' => cpu.set_scalar(o, value),
            _ => fill(cpu, o, Vector::splat(replicated(value, o.shift))),
        }
    })
}
