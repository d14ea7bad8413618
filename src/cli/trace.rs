//! `--trace`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Machine;
use crate::cli::output::{OutputFile, Unfinished};
use crate::cli::timeline;
use crate::trace::Trace;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Write each instruction that runs, with its cycle and its charges
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Add the registers that each changed and the memory that it wrote
    #[arg(long, requires = "trace")]
    trace_writes: bool,
    #[command(flatten)]
    timeline: timeline::Options,
}

/// What is still to be written when the run is over.
pub struct Pending {
    trace: Option<Unfinished>,
    timeline: Option<timeline::Pending>,
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        self.trace.is_some() || self.timeline.is_wanted()
    }

    pub fn takes_standard_output(&self) -> bool {
        self.trace.as_deref().is_some_and(OutputFile::is_standard_output)
            || self.timeline.takes_standard_output()
    }

    /// Checks the output files, and has the machine keep what they need.
    pub fn begin(&self, machine: &mut Machine, input: &Path) -> Result<Pending> {
        let timeline = self.timeline.begin(machine, input)?;
        let Some(path) = &self.trace else { return Ok(Pending { trace: None, timeline }) };
        let (stream, file) = OutputFile::check(path, input)?.open()?;
        machine.start_trace(Trace::to(stream).with_writes(self.trace_writes))?;
        Ok(Pending { trace: Some(file), timeline })
    }
}

impl Pending {
    pub fn finish(self, machine: &mut Machine) -> Result<()> {
        let outcome = self.trace.map_or(Ok(()), |file| file.finish(machine.finish_trace()));
        outcome.and(self.timeline.map_or(Ok(()), |timeline| timeline.finish(machine)))
    }
}
