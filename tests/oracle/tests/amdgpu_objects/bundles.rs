//! Offload bundles list the code objects that `clang-offload-bundler` takes out of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use sim_test_support::commands::succeed;

use crate::tools::*;

/// In the order that clang bundles them.
const TARGETS: [&str; 4] = ["gfx11-generic", "gfx1201", "gfx90a:xnack+", "gfx90a:xnack-"];
pub const DEVICE_ONLY: &str = "--cuda-device-only";
/// With this, the device code is linked as `hipcc --genco` links it.
pub const BUNDLED: &str = "--gpu-bundle-output";
const NOT_EXECUTED: &str = "GPU code is decoded but not executed: use `sim disasm`";

fn unbundle(folder: &Folder, bundle: &Path, target: &str) -> PathBuf {
    let output = folder.file(target);
    succeed(Command::new("clang-offload-bundler-22").args([
        "--unbundle".into(),
        "--type=o".into(),
        format!("--targets=hipv4-amdgcn-amd-amdhsa--{target}"),
        format!("--input={}", bundle.display()),
        format!("--output={}", output.display()),
    ]));
    output
}

/// A compressed bundle of version 1 or 2 around a zlib stream, as LLVM writes them without zstd.
pub fn with_zlib(bundle: &[u8], version: u16) -> Vec<u8> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(bundle, 6);
    let total = (24 + packed.len() as u32).to_le_bytes();
    let total = if version == 1 { &[][..] } else { &total };
    let size = (bundle.len() as u32).to_le_bytes();
    [b"CCOB", &version.to_le_bytes()[..], &[0; 2], total, &size, &[0; 8], &packed].concat()
}

#[test]
fn every_gpu_of_a_bundle_is_listed_or_only_the_chosen_one() {
    let folder = Folder::new();
    let bundle = folder.hip("scale", &TARGETS.join(","), &[DEVICE_ONLY, BUNDLED]);
    let theirs = TARGETS.map(|target| objdump(&unbundle(&folder, &bundle, target), &["-dC"]));
    let whole = disasm(&bundle, &[]);
    assert_same_code(&whole, &theirs.concat(), "all");
    assert!(whole.contains("\nCode object 2 for gfx90a:xnack+, wave64, version 6\n"), "{whole}");
    assert_same_code(&disasm(&bundle, &["--cpu", "GFX90A:xnack-"]), &theirs[3], "one");
    assert_same_code(&disasm(&bundle, &["--cpu", "gfx90a"]), &theirs[2..].concat(), "either");
    assert_refused(
        sim("disasm", &bundle, &["--cpu", "gfx900"]),
        &format!("has no code for gfx900, only for {}", TARGETS.join(", ")),
    );

    let expected: Vec<_> = (0..).zip(TARGETS).map(|(index, gpu)| json!([index, gpu])).collect();
    for options in [&["--function", "scale"][..], &["--stats"]] {
        let lines = disasm_json(&bundle, options);
        let mut origins: Vec<_> = lines.iter().map(|it| json!([it["object"], it["gpu"]])).collect();
        origins.dedup();
        assert_eq!(origins, expected);
    }

    // LLVM's own reader confirms that the bundles which this test compresses are sound.
    for version in [1, 2] {
        let file = folder.write("zlib", with_zlib(&fs::read(&bundle).unwrap(), version));
        assert_eq!(objdump(&unbundle(&folder, &file, TARGETS[1]), &["-dC"]), theirs[1]);
        assert_eq!(disasm(&file, &[]), whole);
    }
    let zstd =
        folder.hip("scale", &TARGETS.join(","), &[DEVICE_ONLY, BUNDLED, "--offload-compress"]);
    assert!(fs::read(&zstd).unwrap().starts_with(b"CCOB"));
    assert_eq!(disasm(&zstd, &[]), whole);
}

#[test]
fn a_host_library_has_the_bundles_of_all_its_objects() {
    for host in ["x86_64", "aarch64"] {
        let (folder, target) = (Folder::new(), format!("--target={host}-linux-gnu"));
        let objects = [
            folder.hip("first", "gfx900,gfx1100", &[&target, "-fPIC", "--offload-compress"]),
            folder.hip("second", "gfx1100", &[&target, "-fPIC"]),
        ];
        let library = folder.file("library.so");
        let mut linker = Command::new("ld.lld-22");
        linker.args(["-shared", "--allow-multiple-definition"]).args(&objects);
        succeed(linker.arg("-o").arg(&library));

        let stats = disasm_json(&library, &["--stats"]);
        let found = stats.iter().map(|it| json!([it["object"], it["gpu"], it["kernel"]]));
        let name = |name| format!("{name}(float*, float, unsigned int)");
        assert_eq!(
            found.collect::<Vec<_>>(),
            [
                json!([0, "gfx1100", name("first")]),
                json!([1, "gfx900", name("first")]),
                json!([2, "gfx1100", name("second")])
            ]
        );
        let has_host_code = |options| disasm_json(&library, options)[0]["gpu"].is_null();
        assert_eq!(has_host_code(&[]), host == "aarch64");
        assert!(!has_host_code(&["--cpu", "gfx900"]));
        if host == "aarch64" {
            assert!(!disasm(&library, &["--cpu", "neoverse-v2"]).contains("Code object"));
        } else {
            assert_refused(sim("run", &library, &[]), NOT_EXECUTED);
        }
    }
}

#[test]
fn what_cannot_be_decoded_does_not_hide_the_rest() {
    let folder = Folder::new();
    let mixed = sim("disasm", &folder.hip("mixed", "gfx700,gfx900", &[DEVICE_ONLY, BUNDLED]), &[]);
    assert!(mixed.status == 0 && mixed.out.contains("s_endpgm"), "{}", mixed.err);
    assert!(
        mixed.err.contains("mixed(gfx700): is for gfx700, which sim does not"),
        "{}",
        mixed.err
    );

    let separate = folder.hip("separate", "gfx900", &["-fgpu-rdc"]);
    assert_refused(sim("disasm", &separate, &["--cpu", "gfx900"]), "(gfx900): is LLVM bitcode");
}

#[test]
fn no_command_runs_gpu_code() {
    let folder = Folder::new();
    let bundle = folder.hip("scale", "gfx900", &[DEVICE_ONLY, BUNDLED]);
    let compressed = folder.write("zlib", with_zlib(&fs::read(&bundle).unwrap(), 2));
    for file in [unbundle(&folder, &bundle, "gfx900"), bundle, compressed] {
        assert_refused(sim("run", &file, &[]), NOT_EXECUTED);
        assert_refused(sim("call", &file, &["scale"]), NOT_EXECUTED);
        assert_refused(sim("compare", &file, &[file.to_str().unwrap()]), NOT_EXECUTED);
    }
}
