//! `sim exegesis` with LLVM's assemblers, with `llvm-exegesis-22` on both sides of it, and against QEMU.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use sim_test_support::binary::{Done, assert_mentions, command};
use sim_test_support::commands::{SIM, succeed};

const V2: &str = "neoverse-v2";
const LLVM_V2: &str = "--mtriple=aarch64-linux-gnu --mcpu=neoverse-v2 --random-generator-seed=1";

fn run(program: impl AsRef<Path>, arguments: &str, folder: &Path) -> String {
    succeed(Command::new(program.as_ref()).args(arguments.split(' ')).current_dir(folder))
}

/// The record of a snippet file, or why it was refused. `options` have spaces between them.
fn try_measure(cpu: &str, text: impl AsRef<[u8]>, options: &str) -> Result<Value, String> {
    let file = tempfile::Builder::new().suffix("-snippet.s").tempfile().unwrap();
    fs::write(&file, text).unwrap();
    let mut command = command(&["exegesis", "--mode=latency", "--format=json", "--mcpu", cpu]);
    command.args(["--min-instructions=500", "--snippets-file"]).arg(file.path());
    match Done::of(command.args(options.split_whitespace())) {
        Done { status: 125, err, .. } => Err(err),
        done => Ok(serde_json::from_str::<Value>(&done.out).expect(&done.err)["records"][0].take()),
    }
}

fn error_of(record: &Value) -> &str {
    record["error"].as_str().unwrap()
}

/// A `!` after a line break stands for the start of an annotation.
fn annotated(text: &str) -> String {
    text.replace("\n!", "\n# LLVM-EXEGESIS-")
}

fn measure(cpu: &str, text: &str) -> Value {
    try_measure(cpu, annotated(&format!("\n{text}")), "").unwrap()
}

/// Each leaves its number in the register 1.
const VALUES: [(&str, u32, &str); 20] = [
    (V2, 0x9abc, "!DEFREG X30 123456789abc\nand w1, w30, #0xffff"),
    (V2, 0x42, "!DEFREG Q1_Q2 42000000000000000000000000000000000000000000000007\nmov x1, v2.d[1]"),
    (V2, 0x3f80, "!DEFREG S3 3f800000\numov w1, v3.h[1]"),
    (V2, 6, "!DEFREG NZCV 60000000\nmrs x1, nzcv\nlsr x1, x1, #28"),
    (V2, 0xc0, "!DEFREG FPCR c00000\nmrs x1, fpcr\nlsr x1, x1, #16"),
    (V2, 0x1000, "!DEFREG SP 1000\nmov x1, sp"),
    (V2, 0x3344, "!MEM-DEF a 8192 11223344\n!MEM-MAP a 0\n!DEFREG X2 1ffc\nldrh w1, [x2]"),
    (V2, 0x1234, "ldr x1, =0x1234567800000000\nlsr x1, x1, #48"),
    ("cortex-m0", 0x1234, "!DEFREG R9 12345678\nmov r1, r9\nlsrs r1, r1, #16"),
    ("cortex-m0", 2, "!LIVEIN R0\nlsrs r1, r0, #28"),
    ("cortex-m4", 0x3ff0, "!DEFREG D9 3ff0000000000000\nvmov r1, s19\nlsrs r1, r1, #16"),
    ("cortex-m4", 0xc0, "!DEFREG FPSCR c00000\nvmrs r1, fpscr\nlsrs r1, r1, #16"),
    ("cortex-m55", 0x77, "!DEFREG Q7 77000000000000000000000000000001\nvmov.u8 r1, q7[15]"),
    ("cortex-m55", 0xf0f0, "!DEFREG P0 f0f0\nvmrs r1, p0"),
    (
        "cortex-m55",
        9,
        "!MEM-DEF a 4096 00\n!MEM-MAP a 805306368\n!MEM-MAP a 536879104\n!DEFREG R2 20002000\n!DEFREG R3 30000000\nmovs r4, #9\nstr r4, [r2]\nldr r1, [r3]",
    ),
    (
        "cortex-m55",
        100,
        "!MEM-DEF a 4096 01\n!MEM-MAP a 537133056\n!DEFREG R5 20040000\nmov r0, r5\nmovs r2, #100\nmovs r4, #0\ndlstp.8 lr, r2\nagain: vldrb.u8 q0, [r0], #16\nvaddva.u8 r4, q0\nletp lr, again\nmov r1, r4",
    ),
    (
        "hexagonv73",
        0x1234,
        "!DEFREG r17:16 123400000005\n{ r16 = r17; r17 = r16 }\n{ r1 = r16; r16 = r17; r17 = r16 }",
    ),
    ("hexagonv73", 0x55, "!DEFREG V3 550000000000000007\nr2 = #8\nr1 = vextract(v3,r2)"),
    (
        "hexagonv73",
        0x100,
        "!DEFREG Q2 20\nr2 = ##0x01010101\nv1 = vand(q2,r2)\nr2 = #4\nr1 = vextract(v1,r2)",
    ),
    ("hexagonv73", 0x15, "!DEFREG P2 0f\n!DEFREG M1 6\n{ r2 = p2; r3 = m1 }\nr1 = add(r2,r3)"),
];

