//! `--timeline`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::Machine;
use crate::cli::output::{OutputFile, Outputs};
use crate::cli::values::count;
use crate::cli::{terminal, usage};
use crate::trace::{Start, Window};

const KANATA_ENDINGS: [&str; 2] = ["kanata", "konata"];
const KANATA_LENGTH: u64 = 10_000;
const DIAGRAM_LENGTH: u64 = 32;
/// A packet takes several lines.
const HEXAGON_DIAGRAM_LENGTH: u64 = 16;
/// A window is held in memory.
const LONGEST: u64 = 1_000_000;
/// Of a diagram that goes to no terminal.
const WIDTH: usize = 120;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Draw a pipeline diagram on standard error or in FILE; a FILE.kanata is a log for Konata
    #[arg(long, value_name = "FILE", require_equals = true)]
    timeline: Option<Option<PathBuf>>,
    /// Start it at a call of this function, or in this cycle [default: at the start]
    #[arg(long, value_name = "NAME|CYCLE", requires = "timeline", value_parser = start)]
    timeline_from: Option<Start>,
    /// Start it so many calls of that function later
    #[arg(long, value_name = "N", requires = "timeline_from", value_parser = count)]
    timeline_skip_calls: Option<u64>,
    /// Start it so many instructions later
    #[arg(long, value_name = "N", requires = "timeline", value_parser = count)]
    timeline_skip: Option<u64>,
    /// How many instructions or packets it has [default: 32, 16 packets, or 10000 for Konata]
    #[arg(long, value_name = "N", requires = "timeline", value_parser = length)]
    timeline_length: Option<u64>,
}

fn start(text: &str) -> Result<Start, &'static str> {
    match text.as_bytes().first() {
        None => Err("write a function's name or a cycle"),
        Some(b'0'..=b'9') => count(text).map(Start::Cycle),
        Some(_) => Ok(Start::function(text)),
    }
}

fn length(text: &str) -> Result<u64, &'static str> {
    Some(count(text)?).filter(|it| (1..=LONGEST).contains(it)).ok_or("write from 1 to 1000000")
}

/// What is still to be written when the run is over.
pub struct Pending {
    file: Option<OutputFile>,
    is_kanata: bool,
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        self.timeline.is_some()
    }

    pub fn path(&self) -> Option<&Path> {
        self.timeline.as_ref()?.as_deref()
    }

    pub fn begin(&self, machine: &mut Machine, outputs: &mut Outputs) -> Result<Option<Pending>> {
        if !self.is_wanted() {
            return Ok(None);
        }
        let start = self.start();
        let file = self.path().map(|path| outputs.check(path)).transpose()?;
        let ending = self.path().and_then(Path::extension).unwrap_or_default();
        let is_kanata = KANATA_ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it));
        let length = self.timeline_length.unwrap_or_else(|| match is_kanata {
            true => KANATA_LENGTH,
            false if machine.stats().packets.is_some() => HEXAGON_DIAGRAM_LENGTH,
            false => DIAGRAM_LENGTH,
        });
        let window = Window::of(length).skipping(self.timeline_skip.unwrap_or(0));
        machine.start_timeline(window.starting_at(start)).context("--timeline")?;
        Ok(Some(Pending { file, is_kanata }))
    }

    fn start(&self) -> Start {
        match (self.timeline_from.clone(), self.timeline_skip_calls) {
            (Some(Start::Function { name, .. }), Some(skipped_calls)) => {
                Start::Function { name, skipped_calls }
            }
            (_, Some(_)) => {
                usage("--timeline-skip-calls needs a function for --timeline-from, and not a cycle")
            }
            (start, None) => start.unwrap_or(Start::Cycle(0)),
        }
    }
}

impl Pending {
    pub fn finish(self, machine: &mut Machine) -> Result<()> {
        let timeline = match machine.timeline() {
            Ok(timeline) => timeline,
            Err(why) => {
                terminal::warning(format_args!("the timeline's start was never reached: {why}"));
                return Ok(());
            }
        };
        let Some(file) = self.file else {
            let columns = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
            let measured = || console::Term::stderr().size_checked().map(|(_, it)| it.into());
            terminal::say(timeline.diagram(columns.or_else(measured).unwrap_or(WIDTH)));
            return Ok(());
        };
        file.write_with(|out| match self.is_kanata {
            true => timeline.write_kanata(out),
            false => writeln!(out, "{}", timeline.diagram(WIDTH)),
        })
    }
}
