//! Where a model disagrees with what llvm-exegesis measured on hardware.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::Serialize;
use sim_core::model::Rule;
use sim_core::pattern;
use sim_loader::plain;

use super::function::{Function, Shape};
use super::prepared::Reading;
use super::rig::Rig;
use super::snippet::Snippet;
use super::{Bench, Mode, Options, Prepared};
use crate::Cpu;

/// How far a model may be from a measurement. It disagrees if it is beyond both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tolerance {
    /// A share of the measurement.
    pub percent: f64,
    /// In the measurement's own unit, which is cycles but for a count of micro-ops.
    pub absolute: f64,
}

/// The place in a model that gives an opcode the cost that was measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Origin {
    /// LLVM's name.
    pub opcode: &'static str,
    /// The model's file, or the name for which `sim cpus` prints it.
    pub model: String,
    /// Where the last `[[rule]]` with a say starts. `None` if there is none, so that the cost is
    /// that of the table or of `[default]`.
    pub line: Option<usize>,
}

/// One measurement, beside the model's figure for the same snippet.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The record's place in the file, from 1.
    pub record: usize,
    /// The model.
    pub cpu: String,
    /// The record's first.
    pub opcode: String,
    /// The snippet, with a line for each instruction or packet.
    pub assembly: Vec<String>,
    /// The mode, or in [`Mode::Uops`] a pipe or `NumMicroOps`.
    pub key: String,
    /// The record's `value`.
    pub measured: f64,
    /// The model's.
    pub modelled: f64,
    /// Positive if the model's is more. In [`Mode::Uops`] it is a share of at least 1.
    pub error_percent: f64,
    /// Whether that is beyond the tolerance.
    pub disagrees: bool,
    /// What to edit, for each opcode of the snippet. Empty unless it disagrees.
    pub rules: Vec<Origin>,
}

/// Why a record was not compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// It has an `error`.
    Error,
    /// It has no figure that the model has too.
    NoMeasurement,
    /// It has an opcode that LLVM 22 lacks.
    UnknownOpcode,
    /// Its CPU has no model, or its target is not the model's.
    OtherCpu,
    /// Its snippet cannot be made, or does not run on the model.
    NotRun,
}

/// A record that was not compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Its place in the file, from 1.
    pub record: usize,
    /// Its first.
    pub opcode: String,
    /// Why.
    pub reason: SkipReason,
    /// The same in more detail.
    pub message: String,
}

/// The records of a file, held against a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Analysis {
    /// What the findings were judged by.
    pub tolerance: Tolerance,
    /// The mean absolute error of all the findings, if there are any.
    pub mean_error_percent: Option<f64>,
    /// Every measurement that was compared, the worst first.
    pub findings: Vec<Finding>,
    /// In the file's order.
    pub skipped: Vec<Skipped>,
}

type Skip = (SkipReason, String);

impl Analysis {
    /// Runs each record's snippet on the CPU that `cpu_for` gives for its `cpu_name`. It fails if
    /// no record has a CPU. `progress` is called after each.
    pub fn new(
        records: &[Prepared],
        cpu_for: impl Fn(&str) -> Result<Cpu>,
        options: &Options,
        tolerance: Tolerance,
        progress: impl Fn() + Sync,
    ) -> Result<Self> {
        let mut benches = BTreeMap::new();
        for name in records.iter().map(Prepared::cpu_name) {
            benches.entry(name).or_insert_with(|| Bench::new(cpu_for(name)?, options.clone()));
        }
        if benches.values().all(Result::is_err)
            && let Some((_, Err(error))) = benches.pop_first()
        {
            return Err(error.context("--mcpu can name a model in place of the records' cpu_name"));
        }

        let check = |(record, number): (&Prepared, usize)| {
            let bench = benches[record.cpu_name()].as_ref();
            let bench = bench.map_err(|error| (SkipReason::OtherCpu, format!("{error:#}")));
            let outcome = bench.and_then(|bench| bench.check(record, number, tolerance));
            progress();
            outcome.map_err(|(reason, message)| Skipped {
                record: number,
                opcode: plain(record.opcode()),
                reason,
                message: plain(&message),
            })
        };
        let outcomes: Vec<_> = records.par_iter().zip(1..records.len() + 1).map(check).collect();
        let (mut findings, mut skipped) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Ok(found) => findings.extend(found),
                Err(skip) => skipped.push(skip),
            }
        }
        let size = |finding: &Finding| finding.error_percent.abs();
        findings.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let mean = findings.iter().map(size).sum::<f64>() / findings.len() as f64;
        let mean_error_percent = (!findings.is_empty()).then_some(mean);
        Ok(Self { tolerance, mean_error_percent, findings, skipped })
    }

    /// The findings that are beyond the tolerance, the worst first.
    pub fn disagreements(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.disagrees)
    }
}

/// The error in percent, unless the two say nothing.
fn error_percent(mode: Mode, measured: f64, modelled: f64) -> Option<f64> {
    /// A pipe's counter shows a little of the code around the snippet.
    const IDLE: f64 = 0.05;
    let scale = match mode {
        Mode::Uops if measured.max(modelled) < IDLE => return None,
        Mode::Uops => measured.max(1.0),
        _ => measured,
    };
    (measured.is_finite() && scale > 0.0).then(|| 100.0 * (modelled - measured) / scale)
}