/// Traps unless the register 1 holds `value`.
fn guarded(cpu: &str, text: &str, value: u32) -> String {
    let (high, low) = (value >> 8, value & 255);
    let guard = match cpu {
        V2 => format!("mov x9, #{value}\ncmp x1, x9\nb.eq 1f\nudf #0\n1:"),
        "hexagonv73" => format!("p0 = cmp.eq(r1,##{value})\nif (p0) jump 1f\nbrkpt\n1:"),
        _ => format!(
            "movs r6, #{high}\nlsls r6, r6, #8\nadds r6, #{low}\ncmp r1, r6\nbeq 1f\nudf #0\n1:"
        ),
    };
    // The comparison would spoil the flags that the next copy reads.
    let kept = if text.contains("NZCV") {
        guard.replace("cmp x1, x9\nb.eq", "eor x9, x1, x9\ncbz x9,")
    } else {
        guard
    };
    annotated(&format!("\n{text}\n{kept}\n"))
}

#[test]
fn snippets_see_the_values_that_their_annotations_give_with_either_assembler() {
    for (place, (cpu, value, text)) in VALUES.into_iter().enumerate() {
        let measure = |value| {
            let assembler = ["llvm-mc-22", "clang-22"][place % 2];
            let repetition = ["duplicate", "min"][value as usize % 2];
            let options = format!("--assembler={assembler} --repetition-mode={repetition}");
            let record = try_measure(cpu, guarded(cpu, text, value), &options);
            error_of(&record.unwrap_or_else(|error| panic!("{text}: {error}"))).to_owned()
        };
        assert_eq!(measure(value), "", "{text}");
        assert!(measure(value ^ 1).starts_with("snippet crashed while running: "), "{text}");
    }
}

