//! What llvm-exegesis prepared elsewhere: the functions in its YAML, and its dumped objects.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::Deserialize;
use sim_loader::{Elf, InputKind, plain, printable};

use super::annotations::define;
use super::function::Function;
use super::isa::{Isa, Step};
use super::snippet::{Block, Pattern, Snippet};
use super::{Bench, Mode, read_text};
use crate::program::cpu_for;

/// LLVM leaves base registers at zero. With this much memory there its loads and stores run.
const LOW_MEMORY: u64 = 1 << 20;
/// The longest snippet that is looked for in an object.
const LONGEST_PERIOD: usize = 256;
/// The search for the copies in an `assembled_snippet` takes the square of its length.
const LONGEST_FUNCTION: usize = 64 << 10;

#[derive(Clone, Debug, Deserialize)]
struct Key {
    instructions: Vec<String>,
    #[serde(default)]
    register_initial_values: Vec<String>,
}

/// One figure that was measured elsewhere.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Reading {
    pub key: String,
    pub value: f64,
}

/// A record of llvm-exegesis's YAML, which can be measured again.
#[derive(Clone, Debug, Deserialize)]
pub struct Prepared {
    mode: Mode,
    key: Key,
    cpu_name: String,
    llvm_triple: Option<String>,
    #[serde(alias = "num_repetitions")]
    min_instructions: Option<u64>,
    measurements: Option<Vec<Reading>>,
    error: Option<String>,
    assembled_snippet: Option<String>,
}

impl Prepared {
    /// Every record of a file. `-` is standard input.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        // The file's size bounds all but what its aliases repeat.
        let budget = serde_saphyr::budget! {
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_documents: usize::MAX,
            max_total_scalar_bytes: InputKind::RESULTS.limit() as usize,
        };
        let options = serde_saphyr::options! { budget: budget, with_snippet: false };
        // Files that were joined each bring their byte order mark.
        let text = read_text(InputKind::RESULTS, path)?.replace('\u{feff}', "");
        let records = serde_saphyr::from_multiple_with_options(&text, options);
        let records: Vec<Self> = records
            .map_err(|error| anyhow!("{}: {}", printable(path), plain(&error.to_string())))?;
        ensure!(!records.is_empty(), "{}: there is no record in it", printable(path));
        Ok(records)
    }

    /// The mode that it was prepared for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The CPU that it was prepared for.
    pub fn cpu_name(&self) -> &str {
        &self.cpu_name
    }

    /// Its first opcode.
    pub fn opcode(&self) -> &str {
        self.opcodes().next().unwrap_or_default()
    }

    pub(super) fn opcodes(&self) -> impl Iterator<Item = &str> {
        self.key.instructions.iter().filter_map(|it| it.split_whitespace().next())
    }

    pub(super) fn triple(&self) -> &str {
        self.llvm_triple.as_deref().unwrap_or_default()
    }

    pub(super) fn min_instructions(&self) -> Option<u64> {
        self.min_instructions.filter(|&count| count > 0)
    }

    pub(super) fn readings(&self) -> &[Reading] {
        self.measurements.as_deref().unwrap_or_default()
    }

    pub(super) fn error(&self) -> &str {
        self.error.as_deref().unwrap_or_default()
    }

    /// What was measured. Its code says that best, since LLVM does not set every register to the
    /// value that it lists. Without code it is made from the key.
    pub(super) fn own_snippet(&self, bench: &Bench) -> Result<Snippet> {
        ensure!(self.opcodes().next().is_some(), "it has no instructions");
        match self.snippet(bench) {
            Ok(snippet) => Ok(snippet),
            Err(_) if bench.cpu.aarch64().is_some() => self.snippet_of_key(bench),
            Err(reason) => Err(Error::msg(reason)),
        }
    }

    fn snippet_of_key(&self, bench: &Bench) -> Result<Snippet> {
        let mut code = Vec::new();
        for instruction in &self.key.instructions {
            if let [opcode, operands @ ..] = &Vec::from_iter(instruction.split_whitespace())[..] {
                code.extend(bench.isa.assemble(opcode, operands)?);
            }
        }
        let mut snippet = with_low_memory(bench, code);
        for listed in &self.key.register_initial_values {
            let (name, value) = listed.split_once('=').unwrap_or((listed, ""));
            // LLVM lists such as XZR too.
            if value != "0x0" || bench.isa.register(name).is_some() {
                define(bench, &mut snippet, name, value).with_context(|| listed.clone())?;
            }
        }
        Ok(snippet)
    }

    /// One copy of its instructions, with all that comes before the first as set-up.
    pub(super) fn snippet(&self, bench: &Bench) -> Result<Snippet, &'static str> {
        let code = hex::decode(self.assembled_snippet.as_deref().unwrap_or_default())
            .or(Err("its assembled_snippet is not hexadecimal"))?;
        if code.is_empty() {
            return Err(
                "it has no assembled_snippet; use --benchmark-phase=prepare-and-assemble-snippet",
            );
        }
        if code.len() > LONGEST_FUNCTION {
            return Err("its assembled_snippet has more than 64 KiB");
        }
        let (steps, opcodes) = (bench.isa.read(&code, 0), sorted(self.opcodes()));
        let length = opcodes.len();
        let group_at = |first: usize| {
            let mut count = 0;
            let last = steps[first..].iter().find(|step| {
                count += step.members.len();
                count >= length
            })?;
            let bytes = steps[first].bytes.start..last.bytes.end;
            let copies = code[bytes.start..]
                .chunks(bytes.len())
                .take_while(|it| **it == code[bytes.clone()])
                .count();
            // The decoder may have another name than LLVM's for the same word.
            let members = steps[first..].iter().flat_map(|step| &step.members).take(length);
            let is_named_alike = sorted(members.map(|it| it.opcode.unwrap_or_default())) == opcodes;
            (copies > 1 && (is_named_alike || copies == 4))
                .then_some(((is_named_alike, copies), bytes))
        };
        let best = (0..steps.len()).rev().filter_map(group_at).max_by_key(|(rank, _)| *rank);
        let (_, body) = best.ok_or("its instructions are not repeated in its assembled_snippet")?;
        Ok(Snippet {
            opcode: steps
                .iter()
                .flat_map(|step| &step.members)
                .flat_map(|it| it.opcode)
                .find(|it| *it == self.opcode()),
            preamble: code[..body.start].into(),
            listed_values: self.key.register_initial_values.clone(),
            ..with_low_memory(bench, code[body].into())
        })
    }
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
}

