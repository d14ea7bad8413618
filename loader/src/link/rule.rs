//! What a relocation computes, and how the result is put into code or data.

use anyhow::{Context, Result, ensure};

/// What the linker knows of an instruction set.
pub(super) struct Isa {
    pub word_size: u64,
    pub rule: fn(u32) -> Option<Rule>,
    /// Code that jumps to any address, and keeps the argument registers. Where there are indirect
    /// functions, its last word is that address.
    pub veneer: fn(u64) -> Vec<u8>,
    /// The size of the control block at the thread pointer, which thread-local data follows.
    /// Without one, the data ends at the thread pointer.
    pub thread_control_block: Option<u64>,
    /// Whether a slot of the GOT holds the addend too.
    pub has_addends_in_got: bool,
    /// Arm's rule for a weak symbol that is absent: it is zero only to an absolute relocation. To
    /// any other it is at the base, and a call of it does nothing.
    pub has_relative_absence: bool,
}

/// What a slot of the global offset table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Address,
    ThreadOffset,
    /// The argument of `__tls_get_addr` for a variable.
    TlsIndex,
    /// The same for the start of its module's data.
    TlsModule,
    /// A function that gives its offset from the thread pointer, and that function's argument.
    TlsDescriptor,
}

/// What is added to the addend.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Term {
    /// The relocation only marks a place.
    Nothing,
    /// The symbol's address. For a Thumb function, the sum gets its lowest bit set.
    Symbol,
    /// The same without that bit.
    Address,
    /// That address, or a veneer that leads there.
    Branch,
    Got(Slot),
    /// The slot with the symbol's own address, even where others hold the addend too.
    BareGot,
    GotOrigin,
    /// A thread-local variable's offset from the thread pointer.
    ThreadOffset,
    /// Its offset in its module's data.
    ModuleOffset,
    /// The number of its module, which here is the address of the module's data.
    Module,
    /// The address of `__tls_get_addr`, whatever the symbol is.
    TlsGetAddr,
    /// The load bias.
    Relative,
    /// The same, for the address of the resolver of an indirect function.
    Indirect,
    /// The place is a whole [`Slot::TlsDescriptor`].
    Descriptor,
    /// The place is an executable's copy of a library's variable.
    Copy,
}

/// What is taken from their sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Zero,
    Place,
    /// The place, rounded down to a word.
    AlignedPlace,
    /// The place, with both rounded down to 4 KiB.
    Page,
    Got,
    GotPage,
    /// The register that small data is found by.
    Static,
}

#[derive(Clone, Copy)]
pub(super) struct Rule(pub Term, pub Base, pub Field);

/// Which values fit a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    /// Other relocations see to the higher bits.
    Any,
    Signed,
    Unsigned,
    Either,
    /// The sign is kept apart.
    Magnitude,
}

/// Where a field's bits are in the little-endian number at its place.
#[derive(Clone, Copy)]
pub(super) enum Bits {
    /// The lowest bit and the width of each piece, from the least significant piece up.
    Pieces(&'static [(u32, u32)]),
    /// In a Hexagon instruction's extendable operand.
    Operand,
    /// By functions that put a signed number into an instruction, and get it back.
    Coded { put: fn(u64, i64) -> u64, get: fn(u64) -> i64 },
}

/// Bits `high` to `low` of a value, in `size` bytes.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub size: usize,
    bits: Bits,
    high: u32,
    low: u32,
    fit: Fit,
    /// The bits below `low` must be zero.
    is_scaled: bool,
}

fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub(super) fn sign_extended(value: u64, width: u32) -> i64 {
    (value << (64 - width)).cast_signed() >> (64 - width)
}

pub(super) fn scatter(pieces: &[(u32, u32)], word: u64, mut value: u64) -> u64 {
    pieces.iter().fold(word, |word, &(at, width)| {
        let piece = value & ones(width);
        value = value.unbounded_shr(width);
        word & !(ones(width) << at) | piece << at
    })
}

pub(super) fn gather(pieces: &[(u32, u32)], word: u64) -> u64 {
    pieces
        .iter()
        .rfold(0, |value, &(at, width)| value.unbounded_shl(width) | word >> at & ones(width))
}

impl Field {
    pub const BYTE: Self = Self::new(1, Bits::Pieces(&[(0, 8)]), 7, 0).fit(Fit::Either);
    pub const HALF: Self = Self::new(2, Bits::Pieces(&[(0, 16)]), 15, 0).fit(Fit::Either);
    pub const WORD: Self = Self::new(4, Bits::Pieces(&[(0, 32)]), 31, 0).fit(Fit::Either);
    pub const DOUBLE: Self = Self::new(8, Bits::Pieces(&[(0, 64)]), 63, 0);

    pub const fn new(size: usize, bits: Bits, high: u32, low: u32) -> Self {
        Self { size, bits, high, low, fit: Fit::Any, is_scaled: false }
    }

    pub const fn fit(self, fit: Fit) -> Self {
        Self { fit, ..self }
    }

    pub const fn scaled(self) -> Self {
        Self { is_scaled: true, ..self }
    }

    /// The field of a branch or a literal load.
    pub const fn distance(self) -> Self {
        self.fit(Fit::Signed).scaled()
    }

    fn number(bytes: &[u8]) -> u64 {
        sim_core::registers::number(bytes) as u64
    }

    /// The addend that a relocation without one has left in the place.
    pub fn addend(&self, bytes: &[u8]) -> i64 {
        let (word, width) = (Self::number(bytes), self.high + 1 - self.low);
        let field = match self.bits {
            Bits::Pieces(pieces) => sign_extended(gather(pieces, word), width),
            Bits::Coded { get, .. } => get(word),
            Bits::Operand => 0,
        };
        // The parts of an address each have the whole addend.
        if self.is_scaled { field << self.low } else { field }
    }

    pub fn write(
        &self,
        bytes: &mut [u8],
        value: i64,
        operand_bits: impl Fn(u32) -> Option<u32>,
    ) -> Result<()> {
        let (above, from_sign) = (value >> self.high >> 1, value >> self.high);
        let fits = match self.fit {
            Fit::Any => true,
            Fit::Signed => matches!(from_sign, 0 | -1),
            Fit::Unsigned => above == 0,
            Fit::Either => above == 0 || from_sign == -1,
            Fit::Magnitude => value.unsigned_abs() >> self.high == 0,
        };
        ensure!(fits, "is out of range");
        ensure!(!self.is_scaled || value.trailing_zeros() >= self.low, "is misaligned");

        let (word, shifted) = (Self::number(bytes), value >> self.low);
        let field = shifted.cast_unsigned() & ones(self.high + 1 - self.low);
        let word = match self.bits {
            Bits::Pieces(pieces) => scatter(pieces, word, field),
            Bits::Coded { put, .. } => put(word, shifted),
            Bits::Operand => {
                let mask = operand_bits(word as u32).context("is in no immediate operand")?;
                let bits = (0..32).filter(|bit| mask >> bit & 1 == 1);
                scatter(&bits.map(|bit| (bit, 1)).collect::<Vec<_>>(), word, field)
            }
        };
        bytes.copy_from_slice(&word.to_le_bytes()[..self.size]);
        Ok(())
    }
}
