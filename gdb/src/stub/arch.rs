//! The ISA is known only at run time, so to gdbstub every address has 64 bits and registers are
//! bytes.

use std::num::NonZeroUsize;

use gdbstub::arch::{Arch, RegId, Registers};

pub(crate) enum AnyArch {}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bytes(pub Vec<u8>);

#[derive(Debug)]
pub(crate) struct Number(pub usize);

impl Arch for AnyArch {
    type Usize = u64;
    type Registers = Bytes;
    type BreakpointKind = usize;
    type RegId = Number;
}

impl Registers for Bytes {
    type ProgramCounter = u64;

    /// gdbstub asks only for tracepoints, which are not offered.
    fn pc(&self) -> u64 {
        0
    }

    fn gdb_serialize(&self, write: impl FnMut(Option<u8>)) {
        self.0.iter().copied().map(Some).for_each(write);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.0 = bytes.to_vec();
        Ok(())
    }
}

impl RegId for Number {
    fn from_raw_id(number: usize) -> Option<(Self, Option<NonZeroUsize>)> {
        Some((Self(number), None))
    }
}
