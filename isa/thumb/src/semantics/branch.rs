//! Branches, and low-overhead loops.

use sim_core::exec::{Accessor, Bus, Frequent, Transfer};
use sim_core::flags::condition::{EQ, HI, HS, LO, LS, NE};
use sim_core::word::{holds_between, subtract};

use super::integer::comparison;
use super::{Action, Family, Fields, family, with_condition, with_type};
use crate::cpu::{Cpu, LR, NO_TAIL, Operands, PC, ZERO};
use crate::{Mode, Trap};

pub(super) const FAMILIES: &[Family] = &[
    family("tB t2B", |i| Action::jump(target(i))),
    family("tBcc t2Bcc", |i| on_condition(condition(i), target(i))),
    family("tBL", |i| Action::call(linking(i), target(i), |cpu, o| cpu.set_r(LR, o.imm))),
    family("tBX", |i| reading_pc(i, [i.r(3)], exchange(i.r(3), by_register(i.r(3))))),
    family("tBLXr", call_register),
    family("tCB{,N}Z", compare_with_zero),
    family("t2TB{B,H}", table),
    // The decoder carries ITSTATE on to the instructions after it.
    family("t2IT", |_| Action::nothing()),
    // The manual lets a core ignore these hints, and Arm's own do.
    family("t2BF{i,ic,r,Li,Lr}", |_| Action::nothing()),
    family("t2DLS", |i| Action::compute(starting(i), start::<false>)),
    family("MVE_DLSTP_*", |i| Action::compute(starting(i), start::<true>)),
    family("t2WLS", start_while::<false>),
    family("MVE_WLSTP_*", start_while::<true>),
    family("t2LE", loop_end::<false>),
    family("t2LEUpdate", loop_end::<true>),
    family("MVE_LETP", |i| Action::branch(Operands::NONE, i.relative(-reach(i)), end_tail)),
    family("MVE_LCTP", |_| {
        Action::compute(Operands::NONE, |cpu, _| cpu.extension.set_ltpsize(NO_TAIL))
    }),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().branch(on_flags::<EQ>)
        .branch(on_flags::<NE>)
        .branch(on_comparison::<EQ>)
        .branch(on_comparison::<NE>)
        .branch(on_comparison::<HS>)
        .branch(on_comparison::<LO>)
        .branch(on_comparison::<HI>)
        .branch(on_comparison::<LS>)
        .branch(on_zero::<false>)
        .branch(on_zero::<true>)
        .branch(end_pass::<true>)
        .return_to(exchanged)
}

pub(super) fn tables() -> impl Frequent<Cpu> {
    ().access(look_up::<u8>()).access(look_up::<u16>()).jump(in_pc)
}

/// What an IT block makes of the commonest conditions, and the return that it often holds.
pub(super) fn guarded() -> impl Frequent<Cpu> {
    ().only_if(on_flags::<EQ>).only_if(on_flags::<NE>).return_to(exchanged)
}

pub(super) fn loop_control() -> impl Frequent<Cpu> {
    ().branch(end_pass::<true>).branch(end_tail)
}

/// Where `B` or `BL` goes.
fn target(i: Fields<'_>) -> u64 {
    let (s, j1, j2) = (i.bits(26, 26), i.bits(13, 13), i.bits(11, 11));
    let (halfwords, width) = match i.name() {
        "tB" => (i.bits(10, 0), 11),
        "tBcc" => (i.bits(7, 0), 8),
        "t2Bcc" => (s << 19 | j2 << 18 | j1 << 17 | i.bits(21, 16) << 11 | i.bits(10, 0), 20),
        _ => {
            let top = s << 2 | (j1 ^ s ^ 1) << 1 | j2 ^ s ^ 1;
            (top << 21 | i.bits(25, 16) << 11 | i.bits(10, 0), 24)
        }
    };
    i.relative((halfwords << (32 - width)) as i32 >> (31 - width))
}

fn condition(i: Fields<'_>) -> u8 {
    i.r(if i.is_wide() { 22 } else { 8 })
}

fn on_condition(condition: u8, target: u64) -> Action {
    with_condition!(C = condition, Action::branch(Operands::NONE, target, on_flags::<C>))
}

#[inline(always)]
pub(super) fn on_flags<const CONDITION: u8>(cpu: &mut Cpu, _: &Operands) -> bool {
    cpu.nzcv.holds(CONDITION)
}

/// `B` in an IT block is a conditional branch like any other.
pub(super) fn conditional(i: Fields<'_>, condition: u8) -> Option<Action> {
    matches!(i.name(), "tB" | "t2B").then(|| on_condition(condition, target(i)))
}

/// `CMP` or `SUBS` of an immediate or a plain register, and the `B` after it, as one action.
pub(crate) fn compare_and_branch(first: Fields<'_>, second: Fields<'_>) -> Option<Action> {
    if !matches!(second.name(), "tBcc" | "t2Bcc") || first.mode.in_it_block() {
        return None;
    }
    let o = comparison(first)?;
    Some(with_condition!(
        C = condition(second),
        Action::branch(o, target(second), on_comparison::<C>)
    ))
}

#[inline(always)]
fn on_comparison<const CONDITION: u8>(cpu: &mut Cpu, o: &Operands) -> bool {
    let (a, b) = (cpu.r(o.n), cpu.r(o.m) | o.imm);
    let (difference, nzcv) = subtract(a, b);
    cpu.set_r(o.d, difference);
    cpu.nzcv.set(nzcv);
    holds_between(a, b, CONDITION)
}

fn linking(i: Fields<'_>) -> Operands {
    Operands { imm: i.next() | 1, ..Operands::NONE }
}

