//! The kernel descriptor: the 64 bytes at `NAME.kd`, from which the GPU starts a kernel's waves.

use super::has_unified_registers;
use crate::{Family, Gpu, Target, WaveSize};

// The offsets of the descriptor's words.
const GROUP_SEGMENT_FIXED_SIZE: usize = 0;
const PRIVATE_SEGMENT_FIXED_SIZE: usize = 4;
const KERNARG_SIZE: usize = 8;
const KERNEL_CODE_ENTRY_BYTE_OFFSET: usize = 16;
const RSRC3: usize = 44;
const RSRC1: usize = 48;
const RSRC2: usize = 52;
/// `kernel_code_properties`, with `kernarg_preload` in its upper half.
const PROPERTIES: usize = 56;
const RESERVED: [std::ops::Range<usize>; 3] = [12..16, 24..44, 60..64];

/// A kernel descriptor for some GPU. Any bytes make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    bytes: [u8; Self::SIZE],
    gpu: Gpu,
}

impl Descriptor {
    /// Its size in bytes.
    pub const SIZE: usize = 64;

    /// The descriptor that these bytes are on `gpu`.
    pub fn new(bytes: [u8; Self::SIZE], gpu: Gpu) -> Self {
        Self { bytes, gpu }
    }

    /// What shows that it is damaged, if anything does.
    pub fn damage(&self) -> Option<String> {
        if let Some(offset) = RESERVED.into_iter().flatten().find(|&at| self.bytes[at] != 0) {
            return Some(format!("its reserved byte {offset} is not zero"));
        }
        (self.asks_for_wave32() && self.gpu.generation() < 10)
            .then(|| format!("it asks for wave32, which {} lacks", self.gpu.name()))
    }

