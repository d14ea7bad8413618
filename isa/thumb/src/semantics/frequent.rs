//! The steps that compiled code has most of. Every two of a list share a handler.

use std::sync::LazyLock;

use sim_core::exec::{Frequent, Pairs};

use super::{branch, integer, load_store, mve};
use crate::cpu::Cpu;

pub(crate) static PAIRS: LazyLock<Pairs<Cpu>> = LazyLock::new(|| {
    let scalar = integer::frequent().and(load_store::frequent()).and(branch::frequent());
    Pairs::of(scalar)
        .and(integer::guarded().and(branch::guarded()))
        .and(branch::tables())
        .and(mve::frequent().and(branch::loop_control()))
});

#[cfg(test)]
mod tests {
    use crate::timing::Processor;
    use crate::{Decoder, Mode};

    fn check(words: &[u32]) {
        let mut decoder = Decoder::new(Processor::named("cortex-m55").unwrap().into());
        assert_eq!(
            sim_core::exec::unpaired(
                &mut decoder,
                Mode::default().with(Mode::FLOAT_READY, true).at(0),
                words
            ),
            [0; 0]
        );
    }

    #[test]
    fn frequent_scalar_instructions_pair_up() {
        check(&[
            0x0000_4640, // mov r0, r8
            0x0000_3001, // adds r0, #1
            0x10f2_ea81, // eor r0, r1, r2, ror #7
            0x0b01_f811, // ldrb r0, [r1], #1
            0x0000_9001, // str r0, [sp, #4]
            0x0000_b120, // cbz r0, #8
        ]);
    }

    #[test]
    fn frequent_vector_instructions_pair_up() {
        check(&[
            0x1e88_ecb0, // vldrh.u16 q0, [r0], #16
            0x4e22_eef0, // vmlava.s16 r4, q0, q1
            0x0c54_ef02, // vfma.f32 q0, q1, q2
            0x1f00_ed80, // vstrw.32 q0, [r0]
        ]);
    }
}
