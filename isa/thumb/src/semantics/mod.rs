//! What instructions do, in files named for the manual's instruction groups.
//!
//! Each file has a table of [`Family`]s. A family names its opcodes, and has a function that runs
//! once, when an instruction is decoded: it reads the fields, and picks the semantics that fit
//! them. The IT condition and the manual's `ExecuteFPCheck` are added here, so no family has them.
//! Semantics never mention cycles.

mod branch;
mod fields;
mod float;
mod frequent;
mod integer;
mod load_store;
mod mve;
mod security;
mod stack;
mod system;
mod unsupported;

pub(crate) use branch::compare_and_branch;
pub(crate) use fields::Fields;
pub(crate) use frequent::PAIRS;
use sim_core::family::{self, Families};
pub(crate) use sim_core::{with_condition, with_constant, with_type};
pub use unsupported::why_unsupported;

use crate::cpu::{Cpu, Operands};
use crate::decode::Opcode;
use crate::{Mode, Trap};

/// An instruction's semantics, bound to its operands.
pub(crate) type Action = sim_core::exec::Action<Cpu>;

/// Picks the semantics for one instruction.
pub(crate) type Bind = fn(Fields<'_>) -> Action;

type Family = family::Family<Bind>;

const fn family(opcodes: &'static str, bind: Bind) -> Family {
    Family { opcodes, bind }
}

/// The tables of each folder.
static FAMILIES: Families<Bind> = Families::new(&[
    integer::GROUPS,
    load_store::GROUPS,
    float::GROUPS,
    mve::GROUPS,
    &[branch::FAMILIES, security::FAMILIES, system::FAMILIES],
]);

/// Finds an opcode's family. It searches, so keep the answer.
pub(crate) fn binder(opcode: Opcode) -> Option<Bind> {
    FAMILIES.find(opcode.name()).filter(|_| why_unsupported(opcode).is_none())
}

/// The whole of an instruction whose family is `bind`.
pub(crate) fn action(i: Fields<'_>, bind: Bind) -> Action {
    let unconditional = || match needs_float_context(i.name()) && !i.mode.has(Mode::FLOAT_READY) {
        true => Action::exception(Trap::FloatNotReady),
        false => bind(i),
    };
    match i.mode.condition() {
        Some(condition) if i.name() != "tBKPT" => branch::conditional(i, condition)
            .or_else(|| integer::conditional(i, condition))
            .unwrap_or_else(|| only_if(condition).then(unconditional())),
        _ => unconditional(),
    }
}

/// Makes the steps after it depend on a condition code.
pub(crate) fn only_if(condition: u8) -> Action {
    with_condition!(C = condition, Action::only_if(Operands::NONE, branch::on_flags::<C>))
}

/// Whether an opcode starts with `ExecuteFPCheck`. Those that save or clear the context for the
/// security extension make their own tests.
fn needs_float_context(name: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    starts(&["V", "F", "MVE_V", "MVE_DLSTP", "MVE_WLSTP", "MVE_LETP", "MVE_LCTP"])
        && !starts(&["VLLDM", "VLSTM", "VSCCLRM"])
        && !name.contains("FPCXTNS")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_is_bound_once_or_listed_as_unsupported() {
        let supported = Opcode::all().filter(|&opcode| why_unsupported(opcode).is_none());
        let names: Vec<_> = supported.map(Opcode::name).collect();
        assert_eq!(FAMILIES.faults(&names), [""; 0]);
    }
}
