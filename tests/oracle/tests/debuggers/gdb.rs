use crate::cycles;
use crate::session::Client::Gdb;
use crate::session::{Guest, Isa, Script};

const ISAS: [Isa; 2] = [Isa::Aarch64, Isa::CortexM];

/// The guest exits with 85, which GDB shows in octal.
const EXIT: &str = "exited with code 0125";

/// Runs a script that only looks, and so must end as a plain run does.
fn look(guest: &Guest, script: &Script<'_>) -> Vec<String> {
    let outcome = guest.debug(Gdb, script);
    assert_eq!(outcome.figures(), guest.run(&[]).figures());
    outcome.answers
}

#[test]
fn breakpoints_steps_and_watchpoints_change_no_figure() {
    let script = [
        ("break add if n == 4", ""),
        ("continue", "add (n=4)"),
        ("print total", "= 14"),
        ("backtrace", "in main ()"),
        ("step", "square (n=4)"),
        ("finish", "= 16"),
        ("next", "total += term"),
        ("delete", ""),
        ("watch total", ""),
        ("continue", "Old value = 14 New value = 30"),
        ("delete", ""),
        // The first store is of the whole word, and the load is of the next byte.
        ("awatch cell.bytes[1]", ""),
        ("continue", "New value = 3"),
        ("rwatch cell.bytes[2]", ""),
        ("continue", "cell.bytes[2] Value = 2"),
        ("x/x 0xf0000000", "Cannot access memory"),
        ("continue", EXIT),
    ];
    for isa in ISAS {
        look(&Guest::freestanding(isa), &script);
    }
}

#[test]
fn history_runs_backwards_and_repeats_no_output() {
    let script = [
        ("break finale", ""),
        ("continue", "finale ()"),
        ("watch total", ""),
        ("reverse-continue", "Old value = 385 New value = 285"),
        ("delete", ""),
        ("break square if n == 7", ""),
        ("reverse-continue", "square (n=7)"),
        ("print total", "= 91"),
        ("set $before = $pc", ""),
        ("stepi", ""),
        ("reverse-stepi", ""),
        ("print $pc == $before", "= 1"),
        ("delete", ""),
        ("tbreak 20", ""),
        ("continue", "add (n=7)"),
        ("print total", "= 140"),
        ("reverse-next", "total += term"),
        ("print total", "= 91"),
        ("set var total = 0", "Cannot access memory"),
        ("reverse-continue", "No more reverse-execution history"),
        ("print $cycles", "= 0"),
        ("continue", EXIT),
    ];
    for isa in ISAS {
        look(&Guest::freestanding(isa), &script);
    }
}

#[test]
fn a_watchpoint_sees_what_the_host_writes() {
    let script = [
        ("watch letter", ""),
        ("continue", "New value = 97"),
        ("continue", "Old value = 97 'a' New value = 100"),
        ("tbreak done", ""),
        ("continue", "done ()"),
        ("reverse-continue", "Old value = 100 'd' New value = 97"),
        ("backtrace", "fetch ()"),
        ("reverse-continue", "Old value = 97 'a' New value = 0"),
        ("continue", "New value = 97"),
        ("delete", ""),
        ("continue", "exited with code 0144"),
    ];
    for isa in ISAS {
        look(&Guest::reader(isa), &script);
    }
}

#[test]
fn history_has_a_bound() {
    let script = [
        ("set var mode = 1", ""),
        ("continue", "SIGXCPU"),
        ("reverse-continue", "No more reverse-execution history"),
        ("backtrace", "finale ()"),
        ("kill", ""),
    ];
    let guest = Guest::freestanding(Isa::Aarch64);
    let options = ["--gdb", "0", "--history", "1MiB", "--max-instructions", "25M"];
    let server = guest.serve(&options);
    let mut gdb = guest.start_client(Gdb, &server.commands[0], &script);
    server.wait(|| {});
    gdb.wait().unwrap();
    guest.answers(Gdb, &script);
}

#[test]
fn the_monitor_counts_from_the_last_stop_that_the_user_saw() {
    let script = [
        ("break add if n % 4 == 0", ""),
        ("continue", "add (n=4)"),
        ("print $cycles", ""),
        ("continue", "add (n=8)"),
        ("monitor cycles", ""),
        ("monitor stats", "Hottest functions"),
        ("monitor reset-stats", ""),
        ("stepi 3", ""),
        ("monitor stats", "instructions 3 "),
        ("monitor help", "reset-stats"),
        ("monitor nonsense", "unknown command"),
        ("detach", "detached"),
    ];
    for isa in ISAS {
        let answers = look(&Guest::freestanding(isa), &script);
        let [now, since] = cycles(&answers[4]);
        assert!(since > 0);
        assert_eq!(answers[2], format!("$1 = {}", now - since));
    }
}

#[test]
fn memory_and_code_change_and_functions_are_called() {
    for isa in ISAS {
        // `mov w0, #1; ret`, and `movs r0, #1; bx lr`.
        let patch = match isa {
            Isa::Aarch64 => "set *(unsigned long *)square = 0xd65f03c052800020",
            _ => "set *(uint32_t *)square = 0x47702001",
        };
        let script = [
            ("tbreak add if n == 4", ""),
            ("continue", "add (n=4)"),
            ("print cube(5)", "= 125"),
            ("set var total = 20", ""),
            (patch, ""),
            ("detach", ""),
        ];
        assert_eq!(Guest::freestanding(isa).debug(Gdb, &script).status, 20 + 7);
    }
}

