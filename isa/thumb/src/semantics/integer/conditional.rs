//! Conditional selects, and what an IT block turns into one.

use std::hint::select_unpredictable;

use sim_core::exec::Frequent;
use sim_core::flags::condition::{EQ, NE};

use super::data::as_sum;
use super::registers;
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family, with_condition};

pub(super) const FAMILIES: &[Family] = &[family("t2CS{EL,INC,INV,NEG}", select)];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().compute(choose::<EQ>).compute(choose::<NE>)
}

/// A move, an addition or a subtraction in an IT block. Compilers make these of the branches that
/// are hardest to predict, so the host must not branch on them either.
pub(in crate::semantics) fn conditional(i: Fields<'_>, condition: u8) -> Option<Action> {
    let sum = as_sum(i)?;
    let o = Operands { a: sum.d, ..sum };
    Some(with_condition!(C = condition, Action::compute(o, choose::<C>)))
}

/// Rn + (Rm ^ `extra`) + `imm` if the condition holds, and otherwise Ra.
#[inline(always)]
fn choose<const CONDITION: u8>(cpu: &mut Cpu, o: &Operands) {
    let sum = cpu.r(o.n).wrapping_add(cpu.r(o.m) ^ o.extra).wrapping_add(o.imm);
    cpu.set_r(o.d, select_unpredictable(cpu.nzcv.holds(CONDITION), sum, cpu.r(o.a)));
}

fn select(i: Fields<'_>) -> Action {
    let Operands { d, n, m, .. } = registers(i);
    let o = match i.r(4) {
        14.. => Operands { d, n, ..Operands::NONE },
        _ => {
            let extra = i.bits(13, 13).wrapping_neg();
            Operands { d, a: n, m, imm: i.bits(12, 12), extra, ..Operands::NONE }
        }
    };
    with_condition!(C = i.r(4) ^ 1, Action::compute(o, choose::<C>))
}
