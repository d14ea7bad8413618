//! The interpreter: handlers that wrap semantics and call each other in tail position.
//!
//! A block is a run of [`Op`]s of differing sizes, each a handler followed by its payload. The
//! optimiser turns the tail calls into jumps. Where it does not, the fuel count bounds the stack.
//!
//! Every handler relies on the same invariants, which `builder` and `blocks` keep:
//!
//! - `at` points to an [`Op`] whose payload has the type that its handler reads.
//! - An op that can fall through is followed by another, and a guard skips to the start of one.
//! - A [`Link`] points to the first op of a block, or to [`UNLINKED`](Context::unlinked), and no
//!   block is freed while a link to it can be followed.
//! - A [`Path`] in a payload names the op's own block, and is no longer than that.
//! - Handlers with `TIMED` set run only in a context that has timing.
//! - The type parameter of a handler is the type of a value that was passed to `Action`.
//! - A handler with a `target_feature` is used only if [`is_modern_host`].
//! - A handler for a pair of ops is on the first of two such, and they stay so.
#![allow(unsafe_code)]

pub(super) mod access;
pub(super) mod branch;
pub(super) mod calls;
mod code;
pub(super) mod compute;
mod jump_cache;
mod pairs;
mod relay;
mod steps;

use std::cell::Cell;
use std::mem;
use std::ptr;

pub(super) use code::Code;
use jump_cache::JumpCache;
pub use pairs::{Frequent, Pairs, unpaired};

use super::Cpu;
use super::run::LONGEST_BLOCK;
use crate::calls::{Calls, Spent};
use crate::memory::{Memory, MemoryFault};
use crate::timing::{Path, Site, Timing, Touch};

/// The address of an op.
type At = *const ();

pub(super) type Handler<C> = unsafe fn(&mut Context<C>, At, isize);

#[repr(C)]
struct Op<C: Cpu, P> {
    run: Handler<C>,
    payload: P,
}

/// A way into the block at `target`. It is resolved when it is first followed.
pub(super) struct Link {
    ops: Cell<At>,
    target: Cell<u64>,
}

/// The payload of an instruction that touches memory or branches indirectly.
struct Sited<C: Cpu> {
    operands: C::Operands,
    site: Site,
}

/// A way out of a block.
struct Exit {
    link: Link,
    site: Site,
}

/// The payload of a direct branch.
struct Direct<C: Cpu> {
    operands: C::Operands,
    exit: Exit,
}

/// The payload of a condition on the rest of an instruction.
struct Guard<C: Cpu> {
    operands: C::Operands,
    site: Site,
    /// The words from this op to the first of the next instruction.
    skip: usize,
}

/// The payload of a test that may trap.
struct Check<C: Cpu> {
    operands: C::Operands,
    before: Path,
    trap: C::Trap,
}

/// The payload of a step into another cache line.
struct Line {
    address: u64,
    site: Site,
}

/// Why the handlers returned.
pub(super) enum Pause<C: Cpu> {
    /// At the start of a block: the fuel ran out, or the link is not resolved.
    Between,
    /// The instruction after the path faulted.
    Fault(Path, MemoryFault),
    /// The instruction after the path overwrote code, and is complete.
    CodeChanged(Path),
    /// The instruction after the path traps.
    Trap { before: Path, trap: C::Trap, retires: bool },
}

/// Everything that handlers touch, in one allocation, so that one register addresses it all.
#[repr(C)]
pub struct Context<C: Cpu> {
    pub cpu: C,
    /// The link that was followed last.
    through: *const Link,
    /// The instructions that have retired, if the ISA has packets.
    pub members: u64,
    /// For each block, how many instructions a path of each length has.
    member_sums: Vec<[u16; LONGEST_BLOCK + 1]>,
    fuel: isize,
    pause: Pause<C>,
    pub timing: Option<Timing<C::Front>>,
    pub memory: Memory,
    /// The accesses of an instruction that takes the general path.
    touches: Vec<Touch>,
    pub(super) calls: Option<Box<Calls>>,
    /// How many packets will have retired when the fuel is at zero.
    pub dry_at: u64,
    jump_cache: JumpCache<C>,
    /// The op that each relay last led to. It may have been freed since.
    relayed: [At; relay::RELAYS],
}

impl<C: Cpu> Context<C> {
    pub fn new(cpu: C, memory: Memory, timing: Option<Timing<C::Front>>) -> Box<Self> {
        let (through, fuel, pause) = (ptr::null(), 0, Pause::Between);
        Box::new(Self {
            cpu,
            through,
            members: 0,
            member_sums: Vec::new(),
            fuel,
            pause,
            timing,
            memory,
            touches: Vec::new(),
            calls: None,
            dry_at: 0,
            jump_cache: JumpCache::new(),
            relayed: [ptr::null(); _],
        })
    }

    /// The op that an unresolved link leads to.
    fn unlinked() -> At {
        let op: &'static Handler<C> = const { &(pause::<C> as Handler<C>) };
        ptr::from_ref(op).cast()
    }

