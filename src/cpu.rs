//! Choosing a CPU.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};
use sim_aarch64::timing as aarch64;
use sim_core::model::{Frequency, Heading, Model, ModelError, Schedule, Source};
use sim_hexagon::timing as hexagon;
use sim_loader::{GPU_NOT_EXECUTED, InputKind, plain, printable};
use sim_thumb::timing as thumb;

use crate::gpu::{Gpu, is_gpu_name};
use crate::hints::suggestion;

/// The features and the costs of a CPU of some instruction set.
#[derive(Clone)]
pub(crate) enum Processor {
    AArch64(Arc<aarch64::Processor>),
    Thumb(Arc<thumb::Processor>),
    Hexagon(Arc<hexagon::Processor>),
}

impl Processor {
    /// A built-in model with `-mcpu`'s modifiers, and its file.
    fn built_in(name: &str, modifiers: &[&str]) -> Option<Result<(Self, &'static str)>> {
        let find = |models: &[Source<'static>]| models.iter().find(|it| it.name == name).copied();
        if let Some(source) = find(aarch64::CATALOGUE.models) {
            let mut processor = aarch64::Processor::built_in(source);
            let known = sim_aarch64::features::Features::known_names();
            let modified = modify(modifiers, known, |it| processor.modify(it).is_ok());
            return Some(modified.map(|()| (Self::AArch64(processor.into()), source.text)));
        }
        if let Some(source) = find(hexagon::MODELS) {
            let mut processor = hexagon::Processor::built_in(source);
            let known = sim_hexagon::features::Features::known_names();
            let modified = modify(modifiers, known, |it| processor.modify(it).is_ok());
            return Some(modified.map(|()| (Self::Hexagon(processor.into()), source.text)));
        }
        let source = find(thumb::MODELS)?;
        let mut processor = thumb::Processor::built_in(source);
        let known = sim_thumb::features::Features::known_names();
        let modified = modify(modifiers, known, |it| processor.modify(it).is_ok());
        Some(modified.map(|()| (Self::Thumb(processor.into()), source.text)))
    }

    fn parse(source: Source<'_>) -> Result<Self, ModelError> {
        let Heading { architecture, .. } = source.parse()?;
        let known =
            [aarch64::CATALOGUE, thumb::CATALOGUE, hexagon::CATALOGUE].map(|it| it.architecture);
        match known.iter().position(|name| name == architecture.get_ref()) {
            Some(0) => Ok(Self::AArch64(aarch64::Processor::parse(source)?.into())),
            Some(1) => Ok(Self::Thumb(thumb::Processor::parse(source)?.into())),
            Some(_) => Ok(Self::Hexagon(hexagon::Processor::parse(source)?.into())),
            None => {
                let message = format!("the architecture must be one of {}", known.join(", "));
                Err(source.error_at(architecture.span(), message))
            }
        }
    }

    fn schedule(&self) -> &Schedule {
        match self {
            Self::AArch64(processor) => processor.schedule(),
            Self::Thumb(processor) => processor.schedule(),
            Self::Hexagon(processor) => processor.schedule(),
        }
    }

    fn model(&self) -> &Model {
        self.schedule().model()
    }
}

fn names_of(models: &'static [Source<'static>]) -> impl Iterator<Item = &'static str> {
    models.iter().map(|model| model.name)
}

fn built_in_models() -> impl Iterator<Item = &'static Source<'static>> {
    aarch64::CATALOGUE.models.iter().chain(thumb::MODELS).chain(hexagon::MODELS)
}

/// The built-in model that a file has the name or the evidence of, but not the timing.
fn edited_original(file: Source<'_>, model: &Model) -> Option<&'static str> {
    const UNTIMED: [&str; 6] = ["name", "description", "evidence", "features", "id", "clock"];
    let timing = |source: Source<'_>| {
        // Line ends are part of a string of several lines.
        let text = source.text.replace('\r', "");
        let mut keys: Map<String, Value> = Source { text: &text, ..source }.parse().ok()?;
        keys.retain(|key, _| !UNTIMED.contains(&key.as_str()));
        Some(keys)
    };
    let claim = format!("evidence = \"{}\"", model.evidence.as_ref()?);
    let is_kin = |it: &&Source<'_>| it.name == model.name || it.text.contains(&claim);
    let (kin, own): (Vec<_>, _) = (built_in_models().filter(is_kin).collect(), timing(file));
    let original = kin.iter().find(|it| it.text.contains(&claim)).or(kin.first())?;
    kin.iter().all(|&&it| timing(it) != own).then_some(original.name)
}

