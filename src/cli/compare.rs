//! `sim compare`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use sim_loader::{plain, printable};

use crate::cli::output::{self, OutputFile, Outputs};
use crate::cli::{FAILED, call, conditions, report, terminal, usage};
use crate::compare::{self, Comparison, Side, Threshold, Verdict};
use crate::stats::SCHEMA;
use crate::{Argument, Builder, Call, Cpu, Event, Limit, Stats, Stop};

const REGRESSED: u8 = 1;

/// Compare the cycles of builds, or of one program on several CPUs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sim compare old.elf new.elf -- 100\n  \
    sim compare prog.elf --cpu cortex-a55,cortex-a76,neoverse-v2\n  \
    sim compare old.o new.o --call dot -- rand:4K rand:4K 1024\n  \
    sim compare prog.elf --save baseline.json\n  \
    sim compare baseline.json prog.elf --fail-above 2%")]
pub struct Options {
    /// ELF files, or figures from --save or --stats-json. The first is the baseline
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The arguments of each program, or of the call
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<OsString>,

    /// LLVM -mcpu names or model files, with commas between them [default: by the ELF]
    #[arg(long = "cpu", value_name = "NAME,...", value_delimiter = ',')]
    cpus: Vec<PathBuf>,
    /// Exit with 1 if a side has more cycles than the first by more than this, such as 2%
    #[arg(long, value_name = "PERCENT")]
    fail_above: Option<Threshold>,
    /// Write the last program's figures, as a baseline for later
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// What each guest reads as its standard input [default: nothing]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,

    /// Print Markdown, for a pull request
    #[arg(long, help_heading = "Output", conflicts_with = "json")]
    markdown: bool,
    /// Print JSON, with every function
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// How many functions and regions to list
    #[arg(long, value_name = "N", default_value_t = 10, help_heading = "Output")]
    top: usize,

    /// Time one call of this function, as `sim call` does
    #[arg(long, value_name = "FUNCTION", help_heading = "One call")]
    call: Option<String>,
    /// An object, archive or shared library that defines what each FILE lacks; repeatable
    #[arg(long = "link", value_name = "OTHER.o", requires = "call", help_heading = "One call")]
    links: Vec<PathBuf>,
    /// Time the first call, with cold caches and predictor
    #[arg(long, requires = "call", help_heading = "One call")]
    cold: bool,

    #[command(flatten)]
    conditions: conditions::Options,
}

/// One program on one CPU.
struct Run<'a> {
    program: &'a Path,
    cpu: Option<&'a Cpu>,
    /// What messages call it.
    name: String,
    /// What its column is called.
    label: String,
}

#[derive(Serialize)]
struct Json<'a> {
    schema: u32,
    comparisons: &'a [Comparison],
}

/// Whether it starts as an ELF file, an archive or an offload bundle does. A pipe can only have
/// saved figures.
fn is_program(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    if fs::metadata(path).with_context(|| printable(path))?.is_file() {
        let read = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
        read.with_context(|| printable(path))?;
    }
    Ok(matches!(&start[..], b"\x7fELF" | b"!<ar" | b"!<th" | b"__CL" | b"CCOB"))
}

impl Options {
    /// Gives the exit status.
    pub fn execute(self) -> Result<u8> {
        if self.files.len() == 1 && self.cpus.len() < 2 && self.save.is_none() {
            usage("give two files, or one with several CPUs as in --cpu cortex-a55,neoverse-v2");
        }
        let read = |path: &PathBuf| (!is_program(path)?).then(|| Side::read(path)).transpose();
        let saved: Vec<_> = self.files.iter().map(read).collect::<Result<_>>()?;
        self.check_usage(&saved);
        let output = self.save.as_deref().map(|path| self.check_output(path)).transpose()?;
        let cpus: Vec<_> = self.cpus.iter().map(Cpu::select).collect::<Result<_>>()?;

        let runs = self.plan(&saved, &cpus);
        let all_stats = self.measure(&runs)?;
        let side = |(run, stats): (&Run<'_>, &Stats)| {
            // A label may name only the CPU, or only the file.
            Side::new(&run.name, stats).map(|side| side.labelled(&run.label))
        };
        let measured: Vec<_> = runs.iter().zip(&all_stats).map(side).collect::<Result<_>>()?;
        let is_cut_short = measured.iter().any(Side::reached_limit);
        if let Some((output, (run, stats))) = output.zip(runs.last().zip(all_stats.last())) {
            save(output, run, stats)?;
        }

        let mut comparisons = self.compare(saved, measured)?;
        let judge = |it: &mut Comparison| self.fail_above.map(|threshold| it.judge(threshold));
        let status = match comparisons.iter_mut().filter_map(judge).max() {
            _ if is_cut_short => Stop::Limit(Limit::Instructions).status(),
            Some(Verdict::Refused) => FAILED,
            Some(Verdict::Regressed) => REGRESSED,
            Some(Verdict::Passed) | None => 0,
        };
        self.print(&comparisons)?;
        Ok(status)
    }

