//! What a loop's instructions ask of the front end and the pipes.

use super::chain::{Chain, Dependencies};
use crate::model::{PipelineKind, Schedule};
use crate::timing::{Cause, PipeUse, Role, Tally, Uop};

/// How many instructions back one can still hold up another without holding a pipe for long.
const NEIGHBOURS: usize = 3;

/// An instruction or a packet of a loop.
pub struct Member {
    /// What it asks of the pipeline.
    pub uops: Vec<Uop>,
    /// What it cost.
    pub tally: Tally,
    /// How often it branched.
    pub taken: u64,
}

impl Member {
    /// Whether any part of it has a role.
    pub fn has(&self, role: Role) -> bool {
        self.uops.iter().any(|uop| uop.role == role)
    }

    /// How many loads, stores and prefetches it has.
    pub fn accesses(&self) -> u64 {
        self.uops.iter().filter(|uop| uop.role.is_access()).count() as u64
    }

    fn claims(&self) -> impl Iterator<Item = PipeUse> {
        self.uops.iter().flat_map(|uop| uop.pipes).filter(|claim| claim.mask != 0)
    }
}

/// The load on a set of pipes.
#[derive(Clone, Debug, PartialEq)]
pub struct Pressure<'a> {
    /// The model's name for them.
    pub name: &'a str,
    /// How many they are.
    pub pipes: u32,
    /// The cycles of a pass for which each is busy.
    pub cycles: f64,
    /// The members that can use no others.
    pub members: Vec<usize>,
}

/// What keeps a member from issuing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rival<'a> {
    /// Its place among the members.
    pub member: usize,
    /// The pipe that both want. With none, the core's rules keep the two apart.
    pub pipe: Option<&'a str>,
    /// Nothing but a branch runs between them.
    pub is_neighbour: bool,
}

/// A loop on a CPU. Members are known by their places.
pub struct Body<'a> {
    schedule: &'a Schedule,
    members: Vec<Member>,
    path: Vec<usize>,
    passes: f64,
    dependencies: Dependencies,
}

impl<'a> Body<'a> {
    /// `members` are in the order of their addresses. `path` is the usual way through them.
    pub fn new(
        schedule: &'a Schedule,
        mut members: Vec<Member>,
        path: Vec<usize>,
        passes: u64,
    ) -> Self {
        let mut offered = 0;
        for uop in members.iter_mut().flat_map(|member| &mut member.uops) {
            if uop.accepts == std::mem::replace(&mut offered, uop.offers) {
                *uop = uop.fused();
            }
        }
        let on_path = path.iter().map(|&place| (place, &members[place].uops[..]));
        let dependencies = Dependencies::new(schedule, on_path);
        Self { schedule, members, path, passes: passes.max(1) as f64, dependencies }
    }

    /// In the order of their addresses, with the micro-ops that fuse in their fused form.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The mean of a pass, of what each member has in all.
    pub fn per_pass(&self, count: impl Fn(&Member) -> u64) -> f64 {
        self.mean(self.members.iter().map(count).sum())
    }

    /// A pass's share of a count.
    pub fn mean(&self, count: u64) -> f64 {
        count as f64 / self.passes
    }

    /// The cycles of a pass that are charged to these causes.
    pub fn charged(&self, causes: &[Cause]) -> f64 {
        self.per_pass(|member| causes.iter().map(|&it| member.tally.cycles[it as usize]).sum())
    }

