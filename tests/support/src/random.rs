//! Fresh random instruction words.

use fastrand::Rng;

/// A generator and its seed, which is `SEED` if that is set.
pub fn seeded() -> (u64, Rng) {
    let seed =
        std::env::var("SEED").map_or_else(|_| fastrand::u64(..), |seed| seed.parse().unwrap());
    (seed, Rng::with_seed(seed))
}

/// Random bits, rich in what aliases and idioms look for: fields that are zero, all ones or alike.
pub fn cornered_bits(rng: &mut Rng) -> u32 {
    let mut bits = rng.u32(..);
    for (low, width) in [(0, 5), (5, 5), (10, 6), (16, 5), (21, 3)] {
        let mask = (1 << width) - 1;
        let field = match rng.u8(..8) {
            0 => 0,
            1 => mask,
            2 => bits >> 5,
            _ => continue,
        };
        bits = bits & !(mask << low) | (field & mask) << low;
    }
    bits
}
