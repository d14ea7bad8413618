//! The disassembler: LLVM's syntax, as `llvm-objdump -d` prints it.
//!
//! The templates are in `tables/`. Their holes call the functions of this module's `operands`, and
//! `##` marks the operand that can be extended.

mod listing;
mod operands;
#[cfg(test)]
mod tests;

mod table {
    use super::operands::*;
    use crate::decode::Member as Instruction;
    use crate::decode::names::*;

    include!(concat!(env!("OUT_DIR"), "/syntax.rs"));
}

use crate::decode::names::VALUE_NAMES;
use crate::decode::{Member, VTMP};
pub use listing::{Entry, Listing, packet_text};
use sim_table::{FeatureSet, Line};

/// The text of a member of the packet at `address`. Branch targets are absolute addresses.
pub fn text(member: &Member, address: u64) -> String {
    let text = render(member, address).text.replace(&format!("v{VTMP}.new"), "vtmp.new");
    if member.extender.is_some() { text } else { text.replace("##", "#") }
}

/// The address that a member of the packet at `address` branches to, or starts a loop at.
pub fn target(member: &Member, address: u64) -> Option<u64> {
    render(member, address).target
}

fn render(member: &Member, address: u64) -> Line {
    let (row, word, features) =
        (member.opcode().index(), member.instruction.word, FeatureSet::default());
    let template =
        table::SYNTAX.template(row, word, &features, |number| table::holds(number, *member));
    Line { last_address: u32::MAX.into(), ..Line::new(address, &VALUE_NAMES, features) }
        .print(template, |hole, line| table::fill(hole, *member, line))
}
