//! The fuzzers run code that may make any call. Each call here is made with and without their
//! sandbox, to show that it is the sandbox that stops it.

use std::fs;
use std::path::Path;

use sim_iss::{Builder, Machine, Stop};

/// A guest with `code` at its symbol of that name, and `path` right after it.
fn guest(name: &str, code: &[u8], path: &Path) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut code = [code, path.as_os_str().as_encoded_bytes(), b"\0"].concat();
    code.resize(256, 0);
    fs::write(&file, sim_fuzz::Guest::open(name).with_code(&code)).unwrap();
    file
}

/// Whether a guest that removes the file at `path` has done so.
fn removes(builder: Builder, path: &Path) -> bool {
    fs::write(path, "").unwrap();
    assert!(matches!(builder.build().unwrap().run(), Stop::Exit(_)));
    !path.exists()
}

fn check(name: &str, code: impl Fn(&Path) -> Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    let guest = guest(name, &code(&path), &path);
    assert!(!removes(sim_fuzz::isolated(guest.path()), &path));
    assert!(removes(Machine::builder(guest.path()), &path));
}

#[test]
fn a_linux_guest_cannot_reach_a_file() {
    let code: [u32; 7] = [
        0x9280_0c60, // mov x0, AT_FDCWD
        0x1000_00c1, // adr x1, path
        0xd280_0002, // mov x2, 0
        0xd280_0468, // mov x8, SYS_unlinkat
        0xd400_0001, // svc 0
        0xd280_0ba8, // mov x8, SYS_exit
        0xd400_0001, // svc 0
    ];
    check("aarch64", |_| code.map(u32::to_le_bytes).concat());
}

#[test]
fn firmware_cannot_reach_a_file() {
    check("thumb", |path| {
        let code: [u16; 8] = [
            0xa003,                                 // adr r0, path
            0x2100 | path.as_os_str().len() as u16, // movs r1, length
            0xb403,                                 // push {r0, r1}
            0x4669,                                 // mov r1, sp
            0x200e,                                 // movs r0, SYS_REMOVE
            0xbeab,                                 // bkpt 0xab
            0x2018,                                 // movs r0, SYS_EXIT
            0xbeab,                                 // bkpt 0xab
        ];
        code.map(u16::to_le_bytes).concat()
    });
}
