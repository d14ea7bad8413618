//! Operands that are more than a bit field. The overlay gathers the bits that each function takes.

/// The manual's `T32ExpandImm` of `i:imm3:imm8`.
pub(crate) fn expand_immediate(bits: i64) -> i64 {
    let byte = bits & 0xff;
    match bits >> 8 {
        0 => byte,
        1 => byte * 0x0001_0001,
        2 => byte * 0x0100_0100,
        3 => byte * 0x0101_0101,
        _ => (byte as u32 | 0x80).rotate_right(bits as u32 >> 7).into(),
    }
}

/// From `imm5:type` to LLVM's `imm5 << 3 | kind`, whose kinds from 1 are ASR, LSL, LSR, ROR and RRX.
pub(super) fn shift_operand(bits: i64) -> i64 {
    if bits == 3 { 5 } else { bits >> 2 << 3 | [2, 3, 1, 4][bits as usize & 3] }
}

/// An offset from `magnitude:U`.
pub(super) fn signed_offset(bits: i64) -> i64 {
    if bits & 1 == 1 { bits >> 1 } else { -(bits >> 1) }
}

/// The offset of `ADR`, whose lowest bit here says to subtract.
pub(super) fn label_offset(bits: i64) -> i64 {
    -signed_offset(bits)
}

/// The offset of `B.W` and `BL`, from the signed `S:J1:J2:imm10:imm11:0`.
pub(super) fn branch_offset(bits: i64) -> i64 {
    if bits < 0 { bits } else { bits ^ 3 << 22 }
}

/// Where `BFCSEL` goes on if its condition fails, from `boff:T`: past a narrow or a wide branch.
pub(super) fn after_branch_point(bits: i64) -> i64 {
    (bits & !1) + (2 << (bits & 1))
}

/// The bits that `BFI` and `BFC` keep, from `lsb:msb`.
pub(super) fn kept_bits(bits: i64) -> i64 {
    let highest = bits & 31;
    let lowest = (bits >> 5).min(highest);
    !((2 << highest) - (1 << lowest)) & 0xffff_ffff
}

/// A shift in which zero stands for 32.
pub(crate) fn right_shift(bits: i64) -> i64 {
    if bits == 0 { 32 } else { bits }
}

pub(super) fn power_of_two(bits: i64) -> i64 {
    1 << bits
}

/// A register that is encoded twice. LLVM merges copies that differ.
pub(super) fn both_copies(bits: i64) -> i64 {
    bits >> 4 | bits & 15
}

/// LLVM's mask of a block, from `firstcond[0]:mask`. Above the lowest set bit, each bit is an
/// instruction after the first, and is set for an "else".
pub(super) fn it_block(bits: i64) -> i64 {
    let mask = bits & 15;
    if bits >> 4 == 1 { mask ^ above_end(mask) } else { mask }
}

/// The same from the mask of `VPT`, whose bits each invert the predicate of the one before.
pub(super) fn vpt_block(mask: i64) -> i64 {
    (mask ^ mask >> 1 ^ mask >> 2 ^ mask >> 3) & above_end(mask) | mask & -mask
}

fn above_end(mask: i64) -> i64 {
    (mask ^ -mask) & 15
}

/// The condition code of a floating-point `VCMP` or `VPT`, from `fcA:fcB:fcC`.
pub(super) fn float_comparison(bits: i64) -> i64 {
    if bits >= 4 { bits + 6 } else { bits }
}
