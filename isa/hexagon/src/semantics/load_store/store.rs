//! Stores, and operations on memory.

use sim_core::exec::{AccessResult, Accessor, Bus, Frequent};
use sim_core::lanes::Lane;
use sim_core::memory::Access;

use super::addressing::{Addressing, Any, Offset, Scaled, Stepping, address};
use super::{read, write};
use crate::cpu::{Cpu, Operands, Overwritten, ZERO};
use crate::semantics::integer::shared::{ADD, AND, OR, SUBTRACT, apply};
use crate::semantics::{Action, Family, Fields, family, with_constant, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("{S2,S4,PS}_{,p}storerb* S4_storeirb* SS1_storeb_io SS2_storebi?", store::<u8, 0>),
    family("{S2,S4,PS}_{,p}storerh* S4_storeirh* SS2_storeh_io", store::<u16, 0>),
    family("{S2,S4,PS}_{,p}storerf*", store::<u16, 16>),
    family("{S2,S4,PS}_{,p}storeri* S4_storeiri* SS?_storew* S2_storew_rl_*", store::<u32, 0>),
    family("{S2,S4,PS}_{,p}storerd* SS2_stored_sp S4_stored_rl_*", store::<u64, 0>),
    family("S2_storew_locked", |i| Action::access(i.operands(), conditional::<u32>)),
    family("S4_stored_locked", |i| Action::access(i.operands(), conditional::<u64>)),
    family("L4_*_memopb_io", modify::<u8>),
    family("L4_*_memoph_io", modify::<u16>),
    family("L4_*_memopw_io", modify::<u32>),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().access(plain::<u32, Offset, 0, false>())
}

/// The data is the last operand: the register `d`, or the constant `extra`.
fn operands(i: Fields<'_>) -> Operands {
    let (member, o) = (i.usage.member, Operands { d: ZERO, ..address(i) });
    let last = member.instruction.opcode.operands().len() - 1;
    match i.usage.register(last) {
        Some(_) => Operands { d: i.slot(last), ..o },
        None if i.has("SS2") => Operands { extra: i.name().ends_with('1').into(), ..o },
        None => Operands { extra: member.operand(last) as u32, ..o },
    }
}

#[inline(always)]
fn data<T: Lane>(cpu: &Cpu, slot: u8, constant: u32) -> T {
    if T::BITS == 64 { cpu.pair(slot).cast() } else { (cpu.r(slot) | constant).cast() }
}

/// A store of the part of a register from bit `LOW` up.
fn store<T: Lane, const LOW: u32>(i: Fields<'_>) -> Action {
    let o = operands(i);
    if i.is_followed {
        return with_type!(
            A = o.x.min(1).into(),
            [Offset, Any],
            Action::access(o, undoable::<T, A, LOW>())
        );
    }
    with_type!(
        A = o.x.into(),
        [Offset, Scaled, Stepping, Any],
        match i.usage.guard {
            Some(_) => Action::access(o, plain::<T, A, LOW, true>()),
            None => Action::access(o, plain::<T, A, LOW, false>()),
        }
    )
}

#[inline(always)]
fn value<T: Lane, const LOW: u32>(cpu: &Cpu, o: &Operands) -> T {
    if LOW == 0 { data(cpu, o.d, o.extra) } else { (cpu.r(o.d) >> LOW).cast() }
}

fn plain<T: Lane, A: Addressing, const LOW: u32, const GUARDED: bool>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if !GUARDED || cpu.holds(o) {
            write(bus, A::address(cpu, o), value::<T, LOW>(cpu, o))?;
            A::write_back(cpu, o, size_of::<T>());
        }
        Ok(())
    }
}

/// The first of a packet's two accesses, which keeps what it replaces in case the second faults.
fn undoable<T: Lane, A: Addressing, const LOW: u32>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        cpu.overwritten = None;
        if cpu.holds(o) {
            let (address, size) = (A::address(cpu, o), size_of::<T>());
            bus.check_alignment::<T>(address.into(), Access::Write)?;
            let old = bus.exchange(address.into(), value::<T, LOW>(cpu, o))?;
            cpu.overwritten = Some(Overwritten { address, size, value: old.cast() });
            A::write_back(cpu, o, size);
        }
        Ok(())
    }
}

fn conditional<T: Lane>(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = cpu.r(o.s);
    bus.check_alignment::<T>(address.into(), Access::Write)?;
    let passes = cpu.reservation == Some(address);
    if passes {
        bus.write(address.into(), data::<T>(cpu, o.t, 0))?;
    }
    cpu.reservation = None;
    cpu.set_predicate(o.d, passes);
    Ok(())
}

fn modify<T: Lane>(i: Fields<'_>) -> Action {
    fn run<T: Lane, const OPERATION: u8>() -> impl Accessor<Cpu> {
        #[inline(always)]
        |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
            let (address, operand) = (Offset::address(cpu, o), data::<T>(cpu, o.d, o.extra));
            let old: T = read(bus, address)?;
            bus.write(address.into(), apply::<T, OPERATION>(old, operand))
        }
    }

    let o = operands(i);
    let (operation, extra) = match i.name().split('_').nth(1) {
        Some("add" | "iadd") => (ADD, o.extra),
        Some("sub" | "isub") => (SUBTRACT, o.extra),
        Some("and") => (AND, 0),
        Some("iand") => (AND, !(1 << o.extra)),
        Some("ior") => (OR, 1 << o.extra),
        _ => (OR, 0),
    };
    let o = Operands { extra, ..o };
    with_constant!(OPERATION: u8 = operation, [0, 1, 2; 3], Action::access(o, run::<T, OPERATION>()))
}
