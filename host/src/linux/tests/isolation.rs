//! An isolated guest, in a folder that holds its sysroot and a canary beside that.

use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::fs::{CWD, FileType, Mode};

use super::*;
use crate::survey::survey;

const O_TRUNC: u64 = 0o1000;
const O_DIRECTORY: u64 = 0o40000;
const O_NOFOLLOW: u64 = 0o100000;
const O_PATH: u64 = 0o10000000;
const O_TMPFILE: u64 = 0o20000000 | O_DIRECTORY;

/// Its sysroot has a file, a FIFO, and links of every kind that try to lead out.
pub fn furnish(guest: &Guest) {
    guest.make("canary", "host");
    guest.make("sysroot/data/file", "sysroot");
    let links = [
        ("absolute", guest.host("canary")),
        ("relative", "../canary".into()),
        ("data/chain", "../relative".into()),
        ("up", "..".into()),
        ("outside", guest.host("")),
        ("dangling", guest.host("missing")),
        ("loop", "loop".into()),
        ("process", "/proc/self".into()),
    ];
    for (name, target) in links {
        symlink(target, guest.host("sysroot").join(name)).unwrap();
    }
    rustix::fs::mknodat(CWD, guest.host("sysroot/fifo"), FileType::Fifo, Mode::RWXU, 0).unwrap();
}

fn furnished() -> Guest {
    let guest = Guest::isolated();
    furnish(&guest);
    guest
}

/// Paths that would lead to the canary on the host, from the sysroot or from its `data`.
pub fn ways_out(guest: &Guest) -> Vec<String> {
    let [canary, sysroot] =
        ["canary", "sysroot"].map(|name| guest.host(name).display().to_string());
    let fixed = "../canary ../../canary /../canary /data/../../canary /absolute /relative
        /data/chain /up/canary /up/up/../canary /outside/canary /proc/self/cwd/../canary
        /proc/self/root/../canary /proc/self/exe/../canary /proc/self/fd/3/../../canary
        /dev/fd/3/../../canary /dev/../../canary /process/cwd/../canary";
    let built = [format!("{sysroot}/../canary"), format!("/proc/thread-self/root{canary}"), canary];
    fixed.split_whitespace().map(String::from).chain(built).collect()
}

/// The working directory, and descriptors for `/data` and for `/` by way of a link.
fn starts(guest: &mut Guest) -> [u64; 3] {
    [AT_FDCWD, guest.open("/data", O_RDONLY).unwrap(), guest.open("/up", O_PATH).unwrap()]
}

#[test]
fn the_sysroot_is_read_by_any_of_its_names() {
    let mut guest = furnished();
    let by_host = guest.host("sysroot/data/file").display().to_string();
    for path in ["/data/file", "data/file", "/../up/data/file", "process/root/data/file", &by_host]
    {
        assert_eq!(guest.contents(path).unwrap(), "sysroot", "{path}");
    }
    assert_eq!(guest.contents("/dev/null").unwrap(), "");
    assert_eq!(guest.at("newfstatat", "/dev", &[BUFFER]), Ok(0));
    let output = guest.open("/dev/stdout", O_WRONLY).unwrap();
    assert_eq!(guest.write(output, "seen"), Ok(4));
    assert_eq!(guest.open("/loop", O_RDONLY), Err(Errno::LOOP));
    assert_eq!(guest.open("/fifo", O_RDONLY), Err(Errno::ACCESS));
}

#[test]
fn no_call_finds_the_canary() {
    let mut guest = furnished();
    let (starts, attribute) = (starts(&mut guest), guest.text("user.name"));
    for text in ways_out(&guest) {
        let path = guest.text(&text);
        let mut calls = vec![
            ("statfs", vec![path, BUFFER]),
            ("chdir", vec![path]),
            ("getxattr", vec![path, attribute]),
            ("listxattr", vec![path]),
            ("execve", vec![path]),
        ];
        for start in starts {
            calls.extend([
                ("openat", vec![start, path, O_RDONLY]),
                ("openat", vec![start, path, O_PATH]),
                ("newfstatat", vec![start, path, BUFFER]),
                ("statx", vec![start, path, 0, 0, BUFFER]),
                ("faccessat", vec![start, path]),
                ("execveat", vec![start, path]),
            ]);
        }
        for (name, arguments) in calls {
            assert_eq!(guest.call(name, &arguments), Err(Errno::NOENT), "{name} {text}");
        }
        assert_eq!(find_in_sysroot(&guest.host("sysroot"), text.as_ref()), None, "{text}");
    }
}

#[test]
fn a_descriptor_for_a_link_is_not_one_for_its_target() {
    let mut guest = furnished();
    let link = guest.open("/absolute", O_PATH | O_NOFOLLOW).unwrap();
    assert_eq!(guest.read(link), Err(Errno::BADF));
    assert_eq!(guest.contents(&format!("/proc/self/fd/{link}")), Err(Errno::NOENT));
    guest.call("fstat", &[link, BUFFER]).unwrap();
    let mode = guest.words_at::<3>(BUFFER)[2] as u32;
    assert_eq!(FileType::from_raw_mode(mode), FileType::Symlink);
}

#[test]
fn the_simulators_own_descriptors_and_memory_are_not_there() {
    let mut guest = furnished();
    let held = File::open(guest.host("canary")).unwrap();
    let number = held.as_raw_fd() as u64;
    assert_eq!(guest.read(number), Err(Errno::BADF));
    for path in [&format!("/proc/self/fd/{number}"), "/proc/self/mem", "/proc/self/exe"] {
        assert_eq!(guest.contents(path), Err(Errno::NOENT), "{path}");
    }
}

