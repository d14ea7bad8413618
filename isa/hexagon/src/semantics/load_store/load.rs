//! Loads.

use bytemuck::Pod;
use sim_core::exec::{AccessResult, Accessor, Bus, Frequent};
use sim_core::lanes::Lane;

use super::addressing::{Addressing, Any, Offset, Scaled, Stepping, address};
use super::read;
use crate::cpu::{Cpu, Operands};
use crate::semantics::integer::form;
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("{L2,L4,PS,SL2}_{,p}loadrb*", common::<i8>),
    family("{L2,L4,PS,SL1}_{,p}loadrub*", common::<u8>),
    family("{L2,L4,PS,SL2}_{,p}loadrh*", common::<i16>),
    family("{L2,L4,PS,SL2}_{,p}loadruh*", common::<u16>),
    family("{L2,L4,PS,SL1,SL2}_{,p}loadri* L2_loadw_aq", common::<u32>),
    family("{L2,L4,PS,SL2}_{,p}loadrd* L4_loadd_aq", common::<u64>),
    family("L{2,4}_loadbsw2_*", |i| {
        rare(i, |cpu, o, bytes: [i8; 2]| cpu.set_r(o.d, widen(&bytes) as u32))
    }),
    family("L{2,4}_loadbzw2_*", |i| {
        rare(i, |cpu, o, bytes: [u8; 2]| cpu.set_r(o.d, widen(&bytes) as u32))
    }),
    family("L{2,4}_loadbsw4_*", |i| {
        rare(i, |cpu, o, bytes: [i8; 4]| cpu.set_pair(o.d, widen(&bytes)))
    }),
    family("L{2,4}_loadbzw4_*", |i| {
        rare(i, |cpu, o, bytes: [u8; 4]| cpu.set_pair(o.d, widen(&bytes)))
    }),
    family("L{2,4}_loadalignb_*", shift_in::<u8>),
    family("L{2,4}_loadalignh_*", shift_in::<u16>),
    family("L2_loadw_locked", |i| Action::access(operands(i), locked::<u32>)),
    family("L4_loadd_locked", |i| Action::access(operands(i), locked::<u64>)),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().access(load::<u32, Offset, false>())
        .access(load::<u32, Scaled, false>())
        .access(load::<u32, Stepping, false>())
        .access(load::<u8, Offset, false>())
        .access(load::<u8, Stepping, false>())
        .access(load::<i8, Offset, false>())
}

fn operands(i: Fields<'_>) -> Operands {
    Operands { d: i.slot(0), ..address(i) }
}

fn common<T: Lane>(i: Fields<'_>) -> Action {
    let o = operands(i);
    with_type!(
        A = o.x.into(),
        [Offset, Scaled, Stepping, Any],
        match i.usage.guard {
            Some(_) => Action::access(o, load::<T, A, true>()),
            None => Action::access(o, load::<T, A, false>()),
        }
    )
}

fn load<T: Lane, A: Addressing, const GUARDED: bool>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if !GUARDED || cpu.holds(o) {
            let value: T = read(bus, A::address(cpu, o))?;
            A::write_back(cpu, o, size_of::<T>());
            form::write(cpu, o.d, value);
        }
        Ok(())
    }
}

/// A load that `finish` puts in its register. `extra` is the slot of that register's old value.
fn rare<T: Pod>(i: Fields<'_>, finish: impl Fn(&mut Cpu, &Operands, T) + Copy) -> Action {
    Action::access(Operands { extra: i.operands().x.into(), ..operands(i) }, move |cpu, bus, o| {
        let value = read(bus, Any::address(cpu, o))?;
        Any::write_back(cpu, o, size_of::<T>());
        finish(cpu, o, value);
        Ok(())
    })
}

/// Bytes as halfwords.
#[inline(always)]
fn widen<T: Lane>(bytes: &[T]) -> u64 {
    bytes.iter().rfold(0, |halves, byte| halves << 16 | u64::from(byte.cast::<u16>()))
}

fn shift_in<T: Lane>(i: Fields<'_>) -> Action {
    rare(i, |cpu, o, value: T| {
        let old = cpu.pair(o.extra as u8);
        cpu.set_pair(o.d, old >> T::BITS | value.cast::<u64>() << (64 - T::BITS));
    })
}

fn locked<T: Lane>(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = cpu.r(o.s);
    let value: T = read(bus, address)?;
    cpu.reservation = Some(address);
    form::write(cpu, o.d, value);
    Ok(())
}
