//! The front of a microcontroller: a memory map of tightly coupled memory, wait states and perhaps
//! first-level caches, and perhaps a predictor.

use std::ops::Range;

use super::banks::{BankState, WORD};
use super::cache::{Cache, FirstLevel};
use super::predictor::Predictor;
use super::waits::{Price, Waits};
use super::{Front, Report, Touch, TouchKind};
use crate::model::{Bus, Schedule, Size, Ways};
use crate::timing::event::Access;
use crate::timing::path::{self, Site};

/// A part of the memory map, as timing sees it. What is in no zone has no wait states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone {
    /// Its addresses.
    pub range: Range<u64>,
    /// Cycles that each transfer waits.
    pub wait_states: u32,
    /// The core's caches serve it, if it has any.
    pub cached: bool,
    /// It is tightly coupled, and so not behind the bus or the caches.
    pub tcm: bool,
}

/// How code or data gets from a zone to the core.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Route {
    /// What a transfer or a miss costs, as a place in [`Waits`]. Zero is nothing.
    wait: u8,
    is_cached: bool,
}

#[derive(Clone, Default)]
struct Routes {
    range: Range<u64>,
    code: Route,
    data: Route,
    /// The wait for each second word, if it is only one word wide.
    narrow: u8,
}

/// For each granule of the map, the inline probes have a byte of the things that need a closer look.
mod attention {
    pub const GRANULE_BITS: u32 = 16;
    pub const GRANULES: usize = 1 << (32 - GRANULE_BITS);

    pub const FETCH: u8 = 1;
    pub const LOAD: u8 = 2;
    pub const WIDE: u8 = 4;
    pub const STORE: u8 = 8;
    pub const PARTIAL_STORE: u8 = 16;
}

type SmallLines = FirstLevel<32>;

/// The front of a core whose memory is a list of [`Zone`]s.
#[derive(Clone)]
pub struct Zoned {
    report: Report,
    predictor: Option<Box<Predictor>>,
    attention: [u8; attention::GRANULES],
    zones: Vec<Routes>,
    waits: Waits,
    bus: Bus,
    banks: Option<BankState>,
    l1i: Option<Box<SmallLines>>,
    l1d: Option<Box<SmallLines>>,
    /// The last line of code that came without a cache.
    buffered_line: u64,
}

impl Zoned {
    /// Cold caches and an untrained predictor. The model must be a microcontroller's.
    pub fn new(schedule: &Schedule, zones: &[Zone]) -> Self {
        let model = schedule.model();
        let bus = model.bus.expect("a microcontroller has a bus");
        let line = bus.line.get();
        let cache = |size: &Size, ways: Ways| {
            Box::new(SmallLines::new(Cache::new(*size, ways, line), line))
        };
        let mut everywhere = 0;
        if let Some(banks) = model.banks {
            everywhere |= if banks.paired_loads { attention::LOAD } else { 0 };
            everywhere |= if banks.partial_store.get() > 0 { attention::PARTIAL_STORE } else { 0 };
        }
        let mut front = Self {
            report: Report::default(),
            predictor: model.predictor.as_ref().map(|it| Box::new(Predictor::new(it))),
            attention: [everywhere; attention::GRANULES],
            zones: Vec::new(),
            waits: Waits::default(),
            bus,
            banks: model.banks.map(BankState::new),
            l1i: model.l1i.as_ref().map(|it| cache(it.size.get_ref(), it.ways)),
            l1d: model.l1d.as_ref().map(|it| cache(it.size.get_ref(), it.ways)),
            buffered_line: u64::MAX,
        };
        zones.iter().filter(|zone| !zone.range.is_empty()).for_each(|zone| front.add(zone));
        front
    }

    fn add(&mut self, zone: &Zone) {
        let transfer =
            zone.wait_states.saturating_add(if zone.tcm { 0 } else { self.bus.latency.get() });
        // A line comes in one burst.
        let fill = transfer.saturating_add((self.bus.line.get() / self.bus.bytes.get()) as u32);
        let mut route = |has_cache: bool| {
            let is_cached = has_cache && zone.cached && !zone.tcm;
            let cycles = if is_cached { fill } else { transfer };
            Route { wait: self.waits.place_of(Price { cycles, is_miss: is_cached }), is_cached }
        };
        let (code, data) = (route(self.l1i.is_some()), route(self.l1d.is_some()));
        let is_narrow = zone.tcm && zone.range.start < self.bus.narrow_below.into();
        let narrow = self.waits.place_of(Price { cycles: is_narrow.into(), is_miss: false });

        let flags = [
            (code.wait, attention::FETCH),
            (data.wait, attention::LOAD | attention::STORE),
            (narrow, attention::WIDE),
        ];
        let flags = flags.iter().filter(|(wait, _)| *wait != 0).fold(0, |all, (_, it)| all | it);
        let granule =
            |address: u64| (address.min(u32::MAX.into()) >> attention::GRANULE_BITS) as usize;
        for byte in &mut self.attention[granule(zone.range.start)..=granule(zone.range.end - 1)] {
            *byte |= flags;
        }
        if flags != 0 {
            self.zones.push(Routes { range: zone.range.clone(), code, data, narrow });
        }
    }

    #[inline(always)]
    fn needs_attention(&self, address: u64, flags: u8) -> bool {
        self.attention[usize::from((address >> attention::GRANULE_BITS) as u16)] & flags != 0
    }

    fn zone(&self, address: u64) -> Option<&Routes> {
        self.zones.iter().find(|zone| zone.range.contains(&address))
    }

