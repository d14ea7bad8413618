//! The steps that compiled code has most of. Every two of a list share a handler.

use std::sync::LazyLock;

use sim_core::exec::{Frequent, Pairs};

use super::{branch, float, integer, load_store, simd};
use crate::cpu::Cpu;

pub(crate) static PAIRS: LazyLock<Pairs<Cpu>> = LazyLock::new(|| {
    let scalar = integer::frequent().and(load_store::frequent()).and(branch::frequent());
    let vector = simd::frequent().and(float::frequent()).and(load_store::frequent_vectors());
    Pairs::of(scalar).and(vector.and(integer::loop_control()).and(branch::loop_control()))
});

#[cfg(test)]
mod tests {
    use crate::Decoder;
    use crate::timing::{MODELS, Processor};

    fn check(words: &[u32]) {
        let model = MODELS.iter().find(|model| model.name == "neoverse-v2").unwrap();
        let mut decoder = Decoder::new(Processor::built_in(*model).into());
        assert_eq!(sim_core::exec::unpaired(&mut decoder, 0, words), [0; 0]);
    }

    #[test]
    fn frequent_scalar_instructions_pair_up() {
        check(&[
            0x9100_0420, // add x0, x1, #1
            0x2a01_03e0, // mov w0, w1
            0xd280_00e0, // mov x0, #7
            0x1200_0420, // and w0, w1, #3
            0xf940_0420, // ldr x0, [x1, #8]
            0x3862_6820, // ldrb w0, [x1, x2]
            0xa901_07e0, // stp x0, x1, [sp, #16]
            0xb400_0040, // cbz x0, #8
        ]);
    }

    #[test]
    fn frequent_vector_instructions_pair_up() {
        check(&[
            0xad40_0400, // ldp q0, q1, [x0]
            0x4ea2_8420, // add v0.4s, v1.4s, v2.4s
            0x4e62_8020, // smlal2 v0.4s, v1.8h, v2.8h
            0x0e22_c020, // smull v0.8h, v1.8b, v2.8b
            0x0e62_1020, // saddw v0.4s, v1.4s, v2.4h
            0x4fa2_1020, // fmla v0.4s, v1.4s, v2.s[1]
            0x5400_0041, // b.ne #8
        ]);
    }
}
