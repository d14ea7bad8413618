//! The CPU models.

use sim_core::model::{self, Catalogue, FeatureSet, PipelineKind, Source, Vocabulary};
use sim_core::pattern;

use crate::decode::Opcode;
use crate::features::{Features, UnknownFeature};

/// The models that come with `sim`, under LLVM's names of the CPUs.
pub const MODELS: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// What model files for Hexagon are read against.
pub const CATALOGUE: Catalogue = Catalogue {
    architecture: "hexagon",
    models: MODELS,
    schedules: include!(concat!(env!("OUT_DIR"), "/schedules.rs")),
    pipelines: &[PipelineKind::Vliw],
    vocabulary: Vocabulary {
        predicates: &[],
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
