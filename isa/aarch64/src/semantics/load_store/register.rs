//! How the bytes of a load or a store meet a register.

use std::marker::PhantomData;

use bytemuck::Pod;
use num_traits::AsPrimitive;

use crate::cpu::Cpu;
use crate::semantics::Fields;
use crate::semantics::word::Word;

/// A kind of register, and the size that it is transferred in.
pub(super) trait Transferred {
    /// What lies in memory.
    type Value: Pod;

    /// The slot for the register field at bit `low`.
    fn slot(i: Fields<'_>, low: u32, is_load: bool) -> u8;
    fn get(cpu: &Cpu, slot: u8) -> Self::Value;
    fn set(cpu: &mut Cpu, slot: u8, value: Self::Value);
}

/// A general register. `T` is extended to `W` as its signedness says.
pub(super) struct General<T, W = u64>(PhantomData<(T, W)>);

/// A SIMD and floating-point register.
pub(super) struct Vector<T>(PhantomData<T>);

impl<T: Pod + AsPrimitive<u64>, W: Word> Transferred for General<T, W>
where
    u64: AsPrimitive<T>,
{
    type Value = T;

    fn slot(i: Fields<'_>, low: u32, is_load: bool) -> u8 {
        if is_load { i.destination_at(low) } else { i.source_at(low) }
    }

    #[inline(always)]
    fn get(cpu: &Cpu, slot: u8) -> T {
        cpu.x(slot).as_()
    }

    #[inline(always)]
    fn set(cpu: &mut Cpu, slot: u8, value: T) {
        cpu.write(slot, W::truncate(value.as_()));
    }
}

impl<T: Pod> Transferred for Vector<T> {
    type Value = T;

    fn slot(i: Fields<'_>, low: u32, _: bool) -> u8 {
        i.bits(low + 4, low) as u8
    }

    #[inline(always)]
    fn get(cpu: &Cpu, slot: u8) -> T {
        cpu.v(slot)
    }

    #[inline(always)]
    fn set(cpu: &mut Cpu, slot: u8, value: T) {
        cpu.set_v(slot, value);
    }
}

/// Evaluates `$body` with `$name` as the general register of a single load, by the manual's `size`
/// and `opc`.
macro_rules! with_general {
    ($name:ident = $i:expr, $body:expr) => {{
        use $crate::semantics::load_store::register::General;
        use $crate::semantics::with_type;
        let size = $i.bits(31, 30);
        match $i.bits(23, 22) {
            0 | 1 => with_type!($name = size, [General<u8>, General<u16>, General<u32>, General<u64>], $body),
            2 => with_type!($name = size, [General<i8>, General<i16>, General<i32>], $body),
            _ => with_type!($name = size, [General<i8, u32>, General<i16, u32>], $body),
        }
    }};
}
pub(super) use with_general;
