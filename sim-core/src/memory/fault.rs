//! Why an access fails.

use std::fmt;

/// What an access wanted to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Load data.
    Read,
    /// Store data.
    Write,
    /// Fetch an instruction.
    Execute,
}

/// Why an access failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Nothing is mapped at the address.
    Unmapped,
    /// The mapping's permissions forbid the access.
    Forbidden,
    /// The instruction needs an aligned address.
    Misaligned,
    /// The page lies past the end of its file, or the file cannot be read.
    NoBacking,
    /// The page would take the guest over its memory limit.
    OutOfMemory,
    /// The protection unit forbids the access.
    Protected,
    /// A device must serve the access: see [`Memory::take_request`](super::Memory::take_request).
    Device,
}

/// A failed access. It has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryFault {
    /// The first byte that could not be accessed.
    pub address: u64,
    /// What was attempted.
    pub access: Access,
    /// Why it failed.
    pub kind: FaultKind,
}

impl fmt::Display for MemoryFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (action, ability) = match self.access {
            Access::Read => ("read from", "readable"),
            Access::Write => ("write to", "writable"),
            Access::Execute => ("instruction fetch from", "executable"),
        };
        write!(f, "{action} {:#x}, which ", self.address)?;
        match self.kind {
            FaultKind::Unmapped => write!(f, "is not mapped"),
            FaultKind::Forbidden => write!(f, "is not {ability}"),
            FaultKind::Misaligned => write!(f, "is misaligned"),
            FaultKind::NoBacking => write!(f, "lies past the end of the mapped file"),
            FaultKind::OutOfMemory => write!(f, "needs a page beyond the memory limit"),
            FaultKind::Protected => write!(f, "is protected"),
            FaultKind::Device => write!(f, "belongs to a device"),
        }
    }
}

impl std::error::Error for MemoryFault {}
