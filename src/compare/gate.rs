//! `--fail-above`: how much slower a side may be than the first.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// In whole parts of this, a change of exactly the threshold is not lost to rounding.
const PARTS_PER_PERCENT: u64 = 1_000_000;

/// The growth in cycles that is allowed. It parses from such as `2%` and `0.5%`, and is serialised
/// as a number of percent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threshold(u64);

impl Threshold {
    /// The same in percent.
    pub fn percent(self) -> f64 {
        self.0 as f64 / PARTS_PER_PERCENT as f64
    }

    /// Whether going from `old` cycles to `new` is growth by more than this.
    pub fn is_exceeded(self, old: u64, new: u64) -> bool {
        let growth = u128::from(new.saturating_sub(old));
        growth * u128::from(100 * PARTS_PER_PERCENT) > u128::from(old) * u128::from(self.0)
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Without its sign, 0.02 could be meant as a fraction.
        let number = text.trim().strip_suffix('%').or((text == "0").then_some(text));
        let percent = number.and_then(|number| number.trim().parse::<f64>().ok());
        let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
        let parts = percent.ok_or("write a percentage like 2% or 0.5%")? * PARTS_PER_PERCENT as f64;
        Ok(Self(parts.round() as u64))
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.percent())
    }
}

impl Serialize for Threshold {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.percent())
    }
}

/// What a gate makes of a comparison. The worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No side has more cycles than is allowed.
    Passed,
    /// One has.
    Regressed,
    /// There are [doubts](super::Comparison::doubts), so the cycles prove nothing.
    Refused,
}

/// A threshold, and how a comparison fared against it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gate {
    /// What was allowed.
    pub fail_above_percent: Threshold,
    /// The outcome.
    pub verdict: Verdict,
    /// The outcome as a sentence.
    pub message: String,
}
