//! The cryptographic extensions, which treat each granule as NEON does a register.

use bytemuck::cast;
use sim_core::crypto::{aes, sm4};

use super::elements::apart;
use super::lanewise::whole;
use super::operands;
use crate::semantics::{Action, Family, Semantics, family};

pub(super) const FAMILIES: &[Family] = &[
    family("AESE_ZZZ_B", |i| apart(operands(i), whole(|_, n, m| aes::substitute(n ^ m)))),
    family("AESD_ZZZ_B", |i| apart(operands(i), whole(|_, n, m| aes::inverse_substitute(n ^ m)))),
    family("AESMC_ZZ_B", |i| apart(operands(i), whole(|_, _, m| aes::mix_columns(m)))),
    family("AESIMC_ZZ_B", |i| apart(operands(i), whole(|_, _, m| aes::inverse_mix_columns(m)))),
    family("SM4E_ZZZ_S", |i| apart(operands(i), on_words(sm4::encrypt))),
    family("SM4EKEY_ZZZ_S", |i| apart(operands(i), on_words(sm4::expand_key))),
    family("RAX1_ZZZ_D", |i| {
        Action::compute(operands(i), whole(|_, n, m| n ^ m.map(|lane: u64| lane.rotate_left(1))))
    }),
];

fn on_words(operation: impl Fn([u32; 4], [u32; 4]) -> [u32; 4] + Copy) -> impl Semantics {
    whole(move |_, n, m| cast(operation(cast(n), cast(m))))
}
