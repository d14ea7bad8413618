//! What `--profile` costs, as whole processes: each program plainly, with the profile that is least
//! work to write, and with its page.

mod processes;

use criterion::{SamplingMode, Throughput};
use processes::{briefly, run};
use serde_json::Value;
use sim_test_support::binary::{Done, command};

/// A name, a file and its arguments. The last is nearly all interrupts and calls.
const PROGRAMS: [(&str, &str, &[&str]); 4] = [
    ("aarch64", "tests/guests/endless.elf", &[]),
    ("helium", "examples/cortex-m/helium.elf", &[]),
    ("hexagon", "examples/hexagon/hvx.elf", &[]),
    ("interrupts", "tests/guests/firmware/m55.elf", &["doze"]),
];
/// A program ends, or reaches the limit.
const STATUSES: [i32; 2] = [0, 124];

fn main() {
    let mut criterion = briefly();
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, file, arguments) in PROGRAMS {
        let sim = |report: Option<(&str, &str)>| {
            let mut sim = command(&[&["run", file, "--max-instructions=30M"], arguments].concat());
            if let Some((option, output)) = report {
                sim.arg(option).arg(folder.path().join(output));
            }
            sim
        };
        let counted = Done::of(&mut sim(Some(("--stats-json", "stats"))));
        let stats = std::fs::read(folder.path().join("stats")).expect(&counted.err);
        let stats: Value = serde_json::from_slice(&stats).expect("it is JSON");
        let mut group = criterion.benchmark_group(format!("profile-{name}"));
        group.sampling_mode(SamplingMode::Flat);
        group.throughput(Throughput::Elements(stats["instructions"].as_u64().expect("a count")));
        for (mode, report) in [
            ("plain", None),
            ("profiled", Some(("--profile", "out.folded"))),
            ("with-page", Some(("--profile", "out.html"))),
        ] {
            group.bench_function(mode, |bencher| bencher.iter(|| run(&mut sim(report), &STATUSES)));
        }
    }
    criterion.final_summary();
}
