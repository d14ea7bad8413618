//! Handlers that may leave their block.

use super::relay::go_by_relay;
use super::{At, Context, Direct, Dispatch, Exit, Link, Next, Sited, go, next, payload, semantics};
use crate::exec::action::Handlers;
use crate::exec::{Cpu, Transfer};
use crate::timing::{Front, Path, Site};

#[inline(never)]
pub(in crate::exec) unsafe fn branch<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe { branch_then::<C, F, Dispatch, TIMED>(context, at, fuel) }
}

/// Only without timing does it go on by `N`.
#[inline(always)]
pub(super) unsafe fn branch_then<C: Cpu, F, N: Next<C>, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> bool + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let taken = semantics::<F>()(&mut context.cpu, &payload::<C, Direct<C>>(at).operands);
        match (TIMED, taken) {
            (true, true) => predict::<C, true>(context, at, fuel),
            (true, false) => predict::<C, false>(context, at, fuel),
            (false, true) => resolve::<C, false>(context, at, fuel, true),
            (false, false) => N::after::<Direct<C>>(context, at, fuel),
        }
    }
}

#[inline(always)]
unsafe fn predict<C: Cpu, const TAKEN: bool>(context: &mut Context<C>, at: At, fuel: isize) {
    #[inline(never)]
    unsafe fn train<C: Cpu, const TAKEN: bool>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe {
            context.timing().front().branch(payload::<C, Direct<C>>(at).exit.site, TAKEN);
            resolve::<C, true>(context, at, fuel, TAKEN)
        }
    }

    // SAFETY: the parent module's invariants.
    unsafe {
        if context.timing().front().try_branch(payload::<C, Direct<C>>(at).exit.site, TAKEN) {
            resolve::<C, true>(context, at, fuel, TAKEN)
        } else {
            train::<C, TAKEN>(context, at, fuel)
        }
    }
}

#[inline(always)]
unsafe fn resolve<C: Cpu, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
    taken: bool,
) {
    // SAFETY: the parent module's invariants.
    unsafe {
        if !taken {
            return next::<C, Direct<C>>(context, at, fuel);
        }
        let exit = &payload::<C, Direct<C>>(at).exit;
        if TIMED {
            context.timing().front().note_taken(exit.site);
        }
        leave::<C, TIMED, false>(context, &exit.link, fuel, exit.site.path)
    }
}

/// Ends a block, with a jump or because it is long enough.
pub(super) unsafe fn jump<C: Cpu, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) {
    // SAFETY: the parent module's invariants.
    unsafe {
        let exit = payload::<C, Exit>(at);
        leave::<C, TIMED, false>(context, &exit.link, fuel, exit.site.path)
    }
}

/// Without this, the predictor could not count the passes of a loop that is tested at its top.
pub(super) unsafe fn note_jump<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
    // SAFETY: the parent module's invariants.
    unsafe {
        context.timing().front().note_taken(*payload::<C, Site>(at));
        next::<C, Site>(context, at, fuel)
    }
}

pub(in crate::exec) unsafe fn call<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Direct<C>>(at);
        semantics::<F>()(&mut context.cpu, &op.operands);
        if TIMED {
            context.timing().front().call(op.exit.site);
        }
        resolve::<C, TIMED>(context, at, fuel, true)
    }
}

pub(in crate::exec) fn indirect_handlers<C: Cpu, F>(transfer: Transfer) -> Handlers<C>
where
    F: Fn(&mut C, &C::Operands) -> u64 + Copy,
{
    match transfer {
        Transfer::Jump => {
            [indirect::<C, F, false, false, false>, indirect::<C, F, true, false, false>]
        }
        // Without timing, a call is no different from a return.
        Transfer::Call => {
            [indirect::<C, F, false, false, true>, indirect::<C, F, true, true, false>]
        }
        Transfer::Return => {
            [indirect::<C, F, false, false, true>, indirect::<C, F, true, false, true>]
        }
    }
}

#[inline(never)]
pub(super) unsafe fn indirect<C: Cpu, F, const TIMED: bool, const CALL: bool, const RETURN: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> u64 + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe { indirect_inline::<C, F, TIMED, CALL, RETURN>(context, at, fuel) }
}

#[inline(always)]
pub(super) unsafe fn indirect_inline<
    C: Cpu,
    F,
    const TIMED: bool,
    const CALL: bool,
    const RETURN: bool,
