//! Some sides, and how the later ones differ from the first.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::table::percent;
use super::{Gate, Row, Side, Threshold, Verdict, doubts, rows};

/// How some runs differ from the first of them. Every list of rows has the largest change first.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The baseline, and then the others.
    pub sides: Vec<Side>,
    /// All the cycles that were measured.
    pub total: Row,
    /// Those in each marked region. Regions may overlap.
    pub regions: Vec<Row>,
    /// Those of each cause, which add up to the total. Empty if a side has none.
    pub causes: Vec<Row>,
    /// Those of each function's own instructions, which add up too. Empty if a side has none.
    pub functions: Vec<Row>,
    /// Why the sides may not have done the same work on the same CPU. No gate passes with any.
    pub doubts: Vec<String>,
    /// What else the reader should know.
    pub notes: Vec<String>,
    /// The outcome of [`Self::judge`].
    pub gate: Option<Gate>,
}

impl Comparison {
    /// Compares two or more builds, which should have run on one CPU.
    pub fn of_builds(sides: Vec<Side>) -> Result<Self> {
        let mut this = Self::of_cpus(sides)?;
        let (first, others) = (&this.sides[0], &this.sides[1..]);
        this.doubts.extend(others.iter().filter_map(|side| doubts::of_cpus([first, side])));
        Ok(this)
    }

    /// Compares two or more runs whose CPUs are meant to differ.
    pub fn of_cpus(sides: Vec<Side>) -> Result<Self> {
        ensure!(sides.len() >= 2, "a comparison needs two sides");
        let of_work = sides[1..].iter().flat_map(|side| doubts::of_work([&sides[0], side]));
        Ok(Self {
            total: rows::total(&sides),
            regions: rows::regions(&sides),
            causes: rows::causes(&sides),
            functions: rows::functions(&sides),
            doubts: sides.iter().filter_map(Side::doubt).chain(of_work).collect(),
            notes: doubts::notes(&sides),
            gate: None,
            sides,
        })
    }

    /// Holds each side's total against the first's, and keeps the outcome for the reports.
    pub fn judge(&mut self, threshold: Threshold) -> Verdict {
        let first = &self.sides[0];
        let others = self.sides[1..].iter().zip(&self.total.changes);
        let (slowest, change) = others.max_by_key(|(side, _)| side.cycles()).expect("there is one");
        let (old, new, change) = (first.label(), slowest.label(), percent(change));
        let facts = format!("{change} from {old} to {new}, where {threshold} is allowed");
        let (verdict, message) = if !self.doubts.is_empty() {
            (Verdict::Refused, "Not judged: the runs cannot be compared".to_owned())
        } else if threshold.is_exceeded(first.cycles(), slowest.cycles()) {
            (Verdict::Regressed, format!("Regression: {facts}"))
        } else {
            (Verdict::Passed, format!("Passed: {facts}"))
        };
        self.gate = Some(Gate { fail_above_percent: threshold, verdict, message });
        verdict
    }
}
