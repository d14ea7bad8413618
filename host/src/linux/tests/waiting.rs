use std::io::{Read, Write};

use super::*;

const FOR_EVER: Outcome = Outcome::End(Ending::Deadlock);

#[test]
fn a_sleep_takes_no_cpu_time() {
    let mut guest = Guest::new();
    let duration = guest.words(&[5, 0]);
    guest.now = Duration::from_secs(2);
    assert_eq!(guest.call("nanosleep", &[duration]), Ok(0));
    for (clock, seconds) in [(0, 1_893_456_007), (1, 7), (2, 2)] {
        guest.call("clock_gettime", &[clock, BUFFER]).unwrap();
        assert_eq!(guest.words_at(BUFFER), [seconds, 0]);
    }
    let [date, never] = [1_893_456_060, i64::MAX as u64].map(|seconds| guest.words(&[seconds, 0]));
    assert_eq!(guest.call("clock_nanosleep", &[0, 1, date]), Ok(0));
    assert_eq!(guest.now, Duration::from_secs(60));
    assert_eq!(guest.attempt("nanosleep", &[never]), FOR_EVER);
}

#[test]
fn a_futex_that_nobody_wakes_can_only_time_out() {
    let mut guest = Guest::new();
    let (word, timeout) = (guest.words(&[7]), guest.words(&[3, 0]));
    assert_eq!(guest.call("futex", &[word, 129, 1]), Ok(0));
    assert_eq!(guest.call("futex", &[word, 128, 8]), Err(Errno::AGAIN));
    assert_eq!(guest.call("futex", &[word, 128, 7, timeout]), Err(Errno::TIMEDOUT));
    assert_eq!(guest.now, Duration::from_secs(3));
    assert_eq!(guest.attempt("futex", &[word, 128, 7]), FOR_EVER);
}

#[test]
fn a_timer_that_nobody_heeds_does_not_hide_a_deadlock() {
    let mut guest = Guest::new();
    let (ignore, every_second) = (guest.words(&[1, 0, 0, 0]), guest.words(&[1, 0, 1, 0]));
    guest.call("rt_sigaction", &[14, ignore, 0, 8]).unwrap();
    guest.call("setitimer", &[0, every_second]).unwrap();
    assert_eq!(guest.attempt("ppoll", &[]), FOR_EVER);
}

#[test]
fn the_guests_own_pipe_fills_empties_and_closes() {
    let mut guest = Guest::new();
    let [reader, writer] = guest.pipe(O_NONBLOCK);
    assert_eq!(guest.read(reader), Err(Errno::AGAIN));
    assert_eq!(guest.call("write", &[writer, BUFFER, 100_000]), Ok(65536));
    assert_eq!(guest.write(writer, "more"), Err(Errno::AGAIN));
    guest.call("close", &[writer]).unwrap();
    assert_eq!([0; 2].map(|_| guest.read(reader).unwrap().len()), [65536, 0]);

    let [reader, _] = guest.pipe(0);
    assert_eq!(guest.attempt("read", &[reader, BUFFER, 1]), FOR_EVER);
}

#[test]
fn poll_and_select_see_pipes_and_simulated_time() {
    let mut guest = Guest::new();
    let [reader, writer] = guest.pipe(0);
    let entries = guest.words(&[1 << 32 | reader, 1 << 32 | 99]);
    let timeout = guest.words(&[3600, 0]);
    assert_eq!(guest.call("ppoll", &[entries, 1, timeout]), Ok(0));
    assert_eq!((guest.now.as_secs(), guest.words_at(timeout)), (3600, [0, 0]));
    guest.write(writer, "x").unwrap();
    assert_eq!(guest.call("ppoll", &[entries, 2]), Ok(2));
    assert_eq!(guest.words_at(entries).map(|entry| entry >> 48), [0x1, 0x20]);

    let sets = guest.words(&[1 << reader | 1 << writer; 2]);
    assert_eq!(guest.call("pselect6", &[8, sets, sets + 8]), Ok(2));
    assert_eq!(guest.words_at(sets), [1 << reader, 1 << writer]);
    assert_eq!(guest.attempt("ppoll", &[]), FOR_EVER);
}

