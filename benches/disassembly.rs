//! `sim disasm` beside `llvm-objdump -d`, as whole processes whose output is thrown away.
//!
//! Needs clang-22, lld-22, llvm-22 and Debian's AArch64 cross libraries.

mod processes;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use criterion::{Criterion, SamplingMode, Throughput};
use processes::{briefly, run};
use sim_iss::{Disassembler, Listing};
use sim_test_support::project_file;

const AARCH64_LIBRARIES: [(&str, &str); 2] = [
    ("aarch64-libc", "/usr/aarch64-linux-gnu/lib/libc.so.6"),
    ("aarch64-libstdc++", "/usr/aarch64-linux-gnu/lib/libstdc++.so.6"),
];
const GPUS: [&str; 2] = ["gfx942", "gfx1100"];
/// How many times the test kernels are linked into a GPU's large object.
const COPIES: usize = 150;

/// Compiling so much code would take minutes, so one object is linked under many names.
fn large_code_object(gpu: &str, folder: &Path) -> PathBuf {
    const PREFIX: &[u8] = b"test_";
    let (object, linked) = (folder.join("kernels.o"), folder.join(gpu));
    let mut clang = Command::new("clang-22");
    clang.args(["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-w", "-c"]);
    clang.arg(format!("-mcpu={gpu}")).arg(project_file("tests/guests/gpu/kernels.cl"));
    run(clang.arg("-o").arg(&object), &[0]);

    let mut bytes = fs::read(object).expect("clang wrote it");
    let names: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(PREFIX)).collect();
    let mut linker = Command::new("ld.lld-22");
    for copy in 0..COPIES {
        let prefix = format!("k{copy:03}_");
        for &at in &names {
            bytes[at..][..PREFIX.len()].copy_from_slice(prefix.as_bytes());
        }
        let path = folder.join(prefix);
        fs::write(&path, &bytes).expect("the folder is writable");
        linker.arg(path);
    }
    run(linker.arg("-shared").arg("-o").arg(&linked), &[0]);
    linked
}

fn count_lines(file: &Path) -> u64 {
    let mut count = 0;
    let listed = Disassembler::new(None).list(file, None, |part| {
        count += u64::from(matches!(part, Listing::Line(..)));
        Ok(())
    });
    listed.expect("the file is sound");
    count
}

fn compare(criterion: &mut Criterion, name: &str, file: &Path) {
    let lines = count_lines(file);
    let mut group = criterion.benchmark_group(format!("disasm-{name}"));
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(lines));
    let tools = [("sim", env!("CARGO_BIN_EXE_sim"), "disasm"), ("llvm", "llvm-objdump-22", "-d")];
    let best = tools.map(|(tool, program, option)| {
        let mut times = Vec::new();
        group.bench_function(tool, |bencher| {
            bencher.iter(|| {
                let start = Instant::now();
                run(Command::new(program).arg(option).arg(file), &[0]);
                times.push(start.elapsed());
            });
        });
        // The best is the one that other load disturbed least.
        times.into_iter().min()
    });
    group.finish();
    // A filter may have left either out.
    if let [Some(ours), Some(theirs)] = best {
        let ratio = theirs.div_duration_f64(ours);
        println!(
            "{name}: {lines} instructions in {ours:.0?} and {theirs:.0?}: {ratio:.1} times LLVM's speed\n"
        );
    }
}

fn main() {
    let mut criterion = briefly();
    for (name, file) in AARCH64_LIBRARIES {
        compare(&mut criterion, name, file.as_ref());
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    for gpu in GPUS {
        compare(&mut criterion, gpu, &large_code_object(gpu, folder.path()));
    }
    criterion.final_summary();
}
