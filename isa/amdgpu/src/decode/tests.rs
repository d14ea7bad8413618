//! The opcodes and texts are those that `llvm-mc` 22 gives for the bytes, or assembles to them.

use fastrand::Rng;

use super::*;
use crate::{Field, File, Gpu, Pair, Part, Type, Unit, Value, WaveSize};

fn target(gpu: &str) -> Target {
    Target::new(Gpu::named(gpu).unwrap())
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn read(gpu: &str, hex: &str) -> Option<Instruction> {
    decode(&bytes(hex), target(gpu))
}

fn values(instruction: &Instruction) -> Vec<Value> {
    instruction.operands().iter().map(|operand| operand.value).collect()
}

fn registers(file: File, first: u8, count: u8) -> Value {
    Value::Registers { file, first, count }
}

fn name_in_order(gpu: &str, hex: &str, sizes: &[usize], tables: &[Table]) -> &'static str {
    decode_in_order(&bytes(hex), target(gpu), sizes, tables).unwrap().opcode().name()
}

#[test]
fn any_other_order_of_sizes_misreads_a_word() {
    // Each starts with a whole instruction of the next size down.
    let words = [
        ("gfx950", "0000acd3183302000008add304195204", "V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f8"),
        ("gfx1201", "00c0a0d30000000001000000", "IMAGE_ATOMIC_ADD_FLT"),
        ("gfx900", "fa00007e000101ff", "V_NOP_dpp"),
    ];
    let reads_all = |sizes: &[usize]| {
        words.iter().all(|&(gpu, hex, name)| {
            name_in_order(gpu, hex, sizes, tables(target(gpu).gpu().family())).starts_with(name)
        })
    };
    let orders = (0..4usize.pow(4)).map(|digits| [0, 2, 4, 6].map(|at| SIZES[digits >> at & 3]));
    let orders = orders.filter(|order| SIZES.iter().all(|size| order.contains(size)));
    let right: Vec<_> = orders.filter(|order| reads_all(order)).collect();
    // No GPU has both 128 and 96 bits.
    assert_eq!(right, [[12, 16, 8, 4], [16, 12, 8, 4]]);
}

#[test]
fn a_gpus_own_table_comes_before_one_that_it_inherits() {
    let (hex, own) = ("015032d502070240", tables(Family::Rdna3));
    assert_eq!(
        read("gfx1100", hex).unwrap().to_string(),
        "v_add_f16_e64 v1.h, v2.l, -v3.h op_sel:[0,1,1]"
    );
    let reversed: Vec<_> = own.iter().rev().copied().collect();
    assert_eq!(name_in_order("gfx1100", hex, &SIZES, own), "V_ADD_F16_t16_e64_gfx11");
    assert_eq!(name_in_order("gfx1100", hex, &SIZES, &reversed), "V_ADD_F16_fake16_e64_gfx11");
}

#[test]
fn a_branch_before_a_nop_is_two_instructions() {
    // gfx1010's compiler has a padded form of this very branch, to avoid a fault of the hardware.
    let branch = read("gfx1010", "3f0082bf000080bf").unwrap();
    assert_eq!((branch.opcode().name(), branch.size()), ("S_BRANCH_gfx10", 4));
    assert_eq!(branch.branch_target(0x1000), Some(0x1100));
    assert_eq!(branch.opcode().unit(), Unit::Branch);
    assert_eq!(read("gfx1100", "feffa1bf").unwrap().branch_target(0x1000), Some(0xffc));
}

#[test]
fn operands_have_files_widths_and_types() {
    let load = read("gfx90a", "f89f55dc01008402").unwrap();
    assert_eq!(load.to_string(), "global_load_dwordx2 a[2:3], v1, s[4:5] offset:-8 glc");
    assert_eq!(
        values(&load),
        [
            registers(File::Accumulator, 2, 2),
            registers(File::Vector, 1, 1),
            registers(File::Scalar, 4, 2)
        ]
    );
    assert_eq!(
        load.operands().iter().map(|it| it.is_written).collect::<Vec<_>>(),
        [true, false, false]
    );
    let modifiers =
        [Field::Offset, Field::Glc, Field::Slc, Field::Clamp].map(|it| load.modifier(it));
    assert_eq!(modifiers, [Some(-8), Some(1), Some(0), None]);

    let add = read("gfx1100", "015032d502070240").unwrap();
    let half = |register, is_high| Value::Half { register, is_high };
    assert_eq!(values(&add), [half(1, true), half(2, false), half(3, true)]);
    assert_eq!((add.operands()[2].neg, add.operands()[2].element), (true, Some(Type::F16)));
}

#[test]
fn a_lane_mask_is_as_wide_as_the_wave() {
    for (wave_size, part) in [(WaveSize::Wave32, Part::Low), (WaveSize::Wave64, Part::Whole)] {
        let target = target("gfx1030").with_wave_size(wave_size).unwrap();
        let (vcc, v) = (Value::Pair(Pair::Vcc, part), |first| registers(File::Vector, first, 1));
        let add = decode(&bytes("f7020050"), target).unwrap();
        assert_eq!(values(&add), [v(0), vcc, Value::Float(-4.0), v(1), vcc]);
    }
}