    /// `saved` has the figures of each file that is no program.
    fn check_usage(&self, saved: &[Option<Side>]) {
        let is_for_runs = !self.cpus.is_empty()
            || !self.arguments.is_empty()
            || self.call.is_some()
            || self.stdin.is_some()
            || self.conditions != conditions::Options::default();
        if saved.iter().all(Option::is_some) && is_for_runs {
            usage("every file has saved figures, so nothing runs, and no option of a run applies");
        }
        if saved.iter().any(Option::is_some) && self.cpus.len() > 1 {
            usage("saved figures are of one CPU, so --cpu takes one name with them");
        }
        if self.save.is_some() && (self.cpus.len() > 1 || matches!(saved, [.., Some(_)])) {
            usage("--save writes the figures of the last file, which must be a program on one CPU");
        }
        if self.files.len() == 1 && self.cpus.len() < 2 && self.fail_above.is_some() {
            usage("--fail-above needs a baseline to compare with");
        }
        if self.files.len() > 1 && self.save.as_deref().is_some_and(output::is_standard_output) {
            usage("standard output is the comparison's, so --save needs a file");
        }
    }

    fn check_output(&self, path: &Path) -> Result<OutputFile> {
        let mut outputs = Outputs::default();
        outputs.protect("being compared", self.files.iter().map(PathBuf::as_path));
        let models = self.cpus.iter().map(PathBuf::as_path).filter(|it| Cpu::is_file(it));
        outputs.protect("the CPU's model", models);
        outputs.protect("the board", self.conditions.board());
        outputs.protect("the guest's input", self.stdin.as_deref());
        if self.call.is_some() {
            call::protect_call(&mut outputs, &self.links, &self.call_arguments());
        }
        outputs.check(path)
    }

    fn call_arguments(&self) -> Vec<Argument> {
        let argument = |word: &OsString| {
            call::argument(word.clone())
                .unwrap_or_else(|why| usage(format_args!("invalid argument {word:?}: {why}")))
        };
        self.arguments.iter().map(argument).collect()
    }

    /// Each program on the first CPU, then each on the second, and so on.
    fn plan<'a>(&'a self, saved: &[Option<Side>], cpus: &'a [Cpu]) -> Vec<Run<'a>> {
        let mut runs = Vec::new();
        for cpu in (0..cpus.len().max(1)).map(|index| cpus.get(index)) {
            for (program, _) in self.files.iter().zip(saved).filter(|(_, it)| it.is_none()) {
                let (file, of_several) = (printable(program), cpu.filter(|_| cpus.len() > 1));
                let (name, label) = match of_several.map(|cpu| plain(cpu.name())) {
                    Some(cpu) if self.files.len() == 1 => (format!("{file} on {cpu}"), cpu),
                    Some(cpu) => (format!("{file} on {cpu}"), file),
                    None => (file.clone(), file),
                };
                runs.push(Run { program, cpu, name, label });
            }
        }
        runs
    }

