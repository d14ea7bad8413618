//! The registers that instructions work on. The rest of a core's state is the system's.

mod extension;

pub use extension::Extension;
pub(crate) use extension::{NO_TAIL, Q_SCRATCH, Q_ZERO};
use sim_core::flags::Nzcv;
use sim_core::timing::Zoned;

use crate::check::Findings;
use crate::{Mode, Trap};

/// The current stack pointer.
pub const SP: u8 = 13;
/// The link register.
pub const LR: u8 = 14;
/// The PC's slot. It is filled in for an instruction that reads it, and followed by a branch after
/// one that writes it.
pub(crate) const PC: u8 = 15;
/// A slot that reads as zero.
pub(crate) const ZERO: u8 = 16;
/// A slot for a value between the steps of an instruction, or for one that nobody wants.
pub(crate) const SCRATCH: u8 = 17;

/// The registers of a core.
#[derive(Clone)]
#[repr(C)]
pub struct Cpu {
    pub(crate) nzcv: Nzcv,
    /// APSR.Q.
    pub(crate) saturated: bool,
    /// APSR.GE, with each bit as a whole byte.
    pub(crate) ge: u32,
    /// What an indirect branch joins to its target. It has no ITSTATE, and the system keeps it in
    /// step with the program counter's.
    pub mode: Mode,
    /// The limit of the current stack.
    pub(crate) stack_limit: u32,
    /// The address that an exclusive load has marked.
    pub(crate) reservation: Option<u32>,
    /// Longer than a byte can index, so that handlers need no bounds checks.
    r: [u32; 256],
    /// The floating-point and vector registers.
    pub extension: Extension,
    /// What a checking decoder has found.
    pub findings: Findings,
}

impl Default for Cpu {
    fn default() -> Self {
        Self {
            nzcv: Nzcv::default(),
            saturated: false,
            ge: 0,
            mode: Mode::default(),
            stack_limit: 0,
            reservation: None,
            r: [0; 256],
            extension: Extension::default(),
            findings: Findings::default(),
        }
    }
}

impl Cpu {
    /// Reads R0 to R14.
    #[inline(always)]
    pub fn r(&self, slot: u8) -> u32 {
        self.r[usize::from(slot)]
    }

    /// Writes R0 to R14.
    #[inline(always)]
    pub fn set_r(&mut self, slot: u8, value: u32) {
        self.r[usize::from(slot)] = value;
    }

    /// Reads two registers as the halves of one.
    #[inline(always)]
    pub(crate) fn pair(&self, low: u8, high: u8) -> u64 {
        u64::from(self.r(high)) << 32 | u64::from(self.r(low))
    }

    #[inline(always)]
    pub(crate) fn set_pair(&mut self, low: u8, high: u8, value: u64) {
        self.set_r(low, value as u32);
        self.set_r(high, (value >> 32) as u32);
    }

    /// APSR: N, Z, C, V, Q and GE.
    pub(crate) fn apsr(&self) -> u32 {
        let ge: u32 = (0..4).map(|n| (self.ge >> (8 * n) & 1) << n).sum();
        u32::from(self.nzcv.bits()) << 28 | u32::from(self.saturated) << 27 | ge << 16
    }

    /// Sets all of APSR.
    pub(crate) fn set_apsr(&mut self, apsr: u32) {
        self.nzcv = Nzcv::from_bits((apsr >> 28) as u8);
        self.saturated = apsr >> 27 & 1 != 0;
        self.ge = (0..4).map(|n| (apsr >> (16 + n) & 1) * (0xff << (8 * n))).sum();
    }
}

/// What a micro-op knows of its instruction. A family gives the small fields whatever meaning is
/// nearest to their names.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// The manual's Rd, Rt or RdLo; Rn; Rm; and Ra, Rt2 or RdHi. Or the same of another file.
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
    pub(crate) imm: u32,
    /// A second constant, such as what write-back adds.
    pub(crate) extra: u32,
}

impl Operands {
    /// Sources that read as zero, and a result that goes nowhere.
    pub(crate) const NONE: Self = Self {
        d: SCRATCH,
        n: ZERO,
        m: ZERO,
        a: ZERO,
        shift: 0,
        index: 0,
        count: 0,
        mode: 0,
        imm: 0,
        extra: 0,
    };
}

impl sim_core::exec::Cpu for Cpu {
    type Operands = Operands;
    type Trap = Trap;
    type Front = Zoned;

    const CODE_ALIGNMENT: u64 = 2;

    #[inline(always)]
    fn address_of(location: u64) -> u64 {
        location & 0xffff_fffe
    }

    fn take_masked_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.extension.masked_bytes)
    }
}