/// A branch to LR is taken for a return.
pub(super) fn by_register(m: u8) -> Transfer {
    if m == LR { Transfer::Return } else { Transfer::Jump }
}

/// `action`, with the PC's slot filled in first if it is among the `sources`.
pub(super) fn reading_pc<const N: usize>(
    i: Fields<'_>,
    sources: [u8; N],
    action: Action,
) -> Action {
    if !sources.contains(&PC) {
        return action;
    }
    let o = Operands { imm: i.pc(), ..Operands::NONE };
    Action::compute(o, |cpu, o| cpu.set_r(PC, o.imm)).then(action)
}

/// The manual's `BXWritePC` of a register. Bit 0 becomes EPSR.T.
pub(super) fn exchange(m: u8, transfer: Transfer) -> Action {
    let o = Operands { m, ..Operands::NONE };
    Action::indirect(o, transfer, exchanged)
}

#[inline(always)]
fn exchanged(cpu: &mut Cpu, o: &Operands) -> u64 {
    cpu.mode.at(cpu.r(o.m) ^ 1)
}

/// The manual's `BranchWritePC` of the PC's slot.
pub(super) fn follow_pc(transfer: Transfer) -> Action {
    Action::indirect(Operands::NONE, transfer, in_pc)
}

#[inline(always)]
fn in_pc(cpu: &mut Cpu, _: &Operands) -> u64 {
    cpu.mode.at(cpu.r(PC) & !1)
}

pub(super) fn call_register(i: Fields<'_>) -> Action {
    let call = Action::indirect(Operands { m: i.r(3), ..linking(i) }, Transfer::Call, |cpu, o| {
        let target = cpu.r(o.m);
        cpu.set_r(LR, o.imm);
        cpu.mode.at(target ^ 1)
    });
    reading_pc(i, [i.r(3)], call)
}

fn compare_with_zero(i: Fields<'_>) -> Action {
    let o = Operands { n: i.low(0), ..Operands::NONE };
    let target = i.relative((i.bits(9, 9) << 6 | i.bits(7, 3) << 1) as i32);
    match i.bit(11) {
        true => Action::branch(o, target, on_zero::<false>),
        false => Action::branch(o, target, on_zero::<true>),
    }
}

#[inline(always)]
fn on_zero<const IS_ZERO: bool>(cpu: &mut Cpu, o: &Operands) -> bool {
    (cpu.r(o.n) == 0) == IS_ZERO
}

fn look_up<T: bytemuck::Pod + Into<u32>>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let offset = cpu.r(o.m).wrapping_mul(size_of::<T>() as u32);
        let halfwords: T = bus.read((cpu.r(o.n) | o.imm).wrapping_add(offset).into())?;
        cpu.set_r(PC, o.extra.wrapping_add(2 * halfwords.into()));
        Ok(())
    }
}

fn table(i: Fields<'_>) -> Action {
    let (n, imm) = if i.r(16) == PC { (ZERO, i.pc()) } else { (i.r(16), 0) };
    let o = Operands { n, m: i.r(0), imm, extra: i.pc(), ..Operands::NONE };
    with_type!(T = i.bits(4, 4), [u8, u16], Action::access(o, look_up::<T>()))
        .then(follow_pc(Transfer::Jump))
}

/// How far a loop instruction branches.
fn reach(i: Fields<'_>) -> i32 {
    (i.bits(10, 1) << 2 | i.bits(11, 11) << 1) as i32
}

fn starting(i: Fields<'_>) -> Operands {
    Operands { n: i.r(16), shift: i.bits(21, 20) as u8, ..Operands::NONE }
}

#[inline(always)]
fn start<const TAIL: bool>(cpu: &mut Cpu, o: &Operands) {
    cpu.set_r(LR, cpu.r(o.n));
    if TAIL {
        cpu.extension.set_ltpsize(o.shift);
    }
}

fn start_while<const TAIL: bool>(i: Fields<'_>) -> Action {
    Action::branch(starting(i), i.relative(reach(i)), |cpu, o| {
        let is_empty = cpu.r(o.n) == 0;
        if !is_empty {
            start::<TAIL>(cpu, o);
        }
        is_empty
    })
}

/// `LE`, which counts LR down if `COUNTED`. It faults under tail predication, which is tested
/// again only when the loop ends. Without a floating-point context LTPSIZE reads as 4.
fn loop_end<const COUNTED: bool>(i: Fields<'_>) -> Action {
    let o = Operands { mode: if i.mode.has(Mode::FLOAT_READY) { 7 } else { 0 }, ..Operands::NONE };
    let branch = Action::branch(o, i.relative(-reach(i)), end_pass::<COUNTED>);
    branch.then(Action::exception_if(o, Trap::InvalidState, has_tail))
}

#[inline(always)]
fn has_tail(cpu: &mut Cpu, o: &Operands) -> bool {
    cpu.extension.ltpsize() & o.mode != NO_TAIL & o.mode
}

#[inline(always)]
fn end_pass<const COUNTED: bool>(cpu: &mut Cpu, o: &Operands) -> bool {
    let goes_on = !has_tail(cpu, o) && (!COUNTED || cpu.r(LR) > 1);
    if goes_on && COUNTED {
        cpu.set_r(LR, cpu.r(LR) - 1);
    }
    goes_on
}

#[inline(always)]
fn end_tail(cpu: &mut Cpu, _: &Operands) -> bool {
    let elements = cpu.extension.elements();
    let goes_on = cpu.r(LR) > elements;
    if goes_on {
        cpu.set_r(LR, cpu.r(LR) - elements);
    } else {
        cpu.extension.set_ltpsize(NO_TAIL);
    }
    goes_on
}