/// The dumped function traps unless its set-up is right, and must return.
#[test]
fn dumped_functions_set_the_same_values_on_qemu() {
    let folder = tempfile::tempdir().unwrap();
    let start = ".globl _start\n_start: adrp x0, scratch\nmov x19, #0\nbl foo\nmov x0, x19\nmov x8, #93\nsvc #0\n\
        .bss\n.p2align 12\nscratch: .zero 1048576\n";
    fs::write(folder.path().join("start.s"), start).unwrap();
    let is_portable = |text: &str| !text.contains("MEM-") && !text.contains("SP");
    for (_, value, text) in
        VALUES.into_iter().filter(|&(cpu, _, text)| cpu == V2 && is_portable(text))
    {
        let options = format!(
            "--benchmark-phase=assemble-measured-code --repetition-mode=loop \
             --dump-object-to-disk={}/foo.o",
            folder.path().display()
        );
        try_measure(V2, guarded(V2, text, value), &options).unwrap();
        run(
            "clang-22",
            "--target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld start.s foo.o -o foo",
            folder.path(),
        );
        run("qemu-aarch64", "foo", folder.path());
        fs::remove_file(folder.path().join("foo.o")).unwrap();
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_record() {
    let clean = "# LLVM-EXEGESIS-DEFREG X1 2a\n# LLVM-EXEGESIS-DEFREG X2 3\nmul x1, x1, x2\n";
    let expected = try_measure(V2, clean, "").unwrap();
    let latency = expected["measurements"][0]["value"].as_f64().unwrap();
    assert_eq!((latency.round(), &expected["warnings"]), (2.0, &json!([])));
    let utf16 = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    for variant in [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        utf16.collect(),
        clean.replace(' ', "\t").into_bytes(),
        clean.replace("G X", "G x").replace("2a", "0x2A  // the answer").trim_end().into(),
        b"/* LLVM-EXEGESIS-DEFREG X1 2a */\n# caf\xe9\n// # LLVM-EXEGESIS-DEFREG X2 9\nmul x1, x1, x2 // LLVM-EXEGESIS-DEFREG X2 3\n".into(),
    ] {
        assert_eq!(try_measure(V2, &variant, "").as_ref(), Ok(&expected), "{}", variant.escape_ascii());
    }
}

#[test]
fn bad_assembly_is_refused_with_its_file_and_line() {
    for (cpu, text, wanted) in [
        (V2, "# a comment\nnop\nfrobnicate x1\n", "-snippet.s:3:"),
        ("cortex-a53", "sdot v0.4s, v1.16b, v2.16b\n", "dotprod"),
        ("hexagonv73", "# a comment\n{ r0 = #1; r0 = #2 }\n", "-snippet.s:2:"),
        (V2, "nop\nbl printf\n", "-snippet.s:2: the address of 'printf'"),
        ("cortex-m4", "@ nothing\n", "there is no instruction"),
    ] {
        let error = try_measure(cpu, text, "").unwrap_err();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn what_goes_wrong_at_run_time_is_in_the_record() {
    let endless = try_measure("cortex-m4", "1: b 1b\n", "--max-instructions=100k").unwrap();
    assert_mentions(error_of(&endless), &["did not finish in 100000 instructions"]);
    let wild = measure(V2, "!DEFREG X1 1234000\nldr x2, [x1, #8]");
    assert_mentions(error_of(&wild), &["Segmentation fault (read from 0x1234008"]);

    let warnings = |text| -> Vec<String> {
        serde_json::from_value(measure(V2, text)["warnings"].take()).unwrap()
    };
    let [unset, open] = &warnings("fcvtns w14, h11\nucvtf s12, x14")[..] else { panic!() };
    assert!(unset.ends_with("Q11") && open.contains("not a dependency cycle"));
    assert!(warnings("!DEFREG H11 1\nfcvtns w14, h11\nucvtf h11, x14").is_empty());
}

#[test]
fn llvm_analyses_a_sweep_in_each_mode() {
    let folder = tempfile::tempdir().unwrap();
    for mode in ["latency", "inverse_throughput", "uops"] {
        run(
            &*SIM,
            &format!(
                "exegesis --mode={mode} --opcode-index=-1 --min-instructions=100 --benchmarks-file=all.yaml"
            ),
            folder.path(),
        );
        let outputs = "--analysis-clusters-output-file=all.csv --analysis-inconsistencies-output-file=all.html";
        run(
            "llvm-exegesis-22",
            &format!(
                "--mode=analysis --benchmarks-file=all.yaml --analysis-clustering=naive {outputs}"
            ),
            folder.path(),
        );
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let rows = read("all.csv").lines().filter(|line| !line.is_empty()).count();
        assert_eq!(rows - 1, read("all.yaml").matches("\nmode:").count(), "{mode}");
        assert!(rows > 2000 && read("all.html").contains("</html>"));
    }
}

/// The latencies are those of Arm's optimisation guide.
#[test]
fn what_llvm_prepared_is_measured() {
    let folder = tempfile::tempdir().unwrap();
    let values = |input: &str| {
        let csv = run(
            &*SIM,
            &format!("exegesis --mode=latency --format=csv --snippets-file={input}"),
            folder.path(),
        );
        let value = |line: &str| line.split(',').nth(4).unwrap().parse::<f64>().unwrap().round();
        csv.lines().skip(1).map(value).collect::<Vec<_>>()
    };
    for repetition in ["duplicate", "loop", "min"] {
        let flags = format!(
            "{LLVM_V2} --mode=latency --repetition-mode={repetition} --benchmark-phase=assemble-measured-code"
        );
        let outputs = "--benchmarks-file=some.yaml --dump-object-to-disk=last.o";
        run(
            "llvm-exegesis-22",
            &format!("{flags} --opcode-name=ADDXri,LDRXpost,FMULDrr {outputs}"),
            folder.path(),
        );
        assert_eq!(values("some.yaml"), [1.0, 1.0, 3.0], "{repetition}");
        assert_eq!(values("last.o --min-instructions=10000"), [3.0], "{repetition}");
    }
}
