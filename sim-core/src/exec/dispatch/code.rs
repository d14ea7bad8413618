//! Lays out the ops of one block, so that the interpreter's invariants hold.

use std::cell::Cell;
use std::mem::{self, MaybeUninit};

use super::access::fetch;
use super::branch::{jump, note_jump};
use super::calls::{Arrival, arrive, depart};
use super::{
    At, Check, Direct, Exit, Guard, Handler, Line, Link, Op, Pairs, Sited, pause, trap, words,
};
use crate::calls::Departure;
use crate::exec::Cpu;
use crate::exec::action::Handlers;
use crate::timing::{Path, Site};

/// The ops of one block.
pub(in crate::exec) struct Code<C: Cpu> {
    words: Vec<Cell<MaybeUninit<u64>>>,
    timed: bool,
    /// Execution can get past the last op.
    is_open: bool,
    /// Where the guard of the current instruction is.
    guard: Option<usize>,
    /// Where the last op is, with the handler that it has alone.
    last: Option<(usize, Handler<C>)>,
    pairs: &'static Pairs<C>,
}

impl<C: Cpu> Code<C> {
    pub fn new(timed: bool, pairs: &'static Pairs<C>) -> Self {
        Self { words: Vec::with_capacity(64), timed, is_open: true, guard: None, last: None, pairs }
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// Whether execution can get to an op that is added now.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub(super) fn can_run(&self, timed: bool) -> bool {
        self.timed == timed && !self.is_open && self.guard.is_none()
    }

    pub(super) fn start(&self) -> At {
        self.words.as_ptr().cast()
    }

    pub fn compute(&mut self, run: Handler<C>, operands: C::Operands) {
        self.push(run, operands);
    }

    /// An access, or work that the front hears of.
    pub fn sited(&mut self, handlers: Handlers<C>, operands: C::Operands, site: Site) {
        self.push(handlers[usize::from(self.timed)], Sited::<C> { operands, site });
    }

    pub fn check(&mut self, run: Handler<C>, operands: C::Operands, before: Path, trap: C::Trap) {
        self.push(run, Check::<C> { operands, before, trap });
    }

    /// A condition on the ops up to [`Self::end_guard`].
    pub fn guard(&mut self, handlers: Handlers<C>, operands: C::Operands, site: Site, heard: bool) {
        assert!(self.guard.replace(self.words.len()).is_none(), "guards do not nest");
        self.push(
            handlers[usize::from(self.timed && heard)],
            Guard::<C> { operands, site, skip: 0 },
        );
    }

    /// Makes the open guard, if there is one, skip to the next op.
    pub fn end_guard(&mut self) {
        if let Some(start) = self.guard.take() {
            let skip = self.words.len() - start;
            let op = self.words[start..].as_mut_ptr().cast::<Op<C, Guard<C>>>();
            // SAFETY: `guard` wrote such an op there.
            unsafe { (*op).payload.skip = skip };
            self.is_open = true;
        }
    }

    /// Says whether execution can go on to another instruction.
    pub fn end_instruction(&mut self) -> bool {
        self.end_guard();
        if !self.is_open {
            self.words.shrink_to_fit();
        }
        self.is_open
    }

    pub fn branch(
        &mut self,
        handlers: Handlers<C>,
        operands: C::Operands,
        target: u64,
        site: Site,
    ) {
        let exit = Exit { link: Link::new::<C>(target), site };
        self.push(handlers[usize::from(self.timed)], Direct::<C> { operands, exit });
    }

    pub fn fetch(&mut self, address: u64, site: Site) {
        if self.timed {
            self.push(fetch::<C>, Line { address, site });
        }
    }

    pub fn arrive(&mut self, arrival: Arrival) {
        self.push(arrive::<C>, arrival);
    }

    pub fn depart(&mut self, departure: Departure) {
        self.push(depart::<C>, departure);
    }

    pub fn call(&mut self, handlers: Handlers<C>, operands: C::Operands, target: u64, site: Site) {
        self.branch(handlers, operands, target, site);
        self.is_open = false;
    }

    pub fn indirect(&mut self, handlers: Handlers<C>, operands: C::Operands, site: Site) {
        self.sited(handlers, operands, site);
        self.is_open = false;
    }

    pub fn jump(&mut self, target: u64, site: Site) {
        let run = if self.timed { jump::<C, true> } else { jump::<C, false> };
        self.push(run, Exit { link: Link::new::<C>(target), site });
        self.is_open = false;
    }

    /// Tells the predictor of a jump that may close a loop.
    pub fn note_jump(&mut self, site: Site) {
        if self.timed {
            self.push(note_jump::<C>, site);
        }
    }

    pub fn trap(&mut self, before: Path, cause: C::Trap, retires: bool) {
        self.push(trap::<C>, (before, cause, retires));
        self.is_open = false;
    }

    /// Makes every link to this block an unresolved one.
    pub fn invalidate(&self) {
        // SAFETY: a block starts with an op, and `pause` reads no payload.
        unsafe { self.replace_handler(0, pause::<C>) };
    }

    /// An op must start at `word`, and suit `run`.
    unsafe fn replace_handler(&self, word: usize, run: Handler<C>) {
        // SAFETY: an op starts with its handler, and the word is a cell.
        unsafe { self.words[word].as_ptr().cast::<Handler<C>>().write(run) };
    }

    fn push<P>(&mut self, run: Handler<C>, payload: P) {
        const { assert!(align_of::<Op<C, P>>() <= align_of::<u64>() && !mem::needs_drop::<P>()) };
        assert!(self.is_open);
        let start = self.words.len();
        self.words.resize_with(start + words::<C, P>(), || Cell::new(MaybeUninit::uninit()));
        // SAFETY: the room was just made, and is aligned.
        unsafe { self.words[start..].as_mut_ptr().cast::<Op<C, P>>().write(Op { run, payload }) };
        if let Some((word, first)) = self.last.replace((start, run))
            && let Some(both) = self.pairs.find(first, run)
        {
            // SAFETY: that op is `first`'s, and the one after it is `run`'s.
            unsafe { self.replace_handler(word, both) };
        }
    }
}
