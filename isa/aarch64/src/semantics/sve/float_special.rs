//! Products of halves and BFloat16s, and the steps of exponentials and trigonometry.

use std::cmp::Ordering;

use sim_core::float::{Environment, Format, unsigned_recip_estimate, unsigned_rsqrt_estimate};

use super::elements::{each, each_of, sign_extended, truncated};
use super::float::{each_of_floats, software};
use super::operands;
use super::sources::indexed_by;
use crate::cpu::Operands;
use crate::semantics::float::dot_add;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("FML{A,S}L{B,T}_ZZZ{,I}_SHH BFMLAL{B,T}_ZZZ{,I}", multiply_add_long),
    family("BFDOT_ZZ{Z,I}", |i| singles(i, 2, |o| each_of(o, |[a, n, m], _| dot_add(a, n, m)))),
    // A 2 × 2 matrix in each granule, plus the product of a 2 × 4 one and the transpose of another.
    family("BFMMLA_ZZZ_HtoS", |i| {
        each(operands(i), |cpu, o, index| {
            let (row, column) = (index & !1, index & !3 | (index & 1) << 1);
            let step = |sum, k| {
                dot_add(sum, cpu.unsigned(o.n, 2, row + k), cpu.unsigned(o.m, 2, column + k))
            };
            (0..2).fold(cpu.unsigned(o.a, 2, index), step)
        })
    }),
    family("URECPE_ZPmZ_S", |i| {
        each_of(operands(i), |[.., m], _| unsigned_recip_estimate(m as u32).into())
    }),
    family("URSQRTE_ZPmZ_S", |i| {
        each_of(operands(i), |[.., m], _| unsigned_rsqrt_estimate(m as u32).into())
    }),
    family("FSCALE_ZPmZ_?", |i| software(i, scale)),
    family("FLOGB_ZPmZ_?", |i| software(i, logarithm)),
    family("FEXPA_ZZ_?", |i| software(i, exponential)),
    family("FTSMUL_ZZZ_?", |i| {
        software(i, |env, f, [_, n, m], _| match env.mul(f, n, n) {
            nan if f.abs(nan) > f.infinity() => nan,
            square => negated_if(f, square, m & 1),
        })
    }),
    family("FTSSEL_ZZZ_?", |i| {
        software(i, |_, f, [_, n, m], _| negated_if(f, if m & 1 == 1 { one(f) } else { n }, m & 2))
    }),
    family("FTMAD_ZZI_?", |i| {
        software(i, |env, f, [_, n, m], o| {
            let series = &COEFFICIENTS[usize::from(o.shift) - 1][usize::from(f.abs(m) != m)];
            env.mul_add(f, series.get(o.imm as usize).copied().unwrap_or(0), n, f.abs(m))
        })
    }),
];

/// The manual's `FPTrigMAddCoefficient`: for each precision, the series of the sine and the cosine.
#[rustfmt::skip]
const COEFFICIENTS: [[&[u64]; 2]; 3] = [
    [&[0x3c00, 0xb155, 0x2030], &[0x3c00, 0xb800, 0x293a]],
    [
        &[0x3f80_0000, 0xbe2a_aaab, 0x3c08_8886, 0xb950_08b9, 0x3636_9d6d],
        &[0x3f80_0000, 0xbf00_0000, 0x3d2a_aaa6, 0xbab6_0705, 0x37cd_37cc],
    ],
    [
        &[0x3ff0_0000_0000_0000, 0xbfc5_5555_5555_5543, 0x3f81_1111_1110_f30c, 0xbf2a_01a0_19b9_2fc6,
          0x3ec7_1de3_51f3_d22b, 0xbe5a_e5e2_b60f_7b91, 0x3de5_d840_8868_552f],
        &[0x3ff0_0000_0000_0000, 0xbfe0_0000_0000_0000, 0x3fa5_5555_5555_5536, 0xbf56_c16c_16c1_3a0b,
          0x3efa_01a0_19b1_e8d8, 0xbe92_7e4f_7282_f468, 0x3e21_ee96_d264_1b13, 0xbda8_f763_80fb_b401],
    ],
];

/// 2^(n/64), with 63 bits after the point. Rounded, they are the manual's `FPExpCoefficient`.
const POWERS: [u64; 64] = {
    let mut powers = [1 << 63; 64];
    let (mut step, mut root) = (32, (1_u128 << 127).isqrt());
    while step > 0 {
        let mut n = 0;
        while n < 64 {
            powers[n + step] = ((powers[n] as u128 * root) >> 63) as u64;
            n += 2 * step;
        }
        (step, root) = (step / 2, (root << 63).isqrt());
    }
    powers
};

fn one(format: Format) -> u64 {
    format.expand_immediate(0x70)
}

fn negated_if(format: Format, value: u64, bit: u64) -> u64 {
    if bit != 0 { format.neg(value) } else { value }
}

/// The results are singles. An indexed form picks an element of that `size`.
fn singles(i: Fields<'_>, size: u8, last: impl FnOnce(Operands) -> Action) -> Action {
    indexed_by(i, size, |o| last(Operands { shift: 2, ..o }))
}

/// `index` is the shift that gives the factors, `count` says whether to subtract, and `imm` whether
/// they are BFloat16s.
fn multiply_add_long(i: Fields<'_>) -> Action {
    let name = i.mnemonic();
    let (index, count, imm) = (
        16 * u8::from(name.ends_with('T')),
        name.contains("MLS").into(),
        name.starts_with('B').into(),
    );
    singles(i, 1, |o| {
        each_of_floats(Operands { index, count, imm, ..o }, |env, _, [a, n, m], o| {
            let narrow = if o.imm == 1 { Format::BFLOAT16 } else { Format::HALF };
            let [n, m] = [n, m].map(|pair| truncated(pair >> o.index, 1));
            env.mul_add_widening(narrow, a, negated_if(narrow, n, o.count.into()), m)
        })
    })
}

/// `FPScale`, as a product with one plus a zero of the same sign.
fn scale(env: &mut Environment, format: Format, [_, n, m]: [u64; 3], o: &Operands) -> u64 {
    // Enough to take any number out of range.
    let power = sign_extended(m, o.shift).clamp(-4096, 4096) as i32;
    env.mul_add_scaled(format, n ^ format.abs(n), [n, one(format)], power)
}

/// `FPLogB`.
fn logarithm(env: &mut Environment, format: Format, [.., m]: [u64; 3], _: &Operands) -> u64 {
    let (magnitude, least) = (format.abs(m), format.neg(0));
    if env.compare(format, magnitude, 0, true) != Some(Ordering::Greater) {
        env.raise_invalid();
        return least;
    }
    let fraction_bits = format.infinity().trailing_zeros();
    let biased = match magnitude >> fraction_bits {
        _ if magnitude == format.infinity() => return least - 1,
        0 => u64::from(magnitude.ilog2() + 1).wrapping_sub(fraction_bits.into()),
        biased => biased,
    };
    biased.wrapping_sub(one(format) >> fraction_bits)
}

/// The low bits of an element choose the fraction, and the next are the exponent.
fn exponential(_: &mut Environment, format: Format, [.., m]: [u64; 3], o: &Operands) -> u64 {
    let (index_bits, fraction_bits) =
        (if o.shift == 1 { 5 } else { 6 }, format.infinity().trailing_zeros());
    let power = POWERS[(m << (6 - index_bits)) as usize % 64] & u64::MAX >> 1;
    m >> index_bits << fraction_bits & format.infinity()
        | ((power >> (62 - fraction_bits)) + 1) >> 1
}
