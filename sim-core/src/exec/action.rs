//! What an instruction does, as an ISA tells it to the interpreter.
//!
//! Semantics are plain functions or closures that capture no data. Each is compiled into a handler
//! of its own, so everything that is known at decode time belongs either in its type parameters
//! or in the operands.

use super::dispatch::{Handler, access, branch, compute};
use super::{Accessor, Cpu};

/// How an indirect branch is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// From its history.
    Jump,
    /// From its history. It also pushes the return stack.
    Call,
    /// From the return stack.
    Return,
}

/// An instruction's semantics, bound to its operands.
///
/// Most are one step, and [`Self::then`] joins more. A step that can fault or trap must come before
/// any that changes the architectural state, and one that stores must be the last, unless the
/// decoder can [roll it back](super::Decoder::roll_back).
pub struct Action<C: Cpu> {
    pub(super) leading: Vec<Step<C>>,
    pub(super) last: Step<C>,
}

/// A handler for runs without timing, and one for runs with it.
pub(super) type Handlers<C> = [Handler<C>; 2];

pub(super) enum Step<C: Cpu> {
    Nothing,
    Compute(Handler<C>, C::Operands),
    Iterate(Handlers<C>, C::Operands),
    Guard(Handlers<C>, C::Operands),
    EndGuard,
    Check(Handler<C>, C::Operands, C::Trap),
    Access(Handlers<C>, C::Operands),
    Branch(Handlers<C>, C::Operands, u64),
    Jump(u64),
    Call(Handlers<C>, C::Operands, u64),
    Indirect(Handlers<C>, C::Operands, Transfer),
    Repeat(Handlers<C>, C::Operands),
    Trap { trap: C::Trap, retires: bool },
}

impl<C: Cpu> Action<C> {
    fn of(last: Step<C>) -> Self {
        Self { leading: Vec::new(), last }
    }

    /// Its handlers, if it is one step of a kind that can be in a pair.
    pub(super) fn sole_handlers(&self) -> Option<Handlers<C>> {
        match self.last {
            _ if !self.leading.is_empty() => None,
            Step::Compute(run, _) => Some([run; 2]),
            Step::Access(both, _) | Step::Branch(both, ..) | Step::Repeat(both, _) => Some(both),
            _ => None,
        }
    }

    /// This, and then `next`, as one instruction.
    pub fn then(mut self, next: Self) -> Self {
        self.leading.push(self.last);
        self.leading.extend(next.leading);
        Self { leading: self.leading, last: next.last }
    }

