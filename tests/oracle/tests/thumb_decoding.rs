//! The Thumb decoder and disassembler against `llvm-mc-22`, on every narrow word and on fresh random
//! wide ones.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

use std::collections::BTreeMap;

use fastrand::Rng;
use sim_test_support::llvm_mc::{self, Listed};
use sim_test_support::random;
use sim_thumb::decode::{Instruction, Opcode, RegisterFile, decode, decode_for, is_wide};
use sim_thumb::disasm::{self, State};
use sim_thumb::features::Features;

const ADDS: u32 = 0x3001;
const VADD: u32 = 0xef00_0848;
const IT: u32 = 0xbf00;
const VPST: u32 = 0xfe31_0f4d;

/// The registers that have a number, by LLVM's names.
fn our_registers(instruction: Instruction) -> Vec<String> {
    let mut names = Vec::new();
    for (index, operand) in instruction.opcode.operands().iter().enumerate() {
        let Some(class) = operand.class() else { continue };
        names.extend(instruction.registers(index).filter_map(|number| {
            Some(match (class.file(), number) {
                (RegisterFile::Single, _) => format!("S{number}"),
                (RegisterFile::Double, _) => format!("D{number}"),
                (RegisterFile::Vector, _) => format!("Q{number}"),
                (RegisterFile::Flags | RegisterFile::FloatFlags | RegisterFile::Predicate, _)
                | (RegisterFile::GeneralOrZero | RegisterFile::GeneralOrFlags, 15) => return None,
                (_, 13..) => ["SP", "LR", "PC"][number as usize - 13].into(),
                _ => format!("R{number}"),
            })
        }));
    }
    names
}

fn has_the_operands(instruction: Instruction, theirs: &Listed) -> bool {
    let of_kind = |wanted| theirs.operands.iter().filter(move |(kind, _)| kind == wanted);
    let is_numbered = |name: &&str| {
        matches!(
            name.as_bytes(),
            b"SP" | b"LR" | b"PC" | [b'R' | b'S' | b'D' | b'Q', b'0'..=b'9', ..]
        )
    };
    let registers: Vec<&str> =
        of_kind("Reg").flat_map(|(_, tuple)| tuple.split('_')).filter(is_numbered).collect();
    let ours = our_registers(instruction);
    // A vector predicate may end with the result again, for the lanes that it keeps.
    let has_kept_lanes = instruction.opcode.is_vector_predicable()
        && registers.len() == ours.len() + 1
        && registers[ours.len()].starts_with('Q');

    // LLVM's immediates have those of the predicates among them, and `#-0` as the least of all.
    let values = of_kind("Imm").map(|(_, value)| value.parse::<i64>().unwrap());
    let mut values = values.map(|value| if value == i32::MIN.into() { 0 } else { value as u32 });
    let operands = instruction.opcode.operands();
    let before_list =
        operands.iter().take_while(|it| !it.class().is_some_and(|class| class.is_list()));
    let mut immediates = before_list.filter(|operand| operand.class().is_none());
    registers[..registers.len() - usize::from(has_kept_lanes)] == ours
        && immediates
            .all(|operand| values.any(|value| value == operand.value(instruction.word) as u32))
}

/// llvm-mc prints branch targets as offsets from the PC.
fn with_offsets(text: &str, instruction: Instruction) -> String {
    let is_branch_future = instruction.opcode.name().starts_with("t2BF");
    if !is_branch_future && disasm::target(instruction, 0).is_none() {
        return text.into();
    }
    let offset = |address: &str| {
        let digits = address.strip_prefix("0x")?.trim_end_matches(',');
        let offset = u32::from_str_radix(digits, 16).ok()?.wrapping_sub(4).cast_signed();
        Some(format!("#{offset}{}", if address.ends_with(',') { "," } else { "" }))
    };
    text.split(' ').map(|part| offset(part).unwrap_or(part.into())).collect::<Vec<_>>().join(" ")
}

