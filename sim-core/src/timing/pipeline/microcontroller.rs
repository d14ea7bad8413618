//! A short in-order pipeline in which any stall holds everything behind it. Its time is the cycle
//! of its last issue.
//!
//! It takes an instruction's micro-ops all at once. A vector instruction is two ticks, of which the
//! second runs beside whatever issues next, if the pipes and the rules' `delays` let that issue.

use std::sync::Arc;

use super::codec::{Reader, Writer};
use super::registers::Registers;
use super::{Gauges, LEAP, members};
use crate::model::{Delays, KINDS, Schedule};
use crate::timing::event::{Access, Events, branch};
use crate::timing::front::Waits;
use crate::timing::profile::{Ledger, Mark};
use crate::timing::{Cause, Pace, Role, Uop};

/// The cycles of a vector instruction.
const TICKS: u64 = 2;

/// What the model and the board fix.
#[derive(Clone)]
struct Prices {
    mispredict: u64,
    taken_branch_cycles: u64,
    unaligned_load: u64,
    unaligned_store: u64,
    partial_store: u64,
    partial_scatter: u64,
    backlog: u64,
    waits: Waits,
    delays: Arc<[Delays]>,
    /// The most that an instruction can wait for those before it.
    longest_wait: u64,
}

#[derive(Clone)]
pub(in crate::timing) struct Microcontroller {
    prices: Prices,

    cycle: u64,
    /// What has issued in this cycle.
    group: Gauges,
    /// Nothing more may join this cycle's group.
    closed: bool,
    /// The group has a load.
    has_load: bool,
    /// The branch that the loop cache holds, or zero.
    cached_loop: u16,
    /// The latest instruction was the last of a pass of that loop.
    at_loop_end: bool,
    /// When fetch can follow another taken branch.
    next_taken: u64,
    /// When the latest vector instruction's last tick is over.
    vector_end: u64,
    registers: Registers,
    /// When each pipe is free.
    pipes: [u64; 32],
    /// When each kind of instruction can issue.
    kinds: [u64; KINDS],
    /// When each bank has finished the stores that wait for it.
    banks: [u64; 4],
}

/// What the front said of an instruction.
#[derive(Default)]
struct Outcome {
    is_skipped: bool,
    access: Option<(Role, Access)>,
    work: u8,
    is_taken: bool,
    is_mispredicted: bool,
    is_barrier: bool,
}

impl Outcome {
    fn of(uops: &[Uop], signature: u64) -> Self {
        let mut outcome = Self::default();
        for uop in uops {
            let event = uop.events(signature).own();
            match uop.role {
                // Semantics that need no guard report nothing, and always cost the same.
                Role::Condition => {
                    outcome.is_skipped = uop.mask & !Events::FETCH != 0 && event == 0
                }
                Role::Load | Role::Store | Role::Update | Role::Prefetch => {
                    outcome.access = Some((uop.role, Access::decode(event)));
                }
                Role::Iterate => outcome.work = event,
                Role::Branch => {
                    outcome.is_taken = event & branch::TAKEN != 0;
                    outcome.is_mispredicted = event & branch::MISPREDICTED != 0;
                }
                Role::Barrier => outcome.is_barrier = true,
                Role::Plain => {}
            }
        }
        outcome
    }
}

/// Where an instruction's cycles are charged.
struct Account<'a> {
    ledger: &'a mut Ledger,
    index: u8,
    /// The instruction has issued, so what holds it now is for the cycles that follow.
    has_issued: bool,
}

fn instructions(uops: &[Uop]) -> impl Iterator<Item = &[Uop]> {
    uops.chunk_by(|_, next| !next.leads)
}

/// The cycles that an iterating instruction adds. Two steps find out that there is nothing to do.
fn iterations(work: u8, pace: Pace) -> u64 {
    u64::from(work.min(2) + work.saturating_sub(2).div_ceil(pace.per_cycle))
}

