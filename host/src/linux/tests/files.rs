use std::os::unix::fs::PermissionsExt;

use super::*;

/// The names in a directory, read with a buffer that holds few at a time.
fn list(guest: &mut Guest, path: &str) -> Vec<String> {
    let (directory, mut names) = (guest.open(path, 0o40000).unwrap(), Vec::new());
    while let Ok(length @ 1..) = guest.call("getdents64", &[directory, BUFFER, 64]) {
        let mut rest = &guest.bytes_at(BUFFER, length)[..];
        while !rest.is_empty() {
            let name = std::ffi::CStr::from_bytes_until_nul(&rest[19..]).unwrap();
            names.push(name.to_str().unwrap().to_owned());
            rest = &rest[rest[16].into()..];
        }
    }
    names
}

#[test]
fn data_goes_to_a_file_and_comes_back() {
    let mut guest = Guest::new();
    let file = guest.open("new", O_RDWR | O_CREAT).unwrap();
    let [first, second] = ["hello, ", "world"].map(|text| guest.text(text));
    let vector = guest.words(&[first, 7, 0, 0, second, 5]);
    assert_eq!((file, guest.call("writev", &[file, vector, 3])), (3, Ok(12)));
    assert_eq!(guest.call("pwrite64", &[file, second, 1, 0]), Ok(1));
    let twin = guest.call("dup", &[file]).unwrap();
    assert_eq!(guest.call("lseek", &[twin, -5_i64 as u64, 1]), Ok(7));
    assert_eq!(guest.read(file).unwrap(), "world");
    assert_eq!(guest.call("ftruncate", &[file, 5]), Ok(0));
    assert_eq!(fs::read(guest.host("new")).unwrap(), b"wello");

    let (copy, offset) = (guest.open("copy", O_WRONLY | O_CREAT).unwrap(), guest.words(&[1]));
    assert_eq!(guest.call("sendfile", &[copy, file, offset, 1 << 40]), Ok(4));
    assert_eq!((guest.contents("copy").unwrap(), guest.words_at(offset)), ("ello".into(), [5]));
    assert_eq!(guest.read(copy), Err(Errno::BADF));
    assert_eq!(guest.open("copy", O_CREAT | 0o200), Err(Errno::EXIST));
}

#[test]
fn a_transfer_of_any_length_stops_at_the_first_bad_address() {
    let mut guest = Guest::new();
    let zeros = guest.open("/dev/zero", O_RDWR).unwrap();
    assert_eq!(guest.call("read", &[zeros, BUFFER + 1, 1 << 60]), Ok(BUFFER_SIZE - 1));
    assert_eq!(guest.call("write", &[zeros, BUFFER + 1, 1 << 60]), Ok(BUFFER_SIZE - 1));
    let [reader, writer] = guest.pipe(0);
    guest.write(writer, "kept").unwrap();
    assert_eq!(guest.call("read", &[reader, 8, 4]), Err(Errno::FAULT));
    assert_eq!(guest.read(reader).unwrap(), "kept");
}

#[test]
fn descriptors_are_the_guests_own() {
    let mut guest = Guest::with(|launch| launch.streams.error = None);
    assert_eq!(guest.call("close", &[2]), Ok(0));
    assert!(rustix::fs::fstat(std::io::stderr()).is_ok());
    assert!((2..64).all(|number| guest.call("close", &[number]) == Err(Errno::BADF)));
    assert_eq!(guest.open("log", O_WRONLY | O_CREAT), Ok(2));
    assert_eq!(guest.call("dup3", &[2, 1, 0o2000000]), Ok(1));
    assert_eq!([1, 2].map(|number| guest.call("fcntl", &[number, 1])), [Ok(1), Ok(0)]);
    assert_eq!(guest.read_link("/dev/fd/1").unwrap(), guest.host("log").to_str().unwrap());
    assert_eq!(list(&mut guest, "/proc/self/fd"), [".", "..", "0", "1", "2", "3"]);
    assert_eq!(guest.call("fcntl", &[0, 0, 1023]), Ok(1023));
    assert_eq!(guest.call("fcntl", &[0, 0, 1023]), Err(Errno::MFILE));
}

