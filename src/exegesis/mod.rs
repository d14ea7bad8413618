//! Timing snippets as llvm-exegesis does, without the hardware.

mod aarch64;
mod analysis;
mod annotations;
mod assembler;
mod form;
mod function;
mod generate;
mod hexagon;
mod isa;
mod layout;
mod machine;
mod measure;
mod options;
mod prepared;
mod record;
mod registers;
mod rig;
mod snippet;
#[cfg(test)]
mod tests;
mod thumb;

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

pub use analysis::{Analysis, Finding, Origin, SkipReason, Skipped, Tolerance};
use anyhow::{Context, Result, bail, ensure};
use assembler::Assembled;
use generate::Generator;
use isa::{Isa, Refusal};
pub use options::{Counter, Mode, Options, Phase, Repetition};
pub use prepared::Prepared;
use rayon::prelude::*;
pub use record::{Measurement, Record};
use registers::{ARGUMENT, MEMORY, Set};
use sim_loader::{InputKind, plain, printable};
use snippet::Snippet;

use crate::Cpu;
use crate::hints::suggestion;

/// What came of an opcode or a prepared record.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// There was a snippet. It may have crashed.
    Record(Box<Record>),
    /// There was none.
    Refused {
        /// LLVM's name.
        opcode: String,
        /// Why not.
        reason: String,
    },
}

impl Outcome {
    /// Its record, if there was a snippet.
    pub fn record(&self) -> Option<&Record> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }

    fn refused(opcode: &str, reason: impl ToString) -> Self {
        Self::Refused { opcode: plain(opcode), reason: reason.to_string() }
    }
}

/// A snippet file that has been assembled.
pub struct SnippetFile {
    path: PathBuf,
    /// What messages call it.
    name: String,
    /// What the assembler got.
    text: String,
    snippet: Snippet,
}

/// Measures snippets on one CPU.
pub struct Bench {
    cpu: Cpu,
    options: Options,
    isa: Box<dyn Isa>,
}

impl Bench {
    /// Refuses options that the CPU has no use for.
    pub fn new(cpu: Cpu, options: Options) -> Result<Self> {
        ensure!(
            !options.busy_threads || cpu.hexagon().is_some(),
            "--busy-threads is for Hexagon, and {} has one hardware thread",
            plain(cpu.name())
        );
        ensure!(options.min_instructions != Some(0), "--min-instructions must be more than zero");
        Ok(Self { isa: isa::of(&cpu), cpu, options })
    }

