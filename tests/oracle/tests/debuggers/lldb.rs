use crate::cycles;
use crate::session::Client::Lldb;
use crate::session::{Guest, Isa};

const ISAS: [Isa; 2] = [Isa::Aarch64, Isa::Hexagon];

const EXIT: &str = "exited with status = 85";

#[test]
fn breakpoints_steps_watchpoints_and_history_change_no_figure() {
    let script = [
        ("breakpoint set -n add -c 'n == 4'", ""),
        ("continue", "add(n=4)"),
        ("p total", ") 14"),
        ("bt", "main at"),
        ("step", "square(n=4)"),
        ("finish", "add(n=4)"),
        ("next", "guest.c:19"),
        ("breakpoint delete -f", ""),
        ("watchpoint set variable total", ""),
        ("continue", "old value: 14 new value: 30"),
        ("watchpoint delete -f", ""),
        ("watchpoint set variable -w read_write cell.bytes[1]", ""),
        ("continue", "stop reason = watchpoint 2"),
        ("p/x cell.word", "0x01020304"),
        ("watchpoint set variable -w read total", ""),
        ("watchpoint delete 2", ""),
        ("continue", "stop reason = watchpoint 3"),
        ("watchpoint delete -f", ""),
        ("b finale", ""),
        ("continue", "finale at"),
        ("watchpoint set variable total", ""),
        ("continue -R", "old value: 385 new value: 285"),
        ("watchpoint delete -f", ""),
        ("b square", ""),
        ("continue -R", "square(n=10)"),
        ("continue -R", "square(n=9)"),
        ("p total", ") 204"),
        ("breakpoint delete -f", ""),
        ("continue -R", "history boundary"),
        ("memory read 0xf0000000", "failed"),
        ("continue -F", EXIT),
    ];
    for isa in ISAS {
        let guest = Guest::freestanding(isa);
        assert_eq!(guest.debug(Lldb, &script).figures(), guest.run(&[]).figures());
    }
}

#[test]
fn a_watchpoint_sees_what_the_host_writes() {
    let script = [
        ("watchpoint set variable letter", ""),
        ("continue", "new value: 'a'"),
        ("continue", "old value: 'a' new value: 'd'"),
        ("b done", ""),
        ("continue", "done at"),
        ("continue -R", "old value: 'd' new value: 'a'"),
        ("watchpoint delete -f", ""),
        ("breakpoint delete -f", ""),
        ("continue -F", "exited with status = 100"),
    ];
    for isa in ISAS {
        let guest = Guest::reader(isa);
        assert_eq!(guest.debug(Lldb, &script).figures(), guest.run(&[]).figures());
    }
}

#[test]
fn the_monitor_counts_from_the_last_breakpoint() {
    let script = [
        ("b add", ""),
        ("continue", "add(n=1)"),
        ("register read -f d cycles", ""),
        ("continue", "add(n=2)"),
        ("process plugin packet monitor cycles", ""),
        ("process plugin packet monitor stats", "Hottest functions"),
        ("detach", "detached"),
    ];
    for isa in ISAS {
        let guest = Guest::freestanding(isa);
        let outcome = guest.serve(&["--gdb", "./socket"]).debug(Lldb, &script);
        let [now, since] = cycles(&outcome.answers[4]);
        assert_eq!(outcome.answers[2], format!("cycles = {}", now - since));
        assert_eq!(outcome.figures(), guest.run(&[]).figures());
    }
}

#[test]
fn memory_and_code_change() {
    // `mov w0, #1; ret`, and `{ r0 = #1; jumpr r31 }`.
    for (isa, code) in ISAS.into_iter().zip(["0x52800020 0xd65f03c0", "0x78004020 0x529fc000"]) {
        let script = [
            ("breakpoint set -n add -c 'n == 4'", ""),
            ("continue", "add(n=4)"),
            ("memory write -s 4 &total 0x14", ""),
            (&format!("memory write -s 4 square {code}"), ""),
            ("continue", "exited with status = 27"),
        ];
        Guest::freestanding(isa).debug(Lldb, &script);
    }
}