    /// The cycles of a pass that fetching and issuing take.
    pub fn front_end(&self) -> f64 {
        let model = self.schedule.model();
        let limits = self.schedule.dispatch_limits().into_iter().enumerate();
        let widths = limits.map(|(gauge, limit)| {
            let demand = |member: &Member| {
                let each = member.uops.iter().map(|uop| u64::from(uop.demand.to_le_bytes()[gauge]));
                // The loop cache runs the end of a loop for nothing.
                let is_free = member.uops.first().is_some_and(|it| it.pace.loop_exit().is_some());
                each.sum::<u64>() * if is_free { 0 } else { member.tally.executions }
            };
            self.per_pass(demand) / f64::from(limit.max(1))
        });
        let branches = self.per_pass(|it| it.taken) * model.pipeline.taken_branch_interval() as f64;
        // In order, it also matters which instructions can share a cycle, and the charges know.
        let measured = match model.kind() {
            PipelineKind::OutOfOrder => 0.0,
            _ => self.charged(&[Cause::Issue, Cause::TakenBranch]),
        };
        widths.fold(branches.max(measured), f64::max) + self.charged(&[Cause::InstructionMiss])
    }

    /// Each set of pipes that has work which no named part of it has all of.
    pub fn pipes(&self) -> Vec<Pressure<'a>> {
        let work = |mask: u32, member: &Member| {
            let confined = member.claims().filter(|claim| claim.mask & !mask == 0);
            confined.map(|claim| u64::from(claim.cycles)).sum::<u64>() * member.tally.executions
        };
        let mut sets: Vec<_> = self.schedule.pipes().collect();
        sets.sort_by_key(|&(_, mask)| mask.count_ones());
        let (mut known, mut all): (Vec<(u32, f64)>, _) = (Vec::new(), Vec::new());
        for (name, mask) in sets {
            let total = self.per_pass(|member| work(mask, member));
            if total > 0.0 && !known.iter().any(|&(part, it)| part & !mask == 0 && it == total) {
                known.push((mask, total));
                let places = 0..self.members.len();
                let members = places.filter(|&it| work(mask, &self.members[it]) > 0).collect();
                let pipes = mask.count_ones();
                all.push(Pressure { name, pipes, cycles: total / f64::from(pipes), members });
            }
        }
        all
    }

    /// The longest chain of results that goes from pass to pass through registers. It counts for
    /// the share of passes in which all of it ran.
    pub fn chain(&self) -> Option<Chain> {
        let chain = self.dependencies.longest_cycle()?;
        let runs = chain.members.iter().map(|&place| self.members[place].tally.executions).min()?;
        Some(Chain { cycles: chain.cycles * (runs as f64 / self.passes).min(1.0), ..chain })
    }

    /// The member whose result one waits for, and the cycles that it takes.
    pub fn producer(&self, member: usize) -> Option<(usize, u64)> {
        self.dependencies.producer(member)
    }

    /// The nearest member before one that can keep it from issuing.
    pub fn rival(&self, member: usize) -> Option<Rival<'a>> {
        let (place, own) = (self.path.iter().position(|&it| it == member)?, &self.members[member]);
        let kinds = own.uops.first()?.pace.kinds;
        let earlier = self.path[..place].iter().rev().chain(self.path[place..].iter().rev());
        let earlier = earlier.filter(|&&it| it == member || !self.members[it].has(Role::Branch));
        let delays = self.schedule.delays();
        earlier.enumerate().find_map(|(distance, &member)| {
            let other = &self.members[member];
            let is_near = distance < NEIGHBOURS;
            let held = other.claims().filter(|claim| is_near || claim.cycles > 1);
            let held = held.fold(0, |mask, claim| mask | claim.mask);
            let pipe = own.claims().find(|claim| claim.mask & held != 0).map(|it| self.name(it));
            let row = delays[usize::from(other.uops.first()?.pace.delays)].into_iter().enumerate();
            let delay = row.filter(|(kind, _)| kinds >> kind & 1 != 0).map(|it| it.1).max();
            let is_delayed = usize::from(delay.unwrap_or(0)) > distance + 1;
            (pipe.is_some() || is_delayed).then_some(Rival {
                member,
                pipe,
                is_neighbour: distance == 0,
            })
        })
    }

    fn name(&self, claim: PipeUse) -> &'a str {
        self.schedule.pipes().find(|&(_, mask)| mask == claim.mask).map_or("", |(name, _)| name)
    }
}
