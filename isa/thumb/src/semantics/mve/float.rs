//! Floating-point lanes, which obey the standard modes whatever FPSCR says.

use bytemuck::{bytes_of, cast};
use sim_core::exec::Frequent;
use sim_core::float::{self, Environment, Format, Rounding, through_singles};
use sim_core::lanes::{Lane, Vector};

use super::compare::{Relation, comparing, relation};
use super::lanewise::{Semantics, exchanged, odd_lanes, unary};
use super::predication::first_bytes;
use super::reduce::into_register;
use super::{by_lane, operands, width};
use crate::cpu::{Cpu, Operands, Q_SCRATCH};
use crate::semantics::float::kernel::{
    self, Add, Distance, Extremum, Fused, Integral, Kernel, Mul, Sub, fixed, format, kernel,
    rounding_mode,
};
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("MVE_VABSf*", by_lane!(T: [u16, u32], compute, unary::<T>(|m| m & T::MAX >> 1))),
    family("MVE_VNEGf*", by_lane!(T: [u16, u32], compute, unary::<T>(|m| m ^ !(T::MAX >> 1)))),
    family("MVE_VADD{,_qr_}f*", |i| arithmetic::<Add>(operands(i))),
    family("MVE_VSUB{,_qr_}f*", |i| arithmetic::<Sub>(operands(i))),
    family("MVE_VABDf*", |i| arithmetic::<Distance>(operands(i))),
    family("MVE_VMUL{,_qr_}f*", |i| arithmetic::<Mul<false>>(operands(i))),
    family("MVE_VFMA{,_qr_}f*", |i| arithmetic::<Fused<false, false>>(operands(i))),
    family("MVE_VFMSf*", |i| arithmetic::<Fused<false, true>>(operands(i))),
    family("MVE_VFMA_qr_Sf*", |i| arithmetic::<AddingScalar>(operands(i))),
    family("MVE_VMAXNMf*", |i| arithmetic::<Extremum<true>>(operands(i))),
    family("MVE_VMINNMf*", |i| arithmetic::<Extremum<false>>(operands(i))),
    family("MVE_VMAXNMAf*", of_magnitudes::<Extremum<true>>),
    family("MVE_VMINNMAf*", of_magnitudes::<Extremum<false>>),
    family("MVE_V{MAX,MIN}NM{,A}Vf*", |i| {
        let o = Operands { mode: i.bit(7).into(), index: i.bit(17).into(), ..into_register(i) };
        with_type!(T = is_single(&o).into(), [u16, u32], Action::compute(o, extremum::<T>))
    }),
    family("MVE_VCADDf*", |i| complex::<Add>(i, 1 + 2 * i.bits(24, 24), false)),
    family("MVE_VCMULf*", |i| complex::<Mul<false>>(i, i.bits(12, 12) << 1 | i.bits(0, 0), true)),
    family("MVE_VCMLAf*", |i| complex::<Fused<false, false>>(i, i.bits(24, 23), true)),
    family("MVE_VCMPf* MVE_VPTv?f*", |i| match relation(i) {
        Relation::Equal => bind::<Compare<false, true>>(comparing(i), Cpu::set_comparison),
        Relation::AtLeast => bind::<Compare<true, true>>(comparing(i), Cpu::set_comparison),
        Relation::Above => bind::<Compare<true, false>>(comparing(i), Cpu::set_comparison),
    }),
    family("MVE_VRINT*", |i| {
        lanes::<Integral>(Operands { index: i.name().ends_with('X').into(), ..with_rounding(i) })
    }),
    family("MVE_VCVT{s,u}??f??{a,m,n,p,z,_fix}", |i| lanes::<ToFixed>(fixed_point(i))),
    family("MVE_VCVTf??{s,u}??{n,_fix}", |i| lanes::<FromFixed>(fixed_point(i))),
    family("MVE_VCVTf16f32?h", |i| {
        // The source lane's predicate decides on flags.
        Action::compute(
            Operands { extra: first_bytes(32).into(), ..width::halves(i, 16) },
            |cpu, o| {
                let result = each_lane::<u32>(cpu, o, &|env, [d, _, m]| {
                    let half = env.convert(Format::SINGLE, Format::HALF, m, Rounding::TiesToEven);
                    d & !(0xffff << o.shift) | half << o.shift
                });
                cpu.set_active(o, result);
            },
        )
    }),
    family("MVE_VCVTf32f16?h", |i| {
        Action::compute(width::halves(i, 16), |cpu, o| {
            let result = each_lane::<u32>(cpu, o, &|env, [_, _, m]| {
                env.convert(
                    Format::HALF,
                    Format::SINGLE,
                    m >> o.shift & 0xffff,
                    Rounding::TiesToEven,
                )
            });
            cpu.set_active(o, result);
        })
    }),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    type Fma = Fused<false, false>;
    ().compute_or(on_host::<Fma>(Cpu::set_active), software::<Fma>(Cpu::set_active))
}

