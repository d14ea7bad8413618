//! What timing keeps of a block: its micro-ops, the layout of its signature, and its charges.

use std::sync::Arc;

use super::backlog::{Retired, prefetch};
use super::event::{Data, Events, Fill, branch};
use super::path::{self, Path, Site};
use super::pipeline::Pipeline;
use super::profile::{Cause, Flow, Ledger, Profile};
use super::{Front, Role, Uop};
use crate::exec::Cpu;

/// What an instruction reports to the front.
#[derive(Clone, Copy)]
pub(crate) enum EventKind {
    Data,
    Branch,
    Condition,
    Work,
}

impl EventKind {
    fn bits(self, data_bits: u8) -> u8 {
        match self {
            Self::Data => data_bits,
            Self::Work => Data::BITS,
            Self::Branch | Self::Condition => branch::BITS,
        }
    }

    fn is_for(self, role: Role) -> bool {
        match self {
            Self::Data => role.is_access(),
            Self::Branch => role == Role::Branch,
            Self::Condition => role == Role::Condition,
            Self::Work => role == Role::Iterate,
        }
    }
}

/// A block in the making. It hands out sites, which a run without timing needs too.
pub(crate) struct BlockCosts {
    number: u32,
    timed: bool,
    addresses: Vec<u64>,
    uops: Vec<Uop>,
    /// Where the micro-ops of the latest instruction start.
    first: usize,
    /// Whether that instruction has a fetch event.
    starts_line: bool,
    tag: u32,
    /// How many bits of the signature are given out.
    bits: u8,
    data_bits: u8,
    /// The most that one instruction takes.
    most_bits: u8,
    ways: Vec<Way>,
}

impl BlockCosts {
    pub fn new<C: Cpu>(number: u32, timed: bool) -> Self {
        // The worst is a conditional load of the PC, and a packet can have two of each part.
        let data_bits = C::Front::DATA_BITS;
        let most_bits = Fill::BITS + (data_bits + 2 * branch::BITS) * C::MOST_MEMBERS.min(2) as u8;
        let (addresses, uops) = (Vec::with_capacity(32), Vec::new());
        Self {
            number,
            timed,
            addresses,
            uops,
            first: 0,
            starts_line: false,
            tag: 0,
            bits: 0,
            data_bits,
            most_bits,
            ways: Vec::new(),
        }
    }

    pub fn is_timed(&self) -> bool {
        self.timed
    }

    /// Whether the signature can hold any further instruction's events.
    pub fn has_room(&self) -> bool {
        self.bits + self.most_bits <= 64
    }

    /// Starts an instruction. Gives a site if the block must report a fetch before it. The first
    /// fetch is reported by whoever enters the block, in the signature's lowest bits. With timing,
    /// code is fetched in pieces of `line` bytes.
    pub fn begin(&mut self, address: u64, next: u64, line: Option<u64>) -> Option<Site> {
        let previous = self.addresses.last().copied();
        self.addresses.push(address);
        self.tag = path::tag(next);
        let line = line?;
        self.starts_line = previous.is_none_or(|previous| (previous ^ address) >= line);
        let shift =
            self.starts_line.then(|| self.allot(Fill::BITS)).filter(|_| previous.is_some())?;
        Some(self.site(self.addresses.len() - 1, false, shift))
    }

    /// Lets `add` append the instruction's micro-ops, if there is timing.
    pub fn add_uops(&mut self, add: impl FnOnce(&mut Vec<Uop>)) {
        if !self.is_timed() {
            return;
        }
        self.first = self.uops.len();
        add(&mut self.uops);
        if let [.., before, uop] = &mut self.uops[..=self.first]
            && before.offers == uop.accepts
        {
            *uop = uop.fused();
        }
        for uop in &mut self.uops[self.first..] {
            uop.index = (self.addresses.len() - 1) as u8;
            // Its own event would come next, and a fetch event is just before that.
            uop.shift = self.bits - Fill::BITS;
            uop.constant = if uop.is_ordinary() { 0 } else { Events::UNUSUAL };
        }
        if self.starts_line {
            self.uops[self.first].mask = Events::FETCH;
        }
    }

    /// Whether a micro-op of the instruction is waiting for such an event.
    pub fn awaits(&mut self, kind: EventKind) -> bool {
        self.uop_for(kind).is_some()
    }

