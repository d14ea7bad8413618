//! The steps that compiled code has most of. Every two of them share a handler. HVX's are not
//! among them, since their work outweighs a dispatch.

use std::sync::LazyLock;

use sim_core::exec::{Frequent, Pairs};

use super::{branch, integer, load_store};
use crate::cpu::Cpu;

pub(crate) static PAIRS: LazyLock<Pairs<Cpu>> = LazyLock::new(|| {
    Pairs::of(integer::frequent().and(load_store::frequent()).and(branch::frequent()))
});

#[cfg(test)]
mod tests {
    use crate::Decoder;
    use crate::timing::Processor;

    fn check(words: &[u32]) {
        let mut decoder = Decoder::new(Processor::named("hexagonv73").unwrap().into());
        assert_eq!(sim_core::exec::unpaired(&mut decoder, 0, words), [0; 0]);
    }

    #[test]
    fn frequent_instructions_pair_up() {
        check(&[
            0x7061_c000, // r0 = r1
            0x7e00_c020, // if (p0) r0 = #1
            0x8e81_c320, // r0 ^= lsr(r1, #3)
            0x7500_c020, // p0 = cmp.eq(r0, #1)
            0x9181_c020, // r0 = memw(r1 + #4)
            0xa181_c001, // memw(r1 + #4) = r0
        ]);
    }
}