    fn builder(&self, run: &Run<'_>) -> Result<Builder> {
        let mut builder = self.conditions.apply(compare::builder(run.program)?)?;
        builder = run.cpu.cloned().into_iter().fold(builder, Builder::cpu);
        if let Some(path) = &self.stdin {
            let name = || printable(path);
            let is_file = fs::metadata(path).with_context(name)?.is_file();
            ensure!(is_file, "{}: each guest reads it all, so it must be a regular file", name());
            builder = builder.stdin(File::open(path).with_context(name)?);
        }
        let Some(function) = &self.call else { return Ok(builder.args(&self.arguments)) };
        let call = Call::new(function).args(self.call_arguments());
        let call = if self.cold { call.warm_ups(0) } else { call };
        Ok(builder.call(self.links.iter().fold(call, Call::link)))
    }

    fn measure(&self, runs: &[Run<'_>]) -> Result<Vec<Stats>> {
        let builders = runs.iter().map(|run| self.builder(run)).collect::<Result<_>>()?;
        let style = ProgressStyle::with_template("{spinner} {elapsed}, {msg} instructions");
        let spinner = ProgressBar::new_spinner().with_style(style.expect("it is sound"));
        let (progress, warnings) = (Mutex::new(vec![0; runs.len()]), Mutex::new(Vec::new()));
        let outcomes = compare::measure(builders, |index, event| match event {
            Event::Progress(now) => {
                let mut progress = progress.lock().expect("nothing panics with it");
                progress[index] = now.instructions;
                spinner.set_message(report::abbreviated(progress.iter().sum()));
            }
            Event::Warning(warning) => {
                warnings.lock().expect("nothing panics with it").push((index, warning.to_owned()));
            }
            _ => {}
        });
        spinner.finish_and_clear();

        // In the order of the runs, however the threads took turns.
        let mut warnings = warnings.into_inner().expect("nothing panicked with it");
        warnings.sort_by_key(|&(index, _)| index);
        for (index, warning) in warnings {
            terminal::warning(format_args!("{}: {warning}", runs[index].name));
        }
        let named = |(run, outcome): (&Run<'_>, Result<Stats>)| {
            outcome.map_err(|error| match format!("{error:#}") {
                message if message.starts_with(&printable(run.program)) => error,
                message => anyhow!("{}: {message}", run.name),
            })
        };
        runs.iter().zip(outcomes).map(named).collect()
    }

    /// One comparison of one program's CPUs, or one of all the files for each CPU.
    fn compare(&self, saved: Vec<Option<Side>>, measured: Vec<Side>) -> Result<Vec<Comparison>> {
        match (saved.len(), measured.len()) {
            (1, 1) => Ok(Vec::new()),
            (1, _) => Ok(vec![Comparison::of_cpus(measured)?]),
            _ => {
                let mut measured = measured.into_iter();
                let on_one_cpu = |_| {
                    let sides = saved.iter().flat_map(|it| it.clone().or_else(|| measured.next()));
                    Comparison::of_builds(sides.collect())
                };
                (0..self.cpus.len().max(1)).map(on_one_cpu).collect()
            }
        }
    }

    fn print(&self, comparisons: &[Comparison]) -> io::Result<()> {
        for comparison in comparisons {
            comparison.doubts.iter().chain(&comparison.notes).for_each(terminal::warning);
            // A log should say why its step failed, when the report goes to a file.
            let failure = comparison.gate.as_ref().filter(|gate| gate.verdict != Verdict::Passed);
            if let Some(gate) = failure.filter(|_| self.json || self.markdown) {
                terminal::error(&gate.message);
            }
        }
        let text = if self.json && !comparisons.is_empty() {
            serde_json::to_string_pretty(&Json { schema: SCHEMA, comparisons })? + "\n"
        } else {
            let render = if self.markdown { Comparison::markdown } else { Comparison::text };
            comparisons.iter().map(|it| render(it, self.top)).collect::<Vec<_>>().join("\n")
        };
        output::print(text)
    }
}

/// Writes a baseline, unless no gate could ever pass against it.
fn save(output: OutputFile, run: &Run<'_>, stats: &Stats) -> Result<()> {
    if let Some(doubt) = Side::new(&run.name, stats)?.doubt() {
        return Err(anyhow!("nothing was saved: {doubt}"));
    }
    output.write(serde_json::to_string_pretty(stats)? + "\n")?;
    if stats.stop.code != 0 {
        terminal::warning(format_args!("{} exited with {}", run.name, stats.stop.code));
    }
    Ok(())
}
