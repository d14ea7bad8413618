//! Loads and stores of consecutive elements, which may be narrower than their lanes.
//!
//! `Data` is all the elements, `M` one of them, and `L` a lane.

use std::convert::identity;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use sim_core::exec::{Accessor, Bus, Frequent};
use sim_core::lanes::{Lane, Vector};
use sim_core::memory::Access;

use super::predication::whole_lanes;
use crate::cpu::{Cpu, Operands};
use crate::semantics::float::addressing::{indexed, with_stack_check};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("MVE_VLDRBU8{,_pre,_post}", |i| load::<Vector, u8, u8>(i, identity)),
    family("MVE_VLDRHU16{,_pre,_post}", |i| load::<Vector, u16, u16>(i, identity)),
    family("MVE_VLDRWU32{,_pre,_post}", |i| load::<Vector, u32, u32>(i, identity)),
    family("MVE_VLDRBS16{,_pre,_post}", |i| load::<u64, u8, u16>(i, |v| v.widen::<i8>(0))),
    family("MVE_VLDRBU16{,_pre,_post}", |i| load::<u64, u8, u16>(i, |v| v.widen::<u8>(0))),
    family("MVE_VLDRHS32{,_pre,_post}", |i| load::<u64, u16, u32>(i, |v| v.widen::<i16>(0))),
    family("MVE_VLDRHU32{,_pre,_post}", |i| load::<u64, u16, u32>(i, |v| v.widen::<u16>(0))),
    family("MVE_VLDRBS32{,_pre,_post}", |i| {
        load::<u32, u8, u32>(i, |v| v.widen::<i8>(0).widen::<i16>(0))
    }),
    family("MVE_VLDRBU32{,_pre,_post}", |i| {
        load::<u32, u8, u32>(i, |v| v.widen::<u8>(0).widen::<u16>(0))
    }),
    family("MVE_VSTRBU8{,_pre,_post}", store::<Vector, u8, u8>),
    family("MVE_VSTRHU16{,_pre,_post}", store::<Vector, u16, u16>),
    family("MVE_VSTRWU32{,_pre,_post}", store::<Vector, u32, u32>),
    family("MVE_VSTRB16{,_pre,_post}", store::<u64, u8, u16>),
    family("MVE_VSTRH32{,_pre,_post}", store::<u64, u16, u32>),
    family("MVE_VSTRB32{,_pre,_post}", store::<u32, u8, u32>),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().access_or(load_all::<Vector, u8>(identity), load_active::<Vector, u8, u8>(identity))
        .access_or(load_all::<Vector, u16>(identity), load_active::<Vector, u16, u16>(identity))
        .access_or(load_all::<Vector, u32>(identity), load_active::<Vector, u32, u32>(identity))
        .access_or(store_all::<Vector, u32, u32>(), store_active::<Vector, u32, u32>())
}

/// A form that changes the width has only three bits for Rn.
fn operands<M, L>(i: Fields<'_>) -> Operands {
    let n = if size_of::<M>() == size_of::<L>() { i.r(16) } else { i.low(16) };
    Operands { d: i.low(13), ..indexed(i, n, i.bits(6, 0) * size_of::<M>() as u32) }
}

/// Truncates the lanes to elements, in the low bytes.
#[inline(always)]
fn narrowed<M, L>(lanes: Vector) -> Vector {
    match (size_of::<M>(), size_of::<L>()) {
        (1, 2) => lanes.narrow::<u8>(),
        (1, 4) => lanes.narrow::<u16>().narrow::<u8>(),
        (2, 4) => lanes.narrow::<u16>(),
        _ => lanes,
    }
}

/// A bit for each byte of memory that belongs to an active lane.
#[inline(always)]
fn touched<M, L: Lane>(active: u16) -> u128 {
    let lanes = whole_lanes::<L>(active);
    match size_of::<M>() == size_of::<L>() {
        true => lanes.into(),
        false => narrowed::<M, L>(Vector::from_byte_bits(lanes)).byte_bits().into(),
    }
}

fn load<Data: Pod, M, L: Lane>(i: Fields<'_>, widen: impl Fn(Vector) -> Vector + Copy) -> Action {
    let o = operands::<M, L>(i);
    let action = Action::access_or(o, load_all::<Data, M>(widen), load_active::<Data, M, L>(widen));
    with_stack_check(i, o, action)
}

fn load_all<Data: Pod, M>(widen: impl Fn(Vector) -> Vector + Copy) -> impl Accessor<Cpu> {
    #[inline(always)]
    move |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if !cpu.is_all_active() {
            return Err(bus.decline());
        }
        let address = cpu.indexed_address(o);
        bus.check_alignment::<M>(address, Access::Read)?;
        let data: Data = bus.read(address)?;
        cpu.write_back(o);
        cpu.extension.set(o.d, widen(Vector::from_low_bytes(bytes_of(&data))));
        Ok(())
    }
}

fn load_active<Data: Pod, M, L: Lane>(
    widen: impl Fn(Vector) -> Vector + Copy,
) -> impl Accessor<Cpu> {
    #[inline(always)]
    move |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let (address, active) = (cpu.indexed_address(o), cpu.active_bytes());
        let mut result = Vector::ZERO;
        if whole_lanes::<L>(active) != 0 {
            bus.check_alignment::<M>(address, Access::Read)?;
            let data: Data = bus.read_masked(address, touched::<M, L>(active))?;
            result = widen(Vector::from_low_bytes(bytes_of(&data)));
        }
        cpu.extension.advance(active);
        cpu.extension.set(o.d, result & Vector::from_byte_bits(whole_lanes::<L>(active)));
        cpu.write_back(o);
        Ok(())
    }
}

fn store<Data: Pod, M, L: Lane>(i: Fields<'_>) -> Action {
    let o = operands::<M, L>(i);
    let action = Action::access_or(o, store_all::<Data, M, L>(), store_active::<Data, M, L>());
    with_stack_check(i, o, action)
}

#[inline(always)]
fn stored<Data: Pod, M, L>(cpu: &Cpu, o: &Operands) -> Data {
    pod_read_unaligned(&bytes_of(&narrowed::<M, L>(cpu.q(o.d)))[..size_of::<Data>()])
}

fn store_all<Data: Pod, M, L>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if !cpu.is_all_active() {
            return Err(bus.decline());
        }
        let address = cpu.indexed_address(o);
        bus.check_alignment::<M>(address, Access::Write)?;
        bus.write(address, stored::<Data, M, L>(cpu, o))?;
        cpu.write_back(o);
        Ok(())
    }
}

fn store_active<Data: Pod, M, L: Lane>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let (address, active) = (cpu.indexed_address(o), cpu.active_bytes());
        let data: Data = stored::<Data, M, L>(cpu, o);
        if whole_lanes::<L>(active) != 0 {
            bus.check_alignment::<M>(address, Access::Write)?;
            // A store that is not masked faults whole.
            match cpu.is_all_active() {
                true => bus.write(address, data)?,
                false => bus.write_masked(address, data, touched::<M, L>(active))?,
            }
        }
        cpu.extension.advance(active);
        cpu.write_back(o);
        Ok(())
    }
}
