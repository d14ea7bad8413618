//! The ends of threads, of processes and of the run.

use sim_core::memory::Memory;

use super::Kernel;
use crate::linux::calls::release_futexes;
use crate::linux::tasks::{Change, Event, Successor, Thread};
use crate::linux::{Ending, FIRST_ID, Id, Order, Start};

/// The names of threads past this many are forgotten when they end.
const MAX_PAST_NAMES: usize = 4096;

impl Kernel {
    /// Ends a thread of the address space that is on the core.
    fn end_thread(&mut self, id: Id, memory: &mut Memory) {
        let Some(thread) = self.tasks.remove(id) else { return };
        release_futexes(id, &thread, self.abi.port, &mut self.tasks, memory);
        self.on_core.1.take_if(|on_core| *on_core == id);
        self.orders.push_back(Order::Retire(id));
        if thread.process == FIRST_ID && self.past_names.len() < MAX_PAST_NAMES {
            self.past_names.insert(id, thread.name);
        }
    }

    /// `exit`. A process ends with its last thread, and with the status of its first.
    pub(in crate::linux) fn exit_thread(&mut self, id: Id, status: u8, memory: &mut Memory) {
        let process = self.tasks.thread(id).process;
        let group = self.tasks.group(process);
        if group.threads == [id] {
            let status = group.leader_status.unwrap_or(status);
            return self.exit_process(id, status, memory);
        }
        if id == process {
            group.leader_status = Some(status);
        }
        self.end_thread(id, memory);
    }

    /// `exit_group`.
    pub(in crate::linux) fn exit_process(&mut self, id: Id, status: u8, memory: &mut Memory) {
        let process = self.tasks.thread(id).process;
        self.end_process(process, Change::Exited(status), memory);
    }

    /// `execve`, once it can no longer fail. The process's threads give way to a new one, which
    /// loads the program in its first turn.
    pub(in crate::linux) fn exec(
        &mut self,
        id: Id,
        program: Successor,
        start: Start,
        memory: &mut Memory,
    ) {
        let &Thread { process, space, .. } = &self.tasks.threads[&id];
        let is_lent =
            self.tasks.threads.values().any(|it| it.space == space && it.process != process);
        let space = if is_lent { self.fresh_space() } else { space };
        let successor = self.tasks.threads[&id].successor(space, program);
        self.end_threads(process, memory);
        self.tasks.add(process, successor);
        self.tasks.release_vfork_caller(process);
        self.tasks.note_activity();
        self.orders.push_back(Order::Start(space, process, start));
    }

    /// The turn of a thread that stands for a program of the host.
    pub(super) fn tend_host_program(&mut self, id: Id, memory: &mut Memory) {
        let Some(mut program) = self.tasks.thread(id).host_program.take() else { return };
        while let Some((signal, _)) = self.tasks.next_signal(id)
            && self.tasks.take_signal(id, signal.bit()).is_some()
        {
            program.signal(signal);
        }
        let outcome = program.tend(&mut self.random);
        self.tasks.thread(id).host_program = Some(program);
        match outcome {
            Ok(change) => self.end_process(id, change, memory),
            Err(watches) => self.tasks.suspend(Event::Files(watches).into()),
        }
    }

    fn end_threads(&mut self, process: Id, memory: &mut Memory) {
        for id in self.tasks.groups[&process].threads.clone() {
            self.end_thread(id, memory);
        }
        self.flush(memory);
    }

    /// Ends the process that is on the core.
    pub(super) fn end_process(&mut self, id: Id, change: Change, memory: &mut Memory) {
        if id == FIRST_ID {
            // If the run is over, the process is left as it is, for reports and debuggers.
            self.flush(memory);
            match change {
                Change::Exited(status) if self.processes.len() > 1 => self.status = Some(status),
                Change::Exited(status) => return self.exit(status),
                Change::Killed(signal) => {
                    return self.orders.push_back(Order::End(Ending::Killed(signal)));
                }
                Change::Stopped(_) | Change::Continued => unreachable!("it is no end"),
            }
        }
        self.end_threads(id, memory);
        self.processes.remove(&id);
        self.record_locks.release(id, |_| false);
        self.tasks.bury(id, change);
    }

    /// Whether the first process has exited, and no other can write to the standard streams. A
    /// shell that collects a command's output waits just as long.
    pub(super) fn is_over(&self) -> bool {
        let mut files = self.processes.values().flat_map(|it| it.files.descriptors.files());
        self.status.is_some() && !files.any(|file| file.is_standard_stream() && file.is_writable())
    }

    pub(super) fn finish(&mut self) {
        if !self.processes.is_empty() {
            let warning = "the first process has exited; the children that it left are ended";
            self.warnings.once(warning.into());
        }
        self.exit(self.status.unwrap_or_default());
    }

    fn exit(&mut self, status: u8) {
        // A guest that exits has left the terminal as it meant to.
        self.saved_modes = None;
        self.orders.push_back(Order::End(Ending::Exit(status)));
    }

    /// Forgets a thread that is not on a core, as if it had never been started.
    pub fn forget_thread(&mut self, id: Id) {
        self.tasks.remove(id);
    }
}
