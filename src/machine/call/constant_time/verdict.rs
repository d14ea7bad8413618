//! What a check finds.

use std::fmt;

/// The result of a [`Check`](super::Check). It displays as a report of a few lines.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// No run differed.
    Same {
        /// How many there were.
        runs: u32,
        /// The instructions in each.
        instructions: u64,
    },
    /// One did.
    Leak(Box<Leak>),
    /// The observer asked to stop.
    Interrupted,
}

impl Verdict {
    /// The status that `sim call` exits with.
    pub fn status(&self) -> u8 {
        match self {
            Self::Same { .. } => 0,
            Self::Leak(_) => 1,
            Self::Interrupted => crate::Stop::Interrupted.status(),
        }
    }
}

/// The earliest instruction at which any run differs from that of the given arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Leak {
    /// How it differs.
    pub difference: Difference,
    /// The address of the instruction, or on Hexagon of the packet.
    pub address: u64,
    /// The instruction, disassembled, if it could be fetched.
    pub instruction: Option<String>,
    /// Its function and source line, as far as they are known.
    pub place: Option<String>,
    /// How many instructions of the call came before it.
    pub instructions: u64,
    /// The run of the given arguments, and one that differs.
    pub witnesses: [Witness; 2],
}

/// What depends on a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// The instruction that comes next.
    Branch,
    /// The bytes that are loaded, stored or prefetched.
    Address,
    /// The operands of an instruction whose time depends on them.
    Operands,
    /// Whether an instruction of an IT block is skipped, where that changes its cost.
    Condition,
    /// Whether the run faults or stops.
    Ending,
    /// The cycles of an instruction, for none of those reasons.
    Cycles,
}

/// One of two runs that differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// Its number, from 1.
    pub run: u32,
    /// How its secrets were chosen.
    pub case: Case,
    /// Each secret in words. A long one is cut short.
    pub secrets: Vec<String>,
    /// What the instruction did in it, in words.
    pub action: String,
}

/// How the secrets of a run are chosen. A buffer is taken for a little-endian number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// As they were given.
    Given,
    /// At random.
    Random,
    /// One is a copy of another argument. Both count from 1.
    Equal {
        /// The copy.
        secret: usize,
        /// The original.
        other: usize,
    },
    /// Every bit is clear.
    Zeros,
    /// Every bit is set.
    Ones,
    /// Only the lowest bit is set.
    One,
    /// As they were given, but for the highest bit.
    TopBit,
    /// At random, up to a random bit.
    Short,
    /// Each 32-bit word is all zeros, all ones or random, which draws out carries.
    Extremes,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Given => "as given",
            Self::Random => "random",
            Self::Equal { secret, other } => {
                return write!(f, "argument {secret} equal to argument {other}");
            }
            Self::Zeros => "all zeros",
            Self::Ones => "all ones",
            Self::One => "the number 1",
            Self::TopBit => "as given, with the top bit flipped",
            Self::Short => "random, with leading zeros",
            Self::Extremes => "random, with words of zeros and of ones",
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Branch => "a branch depends on the secret",
            Self::Address => "an address depends on the secret",
            Self::Operands => "a variable-latency instruction has secret operands",
            Self::Condition => "the secret decides whether a slow instruction is skipped",
            Self::Ending => "the secret decides whether the call fails",
            Self::Cycles => "the cycles of an instruction depend on the secret",
        })
    }
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not constant-time: {}\n  at {:#x}", self.difference, self.address)?;
        if let Some(instruction) = &self.instruction {
            write!(f, ": {instruction}")?;
        }
        if let Some(place) = &self.place {
            write!(f, "\n  in {place}")?;
        }
        write!(f, "\n  instruction {} of the call", self.instructions + 1)?;
        for Witness { run, case, secrets, action, .. } in &self.witnesses {
            write!(f, "\n  run {run} ({case}): {action}")?;
            secrets.iter().try_for_each(|secret| write!(f, "\n    {secret}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same { runs, instructions } => {
                let plural = if *instructions == 1 { "" } else { "s" };
                write!(f, "no difference in {runs} runs of {instructions} instruction{plural} each")
            }
            Self::Leak(leak) => leak.fmt(f),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}
