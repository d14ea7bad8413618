//! `sim call` on compiled code, whose sources are in `call/`, against QEMU and LLD.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;

const SYSROOT: &str = "/usr/aarch64-linux-gnu";
const GCC: &str = "aarch64-linux-gnu-gcc";
const CLANG: &str = "clang-22 --target=aarch64-linux-gnu";
const ARM_GCC: &str = "arm-none-eabi-gcc";
const ARM_CLANG: &str = "clang-22 --target=arm-none-eabi";
const HEXAGON: &str = "clang-22 --target=hexagon-unknown-elf";
const HEXAGON_LINUX: &str = "clang-22 --target=hexagon-linux-musl";

/// Calls of `subject.c`, whose arguments mean the same to C and to `sim call`.
const CASES: [&str; 11] = [
    "data 6",
    "code 70",
    "threads 5",
    "division -0x7123456789abcdefll 0x3fedcba987654321ll",
    "division 0x7123456789abcdefll -0x3fedcba987654321ll",
    "strings 120",
    "integers -1 2ll -3 0xfffffffc -5ll 6 7 0x123456789a 9 -0x10 11ll",
    "straddling 1 2 3 4ll 5",
    "straddling_late 1ll 2ll 3 4ll 5",
    "floats 1.5f 2 -3.5 -4.5f 5e3f 6.25 7ll 8.5 9.5 10.5 11.5 12.5f 13.5f 14.5 15.5f 16",
    "gap 1.5f 2.5 3.5 4.5 5.5 6.5 7.5 8.5 9.5 10.5f",
];

/// Runs command lines in a directory of its own, which has the sources.
struct Shop(tempfile::TempDir);

impl Shop {
    fn new() -> Self {
        let shop = Self(tempfile::tempdir().unwrap());
        for source in fs::read_dir(project_file("tests/oracle/tests/call")).unwrap().flatten() {
            fs::copy(source.path(), shop.0.path().join(source.file_name())).unwrap();
        }
        shop
    }

