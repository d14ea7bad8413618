//! Makes semantics out of an operation on one lane, or on one granule.

use sim_core::lanes::{Lane, Vector};

use crate::cpu::{Cpu, Operands, SCRATCH};
use crate::semantics::Semantics;

/// The bits of a granule's predicate that count for lanes of a `size`.
#[inline(always)]
pub(super) const fn leading_bits(size: u8) -> u16 {
    [0xffff, 0x5555, 0x1111, 0x0101][size as usize % 4]
}

/// The manual's `size` of a lane type.
pub(super) const fn size<T>() -> u8 {
    size_of::<T>().ilog2() as u8
}

/// A bit for each byte of the lanes whose leading bits are `active`.
#[inline(always)]
pub(super) fn whole_lanes(active: u16, size: u8) -> u16 {
    active * [1, 3, 0xf, 0xff][usize::from(size % 4)]
}

impl Cpu {
    /// The leading bits of the lanes of a granule that the governing predicate makes active.
    #[inline(always)]
    pub(super) fn active(&self, o: &Operands, granule: usize, size: u8) -> u16 {
        self.p(o.mode)[granule % crate::cpu::GRANULES] & leading_bits(size)
    }

    /// A mask of those lanes.
    #[inline(always)]
    pub(super) fn mask(&self, o: &Operands, granule: usize, size: u8) -> Vector {
        Vector::from_byte_bits(whole_lanes(self.active(o, granule, size), size))
    }

    /// Writes the active lanes of a granule of Zd, and keeps the others.
    #[inline(always)]
    pub(super) fn merge(&mut self, o: &Operands, granule: usize, size: u8, mut result: Vector) {
        if self.active(o, granule, size) != leading_bits(size) {
            result = self.mask(o, granule, size).select(result, self.z(o.d, granule));
        }
        self.set_z(o.d, granule, result);
    }

    /// Writes each granule of Zd, where each may be made of any granule of any register.
    #[inline(always)]
    pub(super) fn set_granules(&mut self, o: &Operands, granule: impl Fn(&Self, usize) -> Vector) {
        for g in 0..self.granules() {
            self.set_z(SCRATCH[2], g, granule(self, g));
        }
        for g in 0..self.granules() {
            self.set_z(o.d, g, self.z(SCRATCH[2], g));
        }
    }

    /// Writes a scalar to Vd, and clears the rest of Zd.
    pub(super) fn set_scalar(&mut self, o: &Operands, value: u64) {
        self.set_v(o.d, value);
        self.clear_upper(o.d);
    }
}

/// `operation` takes a granule each of Za, Zn and Zm. No predicate governs it.
pub(super) fn whole(operation: impl Fn(Vector, Vector, Vector) -> Vector + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        for g in 0..cpu.granules() {
            cpu.set_z(o.d, g, operation(cpu.z(o.a, g), cpu.z(o.n, g), cpu.z(o.m, g)));
        }
    }
}

/// `operation` takes a lane of Zm.
pub(super) fn unary<T: Lane>(operation: impl Fn(T) -> T + Copy) -> impl Semantics {
    ternary(move |_, _, m| operation(m))
}

/// `operation` takes a lane each of Zn and Zm.
pub(super) fn binary<T: Lane>(operation: impl Fn(T, T) -> T + Copy) -> impl Semantics {
    ternary(
        #[inline(always)]
        move |_, n, m| operation(n, m),
    )
}

/// As [`binary`], for an operation that says whether it clamped. SVE has no flag for that.
pub(super) fn saturating<T: Lane>(operation: impl Fn(T, T) -> (T, bool) + Copy) -> impl Semantics {
    ternary(
        #[inline(always)]
        move |_, n, m| operation(n, m).0,
    )
}

/// `operation` takes a lane each of Za, Zn and Zm.
pub(super) fn ternary<T: Lane>(operation: impl Fn(T, T, T) -> T + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        for g in 0..cpu.granules() {
            let (a, n, m) = (cpu.z(o.a, g), cpu.z(o.n, g), cpu.z(o.m, g));
            let result = Vector::from_fn(
                #[inline(always)]
                |i| operation(a.lane(i), n.lane(i), m.lane(i)),
            );
            cpu.merge(o, g, size::<T>(), result);
        }
    }
}

/// `operation` takes a lane each of Zd and Zm, and `imm`. A host shifts fastest by one amount.
pub(super) fn by_immediate<T: Lane>(operation: impl Fn(T, T, T) -> T + Copy) -> impl Semantics {
    #[inline(always)]
    move |cpu: &mut Cpu, o: &Operands| {
        for g in 0..cpu.granules() {
            let result =
                cpu.z(o.d, g).combine(cpu.z(o.m, g), |d, m| operation(d, m, T::truncate(o.imm)));
            cpu.merge(o, g, size::<T>(), result);
        }
    }
}
