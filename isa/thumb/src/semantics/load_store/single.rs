//! Loads and stores of one register, and preloads.

use sim_core::exec::{Accessor, Bus, Frequent, Transfer};
use sim_core::lanes::Lane;

use crate::cpu::{Cpu, Operands, PC, SP, ZERO};
use crate::semantics::branch::exchange;
use crate::semantics::stack::{writing_back, writing_sp};
use crate::semantics::{Action, Family, Fields, family, with_type};
use crate::{Mode, Trap};

pub(super) const FAMILIES: &[Family] = &[
    family("t{LD,ST}R{,B,H}i", |i| {
        let imm = i.bits(10, 6) << kind(i);
        transfer::<Offset>(i, Operands { imm, ..narrow(i) })
    }),
    family("t{LD,ST}R{,B,H}r tLDRS{B,H}", |i| {
        transfer::<Register>(i, Operands { m: i.low(6), ..narrow(i) })
    }),
    family("t{LD,ST}Rspi", |i| {
        transfer::<Offset>(
            i,
            Operands { d: i.low(8), n: SP, imm: 4 * i.bits(7, 0), ..Operands::NONE },
        )
    }),
    family("tLDRpci", |i| transfer::<Offset>(i, literal(i, i.low(8), 4 * i.bits(7, 0)))),
    family("t2{LDR,LDRB,LDRH,LDRSB,LDRSH}{i12,i8,pci} t2STR{,B,H}{i12,i8}", |i| {
        transfer::<Offset>(i, offset(i))
    }),
    family("t2{LDR,LDRB,LDRH,LDRSB,LDRSH,STR,STRB,STRH}s", |i| transfer::<Register>(i, scaled(i))),
    family("t2{LDR,LDRB,LDRH,LDRSB,LDRSH,STR,STRB,STRH}_{PRE,POST}", indexed),
    family("t2{LDR,LDRB,LDRH,LDRSB,LDRSH,STR,STRB,STRH}T", |i| {
        match i.mode.has(Mode::PRIVILEGED_ACCESS) {
            true => Action::exception(Trap::UnprivilegedAccess),
            false => transfer::<Offset>(i, offset(i)),
        }
    }),
    family("t2PLD{i12,i8,pci}", |i| preload(offset(i))),
    family("t2PLDs", |i| preload(scaled(i))),
    // The manual lets a core ignore a preload of code, and Arm's own do.
    family("t2PLI{i12,i8,pci,s}", |_| Action::nothing()),
];

pub(in crate::semantics) fn frequent() -> impl Frequent<Cpu> {
    ().access(load::<u32, Offset>())
        .access(load::<u32, Register>())
        .access(load::<u32, Indexed>())
        .access(load::<u8, Offset>())
        .access(load::<u8, Indexed>())
        .access(store::<u32, Offset>())
        .access(store::<u32, Register>())
        .access(store::<u32, Indexed>())
        .access(store::<u8, Offset>())
        .access(store::<u8, Indexed>())
}

/// A way to form an address.
trait Addressing {
    /// Whether `extra` is added to the base afterwards.
    const WRITES_BACK: bool = false;

    #[inline(always)]
    fn address(cpu: &Cpu, o: &Operands) -> u32 {
        cpu.r(o.n).wrapping_add(o.imm)
    }

    #[inline(always)]
    fn write_back(cpu: &mut Cpu, o: &Operands) {
        if Self::WRITES_BACK {
            cpu.set_r(o.n, cpu.r(o.n).wrapping_add(o.extra));
        }
    }
}

struct Offset;
struct Register;
struct Indexed;

impl Addressing for Offset {}

impl Addressing for Register {
    #[inline(always)]
    fn address(cpu: &Cpu, o: &Operands) -> u32 {
        cpu.r(o.n).wrapping_add(cpu.r(o.m) << o.shift)
    }
}

impl Addressing for Indexed {
    const WRITES_BACK: bool = true;
}

