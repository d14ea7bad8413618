//! Code, descriptors and arguments read as LLVM's tools show them.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use sim_amdgpu::Gpu;
use sim_test_support::commands::succeed;
use sim_test_support::project_file;

use crate::tools::*;

const WAVE64: &str = "-mwavefrontsize64";
/// `llvm-objdump` does not take the wave size from the file.
const AS_WAVE64: &str = "--mattr=+wavefrontsize64";

fn directives(listing: &str) -> Vec<&str> {
    listing.lines().filter(|line| line.trim_start().starts_with(".amdhsa_")).collect()
}

/// Gives how many descriptors there are.
fn assert_same_descriptors(file: &Path, what: &str) -> usize {
    let ours = disasm(file, &[]);
    let kernels = ours.lines().filter_map(|line| line.strip_prefix(".amdhsa_kernel "));
    let symbols: Vec<_> = kernels.map(|name| format!("{name}.kd")).collect();
    let theirs = objdump(file, &["-D", &format!("--disassemble-symbols={}", symbols.join(","))]);
    assert_eq!(directives(&ours), directives(&theirs), "{what}");
    symbols.len()
}

fn assert_reads_as_in_llvm(gpu: &str, flags: &[&str]) {
    let (folder, what) = (Folder::new(), format!("{gpu} {flags:?}"));
    let file = folder.kernels(gpu, flags);
    let options: &[_] = if flags.contains(&WAVE64) { &["-d", AS_WAVE64] } else { &["-d"] };
    assert_same_code(&disasm(&file, &[]), &objdump(&file, options), &what);
    assert!(assert_same_descriptors(&file, &what) >= 6, "{what}");
}

#[test]
fn gcn_and_cdna_kernels_read_as_in_llvm_objdump() {
    for gpu in ["gfx803", "gfx900", "gfx90a", "gfx942"] {
        assert_reads_as_in_llvm(gpu, &[]);
    }
}

#[test]
fn rdna_kernels_read_as_in_llvm_objdump() {
    for gpu in ["gfx1030", "gfx1100", "gfx1201"] {
        assert_reads_as_in_llvm(gpu, &[]);
        assert_reads_as_in_llvm(gpu, &[WAVE64]);
    }
}

#[test]
fn relocatable_objects_and_older_versions_read_as_in_llvm_objdump() {
    assert_reads_as_in_llvm("gfx1100", &["-c", WAVE64, "-mcode-object-version=4"]);
    assert_reads_as_in_llvm("gfx90a", &["-c", "-ffunction-sections", "-mcode-object-version=5"]);
    assert_reads_as_in_llvm("gfx942", &["-Wl,-s", "-mllvm", "-amdgpu-kernarg-preload-count=4"]);
}

#[test]
fn every_gpu_is_found_and_has_llvms_descriptor() {
    let (folder, source) = (Folder::new(), project_file("examples/gpu/reverse.cl"));
    for gpu in Gpu::all().map(Gpu::name) {
        let file = folder.compile(&source, gpu, &["-c"], "reverse.o");
        assert_eq!(assert_same_descriptors(&file, gpu), 1);
        let listing = disasm(&file, &[]);
        assert!(listing.contains(&format!("Code object for {gpu}, ")), "{listing}");
        assert_same_code(&listing, &objdump(&file, &["-d"]), gpu);
    }
}

#[test]
fn each_kernel_has_its_own_wave_size() {
    let folder = Folder::new();
    let objects = [("narrow", "-mno-wavefrontsize64"), ("wide", WAVE64)].map(|(name, size)| {
        let flags = ["-c", size, &format!("-Dreverse={name}")];
        folder.compile(&project_file("examples/gpu/reverse.cl"), "gfx1030", &flags, name)
    });
    let file = folder.file("both.hsaco");
    succeed(Command::new("ld.lld-22").arg("-shared").args(objects).arg("-o").arg(&file));

    let llvm = |name, size| objdump(&file, &[&format!("--disassemble-symbols={name}"), size]);
    let (wave32, wave64) = (llvm("wide", "--mattr=+wavefrontsize32"), llvm("wide", AS_WAVE64));
    assert_ne!(wave32, wave64);
    assert_same_code(&disasm(&file, &["--function", "wide"]), &wave64, "wide");
    assert_same_code(
        &disasm(&file, &["--function", "wide", "--wave-size", "32"]),
        &wave32,
        "forced",
    );
    assert_same_code(&disasm(&file, &["--function", "narrow"]), &llvm("narrow", "-d"), "narrow");
    let sizes: Vec<_> =
        disasm_json(&file, &["--stats"]).iter().map(|it| it["wave_size"].clone()).collect();
    assert_eq!(sizes, [32, 64]);
}

