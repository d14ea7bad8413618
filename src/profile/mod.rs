//! Where a run's cycles went, by stack, function, line and instruction.

mod callgrind;
mod diagram;
mod directory;
mod folded;
mod page;
mod perfetto;
mod stacks;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use diagram::Diagram;
use directory::Directory;
use sim_core::calls::{CallTree, Spans, Spent, Track};
use sim_core::timing::{Excerpt, Tally};
use sim_host::linux::Image;
use sim_loader::Frame;
use stacks::Stacks;

use crate::Stats;
use crate::machine::{Places, Statement};
use crate::stats::{self, Causes};

/// A kind of file that a profile can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A page that needs no other file. It has lines of the source files that the debug data names.
    Html,
    /// For KCachegrind and `callgrind_annotate`.
    Callgrind,
    /// A line for each stack, for flame graphs.
    Folded,
    /// Calls, threads and interrupts over time, as Chrome's trace events.
    Perfetto,
}

impl Format {
    /// That of a file that ends in `.html`, `.callgrind`, `.folded` or `.json`.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "html" => Some(Self::Html),
            "callgrind" => Some(Self::Callgrind),
            "folded" => Some(Self::Folded),
            "json" => Some(Self::Perfetto),
            _ => None,
        }
    }
}

/// What a function cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// Its demangled name, or without a symbol its place, such as `libc.so.6+0x8a0c4`.
    pub name: String,
    /// The program or library that it is in. `None` for code that the guest generated.
    pub file: Option<String>,
    /// Its first address in the guest.
    pub address: u64,
    /// How often it was called, tail calls included.
    pub calls: u64,
    /// Its own instructions that retired.
    pub instructions: u64,
    /// Their cycles.
    pub cycles: u64,
    /// The same, by cause.
    pub causes: Causes,
    /// Its cycles with those of all that it called. A recursive call counts once.
    pub total_cycles: u64,
}

/// An instruction or a packet that has charges.
struct Charged {
    address: u64,
    tally: Tally,
    /// `None` if the code is no longer in memory.
    statement: Option<Statement>,
}

/// What the formats need of a function beyond its figures.
#[derive(Default)]
struct Body {
    /// By address.
    code: Vec<Charged>,
    calls: Vec<Call>,
    masked_bytes: u64,
}

/// The calls of one function from one place.
struct Call {
    site: u64,
    callee: usize,
    count: u64,
    total: Spent,
}

/// A call, or without a function a turn on the core, in cycles from the first.
struct Slice {
    track: Track,
    function: Option<usize>,
    start: u64,
    end: u64,
}

/// What a machine has kept of its run.
pub(crate) struct Recording<'a> {
    pub stats: Stats,
    pub charges: sim_core::timing::Profile,
    /// The code that has charges, by address.
    pub statements: Vec<Statement>,
    pub images: Vec<Image>,
    /// Where functions start and end.
    pub borders: BTreeSet<u64>,
    pub tree: CallTree,
    pub spans: Spans,
    pub samples: &'a [Excerpt],
    /// Debug data can name any file of the host, which an isolated guest must not get into a page.
    pub reads_sources: bool,
    /// The address to show for one of the tree, the spans or the samples.
    pub shown: &'a dyn Fn(u64) -> u64,
}

/// Where the cycles of a run went. [`Machine::profile`](crate::Machine::profile) gives it.
pub struct Profile {
    title: String,
    stats: Stats,
    images: Vec<Image>,
    /// All else knows a function by its place in this.
    functions: Vec<Function>,
    bodies: Vec<Body>,
    stacks: Stacks,
    /// In the order in which they ended.
    slices: Vec<Slice>,
    /// Slices of fewer cycles were left out.
    shortest_slice: u64,
    /// One for each loop of the figures.
    diagrams: Vec<Diagram>,
    reads_sources: bool,
}

impl Profile {
    pub(crate) fn new(title: String, recording: Recording<'_>) -> Self {
        let Recording { stats, charges, images, borders, tree, spans, samples, shown, .. } =
            recording;
        let mut directory = Directory::new(&images, &borders);
        let mut tallies: Vec<_> = charges.instructions.into_iter().collect();
        tallies.sort_unstable_by_key(|&(address, _)| address);
        let mut statements = recording.statements.into_iter().peekable();
        for (address, tally) in tallies {
            let statement = statements.next_if(|it| it.costed.address == address);
            directory.body_at(address).code.push(Charged { address, tally, statement });
        }

        let stacks = Stacks::new(&tree.nodes, |address| directory.number(shown(address)));
        for node in tree.nodes.iter().filter(|node| node.masked_bytes > 0) {
            directory.body_at(shown(node.function)).masked_bytes += node.masked_bytes;
        }
        for edge in tree.edges.iter().filter(|it| it.calls > 0 || it.total != Spent::default()) {
            let (site, callee) = (shown(edge.site), directory.number(shown(edge.function)));
            // A call that began before the figures did is one all the same.
            let call = Call { site, callee, count: edge.calls.max(1), total: edge.total };
            directory.body_at(site).calls.push(call);
        }
        let first = spans.all.iter().map(|span| span.start).min().unwrap_or(0);
        let slices = spans.all.iter().map(|span| Slice {
            track: span.track,
            function: span.function.map(|address| directory.number(shown(address))),
            start: span.start - first,
            end: span.end - first,
        });
        let slices = slices.collect();
        let diagrams = stats
            .loops
            .iter()
            .map(|hot| Diagram::new(hot, directory.number(hot.head.address), samples, shown));
        let diagrams = diagrams.collect();

        let (functions, bodies) = directory.finish();
        let shortest_slice = spans.shortest;
        let mut profile = Self {
            title,
            stats,
            images,
            functions,
            bodies,
            stacks,
            slices,
            shortest_slice,
            reads_sources: recording.reads_sources,
            diagrams,
        };
        profile.add_up();
        profile
    }

    /// Writes it in many small pieces, so a file should have a buffer.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        match format {
            Format::Html => page::write(self, &mut out),
            Format::Callgrind => callgrind::write(self, &mut out),
            Format::Folded => folded::write(self, &mut out),
            Format::Perfetto => perfetto::write(self, &mut out),
        }
    }

    /// Fills in the figures of the functions.
    fn add_up(&mut self) {
        for (number, total) in self.stacks.totals(self.functions.len()).into_iter().enumerate() {
            let mut sum = Tally::default();
            self.bodies[number].code.iter().for_each(|charged| sum += &charged.tally);
            let instructions = self.instructions(&sum);
            let function = &mut self.functions[number];
            (function.instructions, function.cycles) = (instructions, sum.total());
            (function.causes, function.total_cycles) = (stats::causes(&sum), total);
        }
        for call in self.bodies.iter().flat_map(|body| &body.calls) {
            self.functions[call.callee].calls += call.count;
        }
    }

    fn instructions(&self, tally: &Tally) -> u64 {
        if self.stats.packets.is_some() { tally.members } else { tally.executions }
    }

    /// See [`sim_loader::Elf::frames`].
    fn frames(&self, address: u64) -> Vec<Frame> {
        let place = Places::new(&self.images).find(address);
        place.map(|place| place.image.elf.frames(place.linked)).unwrap_or_default()
    }
}
