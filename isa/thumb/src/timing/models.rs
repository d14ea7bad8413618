//! The CPU models.

use sim_core::model::{self, Catalogue, FeatureSet, PipelineKind, Source, Vocabulary};
use sim_core::pattern;

use super::predicates;
use crate::decode::Opcode;
use crate::features::{Features, UnknownFeature};

/// The models that come with `sim`, under LLVM's names of the CPUs.
pub const MODELS: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// What model files for Cortex-M are read against. LLVM's tables know too little of these cores
/// to start from, so each model's rules are complete.
pub const CATALOGUE: Catalogue = Catalogue {
    architecture: "thumb",
    models: MODELS,
    schedules: &[],
    pipelines: &[PipelineKind::Microcontroller],
    vocabulary: Vocabulary {
        predicates: predicates::NAMES,
        has_opcode: |wanted| Opcode::all().any(|opcode| pattern::matches(wanted, opcode.name())),
    },
};

/// A CPU: what it can run, and how fast.
pub type Processor = model::Processor<Features>;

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
