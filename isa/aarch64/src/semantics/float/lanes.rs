//! The arrangement of an instruction's lanes, and software loops over any arrangement.
//!
//! Throughout this folder, `shift` holds a precision, `count` the number of lanes, and `index`
//! says what stands for Vm: one of its elements, [`EACH_LANE`] or [`ZEROS`].

use sim_core::float::{Environment, Format};

use crate::cpu::{Cpu, Operands};
use crate::decode::RegisterFile;
use crate::semantics::Fields;

pub(super) const BFLOAT16: u8 = 0;
pub(super) const HALF: u8 = 1;
pub(super) const SINGLE: u8 = 2;
pub(super) const DOUBLE: u8 = 3;

/// Each lane meets the same lane of Vm.
pub(super) const EACH_LANE: u8 = u8::MAX;
/// There is no Vm, and each lane meets zero.
pub(super) const ZEROS: u8 = u8::MAX - 1;

pub type Binary<'a> = &'a dyn Fn(&mut Environment, Format, u64, u64) -> u64;

/// Apart from BFloat16, a precision is the manual's `size`.
pub fn format(precision: u8) -> Format {
    match precision {
        BFLOAT16 => Format::BFLOAT16,
        HALF => Format::HALF,
        SINGLE => Format::SINGLE,
        _ => Format::DOUBLE,
    }
}

fn precision(bits: u32) -> u8 {
    (bits / 8).ilog2() as u8
}

/// The precisions of the SIMD and floating-point registers, taken as scalars, in operand order.
pub(super) fn scalar_precisions(i: Fields<'_>) -> impl Iterator<Item = u8> {
    let classes = i.instruction.opcode.operands().iter().filter_map(|operand| operand.class());
    classes
        .filter(|class| class.file() != RegisterFile::General)
        .map(|class| precision(class.bits()))
}

/// The registers and the arrangement, which LLVM's name spells out for a vector, as in `v4f32`.
pub(super) fn arranged(i: Fields<'_>) -> Operands {
    let (count, shift) = match i.name().split_once('v') {
        Some((_, lanes)) => {
            let number = |digits: &str| digits.parse::<u8>().expect("the name has an arrangement");
            (number(&lanes[..1]), precision(number(&lanes[2..4]).into()))
        }
        None => (1, scalar_precisions(i).next().expect("there is a floating-point register")),
    };
    Operands { count, shift, index: EACH_LANE, ..i.registers() }
}

/// As [`arranged`], for a "by element" form.
pub(super) fn by_element(i: Fields<'_>) -> Operands {
    Operands { index: i.immediate(0) as u8, ..arranged(i) }
}

/// A register's value, as lanes of a size that is known only at run time.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    bits: u128,
    size: u32,
}

impl Lanes {
    pub fn get(self, index: u8) -> u64 {
        (self.bits >> (self.size * u32::from(index))) as u64 & u64::MAX >> (64 - self.size)
    }

    /// The lane of Vm that `index` puts beside `lane`.
    pub fn beside(self, lane: u8, o: &Operands) -> u64 {
        match o.index {
            EACH_LANE => self.get(lane),
            ZEROS => 0,
            element => self.get(element),
        }
    }
}

/// Packs the low bits of `count` values, which `lane` gives by index.
pub(super) fn pack(format: Format, count: u8, mut lane: impl FnMut(u8) -> u64) -> u128 {
    let size = format.bits();
    (0..count).fold(0, |bits, index| {
        bits | u128::from(lane(index) & u64::MAX >> (64 - size)) << (size * u32::from(index))
    })
}

impl Cpu {
    pub(super) fn float_lanes(&self, register: u8, format: Format) -> Lanes {
        Lanes { bits: self.v(register), size: format.bits() }
    }

    /// Writes Vd with what `lane` gives for each index.
    #[inline(never)]
    pub(super) fn set_float_lanes(
        &mut self,
        o: &Operands,
        lane: &dyn Fn(&mut Environment, u8) -> u64,
    ) {
        let result = pack(format(o.shift), o.count, |index| lane(&mut self.fp, index));
        self.set_v(o.d, result);
    }

    /// Writes Vd with `operation` of each lane of Vn.
    #[inline(never)]
    pub(super) fn map_floats(
        &mut self,
        o: &Operands,
        operation: impl Fn(&mut Environment, Format, u64) -> u64,
    ) {
        let format = format(o.shift);
        let n = self.float_lanes(o.n, format);
        self.set_float_lanes(o, &|env, lane| operation(env, format, n.get(lane)));
    }

    /// Writes Vd with `operation` of each lane of Vn and the lane of Vm beside it.
    #[inline(never)]
    pub(super) fn zip_floats(&mut self, o: &Operands, operation: Binary<'_>) {
        let format = format(o.shift);
        let (n, m) = (self.float_lanes(o.n, format), self.float_lanes(o.m, format));
        self.set_float_lanes(o, &|env, lane| {
            operation(env, format, n.get(lane), m.beside(lane, o))
        });
    }
}
