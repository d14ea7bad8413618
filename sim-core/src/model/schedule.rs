//! A model and its table, checked and with every name looked up.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compiler::Compiler;
use super::cost::Compiled;
use super::pipes::Pipes;
use super::queues::{self, MOST_DISPATCH_LIMITS, MOST_QUEUES};
use super::rules::Opcodes;
use super::tables::{Fusion, PipeNames};
use super::{
    Cost, Delays, EarlyReads, Model, ModelError, OpcodeRules, PipeDefinition, PipelineKind, Source,
    Table, Vocabulary, checks,
};

/// What each instruction costs on one CPU.
pub struct Schedule {
    model: Model,
    /// The table's rules, then the model's.
    rules: Vec<Compiled>,
    measured: FxHashMap<Box<str>, Vec<u16>>,
    default: Compiled,
    early_reads: Arc<EarlyReads>,
    delays: Arc<[Delays]>,
    pipes: Pipes,
    /// The names that are no groups, as LLVM has them if it does, with their pipes.
    units: Vec<(String, u32)>,
    bypasses: Vec<String>,
    pub(super) memory_pipes: u32,
    pub(super) address_pipes: u32,
    pub(super) queues: Vec<(u32, u8)>,
    pub(super) dispatch: Vec<(u32, u8)>,
}