    /// The GPU, with the kernel's wave size.
    pub fn target(&self) -> Target {
        let size = if self.asks_for_wave32() { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let usual = Target::new(self.gpu);
        usual.with_wave_size(size).unwrap_or(usual)
    }

    /// The distance from the descriptor to the code. Until linking, a relocation holds it instead.
    pub fn entry_offset(&self) -> i64 {
        let [low, high] = [0, 4].map(|at| self.word(KERNEL_CODE_ENTRY_BYTE_OFFSET + at));
        i64::from(high) << 32 | i64::from(low)
    }

    /// The bytes of LDS that a work-group has, without those that a launch adds.
    pub fn lds_bytes(&self) -> u32 {
        self.word(GROUP_SEGMENT_FIXED_SIZE)
    }

    /// The bytes of scratch that a work-item has, without any dynamic stack.
    pub fn scratch_bytes(&self) -> u32 {
        self.word(PRIVATE_SEGMENT_FIXED_SIZE)
    }

    /// Whether it needs an amount of stack that the compiler could not bound.
    pub(super) fn uses_dynamic_stack(&self) -> bool {
        self.bits(PROPERTIES, 11, 1) == 1
    }

    /// The VGPRs that a wave asks for, AGPRs included, rounded up as the descriptor holds them.
    pub fn vgprs(&self) -> u32 {
        let is_coarse =
            has_unified_registers(self.gpu) || self.target().wave_size() == WaveSize::Wave32;
        (self.bits(RSRC1, 0, 6) + 1) * if is_coarse { 8 } else { 4 }
    }

    /// The SGPRs that a wave asks for, rounded up to a multiple of 8. From gfx10 on, every wave
    /// gets them all.
    pub fn sgprs(&self) -> Option<u32> {
        (self.gpu.generation() < 10).then(|| self.next_free_sgpr())
    }

    /// Whether a work-group may spread over both compute units of a work-group processor.
    pub(super) fn is_wgp_mode(&self) -> bool {
        self.gpu.generation() >= 10 && self.bits(RSRC1, 29, 1) == 1
    }

    /// The `.amdhsa_` directives that describe it, without that prefix, in the order and with the
    /// values that `llvm-objdump` gives them in a code object of this version.
    pub fn directives(&self, code_object_version: u8) -> Vec<(&'static str, u32)> {
        let generation = self.gpu.generation();
        let is_unified = has_unified_registers(self.gpu);
        // With "architected flat scratch", the hardware sets up the address of a wave's scratch.
        let is_architected =
            generation >= 11 || matches!(self.gpu.family(), Family::Cdna3 | Family::Cdna4);
        let is_wave64 = self.target().wave_size() == WaveSize::Wave64;
        let rsrc1 = |low, width| self.bits(RSRC1, low, width);
        let rsrc2 = |low, width| self.bits(RSRC2, low, width);
        let rsrc3 = |low, width| self.bits(RSRC3, low, width);
        let property = |bit| self.bits(PROPERTIES, bit, 1);
        let preload = [self.bits(PROPERTIES, 16, 7), self.bits(PROPERTIES, 23, 9)];
        let rows = [
            ("group_segment_fixed_size", self.lds_bytes(), true),
            ("private_segment_fixed_size", self.scratch_bytes(), true),
            ("kernarg_size", self.word(KERNARG_SIZE), true),
            ("accum_offset", (rsrc3(0, 6) + 1) * 4, is_unified),
            ("tg_split", rsrc3(16, 1), is_unified),
            ("shared_vgpr_count", rsrc3(0, 4), matches!(generation, 10 | 11) && is_wave64),
            ("inst_pref_size", rsrc3(4, if generation == 11 { 6 } else { 8 }), generation >= 11),
            ("next_free_vgpr", self.vgprs(), true),
            // The count of SGPRs includes these three, and they cannot be told apart from it.
            ("reserve_vcc", 0, true),
            ("reserve_flat_scratch", 0, !is_architected),
            ("reserve_xnack_mask", 0, true),
            ("next_free_sgpr", self.next_free_sgpr(), true),
            ("float_round_mode_32", rsrc1(12, 2), true),
            ("float_round_mode_16_64", rsrc1(14, 2), true),
            ("float_denorm_mode_32", rsrc1(16, 2), true),
            ("float_denorm_mode_16_64", rsrc1(18, 2), true),
            ("dx10_clamp", rsrc1(21, 1), generation < 12),
            ("ieee_mode", rsrc1(23, 1), generation < 12),
            ("fp16_overflow", rsrc1(26, 1), generation >= 9),
            ("workgroup_processor_mode", rsrc1(29, 1), generation >= 10),
            ("memory_ordered", rsrc1(30, 1), generation >= 10),
            ("forward_progress", rsrc1(31, 1), generation >= 10),
            ("round_robin_scheduling", rsrc1(21, 1), generation >= 12),
            ("enable_private_segment", rsrc2(0, 1), is_architected),
            ("system_sgpr_private_segment_wavefront_offset", rsrc2(0, 1), !is_architected),
            ("system_sgpr_workgroup_id_x", rsrc2(7, 1), true),
            ("system_sgpr_workgroup_id_y", rsrc2(8, 1), true),
            ("system_sgpr_workgroup_id_z", rsrc2(9, 1), true),
            ("system_sgpr_workgroup_info", rsrc2(10, 1), true),
            ("system_vgpr_workitem_id", rsrc2(11, 2), true),
            ("exception_fp_ieee_invalid_op", rsrc2(24, 1), true),
            ("exception_fp_denorm_src", rsrc2(25, 1), true),
            ("exception_fp_ieee_div_zero", rsrc2(26, 1), true),
            ("exception_fp_ieee_overflow", rsrc2(27, 1), true),
            ("exception_fp_ieee_underflow", rsrc2(28, 1), true),
            ("exception_fp_ieee_inexact", rsrc2(29, 1), true),
            ("exception_int_div_zero", rsrc2(30, 1), true),
            ("user_sgpr_private_segment_buffer", property(0), !is_architected),
            ("user_sgpr_dispatch_ptr", property(1), true),
            ("user_sgpr_queue_ptr", property(2), true),
            ("user_sgpr_kernarg_segment_ptr", property(3), true),
            ("user_sgpr_dispatch_id", property(4), true),
            ("user_sgpr_flat_scratch_init", property(5), !is_architected),
            ("user_sgpr_private_segment_size", property(6), true),
            ("wavefront_size32", property(10), generation >= 10),
            ("uses_dynamic_stack", property(11), code_object_version >= 5),
            ("user_sgpr_kernarg_preload_length", preload[0], preload[0] != 0),
            ("user_sgpr_kernarg_preload_offset", preload[1], preload[1] != 0),
        ];
        rows.into_iter()
            .filter_map(|(name, value, applies)| applies.then_some((name, value)))
            .collect()
    }

    fn next_free_sgpr(&self) -> u32 {
        (self.bits(RSRC1, 6, 4) + 1) * 8
    }

    fn asks_for_wave32(&self) -> bool {
        self.bits(PROPERTIES, 10, 1) == 1
    }

    fn word(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.bytes.as_chunks().0[offset / 4])
    }

    fn bits(&self, offset: usize, low: u32, width: u32) -> u32 {
        self.word(offset) >> low & ((1 << width) - 1)
    }
}
