//! Hexadecimal numbers without `format!`, which would take a third of the time of a listing.

use std::ops::Deref;

/// Room for `0x` and a `u64`.
const ROOM: usize = 18;

/// The text of a number.
pub struct Hex {
    /// The text is at the end.
    bytes: [u8; ROOM],
    start: usize,
}

impl Hex {
    pub fn lower(number: u64) -> Self {
        Self::new(number, b"0123456789abcdef")
    }

    pub fn upper(number: u64) -> Self {
        Self::new(number, b"0123456789ABCDEF")
    }

    fn new(mut number: u64, digits: &[u8; 16]) -> Self {
        let mut hex = Self { bytes: [b'0'; ROOM], start: ROOM };
        loop {
            hex.start -= 1;
            hex.bytes[hex.start] = digits[number as usize & 15];
            number >>= 4;
            if number == 0 {
                return hex;
            }
        }
    }

    /// With leading zeros up to `width` digits, which is at most 16.
    pub fn widened(self, width: usize) -> Self {
        Self { start: self.start.min(ROOM - width), ..self }
    }

    /// With `0x` before it.
    pub fn prefixed(mut self) -> Self {
        self.bytes[self.start - 1] = b'x';
        Self { start: self.start - 2, ..self }
    }
}

impl Deref for Hex {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_the_standard_library_has_them() {
        for number in (0..64).map(|shift| 0xfedc_ba98_7654_3210_u64 >> shift).chain([0]) {
            assert_eq!(*Hex::lower(number).prefixed(), *format!("{number:#x}").as_bytes());
            assert_eq!(*Hex::upper(number).widened(12), *format!("{number:012X}").as_bytes());
        }
    }
}
