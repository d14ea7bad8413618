//! The registers of one thread.
//!
//! Handlers name registers by *slots*, which the packet planner is free to point at a copy: that
//! is how every member of a packet reads the old values.

mod status;
mod vector;

use sim_core::timing::WriteThrough;
pub use status::Status;
use vector::VectorFile;
pub use vector::{Hvx, VECTOR_BYTES};

use crate::decode::{Illegal, Opcode};
use crate::packet::Slot;

/// The stack pointer.
pub const SP: u8 = 29;
/// The frame pointer.
pub const FP: u8 = 30;
/// The link register.
pub const LR: u8 = 31;

/// The slot of C0. The control registers follow in order.
pub const CONTROL: u8 = 32;
pub(crate) const SA0: u8 = CONTROL;
pub(crate) const LC0: u8 = CONTROL + 1;
pub(crate) const SA1: u8 = CONTROL + 2;
pub(crate) const LC1: u8 = CONTROL + 3;
pub(crate) const P3_0: u8 = CONTROL + 4;
pub(crate) const M0: u8 = CONTROL + 6;
pub(crate) const USR: u8 = CONTROL + 8;
pub(crate) const PC: u8 = CONTROL + 9;
/// The user global pointer, which Linux programs keep their thread pointer in.
pub const UGP: u8 = CONTROL + 10;
pub(crate) const GP: u8 = CONTROL + 11;
pub(crate) const CS0: u8 = CONTROL + 12;
pub(crate) const UPCYCLE: u8 = CONTROL + 14;
pub(crate) const FRAMELIMIT: u8 = CONTROL + 16;
pub(crate) const FRAMEKEY: u8 = CONTROL + 17;
pub(crate) const PKTCOUNT: u8 = CONTROL + 18;
pub(crate) const UTIMER: u8 = CONTROL + 30;

/// The slot of P0. Each predicate has its eight bits in a slot of its own.
pub const P0: u8 = 64;
/// How many slots hold registers.
pub(crate) const SCALARS: u8 = P0 + 4;
/// A pair of slots that read as zero.
pub(crate) const ZERO: u8 = 68;
/// A pair of slots for results that nobody wants.
pub(crate) const SINK: u8 = 70;
/// Where a packet's second write of a predicate goes, to be ANDed with the first.
pub(crate) const SPARE_PREDICATE: u8 = 72;

/// Among the vector slots, that of Q0. A Q register is a mask, with a whole byte for each bit.
pub const Q0: u8 = 32;
/// What a gather leaves for its packet's store.
pub(crate) const VTMP: u8 = 36;
/// Added to a vector slot, it gives the place of a `.tmp` result.
pub(crate) const TEMPORARY: u8 = 64;

/// Added to a slot of either kind, it gives the place of the value from before the packet.
pub(crate) const SHADOW: u8 = 128;

/// What a store replaced, in case the other access of its packet faults.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overwritten {
    pub address: u32,
    pub size: usize,
    pub value: u64,
}

/// The registers of one thread. Both files are longer than a byte can index, so that handlers
/// need no bounds checks.
#[derive(Clone)]
#[repr(C)]
pub struct Cpu {
    r: [u32; 256],
    /// USR.
    pub status: Status,
    /// The address that a locked load has reserved.
    pub(crate) reservation: Option<u32>,
    pub(crate) overwritten: Option<Overwritten>,
    /// [`Self::set_counters`] has been called for the packet that is about to run.
    pub(crate) has_counters: bool,
    v: VectorFile,
}

impl Default for Cpu {
    fn default() -> Self {
        Self {
            r: [0; 256],
            status: Status::default(),
            reservation: None,
            overwritten: None,
            has_counters: false,
            v: VectorFile::ZERO,
        }
    }
}

impl Cpu {
    /// Reads a scalar slot.
    #[inline(always)]
    pub fn r(&self, slot: u8) -> u32 {
        self.r[usize::from(slot)]
    }

    /// Writes a scalar slot.
    #[inline(always)]
    pub fn set_r(&mut self, slot: u8, value: u32) {
        self.r[usize::from(slot)] = value;
    }

    /// Reads the pair whose low half is in `slot`. The halves are read apart, since a host stalls
    /// on one load of two recent stores.
    #[inline(always)]
    pub(crate) fn pair(&self, slot: u8) -> u64 {
        u64::from(self.r(slot ^ 1)) << 32 | u64::from(self.r(slot))
    }

