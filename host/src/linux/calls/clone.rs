//! Making threads and processes.

use rustix::io::Errno;

use super::{Call, Reply, Stop, require};
use crate::linux::fs::shared_memory;
use crate::linux::tasks::{Event, Thread};
use crate::linux::{Birth, FIRST_ID, Id, Order, Signal};

const CSIGNAL: u32 = 0xff;
const CLONE_VM: u32 = 0x100;
const CLONE_FS: u32 = 0x200;
const CLONE_FILES: u32 = 0x400;
const CLONE_SIGHAND: u32 = 0x800;
const CLONE_PIDFD: u32 = 0x1000;
const CLONE_VFORK: u32 = 0x4000;
const CLONE_PARENT: u32 = 0x8000;
const CLONE_THREAD: u32 = 0x1_0000;
const CLONE_SETTLS: u32 = 0x8_0000;
const CLONE_PARENT_SETTID: u32 = 0x10_0000;
const CLONE_CHILD_CLEARTID: u32 = 0x20_0000;
const CLONE_CHILD_SETTID: u32 = 0x100_0000;

/// `CLONE_NEWNS`, and from `CLONE_NEWCGROUP` to `CLONE_NEWNET`.
const NAMESPACES: u32 = 0x2_0000 | 0x7e00_0000;

/// What threads always share here, and processes never.
const RESOURCES: u32 = CLONE_FS | CLONE_FILES | CLONE_SIGHAND;

impl Call<'_> {
    pub fn clone_task(
        &mut self,
        flags: u64,
        sp: u64,
        parent_id: u64,
        child_id: u64,
        tls: u64,
    ) -> Reply {
        if let Some(child) = self.progress.child {
            return self.await_vfork(child);
        }
        let has = |flag: u32| flags as u32 & flag != 0;
        require(!has(CLONE_THREAD) || has(CLONE_SIGHAND), Errno::INVAL)?;
        require(!has(CLONE_SIGHAND) || has(CLONE_VM), Errno::INVAL)?;
        require(!has(CLONE_PIDFD), Errno::INVAL)?;
        require(!has(NAMESPACES), Errno::PERM)?;
        let is_sibling = has(CLONE_THREAD);
        if flags as u32 & RESOURCES != if is_sibling { RESOURCES } else { 0 } {
            let warning = "clone: threads share descriptors, directories and signal actions, and processes do not";
            self.kernel.warn(warning.into());
        }
        if !has(CLONE_VM) {
            self.require_room_for_regions(self.memory.region_count())?;
        }
        let id = self.kernel.tasks.fresh_id(!is_sibling).ok_or(Errno::AGAIN)?;
        let birth = Birth {
            id,
            is_sibling,
            sp: (sp != 0).then_some(sp),
            tls: has(CLONE_SETTLS).then_some(tls),
        };

        let (process, caller) = (if is_sibling { self.pid } else { id }, self.thread());
        let mut thread = Thread::new(process, caller.space, caller.name.clone(), caller.blocked);
        thread.priority = caller.priority;
        thread.set_id = has(CLONE_CHILD_SETTID).then_some(child_id);
        thread.clear_id = has(CLONE_CHILD_CLEARTID).then_some(child_id);
        if !has(CLONE_VM) || has(CLONE_VFORK) {
            thread.signal_stack = caller.signal_stack;
        }
        if has(CLONE_PARENT_SETTID) {
            // Linux too ignores a bad address here.
            self.store(parent_id, self.record().u32(id)).ok();
        }
        if has(CLONE_VM) {
            self.kernel.orders.push_back(Order::Clone(birth));
        } else {
            shared_memory::keep(self.memory, 0..u64::MAX);
            thread.space = self.kernel.fresh_space();
            self.kernel.spaces.insert(thread.space, self.space.clone().into());
            self.kernel.orders.push_back(Order::Fork(thread.space, birth));
        }
        if !is_sibling {
            self.add_process(id, flags as u32);
        }
        self.kernel.tasks.add(id, thread);
        if is_sibling || !has(CLONE_VFORK) {
            return Ok(id.into());
        }
        self.progress.child = Some(id);
        self.await_vfork(id)
    }

    fn add_process(&mut self, id: Id, flags: u32) {
        let is_adopted = flags & CLONE_PARENT != 0 && self.pid != FIRST_ID;
        let parent = if is_adopted { self.group().parent } else { self.pid };
        let mut group = self.group().offspring(parent);
        group.exit_signal = Signal::new((flags & CSIGNAL) as i32);
        group.vfork_caller = (flags & CLONE_VFORK != 0).then_some(self.tid);
        self.kernel.tasks.groups.insert(id, group);
        let mut process = self.process.clone();
        process.files.owner = id;
        self.kernel.processes.insert(id, process.into());
        self.kernel.children += 1;
    }

    /// No handler interrupts this wait.
    fn await_vfork(&self, child: Id) -> Reply {
        if self.progress.is_granted {
            Ok(child.into())
        } else {
            Err(Stop::Blocked(Event::None.into()))
        }
    }
}
