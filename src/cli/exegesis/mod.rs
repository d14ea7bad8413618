//! `sim exegesis`.

mod analysis;
mod formats;
mod measuring;
mod results;
mod target;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ArgGroup;
use indicatif::{ProgressBar, ProgressStyle};

use crate::Cpu;
use crate::cli::output::{self, Outputs};
use crate::cli::simulation::run_to_end;
use crate::cli::{reports, signals, usage};
use crate::exegesis::{self, Bench, Mode, Outcome, Prepared, Record};

/// The exit status when nothing was measured.
const NOTHING: u8 = 1;

/// Time opcodes and snippets, as llvm-exegesis does on hardware
#[derive(clap::Args)]
#[command(group = ArgGroup::new("input"), args_override_self = true)]
#[command(after_help = "Options may have one dash or two.\n\nExamples:\n  \
    sim exegesis --mcpu=neoverse-v2 --mode=latency --opcode-name=FMULDrr,LDRXui\n  \
    sim exegesis --mcpu=cortex-m55 --mode=inverse_throughput --snippets-file=loop.s\n  \
    sim exegesis --mcpu=cortex-m0 --mode=latency --opcode-index=-1 --benchmarks-file=all.yaml\n  \
    sim exegesis --mcpu=my.toml --mode=analysis --benchmarks-file=hardware.yaml")]
pub struct Options {
    /// latency, inverse_throughput or uops [default: that of a YAML file]; or analysis, which lists
    /// where the model disagrees with the measurements in --benchmarks-file
    #[arg(long, required_unless_present = "snippets_file", value_parser = task)]
    mode: Option<Task>,
    /// LLVM's names of opcodes, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',', group = "input")]
    opcode_name: Vec<String>,
    /// LLVM 22's number of an opcode, or -1 for all that the CPU has
    #[arg(long, value_name = "N", allow_negative_numbers = true, group = "input")]
    #[arg(value_parser = clap::value_parser!(i32).range(-1..))]
    opcode_index: Option<i32>,
    /// Assembly with annotations (`-` for standard input), or llvm-exegesis's own .yaml or .o
    #[arg(long, value_name = "FILE", group = "input")]
    snippets_file: Option<PathBuf>,
    /// Measure only the Ith of N equal parts, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,

    #[command(flatten)]
    target: target::Options,
    #[command(flatten)]
    measuring: measuring::Options,
    #[command(flatten)]
    results: results::Options,
    #[command(flatten)]
    analysis: analysis::Options,
    #[command(flatten)]
    reports: reports::Options,
    #[command(flatten)]
    _ignored: Ignored,
}

/// llvm-exegesis's options that only fight noise, isolate a process or choose a host's counters.
#[derive(clap::Args)]
struct Ignored {
    #[arg(long = "benchmark-repeat-count", hide = true)]
    #[arg(aliases = ["benchmark-process-cpu", "execution-mode", "result-aggregation-mode", "max-configs-per-opcode"])]
    _valued: Vec<String>,
    #[arg(long = "measurements-print-progress", hide = true, num_args = 0..=1, require_equals = true)]
    #[arg(aliases = ["ignore-invalid-sched-class", "benchmark-measurements-print-progress"])]
    _switches: Vec<String>,
}

/// What `--mode` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Measure(Mode),
    Analysis,
}

fn task(text: &str) -> Result<Task, String> {
    match text {
        "analysis" => Ok(Task::Analysis),
        _ => text.parse().map(Task::Measure).map_err(|error| format!("{error}, analysis")),
    }
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    numbers
        .filter(|&(part, parts)| (1..=parts).contains(&part))
        .ok_or("write it like 1/4, up to 4/4")
}

/// Gives a second dash to LLVM's spelling of the options of this command.
pub fn with_two_dashes(command: &clap::Command, argument: OsString) -> OsString {
    let Some(text) = argument.to_str().and_then(|text| text.strip_prefix('-')) else {
        return argument;
    };
    let name = text.split('=').next().unwrap_or_default();
    let names = command
        .get_arguments()
        .flat_map(|it| it.get_long().into_iter().chain(it.get_all_aliases().unwrap_or_default()));
    if names.chain(["help"]).any(|known| known == name) {
        format!("--{text}").into()
    } else {
        argument
    }
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|it| ending.eq_ignore_ascii_case(it)))
}

