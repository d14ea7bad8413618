//! The registers of one thread.

mod branch_type;
mod keys;
mod scalable;

pub use branch_type::BranchType;
use bytemuck::Pod;
pub use keys::{Key, PAC_MASK, strip};
pub use scalable::FFR;
pub(crate) use scalable::{ALL, DISCARDED, GRANULES, Predicate, SCRATCH};
pub(crate) use sim_core::flags::Nzcv;
use sim_core::float::Environment;
use sim_core::lanes::Vector;
use sim_core::timing::Hierarchy;

/// The bits of an address that count. The top byte is a tag, which Linux has the core ignore.
pub const ADDRESS_BITS: u32 = 56;

/// The link register.
pub const LR: u8 = 30;
/// The slot of the stack pointer among the general registers.
pub const SP: u8 = 31;
/// The slot that the zero register is read from.
pub(crate) const ZERO: u8 = 32;
/// The slot that writes to the zero register go to.
pub(crate) const SINK: u8 = 33;
/// The slot in which an instruction's first step leaves an authenticated pointer for its second.
pub(crate) const AUTHENTICATED: u8 = 34;

/// What an exclusive load has marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reservation {
    pub address: u64,
    pub size: usize,
}

/// The registers of one thread.
///
/// Both register files are longer than a byte can index, so that handlers need no bounds checks.
#[derive(Clone)]
#[repr(C)]
pub struct Cpu {
    pub(crate) nzcv: Nzcv,
    /// FPSR.QC.
    pub(crate) saturated: bool,
    /// FPCR, and the rest of FPSR.
    pub(crate) fp: Environment,
    x: [u64; 256],
    /// Granule `g` of Z`n` is at `STRIDE * g + n`, and V`n` is its granule 0. So vectors of any
    /// length are a loop over the same 128-bit lane arithmetic.
    z: [Vector; scalable::SLOTS],
    /// The granules in a vector, less one.
    last_granule: u8,
    p: [Predicate; 32],
    pub(crate) tpidr: u64,
    /// PSTATE.DIT, SSBS and TCO, in the bits that their registers have them in.
    pub(crate) pstate: u64,
    pub(crate) reservation: Option<Reservation>,
    /// The keys of pointer authentication.
    pub keys: [Key; 5],
    /// Whether the thread has asked Linux for its tagged-address ABI.
    pub has_tagged_address_abi: bool,
}

impl Default for Cpu {
    fn default() -> Self {
        Self {
            nzcv: Nzcv::default(),
            saturated: false,
            fp: Environment::default(),
            x: [0; 256],
            z: [Vector::ZERO; scalable::SLOTS],
            last_granule: 0,
            p: scalable::first_predicates(),
            tpidr: 0,
            pstate: 0,
            reservation: None,
            keys: Key::first(),
            has_tagged_address_abi: false,
        }
    }
}

impl Cpu {
    /// Reads X0 to X30, or [`SP`].
    #[inline(always)]
    pub fn x(&self, slot: u8) -> u64 {
        self.x[usize::from(slot)]
    }

    /// Writes X0 to X30, or [`SP`].
    #[inline(always)]
    pub fn set_x(&mut self, slot: u8, value: u64) {
        self.x[usize::from(slot)] = value;
    }

    /// The number and the arguments of a Linux system call.
    pub fn system_call(&self) -> (u64, [u64; 6]) {
        (self.x[8], std::array::from_fn(|n| self.x[n]))
    }

    /// Gives a system call its result. Returning from an exception clears the exclusive monitor.
    pub fn return_from_system_call(&mut self, result: u64) {
        (self.x[0], self.reservation) = (result, None);
    }

    /// Reads the low bytes of a vector register: an array of lanes, or a scalar.
    #[inline(always)]
    pub fn v<T: Pod>(&self, register: u8) -> T {
        self.lane(register, 0)
    }

    /// Writes the low bytes of a vector register, and clears the rest.
    #[inline(always)]
    pub(crate) fn set_v<T: Pod>(&mut self, register: u8, value: T) {
        const { assert!(size_of::<T>() <= 8 || size_of::<T>() == size_of::<Vector>()) };
        let bytes = bytemuck::bytes_of(&value);
        self.z[usize::from(register)] = bytemuck::try_cast(value).unwrap_or_else(|_| {
            let mut low = [0; 8];
            low[..bytes.len()].copy_from_slice(bytes);
            Vector::scalar(u64::from_le_bytes(low))
        });
    }

    /// Reads one element of a vector register.
    #[inline(always)]
    pub(crate) fn lane<T: Pod>(&self, register: u8, index: u8) -> T {
        let lanes: &[T] =
            bytemuck::cast_slice(std::slice::from_ref(&self.z[usize::from(register)]));
        lanes[usize::from(index) % lanes.len()]
    }

    /// Writes one element of a vector register, and keeps the others.
    #[inline(always)]
    pub(crate) fn set_lane<T: Pod>(&mut self, register: u8, index: u8, value: T) {
        let lanes: &mut [T] =
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.z[usize::from(register)]));
        lanes[usize::from(index) % lanes.len()] = value;
    }
}

/// What a micro-op knows of its instruction. A family gives the small fields whatever meaning is
/// nearest to their names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operands {
    /// The slots of the manual's Rd or Rt, Rn, Rm or Rs, and Ra or Rt2.
    pub(crate) d: u8,
    pub(crate) n: u8,
    pub(crate) m: u8,
    pub(crate) a: u8,
    pub(crate) shift: u8,
    /// The number of a lane.
    pub(crate) index: u8,
    /// A number of lanes, bits or registers.
    pub(crate) count: u8,
    /// A condition, a rounding mode, or another choice within the family.
    pub(crate) mode: u8,
    pub(crate) imm: u64,
}

/// A counter that follows simulated time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// `PMCCNTR_EL0`: cycles.
    Cycles,
    /// `CNTVCT_EL0` and its kin: ticks of [`Counter::TIMER_HERTZ`].
    Timer,
}

impl Counter {
    /// The rate of the generic timer, which Armv8.6 fixes at 1 GHz.
    pub const TIMER_HERTZ: u64 = 1_000_000_000;
}

/// What the interpreter leaves to its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    /// `SVC`: see [`Cpu::system_call`].
    SystemCall,
    /// The counter must be passed to [`Cpu::set_x`] with this slot.
    ReadCounter(Counter, u8),
    /// `BRK`.
    Breakpoint,
    /// FEAT_FPAC has found that the pointer in this slot has the wrong code.
    Authentication(u8),
    /// An indirect branch has landed in a guarded page, on an instruction that does not invite it.
    BranchTarget(BranchType),
    /// `UDF`, or a word that is no instruction.
    Undefined,
    /// An instruction or a system register that a user program may not use.
    Privileged,
    /// An instruction that needs a feature that the CPU lacks.
    Unavailable,
    /// An instruction that the CPU has and `sim` does not implement.
    Unimplemented,
}

impl sim_core::exec::Cpu for Cpu {
    type Operands = Operands;
    type Trap = Trap;
    type Front = Hierarchy;

    const CODE_ALIGNMENT: u64 = 4;

    #[inline(always)]
    fn address_of(location: u64) -> u64 {
        BranchType::Direct.at(location)
    }
}