impl Schedule {
    /// Checks a model, which was read from `source`, against its table.
    pub fn new(
        model: Model,
        source: Source<'_>,
        table: Source<'_>,
        vocabulary: Vocabulary,
    ) -> Result<Self, ModelError> {
        checks::check(&model, source)?;
        let Table { pipe_prefix, pipes: table_pipes, rules: table_rules } = table.parse()?;
        let definitions = table_pipes.iter().chain(&model.pipes);
        let definitions: BTreeMap<_, _> =
            definitions.map(|(name, it)| (name.as_str(), it.get_ref())).collect();
        // In order, a micro-op sees which pipes are free before it chooses.
        let claims = table_rules.iter().filter(|_| model.kind() == PipelineKind::OutOfOrder);
        let claims = claims.flat_map(|rule| rule.get_ref().pipes.iter().flat_map(BTreeMap::keys));
        let pipes = Pipes::new(&definitions, claims).map_err(|(name, message)| {
            // A table is sound until the model's own pipes are added.
            match model.pipes.get(name).or(model.pipes.values().max_by_key(|it| it.span().start)) {
                Some(definition) => source.error_at(definition.span(), message),
                None => table.error(message),
            }
        })?;

        let is_unit = |name: &str| matches!(definitions[name], PipeDefinition::Units(_));
        let units = pipes.iter().filter(|(name, _)| is_unit(name)).map(|(name, mask)| {
            let prefix = if table_pipes.contains_key(name) { &pipe_prefix[..] } else { "" };
            (format!("{prefix}{name}"), mask)
        });
        let units = units.collect();

        let own_rules = model.rules.iter().chain([&model.default]).map(|rule| (rule, source));
        let all_rules = table_rules.iter().map(|rule| (rule, table)).chain(own_rules);
        let mut compiler = Compiler::new(vocabulary, &pipes);
        for (rule, source) in all_rules.clone() {
            compiler.declare(rule.get_ref()).map_err(|why| source.error_at(rule.span(), why))?;
        }
        let compiled = all_rules.map(|(rule, source)| {
            compiler.compile(rule.get_ref()).map_err(|why| source.error_at(rule.span(), why))
        });
        let mut rules = compiled.collect::<Result<Vec<_>, _>>()?;
        let default = rules.pop().expect("it is the last");

        let mut measured: FxHashMap<Box<str>, Vec<u16>> = FxHashMap::default();
        for (rule, number) in table_rules.iter().zip(0..) {
            for opcode in rule.get_ref().opcodes.iter() {
                measured.entry(opcode.into()).or_default().push(number);
            }
        }

        let mask = |names: &PipeNames| pipes.mask(names, source);
        let limits = |limits, most| queues::resolve(limits, most, &pipes, source);
        Ok(Self {
            memory_pipes: model.pipeline.memory_pipes.as_ref().map_or(Ok(0), mask)?,
            address_pipes: model.pipeline.address_pipes.as_ref().map_or(Ok(0), mask)?,
            queues: limits(&model.pipeline.queues, MOST_QUEUES)?,
            dispatch: limits(&model.pipeline.dispatch, MOST_DISPATCH_LIMITS)?,
            bypasses: compiler.bypasses,
            early_reads: Arc::new(compiler.early_reads),
            delays: compiler.delays.into(),
            model,
            rules,
            measured,
            default,
            pipes,
            units,
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Finds the rules that are about an opcode.
    pub fn rules_of(&self, opcode: &str) -> OpcodeRules {
        let first = self.rules.len() - self.model.rules.len();
        let corrections = self.model.rules.iter().zip(first as u16..);
        let fusion = |side: fn(&Fusion) -> &Opcodes| {
            let place = self.model.fusion.iter().position(|fusion| side(fusion).matches(opcode));
            place.map_or(0, |place| place as u8 + 1)
        };
        OpcodeRules {
            measured: self.measured.get(opcode).cloned().unwrap_or_default(),
            corrections: corrections
                .filter(|(rule, _)| rule.get_ref().opcodes.matches(opcode))
                .map(|(_, n)| n)
                .collect(),
            fusion: (fusion(|it| it.first.get_ref()), fusion(|it| it.second.get_ref())),
        }
    }

    /// The cost of an instruction of which `predicate` says which of the ISA's predicates hold.
    pub(super) fn cost(&self, rules: &OpcodeRules, predicate: impl Fn(usize) -> bool) -> Cost {
        let holding = |numbers| {
            let rules = <[u16]>::iter(numbers).map(|&number| &self.rules[usize::from(number)]);
            rules.filter(|rule| rule.holds(&predicate))
        };
        let mut cost = Cost { uops: 1, fusion: rules.fusion, ..Cost::default() };
        holding(&rules.measured).next().unwrap_or(&self.default).apply(&mut cost);
        holding(&rules.corrections).for_each(|rule| rule.apply(&mut cost));
        cost
    }

    /// A bit for each predicate that [`Self::cost`] went by: those of the rules that it took, or
    /// those of the table's that it passed over for one without any.
    pub(super) fn deciding(&self, rules: &OpcodeRules, predicate: impl Fn(usize) -> bool) -> u64 {
        let of = |numbers| <[u16]>::iter(numbers).map(|&number| &self.rules[usize::from(number)]);
        let tested = |rule: &Compiled| rule.required | rule.forbidden;
        let all = |mask, rule| mask | tested(rule);
        let measured = match of(&rules.measured).find(|rule| rule.holds(&predicate)).map(tested) {
            None | Some(0) => of(&rules.measured).fold(0, all),
            Some(mask) => mask,
        };
        of(&rules.corrections).filter(|rule| rule.holds(&predicate)).fold(measured, all)
    }

    /// The names of the pipes and their groups, each with its pipes.
    pub(crate) fn pipes(&self) -> impl Iterator<Item = (&str, u32)> {
        self.pipes.iter()
    }

    /// The cycles that a cost takes of exactly the pipe or group `name`.
    pub fn cycles_on(&self, cost: &Cost, name: &str) -> u8 {
        let claims = cost.pipes.iter().filter(|claim| self.pipes.named(name) == Ok(claim.mask));
        claims.map(|claim| claim.cycles).sum()
    }

    /// The cycles that a cost takes of each kind of pipe, by LLVM's name for it if there is one. A
    /// claim on a group is shared evenly by its pipes.
    pub fn pressure(&self, cost: &Cost) -> impl Iterator<Item = (&str, f64)> {
        self.units.iter().map(move |(name, mask)| {
            let shares = cost.pipes.iter().map(|claim| {
                let (ours, all) = ((claim.mask & mask).count_ones(), { claim.mask }.count_ones());
                f64::from(u32::from(claim.cycles) * ours) / f64::from(all.max(1))
            });
            (name.as_str(), shares.fold(0.0, |sum, share| sum + share))
        })
    }

    /// How many cycles early source `n` of `consumer` can read the results of `producer`.
    pub fn advance(&self, consumer: &Cost, n: usize, producer: &Cost) -> i8 {
        self.early_reads.advance(consumer.reads[n], producer.bypass)
    }

    /// The `bypass` name of a cost's results, which is empty if they have none.
    pub fn bypass_of(&self, cost: &Cost) -> &str {
        &self.bypasses[usize::from(cost.bypass)]
    }

    pub(crate) fn early_reads(&self) -> Arc<EarlyReads> {
        self.early_reads.clone()
    }

    pub(crate) fn delays(&self) -> Arc<[Delays]> {
        self.delays.clone()
    }

    /// The most cycles for which an instruction can keep a register, a pipe or a kind waiting.
    pub(crate) fn longest_wait(&self) -> u64 {
        let rules = || self.rules.iter().chain([&self.default]);
        let latencies = rules().flat_map(|rule| rule.latencies.iter().flatten().copied());
        let claims = rules().flat_map(|rule| rule.pipes.iter().flatten().map(|claim| claim.cycles));
        let spread =
            rules().filter_map(|rule| rule.uops).filter(|_| self.model.pipeline.spread_uops);
        let longest = latencies
            .chain(claims)
            .chain(spread)
            .chain(self.delays.as_flattened().iter().copied())
            .max();
        let skew = rules().filter_map(|rule| rule.skew).max();
        let taken = self.model.pipeline.taken_branch_interval();
        let hold = u64::from(self.queue_holds().max().unwrap_or(0));
        u64::from(longest.unwrap_or(0)) + u64::from(skew.unwrap_or(0)) + hold + taken + 2
    }

    /// A generous bound on the cycles that one more instruction can add to a core with levels of
    /// caches.
    pub(crate) fn slowest_instruction(&self) -> u64 {
        let outer = self.model.l2.iter().chain(&self.model.l3).map(|cache| cache.latency);
        let miss =
            outer.chain(self.model.memory.iter().map(|it| it.latency)).map(|it| it.get()).max();
        2 * u64::from(miss.unwrap_or(0)) + 512
    }
}
