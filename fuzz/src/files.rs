//! The files that people write or keep.

use sim_iss::{Board, Call, Cpu, fuzzing};

use crate::sandbox::{CPUS, file_of, finish, isolated, project_file};

/// A model that is accepted must run a program.
pub fn model(input: &[u8]) {
    let Ok(cpu) = Cpu::from_file(file_of(input)) else { return };
    let program = match cpu.architecture() {
        "aarch64" => "examples/bottlenecks.elf",
        "thumb" => "examples/cortex-m/helium.elf",
        _ => "examples/hexagon/hvx.elf",
    };
    finish(isolated(&project_file(program)).cpu(cpu).build().unwrap());
}

/// A board that is accepted must run firmware that fits it, and take a call.
pub fn board(input: &[u8]) {
    let Ok(board) = Board::from_file(file_of(input)) else { return };
    let on_board = |path| isolated(&project_file(path)).cpu(CPUS[1].clone()).board(board.clone());
    _ = on_board("examples/cortex-m/helium.elf").build().map(finish);
    _ = on_board("tests/guests/call/thumb.o").call(Call::new("dot")).build().map(finish);
}

/// The annotations of a snippet, around a load. The assembler is not ours.
pub fn snippet(input: &[u8]) {
    const LDR_X1_X0: &[u8] = &0xf940_0001u32.to_le_bytes();
    const LDR_R1_R0: &[u8] = &0x6801u16.to_le_bytes();
    const MEMW_R1_R0: &[u8] = &0x9180_c001u32.to_le_bytes();
    let file = file_of(input);
    for (cpu, load) in CPUS.iter().zip([LDR_X1_X0, LDR_R1_R0, MEMW_R1_R0]) {
        _ = fuzzing::measure_snippet(cpu, file.path(), load);
    }
}

/// llvm-exegesis's YAML, whose code is run again.
pub fn results(input: &[u8]) {
    _ = fuzzing::analyse_results(&CPUS, file_of(input).path());
}

/// Saved figures, on either side of a comparison with sound ones.
pub fn baseline(input: &[u8]) {
    let (file, sound) = (file_of(input), project_file("fuzz/samples/baseline.json"));
    _ = fuzzing::compare(file.path(), &sound);
    _ = fuzzing::compare(&sound, file.path());
}
