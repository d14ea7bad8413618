//! The page's instructions, and the source lines that they came from.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;
use sim_hexagon::timing::Units;
use sim_loader::plain;

use super::sources::{File, Sources};
use super::trimmed;
use crate::machine::{Places, Statement};
use crate::profile::{Charged, Profile};

/// A line of a function. Code that was inlined has a chain of them.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Frame {
    name: Option<String>,
    file: Option<usize>,
    /// Zero if it is not known.
    line: u32,
    /// The call that was inlined.
    outer: Option<usize>,
}

/// An address, its text, its count, its cycles by cause, its innermost frame, and any more.
#[derive(Serialize)]
pub(super) struct Row<'a>(u64, String, u64, &'a [u64], Option<usize>, Option<Notes<'a>>);

#[derive(Default, PartialEq, Serialize)]
struct Notes<'a> {
    /// Where it branches to, or loads from.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    beats: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    slots: Option<[u64; 4]>,
    /// The resources of HVX that it takes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    units: Vec<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    predicates: &'a [String],
}

impl<'a> Notes<'a> {
    fn of(Statement { costed, lines }: &'a Statement) -> Self {
        let Units { slots, load, store, shift, permute, multiply, any } =
            Units::new(&std::array::from_fn(|unit| u64::from(costed.units() >> unit & 1)));
        let units = [
            ("load", load),
            ("store", store),
            ("shift", shift),
            ("permute", permute),
            ("multiply", multiply),
            ("ALU", any),
        ];
        let units = units.into_iter().flat_map(|(name, n)| std::iter::repeat_n(name, n as usize));
        Self {
            target: lines.iter().find_map(|line| line.target),
            beats: costed.has_beats(),
            slots: lines.iter().any(|line| line.packet.is_some()).then_some(slots),
            units: units.collect(),
            predicates: &costed.predicates,
        }
    }
}

pub(super) fn text_of(statement: Option<&Statement>) -> String {
    statement.map_or_else(|| "(no longer in memory)".to_owned(), Statement::text)
}

/// Numbers the frames that rows refer to.
pub(super) struct Catalogue<'a> {
    profile: &'a Profile,
    numbers: FxHashMap<Frame, usize>,
    frames: Vec<Frame>,
    sources: Sources,
}

impl<'a> Catalogue<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let (numbers, frames, sources) = Default::default();
        Self { profile, numbers, frames, sources }
    }

    pub fn row(&mut self, Charged { address, tally, statement }: &'a Charged) -> Row<'a> {
        let notes = statement.as_ref().map(Notes::of).filter(|notes| *notes != Notes::default());
        let (text, frame) = (text_of(statement.as_ref()), self.frame(*address));
        Row(*address, text, tally.executions, trimmed(&tally.cycles), frame, notes)
    }

    fn frame(&mut self, address: u64) -> Option<usize> {
        let place = Places::new(&self.profile.images).find(address)?;
        let binary: &Path = place.image.elf.origin(place.linked);
        place.image.elf.frames(place.linked).into_iter().rev().fold(None, |outer, frame| {
            let frame = Frame {
                // The outermost has its function's.
                name: outer.and(frame.function).map(|name| plain(&name)),
                file: frame.line.as_ref().map(|line| self.sources.want(line, binary)),
                line: frame.line.map_or(0, |line| line.line),
                outer,
            };
            Some(*self.numbers.entry(frame).or_insert_with_key(|frame| {
                self.frames.push(frame.clone());
                self.frames.len() - 1
            }))
        })
    }

    pub fn finish(self) -> (Vec<Frame>, Vec<File>) {
        (self.frames, self.sources.files(self.profile.reads_sources))
    }
}
