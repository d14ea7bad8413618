//! `sim run`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use crate::cli::simulation;

/// Run a program and time it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sim run prog.elf --stats\n  \
    sim run --cpu cortex-a55 --function gemm --stats prog.elf 100\n  \
    sim run --sysroot /usr/aarch64-linux-gnu -- prog.elf --verbose")]
pub struct Options {
    /// The ELF file
    program: PathBuf,
    /// Its arguments. Put those that start with a dash after `--`
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<OsString>,

    #[command(flatten)]
    simulation: simulation::Options,
}

impl Options {
    /// Gives the exit status.
    pub fn execute(self) -> Result<u8> {
        let machine = self.simulation.builder(&self.program)?.args(&self.arguments).build()?;
        let mut outputs = self.simulation.outputs(&self.program);
        self.simulation.simulate(machine, &self.program, &mut outputs, |_| Ok(()))
    }
}
