//! Fresh random cases of every opcode, branches included, against QEMU.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use sim_iss::{Cpu, Machine, Stop};
use sim_test_support::cases::{Aarch64, Draw, Hexagon, RECORDED_CASES, Suite, Sve, Thumb};
use sim_test_support::project_file;
use sim_test_support::random;

fn input_file<S: Suite>(draw: Draw) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, draw.input::<S>()).unwrap();
    file
}

/// The case that a guest was running when its output ended.
fn last_case<S: Suite>(draw: Draw, output: &[u8]) -> String {
    let index = output.len() / S::RECORD_SIZE;
    let Some(&opcode) = S::opcodes().get(index / draw.count) else { return "the end".into() };
    let text = draw.cases::<S>(opcode).swap_remove(index % draw.count).text;
    format!("{opcode:?}, {text}, with SEED={}", draw.seed)
}

fn on_qemu<S: Suite>(draw: Draw, input: &Path) -> Vec<u8> {
    let mut words = S::QEMU.split_ascii_whitespace();
    let name = words.next().unwrap();
    let mut qemu = Command::new(if name.contains('/') { project_file(name) } else { name.into() });
    qemu.args(words).arg(project_file(S::GUEST));
    let done = qemu.stdin(File::open(input).unwrap()).output().expect("QEMU is installed");
    let Output { status, stdout, .. } = done;
    assert!(status.success(), "QEMU stopped at {}: {status}", last_case::<S>(draw, &stdout));
    stdout
}

fn on_sim<S: Suite>(draw: Draw, input: &Path) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let cpu =
        S::VECTOR_LENGTH.into_iter().try_fold(Cpu::named(S::CPU).unwrap(), Cpu::with_vector_length);
    let builder = Machine::builder(project_file(S::GUEST)).cpu(cpu.unwrap()).timing(false);
    let mut machine =
        builder.stdin(File::open(input).unwrap()).stdout(output.reopen().unwrap()).build().unwrap();
    let (stop, output) = (machine.run(), fs::read(output).unwrap());
    assert_eq!(stop, Stop::Exit(0), "at {}", last_case::<S>(draw, &output));
    output
}

#[test]
fn fresh_aarch64_cases_give_qemus_results() {
    compare_fresh_cases::<Aarch64>();
}

#[test]
fn fresh_sve_cases_give_qemus_results_at_128_bits() {
    compare_fresh_cases::<Sve<128>>();
}

#[test]
fn fresh_sve_cases_give_qemus_results_at_256_bits() {
    compare_fresh_cases::<Sve<256>>();
}

#[test]
fn fresh_sve_cases_give_qemus_results_at_512_bits() {
    compare_fresh_cases::<Sve<512>>();
}

#[test]
fn fresh_sve_cases_give_qemus_results_at_2048_bits() {
    compare_fresh_cases::<Sve<2048>>();
}

#[test]
fn fresh_thumb_cases_give_qemus_results() {
    compare_fresh_cases::<Thumb>();
}

#[test]
fn fresh_hexagon_cases_give_qemus_results() {
    compare_fresh_cases::<Hexagon<false>>();
}

#[test]
fn fresh_hvx_cases_give_qemus_results() {
    compare_fresh_cases::<Hexagon<true>>();
}

#[test]
fn the_recorded_aarch64_results_are_qemus() {
    compare_record::<Aarch64>();
}

#[test]
fn the_recorded_sve_results_are_qemus() {
    compare_record::<Sve<128>>();
    compare_record::<Sve<256>>();
    compare_record::<Sve<512>>();
}

#[test]
fn the_recorded_thumb_results_are_qemus() {
    compare_record::<Thumb>();
}

#[test]
fn the_recorded_hexagon_results_are_qemus() {
    compare_record::<Hexagon<false>>();
}

#[test]
fn the_recorded_hvx_results_are_qemus() {
    compare_record::<Hexagon<true>>();
}

fn compare_fresh_cases<S: Suite>() {
    let (seed, _) = random::seeded();
    let draw = Draw { seed, count: 64 }.thinned::<S>();
    let input = input_file::<S>(draw);
    let (wanted, got) = (on_qemu::<S>(draw, input.path()), on_sim::<S>(draw, input.path()));
    assert_eq!(wanted.len(), S::opcodes().len() * draw.count * S::RECORD_SIZE);
    assert_eq!(got.len(), wanted.len());

    let parts =
        wanted.chunks(draw.count * S::RECORD_SIZE).zip(got.chunks(draw.count * S::RECORD_SIZE));
    let mut failures = Vec::new();
    for (opcode, (wanted, got)) in
        S::opcodes().into_iter().zip(parts).filter(|(_, (wanted, got))| wanted != got)
    {
        let results = wanted.chunks(S::RECORD_SIZE).zip(got.chunks(S::RECORD_SIZE));
        let (case, (wanted, got)) =
            draw.cases::<S>(opcode).into_iter().zip(results).find(|(_, (a, b))| a != b).unwrap();
        failures.push(format!("{opcode:?}: {}", S::differences(&case, wanted, got)));
    }
    assert!(failures.is_empty(), "with SEED={seed}:\n{}", failures.join("\n"));
}

/// `SIM_RECORD` writes the file instead.
fn compare_record<S: Suite>() {
    let draw = RECORDED_CASES.thinned::<S>();
    let input = input_file::<S>(draw);
    let digests = draw.digests::<S>(&on_qemu::<S>(draw, input.path()));
    let heading = "# Digests of QEMU's results for each opcode's cases, from tools/record-results. Do not edit.";
    let text = format!("{heading}\n{}\n", digests.join("\n"));
    if std::env::var_os("SIM_RECORD").is_some() {
        fs::write(project_file(S::RECORDED), &text).unwrap();
    }
    assert!(
        fs::read_to_string(project_file(S::RECORDED)).unwrap() == text,
        "run tools/record-results"
    );
}
