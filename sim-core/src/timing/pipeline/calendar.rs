//! The future of an out-of-order core's dispatch: which pipes are booked, and when issue queues
//! get their entries back.

use std::hint::{cold_path, select_unpredictable};

use super::codec::{Reader, Writer};
use super::{Gauges, LEAP};
use crate::model::Schedule;
use crate::timing::{PipeUse, Uop};

/// How many cycles the calendar has.
const SPAN: u64 = 2048;
/// How far ahead of dispatch pipes can be booked, which leaves room for the longest `hold`.
/// Dispatch stalls to keep within it.
const BOOKABLE: u64 = SPAN - 32;

/// What is booked for one cycle.
#[derive(Clone, Copy, Default, PartialEq)]
struct Bookings {
    /// How many micro-ops leave each issue queue, a byte for each.
    leaving: u64,
    /// A bit for each busy pipe.
    pipes: u32,
}

/// The state of dispatch. It is small, so that a loop can keep a copy in the host's registers.
#[derive(Clone, Copy)]
pub(super) struct Dispatch {
    pub cycle: u64,
    /// What has been dispatched in this cycle.
    pub group: Gauges,
    /// What waits in each issue queue.
    queues: Gauges,
    /// No later cycle has bookings.
    horizon: u64,
}

impl Dispatch {
    pub fn new(schedule: &Schedule) -> Self {
        let (group, queues) =
            (Gauges::new(schedule.dispatch_limits()), Gauges::new(schedule.queue_sizes()));
        Self { cycle: LEAP, group, queues, horizon: LEAP }
    }
}

#[derive(Clone)]
pub(super) struct Calendar {
    cycles: [Bookings; SPAN as usize],
    /// For each value of a micro-op's `queue`, the pipes that are left to it there.
    reach: [u32; 16],
    /// How long a micro-op stays in each queue after its issue.
    holds: [u8; 8],
}

/// A micro-op's place in an issue queue.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// What it takes of the queues.
    demand: u64,
    /// The pipes that it can issue to from there.
    pipes: u32,
    hold: u8,
}

impl Calendar {
    pub fn new(schedule: &Schedule) -> Self {
        let mut reach = [u32::MAX; 16];
        for (reach, pipes) in reach[Uop::OR_TWIN.into()..].iter_mut().zip(schedule.queue_pipes()) {
            *reach = pipes;
        }
        let mut holds = schedule.queue_holds();
        let holds = std::array::from_fn(|_| holds.next().unwrap_or(0));
        Self { cycles: [Bookings::default(); SPAN as usize], reach, holds }
    }

    #[inline(always)]
    fn at(&mut self, cycle: u64) -> &mut Bookings {
        &mut self.cycles[(cycle % SPAN) as usize]
    }

    /// Starts the next cycle if `ends`. It takes no branch, since no host could predict it.
    #[inline(always)]
    pub fn end_cycle_if(&mut self, ends: bool, dispatch: &mut Dispatch) {
        let (past, kept) = (self.at(dispatch.cycle), u64::from(ends).wrapping_sub(1));
        dispatch.queues.levels -= past.leaving & !kept;
        past.leaving &= kept;
        past.pipes &= kept as u32;
        dispatch.cycle += u64::from(ends);
        dispatch.group.levels =
            select_unpredictable(ends, dispatch.group.empty, dispatch.group.levels);
    }

    #[inline(always)]
    pub fn advance_to(&mut self, cycle: u64, dispatch: &mut Dispatch) {
        if cycle > dispatch.cycle {
            while dispatch.cycle < cycle.min(dispatch.horizon + 1) {
                self.end_cycle_if(true, dispatch);
            }
            dispatch.cycle = cycle;
            dispatch.group.clear();
        }
    }

    /// Stalls dispatch until the micro-op's issue queue, or the emptier of its two, has room. An
    /// `ORDINARY` one has one queue, which it leaves when it issues.
    #[inline(always)]
    pub fn wait_for_queue<const ORDINARY: bool>(
        &mut self,
        uop: &Uop,
        dispatch: &mut Dispatch,
    ) -> Entry {
        let (mut queue, pipes) = (uop.queue, uop.pipes[0].mask);
        loop {
            if !ORDINARY && uop.queue & Uop::OR_TWIN != 0 {
                let [own, twin, ..] =
                    (dispatch.queues.levels >> (8 * (uop.queue % 8))).to_le_bytes();
                queue = uop.queue + u8::from(twin < own);
            }
            let (demand, place) = (u64::from(pipes != 0) << (8 * (queue % 8)), usize::from(queue));
            match (dispatch.queues.admits(demand), ORDINARY) {
                (false, _) => self.end_cycle_if(true, dispatch),
                (true, true) => return Entry { demand, pipes, hold: 0 },
                (true, false) => {
                    let (pipes, hold) = (pipes & self.reach[place % 16], self.holds[place % 8]);
                    return Entry { demand, pipes, hold };
                }
            }
        }
    }

