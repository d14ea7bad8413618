//! The order of a packet's members, and what must be saved before them.

use arrayvec::ArrayVec;

use super::{Slot, Slots, Use};
use crate::cpu::{CONTROL, P0};
use crate::decode::Packet;

/// Where a member finds registers that are not in their own slots.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Routes {
    /// Earlier steps have written these, so the old values are in the shadows.
    pub shadowed: Slots,
    /// `.tmp` has given these, or they are staged.
    pub temporary: Slots,
    /// These are first copied to the places of `.tmp` results.
    pub staged: Slots,
    /// Earlier steps have written these predicates, so a result must be ANDed with them.
    pub anded: Slots,
}

/// Something that a packet does before it branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Task {
    /// What a member does.
    Member(usize),
    /// The test that two predicated members do not both write a register.
    Exclude(usize, usize),
}

/// How a packet runs.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// Its members, in the order of their encodings.
    pub members: ArrayVec<Use, 4>,
    pub(super) tasks: Vec<(Task, Routes)>,
    /// The routes for its branches.
    pub(super) last_routes: Routes,
    /// What is copied to the shadows first.
    pub(super) saved: Slots,
}

impl Use {
    fn accesses(&self) -> bool {
        let opcode = self.member.instruction.opcode;
        opcode.access_size().is_some()
            || matches!(opcode.name(), "Y2_dcfetchbo" | "Y2_dczeroa" | "Y4_l2fetch" | "Y5_l2fetch")
    }

    pub(super) fn branches(&self) -> bool {
        let opcode = self.member.instruction.opcode;
        opcode.is_branch() || opcode.is_call() || opcode.is_return()
    }

    /// Whether it does anything before the packet branches. A call's link is part of its branch.
    fn has_effect(&self) -> bool {
        !self.branches() || (!self.writes.is_empty() && !self.member.instruction.opcode.is_call())
    }

    /// The slots of each register that it names as a source.
    fn sources(&self) -> impl Iterator<Item = Slots> {
        let operands = self.member.instruction.opcode.operands().iter().enumerate();
        operands.filter(|(_, it)| !it.is_def()).filter_map(|(n, _)| Some(self.register(n)?.1))
    }

    /// What it reads as the packet branches.
    fn branch_reads(&self) -> Slots {
        match self.guard {
            _ if !self.has_effect() => self.old,
            Some(guard) if self.branches() && !guard.is_new => Slot::Scalar(guard.predicate).into(),
            _ => Slots::default(),
        }
    }

    /// Whether the two can both happen and write one register, other than a predicate.
    fn may_clash(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (self.guard, other.guard) else { return false };
        let are_opposite = (a.predicate, a.is_new, a.sense) == (b.predicate, b.is_new, !b.sense);
        !are_opposite && self.has_effect() && other.has_effect() && self.clash(other).is_some()
    }

    pub(super) fn clash(&self, other: &Self) -> Option<Slot> {
        (self.writes & other.writes).iter().find(|slot| !matches!(slot, Slot::Scalar(CONTROL..)))
    }
}

impl Plan {
    /// Plans a legal packet.
    pub fn new(packet: &Packet) -> Self {
        let members = packet.members.iter().map(|&it| Use::of(it, &packet.members)).collect();
        let (last_routes, saved) = Default::default();
        let mut plan = Self { members, tasks: Vec::new(), last_routes, saved };
        plan.route(plan.order());
        plan
    }

    /// The members that may touch memory, in the order in which they do.
    pub fn accesses(&self) -> impl Iterator<Item = &Use> {
        let members = self.tasks.iter().filter_map(|&(task, _)| match task {
            Task::Member(n) => Some(&self.members[n]),
            Task::Exclude(..) => None,
        });
        members.filter(|member| member.accesses())
    }

    /// The vectors that members pass to each other without `.new`.
    pub(crate) fn forwarded(&self) -> Slots {
        self.members.iter().map(|it| it.temporary | it.current).collect()
    }

    /// What a task reads as it was before the packet, and what as the packet leaves it.
    fn reads(&self, task: Task) -> (Slots, Slots) {
        match task {
            Task::Member(n) => {
                let (member, forwarded) = (&self.members[n], self.forwarded());
                let own = member.temporary | member.writes;
                // A histogram names no source.
                let unnamed = member.member.instruction.opcode.name().contains("hist");
                let given = if unnamed { forwarded } else { forwarded & member.old };
                (member.old & !forwarded, member.new | given & !(own & !member.old))
            }
            Task::Exclude(a, b) => {
                let guards = || [a, b].into_iter().filter_map(|n| self.members[n].guard);
                let of = |is_new: bool| {
                    let guards = guards().filter(|it| it.is_new == is_new);
                    guards.map(|it| Slots::from(Slot::Scalar(it.predicate))).collect()
                };
                (of(false), of(true))
            }
        }
    }

