//! The reports that `run`, `call` and snippet files share.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Machine;
use crate::cli::output::{self, OutputFile, Outputs};
use crate::cli::{profile, report, terminal, timeline, trace};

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
    #[command(flatten)]
    timeline: timeline::Options,
}

/// What is still to be written when the run is over.
pub struct Pending {
    stats: bool,
    json: Option<OutputFile>,
    profile: profile::Pending,
    timeline: Option<timeline::Pending>,
    trace: Option<OutputFile>,
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        self.stats
            || self.stats_json.is_some()
            || self.profile.is_wanted()
            || self.trace.path().is_some()
            || self.timeline.is_wanted()
    }

    /// Whether there will be a report for people, which has the CPU's caveat.
    pub fn has_text(&self) -> bool {
        self.stats
    }

    pub fn takes_standard_output(&self) -> bool {
        // It has no ending that could choose a profile's format.
        let paths = [self.stats_json.as_deref(), self.trace.path(), self.timeline.path()];
        paths.into_iter().flatten().any(output::is_standard_output)
    }

    /// Checks the output files, and has the machine of `input` keep what they need.
    pub fn begin(
        &self,
        machine: &mut Machine,
        input: &Path,
        outputs: &mut Outputs,
    ) -> Result<Pending> {
        Ok(Pending {
            stats: self.stats,
            json: self.stats_json.as_ref().map(|path| outputs.check(path)).transpose()?,
            profile: self.profile.begin(machine, input, outputs)?,
            timeline: self.timeline.begin(machine, outputs)?,
            trace: self.trace.begin(machine, outputs)?,
        })
    }
}

impl Pending {
    pub fn finish(self, machine: &mut Machine) -> Result<()> {
        let mut outcomes = Vec::new();
        outcomes.extend(self.trace.map(|file| file.finish(machine.finish_trace())));
        outcomes.extend(self.timeline.map(|timeline| timeline.finish(machine)));
        if self.stats || self.json.is_some() {
            let stats = machine.stats();
            if self.stats {
                terminal::say(report::Report(&stats));
            }
            if let Some(json) = self.json {
                outcomes.push(json.write(serde_json::to_string_pretty(&stats)? + "\n"));
            }
        }
        outcomes.push(self.profile.finish(machine));
        output::all(outcomes)
    }
}
