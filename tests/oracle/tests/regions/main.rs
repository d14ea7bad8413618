//! The markers of `examples/sim_region.h`, through each compiler and on QEMU.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;
use tempfile::TempDir;

const GCC: &str = "aarch64-linux-gnu-gcc";
const COMPILERS: [&str; 7] = [
    GCC,
    "arm-none-eabi-gcc -mcpu=cortex-m0",
    "arm-none-eabi-gcc -mcpu=cortex-m55 -mfloat-abi=hard",
    "clang-22 --target=aarch64-linux-gnu",
    "clang-22 --target=arm-none-eabi -mcpu=cortex-m0",
    "clang-22 --target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard",
    "clang-22 --target=hexagon-unknown-elf -mv68",
];

/// A folder with the header and the sources.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sources = [
        "examples/sim_region.h",
        "tests/guests/regions/marked.S",
        "tests/oracle/tests/regions/inlined.c",
        "tests/oracle/tests/regions/threaded.c",
    ];
    succeed(Command::new("cp").args(sources.map(project_file)).arg(folder.path()));
    folder
}

fn run(folder: &TempDir, line: &str) -> String {
    let words: Vec<_> = line.split_whitespace().collect();
    let program = if words[0] == "sim" { &SIM } else { Path::new(words[0]) };
    succeed(Command::new(program).args(&words[1..]).current_dir(folder))
}

fn stats(folder: &TempDir, line: &str) -> Value {
    serde_json::from_str(&run(folder, &format!("sim {line} --stats-json -"))).unwrap()
}

fn entries(stats: &Value) -> Value {
    let regions = stats["scope"]["regions"].as_array().unwrap().iter();
    regions.map(|it| (it["name"].as_str().unwrap(), it["entries"].clone())).collect()
}

#[test]
fn markers_survive_inlining_and_unrolling() {
    let folder = folder();
    for compiler in COMPILERS {
        for flags in ["-O3", "-Os -ffunction-sections -std=c99", "-O3 -xc++ -fno-exceptions"] {
            let build = format!("{compiler} {flags} -Wall -Wextra -pedantic -Werror -c inlined.c");
            run(&folder, &build);
            let stats = stats(&folder, "call inlined.o walk buf:1K 37");
            assert_eq!(entries(&stats), json!({"step": 41, "loop": 1}), "{build}");
            assert_eq!(stats["call"]["returned"]["int32"], 3 * 41, "{build}");
        }
        run(&folder, &format!("{compiler} -c marked.S"));
        assert_eq!(stats(&folder, "call marked.o repeated")["instructions"], 33, "{compiler}");

        run(&folder, &format!("{compiler} -DSIM_NO_REGIONS -c marked.S inlined.c"));
        let unmarked = stats(&folder, "call marked.o repeated --link inlined.o");
        assert_eq!(unmarked["instructions"], 3 * 15 + 1, "{compiler}");
    }
}

#[test]
fn markers_change_nothing_on_another_machine() {
    let (folder, examples) = (folder(), project_file("examples"));
    let source = examples.join("regions.c");
    let build = format!("{GCC} -O3 -flto -ffreestanding -nostdlib -static {}", source.display());
    // Only assembly calls `main`.
    run(&folder, &format!("{build} -Wl,-u,main -o marked"));
    run(&folder, &format!("{build} -Wl,-u,main -DSIM_NO_REGIONS -o plain"));
    assert_eq!(run(&folder, "qemu-aarch64 marked"), run(&folder, "qemu-aarch64 plain"));
    run(&folder, "sim compare marked --save marked.json");
    let stats = serde_json::from_str(&run(&folder, "cat marked.json")).unwrap();
    assert_eq!(entries(&stats), json!({"filter": 8, "digest": 8}));
}

#[test]
fn each_thread_has_its_own_way_through_a_region_in_a_library() {
    let folder = folder();
    run(&folder, &format!("{GCC} -O2 -DLIBRARY -shared -fPIC threaded.c -o libwork.so"));
    run(&folder, &format!("{GCC} -O2 threaded.c -L. -lwork -Wl,-rpath,$ORIGIN,-z,now -o threaded"));
    let stats = stats(&folder, "run threaded --sysroot /usr/aarch64-linux-gnu --region turn");
    assert_eq!(entries(&stats), json!({"turn": 100}));
    // While one thread has yielded, the other runs 1,000 instructions that are in no region.
    assert!(stats["instructions"].as_u64() < Some(100 * 100), "{}", stats["instructions"]);
}
