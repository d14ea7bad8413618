//! Exception generation, hints, barriers and system registers, as Linux gives them to a process.

use sim_core::float::FZ16;

use super::integer::constant;
use super::{Action, Family, Fields, family};
use crate::cpu::{Counter, Cpu, Nzcv, Operands, Trap};
use crate::decode::Instruction;
use crate::identity::system_register;

pub(super) const FAMILIES: &[Family] = &[
    family("SVC", |_| Action::service(Trap::SystemCall)),
    family("BRK", |_| Action::exception(Trap::Breakpoint)),
    family("UDF", |_| Action::exception(Trap::Undefined)),
    family("HLT HVC SMC DCPS? DRPS ERET APAS SYSLxt MSRpstate{,svcr}Imm1", |_| {
        Action::exception(Trap::Privileged)
    }),
    // Without guarded stacks and FEAT_PAuth_LR the manual has these do nothing. `BTI` is a `HINT`,
    // which the decoder looks for where a branch lands.
    family("HINT NOP TSB CHKFEAT PACM", |_| Action::nothing()),
    // One thread sees its own accesses in order, and stores to code are noticed at once.
    family("DMB DSB ISB SB", |_| Action::nothing()),
    family("CLREX", |_| Action::compute(Operands::default(), |cpu, _| cpu.reservation = None)),
    family("MRS", read_register),
    family("MSR", write_register),
    family("MSRpstateImm4", write_pstate),
    family("SYSxt", maintain_cache),
];

const CTR: u32 = system_register(3, 3, 0, 0, 1);
const DCZID: u32 = system_register(3, 3, 0, 0, 7);
const NZCV: u32 = system_register(3, 3, 4, 2, 0);
const DIT: u32 = system_register(3, 3, 4, 2, 5);
const SSBS: u32 = system_register(3, 3, 4, 2, 6);
const TCO: u32 = system_register(3, 3, 4, 2, 7);
const FPCR: u32 = system_register(3, 3, 4, 4, 0);
const FPSR: u32 = system_register(3, 3, 4, 4, 1);
const PMCCNTR: u32 = system_register(3, 3, 9, 13, 0);
const TPIDR: u32 = system_register(3, 3, 13, 0, 2);
const TPIDRRO: u32 = system_register(3, 3, 13, 0, 3);
const CNTFRQ: u32 = system_register(3, 3, 14, 0, 0);
const CNTPCT: u32 = system_register(3, 3, 14, 0, 1);
const CNTVCT: u32 = system_register(3, 3, 14, 0, 2);

const DC_ZVA: u32 = system_register(1, 3, 7, 4, 1);
const DC_GVA: u32 = system_register(1, 3, 7, 4, 3);
const DC_GZVA: u32 = system_register(1, 3, 7, 4, 4);
const IC_IVAU: u32 = system_register(1, 3, 7, 5, 1);
const DC_CVAC: u32 = system_register(1, 3, 7, 10, 1);
const DC_CVAU: u32 = system_register(1, 3, 7, 11, 1);
const DC_CVAP: u32 = system_register(1, 3, 7, 12, 1);
const DC_CVADP: u32 = system_register(1, 3, 7, 13, 1);
const DC_CIVAC: u32 = system_register(1, 3, 7, 14, 1);

/// The bytes that `DC ZVA` clears.
const ZERO_BLOCK: usize = 64;

const FPSR_QC: u64 = 1 << 27;

fn named_register(instruction: Instruction) -> u32 {
    instruction.word >> 5 & 0xffff
}

/// Whether an `MRS` or an `MSR` is of the condition flags.
pub(crate) fn accesses_flags(instruction: Instruction) -> bool {
    named_register(instruction) == NZCV
}

/// The bit of a PSTATE field that has a register of its own, if the CPU has it.
fn pstate_bit(i: Fields<'_>, register: u32) -> Option<u64> {
    match register {
        DIT if i.identity.reports("dit") => Some(1 << 24),
        SSBS if i.identity.reports("ssbs") => Some(1 << 12),
        TCO if i.identity.reports("mte") => Some(1 << 25),
        _ => None,
    }
}

