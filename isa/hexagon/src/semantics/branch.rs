//! Jumps, calls and hardware loops.

use sim_core::exec::{Frequent, Transfer};

use super::integer::compare::{ABOVE, EQUAL, GREATER, SHARES_A_BIT, compare_words, set_predicate};
use super::{Action, Family, Fields, family, with_constant};
use crate::cpu::{Cpu, LC0, LC1, LR, Operands, P0, SA0, SA1, SINK, ZERO};

/// What instructions do before their packet branches. Returns have theirs among the loads.
pub(super) const EFFECTS: &[Family] = &[
    family("J4_*p{0,1}_jump_*", |i| {
        let (test, o) = comparison(i).expect("a compound compares");
        with_constant!(TEST: u8 = test, [0, 1, 2; 3], Action::compute(o, set_predicate::<TEST>))
    }),
    family("J4_jumpset{i,r}", |i| {
        let o = if i.has("seti") { i.operands() } else { Operands { imm: 0, ..i.operands() } };
        Action::compute(o, |cpu, o| cpu.set_r(o.d, cpu.r(o.s) | o.imm))
    }),
    family("J2_loop0{i,r}", |i| start_loop(i, 0)),
    family("J2_ploop1s{i,r}", |i| start_loop(i, 1)),
    family("J2_ploop2s{i,r}", |i| start_loop(i, 2)),
    family("J2_ploop3s{i,r}", |i| start_loop(i, 3)),
    family("J2_loop1{i,r}", |i| {
        Action::compute(looping(i), |cpu, o| {
            cpu.set_r(SA1, o.imm);
            cpu.set_r(LC1, cpu.r(o.s) | o.extra);
        })
    }),
];

pub(super) const TRANSFERS: &[Family] = &[
    family("J2_jump J4_jumpset{i,r}", |i| Action::jump(target(i))),
    family("J2_jump{t,f}{,new}{,pt} J4_*p{0,1}_jump_*", |i| {
        Action::branch(i.guard(), target(i), on_predicate)
    }),
    family("J4_*_jumpnv_*", |i| {
        let (test, o) = comparison(i).expect("a new-value jump compares");
        jump_on(test, Operands { d: SINK, sense: i.has("_t_").into(), ..o }, target(i))
    }),
    // The names of the first two are the wrong way round.
    family("J2_jumprz{,pt}", |i| against_zero(i, EQUAL, 0, false)),
    family("J2_jumprnz{,pt}", |i| against_zero(i, EQUAL, 0, true)),
    family("J2_jumprgtez{,pt}", |i| against_zero(i, GREATER, u32::MAX, true)),
    family("J2_jumprltez{,pt}", |i| against_zero(i, GREATER, 0, false)),
    family("J2_call{,t,f}", |i| {
        let o = Operands { imm: i.next, ..Operands::NONE };
        guarded(i, Action::call(o, target(i), |cpu, o| cpu.set_r(LR, o.imm)))
    }),
    family("J2_callr{,t,f,h}", |i| {
        let call = |cpu: &mut Cpu, o: &Operands| {
            let target = cpu.r(o.s);
            cpu.set_r(LR, o.imm);
            target.into()
        };
        guarded(i, Action::indirect(Operands { imm: i.next, ..i.operands() }, Transfer::Call, call))
    }),
    family("J2_jumpr{,h} J2_jumpr{t,f}{,new}{,pt}", |i| to_register(i, i.operands().s)),
    family("SL2_jumpr31*", |i| to_register(i, i.source(LR))),
    family("SL2_return*", |i| to_register(i, LR)),
    family("L4_return*", |i| guarded(i, indirect(i.operands().d ^ 1, Transfer::Return))),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().branch(on_predicate)
        .branch(on_comparison::<EQUAL>)
        .branch(on_comparison::<GREATER>)
        .branch(on_comparison::<ABOVE>)
        .repeat(end_inner)
        .only_if(on_predicate)
        .jump(in_register)
        .return_to(in_register)
}

#[inline(always)]
fn on_predicate(cpu: &mut Cpu, o: &Operands) -> bool {
    cpu.holds(o)
}

/// The last operand is always the offset.
fn target(i: Fields<'_>) -> u64 {
    let member = i.usage.member;
    let offset = member.operand(member.instruction.opcode.operands().len() - 1);
    i.address.wrapping_add(offset as u32).into()
}

fn guarded(i: Fields<'_>, action: Action) -> Action {
    if i.usage.guard.is_none() {
        return action;
    }
    Action::only_if(i.guard(), on_predicate).then(action).then(Action::end_if())
}

fn indirect(s: u8, transfer: Transfer) -> Action {
    Action::indirect(Operands { s, ..Operands::NONE }, transfer, in_register)
}

#[inline(always)]
fn in_register(cpu: &mut Cpu, o: &Operands) -> u64 {
    cpu.r(o.s).into()
}

