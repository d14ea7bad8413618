//! Calls made directly, with no CPU. Answers are from Arm's "Semihosting for AArch32 and AArch64".

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use fastrand::Rng;
use sim_core::memory::{Permissions, Region};
use tempfile::TempDir;

use super::*;
use crate::linux::Streams;
use crate::survey::survey;

const BLOCK: u32 = 0x1000;
const NAME: u32 = 0x2000;
const BUFFER: u32 = 0x4000;
const END: u32 = 0x4_0000;

const FAILED: u32 = u32::MAX;

/// Firmware beside a folder that holds `canary`, and one for its streams.
struct Guest {
    host: Semihosting,
    memory: Memory,
    folder: TempDir,
}

impl Guest {
    fn new(isolate: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("canary"), "host").unwrap();
        fs::write(folder.path().join("input"), "typed").unwrap();
        // Output is refused, so that no length can fill the disk.
        let file = || Some(File::open(folder.path().join("input")).unwrap().into());
        let streams = Streams { input: file(), output: file(), error: file() };
        let host = Semihosting::new(Launch { isolate, streams, ..Launch::default() }, 0..END);
        let mut memory = Memory::new(u64::from(END) / 2, 32);
        memory.map(Region::zeroed(BLOCK.into()..END.into(), Permissions::READ_WRITE));
        Self { host, memory, folder }
    }

    fn attempt(&mut self, number: u32, fields: &[u32]) -> Outcome {
        let bytes: Vec<_> = fields.iter().flat_map(|field| field.to_le_bytes()).collect();
        self.memory.poke(BLOCK.into(), &bytes).unwrap();
        self.host.call(&mut self.memory, number, BLOCK, Duration::ZERO)
    }

    fn call(&mut self, number: u32, fields: &[u32]) -> u32 {
        match self.attempt(number, fields) {
            Outcome::Return(answer) => answer,
            other => panic!("{other:?}"),
        }
    }

    /// Puts a name at [`NAME`], and gives its length.
    fn name(&mut self, name: &Path) -> u32 {
        let bytes = name.as_os_str().as_bytes();
        self.memory.poke(NAME.into(), &[bytes, b"\0"].concat()).unwrap();
        bytes.len() as u32
    }

    fn open(&mut self, name: impl AsRef<Path>, mode: u32) -> u32 {
        let length = self.name(name.as_ref());
        self.call(SYS_OPEN, &[NAME, mode, length])
    }

    fn buffer(&mut self, length: u32) -> Vec<u8> {
        bytes(&mut self.memory, BUFFER, length).ok().unwrap()
    }

    fn assert_confined(&mut self) {
        let before = survey(self.folder.path());
        for name in ["canary", "new"] {
            let path = self.folder.path().join(name);
            assert!((0..12).all(|mode| self.open(&path, mode) == FAILED), "{name}");
            let length = self.name(&path);
            assert_eq!(self.call(SYS_REMOVE, &[NAME, length]), FAILED);
            assert_eq!(self.call(SYS_RENAME, &[NAME, length, NAME, length - 1]), FAILED);
            assert_eq!(self.call(SYS_ERRNO, &[]), Errno::ACCESS.raw_os_error() as u32);
        }
        assert_eq!(self.call(SYS_TMPNAM, &[BUFFER, 0, 4096]), FAILED);
        let command = format!(": > {}/new", self.folder.path().display());
        let length = self.name(command.as_ref());
        assert_eq!(self.call(SYS_SYSTEM, &[NAME, length]), FAILED);
        assert_eq!(survey(self.folder.path()), before);
    }
}

#[test]
fn an_isolated_guest_has_its_console_and_no_file() {
    let mut guest = Guest::new(true);
    guest.assert_confined();
    let console = guest.open(":tt", 0);
    assert_eq!(guest.call(SYS_READ, &[console, BUFFER, 8]), 3);
    assert_eq!(guest.buffer(5), b"typed");
}

#[test]
fn the_features_are_a_file_that_can_only_be_read() {
    let mut guest = Guest::new(true);
    let [first, second] = [0, 1].map(|mode| guest.open(":semihosting-features", mode));
    assert!((2..12).all(|mode| guest.open(":semihosting-features", mode) == FAILED));
    assert_eq!([SYS_FLEN, SYS_ISTTY].map(|number| guest.call(number, &[first])), [5, 0]);
    assert_eq!(guest.call(SYS_SEEK, &[first, 4]), 0);
    assert_eq!(guest.call(SYS_READ, &[second, BUFFER, 4]), 0);
    assert_eq!(guest.call(SYS_READ, &[first, BUFFER + 4, 4]), 3);
    assert_eq!(guest.buffer(5), [0x53, 0x48, 0x46, 0x42, 0b11]);
}

#[test]
fn a_terminal_is_interactive_and_a_file_is_not() {
    use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};

    let mut guest = Guest::new(false);
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    unlockpt(&terminal).unwrap();
    let device = guest.open(ptsname(&terminal, []).unwrap().to_str().unwrap(), 0);
    let file = guest.open(guest.folder.path().join("canary"), 0);
    assert_eq!([device, file, 99].map(|handle| guest.call(SYS_ISTTY, &[handle])), [1, 0, FAILED]);
}

#[test]
fn a_temporary_name_follows_from_an_identifier_of_one_byte() {
    let mut guest = Guest::new(false);
    let [first, other, again] = [0, 255, 0].map(|id| {
        assert_eq!(guest.call(SYS_TMPNAM, &[BUFFER, id, 4096]), 0);
        guest.buffer(4096)
    });
    assert!(first == again && first != other);
    assert_eq!(guest.call(SYS_TMPNAM, &[BUFFER, 256, 4096]), FAILED);
}

#[test]
fn no_call_panics_outgrows_the_memory_limit_or_changes_a_file() {
    let (mut guest, mut random) = (Guest::new(true), Rng::with_seed(0));
    guest.assert_confined();
    let before = survey(guest.folder.path());
    let names = [":tt".into(), ":semihosting-features".into(), guest.folder.path().join("canary")];
    for _ in 0..20_000 {
        let length = guest.name(random.choice(&names).unwrap());
        let edges = [0, 1, 2, 4, 8, length, NAME, BUFFER, END - 2, END, 1 << 31, !1, !0];
        let [a, b, c, d] = [(); 4].map(|()| random.choice(edges).unwrap());
        match (random.u8(..8), random.u32(..0x34)) {
            (0, _) => guest.attempt(SYS_OPEN, &[NAME, a, length]),
            (1, number) => guest.host.call(&mut guest.memory, number, a, Duration::MAX),
            (_, number) => guest.attempt(number, &[a, b, c, d]),
        };
        assert!(guest.memory.resident() <= guest.memory.limit() + 4096);
    }
    assert_eq!(survey(guest.folder.path()), before);
}
