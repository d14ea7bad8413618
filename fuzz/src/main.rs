//! libFuzzer's way into the target that `FUZZ_TARGET` names. A binary for each would link the
//! whole simulator sixteen times.

#![no_main]

use std::sync::LazyLock;

use sim_fuzz::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    sim_fuzz::target(&name).expect("there is such a target")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