    /// Queues a micro-op that is `ready` then, and books its pipes. Gives the cycle of its issue.
    /// An `ORDINARY` one takes one pipe, for one cycle.
    #[inline(always)]
    pub fn issue<const ORDINARY: bool>(
        &mut self,
        uop: &Uop,
        entry: Entry,
        ready: u64,
        dispatch: &mut Dispatch,
    ) -> u64 {
        let mut issue = ready;
        for (n, claim) in uop.pipes.into_iter().enumerate().take(if ORDINARY { 1 } else { 2 }) {
            issue = self.book(if n == 0 { entry.pipes } else { claim.mask }, issue, dispatch);
            if n == 0 {
                let leaves = issue + u64::from(entry.hold);
                self.at(leaves).leaving += entry.demand;
                dispatch.queues.levels += entry.demand;
                if !ORDINARY {
                    dispatch.horizon = dispatch.horizon.max(leaves);
                }
            }
            if !ORDINARY && claim.cycles > 1 {
                self.book_more(PipeUse { cycles: claim.cycles - 1, ..claim }, issue, dispatch);
                issue = issue.max(dispatch.cycle);
            }
        }
        dispatch.horizon = dispatch.horizon.max(issue);
        issue
    }

    /// Books further cycles of a pipe, from `earliest` on.
    #[inline(always)]
    pub fn book_more(&mut self, claim: PipeUse, mut earliest: u64, dispatch: &mut Dispatch) {
        for _ in 0..claim.cycles {
            earliest = self.book(claim.mask, earliest.max(dispatch.cycle), dispatch);
            dispatch.horizon = dispatch.horizon.max(earliest);
        }
    }

    /// Books one of the pipes in `mask` for the first cycle from `earliest` on that has one, and
    /// gives that cycle. The lowest goes first: the schedule numbers the least versatile so.
    #[inline(always)]
    fn book(&mut self, mask: u32, earliest: u64, dispatch: &mut Dispatch) -> u64 {
        // An empty mask is served at once, without a branch of its own.
        let (mut cycle, needs_none) = (earliest, u32::from(mask == 0));
        loop {
            if cycle - dispatch.cycle >= BOOKABLE {
                cold_path();
                *dispatch = self.bring_within_span(earliest, cycle, *dispatch);
            }
            let busy = &mut self.at(cycle).pipes;
            let free = mask & !*busy;
            if free | needs_none != 0 {
                *busy |= free & free.wrapping_neg();
                return cycle;
            }
            cycle += 1;
        }
    }

    #[inline(never)]
    fn bring_within_span(&mut self, booked: u64, cycle: u64, mut dispatch: Dispatch) -> Dispatch {
        dispatch.horizon = dispatch.horizon.max(booked);
        self.advance_to(cycle + 1 - BOOKABLE, &mut dispatch);
        dispatch
    }

    pub fn save(&self, dispatch: &Dispatch, out: &mut Writer<'_>) {
        dispatch.group.save(out);
        let mut previous = dispatch.cycle - 1;
        for cycle in dispatch.cycle..=dispatch.horizon {
            let bookings = self.cycles[(cycle % SPAN) as usize];
            if bookings != Bookings::default() {
                out.put(cycle - std::mem::replace(&mut previous, cycle));
                out.put(bookings.pipes.into());
                out.put(bookings.leaving);
            }
        }
        out.put(0);
    }

    pub fn load(&mut self, dispatch: &mut Dispatch, saved: &mut Reader<'_>) {
        (dispatch.cycle..dispatch.horizon + 1)
            .for_each(|cycle| *self.at(cycle) = Bookings::default());
        dispatch.cycle += LEAP;
        dispatch.queues.clear();
        dispatch.group.load(saved);
        dispatch.horizon = dispatch.cycle - 1;
        while let Some(distance) = saved.next_in_list() {
            dispatch.horizon += distance;
            let bookings = Bookings { pipes: saved.get() as u32, leaving: saved.get() };
            *self.at(dispatch.horizon) = bookings;
            dispatch.queues.levels += bookings.leaving;
        }
    }
}
