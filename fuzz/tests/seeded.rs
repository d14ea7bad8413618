//! Each target gets its seeds, some mutations of them, and random bytes.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

/// The ends of the ranges that files and their fields have.
const EDGES: [i64; 22] = [
    0,
    1,
    2,
    4,
    7,
    8,
    16,
    32,
    64,
    127,
    128,
    255,
    256,
    1000,
    2000,
    65536,
    -1,
    -128,
    0x7fff_ffff,
    0xffff_ffff,
    i64::MAX,
    i64::MIN,
];

fn seeds(target: &str) -> Vec<Vec<u8>> {
    let (script, folder) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/seed"), tempfile::tempdir().unwrap());
    assert!(Command::new(script).arg(target).arg(folder.path()).status().unwrap().success());
    let mut paths: Vec<_> = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn change_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let width = 1 << rng.usize(..4);
    let Some(field) = rng.choice(bytes.chunks_exact_mut(width)) else { return };
    match rng.u8(..32) {
        0 => bytes.truncate(rng.usize(..bytes.len())),
        1..8 => field[0] ^= 1 << rng.u8(..8),
        8..16 => rng.fill(field),
        _ => field.copy_from_slice(&rng.choice(EDGES).unwrap().to_le_bytes()[..width]),
    }
}

/// Most changes to bytes would only break the syntax.
fn change_text(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
    let (place, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    let numbers = lines[place].split([' ', '[', ']', ',', '=', '"']);
    let numbers: Vec<_> =
        numbers.filter(|word| word.starts_with(|it: char| it.is_ascii_digit())).collect();
    match (rng.u8(..8), rng.choice(numbers)) {
        (0, _) => lines[place].clear(),
        (1, _) => lines.insert(other, lines[place].clone()),
        (_, Some(number)) => {
            lines[place] =
                lines[place].replacen(number, &rng.choice(EDGES).unwrap().to_string(), 1);
        }
        _ => {}
    }
    lines.join("\n")
}

fn mutation(seeds: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
    let mut input = rng.choice(seeds).unwrap().clone();
    if rng.u8(..8) == 0 {
        input.truncate(257);
        rng.fill(&mut input);
    }
    for _ in 0..rng.usize(1..8) {
        match str::from_utf8(&input) {
            Ok(text) if rng.u8(..16) != 0 => input = change_text(text, rng).into(),
            _ => change_bytes(&mut input, rng),
        }
    }
    input
}

/// Tries the targets whose names start so.
fn fuzz(family: &str, cases: usize) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let targets: Vec<_> = sim_fuzz::TARGETS.iter().filter(|it| it.0.starts_with(family)).collect();
    assert!(!targets.is_empty());
    for &(name, target) in targets {
        let (seeds, mut rng) = (seeds(name), Rng::with_seed(seed));
        for input in seeds.iter().cloned().chain((0..cases).map(|_| mutation(&seeds, &mut rng))) {
            if catch_unwind(|| target(&input)).is_err() {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{seed}"));
                fs::write(&path, input).unwrap();
                panic!("{name} fails on {}, with SEED={seed}", path.display());
            }
        }
    }
}

#[test]
fn programs_may_be_damaged() {
    fuzz("elf", 300);
}

#[test]
fn debug_data_may_be_damaged() {
    fuzz("dwarf", 5000);
}

#[test]
fn objects_and_libraries_may_be_damaged() {
    fuzz("link", 300);
}

#[test]
fn gpu_code_may_be_damaged() {
    fuzz("gpu", 2000);
}

#[test]
fn any_bytes_can_be_listed() {
    fuzz("decode-", 2000);
}

#[test]
fn any_code_can_be_run() {
    fuzz("run-", 100);
}

#[test]
fn a_model_is_refused_or_runs() {
    fuzz("model", 300);
}

#[test]
fn a_board_is_refused_or_runs() {
    fuzz("board", 300);
}

#[test]
fn annotations_may_be_anything() {
    fuzz("snippet", 300);
}

#[test]
fn results_may_be_anything() {
    fuzz("results", 100);
}

#[test]
fn saved_figures_may_be_anything() {
    fuzz("baseline", 1000);
}
