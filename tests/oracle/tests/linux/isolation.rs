//! `--isolate` in each command that runs a guest.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::{DYNAMIC, GCC, Guest, SIM, STATIC, SYSROOT, succeed};

#[test]
fn isolation_leaves_a_read_only_sysroot() {
    let guest = Guest::build("reach.c", DYNAMIC);
    let [root, secret] = ["root", "secret"].map(|name| guest.directory.path().join(name));
    fs::create_dir_all(root.join("lib")).unwrap();
    for library in ["lib/ld-linux-aarch64.so.1", "lib/libc.so.6"] {
        fs::copy(Path::new(SYSROOT).join(library), root.join(library)).unwrap();
    }
    fs::write(root.join("inside"), "").unwrap();
    fs::write(&secret, "").unwrap();
    symlink("../secret", root.join("link")).unwrap();
    let [root, secret] = [&root, &secret].map(|path| path.to_str().unwrap());
    let paths = ["/inside", secret, &format!("{root}/link"), "/proc/self/mem"];

    let open = guest.on_sim(&["--sysroot", root], &paths);
    assert_eq!(open.output, "yes yes\nyes yes\nyes yes\nENOENT ENOENT\n");
    let isolated = guest.on_sim(&["--sysroot", root, "--isolate"], &paths);
    assert_eq!(isolated.output, format!("yes EROFS\n{}", "ENOENT ENOENT\n".repeat(3)));
}

/// What a command prints, on both streams.
fn sim(folder: &Path, arguments: &str) -> String {
    let mut sim = Command::new(&*SIM);
    sim.current_dir(folder).env_remove("QEMU_LD_PREFIX").args(arguments.split(' '));
    let output = sim.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn every_command_keeps_its_guest_from_the_canary() {
    let guest = Guest::build("canary.c", STATIC);
    let folder = guest.directory.path();
    fs::create_dir(folder.join("root")).unwrap();
    for command in
        ["run guest", "call guest main", "compare guest guest", "compare guest guest --call main"]
    {
        for (options, survives) in [("--sysroot root --isolate", true), ("--sysroot root", false)] {
            fs::write(folder.join("canary"), "").unwrap();
            let said = sim(folder, &format!("{command} {options}"));
            assert_eq!(folder.join("canary").exists(), survives, "{command} {options}: {said}");
        }
    }
}

#[test]
fn a_call_finds_no_library_through_a_link_out_of_the_sysroot() {
    let shared = [GCC, "-shared", "-fPIC", "-nostdlib"];
    let library = Guest::build("guarded.c", &[&shared[..], &["-Wl,-soname,libfar.so"]].concat());
    let folder = library.directory.path();
    fs::write(folder.join("user.c"), "int invited(int); int use(void) { return invited(123455); }")
        .unwrap();
    succeed(Command::new(GCC).current_dir(folder).args(&shared[1..]).args(["user.c", "guest"]));
    fs::create_dir_all(folder.join("root/lib")).unwrap();
    fs::copy(&library.path, folder.join("root/inside")).unwrap();
    for (target, is_found) in [("/inside", true), ("../../guest", false), (&library.path, false)] {
        symlink(target, folder.join("root/lib/libfar.so")).unwrap();
        let said = sim(folder, "call a.out use --sysroot root --isolate");
        assert_eq!(said.contains("123456"), is_found, "{target}: {said}");
        fs::remove_file(folder.join("root/lib/libfar.so")).unwrap();
    }
}
