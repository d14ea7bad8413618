//! `--profile`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;

use crate::Machine;
use crate::cli::output::OutputFile;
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
    pub fn begin(&self, machine: &mut Machine, input: &Path) -> Result<Pending> {
        // clap cannot be told, as not every command with reports has that option.
        if self.is_wanted() && machine.stats().cycles.is_none() {
            let message = "the argument '--profile <FILE>' cannot be used with '--no-timing'\n";
            clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
        }
        let check = |(path, format): &(PathBuf, _)| Ok((OutputFile::check(path, input)?, *format));
        let files = self.profiles.iter().map(check).collect::<Result<_>>()?;
        if self.is_wanted() {
            machine.start_profile();
        }
        let title = input.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Pending { title, files })
    }

    /// Standard output has no ending to choose a format by.
    pub fn takes_standard_output(&self) -> bool {
        false
    }
}

impl Pending {
    /// One that fails does not keep the others from being written.
    pub fn finish(self, machine: &mut Machine) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        let profile = machine.profile().context("no profile was kept")?.titled(self.title);
        let mut outcome = Ok(());
        for (file, format) in self.files {
            let mut bytes = Vec::new();
            profile.write(format, &mut bytes)?;
            outcome = outcome.and(file.write(&bytes));
        }
        outcome
    }
}
