//! `sim exegesis`.

mod analysis;
mod formats;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, ArgGroup};
use formats::Format;
use indicatif::{ProgressBar, ProgressStyle};
use sim_loader::{GPU_NOT_EXECUTED, plain, printable};

use crate::cli::output::OutputFile;
use crate::cli::simulation::{count, run_to_end, vector_length};
use crate::cli::{reports, terminal};
use crate::exegesis::{self, Bench, Counter, Mode, Outcome, Phase, Prepared, Record, Repetition};
use crate::{Board, Cpu};

/// The exit status when nothing was measured.
const NOTHING: u8 = 1;
/// How many warnings are shown. The records have them all.
const WARNINGS: usize = 10;

/// Time opcodes and snippets, as llvm-exegesis does on hardware
#[derive(clap::Args)]
#[command(group = ArgGroup::new("input"), args_override_self = true)]
#[command(after_help = "Options may have one dash or two.\n\nExamples:\n  \
    sim exegesis --mcpu=neoverse-v2 --mode=latency --opcode-name=FMULDrr,LDRXui\n  \
    sim exegesis --mcpu=cortex-m55 --mode=inverse_throughput --snippets-file=loop.s\n  \
    sim exegesis --mcpu=cortex-a55 --mode=latency --opcode-index=-1 --benchmarks-file=all.yaml\n  \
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

    /// An LLVM -mcpu name with any +feature or +nofeature, or a model file [default: neoverse-v2]
    #[arg(long, visible_alias = "cpu", value_name = "NAME|FILE.toml", help_heading = "The target")]
    mcpu: Option<PathBuf>,
    /// Features to add and to take away, such as +dotprod,-aes
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "The target"
    )]
    mattr: Vec<String>,
    /// It must agree with the CPU, which is enough by itself
    #[arg(long, value_name = "TRIPLE", help_heading = "The target")]
    mtriple: Option<String>,
    /// SVE: a power of two from 128 to 2048 [default: the core's]
    #[arg(long, value_name = "BITS", value_parser = vector_length, help_heading = "The target")]
    vector_length: Option<u32>,
    /// Cortex-M: the memory map, with wait states and caching [default: Corstone-300's]
    #[arg(long, value_name = "FILE.toml", help_heading = "The target")]
    board: Option<PathBuf>,
    /// Hexagon: time the code as if the core's other threads were all running
    #[arg(long, help_heading = "The target")]
    busy_threads: bool,
    /// The llvm-mc or clang for snippet files [default: the newest on the path]
    #[arg(long, value_name = "PROGRAM", help_heading = "The target")]
    assembler: Option<PathBuf>,

    /// duplicate, loop, min, middle-half-duplicate or middle-half-loop
    #[arg(long, value_name = "MODE", default_value = "duplicate", help_heading = "Measuring")]
    repetition_mode: Repetition,
    /// Repeat a snippet to this many instructions [default: 10000, or what fits in the cache]
    #[arg(long, alias = "num-repetitions", value_name = "N", value_parser = count, help_heading = "Measuring")]
    min_instructions: Option<u64>,
    /// Put at least this many instructions in a loop
    #[arg(long, value_name = "N", value_parser = count, default_value = "0", help_heading = "Measuring")]
    loop_body_size: u64,
    /// Give up on a snippet after this many instructions [default: 100M]
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Measuring")]
    max_instructions: Option<u64>,
    /// instructions-retired, l1d-cache-load-misses, l1d-cache-store-misses, l1i-cache-load-misses
    /// or branch-prediction-misses; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Measuring")]
    validation_counter: Vec<Counter>,
    /// prepare-snippet, prepare-and-assemble-snippet, assemble-measured-code or measure
    #[arg(long, value_name = "PHASE", default_value = "measure", help_heading = "Measuring")]
    benchmark_phase: Phase,
    /// What generated snippets draw their registers from
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Measuring")]
    random_generator_seed: u64,
    /// Run the code, but report no measurement
    #[arg(long, help_heading = "Measuring")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, hide_possible_values = true)]
    #[arg(
        default_value = "false",
        hide_default_value = true,
        default_missing_value = "true",
        value_name = "BOOL"
    )]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    use_dummy_perf_counters: bool,

    /// Where the results go, or with --mode=analysis come from
    #[arg(long, value_name = "FILE", default_value = "-", help_heading = "Results")]
    benchmarks_file: PathBuf,
    /// [default: table on a terminal, and else yaml]
    #[arg(long, help_heading = "Results")]
    format: Option<Format>,
    /// Save the last measured function as `foo` in an object file [default: a temporary one]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, help_heading = "Results")]
    dump_object_to_disk: Option<Option<PathBuf>>,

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

