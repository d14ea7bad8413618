//! Moves, arithmetic, logic and shifts by a constant.
//!
//! Their many encodings are read into one [`Data`], which then picks the handler.

use sim_core::exec::Frequent;
use sim_core::flags::Nzcv;
use sim_core::word::{add_with_carry, as_rotation, subtract};

use super::operand::{
    ASR, Form, Immediate, LSL, LSR, Masked, ROR, Register, Rotated, Rrx, Shifted, Source,
    decode_shift, expand_immediate,
};
use super::{registers, set_logical_flags, shift_amount};
use crate::cpu::{Cpu, Operands, PC, SCRATCH, SP, ZERO};
use crate::semantics::branch::{by_register, follow_pc, reading_pc};
use crate::semantics::stack::{writing_back, writing_sp};
use crate::semantics::{Action, Family, Fields, family, with_constant, with_type};

const DATA: Family = family(
    "t2{AND,BIC,ORR,ORN,EOR,TST,TEQ,ADD,ADC,SUB,SBC,RSB,CMP}r{i,r,s} t2CMN{ri,zrr,zrs} \
     t2{ADD,SUB}{ri12,spImm,spImm12} t2ADR t2MOV{i,i16,r} t2MVN{i,r,s} t2RRX {t,t2}{LSL,LSR,ASR}ri \
     t2RORri t{ADD,SUB}{rr,i3,i8,spi} tADD{hirr,rSP,rSPi,spr} tADR tMOV{i8,r,Sr} tCMP{i8,r,hir} \
     t{AND,BIC,ORR,EOR,MVN,TST,ADC,SBC,RSB,CMNz}",
    |i| Data::of(i).action(i),
);

pub(super) const FAMILIES: &[Family] = &[
    DATA,
    family("t2MOVTi16", |i| {
        let o = Operands { imm: imm16(i) << 16, ..registers(i) };
        Action::compute(o, |cpu, o| cpu.set_r(o.d, cpu.r(o.d) & 0xffff | o.imm))
    }),
    family("t2CLRM", |i| Action::compute(Operands { imm: i.bits(15, 0), ..Operands::NONE }, clear)),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    comparisons()
        .compute(process::<ADD, Immediate, false>)
        .compute(process::<ADD, Masked, false>)
        .compute(process::<ADD, Register, false>)
        .compute(process::<AND, Register, false>)
        .compute(process::<EOR, Register, false>)
        .compute(process::<EOR, Masked, false>)
        .compute(process::<MOV, Immediate, true>)
        .compute(process::<MOV, Shifted<LSR>, true>)
        .compute(process::<ADD, Register, true>)
        .compute(process::<ADD, Immediate, true>)
        .compute(process::<EOR, Register, true>)
}

pub(super) fn comparisons() -> impl Frequent<Cpu> {
    ().compute(process::<SUB, Immediate, true>).compute(process::<SUB, Register, true>)
}

// Operations, as wide encodings number them. Theirs for a move is an OR with no Rn.
const AND: u8 = 0;
const BIC: u8 = 1;
const ORR: u8 = 2;
const ORN: u8 = 3;
const EOR: u8 = 4;
const MOV: u8 = 5;
const ADD: u8 = 8;
const ADC: u8 = 10;
const SBC: u8 = 11;
const SUB: u8 = 13;
const RSB: u8 = 14;

#[derive(Clone, Copy)]
struct Data {
    operation: u8,
    form: Form,
    sets_flags: bool,
    o: Operands,
}

fn imm12(i: Fields<'_>) -> u32 {
    i.bits(26, 26) << 11 | i.bits(14, 12) << 8 | i.bits(7, 0)
}

fn imm16(i: Fields<'_>) -> u32 {
    i.bits(19, 16) << 12 | imm12(i)
}

impl Data {
    fn of(i: Fields<'_>) -> Self {
        let data = if i.is_wide() { Self::wide(i) } else { Self::narrow(i) };
        if data.operation == ORR && data.o.n == ZERO {
            Self { operation: MOV, ..data }
        } else {
            data
        }
    }

    fn immediate(operation: u8, d: u8, n: u8, imm: u32) -> Self {
        let o = Operands { d, n, imm, ..Operands::NONE };
        Self { operation, form: Form::Immediate, sets_flags: false, o }
    }

    fn register(operation: u8, d: u8, n: u8, m: u8) -> Self {
        let o = Operands { d, n, m, ..Operands::NONE };
        Self { operation, form: Form::Register, sets_flags: false, o }
    }

