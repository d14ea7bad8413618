//! Vectors as elements whose size is known only at run time. It is slow, and quick to compile.

use sim_core::float::Environment;
use sim_core::lanes::Vector;

use crate::cpu::{Cpu, GRANULES, Operands};
use crate::semantics::Action;

/// The low bits of `value` that fit an element.
pub(super) fn truncated(value: u64, size: u8) -> u64 {
    value & u64::MAX >> (64 - (8 << size))
}

pub(super) fn sign_extended(value: u64, size: u8) -> i64 {
    let unused = 64 - (8 << size);
    (value << unused) as i64 >> unused
}

/// The nearest value that a signed element can have.
pub(super) fn clamped(value: i128, size: u8) -> u64 {
    let limit = 1 << ((8 << size) - 1);
    value.clamp(-limit, limit - 1) as u64
}

/// An element in each lane of 64 bits.
#[inline(always)]
pub(super) fn replicated(value: u64, size: u8) -> u64 {
    const ONES: [u64; 4] = [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 0x1_0000_0001, 1];
    truncated(value, size % 4) * ONES[usize::from(size % 4)]
}

/// A vector that is being made. It starts as zeros.
pub(super) struct Draft([u64; 2 * GRANULES]);

impl Draft {
    pub fn new() -> Self {
        Self([0; 2 * GRANULES])
    }

    /// Each element may be set once.
    pub fn set(&mut self, size: u8, index: usize, value: u64) {
        let byte = index << size;
        self.0[byte / 8] |= truncated(value, size) << (8 * (byte % 8));
    }

    pub fn granule(&self, granule: usize) -> Vector {
        bytemuck::cast([self.0[2 * granule], self.0[2 * granule + 1]])
    }
}

impl Cpu {
    /// How many elements a vector has.
    #[inline(always)]
    pub(super) fn elements(&self, size: u8) -> usize {
        self.vector_bytes() >> size
    }

    pub(super) fn unsigned(&self, slot: u8, size: u8, index: usize) -> u64 {
        let byte = index << size;
        truncated(self.element::<u64>(slot, byte / 8) >> (8 * (byte % 8)), size)
    }

    pub(super) fn signed(&self, slot: u8, size: u8, index: usize) -> i64 {
        sign_extended(self.unsigned(slot, size, index), size)
    }

    /// An element each of Za, Zn and Zm.
    #[inline(never)]
    pub(super) fn sources(&self, o: &Operands, index: usize) -> [u64; 3] {
        [o.a, o.n, o.m].map(|slot| self.unsigned(slot, o.shift, index))
    }

    /// Whether an element of a predicate is true.
    pub(super) fn holds(&self, slot: u8, size: u8, index: usize) -> bool {
        let bit = index << size;
        self.p(slot)[bit / 16] >> (bit % 16) & 1 == 1
    }

    /// The numbers of the elements that the governing predicate makes active.
    pub(super) fn active_elements(
        &self,
        o: &Operands,
    ) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.elements(o.shift)).filter(|&index| self.holds(o.mode, o.shift, index))
    }

    /// Writes the active elements of Zd with what `element` gives for each number.
    #[inline(never)]
    pub(super) fn set_elements(
        &mut self,
        o: &Operands,
        element: &dyn Fn(&Self, &mut Environment, usize) -> u64,
    ) {
        let (mut draft, mut env) = (Draft::new(), self.fp.clone());
        for index in self.active_elements(o) {
            draft.set(o.shift, index, element(self, &mut env, index));
        }
        self.fp = env;
        (0..self.granules()).for_each(|g| self.merge(o, g, o.shift, draft.granule(g)));
    }

    /// Writes all of Pd, with what `element` gives for each number.
    #[inline(never)]
    pub(super) fn set_truths(
        &mut self,
        o: &Operands,
        element: &mut dyn FnMut(&Self, usize) -> bool,
    ) {
        let mut result = [0; GRANULES];
        for index in 0..self.elements(o.shift) {
            let bit = index << o.shift;
            result[bit / 16] |= u16::from(element(self, index)) << (bit % 16);
        }
        *self.p_mut(o.d) = result;
    }
}

/// An instruction that is a call of `run`. A handler that lends out a local cannot end in a jump.
pub(super) fn apart(o: Operands, run: impl Fn(&mut Cpu, &Operands) + Copy) -> Action {
    #[inline(never)]
    fn call(cpu: &mut Cpu, o: &Operands, run: impl Fn(&mut Cpu, &Operands)) {
        run(cpu, o);
    }
    Action::compute(o, move |cpu, o| call(cpu, o, run))
}

/// An instruction that gives each active element of Zd what `element` makes of its number.
pub(super) fn each(o: Operands, element: impl Fn(&Cpu, &Operands, usize) -> u64 + Copy) -> Action {
    apart(o, move |cpu, o| cpu.set_elements(o, &|cpu, _, index| element(cpu, o, index)))
}

/// As [`each`], from the same element of Za, Zn and Zm, extended with zeros.
pub(super) fn each_of(o: Operands, element: impl Fn([u64; 3], &Operands) -> u64 + Copy) -> Action {
    each(o, move |cpu, o, index| element(cpu.sources(o, index), o))
}
