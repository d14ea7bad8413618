//! Floating-point arithmetic. The frequent operations first try the host's FPU.

use bytemuck::cast;
use sim_core::float::{Environment, Float, Format, Vector as Floats};

use super::elements::{Draft, apart};
use super::lanewise::size;
use super::sources::lined_up;
use crate::cpu::{Cpu, Operands};
use crate::semantics::float::{format, rounding};
use crate::semantics::{Action, Family, Fields, family};

/// A [`Bind`](crate::semantics::Bind) that tries `$host` on each granule of singles or doubles, and
/// else gives each element to `$software`. Both take Za, Zn and Zm.
macro_rules! hosted {
    ($host:expr, $software:expr) => {
        |i| {
            lined_up(i, |o| {
                let o = Operands { count: letter(i), ..o };
                match o.shift {
                    2 => hosted::<f32, 4>(o, $host, $software),
                    3 => hosted::<f64, 2>(o, $host, $software),
                    _ => each_of_floats(o, $software),
                }
            })
        }
    };
}

pub(super) const FAMILIES: &[Family] = &[
    family(
        "FADD_Z{ZZ,PmZ,PmI}_? FADDP_ZPmZZ_?",
        hosted! {
            |[_, n, m], env, _| n.add(m, env),
            |env, f, [_, n, m], _| env.add(f, n, m)
        },
    ),
    family(
        "FSUB{,R}_Z{ZZ,PmZ,PmI}_?",
        hosted! {
            |[_, n, m], env, _| n.sub(m, env),
            |env, f, [_, n, m], _| env.sub(f, n, m)
        },
    ),
    family(
        "FMUL_Z{ZZ,ZZI,PmZ,PmI}_?",
        hosted! {
            |[_, n, m], env, _| n.mul(m, env),
            |env, f, [_, n, m], _| env.mul(f, n, m)
        },
    ),
    family(
        "FDIV{,R}_ZPmZ_?",
        hosted! {
            |[_, n, m], env, _| n.div(m, env),
            |env, f, [_, n, m], _| env.div(f, n, m)
        },
    ),
    family(
        "FABD_ZPmZ_?",
        hosted! {
            |[_, n, m], env, _| Some(n.sub(m, env)?.abs()),
            |env, f, [_, n, m], _| f.abs(env.sub(f, n, m))
        },
    ),
    family(
        "FMAX{,P}_ZPm{Z,ZZ,I}_?",
        hosted! {
            |[_, n, m], env, _| n.max(m, env),
            |env, f, [_, n, m], _| env.max(f, n, m)
        },
    ),
    family(
        "FMIN{,P}_ZPm{Z,ZZ,I}_?",
        hosted! {
            |[_, n, m], env, _| n.min(m, env),
            |env, f, [_, n, m], _| env.min(f, n, m)
        },
    ),
    family(
        "FMAXNM{,P}_ZPm{Z,ZZ,I}_?",
        hosted! {
            |[_, n, m], env, _| n.max(m, env),
            |env, f, [_, n, m], _| env.max_num(f, n, m)
        },
    ),
    family(
        "FMINNM{,P}_ZPm{Z,ZZ,I}_?",
        hosted! {
            |[_, n, m], env, _| n.min(m, env),
            |env, f, [_, n, m], _| env.min_num(f, n, m)
        },
    ),
    family(
        "FM{LA,AD}_Z{PmZZ,ZZI}_?",
        hosted! {
            |[a, n, m], env, _| a.mul_add(n, m, env),
            |env, f, [a, n, m], _| env.mul_add(f, a, n, m)
        },
    ),
    family(
        "FM{LS,SB}_Z{PmZZ,ZZI}_?",
        hosted! {
            |[a, n, m], env, _| a.mul_add(-n, m, env),
            |env, f, [a, n, m], _| env.mul_add(f, a, f.neg(n), m)
        },
    ),
    family(
        "FNM{LA,AD}_ZPmZZ_?",
        hosted! {
            |[a, n, m], env, _| (-a).mul_add(-n, m, env),
            |env, f, [a, n, m], _| env.mul_add(f, f.neg(a), f.neg(n), m)
        },
    ),
    family(
        "FNM{LS,SB}_ZPmZZ_?",
        hosted! {
            |[a, n, m], env, _| (-a).mul_add(n, m, env),
            |env, f, [a, n, m], _| env.mul_add(f, f.neg(a), n, m)
        },
    ),
    family(
        "FABS_ZPmZ_?",
        hosted! {
            |[.., m], _, _| Some(m.abs()),
            |_, f, [.., m], _| f.abs(m)
        },
    ),
    family(
        "FNEG_ZPmZ_?",
        hosted! {
            |[.., m], _, _| Some(-m),
            |_, f, [.., m], _| f.neg(m)
        },
    ),
    family(
        "FSQRT_ZPmZ_?",
        hosted! {
            |[.., m], env, _| m.sqrt(env),
            |env, f, [.., m], _| env.sqrt(f, m)
        },
    ),
    family(
        "FRINT{A,I,M,N,P,X,Z}_ZPmZ_?",
        hosted! {
            |[.., m], env, o| m.round_int(rounding(o.count, env), o.count == b'X', env),
            |env, f, [.., m], o| env.round_int(f, m, rounding(o.count, env), o.count == b'X')
        },
    ),
    family("FMULX_ZPmZ_?", |i| software(i, |env, f, [_, n, m], _| env.mul_extended(f, n, m))),
    family("FRECPS_ZZZ_?", |i| software(i, |env, f, [_, n, m], _| env.recip_step_fused(f, n, m))),
    family("FRSQRTS_ZZZ_?", |i| software(i, |env, f, [_, n, m], _| env.rsqrt_step_fused(f, n, m))),
    family("FRECPE_ZZ_?", |i| software(i, |env, f, [.., m], _| env.recip_estimate(f, m))),
    family("FRSQRTE_ZZ_?", |i| software(i, |env, f, [.., m], _| env.rsqrt_estimate(f, m))),
    family("FRECPX_ZPmZ_?", |i| software(i, |env, f, [.., m], _| env.recip_exponent(f, m))),
];