#[test]
fn ctrl_c_stops_and_kill_ends_with_statistics() {
    let script = [
        ("tbreak finale", ""),
        ("continue", ""),
        ("set var mode = 1", ""),
        ("continue", "SIGINT"),
        ("backtrace", "finale ()"),
        ("kill", "killed"),
    ];
    for isa in ISAS {
        let outcome = Guest::freestanding(isa).debug(Gdb, &script);
        assert_eq!(outcome.status, 130);
        assert!(outcome.stats["cycles"].as_u64() > Some(0));
    }
}

#[test]
fn a_fault_stops_at_its_instruction() {
    let script = [
        ("set var mode = 2", ""),
        ("continue", "received signal SIGSEGV"),
        ("frame", "0xf0000000 = 1"),
        ("x/i $pc", "str"),
        ("continue", "terminated with signal SIGSEGV"),
    ];
    for isa in ISAS {
        assert_eq!(Guest::freestanding(isa).debug(Gdb, &script).status, 139);
    }
}

#[test]
fn aarch64_has_its_registers() {
    let script = [
        ("break *filled", ""),
        ("continue", ""),
        ("print $v1.s.u", "{42, 42, 42, 42}"),
        ("print/x $cpsr >> 28", "= 0x6"),
        ("set $v1.s.u[1] = 7", ""),
        ("set $x8 += 4", ""),
        ("set $cpsr = 0x90000000", ""),
        ("set $fpcr = 0x400000", ""),
        ("stepi", ""),
        ("print lanes[0]@5", "{0, 42, 7, 42, 42}"),
        ("print/x {$cpsr, $fpcr}", "{0x90000000, 0x400000}"),
        ("continue", EXIT),
    ];
    Guest::freestanding(Isa::Aarch64).debug(Gdb, &script);
}

#[test]
fn cortex_m_steps_one_instruction_in_blocks_and_loops() {
    let script = [
        ("break *filled", ""),
        ("continue", ""),
        ("print/x $vpr", "= 0xfff"),
        ("print $msp == $sp", "= 1"),
        ("set $q1.u32[1] = 7", ""),
        ("set $psp = 0x20001000", ""),
        ("set $primask = 1", ""),
        ("set $basepri = 0x80", ""),
        ("stepi 2", ""),
        ("print lanes[0]@4", "{42, 7, 42, 0}"),
        ("print $q1.u32", "{42, 7, 42, 42}"),
        ("stepi", ""),
        ("print $q1.u32", "{45, 10, 45, 42}"),
        ("stepi 3", ""),
        ("x/i $pc", "moveq r2, #6"),
        ("print $r2", "= 3"),
        ("stepi 2", ""),
        ("print $lr", "= 6"),
        ("stepi 2", ""),
        ("print $lr", "= 2"),
        ("stepi", ""),
        ("print $q1.u32", "{57, 22, 51, 48}"),
        ("reverse-stepi", ""),
        ("print $q1.u32", "{51, 16, 51, 48}"),
        ("print/x {(int)$psp, (int)$primask, (int)$basepri}", "{0x20001000, 0x1, 0x80}"),
        ("continue", EXIT),
    ];
    Guest::freestanding(Isa::CortexM).debug(Gdb, &script);
}

#[test]
fn firmware_is_loaded_and_reset() {
    let script = [
        ("tbreak finale", ""),
        ("continue", ""),
        ("set *(uint32_t *)square = 0x47702001", ""),
        ("set var total = 0", ""),
        ("load", "Transfer rate"),
        ("monitor reset", ""),
        ("maintenance flush register-cache", ""),
        ("print $pc", "<reset>"),
        ("print $sp", "0x20080000"),
        ("continue", EXIT),
    ];
    let outcome = Guest::freestanding(Isa::CortexM).debug(Gdb, &script);
    assert_eq!(outcome.output, "total 00000181\n".repeat(2));
}

#[test]
fn a_dynamic_program_resolves_and_reads_the_same_input_again() {
    let script = [
        ("break main", ""),
        ("continue", "main () at"),
        ("info sharedlibrary", "libc.so.6"),
        ("tbreak fflush", ""),
        ("continue", "libc.so.6"),
        ("break done", ""),
        ("continue", "done ()"),
        ("reverse-continue", "main () at"),
        ("print {first, second}", "{0, 0}"),
        ("continue", "done ()"),
        ("print {first, second}", "{97, 100}"),
        ("continue", "exited with code 03"),
    ];
    look(&Guest::hosted(), &script);
}

#[test]
fn threads_are_listed_and_history_crosses_signals_and_forks() {
    let script = [
        ("break arrive", ""),
        ("continue", "arrive (number=1)"),
        ("info threads", "tid 1001"),
        ("thread 1", ""),
        ("backtrace", "in main ()"),
        ("stepi", ""),
        ("continue", "arrive (number=2)"),
        ("next", "}"),
        ("break handle", ""),
        ("continue", "handle (signal=10)"),
        ("backtrace", "<signal handler called>"),
        ("break done", ""),
        ("continue", "done (status=768)"),
        ("reverse-continue", "handle (signal=10)"),
        ("reverse-continue", "arrive (number=2)"),
        ("print total", "= 1"),
        ("set $before = $pc", ""),
        ("reverse-stepi", ""),
        ("stepi", ""),
        ("print $pc == $before", "= 1"),
        ("delete", ""),
        ("continue", "exited with code 015"),
    ];
    look(&Guest::threaded(), &script);
}