/// Applies each modifier, and refuses the first that `apply` does not know.
fn modify(
    modifiers: &[&str],
    known: impl Iterator<Item = &'static str>,
    mut apply: impl FnMut(&str) -> bool,
) -> Result<()> {
    let Some(unknown) = modifiers.iter().find(|modifier| !apply(modifier)) else { return Ok(()) };
    let known = known.flat_map(|name| [name.to_owned(), format!("no{name}")]);
    bail!("unknown feature {unknown:?}{}", suggestion(unknown, known))
}

/// A CPU model: the instructions that it has, and what they cost. It is cheap to clone.
#[derive(Clone)]
pub struct Cpu {
    name: String,
    text: Cow<'static, str>,
    /// Its path, if it is not built in.
    file: Option<String>,
    /// The built-in model that it was edited from, if it still claims that one's evidence.
    original: Option<&'static str>,
    pub(crate) processor: Processor,
}

impl Cpu {
    /// The names of the built-in models.
    pub fn names() -> impl Iterator<Item = &'static str> {
        names_of(aarch64::CATALOGUE.models).chain(Self::names_beyond_aarch64())
    }

    /// Those of [`Self::names`] that are made from LLVM's data alone: each is an outline around its
    /// own table, or is timed as the nearest CPU.
    pub(crate) fn derived_names() -> impl Iterator<Item = &'static str> {
        names_of(aarch64::OTHER_MODELS)
    }

    /// The first Cortex-M or Hexagon that passes a test. A guest that handles its faults may ask
    /// any number of times, so each model is read once.
    pub(crate) fn first_beyond_aarch64(test: impl Fn(&Self) -> bool) -> Option<&'static str> {
        static CPUS: LazyLock<Vec<(&str, OnceLock<Cpu>)>> =
            LazyLock::new(|| Cpu::names_beyond_aarch64().map(|it| (it, OnceLock::new())).collect());
        let read = |name| Self::named(name).expect("it is a built-in model");
        CPUS.iter().find(|(name, cpu)| test(cpu.get_or_init(|| read(name)))).map(|it| it.0)
    }

    fn names_beyond_aarch64() -> impl Iterator<Item = &'static str> {
        let mut cortex_m: Vec<_> = names_of(thumb::MODELS).collect();
        // By their numbers, which puts the M7 before the M23.
        cortex_m.sort_by_key(|name| name.matches(|it: char| it.is_ascii_digit()).count());
        cortex_m.into_iter().chain(names_of(hexagon::MODELS))
    }

    /// A built-in model, by LLVM's `-mcpu` name in any letter case. `+feature` and `+nofeature`
    /// may follow it.
    pub fn named(name: &str) -> Result<Self> {
        let name = name.trim().to_ascii_lowercase();
        ensure!(!is_gpu_name(&name), "{} is a GPU, and {GPU_NOT_EXECUTED}", plain(&name));
        let mut parts = name.split('+');
        let base = parts.next().unwrap_or_default();
        let Some(found) = Processor::built_in(base, &parts.collect::<Vec<_>>()) else {
            let problem = if sim_hexagon::features::Features::of_llvm_cpu(base).is_some() {
                "there is no model of"
            } else {
                "unknown CPU"
            };
            let known = Self::names().chain(Gpu::all().map(Gpu::name));
            bail!("{problem} {base:?}{} `sim cpus` lists them", suggestion(base, known));
        };
        let (processor, text) = found?;
        Ok(Self { text: text.into(), file: None, original: None, name, processor })
    }

    /// A model from a TOML file of at most 1 MiB.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let name = printable(path.as_ref());
        let text = InputKind::MODEL.read_text(path.as_ref())?;
        let source = Source { name: &name, text: &text };
        let processor =
            Processor::parse(source).map_err(|error| anyhow!(plain(&error.to_string())))?;
        Ok(Self {
            name: processor.model().name.clone(),
            original: edited_original(source, processor.model()),
            file: Some(name),
            text: text.into(),
            processor,
        })
    }

    /// What `--cpu` takes: a file if it ends in `.toml` or has a folder in it, and else a name.
    pub fn select(choice: impl AsRef<Path>) -> Result<Self> {
        let path = choice.as_ref();
        if Self::is_file(path) {
            Self::from_file(path)
        } else {
            Self::named(&path.to_string_lossy())
        }
    }

    /// Whether [`Self::select`] takes it for a file.
    pub(crate) fn is_file(choice: &Path) -> bool {
        choice.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            || choice.iter().count() > 1
    }

    /// The CPU of an AArch64 program for which none was chosen.
    pub(crate) fn default_aarch64() -> Self {
        Self::named(aarch64::DEFAULT_CPU).expect("the default is a built-in model")
    }

    /// The same CPU with SVE vectors of so many bits: a power of two from 128 to 2048. What an
    /// instruction costs stays as it is.
    pub fn with_vector_length(self, bits: u32) -> Result<Self> {
        ensure!(
            bits.is_power_of_two() && (128..=2048).contains(&bits),
            "a vector length must be a power of two from 128 to 2048 bits, which {bits} is not"
        );
        let processor = self.aarch64().filter(|_| self.vector_length().is_some());
        let processor = processor.with_context(|| {
            format!("a vector length is for SVE, which {} lacks", plain(&self.name))
        })?;
        Ok(Self {
            processor: Processor::AArch64(processor.with_vector_length(bits.into()).into()),
            ..self
        })
    }

    /// The bits in its SVE vectors, if it has those.
    pub fn vector_length(&self) -> Option<u32> {
        let identity = self.aarch64()?.identity();
        identity.features().has("sve").then(|| 8 * identity.vector_bytes() as u32)
    }

    /// Its processor, if it is for AArch64.
    pub(crate) fn aarch64(&self) -> Option<&Arc<aarch64::Processor>> {
        if let Processor::AArch64(processor) = &self.processor { Some(processor) } else { None }
    }

    /// Its processor, if it is a Hexagon.
    pub(crate) fn hexagon(&self) -> Option<&Arc<hexagon::Processor>> {
        if let Processor::Hexagon(processor) = &self.processor { Some(processor) } else { None }
    }

    /// Its processor, if it is a Cortex-M.
    pub(crate) fn thumb(&self) -> Option<&Arc<thumb::Processor>> {
        if let Processor::Thumb(processor) = &self.processor { Some(processor) } else { None }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One line about it.
    pub fn description(&self) -> &str {
        &self.model().description
    }

    /// Its instruction set: `aarch64`, `thumb` or `hexagon`.
    pub fn architecture(&self) -> &str {
        self.model().architecture.get_ref()
    }

    /// LLVM's names of its features.
    pub fn features(&self) -> Vec<&'static str> {
        match &self.processor {
            Processor::AArch64(processor) => processor.identity().features().names().collect(),
            Processor::Thumb(processor) => processor.features().names().collect(),
            Processor::Hexagon(processor) => processor.features().names().collect(),
        }
    }

    /// The built-in model whose timing it has, if it has none of its own.
    pub fn timed_as(&self) -> Option<&str> {
        self.model().like.as_deref()
    }

    /// The CPU whose scheduling table from LLVM is under its timing, if there is one.
    pub fn table(&self) -> Option<&str> {
        self.model().schedule.as_ref().map(|name| name.get_ref().as_str())
    }

    /// How far it is known to be from silicon, if that is known. A file whose timing was edited
    /// loses the evidence of the model that it came from.
    pub fn evidence(&self) -> Option<&str> {
        self.model().evidence.as_deref().filter(|_| self.original.is_none())
    }

    /// One line for reports, unless its timing is its own and its evidence gives a percentage.
    pub fn caveat(&self) -> Option<String> {
        let is_measured = self.evidence().is_some_and(|it| it.contains('%'));
        let unknown = |name: &str| format!("no error against silicon is known for {name}");
        let caveat = match (self.timed_as(), self.original.zip(self.file.as_ref())) {
            (Some(other), _) if is_measured => format!("{} is only timed as {other}", self.name),
            (Some(other), _) => format!("{}, which is timed as {other}", unknown(&self.name)),
            (None, Some((original, file))) => {
                format!("{file} differs from {original}, whose evidence does not apply to it")
            }
            (None, None) if is_measured => return None,
            (None, None) => unknown(self.file.as_ref().unwrap_or(&self.name)),
        };
        Some(plain(&caveat))
    }

    /// The path or the name of the model that has its rules, and that model's text.
    pub(crate) fn timing_source(&self) -> Option<(&str, &str)> {
        let own = self.file.as_ref().unwrap_or(&self.model().name);
        let Some(other) = self.timed_as() else { return Some((own, &self.text)) };
        built_in_models().find(|it| it.name == other).map(|it| (it.name, it.text))
    }

    /// Its clock rate.
    pub fn clock(&self) -> Frequency {
        self.model().clock
    }

    /// The model file that it was read from.
    pub fn toml(&self) -> &str {
        &self.text
    }

    pub(crate) fn schedule(&self) -> &Schedule {
        self.processor.schedule()
    }

    pub(crate) fn model(&self) -> &Model {
        self.processor.model()
    }
}

impl std::fmt::Debug for Cpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Cpu").field(&self.name).finish()
    }
}