fn read_register(i: Fields<'_>) -> Action {
    let o = i.registers();
    match named_register(i.instruction) {
        NZCV => Action::compute(o, |cpu, o| cpu.set_x(o.d, u64::from(cpu.nzcv.bits()) << 28)),
        FPCR => Action::compute(o, |cpu, o| cpu.set_x(o.d, cpu.fp.control().into())),
        FPSR => Action::compute(o, |cpu, o| {
            cpu.set_x(o.d, u64::from(cpu.fp.flags()) | (u64::from(cpu.saturated) * FPSR_QC));
        }),
        TPIDR => Action::compute(o, |cpu, o| cpu.set_x(o.d, cpu.tpidr)),
        TPIDRRO => constant(i, 0),
        CTR => constant(i, i.identity.cache_type()),
        DCZID => constant(i, (ZERO_BLOCK / 4).ilog2().into()),
        CNTFRQ => constant(i, Counter::TIMER_HERTZ),
        CNTPCT | CNTVCT => Action::service(Trap::ReadCounter(Counter::Timer, o.d)),
        PMCCNTR => Action::service(Trap::ReadCounter(Counter::Cycles, o.d)),
        register => match (i.identity.id_register(register), pstate_bit(i, register)) {
            (Some(value), _) => constant(i, value),
            (_, Some(imm)) => {
                Action::compute(Operands { imm, ..o }, |cpu, o| cpu.set_x(o.d, cpu.pstate & o.imm))
            }
            _ => Action::exception(Trap::Privileged),
        },
    }
}

fn write_register(i: Fields<'_>) -> Action {
    let o = i.registers();
    match named_register(i.instruction) {
        NZCV => Action::compute(o, |cpu, o| cpu.nzcv = Nzcv::from_bits((cpu.x(o.n) >> 28) as u8)),
        FPCR => {
            let imm = if i.identity.reports("fullfp16") { u64::MAX } else { !u64::from(FZ16) };
            Action::compute(Operands { imm, ..o }, |cpu, o| {
                cpu.fp.set_control((cpu.x(o.n) & o.imm) as u32)
            })
        }
        FPSR => Action::compute(o, |cpu, o| {
            cpu.fp.set_flags(cpu.x(o.n) as u32);
            cpu.saturated = cpu.x(o.n) & FPSR_QC != 0;
        }),
        TPIDR => Action::compute(o, |cpu, o| cpu.tpidr = cpu.x(o.n)),
        register => match pstate_bit(i, register) {
            Some(imm) => {
                Action::compute(Operands { imm, ..o }, |cpu, o| set_pstate(cpu, o.imm, cpu.x(o.n)))
            }
            None => Action::exception(Trap::Privileged),
        },
    }
}

fn write_pstate(i: Fields<'_>) -> Action {
    let bit = match (i.bits(18, 16), i.bits(7, 5)) {
        (3, 1) => pstate_bit(i, SSBS),
        (3, 2) => pstate_bit(i, DIT),
        (3, 4) => pstate_bit(i, TCO),
        _ => None,
    };
    let Some(imm) = bit else { return Action::exception(Trap::Privileged) };
    let o = Operands { imm, mode: i.bit(8).into(), ..Operands::default() };
    Action::compute(o, |cpu, o| set_pstate(cpu, o.imm, o.imm * u64::from(o.mode)))
}

fn set_pstate(cpu: &mut Cpu, mask: u64, value: u64) {
    cpu.pstate = cpu.pstate & !mask | value & mask;
}

fn maintain_cache(i: Fields<'_>) -> Action {
    const OP2: u32 = 7;
    let has_tags = i.identity.reports("mte");
    // With tagging off, an operation on tags is left with what it does to data.
    let operation = match named_register(i.instruction) {
        DC_GZVA if has_tags => DC_ZVA,
        other if has_tags && i.bits(11, 8) >= 10 && matches!(other & OP2, 3 | 5) => {
            Some(other & !OP2 | 1).filter(|&it| it != DC_CVAU).unwrap_or(other)
        }
        other => other,
    };
    match operation {
        DC_ZVA => Action::access(i.registers(), |cpu, bus, o| {
            bus.write(cpu.x(o.n) & !(ZERO_BLOCK as u64 - 1), [0_u8; ZERO_BLOCK])
        }),
        DC_GVA if has_tags => Action::access(i.registers(), |cpu, bus, o| {
            bus.check_write::<[u8; ZERO_BLOCK]>(cpu.x(o.n) & !(ZERO_BLOCK as u64 - 1))
        }),
        // Every cache is coherent, so cleaning and invalidating change no result.
        IC_IVAU | DC_CVAC | DC_CVAU | DC_CIVAC => Action::nothing(),
        DC_CVAP if i.identity.reports("ccpp") => Action::nothing(),
        DC_CVADP if i.identity.reports("ccdp") => Action::nothing(),
        _ => Action::exception(Trap::Privileged),
    }
}
