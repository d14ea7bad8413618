//! What only a user of the library meets. The tests of timing use the rest of it.

use sim_iss::{Call, Machine, Stop};
use sim_test_support::binary::assert_mentions;
use sim_test_support::project_file;

#[test]
fn warnings_are_kept_and_a_second_run_adds_nothing() {
    let builder = Machine::builder(project_file("tests/guests/thumb/suspect.elf"));
    let mut machine = builder.check(true).build().unwrap();
    assert!(machine.warnings().is_empty());
    assert_eq!(machine.run(), Stop::Exit(0));
    let (warnings, instructions) = (machine.warnings().to_vec(), machine.stats().instructions);
    assert_mentions(&warnings[0], &["sqrshr r0, r0", "UNPREDICTABLE"]);

    assert_eq!(machine.run(), Stop::Exit(0));
    assert_eq!((machine.stats().instructions, machine.warnings()), (instructions, &warnings[..]));
}

#[test]
fn a_buffer_can_be_read_after_a_call() {
    let call = Call::new("put").args(["buf:4", "2"].map(|it| it.parse().unwrap()));
    let builder = Machine::builder(project_file("tests/guests/call/thumb.o"));
    let mut machine = builder.call(call).build().unwrap();
    assert_eq!(machine.run(), Stop::Exit(0));
    assert_eq!((machine.buffer(1), machine.buffer(2)), (Some(vec![0, 0, 1, 0]), None));
}
