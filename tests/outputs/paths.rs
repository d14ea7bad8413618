//! Outputs that are links, FIFOs, inputs, or each other.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use rustix::fs::{CWD, Mode, mkfifoat};
use sim_test_support::binary::{assert_mentions, sim};
use sim_test_support::project_file;

use crate::{FILES, Folder, OLDER};

const JSON: &str = "run @examples/hello.elf --stats-json";

#[test]
fn a_file_is_replaced_through_its_link_and_keeps_its_permissions() {
    for (options, name) in FILES {
        let folder = Folder::with(&["target"]);
        fs::set_permissions(folder.path("target"), Permissions::from_mode(0o662)).unwrap();
        symlink("target", folder.path(name)).unwrap();
        let done = folder.run(&format!("{options}{name}"));
        assert_eq!(done.status, 0, "{options}{name}: {}", done.err);

        let files = folder.files();
        assert!(files.len() == 2 && !["", OLDER].contains(&&*files["target"]), "{options}{name}");
        assert!(folder.path(name).is_symlink());
        assert_eq!(fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777, 0o662);
    }
}

#[test]
fn a_link_to_nothing_yet_stays_a_link_and_the_umask_holds() {
    let folder = Folder::new();
    symlink("second", folder.path("first")).unwrap();
    symlink("target", folder.path("second")).unwrap();
    assert_eq!(folder.run_by("umask 027; exec \"$@\"", &format!("{JSON} first")).status, 0);
    assert!(folder.path("first").is_symlink() && folder.path("second").is_symlink());
    assert_eq!(fs::metadata(folder.path("target")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_fifo_gets_what_a_file_would() {
    for (options, name) in FILES {
        let (folder, plain) = (Folder::new(), Folder::new());
        let path = folder.path(name);
        mkfifoat(CWD, &path, Mode::RWXU).unwrap();
        let reader = std::thread::spawn(|| fs::read(path).unwrap());
        let line = format!("{options}{name}");
        assert_eq!([folder.run(&line).status, plain.run(&line).status], [0, 0], "{line}");

        // The host's time varies, but not the number of lines.
        let lines =
            |bytes: Vec<u8>| (bytes.first().copied(), bytes.split(|&it| it == b'\n').count());
        assert_eq!(lines(reader.join().unwrap()), lines(fs::read(plain.path(name)).unwrap()));
        assert!(fs::metadata(folder.path(name)).unwrap().file_type().is_fifo());
    }
}

#[test]
fn a_file_that_standard_output_leads_to_keeps_what_that_writes() {
    for path in ["log", "/dev/stdout"] {
        let folder = Folder::new();
        folder.run_by("{ \"$@\"; echo end; } >log", &format!("{JSON} {path}"));
        let log = &folder.files()["log"];
        assert!(log.starts_with("Hello, world!\n{") && log.ends_with("}\nend\n"), "{log}");
    }
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_run() {
    let folder = Folder::new();
    symlink("circle", folder.path("circle")).unwrap();
    for path in ["circle", ".", "no/such", "no/", "no/.", "no/..", &"x".repeat(300)] {
        let done = folder.run(&format!("{JSON} {path}"));
        assert_eq!((done.status, done.out.as_str()), (125, ""), "{path}");
        assert_mentions(&done.err, &[&format!("cannot write {path}: ")]);
    }
}

#[test]
fn an_output_cannot_take_the_place_of_an_input_or_of_another_output() {
    let folder = Folder::with(&["data", "both.json"]);
    for (source, name) in [
        ("examples/hello.elf", "prog.elf"),
        ("examples/kernels/dot.o", "dot.o"),
        ("tests/guests/call/aarch64-helper.o", "helper.o"),
        ("examples/boards/mps2.toml", "board.toml"),
        ("tests/outputs/chip.yaml", "chip.yaml"),
    ] {
        fs::copy(project_file(source), folder.path(name)).unwrap();
    }
    fs::write(folder.path("cpu.toml"), sim(&["cpus", "cortex-a55"]).out).unwrap();
    symlink("prog.elf", folder.path("link.html")).unwrap();
    let before = folder.files();
    for (line, why) in [
        ("run prog.elf --trace ./prog.elf", "it is the program"),
        ("run prog.elf --profile link.html", "it is the program"),
        ("run prog.elf --cpu cpu.toml --stats-json cpu.toml", "the CPU's model"),
        ("run @tests/guests/firmware/m4.elf --board board.toml --trace board.toml", "the board"),
        ("run prog.elf --stats-json data", "standard input"),
        ("run prog.elf --stats-json both.json --profile ./both.json", "another output"),
        ("run prog.elf --trace new --timeline=new", "another output"),
        ("call dot.o dot buf:8 buf:8 8 --dump 1=new --stats-json new", "another output"),
        ("call dot.o dot file:both.json buf:8 1 --dump 1=both.json", "an argument"),
        ("call dot.o dot --link helper.o --trace helper.o", "being linked"),
        ("compare prog.elf --save link.html", "being compared"),
        ("compare prog.elf --stdin both.json --save both.json", "the guest's input"),
        ("compare prog.elf --cpu cpu.toml --save cpu.toml", "the CPU's model"),
        ("compare dot.o --call dot --save both.json -- file:both.json buf:8 1", "an argument"),
        ("exegesis --snippets-file=chip.yaml --benchmarks-file=chip.yaml", "the input"),
        ("exegesis --snippets-file=chip.yaml --mcpu=cpu.toml --benchmarks-file=cpu.toml", "model"),
        (
            "exegesis --snippets-file=chip.yaml --benchmarks-file=a --dump-object-to-disk=a",
            "another",
        ),
    ] {
        let done = folder.run_by("exec \"$@\" <data", line);
        assert_eq!((done.status, done.out.as_str()), (125, ""), "{line}: {}", done.err);
        assert_mentions(&done.err, &["cannot write", why]);
        assert!(folder.files() == before, "{line}");
    }
}
