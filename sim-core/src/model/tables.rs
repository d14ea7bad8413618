//! The tables of a model file that several kinds of core have.

use serde::Deserialize;
use toml::Spanned;

use super::rules::Opcodes;
use super::{Bounded, Count, Cycles, Latency, PowerOfTwo, Size, Ways};

/// How a core issues.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum PipelineKind {
    /// In program order.
    InOrder,
    /// It issues whatever is ready.
    OutOfOrder,
    /// In program order, and any stall holds everything behind it.
    Microcontroller,
    /// A whole packet at a time, in the turns of one of its threads.
    Vliw,
}

/// Names of pipes or of groups of them.
pub type PipeNames = Spanned<Vec<String>>;

/// The `[pipeline]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    /// How it issues.
    pub kind: Spanned<PipelineKind>,
    /// Instructions dispatched in a cycle.
    pub width: Option<Count>,
    /// Micro-ops dispatched in a cycle.
    pub uop_width: Option<Count>,
    /// Whether an instruction's micro-ops can be dispatched in several cycles.
    #[serde(default)]
    pub spread_uops: bool,
    /// Instructions in the reorder buffer of an out-of-order core.
    pub window: Option<Bounded<1, 1000>>,
    /// Cycles that a mispredicted branch loses.
    pub mispredict_penalty: Cycles,
    /// The fewest cycles from one taken branch to the next.
    pub taken_branch_cycles: Option<Bounded<1, 255>>,
    /// The pipes that access memory.
    pub memory_pipes: Option<PipeNames>,
    /// The pipes that update a base register.
    pub address_pipes: Option<PipeNames>,
    /// The issue queues of an out-of-order core, or those of an in-order one's decoupled units.
    #[serde(default)]
    pub queues: Vec<PipeLimit>,
    /// How many micro-ops for certain pipes can be dispatched in a cycle. Each counts against the
    /// first limit that has all its pipes.
    #[serde(default)]
    pub dispatch: Vec<PipeLimit>,
}

/// A VLIW core has none of these keys, since its decoder says what goes in a packet.
impl Pipeline {
    /// Instructions and micro-ops dispatched in a cycle.
    pub(crate) fn widths(&self) -> [u32; 2] {
        [self.width, self.uop_width].map(|width| width.map_or(1, Count::get))
    }

    pub(crate) fn taken_branch_interval(&self) -> u64 {
        self.taken_branch_cycles.map_or(1, Bounded::get).into()
    }
}

/// A limit on the micro-ops that can use only the given pipes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipeLimit {
    /// The pipes.
    pub pipes: PipeNames,
    /// Of an out-of-order core's queue: the pipes of a second one of the same size. A micro-op that
    /// can use both goes to the emptier, and then to one of its pipes.
    pub twin: Option<PipeNames>,
    /// Of the same: the cycles for which a micro-op keeps its place after its issue.
    pub hold: Option<Bounded<0, 32>>,
    /// The most micro-ops.
    pub uops: Count,
}

/// The `[predictor]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Predictor {
    /// Entries in each table of directions.
    pub entries: PowerOfTwo<16, 65536>,
    /// How many taken branches the history holds. A VLIW core's is bimodal, and has none.
    pub history: Option<Bounded<1, 64>>,
    /// Entries in the return stack.
    pub return_stack: Bounded<1, 64>,
}

/// The `[l1i]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstructionCache {
    /// Its capacity.
    pub size: Spanned<Size>,
    /// Its associativity.
    pub ways: Ways,
}

/// The `[l1d]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataCache {
    /// Its capacity.
    pub size: Spanned<Size>,
    /// Its associativity.
    pub ways: Ways,
    /// Load to use for a hit. The rules give each load's own; the other levels count from this.
    pub latency: Option<Latency>,
}

/// The `[l2]` and `[l3]` tables.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OuterCache {
    /// Its capacity.
    pub size: Spanned<Size>,
    /// Its associativity.
    pub ways: Ways,
    /// Load to use for a hit in it.
    pub latency: Latency,
    /// What it can deliver to the core.
    pub bytes_per_cycle: Bounded<1, 256>,
}

/// The `[memory]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// Bytes in a cache line.
    pub line: PowerOfTwo<64, 256>,
    /// Load to use from main memory.
    pub latency: Latency,
    /// What main memory can deliver to the core.
    pub bytes_per_cycle: Bounded<1, 256>,
    /// First-level misses that can be under way.
    pub miss_buffers: Bounded<1, 64>,
    /// Lines that the prefetcher keeps under way. Zero turns it off.
    pub prefetch_depth: Bounded<0, 64>,
    /// How many stores back a load can depend on.
    pub store_buffer: Bounded<1, 32>,
    /// Cycles from a store's end until a load of its bytes can start.
    pub forward_delay: Cycles,
    /// The same when the store has only some of the load's bytes.
    pub partial_forward_delay: Cycles,
    /// A load that straddles a multiple of this takes its pipe again.
    pub load_boundary: PowerOfTwo<1, 64>,
    /// The same for a store.
    pub store_boundary: PowerOfTwo<1, 64>,
    /// Cycles that straddling adds to a load's latency.
    pub split_delay: Cycles,
}

/// A `[[fusion]]` table. The second instruction must read the first one's result.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fusion {
    /// The opcodes that can come first.
    pub first: Spanned<Opcodes>,
    /// The opcodes that can come second.
    pub second: Spanned<Opcodes>,
    /// Where this is documented or measured.
    pub source: Option<String>,
}