/// What is wrong with our reading of a word, if anything.
fn difference(
    ours: Option<Instruction>,
    theirs: Option<&Listed>,
    state: State,
    features: &Features,
) -> Option<String> {
    let (instruction, theirs) = match (ours, theirs) {
        (None, None) => return None,
        (Some(instruction), Some(theirs)) if instruction.opcode.name() == theirs.opcode => {
            (instruction, theirs)
        }
        _ => return Some(format!("{:?}", ours.map(|instruction| instruction.opcode))),
    };
    let text = with_offsets(&disasm::text_for(instruction, 0, state, features), instruction);
    // LLVM warns of these two without cause, and of whatever a block should not hold.
    let is_excused = text == "esb.w"
        || theirs.opcode.contains("RD_P") && text.contains("[sp")
        || state != State::default();
    // Without DSP, only one mask of MSR is predictable; `why_unpredictable` knows no CPU.
    let is_excused = is_excused || theirs.opcode == "t2MSR_M" && !features.has("dsp");
    // The overlay has what these save and restore, and no registers beyond D15.
    let has_other_list =
        ["VLLDM", "VLSTM", "VSCCLRM"].iter().any(|name| theirs.opcode.starts_with(name));
    if theirs.is_unpredictable && !is_excused && instruction.why_unpredictable().is_none() {
        Some("predictable".into())
    } else if text != theirs.text {
        Some(text)
    } else if !theirs.is_unpredictable && !has_other_list && !has_the_operands(instruction, theirs)
    {
        let values = (0..instruction.opcode.operands().len()).map(|n| instruction.operand(n));
        Some(format!("{:?} for {:?}", values.collect::<Vec<_>>(), theirs.operands))
    } else {
        None
    }
}

/// Puts after each word that opens a block the instructions to fill it.
fn with_blocks_filled(words: Vec<u32>) -> Vec<u32> {
    let filled = |word: u32| {
        let filler = match word & 0xffff_ff00 {
            IT if word & 15 != 0 => Some(ADDS),
            // The space of VPT, whether or not the word is taken for one here.
            _ if word & 0xef81_0f00 == 0xee01_0f00 => Some(VADD),
            _ => None,
        };
        [word].into_iter().chain(filler.into_iter().cycle().take(4))
    };
    words.into_iter().flat_map(filled).collect()
}

fn compare(cpu: &str, extensions: &[&str], draw: impl FnOnce(&mut Rng) -> Vec<u32>) {
    let mut features = Features::of_llvm_cpu(cpu).unwrap();
    extensions.iter().for_each(|name| features.enable(name).unwrap());
    let attributes: String = extensions.iter().map(|name| format!(",+{name}")).collect();
    let options =
        ["-triple=thumb", &format!("-mcpu={cpu}"), &format!("-mattr=+thumb-mode{attributes}")];

    let (seed, mut rng) = random::seeded();
    let words = draw(&mut rng);
    let code = |&word: &u32| match word >> 16 {
        0 => format!("{:04x}", (word as u16).swap_bytes()),
        _ => format!("{:08x}", word.rotate_left(16).swap_bytes()),
    };
    let listing = llvm_mc::disassemble(&options, "@", &words.iter().map(code).collect::<Vec<_>>());

    let (mut differences, mut state) = (BTreeMap::new(), State::default());
    for (&word, theirs) in words.iter().zip(&listing) {
        let named = decode_for(word, &features);
        let ours = named.filter(|instruction| instruction.opcode.is_available(&features));
        if let Some(wrong) = difference(ours, theirs.as_ref(), state, &features)
            && !is_on_purpose(named, theirs.as_ref(), &features)
        {
            let opcode = theirs.as_ref().map_or("nothing", |listed| &listed.opcode);
            let text = theirs.as_ref().map_or("", |listed| &listed.text);
            let example = format!("{word:08x}: {wrong}, but LLVM: {opcode} {text}");
            differences.insert(format!("{:?} {opcode}", ours.map(|it| it.opcode)), example);
        }
        state = state.after(ours);
    }
    llvm_mc::report(seed, cpu, &differences);
}

/// Where the overlay departs from LLVM.
fn is_on_purpose(named: Option<Instruction>, theirs: Option<&Listed>, features: &Features) -> bool {
    let is_coprocessor = |listed: &Listed| {
        ["t2CDP", "t2MCR", "t2MRC", "t2MRRC", "t2LDC", "t2STC"]
            .iter()
            .any(|start| listed.opcode.starts_with(start))
    };
    let is_lacking = named.is_some_and(|instruction| !instruction.opcode.is_available(features));
    // LLVM takes some words of CSEL for RRXS with a reserved bit set.
    if theirs.is_some_and(|listed| listed.opcode == "t2RRX" && listed.is_unpredictable) {
        return named.is_none_or(|instruction| instruction.opcode.name() == "t2CSEL");
    }
    // A special register that the CPU lacks is unpredictable, where LLVM refuses some.
    let is_move =
        |instruction: Instruction| ["t2MRS_M", "t2MSR_M"].contains(&instruction.opcode.name());
    if theirs.is_none() && named.is_some_and(is_move) {
        return !features.has("pacbti");
    }
    // Words of the floating-point unit and of MVE are no coprocessor's, even on a CPU without them.
    theirs.is_some_and(|listed| {
        is_coprocessor(listed)
            && (is_lacking || listed.text.contains(" p10,") || listed.text.contains(" p11,"))
    })
}

