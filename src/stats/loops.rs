//! The figures of a hot loop.

use serde::Serialize;

use super::Causes;

/// A hot loop, without the loops inside it and the functions that it calls.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Loop {
    /// The demangled name of the function that it is in.
    pub function: Option<String>,
    /// The instruction that each pass starts with.
    pub head: Spot,
    /// How often that ran.
    pub passes: u64,
    /// How often the loop was entered.
    pub entries: u64,
    /// Cycles.
    pub cycles: u64,
    /// The same, by cause.
    pub causes: Causes,
    /// The mean cycles of a pass.
    pub cycles_per_pass: f64,
    /// The mean instructions of a pass.
    pub instructions_per_pass: f64,
    /// The cycles that a pass would take if each resource were the only limit, the most first.
    pub bounds: Vec<Bound>,
    /// What limits the loop, as a sentence.
    pub limit: String,
    /// Where its cycles are lost, the most first.
    pub findings: Vec<Finding>,
    /// The addresses of its instructions or packets, in order.
    #[serde(skip)]
    pub addresses: Vec<u64>,
}

/// An instruction or a packet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Spot {
    /// Its address in the guest.
    pub address: u64,
    /// Its disassembly.
    pub text: String,
    /// Such as `kernel.s:41`, or without a source line `dot+0x14`.
    pub place: String,
}

/// What one resource allows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bound {
    /// `front_end`, `pipe`, `chain`, `memory`, `mispredictions` or `serialising`.
    pub resource: &'static str,
    /// Which it is, in words.
    pub name: String,
    /// The cycles of a pass that it takes.
    pub cycles: f64,
    /// Those that take it. A chain's are in its order.
    pub instructions: Vec<Spot>,
}

/// Cycles that one instruction loses to one cause.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of a field of [`Causes`].
    pub cause: &'static str,
    /// The instruction that they are charged to.
    pub at: Spot,
    /// The one that it waits for, if there is one.
    pub other: Option<Spot>,
    /// How many they are in a pass.
    pub cycles: f64,
    /// All that as a sentence, with what would help.
    pub text: String,
}

/// A mean as the sentences have it: `12`, `2.5` or `0.25`.
pub(crate) fn rounded(number: f64) -> String {
    let scale = if number < 1.0 {
        100.0
    } else if number < 100.0 {
        10.0
    } else {
        1.0
    };
    ((number * scale).round() / scale).to_string()
}
