//! The AArch64 decoder and disassembler against `llvm-mc-22`, on fresh random words.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

use std::collections::BTreeMap;

use fastrand::Rng;
use sim_aarch64::decode::{Opcode, RegisterClass, decode_for};
use sim_aarch64::disasm;
use sim_aarch64::features::Features;
use sim_test_support::llvm_mc::{self, Listed};
use sim_test_support::random;

/// What is compared of a word that decodes.
#[derive(Debug, PartialEq)]
struct Reading {
    opcode: String,
    /// Each operand's value, and how many registers it stands for.
    operands: Vec<(i64, u32)>,
    /// With PC-relative operands as offsets.
    text: String,
}

fn ours(word: u32, features: &Features) -> Option<Reading> {
    let instruction = decode_for(word, features)?;
    let opcode = instruction.opcode;
    let mut text = disasm::text_for(instruction, 0, features);
    if let Some(target) = disasm::target(instruction, 0) {
        text = text.replace(&format!("{target:#x}"), &format!("#{}", target.cast_signed()));
    }
    let counts =
        opcode.operands().iter().map(|operand| operand.class().map_or(0, RegisterClass::count));
    let operands = counts.enumerate().map(|(n, count)| (instruction.operand(n), count)).collect();
    opcode.is_available(features).then(|| Reading { opcode: opcode.name().into(), operands, text })
}

fn llvm(words: &[u32], option: &str) -> Vec<Option<Reading>> {
    let codes: Vec<String> =
        words.iter().map(|word| format!("{:08x}", word.swap_bytes())).collect();
    let listing = llvm_mc::disassemble(&["-triple=aarch64", option], "//", &codes);
    listing.into_iter().map(|listed| listed.map(reading)).collect()
}

fn reading(Listed { opcode, operands, text, .. }: Listed) -> Reading {
    let operands = operands.iter().map(|(kind, value)| match kind.as_str() {
        "Imm" => (value.parse().unwrap(), 0),
        _ => (register_number(value.split('_').next().unwrap()), value.split('_').count() as u32),
    });
    Reading { opcode, operands: operands.collect(), text }
}

fn register_number(name: &str) -> i64 {
    match name {
        "ZA" => 0,
        "FP" => 29,
        "LR" => 30,
        "SP" | "WSP" | "XZR" | "WZR" => 31,
        _ => name.trim_start_matches(char::is_alphabetic).parse().unwrap(),
    }
}

/// Words of every opcode, words one bit away from those, and words drawn from the whole space.
fn random_words(rng: &mut Rng, per_opcode: usize) -> Vec<u32> {
    let mut words = Vec::new();
    for opcode in Opcode::all() {
        // Most aliases are in the base instruction set.
        let weight = if opcode.is_available(&Features::default()) { 16 } else { 1 };
        for n in 0..weight * per_opcode {
            let word = opcode.value() | random::cornered_bits(rng) & !opcode.mask();
            words.push(word);
            if n % 4 == 0 {
                words.extend([word ^ 1 << rng.u32(..32), rng.u32(..)]);
            }
        }
    }
    words
}

/// Every hint, system operation and system register, with XZR and with another register.
fn system_words(rng: &mut Rng) -> Vec<u32> {
    let operations = (0xd500_0000..0xd550_0000).step_by(32);
    operations.flat_map(|word: u32| [word | 31, word | rng.u32(..31)]).collect()
}

fn compare(features: Features, option: &str, draw: impl FnOnce(&mut Rng) -> Vec<u32>) {
    let (seed, mut rng) = random::seeded();
    let words = draw(&mut rng);
    let mut differences = BTreeMap::new();
    for words in words.chunks(50_000) {
        for (&word, theirs) in words.iter().zip(llvm(words, option)) {
            let ours = ours(word, &features);
            if ours != theirs {
                let opcode = theirs.as_ref().or(ours.as_ref()).unwrap().opcode.clone();
                differences.insert(opcode, format!("{word:08x}: {ours:?}, but LLVM: {theirs:?}"));
            }
        }
    }
    llvm_mc::report(seed, option, &differences);
}

/// Not `+all`, which some of LLVM's hand-written aliases overlook.
fn every_feature() -> String {
    format!("-mattr=+{}", Features::all().names().collect::<Vec<_>>().join(",+"))
}

#[test]
fn every_opcode_reads_as_in_llvm() {
    compare(Features::all(), &every_feature(), |rng| random_words(rng, 32));
}

#[test]
fn every_system_instruction_reads_as_in_llvm() {
    compare(Features::all(), &every_feature(), system_words);
}

#[test]
fn each_cpu_has_the_opcodes_aliases_and_names_that_llvm_gives_it() {
    for cpu in ["cortex-a53", "neoverse-v2"] {
        let features = Features::of_llvm_cpu(cpu).unwrap();
        compare(features, &format!("-mcpu={cpu}"), |rng| {
            [random_words(rng, 4), system_words(rng)].concat()
        });
    }
}