/// Where a first step leaves the sources that it has arranged for the second.
const LEFT: u8 = Q_SCRATCH[2];
const RIGHT: u8 = Q_SCRATCH[3];

fn is_single(o: &Operands) -> bool {
    o.count == 32
}

/// The last letter of the name gives the rounding.
fn with_rounding(i: Fields<'_>) -> Operands {
    let letter = match i.name().chars().last() {
        Some('X') => 'N',
        Some('x') | None => 'Z',
        Some(letter) => letter.to_ascii_uppercase(),
    };
    Operands { mode: rounding_mode(letter), ..operands(i) }
}

fn fixed_point(i: Fields<'_>) -> Operands {
    let shift = if i.name().ends_with("_fix") { 64 - i.bits(21, 16) as u8 } else { 0 };
    Operands { shift, index: i.name().contains('s').into(), ..with_rounding(i) }
}

fn lanes<K: Kernel>(o: Operands) -> Action {
    bind::<K>(o, Cpu::set_active)
}

/// As [`lanes`], for a kernel from numbers to a number, whose halves can try the host too.
fn arithmetic<K: Kernel>(o: Operands) -> Action {
    #[inline(always)]
    fn usual<K: Kernel>(cpu: &mut Cpu, o: &Operands) -> bool {
        let sources = [cpu.q(o.d), cpu.q(o.n), cpu.second::<u16>(o)];
        let result = through_singles(
            sources,
            &cpu.extension.fp.standard(),
            #[inline(always)]
            |sources, env| K::host(sources, env, o),
        );
        let Some(result) = result else { return false };
        cpu.set_active(o, result);
        true
    }

    if is_single(&o) {
        return lanes::<K>(o);
    }
    Action::compute_or(o, usual::<K>, |cpu, o| in_software(cpu, o, K::software, &Cpu::set_active))
}

fn bind<K: Kernel>(o: Operands, finish: impl Fn(&mut Cpu, &Operands, Vector) + Copy) -> Action {
    if !is_single(&o) {
        return Action::compute(o, software::<K>(finish));
    }
    Action::compute_or(o, on_host::<K>(finish), software::<K>(finish))
}

/// The host gives a result only if no lane raises a new flag, and so need not know which are active.
fn on_host<K: Kernel>(
    finish: impl Fn(&mut Cpu, &Operands, Vector) + Copy,
) -> impl Fn(&mut Cpu, &Operands) -> bool + Copy {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        let floats = |vector: Vector| float::Vector::<f32, 4>::from_bytes(bytes_of(&vector));
        let sources = [floats(cpu.q(o.d)), floats(cpu.q(o.n)), floats(cpu.second::<u32>(o))];
        let Some(result) = K::host(sources, &cpu.extension.fp.standard(), o) else {
            return false;
        };
        finish(cpu, o, cast(result.to_bytes()));
        true
    }
}

fn software<K: Kernel>(finish: impl Fn(&mut Cpu, &Operands, Vector) + Copy) -> impl Semantics {
    move |cpu: &mut Cpu, o: &Operands| {
        in_software(cpu, o, K::software, &|cpu, o, result| finish(cpu, o, result))
    }
}

#[inline(never)]
fn in_software(
    cpu: &mut Cpu,
    o: &Operands,
    operation: fn([u64; 3], &mut Environment, Format, &Operands) -> u64,
    finish: &dyn Fn(&mut Cpu, &Operands, Vector),
) {
    let lane = |env: &mut Environment, sources| operation(sources, env, format(o.count), o);
    let result = with_type!(T = is_single(o).into(), [u16, u32], each_lane::<T>(cpu, o, &lane));
    finish(cpu, o, result);
}

/// Applies `operation` to the lanes of Qd, Qn, and Qm or Rm, and keeps the active ones' flags.
#[inline(never)]
fn each_lane<T: Lane>(
    cpu: &mut Cpu,
    o: &Operands,
    operation: &dyn Fn(&mut Environment, [u64; 3]) -> u64,
) -> Vector {
    let (sources, active) = ([cpu.q(o.d), cpu.q(o.n), cpu.second::<T>(o)], cpu.active_bytes());
    Vector::from_fn::<T>(|lane| {
        let bytes = ((1 << size_of::<T>()) - 1) << (lane * size_of::<T>());
        if active & bytes == 0 {
            return T::zero();
        }
        let mut env = cpu.extension.fp.standard();
        let result = operation(&mut env, sources.map(|source| source.lane::<T>(lane).cast()));
        if active & bytes & o.extra as u16 != 0 {
            cpu.extension.fp.set_flags(env.flags());
        }
        result.cast()
    })
}

