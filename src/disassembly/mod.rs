//! Machine code as text.

mod buffer;
mod input;
mod line;
mod packets;
mod reader;
mod walk;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sim_loader::{Symbol, plain, printable};

use crate::Cpu;
use crate::gpu::{CodeObject, Kernel, KernelStats, Target, TargetId, WaveSize};
use crate::hints::{nearest, suggestion};
use buffer::Buffer;
pub use line::Line;
pub use packets::InPacket;
use reader::{LONGEST, Reader};

/// How much of a raw file is held at once.
const CHUNK: u64 = 1 << 16;

/// A part of a listing of an ELF file.
// What is hidden here is no part of the promise. The command and the tests of damaged files use it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Listing<'a> {
    /// The file starts, or one of the code objects in it.
    File {
        /// The width of its addresses.
        address_bits: u32,
    },
    /// A section starts.
    Section(&'a str),
    /// A function or a label starts, with this address and demangled name.
    Symbol(u64, &'a str),
    /// An instruction, with the symbol and the offset of its target if those are known.
    Line(&'a Line, Option<(&'a str, u64)>),
    /// The file that has started is this code object for a GPU.
    #[doc(hidden)]
    CodeObject(&'a CodeObject),
    /// The symbol that comes next is this kernel.
    #[doc(hidden)]
    Kernel(&'a Kernel),
    /// A kernel's figures, from [`Disassembler::list_stats`].
    #[doc(hidden)]
    Stats(&'a KernelStats),
    /// Something in the file is damaged or left out. The text is one line that starts with the path.
    Warning(&'a str),
}

/// What takes the parts of a listing.
trait Visit: FnMut(Listing<'_>) -> io::Result<()> {}

impl<F: FnMut(Listing<'_>) -> io::Result<()>> Visit for F {}

/// Whose instructions are decoded.
#[derive(Clone, Debug)]
enum Choice {
    Any,
    Cpu(Cpu),
    Gpu(TargetId),
}

/// Turns machine code into text.
#[derive(Clone, Debug)]
pub struct Disassembler {
    choice: Choice,
    /// One that a chosen GPU has.
    wave_size: Option<WaveSize>,
}

impl Disassembler {
    /// One that knows the instructions of `cpu`. With none it knows every instruction of an ELF
    /// file's architecture or GPU, and takes bare bytes for AArch64.
    pub fn new(cpu: Option<&Cpu>) -> Self {
        Self { choice: cpu.cloned().map_or(Choice::Any, Choice::Cpu), wave_size: None }
    }

    /// One that knows the instructions of a GPU, and takes only its code from offload bundles.
    pub(crate) fn for_gpu(id: impl Into<TargetId>) -> Self {
        Self { choice: Choice::Gpu(id.into()), wave_size: None }
    }

    /// One for what `--cpu` takes: a GPU's target ID such as `gfx90a:xnack+`, or as for [`Cpu::select`].
    pub fn select(choice: impl AsRef<Path>) -> Result<Self> {
        Ok(match TargetId::parse(&choice.as_ref().to_string_lossy())? {
            Some(id) => Self::for_gpu(id),
            None => Self::new(Some(&Cpu::select(choice)?)),
        })
    }

    /// The same, with a wave size for all GPU code in place of each kernel's own.
    pub(crate) fn with_wave_size(self, wave_size: WaveSize) -> Result<Self> {
        match &self.choice {
            Choice::Any => {}
            Choice::Cpu(cpu) => bail!("--wave-size is for GPUs, and {} is none", plain(cpu.name())),
            Choice::Gpu(id) => _ = CodeObject::target(id.gpu(), wave_size)?,
        }
        Ok(Self { wave_size: Some(wave_size), ..self })
    }

    /// Disassembles bare bytes that start at `address`.
    pub fn lines<'a>(
        &'a self,
        mut bytes: &'a [u8],
        mut address: u64,
    ) -> impl Iterator<Item = Line> + 'a {
        let mut reader = self.bare_reader();
        let read = move || {
            let mut lines = Vec::new();
            (!bytes.is_empty()).then(|| reader.read(bytes, address, &mut lines))?;
            let size: usize = lines.iter().map(|line| line.size).sum();
            (bytes, address) = (&bytes[size..], address.wrapping_add(size as u64));
            Some(lines)
        };
        std::iter::from_fn(read).flatten()
    }

    /// Lists bare bytes from address 0 through `visit`, holding only a few of them at a time.
    pub(crate) fn list_raw(
        &self,
        path: &Path,
        mut visit: impl FnMut(Listing<'_>) -> io::Result<()>,
    ) -> Result<()> {
        ensure!(
            self.wave_size.is_none() || matches!(self.choice, Choice::Gpu(_)),
            "--wave-size with --raw needs a GPU, such as --cpu gfx1100"
        );
        let name = || printable(path);
        let file = File::open(path).with_context(name)?;
        let (mut reader, mut bytes, mut address) = (self.bare_reader(), Vec::new(), 0);
        let mut buffer = Buffer::default();
        loop {
            let is_last = (&file).take(CHUNK).read_to_end(&mut bytes).with_context(name)? == 0;
            // An instruction may go on in the next chunk.
            let (needed, mut rest) = (if is_last { 1 } else { LONGEST }, &bytes[..]);
            while rest.len() >= needed {
                for line in buffer.read(&mut reader, rest, address) {
                    (rest, address) = (&rest[line.size..], address + line.size as u64);
                    visit(Listing::Line(line, None))?;
                }
            }
            if is_last {
                return Ok(());
            }
            bytes = rest.to_vec();
        }
    }

    /// Lists the code of an ELF file or an offload bundle, or only the function that is named,
    /// through `visit`. A host's own code comes before that of its GPUs.
    pub fn list(
        &self,
        path: &Path,
        function: Option<&str>,
        mut visit: impl FnMut(Listing<'_>) -> io::Result<()>,
    ) -> Result<()> {
        let mut search = function.map(Search::new);
        self.for_each_input(path, &mut visit, |input, visit| {
            let wanted = search.as_mut().map(|it| it.among(input.elf.symbols().iter()));
            match wanted.as_deref() {
                Some([]) => Ok(()),
                wanted => walk::list(&input, wanted, visit),
            }
        })?;
        search.map_or(Ok(()), |search| search.finish(path, "function"))
    }

    /// Gives `visit` the [figures](Listing::Stats) of each GPU kernel in a file, or only of the one
    /// that is named, and any warnings.
    #[doc(hidden)]
    pub fn list_stats(
        &self,
        path: &Path,
        kernel: Option<&str>,
        mut visit: impl FnMut(Listing<'_>) -> io::Result<()>,
    ) -> Result<()> {
        let (mut search, mut has_gpu_code, mut has_kernels) =
            (kernel.map(Search::new), false, false);
        self.for_each_input(path, &mut visit, |input, visit| {
            let Some(object) = &input.gpu else { return Ok(()) };
            has_gpu_code = true;
            has_kernels |= !object.kernels.is_empty();
            let symbols = object.kernels.iter().map(|kernel| &kernel.symbol);
            let wanted = search.as_mut().map(|search| search.among(symbols));
            let sections = input.elf.code_sections()?;
            for kernel in &object.kernels {
                let symbol = &kernel.symbol;
                if wanted.as_ref().is_none_or(|wanted| wanted.contains(&symbol)) {
                    let found = sections.binary_search_by_key(&symbol.section(), |it| it.index);
                    let section = found.ok().map(|index| &sections[index]);
                    let code = section.and_then(|it| it.bytes.get(walk::extent(it, symbol)));
                    let stats = KernelStats::new(object, kernel, code.unwrap_or_default());
                    visit(Listing::Stats(&stats))?;
                }
            }
            Ok(())
        })?;
        let name = printable(path);
        ensure!(
            has_gpu_code,
            "{name}: --stats is for GPU kernels; for a CPU's code use `sim run --stats` or `sim call`"
        );
        ensure!(has_kernels, "{name}: has no kernel with a descriptor, which --stats needs");
        search.map_or(Ok(()), |search| search.finish(path, "kernel"))
    }

    fn bare_reader(&self) -> Reader {
        match &self.choice {
            Choice::Any => Reader::all_aarch64(),
            Choice::Cpu(cpu) => Reader::of(cpu),
            Choice::Gpu(id) => {
                let usual = Target::new(id.gpu());
                Reader::AmdGpu(
                    self.wave_size.and_then(|it| usual.with_wave_size(it)).unwrap_or(usual),
                )
            }
        }
    }
}

/// Looks for a name in one ELF file after another.
struct Search<'a> {
    name: &'a str,
    is_found: bool,
    /// The nearest name in each file that lacks it.
    hints: Vec<String>,
}

impl<'a> Search<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, is_found: false, hints: Vec::new() }
    }

    fn among<'s>(&mut self, symbols: impl Iterator<Item = &'s Symbol>) -> Vec<&'s Symbol> {
        let (found, others): (Vec<_>, Vec<_>) = symbols.partition(|it| it.is_named(self.name));
        self.is_found |= !found.is_empty();
        if !self.is_found {
            let known = others.into_iter().map(Symbol::demangled);
            self.hints.extend(nearest(self.name, known).map(String::from));
        }
        found
    }

    fn finish(self, path: &Path, what: &str) -> Result<()> {
        let Self { name, is_found, hints } = self;
        ensure!(is_found, "{}: has no {what} {name:?}{}", printable(path), suggestion(name, hints));
        Ok(())
    }
}
