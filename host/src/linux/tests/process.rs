use std::os::unix::fs::PermissionsExt;

use super::*;

fn death(outcome: Outcome) -> (u8, String) {
    let Outcome::End(Ending::Killed(signal)) = outcome else { panic!("{outcome:?}") };
    (signal.number(), signal.to_string())
}

#[test]
fn calls_have_the_numbers_of_the_kernels_header() {
    let found =
        [63, 94, 222, 243, 244, 260, 293, 439].map(|number| names::of(number).unwrap_or(""));
    assert_eq!(
        found,
        ["read", "exit_group", "mmap", "recvmmsg", "", "wait4", "rseq", "faccessat2"]
    );
}

#[test]
fn a_missing_call_fails_with_one_warning() {
    let mut guest = Guest::new();
    for name in ["rseq", "ptrace", "ptrace", "clone3", "bpf"] {
        assert_eq!(guest.call(name, &[]), Err(Errno::NOSYS));
    }
    let warnings = guest.kernel.take_warnings();
    assert_eq!(warnings.len(), 2);
    assert!(warnings[0].contains("ptrace (117)") && warnings[1].contains("bpf"));
    assert!((1000..2000).all(|n| guest.attempt_number(n, &[]) == Outcome::Return(-38_i64 as u64)));
    assert_eq!(guest.kernel.take_warnings().len(), 31);
    assert_eq!(guest.call("socket", &[2, 1]), Err(Errno::AFNOSUPPORT));
    assert!(guest.kernel.take_warnings().is_empty());
}

#[test]
fn a_signal_to_itself_waits_while_blocked_and_then_kills() {
    let mut guest = Guest::new();
    let abort = guest.words(&[1 << 5]);
    assert_eq!(guest.call("kill", &[PID, 17]), Ok(0));
    assert_eq!(guest.call("kill", &[1, 0]), Err(Errno::SRCH));
    guest.call("rt_sigprocmask", &[0, abort, 0, 8]).unwrap();
    assert_eq!(guest.call("tgkill", &[PID, PID, 6]), Ok(0));
    assert_eq!(death(guest.attempt("rt_sigprocmask", &[1, abort, 0, 8])), (6, "SIGABRT".into()));
}

#[test]
fn actions_are_kept_and_decide_what_a_closed_pipe_does() {
    let mut guest = Guest::new();
    let [reader, writer] = guest.pipe(0);
    guest.call("close", &[reader]).unwrap();
    let [ignore, default] = [1, 0].map(|handler| guest.words(&[handler, 4, 5, 6]));
    guest.call("rt_sigaction", &[13, ignore, 0, 8]).unwrap();
    assert_eq!(guest.write(writer, "x"), Err(Errno::PIPE));
    guest.call("rt_sigaction", &[13, default, BUFFER, 8]).unwrap();
    assert_eq!(guest.words_at(BUFFER), [1, 4, 5, 6]);
    assert_eq!(guest.call("rt_sigaction", &[9, ignore, 0, 8]), Err(Errno::INVAL));
    assert_eq!(death(guest.attempt("write", &[writer, BUFFER, 1])), (13, "SIGPIPE".into()));
}

#[test]
fn threads_processes_timers_and_queued_signals_are_bounded() {
    let count = |name, arguments: &dyn Fn(&mut Guest) -> Vec<u64>| {
        let mut guest = Guest::new();
        let arguments = arguments(&mut guest);
        let mut answers = std::iter::repeat_with(|| guest.call(name, &arguments)).take(10_000);
        answers.position(|answer| answer == Err(Errno::AGAIN))
    };
    let (thread, fork) = (0x1_0f00, 17);
    assert_eq!(count("clone", &|_| vec![thread]), Some(4095));
    assert_eq!(count("clone", &|_| vec![fork]), Some(255));
    assert_eq!(count("timer_create", &|_| vec![1, 0, BUFFER]), Some(1024));
    let blocked_signal = |guest: &mut Guest| {
        let all = guest.words(&[u64::MAX]);
        guest.call("rt_sigprocmask", &[0, all, 0, 8]).unwrap();
        vec![PID, 40]
    };
    assert_eq!(count("kill", &blocked_signal), Some(8192));
}

#[test]
fn the_signals_of_children_do_not_outgrow_the_queue() {
    let mut guest = Guest::new();
    let (all, instant) = (guest.words(&[u64::MAX]), guest.words(&[0, 0]));
    guest.call("rt_sigprocmask", &[0, all, 0, 8]).unwrap();
    while guest.call("kill", &[PID, 40]).is_ok() {}
    // A child in the same memory, which runs at once and sends signal 40 when it ends.
    guest.call("clone", &[0x4100 | 40]).unwrap();
    guest.attempt("exit", &[]);
    let taken = std::iter::repeat_with(|| guest.call("rt_sigtimedwait", &[all, 0, instant, 8]));
    assert_eq!(taken.take_while(Result::is_ok).count(), 8192);
}

#[test]
fn a_program_for_neither_guest_nor_host_is_refused() {
    for (isolate, error) in [(false, Errno::NOEXEC), (true, Errno::NOENT)] {
        let mut guest = Guest::with(|launch| launch.isolate = isolate);
        // `EM_NONE`, which no host runs.
        let mut bytes = Builder::executable().bytes();
        bytes[18] = 0;
        fs::write(guest.host("foreign"), bytes).unwrap();
        fs::set_permissions(guest.host("foreign"), PermissionsExt::from_mode(0o755)).unwrap();
        let path = guest.text(&guest.host("foreign").display().to_string());
        assert_eq!(guest.call("execve", &[path]), Err(error));
        assert_eq!(guest.kernel.take_warnings().len(), usize::from(!isolate));
    }
}

#[test]
fn randomness_is_splitmix64_from_zero() {
    let mut guest = Guest::new();
    assert_eq!(guest.call("getrandom", &[BUFFER, 8]), Ok(8));
    let device = guest.open("/dev/urandom", O_RDONLY).unwrap();
    guest.call("read", &[device, BUFFER + 8, 8]).unwrap();
    // The generator's third and fourth outputs. `AT_RANDOM` has had the first two.
    assert_eq!(guest.words_at(BUFFER), [0x06c4_5d18_8009_454f, 0xf88b_b8a8_724c_81ec]);
}