/// `K` of the magnitudes of Qd and Qm.
fn of_magnitudes<K: Kernel>(i: Fields<'_>) -> Action {
    let o = operands(i);
    let imm = if is_single(&o) { 0x7fff_ffff } else { 0x7fff_7fff };
    let arrange = Action::compute(Operands { imm, ..o }, |cpu, o| {
        cpu.extension.set(LEFT, cpu.q(o.d) & Vector::splat(o.imm));
        cpu.extension.set(RIGHT, cpu.q(o.m) & Vector::splat(o.imm));
    });
    arrange.then(arithmetic::<K>(Operands { n: LEFT, m: RIGHT, ..o }))
}

/// `K` of Qn, and of Qm rotated by `turns` quarters. A product takes only the real parts of Qn,
/// or for an odd number of turns the imaginary ones.
fn complex<K: Kernel>(i: Fields<'_>, turns: u32, is_product: bool) -> Action {
    #[inline(always)]
    fn arrange<T: Lane>(cpu: &mut Cpu, o: &Operands) {
        let (n, m, odd) = (cpu.q(o.n), cpu.q(o.m), odd_lanes::<T>());
        let (kept, m) = if o.imm.is_multiple_of(2) { (!odd, m) } else { (odd, exchanged::<T>(m)) };
        let negated = match o.imm {
            0 => Vector::ZERO,
            1 => !odd,
            2 => !Vector::ZERO,
            _ => odd,
        };
        cpu.extension.set(LEFT, kept.select(n, exchanged::<T>(n)));
        cpu.extension.set(RIGHT, m ^ negated & Vector::splat(T::one() << (T::BITS - 1)));
    }

    let o = Operands { imm: turns, ..operands(i) };
    with_type!(T = is_single(&o).into(), [u16, u32], Action::compute(o, arrange::<T>))
        .then(arithmetic::<K>(Operands { n: if is_product { LEFT } else { o.n }, m: RIGHT, ..o }))
}

/// Folds Qm into Rda. `mode` asks for the minimum, and `index` for values instead of magnitudes.
#[inline(never)]
fn extremum<T: Lane>(cpu: &mut Cpu, o: &Operands) {
    let (format, mut env) = (format(o.count), cpu.extension.fp.standard());
    let (m, active) = (cpu.q(o.m), cpu.take_active_bytes());
    let choose = if o.mode == 0 { Environment::max_num } else { Environment::min_num };
    let mut best: u64 = cpu.r(o.d).cast::<T>().cast();
    for lane in (0..T::COUNT).filter(|lane| active >> (lane * size_of::<T>()) & 1 != 0) {
        let value = m.lane::<T>(lane).cast();
        let value = if o.index == 0 { format.abs(value) } else { value };
        // Choosing between a value and itself makes a NaN quiet, so that it loses to a number.
        let [a, b] = [best, value].map(|it| choose(&mut env, format, it, it));
        best = choose(&mut env, format, a, b);
    }
    cpu.extension.fp.set_flags(env.flags());
    cpu.set_r(o.d, best as u32);
}

kernel! {
    /// `n × d + m`.
    AddingScalar, |[d, n, m], env, format, _| m.mul_add(n, d, env), env.mul_add(format, m, n, d)
}

kernel! {
    /// A mask of the lanes in which `n` is above `m` or equal to it, as chosen. Any NaN signals.
    Compare<ABOVE, EQUAL>, |[_, n, m], env, format, _|
    match (ABOVE, EQUAL) {
        (false, _) => n.compare_eq(m, env),
        (true, true) => n.compare_ge(m, env),
        (true, false) => n.compare_gt(m, env),
    },
    {
        let order = env.compare(format, n, m, true);
        u64::mask(order.is_some_and(|it| ABOVE && it.is_gt() || EQUAL && it.is_eq()))
    }
}

kernel! {
    /// `FPToFixed`, to a type as wide as the lane.
    ToFixed, |[_, _, m], env, format, o|
    m.to_fixed(fixed(32, o), kernel::rounding(o, env), env),
    env.float_to_fixed(format, fixed(o.count, o), m, kernel::rounding(o, env))
}

kernel! {
    /// `FixedToFP`, from a type as wide as the lane.
    FromFixed, |[_, _, m], env, format, o|
    {
        let words: Vector = cast(m.to_bytes());
        float::Vector::from_fixed(fixed(32, o), |lane| words.lane::<u32>(lane).into(), env)
    },
    env.fixed_to_float(fixed(o.count, o), format, m)
}
