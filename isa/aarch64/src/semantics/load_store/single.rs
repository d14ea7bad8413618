//! Loads and stores of one register, and prefetches.

use sim_core::exec::{AccessResult, Accessor, Bus, Frequent};
use sim_core::memory::Access;

use super::addressing::{Addressing, Extended, Indexed, Offset, Register, based};
use super::register::{General, Transferred, Vector, with_general};
use crate::cpu::{Cpu, Operands, ZERO};
use crate::semantics::{Action, Family, Fields, family, with_type};

pub(super) const FAMILIES: &[Family] = &[
    family("{LD,ST}R*ui", |i| transfer::<Offset>(i, offset(i, i.immediate(0) << scale(i)))),
    // A user program's unprivileged accesses are ordinary ones.
    family("{LD,ST}{UR,TR}*i", |i| transfer::<Offset>(i, offset(i, i.immediate(0)))),
    family("{LD,ST}R*{pre,post}", indexed),
    family("{LD,ST}R*roX", |i| transfer::<Register>(i, register_offset(i))),
    family("{LD,ST}R*roW", |i| transfer::<Extended>(i, register_offset(i))),
    family("LDR{W,X,SW,S,D,Q}l", literal),
    family("{LDAR,LDLAR,LDAPR}{B,H,W,X}", |i| ordered::<true>(i, 0)),
    family("{STLR,STLLR}{B,H,W,X}", |i| ordered::<false>(i, 0)),
    family("LDAPUR{,B,H,SBW,SBX,SHW,SHX,SW,X}i", load_acquire_unscaled),
    family("STLUR{B,H,W,X}i", |i| ordered::<false>(i, i.immediate(0))),
    family("PRFMui", |i| prefetch::<Offset>(offset(i, i.immediate(1) << 3))),
    family("PRFUMi", |i| prefetch::<Offset>(offset(i, i.immediate(1)))),
    family("PRFMroX", |i| prefetch::<Register>(register_offset(i))),
    family("PRFMroW", |i| prefetch::<Extended>(register_offset(i))),
    family("PRFMl", |i| prefetch::<Offset>(absolute(i.relative(i.immediate(1))))),
    family("RPRFM", |i| prefetch::<Offset>(offset(i, 0))),
];

pub(super) fn frequent() -> impl Frequent<Cpu> {
    ().access(load::<General<u64>, Offset>())
        .access(load::<General<u32>, Offset>())
        .access(load::<General<u8>, Offset>())
        .access(load::<General<u32>, Register>())
        .access(load::<General<u8>, Register>())
        .access(load::<General<u8>, Indexed>())
        .access(store::<General<u64>, Offset>())
        .access(store::<General<u32>, Offset>())
}

pub(super) fn frequent_vectors() -> impl Frequent<Cpu> {
    ().access(load::<Vector<[u8; 16]>, Offset>()).access(store::<Vector<[u8; 16]>, Offset>())
}

/// The logarithm of the size in bytes.
fn scale(i: Fields<'_>) -> u32 {
    if i.bit(26) && i.bit(23) { 4 } else { i.bits(31, 30) }
}

fn offset(i: Fields<'_>, bytes: i64) -> Operands {
    Operands { imm: bytes as u64, ..based(i) }
}

fn absolute(imm: u64) -> Operands {
    Operands { n: ZERO, imm, ..Operands::default() }
}

fn register_offset(i: Fields<'_>) -> Operands {
    let shift = if i.bit(12) { scale(i) as u8 } else { 0 };
    let imm = if i.bit(15) { u64::MAX } else { u32::MAX.into() };
    Operands { m: i.source_at(16), shift, imm, ..based(i) }
}

fn indexed(i: Fields<'_>) -> Action {
    transfer::<Indexed>(i, Operands { imm: Indexed::imm(i.immediate(0), i.bit(11)), ..based(i) })
}

fn transfer<A: Addressing>(i: Fields<'_>, o: Operands) -> Action {
    match (i.bit(26), i.name().starts_with("LD")) {
        (false, true) => with_general!(R = i, bind_load::<R, A>(i, o)),
        // Signed kinds are never stored, so they get no handlers.
        (false, false) => {
            with_type!(T = scale(i), [u8, u16, u32, u64], bind_store::<General<T>, A>(i, o))
        }
        (true, is_load) => with_type!(T = scale(i), [u8, u16, u32, u64, [u8; 16]], {
            if is_load { bind_load::<Vector<T>, A>(i, o) } else { bind_store::<Vector<T>, A>(i, o) }
        }),
    }
}

fn literal(i: Fields<'_>) -> Action {
    let (o, opc) = (absolute(i.relative(i.immediate(0))), i.bits(31, 30));
    if i.bit(26) {
        with_type!(T = opc, [u32, u64, [u8; 16]], bind_load::<Vector<T>, Offset>(i, o))
    } else {
        with_type!(T = opc, [u32, u64, i32], bind_load::<General<T>, Offset>(i, o))
    }
}

fn bind_load<R: Transferred, A: Addressing>(i: Fields<'_>, o: Operands) -> Action {
    Action::access(Operands { d: R::slot(i, 0, true), ..o }, load::<R, A>())
}

fn bind_store<R: Transferred, A: Addressing>(i: Fields<'_>, o: Operands) -> Action {
    Action::access(Operands { d: R::slot(i, 0, false), ..o }, store::<R, A>())
}

fn load<R: Transferred, A: Addressing>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = A::address(cpu, o);
        let value = bus.read(address)?;
        A::write_back(cpu, o, address);
        R::set(cpu, o.d, value);
        Ok(())
    }
}

fn store<R: Transferred, A: Addressing>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = A::address(cpu, o);
        bus.write(address, R::get(cpu, o.d))?;
        A::write_back(cpu, o, address);
        Ok(())
    }
}

/// A load-acquire or a store-release. To one thread it differs only in needing alignment.
fn ordered<const LOAD: bool>(i: Fields<'_>, bytes: i64) -> Action {
    with_type!(T = i.bits(31, 30), [u8, u16, u32, u64], bind_aligned::<General<T>, LOAD>(i, bytes))
}

fn load_acquire_unscaled(i: Fields<'_>) -> Action {
    with_general!(R = i, bind_aligned::<R, true>(i, i.immediate(0)))
}

fn bind_aligned<R: Transferred, const LOAD: bool>(i: Fields<'_>, bytes: i64) -> Action {
    #[inline(always)]
    fn run<R: Transferred, const LOAD: bool>(
        cpu: &mut Cpu,
        bus: &mut Bus<'_>,
        o: &Operands,
    ) -> AccessResult {
        let access = if LOAD { Access::Read } else { Access::Write };
        bus.check_alignment::<R::Value>(Offset::address(cpu, o), access)?;
        if LOAD { load::<R, Offset>()(cpu, bus, o) } else { store::<R, Offset>()(cpu, bus, o) }
    }
    Action::access(Operands { d: R::slot(i, 0, LOAD), ..offset(i, bytes) }, run::<R, LOAD>)
}

fn prefetch<A: Addressing>(o: Operands) -> Action {
    Action::access(o, |cpu, bus, o| {
        bus.prefetch(A::address(cpu, o));
        Ok(())
    })
}
