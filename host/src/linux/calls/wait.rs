//! Waiting for children.

use rustix::io::Errno;

use super::{Call, Reply, fail, require};
use crate::linux::signal::SIGINFO_SIZE;
use crate::linux::tasks::{Change, Event};
use crate::linux::{Id, Signal};

const WNOHANG: u32 = 1;
const WSTOPPED: u32 = 2;
const WEXITED: u32 = 4;
const WCONTINUED: u32 = 8;
const WNOWAIT: u32 = 0x100_0000;
const WNOTHREAD: u32 = 0x2000_0000;
const WALL: u32 = 0x4000_0000;
const WCLONE: u32 = 0x8000_0000;

/// The options that both calls take.
const COMMON: u32 = WNOHANG | WSTOPPED | WCONTINUED | WNOTHREAD | WALL | WCLONE;

const P_ALL: u32 = 0;
const P_PID: u32 = 1;
const P_PGID: u32 = 2;

/// Which children a call is about.
#[derive(Clone, Copy)]
enum Choice {
    Any,
    Process(Id),
    Group(Id),
}

impl Call<'_> {
    pub fn wait4(&mut self, target: u64, status: u64, options: u64, usage: u64) -> Reply {
        require(options as u32 & !COMMON == 0, Errno::INVAL)?;
        let choice = match target as i32 {
            i32::MIN => return fail(Errno::SRCH),
            -1 => Choice::Any,
            0 => Choice::Group(self.group().process_group),
            id @ 1.. => Choice::Process(id as Id),
            group => Choice::Group(group.unsigned_abs()),
        };
        let Some((id, change)) = self.await_child(choice, options as u32 | WEXITED, usage)? else {
            return Ok(0);
        };
        self.kernel.tasks.acknowledge(id);
        self.store_if_wanted(status, self.record().u32(change.status())).and(Ok(id.into()))
    }

    pub fn waitid(&mut self, kind: u64, id: u64, address: u64, options: u64, usage: u64) -> Reply {
        let options = options as u32;
        let are_known = options & !(COMMON | WEXITED | WNOWAIT) == 0;
        require(are_known && options & (WEXITED | WSTOPPED | WCONTINUED) != 0, Errno::INVAL)?;
        let choice = match (kind as u32, id as i32) {
            (P_ALL, _) => Choice::Any,
            (P_PID, 1..) => Choice::Process(id as Id),
            (P_PGID, 0) => Choice::Group(self.group().process_group),
            (P_PGID, 1..) => Choice::Group(id as Id),
            _ => return fail(Errno::INVAL),
        };
        let Some((id, change)) = self.await_child(choice, options, usage)? else {
            return self.store_if_wanted(address, self.record().bytes(&[0; SIGINFO_SIZE]));
        };
        let info = self.kernel.tasks.describe(id, change);
        if options & WNOWAIT == 0 {
            self.kernel.tasks.acknowledge(id);
        }
        self.store_if_wanted(address, self.siginfo(info))
    }

    /// A child with a change to report, whose usage it stores. `None` if there is none yet and the
    /// caller will not wait.
    fn await_child(
        &mut self,
        choice: Choice,
        options: u32,
        usage: u64,
    ) -> Reply<Option<(Id, Change)>> {
        let children = self.kernel.tasks.groups.iter().filter(|&(&id, child)| {
            let is_chosen = match choice {
                Choice::Any => true,
                Choice::Process(wanted) => id == wanted,
                Choice::Group(wanted) => child.process_group == wanted,
            };
            let is_clone = child.exit_signal != Some(Signal::CHLD);
            child.parent == self.pid
                && is_chosen
                && (options & WALL != 0 || is_clone == (options & WCLONE != 0))
        });
        require(children.clone().next().is_some(), Errno::CHILD)?;
        let found = { children }.find_map(|(&id, child)| {
            let option = match child.change? {
                Change::Exited(_) | Change::Killed(_) => WEXITED,
                Change::Stopped(_) => WSTOPPED,
                Change::Continued => WCONTINUED,
            };
            (options & option != 0).then_some((
                id,
                child.change?,
                child.cpu_time + child.children_time,
            ))
        });
        match found {
            Some((id, change, time)) => {
                self.store_if_wanted(usage, self.usage(time, 0)).and(Ok(Some((id, change))))
            }
            None if options & WNOHANG != 0 => Ok(None),
            None => self.block_restartably(Event::Child),
        }
    }
}
