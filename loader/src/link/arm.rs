//! Thumb's relocations, from "ELF for the Arm Architecture". In a wide instruction, the first
//! halfword is bits 0 to 15.

use goblin::elf::reloc::*;

use super::rule::Base::{self, AlignedPlace, Place, Static, Zero};
use super::rule::Term::{self, Address, Branch, Got, Symbol};
use super::rule::{Bits, Field, Fit, Isa, Rule, Slot, gather, scatter, sign_extended};

// goblin has older names for these, or none.
const R_ARM_THM_CALL: u32 = 10;
const R_ARM_GOTOFF32: u32 = 24;
const R_ARM_BASE_PREL: u32 = 25;
const R_ARM_GOT_BREL: u32 = 26;
const R_ARM_THM_JUMP11: u32 = 102;
const R_ARM_THM_JUMP8: u32 = 103;
const R_ARM_THM_ALU_ABS_G0_NC: u32 = 132;
const R_ARM_THM_ALU_ABS_G1_NC: u32 = 133;
const R_ARM_THM_ALU_ABS_G3: u32 = 135;

pub(super) const ISA: Isa = Isa {
    word_size: 4,
    rule,
    veneer,
    thread_control_block: Some(8),
    has_addends_in_got: false,
    has_relative_absence: true,
};

const IMM8: &[(u32, u32)] = &[(0, 8)];
/// imm8, imm3, i and imm4.
const IMM16: &[(u32, u32)] = &[(16, 8), (28, 3), (10, 1), (0, 4)];

const MOVW: Field = Field::new(4, Bits::Pieces(IMM16), 15, 0);
const MOVT: Field = Field::new(4, Bits::Pieces(IMM16), 31, 16);
const PREL31: Field = Field::new(4, Bits::Pieces(&[(0, 31)]), 30, 0).fit(Fit::Signed);
const JUMP8: Field = Field::new(2, Bits::Pieces(IMM8), 8, 1).distance();
const JUMP11: Field = Field::new(2, Bits::Pieces(&[(0, 11)]), 11, 1).distance();
/// imm11, imm6, J1, J2 and S.
const JUMP19: Field =
    Field::new(4, Bits::Pieces(&[(16, 11), (0, 6), (29, 1), (27, 1), (10, 1)]), 20, 1).distance();

/// `BL` and `B.W`, in which J1 and J2 are inverted unless the distance is negative.
const JUMP24: Field = {
    const PIECES: &[(u32, u32)] = &[(16, 11), (0, 10), (27, 1), (29, 1), (10, 1)];
    const fn flip(value: i64) -> i64 {
        if value < 0 { value } else { value ^ 3 << 21 }
    }
    let put = |word, value| scatter(PIECES, word, flip(value).cast_unsigned());
    let get = |word| flip(sign_extended(gather(PIECES, word), 24));
    Field::new(4, Bits::Coded { put, get }, 24, 1).distance()
};

/// The offset of a narrow `LDR` or `STR`, whose addend has no sign.
const ABS5: Field = {
    const IMM5: &[(u32, u32)] = &[(6, 5)];
    let put = |word, value: i64| scatter(IMM5, word, value.cast_unsigned());
    let get = |word| gather(IMM5, word).cast_signed();
    Field::new(2, Bits::Coded { put, get }, 6, 2).fit(Fit::Unsigned).scaled()
};

/// A narrow literal load or `ADR`. It cannot hold the usual addend of -4, so that wraps.
const PC8: Field = {
    let put = |word, value: i64| scatter(IMM8, word, value.cast_unsigned());
    let get = |word| ((gather(IMM8, word) + 1) & 0xff).cast_signed() - 1;
    Field::new(2, Bits::Coded { put, get }, 9, 2).fit(Fit::Unsigned).scaled()
};

/// `CBZ` and `CBNZ`, likewise.
const JUMP6: Field = {
    const PIECES: &[(u32, u32)] = &[(3, 5), (9, 1)];
    let put = |word, value: i64| scatter(PIECES, word, value.cast_unsigned());
    let get = |word| ((gather(PIECES, word) + 2) & 0x3f).cast_signed() - 2;
    Field::new(2, Bits::Coded { put, get }, 6, 1).fit(Fit::Unsigned).scaled()
};

/// A wide literal load, which has a magnitude and the bit U.
const PC12: Field = {
    const IMM12: &[(u32, u32)] = &[(16, 12)];
    const U: u64 = 1 << 7;
    let put = |word, value: i64| {
        scatter(IMM12, if value < 0 { word & !U } else { word | U }, value.unsigned_abs())
    };
    let get = |word| gather(IMM12, word).cast_signed() * if word & U == 0 { -1 } else { 1 };
    Field::new(4, Bits::Coded { put, get }, 12, 0).fit(Fit::Magnitude)
};

/// A wide `ADR`, which is an `ADDW` or a `SUBW`.
const ALU_PREL: Field = {
    const IMM12: &[(u32, u32)] = IMM16.split_at(3).0;
    const SUB: u64 = 0xa0;
    let put = |word, value: i64| {
        scatter(IMM12, if value < 0 { word | SUB } else { word & !SUB }, value.unsigned_abs())
    };
    let get = |word| gather(IMM12, word).cast_signed() * if word & SUB == 0 { 1 } else { -1 };
    Field::new(4, Bits::Coded { put, get }, 12, 0).fit(Fit::Magnitude)
};