>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> u64 + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Sited<C>>(at);
        let target = semantics::<F>()(&mut context.cpu, &op.operands);
        if TIMED {
            let front = context.timing().front();
            if RETURN {
                front.return_to(op.site, target)
            } else {
                front.indirect(op.site, C::address_of(target))
            }
            if CALL {
                front.call(op.site);
            }
        }
        // Calls and returns have too many targets to share the relays, and know them early.
        match CALL || RETURN {
            true => leave_for::<C, TIMED, false>(context, target, fuel, op.site.path),
            false => leave_for::<C, TIMED, true>(context, target, fuel, op.site.path),
        }
    }
}

/// Ends a pass of a hardware loop, which nothing has to predict.
#[inline(never)]
pub(in crate::exec) unsafe fn repeat<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> Option<u64> + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe { repeat_inline::<C, F, TIMED>(context, at, fuel) }
}

#[inline(always)]
pub(super) unsafe fn repeat_inline<C: Cpu, F, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) where
    F: Fn(&mut C, &C::Operands) -> Option<u64> + Copy,
{
    // SAFETY: the parent module's invariants.
    unsafe {
        let op = payload::<C, Sited<C>>(at);
        match semantics::<F>()(&mut context.cpu, &op.operands) {
            Some(target) => leave_for::<C, TIMED, false>(context, target, fuel, op.site.path),
            None => next::<C, Sited<C>>(context, at, fuel),
        }
    }
}

/// Retires a path, and goes on at a location that was not known at decode.
#[inline(always)]
unsafe fn leave_for<C: Cpu, const TIMED: bool, const RELAYED: bool>(
    context: &mut Context<C>,
    target: u64,
    fuel: isize,
    path: Path,
) {
    let link = context.jump_cache.link(target);
    // SAFETY: the parent module's invariants. The jump cache changes only between runs.
    unsafe { leave::<C, TIMED, RELAYED>(context, link, fuel, path) }
}

/// Retires a path, and follows a link.
#[inline(always)]
unsafe fn leave<C: Cpu, const TIMED: bool, const RELAYED: bool>(
    context: &mut Context<C>,
    link: *const Link,
    fuel: isize,
    path: Path,
) {
    #[inline(never)]
    unsafe fn unmemoised<C: Cpu>(
        context: &mut Context<C>,
        link: *const Link,
        fuel: isize,
        path: Path,
    ) {
        // SAFETY: the parent module's invariants.
        unsafe {
            context.timing().retire(path, C::address_of((*link).target.get()));
            enter::<C, true, false>(context, link, fuel)
        }
    }

    let fuel = fuel - path.len() as isize;
    context.count_members(path);
    // SAFETY: the parent module's invariants.
    unsafe {
        if TIMED && !context.timing().try_retire(path) {
            return unmemoised(context, link, fuel, path);
        }
        enter::<C, TIMED, RELAYED>(context, link, fuel)
    }
}

#[inline(always)]
unsafe fn enter<C: Cpu, const TIMED: bool, const RELAYED: bool>(
    context: &mut Context<C>,
    link: *const Link,
    fuel: isize,
) {
    #[inline(never)]
    unsafe fn miss<C: Cpu>(context: &mut Context<C>, link: *const Link, fuel: isize) {
        // SAFETY: the parent module's invariants.
        unsafe {
            context.timing().front().fetch(C::address_of((*link).target.get()), 0);
            go(context, (*link).ops.get(), fuel)
        }
    }

    // Apart, or the two tests that pause become one, which takes longer.
    #[inline(never)]
    fn go_no_further<C: Cpu>(context: &mut Context<C>, fuel: isize) {
        context.fuel = fuel;
    }

    context.through = link;
    if fuel <= 0 {
        std::hint::cold_path();
        return go_no_further(context, fuel);
    }
    // SAFETY: the parent module's invariants.
    if TIMED && unsafe { context.timing().is_near_limit() } {
        std::hint::cold_path();
        context.fuel = fuel;
        return;
    }
    // SAFETY: the parent module's invariants.
    unsafe {
        if TIMED && !context.timing().front().try_fetch(C::address_of((*link).target.get())) {
            return miss(context, link, fuel);
        }
        match RELAYED {
            true => go_by_relay(context, (*link).ops.get(), fuel, (*link).target.get()),
            false => go(context, (*link).ops.get(), fuel),
        }
    }
}
