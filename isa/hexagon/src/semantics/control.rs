//! Transfers to and from control registers.
//!
//! Registers that are kept in parts are put together in their slots before a packet, and taken
//! apart after it, so the transfers themselves are plain moves.

use super::{Action, Family, Fields, copy, family};
use crate::cpu::{CONTROL, Cpu, GP, Operands, P3_0, PC, PKTCOUNT, Trap, UPCYCLE, USR, UTIMER};
use crate::packet::{Slot, Slots};

pub(super) const FAMILIES: &[Family] = &[
    family("A2_tfr{rcr,crr}", |i| copy(i.operands())),
    family("A4_tfr{pcp,cpp}", |i| {
        Action::compute(i.operands(), |cpu, o| cpu.set_pair(o.d, cpu.pair(o.s)))
    }),
    family("C4_addipc", |i| {
        let o = i.operands();
        let o = Operands { imm: i.address.wrapping_add(o.imm), ..o };
        Action::compute(o, |cpu, o| cpu.set_r(o.d, o.imm))
    }),
];

/// The first of `wanted` that is among `slots`.
fn first_of(slots: Slots, wanted: &[u8]) -> Option<u8> {
    wanted.iter().copied().find(|&slot| slots.meets(Slot::Scalar(slot)))
}

/// What must be done before the packet that a member is in.
pub(crate) fn before_packet(i: Fields<'_>) -> Option<Action> {
    let counters = [UPCYCLE, UPCYCLE + 1, PKTCOUNT, PKTCOUNT + 1, UTIMER, UTIMER + 1];
    if first_of(i.usage.old, &counters).is_some() {
        let is_stale = |cpu: &mut Cpu, _: &Operands| !std::mem::take(&mut cpu.has_counters);
        return Some(Action::exception_if(Operands::NONE, Trap::NeedsCounters, is_stale));
    }
    let s = first_of(i.usage.old, &[P3_0, USR, PC])?;
    Some(Action::compute(Operands { s, imm: i.address, ..Operands::NONE }, |cpu, o| {
        cpu.set_r(o.s, cpu.control(o.s - CONTROL));
        cpu.set_r(PC, o.imm);
    }))
}

/// What must be done after it.
pub(crate) fn after_packet(i: Fields<'_>) -> Option<Action> {
    let d = first_of(i.usage.writes, &[P3_0, USR, GP])?;
    Some(Action::compute(Operands { d, ..Operands::NONE }, |cpu, o| {
        cpu.set_control(o.d - CONTROL, cpu.r(o.d));
    }))
}
