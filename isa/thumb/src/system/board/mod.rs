//! A board as data: its memory map and its devices.

mod file;

use std::ops::Range;

use serde::Deserialize;
use sim_core::memory::{self, Memory, PAGE_SIZE, Permissions, Window};
use sim_core::model::Source;
use sim_core::timing::Zone;

const ADDRESS_SPACE: u64 = 1 << 32;

/// Whose registers a UART has.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum UartKind {
    Cmsdk,
    /// The USART of the STM32F1, F2 and F4.
    Stm32,
}

#[derive(Clone, Debug)]
struct Region {
    name: String,
    zone: Zone,
    is_rom: bool,
    /// Where the memory is that it is an alias of.
    original: Option<u64>,
}

/// A region, and the room that is left in it.
#[derive(Clone, Debug)]
pub struct Vacancy {
    /// What the board calls it.
    pub name: String,
    /// All its addresses, and their timing.
    pub zone: Zone,
    /// Whether stores to it fault.
    pub is_rom: bool,
    /// Whether it has the vector table at reset.
    pub boots: bool,
    /// The addresses that are free.
    pub free: Range<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct UartWiring {
    pub kind: UartKind,
    /// For receiving and for transmitting.
    pub interrupts: [Option<u32>; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TimerWiring {
    pub interrupt: Option<u32>,
    /// `None` for the core's clock.
    pub hertz: Option<u64>,
}

/// What answers at an address.
#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Uart,
    Timer(usize),
    /// Writes are dropped, and reads give this.
    Ignored(u32),
}

/// A memory map, with the choices that a chip makes for its core.
#[derive(Clone, Debug)]
pub struct Board {
    name: String,
    regions: Vec<Region>,
    devices: Vec<(Range<u64>, Target)>,
    heap: Range<u64>,
    pub(super) vector_table: u32,
    pub(super) interrupts: u32,
    pub(super) priority_bits: u32,
    pub(super) mpu_regions: u32,
    pub(super) systick_hertz: Option<u64>,
    pub(super) uart: Option<UartWiring>,
    pub(super) timers: Vec<TimerWiring>,
}

impl Default for Board {
    fn default() -> Self {
        let text = include_str!("../../../boards/corstone-300.toml");
        Self::parse(Source { name: "corstone-300", text }).expect("the built-in board is sound")
    }
}

impl Board {
    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The address of the vector table at reset.
    pub fn vector_table(&self) -> u32 {
        self.vector_table
    }

    /// Its memory as timing sees it.
    pub fn zones(&self) -> Vec<Zone> {
        self.regions.iter().map(|region| region.zone.clone()).collect()
    }

    /// Its address space, empty. Pages may take `limit` bytes of host memory.
    pub fn memory(&self, limit: u64) -> Memory {
        let mut memory = Memory::new(limit, 32);
        for Region { zone: Zone { range, .. }, original, .. } in &self.regions {
            let pages = range.start / PAGE_SIZE * PAGE_SIZE..range.end.next_multiple_of(PAGE_SIZE);
            match *original {
                Some(original) => memory.mirror(pages, original),
                None => memory.map(memory::Region::zeroed(pages, Permissions::ALL)),
            }
        }
        let window = |region: &Region| Window {
            range: region.zone.range.clone(),
            permissions: Permissions { write: !region.is_rom, ..Permissions::ALL },
        };
        memory.set_layout(self.regions.iter().map(window).collect());
        // The system decides what is a bus fault, since CCR.BFHFNMIGN can waive one.
        memory.add_device(0..ADDRESS_SPACE);
        memory
    }

    /// The largest part of the region for the heap that is clear of `used`, through any alias.
    pub fn free_space(&self, used: impl IntoIterator<Item = Range<u64>>) -> Range<u64> {
        self.largest_gap(&self.heap, used)
    }

    /// For each region that is no alias, the largest part that is clear of `used`.
    pub fn vacancies(&self, used: &[Range<u64>]) -> Vec<Vacancy> {
        let start = self.original(self.vector_table.into());
        let vacancy = |Region { name, zone, is_rom, .. }: &Region| Vacancy {
            name: name.clone(),
            zone: zone.clone(),
            is_rom: *is_rom,
            boots: zone.range.contains(&start),
            free: self.largest_gap(&zone.range, used.iter().cloned()),
        };
        self.regions.iter().filter(|region| region.original.is_none()).map(vacancy).collect()
    }

    fn largest_gap(
        &self,
        whole: &Range<u64>,
        used: impl IntoIterator<Item = Range<u64>>,
    ) -> Range<u64> {
        let base = self.original(whole.start);
        let inside = |at: u64| {
            at.saturating_add(whole.start).saturating_sub(base).clamp(whole.start, whole.end)
        };
        let moved = |range: Range<u64>| {
            let start = self.original(range.start);
            inside(start)..inside(start.saturating_add(range.end - range.start))
        };
        let mut used: Vec<_> = used.into_iter().map(moved).filter(|it| !it.is_empty()).collect();
        used.sort_by_key(|range| range.start);
        let (mut largest, mut at) = (whole.start..whole.start, whole.start);
        for range in used.into_iter().chain(std::iter::once(whole.end..whole.end)) {
            if range.start.saturating_sub(at) > largest.end - largest.start {
                largest = at..range.start;
            }
            at = at.max(range.end);
        }
        largest
    }

    fn region_at(&self, address: u64) -> Option<&Region> {
        self.regions.iter().find(|region| region.zone.range.contains(&address))
    }

    fn original(&self, address: u64) -> u64 {
        let alias =
            self.region_at(address).and_then(|it| Some((it.zone.range.start, it.original?)));
        alias.map_or(address, |(start, original)| address - start + original)
    }

    pub(super) fn is_rom(&self, address: u32) -> bool {
        self.region_at(address.into()).is_some_and(|region| region.is_rom)
    }

    /// Where an access from `address` on runs out of memory.
    pub(super) fn end_of_memory(&self, address: u32) -> u64 {
        self.region_at(address.into()).map_or(address.into(), |region| region.zone.range.end)
    }

    /// The device at an address, and the offset into it.
    pub(super) fn device_at(&self, address: u32) -> Option<(Target, u32)> {
        let (range, target) = self.devices.iter().find(|(it, _)| it.contains(&address.into()))?;
        Some((*target, address - range.start as u32))
    }
}
