//! Each decoder with its disassembler. The first byte of an input chooses the CPU.

use std::sync::LazyLock;

use sim_amdgpu::{Gpu, Target, WaveSize, decode};
use sim_iss::{Cpu, Disassembler};

use crate::sandbox::cpus;

/// Addresses wrap, and a branch may lead past either end.
const ADDRESSES: [u64; 3] = [0, 0xffff_fff0, u64::MAX - 15];

/// Every byte must be in one line.
fn list(cpu: Option<&Cpu>, choice: u8, code: &[u8]) {
    let (address, mut size) = (ADDRESSES[usize::from(choice >> 4) % ADDRESSES.len()], 0);
    for line in Disassembler::new(cpu).lines(code, address) {
        assert!(line.opcode.is_none() || !line.text.is_empty(), "{line:?}");
        size += line.size;
    }
    assert_eq!(size, code.len());
}

fn list_on(cpus: &[Cpu], input: &[u8]) {
    if let [choice, code @ ..] = input {
        list(Some(&cpus[usize::from(choice & 15) % cpus.len()]), *choice, code);
    }
}

pub fn aarch64(input: &[u8]) {
    if let [choice, code @ ..] = input {
        list(None, *choice, code);
    }
}

pub fn thumb(input: &[u8]) {
    static CPUS: LazyLock<Vec<Cpu>> =
        LazyLock::new(|| cpus(&["cortex-m85", "cortex-m33", "cortex-m7", "cortex-m0"]));
    list_on(&CPUS, input);
}

pub fn hexagon(input: &[u8]) {
    static CPUS: LazyLock<Vec<Cpu>> = LazyLock::new(|| cpus(&["hexagonv81+audio", "hexagonv60"]));
    list_on(&CPUS, input);
}

/// An instruction may start at any word.
pub fn amdgpu(input: &[u8]) {
    let [choice, code @ ..] = input else { return };
    let usual = Target::new(Gpu::all().nth(usize::from(choice / 2) % Gpu::all().count()).unwrap());
    let target =
        usual.with_wave_size(WaveSize::Wave64).filter(|_| choice % 2 == 1).unwrap_or(usual);
    for rest in (0..code.len()).step_by(4).map(|start| &code[start..]) {
        if let Some(instruction) = decode(rest, target) {
            assert!((4..=rest.len()).contains(&instruction.size()));
            assert!(!instruction.to_string().is_empty());
            _ = (instruction.why_reserved(), instruction.branch_target(u64::MAX));
        }
    }
}
