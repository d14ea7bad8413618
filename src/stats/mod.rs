//! The figures of a run. Serialised, they are the JSON of `--stats-json`.

mod collect;
mod loops;

pub(crate) use collect::{Run, causes};
pub(crate) use loops::rounded;
pub use loops::{Bound, Finding, Loop, Spot};
use serde::Serialize;
use sim_core::timing::Cause;

/// The version of the JSON format.
pub const SCHEMA: u32 = 1;

/// The figures of a run, or of the calls of chosen functions in it.
///
/// Two runs of one program on one input give the same, apart from [`Self::host`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// [`SCHEMA`].
    pub schema: u32,
    /// The name of the CPU.
    pub cpu: String,
    /// The CPU whose timing it has, if it has none of its own.
    pub timed_as: Option<String>,
    /// One line that says that no measurement vouches for the cycles, if there are any and none does.
    pub caveat: Option<String>,
    /// Instructions that retired. Hexagon's constant extenders and loop ends are none.
    pub instructions: u64,
    /// Packets that retired, on Hexagon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<u64>,
    /// Cycles, if there was timing.
    pub cycles: Option<u64>,
    /// How the run ended.
    pub stop: Ending,
    /// Instructions per cycle, if there were cycles.
    pub ipc: Option<f64>,
    /// Instructions per packet, if there were packets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions_per_packet: Option<f64>,
    /// On Hexagon, whether it was timed as if the other threads were all running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy_threads: Option<bool>,
    /// The clock rate.
    pub clock_hz: u64,
    /// The cycles at that rate, if there was timing.
    pub simulated_seconds: Option<f64>,
    /// Simulated time in which the whole program slept, or its children ran. That takes no cycles.
    pub sleep_seconds: f64,
    /// Where the cycles went, if there was timing. These add up to [`Self::cycles`].
    pub causes: Option<Causes>,
    /// What the caches saw, if there was timing.
    pub caches: Option<Caches>,
    /// What the predictor saw, if there was timing.
    pub branches: Option<Branches>,
    /// How well the vector unit was used, if there was timing and instructions ran in beats.
    pub vector: Option<Vector>,
    /// The packets that used each of the slots 0 to 3, if packets were timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<[u64; 4]>,
    /// How well HVX was used, if there was timing and it was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hvx: Option<Hvx>,
    /// Each function's own cost, the highest first. These add up too. Empty without timing.
    pub functions: Vec<Function>,
    /// The loops that took the most cycles, the highest first. Empty without timing.
    pub loops: Vec<Loop>,
    /// Which calls and regions the figures are for, if not the whole run.
    pub scope: Option<Scope>,
    /// The call that the figures are for, if the machine made one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
    /// What each thread ran in the whole run, if there was more than one. They shared one core.
    pub threads: Vec<Thread>,
    /// How many child processes were started, by any process. No figure includes them.
    pub child_processes: u64,
    /// What varies between runs.
    pub host: Host,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ending {
    /// `exit`, `fault`, `limit` or `interrupted`.
    pub reason: &'static str,
    /// The exit status.
    pub code: u8,
    /// What happened, for a fault or a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The address of the instruction that faulted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pc: Option<u64>,
}

/// Cycles by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Causes {
    /// Instructions were issuing as fast as the core's width and its taken branches allow.
    pub issue: u64,
    /// An instruction waited for the result of another.
    pub dependency: u64,
    /// An instruction waited for a busy pipe.
    pub pipe: u64,
    /// The core recovered from a mispredicted branch.
    pub mispredict: u64,
    /// Code came from beyond the first-level cache.
    pub instruction_miss: u64,
    /// Data came from beyond the first-level cache.
    pub data_miss: u64,
    /// A load waited for an earlier store to the same bytes.
    pub store_forwarding: u64,
    /// An access was split in two at an alignment boundary.
    pub unaligned: u64,
    /// A barrier or a system call drained the pipeline.
    pub barrier: u64,
    /// The core entered or left an exception handler.
    pub exception: u64,
    /// Fetching lost time to a branch that was not mispredicted.
    pub taken_branch: u64,
    /// Code or data came from slow memory that no cache serves.
    pub wait_state: u64,
    /// Accesses waited for each other at a bank of memory.
    pub bank_conflict: u64,
    /// A packet waited for a vector that it reads in an early stage.
    pub early_read: u64,
}

impl Causes {
    /// Each cause's field and its words, in the order of the fields.
    pub(crate) const NAMES: [(&'static str, &'static str); Cause::COUNT] = [
        ("issue", "issuing instructions"),
        ("dependency", "waiting for results"),
        ("pipe", "waiting for a pipe"),
        ("mispredict", "mispredicted branches"),
        ("instruction_miss", "instruction cache misses"),
        ("data_miss", "data cache misses"),
        ("store_forwarding", "store forwarding"),
        ("unaligned", "unaligned accesses"),
        ("barrier", "barriers and system calls"),
        ("exception", "exception entry and return"),
        ("taken_branch", "taken branches"),
        ("wait_state", "wait states"),
        ("bank_conflict", "bank conflicts"),
        ("early_read", "early reads of vectors"),
    ];

    /// The cycles of each, in the order of [`Self::NAMES`].
    pub(crate) fn cycles(&self) -> [u64; Cause::COUNT] {
        [
            self.issue,
            self.dependency,
            self.pipe,
            self.mispredict,
            self.instruction_miss,
            self.data_miss,
            self.store_forwarding,
            self.unaligned,
            self.barrier,
            self.exception,
            self.taken_branch,
            self.wait_state,
            self.bank_conflict,
            self.early_read,
        ]
    }

