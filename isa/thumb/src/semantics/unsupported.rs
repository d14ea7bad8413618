//! Why an opcode stops the guest even on a CPU that has it.

use sim_core::family::{Families, Family};

use crate::decode::Opcode;

static UNSUPPORTED: Families<&str> = Families::new(&[&[&[Family {
    opcodes: "CDE_*",
    bind: "custom datapath instructions are the chip maker's own",
}]]]);

/// Why an opcode stops the guest even on a CPU that has it, if it does.
pub fn why_unsupported(opcode: Opcode) -> Option<&'static str> {
    UNSUPPORTED.find(opcode.name())
}
