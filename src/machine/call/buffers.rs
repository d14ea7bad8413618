//! Puts buffers into the guest's memory.

use std::ops::Range;

use anyhow::{Result, ensure};
use sim_core::memory::{Memory, PAGE_SIZE};
use sim_loader::InputKind;

use super::Contents;
use super::guards::Buffer;
use super::setup::poke;
use super::space::Space;

/// SplitMix64, which is ours to keep the same from one version to the next.
pub(super) fn random_bytes(seed: u64) -> impl Iterator<Item = u8> {
    (1u64..).flat_map(move |step| {
        let state = seed.wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31).to_le_bytes()
    })
}

/// Clears what start-up code may have left there, and takes no new pages.
pub(super) fn clear(memory: &mut Memory, range: Range<u64>) -> Result<()> {
    let pages = memory.resident_pages(range.start / PAGE_SIZE * PAGE_SIZE..range.end);
    for page in pages.map(|(address, _)| address).collect::<Vec<_>>() {
        let (start, end) = (page.max(range.start), range.end.min(page + PAGE_SIZE));
        poke(memory, start, &vec![0; (end - start) as usize])?;
    }
    Ok(())
}

/// Finds a place for argument `number`. `map` makes sure that there is memory at such addresses.
pub(super) fn place(
    number: usize,
    (contents, offset): (&Contents, u64),
    block: u64,
    space: &mut Space,
    memory: &mut Memory,
    map: impl Fn(&mut Memory, Range<u64>),
) -> Result<Buffer> {
    let file;
    let (size, mut bytes): (u64, Box<dyn Iterator<Item = u8>>) = match contents {
        Contents::Zeros(size) => (*size, Box::new(std::iter::empty())),
        Contents::Random(size) => {
            (*size, Box::new(random_bytes(number as u64).take(*size as usize)))
        }
        Contents::Bytes(bytes) => (bytes.len() as u64, Box::new(bytes.iter().copied())),
        Contents::File(path) => {
            file = InputKind::ARGUMENT.read(path)?;
            (file.len() as u64, Box::new(file.iter().copied()))
        }
    };
    ensure!(
        size <= memory.limit(),
        "argument {number} does not fit in the memory limit (--max-memory)"
    );
    let padded = size.saturating_add(offset).checked_next_multiple_of(block).unwrap_or(u64::MAX);
    let (whole, base) = space.buffer(number, padded, block)?;
    let start = base + offset;
    let blocks = base..base + padded;
    map(memory, whole.clone());
    clear(memory, blocks.clone())?;
    for address in (start..).step_by(PAGE_SIZE as usize) {
        let chunk: Vec<_> = bytes.by_ref().take(PAGE_SIZE as usize).collect();
        if chunk.is_empty() {
            break;
        }
        poke(memory, address, &chunk)?;
    }
    Ok(Buffer { number, bytes: start..start + size, blocks, whole, has_strayed: false })
}