/// Random bits, rich in fields that are zero, SP, PC or alike.
fn cornered_bits(rng: &mut Rng) -> u32 {
    let mut bits = rng.u32(..);
    for low in [0, 4, 8, 12, 16] {
        let field = match rng.u8(..10) {
            0 | 1 => 0,
            2 => 13,
            3 => 15,
            4 => bits >> (4 * rng.u32(..5)),
            _ => continue,
        };
        bits = bits & !(15 << low) | (field & 15) << low;
    }
    bits
}

fn word_of(opcode: Opcode, rng: &mut Rng) -> u32 {
    opcode.value() | cornered_bits(rng) & !opcode.mask()
}

/// Words of every wide opcode, words one bit away from those, and words drawn from the whole space.
fn wide_words(rng: &mut Rng, per_opcode: usize) -> Vec<u32> {
    let mut words = Vec::new();
    for opcode in Opcode::all().filter(|opcode| opcode.size() == 4) {
        // LLVM decodes much of the integer instruction set by hand.
        let weight = if opcode.name().starts_with('t') { 4 } else { 1 };
        for _ in 0..weight * per_opcode {
            let word = word_of(opcode, rng);
            words.extend([word, word ^ 1 << rng.u32(..32), cornered_bits(rng) | 0xe000_0000]);
        }
    }
    words.retain(|word| is_wide((word >> 16) as u16));
    with_blocks_filled(words)
}

fn narrow_words() -> Vec<u32> {
    let words = (0..=u16::MAX).filter(|&word| !is_wide(word)).map(u32::from);
    // LLVM rewrites an IT with the condition 1111, which is unpredictable, as one with 1110.
    let is_never = |word: u32| word & 0xfff0 == IT | 0xf0 && word & 15 != 0;
    with_blocks_filled(words.filter(|&word| !is_never(word)).collect())
}

#[test]
fn every_narrow_word_reads_as_in_llvm() {
    for cpu in ["cortex-m0", "cortex-m23", "cortex-m3", "cortex-m85"] {
        compare(cpu, &[], |_| narrow_words());
    }
}

#[test]
fn every_wide_opcode_reads_as_in_llvm() {
    compare("cortex-m85", &[], |rng| wide_words(rng, 64));
}

#[test]
fn custom_instructions_read_as_in_llvm() {
    compare("cortex-m55", &["cdecp0", "cdecp3", "cdecp6", "cdecp7"], |rng| {
        let custom = Opcode::all().filter(|opcode| opcode.name().starts_with("CDE_"));
        let words = custom.cycle().take(30_000).map(|opcode| word_of(opcode, rng));
        with_blocks_filled(words.enumerate().map(|(n, word)| word ^ 1 << (n % 26)).collect())
    });
}

#[test]
fn a_block_shows_in_every_instruction_that_it_can_hold() {
    compare("cortex-m85", &[], |rng| {
        let mut words = Vec::new();
        for opcode in Opcode::all().flat_map(|opcode| [opcode; 8]) {
            let word = word_of(opcode, rng);
            let Some(found) = decode(word).map(|instruction| instruction.opcode) else { continue };
            if found.name().starts_with("CDE_") {
                continue;
            } else if found.is_vector_predicable() {
                words.extend([VPST | 1 << 22 | 1 << 15, VADD, word]);
            } else if found.is_predicable() {
                words.extend([IT | rng.u32(..14) << 4 | 8, word]);
            }
        }
        words
    });
}

#[test]
fn each_cpu_has_the_opcodes_aliases_and_names_that_llvm_gives_it() {
    for cpu in ["m0", "m0plus", "m1", "m3", "m4", "m7", "m23", "m33", "m35p", "m52", "m55"] {
        compare(&format!("cortex-{cpu}"), &[], |rng| wide_words(rng, 4));
    }
}