    fn shifted(self, kind: u32, amount: u8) -> Self {
        let (form, shift) = decode_shift(kind as u8, amount);
        Self { form, o: Operands { shift, ..self.o }, ..self }
    }

    fn wide(i: Fields<'_>) -> Self {
        let Operands { d, n, m, .. } = registers(i);
        let (operation, d) = (i.r(21), if d == PC { SCRATCH } else { d });
        let data = if !i.bit(28) {
            Self::register(operation, d, n, m).shifted(i.bits(5, 4), shift_amount(i))
        } else if !i.bit(25) {
            let (form, imm) = expand_immediate(imm12(i));
            Self { form, ..Self::immediate(operation, d, n, imm) }
        } else if i.bit(22) {
            Self::immediate(MOV, d, ZERO, imm16(i))
        } else {
            let offset = if i.bit(23) { imm12(i).wrapping_neg() } else { imm12(i) };
            let base = if n == ZERO { i.pc() & !3 } else { 0 };
            Self::immediate(ADD, d, n, base.wrapping_add(offset))
        };
        Self { sets_flags: i.bit(20), ..data }
    }

    fn narrow(i: Fields<'_>) -> Self {
        let (d, n, m, dn, imm8) = (i.low(0), i.low(3), i.low(6), i.low(8), i.bits(7, 0));
        let add_or_subtract = |bit: u32| if i.bit(bit) { SUB } else { ADD };
        let data = match i.bits(15, 11) {
            kind @ 0..3 => Self::register(MOV, d, ZERO, n).shifted(kind, i.bits(10, 6) as u8),
            3 if i.bit(10) => Self::immediate(add_or_subtract(9), d, n, m.into()),
            3 => Self::register(add_or_subtract(9), d, n, m),
            4 => Self::immediate(MOV, dn, ZERO, imm8),
            5 => Self::immediate(SUB, SCRATCH, dn, imm8),
            6 | 7 => Self::immediate(add_or_subtract(11), dn, dn, imm8),
            8 if !i.bit(10) => match i.bits(9, 6) {
                0 => Self::register(AND, d, d, n),
                1 => Self::register(EOR, d, d, n),
                5 => Self::register(ADC, d, d, n),
                6 => Self::register(SBC, d, d, n),
                8 => Self::register(AND, SCRATCH, d, n),
                9 => Self::immediate(RSB, d, n, 0),
                10 => Self::register(SUB, SCRATCH, d, n),
                11 => Self::register(ADD, SCRATCH, d, n),
                12 => Self::register(ORR, d, d, n),
                14 => Self::register(BIC, d, d, n),
                _ => Self::register(ORN, d, ZERO, n),
            },
            8 => {
                let (dn, m) = (u8::from(i.bit(7)) << 3 | d, i.r(3));
                match i.bits(9, 8) {
                    0 => return Self::register(ADD, dn, dn, m),
                    1 => Self::register(SUB, SCRATCH, dn, m),
                    _ => return Self::register(MOV, dn, ZERO, m),
                }
            }
            20 => return Self::immediate(MOV, dn, ZERO, (i.pc() & !3).wrapping_add(4 * imm8)),
            21 => return Self::immediate(ADD, dn, SP, 4 * imm8),
            _ => return Self::immediate(add_or_subtract(7), SP, SP, 4 * i.bits(6, 0)),
        };
        Self { sets_flags: data.o.d == SCRATCH || !i.mode.in_it_block(), ..data }
    }

    fn action(self, i: Fields<'_>) -> Action {
        let Operands { d, n, m, imm, .. } = self.o;
        let is_constant = matches!(self.form, Form::Immediate | Form::Rotated);
        let keeps_alignment = n == SP && is_constant && imm % 4 == 0;
        let action = match (d, self.operation) {
            (PC, MOV) => self.handler(PC).then(follow_pc(by_register(m))),
            (PC, _) => self.handler(PC).then(follow_pc(by_register(PC))),
            (SP, ADD) if keeps_alignment => writing_back(i, SP, imm as i32, self.handler(SP)),
            (SP, SUB) if keeps_alignment => {
                writing_back(i, SP, imm.wrapping_neg() as i32, self.handler(SP))
            }
            (SP, _) => writing_sp(i, |slot| self.handler(slot)),
            _ => self.handler(d),
        };
        reading_pc(i, [n, m], action)
    }

