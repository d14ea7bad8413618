//! What instructions do, in files named for the manual's instruction groups.
//!
//! Each file has a table of [`Family`]s. A family names its opcodes, and has a function that runs
//! once, when an instruction is decoded: it reads the fields, and picks the semantics that fit
//! them. Those run every time, so all that can be settled beforehand should be. Semantics never
//! mention cycles.

mod authentication;
mod branch;
mod crypto;
mod fields;
mod float;
mod frequent;
mod integer;
mod load_store;
mod simd;
mod sve;
mod system;
mod unsupported;
mod word;

pub(crate) use branch::compare_and_branch;
pub(crate) use crypto::aes_round;
pub(crate) use fields::Fields;
pub(crate) use frequent::PAIRS;
use sim_core::family::{self, Families};
pub(crate) use sim_core::{with_condition, with_constant, with_type};
pub(crate) use sve::clearing_upper_bits;
pub(crate) use system::accesses_flags;
pub(crate) use unsupported::implemented_features;
pub use unsupported::why_unsupported;

use crate::cpu::{Cpu, Operands};
use crate::decode::Opcode;

/// An instruction's semantics, bound to its operands.
pub(crate) type Action = sim_core::exec::Action<Cpu>;

/// What [`Action::compute`] takes.
trait Semantics: Fn(&mut Cpu, &Operands) + Copy {}

impl<F: Fn(&mut Cpu, &Operands) + Copy> Semantics for F {}

/// Picks the semantics for one instruction.
pub(crate) type Bind = fn(Fields<'_>) -> Action;

type Family = family::Family<Bind>;

const fn family(opcodes: &'static str, bind: Bind) -> Family {
    Family { opcodes, bind }
}

/// The tables of each folder.
static FAMILIES: Families<Bind> = Families::new(&[
    integer::GROUPS,
    float::GROUPS,
    load_store::GROUPS,
    simd::GROUPS,
    sve::GROUPS,
    &[authentication::FAMILIES, branch::FAMILIES, crypto::FAMILIES, system::FAMILIES],
]);

/// Finds an opcode's family. It searches, so keep the answer.
pub(crate) fn binder(opcode: Opcode) -> Option<Bind> {
    FAMILIES.find(opcode.name()).filter(|_| why_unsupported(opcode).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_is_bound_once_or_listed_as_unsupported() {
        let supported = Opcode::all().filter(|&opcode| why_unsupported(opcode).is_none());
        assert_eq!(FAMILIES.faults(&supported.map(Opcode::name).collect::<Vec<_>>()), [""; 0]);
    }
}