    /// Every opcode that the CPU has, in order.
    pub fn all_opcodes(&self) -> Vec<&'static str> {
        self.isa.opcodes().into_iter().filter(|opcode| self.isa.has(opcode)).collect()
    }

    /// The opcode that LLVM calls this. An error has the nearest name.
    pub fn opcode(&self, name: &str) -> Result<&'static str> {
        let known = self.isa.llvm_opcodes().into_iter().find(|opcode| *opcode == name);
        known.with_context(|| {
            format!("unknown opcode {}{}", plain(name), suggestion(name, self.isa.opcodes()))
        })
    }

    /// The opcode that has this number in LLVM 22.
    pub fn opcode_numbered(&self, number: usize) -> Result<&'static str> {
        let opcodes = self.isa.llvm_opcodes();
        opcodes.get(number).copied().with_context(|| {
            format!("there is no opcode {number}; the last is {}", opcodes.len() - 1)
        })
    }

    /// Makes a snippet for each opcode and measures it, on every core of the host. `progress` is
    /// called after each. The outcomes are in order, and depend on nothing but the options.
    pub fn opcodes(
        &self,
        opcodes: &[&str],
        mode: Mode,
        progress: impl Fn() + Sync,
    ) -> Result<Vec<Outcome>> {
        let (generator, known) = (Generator::new(self)?, self.isa.opcodes());
        let outcome = |&opcode: &&str| {
            if known.binary_search(&opcode).is_err() {
                let hint = suggestion(opcode, &known);
                return Ok(Outcome::refused(
                    opcode,
                    format!("it has no encoding of its own on this target{hint}"),
                ));
            }
            let snippet = match self.isa.form(opcode, generator.pointer()) {
                Ok(form) => generator.snippet(&form, mode)?,
                Err(Refusal::Because(reason)) => Err(reason),
                Err(Refusal::Lacks(features)) => {
                    let reason =
                        format!("it needs {features}, which {} lacks", plain(self.cpu.name()));
                    return Ok(Outcome::refused(opcode, reason));
                }
            };
            match snippet {
                Ok(snippet) => Ok(Outcome::Record(self.measure(snippet, mode)?.into())),
                Err(reason) => Ok(Outcome::refused(opcode, reason)),
            }
        };
        opcodes.par_iter().map(outcome).inspect(|_| progress()).collect()
    }

    /// Measures again what llvm-exegesis prepared, in `mode` or else in its own.
    pub fn prepared(
        &self,
        records: &[Prepared],
        mode: Option<Mode>,
        progress: impl Fn() + Sync,
    ) -> Result<Vec<Outcome>> {
        let outcome = |prepared: &Prepared| match prepared.snippet(self) {
            Ok(snippet) => {
                let mode = mode.unwrap_or(prepared.mode());
                let warnings = cycle_warning(&snippet, mode).into_iter().collect();
                Ok(Outcome::Record(Record { warnings, ..self.measure(snippet, mode)? }.into()))
            }
            Err(reason) => Ok(Outcome::refused(prepared.opcode(), reason)),
        };
        records.par_iter().map(outcome).inspect(|_| progress()).collect()
    }

    /// Measures a whole call of the function `foo` in an object that llvm-exegesis dumped.
    pub fn object(&self, path: &Path, mode: Mode) -> Result<Record> {
        let (snippet, function) = prepared::read_object(self, path)?;
        let warnings = cycle_warning(&snippet, mode).into_iter().collect();
        Ok(Record { warnings, ..self.measure_whole(&snippet, function, mode)? })
    }

    /// Assembles a snippet file and measures it. `-` is standard input.
    pub fn file(&self, path: &Path, mode: Mode) -> Result<Record> {
        self.measure_file(&self.assemble(path)?, mode)
    }

    /// Reads and assembles a snippet file. `-` is standard input.
    pub fn assemble(&self, path: &Path) -> Result<SnippetFile> {
        let tool = self.options.assembler.as_deref();
        self.assemble_with(path, |name, text| assembler::assemble(tool, &self.cpu, name, text))
    }

    /// The annotations of a snippet file, around `code` in place of its own.
    pub(crate) fn annotate(&self, path: &Path, code: &[u8]) -> Result<SnippetFile> {
        self.assemble_with(path, |_, _| Ok(Assembled { code: code.into(), data: Vec::new() }))
    }

    fn assemble_with(
        &self,
        path: &Path,
        assemble: impl FnOnce(&str, &str) -> Result<Assembled>,
    ) -> Result<SnippetFile> {
        let name = if path == "-" { "<stdin>".to_owned() } else { printable(path) };
        let text = read_text(InputKind::SNIPPET, path)?;
        let (text, mut snippet) = annotations::read(self, &name, &text)?;
        let assembled = assemble(&name, &text)?;
        let mut start = 0;
        for data in &assembled.data {
            snippet.steps.extend(self.isa.read(&assembled.code[..data.start], start));
            start = data.end;
        }
        snippet.steps.extend(self.isa.read(&assembled.code, start));
        snippet.code = assembled.code;
        ensure!(
            snippet.length() > 0,
            "{name}: there is no instruction in it; write a raw one with .inst"
        );
        if !snippet.code.len().is_multiple_of(if self.cpu.thumb().is_some() { 2 } else { 4 }) {
            bail!("{name}: it ends in the middle of a word, so a second copy would be misaligned");
        }
        Ok(SnippetFile { path: path.to_owned(), name, text, snippet })
    }

    /// Measures a snippet file that this has assembled.
    pub fn measure_file(&self, file: &SnippetFile, mode: Mode) -> Result<Record> {
        let (name, snippet) = (&file.name, file.snippet.clone());
        let given = Set::from(MEMORY) | ARGUMENT | self.isa.conventions().stack_pointer;
        let counter: Set = snippet.loop_register.into_iter().collect();
        let undefined: Vec<_> = (snippet.undefined() & !given & !counter)
            .iter()
            .map(|it| self.isa.unit_name(it))
            .collect();
        let unset = (!undefined.is_empty())
            .then(|| format!("no DEFREG or LIVEIN gives a value to {}", undefined.join(", ")));
        let warnings = unset.into_iter().chain(cycle_warning(&snippet, mode)).collect();
        Ok(Record { warnings, ..self.measure(snippet, mode).with_context(|| name.clone())? })
    }
}

fn cycle_warning(snippet: &Snippet, mode: Mode) -> Option<String> {
    (mode == Mode::Latency && !snippet.has_cycle())
        .then(|| "the snippet is not a dependency cycle, so the figure is no latency".to_owned())
}

/// `-` is standard input.
fn read_text(kind: InputKind, path: &Path) -> Result<String> {
    if path != "-" {
        return kind.read_text(path);
    }
    kind.read_text_from(io::stdin().as_fd().try_clone_to_owned()?.into()).context("<stdin>")
}
