//! What a debugger costs: `continue` beside a plain run, and a step back after a long run.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use sim_loader::Elf;
use sim_test_support::binary::command;
use sim_test_support::project_file;

const GUEST: &str = "tests/guests/endless.elf";

fn sim(instructions: u64) -> Command {
    let mut sim = command(&["run", GUEST, "--max-instructions", &instructions.to_string()]);
    sim.stdout(Stdio::null()).stderr(Stdio::piped());
    sim
}

/// Sends a packet, and gives the time until an answer that starts as `expected` does.
fn ask(link: &mut BufReader<UnixStream>, packet: &str, expected: &str) -> Duration {
    let (start, checksum) = (Instant::now(), packet.bytes().fold(0, u8::wrapping_add));
    write!(link.get_mut(), "${packet}#{checksum:02x}").unwrap();
    let mut answer = Vec::new();
    link.skip_until(b'$').unwrap();
    link.read_until(b'#', &mut answer).unwrap();
    assert!(answer.starts_with(expected.as_bytes()), "{}", answer.escape_ascii());
    start.elapsed()
}

/// The times to run to a limit with breakpoints set, and then to step back.
fn debug(instructions: u64) -> [Duration; 2] {
    let directory = tempfile::tempdir().unwrap();
    let socket = directory.path().join("socket");
    let mut server = sim(instructions).arg("--gdb").arg(&socket).spawn().unwrap();
    // Its first line says that it listens.
    BufReader::new(server.stderr.as_mut().unwrap()).skip_until(b'\n').unwrap();
    let link = &mut BufReader::new(UnixStream::connect(socket).unwrap());
    // `_start` shares a page with the hot code, and never gets past its call of `main`.
    let entry = Elf::open(&project_file(GUEST)).unwrap().entry();
    for address in [entry + 12, entry + 16] {
        ask(link, &format!("Z0,{address:x},4"), "OK");
    }
    // The limit is SIGXCPU.
    let times = [ask(link, "vCont;c", "T18"), ask(link, "bs", "T05")];
    ask(link, "k", "OK");
    server.wait().unwrap();
    times
}

fn main() {
    const SHORT: u64 = 200_000_000;
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("debugging");
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("reverse-stepi after a billion", |bencher| {
        bencher.iter_custom(|runs| (0..runs).map(|_| debug(1_000_000_000)[1]).sum());
    });
    group.throughput(Throughput::Elements(SHORT));
    group.bench_function("plain run", |bencher| {
        bencher.iter(|| assert_eq!(sim(SHORT).output().unwrap().status.code(), Some(124)));
    });
    group.bench_function("continue", |bencher| {
        bencher.iter_custom(|runs| (0..runs).map(|_| debug(SHORT)[0]).sum());
    });
    group.finish();
    criterion.final_summary();
}
