//! AArch64's relocations, from "ELF for the Arm 64-bit Architecture".

use goblin::elf::reloc::*;

use super::rule::Base::{self, GotPage, Page, Place, Zero};
use super::rule::Term::{self, Branch, Got, ModuleOffset, Symbol, ThreadOffset};
use super::rule::{Bits, Field, Fit, Isa, Rule, Slot, scatter};

/// It is withdrawn, and means the same as `R_AARCH64_NONE`.
const R_AARCH64_OLD_NONE: u32 = 256;
const R_AARCH64_PLT32: u32 = 314;
const R_AARCH64_GOTPCREL32: u32 = 315;

pub(super) const ISA: Isa = Isa {
    word_size: 8,
    rule,
    veneer,
    thread_control_block: Some(16),
    has_addends_in_got: true,
    has_relative_absence: true,
};

const IMM12: Bits = Bits::Pieces(&[(10, 12)]);
const IMM16: &[(u32, u32)] = &[(5, 16)];
const IMMLO_IMMHI: Bits = Bits::Pieces(&[(29, 2), (5, 19)]);

const ADR: Field = Field::new(4, IMMLO_IMMHI, 20, 0).fit(Fit::Signed);
const ADRP: Field = Field::new(4, IMMLO_IMMHI, 32, 12).fit(Fit::Signed);
const HI12: Field = Field::new(4, IMM12, 23, 12).fit(Fit::Unsigned);
const LO15: Field = Field::new(4, IMM12, 14, 3).fit(Fit::Unsigned).scaled();
const IMM14: Field = Field::new(4, Bits::Pieces(&[(5, 14)]), 15, 2).distance();
const IMM19: Field = Field::new(4, Bits::Pieces(&[(5, 19)]), 20, 2).distance();
const IMM26: Field = Field::new(4, Bits::Pieces(&[(0, 26)]), 27, 2).distance();
const SIGNED_WORD: Field = Field::WORD.fit(Fit::Signed);

/// The offset of an `add`, or of an access to `1 << scale` bytes.
const fn lo12(scale: u32) -> Field {
    Field::new(4, IMM12, 11, scale).scaled()
}

/// A `movk`'s or a `movz`'s group of 16 bits.
const fn movw(group: u32) -> Field {
    Field::new(4, Bits::Pieces(IMM16), 16 * group + 15, 16 * group)
}

/// The same for the first of a sequence, which becomes a `movz` or a `movn` by the sign.
const fn signed_movw(group: u32) -> Field {
    const IS_MOVZ: u64 = 1 << 30;
    let put = |word, value: i64| match value {
        0.. => scatter(IMM16, word | IS_MOVZ, value.cast_unsigned()),
        _ => scatter(IMM16, word & !IS_MOVZ, !value.cast_unsigned()),
    };
    let high = if group == 3 { 63 } else { 16 * group + 16 };
    Field::new(4, Bits::Coded { put, get: |_| 0 }, high, 16 * group).fit(Fit::Signed)
}

/// The groups of an offset are numbered from `G0` on, each followed by its `_NC`.
fn movw_group(number: u32) -> Field {
    if number % 2 == 1 { movw(number / 2) } else { signed_movw(number / 2) }
}

