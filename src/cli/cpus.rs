//! `sim cpus`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::Cpu;
use crate::cli::terminal::{self, HEADING};
use crate::gpu::Gpu;

const WIDTH: usize = 100;
const NO_EVIDENCE: &str = "no error against silicon is known";

/// List the CPU models, or print one as a file to edit
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sim cpus neoverse-n1 > my.toml\n  sim run prog.elf --cpu my.toml --stats"
)]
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
                write!(io::stdout(), "{}", cpu.toml())?;
                // The file has its evidence, but does not say that it has none.
                cpu.caveat().iter().for_each(|it| terminal::say(format_args!("Note: {it}")));
            }
            (Some(cpu), true) => writeln!(io::stdout(), "{:#}", description(&cpu))?,
            (None, true) => {
                writeln!(io::stdout(), "{:#}", all()?.iter().map(description).collect::<Value>())?
            }
            (None, false) => list(all()?).and_then(|()| list_gpus())?,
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
fn list(cpus: Vec<Cpu>) -> io::Result<()> {
    let is_derived = |cpu: &Cpu| Cpu::derived_names().any(|name| name == cpu.name());
    for run in cpus.chunk_by(|a, b| is_derived(a) == is_derived(b)) {
        if is_derived(&run[0]) { list_names(run)? } else { run.iter().try_for_each(list_one)? }
    }
    Ok(())
}

fn list_one(cpu: &Cpu) -> io::Result<()> {
    let mut out = anstream::stdout();
    writeln!(out, "{HEADING}{}{HEADING:#}: {}, at {}", cpu.name(), cpu.description(), cpu.clock())?;
    let evidence = cpu.evidence().unwrap_or(NO_EVIDENCE);
    match cpu.timed_as() {
        Some(other) => {
            field("timing  ", &format!("that of {other}, the nearest model; {evidence}"))?
        }
        None => field("evidence", evidence)?,
    }
    if let Some(table) =
        cpu.table().filter(|table| ![Some(cpu.name()), cpu.timed_as()].contains(&Some(table)))
    {
        field("table   ", &format!("LLVM's for {table}"))?;
    }
    field("features", &cpu.features().join(" "))
}

fn list_names(cpus: &[Cpu]) -> io::Result<()> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for cpu in cpus {
        groups.entry(cpu.timed_as()).or_default().push(cpu.name());
    }
    writeln!(
        anstream::stdout(),
        "{HEADING}Other AArch64 CPUs{HEADING:#}: `sim cpus NAME` has the features; {NO_EVIDENCE}"
    )?;
    for (other, names) in groups {
        let label = other.map_or("own table, in outline".into(), |it| format!("timed as {it}"));
        field(&format!("{label:25}"), &names.join(" "))?;
    }
    Ok(())
}

/// They have no models, so the JSON leaves them out.
fn list_gpus() -> io::Result<()> {
    writeln!(
        anstream::stdout(),
        "{HEADING}AMD GPUs{HEADING:#}: decode only; `sim disasm` reads their code, which is not executed"
    )?;
    let gpus: Vec<_> = Gpu::all().collect();
    for run in gpus.chunk_by(|a, b| a.generation() == b.generation()) {
        let names: Vec<_> = run.iter().map(|gpu| gpu.name()).collect();
        field(&format!("gfx{:<2}", run[0].generation()), &names.join(" "))?;
    }
    Ok(())
}

/// Prints a text beside its label.
fn field(label: &str, text: &str) -> io::Result<()> {
    let label = format!("  {label}  ");
    let indent = " ".repeat(label.len());
    let layout = textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let layout = layout.word_separator(textwrap::WordSeparator::AsciiSpace);
    let text = textwrap::fill(text, layout.initial_indent(&label).subsequent_indent(&indent));
    writeln!(io::stdout(), "{text}")
}
