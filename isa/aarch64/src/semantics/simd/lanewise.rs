//! Makes semantics out of an operation on one lane.

use sim_core::lanes::{Lane, Vector};

use super::form::{Form, Same};
use crate::cpu::{Cpu, Operands};
use crate::semantics::Semantics;

impl Cpu {
    /// Writes the low `count` bytes of `result` to Vd, and clears the rest.
    #[inline(always)]
    pub(super) fn set_result(&mut self, o: &Operands, result: Vector) {
        self.set_v(o.d, result & Vector::low_bytes(o.count));
    }
}

/// `operation` takes Vd, Vn and Vm whole.
pub(super) fn whole(operation: impl Fn(Vector, Vector, Vector) -> Vector + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        cpu.set_result(o, operation(cpu.v(o.d), cpu.v(o.n), cpu.v(o.m)));
    }
}

/// `operation` takes a lane of Vn.
pub(super) fn unary<T: Lane>(operation: impl Fn(T) -> T + Copy) -> impl Semantics {
    ternary::<Same<T>>(move |_, a, _| operation(a))
}

/// `operation` takes a lane of each source.
pub(super) fn binary<F: Form>(
    operation: impl Fn(F::Lane, F::Lane) -> F::Lane + Copy,
) -> impl Semantics {
    ternary::<F>(
        #[inline(always)]
        move |_, a, b| operation(a, b),
    )
}

/// `accumulate` takes a lane of Vd, and what `operation` makes of the sources.
pub(super) fn accumulating<F: Form>(
    accumulate: impl Fn(F::Lane, F::Lane) -> F::Lane + Copy,
    operation: impl Fn(F::Lane, F::Lane) -> F::Lane + Copy,
) -> impl Semantics {
    ternary::<F>(move |old, a, b| accumulate(old, operation(a, b)))
}

/// `operation` takes a lane of Vd, and one of each source.
pub(super) fn ternary<F: Form>(
    operation: impl Fn(F::Lane, F::Lane, F::Lane) -> F::Lane + Copy,
) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let (old, [a, b]) = (cpu.v::<Vector>(o.d), F::sources(cpu, o));
        let result = Vector::from_fn(
            #[inline(always)]
            |i| operation(old.lane(i), a.lane(i), b.lane(i)),
        );
        if F::IS_FULL { cpu.set_v(o.d, result) } else { cpu.set_result(o, result) }
    }
}

/// As [`binary`], for an operation that says whether it clamped its result.
pub(super) fn saturating<F: Form>(
    operation: impl Fn(F::Lane, F::Lane) -> (F::Lane, bool) + Copy,
) -> impl Semantics {
    saturating_ternary::<F>(
        #[inline(always)]
        move |_, a, b| operation(a, b),
    )
}

/// As [`ternary`], for an operation that says whether it clamped its result.
pub(super) fn saturating_ternary<F: Form>(
    operation: impl Fn(F::Lane, F::Lane, F::Lane) -> (F::Lane, bool) + Copy,
) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let (old, [a, b]) = (cpu.v::<Vector>(o.d), F::sources(cpu, o));
        let (result, clamped) = Vector::from_flagged_fn(
            #[inline(always)]
            |i| operation(old.lane(i), a.lane(i), b.lane(i)),
        );
        cpu.saturated |= (clamped & Vector::low_bytes(o.count)).any();
        cpu.set_result(o, result);
    }
}
