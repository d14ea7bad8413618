//! Running `sim` and other tools.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// The binary, built with this test's profile.
pub static SIM: LazyLock<PathBuf> = LazyLock::new(|| {
    // Cargo names it only to the tests and benchmarks of its own package.
    if let Some(path) = std::env::var_os("CARGO_BIN_EXE_sim") {
        return path.into();
    }
    let profile = if cfg!(debug_assertions) { "test" } else { "release" };
    // Asking for a test that runs it gives the build that the workspace's tests already have.
    let build = ["test", "--workspace", "--no-run", "--test", "command_line", "--profile", profile];
    succeed(Command::new(env!("CARGO")).args(build));
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("sim")
});

/// What a command prints on standard output. It must end well.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
