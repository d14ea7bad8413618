//! Lines up what the sides have in common, and works out what changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Side;
use super::side::{Causes, Function};

/// The cycles of one thing on each side.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// The name of a function, a region or a cause.
    pub name: String,
    /// Its cycles on each side. `None` where it did not run.
    pub cycles: Vec<Option<u64>>,
    /// How each side after the first differs from the first.
    pub changes: Vec<Change>,
}

/// How a side differs from the first in one row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// The cycles that it has more.
    pub cycles: i128,
    /// The same in percent of the first side's, if that has any.
    pub percent: Option<f64>,
    /// The cause that moved furthest in the same direction, as a field of
    /// [`Causes`](crate::stats::Causes).
    pub cause: Option<String>,
    /// How far that moved.
    pub cause_cycles: Option<i128>,
}

/// What one side spent on one thing.
#[derive(Clone, Default)]
struct Cost {
    cycles: u64,
    causes: Causes,
}

impl Cost {
    fn add(&mut self, cycles: u64, causes: Option<&Causes>) {
        self.cycles = self.cycles.saturating_add(cycles);
        for (name, &cycles) in causes.into_iter().flatten() {
            let sum = self.causes.entry(name.clone()).or_default();
            *sum = sum.saturating_add(cycles);
        }
    }

    fn has_causes(&self) -> bool {
        self.cycles == 0 || !self.causes.is_empty()
    }
}

impl Change {
    pub(super) fn between(old: u64, new: u64) -> Self {
        let cycles = i128::from(new) - i128::from(old);
        let percent = (old > 0).then(|| 100.0 * cycles as f64 / old as f64);
        Self { cycles, percent, cause: None, cause_cycles: None }
    }

    fn with_cause(old: &Cost, new: &Cost) -> Self {
        let change = Self::between(old.cycles, new.cycles);
        let of = |cost: &Cost, name| i128::from(cost.causes.get(name).copied().unwrap_or(0));
        let names = old.causes.keys().chain(new.causes.keys());
        let (cause, cause_cycles) = names
            .filter(|_| old.has_causes() && new.has_causes())
            .map(|name| (name.clone(), of(new, name) - of(old, name)))
            .filter(|(_, moved)| moved * change.cycles.signum() > 0)
            .max_by_key(|(_, moved)| moved.abs())
            .unzip();
        Self { cause, cause_cycles, ..change }
    }
}

impl Row {
    fn new(name: String, costs: &[Option<Cost>]) -> Self {
        let nothing = Cost::default();
        let cost = |side: usize| costs[side].as_ref().unwrap_or(&nothing);
        Self {
            name,
            cycles: costs.iter().map(|cost| Some(cost.as_ref()?.cycles)).collect(),
            changes: (1..costs.len()).map(|side| Change::with_cause(cost(0), cost(side))).collect(),
        }
    }

    /// One with no causes.
    pub(super) fn of_counts(name: String, counts: impl Iterator<Item = u64>) -> Self {
        let cost = |cycles| Some(Cost { cycles, causes: Causes::new() });
        Self::new(name, &counts.map(cost).collect::<Vec<_>>())
    }

    /// The largest of its changes, with the index of its side.
    pub(super) fn largest_change(&self) -> (usize, &Change) {
        let changes = (1..).zip(&self.changes);
        changes.max_by_key(|(_, change)| change.cycles.abs()).expect("there are two sides")
    }
}

/// A name, its cycles, and perhaps their causes.
type Item<'a> = (String, u64, Option<&'a Causes>);

/// A row for each name among the sides' `items`, the largest change first and then the most cycles.
fn line_up<'a>(sides: &'a [Side], items: impl Fn(&'a Side) -> Vec<Item<'a>>) -> Vec<Row> {
    let mut costs: BTreeMap<String, Vec<Option<Cost>>> = BTreeMap::new();
    for (index, side) in sides.iter().enumerate() {
        for (name, cycles, causes) in items(side) {
            let costs = costs.entry(name).or_insert_with(|| vec![None; sides.len()]);
            costs[index].get_or_insert_default().add(cycles, causes);
        }
    }
    let mut rows: Vec<_> = costs.into_iter().map(|(name, costs)| Row::new(name, &costs)).collect();
    rows.sort_by_key(|row| Reverse((row.largest_change().1.cycles.abs(), row.cycles[0])));
    rows
}

pub(super) fn total(sides: &[Side]) -> Row {
    let whole = |side| vec![("cycles".into(), Side::cycles(side), side.figures.causes.as_ref())];
    line_up(sides, whole).remove(0)
}

pub(super) fn causes(sides: &[Side]) -> Vec<Row> {
    if sides.iter().any(|side| side.figures.causes.is_none()) {
        return Vec::new();
    }
    let mut rows = line_up(sides, |side| {
        let causes = side.figures.causes.iter().flatten();
        causes.map(|(name, &cycles)| (name.clone(), cycles, None)).collect()
    });
    rows.retain(|row| row.cycles.iter().flatten().any(|&cycles| cycles > 0));
    rows
}

pub(super) fn regions(sides: &[Side]) -> Vec<Row> {
    line_up(sides, |side| {
        let ran = side.regions().iter().filter(|region| region.entries > 0);
        ran.filter_map(|region| Some((region.name.clone(), region.cycles?, None))).collect()
    })
}

/// Functions are matched by name alone, since each build's file has another.
pub(super) fn functions(sides: &[Side]) -> Vec<Row> {
    if sides.iter().any(|side| side.functions().is_empty()) {
        return Vec::new();
    }
    let files_of = |side| Side::functions(side).iter().flat_map(|it| &it.file).collect();
    let files: Vec<BTreeSet<_>> = sides.iter().map(files_of).collect();
    let name = |function: &Function| match (&function.name, &function.file) {
        (Some(name), _) => name.clone(),
        (None, Some(file)) if files.iter().all(|files| files.contains(file)) => {
            format!("[{file}, no symbol]")
        }
        (None, Some(_)) => "[no symbol]".to_owned(),
        (None, None) => "[generated code]".to_owned(),
    };
    line_up(sides, |side| {
        side.functions().iter().map(|it| (name(it), it.cycles, it.causes.as_ref())).collect()
    })
}
