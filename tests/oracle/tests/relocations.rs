//! Single relocations, against LLD where it has them, and else against the formulas of the ABIs.
//! Also objects that ask too much of the linker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sim_iss::{Call, Stop};
use sim_loader::link::{Machine, Purpose, link};
use sim_loader::{Elf, Unit};
use sim_test_support::commands::succeed;

const AARCH64: &str = "aarch64-linux-gnu";
const THUMB: &str = "thumbv8.1m.main-none-eabi";
const HEXAGON: &str = "hexagon";

const TEXT: u64 = 0x2_0000;
/// The GOT is at its start, and its first word is no slot.
const DATA: u64 = 0x4_0000;

/// The assembler would fold a number that it knows into the code.
const NUMBERS: &str = "nop; .globl n2, n60, n64; .set n2, 2; .set n60, 60; .set n64, 64";

struct Fixed;

impl Machine for Fixed {
    fn allocate(&mut self, purpose: Purpose, _: u64, _: u64) -> anyhow::Result<u64> {
        Ok(if purpose == Purpose::Code { TEXT } else { DATA })
    }

    /// Those of `call`.
    fn operand_bits(&self, _: u32) -> Option<u32> {
        Some(0x01ff_3ffe)
    }
}

fn assemble(triple: &str, source: &str, path: PathBuf) -> PathBuf {
    let input = path.with_extension("s");
    fs::write(&input, source.replace(';', "\n")).unwrap();
    let mut command = Command::new("llvm-mc-22");
    succeed(command.args(["-filetype=obj", "-triple", triple, "-o"]).args([&path, &input]));
    path
}

/// `function` is 0x100 bytes after the code, and `absent` is weak.
fn object(triple: &str, code: &str, folder: &Path) -> PathBuf {
    let source = format!(
        ".weak absent; .globl function; .p2align 2; {code}; .org 0x100; \
         .section .text.function, \"ax\"; .p2align 2; .type function, %function; function: nop"
    );
    assemble(triple, &source, folder.join("code.o"))
}

fn first_words(elf: &Elf) -> [u32; 8] {
    let code = elf.code_sections().unwrap().remove(0).bytes;
    code.as_chunks().0.first_chunk().unwrap().map(u32::from_le_bytes)
}

fn ours(triple: &str, code: &str) -> anyhow::Result<[u32; 8]> {
    let folder = tempfile::tempdir()?;
    let fallback = Elf::open(&assemble(triple, NUMBERS, folder.path().join("fallback.o")))?;
    let unit = Unit::open(&object(triple, code, folder.path()))?;
    Ok(first_words(&link(vec![unit], fallback, &mut Fixed)?.objects))
}

fn llds(triple: &str, code: &str) -> Option<[u32; 8]> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (object(triple, code, folder.path()), folder.path().join("linked"));
    let mut lld = Command::new("ld.lld-22");
    lld.args(["--no-relax", "--image-base=0", "-e0", &format!("-Ttext={TEXT:#x}"), "-o"]);
    let is_linked = lld.args([&output, &input]).output().unwrap().status.success();
    is_linked.then(|| first_words(&Elf::open(&output).unwrap()))
}

#[track_caller]
fn assert_llds(triple: &str, cases: &[&str]) {
    for code in cases {
        assert_eq!(ours(triple, code).unwrap(), llds(triple, code).expect(code), "{code}");
    }
}

#[test]
fn a_thumb_function_has_its_bit_only_where_it_may_be_called() {
    assert_llds(
        THUMB,
        &[
            ".long function, function - .",
            "movw r0, :lower16:function; movt r0, :upper16:function",
            "adr.w r0, function",
            "ldr.w r0, function",
            "nop; ldr.n r0, function",
            "bl function; b.w function; b.n function",
        ],
    );
    // LLD adds the bit, where AAELF32 has (S + A) | T. It has no relocations with _NOI.
    let words = |code| ours(THUMB, code).unwrap();
    assert_eq!(words(".long function + 1, function - 1")[..2], [0x2_0101, 0x2_00ff]);
    assert_eq!(words(".reloc ., R_ARM_ABS32_NOI, function; .long 0")[0], 0x2_0100);
    assert_eq!(words(".long 0; .reloc ., R_ARM_REL32_NOI, function; .long 0")[1], 0xfc);
}

