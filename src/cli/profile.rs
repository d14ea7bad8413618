//! `--profile`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::Machine;
use crate::cli::output::{self, OutputFile, Outputs};
use crate::cli::usage;
use crate::profile::Format;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Write a profile, by its ending: .html, .callgrind, .folded, .json (Perfetto); repeatable
    #[arg(long = "profile", value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(with_format))]
    profiles: Vec<(PathBuf, Format)>,
}

fn with_format(path: PathBuf) -> Result<(PathBuf, Format), &'static str> {
    let format = Format::of(&path).ok_or("it must end in .html, .callgrind, .folded or .json")?;
    Ok((path, format))
}

/// What is still to be written when the run is over.
pub struct Pending {
    title: String,
    files: Vec<(OutputFile, Format)>,
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        !self.profiles.is_empty()
    }

    /// Checks the output files, and has the machine keep what they need.
    pub fn begin(
        &self,
        machine: &mut Machine,
        input: &Path,
        outputs: &mut Outputs,
    ) -> Result<Pending> {
        // clap cannot be told, as not every command with reports has that option.
        if self.is_wanted() && machine.stats().cycles.is_none() {
            usage("the argument '--profile <FILE>' cannot be used with '--no-timing'");
        }
        let check = |(path, format): &(PathBuf, _)| Ok((outputs.check(path)?, *format));
        let files = self.profiles.iter().map(check).collect::<Result<_>>()?;
        if self.is_wanted() {
            machine.start_profile();
        }
        let title = input.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Pending { title, files })
    }
}

impl Pending {
    pub fn finish(self, machine: &mut Machine) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        let profile = machine.profile(self.title).context("no profile was kept")?;
        let write =
            |(file, format): (OutputFile, _)| file.write_with(|out| profile.write(format, out));
        output::all(self.files.into_iter().map(write))
    }
}
