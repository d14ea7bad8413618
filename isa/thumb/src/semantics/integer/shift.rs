//! Shifts by a register. One by a constant is a move of a shifted operand.

use std::hint::select_unpredictable;

use super::operand::{ROR, shift_c};
use super::{registers, set_logical_flags};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Action, Family, Fields, family, with_constant};

pub(super) const FAMILIES: &[Family] =
    &[family("{t,t2}{LSL,LSR,ASR}rr tROR t2RORrr", shift_by_register)];

fn shift_by_register(i: Fields<'_>) -> Action {
    #[inline(always)]
    fn run<const KIND: u8, const FLAGS: bool>(cpu: &mut Cpu, o: &Operands) {
        let amount = cpu.r(o.m) as u8;
        let (result, carry) =
            shift_c(cpu.r(o.n), KIND, if KIND == ROR { amount } else { amount.min(33) });
        cpu.set_r(o.d, result);
        if FLAGS {
            set_logical_flags(
                cpu,
                result,
                Some(select_unpredictable(amount == 0, cpu.nzcv.c, carry)),
            );
        }
    }

    let (o, kind, sets_flags) = if i.is_wide() {
        (registers(i), i.bits(22, 21), i.bit(20))
    } else {
        let o = Operands { d: i.low(0), n: i.low(0), m: i.low(3), ..Operands::NONE };
        (o, i.bits(9, 6) - 2, !i.mode.in_it_block())
    };
    with_constant!(KIND: u8 = kind, [0, 1, 2; 3], match sets_flags {
        true => Action::compute(o, run::<KIND, true>),
        false => Action::compute(o, run::<KIND, false>),
    })
}