#[test]
fn an_absent_weak_symbol_is_zero_or_at_the_place() {
    assert_llds(
        AARCH64,
        &[
            ".quad absent + 4, absent - .; .long absent - . + 8",
            "adr x0, absent; ldr x0, absent; adrp x0, absent; add x0, x0, :lo12:absent",
            "movz x0, :abs_g1:absent",
            "bl absent; b absent; b.eq absent; tbz x0, 0, absent",
        ],
    );
    assert_llds(
        THUMB,
        &[
            ".long absent, absent - .",
            "movw r0, :lower16:(absent - .); movw r0, :lower16:absent",
            "ldr.w r0, absent; nop; adr.w r0, absent",
            "bl absent; b.w absent; beq.w absent",
        ],
    );
    // LLD makes this 4, where AAELF64 has the place itself.
    const MOVZ_X0_0: u32 = 0xd280_0000;
    assert_eq!(ours(AARCH64, "movz x0, :prel_g0:absent").unwrap()[0], MOVZ_X0_0);
    assert_llds(HEXAGON, &[".long absent, absent - .", "{ call absent; r0 = #1 }"]);
}

#[test]
fn a_relative_halfword_is_signed() {
    let case = |distance: i32| format!(".hword function - . + {}", distance - 0x100);
    assert_llds(AARCH64, &[&case(0x7fff), &case(-0x8000)]);
    for distance in [0x8000, -0x8001] {
        let error = ours(AARCH64, &case(distance)).unwrap_err();
        assert!(error.to_string().contains("is out of range"), "{error}");
    }
}

/// AAELF64 has G(GDAT(S)) - P + A, and G(GDAT(S)) - GOT.
#[test]
fn slots_of_the_got_are_found_by_the_abis_formulas() {
    let slot = (DATA + 8 - TEXT) as u32;
    let words = ours(AARCH64, ".long function@GOTPCREL, function@GOTPCREL + 12").unwrap();
    assert_eq!(words[..2], [slot, slot - 4 + 12]);

    const MOVZ_X0_LSL_16: u32 = 0xd2a0_0000;
    const MOVK_X0: u32 = 0xf280_0000;
    for (high, low) in [
        ("MOVW_GOTOFF_G1", "MOVW_GOTOFF_G0_NC"),
        ("TLSGD_MOVW_G1", "TLSGD_MOVW_G0_NC"),
        ("TLSLD_MOVW_G1", "TLSLD_MOVW_G0_NC"),
        ("TLSIE_MOVW_GOTTPREL_G1", "TLSIE_MOVW_GOTTPREL_G0_NC"),
        ("TLSDESC_OFF_G1", "TLSDESC_OFF_G0_NC"),
    ] {
        let code = format!(
            ".reloc ., R_AARCH64_{high}, function; movn x0, 1, lsl 16; \
             .reloc ., R_AARCH64_{low}, function; movk x0, 1"
        );
        assert_eq!(
            ours(AARCH64, &code).unwrap()[..2],
            [MOVZ_X0_LSL_16, MOVK_X0 | 8 << 5],
            "{high}"
        );
    }
}

/// The offset in `ldr r0, [r1, #64]` is the addend, and has no sign.
#[test]
fn a_narrow_offset_is_scaled_and_checked() {
    let code = |value| format!(".reloc ., R_ARM_THM_ABS5, n{value}; ldr r0, [r1, #64]");
    assert_eq!(ours(THUMB, &code(60)).unwrap()[0] as u16, 0x6fc8); // ldr r0, [r1, #124]
    assert!(ours(THUMB, &code(64)).is_err() && ours(THUMB, &code(2)).is_err());
}

#[test]
fn a_small_object_cannot_ask_for_much_memory() {
    let code = ".pushsection .tbss, \"awT\", %nobits; .skip 1 << 29; .popsection";
    let error = ours(AARCH64, code).unwrap_err();
    assert!(format!("{error:#}").contains("is too large to link"), "{error:#}");
}

#[test]
fn constructors_cannot_each_run_for_too_long() {
    let source = "endless: b endless; .globl function; function: ret; \
                  .section .init_array, \"aw\"; .rept 1000; .quad endless; .endr";
    let folder = tempfile::tempdir().unwrap();
    let object = assemble(AARCH64, source, folder.path().join("endless.o"));
    let builder = sim_iss::Machine::builder(object).timing(false).call(Call::new("function"));
    let mut machine = builder.build().unwrap();
    assert_eq!(machine.run(), Stop::Exit(0));
    let warnings = machine.warnings().iter();
    let warnings: Vec<_> =
        warnings.map(|it| it.replace("a constructor was abandoned: ", "")).collect();
    assert_eq!(warnings, ["it ran for too long", "earlier start-up code ran for too long"]);
}
