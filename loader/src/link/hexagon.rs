//! Hexagon's relocations, by the names of the "Hexagon Application Binary Interface".

use super::rule::Base::{self, Place, Static, Zero};
use super::rule::Term::{self, Branch, Got, ModuleOffset, Symbol, ThreadOffset};
use super::rule::{Bits, Field, Fit, Isa, Rule, Slot, scatter};

// Those that are left out lie inside the ranges of `rule`, or are not supported.
const R_HEX_NONE: u32 = 0;
const R_HEX_B22_PCREL: u32 = 1;
const R_HEX_B15_PCREL: u32 = 2;
const R_HEX_B7_PCREL: u32 = 3;
const R_HEX_LO16: u32 = 4;
const R_HEX_32: u32 = 6;
const R_HEX_16: u32 = 7;
const R_HEX_8: u32 = 8;
const R_HEX_GPREL16_0: u32 = 9;
const R_HEX_GPREL16_3: u32 = 12;
const R_HEX_B13_PCREL: u32 = 14;
const R_HEX_B9_PCREL: u32 = 15;
const R_HEX_B32_PCREL_X: u32 = 16;
const R_HEX_32_6_X: u32 = 17;
const R_HEX_B22_PCREL_X: u32 = 18;
const R_HEX_B7_PCREL_X: u32 = 22;
const R_HEX_16_X: u32 = 23;
const R_HEX_6_X: u32 = 30;
const R_HEX_32_PCREL: u32 = 31;
const R_HEX_COPY: u32 = 32;
const R_HEX_GLOB_DAT: u32 = 33;
const R_HEX_JMP_SLOT: u32 = 34;
const R_HEX_RELATIVE: u32 = 35;
const R_HEX_PLT_B22_PCREL: u32 = 36;
const R_HEX_GOTREL_LO16: u32 = 37;
const R_HEX_GOTREL_32: u32 = 39;
const R_HEX_GOT_LO16: u32 = 40;
const R_HEX_GOT_16: u32 = 43;
const R_HEX_DTPMOD_32: u32 = 44;
const R_HEX_DTPREL_LO16: u32 = 45;
const R_HEX_DTPREL_16: u32 = 48;
const R_HEX_GD_PLT_B22_PCREL: u32 = 49;
const R_HEX_GD_GOT_LO16: u32 = 50;
const R_HEX_GD_GOT_16: u32 = 53;
const R_HEX_IE_LO16: u32 = 54;
const R_HEX_IE_32: u32 = 56;
const R_HEX_IE_GOT_LO16: u32 = 57;
const R_HEX_IE_GOT_16: u32 = 60;
const R_HEX_TPREL_LO16: u32 = 61;
const R_HEX_TPREL_16: u32 = 64;
const R_HEX_6_PCREL_X: u32 = 65;
const R_HEX_GOTREL_32_6_X: u32 = 66;
const R_HEX_GOTREL_11_X: u32 = 68;
const R_HEX_GOT_32_6_X: u32 = 69;
const R_HEX_GOT_11_X: u32 = 71;
const R_HEX_DTPREL_32_6_X: u32 = 72;
const R_HEX_DTPREL_11_X: u32 = 74;
const R_HEX_GD_GOT_32_6_X: u32 = 75;
const R_HEX_GD_GOT_11_X: u32 = 77;
const R_HEX_IE_32_6_X: u32 = 78;
const R_HEX_IE_16_X: u32 = 79;
const R_HEX_IE_GOT_32_6_X: u32 = 80;
const R_HEX_IE_GOT_11_X: u32 = 82;
const R_HEX_TPREL_32_6_X: u32 = 83;
const R_HEX_TPREL_11_X: u32 = 85;
const R_HEX_LD_PLT_B22_PCREL: u32 = 86;
const R_HEX_LD_GOT_LO16: u32 = 87;
const R_HEX_LD_GOT_16: u32 = 90;
const R_HEX_LD_GOT_32_6_X: u32 = 91;
const R_HEX_LD_GOT_11_X: u32 = 93;
const R_HEX_GD_PLT_B22_PCREL_X: u32 = 95;
const R_HEX_GD_PLT_B32_PCREL_X: u32 = 96;
const R_HEX_LD_PLT_B22_PCREL_X: u32 = 97;
const R_HEX_LD_PLT_B32_PCREL_X: u32 = 98;

