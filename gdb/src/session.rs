//! One debugger's session, from its connection to its end.

use crossbeam_channel::{RecvTimeoutError, TryRecvError};
use gdbstub::conn::Connection;
use gdbstub::stub::state_machine::GdbStubStateMachine as State;
use gdbstub::stub::{DisconnectReason, GdbStub, MultiThreadStopReason as Reason};

use crate::inbox::{Inbox, PACKET_SIZE};
use crate::link::{Link, PATIENCE};
use crate::outbox::Outbox;
use crate::stop::reason;
use crate::stub::Stub;
use crate::{Debuggee, Halt, Listener};

const CTRL_C: u8 = 3;
const SIGINT: u8 = 2;

/// How a session ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The guest ended, and the debugger was told.
    Finished,
    /// The debugger has let the guest go.
    Detached,
    /// The debugger killed the guest.
    Killed,
    /// The debuggee lost patience.
    Abandoned,
    /// The connection broke, for this reason.
    Broken(String),
}

/// Waits for a debugger, and does what it asks until one of them is done.
pub fn serve(listener: Listener, debuggee: &mut dyn Debuggee) -> Ending {
    match listener.accept(|| debuggee.is_patient()) {
        Ok(Some(link)) => converse(link, &mut Stub::new(debuggee)).unwrap_or_else(Ending::Broken),
        Ok(None) => Ending::Abandoned,
        Err(error) => Ending::Broken(format!("no debugger could connect: {error}")),
    }
}

fn converse(Link { input, output }: Link, stub: &mut Stub<'_>) -> Result<Ending, String> {
    const GONE: &str = "the debugger has gone without detaching";
    let (mut is_interrupt_due, mut inbox) = (false, Inbox::default());
    let server = GdbStub::builder(Outbox::new(output)).packet_buffer_size(PACKET_SIZE).build();
    let mut state = server.map_err(|error| error.to_string())?.run_state_machine(stub);
    loop {
        let now = state.map_err(|error| match error.is_connection_error() {
            true => GONE.to_owned(),
            false => format!("the debugger broke GDB's remote protocol: {error}"),
        })?;
        state = match now {
            State::Idle(mut idle) => loop {
                idle.borrow_conn().is_lldb = stub.is_lldb.get();
                if let Some(byte) = inbox.pop() {
                    break idle.incoming_data(stub, byte);
                }
                match input.recv_timeout(PATIENCE) {
                    Ok(byte) => {
                        if let Err(damage) = inbox.push(byte, stub.debuggee.stopped_thread()) {
                            idle.borrow_conn().repair(damage).or(Err(GONE))?;
                        }
                    }
                    Err(RecvTimeoutError::Disconnected) => return Err(GONE.into()),
                    Err(_) if stub.debuggee.is_patient() => {}
                    Err(_) => return Ok(Ending::Abandoned),
                }
            },
            State::Running(mut running) => {
                // The acknowledgement of the request to run is still in the buffer.
                running.borrow_conn().flush().or(Err(GONE))?;
                running.borrow_conn().await_stop();
                if let Some(address) = inbox.resume_address.take() {
                    stub.set_pc(address);
                }
                // While the guest runs, a debugger sends only Ctrl-C.
                let mut is_interrupted = || loop {
                    match input.try_recv() {
                        Ok(CTRL_C) | Err(TryRecvError::Disconnected) => break true,
                        Ok(_) => {}
                        Err(TryRecvError::Empty) => break false,
                    }
                };
                let halt = match std::mem::take(&mut is_interrupt_due) {
                    true => Halt::Signal(SIGINT),
                    false => stub.debuggee.resume(stub.resume, &mut is_interrupted),
                };
                if stub.is_lldb.get() && halt != Halt::Stepped {
                    stub.debuggee.show_stop();
                }
                let reason = reason(halt, stub);
                running.report_stop(stub, reason)
            }
            State::CtrlCInterrupt(idle) => {
                // Ctrl-C between two of GDB's own stops, as at a conditional breakpoint, is for the
                // next run. LLDB takes any stop as the answer to it.
                is_interrupt_due = !stub.is_lldb.get();
                idle.interrupt_handled(stub, None::<Reason<u64>>)
            }
            State::Disconnected(mut over) => {
                return Ok(match over.get_reason() {
                    DisconnectReason::Disconnect => Ending::Detached,
                    DisconnectReason::Kill => {
                        // gdbstub leaves a kill unanswered, which both debuggers report as an error.
                        let answer = if stub.is_lldb.get() { "$X09#c1" } else { "$OK#9a" };
                        over.borrow_conn().send(answer.as_bytes()).ok();
                        Ending::Killed
                    }
                    _ => Ending::Finished,
                });
            }
        };
    }
}