#[test]
fn no_call_changes_the_sysroot_or_what_is_beside_it() {
    let mut guest = furnished();
    let (before, starts) = (survey(&guest.host("")), starts(&mut guest));
    let [file, new, attribute] = ["/data/file", "/new", "user.name"].map(|it| guest.text(it));
    let inside = "/ . .. /data /data/file file /new new/ /dangling /loop /fifo /dev /dev/new
        /dev/null /proc /sys /proc/new /proc/self/exe /proc/self/cwd /dev/fd/3 /dev/fd/4";
    let paths = inside.split_whitespace().map(String::from).chain(ways_out(&guest));
    for text in paths.collect::<Vec<_>>() {
        let path = guest.text(&text);
        let mut calls = vec![("truncate", vec![path])];
        for name in ["setxattr", "lsetxattr", "removexattr", "lremovexattr"] {
            calls.push((name, vec![path, attribute]));
        }
        for start in starts {
            for name in ["mkdirat", "mknodat", "unlinkat", "fchmodat", "fchownat", "utimensat"] {
                calls.push((name, vec![start, path]));
            }
            for name in ["renameat", "linkat"] {
                calls.push((name, vec![start, path, AT_FDCWD, new]));
                calls.push((name, vec![AT_FDCWD, file, start, path]));
            }
            calls.push(("unlinkat", vec![start, path, 0x200]));
            calls.push(("symlinkat", vec![file, start, path]));
            for flags in [O_WRONLY, O_TRUNC, O_CREAT, O_CREAT | O_NOFOLLOW, O_TMPFILE | O_RDWR] {
                // Some of these succeed, as on a device or on a file that is there already.
                if let Ok(opened) = guest.call("openat", &[start, path, flags, 0o666]) {
                    guest.write(opened, "changed").ok();
                    guest.call("close", &[opened]).unwrap();
                }
            }
        }
        for (name, arguments) in calls {
            assert!(guest.call(name, &arguments).is_err(), "{name} {text}");
        }
        assert_eq!(survey(&guest.host("")), before, "{text}");
    }
}

#[test]
fn a_shared_mapping_of_the_sysroot_never_becomes_writable() {
    let mut guest = furnished();
    let file = guest.open("/data/file", O_RDONLY).unwrap();
    let shared = guest.call("mmap", &[0, 1, 1, 1, file]).unwrap();
    assert_eq!(guest.call("mprotect", &[shared, 1, 3]), Err(Errno::ACCESS));
    // As a debugger would.
    guest.memory.poke(shared, b"changed").unwrap();
    guest.call("munmap", &[shared, 1]).unwrap();
    assert_eq!(fs::read(guest.host("sysroot/data/file")).unwrap(), b"sysroot");
}

#[test]
fn a_program_of_the_host_is_not_started_even_from_the_sysroot() {
    let mut guest = furnished();
    // `EM_X86_64`, so that it is no program for the guest on any host.
    let mut bytes = fs::read("/bin/true").unwrap();
    bytes[18..20].copy_from_slice(&62_u16.to_le_bytes());
    fs::write(guest.host("sysroot/true"), bytes).unwrap();
    guest.make("sysroot/script", "#!/true\n");
    for name in ["true", "script"] {
        let runnable = PermissionsExt::from_mode(0o755);
        fs::set_permissions(guest.host("sysroot").join(name), runnable).unwrap();
        let path = guest.text(name);
        assert_eq!(guest.call("execve", &[path]), Err(Errno::NOEXEC), "{name}");
    }
}

#[test]
fn a_change_fails_as_on_a_read_only_mount() {
    let mut guest = furnished();
    let (file, new) = (guest.open("/data/file", O_RDONLY).unwrap(), guest.text("/new"));
    let calls: [(&str, &str, &[u64]); 12] = [
        ("openat", "/data/file", &[O_WRONLY]),
        ("openat", "/data/file", &[O_TRUNC]),
        ("openat", "/dev/fd/3", &[O_RDWR]),
        ("openat", "/new", &[O_CREAT]),
        ("openat", "/data", &[O_TMPFILE | O_RDWR]),
        ("mkdirat", "/new", &[]),
        ("unlinkat", "/data/file", &[]),
        ("renameat", "/data", &[AT_FDCWD, new]),
        ("linkat", "/data/file", &[AT_FDCWD, new]),
        ("fchmodat", "/data/file", &[]),
        ("utimensat", "/data/file", &[]),
        ("faccessat", "/data/file", &[2]),
    ];
    for (name, path, rest) in calls {
        assert_eq!(guest.at(name, path, rest), Err(Errno::ROFS), "{name} {path}");
    }
    assert_eq!(guest.call("fchmod", &[file]), Err(Errno::ROFS));
    assert_eq!(guest.call("ftruncate", &[file]), Err(Errno::INVAL));
    assert_eq!(guest.call("mmap", &[0, 1, 3, 1, file]), Err(Errno::ACCESS));
    assert_eq!(fs::read(guest.host("sysroot/data/file")).unwrap(), b"sysroot");
}

#[test]
fn a_directory_given_as_a_stream_is_no_way_out() {
    let mut guest = Guest::with(|launch| {
        launch.isolate = true;
        let outside = launch.sysroot.take().unwrap().join("..");
        launch.streams.input = Some(File::open(outside).unwrap().into());
    });
    let name = guest.text("program");
    assert_eq!(guest.call("openat", &[0, name]), Err(Errno::NOTDIR));
    assert_eq!(guest.call("fchdir", &[0]), Err(Errno::NOTDIR));
    assert_eq!(guest.contents("/dev/stdin/program"), Err(Errno::NOTDIR));
}
