//! Branches.

use sim_core::exec::{Frequent, Transfer};
use sim_core::flags::condition::{EQ, HI, HS, LO, LS, NE};

use super::word::{Word, holds_between, subtract};
use super::{Action, Family, Fields, family, with_condition, with_type};
use crate::cpu::{BranchType, Cpu, LR, Operands};

pub(super) const FAMILIES: &[Family] = &[
    family("B", |i| Action::jump(i.relative(i.immediate(0)))),
    family("BL", |i| Action::call(linking(i), i.relative(i.immediate(0)), link)),
    family("BR", |i| jump_through(i, i.source_at(5))),
    family("BLR", |i| call_through(i, i.source_at(5))),
    family("RET", |i| return_through(i.source_at(5))),
    family("Bcc", conditional),
    family("CB{Z,NZ}{W,X}", |i| test(i, u64::MAX >> (32 - 32 * i.sf()), i.immediate(0))),
    family("TB{Z,NZ}{W,X}", |i| test(i, 1 << i.immediate(0), i.immediate(1))),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    loop_control()
        .branch(on_flags::<EQ>)
        .branch(on_bits::<false>)
        .branch(on_bits::<true>)
        .branch(on_comparison::<u64, EQ>)
        .branch(on_comparison::<u32, EQ>)
        .branch(on_comparison::<u32, NE>)
        .branch(on_comparison::<u32, HS>)
        .branch(on_comparison::<u32, LO>)
        .branch(on_comparison::<u32, HI>)
        .branch(on_comparison::<u32, LS>)
        .jump(jump_target)
        .return_to(return_target)
}

pub(super) fn loop_control() -> impl Frequent<Cpu> {
    ().branch(on_flags::<NE>).branch(on_comparison::<u64, NE>)
}

fn linking(i: Fields<'_>) -> Operands {
    Operands { imm: i.relative(1), ..i.registers() }
}

fn link(cpu: &mut Cpu, o: &Operands) {
    cpu.set_x(LR, o.imm);
}

/// `BR`, to the address in slot `n`.
pub(super) fn jump_through(i: Fields<'_>, n: u8) -> Action {
    let o = Operands { n, ..Operands::default() };
    if i.is_guarded && !matches!(i.bits(9, 5), 16 | 17) {
        Action::indirect(o, Transfer::Jump, |cpu, o| BranchType::Jump.at(cpu.x(o.n)))
    } else {
        Action::indirect(o, Transfer::Jump, jump_target)
    }
}

#[inline(always)]
fn jump_target(cpu: &mut Cpu, o: &Operands) -> u64 {
    BranchType::JumpOrCall.at(cpu.x(o.n))
}

/// `BLR`, to the address in slot `n`.
pub(super) fn call_through(i: Fields<'_>, n: u8) -> Action {
    Action::indirect(Operands { n, ..linking(i) }, Transfer::Call, |cpu, o| {
        let target = BranchType::Call.at(cpu.x(o.n));
        link(cpu, o);
        target
    })
}

/// `RET`, to the address in slot `n`.
pub(super) fn return_through(n: u8) -> Action {
    let o = Operands { n, ..Operands::default() };
    Action::indirect(o, Transfer::Return, return_target)
}

#[inline(always)]
fn return_target(cpu: &mut Cpu, o: &Operands) -> u64 {
    BranchType::Direct.at(cpu.x(o.n))
}

fn conditional(i: Fields<'_>) -> Action {
    let target = i.relative(i.immediate(1));
    with_condition!(C = i.bits(3, 0), Action::branch(Operands::default(), target, on_flags::<C>))
}

#[inline(always)]
fn on_flags<const CONDITION: u8>(cpu: &mut Cpu, _: &Operands) -> bool {
    cpu.nzcv.holds(CONDITION)
}

fn test(i: Fields<'_>, imm: u64, offset: i64) -> Action {
    let (o, target) = (Operands { imm, ..i.registers() }, i.relative(offset));
    match i.bit(24) {
        true => Action::branch(o, target, on_bits::<true>),
        false => Action::branch(o, target, on_bits::<false>),
    }
}

/// Whether `ANY` bit of `imm` is set in Rn, or else whether none is.
#[inline(always)]
fn on_bits<const ANY: bool>(cpu: &mut Cpu, o: &Operands) -> bool {
    (cpu.x(o.n) & o.imm != 0) == ANY
}

/// The second operand is Rm plus `imm`, one of which is zero.
#[inline(always)]
fn on_comparison<W: Word, const CONDITION: u8>(cpu: &mut Cpu, o: &Operands) -> bool {
    let (a, b) = (cpu.read::<W>(o.n), W::truncate(cpu.x(o.m) | o.imm));
    let (difference, nzcv) = subtract(a, b);
    cpu.write(o.d, difference);
    cpu.nzcv.set(nzcv);
    holds_between(a, b, CONDITION)
}

/// `SUBS` with an immediate or a plain register, and the `B.cond` after it, as one action.
pub(crate) fn compare_and_branch(first: Fields<'_>, second: Fields<'_>) -> Option<Action> {
    if second.name() != "Bcc" {
        return None;
    }
    let imm = match first.name() {
        "SUBSWri" | "SUBSXri" => (first.immediate(0) << first.immediate(1)) as u64,
        "SUBSWrs" | "SUBSXrs" if first.bits(15, 10) == 0 => 0,
        _ => return None,
    };
    let (o, target) = (Operands { imm, ..first.registers() }, second.relative(second.immediate(1)));
    Some(with_type!(W = first.sf(), [u32, u64], {
        with_condition!(C = second.bits(3, 0), Action::branch(o, target, on_comparison::<W, C>))
    }))
}