pub(super) const ISA: Isa = Isa {
    word_size: 4,
    rule,
    veneer,
    thread_control_block: None,
    has_addends_in_got: false,
    has_relative_absence: false,
};

/// The bits that a constant extender has of its value.
const EXTENDER: Field = Field::new(4, Bits::Pieces(EXTENDER_PIECES), 31, 6);
const EXTENDER_PIECES: &[(u32, u32)] = &[(0, 14), (16, 12)];
/// The rest, in the instruction after it. The ABI's names have the width of the whole operand.
const EXTENDED: Field = Field::new(4, Bits::Operand, 5, 0);
const HALFWORD: Bits = Bits::Pieces(&[(0, 14), (22, 2)]);
const LOW: Field = Field::new(4, HALFWORD, 15, 0);
const HIGH: Field = Field::new(4, HALFWORD, 31, 16);
/// Of the branches, only this cannot be extended.
const B13: Field = Field::new(4, Bits::Pieces(&[(1, 11), (13, 1), (21, 1)]), 14, 2).distance();
const SHORT: Field = Field::new(4, Bits::Operand, 15, 0).fit(Fit::Signed);

/// `LO16`, `HI16`, `32` and `16`, in the order in which each family numbers them.
const PLAIN: [Field; 4] = [LOW, HIGH, Field::WORD, SHORT];
/// `32_6_X`, `16_X` and `11_X`, likewise.
const WITH_EXTENDER: [Field; 3] = [EXTENDER, EXTENDED, EXTENDED];

fn branch(width: u32) -> Rule {
    Rule(Branch, Place, Field::new(4, Bits::Operand, width + 1, 2).distance())
}

