//! The `sim` command, whose code is in the library's private module `cli`.

/// It asks for huge pages, which saves a large program many misses in the host's TLB.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sim_iss::command_line()
}
