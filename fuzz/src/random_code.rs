//! Any code, in a guest from `fuzz/guests` that skips each instruction that faults. The first byte
//! of an input chooses the CPU.

use std::fs;
use std::ops::Range;
use std::sync::LazyLock;

use sim_iss::Cpu;
use sim_loader::Elf;

use crate::sandbox::{cpus, file_of, finish, isolated, project_file};

/// A program with room for code at its symbol `code`.
pub struct Guest {
    file: Vec<u8>,
    room: Range<usize>,
}

impl Guest {
    /// The one for an instruction set.
    pub fn open(name: &str) -> Self {
        let path = project_file(&format!("fuzz/guests/{name}.elf"));
        let elf = Elf::open(&path).unwrap();
        let code = elf.symbols().named("code").next().unwrap();
        let segment = elf.segments().iter().find(|it| it.range().contains(&code.address)).unwrap();
        let start = (segment.offset + code.address - segment.address) as usize;
        Self { file: fs::read(&path).unwrap(), room: start..start + code.size as usize }
    }

    /// Its file, with the room filled by copies of `code`.
    pub fn with_code(&self, code: &[u8]) -> Vec<u8> {
        let mut program = self.file.clone();
        for (place, &byte) in program[self.room.clone()].iter_mut().zip(code.iter().cycle()) {
            *place = byte;
        }
        program
    }
}

fn run((guest, cpus): &(Guest, Vec<Cpu>), input: &[u8]) {
    let [choice, code @ ..] = input else { return };
    let (file, cpu) = (file_of(&guest.with_code(code)), &cpus[usize::from(*choice) % cpus.len()]);
    for is_timed in [false, true] {
        let builder = isolated(file.path()).cpu(cpu.clone()).timing(is_timed);
        finish(builder.check(*choice >= 128).build().unwrap());
    }
}

pub fn aarch64(input: &[u8]) {
    const CPUS: [&str; 4] = ["neoverse-v2", "cortex-a510", "a64fx+sve2", "cortex-a53"];
    static SETUP: LazyLock<(Guest, Vec<Cpu>)> =
        LazyLock::new(|| (Guest::open("aarch64"), cpus(&CPUS)));
    run(&SETUP, input);
}

pub fn thumb(input: &[u8]) {
    const CPUS: [&str; 5] = ["cortex-m85", "cortex-m55", "cortex-m33", "cortex-m7", "cortex-m0"];
    static SETUP: LazyLock<(Guest, Vec<Cpu>)> =
        LazyLock::new(|| (Guest::open("thumb"), cpus(&CPUS)));
    run(&SETUP, input);
}

pub fn hexagon(input: &[u8]) {
    const CPUS: [&str; 2] = ["hexagonv81+audio", "hexagonv66"];
    static SETUP: LazyLock<(Guest, Vec<Cpu>)> =
        LazyLock::new(|| (Guest::open("hexagon"), cpus(&CPUS)));
    run(&SETUP, input);
}