impl Microcontroller {
    pub fn new(schedule: &Schedule, waits: Waits) -> Self {
        let model = schedule.model();
        let bus = model.bus.expect("a microcontroller has a bus");
        let banks =
            |field: fn(&crate::model::Banks) -> u32| model.banks.as_ref().map_or(0, field).into();
        Self {
            prices: Prices {
                mispredict: model.pipeline.mispredict_penalty.get().into(),
                taken_branch_cycles: model.pipeline.taken_branch_interval(),
                unaligned_load: bus.unaligned_load.get().into(),
                unaligned_store: bus.unaligned_store.get().into(),
                partial_store: banks(|it| it.partial_store.get()),
                partial_scatter: banks(|it| it.partial_scatter.get()),
                backlog: banks(|it| it.backlog.get()),
                waits,
                delays: schedule.delays(),
                longest_wait: schedule.longest_wait(),
            },
            cycle: LEAP,
            group: Gauges::new(schedule.dispatch_limits()),
            closed: true,
            has_load: false,
            cached_loop: 0,
            at_loop_end: false,
            next_taken: 0,
            vector_end: 0,
            registers: Registers::new(schedule),
            pipes: [0; 32],
            kinds: [0; KINDS],
            banks: [0; 4],
        }
    }

    pub fn now(&self) -> u64 {
        self.cycle
    }

    pub fn run(&mut self, uops: &[Uop], signature: u64, ledger: &mut Ledger) -> u64 {
        let start = self.cycle;
        for uops in instructions(uops) {
            let mut account = Account { ledger, index: uops[0].index, has_issued: false };
            self.issue(uops, signature, &mut account);
        }
        self.cycle - start
    }

    /// A bound on the cycles that a block can take, whatever came before it.
    pub fn most_cycles(&self, uops: &[Uop]) -> u64 {
        let prices = &self.prices;
        let of_uop = |uop: &Uop, pace: Pace| {
            let fetch = if uop.mask & Events::FETCH == 0 { 0 } else { prices.waits.longest() };
            let own = match uop.role {
                Role::Load | Role::Store | Role::Update | Role::Prefetch => {
                    let word = prices.waits.longest().max(prices.partial_scatter).max(1);
                    let unaligned = prices.unaligned_load.max(prices.unaligned_store);
                    (u64::from(pace.words) + 1) * word + unaligned + prices.partial_store
                }
                Role::Iterate => iterations(u8::MAX >> 1, pace),
                Role::Branch => {
                    let lost = pace.taken.max(pace.loop_exit().unwrap_or(0));
                    prices.mispredict.max(lost.into()) + prices.taken_branch_cycles
                }
                Role::Plain | Role::Condition | Role::Barrier => 0,
            };
            fetch + own
        };
        let of_instruction = |uops: &[Uop]| {
            let pace = uops[0].pace;
            let held = uops.iter().flat_map(|uop| {
                uop.latencies.into_iter().chain(uop.pipes.map(|claim| claim.cycles))
            });
            let held = held.chain(prices.delays[usize::from(pace.delays)]).max().unwrap_or(0);
            let late = uops.iter().map(|uop| self.registers.latest_of(uop)).max().unwrap_or(0);
            let own: u64 = uops.iter().map(|uop| of_uop(uop, pace)).sum();
            own + late + u64::from(pace.cycles) + u64::from(held) + u64::from(uops[0].skew) + 1
        };
        prices.longest_wait + instructions(uops).map(of_instruction).sum::<u64>()
    }

    /// Goes on to a new group at `time`, if that is still to come.
    fn wait(&mut self, time: u64, cause: Cause, account: &mut Account<'_>) {
        if time > self.cycle {
            self.hold(time - self.cycle, cause, account);
            (self.closed, self.has_load) = (false, false);
            self.group.clear();
        }
    }

    /// Lets cycles pass with the group as it is.
    fn hold(&mut self, cycles: u64, cause: Cause, account: &mut Account<'_>) {
        account.ledger.charge(account.index, cause, cycles);
        let start = self.cycle + u64::from(account.has_issued);
        account.ledger.mark(account.index, Mark::Wait(cause, start..start + cycles));
        self.cycle += cycles;
    }

    fn pay(&mut self, wait: u8, times: u8, miss: Cause, account: &mut Account<'_>) {
        let wait = self.prices.waits.get(wait);
        let cause = if wait.is_miss { miss } else { Cause::WaitState };
        self.hold(u64::from(wait.cycles) * u64::from(times), cause, account);
    }