fn to_register(i: Fields<'_>, s: u8) -> Action {
    let is_link = s == LR || s == i.source(LR);
    guarded(i, indirect(s, if is_link { Transfer::Return } else { Transfer::Jump }))
}

/// The test and the operands of a compound, a new-value jump, or a plain compare of words.
fn comparison(i: Fields<'_>) -> Option<(u8, Operands)> {
    let mut parts = i.name().split('_');
    let (class, kind) = (parts.next()?, parts.next()?);
    let mut o = i.operands();
    if i.usage.member.instruction.opcode.operands().first()?.is_def() {
        (class == "C2").then_some(())?;
    } else {
        o.d = i.result(i.usage.guard.map_or(P0, |guard| guard.predicate));
    }
    let with_constant = |imm: u32| Operands { t: ZERO, imm, ..o };
    Some(match kind {
        "cmpeq" => (EQUAL, Operands { imm: 0, ..o }),
        "cmpgt" => (GREATER, Operands { imm: 0, ..o }),
        "cmpgtu" => (ABOVE, Operands { imm: 0, ..o }),
        // Their syntax has the operands the other way round already.
        "cmplt" => (GREATER, Operands { imm: 0, ..o }),
        "cmpltu" => (ABOVE, Operands { imm: 0, ..o }),
        "cmpeqi" => (EQUAL, o),
        "cmpgti" => (GREATER, o),
        "cmpgtui" => (ABOVE, o),
        "cmpeqn1" => (EQUAL, with_constant(u32::MAX)),
        "cmpgtn1" => (GREATER, with_constant(u32::MAX)),
        "tstbit0" => (SHARES_A_BIT, with_constant(1)),
        _ => return None,
    })
}

fn jump_on(test: u8, o: Operands, target: u64) -> Action {
    with_constant!(TEST: u8 = test, [0, 1, 2; 3], Action::branch(o, target, on_comparison::<TEST>))
}

/// Compares into the predicate `d`, and says whether the outcome is `sense`.
#[inline(always)]
fn on_comparison<const TEST: u8>(cpu: &mut Cpu, o: &Operands) -> bool {
    let holds = compare_words::<TEST>(cpu, o);
    cpu.set_predicate(o.d, holds);
    u8::from(holds) == o.sense
}

fn against_zero(i: Fields<'_>, test: u8, imm: u32, sense: bool) -> Action {
    jump_on(test, Operands { imm, sense: sense.into(), ..i.operands() }, target(i))
}

/// A compare and the jump on its result, as one action. The two may be one compound.
pub(crate) fn compare_and_jump(compare: Fields<'_>, jump: Fields<'_>) -> Option<Action> {
    let guard = jump.usage.guard.filter(|guard| guard.is_new)?;
    let is_direct = jump.has("_jump_") || (jump.has("J2_jump") && !jump.has("jumpr"));
    let (test, o) = comparison(compare).filter(|(_, o)| is_direct && o.d == guard.predicate)?;
    Some(jump_on(test, Operands { sense: guard.sense.into(), ..o }, target(jump)))
}

/// `imm` is the loop's start, and the count is Rs or `extra`.
fn looping(i: Fields<'_>) -> Operands {
    let o = i.operands();
    Operands { imm: i.address.wrapping_add(o.imm), ..o }
}

/// Starts loop 0. If it has `stages`, P3 is clear until so many passes have filled its pipeline.
fn start_loop(i: Fields<'_>, stages: u8) -> Action {
    let d = if stages == 0 { SINK } else { i.result(P0 + 3) };
    Action::compute(Operands { d, u: stages, ..looping(i) }, |cpu, o| {
        cpu.set_r(SA0, o.imm);
        cpu.set_r(LC0, cpu.r(o.s) | o.extra);
        cpu.set_r(o.d, 0);
        cpu.status.loop_config = o.u;
    })
}

#[inline(always)]
fn count_down(cpu: &mut Cpu, count: u8, start: u8) -> Option<u64> {
    (cpu.r(count) > 1).then(|| {
        cpu.set_r(count, cpu.r(count) - 1);
        cpu.r(start).into()
    })
}

#[inline(always)]
fn end_inner(cpu: &mut Cpu, _: &Operands) -> Option<u64> {
    if cpu.status.loop_config != 0 {
        cpu.status.loop_config -= 1;
        if cpu.status.loop_config == 0 {
            cpu.set_predicate(P0 + 3, true);
        }
    }
    count_down(cpu, LC0, SA0)
}

/// The end of a packet that is the last of the inner loop, of the outer, or of both.
pub(crate) fn end_loops(ends: [bool; 2]) -> Option<Action> {
    let o = Operands::NONE;
    Some(match ends {
        [false, false] => return None,
        [true, false] => Action::repeat(o, end_inner),
        [false, true] => Action::repeat(o, |cpu, _| count_down(cpu, LC1, SA1)),
        [true, true] => {
            Action::repeat(o, |cpu, o| end_inner(cpu, o).or_else(|| count_down(cpu, LC1, SA1)))
        }
    })
}
