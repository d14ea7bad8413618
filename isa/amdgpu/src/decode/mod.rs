//! From bytes to an instruction.

mod codes;
mod image;
mod items;
#[cfg(test)]
mod tests;

use arrayvec::ArrayVec;

use crate::table::{Format, Row, Table, Word};
use crate::{Family, Instruction, Opcode, Target};

/// No instruction has more bytes than this.
pub const LONGEST: usize = 20;

/// The sizes of encodings in bytes, in the order in which they are tried. The longest comes
/// first, because its first word may be a whole instruction too. Only gfx950 has 128 bits.
const SIZES: [usize; 4] = [16, 12, 8, 4];

/// The tables of a family, in the order in which they are tried: its own before those that it
/// inherits. `Gfx8` has most of gfx9 too, and `Gfx9` only what that left over. A GPU that lacks
/// an opcode of one of them is not in that opcode's row.
fn tables(family: Family) -> &'static [Table] {
    use Table::*;
    match family {
        Family::Gcn3 => &[Gfx80Unpacked, Gfx8],
        Family::Gcn5 | Family::Cdna1 => &[Gfx9Dl, Gfx8, Gfx9],
        Family::Cdna2 => &[Gfx90a, Gfx9Dl, Gfx8, Gfx9],
        Family::Cdna3 => &[Gfx940, Gfx90a, Gfx9Dl, Gfx8, Gfx9],
        Family::Cdna4 => &[Gfx950, Gfx940, Gfx90a, Gfx9Dl, Gfx8, Gfx9],
        Family::Rdna1 => &[Gfx10, Gfx9Dl, Amdgpu],
        Family::Rdna2 => &[Gfx10B, Gfx10, Gfx9Dl, Amdgpu],
        Family::Rdna3 => &[Gfx11, Gfx11Fake16, Gfx11w64, Gfx9Dl, Amdgpu],
        Family::Rdna4 => &[Gfx12, Gfx12Fake16, Gfx12w64, Gfx9Dl, Amdgpu],
    }
}

/// The instruction that `bytes` start with, unless they are too few or no instruction.
///
/// ```
/// use sim_amdgpu::{Field, File, Gpu, Target, Value, decode};
///
/// let target = Target::new(Gpu::named("gfx1100").unwrap());
/// let add = decode(&[0xff, 0x04, 0x02, 0x06, 0xdb, 0x0f, 0x49, 0x40], target).unwrap();
/// assert_eq!(add.to_string(), "v_add_f32_e32 v1, 0x40490fdb, v2");
///
/// let [result, pi, _] = add.operands() else { panic!() };
/// assert_eq!(result.value, Value::Registers { file: File::Vector, first: 1, count: 1 });
/// assert_eq!((pi.field, pi.value), (Some(Field::Src0), Value::Literal(0x4049_0fdb)));
/// ```
pub fn decode(bytes: &[u8], target: Target) -> Option<Instruction> {
    decode_in_order(bytes, target, &SIZES, tables(target.gpu().family()))
}

fn decode_in_order(
    bytes: &[u8],
    target: Target,
    sizes: &[usize],
    tables: &[Table],
) -> Option<Instruction> {
    let bytes = &bytes[..bytes.len().min(longest(target))];
    let candidates = candidates(bytes, target);
    for &size in sizes {
        for &table in tables {
            let found = candidates.iter().find(|it| (it.0, it.1) == (size, table));
            // A row whose fields have reserved values is passed over.
            let instruction = found.and_then(|it| items::read(it.2, bytes, size, target));
            if instruction.is_some() {
                return instruction;
            }
        }
    }
    None
}

/// The rows whose fixed bits the bytes have, each with its size and table.
fn candidates(bytes: &[u8], target: Target) -> ArrayVec<(usize, Table, &'static Row), 8> {
    let (word, mut found) = (first_word(bytes), ArrayVec::new());
    for format in Format::all(target).iter().filter(|format| format.size <= bytes.len()) {
        let rows = format.rows(word).iter().filter(|row| row.is_for(target) && row.fits(word));
        rows.for_each(|row| found.push((format.size, row.table(), row)));
    }
    found
}

/// Before gfx10, only an instruction of 32 bits has room for a literal.
fn longest(target: Target) -> usize {
    match target.gpu().family() {
        Family::Cdna4 => 16,
        family if family < Family::Rdna1 => 8,
        _ => LONGEST,
    }
}

fn first_word(bytes: &[u8]) -> Word {
    Word::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; size_of::<Word>()];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    }))
}

/// The bits that all words of an opcode have in common.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Encoding {
    /// For an image, the opcode with the smallest data and address.
    pub opcode: Opcode,
    /// In bytes, without a literal or further addresses.
    pub size: usize,
    /// The fixed bits, of the bytes as a little-endian number.
    pub mask: u128,
    /// Their values.
    pub value: u128,
}

/// Every encoding that a target has.
pub fn encodings(target: Target) -> impl Iterator<Item = Encoding> {
    Format::all(target).iter().flat_map(move |format| {
        let patterns = format.patterns().filter(move |(row, ..)| row.is_for(target));
        patterns.map(|(row, mask, value)| Encoding {
            opcode: row.opcode,
            size: format.size,
            mask,
            value,
        })
    })
}
