//! Stack frames. The saved LR is scrambled with FRAMEKEY, which is in `t`.

use sim_core::exec::{Accessor, Bus};
use sim_core::memory::Access;

use super::{read, write};
use crate::cpu::{Cpu, FP, FRAMEKEY, FRAMELIMIT, LR, Operands, SP};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("S2_allocframe", |i| enter(i, i.operands())),
    family("SS2_allocframe", |i| enter(i, Operands { d: SP, x: i.source(SP), ..i.operands() })),
    family("L2_deallocframe L4_return*", |i| leave(i, i.operands())),
    family("SL2_deallocframe SL2_return*", |i| {
        leave(i, Operands { d: FP, s: i.source(FP), ..i.guard() })
    }),
];

fn enter(i: Fields<'_>, o: Operands) -> Action {
    fn run() -> impl Accessor<Cpu> {
        #[inline(always)]
        |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
            let frame = cpu.r(o.x).wrapping_sub(8);
            let sp = frame.wrapping_sub(o.imm);
            if sp < cpu.r(o.e) {
                return Err(bus.forbid(sp.into(), Access::Write));
            }
            write(bus, frame, u64::from(cpu.r(o.u) ^ cpu.r(o.t)) << 32 | u64::from(cpu.r(o.s)))?;
            cpu.set_r(FP, frame);
            cpu.set_r(o.d, sp);
            Ok(())
        }
    }

    let [s, t, u, e] = [FP, FRAMEKEY, LR, FRAMELIMIT].map(|slot| i.source(slot));
    Action::access(Operands { s, t, u, e, ..o }, run())
}

fn leave(i: Fields<'_>, o: Operands) -> Action {
    fn run() -> impl Accessor<Cpu> {
        #[inline(always)]
        |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
            if cpu.holds(o) {
                let frame = cpu.r(o.s);
                let saved: u64 = read(bus, frame)?;
                cpu.set_pair(o.d, saved ^ u64::from(cpu.r(o.t)) << 32);
                cpu.set_r(SP, frame.wrapping_add(8));
            }
            Ok(())
        }
    }

    Action::access(Operands { t: i.source(FRAMEKEY), ..o }, run())
}
