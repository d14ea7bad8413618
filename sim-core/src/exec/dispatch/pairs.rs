//! Superinstructions: handlers that run their own op and the next, which saves a dispatch.
//!
//! An ISA lists its [`Frequent`] steps, and every pair of them gets a handler. It replaces the
//! first op's alone. The second op stays as it is, so slow paths and guards can still go to it.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use super::steps::{Access, AccessOr, Branch, Compute, ComputeOr, Guard, Indirect, Repeat, Step};
use super::{At, Context, Dispatch, Handler, Next, is_modern_host};
use crate::exec::{Accessor, Cpu, Decoder};
use crate::memory::{Memory, PAGE_SIZE, Permissions, Region};

/// A list of steps, which starts as `()`. Each method adds one, and takes the very function that
/// the [`Action`](crate::exec::Action) of the same name is given.
///
/// The build time grows with the square of its length. Mark the semantics `#[inline(always)]`.
pub trait Frequent<C: Cpu>: List<C> + Sized {
    /// Adds a step that works on registers alone.
    fn compute<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) + Copy,
    {
        (self, One(Compute::<F, false>(PhantomData)))
    }

    /// Adds one that gains from the host's vector extensions.
    fn compute_simd<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) + Copy,
    {
        (self, One(Compute::<F, true>(PhantomData)))
    }

    /// Adds one that has a rare, slow case.
    fn compute_or<F, G>(self, _: F, _: G) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
        G: Fn(&mut C, &C::Operands) + Copy,
    {
        (self, One(ComputeOr::<F, G>(PhantomData)))
    }

    /// Adds a step that touches memory.
    fn access<F>(self, _: F) -> impl Frequent<C>
    where
        F: Accessor<C>,
    {
        (self, One(Access::<F>(PhantomData)))
    }

    /// Adds one that has a rare, slow case.
    fn access_or<F, G>(self, _: F, _: G) -> impl Frequent<C>
    where
        F: Accessor<C>,
        G: Accessor<C>,
    {
        (self, One(AccessOr::<F, G>(PhantomData)))
    }

    /// Adds a condition on the steps after it.
    fn only_if<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
    {
        (self, One(Guard::<F>(PhantomData)))
    }

    /// Adds a conditional branch. With timing, it is only ever the second of a pair.
    fn branch<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) -> bool + Copy,
    {
        (self, One(Branch::<F>(PhantomData)))
    }

    /// Adds a computed jump, which is only ever the second of a pair, and only without timing.
    fn jump<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) -> u64 + Copy,
    {
        (self, One(Indirect::<F, false>(PhantomData)))
    }

    /// Adds a return, likewise.
    fn return_to<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) -> u64 + Copy,
    {
        (self, One(Indirect::<F, true>(PhantomData)))
    }

    /// Adds the end of a hardware loop, which is only ever the second of a pair.
    fn repeat<F>(self, _: F) -> impl Frequent<C>
    where
        F: Fn(&mut C, &C::Operands) -> Option<u64> + Copy,
    {
        (self, One(Repeat::<F>(PhantomData)))
    }

    /// Adds all of another list.
    fn and(self, other: impl Frequent<C>) -> impl Frequent<C> {
        (self, other)
    }
}

impl<C: Cpu, L: List<C>> Frequent<C> for L {}

/// The handlers for pairs of steps, by the addresses of the two that they replace.
pub struct Pairs<C: Cpu>(FxHashMap<[usize; 2], Handler<C>>);

impl<C: Cpu> Pairs<C> {
    /// For every two steps that are both in `frequent`. An old x86 host gets none.
    pub fn of(frequent: impl Frequent<C>) -> Self {
        Self(FxHashMap::default()).and(frequent)
    }

    /// Also for every two that are both in another list. Code that seldom mixes, such as scalar and
    /// vector code, takes fewer handlers in lists of its own.
    pub fn and<L: Frequent<C>>(mut self, _: L) -> Self {
        if is_modern_host() {
            L::each(&mut Firsts::<C, L>(&mut self, PhantomData));
        }
        self
    }

    /// Handlers that the linker has merged have the same code, so either's pairs will do.
    pub(super) fn find(&self, first: Handler<C>, second: Handler<C>) -> Option<Handler<C>> {
        self.0.get(&[first as usize, second as usize]).copied()
    }

