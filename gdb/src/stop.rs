//! Why a guest has stopped, in the protocol's terms.

use gdbstub::common::Signal;
use gdbstub::stub::MultiThreadStopReason as Reason;
use gdbstub::target::ext::base::reverse_exec::ReplayLogPosition;
use gdbstub::target::ext::breakpoints::WatchKind;

use crate::Halt;
use crate::stub::Stub;

/// GDB's own numbers for Linux's signals, from 1 to 33. The rest are in a run, but for the last.
const GDB_SIGNALS: [u8; 33] = [
    1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15, 143, 20, 19, 17, 18, 21, 22, 16, 24, 25,
    26, 27, 28, 23, 32, 12, 77, 45,
];

fn signal(number: u8) -> Signal {
    match number {
        1..=33 => Signal(GDB_SIGNALS[usize::from(number - 1)]),
        34..=63 => Signal(number + 12),
        _ => Signal::SIG64,
    }
}

pub(crate) fn reason(halt: Halt, stub: &Stub<'_>) -> Reason<u64> {
    let tid = stub.debuggee.stopped_thread();
    match halt {
        Halt::Stepped => Reason::SignalWithThread { tid, signal: Signal::SIGTRAP },
        Halt::Breakpoint(address) if stub.has_hardware_breakpoint(address) => Reason::HwBreak(tid),
        Halt::Breakpoint(_) => Reason::SwBreak(tid),
        Halt::Watchpoint(watch, addr) => {
            let kind = match (watch.reads, watch.writes) {
                (true, true) => WatchKind::ReadWrite,
                (true, false) => WatchKind::Read,
                (false, _) => WatchKind::Write,
            };
            Reason::Watch { tid, kind, addr }
        }
        Halt::Signal(number) => Reason::SignalWithThread { tid, signal: signal(number) },
        Halt::StartOfHistory => Reason::ReplayLog { tid: Some(tid), pos: ReplayLogPosition::Begin },
        Halt::Exited(status) => Reason::Exited(status),
        Halt::Terminated(number) => Reason::Terminated(signal(number)),
    }
}
