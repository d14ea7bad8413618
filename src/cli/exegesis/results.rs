//! Where the results of `sim exegesis` go.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sim_loader::printable;

use super::formats::Format;
use crate::Cpu;
use crate::cli::output::{self, OutputFile, Outputs};
use crate::cli::{signals, terminal};
use crate::exegesis::Outcome;

/// How many warnings are shown. The records have them all.
const WARNINGS: usize = 10;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Results")]
pub struct Options {
    /// Where the results go, or with --mode=analysis come from
    #[arg(long, value_name = "FILE", default_value = "-")]
    pub benchmarks_file: PathBuf,
    /// [default: table on a terminal, and else yaml]
    #[arg(long)]
    pub format: Option<Format>,
    /// Save the last measured function as `foo` in an object file [default: a temporary one]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true)]
    dump_object_to_disk: Option<Option<PathBuf>>,
}

/// What is still to be written when all is measured.
pub struct Pending {
    file: OutputFile,
    format: Format,
    object: Option<Object>,
}

enum Object {
    Named(PathBuf, OutputFile),
    Temporary,
}

impl Options {
    pub fn keeps_object(&self) -> bool {
        self.dump_object_to_disk.is_some()
    }

    /// Checks the output files.
    pub fn begin(&self, outputs: &mut Outputs) -> Result<Pending> {
        let file = outputs.check(&self.benchmarks_file)?;
        let object = match &self.dump_object_to_disk {
            Some(Some(path)) if !path.as_os_str().is_empty() => {
                Some(Object::Named(path.clone(), outputs.check(path)?))
            }
            Some(_) => Some(Object::Temporary),
            None => None,
        };
        let is_for_people = self.benchmarks_file == Path::new("-") && io::stdout().is_terminal();
        let format =
            self.format.unwrap_or(if is_for_people { Format::Table } else { Format::Yaml });
        Ok(Pending { file, format, object })
    }
}

impl Pending {
    /// A table gets the CPU's caveat, unless a report `has_caveat`.
    pub fn finish(self, cpu: &Cpu, outcomes: &[Outcome], has_caveat: bool) -> Result<()> {
        let mut records = outcomes.iter().filter_map(Outcome::record);
        let written = self.file.write(self.format.render(cpu, outcomes)?);
        if let Some(caveat) = cpu.caveat().filter(|_| matches!(self.format, Format::Table))
            && records.clone().next().is_some()
            && !has_caveat
        {
            terminal::say(format_args!("Note: {caveat}"));
        }
        let last = records.rfind(|record| record.object.is_some());
        let bytes = last.and_then(|record| record.object.as_deref());
        output::all([written, self.object.map_or(Ok(()), |object| object.write(bytes))])
    }
}

impl Object {
    fn write(self, bytes: Option<&[u8]>) -> Result<()> {
        let Some(bytes) = bytes else {
            terminal::warning("no object was dumped, since no measured function was assembled");
            return Ok(());
        };
        let path = match self {
            Self::Named(path, file) => file.write(bytes).map(|()| path)?,
            Self::Temporary => signals::deferred(|| temporary_object(bytes))
                .with_context(|| format!("cannot write in {}", printable(&std::env::temp_dir())))?,
        };
        let path = printable(&path);
        terminal::say(format_args!("Check generated assembly with: sim disasm {path}"));
        Ok(())
    }
}

fn temporary_object(bytes: &[u8]) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("snippet-").suffix(".o").tempfile()?;
    file.write_all(bytes)?;
    Ok(file.keep()?.1)
}

/// Says what was refused, and what is suspect.
pub fn explain(outcomes: &[Outcome], file: Option<&Path>) {
    let mut warnings = Vec::new();
    for outcome in outcomes {
        match outcome {
            Outcome::Refused { opcode, reason } => {
                terminal::say(format_args!("{opcode}: {reason}"))
            }
            Outcome::Record(record) => {
                let file = file.filter(|_| outcomes.len() == 1).map(printable);
                let place = file.unwrap_or_else(|| record.opcode.unwrap_or_default().to_owned());
                warnings
                    .extend(record.warnings.iter().map(|warning| format!("{place}: {warning}")));
                if outcomes.len() == 1 && !record.is_complete() {
                    terminal::error(format_args!("{place}: {}", record.error));
                }
            }
        }
    }
    warnings.iter().take(WARNINGS).for_each(terminal::warning);
    if warnings.len() > WARNINGS {
        terminal::warning(format_args!(
            "and {} more, which are in the records",
            warnings.len() - WARNINGS
        ));
    }
}