#[test]
fn directories_are_made_listed_in_order_renamed_and_removed() {
    let mut guest = Guest::new();
    guest.at("mkdirat", "old/", &[0o777]).unwrap();
    let directory = guest.open("old", O_RDONLY).unwrap();
    for name in ["old/zebra", "old/ant", "old/a rather long name"] {
        guest.make(name, name);
    }
    assert_eq!(list(&mut guest, "old"), [".", "..", "a rather long name", "ant", "zebra"]);
    let [new, ant] = ["new", "ant"].map(|name| guest.text(name));
    guest.at("renameat", "old", &[AT_FDCWD, new]).unwrap();
    assert_eq!(guest.call("unlinkat", &[directory, ant]), Ok(0));
    assert_eq!(guest.at("unlinkat", "new", &[0x200]), Err(Errno::NOTEMPTY));
    assert_eq!(guest.at("unlinkat", "new/.", &[0x200]), Err(Errno::INVAL));
    guest.call("fchdir", &[directory]).unwrap();
    let length = guest.call("getcwd", &[BUFFER, 4096]).unwrap();
    assert_eq!(guest.text_at(BUFFER, length - 1), guest.host("new").to_str().unwrap());
    assert_ne!(std::env::current_dir().unwrap(), guest.host("new"));
}

#[test]
fn the_umask_is_the_guests_own() {
    let mut guest = Guest::new();
    for (mask, name, expected) in [(0, "open", 0o666), (0o077, "private", 0o600)] {
        guest.call("umask", &[mask]).unwrap();
        guest.open(name, O_CREAT).unwrap();
        assert_eq!(guest.host(name).metadata().unwrap().permissions().mode() & 0o777, expected);
    }
}

#[test]
fn streams_and_new_files_have_the_same_status_in_every_run() {
    let run = || {
        let output = Some(tempfile::tempfile().unwrap().into());
        let mut guest = Guest::with(|launch| launch.streams.output = output);
        let file = guest.open("new", O_WRONLY | O_CREAT).unwrap();
        guest.now = Duration::new(7, 9);
        [1, file].map(|descriptor| {
            guest.write(descriptor, "abc").unwrap();
            guest.call("fstat", &[descriptor, BUFFER]).unwrap();
            guest.words_at::<16>(BUFFER)
        })
    };
    let [stream, file] = run();
    assert_eq!([stream, file], run());
    assert_ne!(stream[1], file[1]);
    assert_eq!([file[6], file[11], file[12]], [3, 1_893_456_007, 9]);
}

#[test]
fn an_old_file_that_the_guest_changes_shows_no_time_of_the_hosts() {
    let mut guest = Guest::new();
    guest.make("old", "");
    let file = guest.open("old", O_WRONLY).unwrap();
    guest.write(file, "abc").unwrap();
    guest.call("fstat", &[file, BUFFER]).unwrap();
    assert_eq!(guest.words_at::<15>(BUFFER)[9..], [[1_893_456_000, 0]; 3].concat());
}

#[test]
fn times_that_the_guest_sets_reach_the_host_and_statx() {
    let mut guest = Guest::new();
    guest.make("file", "12345");
    let times = guest.words(&[0, (1 << 30) - 2, 1_000_000, 5]);
    guest.at("utimensat", "file", &[times]).unwrap();
    let modified = guest.host("file").metadata().unwrap().modified().unwrap();
    assert_eq!(modified, std::time::UNIX_EPOCH + Duration::new(1_000_000, 5));
    guest.at("statx", "file", &[0, 0x7ff, BUFFER]).unwrap();
    let fields = guest.words_at::<16>(BUFFER);
    assert_eq!([fields[5], fields[14], fields[15]], [5, 1_000_000, 5]);
}

#[test]
fn locks_on_ranges_hold_on_the_host() {
    let mut guest = Guest::new();
    let [first, second] = [0; 2].map(|_| guest.open("file", O_RDWR | O_CREAT).unwrap());
    let (get, set, write_lock) = (36, 37, 1);
    let [held, beside, across] = [[10, 10], [20, 5], [0, 0]]
        .map(|[start, length]| guest.words(&[write_lock, start, length, 0]));
    assert_eq!(guest.call("fcntl", &[first, set, held]), Ok(0));
    assert_eq!(guest.call("fcntl", &[second, set, beside]), Ok(0));
    assert_eq!(guest.call("fcntl", &[second, set, across]), Err(Errno::AGAIN));
    assert_eq!(guest.call("fcntl", &[second, get, across]), Ok(0));
    assert_eq!(guest.words_at(across), [write_lock, 10, 10]);
    assert_eq!(guest.attempt("fcntl", &[second, set + 1, held]), Outcome::End(Ending::Deadlock));
}

#[test]
fn what_open_files_hold_is_bounded() {
    let mut guest = Guest::new();
    let pipes = (0..).take_while(|_| guest.call("pipe2", &[BUFFER]).is_ok()).count() as u64;
    assert_eq!(pipes * 65536, MEMORY_LIMIT / 16);
    assert_eq!(guest.open("/proc/self/maps", O_RDONLY), Err(Errno::NOMEM));
}
