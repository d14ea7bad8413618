//! `--stats` agrees with the comments in clang's assembly, on random kernels for every GPU.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};
use sim_amdgpu::{Family, Gpu};
use sim_test_support::random::seeded;

use crate::tools::{Folder, disasm_json};

/// For each GPU and wave size, unless `KERNELS` says otherwise.
const KERNELS: usize = 16;

/// A kernel that does nothing but claim resources.
fn kernel(name: &str, attributes: &str, registers: &[String], lds: u32, scratch: u32) -> String {
    let mut body = String::new();
    for (space, size) in [("local", lds), ("private", scratch)].into_iter().filter(|it| it.1 != 0) {
        write!(body, r#"{space} char {space}s[{size}]; __asm volatile("" :: "v"({space}s));"#)
            .unwrap();
    }
    for register in registers {
        write!(body, r#"__asm volatile("" ::: "{register}");"#).unwrap();
    }
    format!("__attribute__(({attributes})) kernel void {name}() {{ {body} }}\n")
}

fn random_kernel(name: &str, gpu: Gpu, rng: &mut Rng) -> String {
    use Family::{Cdna1, Cdna2, Cdna3, Cdna4};

    // Small amounts are as likely as large ones, so that each resource is often the limit.
    let mut amount = |most: u32| {
        let bound = most >> rng.u32(..5);
        if rng.u8(..3) == 0 { 0 } else { rng.u32(..=bound) }
    };
    let mut registers = vec![format!("v{}", amount(255))];
    let last_agpr = amount(255);
    let lds = amount(if gpu.family() == Cdna4 { 160 << 10 } else { 64 << 10 });
    let (scratch, size) = (amount(1000), amount(1024).max(1));
    // These two always allocate 96 SGPRs, which have to include the special ones.
    let last_sgpr = if matches!(gpu.name(), "gfx802" | "gfx805") { 87 } else { 101 };
    registers.extend(rng.bool().then(|| format!("s{}", rng.u32(64..=last_sgpr))));
    let mut attributes = match rng.u8(..4) {
        0 => String::new(),
        1 => format!("amdgpu_flat_work_group_size(1, {size})"),
        2 => format!("reqd_work_group_size({}, 2, 1)", size.div_ceil(2)),
        _ => format!("reqd_work_group_size({}, 1, 1)", size.next_multiple_of(64)),
    };
    if matches!(gpu.family(), Cdna1 | Cdna2 | Cdna3 | Cdna4) {
        // A large work-group leaves a lane 128 registers, and the compiler needs a few VGPRs.
        let most = if attributes.is_empty() || size <= 256 { 255 } else { 111 };
        registers.push(format!("a{}", last_agpr.min(most)));
    }
    if rng.u8(..4) == 0 {
        write!(attributes, ", amdgpu_waves_per_eu(1, {})", rng.u32(1..=12)).unwrap();
    }
    kernel(name, &attributes, &registers, lds, scratch)
}

/// The number in the first comment with this label after a kernel's descriptor.
fn comment(assembly: &str, kernel: &str, label: &str) -> Value {
    let (_, rest) = assembly.split_once(&format!(".amdhsa_kernel {kernel}\n")).unwrap();
    let mut lines = rest.lines().take_while(|line| !line.contains("Begin function"));
    let found = lines.find_map(|line| line.strip_prefix(&format!("; {label}: ")));
    json!(found.map(|text| text.split(' ').next().unwrap().parse::<u32>().unwrap()))
}

/// Gives the figures of each kernel, after comparing them.
fn compare(source: &[String], gpu: &str, flags: &[&str], what: &str) -> Vec<Value> {
    let folder = Folder::new();
    let path = folder.write("kernels.cl", source.concat());
    let compile = |step| folder.compile(&path, gpu, &[flags, &[step]].concat(), "kernels");
    let assembly = std::fs::read_to_string(compile("-S")).unwrap();
    let all = disasm_json(&compile("-c"), &["--stats"]);
    assert_eq!(all.len(), source.len());
    for (stats, source) in all.iter().zip(source) {
        let llvm = |label| comment(&assembly, stats["kernel"].as_str().unwrap(), label);
        let vgprs = if llvm("NumAgprs").is_null() { "NumVgprs" } else { "TotalNumVgprs" };
        for (ours, label) in [
            (&stats["occupancy"]["waves"], "Occupancy"),
            (&stats["sgprs"], "TotalNumSgprs"),
            (&stats["vgprs"], vgprs),
            (&stats["agprs"], "NumAgprs"),
            (&stats["lds_bytes"], "LDSByteSize"),
            (&stats["scratch_bytes"], "ScratchSize"),
        ] {
            assert_eq!(*ours, llvm(label), "{label}, {gpu} {flags:?}, {what}:\n{source}{stats}");
        }
    }
    all
}

fn compare_random(gpus: impl Iterator<Item = Gpu>, wave_size: &str) {
    let (seed, mut rng) = seeded();
    let count = std::env::var("KERNELS").map_or(KERNELS, |count| count.parse().unwrap());
    for gpu in gpus {
        let source: Vec<_> =
            (0..count).map(|index| random_kernel(&format!("k{index}"), gpu, &mut rng)).collect();
        let mode = if rng.bool() { "-mcumode" } else { "-mno-cumode" };
        compare(&source, gpu.name(), &[wave_size, mode], &format!("SEED={seed}"));
    }
}

#[test]
fn wave64_kernels_have_the_compilers_figures() {
    compare_random(Gpu::all(), "-mwavefrontsize64");
}

#[test]
fn wave32_kernels_have_the_compilers_figures() {
    compare_random(Gpu::all().filter(|gpu| gpu.generation() >= 10), "-mno-wavefrontsize64");
}

#[test]
fn the_resource_that_a_kernel_is_made_to_lack_is_its_limit() {
    let cases = [
        ("hardware", "", "v1", 0),
        ("vgprs", "", "v99", 0),
        ("sgprs", "", "s99", 0),
        ("lds", "", "v1", 20000),
        ("workgroup_size", "reqd_work_group_size(1024, 1, 1)", "v1", 0),
        ("reserved_registers", "amdgpu_waves_per_eu(1, 3)", "v1", 0),
    ];
    let source = cases.map(|(name, attributes, register, lds)| {
        kernel(name, attributes, &[register.into()], lds, 0)
    });
    for stats in compare(&source, "gfx900", &[], "limits") {
        assert_eq!(stats["occupancy"]["limited_by"], json!([stats["kernel"]]), "{stats}");
    }
}
