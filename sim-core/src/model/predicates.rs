//! Tests on an instruction's operands, and the look-up of costs that resolves them.

use rustc_hash::FxHashMap;

use super::{Cost, OpcodeRules, Schedule};

/// A named test on an instruction's operands.
#[derive(Clone, Copy, Debug)]
pub struct Predicate<I> {
    /// What rules call it.
    pub name: &'static str,
    /// What it says of an instruction, in one line.
    pub description: &'static str,
    /// The test.
    pub test: fn(I) -> bool,
}

/// Makes a [`Predicate`].
pub const fn predicate<I>(
    name: &'static str,
    description: &'static str,
    test: fn(I) -> bool,
) -> Predicate<I> {
    Predicate { name, description, test }
}

/// The names of all `N` predicates of an ISA, for its [`Vocabulary`](super::Vocabulary).
pub const fn predicate_names<I, const N: usize>(predicates: &[Predicate<I>]) -> [&'static str; N] {
    assert!(N == predicates.len() && N <= 64, "a rule has one bit for each");
    let mut names = [""; N];
    let mut place = 0;
    while place < N {
        names[place] = predicates[place].name;
        place += 1;
    }
    names
}

/// Looks up costs in one schedule, and remembers each opcode's rules.
#[derive(Default)]
pub struct RuleCache(FxHashMap<&'static str, OpcodeRules>);

impl RuleCache {
    /// What an instruction costs, with its predicates resolved.
    pub fn cost<I: Copy>(
        &mut self,
        schedule: &Schedule,
        opcode: &'static str,
        predicates: &[Predicate<I>],
        instruction: I,
    ) -> Cost {
        let rules = self.0.entry(opcode).or_insert_with(|| schedule.rules_of(opcode));
        schedule.cost(rules, |place| (predicates[place].test)(instruction))
    }

    /// The predicates that chose that cost, with `!` before those that do not hold.
    pub fn reasons<I: Copy>(
        &mut self,
        schedule: &Schedule,
        opcode: &'static str,
        predicates: &[Predicate<I>],
        instruction: I,
    ) -> Vec<String> {
        let rules = self.0.entry(opcode).or_insert_with(|| schedule.rules_of(opcode));
        let holds = |place: usize| (predicates[place].test)(instruction);
        let deciding = schedule.deciding(rules, holds);
        let name = |place: usize| {
            format!("{}{}", if holds(place) { "" } else { "!" }, predicates[place].name)
        };
        (0..predicates.len()).filter(|place| deciding >> place & 1 != 0).map(name).collect()
    }
}
