//! Handlers that touch memory.

use super::{
    At, Context, Dispatch, Handler, Line, Next, Pause, Sited, is_modern_host, next, payload,
    semantics,
};
use crate::exec::{AccessResult, Accessor, Bus, Cpu};
use crate::timing::{Front, Touch};

#[inline(never)]
pub(in crate::exec) unsafe fn access<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe { access_then::<C, F, Dispatch, TIMED>(context, at, fuel) }
}

#[inline(always)]
pub(super) unsafe fn access_then<C: Cpu, F, N: Next<C>, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe { attempt::<C, F, N, TIMED>(context, at, fuel, again::<C, F>) }
}

/// Tries `F` against the TLB alone. If that refuses, the op goes to the handler `otherwise`.
#[inline(always)]
pub(super) unsafe fn attempt<C: Cpu, F, N: Next<C>, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
    otherwise: Handler<C>,
) where
    F: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Sited<C>>(at);
        let mut bus = Bus::new(&mut context.memory, None);
        if semantics::<F>()(&mut context.cpu, &mut bus, &op.operands).is_err() {
            std::hint::cold_path();
            return otherwise(context, at, fuel);
        }
        if TIMED
            && let Some(touch) = bus.touch
            && !context.timing().front().try_touch(touch)
        {
            return eventful_access(context, at, fuel, touch);
        }
        N::after::<Sited<C>>(context, at, fuel)
    }
}

#[inline(always)]
unsafe fn again<C: Cpu, F>(context: &mut Context<C>, at: At, fuel: isize)
where
    F: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe { general_access::<C, false>(context, at, fuel, apart::<C, F>) }
}

/// Tries `F`, and leaves what it declines to `G`'s handler.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt"))]
#[inline(never)]
unsafe fn access_or<C: Cpu, F, G, const TIMED: bool>(context: &mut Context<C>, at: At, fuel: isize)
where
    F: Accessor<C>,
    G: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe { attempt::<C, F, Dispatch, TIMED>(context, at, fuel, access::<C, G, TIMED>) }
}

pub(in crate::exec) fn best_access_or<C: Cpu, F, G, const TIMED: bool>() -> Handler<C>
where
    F: Accessor<C>,
    G: Accessor<C>,
{
    if is_modern_host() { access_or::<C, F, G, TIMED> } else { access::<C, G, TIMED> }
}

pub(in crate::exec) unsafe fn scattered<C: Cpu, F>(context: &mut Context<C>, at: At, fuel: isize)
where
    F: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe { general_access::<C, true>(context, at, fuel, apart::<C, F>) }
}

/// The one copy of `F` that the general path calls, however many handlers have it inline.
unsafe fn apart<C: Cpu, F>(cpu: &mut C, bus: &mut Bus<'_>, operands: &C::Operands) -> AccessResult
where
    F: Accessor<C>,
{
    // SAFETY: the parent module's invariants.
    unsafe { semantics::<F>()(cpu, bus, operands) }
}

/// Finishes an access that is more than a plain cache hit.
#[inline(never)]
unsafe fn eventful_access<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize, touch: Touch) {
    // SAFETY: the parent module's invariants.
    unsafe {
        context.timing().front().touch(touch, payload::<C, Sited<C>>(at).site);
        next::<C, Sited<C>>(context, at, fuel)
    }
}

type AccessFn<C> = unsafe fn(&mut C, &mut Bus<'_>, &<C as Cpu>::Operands) -> AccessResult;

/// Runs an access that the TLB refused, or several.
#[inline(never)]
unsafe fn general_access<C: Cpu, const SCATTERED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
    run: AccessFn<C>,
) {
    // Apart, so that no local of this function has its address taken, which would undo the jump.
    #[inline(never)]
    unsafe fn completes<C: Cpu, const SCATTERED: bool>(
        context: &mut Context<C>,
        op: &Sited<C>,
        run: AccessFn<C>,
    ) -> bool {
        context.touches.clear();
        let logged = context.memory.watches.log.as_ref().map_or(0, Vec::len);
        let mut bus = Bus::new(&mut context.memory, Some(&mut context.touches));
        // SAFETY: `run` is `apart`, for a handler's own `F`.
        if unsafe { run(&mut context.cpu, &mut bus, &op.operands) }.is_err() {
            context.pause = Pause::Fault(op.site.path, bus.fault.expect("a refusal has a fault"));
            // The instruction may be tried again.
            if let Some(log) = &mut context.memory.watches.log {
                log.truncate(logged);
            }
            return false;
        }
        let Some(last) = bus.touch else { return true };
        if let Some(timing) = &mut context.timing {
            match SCATTERED {
                true => timing.front().touch_each(&context.touches, op.site),
                false => timing.front().touch(last, op.site),
            }
        }
        // A packet cannot stop half way. ISAs that have them have an instruction for this.
        if C::MOST_MEMBERS == 1 && last.writes() && context.memory.has_stale_code() {
            context.pause = Pause::CodeChanged(op.site.path);
            return false;
        }
        true
    }

    // SAFETY: the parent module's invariants.
    unsafe {
        if completes::<C, SCATTERED>(context, payload::<C, _>(at), run) {
            next::<C, Sited<C>>(context, at, fuel)
        } else {
            context.fuel = fuel;
        }
    }
}

pub(super) unsafe fn fetch<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
    #[inline(never)]
    unsafe fn miss<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe {
            let line = payload::<C, Line>(at);
            context.timing().front().fetch(line.address, line.site.path.shift());
            next::<C, Line>(context, at, fuel)
        }
    }

    // SAFETY: the parent module's invariants.
    unsafe {
        if context.timing().front().try_fetch(payload::<C, Line>(at).address) {
            next::<C, Line>(context, at, fuel)
        } else {
            miss(context, at, fuel)
        }
    }
}
