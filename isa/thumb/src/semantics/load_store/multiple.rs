//! Loads and stores of two registers, and of lists.

use sim_core::exec::{AccessResult, Accessor, Bus, Transfer};
use sim_core::memory::Access;

use crate::Trap;
use crate::cpu::{Cpu, LR, Operands, PC, SP, ZERO};
use crate::semantics::branch::exchange;
use crate::semantics::stack::writing_back;
use crate::semantics::{Action, Family, Fields, family, with_constant};

pub(super) const FAMILIES: &[Family] = &[
    family("t2{LD,ST}RD{i8,_PRE,_POST}", dual),
    family("t2{LD,ST}M{IA,DB}{,_UPD}", |i| {
        List { n: i.r(16), registers: i.bits(15, 0), descends: i.bit(24), writes_back: i.bit(21) }
            .action(i, i.bit(20))
    }),
    // A base that is loaded as well ends up with what was loaded.
    family("tLDMIA tSTMIA_UPD", |i| {
        List { n: i.low(8), registers: i.bits(7, 0), descends: false, writes_back: true }
            .action(i, i.bit(11))
    }),
    family("tPUSH tPOP", |i| {
        let registers = i.bits(7, 0) | i.bits(8, 8) << if i.bit(11) { PC } else { LR };
        List { n: SP, registers, descends: !i.bit(11), writes_back: true }.action(i, i.bit(11))
    }),
];

/// The address of an access of words, which must be aligned to one.
#[inline(always)]
fn words_at(bus: &mut Bus<'_>, base: u32, offset: u32, access: Access) -> AccessResult<u64> {
    let address = base.wrapping_add(offset).into();
    bus.check_alignment::<u32>(address, access).map(|()| address)
}

fn dual(i: Fields<'_>) -> Action {
    let offset = i.offset(23, 4 * i.bits(7, 0));
    let (n, base) = if i.r(16) == PC { (ZERO, i.pc() & !3) } else { (i.r(16), 0) };
    let imm = base.wrapping_add(if i.bit(24) { offset } else { 0 });
    let extra = if i.bit(21) && n != ZERO { offset } else { 0 };
    let o = Operands { d: i.r(12), a: i.r(8), n, imm, extra, ..Operands::NONE };
    let action =
        if i.bit(20) { Action::access(o, load_dual) } else { Action::access(o, store_dual()) };
    if i.bit(21) { writing_back(i, n, offset as i32, action) } else { action }
}

#[inline(always)]
fn load_dual(cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands) -> AccessResult {
    let address = words_at(bus, cpu.r(o.n), o.imm, Access::Read)?;
    let pair = bus.read(address)?;
    cpu.set_r(o.n, cpu.r(o.n).wrapping_add(o.extra));
    cpu.set_pair(o.d, o.a, pair);
    Ok(())
}

fn store_dual() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = words_at(bus, cpu.r(o.n), o.imm, Access::Write)?;
        bus.write(address, cpu.pair(o.d, o.a))?;
        cpu.set_r(o.n, cpu.r(o.n).wrapping_add(o.extra));
        Ok(())
    }
}

struct List {
    n: u8,
    /// A bit for each.
    registers: u32,
    descends: bool,
    writes_back: bool,
}

impl List {
    /// `imm` and `extra` hold the registers' numbers, four bits each. The signed `index` is added
    /// to the base for the address, and the signed `count` for the write-back.
    fn action(self, i: Fields<'_>, loads: bool) -> Action {
        let count = self.registers.count_ones();
        if count == 0 || self.registers >> SP & 1 != 0 {
            return Action::exception(Trap::Undefined);
        }
        let members = (0..16).filter(|register| self.registers >> register & 1 != 0);
        let numbers = members.rfold(0, |numbers, register| numbers << 4 | register as u64);
        let step = if self.descends { -4 } else { 4 } * count as i32;
        let o = Operands {
            n: self.n,
            imm: numbers as u32,
            extra: (numbers >> 32) as u32,
            index: step.min(0) as u8,
            count: if self.writes_back { step as u8 } else { 0 },
            ..Operands::NONE
        };
        let mut action = with_constant!(
            N: usize = count,
            [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14; 15],
            if loads { Action::access(o, load::<N>()) } else { Action::access(o, store::<N>()) }
        );
        if loads && self.registers >> PC != 0 {
            let transfer = if self.n == SP { Transfer::Return } else { Transfer::Jump };
            action = action.then(exchange(PC, transfer));
        }
        if self.writes_back { writing_back(i, self.n, step, action) } else { action }
    }
}

#[inline(always)]
fn member(o: &Operands, place: usize) -> u8 {
    (if place < 8 { o.imm } else { o.extra } >> (4 * (place % 8))) as u8 & 15
}

fn load<const N: usize>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = words_at(bus, cpu.r(o.n), o.index as i8 as u32, Access::Read)?;
        let words: [u32; N] = bus.read(address)?;
        cpu.set_r(o.n, cpu.r(o.n).wrapping_add(o.count as i8 as u32));
        for (place, &word) in words.iter().enumerate() {
            cpu.set_r(member(o, place), word);
        }
        Ok(())
    }
}

fn store<const N: usize>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let address = words_at(bus, cpu.r(o.n), o.index as i8 as u32, Access::Write)?;
        let mut words = [0; N];
        for (place, word) in words.iter_mut().enumerate() {
            *word = cpu.r(member(o, place));
        }
        bus.write(address, words)?;
        cpu.set_r(o.n, cpu.r(o.n).wrapping_add(o.count as i8 as u32));
        Ok(())
    }
}