/// One byte of an address, for a `MOVS` or an `ADDS`.
const fn byte(number: u32) -> Field {
    let put = |word, value: i64| scatter(IMM8, word, value.cast_unsigned());
    let get = |word| gather(IMM8, word).cast_signed();
    Field::new(2, Bits::Coded { put, get }, 8 * number + 7, 8 * number)
}

fn rule(kind: u32) -> Option<Rule> {
    let word = |term, base| Rule(term, base, Field::WORD);
    Some(match kind {
        R_ARM_NONE | R_ARM_V4BX => Rule(Term::Nothing, Zero, Field::BYTE),
        R_ARM_ABS32 | R_ARM_TARGET1 => word(Symbol, Zero),
        R_ARM_REL32 | R_ARM_TARGET2 => word(Symbol, Place),
        R_ARM_ABS32_NOI => word(Address, Zero),
        R_ARM_REL32_NOI => word(Address, Place),
        R_ARM_ABS16 => Rule(Address, Zero, Field::HALF),
        R_ARM_ABS8 => Rule(Address, Zero, Field::BYTE),
        R_ARM_PREL31 => Rule(Symbol, Place, PREL31),
        R_ARM_SBREL32 => word(Symbol, Static),

        R_ARM_THM_CALL | R_ARM_THM_JUMP24 => Rule(Branch, Place, JUMP24),
        R_ARM_THM_JUMP19 => Rule(Branch, Place, JUMP19),
        R_ARM_THM_JUMP11 => Rule(Branch, Place, JUMP11),
        R_ARM_THM_JUMP8 => Rule(Branch, Place, JUMP8),
        R_ARM_THM_JUMP6 => Rule(Branch, Place, JUMP6),
        R_ARM_THM_ABS5 => Rule(Address, Zero, ABS5),
        R_ARM_THM_PC8 => Rule(Address, AlignedPlace, PC8),
        R_ARM_THM_PC12 => Rule(Address, AlignedPlace, PC12),
        R_ARM_THM_ALU_PREL_11_0 => Rule(Symbol, AlignedPlace, ALU_PREL),
        R_ARM_THM_MOVW_ABS_NC => Rule(Symbol, Zero, MOVW),
        R_ARM_THM_MOVT_ABS => Rule(Address, Zero, MOVT),
        R_ARM_THM_MOVW_PREL_NC => Rule(Symbol, Place, MOVW),
        R_ARM_THM_MOVT_PREL => Rule(Address, Place, MOVT),
        R_ARM_THM_MOVW_BREL_NC => Rule(Symbol, Static, MOVW),
        R_ARM_THM_MOVW_BREL => Rule(Symbol, Static, MOVW.fit(Fit::Unsigned)),
        R_ARM_THM_MOVT_BREL => Rule(Address, Static, MOVT),
        R_ARM_THM_ALU_ABS_G0_NC => Rule(Symbol, Zero, byte(0)),
        R_ARM_THM_ALU_ABS_G1_NC..=R_ARM_THM_ALU_ABS_G3 => {
            Rule(Address, Zero, byte(kind - R_ARM_THM_ALU_ABS_G0_NC))
        }

        R_ARM_GOTOFF32 => word(Symbol, Base::Got),
        R_ARM_BASE_PREL => word(Term::GotOrigin, Place),
        R_ARM_BASE_ABS => word(Term::GotOrigin, Zero),
        R_ARM_GOT_BREL => word(Got(Slot::Address), Base::Got),
        R_ARM_GOT_ABS => word(Got(Slot::Address), Zero),
        R_ARM_GOT_PREL => word(Got(Slot::Address), Place),
        R_ARM_TLS_GD32 => word(Got(Slot::TlsIndex), Place),
        R_ARM_TLS_LDM32 => word(Got(Slot::TlsModule), Place),
        R_ARM_TLS_IE32 => word(Got(Slot::ThreadOffset), Place),
        R_ARM_TLS_LDO32 | R_ARM_TLS_DTPOFF32 => word(Term::ModuleOffset, Zero),
        R_ARM_TLS_LE32 | R_ARM_TLS_TPOFF32 => word(Term::ThreadOffset, Zero),

        // What a dynamic slot holds at first is for lazy binding, and is no addend.
        R_ARM_GLOB_DAT | R_ARM_JUMP_SLOT => Rule(
            Symbol,
            Zero,
            Field::new(4, Bits::Coded { put: |_, it| it as u64, get: |_| 0 }, 31, 0),
        ),
        R_ARM_COPY => Rule(Term::Copy, Zero, Field::BYTE),
        R_ARM_RELATIVE => word(Term::Relative, Zero),
        R_ARM_IRELATIVE => word(Term::Indirect, Zero),
        R_ARM_TLS_DTPMOD32 => word(Term::Module, Zero),
        _ => return None,
    })
}

/// Armv6-M has no wide load to the PC, so this goes through the stack.
fn veneer(target: u64) -> Vec<u8> {
    const PUSH_R0_R1: u16 = 0xb403;
    const LDR_R0_TARGET: u16 = 0x4801;
    const STR_R0_OVER_R1: u16 = 0x9001;
    const POP_R0_PC: u16 = 0xbd01;
    let target = [target as u16 | 1, (target >> 16) as u16];
    let code = [PUSH_R0_R1, LDR_R0_TARGET, STR_R0_OVER_R1, POP_R0_PC];
    code.into_iter().chain(target).flat_map(u16::to_le_bytes).collect()
}
