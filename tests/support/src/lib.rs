//! What tests and benchmarks share: ways to run `sim` and other tools, and random cases and
//! programs, of which a seed always gives the same ones.

pub mod binary;
pub mod cases;
pub mod commands;
pub mod llvm_mc;
pub mod programs;
pub mod random;
pub mod timed_hexagon;
pub mod timed_thumb;
mod values;

use std::path::{Path, PathBuf};

use fastrand::Rng;
use sim_aarch64::decode::{Instruction, Opcode, decode};
use sim_aarch64::timing::{MODELS, Processor};

/// QEMU 10, from the project's root, where `tests/oracle/hexagon-tools` puts it.
pub const QEMU_HEXAGON: &str = "target/hexagon-tools/qemu-hexagon";

/// A file of the project, by its path from the root.
pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A built-in CPU model.
pub fn processor(name: &str) -> Processor {
    Processor::built_in(
        *MODELS.iter().find(|model| model.name == name).expect("there is such a model"),
    )
}

/// FNV-1a, which will not change under recorded results.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The word as an instruction, if it is one of `opcode`.
fn instruction_of(opcode: Opcode, word: u32) -> Option<Instruction> {
    decode(word).filter(|instruction| instruction.opcode == opcode)
}

fn random_word(opcode: Opcode, rng: &mut Rng) -> u32 {
    opcode.value() | random_fields(rng) & !opcode.mask()
}

/// Random bits, now and then mostly zeros or ones.
fn random_fields(rng: &mut Rng) -> u32 {
    let [a, b] = [rng.u32(..), rng.u32(..)];
    [a, a, a, a & b, a | b][rng.usize(..5)]
}
