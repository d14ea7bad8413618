//! The options of `sim exegesis` that say how a snippet is repeated and what is counted.

use clap::ArgAction;

use crate::cli::values::count;
use crate::exegesis::{self, Counter, Phase, Repetition};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Measuring")]
pub struct Options {
    /// duplicate, loop, min, middle-half-duplicate or middle-half-loop
    #[arg(long, value_name = "MODE", default_value = "duplicate")]
    repetition_mode: Repetition,
    /// Repeat a snippet to this many instructions [default: 10000, or what fits in the cache]
    #[arg(long, alias = "num-repetitions", value_name = "N", value_parser = count)]
    min_instructions: Option<u64>,
    /// Put at least this many instructions in a loop
    #[arg(long, value_name = "N", value_parser = count, default_value = "0")]
    loop_body_size: u64,
    /// Give up on a snippet after this many instructions [default: 100M]
    #[arg(long, value_name = "N", value_parser = count)]
    max_instructions: Option<u64>,
    /// instructions-retired, l1d-cache-load-misses, l1d-cache-store-misses, l1i-cache-load-misses
    /// or branch-prediction-misses; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    validation_counter: Vec<Counter>,
    /// prepare-snippet, prepare-and-assemble-snippet, assemble-measured-code or measure
    #[arg(long, value_name = "PHASE", default_value = "measure")]
    benchmark_phase: Phase,
    /// What generated snippets draw their registers from
    #[arg(long, value_name = "N", default_value = "0")]
    random_generator_seed: u64,
    /// Run the code, but report no measurement
    #[arg(long)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, hide_possible_values = true)]
    #[arg(
        default_value = "false",
        hide_default_value = true,
        default_missing_value = "true",
        value_name = "BOOL"
    )]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    use_dummy_perf_counters: bool,
}

impl Options {
    pub fn settings(&self) -> exegesis::Options {
        exegesis::Options {
            repetition: self.repetition_mode,
            min_instructions: self.min_instructions,
            loop_body_size: self.loop_body_size,
            max_instructions: self.max_instructions,
            validation_counters: self.validation_counter.clone(),
            phase: self.benchmark_phase,
            dummy_counters: self.use_dummy_perf_counters,
            seed: self.random_generator_seed,
            ..Default::default()
        }
    }
}
