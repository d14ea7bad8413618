//! The registers of the floating-point and vector extensions.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use sim_core::flags::Nzcv;
use sim_core::float::Environment;
use sim_core::lanes::Vector;

/// FPSCR.LTPSIZE outside a tail-predicated loop.
pub(crate) const NO_TAIL: u8 = 4;

/// A slot past Q7 that reads as zero.
pub(crate) const Q_ZERO: u8 = 8;
/// Slots for values between the steps of an instruction.
pub(crate) const Q_SCRATCH: [u8; 4] = [9, 10, 11, 12];

/// The low bit of VPR.MASK01 and of VPR.MASK23, which govern the two halves of a vector.
const BLOCK_MASKS: u32 = 1 << 16 | 1 << 20;

/// The register file, FPSCR and VPR.
#[derive(Clone)]
#[repr(C)]
pub struct Extension {
    /// Every lane is active if LR is at least this. It follows from LTPSIZE and VPR, and lets a
    /// vector instruction rule out both kinds of predication with one test.
    all_active_from: u64,
    /// FPSCR's modes and cumulative exception flags.
    pub(crate) fp: Environment,
    pub(crate) nzcv: Nzcv,
    /// FPSCR.QC.
    pub(crate) saturated: bool,
    ltpsize: u8,
    /// What a pass takes off the count of a tail-predicated loop. It follows from LTPSIZE.
    elements: u8,
    vpr: u32,
    /// The bytes that predication has masked in vector instructions, since timing last took them.
    pub masked_bytes: u64,
    /// Q0 to Q7. It is longer than a byte can index, so that handlers need no bounds checks.
    file: [Vector; 256],
}

impl Default for Extension {
    fn default() -> Self {
        Self {
            all_active_from: 0,
            fp: Environment::default(),
            nzcv: Nzcv::default(),
            saturated: false,
            ltpsize: NO_TAIL,
            elements: 1,
            vpr: 0,
            masked_bytes: 0,
            file: [Vector::ZERO; 256],
        }
    }
}

impl Extension {
    /// Reads an S, D or Q register, as the size of `T` says.
    #[inline(always)]
    pub fn get<T: Pod>(&self, register: u8) -> T {
        let file: &[T] = cast_slice(&self.file);
        file[usize::from(register)]
    }

    /// Writes an S, D or Q register, as the size of `T` says.
    #[inline(always)]
    pub fn set<T: Pod>(&mut self, register: u8, value: T) {
        let file: &mut [T] = cast_slice_mut(&mut self.file);
        file[usize::from(register)] = value;
    }

    /// Up to 32 consecutive S registers.
    #[inline(always)]
    pub(crate) fn singles(&mut self, first: u8, count: usize) -> &mut [u32] {
        &mut cast_slice_mut(&mut self.file)[usize::from(first % 32)..][..count]
    }

    /// FPSCR, as a core with every extension has it.
    pub(crate) fn fpscr(&self) -> u32 {
        let status = u32::from(self.nzcv.bits()) << 28 | u32::from(self.saturated) << 27;
        status | u32::from(self.ltpsize) << 16 | self.fp.control() | self.fp.flags()
    }

    /// Sets all of FPSCR.
    pub(crate) fn set_fpscr(&mut self, fpscr: u32) {
        self.nzcv = Nzcv::from_bits((fpscr >> 28) as u8);
        self.saturated = fpscr >> 27 & 1 != 0;
        self.fp.set_control(fpscr);
        self.fp.set_flags(fpscr);
        self.set_ltpsize((fpscr >> 16 & 7) as u8);
    }

    /// VPR.
    #[inline(always)]
    pub(crate) fn vpr(&self) -> u32 {
        self.vpr
    }

    /// Sets VPR.
    #[inline(always)]
    pub(crate) fn set_vpr(&mut self, vpr: u32) {
        self.vpr = vpr & 0x00ff_ffff;
        self.set_ltpsize(self.ltpsize);
    }

    /// VPR.P0.
    #[inline(always)]
    pub(crate) fn p0(&self) -> u16 {
        self.vpr as u16
    }

    #[inline(always)]
    pub(crate) fn set_p0(&mut self, p0: u16) {
        self.vpr = self.vpr & !0xffff | u32::from(p0);
    }

    /// Starts a VPT block with an instruction's mask, which is not zero.
    #[inline(always)]
    pub(crate) fn open_block(&mut self, mask: u8) {
        self.vpr = u32::from(mask) * BLOCK_MASKS + u32::from(self.p0());
        self.all_active_from = u64::MAX;
    }

    /// FPSCR.LTPSIZE: the logarithm of a tail-predicated loop's element size, or 4.
    #[inline(always)]
    pub(crate) fn ltpsize(&self) -> u8 {
        self.ltpsize
    }

    #[inline(always)]
    pub(crate) fn elements(&self) -> u32 {
        self.elements.into()
    }

    #[inline(always)]
    pub(crate) fn set_ltpsize(&mut self, ltpsize: u8) {
        (self.ltpsize, self.elements) = (ltpsize, 16 >> ltpsize.min(NO_TAIL));
        self.all_active_from = match (self.vpr >> 16, ltpsize) {
            (0, NO_TAIL..) => 0,
            (0, _) => 16 >> ltpsize,
            _ => u64::MAX,
        };
    }

    /// Whether there is no VPT block, and no tail with `lr` elements to go.
    #[inline(always)]
    pub(crate) fn is_all_active(&self, lr: u32) -> bool {
        u64::from(lr) >= self.all_active_from
    }

    /// A bit for each byte that neither the VPT block nor the tail masks.
    #[inline(always)]
    pub(crate) fn active_bytes(&self, lr: u32) -> u16 {
        let outside_block = self.halves(|mask| mask == 0);
        let bytes = if self.ltpsize < NO_TAIL { u64::from(lr) << self.ltpsize } else { 16 };
        (self.p0() | outside_block) & ((1_u32 << bytes.min(16)) - 1) as u16
    }

    /// Ends a vector instruction that had these bytes active: the manual's `VPTAdvance`.
    #[inline(always)]
    pub(crate) fn advance(&mut self, active: u16) {
        self.masked_bytes += u64::from(active.count_zeros());
        if self.vpr >> 16 != 0 {
            let p0 = self.p0() ^ self.halves(|mask| mask > 8);
            self.set_vpr((self.vpr & (7 * BLOCK_MASKS)) << 1 | u32::from(p0));
        }
    }

    /// The bytes of the halves whose mask in VPR passes `test`.
    #[inline(always)]
    fn halves(&self, test: impl Fn(u32) -> bool) -> u16 {
        u16::from(test(self.vpr >> 16 & 15)) * 0xff + u16::from(test(self.vpr >> 20)) * 0xff00
    }
}
