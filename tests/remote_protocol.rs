//! Packets that GDB and LLDB seldom send. The answers are those of the appendix on the remote
//! protocol in GDB's manual.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;

use sim_test_support::binary::command;
use sim_test_support::project_file;
use tempfile::TempDir;

/// It starts with instructions that do not branch.
const GUEST: &str = "tests/guests/endless.elf";

/// The numbers of `sp` and `pc`.
const SP: &str = "1f";
const PC: &str = "20";

/// How a stop at the limit on instructions starts: with GDB's number for SIGXCPU.
const AT_LIMIT: &str = "T18";

struct Client {
    link: BufReader<UnixStream>,
    /// It holds the socket and an empty `sysroot`.
    folder: TempDir,
}

fn session(script: impl FnOnce(&mut Client)) {
    let folder = tempfile::tempdir().unwrap();
    let [socket, sysroot] = ["socket", "sysroot"].map(|name| folder.path().join(name));
    fs::create_dir(&sysroot).unwrap();
    let mut sim = command(&["run", GUEST, "--isolate", "--max-instructions=1000", "--sysroot"]);
    let mut sim =
        sim.arg(sysroot).arg("--gdb").arg(&socket).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(sim.stderr.take().unwrap()).lines();
    assert_eq!(messages.next().unwrap().unwrap(), "sim: waiting for a debugger");
    script(&mut Client { link: BufReader::new(UnixStream::connect(socket).unwrap()), folder });
    let messages: Vec<_> = messages.map(Result::unwrap).collect();
    assert!(!messages.iter().any(|line| line.contains("panicked")), "{messages:?}");
    sim.wait().unwrap();
}

impl Client {
    fn send(&mut self, bytes: &str) {
        self.link.get_mut().write_all(bytes.as_bytes()).unwrap();
    }

    fn byte(&mut self) -> u8 {
        self.link.by_ref().bytes().next().unwrap().unwrap()
    }

    /// The next packet, with its runs expanded.
    fn receive(&mut self) -> String {
        assert_eq!(self.byte(), b'$');
        let (mut raw, mut body) = (Vec::new(), Vec::new());
        self.link.read_until(b'#', &mut raw).unwrap();
        self.link.read_exact(&mut [0; 2]).unwrap();
        let mut raw = raw[..raw.len() - 1].iter().copied();
        while let Some(byte) = raw.next() {
            match byte {
                b'*' => {
                    body.extend(vec![body[body.len() - 1]; usize::from(raw.next().unwrap() - 29)])
                }
                _ => body.push(byte),
            }
        }
        String::from_utf8_lossy(&body).into()
    }

    fn ask(&mut self, body: &str) -> String {
        self.send(&format!("${body}#{:02x}", body.bytes().fold(0, u8::wrapping_add)));
        assert_eq!(self.byte(), b'+', "{body}");
        self.receive()
    }

    #[track_caller]
    fn expect(&mut self, body: &str, start: &str) {
        let answer = self.ask(body);
        assert!(answer.starts_with(start), "{body}: {answer}");
    }

    fn register(&mut self, number: &str) -> u64 {
        u64::from_str_radix(&self.ask(&format!("p{number}")), 16).unwrap().swap_bytes()
    }

    fn open(&mut self, path: &Path, flags: u32) -> String {
        self.ask(&format!("vFile:open:{},{flags:x},1b6", hex::encode(path.as_os_str().as_bytes())))
    }
}

#[test]
fn a_damaged_packet_is_sent_again() {
    session(|client| {
        client.send("$?#00");
        assert_eq!(client.byte(), b'-');
        let answer = client.ask("?");
        client.send("-");
        assert_eq!(client.receive(), answer);
    });
}

#[test]
fn the_packets_from_before_vcont_step_and_pass_signals() {
    session(|client| {
        let start = client.register(PC);
        client.expect("Hc-1", "OK");
        client.expect("s", "T05");
        assert_eq!(client.register(PC), start + 4);
        client.expect("c", AT_LIMIT);
        client.expect("C18", "X18");
    });
}

