//! What the front tells the pipeline about one instruction. Zero always means nothing special.

/// A micro-op's part of the signature: the fetch of its line, if it is the first in one, and then
/// its own access or branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Events(pub u16);

impl Events {
    pub const FETCH: u16 = (1 << Fill::BITS) - 1;
    /// Never in a signature. It keeps a micro-op off the pipeline's short cut.
    pub const UNUSUAL: u16 = 1 << 15;

    /// Bits of an access or a branch, in their place.
    pub const fn own_bits(bits: u8) -> u16 {
        (bits as u16) << Fill::BITS
    }

    #[inline(always)]
    pub fn fetch(self) -> Option<Fill> {
        (self.0 & Self::FETCH != 0).then(|| Fill::decode(self.0 as u8))
    }

    #[inline(always)]
    pub fn own(self) -> u8 {
        (self.0 >> Fill::BITS) as u8
    }
}

/// A branch's bits in the signature.
pub(super) mod branch {
    pub const BITS: u8 = 2;
    pub const MISPREDICTED: u8 = 1;
    pub const TAKEN: u8 = 2;
}

/// Where a line came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fill {
    /// Zero for the first-level cache, and one more for each level beyond it.
    pub level: u8,
    /// A prefetcher had asked for it, so it costs bandwidth but no latency.
    pub prefetched: bool,
}

impl Fill {
    pub const BITS: u8 = 3;
    /// The level of main memory, whether or not there is a third cache.
    pub const MEMORY: u8 = 3;

    #[inline(always)]
    pub fn encode(self) -> u8 {
        self.level | u8::from(self.prefetched) << 2
    }

    #[inline(always)]
    pub fn decode(bits: u8) -> Self {
        Self { level: bits & 3, prefetched: bits & 4 != 0 }
    }
}

/// Where a load or a store found its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Cache(Fill),
    /// In the line of the latest miss, which may not have arrived.
    PendingFill,
    /// In the store `age` stores back, which covers the load or only a part of it.
    Store {
        age: u8,
        partly: bool,
    },
}

/// A data access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Data {
    pub source: Source,
    /// It straddles one more boundary than its size makes it.
    pub split: bool,
}

impl Data {
    pub const BITS: u8 = 8;
    /// How far back a store can be named.
    pub const OLDEST_STORE: usize = 32;

    const SPLIT: u8 = 0x80;
    const STORE: u8 = 0x40;
    const PARTLY: u8 = 0x20;
    const PENDING: u8 = 1 << Fill::BITS;

    #[inline(always)]
    pub fn encode(self) -> u8 {
        let source = match self.source {
            Source::Cache(fill) => fill.encode(),
            Source::PendingFill => Self::PENDING,
            Source::Store { age, partly } => Self::STORE | (u8::from(partly) * Self::PARTLY) | age,
        };
        source | (u8::from(self.split) * Self::SPLIT)
    }

    #[inline(always)]
    pub fn decode(bits: u8) -> Self {
        let source = if bits & Self::STORE != 0 {
            Source::Store { age: bits % Self::PARTLY, partly: bits & Self::PARTLY != 0 }
        } else if bits & Self::PENDING != 0 {
            Source::PendingFill
        } else {
            Source::Cache(Fill::decode(bits))
        };
        Self { source, split: bits & Self::SPLIT != 0 }
    }
}

/// A microcontroller's data access. It takes the bits of a [`Data`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// It did not wait for memory.
    Direct {
        unaligned: bool,
        /// It is a load that shares a bank with the load before it.
        same_bank: bool,
        /// A bit for each bank in which it stores part of a word.
        rewritten: u8,
    },
    /// Its parts lost so many cycles to each other.
    Conflicting(u8),
    /// It paid one of the [`Waits`](super::front::Waits) so many times.
    Waiting { wait: u8, times: u8 },
}

impl Access {
    const WAITING: u8 = 0x80;
    const CONFLICTING: u8 = 0x40;
    const MOST_TIMES: u8 = 16;

    pub fn waiting(wait: u8, times: u64) -> Self {
        Self::Waiting { wait, times: times.min(Self::MOST_TIMES.into()) as u8 }
    }

    pub fn conflicting(cycles: u64) -> Self {
        Self::Conflicting(cycles.min(u64::from(Self::CONFLICTING) - 1) as u8)
    }

    #[inline(always)]
    pub fn encode(self) -> u8 {
        match self {
            Self::Direct { unaligned, same_bank, rewritten } => {
                rewritten << 2 | u8::from(same_bank) << 1 | u8::from(unaligned)
            }
            Self::Conflicting(0) => 0,
            Self::Conflicting(cycles) => Self::CONFLICTING | cycles,
            Self::Waiting { wait, times } => Self::WAITING | wait << 4 | (times - 1),
        }
    }

    pub fn decode(bits: u8) -> Self {
        if bits & Self::WAITING != 0 {
            Self::Waiting { wait: bits >> 4 & 7, times: bits % Self::MOST_TIMES + 1 }
        } else if bits & Self::CONFLICTING != 0 {
            Self::Conflicting(bits % Self::CONFLICTING)
        } else {
            Self::Direct {
                unaligned: bits & 1 != 0,
                same_bank: bits & 2 != 0,
                rewritten: bits >> 2,
            }
        }
    }
}

/// Where a VLIW core's access found its line. A gather or a scatter says only whether its lanes
/// had a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// In the first cache that such an access uses.
    Near,
    /// In the second level, after missing the first.
    Outer,
    Memory,
    /// In main memory, at a cost of bandwidth but no latency.
    Streamed,
    /// On its way for the prefetch so many back.
    Prefetched(u8),
    /// Written by the vector store so many back.
    Stored(u8),
}

impl Reach {
    pub const BITS: u8 = 4;
    /// How many prefetches can be under way.
    pub const PREFETCHES: usize = 4;
    /// How far back a store can be named.
    pub const STORES: usize = 8;

    #[inline(always)]
    pub fn encode(self) -> u8 {
        match self {
            Self::Near => 0,
            Self::Outer => 1,
            Self::Memory => 2,
            Self::Streamed => 3,
            Self::Prefetched(age) => 4 + age,
            Self::Stored(age) => 8 + age,
        }
    }

    pub fn decode(bits: u8) -> Self {
        match bits {
            0 => Self::Near,
            1 => Self::Outer,
            2 => Self::Memory,
            3 => Self::Streamed,
            4..8 => Self::Prefetched(bits - 4),
            _ => Self::Stored(bits - 8),
        }
    }
}