fn rule(kind: u32) -> Option<Rule> {
    let unsigned = |field: Field| field.fit(Fit::Unsigned);
    let (address, initial_exec) = (Got(Slot::Address), Got(Slot::ThreadOffset));
    let (index, module) = (Got(Slot::TlsIndex), Got(Slot::TlsModule));
    let descriptor = Got(Slot::TlsDescriptor);
    Some(match kind {
        R_AARCH64_NONE
        | R_AARCH64_OLD_NONE
        | R_AARCH64_TLSDESC_LDR
        | R_AARCH64_TLSDESC_ADD
        | R_AARCH64_TLSDESC_CALL => Rule(Term::Nothing, Zero, Field::BYTE),
        R_AARCH64_ABS64 | R_AARCH64_GLOB_DAT | R_AARCH64_JUMP_SLOT => {
            Rule(Symbol, Zero, Field::DOUBLE)
        }
        R_AARCH64_ABS32 => Rule(Symbol, Zero, Field::WORD),
        R_AARCH64_ABS16 => Rule(Symbol, Zero, Field::HALF),
        R_AARCH64_PREL64 => Rule(Symbol, Place, Field::DOUBLE),
        R_AARCH64_PREL32 => Rule(Symbol, Place, SIGNED_WORD),
        R_AARCH64_PREL16 => Rule(Symbol, Place, Field::HALF.fit(Fit::Signed)),
        R_AARCH64_PLT32 => Rule(Branch, Place, SIGNED_WORD),

        R_AARCH64_MOVW_UABS_G0 => Rule(Symbol, Zero, unsigned(movw(0))),
        R_AARCH64_MOVW_UABS_G0_NC => Rule(Symbol, Zero, movw(0)),
        R_AARCH64_MOVW_UABS_G1 => Rule(Symbol, Zero, unsigned(movw(1))),
        R_AARCH64_MOVW_UABS_G1_NC => Rule(Symbol, Zero, movw(1)),
        R_AARCH64_MOVW_UABS_G2 => Rule(Symbol, Zero, unsigned(movw(2))),
        R_AARCH64_MOVW_UABS_G2_NC => Rule(Symbol, Zero, movw(2)),
        R_AARCH64_MOVW_UABS_G3 => Rule(Symbol, Zero, movw(3)),
        R_AARCH64_MOVW_SABS_G0..=R_AARCH64_MOVW_SABS_G2 => {
            Rule(Symbol, Zero, signed_movw(kind - R_AARCH64_MOVW_SABS_G0))
        }
        R_AARCH64_MOVW_PREL_G0..=R_AARCH64_MOVW_PREL_G3 => {
            Rule(Symbol, Place, movw_group(kind - R_AARCH64_MOVW_PREL_G0))
        }

        R_AARCH64_LD_PREL_LO19 => Rule(Symbol, Place, IMM19),
        R_AARCH64_ADR_PREL_LO21 => Rule(Symbol, Place, ADR),
        R_AARCH64_ADR_PREL_PG_HI21 => Rule(Symbol, Page, ADRP),
        R_AARCH64_ADR_PREL_PG_HI21_NC => Rule(Symbol, Page, ADRP.fit(Fit::Any)),
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => Rule(Symbol, Zero, lo12(0)),
        R_AARCH64_LDST16_ABS_LO12_NC => Rule(Symbol, Zero, lo12(1)),
        R_AARCH64_LDST32_ABS_LO12_NC => Rule(Symbol, Zero, lo12(2)),
        R_AARCH64_LDST64_ABS_LO12_NC => Rule(Symbol, Zero, lo12(3)),
        R_AARCH64_LDST128_ABS_LO12_NC => Rule(Symbol, Zero, lo12(4)),
        R_AARCH64_TSTBR14 => Rule(Branch, Place, IMM14),
        R_AARCH64_CONDBR19 => Rule(Branch, Place, IMM19),
        R_AARCH64_JUMP26 | R_AARCH64_CALL26 => Rule(Branch, Place, IMM26),

        R_AARCH64_MOVW_GOTOFF_G0..=R_AARCH64_MOVW_GOTOFF_G3 => {
            Rule(address, Base::Got, movw_group(kind - R_AARCH64_MOVW_GOTOFF_G0))
        }
        R_AARCH64_GOTREL64 => Rule(Symbol, Base::Got, Field::DOUBLE),
        R_AARCH64_GOTREL32 => Rule(Symbol, Base::Got, SIGNED_WORD),
        R_AARCH64_GOTPCREL32 => Rule(Term::BareGot, Place, SIGNED_WORD),
        R_AARCH64_GOT_LD_PREL19 => Rule(address, Place, IMM19),
        R_AARCH64_LD64_GOTOFF_LO15 => Rule(address, Base::Got, LO15),
        R_AARCH64_ADR_GOT_PAGE => Rule(address, Page, ADRP),
        R_AARCH64_LD64_GOT_LO12_NC => Rule(address, Zero, lo12(3)),
        R_AARCH64_LD64_GOTPAGE_LO15 => Rule(address, GotPage, LO15),

        R_AARCH64_TLSGD_ADR_PREL21 => Rule(index, Place, ADR),
        R_AARCH64_TLSGD_ADR_PAGE21 => Rule(index, Page, ADRP),
        R_AARCH64_TLSGD_ADD_LO12_NC => Rule(index, Zero, lo12(0)),
        R_AARCH64_TLSGD_MOVW_G1 => Rule(index, Base::Got, signed_movw(1)),
        R_AARCH64_TLSGD_MOVW_G0_NC => Rule(index, Base::Got, movw(0)),
        R_AARCH64_TLSLD_ADR_PREL21 => Rule(module, Place, ADR),
        R_AARCH64_TLSLD_ADR_PAGE21 => Rule(module, Page, ADRP),
        R_AARCH64_TLSLD_ADD_LO12_NC => Rule(module, Zero, lo12(0)),
        R_AARCH64_TLSLD_MOVW_G1 => Rule(module, Base::Got, signed_movw(1)),
        R_AARCH64_TLSLD_MOVW_G0_NC => Rule(module, Base::Got, movw(0)),
        R_AARCH64_TLSLD_LD_PREL19 => Rule(module, Place, IMM19),
        R_AARCH64_TLSLD_MOVW_DTPREL_G2..=R_AARCH64_TLSLD_LDST64_DTPREL_LO12_NC => {
            Rule(ModuleOffset, Zero, tls_offset(kind - R_AARCH64_TLSLD_MOVW_DTPREL_G2))
        }
        R_AARCH64_TLSLD_LDST128_DTPREL_LO12 => Rule(ModuleOffset, Zero, unsigned(lo12(4))),
        R_AARCH64_TLSLD_LDST128_DTPREL_LO12_NC => Rule(ModuleOffset, Zero, lo12(4)),
        R_AARCH64_TLSIE_MOVW_GOTTPREL_G1 => Rule(initial_exec, Base::Got, signed_movw(1)),
        R_AARCH64_TLSIE_MOVW_GOTTPREL_G0_NC => Rule(initial_exec, Base::Got, movw(0)),
        R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 => Rule(initial_exec, Page, ADRP),
        R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC => Rule(initial_exec, Zero, lo12(3)),
        R_AARCH64_TLSIE_LD_GOTTPREL_PREL19 => Rule(initial_exec, Place, IMM19),
        R_AARCH64_TLSLE_MOVW_TPREL_G2..=R_AARCH64_TLSLE_LDST64_TPREL_LO12_NC => {
            Rule(ThreadOffset, Zero, tls_offset(kind - R_AARCH64_TLSLE_MOVW_TPREL_G2))
        }
        R_AARCH64_TLSLE_LDST128_TPREL_LO12 => Rule(ThreadOffset, Zero, unsigned(lo12(4))),
        R_AARCH64_TLSLE_LDST128_TPREL_LO12_NC => Rule(ThreadOffset, Zero, lo12(4)),
        R_AARCH64_TLSDESC_LD_PREL19 => Rule(descriptor, Place, IMM19),
        R_AARCH64_TLSDESC_ADR_PREL21 => Rule(descriptor, Place, ADR),
        R_AARCH64_TLSDESC_ADR_PAGE21 => Rule(descriptor, Page, ADRP),
        R_AARCH64_TLSDESC_LD64_LO12 => Rule(descriptor, Zero, lo12(3)),
        R_AARCH64_TLSDESC_ADD_LO12 => Rule(descriptor, Zero, lo12(0)),
        R_AARCH64_TLSDESC_OFF_G1 => Rule(descriptor, Base::Got, signed_movw(1)),
        R_AARCH64_TLSDESC_OFF_G0_NC => Rule(descriptor, Base::Got, movw(0)),

        R_AARCH64_COPY => Rule(Term::Copy, Zero, Field::BYTE),
        R_AARCH64_RELATIVE => Rule(Term::Relative, Zero, Field::DOUBLE),
        R_AARCH64_IRELATIVE => Rule(Term::Indirect, Zero, Field::DOUBLE),
        R_AARCH64_TLS_DTPMOD => Rule(Term::Module, Zero, Field::DOUBLE),
        R_AARCH64_TLS_DTPREL => Rule(ModuleOffset, Zero, Field::DOUBLE),
        R_AARCH64_TLS_TPREL => Rule(ThreadOffset, Zero, Field::DOUBLE),
        R_AARCH64_TLSDESC => Rule(Term::Descriptor, Zero, Field::DOUBLE),
        _ => return None,
    })
}

/// The `DTPREL` and the `TPREL` relocations are numbered alike, from `MOVW_…_G2` on.
fn tls_offset(number: u32) -> Field {
    match number {
        0 => signed_movw(2),
        1 => signed_movw(1),
        2 => movw(1),
        3 => signed_movw(0),
        4 => movw(0),
        5 => HI12,
        // `ADD`, then `LDST8` to `LDST64`, each followed by its `_NC`.
        _ => lo12((number / 2).saturating_sub(4)).fit(if number % 2 == 1 {
            Fit::Any
        } else {
            Fit::Unsigned
        }),
    }
}

fn veneer(target: u64) -> Vec<u8> {
    const LDR_X16_AFTER_NEXT: u32 = 0x5800_0050;
    const BR_X16: u32 = 0xd61f_0200;
    [LDR_X16_AFTER_NEXT, BR_X16, target as u32, (target >> 32) as u32]
        .map(u32::to_le_bytes)
        .concat()
}
