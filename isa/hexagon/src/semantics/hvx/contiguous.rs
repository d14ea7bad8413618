//! Loads and stores of whole vectors.
//!
//! `:nt` is a hint to the caches. `.cur`, `.tmp` and `.new` are the planner's business.

use sim_core::exec::{Accessor, Bus};

use super::{GATHERED, NO_BITS};
use crate::cpu::{Cpu, Hvx, Operands, VECTOR_BYTES, VTMP};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[family("V6_vL32*", load), family("V6_vS32*", store)];

/// One form serves every addressing mode. The address is `x` plus the high bits of `imm`, without
/// the low bits that `imm` has set. Then `e` becomes the sum of `x`, `t` and `extra`.
///
/// `base` is the number of the operand that has the address, which the offset or the step follows.
fn addressing(i: Fields<'_>, base: usize) -> Operands {
    let o = Operands { x: i.slot(base), ..i.guard() };
    let ignored = if i.has("32Ub") { 0 } else { WITHIN_VECTOR };
    if i.name().ends_with("_ai") {
        return Operands { imm: distance(i) | ignored, ..o };
    }
    let o = Operands { e: i.slot(i.has("vL32").into()), imm: ignored, ..o };
    match i.name().ends_with("_ppu") {
        true => Operands { t: i.slot(base + 1), ..o },
        false => Operands { extra: distance(i), ..o },
    }
}

const WITHIN_VECTOR: u32 = VECTOR_BYTES as u32 - 1;

/// The syntax counts in vectors.
fn distance(i: Fields<'_>) -> u32 {
    i.operands().imm.wrapping_mul(VECTOR_BYTES as u32)
}

#[inline(always)]
fn address(cpu: &Cpu, o: &Operands) -> u64 {
    (cpu.r(o.x).wrapping_add(o.imm & !WITHIN_VECTOR) & !(o.imm & WITHIN_VECTOR)).into()
}

#[inline(always)]
fn advance(cpu: &mut Cpu, o: &Operands) {
    cpu.set_r(o.e, cpu.r(o.x).wrapping_add(cpu.r(o.t)).wrapping_add(o.extra));
}

fn load(i: Fields<'_>) -> Action {
    let o = Operands {
        d: i.slot(0),
        ..addressing(i, i.usage.member.instruction.opcode.operands().len() - 2)
    };
    // The host stalls where a wide load of a register follows narrow stores to it.
    Action::access_or(o, load_whole(), load_whole())
}

fn store(i: Fields<'_>) -> Action {
    let count = i.usage.member.instruction.opcode.operands().len();
    if i.has("srls") {
        // A scatter release is a store of no bytes. Scatters here are complete at once.
        let o = Operands { s: NO_BITS, u: NO_BITS, ..addressing(i, count - 2) };
        return Action::access(o, store_masked::<false>());
    }
    let o = Operands { s: i.slot(count - 1), ..addressing(i, count - 3) };
    if i.has("_nqpred") {
        Action::access(Operands { u: i.slot(count - 4), ..o }, store_masked::<true>())
    } else if i.has("_qpred") {
        Action::access(Operands { u: i.slot(count - 4), ..o }, store_masked::<false>())
    } else if o.s == VTMP {
        Action::access(Operands { u: GATHERED, ..o }, store_masked::<false>())
    } else {
        Action::access_or(o, store_whole(), store_whole())
    }
}

/// It is aligned, and so in one page: if any byte faults, the first does.
fn store_masked<const INVERTED: bool>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if cpu.holds(o) {
            let bits = cpu.v(o.u).byte_bits();
            bus.write_masked(address(cpu, o), *cpu.v(o.s), if INVERTED { !bits } else { bits })?;
            advance(cpu, o);
        }
        Ok(())
    }
}

fn load_whole() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if cpu.holds(o) {
            let value: Hvx = bus.read(address(cpu, o))?;
            cpu.set_v(o.d, value);
            advance(cpu, o);
        }
        Ok(())
    }
}

fn store_whole() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        if cpu.holds(o) {
            bus.write(address(cpu, o), *cpu.v(o.s))?;
            advance(cpu, o);
        }
        Ok(())
    }
}