    fn issue(&mut self, uops: &[Uop], signature: u64, account: &mut Account<'_>) {
        let (leader, outcome) = (&uops[0], Outcome::of(uops, signature));
        let pace = leader.pace;
        let fetch = (leader.events(signature).0 & Events::FETCH) as u8;
        self.pay(fetch, 1, Cause::InstructionMiss, account);

        let is_cached = pace.loop_exit().is_some() && self.cached_loop == leader.offers;
        if is_cached && outcome.is_taken && !self.at_loop_end {
            // Fetch went back to the start without it. The next pass begins a group.
            (self.at_loop_end, self.closed) = (true, true);
            return;
        }
        let must_lead = leader.begins_group && self.group.levels != self.group.empty;
        if self.closed || must_lead || !self.group.admits(leader.demand) {
            self.wait(self.cycle + 1, Cause::Issue, account);
        }
        if std::mem::take(&mut self.at_loop_end) && !pace.vector.has_beats() {
            self.wait(self.vector_end, Cause::Pipe, account);
        }
        if outcome.is_skipped {
            self.group.levels += leader.demand;
            self.closed |= leader.ends_group;
            account.ledger.mark(account.index, Mark::Execute(self.cycle..self.cycle + 1));
            account.ledger.mark(account.index, Mark::Skip);
            return;
        }

        let sources_ready = self.await_resources(uops, &outcome, account);
        let slip = sources_ready.saturating_sub(self.cycle);
        if pace.vector.has_beats() && self.cycle < self.vector_end {
            account.ledger.count_overlap(account.index);
        }
        self.group.levels += leader.demand;
        self.closed |= leader.ends_group;
        let more = u64::from(pace.cycles - 1) + iterations(outcome.work, pace);
        let issue = self.cycle;
        account.has_issued = true;
        self.hold(more, Cause::Issue, account);
        if let Some((role, access)) = outcome.access {
            self.access(role, access, account);
        }
        if account.ledger.is_marking() {
            uops.iter().for_each(|uop| self.registers.mark_sources(uop, true, account.ledger));
        }
        self.occupy(uops, slip);
        if account.ledger.is_marking() {
            let latency = uops.iter().flat_map(|uop| uop.latencies).fold(1, u8::max);
            let done = (self.cycle + slip + u64::from(latency))
                .max(self.vector_end * u64::from(pace.vector.has_beats()));
            account.ledger.mark(account.index, Mark::Execute(issue..done));
        }
        self.redirect(leader, &outcome, is_cached, slip, account);
    }

    /// Waits until an instruction can issue. Gives the time at which its sources are ready, which
    /// its skew lets be later.
    fn await_resources(
        &mut self,
        uops: &[Uop],
        outcome: &Outcome,
        account: &mut Account<'_>,
    ) -> u64 {
        let leader = &uops[0];
        let ready = uops.iter().map(|uop| self.registers.parts_ready(uop)).max().unwrap_or(0);
        self.wait(ready.saturating_sub(leader.skew.into()), Cause::Dependency, account);
        for claim in uops.iter().flat_map(|uop| uop.pipes) {
            let free = members(claim.mask).map(|pipe| self.pipes[pipe]).min();
            self.wait(free.unwrap_or(0), Cause::Pipe, account);
        }
        let allowed = members(leader.pace.kinds.into()).map(|kind| self.kinds[kind]).max();
        self.wait(allowed.unwrap_or(0), Cause::Pipe, account);
        if self.has_load
            && matches!(outcome.access, Some((_, Access::Direct { same_bank: true, .. })))
        {
            self.wait(self.cycle + 1, Cause::BankConflict, account);
        }
        if outcome.is_taken {
            self.wait(self.next_taken, Cause::TakenBranch, account);
            self.next_taken = self.cycle + self.prices.taken_branch_cycles;
        }
        if outcome.is_barrier {
            self.wait(self.registers.all_ready(), Cause::Barrier, account);
        }
        ready
    }

