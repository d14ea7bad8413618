//! `sim cpus`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::Cpu;
use crate::cli::output::{print, print_styled};
use crate::cli::terminal::{self, HEADING};
use crate::gpu::Gpu;

const WIDTH: usize = 100;
const NO_EVIDENCE: &str = "no error against silicon is known";

/// List the CPU models, or print one as a file to edit
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sim cpus\n  sim cpus neoverse-n1 > my.toml\n  \
    sim run prog.elf --cpu my.toml --stats")]
pub struct Options {
    /// The model to print
    name: Option<PathBuf>,
    /// Describe the models in JSON
    #[arg(long)]
    json: bool,
}

impl Options {
    pub fn execute(self) -> Result<()> {
        let all = || Cpu::names().map(Cpu::named).collect::<Result<Vec<_>>>();
        match (self.name.map(Cpu::select).transpose()?, self.json) {
            (Some(cpu), false) => {
                print(cpu.toml())?;
                // The file has its evidence, but does not say that it has none.
                cpu.caveat().iter().for_each(|it| terminal::say(format_args!("Note: {it}")));
            }
            (Some(cpu), true) => print(format!("{:#}\n", description(&cpu)))?,
            (None, true) => {
                print(format!("{:#}\n", all()?.iter().map(description).collect::<Value>()))?
            }
            (None, false) => print_styled(&(list(&all()?) + &list_gpus()))?,
        }
        Ok(())
    }
}

fn description(cpu: &Cpu) -> Value {
    json!({
        "name": cpu.name(),
        "description": cpu.description(),
        "architecture": cpu.architecture(),
        "clock_hz": cpu.clock().hertz(),
        "features": cpu.features(),
        "evidence": cpu.evidence(),
        "caveat": cpu.caveat(),
        "timed_as": cpu.timed_as(),
        "table": cpu.table(),
    })
}

/// The many derived CPUs get only their names, after the other CPUs of their architecture.
fn list(cpus: &[Cpu]) -> String {
    let is_derived = |cpu: &Cpu| Cpu::derived_names().any(|name| name == cpu.name());
    let list_run = |run: &[Cpu]| match is_derived(&run[0]) {
        true => list_names(run),
        false => run.iter().map(list_one).collect(),
    };
    cpus.chunk_by(|a, b| is_derived(a) == is_derived(b)).map(list_run).collect()
}

fn list_one(cpu: &Cpu) -> String {
    let mut text = heading(cpu.name(), &format!("{}, at {}", cpu.description(), cpu.clock()));
    let evidence = cpu.evidence().unwrap_or(NO_EVIDENCE);
    text += &match cpu.timed_as() {
        Some(other) => {
            field("timing  ", &format!("that of {other}, the nearest model; {evidence}"))
        }
        None => field("evidence", evidence),
    };
    if let Some(table) =
        cpu.table().filter(|table| ![Some(cpu.name()), cpu.timed_as()].contains(&Some(table)))
    {
        text += &field("table   ", &format!("LLVM's for {table}"));
    }
    text + &field("features", &cpu.features().join(" "))
}

fn list_names(cpus: &[Cpu]) -> String {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for cpu in cpus {
        groups.entry(cpu.timed_as()).or_default().push(cpu.name());
    }
    let mut text =
        heading("Other AArch64 CPUs", &format!("`sim cpus NAME` has the features; {NO_EVIDENCE}"));
    for (other, names) in groups {
        let label = other.map_or("own table, in outline".into(), |it| format!("timed as {it}"));
        text += &field(&format!("{label:25}"), &names.join(" "));
    }
    text
}

/// They have no models, so the JSON leaves them out.
fn list_gpus() -> String {
    let mut text =
        heading("AMD GPUs", "decode only; `sim disasm` reads their code, which is not executed");
    let gpus: Vec<_> = Gpu::all().collect();
    for run in gpus.chunk_by(|a, b| a.generation() == b.generation()) {
        let names: Vec<_> = run.iter().map(|gpu| gpu.name()).collect();
        text += &field(&format!("gfx{:<2}", run[0].generation()), &names.join(" "));
    }
    text
}

fn heading(name: &str, text: &str) -> String {
    format!("{HEADING}{name}{HEADING:#}: {text}\n")
}

/// A text beside its label.
fn field(label: &str, text: &str) -> String {
    let label = format!("  {label}  ");
    let indent = " ".repeat(label.len());
    let layout = textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let layout = layout.word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::fill(text, layout.initial_indent(&label).subsequent_indent(&indent)) + "\n"
}
