//! Handlers that try the host's FPU first, one for each arrangement of singles and doubles.

use sim_core::float::{Float, Vector};

use super::lanes::{DOUBLE, SINGLE};
use crate::cpu::{Cpu, Operands};
use crate::semantics::Action;

/// An operation whose result goes to Vd, and is frequent enough to be worth a fast path.
pub(super) trait Kernel: Sized {
    /// The result, unless it is left to `software`. Mark it `#[inline(always)]`.
    fn host<F: Float, const N: usize>(cpu: &Cpu, o: &Operands) -> Option<Vector<F, N>>;

    /// Does the whole job, for any arrangement, value and mode.
    fn software(cpu: &mut Cpu, o: &Operands);

    /// Binds any arrangement.
    fn bind(o: Operands) -> Action {
        match (o.shift, o.count) {
            (SINGLE, 2) => hosted::<Self, f32, 2>(o),
            (SINGLE, 4) => hosted::<Self, f32, 4>(o),
            (DOUBLE, 2) => hosted::<Self, f64, 2>(o),
            _ => Self::bind_scalar(o),
        }
    }

    /// Binds an operation that has no vector form, and so compiles fewer handlers.
    fn bind_scalar(o: Operands) -> Action {
        match o.shift {
            SINGLE => hosted::<Self, f32, 1>(o),
            DOUBLE => hosted::<Self, f64, 1>(o),
            _ => Action::compute(o, Self::software),
        }
    }
}

fn hosted<K: Kernel, F: Float, const N: usize>(o: Operands) -> Action {
    Action::compute_or(o, usual::<K, F, N>, K::software)
}

#[inline(always)]
pub(super) fn usual<K: Kernel, F: Float, const N: usize>(cpu: &mut Cpu, o: &Operands) -> bool {
    cpu.try_set_floats(o.d, K::host::<F, N>(cpu, o))
}

impl Cpu {
    /// Reads no more than `N` lanes, since a load wider than the store before it stalls the host.
    #[inline(always)]
    pub(super) fn floats<F: Float, const N: usize>(&self, register: u8) -> Vector<F, N> {
        Vector::from_bytes(&self.lane::<[u8; 16]>(register, 0))
    }

    /// Vm, or its element `index` in every lane.
    #[inline(always)]
    pub(super) fn multiplier<F: Float, const N: usize>(
        &self,
        o: &Operands,
        by_element: bool,
    ) -> Vector<F, N> {
        if !by_element {
            return self.floats(o.m);
        }
        let element = self.lane(o.m, o.index);
        Vector::from_fn(|_| element)
    }

    /// Writes the host's result, and says whether there was one.
    #[inline(always)]
    pub(super) fn try_set_floats<F: Float, const N: usize>(
        &mut self,
        register: u8,
        result: Option<Vector<F, N>>,
    ) -> bool {
        let Some(result) = result else { return false };
        self.set_v(register, result.to_bytes());
        true
    }
}
