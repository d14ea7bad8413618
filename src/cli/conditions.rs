//! The conditions of a run that `sim run`, `sim call` and `sim compare` all let the user set.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::cli::values::{count, variable, vector_length};
use crate::{Board, Builder, Frequency, Size};

const SCOPE: &str = "What is measured";
const SYSTEM: &str = "The guest's system";

#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub struct Options {
    /// Report only the time spent in calls of this function; repeatable
    #[arg(long = "function", value_name = "NAME", help_heading = SCOPE)]
    functions: Vec<String>,
    /// Report only the time spent in this marked region; repeatable [default: in any]
    #[arg(long = "region", value_name = "NAME", help_heading = SCOPE)]
    regions: Vec<String>,
    /// Report the whole run, even if the program has marked regions
    #[arg(long, conflicts_with = "regions", help_heading = SCOPE)]
    ignore_markers: bool,

    /// The clock rate behind the guest's timers and the reported time [default: the model's]
    #[arg(long, value_name = "FREQ", help_heading = SYSTEM)]
    clock: Option<Frequency>,
    /// SVE: a power of two from 128 to 2048 [default: the core's]
    #[arg(long, value_name = "BITS", value_parser = vector_length, help_heading = SYSTEM)]
    vector_length: Option<u32>,
    /// Hexagon: time the program as if the core's other threads were all running
    #[arg(long, help_heading = SYSTEM)]
    busy_threads: bool,
    /// Cortex-M: the memory map, with wait states and caching [default: Corstone-300's]
    #[arg(long, value_name = "FILE.toml", help_heading = SYSTEM)]
    board: Option<PathBuf>,
    /// Where the guest's absolute paths are tried first [default: $QEMU_LD_PREFIX]
    #[arg(long, value_name = "DIR", help_heading = SYSTEM)]
    sysroot: Option<PathBuf>,
    /// Give the guest the three standard streams and a read-only sysroot, and no other file
    #[arg(long, help_heading = SYSTEM)]
    isolate: bool,
    /// Set a variable in the guest's environment; repeatable
    #[arg(long, value_name = "K=V", value_parser = OsStringValueParser::new().try_map(variable))]
    #[arg(help_heading = SYSTEM)]
    env: Vec<(OsString, OsString)>,

    /// Stop after this many instructions, such as 500000, 20M or 1e9
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    max_instructions: Option<u64>,
    /// Stop after this many cycles
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    max_cycles: Option<u64>,
    /// Stop when the guest's pages take this much [default: 8GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Limits")]
    max_memory: Option<Size>,
}

impl Options {
    pub fn names_regions(&self) -> bool {
        !self.regions.is_empty()
    }

    pub fn board(&self) -> Option<&Path> {
        self.board.as_deref()
    }

    pub fn apply(&self, builder: Builder) -> Result<Builder> {
        let mut builder = builder
            .ignore_markers(self.ignore_markers)
            .busy_threads(self.busy_threads)
            .isolate(self.isolate)
            .max_instructions(self.max_instructions.unwrap_or(u64::MAX))
            .max_cycles(self.max_cycles.unwrap_or(u64::MAX));
        if let Some(board) = &self.board {
            builder = builder.board(Board::from_file(board)?);
        }
        builder = self.vector_length.into_iter().fold(builder, Builder::vector_length);
        builder = self.clock.into_iter().fold(builder, Builder::clock);
        builder = self.max_memory.into_iter().fold(builder, Builder::max_memory);
        let inherited =
            || std::env::var_os("QEMU_LD_PREFIX").filter(|it| !it.is_empty()).map(PathBuf::from);
        if let Some(sysroot) = self.sysroot.clone().or_else(inherited) {
            builder = builder.sysroot(sysroot);
        }
        builder = self.env.iter().fold(builder, |builder, (key, value)| builder.env(key, value));
        builder = self.regions.iter().fold(builder, Builder::region);
        Ok(self.functions.iter().fold(builder, Builder::function))
    }
}