    /// Gives an event of the instruction its place in the signature.
    pub fn event(&mut self, kind: EventKind) -> Site {
        let (taken, bits) = (matches!(kind, EventKind::Branch), kind.bits(self.data_bits));
        // The front reports accesses and branches whether or not a micro-op listens.
        let is_reported = taken || matches!(kind, EventKind::Data) || self.awaits(kind);
        let shift = if self.is_timed() && is_reported { self.allot(bits) } else { 0 };
        let mut site = self.site(self.addresses.len() - usize::from(!taken), taken, shift);
        if let Some(uop) = self.uop_for(kind) {
            site.tag = uop.bundled.tag(site.tag);
            // One with a fetch event is the instruction's first, and so is its own event.
            debug_assert!(uop.mask == 0 || uop.shift == shift - Fill::BITS);
            uop.shift = shift - Fill::BITS;
            uop.mask |= Events::own_bits(u8::MAX >> (8 - bits));
        }
        site
    }

    /// Gives a branch of the instruction its place in the signature.
    pub fn branch(&mut self, flow: Flow) -> Site {
        let site = self.event(EventKind::Branch);
        self.add_way(site.path, flow);
        site
    }

    fn add_way(&mut self, path: Path, flow: Flow) {
        if self.timed {
            self.ways.push(Way { path, flow, count: 0 });
        }
    }

    /// Marks the instruction as a jump to an address, which needs no prediction.
    pub fn always_taken(&mut self, target: u64) {
        self.add_way(self.end().path, Flow::To(target));
        if let Some(uop) = self.uop_for(EventKind::Branch) {
            uop.constant |= Events::own_bits(branch::TAKEN);
        }
    }

    /// The path up to the instruction.
    pub fn before(&self) -> Path {
        self.site(self.addresses.len() - 1, false, 0).path
    }

    /// The site of leaving after the instruction.
    pub fn end(&self) -> Site {
        self.site(self.addresses.len(), false, 0)
    }

    /// An instruction adds at most `slowest` cycles, unless the pipeline knows better.
    pub(super) fn finish(self, pipeline: &Pipeline, slowest: u64) -> TimedBlock {
        let (uops, addresses) = (self.uops.as_slice().into(), self.addresses.as_slice().into());
        let script = Script { uops, addresses };
        let ends = (0..=self.addresses.len()).map(|length| script.end_of(length) as u16);
        TimedBlock {
            most_cycles: pipeline
                .most_cycles(&self.uops)
                .unwrap_or(self.addresses.len() as u64 * slowest),
            exits: ends.map(|end| Exit { end, count: 0 }).collect(),
            script,
            ways: self.ways.as_slice().into(),
            ledger: Ledger::default(),
        }
    }

    fn uop_for(&mut self, kind: EventKind) -> Option<&mut Uop> {
        let mut uops = self.uops[self.first..].iter_mut();
        uops.find(|uop| kind.is_for(uop.role) && uop.mask & !Events::FETCH == 0)
    }

    fn allot(&mut self, bits: u8) -> u8 {
        self.bits += bits;
        self.bits - bits
    }

    fn site(&self, length: usize, taken: bool, shift: u8) -> Site {
        Site { path: Path::new(self.number, length, taken, shift), tag: self.tag }
    }
}

/// The paths of one length.
struct Exit {
    /// How many micro-ops they have.
    end: u16,
    /// How often they were recorded.
    count: u64,
}

/// A branch of a block.
#[derive(Clone, Copy)]
struct Way {
    /// The path that ends with it. That is not a taken one if the block goes on at the target.
    path: Path,
    flow: Flow,
    /// How often a taken one was recorded.
    count: u64,
}

/// A block's instructions. An excerpt may hold them after the block has gone.
#[derive(Clone)]
pub(super) struct Script {
    pub uops: Arc<[Uop]>,
    pub addresses: Arc<[u64]>,
}

impl Script {
    /// How many micro-ops the first `length` instructions have.
    pub fn end_of(&self, length: usize) -> usize {
        self.uops.partition_point(|uop| usize::from(uop.index) < length)
    }
}

#[repr(align(64))]
pub(super) struct TimedBlock {
    /// A bound on the cycles of any path.
    pub most_cycles: u64,
    pub script: Script,
    exits: Box<[Exit]>,
    ways: Box<[Way]>,
    /// Empty until something is recorded.
    ledger: Ledger,
}

