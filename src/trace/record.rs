//! What a machine notes as it steps, and how that is matched with the pipeline's account.

use std::sync::Arc;

use sim_core::timing::{Excerpt, Passage};

/// An instruction or a packet, as it was when it ran. No text has a control character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its address.
    pub address: u64,
    /// Such as `main+0x14`, or `libc.so.6+0x8a0c4`. It is empty for generated code.
    pub place: String,
    /// Its disassembly, on one line.
    pub text: String,
    /// The scheduling predicates that chose its cost, with `!` before those that do not hold.
    pub predicates: Vec<String>,
}

impl Instruction {
    /// Its place without the offset.
    pub fn function(&self) -> &str {
        self.place.rsplit_once('+').map_or("", |(function, _)| function)
    }
}

/// Bytes are little-endian.
pub(crate) enum Written {
    Register(Arc<str>, Vec<u8>),
    Memory(u64, Vec<u8>),
    /// So many bytes that cannot be read back, as a device's cannot.
    Unreadable(u64, usize),
}

/// A step of the machine: an instruction, or else something that the system did.
pub(crate) struct Step {
    pub instruction: Option<Arc<Instruction>>,
    pub thread: u32,
    /// The core's cycle count after it.
    pub cycle: u64,
    pub writes: Vec<Written>,
    pub is_in_window: bool,
}

/// Steps with nothing between them.
#[derive(Default)]
pub(crate) struct Batch {
    pub steps: Vec<Step>,
    /// The same stretch, if there is timing.
    pub excerpts: Vec<Excerpt>,
    /// What stands in for an instruction at each of their stalls.
    pub stalls: Vec<Arc<Instruction>>,
    /// The core's cycle that is shown as zero.
    pub origin: u64,
    /// It does not go on from the batch before it.
    pub follows_gap: bool,
}

/// A line of a trace, or a row of a timeline.
pub(super) struct Entry<'a> {
    pub step: &'a Step,
    /// There is none if the system wrote registers in no time.
    pub instruction: Option<&'a Arc<Instruction>>,
    pub passage: Passage,
    pub writes: &'a [Written],
}

/// Calls `visit` with each entry of batches that follow each other.
pub(super) fn replay<'a>(batches: &'a [Arc<Batch>], mut visit: impl FnMut(Entry<'a>)) {
    let passages = Excerpt::joined_passages(batches.iter().flat_map(|batch| &batch.excerpts));
    let mut passages = passages.into_iter().peekable();
    let mut stalls = batches.iter().flat_map(|batch| &batch.stalls);
    for step in batches.iter().flat_map(|batch| &batch.steps) {
        let (mut own, mut writes) = (step.instruction.as_ref(), &step.writes[..]);
        while let Some(passage) =
            passages.next_if(|next| own.is_some() || next.is_stall && next.retired <= step.cycle)
        {
            let instruction = if passage.is_stall { stalls.next() } else { own.take() };
            let is_last = passage.retired == step.cycle && step.instruction.is_none();
            let writes =
                if !passage.is_stall || is_last { std::mem::take(&mut writes) } else { &[] };
            visit(Entry { step, instruction, passage, writes });
        }
        if own.is_some() || !writes.is_empty() {
            let passage = Passage { retired: step.cycle, ..Passage::default() };
            visit(Entry { step, instruction: own, passage, writes });
        }
    }
}
