//! The result for one snippet, and its form in LLVM's YAML.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::Serialize;
use sim_loader::plain;

use super::snippet::Snippet;
use super::{Bench, Mode};
use crate::Disassembler;

const SKIPPED: &str = "actual measurements skipped.";

/// One figure of a record.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measurement {
    /// The mode, or in [`Mode::Uops`] a pipe or `NumMicroOps`.
    pub key: String,
    /// The count, over [`Record::min_instructions`].
    pub value: f64,
    /// The count, over the passes through the snippet that those take.
    pub per_snippet_value: f64,
    /// The events that were asked for, unscaled.
    pub validation_counters: BTreeMap<&'static str, i64>,
}

/// The result for one snippet. It displays as a document of llvm-exegesis's YAML.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    /// What was measured.
    pub mode: Mode,
    /// The opcode that the snippet was made for, or else its first.
    pub opcode: Option<&'static str>,
    /// Each instruction, as LLVM's opcode and operands.
    pub instructions: Vec<String>,
    /// The same as assembly, with a line for each instruction or packet.
    pub assembly: Vec<String>,
    /// Such as `X1=0x2A`.
    pub register_initial_values: Vec<String>,
    /// The CPU, without any modifiers.
    pub cpu_name: String,
    /// LLVM's name of the target.
    pub llvm_triple: &'static str,
    /// The instructions that the snippet was repeated to.
    pub min_instructions: u64,
    /// Empty if there is an error.
    pub measurements: Vec<Measurement>,
    /// For a generated snippet, the cycles of one instruction of [`Self::opcode`]: those of a pass,
    /// less the latency of any helpers, over the copies of the opcode.
    pub opcode_cycles: Option<f64>,
    /// Why there is no measurement. Otherwise empty.
    pub error: String,
    /// How the snippet was made, and anything else that bears on the result.
    pub info: String,
    /// What may make the result other than the user expects.
    pub warnings: Vec<String>,
    /// A complete function with a few copies of the snippet.
    #[serde(skip)]
    pub assembled_snippet: Vec<u8>,
    /// A relocatable ELF file with the measured function as `foo`, if that was asked for.
    #[serde(skip)]
    pub object: Option<Vec<u8>>,
}

impl Record {
    /// One with nothing measured yet.
    pub(super) fn new(bench: &Bench, snippet: &Snippet, mode: Mode, min_instructions: u64) -> Self {
        let mut keyed: Vec<_> = snippet.steps.iter().flat_map(|step| &step.members).collect();
        let opcode = snippet.opcode.or_else(|| keyed.iter().find_map(|it| it.opcode));
        // Readers take a record to be about its first instruction. In a packet, order means nothing.
        keyed[..snippet.steps[0].members.len()].sort_by_key(|member| member.opcode != opcode);
        let lines: Vec<_> = Disassembler::new(Some(&bench.cpu)).lines(&snippet.code, 0).collect();
        let text = |step: &super::isa::Step| {
            let first = lines.partition_point(|line| (line.address as usize) < step.bytes.start);
            let lines =
                lines[first..].iter().take_while(|line| (line.address as usize) < step.bytes.end);
            let texts: Vec<_> = lines
                .clone()
                .filter(|it| it.opcode != Some("A4_ext"))
                .map(|it| it.text.as_str())
                .collect();
            match lines.last().and_then(|line| line.packet.as_ref()) {
                Some(packet) => {
                    format!("{{ {} }}{}", texts.join("; "), packet.closing.unwrap_or_default())
                }
                None => texts.join("; "),
            }
        };
        Self {
            mode,
            opcode,
            instructions: keyed.into_iter().filter_map(|member| member.key()).collect(),
            assembly: snippet.steps.iter().map(text).collect(),
            register_initial_values: snippet.listed_values.clone(),
            cpu_name: bench.cpu.model().name.clone(),
            llvm_triple: bench.isa.conventions().triple,
            min_instructions,
            measurements: Vec::new(),
            opcode_cycles: None,
            error: SKIPPED.to_owned(),
            info: snippet.notes.join(". "),
            warnings: Vec::new(),
            assembled_snippet: Vec::new(),
            object: None,
        }
    }

    /// Whether it got as far as the options asked.
    pub fn is_complete(&self) -> bool {
        self.error.is_empty() || self.error == SKIPPED
    }
}

/// A register's value as LLVM lists it. `bytes` has the lowest first.
pub(super) fn listed_value(name: &str, bytes: &[u8]) -> String {
    let digits = hex::encode_upper(bytes.iter().rev().copied().collect::<Vec<_>>());
    let digits = digits.trim_start_matches('0');
    format!("{name}=0x{digits:0>1}")
}

/// A YAML scalar that is this text, in quotes only where LLVM has them too.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|it: char| it.is_ascii_alphabetic())
        && text.ends_with(|it: char| it != ' ')
        && text.contains(['-', '_', ' '])
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_. ".contains(it));
    if is_plain { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    format!("'{}'", plain(text).replace('\'', "''"))
}

/// With as many digits as LLVM gives.
fn rounded(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}

fn write_list(f: &mut fmt::Formatter<'_>, key: &str, items: &[String]) -> fmt::Result {
    writeln!(f, "  {key}:{}", if items.is_empty() { " []" } else { "" })?;
    items.iter().try_for_each(|item| writeln!(f, "    - {}", quoted(item)))
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = self.key.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let key = if is_word { self.key.clone() } else { quoted(&self.key) };
        let (value, per_snippet) = (rounded(self.value), rounded(self.per_snippet_value));
        write!(
            f,
            "{{ key: {key}, value: {value}, per_snippet_value: {per_snippet}, validation_counters: {{"
        )?;
        for (place, (name, count)) in self.validation_counters.iter().enumerate() {
            write!(f, "{} {name}: {count}", if place == 0 { "" } else { "," })?;
        }
        f.write_str(if self.validation_counters.is_empty() { "} }" } else { " } }" })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "---\nmode:            {}\nkey:", self.mode.name())?;
        write_list(f, "instructions", &self.instructions)?;
        writeln!(f, "  config:          ''")?;
        write_list(f, "register_initial_values", &self.register_initial_values)?;
        writeln!(f, "cpu_name:        {}", scalar(&self.cpu_name))?;
        writeln!(f, "llvm_triple:     {}", self.llvm_triple)?;
        writeln!(f, "min_instructions: {}", self.min_instructions)?;
        writeln!(f, "measurements:{}", if self.measurements.is_empty() { "    []" } else { "" })?;
        self.measurements.iter().try_for_each(|measurement| writeln!(f, "  - {measurement}"))?;
        writeln!(f, "error:           {}", scalar(&self.error))?;
        let mut info = self.info.clone();
        for warning in &self.warnings {
            write!(info, "{}Warning: {warning}", if info.is_empty() { "" } else { ". " })?;
        }
        writeln!(f, "info:            {}", scalar(&info))?;
        let code = hex::encode_upper(&self.assembled_snippet);
        // Other readers of YAML would take some for numbers.
        let is_text = code.contains(['A', 'B', 'C', 'D', 'F']);
        writeln!(f, "assembled_snippet: {}\n...", if is_text { code } else { quoted(&code) })
    }
}