    /// Makes the steps after it happen only if `condition` holds. Guards do not nest.
    pub fn only_if<F>(operands: C::Operands, _condition: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
    {
        let handlers = [compute::guard::<C, F, false>, compute::guard::<C, F, true>];
        Self::of(Step::Guard(handlers, operands))
    }

    /// Ends the steps that [`Self::only_if`] guards, before the end of the instruction.
    pub fn end_if() -> Self {
        Self::of(Step::EndGuard)
    }

    /// Stops the core without retiring if `condition` holds.
    pub fn exception_if<F>(operands: C::Operands, trap: C::Trap, _condition: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
    {
        Self::of(Step::Check(compute::check::<C, F>, operands, trap))
    }

    /// An instruction that the architecture defines to have no effect.
    pub fn nothing() -> Self {
        Self::of(Step::Nothing)
    }

    /// An instruction that works on registers alone.
    pub fn compute<F>(operands: C::Operands, _semantics: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) + Copy,
    {
        Self::of(Step::Compute(compute::compute::<C, F>, operands))
    }

    /// As [`Self::compute`], with a second handler for hosts that have wider vector and fused
    /// multiply-add instructions than the build's baseline. For hot families only, since it
    /// compiles twice; whatever `semantics` calls gains only if it is inlined.
    pub fn compute_simd<F>(operands: C::Operands, _semantics: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) + Copy,
    {
        Self::of(Step::Compute(compute::best_compute::<C, F>(), operands))
    }

    /// As [`Self::compute_simd`], for semantics with a rare, slow case. `usual` returns false,
    /// having changed nothing, to hand the instruction to `general`. That keeps calls, and the
    /// register saves that they need, out of the usual handler.
    pub fn compute_or<F, G>(operands: C::Operands, _usual: F, _general: G) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
        G: Fn(&mut C, &C::Operands) + Copy,
    {
        Self::of(Step::Compute(compute::best_compute_or::<C, F, G>(), operands))
    }

    /// As [`Self::compute`], for an instruction that hardware repeats a step for. `semantics` says
    /// how much there was to do, such as the bits of a quotient.
    pub fn iterate<F>(operands: C::Operands, _semantics: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> u8 + Copy,
    {
        let handlers = [compute::iterate::<C, F, false>, compute::iterate::<C, F, true>];
        Self::of(Step::Iterate(handlers, operands))
    }

    /// An instruction that touches memory.
    ///
    /// `semantics` is first tried against the TLB alone, and run again if that refuses. So it must
    /// write no register until its last access has succeeded, which also makes faults precise.
    /// Where speed matters, make it a closure that is `#[inline(always)]`. A function is called
    /// through a shim, which the attribute does not reach.
    pub fn access<F>(operands: C::Operands, _semantics: F) -> Self
    where
        F: Accessor<C>,
    {
        let handlers = [access::access::<C, F, false>, access::access::<C, F, true>];
        Self::of(Step::Access(handlers, operands))
    }

    /// As [`Self::access`], for hot vector instructions. `usual` gets the host's wider vectors, and
    /// may [decline](super::Bus::decline) a rare case, having changed nothing. `general` then does it all.
    pub fn access_or<F, G>(operands: C::Operands, _usual: F, _general: G) -> Self
    where
        F: Accessor<C>,
        G: Accessor<C>,
    {
        let handlers =
            [access::best_access_or::<C, F, G, false>(), access::best_access_or::<C, F, G, true>()];
        Self::of(Step::Access(handlers, operands))
    }

    /// As [`Self::access`], for an instruction that touches several places, all of which timing
    /// hears of. It is slower to run and quicker to compile.
    pub fn scattered<F>(operands: C::Operands, _semantics: F) -> Self
    where
        F: Accessor<C>,
    {
        Self::of(Step::Access([access::scattered::<C, F>; 2], operands))
    }

    /// A branch to `target` if `condition` holds.
    pub fn branch<F>(operands: C::Operands, target: u64, _condition: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
    {
        let handlers = [branch::branch::<C, F, false>, branch::branch::<C, F, true>];
        Self::of(Step::Branch(handlers, operands, target))
    }

    /// A branch to `target`, always. It cannot follow [`Self::only_if`].
    pub fn jump(target: u64) -> Self {
        Self::of(Step::Jump(target))
    }

    /// A call of `target`, after `link` has saved the return address.
    pub fn call<F>(operands: C::Operands, target: u64, _link: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) + Copy,
    {
        let handlers = [branch::call::<C, F, false>, branch::call::<C, F, true>];
        Self::of(Step::Call(handlers, operands, target))
    }

    /// A branch to the location that `target` gives.
    pub fn indirect<F>(operands: C::Operands, transfer: Transfer, _target: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> u64 + Copy,
    {
        Self::of(Step::Indirect(branch::indirect_handlers::<C, F>(transfer), operands, transfer))
    }

    /// The end of a hardware loop: a branch, which needs no prediction, if `target` gives a location.
    pub fn repeat<F>(operands: C::Operands, _target: F) -> Self
    where
        F: Fn(&mut C, &C::Operands) -> Option<u64> + Copy,
    {
        let handlers = [branch::repeat::<C, F, false>, branch::repeat::<C, F, true>];
        Self::of(Step::Repeat(handlers, operands))
    }

    /// An instruction that retires, and then stops the core so that its caller can finish the job.
    pub fn service(trap: C::Trap) -> Self {
        Self::of(Step::Trap { trap, retires: true })
    }

    /// An instruction that stops the core without retiring.
    pub fn exception(trap: C::Trap) -> Self {
        Self::of(Step::Trap { trap, retires: false })
    }
}