#[test]
fn ctrl_c_stops_and_kill_ends() {
    let script = [
        ("b finale", ""),
        ("continue", ""),
        ("memory write -s 4 &mode 1", ""),
        // In a script LLDB holds Ctrl-C back until the command ends. This is what the key calls.
        ("script import os, threading; process = lldb.process; os.mkfifo('ctrl-c')", ""),
        ("script press = lambda: (open('ctrl-c').read(), process.SendAsyncInterrupt())", ""),
        ("script threading.Thread(target=press).start()", ""),
        ("continue", "SIGINT"),
        ("bt", "finale at"),
        ("kill", "exited with status = 9"),
    ];
    for isa in ISAS {
        assert_eq!(Guest::freestanding(isa).debug(Lldb, &script).status, 130);
    }
}

#[test]
fn a_fault_stops_at_its_instruction() {
    let script = [
        ("memory write -s 4 &mode 2", ""),
        ("continue", "signal SIGSEGV"),
        ("frame info", "guest.c:66"),
        ("kill", "exited"),
    ];
    for isa in ISAS {
        assert_eq!(Guest::freestanding(isa).debug(Lldb, &script).status, 139);
    }
}

#[test]
fn aarch64_has_its_registers() {
    let script = [
        ("b filled", ""),
        ("continue", ""),
        ("register read -f uint32_t[] v1", "{0x0000002a 0x0000002a 0x0000002a 0x0000002a}"),
        ("register read cpsr", "0x60000000"),
        ("register write s1 7", ""),
        ("register write x8 `$x8 + 4`", ""),
        ("stepi", ""),
        ("p lanes[2]", ") 42"),
        ("p lanes[0]", ") 0"),
        ("continue", EXIT),
    ];
    Guest::freestanding(Isa::Aarch64).debug(Lldb, &script);
}

#[test]
fn hexagon_has_its_registers_and_steps_by_packets() {
    let vector = format!("register write v1 '{{{}}}'", ["0x01"; 128].join(" "));
    let script = [
        // LLDB puts this on the packet's second word.
        ("b filled", ""),
        ("continue", "stopped"),
        ("register read v1", "{0x2a 0x00 0x00 0x00 0x2a"),
        ("register read q1", "{0x07 0x00"),
        ("register read p1 lc0", "p1 = 0xff lc0 = 0x00000005"),
        (&vector, ""),
        ("register write lc0 2", ""),
        ("stepi", ""),
        ("register read r2 r3", "r2 = 0x00000003 r3 = 0x0000002a"),
        ("p/x lanes[31]", "0x01010101"),
        ("stepi", ""),
        ("stepi", ""),
        ("register read r2 lc0", "r2 = 0x00000004 lc0 = 0x00000001"),
        ("finish", "main at"),
        ("register read r2", "0x00000005"),
        ("continue", EXIT),
    ];
    Guest::freestanding(Isa::Hexagon).debug(Lldb, &script);
}

#[test]
fn a_dynamic_program_resolves_and_its_functions_are_called() {
    let script = [
        ("settings set target.exec-search-paths /usr/aarch64-linux-gnu/lib", ""),
        ("b main", ""),
        ("continue", "main at"),
        ("b fflush", ""),
        ("continue", "libc.so.6"),
        ("p cube(5)", ") 125"),
        ("detach", ""),
    ];
    assert_eq!(Guest::hosted().debug(Lldb, &script).status, 3);
}

#[test]
fn threads_are_listed_and_switched() {
    let script = [
        ("b arrive", ""),
        ("continue", "arrive(number=1)"),
        ("thread list", "thread #2"),
        ("thread select 1", ""),
        ("bt", "main"),
        ("continue", "arrive(number=2)"),
        ("continue", "exited with status = 13"),
    ];
    let guest = Guest::threaded();
    assert_eq!(guest.debug(Lldb, &script).figures(), guest.run(&[]).figures());
}
