//! Times a function of a guest through the library.

use sim_iss::{Call, Cpu, Machine, Stop};
use sim_test_support::project_file;

/// Of one warm call, which must return. `guest` is a path from the project's root, and `cpu`
/// a name or a model file.
pub fn cycles(guest: &str, cpu: &str, function: &str) -> f64 {
    let builder = Machine::builder(project_file(guest));
    let mut machine =
        builder.cpu(Cpu::select(cpu).unwrap()).call(Call::new(function)).build().unwrap();
    assert_eq!(machine.run(), Stop::Exit(0));
    machine.stats().cycles.unwrap() as f64
}
