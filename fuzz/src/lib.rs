//! The fuzz targets, which both libFuzzer and the seeded tests call. See `docs/fuzzing.md`.
//!
//! A target may refuse its input. It may not panic, hang, or take memory without bound.

mod decoders;
mod files;
mod loader;
mod random_code;
mod sandbox;

pub use random_code::Guest;
pub use sandbox::isolated;

/// Tries one input.
pub type Target = fn(&[u8]);

/// Every target, under the name that `fuzz/seed` has for it too.
pub const TARGETS: [(&str, Target); 16] = [
    ("elf", loader::elf),
    ("dwarf", loader::dwarf),
    ("link", loader::link),
    ("gpu", loader::gpu),
    ("decode-aarch64", decoders::aarch64),
    ("decode-thumb", decoders::thumb),
    ("decode-hexagon", decoders::hexagon),
    ("decode-amdgpu", decoders::amdgpu),
    ("run-aarch64", random_code::aarch64),
    ("run-thumb", random_code::thumb),
    ("run-hexagon", random_code::hexagon),
    ("model", files::model),
    ("board", files::board),
    ("snippet", files::snippet),
    ("results", files::results),
    ("baseline", files::baseline),
];

/// The target with a name.
pub fn target(name: &str) -> Option<Target> {
    TARGETS.iter().find(|(other, _)| *other == name).map(|&(_, target)| target)
}
