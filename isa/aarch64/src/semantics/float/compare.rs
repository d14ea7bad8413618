//! Comparisons into the condition flags and into masks, and conditional select.

use std::hint::select_unpredictable;

use bytemuck::Pod;
use sim_core::flags::condition::AL;
use sim_core::float::{Float, Vector};

use super::kernel::Kernel;
use super::lanes::{DOUBLE, HALF, SINGLE, ZEROS, arranged, format};
use crate::cpu::{Cpu, Nzcv, Operands};
use crate::semantics::{Action, Family, Fields, family, with_condition, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("FCMP{,E}?rr", |i| compare::<false, false>(i, arranged(i))),
    family("FCMP{,E}?ri", |i| compare::<true, false>(i, with_zero(i))),
    family("FCCMP{,E}?rr", |i| compare::<false, true>(i, arranged(i))),
    family("FCSEL?rrr", select),
    family("F{CMEQ,CMGE,CMGT,ACGE,ACGT}{??,v?f??}", |i| mask(i, arranged(i))),
    family("FCM{EQ,GE,GT,LE,LT}v?i??rz", |i| mask(i, with_zero(i))),
];

fn with_zero(i: Fields<'_>) -> Operands {
    Operands { index: ZEROS, ..arranged(i) }
}

/// `a` says whether quiet NaNs signal. If the condition in `mode` fails, the flags are `imm`.
fn compare<const WITH_ZERO: bool, const CONDITIONAL: bool>(i: Fields<'_>, o: Operands) -> Action {
    #[inline(always)]
    fn usual<F: Float, const WITH_ZERO: bool, const CONDITIONAL: bool>(
        cpu: &mut Cpu,
        o: &Operands,
    ) -> bool {
        let m = if WITH_ZERO { Vector::zero() } else { cpu.floats::<F, 1>(o.m) };
        let Some(order) = cpu.floats(o.n).compare(m, &cpu.fp) else { return false };
        let holds = !CONDITIONAL || cpu.nzcv.holds(o.mode);
        cpu.nzcv = select_unpredictable(
            holds,
            Nzcv::from_order(Some(order)),
            Nzcv::from_bits(o.imm as u8),
        );
        true
    }

    let mode = if CONDITIONAL { i.bits(15, 12) as u8 } else { AL };
    let o = Operands { a: i.bit(4).into(), mode, imm: i.bits(3, 0).into(), ..o };
    match o.shift {
        SINGLE => Action::compute_or(o, usual::<f32, WITH_ZERO, CONDITIONAL>, compare_in_software),
        DOUBLE => Action::compute_or(o, usual::<f64, WITH_ZERO, CONDITIONAL>, compare_in_software),
        _ => Action::compute(o, compare_in_software),
    }
}

fn compare_in_software(cpu: &mut Cpu, o: &Operands) {
    let format = format(o.shift);
    let (n, m) = (cpu.float_lanes(o.n, format).get(0), cpu.float_lanes(o.m, format).beside(0, o));
    cpu.nzcv = if cpu.nzcv.holds(o.mode) {
        Nzcv::from_order(cpu.fp.compare(format, n, m, o.a != 0))
    } else {
        Nzcv::from_bits(o.imm as u8)
    };
}

fn select(i: Fields<'_>) -> Action {
    fn run<T: Pod, const CONDITION: u8>(cpu: &mut Cpu, o: &Operands) {
        cpu.set_v(o.d, cpu.v::<T>(select_unpredictable(cpu.nzcv.holds(CONDITION), o.n, o.m)));
    }
    let o = arranged(i);
    with_type!(
        T = (o.shift - HALF).into(),
        [u16, u32, u64],
        with_condition!(C = i.bits(15, 12), Action::compute(o, run::<T, C>))
    )
}

const EQ: u8 = 0;
const GE: u8 = 1;
const GT: u8 = 2;
const LE: u8 = 3;
const LT: u8 = 4;

/// `mode` is the relation, and `a` says whether it is between magnitudes.
fn mask(i: Fields<'_>, o: Operands) -> Action {
    let mode = match &i.name()[3..5] {
        "EQ" => EQ,
        "GE" => GE,
        "GT" => GT,
        "LE" => LE,
        _ => LT,
    };
    Mask::bind(Operands { mode, a: i.name().starts_with("FAC").into(), ..o })
}

struct Mask;

impl Kernel for Mask {
    #[inline(always)]
    fn host<F: Float, const N: usize>(cpu: &Cpu, o: &Operands) -> Option<Vector<F, N>> {
        let (n, m) =
            (cpu.floats(o.n), if o.index == ZEROS { Vector::zero() } else { cpu.floats(o.m) });
        let (n, m) = if o.a != 0 { (n.abs(), m.abs()) } else { (n, m) };
        match o.mode {
            EQ => n.compare_eq(m, &cpu.fp),
            GE => n.compare_ge(m, &cpu.fp),
            GT => n.compare_gt(m, &cpu.fp),
            LE => m.compare_ge(n, &cpu.fp),
            _ => m.compare_gt(n, &cpu.fp),
        }
    }

    #[inline(never)]
    fn software(cpu: &mut Cpu, o: &Operands) {
        cpu.zip_floats(o, &|env, format, n, m| {
            let (n, m) = if o.a != 0 { (format.abs(n), format.abs(m)) } else { (n, m) };
            let holds = env.compare(format, n, m, o.mode != EQ).is_some_and(|order| match o.mode {
                EQ => order.is_eq(),
                GE => order.is_ge(),
                GT => order.is_gt(),
                LE => order.is_le(),
                _ => order.is_lt(),
            });
            if holds { u64::MAX } else { 0 }
        });
    }
}
