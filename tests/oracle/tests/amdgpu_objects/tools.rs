//! Building GPU code, and running `sim` on it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sim_test_support::binary::Done;
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;
use tempfile::TempDir;

/// A folder for the files of one test.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.file(name), contents).unwrap();
        self.file(name)
    }

    /// Compiles OpenCL. Later flags override earlier ones.
    pub fn compile(&self, source: &Path, gpu: &str, flags: &[&str], name: &str) -> PathBuf {
        let mut clang = Command::new("clang-22");
        clang.args(["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-w"]);
        clang.arg(format!("-mcpu={gpu}")).args(flags).arg(source).arg("-o").arg(self.file(name));
        succeed(&mut clang);
        self.file(name)
    }

    pub fn kernels(&self, gpu: &str, flags: &[&str]) -> PathBuf {
        self.compile(&project_file("tests/guests/gpu/kernels.cl"), gpu, flags, "kernels.hsaco")
    }

    /// Compiles the HIP source for some GPUs, with `name` as the name of its kernel and its file.
    pub fn hip(&self, name: &str, gpus: &str, flags: &[&str]) -> PathBuf {
        let mut clang = Command::new("clang-22");
        clang.args(["-nogpulib", "-nogpuinc", "-O2", "-fuse-cuid=none", "-c"]).args(flags);
        clang.args([format!("--offload-arch={gpus}"), format!("-DKERNEL={name}")]);
        succeed(
            clang.arg(project_file("tests/guests/gpu/kernels.hip")).arg("-o").arg(self.file(name)),
        );
        self.file(name)
    }
}

pub fn sim(command: &str, file: &Path, options: &[&str]) -> Done {
    Done::of(Command::new(&*SIM).arg(command).arg(file).args(options))
}

/// What `sim disasm` prints, which must be with no warning.
pub fn disasm(file: &Path, options: &[&str]) -> String {
    let Done { status, out, err } = sim("disasm", file, options);
    assert_eq!((status, &*err), (0, ""), "{options:?}");
    out
}

pub fn disasm_json(file: &Path, options: &[&str]) -> Vec<Value> {
    let lines = disasm(file, &[options, &["--json"]].concat());
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_refused(outcome: Done, words: &str) {
    let Done { status, err, .. } = outcome;
    assert!(status == 125 && err.contains(words), "{status}: {err}");
}

pub fn objdump(file: &Path, options: &[&str]) -> String {
    succeed(Command::new("llvm-objdump-22").args(options).arg(file))
}

/// The headings, labels and instructions of a listing. LLVM's remarks on operands are left out.
pub fn code_of(listing: &str) -> Vec<&str> {
    let is_code = |line: &&str| {
        line.starts_with("Disassembly")
            || line.ends_with(">:")
            || line.contains("// ")
            || *line == "\t\t..."
    };
    listing.lines().filter(is_code).map(|line| line.split(" ; ").next().unwrap()).collect()
}

#[track_caller]
pub fn assert_same_code(ours: &str, theirs: &str, what: &str) {
    let (ours, theirs) = (code_of(ours), code_of(theirs));
    assert!(theirs.len() > 2, "{what}: {theirs:?}");
    ours.iter().zip(&theirs).for_each(|(our, their)| assert_eq!(our, their, "{what}"));
    assert_eq!(ours.len(), theirs.len(), "{what}");
}
