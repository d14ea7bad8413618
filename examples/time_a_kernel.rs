//! Times one function on several CPUs, checks its result, and says what limits it.
//!
//! `cargo run --example time_a_kernel`

use anyhow::{Context, Result, ensure};
use sim_iss::{Argument, Call, Contents, Cpu, Machine, Stop};

/// It has `int dot(const signed char *a, const signed char *b, int count)`.
const OBJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels/dot.o");
const COUNT: usize = 1024;

fn main() -> Result<()> {
    let vector = |value| Argument::from(Contents::Bytes(vec![value; COUNT]));
    let call = Call::new("dot").args([vector(2), vector(3), Argument::Word(COUNT as i64)]);

    for name in ["cortex-a53", "cortex-a55", "neoverse-v2"] {
        let builder = Machine::builder(OBJECT).cpu(Cpu::named(name)?);
        let mut machine = builder.call(call.clone()).build()?;
        let stop = machine.run();
        ensure!(stop == Stop::Exit(0), "the call did not return: {stop:?}");

        let stats = machine.stats();
        let returned = stats.call.and_then(|call| call.returned).context("it has a result")?;
        ensure!(returned.int32 == 6 * COUNT as i32, "the result is wrong: {}", returned.int32);
        let cycles = stats.cycles.context("timing is on by default")?;
        println!("{name}: {cycles} cycles for {} instructions", stats.instructions);
        if let Some(hottest) = stats.loops.first() {
            println!("  {}", hottest.limit);
        }
    }
    Ok(())
}

#[test]
fn it_gets_the_right_result_on_each_cpu() -> Result<()> {
    main()
}