    fn writes(&self, task: Task) -> Slots {
        match task {
            Task::Member(n) => self.members[n].writes | self.members[n].temporary,
            Task::Exclude(..) => Slots::default(),
        }
    }

    fn may_fail(&self, task: Task) -> bool {
        match task {
            Task::Member(n) => self.members[n].accesses(),
            Task::Exclude(..) => true,
        }
    }

    fn order(&self) -> Vec<Task> {
        let effects = || (0..self.members.len()).filter(|&n| self.members[n].has_effect());
        let pairs = effects().flat_map(|b| (0..b).map(move |a| (a, b)));
        let clashes = pairs.filter(|&(a, b)| self.members[a].may_clash(&self.members[b]));
        let mut left: Vec<_> = clashes.map(|(a, b)| Task::Exclude(a, b)).collect();
        left.extend(effects().map(Task::Member));
        // Accesses go by slot, but a vector load sees no store of its own packet.
        left.sort_by_key(|&task| match task {
            Task::Member(n) => {
                let opcode = self.members[n].member.instruction.opcode;
                1 + u8::from(!opcode.is_hvx() || opcode.may_store() || !opcode.may_load())
            }
            Task::Exclude(..) => 0,
        });

        let mut order = Vec::new();
        while let Some(&task) = left.iter().find(|&&task| self.may_fail(task)) {
            self.schedule(task, &mut left, &mut order);
        }
        // A compare is best left until just before its branch, with which it can share a step.
        let awaited: Slots =
            self.members.iter().filter(|it| it.branches()).map(|it| it.new).collect();
        let spoils = |task: Task, left: &[Task]| {
            let mut others = left.iter().filter(|&&other| other != task);
            others.any(|&other| self.reads(other).0.meets(self.writes(task)))
        };
        let waits = |task: Task, left: &[Task]| self.producer(task, left).is_some();
        while let Some(&task) = left.iter().min_by_key(|&&task| {
            (waits(task, &left), spoils(task, &left), self.writes(task).meets(awaited))
        }) {
            self.schedule(task, &mut left, &mut order);
        }
        order
    }

    /// A task of those `left` that must come before `task`.
    fn producer(&self, task: Task, left: &[Task]) -> Option<Task> {
        let (_, new) = self.reads(task);
        left.iter().copied().find(|&other| other != task && self.writes(other).meets(new))
    }

    /// Moves a task into `order`, after those whose results it takes.
    fn schedule(&self, task: Task, left: &mut Vec<Task>, order: &mut Vec<Task>) {
        left.retain(|&other| other != task);
        while let Some(producer) = self.producer(task, left) {
            self.schedule(producer, left, order);
        }
        order.push(task);
    }

    fn route(&mut self, order: Vec<Task>) {
        let temporary: Slots = self.members.iter().map(|it| it.temporary).collect();
        let predicates: Slots = (P0..P0 + 4).map(|slot| Slots::from(Slot::Scalar(slot))).collect();
        let mut written = Slots::default();
        for task in order {
            let (old, _) = self.reads(task);
            let shadowed = self.shadow(old, written);
            if self.may_fail(task) {
                self.saved |= written;
            }
            let mut routes = Routes { shadowed, anded: written & predicates, ..Routes::default() };
            if let Task::Member(n) = task {
                routes.staged = self.staged(&self.members[n], temporary, shadowed);
                routes.temporary = temporary | routes.staged;
                written |= self.members[n].writes;
            }
            self.tasks.push((task, routes));
        }
        let old = self.members.iter().map(Use::branch_reads).collect();
        self.last_routes = Routes { shadowed: self.shadow(old, written), ..Routes::default() };
    }

    /// The vectors that must be in the places of `.tmp` results before a member runs: the rest of a
    /// pair that would be in two places, and its own result if it reads that or may not happen.
    fn staged(&self, member: &Use, temporary: Slots, shadowed: Slots) -> Slots {
        let forwarded = self.forwarded();
        let is_split = |group: &Slots| group.meets(forwarded) && group.meets(temporary | shadowed);
        let split: Slots = member.sources().filter(is_split).collect();
        let own =
            if member.guard.is_some() { member.temporary } else { member.temporary & member.old };
        split & !temporary | own
    }

    /// Saves what is read `old` and has been `written`. Gives those slots.
    fn shadow(&mut self, old: Slots, written: Slots) -> Slots {
        let shadowed = old & written;
        // A pair or a quad is read from one place, so all of it is saved.
        let groups = self.members.iter().flat_map(Use::sources);
        self.saved |= groups.filter(|group| group.meets(shadowed)).collect();
        self.saved |= shadowed;
        shadowed
    }
}
