//! Handlers that work on registers alone.

use super::{
    At, Check, Context, Dispatch, Guard, Handler, Next, Pause, Sited, go, next, payload, semantics,
};
use crate::exec::Cpu;
use crate::timing::Front;

#[inline(never)]
pub(in crate::exec) unsafe fn compute<C: Cpu, F>(context: &mut Context<C>, at: At, fuel: isize)
where
    F: Fn(&mut C, &C::Operands) + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe { compute_then::<C, F, Dispatch>(context, at, fuel) }
}

#[inline(always)]
pub(super) unsafe fn compute_then<C: Cpu, F, N: Next<C>>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        semantics::<F>()(&mut context.cpu, payload::<C, _>(at));
        N::after::<C::Operands>(context, at, fuel)
    }
}

/// Tries `F`, and leaves what it declines to `G`'s handler.
#[inline(always)]
pub(super) unsafe fn compute_or<C: Cpu, F, G, N: Next<C>>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
    G: Fn(&mut C, &C::Operands) + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        if semantics::<F>()(&mut context.cpu, payload::<C, _>(at)) {
            N::after::<C::Operands>(context, at, fuel)
        } else {
            std::hint::cold_path();
            compute::<C, G>(context, at, fuel)
        }
    }
}

/// The same handlers, compiled for x86-64-v3.
#[cfg(target_arch = "x86_64")]
mod wide {
    use super::{At, Context, Cpu, Dispatch};

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt")]
    pub unsafe fn compute<C: Cpu, F>(context: &mut Context<C>, at: At, fuel: isize)
    where
        F: Fn(&mut C, &C::Operands) + Copy,
    {
        // SAFETY: the parent module's invariants.
        unsafe { super::compute_then::<C, F, Dispatch>(context, at, fuel) }
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt")]
    pub unsafe fn compute_or<C: Cpu, F, G>(context: &mut Context<C>, at: At, fuel: isize)
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
        G: Fn(&mut C, &C::Operands) + Copy,
    {
        // SAFETY: the parent module's invariants.
        unsafe { super::compute_or::<C, F, G, Dispatch>(context, at, fuel) }
    }
}

pub(in crate::exec) fn best_compute<C: Cpu, F>() -> Handler<C>
where
    F: Fn(&mut C, &C::Operands) + Copy,
{
    #[cfg(target_arch = "x86_64")]
    if super::is_modern_host() {
        return wide::compute::<C, F>;
    }
    compute::<C, F>
}

pub(in crate::exec) fn best_compute_or<C: Cpu, F, G>() -> Handler<C>
where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
    G: Fn(&mut C, &C::Operands) + Copy,
{
    #[cfg(target_arch = "x86_64")]
    if super::is_modern_host() {
        return wide::compute_or::<C, F, G>;
    }
    compute_or::<C, F, G, Dispatch>
}

/// Tells the front how much work `F` did.
pub(in crate::exec) unsafe fn iterate<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> u8 + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Sited<C>>(at);
        let work = semantics::<F>()(&mut context.cpu, &op.operands);
        if TIMED {
            context.timing().front().work(op.site, work);
        }
        next::<C, Sited<C>>(context, at, fuel)
    }
}

/// Skips the rest of the instruction unless `F` holds.
#[inline(never)]
pub(in crate::exec) unsafe fn guard<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe { guard_then::<C, F, Dispatch, TIMED>(context, at, fuel) }
}

#[inline(always)]
pub(super) unsafe fn guard_then<C: Cpu, F, N: Next<C>, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Guard<C>>(at);
        let holds = semantics::<F>()(&mut context.cpu, &op.operands);
        if TIMED {
            context.timing().front().condition(op.site, holds);
        }
        if holds {
            N::after::<Guard<C>>(context, at, fuel)
        } else {
            go(context, at.cast::<u64>().add(op.skip).cast(), fuel)
        }
    }
}

/// Traps if `F` holds.
pub(in crate::exec) unsafe fn check<C: Cpu, F>(context: &mut Context<C>, at: At, fuel: isize)
where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Check<C>>(at);
        if !semantics::<F>()(&mut context.cpu, &op.operands) {
            return next::<C, Check<C>>(context, at, fuel);
        }
        context.pause = Pause::Trap { before: op.before, trap: op.trap, retires: false };
        context.fuel = fuel;
    }
}