    // Not generic over the steps, so that each pair adds little code beside its handlers.
    #[inline(never)]
    fn add(&mut self, first: Handler<C>, second: Handler<C>, both: Handler<C>) {
        self.0.insert([first as usize, second as usize], both);
    }
}

/// For tests: those of `words` that share no handler with the first, when they are at `location` on
/// page zero. If a list names other semantics than a family gives, only this and the speed show it.
pub fn unpaired<D: Decoder>(decoder: &mut D, location: u64, words: &[u32]) -> Vec<u32> {
    let (pairs, mut memory) = (decoder.pairs(), Memory::new(1 << 20, 32));
    memory.map(Region::zeroed(0..PAGE_SIZE, Permissions::READ_EXECUTE));
    let mut handlers = |word: u32| {
        memory.poke(0, &word.to_le_bytes()).ok()?;
        let (instruction, _) = decoder.fetch(&mut memory, location).ok()?;
        decoder.action(&instruction).sole_handlers()
    };
    let first = handlers(words[0]);
    let is_unpaired = |&word: &u32| {
        let both = first.zip(handlers(word));
        both.is_none_or(|(a, b)| {
            [0, 1].iter().any(|&timed| pairs.find(a[timed], b[timed]).is_none())
        })
    };
    words.iter().copied().filter(is_unpaired).filter(|_| is_modern_host()).collect()
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt"))]
unsafe fn pair<C: Cpu, A: Step<C>, B: Step<C>, const TIMED: bool>(
    context: &mut Context<C>,
    at: At,
    fuel: isize,
) {
    // SAFETY: the parent module's invariants. `Code` has found `A`'s and `B`'s ops side by side.
    unsafe { A::run::<Known<B, TIMED>, TIMED>(context, at, fuel) }
}

/// The next op is known to be a `B`.
struct Known<B, const TIMED: bool>(B);

impl<C: Cpu, B: Step<C>, const TIMED: bool> Next<C> for Known<B, TIMED> {
    #[inline(always)]
    unsafe fn go(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: as in `pair`.
        unsafe { B::run::<Dispatch, TIMED>(context, at, fuel) }
    }
}

/// Steps, as a tree of types.
pub trait List<C: Cpu> {
    fn each(visitor: &mut impl Visitor<C>);
}

pub trait Visitor<C: Cpu> {
    fn visit<S: Step<C>>(&mut self);
}

struct One<S>(S);

impl<C: Cpu> List<C> for () {
    fn each(_: &mut impl Visitor<C>) {}
}

impl<C: Cpu, S: Step<C>> List<C> for One<S> {
    #[inline(always)]
    fn each(visitor: &mut impl Visitor<C>) {
        visitor.visit::<S>();
    }
}

impl<C: Cpu, L: List<C>, R: List<C>> List<C> for (L, R) {
    #[inline(always)]
    fn each(visitor: &mut impl Visitor<C>) {
        L::each(visitor);
        R::each(visitor);
    }
}

/// Visits the first step of each pair, whose second is from `L`.
struct Firsts<'a, C: Cpu, L>(&'a mut Pairs<C>, PhantomData<L>);

/// Visits the second step of each pair whose first is `A`.
struct Seconds<'a, C: Cpu, A>(&'a mut Pairs<C>, PhantomData<A>);

impl<C: Cpu, L: List<C>> Visitor<C> for Firsts<'_, C, L> {
    fn visit<A: Step<C>>(&mut self) {
        if const { A::LEADS[0] } {
            L::each(&mut Seconds::<C, A>(self.0, PhantomData));
        }
    }
}

impl<C: Cpu, A: Step<C>> Visitor<C> for Seconds<'_, C, A> {
    #[inline(always)]
    fn visit<B: Step<C>>(&mut self) {
        self.0.add(A::handler::<false>(), B::handler::<false>(), pair::<C, A, B, false>);
        if const { (A::IS_TIMED || B::IS_TIMED) && A::LEADS[1] && B::FOLLOWS_TIMED } {
            self.0.add(A::handler::<true>(), B::handler::<true>(), pair::<C, A, B, true>);
        }
    }
}
