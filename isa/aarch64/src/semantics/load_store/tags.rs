//! Loads and stores of allocation tags, with tagging off: tags read as zero and ignore writes.
//! Addresses are still checked, and data is still stored.

use sim_core::exec::{AccessResult, Bus};
use sim_core::memory::Access;

use super::addressing::{Addressing, Indexed, Offset, based};
use crate::cpu::{Cpu, Operands, Trap, ZERO};
use crate::semantics::integer::without_tag;
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("LDG", |i| {
        let imm = offset(i) as u64;
        let o = Operands { d: i.destination_at(0), m: i.source_at(0), imm, ..based(i) };
        Action::access(o, load_tag)
    }),
    family("STG{i,PreIndex,PostIndex}", |i| Action::access(tag_operands(i), store_tags::<1>)),
    family("ST2G{i,PreIndex,PostIndex}", |i| Action::access(tag_operands(i), store_tags::<2>)),
    family("STZG{i,PreIndex,PostIndex}", |i| Action::access(tag_operands(i), store_data::<1>)),
    family("STZ2G{i,PreIndex,PostIndex}", |i| Action::access(tag_operands(i), store_data::<2>)),
    family("STGP{i,pre,post}", |i| {
        let o = Operands { d: i.source_at(0), a: i.source_at(10), ..indexed(i, i.bits(24, 23)) };
        Action::access(o, store_data::<1>)
    }),
    family("{LD,ST,STZ}GM", |_| Action::exception(Trap::Privileged)),
];

/// The memory that one tag covers.
type Granule = [u64; 2];

fn offset(i: Fields<'_>) -> i64 {
    i.immediate(0) * size_of::<Granule>() as i64
}

/// `mode` is 1 for post-index, 2 for an offset and 3 for pre-index. An offset is a pre-index that
/// is undone afterwards, so that all three share a handler.
fn indexed(i: Fields<'_>, mode: u32) -> Operands {
    let undone = if mode == 2 { Indexed::imm(-offset(i), false) } else { 0 };
    Operands { imm: Indexed::imm(offset(i), mode != 1) | undone, ..based(i) }
}

fn tag_operands(i: Fields<'_>) -> Operands {
    Operands { d: ZERO, a: ZERO, ..indexed(i, i.bits(11, 10)) }
}

fn load_tag(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    bus.read::<Granule>(Offset::address(cpu, o) & !(size_of::<Granule>() as u64 - 1))?;
    cpu.set_x(o.d, without_tag(cpu.x(o.m)));
    Ok(())
}

fn store_tags<const N: usize>(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = Indexed::address(cpu, o);
    bus.check_alignment::<Granule>(address, Access::Write)?;
    bus.check_write::<[Granule; N]>(address)?;
    // No byte changes, but the caches see a store.
    bus.write_masked(address, [Granule::default(); N], 0)?;
    Indexed::write_back(cpu, o, address);
    Ok(())
}

/// Fills granules with the pair of `d` and `a`.
fn store_data<const N: usize>(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = Indexed::address(cpu, o);
    bus.check_alignment::<Granule>(address, Access::Write)?;
    bus.write(address, [[cpu.x(o.d), cpu.x(o.a)]; N])?;
    Indexed::write_back(cpu, o, address);
    Ok(())
}
