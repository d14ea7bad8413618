//! Counting and reversing bits.

use sim_core::lanes::{count_leading_sign_bits, count_leading_zeros};

use crate::cpu::{Cpu, Operands};
use crate::semantics::word::Word;
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("CLZ{W,X}r", |i| with_type!(W = i.sf(), [u32, u64], unary(i, count_leading_zeros::<W>))),
    family("CLS{W,X}r", |i| {
        with_type!(W = i.sf(), [u32, u64], unary(i, count_leading_sign_bits::<W>))
    }),
    family("RBIT{W,X}r", |i| with_type!(W = i.sf(), [u32, u64], unary(i, W::reverse_bits))),
    family("REV{W,X}r", |i| with_type!(W = i.sf(), [u32, u64], unary(i, W::swap_bytes))),
    family("REV16{W,X}r", |i| {
        with_type!(W = i.sf(), [u32, u64], unary(i, swap_neighbouring_bytes::<W>))
    }),
    family("REV32Xr", |i| unary(i, |value: u64| value.swap_bytes().rotate_right(32))),
];

fn unary<W: Word>(i: Fields<'_>, operation: impl Fn(W) -> W + Copy) -> Action {
    Action::compute(i.registers(), move |cpu: &mut Cpu, o: &Operands| {
        cpu.write(o.d, operation(cpu.read(o.n)))
    })
}

fn swap_neighbouring_bytes<W: Word>(value: W) -> W {
    let low_bytes = W::truncate(0x00ff_00ff_00ff_00ff);
    (value & low_bytes) << 8 | value >> 8 & low_bytes
}
