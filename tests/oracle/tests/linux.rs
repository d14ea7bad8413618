//! Compiled Linux programs, whose sources are in `linux/`, on `sim` and on QEMU.

mod hexagon;
#[path = "linux/isolation.rs"]
mod isolation;
#[path = "linux/protection.rs"]
mod protection;
#[path = "linux/sve.rs"]
mod sve;
#[path = "linux/tasks.rs"]
mod tasks;

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use sim_loader::{Architecture, Elf};
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::{QEMU_HEXAGON, project_file};
use tempfile::TempDir;

const SYSROOT: &str = "/usr/aarch64-linux-gnu";

const GCC: &str = "aarch64-linux-gnu-gcc";
const STATIC: &[&str] = &[GCC, "-static"];
const DYNAMIC: &[&str] = &[GCC, "-pie"];

/// Every way to link, and a second linker, whose segments share pages of the file.
const TOOLCHAINS: [&[&str]; 5] = [
    STATIC,
    DYNAMIC,
    &[GCC, "-static-pie"],
    &[GCC, "-no-pie"],
    &["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld"],
];

/// A compiled guest, in a directory of its own.
struct Guest {
    directory: TempDir,
    path: String,
}

#[derive(Debug, PartialEq)]
struct Run {
    /// As a shell gives it.
    status: i32,
    output: String,
    error: String,
}

impl Guest {
    fn build(source: &str, toolchain: &[&str]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("guest").display().to_string();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/linux").join(source);
        let level = toolchain.iter().all(|option| !option.starts_with("-O")).then_some("-O2");
        let mut compiler = Command::new(toolchain[0]);
        succeed(compiler.args(&toolchain[1..]).args(level).args(["-o", &path]).arg(source));
        Self { directory, path }
    }

    /// Runs in an empty directory, with fresh files as its streams.
    fn run(&self, command: &mut Command, arguments: &[&str]) -> Run {
        let here = tempfile::tempdir().unwrap();
        let [input, output, error] = ["0", "1", "2"].map(|name| self.directory.path().join(name));
        fs::write(&input, "first line\nsecond line\n").unwrap();
        command.arg(&self.path).args(arguments).current_dir(&here).env("GREETING", "good day");
        command.stdin(File::open(input).unwrap());
        command.stdout(File::create(&output).unwrap()).stderr(File::create(&error).unwrap());
        let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let [output, error] = [output, error].map(|path| {
            let text = fs::read_to_string(&path).unwrap();
            fs::remove_file(path).unwrap();
            text
        });
        Run { status: status.code().or(status.signal().map(|n| 128 + n)).unwrap(), output, error }
    }

    fn on_sim(&self, options: &[&str], arguments: &[&str]) -> Run {
        let mut sim = Command::new(&*SIM);
        self.run(sim.env_remove("QEMU_LD_PREFIX").arg("run").args(options).arg("--"), arguments)
    }

    /// Checks the output against QEMU's, and both statuses. Returns the standard error on `sim`.
    fn compare(&self, arguments: &[&str], status: i32) -> String {
        let qemu = match Elf::open(self.path.as_ref()).unwrap().architecture() {
            Architecture::Hexagon => project_file(QEMU_HEXAGON),
            _ => "qemu-aarch64".into(),
        };
        let theirs = self.run(Command::new(qemu).args(["-L", SYSROOT]), arguments);
        let ours = self.on_sim(&["--sysroot", SYSROOT], arguments);
        for (ours_line, their_line) in ours.output.lines().zip(theirs.output.lines()) {
            assert_eq!(ours_line, their_line);
        }
        assert_eq!((ours.output, ours.status), (theirs.output, theirs.status), "{}", ours.error);
        assert_eq!(ours.status, status);
        ours.error
    }
}

#[test]
fn programs_start_however_they_are_linked() {
    for toolchain in TOOLCHAINS {
        let error = Guest::build("startup.c", toolchain).compare(&["one", "", "--stats"], 42);
        assert_eq!(error, "to standard error\n", "{toolchain:?}");
    }
}

