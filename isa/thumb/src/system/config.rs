//! What the system needs to know of a CPU, and the registers that identify it.

use sim_core::model::{Size, Ways};

use crate::timing::Processor;

/// Cycles, as [`sim_core::model::Exceptions`] has them.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub entry: u32,
    pub exit: u32,
    pub tail_chain: u32,
    pub float: u32,
}

const CACHE_LINE: u64 = 32;

#[derive(Clone, Copy)]
pub(super) struct Config {
    /// Armv7-M, or Armv8-M with the Main Extension.
    pub mainline: bool,
    pub v8: bool,
    pub v8_1: bool,
    /// It has the Security Extension, and so runs in Secure state.
    pub secure: bool,
    /// It has the registers of the floating-point or the vector extension.
    pub float: bool,
    pub mve: bool,
    pub pac_bti: bool,
    dsp: bool,
    half_precision: bool,
    /// The CCSIDR of each cache.
    pub data_cache: Option<u32>,
    pub instruction_cache: Option<u32>,
    pub costs: Costs,
    cpuid: u32,
    mvfr: [u32; 3],
}

impl Config {
    pub fn new(processor: &Processor) -> Self {
        let has = |name| processor.features().has(name);
        let only = |name, bits: u32| if has(name) { bits } else { 0 };
        let model = processor.schedule().model();
        let costs = model.exceptions.expect("a microcontroller's model has them");
        let ccsidr = |size: &Size, ways: Ways| {
            let sets = (size.bytes() / CACHE_LINE / u64::from(ways.get())).clamp(1, 1 << 15) as u32;
            0xf000_0001 | (sets - 1) << 13 | (ways.get() - 1) << 3
        };
        let half_conversions = only("fp16", if has("fp64") { 2 << 24 } else { 1 << 24 });
        let mve = only("mve", if has("mve.fp") { 2 << 8 } else { 1 << 8 });
        Self {
            mainline: has("v7"),
            v8: has("v8m.main") || has("v8m") && !has("v7"),
            v8_1: has("v8.1m.main"),
            secure: has("8msecext"),
            float: has("fpregs"),
            mve: has("mve"),
            pac_bti: has("pacbti"),
            dsp: has("dsp"),
            half_precision: has("fullfp16"),
            data_cache: model.l1d.as_ref().map(|it| ccsidr(it.size.get_ref(), it.ways)),
            instruction_cache: model.l1i.as_ref().map(|it| ccsidr(it.size.get_ref(), it.ways)),
            costs: Costs {
                entry: costs.entry.get(),
                exit: costs.exit.get(),
                tail_chain: costs.tail_chain.get(),
                float: costs.float_context.get(),
            },
            cpuid: model.id,
            mvfr: [
                only("fpregs", 1) | only("vfp2sp", 0x1011_0020) | only("fp64", 0x200),
                only("vfp2sp", 0x1000_0011) | half_conversions | only("fullfp16", 1 << 20) | mve,
                only("fp-armv8d16sp", 0x40),
            ],
        }
    }

    /// The bits of APSR that exist.
    pub fn apsr_mask(&self) -> u32 {
        0xf000_0000 | u32::from(self.mainline) << 27 | if self.dsp { 0xf << 16 } else { 0 }
    }

    /// The bits of FPSCR that exist, apart from LTPSIZE.
    pub fn fpscr_mask(&self) -> u32 {
        0xf7c0_009f | u32::from(self.mve) << 27 | u32::from(self.half_precision) << 19
    }

    pub fn ccsidr(&self, csselr: u32) -> u32 {
        if csselr == 0 { self.data_cache } else { self.instruction_cache }.unwrap_or(0)
    }

    /// The identification register at an offset into the System Control Space, if one is there.
    pub fn identification(&self, offset: u32) -> Option<u32> {
        let caches =
            u32::from(self.instruction_cache.is_some()) | u32::from(self.data_cache.is_some()) << 1;
        let security = if self.v8_1 { 0x30 } else { 0x10 };
        Some(match offset {
            0xd00 => self.cpuid,
            // ID_PFR0 and ID_PFR1.
            0xd40 if self.mainline => 0x30 | u32::from(self.v8_1) << 29,
            0xd44 if self.mainline => 0x200 | if self.secure { security } else { 0 },
            // CLIDR and CTR.
            0xd78 if caches != 0 => 0x0900_0000 | u32::from(self.v8) << 21 | caches,
            0xd7c if caches != 0 => 0x8303_c003,
            0xd78 | 0xd7c => 0,
            0xf40..0xf4c => self.mvfr[(offset as usize - 0xf40) / 4],
            _ => return None,
        })
    }
}
