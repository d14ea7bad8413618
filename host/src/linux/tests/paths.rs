use std::os::unix::fs::symlink;

use super::*;

#[test]
fn absolute_paths_are_tried_in_the_sysroot_first() {
    let mut guest = Guest::new();
    let [both, only] = ["both", "only"].map(|name| guest.host(name).display().to_string());
    guest.make("both", "host");
    guest.make("only", "host");
    guest.make(&format!("sysroot{both}"), "sysroot");
    let found = [&both, &only, "both"].map(|path| guest.contents(path).unwrap());
    assert_eq!(found, ["sysroot", "host", "host"]);

    symlink(&both, guest.host("sysroot/link")).unwrap();
    assert_eq!(guest.contents("/link").unwrap(), "sysroot");
    assert_eq!(guest.contents("sysroot/link").unwrap(), "sysroot");
    assert_eq!(guest.read_link("/link").unwrap(), both);

    guest.open(&format!("{both}.new"), O_CREAT).unwrap();
    assert!(guest.host("both.new").exists());
}

#[test]
fn links_and_slashes_resolve_as_on_linux() {
    let mut guest = Guest::new();
    guest.make("a/b/file", "deep");
    for (target, name) in [("a/b", "short"), ("circle", "circle"), ("made", "dangling")] {
        symlink(target, guest.host(name)).unwrap();
    }
    for path in
        ["short/../b/./file", "short//file", "a/b/file/", "a/b/file/..", "circle", "no/..", "a"]
    {
        let on_host = fs::read_to_string(guest.host(path)).map_err(crate::linux::fs::errno);
        assert_eq!(guest.contents(path), on_host, "{path}");
    }
    assert_eq!(guest.open("", O_RDONLY), Err(Errno::NOENT));
    assert_eq!(guest.open(&"a/".repeat(2048), O_RDONLY), Err(Errno::NAMETOOLONG));
    assert_eq!(guest.open("short", 0o100000), Err(Errno::LOOP));
    assert_eq!(guest.at("unlinkat", "short/", &[0x200]), Err(Errno::NOTDIR));
    assert_eq!(guest.read_link("a"), Err(Errno::INVAL));
    guest.open("dangling", O_CREAT).unwrap();
    assert!(guest.host("made").exists());
}

#[test]
fn proc_shows_the_guest_and_never_the_simulator() {
    let mut guest = Guest::new();
    symlink("/proc/self", guest.host("link")).unwrap();
    let by_id = format!("/proc/{}/mem", std::process::id());
    for path in ["/proc/self/mem", "link/mem", &by_id, "/proc/self/fd/3", "/dev/fd/4"] {
        assert_eq!(guest.open(path, O_RDONLY), Err(Errno::NOENT), "{path}");
    }
    let program = guest.host("program").display().to_string();
    assert_eq!(guest.read_link("link/exe").unwrap(), program);
    assert_eq!(guest.read_link("/proc/self/../1000/exe").unwrap(), program);
    let maps = guest.contents(&format!("/proc/{PID}/maps")).unwrap();
    assert!(maps.starts_with("00400000-00402000 r-xp 00000000 "), "{maps}");
    assert!(maps.lines().next().unwrap().ends_with(&program) && maps.ends_with("[stack]\n"));
}