/// Whether a rule gives a field that a mode measures.
fn has_a_say(rule: &Rule, mode: Mode) -> bool {
    let of_issue = rule.cycles.is_some() || rule.per_cycle.is_some() || rule.barrier.is_some();
    match mode {
        Mode::Latency => of_issue || rule.latency.is_some() || rule.write_stages.is_some(),
        _ => of_issue || rule.pipes.is_some() || rule.uops.is_some(),
    }
}

impl Bench {
    fn check(
        &self,
        prepared: &Prepared,
        number: usize,
        tolerance: Tolerance,
    ) -> Result<Vec<Finding>, Skip> {
        let (mode, readings) = (prepared.mode(), self.readings(prepared)?);
        let not_run = |error: anyhow::Error| (SkipReason::NotRun, format!("{error:#}"));
        let snippet = prepared.own_snippet(self).map_err(not_run)?;
        let record = self.measure_as(prepared, snippet.clone()).map_err(not_run)?;

        let mut findings = Vec::new();
        for &Reading { ref key, value: measured } in readings {
            // LLVM takes a lone figure by any key.
            let ours = record.measurements.iter().find(|it| mode != Mode::Uops || it.key == *key);
            let Some(ours) = ours else { continue };
            let Some(error_percent) = error_percent(mode, measured, ours.value) else { continue };
            let disagrees = error_percent.abs() > tolerance.percent
                && (ours.value - measured).abs() > tolerance.absolute;
            let rules = if disagrees { self.origins(&snippet, mode) } else { Ok(Vec::new()) };
            findings.push(Finding {
                record: number,
                cpu: plain(self.cpu.name()),
                opcode: plain(prepared.opcode()),
                assembly: record.assembly.clone(),
                key: plain(&ours.key),
                measured,
                modelled: ours.value,
                error_percent,
                disagrees,
                rules: rules.map_err(not_run)?,
            });
        }
        if findings.is_empty() {
            let message = "no figure is above zero and has a key that the model has";
            return Err((SkipReason::NoMeasurement, message.to_owned()));
        }
        Ok(findings)
    }

    /// The figures of a record that is fit to be compared.
    fn readings<'a>(&self, prepared: &'a Prepared) -> Result<&'a [Reading], Skip> {
        let (triple, ours) = (prepared.triple(), self.cpu.architecture());
        let target = match triple.split('-').next().unwrap_or_default() {
            "" => ours,
            name if name.starts_with("arm64") => "aarch64",
            name if name.starts_with("arm") => "thumb",
            name => name,
        };
        let known = self.isa.llvm_opcodes();
        if !prepared.error().is_empty() {
            Err((SkipReason::Error, prepared.error().to_owned()))
        } else if prepared.readings().is_empty() {
            Err((SkipReason::NoMeasurement, "its measurements are empty".to_owned()))
        } else if !target.starts_with(ours) {
            Err((SkipReason::OtherCpu, format!("{} is not for {triple}", self.cpu.name())))
        } else if let Some(opcode) = prepared.opcodes().find(|it| !known.contains(it)) {
            Err((SkipReason::UnknownOpcode, format!("LLVM 22 has no opcode {opcode}")))
        } else {
            Ok(prepared.readings())
        }
    }

    /// Repeats a snippet no more than its record did, since a pointer may move.
    fn measure_as(&self, prepared: &Prepared, mut snippet: Snippet) -> Result<super::Record> {
        let mut options = self.options.clone();
        if options.min_instructions.is_none() {
            let usual = self.min_instructions(&mut snippet)?;
            options.min_instructions = prepared.min_instructions().map(|count| count.min(usual));
        }
        let record = Self::new(self.cpu.clone(), options)?.measure(snippet, prepared.mode())?;
        if !record.error.is_empty() {
            bail!(record.error);
        }
        Ok(record)
    }

    /// The rule that has the last word on each opcode of a snippet.
    fn origins(&self, snippet: &Snippet, mode: Mode) -> Result<Vec<Origin>> {
        let function = Function::new(&*self.isa, snippet, Shape { copies: 1, trips: None })?;
        let (mut bare, body) = Rig::new(self, snippet, &function, false)?.into_parts();
        let addresses = snippet.steps.iter().map(|step| body.start + step.bytes.start as u64);
        let costs = bare.core().inspect().costs(&addresses.collect::<Vec<_>>());
        ensure!(costs.len() == snippet.steps.len(), "its snippet does not decode");
        let (model, text) = self.cpu.timing_source().context("the model has no text")?;

        let mut origins = Vec::new();
        for (step, cost) in snippet.steps.iter().zip(costs) {
            for opcode in step.members.iter().filter_map(|member| member.opcode) {
                // The predicates that chose a cost include those of every rule that holds.
                let decides = |rule: &Rule| {
                    has_a_say(rule, mode)
                        && rule.opcodes.iter().any(|it| pattern::matches(it, opcode))
                        && rule.when.iter().all(|test| cost.predicates.contains(test))
                };
                let rule = self.cpu.model().rules.iter().rfind(|rule| decides(rule.get_ref()));
                let line = rule.map(|rule| text[..rule.span().start].matches('\n').count() + 1);
                let origin = Origin { opcode, model: plain(model), line };
                if !origins.contains(&origin) {
                    origins.push(origin);
                }
            }
        }
        Ok(origins)
    }
}
