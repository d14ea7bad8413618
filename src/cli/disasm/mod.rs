//! `sim disasm`.

mod hex;
mod kernels;
mod text;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::cli::output::StandardOutput;
use crate::cli::terminal;
use crate::gpu::WaveSize;
use crate::{Disassembler, Line, Listing};

/// A pipe holds this much.
const BUFFER_SIZE: usize = 1 << 16;

/// Disassemble an ELF file, a GPU's offload bundle, or bare machine code
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sim disasm prog.elf --function main\n  \
    sim disasm kernel.hsaco --stats")]
pub struct Options {
    /// An executable, a shared library, an object file, a GPU's code object or a HIP offload bundle
    file: PathBuf,
    /// Decode only the instructions that this CPU or GPU has; of a bundle, list only this GPU
    /// [default: all]
    #[arg(long, value_name = "NAME|FILE.toml")]
    cpu: Option<PathBuf>,
    /// Take the file as bare bytes, from address 0: AArch64, unless --cpu says otherwise
    #[arg(long)]
    raw: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Only this function
    #[arg(long, value_name = "NAME", conflicts_with = "raw")]
    function: Option<String>,
    /// GPU: each kernel's size, instruction mix, registers, memory and occupancy, and not its code
    #[arg(long, conflicts_with = "raw")]
    stats: bool,
    /// GPU: decode for waves of so many lanes [default: each kernel's own; with --raw, 32 from
    /// gfx10 on]
    #[arg(long, value_name = "LANES", value_parser = wave_size_parser())]
    wave_size: Option<WaveSize>,
}

fn wave_size_parser() -> impl TypedValueParser<Value = WaveSize> {
    PossibleValuesParser::new(["32", "64"])
        .map(|lanes| if lanes == "32" { WaveSize::Wave32 } else { WaveSize::Wave64 })
}

impl Options {
    pub fn execute(self) -> Result<()> {
        // A closed pipe is an error until here, so that it ends the listing.
        let is_closed = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
        match self.list() {
            Err(error) if error.downcast_ref().is_some_and(is_closed) => Ok(()),
            outcome => outcome,
        }
    }

    fn list(self) -> Result<()> {
        let disassembler = self.cpu.as_ref().map(Disassembler::select).transpose()?;
        let disassembler = disassembler.unwrap_or_else(|| Disassembler::new(None));
        let disassembler =
            self.wave_size.into_iter().try_fold(disassembler, Disassembler::with_wave_size)?;
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, StandardOutput::open()?);
        let (mut json, mut text) = (Json::default(), text::Text::default());
        let write = |part: Listing<'_>| match part {
            Listing::Warning(warning) => out.flush().map(|()| terminal::warning(warning)),
            _ if self.json => json.write(&mut out, part),
            _ => text.write(&mut out, part),
        };
        if self.raw {
            disassembler.list_raw(&self.file, write)?;
        } else if self.stats {
            disassembler.list_stats(&self.file, self.function.as_deref(), write)?;
        } else {
            disassembler.list(&self.file, self.function.as_deref(), write)?;
        }
        Ok(out.flush()?)
    }
}

#[derive(Default)]
struct Json {
    /// The target ID and the index of the current code object, if it is one of a bundle's.
    bundled: Option<(String, usize)>,
}

#[derive(Serialize)]
struct BundledLine<'a> {
    #[serde(flatten)]
    line: &'a Line,
    gpu: &'a str,
    object: usize,
}

impl Json {
    fn write(&mut self, mut out: &mut impl Write, part: Listing<'_>) -> io::Result<()> {
        match (part, &self.bundled) {
            (Listing::Line(line, _), None) => serde_json::to_writer(&mut out, line)?,
            (Listing::Line(line, _), &Some((ref gpu, object))) => {
                serde_json::to_writer(&mut out, &BundledLine { line, gpu, object })?;
            }
            (Listing::Stats(stats), _) => serde_json::to_writer(&mut out, stats)?,
            (Listing::CodeObject(object), _) => {
                self.bundled = object.index.map(|index| (object.id.to_string(), index));
                return Ok(());
            }
            _ => return Ok(()),
        }
        out.write_all(b"\n")
    }
}