fn rule(kind: u32) -> Option<Rule> {
    let plain = |first: u32| PLAIN[(kind - first) as usize];
    let extended = |first: u32| WITH_EXTENDER[(kind - first) as usize];
    let (address, initial_exec) = (Got(Slot::Address), Got(Slot::ThreadOffset));
    let (index, module) = (Got(Slot::TlsIndex), Got(Slot::TlsModule));
    Some(match kind {
        R_HEX_NONE => Rule(Term::Nothing, Zero, Field::BYTE),
        R_HEX_B22_PCREL | R_HEX_PLT_B22_PCREL => branch(22),
        R_HEX_B15_PCREL => branch(15),
        R_HEX_B13_PCREL => Rule(Branch, Place, B13),
        R_HEX_B9_PCREL => branch(9),
        R_HEX_B7_PCREL => branch(7),
        R_HEX_B32_PCREL_X => Rule(Branch, Place, EXTENDER),
        R_HEX_B22_PCREL_X..=R_HEX_B7_PCREL_X => Rule(Branch, Place, EXTENDED),
        R_HEX_6_PCREL_X => Rule(Symbol, Place, EXTENDED),
        R_HEX_32_PCREL => Rule(Symbol, Place, Field::WORD),

        R_HEX_LO16..=R_HEX_32 => Rule(Symbol, Zero, plain(R_HEX_LO16)),
        R_HEX_16 => Rule(Symbol, Zero, Field::HALF),
        R_HEX_8 => Rule(Symbol, Zero, Field::BYTE),
        R_HEX_32_6_X => Rule(Symbol, Zero, EXTENDER),
        R_HEX_16_X..=R_HEX_6_X => Rule(Symbol, Zero, EXTENDED),
        R_HEX_GPREL16_0..=R_HEX_GPREL16_3 => {
            let scale = kind - R_HEX_GPREL16_0;
            let field = Field::new(4, Bits::Operand, scale + 15, scale);
            Rule(Symbol, Static, field.fit(Fit::Unsigned).scaled())
        }

        R_HEX_GOTREL_LO16..=R_HEX_GOTREL_32 => Rule(Symbol, Base::Got, plain(R_HEX_GOTREL_LO16)),
        R_HEX_GOTREL_32_6_X..=R_HEX_GOTREL_11_X => {
            Rule(Symbol, Base::Got, extended(R_HEX_GOTREL_32_6_X))
        }
        R_HEX_GOT_LO16..=R_HEX_GOT_16 => Rule(address, Base::Got, plain(R_HEX_GOT_LO16)),
        R_HEX_GOT_32_6_X..=R_HEX_GOT_11_X => Rule(address, Base::Got, extended(R_HEX_GOT_32_6_X)),

        R_HEX_GD_PLT_B22_PCREL | R_HEX_LD_PLT_B22_PCREL => {
            Rule(Term::TlsGetAddr, Place, branch(22).2)
        }
        R_HEX_GD_PLT_B32_PCREL_X | R_HEX_LD_PLT_B32_PCREL_X => {
            Rule(Term::TlsGetAddr, Place, EXTENDER)
        }
        R_HEX_GD_PLT_B22_PCREL_X | R_HEX_LD_PLT_B22_PCREL_X => {
            Rule(Term::TlsGetAddr, Place, EXTENDED)
        }
        R_HEX_GD_GOT_LO16..=R_HEX_GD_GOT_16 => Rule(index, Base::Got, plain(R_HEX_GD_GOT_LO16)),
        R_HEX_GD_GOT_32_6_X..=R_HEX_GD_GOT_11_X => {
            Rule(index, Base::Got, extended(R_HEX_GD_GOT_32_6_X))
        }
        R_HEX_LD_GOT_LO16..=R_HEX_LD_GOT_16 => Rule(module, Base::Got, plain(R_HEX_LD_GOT_LO16)),
        R_HEX_LD_GOT_32_6_X..=R_HEX_LD_GOT_11_X => {
            Rule(module, Base::Got, extended(R_HEX_LD_GOT_32_6_X))
        }
        R_HEX_DTPREL_LO16..=R_HEX_DTPREL_16 => Rule(ModuleOffset, Zero, plain(R_HEX_DTPREL_LO16)),
        R_HEX_DTPREL_32_6_X..=R_HEX_DTPREL_11_X => {
            Rule(ModuleOffset, Zero, extended(R_HEX_DTPREL_32_6_X))
        }
        R_HEX_IE_LO16..=R_HEX_IE_32 => Rule(initial_exec, Zero, plain(R_HEX_IE_LO16)),
        R_HEX_IE_32_6_X..=R_HEX_IE_16_X => Rule(initial_exec, Zero, extended(R_HEX_IE_32_6_X)),
        R_HEX_IE_GOT_LO16..=R_HEX_IE_GOT_16 => {
            Rule(initial_exec, Base::Got, plain(R_HEX_IE_GOT_LO16))
        }
        R_HEX_IE_GOT_32_6_X..=R_HEX_IE_GOT_11_X => {
            Rule(initial_exec, Base::Got, extended(R_HEX_IE_GOT_32_6_X))
        }
        R_HEX_TPREL_LO16..=R_HEX_TPREL_16 => Rule(ThreadOffset, Zero, plain(R_HEX_TPREL_LO16)),
        R_HEX_TPREL_32_6_X..=R_HEX_TPREL_11_X => {
            Rule(ThreadOffset, Zero, extended(R_HEX_TPREL_32_6_X))
        }

        R_HEX_GLOB_DAT | R_HEX_JMP_SLOT => Rule(Symbol, Zero, Field::WORD),
        R_HEX_COPY => Rule(Term::Copy, Zero, Field::BYTE),
        R_HEX_RELATIVE => Rule(Term::Relative, Zero, Field::WORD),
        R_HEX_DTPMOD_32 => Rule(Term::Module, Zero, Field::WORD),
        _ => return None,
    })
}

fn veneer(target: u64) -> Vec<u8> {
    const IMMEXT: u64 = 0x0000_4000;
    const TRANSFER_TO_R28: u64 = 0x7800_c01c;
    const JUMPR_R28: u64 = 0x529c_c000;
    let extender = scatter(EXTENDER_PIECES, IMMEXT, target >> 6);
    let transfer = scatter(&[(5, 6)], TRANSFER_TO_R28, target);
    [extender, transfer, JUMPR_R28].map(|word| (word as u32).to_le_bytes()).concat()
}
