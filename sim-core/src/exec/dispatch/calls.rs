//! Handlers that tell [`Calls`](crate::calls::Calls) where execution is. Blocks have them only
//! while calls are followed.

use super::{At, Context, next, payload};
use crate::calls::Departure;
use crate::exec::Cpu;
use crate::timing::Timing;

/// The payload of a block's first op.
#[derive(Clone, Copy)]
pub(in crate::exec) struct Arrival {
    pub function: u64,
    pub address: u64,
}

impl<C: Cpu> Context<C> {
    /// Puts the bytes that predication has masked down to the function that is running.
    #[inline(always)]
    pub(in crate::exec) fn tell_masked(&mut self) {
        if let (Some(calls), Some(timing)) = (&mut self.calls, &mut self.timing)
            && let bytes @ 1.. = self.cpu.take_masked_bytes()
        {
            calls.count_masked(bytes);
            timing.count_masked(bytes);
        }
    }
}

pub(super) unsafe fn arrive<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
    #[inline(never)]
    unsafe fn elsewhere<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
        // Apart, so that no local of the handler has its address taken.
        #[inline(never)]
        fn tell<C: Cpu>(context: &mut Context<C>, arrival: &Arrival, fuel: isize) {
            context.tell_masked();
            context.timing.iter_mut().for_each(Timing::catch_up);
            let now = context.spent(context.dry_at.wrapping_sub(fuel as u64));
            if let Some(calls) = &mut context.calls {
                calls.arrive(now, arrival.function, arrival.address);
            }
        }

        // SAFETY: the parent module's invariants.
        unsafe {
            tell(context, payload::<C, Arrival>(at), fuel);
            next::<C, Arrival>(context, at, fuel)
        }
    }

    // SAFETY: the parent module's invariants.
    unsafe {
        let function = payload::<C, Arrival>(at).function;
        if context.calls.as_ref().is_some_and(|calls| calls.function != function) {
            return elsewhere(context, at, fuel);
        }
        next::<C, Arrival>(context, at, fuel)
    }
}

pub(super) unsafe fn depart<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
    // SAFETY: the parent module's invariants.
    unsafe {
        if let Some(calls) = &mut context.calls {
            calls.depart(*payload::<C, Departure>(at));
        }
        next::<C, Departure>(context, at, fuel)
    }
}
