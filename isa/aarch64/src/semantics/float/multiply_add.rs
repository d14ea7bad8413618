//! Fused multiply-add: the scalar forms with three sources, and FMLA and FMLS.

use sim_core::exec::Frequent;
use sim_core::float::{Float, Vector};

use super::kernel::{Kernel, usual};
use super::lanes::{arranged, by_element, format};
use crate::cpu::{Cpu, Operands};
use crate::semantics::{Family, family};

pub(super) const FAMILIES: &[Family] = &[
    family("FMADD?rrr", |i| Fused::<0>::bind_scalar(arranged(i))),
    family("FMSUB?rrr", |i| Fused::<NEGATE_PRODUCT>::bind_scalar(arranged(i))),
    family("FNMSUB?rrr", |i| Fused::<NEGATE_ADDEND>::bind_scalar(arranged(i))),
    family("FNMADD?rrr", |i| Fused::<{ NEGATE_ADDEND | NEGATE_PRODUCT }>::bind_scalar(arranged(i))),
    family("FMLAv?f??", |i| Fused::<0>::bind(accumulating(arranged(i)))),
    family("FMLSv?f??", |i| Fused::<NEGATE_PRODUCT>::bind(accumulating(arranged(i)))),
    family("FMLAv?i??_indexed", |i| Fused::<0, true>::bind(accumulating(by_element(i)))),
    family("FMLSv?i??_indexed", |i| {
        Fused::<NEGATE_PRODUCT, true>::bind(accumulating(by_element(i)))
    }),
];

pub(in crate::semantics) fn frequent() -> impl Frequent<Cpu> {
    ().compute_or(usual::<Fused<0>, f32, 4>, Fused::<0>::software)
        .compute_or(usual::<Fused<0, true>, f32, 4>, Fused::<0, true>::software)
}

const NEGATE_PRODUCT: u8 = 1;
const NEGATE_ADDEND: u8 = 2;

fn accumulating(o: Operands) -> Operands {
    Operands { a: o.d, ..o }
}

/// `Va + Vn × Vm`. A negation applies to an operand, and so changes the sign of a NaN.
struct Fused<const NEGATE: u8, const BY_ELEMENT: bool = false>;

impl<const NEGATE: u8, const BY_ELEMENT: bool> Kernel for Fused<NEGATE, BY_ELEMENT> {
    #[inline(always)]
    fn host<F: Float, const N: usize>(cpu: &Cpu, o: &Operands) -> Option<Vector<F, N>> {
        let (a, n) = (cpu.floats(o.a), cpu.floats(o.n));
        let a = if NEGATE & NEGATE_ADDEND != 0 { -a } else { a };
        let n = if NEGATE & NEGATE_PRODUCT != 0 { -n } else { n };
        a.mul_add(n, cpu.multiplier(o, BY_ELEMENT), &cpu.fp)
    }

    fn software(cpu: &mut Cpu, o: &Operands) {
        fused(cpu, o, NEGATE);
    }
}

#[inline(never)]
fn fused(cpu: &mut Cpu, o: &Operands, negate: u8) {
    let format = format(o.shift);
    let [a, n, m] = [o.a, o.n, o.m].map(|register| cpu.float_lanes(register, format));
    let signed = |value, which| if negate & which != 0 { format.neg(value) } else { value };
    cpu.set_float_lanes(o, &|env, lane| {
        let (a, n) = (signed(a.get(lane), NEGATE_ADDEND), signed(n.get(lane), NEGATE_PRODUCT));
        env.mul_add(format, a, n, m.beside(lane, o))
    });
}
