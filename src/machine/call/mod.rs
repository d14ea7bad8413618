//! Timing one function. `docs/call.md` describes what users see.
//!
//! `setup` links the file with `runtime`, starts a machine, and lays the arguments out. `caller`
//! then makes each call from that same state, through a few instructions of guest code.

mod argument;
mod buffers;
mod caller;
pub mod constant_time;
mod convention;
mod files;
mod guards;
mod setup;
mod space;
mod start;

use std::path::PathBuf;

use anyhow::Result;
pub use argument::{Argument, Contents};
pub(super) use caller::Caller;
pub(super) use setup::build;
use sim_loader::InputKind;

/// Where a Cortex-M function expects its floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatAbi {
    /// In the core registers, as under `-mfloat-abi=soft` and `softfp`.
    Soft,
    /// In the floating-point registers.
    Hard,
}

/// One call of a function of an executable, a shared library, an object or an archive.
///
/// A [`Machine`](super::Machine) that is built with it stops with `Stop::Exit(0)` when the function
/// returns. Its figures and its limits are those of that call.
///
/// ```
/// use sim_iss::{Argument, Call, Contents, Machine, Stop};
///
/// # fn main() -> anyhow::Result<()> {
/// let bytes = || Argument::from(Contents::Bytes(vec![1, 2, 3]));
/// let call = Call::new("dot").args([bytes(), bytes(), Argument::Word(3)]);
/// let mut machine = Machine::builder("examples/kernels/dot.o").call(call).build()?;
/// assert_eq!(machine.run(), Stop::Exit(0));
///
/// let stats = machine.stats();
/// assert_eq!(stats.call.unwrap().returned.unwrap().int32, 14);
/// println!("{:?} cycles", stats.cycles);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Call {
    function: String,
    arguments: Vec<Argument>,
    links: Vec<PathBuf>,
    warm_ups: u32,
    repeats: u32,
    float_abi: Option<FloatAbi>,
}

impl Call {
    /// A warm call with no arguments. The name may be raw or demangled.
    pub fn new(function: impl Into<String>) -> Self {
        let (arguments, links) = Default::default();
        Self {
            function: function.into(),
            arguments,
            links,
            warm_ups: 1,
            repeats: 1,
            float_abi: None,
        }
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = Argument>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    /// Adds an object, an archive or a shared library that defines what the file lacks.
    pub fn link(mut self, file: impl Into<PathBuf>) -> Self {
        self.links.push(file.into());
        self
    }

    /// Sets how many calls warm the caches and the predictor first. With none, the call is cold.
    pub fn warm_ups(self, warm_ups: u32) -> Self {
        Self { warm_ups, ..self }
    }

    /// Times so many calls back to back, at least one. Each starts from the same registers and
    /// memory, but may overlap the one before. The figures are those of all together.
    pub fn repeats(self, repeats: u32) -> Self {
        Self { repeats: repeats.max(1), ..self }
    }

    /// Reads the files of the arguments now, so that clones of the call can share a pipe's bytes.
    pub(crate) fn read_files(mut self) -> Result<Self> {
        for argument in &mut self.arguments {
            if let Argument::Buffer { contents, .. } = argument
                && let Contents::File(path) = contents
            {
                *contents = Contents::Bytes(InputKind::ARGUMENT.read(path)?);
            }
        }
        Ok(self)
    }

    /// Sets how floats are passed on a Cortex-M. Otherwise the file's build attributes decide.
    pub fn float_abi(self, float_abi: FloatAbi) -> Self {
        Self { float_abi: Some(float_abi), ..self }
    }
}
