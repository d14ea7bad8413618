//! Moves, loads and stores of FPSCR, VPR and their parts.

use sim_core::float::FZ16;
use sim_core::memory::Access;

use super::addressing::{indexed, with_stack_check};
use crate::cpu::{Operands, SCRATCH};
use crate::features::Features;
use crate::semantics::{Action, Family, Fields, family};
use crate::{Mode, Trap};

pub(super) const FAMILIES: &[Family] = &[
    family("FMSTAT", |_| Action::compute(Operands::NONE, |cpu, _| cpu.nzcv = cpu.extension.nzcv)),
    family("VMRS{,_FPSCR_NZCVQC,_VPR,_P0}", |i| match Part::of(i) {
        Some(part) => part.read(i.r(12)),
        None => Action::nothing(),
    }),
    family("VMSR{,_FPSCR_NZCVQC,_VPR,_P0}", |i| match Part::of(i) {
        Some(part) => part.write(i.r(12)),
        None => Action::nothing(),
    }),
    family("V{LD,ST}R_{FPSCR,VPR,P0}_*", transfer),
    // Only the A and R profiles have these.
    family("VM{RS,SR}_{FPEXC,FPINST,FPINST2,FPSID} VMRS_MVFR?", |_| {
        Action::exception(Trap::Undefined)
    }),
];

const NZCV: u32 = 0xf000_0000;
const QC: u32 = 1 << 27;
const LTPSIZE: u32 = 7 << 16;
/// AHP, DN, FZ, RMode and the cumulative exception flags.
const FLOAT: u32 = 0x07c0_009f;

/// The bits of FPSCR or VPR that an instruction sees, and those that it can change.
#[derive(Clone, Copy)]
struct Part {
    is_vpr: bool,
    readable: u32,
    writable: u32,
}

impl Part {
    /// Without privilege, an access to the whole of VPR does nothing.
    fn of(i: Fields<'_>) -> Option<Self> {
        let has = |part| i.name().contains(part);
        let (is_vpr, wanted) = match () {
            () if has("P0") => (true, 0xffff),
            () if has("VPR") && !i.mode.has(Mode::PRIVILEGED) => return None,
            () if has("VPR") => (true, u32::MAX),
            () if has("NZCVQC") => (false, NZCV | QC),
            () => (false, u32::MAX),
        };
        let (readable, writable) =
            if is_vpr { (u32::MAX, u32::MAX) } else { fpscr_bits(i.features) };
        Some(Self { is_vpr, readable: readable & wanted, writable: writable & wanted })
    }

    fn read(self, d: u8) -> Action {
        let o = Operands { d, imm: self.readable, ..Operands::NONE };
        match self.is_vpr {
            true => Action::compute(o, |cpu, o| cpu.set_r(o.d, cpu.extension.vpr() & o.imm)),
            false => Action::compute(o, |cpu, o| cpu.set_r(o.d, cpu.extension.fpscr() & o.imm)),
        }
    }

    fn write(self, n: u8) -> Action {
        let o = Operands { n, imm: self.writable, ..Operands::NONE };
        match self.is_vpr {
            true => Action::compute(o, |cpu, o| {
                cpu.extension.set_vpr(cpu.extension.vpr() & !o.imm | cpu.r(o.n) & o.imm);
            }),
            false => Action::compute(o, |cpu, o| {
                cpu.extension.set_fpscr(cpu.extension.fpscr() & !o.imm | cpu.r(o.n) & o.imm);
            }),
        }
    }
}

/// The bits of FPSCR that a CPU can read, and write. With loops but no MVE, LTPSIZE is always 4.
fn fpscr_bits(features: &Features) -> (u32, u32) {
    let with = |feature, bits| if features.has(feature) { bits } else { 0 };
    let writable =
        NZCV | with("vfp2sp", FLOAT) | with("fullfp16", FZ16) | with("mve", QC | LTPSIZE);
    (writable | with("lob", LTPSIZE), writable)
}

/// The value passes through the scratch register.
fn transfer(i: Fields<'_>) -> Action {
    let o = indexed(i, i.r(16), 4 * i.bits(6, 0));
    let action = match (Part::of(i), i.bit(20)) {
        (None, _) => Action::compute(o, |cpu, o| cpu.write_back(o)),
        (Some(part), true) => Action::access(o, |cpu, bus, o| {
            bus.check_alignment::<u32>(cpu.indexed_address(o), Access::Read)?;
            let value = bus.read(cpu.indexed_address(o))?;
            cpu.write_back(o);
            cpu.set_r(SCRATCH, value);
            Ok(())
        })
        .then(part.write(SCRATCH)),
        (Some(part), false) => part.read(SCRATCH).then(Action::access(o, |cpu, bus, o| {
            bus.check_alignment::<u32>(cpu.indexed_address(o), Access::Write)?;
            bus.write(cpu.indexed_address(o), cpu.r(SCRATCH)).map(|()| cpu.write_back(o))
        })),
    };
    with_stack_check(i, o, action)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are from the description of FPSCR in the Armv7-M and Armv8-M manuals.
    #[test]
    fn fpscr_has_only_the_fields_of_the_cpus_extensions() {
        let bits = |cpu, without: &[&str]| {
            let mut features = Features::of_llvm_cpu(cpu).unwrap();
            without.iter().for_each(|feature| features.disable(feature).unwrap());
            fpscr_bits(&features)
        };
        assert_eq!(bits("cortex-m4", &[]), (0xf7c0_009f, 0xf7c0_009f));
        assert_eq!(bits("cortex-m55", &[]), (0xffcf_009f, 0xffcf_009f));
        assert_eq!(bits("cortex-m55", &["mve"]), (0xf7cf_009f, 0xf7c8_009f));
        assert_eq!(bits("cortex-m55", &["fp"]), (0xf807_0000, 0xf807_0000));
    }
}
