//! `--trace`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Machine;
use crate::cli::output::{OutputFile, Outputs};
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
}

impl Options {
    pub fn path(&self) -> Option<&Path> {
        self.trace.as_deref()
    }

    /// Checks the output file, and has the machine write to it.
    pub fn begin(
        &self,
        machine: &mut Machine,
        outputs: &mut Outputs,
    ) -> Result<Option<OutputFile>> {
        let Some(path) = &self.trace else { return Ok(None) };
        let file = outputs.check(path)?;
        machine.start_trace(Trace::to(file.stream()?).with_writes(self.trace_writes))?;
        Ok(Some(file))
    }
}
