//! Links for indirect branches, found by their targets. There are more as the guest needs them.

use std::marker::PhantomData;
use std::rc::Rc;

use super::{Context, Link};
use crate::exec::Cpu;

const FIRST_SIZE: usize = 1 << 12;
const LARGEST_SIZE: usize = 1 << 20;

pub(super) struct JumpCache<C> {
    /// A power of two of them. Handlers hold a pointer to one beside a `&mut` of the context, so
    /// they lie outside it, and not in a `Box`, which would claim them for itself too.
    links: Rc<[Link]>,
    /// How many links were given a new target since it last grew.
    misses: usize,
    cpu: PhantomData<C>,
}

impl<C: Cpu> JumpCache<C> {
    pub fn new() -> Self {
        Self::of_size(FIRST_SIZE)
    }

    fn of_size(size: usize) -> Self {
        Self { links: (0..size).map(|_| Link::new::<C>(0)).collect(), misses: 0, cpu: PhantomData }
    }

    /// A link to `target`, which may be unresolved.
    #[inline(always)]
    pub fn link(&mut self, target: u64) -> *const Link {
        let place = (target / C::CODE_ALIGNMENT) as usize & (self.links.len() - 1);
        // SAFETY: it is not empty, so a number that is masked by its last index is an index.
        let link = unsafe { self.links.get_unchecked(place) };
        if link.target.get() != target {
            std::hint::cold_path();
            link.target.set(target);
            link.ops.set(Context::<C>::unlinked());
            self.misses += 1;
        }
        link
    }

    /// This may free the links. The misses so far have cost more than the new ones do to make.
    pub fn grow_if_crowded(&mut self) {
        if self.misses > self.links.len() && self.links.len() < LARGEST_SIZE {
            *self = Self::of_size(4 * self.links.len());
        }
    }

    /// Frees the links.
    pub fn clear(&mut self) {
        *self = Self::new();
    }
}