/// The mnemonic's last letter, which can name a rounding.
fn letter(i: Fields<'_>) -> u8 {
    i.mnemonic().bytes().last().unwrap_or_default()
}

/// As [`each`](super::elements::each), with the floating-point environment.
pub(super) fn each_float(
    o: Operands,
    element: impl Fn(&Cpu, &mut Environment, &Operands, usize) -> u64 + Copy,
) -> Action {
    apart(o, move |cpu, o| cpu.set_elements(o, &|cpu, env, index| element(cpu, env, o, index)))
}

pub(super) fn each_of_floats(
    o: Operands,
    operation: impl Fn(&mut Environment, Format, [u64; 3], &Operands) -> u64 + Copy,
) -> Action {
    each_float(o, move |cpu, env, o, index| {
        operation(env, format(o.shift), cpu.sources(o, index), o)
    })
}

/// Binds an operation that always runs in software.
pub(super) fn software(
    i: Fields<'_>,
    operation: impl Fn(&mut Environment, Format, [u64; 3], &Operands) -> u64 + Copy,
) -> Action {
    lined_up(i, |o| each_of_floats(o, operation))
}

impl Cpu {
    #[inline(always)]
    pub(super) fn granule_of<F: Float, const N: usize>(
        &self,
        slot: u8,
        granule: usize,
    ) -> Floats<F, N> {
        Floats::from_bytes(&cast::<_, [u8; 16]>(self.z(slot, granule)))
    }
}

/// The host declines whenever a flag might change, so it does no harm on inactive lanes.
pub(super) fn hosted<F: Float, const N: usize>(
    o: Operands,
    host: impl Fn([Floats<F, N>; 3], &Environment, &Operands) -> Option<Floats<F, N>> + Copy,
    software: impl Fn(&mut Environment, Format, [u64; 3], &Operands) -> u64 + Copy,
) -> Action {
    #[inline(never)]
    fn decline(
        cpu: &mut Cpu,
        o: &Operands,
        granule: usize,
        software: impl Fn(&mut Environment, Format, [u64; 3], &Operands) -> u64,
    ) {
        granule_in_software(cpu, o, granule, &software);
    }
    Action::compute_simd(
        o,
        #[inline(always)]
        move |cpu: &mut Cpu, o: &Operands| {
            for g in 0..cpu.granules() {
                let sources =
                    [cpu.granule_of(o.a, g), cpu.granule_of(o.n, g), cpu.granule_of(o.m, g)];
                match host(sources, &cpu.fp, o) {
                    Some(result) => cpu.merge(o, g, size::<F>(), cast(result.to_bytes())),
                    None => decline(cpu, o, g, software),
                }
            }
        },
    )
}

type Erased<'a> = &'a dyn Fn(&mut Environment, Format, [u64; 3], &Operands) -> u64;

#[inline(never)]
fn granule_in_software(cpu: &mut Cpu, o: &Operands, granule: usize, operation: Erased<'_>) {
    let (mut draft, count) = (Draft::new(), 16 >> o.shift);
    for index in granule * count..(granule + 1) * count {
        if cpu.holds(o.mode, o.shift, index) {
            let sources = cpu.sources(o, index);
            draft.set(o.shift, index, operation(&mut cpu.fp, format(o.shift), sources, o));
        }
    }
    cpu.merge(o, granule, o.shift, draft.granule(granule));
}
