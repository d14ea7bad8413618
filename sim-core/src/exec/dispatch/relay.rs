//! Lets the host run ahead of a computed jump.
//!
//! The address of the op that such a jump leads to depends on the guest's data, and every operand
//! after it is read through that address. So the host must wait for the data, even when it has
//! predicted the jump. A relay reads the same address from a place that is fixed in its code, which
//! turns the wait into one more jump to predict.

use super::{At, Context, Handler, go};
use crate::exec::Cpu;

/// A relay's number has two digits in this base, since const generics cannot count.
const BASE: usize = 16;
pub(super) const RELAYS: usize = BASE * BASE;

/// Runs the op at `at`, which is at the location `target`.
#[inline(always)]
pub(super) unsafe fn go_by_relay<C: Cpu>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
    target: u64,
) {
    let number = (target / C::CODE_ALIGNMENT) as usize % RELAYS;
    // To store it every time would hand the wait on to the relay's load.
    if context.relayed[number] != at {
        std::hint::cold_path();
        context.relayed[number] = at;
    }
    let relays: &[[Handler<C>; BASE]; BASE] = const { &all::<C>() };
    // SAFETY: the parent module's invariants. The relay's place holds `at`.
    unsafe { relays.as_flattened()[number](context, at, fuel) }
}

unsafe fn relay<C: Cpu, const HIGH: usize, const LOW: usize>(
    context: &mut Context<C>,
    _: At,
    fuel: isize,
) {
    // SAFETY: `go_by_relay` has put an op's address there.
    unsafe { go(context, context.relayed[HIGH * BASE + LOW], fuel) }
}

#[rustfmt::skip]
const fn all<C: Cpu>() -> [[Handler<C>; BASE]; BASE] {
    const fn row<C: Cpu, const HIGH: usize>() -> [Handler<C>; BASE] {
        [
            relay::<C, HIGH, 0>, relay::<C, HIGH, 1>, relay::<C, HIGH, 2>, relay::<C, HIGH, 3>,
            relay::<C, HIGH, 4>, relay::<C, HIGH, 5>, relay::<C, HIGH, 6>, relay::<C, HIGH, 7>,
            relay::<C, HIGH, 8>, relay::<C, HIGH, 9>, relay::<C, HIGH, 10>, relay::<C, HIGH, 11>,
            relay::<C, HIGH, 12>, relay::<C, HIGH, 13>, relay::<C, HIGH, 14>, relay::<C, HIGH, 15>,
        ]
    }

    [
        row::<C, 0>(), row::<C, 1>(), row::<C, 2>(), row::<C, 3>(),
        row::<C, 4>(), row::<C, 5>(), row::<C, 6>(), row::<C, 7>(),
        row::<C, 8>(), row::<C, 9>(), row::<C, 10>(), row::<C, 11>(),
        row::<C, 12>(), row::<C, 13>(), row::<C, 14>(), row::<C, 15>(),
    ]
}
