//! The CPU models, and the tables under them.

use std::sync::OnceLock;

use sim_core::model::{
    self, Catalogue, FeatureSet, Heading, ModelError, PipelineKind, Schedule, Source, Vocabulary,
};
use sim_core::pattern;

use super::predicates;
use crate::decode::Opcode;
use crate::features::{Features, UnknownFeature};
use crate::identity::Identity;

/// Every model, and how many of them are [`MODELS`].
static BUILT_IN: (&[Source<'static>], usize) = include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// The models that were written for their cores, under LLVM's names of the CPUs.
pub const MODELS: &[Source<'static>] = BUILT_IN.0.split_at(BUILT_IN.1).0;

/// A model for each other CPU of LLVM: an outline around its own table, or `like` the nearest.
pub const OTHER_MODELS: &[Source<'static>] = BUILT_IN.0.split_at(BUILT_IN.1).1;

/// The scheduling tables measured from LLVM, under the same names.
pub const SCHEDULES: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/schedules.rs"));

/// The CPU that runs a program when none is chosen.
pub const DEFAULT_CPU: &str = include_str!("../../models/default").trim_ascii();

/// The predicates and opcodes that rules can name.
pub const VOCABULARY: Vocabulary = Vocabulary {
    predicates: predicates::NAMES,
    has_opcode: |wanted| Opcode::all().any(|opcode| pattern::matches(wanted, opcode.name())),
};

/// What model files for AArch64 are read against.
pub const CATALOGUE: Catalogue = Catalogue {
    architecture: "aarch64",
    models: BUILT_IN.0,
    schedules: SCHEDULES,
    pipelines: &[PipelineKind::InOrder, PipelineKind::OutOfOrder],
    vocabulary: VOCABULARY,
};

/// The best-known built-in CPU that has an opcode. A guest that handles SIGILL may ask any number
/// of times, so each model is read once, and without its table.
pub fn first_cpu_with(opcode: Opcode) -> Option<&'static str> {
    const COUNT: usize = BUILT_IN.0.len();
    static FEATURES: [OnceLock<Features>; COUNT] = [const { OnceLock::new() }; COUNT];
    let read = |source: &Source<'_>| {
        let Heading { features: names, .. } =
            source.parse().expect("the built-in models are tested");
        let mut features = Features::default();
        names
            .iter()
            .try_for_each(|name| features.enable(name.get_ref()))
            .expect("so are their features");
        features
    };
    let mut models = CATALOGUE.models.iter().zip(&FEATURES);
    let found =
        models.find(|(source, kept)| opcode.is_available(kept.get_or_init(|| read(source))));
    found.map(|(source, _)| source.name)
}

impl FeatureSet for Features {
    const CATALOGUE: Catalogue = CATALOGUE;
    type Unknown = UnknownFeature;

    fn enable(&mut self, name: &str) -> Result<(), UnknownFeature> {
        Features::enable(self, name)
    }

    fn disable(&mut self, name: &str) -> Result<(), UnknownFeature> {
        Features::disable(self, name)
    }
}

/// A CPU: what it can run, how fast, and what it tells a guest about itself.
pub struct Processor {
    base: model::Processor<Features>,
    identity: Identity,
}

impl Processor {
    /// Reads one of [`MODELS`] or [`OTHER_MODELS`].
    pub fn built_in(source: Source<'static>) -> Self {
        Self::new(model::Processor::built_in(source))
    }

    /// Reads a model file.
    pub fn parse(source: Source<'_>) -> Result<Self, ModelError> {
        model::Processor::parse(source).map(Self::new)
    }

    fn new(base: model::Processor<Features>) -> Self {
        let model = base.schedule().model();
        let identity = Identity::new(*base.features(), model.id, model.line());
        let identity =
            model.vector_length.map_or(identity, |bits| identity.with_vector_length(bits.get()));
        Self { base, identity }
    }

    /// Applies a modifier of `-mcpu`, such as `dotprod` or `nosve`.
    pub fn modify(&mut self, modifier: &str) -> Result<(), UnknownFeature> {
        self.base.modify(modifier)?;
        self.identity = self.identity.with_features(*self.base.features());
        Ok(())
    }

    /// The same CPU with Z registers of so many bits. Its costs stay as they are.
    pub fn with_vector_length(&self, bits: u64) -> Self {
        Self { base: self.base.clone(), identity: self.identity.with_vector_length(bits) }
    }

    /// Its costs, and the model that they come from.
    pub fn schedule(&self) -> &Schedule {
        self.base.schedule()
    }

    /// Its features, and what a guest can learn of them.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }
}
