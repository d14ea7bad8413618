//! The names of a core's pipes, and of groups of them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::tables::PipeNames;
use super::{ModelError, Source};

/// What a name in `[pipes]` stands for.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected from 1 to 32 pipes, or a list of the names of pipes")]
pub enum PipeDefinition {
    /// So many pipes that are alike.
    Units(u8),
    /// Any of these pipes.
    Group(Vec<String>),
}

/// A set of pipes for each name.
#[derive(Clone, Debug)]
pub(super) struct Pipes(BTreeMap<String, u32>);

impl Pipes {
    /// Numbers the pipes, with those that belong to the fewest groups first, and of those the ones
    /// that the fewest `claims` name. A micro-op takes the lowest that is free, and so leaves the
    /// versatile ones to others. An error has the name that it is about.
    pub fn new<'a, 'b>(
        definitions: &BTreeMap<&'a str, &'a PipeDefinition>,
        claims: impl Iterator<Item = &'b String> + Clone,
    ) -> Result<Self, (&'a str, String)> {
        let groups = || {
            definitions.iter().filter_map(|(&name, definition)| match definition {
                PipeDefinition::Group(members) => Some((name, members)),
                PipeDefinition::Units(_) => None,
            })
        };
        let mut units = Vec::new();
        for (&name, definition) in definitions {
            if let PipeDefinition::Units(count) = definition {
                let memberships =
                    groups().filter(|(_, members)| members.iter().any(|it| it == name));
                let claims = claims.clone().filter(|&claim| claim == name);
                units.push(((memberships.count(), claims.count()), name, u32::from(*count)));
            }
        }
        units.sort_unstable();

        let (mut masks, mut used) = (BTreeMap::new(), 0);
        for (_, name, count) in units {
            if count == 0 {
                return Err((name, format!("`{name}` needs a pipe")));
            }
            if used + count > u32::BITS {
                return Err((name, "a core has at most 32 pipes, with its table's".to_owned()));
            }
            masks.insert(name.to_owned(), u32::MAX >> (32 - count) << used);
            used += count;
        }
        let mut pipes = Self(masks);
        let units = pipes.clone();
        for (name, members) in groups() {
            match units.union(members) {
                Ok(0) => return Err((name, format!("the group `{name}` is empty"))),
                Ok(mask) => pipes.0.insert(name.to_owned(), mask),
                Err(message) => return Err((name, message)),
            };
        }
        Ok(pipes)
    }

    pub fn named(&self, name: &str) -> Result<u32, String> {
        self.0.get(name).copied().ok_or_else(|| {
            let known: Vec<_> = self.0.keys().map(String::as_str).collect();
            format!("unknown pipe `{name}`; there are {}", known.join(", "))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.iter().map(|(name, &mask)| (name.as_str(), mask))
    }

    /// The pipes that a list in `source` names.
    pub fn mask(&self, names: &PipeNames, source: Source<'_>) -> Result<u32, ModelError> {
        self.union(names.get_ref()).map_err(|why| source.error_at(names.span(), why))
    }

    fn union(&self, names: &[String]) -> Result<u32, String> {
        names.iter().try_fold(0, |mask, name| Ok(mask | self.named(name)?))
    }
}