#[test]
fn a_request_to_run_may_say_where_from() {
    session(|client| {
        let start = client.register(PC);
        for (packet, from) in [("s", start + 4), ("S00;", start)] {
            client.expect(&format!("{packet}{from:x}"), "T05");
            assert_eq!(client.register(PC), from + 4, "{packet}");
        }
        // Nothing is mapped there. GDB's SIGSEGV is 11.
        client.expect("c10", "T0b");
        assert_eq!(client.register(PC), 0x10);
    });
}

#[test]
fn asking_why_the_guest_stopped_repeats_the_stop() {
    session(|client| {
        let stop = client.ask("c");
        assert!(stop.starts_with(AT_LIMIT), "{stop}");
        assert_eq!(client.ask("?"), stop);
    });
}

#[test]
fn inserting_twice_is_inserting_once() {
    session(|client| {
        let next = client.register(PC) + 4;
        for packet in ["Z0", "Z0", "z0"] {
            client.expect(&format!("{packet},{next:x},4"), "OK");
        }
        for packet in ["Z4", "Z4", "z4"] {
            client.expect(&format!("{packet},0,{:x}", u64::MAX), "OK");
        }
        client.expect("c", AT_LIMIT);
    });
}

#[test]
fn a_stop_names_the_kind_of_its_breakpoint() {
    session(|client| {
        client.ask("qSupported:swbreak+;hwbreak+");
        for (packet, reason) in [("Z1", "hwbreak:;"), ("Z0", "swbreak:;")] {
            let next = client.register(PC) + 4;
            client.expect(&format!("{packet},{next:x},4"), "OK");
            assert!(client.ask("c").ends_with(reason), "{packet}");
        }
    });
}

#[test]
fn an_interrupt_of_a_stopped_guest_is_kept_for_its_next_run() {
    session(|client| {
        client.send("\x03");
        client.expect("c", "T02");
        client.expect("c", AT_LIMIT);
    });
}

#[test]
fn a_read_of_any_length_gives_what_fits_a_packet() {
    session(|client| {
        let features = client.ask("qSupported:swbreak+");
        let size = features.split(';').find_map(|it| it.strip_prefix("PacketSize=")).unwrap();
        let stack = client.register(SP) - (1 << 20);
        let answer = client.ask(&format!("m{stack:x},{:x}", u64::MAX));
        assert!((2..=usize::from_str_radix(size, 16).unwrap()).contains(&answer.len()));
        assert!(answer.bytes().all(|digit| digit == b'0'));
    });
}

#[test]
fn too_few_registers_and_those_of_no_thread_are_refused() {
    session(|client| {
        client.expect("G0102030405060708", "E");
        assert_eq!(client.register("0"), 0);
        client.ask("Hg7");
        for packet in ["g", "p0", "P0=0102030405060708"] {
            client.expect(packet, "E");
        }
    });
}

#[test]
fn host_io_reads_the_program_and_nothing_else() {
    const O_WRONLY: u32 = 1;
    const O_CREAT: u32 = 0x200;
    const O_TRUNC: u32 = 0x400;
    session(|client| {
        let folder = client.folder.path().to_owned();
        fs::write(folder.join("canary"), "host").unwrap();
        std::os::unix::fs::symlink("../canary", folder.join("sysroot/link")).unwrap();
        for path in [folder.join("canary"), "/../canary".into(), "/link".into()] {
            assert_eq!(client.open(&path, 0), "F-1,02", "{path:?}");
        }
        for flags in [O_WRONLY, O_CREAT, O_TRUNC] {
            assert_eq!(client.open(&folder.join("canary"), flags), "F-1,1e");
        }
        let canary = hex::encode(folder.join("canary").as_os_str().as_bytes());
        assert_eq!(client.ask(&format!("vFile:unlink:{canary}")), "");
        assert_eq!(fs::read(folder.join("canary")).unwrap(), b"host");

        assert_eq!(client.open(&project_file(GUEST), 0), "F00");
        assert_eq!(client.ask("vFile:pread:0,3,1"), "F03;ELF");
    });
}
