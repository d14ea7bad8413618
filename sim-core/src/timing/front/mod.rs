//! The first stage of timing: everything that depends on addresses and values, and nothing that
//! depends on time.

mod banks;
mod bimodal;
mod cache;
mod hierarchy;
mod predictor;
mod prefetcher;
mod returns;
mod stores;
mod waits;
mod write_through;
mod zoned;

pub use hierarchy::Hierarchy;
pub(super) use waits::Waits;
pub use write_through::WriteThrough;
pub use zoned::{Zone, Zoned};

use super::Counters;
use super::event::branch;
use super::path::Site;

/// What hears of a core's accesses and branches. Each kind of core has its own, which handlers are
/// compiled for.
///
/// A probe with a `try_` form has that inlined. It settles the common case, in which there is
/// nothing to report, and otherwise changes nothing and returns false.
pub trait Front: Clone + 'static {
    /// The bits of the signature that it needs for a data access, up to 8.
    const DATA_BITS: u8 = 8;

    /// What it has to tell.
    fn report(&mut self) -> &mut Report;

    /// The size of the pieces that code at `address` is fetched in: a power of two.
    fn line(&self, address: u64) -> u64;

    /// The prices that its events name, if the memory map sets them and not the model.
    fn waits(&self) -> Waits {
        Waits::default()
    }

    /// See [`Self::touch`].
    fn try_touch(&mut self, touch: Touch) -> bool;

    /// Hears of a data access.
    fn touch(&mut self, touch: Touch, site: Site);

    /// Hears of the accesses of one instruction, of which there is at least one. By default the
    /// last stands for them all.
    fn touch_each(&mut self, touches: &[Touch], site: Site) {
        self.touch(touches[touches.len() - 1], site);
    }

    /// See [`Self::fetch`].
    fn try_fetch(&self, address: u64) -> bool;

    /// Hears that an instruction is fetched. Hearing it twice changes nothing.
    fn fetch(&mut self, address: u64, shift: u32);

    /// See [`Self::branch`].
    fn try_branch(&self, site: Site, taken: bool) -> bool;

    /// Hears of the direction of a conditional branch.
    fn branch(&mut self, site: Site, taken: bool);

    /// Hears that a conditional branch or a direct call was taken.
    fn note_taken(&mut self, site: Site);

    /// Hears of a call.
    fn call(&mut self, site: Site);

    /// Hears of a return to a location.
    fn return_to(&mut self, site: Site, target: u64);

    /// Hears of an indirect jump or call to an address.
    fn indirect(&mut self, site: Site, target: u64);

    /// Hears whether the condition of an instruction holds.
    #[inline(always)]
    fn condition(&mut self, site: Site, holds: bool) {
        self.report().add(site.path.shift(), u8::from(holds) * branch::TAKEN);
    }

    /// Hears how much work an iterating instruction did.
    #[inline(always)]
    fn work(&mut self, site: Site, work: u8) {
        self.report().add(site.path.shift(), work);
    }
}

/// What a front tells the pipeline and the profile.
#[derive(Clone, Default)]
pub struct Report {
    /// The events of the path so far.
    pub(super) signature: u64,
    /// Events while something is recorded, and while nothing is.
    counters: [Counters; 2],
    pub(super) is_paused: bool,
}

impl Report {
    #[inline(always)]
    fn add(&mut self, shift: u32, bits: u8) {
        self.signature |= u64::from(bits) << shift;
    }

    #[inline(always)]
    fn judge(&mut self, site: Site, foreseen: bool) {
        self.counters().mispredictions += u64::from(!foreseen);
        self.add(site.path.shift(), u8::from(!foreseen) * branch::MISPREDICTED);
    }

    #[inline(always)]
    fn counters(&mut self) -> &mut Counters {
        &mut self.counters[usize::from(self.is_paused)]
    }

    pub(super) fn pay_out(&mut self, total: &mut Counters) {
        let new = std::mem::take(&mut self.counters[0]);
        total.mispredictions += new.mispredictions;
        total.l1i_misses += new.l1i_misses;
        total.l1d_misses += new.l1d_misses;
        total.l1d_store_misses += new.l1d_store_misses;
        total.l2_misses += new.l2_misses;
        total.memory_reads += new.memory_reads;
        total.prefetched += new.prefetched;
    }
}

/// What an instruction did with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TouchKind {
    /// A load.
    Load,
    /// A store.
    Store,
    /// A load and then a store.
    Update,
    /// A request for a line.
    Prefetch,
}

/// An instruction's data access. It is two words, so that it travels in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Its first byte.
    pub address: u64,
    size_and_kind: u32,
}

impl Touch {
    /// The most bytes that an access can have.
    const LARGEST: usize = 128;

    #[inline(always)]
    pub(crate) fn of<T>(address: u64, kind: TouchKind) -> Self {
        const { assert!(size_of::<T>() >= 1 && size_of::<T>() <= Self::LARGEST) };
        Self::new(address, size_of::<T>(), kind)
    }

    #[inline(always)]
    pub(crate) fn new(address: u64, size: usize, kind: TouchKind) -> Self {
        Self { address, size_and_kind: (size as u32 - 1) << 2 | kind as u32 }
    }

    /// How many bytes it has, with any that predication masks.
    #[inline(always)]
    pub fn size(self) -> usize {
        (self.size_and_kind >> 2) as usize % Self::LARGEST + 1
    }

    #[inline(always)]
    fn kind(self) -> TouchKind {
        use TouchKind::{Load, Prefetch, Store, Update};
        [Load, Store, Update, Prefetch][self.size_and_kind as usize % 4]
    }

    /// Whether it loads.
    #[inline(always)]
    pub fn reads(self) -> bool {
        matches!(self.kind(), TouchKind::Load | TouchKind::Update)
    }

    /// Whether it stores.
    #[inline(always)]
    pub fn writes(self) -> bool {
        matches!(self.kind(), TouchKind::Store | TouchKind::Update)
    }

    #[inline(always)]
    fn last(self) -> u64 {
        self.address.wrapping_add(self.size() as u64 - 1)
    }
}