/// The address in any of these ways, since the fields that one does not use are zero.
fn any_address(cpu: &Cpu, o: &Operands) -> u32 {
    Register::address(cpu, o).wrapping_add(o.imm)
}

/// The place of what is transferred among `u8`, `u16`, `u32`, `i8` and `i16`.
fn kind(i: Fields<'_>) -> u32 {
    match i.name().trim_start_matches(['t', '2']).as_bytes()[3..] {
        [b'B', ..] => 0,
        [b'H', ..] => 1,
        [b'S', b'B', ..] => 3,
        [b'S', b'H', ..] => 4,
        _ => 2,
    }
}

fn narrow(i: Fields<'_>) -> Operands {
    Operands { d: i.low(0), n: i.low(3), ..Operands::NONE }
}

fn wide(i: Fields<'_>) -> Operands {
    Operands { d: i.r(12), n: i.r(16), ..Operands::NONE }
}

fn literal(i: Fields<'_>, d: u8, offset: u32) -> Operands {
    Operands { d, n: ZERO, imm: (i.pc() & !3).wrapping_add(offset), ..Operands::NONE }
}

fn offset(i: Fields<'_>) -> Operands {
    match (i.r(16), i.bit(23)) {
        (PC, _) => literal(i, i.r(12), i.offset(23, i.bits(11, 0))),
        (_, true) => Operands { imm: i.bits(11, 0), ..wide(i) },
        (_, false) => Operands { imm: i.offset(9, i.bits(7, 0)), ..wide(i) },
    }
}

fn scaled(i: Fields<'_>) -> Operands {
    Operands { m: i.r(0), shift: i.bits(5, 4) as u8, ..wide(i) }
}

fn indexed(i: Fields<'_>) -> Action {
    let extra = i.offset(9, i.bits(7, 0));
    let o = Operands { imm: if i.bit(10) { extra } else { 0 }, extra, ..wide(i) };
    // SP's low bits stay clear.
    let extra = if o.n == SP { extra & !3 } else { extra };
    writing_back(i, o.n, extra as i32, transfer::<Indexed>(i, Operands { extra, ..o }))
}

fn transfer<A: Addressing>(i: Fields<'_>, o: Operands) -> Action {
    let load_to = |d: u8| {
        let o = Operands { d, ..o };
        with_type!(T = kind(i), [u8, u16, u32, i8, i16], Action::access(o, load::<T, A>()))
    };
    let action = match o.d {
        _ if i.name().contains("STR") => {
            with_type!(T = kind(i), [u8, u16, u32], Action::access(o, store::<T, A>()))
        }
        PC if o.n == SP => load_to(PC).then(exchange(PC, Transfer::Return)),
        PC => load_to(PC).then(exchange(PC, Transfer::Jump)),
        SP => writing_sp(i, load_to),
        d => load_to(d),
    };
    let low_bits = [0, 1, 3, 0, 1][kind(i) as usize];
    if !i.mode.has(Mode::TRAP_UNALIGNED) || low_bits == 0 {
        return action;
    }
    Action::exception_if(Operands { mode: low_bits, ..o }, Trap::Unaligned, |cpu, o| {
        any_address(cpu, o) as u8 & o.mode != 0
    })
    .then(action)
}

fn load<T: Lane, A: Addressing>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        let value: T = bus.read(A::address(cpu, o).into())?;
        A::write_back(cpu, o);
        cpu.set_r(o.d, value.cast());
        Ok(())
    }
}

fn store<T: Lane, A: Addressing>() -> impl Accessor<Cpu> {
    #[inline(always)]
    |cpu: &mut Cpu, bus: &mut Bus<'_>, o: &Operands| {
        bus.write(A::address(cpu, o).into(), cpu.r(o.d).cast::<T>())?;
        A::write_back(cpu, o);
        Ok(())
    }
}

fn preload(o: Operands) -> Action {
    Action::access(o, |cpu, bus, o| {
        bus.prefetch(any_address(cpu, o).into());
        Ok(())
    })
}
