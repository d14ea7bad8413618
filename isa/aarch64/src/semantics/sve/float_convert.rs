//! Conversions between precisions, and to and from integers.
//!
//! `shift` is the size of the larger type, whose elements hold both. `index` is the size of the
//! source, and `count` that of the result.

use sim_core::float::{AHP, Environment, Fixed, Format, Rounding, Vector as Floats};

use super::elements::{sign_extended, truncated};
use super::float::{each_of_floats, hosted};
use super::{operands, size_of_letter};
use crate::cpu::Operands;
use crate::semantics::float::format;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("FCVT{,X,LT,NT,XNT}_ZPmZ_?to? BFCVT{,NT}_ZPmZ", precision),
    family("{S,U}CVTF_ZPmZ_?to?", from_integer),
    family("FCVTZ{S,U}_ZPmZ_?to?", to_integer),
];

/// The bits of `imm`.
const SIGNED: u64 = 1;
const FROM_TOP: u64 = 2;
const TO_TOP: u64 = 4;
const TO_ODD: u64 = 8;
const TO_BFLOAT: u64 = 16;

fn sized(i: Fields<'_>, options: &[(u64, bool)]) -> Operands {
    let (from, to) = match i.name().as_bytes() {
        [.., from, b't', b'o', to] => {
            size_of_letter(*from).zip(size_of_letter(*to)).expect("they are sizes")
        }
        _ => (2, 1),
    };
    let imm = options.iter().filter(|(_, holds)| *holds).map(|(bit, _)| bit).sum();
    Operands { shift: from.max(to), index: from, count: to, imm, ..operands(i) }
}

fn precision(i: Fields<'_>) -> Action {
    let name = i.mnemonic();
    let options = [
        (FROM_TOP, name.ends_with("LT")),
        (TO_TOP, name.ends_with("NT")),
        (TO_ODD, name.contains('X')),
        (TO_BFLOAT, name.starts_with('B')),
    ];
    each_of_floats(sized(i, &options), |env, _, [_, old, m], o| {
        let (has, half, control) = (|bit: u64| o.imm & bit != 0, 4 << o.shift, env.control());
        let source = truncated(if has(FROM_TOP) { m >> half } else { m }, o.index);
        let to = if has(TO_BFLOAT) { Format::BFLOAT16 } else { format(o.count) };
        let rounding = if has(TO_ODD) { Rounding::ToOdd } else { env.rounding() };
        // SVE ignores the alternative half-precision format.
        env.set_control(control & !AHP);
        let result = env.convert(format(o.index), to, source, rounding);
        env.set_control(control);
        if has(TO_TOP) { result << half | truncated(old, o.count) } else { result }
    })
}

#[inline(always)]
fn integer(size: u8, o: &Operands) -> Fixed {
    Fixed { bits: 8 << size, signed: o.imm & SIGNED != 0, fraction_bits: 0 }
}

fn from_integer(i: Fields<'_>) -> Action {
    fn software(env: &mut Environment, _: Format, [.., m]: [u64; 3], o: &Operands) -> u64 {
        env.fixed_to_float(integer(o.index, o), format(o.count), truncated(m, o.index))
    }
    let o = sized(i, &[(SIGNED, !i.is_unsigned())]);
    match (o.index, o.count) {
        (2, 2) => hosted::<f32, 4>(
            o,
            |[.., m], env, o| {
                Floats::from_fixed(integer(2, o), |n| m.lane(n).to_bits().into(), env)
            },
            software,
        ),
        (3, 3) => hosted::<f64, 2>(
            o,
            |[.., m], env, o| Floats::from_fixed(integer(3, o), |n| m.lane(n).to_bits(), env),
            software,
        ),
        _ => each_of_floats(o, software),
    }
}

fn to_integer(i: Fields<'_>) -> Action {
    fn software(env: &mut Environment, _: Format, [.., m]: [u64; 3], o: &Operands) -> u64 {
        let to = integer(o.count, o);
        let result =
            env.float_to_fixed(format(o.index), to, truncated(m, o.index), Rounding::TowardsZero);
        if to.signed { sign_extended(result, o.count) as u64 } else { result }
    }
    let o = sized(i, &[(SIGNED, i.mnemonic().ends_with('S'))]);
    match (o.index, o.count) {
        (2, 2) => hosted::<f32, 4>(
            o,
            |[.., m], env, o| m.to_fixed(integer(2, o), Rounding::TowardsZero, env),
            software,
        ),
        (3, 3) => hosted::<f64, 2>(
            o,
            |[.., m], env, o| m.to_fixed(integer(3, o), Rounding::TowardsZero, env),
            software,
        ),
        _ => each_of_floats(o, software),
    }
}
