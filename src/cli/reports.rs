//! The reports that `run`, `call` and snippet files share.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Machine;
use crate::cli::output::OutputFile;
use crate::cli::{profile, report, terminal, trace};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reports")]
pub struct Options {
    /// Print a one-screen report on standard error
    #[arg(long)]
    stats: bool,
    /// Write the same figures as JSON; also on a fault, a limit and Ctrl-C
    #[arg(long, value_name = "FILE")]
    stats_json: Option<PathBuf>,
    #[command(flatten)]
    profile: profile::Options,
    #[command(flatten)]
    trace: trace::Options,
}

/// What is still to be written when the run is over.
pub struct Pending {
    stats: bool,
    json: Option<OutputFile>,
    profile: profile::Pending,
    trace: trace::Pending,
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        self.stats
            || self.stats_json.is_some()
            || self.profile.is_wanted()
            || self.trace.is_wanted()
    }

    /// Whether there will be a report for people, which has the CPU's caveat.
    pub fn has_text(&self) -> bool {
        self.stats
    }

    pub fn takes_standard_output(&self) -> bool {
        self.stats_json.as_deref().is_some_and(OutputFile::is_standard_output)
            || self.profile.takes_standard_output()
            || self.trace.takes_standard_output()
    }

    /// Checks the output files, of which none may be `input`, and has the machine keep what they
    /// need.
    pub fn begin(&self, machine: &mut Machine, input: &Path) -> Result<Pending> {
        let json = self.stats_json.as_ref().map(|path| OutputFile::check(path, input));
        Ok(Pending {
            stats: self.stats,
            json: json.transpose()?,
            profile: self.profile.begin(machine, input)?,
            trace: self.trace.begin(machine, input)?,
        })
    }
}

impl Pending {
    /// One that fails does not keep the others from being written.
    pub fn finish(self, machine: &mut Machine) -> Result<()> {
        let mut outcome = self.trace.finish(machine);
        if self.stats || self.json.is_some() {
            let stats = machine.stats();
            if self.stats {
                terminal::say(report::Report(&stats));
            }
            if let Some(json) = self.json {
                let text = serde_json::to_string_pretty(&stats)? + "\n";
                outcome = outcome.and(json.write(text.as_bytes()));
            }
        }
        outcome.and(self.profile.finish(machine))
    }
}