#[test]
fn arguments_and_the_size_of_the_code_are_the_sources_and_llvms() {
    let folder = Folder::new();
    let file = folder.kernels("gfx1100", &["-c", "-ffunction-sections", "-cl-kernel-arg-info"]);
    let listing = disasm(&file, &["--function", "test_saxpy"]);
    let rows = listing.lines().filter_map(|line| line.strip_prefix(";   ")).skip(1);
    assert_eq!(
        rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>(),
        [
            "0 4 by_value float a",
            "8 8 global_buffer global float* x",
            "16 8 global_buffer global float* y",
            "24 4 by_value int n"
        ]
    );

    let [stats] = &disasm_json(&file, &["--stats", "--function", "test_multiply"])[..] else {
        panic!("one kernel has that name")
    };
    let theirs = objdump(&file, &["--disassemble-symbols=test_multiply"]);
    let code: Vec<_> = theirs.lines().filter(|line| line.contains("// ")).collect();
    let count = |start| code.iter().filter(|line| line.trim_start().starts_with(start)).count();
    let words = code.iter().flat_map(|line| line.rsplit(": ").next().unwrap().split(' '));
    assert_eq!(stats["code_bytes"], 4 * words.filter(|word| !word.starts_with('<')).count());
    assert_eq!(stats["instructions"], code.len());
    assert_eq!(
        [&stats["mix"]["lds"], &stats["mix"]["vector"], &stats["mix"]["vector_memory"]],
        [&json!(count("ds_")), &json!(count("v_")), &json!(count("global_") + count("buffer_"))]
    );
    assert_refused(
        sim("disasm", &file, &["--stats", "--function", "test_saxp"]),
        "mean test_saxpy?",
    );
}

#[test]
fn files_for_pal_and_mesa_have_code_but_no_kernels() {
    let folder = Folder::new();
    let source = folder.write("one.cl", "kernel void one(global int *to) { *to = 1; }");
    let pal = folder.compile(&source, "gfx1030", &["-c", "--target=amdgcn-amd-amdpal"], "pal.o");
    assert_same_code(&disasm(&pal, &[]), &objdump(&pal, &["-d"]), "PAL");
    assert_refused(sim("disasm", &pal, &["--stats"]), "has no kernel with a descriptor");

    // Mesa's kernels start with a header of 256 bytes.
    let mesa = folder.compile(&source, "gfx900", &["-c", "--target=amdgcn-amd-mesa3d"], "mesa.o");
    let lines = disasm_json(&mesa, &["--function", "one"]);
    assert_eq!(lines.iter().position(|line| !line["opcode"].is_null()), Some(64));
    assert_eq!(lines.last().unwrap()["text"], "s_endpgm");
}

#[test]
fn padding_and_data_read_as_in_llvm_objdump() {
    let folder = Folder::new();
    let text =
        "f: s_branch 100\n.long 0xffffffff, 0\ns_nop 0\n.long 0, 0, 0\ns_nop 1\n.byte 1, 2\n";
    let file = folder.compile(&folder.write("data.s", text), "gfx900", &["-c"], "data.o");
    let theirs = objdump(&file, &["-d"]);
    // LLVM names an address beyond the end of the file after the last symbol.
    assert_same_code(&disasm(&file, &[]), &theirs.replace(" <f+0x194>", ""), "data");
}

#[test]
fn gpus_that_are_not_decoded_are_named() {
    let folder = Folder::new();
    let source = folder.write("empty.cl", "kernel void empty() {}");
    for (gpu, target) in
        [("gfx700", "amdgcn-amd-amdhsa"), ("gfx1250", "amdgcn-amd-amdhsa"), ("cypress", "r600")]
    {
        let flags = ["-c", "-cl-std=CL1.2", &format!("--target={target}")];
        let file = folder.compile(&source, gpu, &flags, "empty.o");
        assert_refused(
            sim("disasm", &file, &[]),
            &format!("is for {gpu}, which sim does not decode"),
        );
    }
}