impl TimedBlock {
    pub fn size(&self) -> usize {
        let each = size_of::<Exit>() + size_of::<u64>() * (1 + Ledger::ROWS);
        size_of_val(&self.script.uops[..])
            + size_of_val(&self.ways[..])
            + self.script.addresses.len() * each
    }

    /// Takes a path through the pipeline. Gives its cycles, which are charged in `ledger`.
    pub fn run(
        &self,
        pipeline: &mut Pipeline,
        path: Path,
        signature: u64,
        ledger: &mut Ledger,
    ) -> u64 {
        let uops = &self.script.uops[..usize::from(self.exits[path.len()].end)];
        pipeline.run(uops, path.with_exit(signature), ledger)
    }

    /// As [`Self::run`], with the block's own ledger.
    #[inline]
    pub fn run_and_record(&mut self, pipeline: &mut Pipeline, retired: Retired) -> u64 {
        let Retired { path, signature, target } = retired;
        // Only the end of a hardware loop has to be told its target.
        if let Some(Way { flow: Flow::To(known), .. }) = self.count(path, 1)
            && path.is_taken()
        {
            *known = target;
        }
        let uops = &self.script.uops[..usize::from(self.exits[path.len()].end)];
        pipeline.run(uops, path.with_exit(signature), &mut self.ledger)
    }

    /// Counts `times` more runs of a path. Gives the ledger for their charges.
    pub fn record(&mut self, path: Path, times: u64) -> &mut Ledger {
        self.count(path, times);
        &mut self.ledger
    }

    #[inline(always)]
    fn count(&mut self, path: Path, times: u64) -> Option<&mut Way> {
        if self.ledger.is_empty() {
            self.ledger.reset(self.script.addresses.len());
        }
        self.exits[path.len()].count += times;
        let way = self.ways.iter_mut().find(|way| way.path == path)?;
        way.count += times;
        Some(way)
    }

    #[inline(always)]
    pub fn prefetch_self(&self) {
        prefetch(Some(&self.script));
        prefetch(Some(&self.ledger));
    }

    /// Has the host fetch what [`Self::run_and_record`] will need.
    #[inline(always)]
    pub fn prefetch(&self, path: Path, signature: u64) {
        // A fixed number costs the host no misprediction, and it follows a longer stream by itself.
        (0..6).for_each(|n| prefetch(self.script.uops.get(n).or(self.script.uops.first())));
        prefetch(self.exits.get(path.len()));
        prefetch(self.ways.first());
        let missed = signature as u16 & Events::FETCH != 0;
        let rare = if missed { Cause::InstructionMiss } else { Cause::Issue };
        for cause in [Cause::Issue, Cause::Dependency, Cause::Pipe, rare] {
            prefetch(self.ledger.first_of(cause));
        }
    }

    /// The fetch event of the instruction after a path, as a block that starts there expects it.
    pub fn fetch_event_after(&self, path: Path, signature: u64) -> u64 {
        let next = self.script.uops.get(usize::from(self.exits[path.len()].end));
        next.map_or(0, |uop| (uop.events(signature).0 & Events::FETCH).into())
    }

    /// Moves what has been recorded into `profile`.
    pub fn pay_out(&mut self, profile: &mut Profile) {
        if self.ledger.is_empty() {
            return;
        }
        let ledger = std::mem::take(&mut self.ledger);
        profile.counters.overlapped += ledger.overlaps();
        let mut executions = 0;
        for index in (0..self.script.addresses.len()).rev() {
            executions += std::mem::take(&mut self.exits[index + 1].count);
            if executions == 0 {
                continue;
            }
            for way in self.ways.iter_mut().filter(|way| way.path.len() == index + 1) {
                let taken = std::mem::take(&mut way.count);
                let count = if way.path.is_taken() { taken } else { executions };
                if count > 0 {
                    let from = self.script.addresses[index];
                    *profile.flows.entry((from, way.flow)).or_default() += count;
                }
            }
            let uops = usize::from(self.exits[index].end)..usize::from(self.exits[index + 1].end);
            let tally = profile.instructions.entry(self.script.addresses[index]).or_default();
            for uop in &self.script.uops[uops] {
                profile.counters.count(uop, executions);
                tally.members += u64::from(uop.bundled.instructions) * executions;
            }
            tally.executions += executions;
            for cause in Cause::ALL {
                tally.cycles[cause as usize] += ledger.get(index, cause);
            }
        }
    }
}
