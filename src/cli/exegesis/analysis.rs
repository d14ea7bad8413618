//! `sim exegesis --mode=analysis`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use serde::Serialize;

use super::formats::{Format, SCHEMA, inert, shortened};
use super::{has_ending, with_progress};
use crate::cli::output::is_standard_output;
use crate::cli::{terminal, usage};
use crate::compare::Threshold;
use crate::exegesis::{Analysis, Finding, Origin, Prepared, SkipReason, Skipped, Tolerance};

/// Hardware counts the set-up too, which adds a few percent.
const USUAL_PERCENT: f64 = 10.0;

#[derive(clap::Args)]
#[group(id = "analysis", multiple = true)]
#[command(next_help_heading = "With --mode=analysis")]
pub struct Options {
    /// List the measurements that the model misses by more than this [default: 10%]
    #[arg(long, value_name = "PERCENT")]
    tolerance: Option<Threshold>,
    /// The same in cycles. With both, a measurement must be beyond both
    #[arg(long, value_name = "CYCLES", value_parser = cycles)]
    analysis_inconsistency_epsilon: Option<f64>,
    /// Where the list goes; .html, .json and .csv choose its format [default: -]
    #[arg(long, value_name = "FILE")]
    analysis_inconsistencies_output_file: Option<PathBuf>,
    #[arg(long, hide = true)]
    analysis_clusters_output_file: Option<PathBuf>,
    /// Each record is compared by itself, so there is nothing to cluster.
    #[arg(long = "analysis-clustering", hide = true)]
    #[arg(aliases = ["analysis-numpoints", "analysis-clustering-epsilon"])]
    _clustering: Vec<String>,
}

fn cycles(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or("write a number like 0.1")
}

impl Options {
    pub fn is_given(&self) -> bool {
        self.tolerance.is_some()
            || self.analysis_inconsistency_epsilon.is_some()
            || self.analysis_inconsistencies_output_file.is_some()
    }

    fn tolerance(&self) -> Tolerance {
        let absolute = self.analysis_inconsistency_epsilon;
        let usual = if absolute.is_some() { 0.0 } else { USUAL_PERCENT };
        Tolerance {
            percent: self.tolerance.map_or(usual, Threshold::percent),
            absolute: absolute.unwrap_or(0.0),
        }
    }
}

