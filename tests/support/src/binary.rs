//! Running the `sim` binary.

use std::process::{Command, Output};

use crate::commands::SIM;
use crate::project_file;

/// `sim`, about to run in the project's root.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(&*SIM);
    command.args(arguments).current_dir(project_file("")).env_remove("QEMU_LD_PREFIX");
    command
}

/// A process that has exited.
pub struct Done {
    /// Its exit status.
    pub status: i32,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

impl Done {
    /// Runs a command, which must not die of a signal.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: status.code().unwrap_or_else(|| panic!("{status}: {err}")), out, err }
    }
}

/// Runs `sim` in the project's root.
pub fn sim(arguments: &[&str]) -> Done {
    Done::of(&mut command(arguments))
}

/// Each that is `wanted` must be in the text.
#[track_caller]
pub fn assert_mentions(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// `sim` must fail with status 125, no output, and one line that mentions what is `wanted`.
#[track_caller]
pub fn assert_refused(arguments: &[&str], wanted: &[&str]) {
    let done = sim(arguments);
    assert_eq!(
        (done.status, done.out.as_str(), done.err.lines().count()),
        (125, "", 1),
        "{}",
        done.err
    );
    assert_mentions(&done.err, wanted);
}
