//! Running a guest that may do anything, so that it can harm nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sim_iss::{Builder, Cpu, Machine, Size, Stop};
use tempfile::NamedTempFile;

const INSTRUCTIONS: u64 = 2000;
const MEMORY: u64 = 16 << 20;

/// One of each instruction set.
pub(crate) static CPUS: LazyLock<Vec<Cpu>> =
    LazyLock::new(|| cpus(&["cortex-a55", "cortex-m55", "hexagonv73"]));

pub(crate) fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The input as a file, which is how `sim` gets it.
pub(crate) fn file_of(input: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    file
}

pub(crate) fn cpus(names: &[&str]) -> Vec<Cpu> {
    names.iter().map(|name| Cpu::named(name).unwrap()).collect()
}

/// A short run with no sysroot, no environment, and streams that lead nowhere. Such a guest can
/// reach no file, socket or process of the host.
pub fn isolated(program: &Path) -> Builder {
    let null = || File::options().read(true).write(true).open("/dev/null").unwrap();
    let builder = sim_iss::fuzzing::impatient(Machine::builder(program))
        .isolate(true)
        .clear_env()
        .arg0("guest");
    let builder = builder.stdin(null()).stdout(null()).stderr(null());
    builder.max_instructions(INSTRUCTIONS).max_memory(Size::new(MEMORY))
}

/// Runs a machine to its end, and writes what a report would say of it.
pub(crate) fn finish(mut machine: Machine) {
    if let Stop::Fault(fault) = machine.run() {
        assert!(!fault.to_string().is_empty());
    }
    let stats = machine.stats();
    // The last of them may be a Hexagon packet of four.
    assert!(stats.instructions < INSTRUCTIONS + 4, "{} instructions", stats.instructions);
    serde_json::to_string(&stats).unwrap();
}
