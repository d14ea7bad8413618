//! Special registers, hints, barriers, and exception calls.
//!
//! Whatever needs the system's state stops the core with a [`Trap`].

use super::branch::{by_register, exchange};
use super::{Action, Family, Fields, family};
use crate::cpu::{Operands, PC, SCRATCH};
use crate::{Mode, Trap};

pub(super) const FAMILIES: &[Family] = &[
    family("t2MRS_M", move_from_special),
    family("t2MSR_M", move_to_special),
    family("tCPS", |i| {
        Action::service(Trap::ChangeState { disable: i.bit(4), masks: [i.bit(1), i.bit(0)] })
    }),
    family("tHINT", |i| hint(i.bits(7, 4))),
    family("t2HINT", |i| hint(i.bits(7, 0))),
    // Every access and every change of state takes effect at once, and there is no debugger to hint to.
    family("t2{DMB,DSB,ISB,DBG}", |_| Action::nothing()),
    family("tSVC", |_| Action::service(Trap::SupervisorCall)),
    family("tBKPT", |i| match i.bits(7, 0) {
        0xab => Action::service(Trap::Semihosting),
        _ => Action::exception(Trap::Breakpoint),
    }),
    family("tUDF t2UDF tTRAP t__brkdiv0", |_| Action::exception(Trap::Undefined)),
    // The system tells from the encoding that these are for a coprocessor, and raises NOCP.
    family("t2{CDP,MCR,MCRR,MRC,MRRC}{,2} t2{LDC,STC}*", |_| Action::exception(Trap::Undefined)),
    // PAC and BTI are turned off.
    family("t2{PAC,PACBTI,PACG,AUT,AUTG,BTI}", |_| Action::nothing()),
    family("t2BXAUT", |i| exchange(i.r(16), by_register(i.r(16)))),
];

/// Values of SYSm below this are views of xPSR: bit 0 adds IPSR, and bit 2 leaves APSR out.
const PROGRAM_STATUS: u8 = 8;

fn move_from_special(i: Fields<'_>) -> Action {
    let (register, d) = (i.bits(7, 0) as u8, if i.r(8) == PC { SCRATCH } else { i.r(8) });
    let needs_ipsr = register & 1 != 0 && i.mode.has(Mode::HANDLER);
    if register >= PROGRAM_STATUS || needs_ipsr {
        return Action::service(Trap::ReadSpecial { register, d });
    }
    let o = Operands { d, imm: if register & 4 == 0 { u32::MAX } else { 0 }, ..Operands::NONE };
    Action::compute(o, |cpu, o| cpu.set_r(o.d, cpu.apsr() & o.imm))
}

fn move_to_special(i: Fields<'_>) -> Action {
    let (register, n) = (i.bits(7, 0) as u8, i.r(16));
    if register >= PROGRAM_STATUS {
        return Action::service(Trap::WriteSpecial { register, n });
    }
    let only = |has: bool, bits: u32| if has && register & 4 == 0 { bits } else { 0 };
    let mask = only(i.bit(11), 0xf000_0000)
        | only(i.bit(11) && i.features.has("v7"), 1 << 27)
        | only(i.bit(10) && i.features.has("dsp"), 0xf << 16);
    Action::compute(Operands { n, imm: mask, ..Operands::NONE }, |cpu, o| {
        cpu.set_apsr(cpu.apsr() & !o.imm | cpu.r(o.n) & o.imm);
    })
}

fn hint(number: u32) -> Action {
    match number {
        2 => Action::service(Trap::WaitForEvent),
        3 => Action::service(Trap::WaitForInterrupt),
        4 => Action::service(Trap::SendEvent),
        _ => Action::nothing(),
    }
}
