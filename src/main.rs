//! The `sim` command, whose code is in the library's private module `cli`.

fn main() -> std::process::ExitCode {
    sim_iss::command_line()
}
