//! Loads and stores of a pair of registers.

use sim_core::exec::{Accessor, Bus, Frequent};

use super::addressing::{Addressing, Indexed, Offset, based};
use super::register::{General, Transferred, Vector};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[family("{LD,ST}{P,NP}{W,X,SW,S,D,Q}{i,pre,post}", pair)];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().access(load::<General<u64>, Offset>()).access(store::<General<u64>, Offset>())
}

pub(super) fn frequent_vectors() -> impl Frequent<Cpu> {
    ().access(load::<Vector<[u8; 16]>, Offset>()).access(store::<Vector<[u8; 16]>, Offset>())
}

fn pair(i: Fields<'_>) -> Action {
    let opc = i.bits(31, 30);
    if i.bit(26) {
        with_type!(T = opc, [u32, u64, [u8; 16]], with_addressing::<Vector<T>>(i))
    } else {
        with_type!(T = opc, [u32, i32, u64], with_addressing::<General<T>>(i))
    }
}

fn with_addressing<R: Transferred>(i: Fields<'_>) -> Action {
    let offset = i.immediate(0) * size_of::<R::Value>() as i64;
    if i.bit(23) {
        bind::<R, Indexed>(i, Indexed::imm(offset, i.bit(24)))
    } else {
        bind::<R, Offset>(i, offset as u64)
    }
}

fn bind<R: Transferred, A: Addressing>(i: Fields<'_>, imm: u64) -> Action {
    let is_load = i.bit(22);
    let o = Operands { d: R::slot(i, 0, is_load), a: R::slot(i, 10, is_load), imm, ..based(i) };
    if is_load { Action::access(o, load::<R, A>()) } else { Action::access(o, store::<R, A>()) }
}

fn load<R: Transferred, A: Addressing>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = A::address(cpu, o);
        let [first, second]: [R::Value; 2] = bus.read(address)?;
        A::write_back(cpu, o, address);
        R::set(cpu, o.d, first);
        R::set(cpu, o.a, second);
        Ok(())
    }
}

fn store<R: Transferred, A: Addressing>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = A::address(cpu, o);
        bus.write(address, [R::get(cpu, o.d), R::get(cpu, o.a)])?;
        A::write_back(cpu, o, address);
        Ok(())
    }
}
