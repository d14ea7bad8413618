//! Scalar loads and stores.

mod addressing;
mod frame;
mod load;
mod store;

use sim_core::exec::{AccessResult, Bus, Frequent};
use sim_core::memory::Access;

use super::Family;
use crate::cpu::Cpu;

pub(super) const GROUPS: &[&[Family]] = &[frame::FAMILIES, load::FAMILIES, store::FAMILIES];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    load::frequent().and(store::frequent())
}

/// Every scalar access is aligned to its size.
#[inline(always)]
fn read<T: bytemuck::Pod>(bus: &mut Bus<'_>, address: u32) -> AccessResult<T> {
    bus.check_alignment::<T>(address.into(), Access::Read)?;
    bus.read(address.into())
}

#[inline(always)]
fn write<T: bytemuck::Pod>(bus: &mut Bus<'_>, address: u32, value: T) -> AccessResult {
    bus.check_alignment::<T>(address.into(), Access::Write)?;
    bus.write(address.into(), value)
}