#[test]
fn exceptions_unwind() {
    for linking in ["-static", "-static-pie", "-pie"] {
        let error =
            Guest::build("exceptions.cc", &["aarch64-linux-gnu-g++", linking]).compare(&[], 134);
        assert!(error.contains("nobody catches this") && error.contains("SIGABRT"), "{error}");
    }
}

#[test]
fn files_behave_as_on_linux() {
    assert_eq!(Guest::build("files.c", STATIC).compare(&[], 0), "");
}

#[test]
fn bad_arguments_and_corners_are_answered_as_by_the_hosts_kernel() {
    let native = Guest::build("kernel.c", &["cc"]);
    let theirs = native.run(&mut Command::new("env"), &[]);
    let ours = Guest::build("kernel.c", STATIC).on_sim(&[], &[]);
    let lines = ours.output.lines().zip(theirs.output.lines());
    assert_eq!(lines.filter(|(ours, theirs)| ours != theirs).collect::<Vec<_>>(), []);
    assert_eq!((ours.status, &ours), (0, &theirs));
}

#[test]
fn mappings_behave_as_on_linux() {
    Guest::build("mappings.c", DYNAMIC).compare(&[], 135);
}

#[test]
fn changed_code_is_decoded_again() {
    Guest::build("code.c", STATIC).compare(&[], 139);
}

#[test]
fn libraries_come_and_go() {
    let [one, other] = ["-DSTEP=1", "-DSTEP=20"]
        .map(|step| Guest::build("plugin.c", &[GCC, "-shared", "-fPIC", step]));
    assert_eq!(
        Guest::build("dlopen.c", DYNAMIC).compare(&[&one.path, &other.path, &one.path], 0),
        ""
    );
}

#[test]
fn an_unknown_call_warns_once_among_known_ones() {
    let error = Guest::build("process.c", STATIC).compare(&[], 134);
    assert_eq!(
        [error.matches("ENOSYS").count(), error.matches("call 4000").count()],
        [1, 1],
        "{error}"
    );
}

#[test]
fn runs_repeat() {
    let guest = Guest::build("repeat.c", DYNAMIC);
    let [first, second] = [(); 2].map(|()| guest.on_sim(&["--sysroot", SYSROOT], &[]));
    assert_eq!((first.status, first.output.lines().count()), (0, 13));
    assert_eq!(first, second);
}

#[test]
fn a_missing_interpreter_asks_for_a_sysroot() {
    let run =
        Guest::build("reach.c", &[GCC, "-Wl,--dynamic-linker=/nowhere/ld.so"]).on_sim(&[], &[]);
    assert_eq!((run.status, run.error.lines().count()), (125, 1));
    assert!(run.error.contains("--sysroot"), "{}", run.error);
}

#[test]
fn functions_and_source_lines_are_llvms() {
    for toolchain in [DYNAMIC, TOOLCHAINS[4]] {
        let guest = Guest::build("files.c", &[toolchain, &["-g"]].concat());
        let elf = Elf::open(guest.path.as_ref()).unwrap();
        let main = elf.symbols().named("main").next().unwrap();
        let addresses = (main.address..main.address + main.size).step_by(4);
        let mut symbolizer = Command::new("llvm-addr2line-22");
        symbolizer.args(["-e", &guest.path]).args(addresses.clone().map(|at| format!("{at:#x}")));
        let theirs = succeed(&mut symbolizer);
        assert_eq!(theirs.lines().count(), addresses.clone().count());
        for (address, line) in addresses.zip(theirs.lines()) {
            let line = line.split(" (discriminator").next().filter(|line| !line.ends_with(":0"));
            assert_eq!(elf.source_line(address).map(|it| it.to_string()).as_deref(), line);
            assert_eq!(elf.symbols().containing(address), Some(main));
        }
    }
}
