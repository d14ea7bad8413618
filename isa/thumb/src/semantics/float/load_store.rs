//! Loads and stores of S and D registers. `d` is the first S register.

use sim_core::exec::{AccessResult, Accessor, Bus};
use sim_core::memory::Access;

use super::addressing::{indexed, with_stack_check};
use crate::Trap;
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family, with_constant};

pub(super) const FAMILIES: &[Family] = &[
    family("VLDRH", |i| Action::access(operands(i, 2), load_half)),
    family("VSTRH", |i| Action::access(operands(i, 2), store_half)),
    family("V{LD,ST}RS", |i| words(i, 1)),
    family("V{LD,ST}RD", |i| words(i, 2)),
    family("V{LD,ST}M{S,D}{IA,IA_UPD,DB_UPD}", |i| words(i, i.bits(7, 0))),
    // The offset has room for one more word, which is not transferred.
    family("F{LD,ST}MX*", |i| words(i, i.bits(7, 0) - 1)),
];

fn operands(i: Fields<'_>, scale: u32) -> Operands {
    Operands { d: super::d(i, 32), ..indexed(i, i.r(16), i.bits(7, 0) * scale) }
}

/// Single registers and the usual lists are one access.
fn words(i: Fields<'_>, count: u32) -> Action {
    let o = Operands { count: count as u8, ..operands(i, 4) };
    if count == 0 || u32::from(o.d) + count > 32 {
        return Action::exception(Trap::Undefined);
    }
    let action = match (i.bit(20), count == 1 || count <= 16 && count.is_multiple_of(2)) {
        (loads, true) => with_constant!(
            N: usize = count,
            [1, 2, 4, 6, 8, 10, 12, 14; 16],
            if loads { Action::access(o, load::<N>()) } else { Action::access(o, store::<N>()) }
        ),
        (true, false) => Action::scattered(o, load_each),
        (false, false) => Action::scattered(o, store_each),
    };
    with_stack_check(i, o, action)
}

#[inline(always)]
fn aligned<T>(cpu: &Cpu, bus: &mut Bus<'_>, o: &Operands, access: Access) -> AccessResult<u64> {
    let address = cpu.indexed_address(o);
    bus.check_alignment::<T>(address, access).map(|()| address)
}

#[inline(always)]
fn load_half(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = aligned::<u16>(cpu, bus, o, Access::Read)?;
    bus.read::<u16>(address).map(|half| cpu.extension.set(o.d, u32::from(half)))
}

#[inline(always)]
fn store_half(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = aligned::<u16>(cpu, bus, o, Access::Write)?;
    bus.write(address, cpu.extension.get::<u32>(o.d) as u16)
}

fn load<const N: usize>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = aligned::<u32>(cpu, bus, o, Access::Read)?;
        let words: [u32; N] = bus.read(address)?;
        cpu.extension.singles(o.d, N).copy_from_slice(&words);
        cpu.write_back(o);
        Ok(())
    }
}

fn store<const N: usize>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = aligned::<u32>(cpu, bus, o, Access::Write)?;
        let mut words = [0; N];
        words.copy_from_slice(cpu.extension.singles(o.d, N));
        bus.write(address, words).map(|()| cpu.write_back(o))
    }
}

fn load_each(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = aligned::<u32>(cpu, bus, o, Access::Read)?;
    let words = &mut [0; 32][..o.count.into()];
    for (word, address) in words.iter_mut().zip((address..).step_by(4)) {
        *word = bus.read(address)?;
    }
    cpu.extension.singles(o.d, words.len()).copy_from_slice(words);
    cpu.write_back(o);
    Ok(())
}

fn store_each(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = aligned::<u32>(cpu, bus, o, Access::Write)?;
    let words = cpu.extension.singles(o.d, o.count.into());
    for (&word, address) in words.iter().zip((address..).step_by(4)) {
        bus.write(address, word)?;
    }
    cpu.write_back(o);
    Ok(())
}
