//! How snippets are made, repeated and measured.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Error, Result, bail};
use serde::{Deserialize, Serialize};

use crate::Board;

/// What is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Cycles, of instructions that wait for each other.
    Latency,
    /// Cycles, of instructions that do not.
    InverseThroughput,
    /// Micro-ops, and the cycles that they take of each pipe.
    Uops,
}

/// How a snippet is repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repetition {
    /// Copies in a row.
    #[default]
    Duplicate,
    /// A loop.
    Loop,
    /// Both, of which the lesser result counts.
    Min,
    /// The difference between twice as many copies and the usual number.
    MiddleHalfDuplicate,
    /// The same with a loop.
    MiddleHalfLoop,
}

/// How far to go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Choose the instructions and their values.
    PrepareSnippet,
    /// Also make the record's short function.
    PrepareAndAssembleSnippet,
    /// Also make the function that would be measured.
    AssembleMeasuredCode,
    /// Also run it.
    #[default]
    Measure,
}

/// An event that is counted beside the measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Instructions.
    InstructionsRetired,
    /// Lines that loads and prefetches did not find in the first-level cache.
    L1dCacheLoadMisses,
    /// Lines that stores did not find there.
    L1dCacheStoreMisses,
    /// Lines of code that were not in the first-level cache.
    L1iCacheLoadMisses,
    /// Mispredicted branches.
    BranchPredictionMisses,
}

/// LLVM's names.
const MODES: [(&str, Mode); 3] = [
    ("latency", Mode::Latency),
    ("inverse_throughput", Mode::InverseThroughput),
    ("uops", Mode::Uops),
];
const REPETITIONS: [(&str, Repetition); 5] = [
    ("duplicate", Repetition::Duplicate),
    ("loop", Repetition::Loop),
    ("min", Repetition::Min),
    ("middle-half-duplicate", Repetition::MiddleHalfDuplicate),
    ("middle-half-loop", Repetition::MiddleHalfLoop),
];
const PHASES: [(&str, Phase); 4] = [
    ("prepare-snippet", Phase::PrepareSnippet),
    ("prepare-and-assemble-snippet", Phase::PrepareAndAssembleSnippet),
    ("assemble-measured-code", Phase::AssembleMeasuredCode),
    ("measure", Phase::Measure),
];
const COUNTERS: [(&str, Counter); 5] = [
    ("instructions-retired", Counter::InstructionsRetired),
    ("l1d-cache-load-misses", Counter::L1dCacheLoadMisses),
    ("l1d-cache-store-misses", Counter::L1dCacheStoreMisses),
    ("l1i-cache-load-misses", Counter::L1iCacheLoadMisses),
    ("branch-prediction-misses", Counter::BranchPredictionMisses),
];
const TLB_COUNTERS: [&str; 3] =
    ["data-tlb-load-misses", "data-tlb-store-misses", "instruction-tlb-load-misses"];

fn parse<T: Copy>(names: &[(&str, T)], text: &str) -> Result<T> {
    match names.iter().find(|(name, _)| *name == text) {
        Some(&(_, value)) => Ok(value),
        None => bail!(
            "it must be one of {}",
            names.iter().map(|it| it.0).collect::<Vec<_>>().join(", ")
        ),
    }
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: T) -> &'static str {
    names.iter().find(|it| it.1 == value).expect("each has a name").0
}

impl Mode {
    /// LLVM's name for it.
    pub fn name(self) -> &'static str {
        name_of(&MODES, self)
    }
}

impl Counter {
    /// LLVM's name for it.
    pub fn name(self) -> &'static str {
        name_of(&COUNTERS, self)
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(&MODES, text)
    }
}

impl FromStr for Repetition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(&REPETITIONS, text)
    }
}

impl FromStr for Phase {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(&PHASES, text)
    }
}

impl FromStr for Counter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if TLB_COUNTERS.contains(&text) {
            bail!("sim does not model TLBs, so it cannot count {text}");
        }
        parse(&COUNTERS, text)
    }
}

/// The settings of a [`Bench`](super::Bench). The defaults are llvm-exegesis's.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How a snippet is repeated.
    pub repetition: Repetition,
    /// The fewest instructions to repeat it to. By default 10,000, or as many as fit in the
    /// instruction cache.
    pub min_instructions: Option<u64>,
    /// The fewest instructions in the body of a loop.
    pub loop_body_size: u64,
    /// The most instructions that a call may run. By default 100 million.
    pub max_instructions: Option<u64>,
    /// What to count beside the measurement.
    pub validation_counters: Vec<Counter>,
    /// How far to go.
    pub phase: Phase,
    /// Run the code, but report no measurement.
    pub dummy_counters: bool,
    /// Give each record its [`object`](super::Record::object).
    pub keeps_object: bool,
    /// What generated snippets draw their registers from.
    pub seed: u64,
    /// The `llvm-mc` or `clang` for snippet files. By default one is looked for on the path.
    pub assembler: Option<PathBuf>,
    /// The memory of a Cortex-M.
    pub board: Board,
    /// Time Hexagon code as if the core's other threads were all running.
    pub busy_threads: bool,
}
