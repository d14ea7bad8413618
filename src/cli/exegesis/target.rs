//! The options of `sim exegesis` that choose a CPU and its surroundings.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use sim_loader::{GPU_NOT_EXECUTED, plain};

use crate::cli::output::Outputs;
use crate::cli::values::vector_length;
use crate::{Board, Cpu, exegesis};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "The target")]
pub struct Options {
    /// An LLVM -mcpu name with any +feature or +nofeature, or a model file [default: neoverse-v2]
    #[arg(long, visible_alias = "cpu", value_name = "NAME|FILE.toml")]
    mcpu: Option<PathBuf>,
    /// Features to add and to take away, such as +dotprod,-aes
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// It must agree with the CPU, which is enough by itself
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// SVE: a power of two from 128 to 2048 [default: the core's]
    #[arg(long, value_name = "BITS", value_parser = vector_length)]
    vector_length: Option<u32>,
    /// Cortex-M: the memory map, with wait states and caching [default: Corstone-300's]
    #[arg(long, value_name = "FILE.toml")]
    board: Option<PathBuf>,
    /// Hexagon: time the code as if the core's other threads were all running
    #[arg(long)]
    busy_threads: bool,
    /// The llvm-mc or clang for snippet files [default: the newest on the path]
    #[arg(long, value_name = "PROGRAM")]
    assembler: Option<PathBuf>,
}

impl Options {
    pub fn names_cpu(&self) -> bool {
        self.mcpu.is_some()
    }

    pub fn protect(&self, outputs: &mut Outputs) {
        outputs.protect("the CPU's model", self.mcpu.as_deref().filter(|it| Cpu::is_file(it)));
        outputs.protect("the board", self.board.as_deref());
    }

    /// The one that is chosen, or else that which a file of records names.
    pub fn cpu(&self, of_file: Option<&str>) -> Result<Cpu> {
        let cpu = self.with_attributes(self.plain_cpu(of_file)?)?;
        self.vector_length.into_iter().try_fold(cpu, Cpu::with_vector_length)
    }

    fn plain_cpu(&self, of_file: Option<&str>) -> Result<Cpu> {
        let triple = self.mtriple.as_deref().unwrap_or_default().to_ascii_lowercase();
        let architectures = [
            ("aarch64", "aarch64"),
            ("arm64", "aarch64"),
            ("thumb", "thumb"),
            ("arm", "thumb"),
            ("hexagon", "hexagon"),
        ];
        let wanted =
            architectures.iter().find(|(start, _)| triple.starts_with(start)).map(|it| it.1);
        ensure!(
            !triple.starts_with("amdgcn"),
            "the triple {triple:?} is a GPU's, and {GPU_NOT_EXECUTED}"
        );
        ensure!(
            wanted.is_some() || triple.is_empty(),
            "sim has no target for the triple {triple:?}; it has aarch64, thumb and hexagon"
        );
        let cpu = match (&self.mcpu, of_file, wanted) {
            (Some(choice), ..) => Cpu::select(choice)?,
            (None, Some(name), _) => Cpu::named(name)?,
            (None, None, None | Some("aarch64")) => Cpu::default_aarch64(),
            _ => bail!("the triple {triple:?} needs --mcpu; `sim cpus` lists the CPUs"),
        };
        ensure!(
            wanted.is_none_or(|it| it == cpu.architecture()),
            "{} is not a CPU of the triple {triple:?}",
            plain(cpu.name())
        );
        Ok(cpu)
    }

    fn with_attributes(&self, cpu: Cpu) -> Result<Cpu> {
        let modifier = |attribute: &String| match attribute.strip_prefix('-') {
            Some(feature) => format!("+no{feature}"),
            None => format!("+{}", attribute.trim_start_matches('+')),
        };
        let modifiers: String =
            self.mattr.iter().filter(|it| !it.is_empty()).map(modifier).collect();
        if modifiers.is_empty() {
            return Ok(cpu);
        }
        ensure!(
            !self.mcpu.as_deref().is_some_and(Path::is_file),
            "--mattr is for built-in CPUs; a model file lists its own features"
        );
        Cpu::named(&format!("{}{modifiers}", cpu.name()))
    }

    /// Adds its part to the settings for `cpu`, if that is known already.
    pub fn apply(
        &self,
        settings: exegesis::Options,
        cpu: Option<&Cpu>,
    ) -> Result<exegesis::Options> {
        if let Some(cpu) = cpu.filter(|cpu| self.board.is_some() && cpu.architecture() != "thumb") {
            bail!("a board is for Cortex-M, and {} is none", plain(cpu.name()));
        }
        Ok(exegesis::Options {
            assembler: self.assembler.clone(),
            board: self.board.as_ref().map(Board::from_file).transpose()?.unwrap_or_default(),
            busy_threads: self.busy_threads,
            ..settings
        })
    }
}
