//! Scheduling rules: `opcodes, predicates → micro-ops, latencies, pipes, forwarding`.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::cost::MOST_SOURCES;
use super::{Bounded, Cycles, PipeDefinition};
use crate::pattern;

/// A scheduling table measured from LLVM.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// What LLVM's names of the pipes start with.
    pub pipe_prefix: String,
    /// The pipes.
    pub pipes: BTreeMap<String, Spanned<PipeDefinition>>,
    /// Rules with plain opcode names. The first that matches an instruction gives its cost.
    #[serde(rename = "rule")]
    pub rules: Vec<Spanned<Rule>>,
}

/// Names of opcodes, with white space between them. In a model they may be [`pattern`]s.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Opcodes(String);

impl Opcodes {
    /// Each name or pattern.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    pub(super) fn matches(&self, opcode: &str) -> bool {
        self.iter().any(|candidate| pattern::matches(candidate, opcode))
    }
}

/// A `[[rule]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What it is about.
    #[serde(default)]
    pub opcodes: Opcodes,
    /// Predicates that must all hold. `!` before a name negates it.
    #[serde(default)]
    pub when: Vec<String>,
    /// Micro-ops to dispatch.
    pub uops: Option<Bounded<0, 127>>,
    /// The latency of each result, in LLVM's order. The last serves for any further results.
    pub latency: Option<Vec<Cycles>>,
    /// The cycles that it takes of each pipe or group.
    pub pipes: Option<BTreeMap<String, Bounded<1, 255>>>,
    /// A name for its results, by which other rules can read them early.
    pub bypass: Option<String>,
    /// The sources that it reads early or late.
    pub forward: Option<Vec<Forward>>,
    /// On an in-order core, it can issue so many cycles before its sources are ready, and then
    /// executes in a later stage: its latency counts from when they are.
    pub skew: Option<Cycles>,
    /// On an in-order core, it must be the first to issue in its cycle.
    pub begins_group: Option<bool>,
    /// On an in-order core, it must be the last.
    pub ends_group: Option<bool>,
    /// On an in-order core, it goes through the first of the `queues`, whatever its pipes.
    pub queued: Option<bool>,
    /// It waits for everything before it, and everything after it waits for it.
    pub barrier: Option<bool>,
    /// The cycles for which it holds a microcontroller's issue stage. All else counts from the last.
    pub cycles: Option<Bounded<1, 127>>,
    /// The words of a register list, or the bits of a quotient, that it handles in a cycle.
    pub per_cycle: Option<Bounded<1, 64>>,
    /// Names by which other rules can delay it.
    pub kinds: Option<Vec<String>>,
    /// The cycles until an instruction of each kind can issue.
    pub delays: Option<BTreeMap<String, Cycles>>,
    /// The cycles that it loses if it branches, and is not mispredicted.
    pub taken: Option<Cycles>,
    /// Once taken, it is in the loop cache and costs nothing, until it falls through and loses
    /// so many cycles.
    pub loop_exit: Option<Bounded<0, 127>>,
    /// If its condition fails, it takes its place in a group and nothing else.
    pub skips: Option<bool>,
    /// On a VLIW core, the stage in which it writes each result. The last serves for any further.
    pub write_stages: Option<Vec<Stage>>,
    /// The same for the register operands that it reads.
    pub read_stages: Option<Vec<Stage>>,
    /// The same for the registers that are no operands.
    pub implicit_stages: Option<ImplicitStages>,
    /// Where a correction is documented or measured.
    pub source: Option<String>,
}

/// A stage of a VLIW core's pipeline.
pub type Stage = Bounded<1, 255>;

/// A rule's `implicit_stages`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImplicitStages {
    /// The stage in which they are read.
    pub read: Stage,
    /// The stage in which they are written.
    pub write: Stage,
}

impl Rule {
    pub(super) fn is_for_vliw(&self) -> bool {
        self.write_stages.is_some() || self.read_stages.is_some() || self.implicit_stages.is_some()
    }

    /// Whether it is about issuing one instruction, which a VLIW core never does.
    pub(super) fn is_about_issue(&self) -> bool {
        self.uops.is_some()
            || self.latency.is_some()
            || self.pipes.is_some()
            || self.bypass.is_some()
            || self.forward.is_some()
            || self.skew.is_some()
            || self.begins_group.is_some()
            || self.ends_group.is_some()
            || self.queued.is_some()
    }

    pub(super) fn is_for_microcontroller(&self) -> bool {
        self.cycles.is_some()
            || self.per_cycle.is_some()
            || self.kinds.is_some()
            || self.delays.is_some()
            || self.taken.is_some()
            || self.loop_exit.is_some()
            || self.skips.is_some()
    }
}

/// How many `kinds` a model may have.
pub(crate) const KINDS: usize = 16;

/// A rule's `delays`, for each kind.
pub(crate) type Delays = [u8; KINDS];

/// An entry of a rule's `forward`: LLVM's read-advance.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forward {
    /// Places among the register operands that are read, from 0. All of them if left out.
    pub sources: Option<Vec<Bounded<0, { MOST_SOURCES as u32 - 1 }>>>,
    /// How much sooner than their latency says the values can be used. Negative means later.
    #[serde(deserialize_with = "advance")]
    pub cycles: i8,
    /// The `bypass` names that it holds for. Every result if left out.
    pub from: Option<Vec<String>>,
}

fn advance<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i8, D::Error> {
    let cycles = i64::deserialize(deserializer)?;
    cycles.try_into().map_err(|_| D::Error::custom(format!("{cycles} should be from -128 to 127")))
}

/// The names that an ISA gives to rules.
#[derive(Clone, Copy)]
pub struct Vocabulary {
    /// Its predicates, at most 64. A predicate is known by its place here.
    pub predicates: &'static [&'static str],
    /// Whether any opcode matches a pattern.
    pub has_opcode: fn(&str) -> bool,
}