    /// Runs `code` until `fuel` instructions have retired and a block ends, or something happens.
    /// Gives the number that retired in whole paths.
    pub(super) fn interpret(&mut self, code: &Code<C>, fuel: isize) -> (u64, Pause<C>) {
        assert!(code.can_run(self.timing.is_some()));
        // SAFETY: `Code` lays out ops as the invariants say. `Blocks` frees it only together with
        // every other block, and with `forget_links`.
        unsafe { go(self, code.start(), fuel) };
        ((fuel - self.fuel) as u64, mem::replace(&mut self.pause, Pause::Between))
    }

    /// The counts, given the packets that have retired.
    #[inline(always)]
    pub fn spent(&self, packets: u64) -> Spent {
        Spent {
            cycles: self.timing.as_ref().map_or(packets, Timing::cycles),
            instructions: if C::MOST_MEMBERS > 1 { self.members } else { packets },
        }
    }

    /// Where execution goes on after [`Pause::Between`].
    pub fn link_target(&self) -> u64 {
        // SAFETY: the pointer is null or points into a live block or the jump cache.
        unsafe { self.through.as_ref() }.expect("a link was followed").target.get()
    }

    /// Points the link that was followed last at `code`, if it was meant to lead to `address`.
    pub(super) fn resolve_link(&mut self, address: u64, code: &Code<C>) {
        assert!(code.can_run(self.timing.is_some()));
        // SAFETY: as in `link_target`.
        if let Some(link) = unsafe { self.through.as_ref() }
            && link.target.get() == address
        {
            link.ops.set(code.start());
        }
        // The link may be in the cache that is about to go.
        self.through = ptr::null();
        self.jump_cache.grow_if_crowded();
    }

    /// Takes the sizes of the next block's packets.
    pub fn note_members(&mut self, members: &[u8]) {
        if C::MOST_MEMBERS > 1 {
            let sum = |length| members.iter().take(length).map(|&it| u16::from(it)).sum();
            self.member_sums.push(std::array::from_fn(sum));
        }
    }

    #[inline(always)]
    pub fn count_members(&mut self, path: Path) {
        if C::MOST_MEMBERS > 1 {
            // SAFETY: a path is of a live block, which was noted, and is no longer than it.
            let sum = unsafe {
                self.member_sums.get_unchecked(path.block() as usize).get_unchecked(path.len())
            };
            self.members += u64::from(*sum);
        }
    }

    /// Must be called when the blocks are freed.
    pub fn forget_links(&mut self) {
        self.through = ptr::null();
        self.member_sums.clear();
        self.jump_cache.clear();
    }

    #[inline(always)]
    unsafe fn timing(&mut self) -> &mut Timing<C::Front> {
        // SAFETY: only timed handlers call this.
        unsafe { self.timing.as_mut().unwrap_unchecked() }
    }
}

impl Link {
    fn new<C: Cpu>(target: u64) -> Self {
        Self { ops: Cell::new(Context::<C>::unlinked()), target: Cell::new(target) }
    }
}

/// Whether the host can run the handlers that are compiled for x86-64-v3 on an x86.
fn is_modern_host() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

const fn words<C: Cpu, P>() -> usize {
    size_of::<Op<C, P>>().div_ceil(size_of::<u64>())
}

/// Makes the one value of a function item's or a captureless closure's type.
#[inline(always)]
unsafe fn semantics<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "semantics must not capture data") };
    // SAFETY: the type has no bytes, and a value of it existed, which could have been copied.
    unsafe { mem::zeroed() }
}

#[inline(always)]
unsafe fn payload<'a, C: Cpu, P>(at: At) -> &'a P {
    // SAFETY: the caller names the op's payload type.
    unsafe { &(*at.cast::<Op<C, P>>()).payload }
}

#[inline(always)]
unsafe fn go<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
    // SAFETY: every op starts with its handler.
    unsafe { (*at.cast::<Handler<C>>())(context, at, fuel) }
}

/// A way to run the op that follows another.
pub trait Next<C: Cpu> {
    unsafe fn go(context: &mut Context<C>, at: At, fuel: isize);

    /// Goes on after an op whose payload is a `P`.
    #[inline(always)]
    unsafe fn after<P>(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: an op that falls through is followed by another.
        unsafe { Self::go(context, at.cast::<u64>().add(words::<C, P>()).cast(), fuel) }
    }
}

/// Through its handler, which is always right.
struct Dispatch;

impl<C: Cpu> Next<C> for Dispatch {
    #[inline(always)]
    unsafe fn go(context: &mut Context<C>, at: At, fuel: isize) {
        // SAFETY: the module's invariants.
        unsafe { go(context, at, fuel) }
    }
}

#[inline(always)]
unsafe fn next<C: Cpu, P>(context: &mut Context<C>, at: At, fuel: isize) {
    // SAFETY: the module's invariants.
    unsafe { Dispatch::after::<P>(context, at, fuel) }
}

unsafe fn pause<C: Cpu>(context: &mut Context<C>, _: At, fuel: isize) {
    context.fuel = fuel;
}

unsafe fn trap<C: Cpu>(context: &mut Context<C>, at: At, fuel: isize) {
    // SAFETY: the module's invariants.
    let &(before, trap, retires) = unsafe { payload::<C, (Path, C::Trap, bool)>(at) };
    context.pause = Pause::Trap { before, trap, retires };
    context.fuel = fuel;
}