    /// Takes an access through the cache or over the bus. Gives its wait, and how often it is due.
    #[inline]
    fn reach(&mut self, touch: Touch) -> (u8, u64) {
        let (first, last) = (touch.address, touch.last());
        if self.l1d.as_ref().is_some_and(|l1d| l1d.surely_hits(first, last)) {
            return (0, 0);
        }
        let Some(&Routes { data, narrow, .. }) = self.zone(first) else { return (0, 0) };
        let (wait, times) = match &mut self.l1d {
            Some(l1d) if data.is_cached => {
                let line = self.bus.line.get();
                let mut misses = 0;
                for number in first / line..=last / line {
                    misses += u64::from(!l1d.access(number));
                    l1d.promise_hits(number * line);
                }
                let counters = self.report.counters();
                counters.l1d_misses += misses;
                counters.l1d_store_misses += u64::from(touch.kind() == TouchKind::Store) * misses;
                counters.memory_reads += misses;
                (data.wait, misses)
            }
            _ if data.wait == 0 => (narrow, touch.size() as u64 / (2 * WORD)),
            _ => (data.wait, last / self.bus.bytes.get() - first / self.bus.bytes.get() + 1),
        };
        (wait, if wait == 0 || touch.kind() == TouchKind::Prefetch { 0 } else { times })
    }
}

#[inline(always)]
fn is_unaligned(touch: Touch) -> bool {
    touch.address & (touch.size() as u64 - 1).min(WORD - 1) != 0
}

impl Front for Zoned {
    #[inline(always)]
    fn report(&mut self) -> &mut Report {
        &mut self.report
    }

    fn line(&self, address: u64) -> u64 {
        let is_free = self.zone(address).is_none_or(|zone| zone.code.wait == 0);
        if is_free { 1 << 63 } else { self.bus.line.get() }
    }

    fn waits(&self) -> Waits {
        self.waits
    }

    #[inline(always)]
    fn try_touch(&mut self, touch: Touch) -> bool {
        let size = touch.size() as u64;
        let flags = match touch.writes() {
            true if size < WORD => attention::STORE | attention::PARTIAL_STORE,
            true => attention::STORE,
            false => attention::LOAD,
        };
        let flags = flags | if size > WORD { attention::WIDE } else { 0 };
        !is_unaligned(touch) && !self.needs_attention(touch.address, flags)
    }

    #[inline]
    fn touch(&mut self, touch: Touch, site: Site) {
        let unaligned = is_unaligned(touch);
        let (same_bank, rewritten) =
            self.banks.as_mut().map_or((false, 0), |banks| banks.touch(touch, unaligned));
        let access = match self.reach(touch) {
            (_, 0) => Access::Direct { unaligned, same_bank, rewritten },
            (wait, times) => Access::waiting(wait, times),
        };
        self.report.add(site.path.shift(), access.encode());
    }

    fn touch_each(&mut self, touches: &[Touch], site: Site) {
        let (mut wait, mut times) = (0, 0);
        for &touch in touches {
            if let (its_wait, its_times @ 1..) = self.reach(touch) {
                (wait, times) = (its_wait, times + its_times);
            }
        }
        let access = match times {
            0 => Access::conflicting(self.banks.as_ref().map_or(0, |it| it.conflicts(touches))),
            _ => Access::waiting(wait, times),
        };
        self.report.add(site.path.shift(), access.encode());
    }

    #[inline(always)]
    fn try_fetch(&self, address: u64) -> bool {
        !self.needs_attention(address, attention::FETCH)
            || self.l1i.as_ref().is_some_and(|l1i| l1i.surely_hits(address, address))
    }

    #[inline(never)]
    fn fetch(&mut self, address: u64, shift: u32) {
        let route = self.zone(address).map_or(Route::default(), |zone| zone.code);
        let line = address / self.bus.line.get();
        let waits = match &mut self.l1i {
            Some(l1i) if route.is_cached => {
                let misses = !l1i.access(line);
                l1i.promise_hits(address);
                let counters = self.report.counters();
                counters.l1i_misses += u64::from(misses);
                counters.memory_reads += u64::from(misses);
                misses
            }
            _ => route.wait != 0 && std::mem::replace(&mut self.buffered_line, line) != line,
        };
        self.report.add(shift, if waits { route.wait } else { 0 });
    }

    #[inline(always)]
    fn try_branch(&self, _: Site, _: bool) -> bool {
        self.predictor.is_none()
    }

    #[inline(always)]
    fn branch(&mut self, site: Site, taken: bool) {
        let Some(predictor) = &mut self.predictor else { return };
        if !predictor.is_confident(site.tag, taken) {
            self.report.judge(site, predictor.train(site.tag, taken));
        }
        if taken {
            predictor.extend_history(site.tag);
        }
    }

    /// [`Self::branch`] has seen to the history, which keeps it out of cores that have none.
    #[inline(always)]
    fn note_taken(&mut self, _: Site) {}

    #[inline(always)]
    fn call(&mut self, site: Site) {
        if let Some(predictor) = &mut self.predictor {
            predictor.returns.push(site.tag);
        }
    }

    #[inline(always)]
    fn return_to(&mut self, site: Site, target: u64) {
        if self.predictor.as_mut().is_some_and(|it| it.returns.pop() != path::tag(target)) {
            self.report.judge(site, false);
        }
    }

    #[inline(always)]
    fn indirect(&mut self, site: Site, target: u64) {
        let predictor = self.predictor.as_mut();
        if predictor.is_some_and(|it| !it.foresees_target(site.tag, path::tag(target))) {
            self.report.judge(site, false);
        }
    }
}
