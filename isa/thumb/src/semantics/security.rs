//! The security extension, for code that stays in the Secure state.

use sim_core::exec::Transfer;

use super::branch::{call_register, exchange};
use super::{Action, Family, Fields, family};
use crate::Trap;
use crate::cpu::Operands;
use crate::trap::{ContextOperand, FloatContext};

pub(super) const FAMILIES: &[Family] = &[
    // A gateway does nothing for code that is Secure already.
    family("t2SG", |_| Action::nothing()),
    family("tBXNS", |i| staying_secure(i).then(exchange(i.r(3), Transfer::Return))),
    family("tBLXNSr", |i| staying_secure(i).then(call_register(i))),
    family("t2TT{,T,A,AT}", |i| {
        let (unprivileged, alternate) = (i.bit(6), i.bit(7));
        Action::service(Trap::TestTarget { d: i.r(8), n: i.r(16), unprivileged, alternate })
    }),
    family("VLSTM{,_T2}", |i| context(i, FloatContext::LazyStore { n: i.r(16) })),
    family("VLLDM{,_T2}", |i| context(i, FloatContext::LazyLoad { n: i.r(16) })),
    family("VSCCLRM{S,D}", clear_registers),
    family("VMRS_FPCXT{S,NS} VSTR_FPCXT*", |i| {
        context(i, FloatContext::Save { secure: i.name().contains("FPCXTS"), to: operand(i) })
    }),
    family("VMSR_FPCXT{S,NS} VLDR_FPCXT*", |i| {
        context(i, FloatContext::Restore { secure: i.name().contains("FPCXTS"), from: operand(i) })
    }),
];

/// Stops the guest if the target of `BXNS` or `BLXNS` is Non-secure, which bit 0 says.
fn staying_secure(i: Fields<'_>) -> Action {
    let o = Operands { m: i.r(3), ..Operands::NONE };
    Action::exception_if(o, Trap::LeavesSecureState, |cpu, o| cpu.r(o.m) & 1 == 0)
}

fn context(i: Fields<'_>, instruction: FloatContext) -> Action {
    Action::service(Trap::FloatContext { instruction, it: i.mode.it() })
}

fn clear_registers(i: Fields<'_>) -> Action {
    let (first, count) = match i.bit(8) {
        true => (i.bits(22, 22) << 5 | i.bits(15, 12) << 1, i.bits(7, 1) << 1),
        false => (i.bits(15, 12) << 1 | i.bits(22, 22), i.bits(7, 0)),
    };
    // The list may name D16 to D31, which do not exist.
    context(i, FloatContext::Clear { first: first as u8, end: (first + count).min(32) as u8 })
}

fn operand(i: Fields<'_>) -> ContextOperand {
    if i.name().starts_with("VM") {
        return ContextOperand::Register(i.r(12));
    }
    let words = i.bits(6, 0) as i8;
    let words = if i.bit(23) { words } else { -words };
    ContextOperand::Memory { n: i.r(16), words, indexes: i.bit(24), writes_back: i.bit(21) }
}