#[test]
fn a_terminal_is_put_back_unless_the_guest_exits() {
    use rustix::pty::{OpenptFlags, openpt};
    use rustix::termios::{LocalModes, tcgetattr};

    for exits in [false, true] {
        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        let mut guest = Guest::with(|launch| launch.streams.input = terminal.try_clone().ok());
        let echoes = || tcgetattr(&terminal).unwrap().local_modes.contains(LocalModes::ECHO);
        assert_eq!(guest.call("ioctl", &[1, 0x5401, BUFFER]), Err(Errno::NOTTY));
        guest.call("ioctl", &[0, 0x5401, BUFFER]).unwrap();
        assert_eq!(guest.bytes_at(BUFFER + 17, 1), [3], "Ctrl-C interrupts");
        guest.memory.write(BUFFER + 12, &[0; 4]).unwrap();
        guest.call("ioctl", &[0, 0x5402, BUFFER]).unwrap();
        assert!(!echoes());
        if exits {
            guest.attempt("exit_group", &[]);
        }
        drop(guest);
        assert_eq!(echoes(), !exits);
    }
}

#[test]
fn waiting_for_the_host_yields_without_taking_simulated_time() {
    let ((input, mut feed), (mut drain, output)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let streams = Streams { input: Some(input.into()), output: Some(output.into()), error: null() };
    let mut guest = Guest::with(|launch| launch.streams = streams);
    assert_eq!(guest.attempt("read", &[0, BUFFER, 9]), Outcome::Waits);
    feed.write_all(b"late").unwrap();
    assert_eq!(guest.read(0).unwrap(), "late");

    let data: Vec<u8> = (0..300_000).map(|n| (n % 251) as u8).collect();
    let arguments = [1, guest.put(&data), data.len() as u64];
    assert_eq!(guest.attempt("write", &arguments), Outcome::Waits);
    assert_eq!(guest.now, Duration::ZERO);
    let reader = std::thread::spawn(move || {
        let mut received = vec![0; 300_000];
        drain.read_exact(&mut received).map(|()| received)
    });
    assert_eq!(guest.finish(Outcome::Waits), Ok(300_000));
    assert!(reader.join().unwrap().unwrap() == data);
    assert_eq!(guest.attempt("write", &arguments), Outcome::End(Ending::Killed(Signal::PIPE)));
}

#[test]
fn a_wait_that_readiness_cannot_end_is_a_deadlock() {
    let mut guest = Guest::new();
    let (counter, most) = (guest.call("eventfd2", &[5]).unwrap(), guest.words(&[u64::MAX - 1]));
    assert_eq!(guest.attempt("write", &[counter, most, 8]), FOR_EVER);

    // An `epoll` instance can become readable, and never writable.
    let (epoll, readable) = (guest.call("epoll_create1", &[]).unwrap(), guest.words(&[1, 0]));
    guest.call("epoll_ctl", &[epoll, 1, counter, readable]).unwrap();
    let entry = guest.words(&[4 << 32 | epoll]);
    assert_eq!(guest.attempt("ppoll", &[entry, 1]), FOR_EVER);
}

#[test]
fn a_timer_wakes_the_reader_of_a_signalfd() {
    let mut guest = Guest::new();
    let (alarm, every_second) = (guest.words(&[1 << 13]), guest.words(&[1, 0, 1, 0]));
    guest.call("rt_sigprocmask", &[0, alarm, 0, 8]).unwrap();
    let file = guest.call("signalfd4", &[u64::MAX, alarm, 8]).unwrap();
    guest.call("setitimer", &[0, every_second]).unwrap();
    assert_eq!(guest.call("read", &[file, BUFFER, 128]), Ok(128));
    assert_eq!((guest.words_at(BUFFER), guest.now.as_secs()), ([14], 1));

    // If nobody reads it, the timer does not go on for ever.
    assert_eq!(guest.attempt("ppoll", &[]), Outcome::Waits);
    assert_eq!(guest.enter(Entry::Continue), FOR_EVER);
}