    fn access(&mut self, role: Role, access: Access, account: &mut Account<'_>) {
        self.has_load |= role == Role::Load;
        match access {
            Access::Waiting { wait, times } => self.pay(wait, times, Cause::DataMiss, account),
            Access::Conflicting(cycles) => self.hold(cycles.into(), Cause::BankConflict, account),
            Access::Direct { unaligned, rewritten, .. } => {
                let Prices { unaligned_load, unaligned_store, partial_store, backlog, .. } =
                    self.prices;
                if unaligned {
                    let cycles = if role == Role::Store { unaligned_store } else { unaligned_load };
                    self.hold(cycles, Cause::Unaligned, account);
                }
                let busy = members(rewritten.into()).map(|bank| self.banks[bank]).max();
                let cause = if unaligned { Cause::Unaligned } else { Cause::BankConflict };
                self.hold(busy.unwrap_or(0).saturating_sub(self.cycle + backlog), cause, account);
                for bank in members(rewritten.into()) {
                    self.banks[bank] = self.banks[bank].max(self.cycle) + partial_store;
                }
            }
        }
    }

    /// Notes what an instruction keeps busy after its last cycle of issue. It executes `slip`
    /// stages later than it could have.
    fn occupy(&mut self, uops: &[Uop], slip: u64) {
        let pace = uops[0].pace;
        for uop in uops {
            self.registers.write_parts(uop, self.cycle + slip);
            for claim in uop.pipes {
                if let Some(pipe) = members(claim.mask).find(|&pipe| self.pipes[pipe] <= self.cycle)
                {
                    self.pipes[pipe] = self.cycle + u64::from(claim.cycles);
                }
            }
        }
        if pace.delays != 0 {
            let delays = self.prices.delays[usize::from(pace.delays)];
            for (time, delay) in self.kinds.iter_mut().zip(delays) {
                *time = (*time).max(self.cycle + u64::from(delay));
            }
        }
        if pace.vector.has_beats() {
            self.vector_end = self.cycle + TICKS;
        }
    }

    /// Charges for refilling the pipeline, which starts when the branch has what it tests.
    fn redirect(
        &mut self,
        leader: &Uop,
        outcome: &Outcome,
        was_cached: bool,
        slip: u64,
        account: &mut Account<'_>,
    ) {
        let exit = leader.pace.loop_exit();
        if exit.is_some() && (outcome.is_taken || was_cached) {
            self.cached_loop = if outcome.is_taken { leader.offers } else { 0 };
        }
        let (lost, cause) = if outcome.is_mispredicted {
            (self.prices.mispredict, Cause::Mispredict)
        } else if outcome.is_taken {
            (leader.pace.taken.into(), Cause::TakenBranch)
        } else {
            (exit.filter(|_| was_cached).unwrap_or(0).into(), Cause::TakenBranch)
        };
        if lost > 0 {
            self.hold(slip + lost, cause, account);
        }
        self.closed |= lost > 0 || outcome.is_barrier;
    }

    pub(super) fn save(&self, out: &mut Writer<'_>) {
        // Nothing can join a closed group, so what it holds and the next cycle no longer matter.
        let next = self.cycle + u64::from(self.closed);
        out.put(u64::from(self.closed) | u64::from(self.at_loop_end) << 1);
        if !self.closed {
            self.group.save(out);
            out.put(self.has_load.into());
        }
        out.put(self.cached_loop.into());
        out.put(self.next_taken.saturating_sub(next));
        out.put(self.vector_end.saturating_sub(next));
        self.registers.save(next, out, |_| 0);
        out.put_pending(next, self.pipes);
        out.put_pending(next, self.kinds);
        out.put_pending(next, self.banks);
    }

    pub(super) fn load(&mut self, saved: &mut Reader<'_>) {
        self.cycle += LEAP;
        let flags = saved.get();
        (self.closed, self.at_loop_end) = (flags & 1 != 0, flags & 2 != 0);
        let next = self.cycle + u64::from(self.closed);
        if !self.closed {
            self.group.load(saved);
            self.has_load = saved.get() != 0;
        }
        self.cached_loop = saved.get() as u16;
        self.next_taken = next + saved.get();
        self.vector_end = next + saved.get();
        self.registers.load(next, saved, |_, _| ());
        saved.get_pending(next, |pipe, time| self.pipes[pipe] = time);
        saved.get_pending(next, |kind, time| self.kinds[kind] = time);
        saved.get_pending(next, |bank, time| self.banks[bank] = time);
    }
}
