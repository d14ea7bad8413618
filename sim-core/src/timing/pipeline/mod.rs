//! The second stage of timing: everything that depends on time, and nothing that depends on
//! addresses.
//!
//! A pipeline takes micro-ops in program order and works out at once when each issues and ends.

mod calendar;
mod codec;
mod in_order;
mod memory;
mod microcontroller;
mod out_of_order;
mod registers;
mod vliw;
mod vliw_memory;

use std::ops::Range;

use codec::{Reader, Writer};
use in_order::InOrder;
use microcontroller::Microcontroller;
use out_of_order::OutOfOrder;
use vliw::Vliw;

use super::front::Waits;
use super::profile::Ledger;
use super::{Register, Uop};
use crate::model::{PipelineKind, Schedule};

#[derive(Clone)]
pub(super) enum Pipeline {
    InOrder(Box<InOrder>),
    OutOfOrder(Box<OutOfOrder>),
    Microcontroller(Box<Microcontroller>),
    Vliw(Box<Vliw>),
}

impl Pipeline {
    pub fn new(schedule: &Schedule, waits: Waits) -> Self {
        match schedule.model().kind() {
            PipelineKind::Microcontroller => {
                Self::Microcontroller(Box::new(Microcontroller::new(schedule, waits)))
            }
            PipelineKind::InOrder => Self::InOrder(Box::new(InOrder::new(schedule))),
            PipelineKind::OutOfOrder => Self::OutOfOrder(Box::new(OutOfOrder::new(schedule))),
            PipelineKind::Vliw => Self::Vliw(Box::new(Vliw::new(schedule.model()))),
        }
    }

    /// Retires micro-ops. Gives the cycles that they add, all of which it charges in `ledger`.
    #[inline]
    pub fn run(&mut self, uops: &[Uop], signature: u64, ledger: &mut Ledger) -> u64 {
        match self {
            Self::InOrder(pipeline) => pipeline.run(uops, signature, ledger),
            Self::OutOfOrder(pipeline) => pipeline.run(uops, signature, ledger),
            Self::Microcontroller(pipeline) => pipeline.run(uops, signature, ledger),
            Self::Vliw(pipeline) => pipeline.run(uops, signature, ledger),
        }
    }

    /// Its own time, which runs as the core's cycles do until the next [`Self::load`].
    pub fn now(&self) -> u64 {
        match self {
            Self::InOrder(pipeline) => pipeline.now(),
            Self::OutOfOrder(pipeline) => pipeline.now(),
            Self::Microcontroller(pipeline) => pipeline.now(),
            Self::Vliw(pipeline) => pipeline.now(),
        }
    }

    /// The numbers of the registers that it tracks in place of one.
    pub fn parts_of(&self, register: Register) -> Range<usize> {
        register.tracked_as(matches!(self, Self::Microcontroller(_)))
    }

    /// A bound on the cycles that a block can take, if it has a closer one than the schedule's.
    pub fn most_cycles(&self, uops: &[Uop]) -> Option<u64> {
        match self {
            Self::Microcontroller(pipeline) => Some(pipeline.most_cycles(uops)),
            Self::Vliw(pipeline) => Some(pipeline.most_cycles(uops)),
            Self::InOrder(_) | Self::OutOfOrder(_) => None,
        }
    }

    /// Writes all that can bear on the future, relative to the present. States that differ only
    /// in what can no longer matter give the same bytes.
    pub fn save(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::InOrder(pipeline) => pipeline.save(&mut Writer::new(bytes)),
            Self::OutOfOrder(pipeline) => pipeline.save(&mut Writer::new(bytes)),
            Self::Microcontroller(pipeline) => pipeline.save(&mut Writer::new(bytes)),
            Self::Vliw(pipeline) => pipeline.save(&mut Writer::new(bytes)),
        }
    }

    pub fn load(&mut self, bytes: &[u8]) {
        match self {
            Self::InOrder(pipeline) => pipeline.load(&mut Reader::new(bytes)),
            Self::OutOfOrder(pipeline) => pipeline.load(&mut Reader::new(bytes)),
            Self::Microcontroller(pipeline) => pipeline.load(&mut Reader::new(bytes)),
            Self::Vliw(pipeline) => pipeline.load(&mut Reader::new(bytes)),
        }
    }
}

/// The places of the bits of a mask.
fn members(mask: u32) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rest.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// How far a load moves the clock on, so that every time left in the tables is in the past.
const LEAP: u64 = 1 << 24;

/// Up to eight counters with limits, a byte for each, which are added to and tested all at once.
/// Each starts at 127 less its limit, so its top bit says that it is over.
#[derive(Clone, Copy)]
struct Gauges {
    levels: u64,
    empty: u64,
}

impl Gauges {
    const OVER: u64 = u64::from_ne_bytes([0x80; 8]);

    /// Limits are at most 127, and no one demand exceeds its limit.
    fn new(limits: [u8; 8]) -> Self {
        let empty = u64::from_le_bytes(limits.map(|limit| 127 - limit));
        Self { levels: empty, empty }
    }

    #[inline(always)]
    fn admits(&self, demand: u64) -> bool {
        (self.levels + demand) & Self::OVER == 0
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.levels = self.empty;
    }

    /// The count of the first.
    fn first(&self) -> u64 {
        (self.levels - self.empty) % 256
    }

    fn save(&self, out: &mut Writer<'_>) {
        out.put(self.levels - self.empty);
    }

    fn load(&mut self, saved: &mut Reader<'_>) {
        self.levels = self.empty + saved.get();
    }
}

/// Splits off a path's first micro-op if it fuses with the last of the path before, which
/// `offered` stands for. Pairs within a block were fused when it was decoded.
#[inline(always)]
fn fuse_first<'a>(offered: &mut u16, uops: &'a [Uop]) -> (Option<Uop>, &'a [Uop]) {
    let before = std::mem::replace(offered, uops.last().map_or(0, |last| last.offers));
    match uops {
        [first, rest @ ..] if first.accepts == before => (Some(first.fused()), rest),
        _ => (None, uops),
    }
}
