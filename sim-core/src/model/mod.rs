//! A CPU as data: a model file over a scheduling table measured from LLVM.
//!
//! `docs/models.md` describes the format for users.

mod bundling;
mod catalogue;
mod checks;
mod compiler;
mod cost;
mod early_reads;
mod lowering;
mod microcontroller;
mod numbers;
mod packing;
mod pipes;
mod predicates;
mod processor;
mod queues;
mod rules;
mod schedule;
mod source;
mod tables;
mod vliw;

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

pub use bundling::{Bundle, PacketEvent};
pub use catalogue::{Catalogue, Heading};
pub use cost::{Cost, OpcodeRules};
pub(crate) use early_reads::EarlyReads;
pub use lowering::{BaseUpdate, Dataflow};
pub use microcontroller::{Banks, Bus, Exceptions};
use numbers::PowerOfTwo;
pub use numbers::{Bounded, Frequency, Size, Ways};
pub use packing::Traits;
pub use pipes::PipeDefinition;
pub use predicates::{Predicate, RuleCache, predicate, predicate_names};
pub use processor::{FeatureSet, Processor};
pub(crate) use rules::{Delays, KINDS};
pub use rules::{Rule, Table, Vocabulary};
pub use schedule::Schedule;
pub use source::{ModelError, Source};
pub use tables::PipelineKind;
pub(crate) use tables::{
    DataCache, Fusion, InstructionCache, Memory, OuterCache, Pipeline, Predictor,
};
pub(crate) use vliw::{MainMemory, Packets, Scattered, VECTOR_BYTES, Vectors};

/// The version of the model file format.
const SCHEMA: u32 = 1;

/// A number of cycles of memory latency.
type Latency = Bounded<1, 2000>;
/// A small number of cycles.
type Cycles = Bounded<0, 255>;
/// A number of entries or of micro-ops.
type Count = Bounded<1, 127>;

/// A model file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The version of the format.
    pub schema: Bounded<1, SCHEMA>,
    /// What reports call the CPU.
    pub name: String,
    /// One line for `sim cpus`.
    #[serde(default)]
    pub description: String,
    /// How far the model is known to be from silicon.
    pub evidence: Option<String>,
    /// The instruction set.
    pub architecture: Spanned<String>,
    /// The measured scheduling table that the rules correct.
    pub schedule: Option<Spanned<String>>,
    /// The built-in model whose timing it has, if it has none of its own.
    #[serde(skip)]
    pub like: Option<String>,
    /// LLVM's names of the features that it has. Those that they imply are added.
    pub features: Vec<Spanned<String>>,
    /// The value of its main ID register.
    #[serde(default)]
    pub id: u32,
    /// The bits in a scalable vector, if it has those. By default 128.
    pub vector_length: Option<PowerOfTwo<128, 2048>>,
    /// Its clock rate.
    pub clock: Frequency,
    /// Its widths and windows.
    pub pipeline: Pipeline,
    /// Its branch predictor.
    pub predictor: Option<Predictor>,
    /// Its first-level instruction cache.
    pub l1i: Option<InstructionCache>,
    /// Its first-level data cache.
    pub l1d: Option<DataCache>,
    /// Its second-level cache.
    pub l2: Option<OuterCache>,
    /// Its third-level cache.
    pub l3: Option<OuterCache>,
    /// Its load and store unit, and main memory.
    pub memory: Option<Memory>,
    /// How a microcontroller reaches memory.
    pub bus: Option<Bus>,
    /// The banks of a microcontroller's nearest memory.
    pub banks: Option<Banks>,
    /// What a microcontroller's exceptions cost.
    pub exceptions: Option<Exceptions>,
    /// When a VLIW core's thread can commit a packet.
    pub packets: Option<Packets>,
    /// A VLIW core's vector unit.
    pub vectors: Option<Vectors>,
    /// A VLIW core's main memory.
    pub main_memory: Option<MainMemory>,
    /// Pipes beside those of the table, or in their place.
    #[serde(default)]
    pub pipes: BTreeMap<String, Spanned<PipeDefinition>>,
    /// Pairs of instructions that issue as one.
    #[serde(default)]
    pub fusion: Vec<Fusion>,
    /// The cost of an opcode that the table has no data for.
    pub default: Spanned<Rule>,
    /// Corrections to the table. Each that matches replaces the fields that it gives.
    #[serde(default, rename = "rule")]
    pub rules: Vec<Spanned<Rule>>,
}

impl Model {
    /// How it issues.
    pub fn kind(&self) -> PipelineKind {
        *self.pipeline.kind.get_ref()
    }

    /// Bytes in a cache line.
    pub fn line(&self) -> u64 {
        let of_bus = self.bus.map_or(0, |bus| bus.line.get());
        let of_vliw = self.main_memory.map_or(of_bus, |memory| memory.line.get());
        self.memory.as_ref().map_or(of_vliw, |memory| memory.line.get())
    }

    /// The tables that an in-order or out-of-order core has been checked to have.
    pub(crate) fn levels(&self) -> Levels<'_> {
        let levels = || {
            Some(Levels {
                predictor: self.predictor.as_ref()?,
                l1i: self.l1i.as_ref()?,
                l1d: self.l1d.as_ref()?,
                hit_latency: self.l1d.as_ref()?.latency?,
                l2: self.l2.as_ref()?,
                l3: self.l3.as_ref(),
                memory: self.memory.as_ref()?,
            })
        };
        levels().expect("it issues in order or out of order")
    }

    /// The tables that a VLIW core has been checked to have.
    pub(crate) fn vliw(&self) -> VliwTables<'_> {
        let tables = || {
            Some(VliwTables {
                packets: self.packets?,
                vectors: self.vectors?,
                predictor: self.predictor.as_ref()?,
                l1i: self.l1i.as_ref()?,
                l1d: self.l1d.as_ref()?,
                hit_latency: self.l1d.as_ref()?.latency?,
                l2: self.l2.as_ref()?,
                memory: self.main_memory?,
            })
        };
        tables().expect("it is a VLIW core")
    }
}

/// See [`Model::vliw`].
pub(crate) struct VliwTables<'a> {
    pub packets: Packets,
    pub vectors: Vectors,
    pub predictor: &'a Predictor,
    pub l1i: &'a InstructionCache,
    pub l1d: &'a DataCache,
    pub hit_latency: Latency,
    pub l2: &'a OuterCache,
    pub memory: MainMemory,
}

/// See [`Model::levels`].
pub(crate) struct Levels<'a> {
    pub predictor: &'a Predictor,
    pub l1i: &'a InstructionCache,
    pub l1d: &'a DataCache,
    pub hit_latency: Latency,
    pub l2: &'a OuterCache,
    pub l3: Option<&'a OuterCache>,
    pub memory: &'a Memory,
}
