//! `llvm-mc-22` as a disassembler.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::process::Command;

/// What LLVM makes of an instruction.
#[derive(Debug)]
pub struct Listed {
    /// LLVM's name.
    pub opcode: String,
    /// Each is `Imm` or `Reg`, and its value or name.
    pub operands: Vec<(String, String)>,
    /// With one space after the mnemonic, and no comment.
    pub text: String,
    /// Whether it drew a warning.
    pub is_unpredictable: bool,
}

/// Disassembles instructions as one stream. Each is given as its bytes in hexadecimal.
pub fn disassemble(options: &[&str], comment: &str, codes: &[String]) -> Vec<Option<Listed>> {
    let (listing, is_refused) = run(&[options, &["--show-inst"]].concat(), codes);
    // Only the first line of an instruction starts with a tab.
    let mut entries = listing.split("\n\t").filter(|entry| entry.contains("<MCInst"));
    let read = |line| match is_refused.get(&line) {
        Some(true) => None,
        warning => Some(parse(entries.next().expect("too few lines"), comment, warning.is_some())),
    };
    (1..=codes.len()).map(read).collect()
}

/// The listing, and for each code that draws a warning, counted from 1, whether it is refused.
pub fn run(options: &[&str], codes: &[String]) -> (String, HashMap<usize, bool>) {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    let lines: String = codes.iter().map(|code| format!("[{code}]\n")).collect();
    input.write_all(lines.as_bytes()).unwrap();
    let output = Command::new("llvm-mc-22")
        .envs([("LLVM_DISABLE_SYMBOLIZATION", "1"), ("LLVM_DISABLE_CRASH_REPORT", "1")])
        .args(options)
        .args(["--disassemble", "--hex"])
        .arg(input.path())
        .output()
        .expect("llvm-mc-22 must be installed");

    let warnings = String::from_utf8(output.stderr).unwrap();
    let is_refused: HashMap<usize, bool> = warnings
        .lines()
        .filter(|line| line.ends_with("instruction encoding"))
        .map(|line| (line.rsplit(':').nth(3).unwrap().parse().unwrap(), line.contains(": invalid")))
        .collect();
    (String::from_utf8(output.stdout).unwrap(), is_refused)
}

fn parse(entry: &str, comment: &str, is_unpredictable: bool) -> Listed {
    let text = entry.split(comment).next().unwrap().trim().replace('\t', " ");
    let after =
        |mark| entry.split(mark).skip(1).map(|rest| rest.split(['>', '\n']).next().unwrap());
    let opcode = after("<MCInst #").next().unwrap().split(' ').nth(1).unwrap().into();
    let operands = after("<MCOperand ").map(|operand| operand.split_once(':').unwrap());
    let operands = operands.map(|(kind, value)| (kind.into(), value.into())).collect();
    Listed { opcode, operands, text, is_unpredictable }
}

/// Fails if there are differences, each of which is an example for one opcode.
pub fn report(seed: u64, option: &str, differences: &BTreeMap<String, String>) {
    let examples: Vec<&str> = differences.values().take(20).map(String::as_str).collect();
    assert!(
        examples.is_empty(),
        "SEED={seed} {option:.30}: {} opcodes differ\n{}",
        differences.len(),
        examples.join("\n")
    );
}
