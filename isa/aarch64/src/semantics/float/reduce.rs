//! Operations on adjacent pairs of lanes, and across all lanes.

use sim_core::float::{Environment, Float, Format, Vector};

use super::arithmetic::{extremum, extremum_operation};
use super::kernel::Kernel;
use super::lanes::{Binary, arranged, format};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, family};

pub(super) const FAMILIES: &[Family] = &[
    family("FADDPv?f??", |i| AddPairwise::bind(arranged(i))),
    family("FADDPv2i??p", |i| AddPairwise::bind_scalar(Operands { count: 1, ..arranged(i) })),
    family("F{MAX,MIN}{,NM}Pv?f??", |i| {
        Action::compute(extremum(i), |cpu, o| pairwise(cpu, o, extremum_operation(o)))
    }),
    family("F{MAX,MIN}{,NM}{Pv2i??p,Vv?i??v}", |i| Action::compute(extremum(i), across)),
];

/// The register and the lane of element `index` of Vn followed by Vm. A scalar has one pair, in Vn.
#[inline(always)]
fn joined(o: &Operands, count: u8, index: u8) -> (u8, u8) {
    if index < count.max(2) { (o.n, index) } else { (o.m, index - count) }
}

struct AddPairwise;

impl Kernel for AddPairwise {
    #[inline(always)]
    fn host<F: Float, const N: usize>(cpu: &Cpu, o: &Operands) -> Option<Vector<F, N>> {
        let element = |index: usize| {
            let (register, lane) = joined(o, N as u8, index as u8);
            cpu.lane(register, lane)
        };
        Vector::from_fn(|i| element(2 * i)).add(Vector::from_fn(|i| element(2 * i + 1)), &cpu.fp)
    }

    fn software(cpu: &mut Cpu, o: &Operands) {
        pairwise(cpu, o, &Environment::add);
    }
}

#[inline(never)]
fn pairwise(cpu: &mut Cpu, o: &Operands, operation: Binary<'_>) {
    let format = format(o.shift);
    let mut elements = [0; 16];
    for index in 0..2 * o.count {
        let (register, lane) = joined(o, o.count, index);
        elements[usize::from(index)] = cpu.float_lanes(register, format).get(lane);
    }
    cpu.set_float_lanes(o, &|env, lane| {
        let first = 2 * usize::from(lane);
        operation(env, format, elements[first], elements[first + 1])
    });
}

#[inline(never)]
fn across(cpu: &mut Cpu, o: &Operands) {
    let format = format(o.shift);
    let (source, mut elements) = (cpu.float_lanes(o.n, format), [0; 8]);
    for lane in 0..o.count {
        elements[usize::from(lane)] = source.get(lane);
    }
    let elements = &mut elements[..o.count.into()];
    let result = reduce(&mut cpu.fp, format, elements, extremum_operation(o));
    cpu.set_v(o.d, result);
}

/// The manual's `Reduce`, in place. It is a tree of pairs, which decides the NaN that wins.
pub fn reduce(
    env: &mut Environment,
    format: Format,
    level: &mut [u64],
    operation: Binary<'_>,
) -> u64 {
    for height in (0..level.len().ilog2()).rev() {
        for pair in 0..1 << height {
            level[pair] = operation(env, format, level[2 * pair], level[2 * pair + 1]);
        }
    }
    level[0]
}