    /// Each cause in words, with its cycles.
    pub fn described(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        Self::NAMES.map(|(_, words)| words).into_iter().zip(self.cycles())
    }
}

/// What the caches saw. One that the core lacks is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Caches {
    /// The first-level instruction cache. Each instruction or packet counts as an access.
    pub l1i: Option<Cache>,
    /// The first-level data cache. Each load, store or prefetch instruction counts as an access,
    /// but on Hexagon no store or vector.
    pub l1d: Option<Cache>,
    /// The second-level cache. Each first-level miss is an access, and on Hexagon each store and
    /// vector.
    pub l2: Option<Cache>,
    /// First-level misses that a prefetcher had foreseen, so that they cost only bandwidth.
    pub prefetched_lines: u64,
    /// Lines that were in no cache.
    pub memory_lines: u64,
}

/// What one cache saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cache {
    /// Accesses.
    pub accesses: u64,
    /// Lines that it had to fetch.
    pub misses: u64,
}

/// What the branch predictor saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Branches {
    /// Branches of every kind, taken or not.
    pub executed: u64,
    /// Those that were mispredicted.
    pub mispredicted: u64,
    /// Whether the core has a predictor.
    pub has_predictor: bool,
}

/// How well a vector unit that runs in beats was used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Vector {
    /// Instructions that ran in beats.
    pub instructions: u64,
    /// The share of lanes that predication left active, by their bytes, from 0 to 1. It is of the
    /// instructions that can be predicated.
    pub active_lanes: f64,
    /// The share of beats that ran beside those of another instruction, from 0 to 1.
    pub overlapped_beats: f64,
}

/// How often packets took each resource of HVX. A packet has two multipliers, and one of each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hvx {
    /// Packets with an HVX instruction.
    pub packets: u64,
    /// The load port.
    pub load: u64,
    /// The store port.
    pub store: u64,
    /// The shifter, by instructions that need it.
    pub shift: u64,
    /// The permute network, by instructions that need it.
    pub permute: u64,
    /// The multipliers, by instructions that need one or both.
    pub multiply: u64,
    /// Any of the shifter, the permute network and the multipliers, by instructions that take
    /// whichever is left.
    pub any: u64,
}

/// The cost of one function's own instructions, without those that it calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Function {
    /// Its demangled name. `None` stands for all of a file's code that has no symbol.
    pub name: Option<String>,
    /// The program or library that it is in. `None` for code that the guest generated.
    pub file: Option<String>,
    /// Instructions that retired.
    pub instructions: u64,
    /// Packets that retired, on Hexagon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<u64>,
    /// Cycles.
    pub cycles: u64,
    /// The same, by cause.
    pub causes: Causes,
}

/// One thread's turns on the core.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Thread {
    /// Its id, as `gettid` gives it.
    pub id: u32,
    /// Its name, which is the program's unless it has set another.
    pub name: String,
    /// Instructions that retired.
    pub instructions: u64,
    /// Cycles, if there was timing.
    pub cycles: Option<u64>,
}

/// The calls and regions that figures were kept for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Scope {
    /// The names of the functions.
    pub functions: Vec<String>,
    /// How often they were called, other than from within such a call.
    pub calls: u64,
    /// The regions, whether or not they ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// The instructions of the whole run.
    pub total_instructions: u64,
    /// The cycles of the whole run, if there was timing.
    pub total_cycles: Option<u64>,
}

/// What ran between a region's markers, with what it called and the regions inside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// The name that its markers have.
    pub name: String,
    /// How often it began, other than from within itself.
    pub entries: u64,
    /// Instructions that retired.
    pub instructions: u64,
    /// Cycles, if there was timing.
    pub cycles: Option<u64>,
}

/// A [`Call`](crate::Call) that has been made.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The name of the function.
    pub function: String,
    /// How many calls came before it.
    pub warm_ups: u32,
    /// How many calls, back to back, the figures are of.
    pub repeats: u32,
    /// Its result, if it returned.
    pub returned: Option<Returned>,
    /// The routines of `sim`'s own that ran, as the files did not have them.
    pub built_ins: Vec<String>,
}

/// Such as `one warm call of f`.
impl std::fmt::Display for Call {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&describe_calls(&self.function, self.warm_ups, self.repeats))
    }
}

pub(crate) fn describe_calls(function: &str, warm_ups: u32, repeats: u32) -> String {
    match (warm_ups, repeats) {
        (0, ..2) => format!("one cold call of {function}"),
        (_, ..2) => format!("one warm call of {function}"),
        (0, _) => format!("{repeats} calls of {function}, the first cold"),
        _ => format!("{repeats} warm calls of {function}"),
    }
}

/// A function's result, read as each type that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Returned {
    /// As a pointer or a `size_t`.
    pub word: u64,
    /// The width of those.
    pub word_bits: u32,
    /// As an `int32_t`.
    pub int32: i32,
    /// As an `int64_t`.
    pub int64: i64,
    /// As a `float`.
    pub float: f32,
    /// As a `double`.
    pub double: f64,
}

/// How the simulation itself went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Host {
    /// Wall-clock time.
    pub seconds: f64,
    /// Millions of guest instructions in a second of it.
    pub mips: f64,
}
