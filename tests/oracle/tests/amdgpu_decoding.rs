//! The AMDGPU decoder and disassembler against `llvm-mc-22`, on fresh random words.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use sim_amdgpu::{Encoding, Field, File, Gpu, Instruction, LONGEST, Target, Value, WaveSize};
use sim_amdgpu::{decode, encodings};
use sim_test_support::llvm_mc;
use sim_test_support::random;

/// One of each family, and those with opcodes of their own.
const GPUS: [&str; 13] = [
    "gfx803", "gfx810", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010",
    "gfx1030", "gfx1100", "gfx1151", "gfx1201",
];

fn targets() -> impl Iterator<Item = Target> {
    let gpus = GPUS.into_iter().map(|name| Target::new(Gpu::named(name).unwrap()));
    gpus.flat_map(|gpu| [WaveSize::Wave32, WaveSize::Wave64].map(|it| gpu.with_wave_size(it)))
        .flatten()
}

fn options(target: Target) -> [String; 4] {
    [
        "--show-inst".into(),
        "-triple=amdgcn-amd-amdhsa".into(),
        format!("-mcpu={}", target.gpu().name()),
        format!("-mattr=+wavefrontsize{}", target.wave_size() as u8),
    ]
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Bytes with an encoding's fixed bits. Some are sparse, and some ask for a literal.
fn draw(encoding: &Encoding, rng: &mut Rng) -> [u8; LONGEST] {
    let mut word = rng.u128(..) & if rng.bool() { rng.u128(..) } else { !0 };
    if rng.u8(..4) == 0 {
        let low = rng.choice([0, 8, 32, 41, 50]).unwrap();
        word = word & !(0x1ff << low) | 0xff << low;
    }
    let mut bytes = [0; LONGEST];
    rng.fill(&mut bytes);
    bytes[..16].copy_from_slice(&(word & !encoding.mask | encoding.value).to_le_bytes());
    bytes
}

/// LLVM 22 takes another field of these for an operand code, or the reverse.
/// `docs/amdgpu-decoding.md` lists them.
fn is_misprinted(instruction: &Instruction) -> bool {
    let (name, operands) = (instruction.opcode().name(), instruction.operands());
    let is_code = |value: i64| (128..256).contains(&value);
    let has_code = |field| instruction.modifier(field).is_some_and(|it| is_code(it.into()));
    let has_constant = operands.iter().any(|operand| {
        matches!(operand.value, Value::Integer(_) | Value::Float(_) | Value::Literal(_))
    });
    has_code(Field::Dpp8)
        || (has_code(Field::DppCtrl) && (name.contains("_MIX") || name.contains("8_F32")))
        || (has_constant
            && name.contains("_dpp")
            && (name.contains("FMAC") || name.contains("DOT2")))
        || operands
            .iter()
            .any(|it| matches!(it.value, Value::Literal(bits) if is_code(bits.into())))
        || name == "V_CNDMASK_B32_dpp_gfx12"
}

/// LLVM has no class for three trap registers, and narrows a matrix from a tuple of eight. On
/// gfx12 it takes one of gfx9's encodings with a literal for an image with invalid registers.
fn trips_llvm(instruction: &Instruction) -> bool {
    let name = instruction.opcode().name();
    instruction.operands().iter().any(|operand| match operand.value {
        Value::Registers { file: File::Trap, count: 3, .. } => true,
        Value::Registers { first: 249.., .. } | Value::Special(_) => name.contains("F8F6F4"),
        Value::Literal(_) => name.contains("_MIX") && name.ends_with("_vi"),
        _ => false,
    })
}

#[derive(Debug)]
enum Reading {
    Valid {
        opcode: String,
        text: String,
    },
    /// LLVM decodes more than it takes for valid, and says so in the text.
    Invalid {
        opcode: String,
    },
    Refused,
    Crash,
}

impl Reading {
    fn of(listing: &str) -> Self {
        let Some((text, rest)) = listing.split_once("; <MCInst #") else { return Self::Refused };
        let opcode = rest.split([' ', '>', '\n']).nth(1).unwrap().to_owned();
        let text = text.lines().last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        if text.contains("/*") || text.contains("invalid") {
            return Self::Invalid { opcode };
        }
        Self::Valid { opcode, text }
    }
}

/// What LLVM makes of the start of each code.
fn llvm(target: Target, codes: &[String]) -> Vec<Reading> {
    // A crash loses the listing but not the warnings, so a byte that is refused marks each end.
    let mut lines: Vec<_> =
        codes.iter().flat_map(|code| [code, "5b5a1bb0", "00"]).map(String::from).collect();
    let (options, mut crashes) = (options(target), Vec::new());
    loop {
        let (listing, warnings) = llvm_mc::run(&options.each_ref().map(String::as_str), &lines);
        let done = warnings.into_keys().filter(|line| line % 3 == 0).max().unwrap_or(0);
        if done == lines.len() {
            let parts = listing.split("s_movk_i32 s27, 0x5a5b").take(codes.len()).enumerate();
            let read = |(place, part): (usize, &str)| match place {
                _ if crashes.contains(&place) => Reading::Crash,
                0 => Reading::of(part),
                // The rest of the separator's own entry comes first.
                _ => Reading::of(part.split_once("\n\t").map_or("", |it| it.1)),
            };
            return parts.map(read).collect();
        }
        assert!(!crashes.contains(&(done / 3)), "llvm-mc fails whatever the code");
        crashes.push(done / 3);
        lines[done] = "00".into();
    }
}

#[test]
fn what_decodes_reads_as_in_llvm() {
    let (seed, mut rng) = random::seeded();
    for target in targets() {
        let mut ours = Vec::new();
        for encoding in encodings(target) {
            let drawn = std::iter::repeat_with(|| draw(&encoding, &mut rng)).take(40);
            let decoded = drawn.filter_map(|bytes| Some((decode(&bytes, target)?, bytes)));
            ours.extend(decoded.filter(|(it, _)| !is_misprinted(it) && !trips_llvm(it)).take(3));
        }
        let codes: Vec<_> = ours.iter().map(|(it, bytes)| hex(&bytes[..it.size()])).collect();
        let theirs = llvm(target, &codes);

        let (mut differences, mut compared) = (BTreeMap::new(), HashSet::new());
        for (((ours, _), theirs), code) in ours.iter().zip(theirs).zip(codes) {
            let (name, text) = (ours.opcode().name(), ours.to_string());
            let agrees = match &theirs {
                Reading::Valid { opcode, text: theirs } => {
                    compared.insert(ours.opcode().mnemonic());
                    opcode == name && *theirs == text
                }
                Reading::Invalid { opcode } => opcode == name,
                // Without true16, LLVM refuses the high half of a register.
                Reading::Refused => ours.why_reserved().is_some() || text.contains(".h"),
                Reading::Crash => false,
            };
            if !agrees {
                differences.insert(name.into(), format!("{code}: {name} {text}, LLVM {theirs:?}"));
            }
        }
        llvm_mc::report(seed, &options(target)[2..].concat(), &differences);
        let all: HashSet<_> = encodings(target).map(|it| it.opcode.mnemonic()).collect();
        assert!(
            compared.len() * 100 > all.len() * 95,
            "{target:?}: {} of {}",
            compared.len(),
            all.len()
        );
    }
}

#[test]
fn what_is_refused_is_not_valid_in_llvm() {
    let (seed, mut rng) = random::seeded();
    for target in targets() {
        let all: Vec<_> = encodings(target).collect();
        let near_an_encoding = || {
            let encoding = rng.choice(&all).unwrap();
            let mut bytes = draw(encoding, &mut rng);
            bytes[rng.usize(..encoding.size)] ^= rng.u8(..2) << rng.u8(..8);
            decode(&bytes, target).is_none().then(|| hex(&bytes[..encoding.size]))
        };
        let codes: Vec<_> = std::iter::repeat_with(near_an_encoding).flatten().take(200).collect();
        let (theirs, mut differences) = (llvm(target, &codes), BTreeMap::new());
        assert!(theirs.iter().any(|it| matches!(it, Reading::Invalid { .. })));
        for (code, theirs) in codes.iter().zip(theirs) {
            if let Reading::Valid { opcode, text } = theirs {
                differences.insert(opcode, format!("{code}: LLVM has {text}"));
            }
        }
        llvm_mc::report(seed, &options(target)[2..].concat(), &differences);
    }
}
