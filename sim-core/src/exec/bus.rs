//! How an instruction's semantics reach memory.

use std::ops::Range;

use bytemuck::Pod;

use super::Cpu;
use crate::lanes::Vector;
use crate::memory::{Access, FaultKind, Memory, MemoryFault};
use crate::timing::{Touch, TouchKind};

/// An access that did not happen. Semantics pass it on with `?`.
pub struct Refusal(());

/// The outcome of an access.
pub type AccessResult<T = ()> = Result<T, Refusal>;

/// The semantics of an instruction that touches memory.
pub trait Accessor<C: Cpu>: Fn(&mut C, &mut Bus<'_>, &C::Operands) -> AccessResult + Copy {}

impl<C: Cpu, F: Fn(&mut C, &mut Bus<'_>, &C::Operands) -> AccessResult + Copy> Accessor<C> for F {}

/// Memory, for the length of one instruction.
///
/// Timing hears only the last access of an instruction that is not
/// [scattered](super::Action::scattered), so read or write all its bytes in one call.
pub struct Bus<'a> {
    memory: &'a mut Memory,
    /// Every access so far. The first attempt has none, and uses only the TLB: that is a constant
    /// once inlined.
    log: Option<&'a mut Vec<Touch>>,
    pub(super) touch: Option<Touch>,
    pub(super) fault: Option<MemoryFault>,
}

impl<'a> Bus<'a> {
    #[inline(always)]
    pub(super) fn new(memory: &'a mut Memory, log: Option<&'a mut Vec<Touch>>) -> Self {
        Self { memory, log, touch: None, fault: None }
    }

    /// Loads a little-endian value of up to 128 bytes.
    #[inline(always)]
    pub fn read<T: Pod>(&mut self, address: u64) -> AccessResult<T> {
        self.note::<T>(address, TouchKind::Load);
        let cached = self.memory.read_cached(address);
        if cached.is_some() || self.log.is_none() {
            return cached.ok_or(Refusal(()));
        }
        let mut value = T::zeroed();
        self.load(address, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    /// Stores a value of up to 128 bytes: all of them, or none.
    #[inline(always)]
    pub fn write<T: Pod>(&mut self, address: u64, value: T) -> AccessResult {
        let kind = if self.touch.is_some_and(|it| it.reads()) {
            TouchKind::Update
        } else {
            TouchKind::Store
        };
        self.note::<T>(address, kind);
        let cached = self.memory.write_cached(address, value);
        if cached.is_some() || self.log.is_none() {
            return cached.ok_or(Refusal(()));
        }
        self.store(address, bytemuck::bytes_of(&value))
    }

    /// Stores a value, and gives the one that it replaces. To timing it is only a store.
    #[inline(always)]
    pub fn exchange<T: Pod>(&mut self, address: u64, value: T) -> AccessResult<T> {
        let old = match self.memory.read_cached(address) {
            Some(old) => old,
            None if self.log.is_none() => return Err(Refusal(())),
            None => {
                let mut old = T::zeroed();
                // If it cannot be read, the store fails too.
                self.memory.peek(address, bytemuck::bytes_of_mut(&mut old)).ok();
                old
            }
        };
        self.write(address, value).map(|()| old)
    }

    /// Faults as a store of a `T` would, and changes nothing. Timing does not hear of it.
    #[inline(always)]
    pub fn check_write<T: Pod>(&mut self, address: u64) -> AccessResult {
        if self.memory.is_cached_for_writing::<T>(address) {
            return Ok(());
        }
        if self.log.is_none() {
            return Err(Refusal(()));
        }
        self.memory.check_write(address, size_of::<T>()).map_err(|fault| self.refuse(fault))
    }

    /// Leaves the instruction to the general semantics of [`access_or`](super::Action::access_or).
    #[inline(always)]
    pub fn decline(&mut self) -> Refusal {
        Refusal(())
    }

    /// Faults on a limit that the ISA keeps itself.
    #[inline(always)]
    pub fn forbid(&mut self, address: u64, access: Access) -> Refusal {
        self.refuse(MemoryFault { address, access, kind: FaultKind::Forbidden })
    }

    /// Loads the bytes of a value that have their bit set in `mask`, and touches no other. What
    /// the value has in their place is arbitrary.
    #[inline(always)]
    pub fn read_masked<T: Pod>(&mut self, address: u64, mask: u128) -> AccessResult<T> {
        self.note::<T>(address, TouchKind::Load);
        let cached = self.memory.read_cached(address);
        if cached.is_some() || self.log.is_none() {
            return cached.ok_or(Refusal(()));
        }
        let mut value = T::zeroed();
        let bytes = bytemuck::bytes_of_mut(&mut value);
        runs(mask, bytes.len())
            .try_for_each(|run| self.load(address + run.start as u64, &mut bytes[run]))
            .map(|()| value)
    }

    /// Stores the bytes of a value that have their bit set in `mask`, and touches no other. A
    /// fault leaves those before it stored.
    #[inline(always)]
    pub fn write_masked<T: Pod>(&mut self, address: u64, value: T, mask: u128) -> AccessResult {
        self.note::<T>(address, TouchKind::Store);
        let bytes = bytemuck::bytes_of(&value);
        if let Some(mut merged) = self.memory.read_cached::<T>(address) {
            for start in (0..bytes.len()).step_by(16) {
                let part = start..bytes.len().min(start + 16);
                let old = &mut bytemuck::bytes_of_mut(&mut merged)[part.clone()];
                let new = Vector::from_byte_bits((mask >> start) as u16)
                    .select(Vector::from_low_bytes(&bytes[part]), Vector::from_low_bytes(old));
                old.copy_from_slice(&bytemuck::bytes_of(&new)[..old.len()]);
            }
            if self.memory.write_cached(address, merged).is_some() {
                return Ok(());
            }
        }
        if self.log.is_none() {
            return Err(Refusal(()));
        }
        let extent = |run: Range<usize>| (address + run.start as u64, run.len());
        runs(mask, bytes.len())
            .map(extent)
            .try_for_each(|(at, length)| self.memory.watch(at, length, Access::Write))
            .map_err(|fault| self.refuse(fault))?;
        runs(mask, bytes.len())
            .try_for_each(|run| self.store(address + run.start as u64, &bytes[run]))
    }

    /// Asks the caches for a line. It never faults.
    #[inline(always)]
    pub fn prefetch(&mut self, address: u64) {
        self.note::<u8>(address, TouchKind::Prefetch);
        self.memory.watches.note(address, 1, TouchKind::Prefetch);
    }

    /// Faults unless `address` is a multiple of the size of a `T`.
    #[inline(always)]
    pub fn check_alignment<T>(&mut self, address: u64, access: Access) -> AccessResult {
        if address.is_multiple_of(size_of::<T>() as u64) {
            return Ok(());
        }
        Err(self.refuse(MemoryFault { address, access, kind: FaultKind::Misaligned }))
    }

    fn load(&mut self, address: u64, bytes: &mut [u8]) -> AccessResult {
        self.memory.read_watched(address, bytes).map_err(|fault| self.refuse(fault))
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> AccessResult {
        self.memory.write_watched(address, bytes).map_err(|fault| self.refuse(fault))
    }

    #[inline(always)]
    fn note<T>(&mut self, address: u64, kind: TouchKind) {
        let touch = Touch::of::<T>(address, kind);
        self.touch = Some(touch);
        if let Some(log) = &mut self.log {
            log.push(touch);
        }
    }

    #[inline(always)]
    fn refuse(&mut self, fault: MemoryFault) -> Refusal {
        self.fault = Some(fault);
        Refusal(())
    }
}

/// The runs of set bits among the lowest `length` of `mask`.
fn runs(mask: u128, length: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + mask.checked_shr(end)?.trailing_zeros();
        end = start + mask.checked_shr(start)?.trailing_ones();
        Some(start as usize..length.min(end as usize)).filter(|run| !run.is_empty())
    })
}
