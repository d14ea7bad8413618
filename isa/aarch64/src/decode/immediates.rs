//! Immediates that are more than a bit field.

/// The manual's `DecodeBitMasks`: the value of a logical immediate `N:immr:imms` in a register of
/// `width` bits (32 or 64), or `None` if the encoding is reserved.
pub(crate) fn bitmask(encoded: i64, width: u32) -> Option<u64> {
    let (n, immr, imms) = (encoded >> 12 & 1, encoded >> 6 & 63, encoded & 63);
    let size = 1_u32 << (n << 6 | !imms & 63).checked_ilog2()?;
    let (ones, rotation) = (imms as u32 % size + 1, immr as u32 % size);
    if size > width || ones == size {
        return None;
    }
    let one_per_element = u64::MAX / (u64::MAX >> (64 - size));
    let pattern = ((1 << ones) - 1) * one_per_element;
    Some(pattern.rotate_right(rotation) & u64::MAX >> (64 - width))
}