impl Options {
    /// Gives the exit status.
    pub fn execute(self) -> Result<u8> {
        if self.mode == Some(Task::Analysis) {
            return self.analyse();
        } else if self.analysis.is_given() {
            usage("--tolerance and the --analysis options are for --mode=analysis");
        } else if !self.has_input() {
            usage("one of --opcode-name, --opcode-index and --snippets-file is required");
        }
        let input = self.snippets_file.clone().unwrap_or_default();
        if self.reports.is_wanted() {
            self.check_reports(&input).unwrap_or_else(|message| usage(message));
        }
        let prepared =
            has_ending(&input, &["yaml", "yml"]).then(|| Prepared::read_all(&input)).transpose()?;
        let cpu = self.target.cpu(prepared.as_ref().map(|records| records[0].cpu_name()))?;
        let bench = Bench::new(cpu.clone(), self.settings(Some(&cpu))?)?;
        let mut outputs = self.outputs(&input);
        let results = self.results.begin(&mut outputs)?;

        let mut reported = None;
        let outcomes = match prepared {
            None if self.reports.is_wanted() => {
                let file = bench.assemble(&input)?;
                let record = bench.measure_file(&file, self.mode())?;
                if record.is_complete() {
                    let mut machine = bench.machine(&file)?;
                    reported =
                        Some((self.reports.begin(&mut machine, &input, &mut outputs)?, machine));
                }
                vec![Outcome::Record(record.into())]
            }
            Some(records) => {
                let records = self.part_of(records);
                with_progress(records.len(), |bar| {
                    bench.prepared(&records, self.given_mode(), || bar.inc(1))
                })?
            }
            None => self.measure(&bench)?,
        };
        results::explain(&outcomes, self.snippets_file.as_deref());

        let has_measured = outcomes.iter().filter_map(Outcome::record).any(Record::is_complete);
        let mut status = if has_measured { 0 } else { NOTHING };
        let mut written = vec![results.finish(&cpu, &outcomes, self.reports.has_text())];
        if let Some((reports, mut machine)) = reported {
            status = run_to_end(&mut machine, signals::Run::begin()?, None);
            written.push(reports.finish(&mut machine));
        }
        output::all(written).map(|()| status)
    }

    /// Where the outputs are checked, of a command that reads `input`.
    fn outputs(&self, input: &Path) -> Outputs {
        let mut outputs = Outputs::default();
        outputs.protect("the input", Some(input).filter(|&it| it != "-"));
        self.target.protect(&mut outputs);
        outputs
    }

    fn settings(&self, cpu: Option<&Cpu>) -> Result<exegesis::Options> {
        let keeps_object = self.results.keeps_object();
        self.target.apply(exegesis::Options { keeps_object, ..self.measuring.settings() }, cpu)
    }

    fn has_input(&self) -> bool {
        !self.opcode_name.is_empty() || self.opcode_index.is_some() || self.snippets_file.is_some()
    }

    fn given_mode(&self) -> Option<Mode> {
        if let Some(Task::Measure(mode)) = self.mode { Some(mode) } else { None }
    }

    fn mode(&self) -> Mode {
        self.given_mode()
            .unwrap_or_else(|| usage("--mode is needed: latency, inverse_throughput or uops"))
    }

    fn check_reports(&self, input: &Path) -> Result<(), &'static str> {
        if self.snippets_file.is_none() || has_ending(input, &["yaml", "yml", "o"]) {
            Err("reports such as --stats need assembly from --snippets-file")
        } else if self.reports.takes_standard_output()
            && output::is_standard_output(&self.results.benchmarks_file)
        {
            Err("the results go to standard output too; give --benchmarks-file")
        } else {
            Ok(())
        }
    }

    fn measure(&self, bench: &Bench) -> Result<Vec<Outcome>> {
        let mode = self.mode();
        let opcodes = match (&self.snippets_file, self.opcode_index) {
            (Some(path), _) => {
                let record = if has_ending(path, &["o"]) {
                    bench.object(path, mode)
                } else {
                    bench.file(path, mode)
                };
                return Ok(vec![Outcome::Record(record?.into())]);
            }
            (_, Some(-1)) => bench.all_opcodes(),
            (_, Some(number)) => vec![bench.opcode_numbered(number as usize)?],
            _ => {
                let names =
                    self.opcode_name.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
                names.map(|name| bench.opcode(name)).collect::<Result<_>>()?
            }
        };
        let opcodes = self.part_of(opcodes);
        with_progress(opcodes.len(), |bar| bench.opcodes(&opcodes, mode, || bar.inc(1)))
    }

    /// The shard's stretch, so that the shards' results in order are those of the whole.
    fn part_of<T>(&self, mut all: Vec<T>) -> Vec<T> {
        let (part, parts) = self.shard.unwrap_or((1, 1));
        let boundary = |part: usize| (all.len() as u128 * part as u128 / parts as u128) as usize;
        let stretch = boundary(part - 1)..boundary(part);
        all.drain(stretch).collect()
    }
}

/// The bar is drawn on a terminal only.
fn with_progress<T>(count: usize, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("it is sound");
    let bar = if count > 1 {
        ProgressBar::new(count as u64).with_style(style)
    } else {
        ProgressBar::hidden()
    };
    let result = work(&bar);
    bar.finish_and_clear();
    result
}
