//! `sim completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, output};

/// Print a shell's completions for sim
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(sim completions bash)\n  \
    sim completions zsh > _sim\n  \
    sim completions fish > sim.fish")]
pub struct Options {
    /// The shell
    shell: Shell,
}

impl Options {
    pub fn execute(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "sim", &mut script);
        Ok(output::print(script)?)
    }
}
