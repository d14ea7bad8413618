//! What the targets in `fuzz/` need beyond the public interface. It may change at any time.

#![doc(hidden)]

use std::path::Path;

use anyhow::{Context, Result};

use crate::compare::{Comparison, Side};
use crate::exegesis::{Analysis, Bench, Mode, Options, Prepared, Tolerance};
use crate::{Builder, Cpu, Disassembler};

/// Gives up soon on a call's start-up code, which a limit on instructions does not cover.
pub fn impatient(mut builder: Builder) -> Builder {
    builder.patience = 10_000;
    builder
}

/// Lists a file, as `sim disasm` does.
pub fn list(path: &Path) -> Result<()> {
    Disassembler::new(None).list(path, None, |_| Ok(()))
}

/// Works out the figures of a file's kernels, as `sim disasm --stats` does.
pub fn list_kernels(path: &Path) -> Result<()> {
    Disassembler::new(None).list_stats(path, None, |_| Ok(()))
}

fn short_runs() -> Options {
    Options { min_instructions: Some(8), max_instructions: Some(2000), ..Options::default() }
}

/// Measures `code` under the annotations of a snippet file, and gives the YAML.
pub fn measure_snippet(cpu: &Cpu, path: &Path, code: &[u8]) -> Result<String> {
    let bench = Bench::new(cpu.clone(), short_runs())?;
    Ok(bench.measure_file(&bench.annotate(path, code)?, Mode::Latency)?.to_string())
}

/// Holds the records of a file against those of `cpus` that they name, and gives the JSON.
pub fn analyse_results(cpus: &[Cpu], path: &Path) -> Result<String> {
    let named = |name: &str| cpus.iter().find(|it| it.name() == name).cloned().context("no CPU");
    let records = Prepared::read_all(path)?;
    let analysis = Analysis::new(&records, named, &short_runs(), Tolerance::default(), || {})?;
    Ok(serde_json::to_string(&analysis)?)
}

/// Compares two files of saved figures, and gives each form of the report.
pub fn compare(old: &Path, new: &Path) -> Result<[String; 3]> {
    let mut comparison = Comparison::of_builds(vec![Side::read(old)?, Side::read(new)?])?;
    comparison.judge("2%".parse().expect("it is a percentage"));
    Ok([comparison.text(10), comparison.markdown(10), serde_json::to_string(&comparison)?])
}
