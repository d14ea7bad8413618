//! Reading a board file. `docs/cortex-m.md` describes the format.

use std::ops::Range;

use serde::Deserialize;
use sim_core::memory::PAGE_SIZE;
use sim_core::model::{Bounded, Frequency, ModelError, Size, Source};
use sim_core::timing::Zone;
use toml::Spanned;

use super::{ADDRESS_SPACE, Board, Region, Target, TimerWiring, UartKind, UartWiring};
use crate::system::mpu::PPB;

/// What a UART or a timer takes of the map, unless it says.
const DEVICE_SIZE: u64 = 0x400;
/// Memory's slow path searches these lists.
const MOST_PARTS: usize = 256;

type Line = Spanned<u32>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BoardFile {
    #[serde(rename = "schema")]
    _schema: Bounded<1, 1>,
    name: String,
    vector_table: Option<Spanned<u32>>,
    heap: Option<Spanned<String>>,
    interrupts: Option<Bounded<1, 480>>,
    priority_bits: Option<Bounded<2, 8>>,
    mpu_regions: Option<Bounded<0, 16>>,
    systick_clock: Option<Frequency>,
    #[serde(default)]
    region: Vec<RegionTable>,
    uart: Option<UartTable>,
    #[serde(default)]
    timer: Vec<TimerTable>,
    #[serde(default)]
    ignored: Vec<IgnoredTable>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum RegionKind {
    #[default]
    Ram,
    Rom,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegionTable {
    name: Spanned<String>,
    start: Spanned<u32>,
    size: Option<Spanned<Size>>,
    kind: Option<RegionKind>,
    alias_of: Option<Spanned<String>>,
    wait_states: Option<Bounded<0, 1000>>,
    cached: Option<bool>,
    tcm: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UartTable {
    kind: UartKind,
    addresses: Vec<Spanned<u32>>,
    receive_interrupt: Option<Line>,
    transmit_interrupt: Option<Line>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TimerTable {
    addresses: Vec<Spanned<u32>>,
    interrupt: Option<Line>,
    clock: Option<Frequency>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IgnoredTable {
    name: String,
    start: Spanned<u32>,
    size: Spanned<Size>,
    #[serde(default)]
    reads_as: u32,
}

/// The addresses that have been given out while a file is read.
struct Claims<'a> {
    source: Source<'a>,
    taken: Vec<(Range<u64>, String)>,
}

impl Claims<'_> {
    fn claim(
        &mut self,
        name: &str,
        start: &Spanned<u32>,
        size: u64,
    ) -> Result<Range<u64>, ModelError> {
        let first = u64::from(*start.get_ref());
        let range = first..first + size;
        let other = self.taken.iter().find(|(it, _)| it.start < range.end && range.start < it.end);
        let problem = match other {
            _ if range.end > ADDRESS_SPACE => "runs past the end of the address space".to_owned(),
            _ if self.taken.len() > MOST_PARTS => {
                format!("is one more than the {MOST_PARTS} allowed")
            }
            Some((it, other)) => format!("overlaps {other} ({:#x} to {:#x})", it.start, it.end - 1),
            None => {
                self.taken.push((range.clone(), name.to_owned()));
                return Ok(range);
            }
        };
        Err(self.source.error_at(start.span(), format_args!("{name} {problem}")))
    }

    fn region(&mut self, table: RegionTable, earlier: &[Region]) -> Result<Region, ModelError> {
        let source = self.source;
        let name = table.name.get_ref();
        let refuse =
            |problem: &str| source.error_at(table.name.span(), format_args!("{name} {problem}"));
        if earlier.iter().any(|region| region.name == *name) {
            return Err(refuse("is the name of an earlier region"));
        }
        let original = table.alias_of.as_ref().map(|it| find(source, earlier, it)).transpose()?;
        let whole = original.map(|it| it.zone.range.end - it.zone.range.start);
        let size = table.size.as_ref().map(|size| bytes(source, size)).transpose()?;
        let size = size.or(whole).ok_or_else(|| refuse("needs a size"))?;
        let range = self.claim(name, &table.start, size)?;
        if let Some(original) = original {
            if Some(size) > whole {
                return Err(refuse("is larger than the region that it is an alias of"));
            }
            if !(range.start | size | original.zone.range.start).is_multiple_of(PAGE_SIZE) {
                return Err(refuse(
                    "is an alias, so its size and both starts must be multiples of 4KiB",
                ));
            }
        }
        // An alias is like its original wherever it does not say otherwise.
        let like = original.map(|it| &it.zone);
        let wait_states = table.wait_states.map(Bounded::get).or(like.map(|it| it.wait_states));
        let zone = Zone {
            range,
            wait_states: wait_states.unwrap_or(0),
            cached: table.cached.unwrap_or(like.is_some_and(|it| it.cached)),
            tcm: table.tcm.unwrap_or(like.is_some_and(|it| it.tcm)),
        };
        let is_rom = table.kind.map(|kind| kind == RegionKind::Rom);
        Ok(Region {
            name: name.clone(),
            zone,
            is_rom: is_rom.unwrap_or(original.is_some_and(|it| it.is_rom)),
            original: original.map(|it| it.original.unwrap_or(it.zone.range.start)),
        })
    }
}

fn bytes(source: Source<'_>, size: &Spanned<Size>) -> Result<u64, ModelError> {
    let bytes = Some(size.get_ref().bytes()).filter(|&bytes| bytes <= ADDRESS_SPACE);
    bytes.ok_or_else(|| {
        source.error_at(size.span(), "the size is more than the 4 GiB address space")
    })
}

fn find<'a>(
    source: Source<'_>,
    regions: &'a [Region],
    name: &Spanned<String>,
) -> Result<&'a Region, ModelError> {
    regions.iter().find(|region| region.name == *name.get_ref()).ok_or_else(|| {
        source
            .error_at(name.span(), format_args!("no region {:?} has been defined", name.get_ref()))
    })
}

impl Board {
    /// Reads a board file.
    pub fn parse(source: Source<'_>) -> Result<Self, ModelError> {
        let file: BoardFile = source.parse()?;
        let mut claims = Claims { source, taken: vec![(PPB, "the core's registers".to_owned())] };
        let mut regions = Vec::new();
        for table in file.region {
            regions.push(claims.region(table, &regions)?);
        }

        let interrupts = file.interrupts.map_or(32, Bounded::get);
        let line = |line: Option<Line>| match line {
            Some(line) if *line.get_ref() >= interrupts => {
                Err(source.error_at(line.span(), format_args!("there are {interrupts} interrupts")))
            }
            line => Ok(line.map(Spanned::into_inner)),
        };
        let (mut devices, mut uart, mut timers) = (Vec::new(), None, Vec::new());
        if let Some(table) = file.uart {
            for address in &table.addresses {
                devices.push((claims.claim("the UART", address, DEVICE_SIZE)?, Target::Uart));
            }
            let interrupts = [line(table.receive_interrupt)?, line(table.transmit_interrupt)?];
            uart = Some(UartWiring { kind: table.kind, interrupts });
        }
        for table in file.timer.into_iter().filter(|table| !table.addresses.is_empty()) {
            for address in &table.addresses {
                let range = claims.claim("a timer", address, DEVICE_SIZE)?;
                devices.push((range, Target::Timer(timers.len())));
            }
            let hertz = table.clock.map(Frequency::hertz);
            timers.push(TimerWiring { interrupt: line(table.interrupt)?, hertz });
        }
        for table in file.ignored {
            let range = claims.claim(&table.name, &table.start, bytes(source, &table.size)?)?;
            devices.push((range, Target::Ignored(table.reads_as)));
        }

        let vector_table = file.vector_table.as_ref().map_or(0, |it| *it.get_ref());
        let holds_table = |Region { zone, .. }: &Region| {
            zone.range.contains(&vector_table.into())
                && zone.range.end - u64::from(vector_table) >= 8
        };
        if !vector_table.is_multiple_of(128) || !regions.iter().any(holds_table) {
            let span = file.vector_table.map_or(0..0, |it| it.span());
            let message =
                format!("vector_table, {vector_table:#x}, must be a multiple of 128 in a region");
            return Err(source.error_at(span, message));
        }
        let ram = regions.iter().rev().filter(|region| !region.is_rom);
        let heap = match &file.heap {
            Some(name) => Some(find(source, &regions, name)?),
            None => ram.max_by_key(|region| region.zone.range.end - region.zone.range.start),
        };
        Ok(Self {
            name: file.name,
            heap: heap.map_or(0..0, |region| region.zone.range.clone()),
            regions,
            devices,
            vector_table,
            interrupts,
            priority_bits: file.priority_bits.map_or(8, Bounded::get),
            mpu_regions: file.mpu_regions.map_or(8, Bounded::get),
            systick_hertz: file.systick_clock.map(Frequency::hertz),
            uart,
            timers,
        })
    }
}