fn usage(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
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
        let cpu = self.sized_cpu(prepared.as_ref().map(|records| records[0].cpu_name()))?;
        let bench = Bench::new(cpu.clone(), self.settings(Some(&cpu))?)?;
        let results = OutputFile::check(&self.benchmarks_file, &input)?;
        let object = self
            .dump_object_to_disk
            .as_ref()
            .map(|path| object_file(path.as_deref(), &input))
            .transpose()?;

        let mut reported = None;
        let outcomes = match prepared {
            None if self.reports.is_wanted() => {
                let file = bench.assemble(&input)?;
                let record = bench.measure_file(&file, self.mode())?;
                if record.is_complete() {
                    let mut machine = bench.machine(&file)?;
                    reported = Some((self.reports.begin(&mut machine, &input)?, machine));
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
        let records: Vec<&Record> = outcomes.iter().filter_map(Outcome::record).collect();
        explain(&outcomes, self.snippets_file.as_deref());

        let is_for_people = self.benchmarks_file == Path::new("-") && io::stdout().is_terminal();
        let format =
            self.format.unwrap_or(if is_for_people { Format::Table } else { Format::Yaml });
        results.write(format.render(&cpu, &outcomes)?.as_bytes())?;
        if let Some(caveat) = cpu.caveat().filter(|_| matches!(format, Format::Table))
            && !records.is_empty()
            && !self.reports.has_text()
        {
            terminal::say(format_args!("Note: {caveat}"));
        }
        if let Some((path, file)) = object {
            match records.iter().rev().find_map(|record| record.object.as_ref()) {
                Some(bytes) => {
                    file.write(bytes)?;
                    terminal::say(format_args!(
                        "Check generated assembly with: sim disasm {}",
                        printable(&path)
                    ));
                }
                None => terminal::warning(
                    "no object was dumped, since no measured function was assembled",
                ),
            }
        }
        if let Some((reports, mut machine)) = reported {
            run_to_end(&mut machine, None)?;
            reports.finish(&mut machine)?;
        }
        Ok(if records.iter().any(|record| record.is_complete()) { 0 } else { NOTHING })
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
            && OutputFile::is_standard_output(&self.benchmarks_file)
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

    fn sized_cpu(&self, of_file: Option<&str>) -> Result<Cpu> {
        self.vector_length.into_iter().try_fold(self.cpu(of_file)?, Cpu::with_vector_length)
    }

    fn cpu(&self, of_file: Option<&str>) -> Result<Cpu> {
        let triple = self.mtriple.as_deref().unwrap_or_default().to_ascii_lowercase();
        let architectures = [
            ("aarch64", "aarch64"),
            ("arm64", "aarch64"),
            ("thumb", "thumb"),
            ("arm", "thumb"),
            ("hexagon", "hexagon"),
        ];
        let wanted =
            architectures.iter().find(|(start, _)| triple.starts_with(start)).map(|it| it.1);
        ensure!(
            !triple.starts_with("amdgcn"),
            "the triple {triple:?} is a GPU's, and {GPU_NOT_EXECUTED}"
        );
        ensure!(
            wanted.is_some() || triple.is_empty(),
            "sim has no target for the triple {triple:?}; it has aarch64, thumb and hexagon"
        );
        let cpu = match (&self.mcpu, of_file, wanted) {
            (Some(choice), ..) => Cpu::select(choice)?,
            (None, Some(name), _) => Cpu::named(name)?,
            (None, None, None | Some("aarch64")) => Cpu::default_aarch64(),
            _ => bail!("the triple {triple:?} needs --mcpu; `sim cpus` lists the CPUs"),
        };
        ensure!(
            wanted.is_none_or(|it| it == cpu.architecture()),
            "{} is not a CPU of the triple {triple:?}",
            plain(cpu.name())
        );

        let modifier = |attribute: &String| match attribute.strip_prefix('-') {
            Some(feature) => format!("+no{feature}"),
            None => format!("+{}", attribute.trim_start_matches('+')),
        };
        let modifiers: String =
            self.mattr.iter().filter(|it| !it.is_empty()).map(modifier).collect();
        if modifiers.is_empty() {
            return Ok(cpu);
        }
        ensure!(
            !self.mcpu.as_deref().is_some_and(Path::is_file),
            "--mattr is for built-in CPUs; a model file lists its own features"
        );
        Cpu::named(&format!("{}{modifiers}", cpu.name()))
    }

    fn settings(&self, cpu: Option<&Cpu>) -> Result<exegesis::Options> {
        if let Some(cpu) = cpu.filter(|cpu| self.board.is_some() && cpu.architecture() != "thumb") {
            bail!("a board is for Cortex-M, and {} is none", plain(cpu.name()));
        }
        Ok(exegesis::Options {
            repetition: self.repetition_mode,
            min_instructions: self.min_instructions,
            loop_body_size: self.loop_body_size,
            max_instructions: self.max_instructions,
            validation_counters: self.validation_counter.clone(),
            phase: self.benchmark_phase,
            dummy_counters: self.use_dummy_perf_counters,
            keeps_object: self.dump_object_to_disk.is_some(),
            seed: self.random_generator_seed,
            assembler: self.assembler.clone(),
            board: self.board.as_ref().map(Board::from_file).transpose()?.unwrap_or_default(),
            busy_threads: self.busy_threads,
        })
    }
}

fn object_file(path: Option<&Path>, input: &Path) -> Result<(PathBuf, OutputFile)> {
    let path = match path.filter(|path| !path.as_os_str().is_empty()) {
        Some(path) => path.to_owned(),
        None => tempfile::Builder::new().prefix("snippet-").suffix(".o").tempfile()?.keep()?.1,
    };
    let file = OutputFile::check(&path, input)?;
    Ok((path, file))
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

/// Says what was refused, and what is suspect.
fn explain(outcomes: &[Outcome], file: Option<&Path>) {
    let mut warnings = Vec::new();
    for outcome in outcomes {
        match outcome {
            Outcome::Refused { opcode, reason } => {
                terminal::say(format_args!("{opcode}: {reason}"))
            }
            Outcome::Record(record) => {
                let file = file.filter(|_| outcomes.len() == 1).map(printable);
                let place = file.unwrap_or_else(|| record.opcode.unwrap_or_default().to_owned());
                warnings
                    .extend(record.warnings.iter().map(|warning| format!("{place}: {warning}")));
                if outcomes.len() == 1 && !record.is_complete() {
                    terminal::error(format_args!("{place}: {}", record.error));
                }
            }
        }
    }
    warnings.iter().take(WARNINGS).for_each(terminal::warning);
    if warnings.len() > WARNINGS {
        terminal::warning(format_args!(
            "and {} more, which are in the records",
            warnings.len() - WARNINGS
        ));
    }
}