fn with_low_memory(bench: &Bench, code: Vec<u8>) -> Snippet {
    let contents = Arc::new(Pattern { bytes: vec![0], size: LOW_MEMORY });
    let low = Block { name: String::new(), contents, addresses: vec![0] };
    let blocks = bench.cpu.aarch64().map(|_| low).into_iter().collect();
    Snippet { blocks, ..Snippet::of(&*bench.isa, code) }
}

/// The function `foo` of an object, and the instructions that it repeats.
pub(super) fn read_object(bench: &Bench, path: &Path) -> Result<(Snippet, Function)> {
    let elf = Elf::open(path)?;
    cpu_for(&elf, Some(bench.cpu.clone()))?;
    let code = elf.code_sections()?.into_iter().find_map(|section| {
        let symbol = section.symbols.iter().find(|symbol| symbol.name == "foo")?;
        Some(
            section
                .bytes
                .get((symbol.address - section.address) as usize..)?
                .get(..symbol.size as usize)?
                .to_vec(),
        )
    });
    let code = code.with_context(|| {
        format!("{}: has no function foo; `sim call` times any other", printable(path))
    })?;
    let snippet = with_low_memory(bench, repeated_part(&*bench.isa, &code).into());
    ensure!(snippet.length() > 0, "{}: there is no instruction in foo", printable(path));
    Ok((snippet, Function { code, body: None, has_loop: false }))
}

/// The shortest code that fills most of a function by repeating, or else all of it.
fn repeated_part<'a>(isa: &dyn Isa, code: &'a [u8]) -> &'a [u8] {
    let steps = isa.read(code, 0);
    let same = |a: &Step, b: &Step| code[a.bytes.clone()] == code[b.bytes.clone()];
    let middle = steps.len() / 2;
    let run = |period: usize| {
        let repeats =
            |at: &usize| steps.get(at + period).is_some_and(|later| same(&steps[*at], later));
        let first = middle - (0..middle).rev().take_while(repeats).count();
        let length = (first..steps.len()).take_while(repeats).count();
        (length >= middle.max(period))
            .then(|| &code[steps[first].bytes.start..steps[first + period].bytes.start])
    };
    (1..=LONGEST_PERIOD).find_map(run).unwrap_or(code)
}
