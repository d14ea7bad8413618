//! What instructions do, in files named for the manual's instruction classes.
//!
//! Each file has a table of [`Family`]s. A family names its opcodes, and has a function that runs
//! once, when a packet is decoded, and picks the semantics. Those are written as if the instruction
//! were alone: they read all their sources, and then write their results, through the slots that
//! [`Fields`] gives. A predicated one tests [`Cpu::holds`] itself. Semantics never mention cycles.

#[cfg(test)]
mod alone;
pub(crate) mod branch;
pub(crate) mod control;
mod fields;
mod float;
mod frequent;
mod hvx;
mod hvx_float;
mod integer;
mod load_store;
mod system;
mod unsupported;

pub(crate) use fields::Fields;
pub(crate) use frequent::PAIRS;
pub(crate) use integer::copy;
use sim_core::family::{self, Families};
pub(crate) use sim_core::{with_constant, with_type};
pub(crate) use system::is_privileged;
pub use unsupported::why_unsupported;

use crate::cpu::Cpu;
use crate::decode::Opcode;

/// An instruction's semantics, bound to its operands.
pub(crate) type Action = sim_core::exec::Action<Cpu>;

/// Picks the semantics for one instruction.
pub(crate) type Bind = fn(Fields<'_>) -> Action;

type Family = family::Family<Bind>;

const fn family(opcodes: &'static str, bind: Bind) -> Family {
    Family { opcodes, bind }
}

/// What instructions do other than branch: the tables of each folder.
static FAMILIES: Families<Bind> = Families::new(&[
    integer::GROUPS,
    float::GROUPS,
    hvx::GROUPS,
    hvx_float::GROUPS,
    load_store::GROUPS,
    &[branch::EFFECTS, control::FAMILIES, system::FAMILIES],
]);

/// Where they branch, which comes last in a packet.
static TRANSFERS: Families<Bind> = Families::new(&[&[branch::TRANSFERS]]);

/// An opcode's families. A compound has both.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub effect: Option<Bind>,
    pub transfer: Option<Bind>,
}

/// Finds an opcode's families. It searches, so keep the answer.
pub(crate) fn binding(opcode: Opcode) -> Option<Binding> {
    let (effect, transfer) = (FAMILIES.find(opcode.name()), TRANSFERS.find(opcode.name()));
    let is_bound = effect.or(transfer).is_some() && why_unsupported(opcode).is_none();
    is_bound.then_some(Binding { effect, transfer })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_user_opcode_is_bound_once_or_listed_as_unsupported() {
        // An extender is part of the member after it.
        let is_runnable = |&opcode: &Opcode| {
            opcode.name() != "A4_ext" && !is_privileged(opcode) && why_unsupported(opcode).is_none()
        };
        let names = Opcode::all().filter(is_runnable).map(Opcode::name);
        let (transfers, others): (Vec<_>, Vec<_>) =
            names.partition(|name| TRANSFERS.find(name).is_some());
        assert_eq!(TRANSFERS.faults(&transfers), [""; 0]);
        let compounds = transfers.into_iter().filter(|name| FAMILIES.find(name).is_some());
        assert_eq!(FAMILIES.faults(&compounds.chain(others).collect::<Vec<_>>()), [""; 0]);
    }
}