    fn run(&self, line: &str) -> String {
        let words: Vec<_> = line.split_whitespace().collect();
        let program = if words[0] == "sim" { &SIM } else { Path::new(words[0]) };
        succeed(
            Command::new(program)
                .args(&words[1..])
                .current_dir(&self.0)
                .env_remove("QEMU_LD_PREFIX"),
        )
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn returned(&self, call: &str) -> Value {
        let json = self.run(&format!("sim call {call} --stats-json -"));
        serde_json::from_str::<Value>(&json).unwrap()["call"]["returned"].take()
    }

    /// What each case gives on QEMU with glibc, in a process of its own.
    fn expected(&self) -> Vec<i64> {
        let print = |(number, case): (usize, &&str)| {
            let (name, arguments) = case.split_once(' ').unwrap();
            let arguments = arguments.replace(' ', ",");
            format!("if (count == {number} + 1) printf(\"%ld\", {name}({arguments}));\n")
        };
        let calls: String = CASES.iter().enumerate().map(print).collect();
        let main = format!(
            "#include <stdio.h>\n#include \"subject.c\"\nint main(int count) {{ {calls} }}"
        );
        fs::write(self.0.path().join("main.c"), main).unwrap();
        self.run(&format!("{GCC} -O1 -fcommon -static main.c other.c -o reference"));
        let run = |number| self.run(&format!("qemu-aarch64 reference{}", " x".repeat(number)));
        (0..CASES.len()).map(|number| run(number).parse().unwrap()).collect()
    }

    fn compare(&self, files: &str, expected: &[i64], how: &str) {
        let (file, options) = files.split_once(' ').unwrap_or((files, ""));
        for (case, &wanted) in CASES.iter().zip(expected) {
            let returned = self.returned(&format!("{file} {case} {options}"));
            assert_eq!(returned["int64"], wanted, "{case} in {files}, by {how}");
        }
        let returned = self.returned(&format!("{file} second_double 1.0 -2.25 {options}"));
        assert_eq!(returned["double"], -2.25, "{files}, by {how}");
    }
}

/// Builds objects with each compiler and its options. Where those end in `-shared`,
/// `subject.o` becomes a library.
fn compare_builds(builds: &[(&str, &str)]) {
    let shop = Shop::new();
    let expected = shop.expected();
    for (compiler, options) in builds {
        let how = format!("{compiler} {options}");
        shop.run(&format!("{how} -ffreestanding -fcommon -w -c subject.c other.c"));
        let linker = "ld.lld-22 subject.o -o linked --unresolved-symbols=ignore-all";
        if options.ends_with("-shared") {
            shop.run(&format!("{linker} -shared --pack-dyn-relocs=relr"));
            shop.compare("linked --link other.o", &expected, &how);
        } else {
            shop.compare("subject.o --link other.o", &expected, &how);
        }
    }
}

#[test]
fn aarch64_objects_give_qemus_results() {
    compare_builds(&[
        (GCC, "-O2 -g -fstack-protector-all"),
        (GCC, "-O0 -fpic -mtls-dialect=trad"),
        (GCC, "-O2 -mcmodel=tiny -fPIC"),
        (CLANG, "-O2 -fno-pic -mcmodel=large -ftls-model=local-exec"),
        (CLANG, "-O2 -g -fPIC -ffunction-sections -fdata-sections"),
        (CLANG, "-O2 -fPIC -shared"),
    ]);
}

#[test]
fn cortex_m_objects_give_qemus_results() {
    compare_builds(&[
        (ARM_GCC, "-mcpu=cortex-m0 -Os -g"),
        (ARM_GCC, "-mcpu=cortex-m0 -O2 -fPIC"),
        (ARM_GCC, "-mcpu=cortex-m4 -O2 -mfloat-abi=softfp -fstack-protector-all"),
        (ARM_GCC, "-mcpu=cortex-m7 -O2 -mfloat-abi=hard -fPIC -msingle-pic-base -mpic-register=r9"),
        (ARM_CLANG, "-mcpu=cortex-m0plus -O2"),
        (ARM_CLANG, "-mcpu=cortex-m33 -O2 -mfloat-abi=hard -fPIC -shared"),
        (ARM_CLANG, "-mcpu=cortex-m55 -O2 -mfloat-abi=hard -g -ffunction-sections -fdata-sections"),
    ]);
}

#[test]
fn hexagon_objects_give_qemus_results() {
    compare_builds(&[
        (HEXAGON, "-mv65 -O0 -g"),
        (HEXAGON, "-mv68 -Os -ffunction-sections -fdata-sections"),
        (HEXAGON, "-mv73 -O2 -G0 -fstack-protector-all"),
        (HEXAGON_LINUX, "-mv68 -O2 -fPIC"),
        (HEXAGON_LINUX, "-mv68 -O2 -fPIC -shared"),
    ]);
}

#[test]
fn programs_and_libraries_give_qemus_results() {
    let shop = Shop::new();
    let expected = shop.expected();
    shop.compare("reference", &expected, "a static program");
    for options in ["-pie", "-no-pie -fno-pie", "-shared -fPIC"] {
        shop.run(&format!("{GCC} -O2 -fcommon {options} main.c other.c -o dynamic"));
        shop.compare("dynamic", &expected, options);
        shop.compare(&format!("dynamic --sysroot {SYSROOT}"), &expected, options);
    }
}

/// 40 + 3, and the length of that.
#[test]
fn a_function_can_use_its_c_library() {
    let shop = Shop::new();
    let picolibc = "-mcpu=cortex-m55 -mfloat-abi=hard --specs=picolibc.specs --oslib=semihost \
        -Wl,--defsym=__flash=0,--defsym=__flash_size=512K,--defsym=__ram=0x20000000,--defsym=__ram_size=512K";
    let newlib = "-mcpu=cortex-m4 --specs=nosys.specs";
    for (compiler, options) in [
        (GCC, "-static"),
        (GCC, "-pie"),
        (GCC, "-shared -fPIC"),
        (ARM_GCC, picolibc),
        (ARM_GCC, newlib),
    ] {
        shop.run(&format!("{compiler} {options} -O2 hosted.c -lm -o hosted"));
        let returned = shop.returned(&format!("hosted work 30 --sysroot {SYSROOT}"));
        assert_eq!(returned["int32"], 45, "{options}");
    }
}

#[test]
fn relocated_code_is_llds() {
    let shop = Shop::new();
    for compiler in [CLANG, &format!("{ARM_CLANG} -mcpu=cortex-m55"), HEXAGON_LINUX] {
        shop.run(&format!("{compiler} -O1 -fno-pic -c relocations.S snapshot.c"));
        shop.run("sim call relocations.o snapshot buf:1K --link snapshot.o --dump 1=ours");
        let ours = shop.read("ours");
        let [text, data] =
            [0, 4].map(|at| u32::from_le_bytes(ours[at..at + 4].try_into().unwrap()));
        shop.run(&format!(
            "ld.lld-22 relocations.o -o linked -e begin --no-relax --image-base=0 -Ttext={text:#x} -Tdata={data:#x}"
        ));
        shop.run("llvm-objcopy-22 -O binary -j .text linked theirs");
        assert_eq!(ours, shop.read("theirs")[..ours.len()], "{compiler}");
    }
}