#[test]
fn a_dual_instruction_has_two_halves() {
    let dual = read("gfx1100", "0105c2c8040e020000002041").unwrap();
    let text = "v_dual_mul_f32 v0, v1, v2 :: v_dual_fmaak_f32 v3, s4, v7, 0x41200000";
    assert_eq!((&*dual.to_string(), dual.size(), dual.second), (text, 12, Some(3)));
}

#[test]
fn an_images_modifiers_choose_its_opcode() {
    let sample = read("gfx1030", "0a0780f00400400009000000").unwrap();
    assert_eq!((sample.opcode().name(), sample.size()), ("IMAGE_SAMPLE_V3_V2_nsa_gfx10", 12));
    let vectors =
        [(0, 3), (4, 1), (9, 1)].map(|(first, count)| registers(File::Vector, first, count));
    assert_eq!(values(&sample)[..3], vectors);
}

/// LLVM issue 55536.
#[test]
fn a_tied_accumulator_decodes() {
    let text = "v_smfmac_f32_16x16x32_bf16 v[240:243], v[8:9], v[12:15], v1";
    assert_eq!(read("gfx942", "f000e6d308190604").unwrap().to_string(), text);
}

/// LLVM issue 215006.
#[test]
fn reserved_sdwa_fields_are_refused_or_named() {
    assert_eq!(read("gfx900", "f906020202060606").unwrap().why_reserved(), None);
    for select_of_seven in ["f906020202060607", "f906020202060706", "f906020202070606"] {
        assert_eq!(read("gfx900", select_of_seven), None);
    }
    let unused = read("gfx900", "f9060202021e0606").unwrap();
    assert_eq!(unused.modifier(Field::DstUnused), Some(3));
    assert_eq!(unused.why_reserved(), Some("dst_unused is 3"));
}

#[test]
fn what_llvm_22_misprints_reads_as_it_was_written() {
    for (gpu, hex, text) in [
        ("gfx1100", "0200005880000000", "v_fmamk_f32 v0, s2, 0x80, v0"),
        ("gfx1100", "e902007e01ff0000", "v_mov_b32_dpp v0, v1 dpp8:[7,7,3,0,0,0,0,0]"),
        ("gfx1201", "fa040002010181ff", "v_cndmask_b32_dpp v0, v1, |v2|, vcc_lo row_shl:1"),
        ("gfx1201", "00002bd5fa9e0100010101ff", "v_fmac_f32_e64_dpp v0, v1, -15 row_shl:1"),
        ("gfx1201", "82070265", "v_add_f16_e32 v1.h, v2.h, v3"),
    ] {
        let ours = read(gpu, hex).unwrap().to_string();
        assert_eq!(ours.trim_end_matches(" row_mask:0xf bank_mask:0xf"), text);
    }
}

#[test]
fn an_instruction_that_is_cut_off_is_none() {
    for (gpu, hex) in [
        ("gfx803", "ff020206db0f4940"),
        ("gfx1030", "0a0780f00400400009000000"),
        ("gfx1100", "0105c2c8040e020000002041"),
        ("gfx1201", "00002bd5fa9e0100010101ff"),
    ] {
        assert_eq!(read(gpu, hex).unwrap().size(), hex.len() / 2);
        assert!((0..hex.len()).step_by(2).all(|end| read(gpu, &hex[..end]).is_none()), "{hex}");
    }
}

fn assert_sound(bytes: &[u8], target: Target) -> bool {
    let Some(instruction) = decode(bytes, target) else { return false };
    let (size, text) = (instruction.size(), instruction.to_string());
    let case = || format!("{target:?} {bytes:02x?} {text}");
    assert!(size <= bytes.len() && size % 4 == 0, "{}", case());
    assert!(
        text.starts_with(instruction.opcode().mnemonic().split(':').next().unwrap()),
        "{}",
        case()
    );
    assert!(!instruction.opcode().name().contains('#'), "{}", case());
    assert_eq!(decode(&bytes[..size], target), Some(instruction), "{}", case());
    true
}

#[test]
fn any_bytes_give_an_instruction_or_none() {
    let mut rng = Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    for gpu in Gpu::all() {
        let wave_size = if rng.bool() { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let target = Target::new(gpu).with_wave_size(wave_size).unwrap_or(Target::new(gpu));
        let (mut tried, mut decoded) = (0, 0);
        for Encoding { mask, value, .. } in encodings(target) {
            let mut bytes = [0; LONGEST];
            rng.fill(&mut bytes);
            assert_sound(&bytes[..rng.usize(..=LONGEST)], target);
            bytes[..16].copy_from_slice(&(rng.u128(..) & !mask | value).to_le_bytes());
            (tried, decoded) = (tried + 1, decoded + usize::from(assert_sound(&bytes, target)));
        }
        assert!(decoded > tried / 4, "{gpu:?}: only {decoded} of {tried} words decode");
    }
}
