//! What the benchmarks of whole processes share.

use std::process::{Command, Stdio};
use std::time::Duration;

use criterion::Criterion;

/// Few samples, as each takes long.
pub fn briefly() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args()
}

/// Runs a command with its output thrown away. It must end with one of the `statuses`.
pub fn run(command: &mut Command, statuses: &[i32]) {
    let done = command.stdout(Stdio::null()).output().expect("it is installed");
    let is_expected = done.status.code().is_some_and(|code| statuses.contains(&code));
    assert!(is_expected, "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
}