    #[inline(always)]
    pub(crate) fn set_pair(&mut self, slot: u8, value: u64) {
        self.set_r(slot, value as u32);
        self.set_r(slot ^ 1, (value >> 32) as u32);
    }

    /// Sets all eight bits of a predicate, or none.
    #[inline(always)]
    pub(crate) fn set_predicate(&mut self, slot: u8, holds: bool) {
        self.set_r(slot, u32::from(holds) * 0xff);
    }

    /// Whether a predicated instruction is to happen. One that is not predicated always is.
    #[inline(always)]
    pub(crate) fn holds(&self, o: &Operands) -> bool {
        self.r(o.p) as u8 & 1 == o.sense
    }

    /// Reads control register `number`, other than the PC.
    pub fn control(&self, number: u8) -> u32 {
        match CONTROL + number {
            P3_0 => (0..4).map(|n| self.r(P0 + n) << (8 * n)).sum(),
            USR => self.status.bits(),
            slot => self.r(slot),
        }
    }

    /// Writes the bits of control register `number` that a program can.
    pub fn set_control(&mut self, number: u8, value: u32) {
        match CONTROL + number {
            P3_0 => (0..4).for_each(|n| self.set_r(P0 + n, value >> (8 * n) & 0xff)),
            USR => self.status.set_bits(value),
            GP => self.set_r(GP, value & !0x3f),
            slot => self.set_r(slot, value),
        }
    }

    /// Answers [`Trap::NeedsCounters`]. The timer ticks at [`TIMER_HERTZ`].
    pub fn set_counters(&mut self, cycles: u64, packets: u64, timer: u64) {
        for (slot, count) in [(UPCYCLE, cycles), (PKTCOUNT, packets), (UTIMER, timer)] {
            self.set_pair(slot, count);
        }
        self.has_counters = true;
    }

    /// The number and the arguments of a Linux system call.
    pub fn system_call(&self) -> (u64, [u64; 6]) {
        (self.r[6].into(), std::array::from_fn(|n| self.r[n].into()))
    }

    /// Gives a system call its result. A trap drops the reservation.
    pub fn return_from_system_call(&mut self, result: u64) {
        (self.r[0], self.reservation) = (result as u32, None);
    }
}

/// The rate of UTIMER.
pub const TIMER_HERTZ: u64 = 19_200_000;

/// What a micro-op knows of its instruction. Registers are slots, in the file of their class.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// The first result and the second.
    pub(crate) d: u8,
    pub(crate) e: u8,
    /// The old value of the first result that is also read: the manual's Rx.
    pub(crate) x: u8,
    /// The other sources, in the order of the syntax, without a predicate that guards.
    pub(crate) s: u8,
    pub(crate) t: u8,
    pub(crate) u: u8,
    /// The predicate that guards, and the value of its low bit for which the instruction happens.
    pub(crate) p: u8,
    pub(crate) sense: u8,
    /// The first immediate and the second, as the syntax shows them.
    pub(crate) imm: u32,
    pub(crate) extra: u32,
}

impl Operands {
    /// Scalar sources that read as zero, results that go nowhere, and no guard.
    pub(crate) const NONE: Self = Self {
        d: SINK,
        e: SINK,
        x: ZERO,
        s: ZERO,
        t: ZERO,
        u: ZERO,
        p: ZERO,
        sense: 0,
        imm: 0,
        extra: 0,
    };
}

/// What the interpreter leaves to its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    /// `trap0(#1)`, which has retired: see [`Cpu::system_call`].
    SystemCall,
    /// `isync`, which has retired. Code that has changed is decoded again.
    Synchronise,
    /// The packet reads a counter, and will run once [`Cpu::set_counters`] has been called.
    NeedsCounters,
    /// `trap0(#0)`: a request to the vendor's simulator, which a standalone program makes.
    Standalone,
    /// `brkpt`, or another `trap0`.
    Breakpoint,
    /// The words are no packet, or one that the CPU lacks.
    Illegal(Illegal),
    /// Two predicated instructions both write this register.
    DoubleWrite(Slot),
    /// This opcode is not for a user program.
    Privileged(Opcode),
    /// The CPU has this opcode, and `sim` does not implement it.
    Unimplemented(Opcode),
}

impl sim_core::exec::Cpu for Cpu {
    type Operands = Operands;
    type Trap = Trap;
    type Front = WriteThrough;

    const CODE_ALIGNMENT: u64 = 4;
    const MOST_MEMBERS: u64 = 4;
}