impl super::Options {
    /// Gives the exit status.
    pub(super) fn analyse(&self) -> Result<u8> {
        if self.has_input() || self.reports.is_wanted() {
            usage("--mode=analysis reads --benchmarks-file, and takes no snippets or reports");
        }
        if matches!(self.results.format, Some(Format::Yaml)) {
            usage("the --format of an analysis is table, csv or json");
        }
        if self.analysis.analysis_clusters_output_file.is_some() {
            terminal::warning("no clusters are written, since each record is compared by itself");
        }
        let path = self.analysis.analysis_inconsistencies_output_file.as_deref();
        let path = path.unwrap_or(Path::new("-"));
        let output = self.outputs(&self.results.benchmarks_file).check(path)?;
        let chosen = self.target.names_cpu().then(|| self.target.cpu(None)).transpose()?;
        let settings = self.settings(chosen.as_ref())?;
        let records = self.part_of(Prepared::read_all(&self.results.benchmarks_file)?);
        let cpu_for = |name: &str| chosen.clone().map_or_else(|| self.target.cpu(Some(name)), Ok);
        let analysis = with_progress(records.len(), |bar| {
            Analysis::new(&records, cpu_for, &settings, self.analysis.tolerance(), || bar.inc(1))
        })?;

        let endings = [("json", Format::Json), ("csv", Format::Csv)];
        let by_ending = endings.into_iter().find(|it| has_ending(path, &[it.0])).map(|it| it.1);
        let (text, is_whole) = match self.results.format.or(by_ending) {
            Some(Format::Json) => (json(&analysis)?, true),
            Some(Format::Csv) => (csv(&analysis)?, false),
            None if has_ending(path, &["html", "htm"]) => (html(&text(&analysis)), true),
            _ => (text(&analysis), true),
        };
        output.write(text)?;
        if !is_whole || !is_standard_output(path) {
            terminal::say(summary(&analysis).trim_end());
        }
        Ok(if analysis.findings.is_empty() { super::NOTHING } else { 0 })
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How the model did, and what was left out.
fn summary(analysis: &Analysis) -> String {
    let mut text = match analysis.mean_error_percent {
        None => "Nothing was compared\n".to_owned(),
        Some(mean) => {
            let cpus: BTreeSet<_> = analysis.findings.iter().map(|it| it.cpu.as_str()).collect();
            let limit = match analysis.tolerance {
                Tolerance { percent, absolute: 0.0 } => format!("{percent}%"),
                Tolerance { percent: 0.0, absolute } => format!("{absolute} cycles"),
                Tolerance { percent, absolute } => format!("{percent}% and {absolute} cycles"),
            };
            format!(
                "{}: the mean error is {mean:.1}% on {}, with {} off by more than {limit}\n",
                Vec::from_iter(cpus).join(", "),
                counted(analysis.findings.len(), "measurement"),
                analysis.disagreements().count(),
            )
        }
    };
    let mut groups: BTreeMap<_, Vec<&Skipped>> = BTreeMap::new();
    analysis.skipped.iter().for_each(|it| groups.entry(it.reason).or_default().push(it));
    for (reason, group) in groups {
        let why = match reason {
            SkipReason::Error => "with an error",
            SkipReason::NoMeasurement => "with no measurement",
            SkipReason::UnknownOpcode => "with an unknown opcode",
            SkipReason::OtherCpu => "for another CPU",
            _ => "that the model cannot run",
        };
        let Skipped { record, opcode, message, .. } = group[0];
        let (count, such_as) =
            (counted(group.len(), "record"), if group.len() > 1 { "such as " } else { "" });
        let _ = writeln!(text, "Skipped {count} {why}, {such_as}#{record} {opcode}: {message}");
    }
    text
}

fn rules(finding: &Finding) -> String {
    let place = |Origin { opcode, model, line, .. }: &Origin| match line {
        Some(line) if finding.rules.len() == 1 => format!("{model}:{line}"),
        Some(line) => format!("{model}:{line} for {opcode}"),
        None => format!("add one for {opcode}"),
    };
    finding.rules.iter().map(place).collect::<Vec<_>>().join(", ")
}

fn text(analysis: &Analysis) -> String {
    let first = analysis.findings.first();
    let has_many_cpus = analysis.findings.iter().any(|it| first.is_some_and(|a| a.cpu != it.cpu));
    let mut table = Table::new();
    let heading = ["opcode", "mode", "measured", "model", "error", "snippet", "rule"];
    table.load_style(NOTHING).set_header(heading.into_iter().chain(has_many_cpus.then_some("cpu")));
    for finding in analysis.disagreements() {
        let row = [
            finding.opcode.clone(),
            finding.key.clone(),
            format!("{:.2}", finding.measured),
            format!("{:.2}", finding.modelled),
            format!("{:+.0}%", finding.error_percent),
            shortened(&finding.assembly),
            rules(finding),
        ];
        table.add_row(row.into_iter().chain(has_many_cpus.then(|| finding.cpu.clone())));
    }
    for column in table.column_iter_mut().skip(2).take(3) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    let list = if table.is_empty() { String::new() } else { table.trim_fmt() + "\n" };
    list + &summary(analysis)
}

/// LLVM's report is a page, so its users' scripts ask for one.
fn html(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n<title>sim exegesis</title>\n<pre>\n{text}</pre>\n"
    )
}

fn json(analysis: &Analysis) -> Result<String> {
    #[derive(Serialize)]
    struct Json<'a> {
        schema: u32,
        #[serde(flatten)]
        analysis: &'a Analysis,
    }
    Ok(serde_json::to_string_pretty(&Json { schema: SCHEMA, analysis })? + "\n")
}

/// A row for each measurement.
fn csv(analysis: &Analysis) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let heading = "record cpu opcode key measured modelled error_percent disagrees assembly rules";
    writer.write_record(heading.split(' '))?;
    for finding in &analysis.findings {
        writer.write_record([
            finding.record.to_string(),
            inert(&finding.cpu),
            inert(&finding.opcode),
            inert(&finding.key),
            finding.measured.to_string(),
            finding.modelled.to_string(),
            format!("{:.2}", finding.error_percent),
            finding.disagrees.to_string(),
            finding.assembly.join("; "),
            inert(&rules(finding)),
        ])?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
