//! Looks up the names in rules.

use std::collections::BTreeMap;

use arrayvec::ArrayVec;

use super::cost::{Compiled, MOST_SOURCES};
use super::early_reads::BYPASSES;
use super::pipes::Pipes;
use super::rules::Forward;
use super::{Cycles, Delays, EarlyReads, KINDS, Rule, Vocabulary};
use crate::timing::PipeUse;

pub(super) struct Compiler<'a> {
    vocabulary: Vocabulary,
    pipes: &'a Pipes,
    kinds: Vec<String>,
    pub bypasses: Vec<String>,
    pub early_reads: EarlyReads,
    pub delays: Vec<Delays>,
}

impl<'a> Compiler<'a> {
    pub fn new(vocabulary: Vocabulary, pipes: &'a Pipes) -> Self {
        Self {
            vocabulary,
            pipes,
            kinds: Vec::new(),
            bypasses: vec![String::new()],
            early_reads: EarlyReads::new(),
            delays: vec![[0; KINDS]],
        }
    }

    /// Learns the names that a rule defines. Rules may use those of later ones, so all are
    /// declared before any is compiled.
    pub fn declare(&mut self, rule: &Rule) -> Result<(), String> {
        if let Some(name) = rule.bypass.as_ref().filter(|name| !self.bypasses.contains(name)) {
            self.bypasses.push(name.clone());
        }
        if self.bypasses.len() > BYPASSES {
            return Err(format!("there may be {} `bypass` names", BYPASSES - 1));
        }
        for name in rule.kinds.iter().flatten() {
            if let Err(place) = self.kinds.binary_search(name) {
                self.kinds.insert(place, name.clone());
            }
            if self.kinds.len() > KINDS {
                return Err(format!("there may be {KINDS} names in `kinds`"));
            }
        }
        Ok(())
    }

    pub fn compile(&mut self, rule: &Rule) -> Result<Compiled, String> {
        let mut compiled = Compiled {
            uops: rule.uops.map(|uops| uops.get() as u8),
            bypass: rule.bypass.as_deref().map(|name| self.bypass(name)).transpose()?,
            reads: rule.forward.as_deref().map(|forward| self.reads(forward)).transpose()?,
            skew: rule.skew.map(|skew| skew.get() as u8),
            begins_group: rule.begins_group,
            ends_group: rule.ends_group,
            queued: rule.queued,
            barrier: rule.barrier,
            cycles: rule.cycles.map(|it| it.get() as u8),
            per_cycle: rule.per_cycle.map(|it| it.get() as u8),
            delays: rule.delays.as_ref().map(|delays| self.delays(delays)).transpose()?,
            taken: rule.taken.map(|it| it.get() as u8),
            loop_exit: rule.loop_exit.map(|it| it.get() as u8),
            skips: rule.skips,
            implicit_stages: rule
                .implicit_stages
                .map(|it| [it.read, it.write].map(|it| it.get() as u8)),
            ..Compiled::default()
        };
        for test in &rule.when {
            match test.strip_prefix('!') {
                Some(name) => compiled.forbidden |= self.predicate(name)?,
                None => compiled.required |= self.predicate(test)?,
            }
        }
        if let Some(latencies) = &rule.latency {
            compiled.latencies =
                Some(at_most("latencies", latencies.iter().map(|it| Ok(it.get() as u8)))?);
        }
        if let Some(stages) = &rule.write_stages {
            compiled.latencies =
                Some(at_most("stages", stages.iter().map(|it| Ok(it.get() as u8)))?);
        }
        if let Some(stages) = &rule.read_stages {
            let stages: ArrayVec<_, MOST_SOURCES> =
                at_most("stages", stages.iter().map(|it| Ok(it.get() as u8)))?;
            let stage = |place| stages.get(place).or(stages.last()).map_or(1, |it| *it);
            compiled.reads = Some(std::array::from_fn(stage));
        }
        if let Some(pipes) = &rule.pipes {
            let claims = pipes.iter().map(|(name, cycles)| {
                Ok(PipeUse { mask: self.pipes.named(name)?, cycles: cycles.get() as u8 })
            });
            compiled.pipes = Some(at_most("pipes", claims)?);
        }
        if let Some(kinds) = &rule.kinds {
            let bit = |name: &String| self.kind(name).map(|place| 1 << place);
            compiled.kinds =
                Some(kinds.iter().try_fold(0, |all, name| bit(name).map(|it: u16| all | it))?);
        }
        Ok(compiled)
    }

    fn kind(&self, name: &str) -> Result<usize, String> {
        let place = self.kinds.iter().position(|other| other == name);
        place.ok_or_else(|| format!("no rule has \"{name}\" among its `kinds`"))
    }

    fn delays(&mut self, delays: &BTreeMap<String, Cycles>) -> Result<u8, String> {
        let mut row = [0; KINDS];
        for (name, cycles) in delays {
            row[self.kind(name)?] = cycles.get() as u8;
        }
        if !self.delays.contains(&row) {
            self.delays.push(row);
        }
        let place = self.delays.iter().position(|other| *other == row);
        place.and_then(|it| it.try_into().ok()).ok_or("there are too many kinds of `delays`".into())
    }

    fn predicate(&self, name: &str) -> Result<u64, String> {
        let known = self.vocabulary.predicates;
        let place = known.iter().position(|other| *other == name);
        Ok(1 << place
            .ok_or_else(|| format!("unknown predicate `{name}`; there are {}", known.join(", ")))?)
    }

    fn bypass(&self, name: &str) -> Result<u8, String> {
        let place = self.bypasses.iter().position(|other| other == name);
        Ok(place.ok_or_else(|| format!("no rule has `bypass = \"{name}\"`"))? as u8)
    }

    fn reads(&mut self, forwards: &[Forward]) -> Result<[u8; MOST_SOURCES], String> {
        let mut reads = [0; MOST_SOURCES];
        for (n, read) in (0..).zip(&mut reads) {
            let mut row = [0; BYPASSES];
            let names_source = |it: &&Forward| {
                it.sources.as_ref().is_none_or(|all| all.iter().any(|it| it.get() == n))
            };
            for forward in forwards.iter().filter(names_source) {
                let Some(names) = &forward.from else {
                    row.fill(forward.cycles);
                    continue;
                };
                for name in names {
                    row[usize::from(self.bypass(name)?)] = forward.cycles;
                }
            }
            *read = self.early_reads.intern(row)?;
        }
        Ok(reads)
    }
}

fn at_most<T, const N: usize>(
    what: &str,
    items: impl Iterator<Item = Result<T, String>>,
) -> Result<ArrayVec<T, N>, String> {
    let mut all = ArrayVec::new();
    for item in items {
        all.try_push(item?).map_err(|_| format!("a rule may give {N} {what}"))?;
    }
    Ok(all)
}
