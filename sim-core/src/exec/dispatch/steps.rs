//! The kinds of op that can be in a [pair](super::pairs), each as a type that has its handler's body.

use std::marker::PhantomData;

use super::{At, Context, Handler, Next, access, branch, compute};
use crate::exec::{Accessor, Cpu};

/// A kind of op, with its semantics.
pub trait Step<C: Cpu> {
    /// Whether its handler is another with timing.
    const IS_TIMED: bool;
    /// Whether it can be the first of a pair: without timing, and with it.
    const LEADS: [bool; 2] = [true; 2];
    /// Whether it can be the second when there is timing.
    const FOLLOWS_TIMED: bool = true;

    /// The handler that `Action` gives it.
    fn handler<const TIMED: bool>() -> Handler<C>;

    /// That handler's body.
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize);
}

pub(super) struct Compute<F, const SIMD: bool>(pub PhantomData<F>);
pub(super) struct ComputeOr<F, G>(pub PhantomData<(F, G)>);
pub(super) struct Access<F>(pub PhantomData<F>);
pub(super) struct AccessOr<F, G>(pub PhantomData<(F, G)>);
pub(super) struct Guard<F>(pub PhantomData<F>);
pub(super) struct Branch<F>(pub PhantomData<F>);
pub(super) struct Indirect<F, const RETURN: bool>(pub PhantomData<F>);
pub(super) struct Repeat<F>(pub PhantomData<F>);

impl<C: Cpu, F, const SIMD: bool> Step<C> for Compute<F, SIMD>
where
    F: Fn(&mut C, &C::Operands) + Copy,
{
    const IS_TIMED: bool = false;

    fn handler<const TIMED: bool>() -> Handler<C> {
        if SIMD { compute::best_compute::<C, F>() } else { compute::compute::<C, F> }
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe { compute::compute_then::<C, F, N>(context, at, fuel) }
    }
}

impl<C: Cpu, F, G> Step<C> for ComputeOr<F, G>
where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
    G: Fn(&mut C, &C::Operands) + Copy,
{
    const IS_TIMED: bool = false;

    fn handler<const TIMED: bool>() -> Handler<C> {
        compute::best_compute_or::<C, F, G>()
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe { compute::compute_or::<C, F, G, N>(context, at, fuel) }
    }
}

impl<C: Cpu, F> Step<C> for Access<F>
where
    F: Accessor<C>,
{
    const IS_TIMED: bool = true;

    fn handler<const TIMED: bool>() -> Handler<C> {
        access::access::<C, F, TIMED>
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe { access::access_then::<C, F, N, TIMED>(context, at, fuel) }
    }
}

impl<C: Cpu, F, G> Step<C> for AccessOr<F, G>
where
    F: Accessor<C>,
    G: Accessor<C>,
{
    const IS_TIMED: bool = true;

    fn handler<const TIMED: bool>() -> Handler<C> {
        access::best_access_or::<C, F, G, TIMED>()
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe {
            access::attempt::<C, F, N, TIMED>(context, at, fuel, access::access::<C, G, TIMED>)
        }
    }
}

impl<C: Cpu, F> Step<C> for Guard<F>
where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    const IS_TIMED: bool = true;

    fn handler<const TIMED: bool>() -> Handler<C> {
        compute::guard::<C, F, TIMED>
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe { compute::guard_then::<C, F, N, TIMED>(context, at, fuel) }
    }
}

impl<C: Cpu, F> Step<C> for Branch<F>
where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    const IS_TIMED: bool = true;
    const LEADS: [bool; 2] = [true, false];

    fn handler<const TIMED: bool>() -> Handler<C> {
        branch::branch::<C, F, TIMED>
    }

    /// The timed handler is too long to copy, and a direct jump to it costs little.
    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe {
            match TIMED {
                true => branch::branch::<C, F, true>(context, at, fuel),
                false => branch::branch_then::<C, F, N, false>(context, at, fuel),
            }
        }
    }
}

impl<C: Cpu, F, const RETURN: bool> Step<C> for Indirect<F, RETURN>
where
    F: Fn(&mut C, &C::Operands) -> u64 + Copy,
{
    const IS_TIMED: bool = true;
    const LEADS: [bool; 2] = [false; 2];
    const FOLLOWS_TIMED: bool = false;

    fn handler<const TIMED: bool>() -> Handler<C> {
        branch::indirect::<C, F, TIMED, false, RETURN>
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe { branch::indirect_inline::<C, F, TIMED, false, RETURN>(context, at, fuel) }
    }
}

impl<C: Cpu, F> Step<C> for Repeat<F>
where
    F: Fn(&mut C, &C::Operands) -> Option<u64> + Copy,
{
    const IS_TIMED: bool = true;
    const LEADS: [bool; 2] = [false; 2];

    fn handler<const TIMED: bool>() -> Handler<C> {
        branch::repeat::<C, F, TIMED>
    }

    #[inline(always)]
    unsafe fn run<N: Next<C>, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe {
            match TIMED {
                true => branch::repeat::<C, F, true>(context, at, fuel),
                false => branch::repeat_inline::<C, F, false>(context, at, fuel),
            }
        }
    }
}