    fn handler(self, d: u8) -> Action {
        let Self { operation, form, sets_flags, o } = self.simplified();
        let o = Operands { d, ..o };
        if !sets_flags {
            return with_type!(
                S = form as u32,
                [Immediate, Register, Masked, Shifted<ASR>, Rrx],
                with_constant!(OPERATION: u8 = operation, [0, 1, 2, 3, 4, 8, 10, 11, 13; 14], {
                    Action::compute(o, process::<OPERATION, S, false>)
                })
            );
        }
        with_type!(
            S = form as u32,
            [Immediate, Register, Masked, Shifted<ASR>, Rrx, Rotated, Shifted<LSL>, Shifted<LSR>, Shifted<ROR>],
            with_constant!(OPERATION: u8 = operation, [0, 1, 2, 3, 4, 5, 8, 10, 11, 13; 14], {
                Action::compute(o, process::<OPERATION, S, true>)
            })
        )
    }

    /// The same in the fewest forms and operations, so that most instructions share few handlers.
    fn simplified(self) -> Self {
        let Self { operation, sets_flags, o, .. } = self;
        if sets_flags && operation < ADD {
            // The carry of its shift is wanted.
            return self;
        }
        let masked = |kind: u8| {
            let (shift, mask) = as_rotation(kind, o.shift, 32);
            (Form::Masked, Operands { shift, imm: mask as u32, ..o })
        };
        let (form, o) = match self.form {
            Form::Rotated => (Form::Immediate, o),
            Form::Register if operation == MOV => (Form::Immediate, Operands { n: o.m, ..o }),
            Form::Lsl => masked(LSL),
            Form::Lsr => masked(LSR),
            Form::Ror => masked(ROR),
            form => (form, o),
        };
        let (operation, o) = match (operation, form) {
            (MOV, _) => (ADD, o),
            (SUB, Form::Immediate) if !sets_flags => {
                (ADD, Operands { imm: o.imm.wrapping_neg(), ..o })
            }
            _ => (operation, o),
        };
        Self { operation, form, sets_flags, o }
    }

    /// Whether it has neither a shift, nor SP or PC where those are special.
    fn is_plain(self) -> bool {
        matches!(self.form, Form::Immediate | Form::Rotated | Form::Register)
            && ![self.o.n, self.o.m, self.o.d].contains(&PC)
            && self.o.d != SP
    }
}

#[inline(always)]
fn process<const OPERATION: u8, S: Source, const FLAGS: bool>(cpu: &mut Cpu, o: &Operands) {
    let (a, (b, carry)) = (cpu.r(o.n), S::get(cpu, o));
    let arithmetic = |cpu: &mut Cpu, (result, nzcv): (u32, Nzcv)| {
        cpu.set_r(o.d, result);
        if FLAGS {
            cpu.nzcv.set(nzcv);
        }
    };
    let result = match OPERATION {
        AND => a & b,
        BIC => a & !b,
        ORR => a | b,
        ORN => a | !b,
        EOR => a ^ b,
        MOV => b,
        ADD => return arithmetic(cpu, add_with_carry(a, b, false)),
        ADC => return arithmetic(cpu, add_with_carry(a, b, cpu.nzcv.c)),
        SBC => return arithmetic(cpu, add_with_carry(a, !b, cpu.nzcv.c)),
        SUB => return arithmetic(cpu, subtract(a, b)),
        _ => return arithmetic(cpu, subtract(b, a)),
    };
    cpu.set_r(o.d, result);
    if FLAGS {
        set_logical_flags(cpu, result, carry);
    }
}

/// The operands of a subtraction that sets the flags, whose second is Rm or'ed with `imm`.
pub(in crate::semantics) fn comparison(i: Fields<'_>) -> Option<Operands> {
    let data = DATA.has(i.name()).then(|| Data::of(i))?;
    (data.operation == SUB && data.sets_flags && data.is_plain()).then_some(data.o)
}

/// The operands of a move, an addition or a subtraction that sets no flags, as
/// Rn + (Rm ^ `extra`) + `imm`.
pub(super) fn as_sum(i: Fields<'_>) -> Option<Operands> {
    let data = DATA.has(i.name()).then(|| Data::of(i))?;
    let Operands { n, imm, .. } = data.o;
    let (extra, imm) = match data.operation {
        _ if data.sets_flags || !data.is_plain() => return None,
        MOV | ADD => (0, imm),
        SUB => (u32::MAX, 1_u32.wrapping_sub(imm)),
        ORN if n == ZERO => (u32::MAX, imm.wrapping_neg()),
        _ => return None,
    };
    Some(Operands { imm, extra, ..data.o })
}

fn clear(cpu: &mut Cpu, o: &Operands) {
    for register in (0..PC).filter(|&n| n != SP && o.imm >> n & 1 != 0) {
        cpu.set_r(register, 0);
    }
    if o.imm >> PC != 0 {
        cpu.set_apsr(0);
    }
}
