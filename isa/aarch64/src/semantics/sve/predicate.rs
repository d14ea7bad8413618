//! Instructions that make predicates, from other predicates or from scalars.

use super::count::pattern_count;
use super::elements::apart;
use super::lanewise::leading_bits;
use super::operands;
use crate::cpu::{ALL, Cpu, DISCARDED, FFR, Nzcv, Operands};
use crate::decode::ImplicitRegister;
use crate::semantics::{Action, Family, Fields, family, with_constant};

pub(super) const FAMILIES: &[Family] = &[
    family("AND{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & n & m)),
    family("BIC{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & n & !m)),
    family("EOR{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & (n ^ m))),
    family("ORR{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & (n | m))),
    family("ORN{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & (n | !m))),
    family("NAND{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & !(n & m))),
    family("NOR{,S}_PPzPP", |i| logic(i, bytes(i), |g, n, m| g & !(n | m))),
    family("SEL_PPPP", |i| logic(i, bytes(i), |g, n, m| g & n | !g & m)),
    family("PTEST_PP", |i| masked(i, Operands { d: DISCARDED, ..bytes(i) })),
    family("RDFFR{,S}_P{,Pz}", |i| masked(i, Operands { m: FFR, ..bytes(i) })),
    family("WRFFR", |i| masked(i, Operands { d: FFR, m: bytes(i).mode, mode: ALL, ..bytes(i) })),
    family("SETFFR", |i| masked(i, Operands { d: FFR, m: ALL, ..bytes(i) })),
    family("PFALSE", |i| {
        Action::compute(operands(i), |cpu, o| *cpu.p_mut(o.d) = Default::default())
    }),
    family("PTRUE{,S}_?", all_true),
    family("WHILE{LT,LE,LO,LS,GE,GT,HS,HI}_P{WW,XX}_?", while_compare),
    family("WHILE{RW,WR}_PXX_?", while_apart),
    family("BRK{A,B}{,S}_PP{z,m}P", break_at),
    family("BRKP{A,B}{,S}_PPzPP", break_at),
    family("BRKN{,S}_PPzP", propagate_break),
    family("PFIRST_B", |i| {
        apart(operands(i), |cpu, o| {
            let first = cpu.active_elements(o).next();
            set_and_test(cpu, o, &mut |cpu, index| {
                first == Some(index) || cpu.holds(o.d, 0, index)
            });
        })
    }),
    family("PNEXT_?", |i| {
        apart(operands(i), |cpu, o| {
            let last = cpu.active_elements(&Operands { mode: o.d, ..*o }).next_back();
            let next = cpu.active_elements(o).find(|&index| Some(index) > last);
            set_and_test(cpu, o, &mut |_, index| next == Some(index));
        })
    }),
    family("{ZIP,UZP,TRN}{1,2}_PPP_? REV_PP_?", permute),
    family("PUNPK{LO,HI}_PP", unpack),
    family("CTERM{EQ,NE}_{WW,XX}", terminate),
];

/// The manual's `PredTest`, a granule at a time.
#[derive(Default)]
pub(super) struct Test {
    has_active: bool,
    first: bool,
    any: bool,
    last: bool,
}

impl Test {
    #[inline(always)]
    pub fn add(&mut self, active: u16, result: u16) {
        if let Some(highest) = active.checked_ilog2() {
            self.first |= !self.has_active && result & active & active.wrapping_neg() != 0;
            self.any |= result & active != 0;
            (self.has_active, self.last) = (true, result >> highest & 1 == 1);
        }
    }

    #[inline(always)]
    pub fn flags(&self) -> Nzcv {
        Nzcv { n: self.first, z: !self.any, c: !self.last, v: false }
    }
}

/// Writes all of Pd, and sets the flags by its active elements.
fn set_and_test(cpu: &mut Cpu, o: &Operands, element: &mut dyn FnMut(&Cpu, usize) -> bool) {
    let (governing, mut test) = (*cpu.p(o.mode), Test::default());
    cpu.set_truths(o, element);
    (0..cpu.granules()).for_each(|g| test.add(governing[g] & leading_bits(o.shift), cpu.p(o.d)[g]));
    cpu.nzcv = test.flags();
}

/// The same, with the inactive elements false.
pub(super) fn set_tested(cpu: &mut Cpu, o: &Operands, element: &dyn Fn(&Cpu, usize) -> bool) {
    set_and_test(cpu, o, &mut |cpu, index| {
        cpu.holds(o.mode, o.shift, index) && element(cpu, index)
    });
}

/// The operands of an instruction to which each bit is an element.
fn bytes(i: Fields<'_>) -> Operands {
    Operands { shift: 0, ..operands(i) }
}

fn sets_flags(i: Fields<'_>) -> bool {
    i.instruction.opcode.implicit_writes().contains(&ImplicitRegister::Nzcv)
}

/// `operation` takes a granule each of Pg, Pn and Pm.
fn logic(i: Fields<'_>, o: Operands, operation: impl Fn(u16, u16, u16) -> u16 + Copy) -> Action {
    Action::compute(Operands { count: sets_flags(i).into(), ..o }, move |cpu, o| {
        let mut test = Test::default();
        for g in 0..cpu.granules() {
            let active = cpu.p(o.mode)[g];
            let result = operation(active, cpu.p(o.n)[g], cpu.p(o.m)[g]);
            test.add(active, result);
            cpu.p_mut(o.d)[g] = result;
        }
        if o.count == 1 {
            cpu.nzcv = test.flags();
        }
    })
}

/// The active bits of Pm.
fn masked(i: Fields<'_>, o: Operands) -> Action {
    logic(i, o, |g, _, m| g & m)
}

/// Makes the first `count` elements of Pd true and the others false, or if `inverted` the reverse.
#[inline(always)]
fn set_first(cpu: &mut Cpu, o: &Operands, count: usize, inverted: bool) {
    let flip = if inverted { u16::MAX } else { 0 };
    for g in 0..cpu.granules() {
        let bits = (count << (o.shift % 4)).saturating_sub(16 * g).min(16);
        cpu.p_mut(o.d)[g] = (((1_u32 << bits) - 1) as u16 ^ flip) & leading_bits(o.shift);
    }
}

fn all_true(i: Fields<'_>) -> Action {
    let o = operands(i);
    let imm = pattern_count(o.imm as u8, i.vector_bytes() >> o.shift) as u64;
    Action::compute(Operands { imm, count: sets_flags(i).into(), ..o }, |cpu, o| {
        set_first(cpu, o, o.imm as usize, false);
        // The result governs its own test.
        if o.count == 1 {
            cpu.nzcv = Nzcv { n: o.imm > 0, z: o.imm == 0, c: o.imm == 0, v: false };
        }
    })
}

/// Makes `count` elements true, from the first on or from the last down, and tests them all.
#[inline(always)]
fn set_while<const UP: bool>(cpu: &mut Cpu, o: &Operands, count: u64) {
    let elements = cpu.elements(o.shift % 4);
    let count = count.min(elements as u64) as usize;
    set_first(cpu, o, if UP { count } else { elements - count }, !UP);
    let (any, all) = (count > 0, count == elements);
    cpu.nzcv =
        Nzcv { n: if UP { any } else { all }, z: !any, c: !if UP { all } else { any }, v: false };
}

/// Each comparison is made an unsigned one that counts up. `index` is the bits that a W register
/// lacks, `imm` flips the bits that do that, and `count` says whether equal holds too.
fn while_compare(i: Fields<'_>) -> Action {
    let (is_up, is_unsigned, unused) = (i.bit(10), i.bit(11), if i.bit(12) { 0 } else { 32 });
    let top = if is_unsigned { 0 } else { 1 << (63 - unused) };
    let (imm, count) = (if is_up { top } else { !top }, (i.bit(4) == is_up).into());
    let o = Operands { index: unused, imm, count, ..operands(i) };
    with_constant!(UP: bool = is_up, [false; true], {
        Action::compute(o, |cpu, o| {
            let most = u64::MAX >> (o.index % 64);
            let (n, m) = ((cpu.x(o.n) ^ o.imm) & most, (cpu.x(o.m) ^ o.imm) & most);
            // A counter that wraps is never beyond the largest number.
            let count = if o.count == 1 && m == most { u64::MAX } else { (m + u64::from(o.count)).saturating_sub(n) };
            set_while::<UP>(cpu, o, count);
        })
    })
}

/// The elements that two pointers are apart. `count` says whether either order is a conflict.
fn while_apart(i: Fields<'_>) -> Action {
    Action::compute(
        Operands { count: (i.mnemonic() == "WHILERW").into(), ..operands(i) },
        |cpu, o| {
            let (n, m) = (cpu.x(o.n), cpu.x(o.m));
            let distance =
                if o.count == 1 { m.abs_diff(n) } else { m.saturating_sub(n) } >> (o.shift % 4);
            set_while::<true>(cpu, o, if distance == 0 { u64::MAX } else { distance });
        },
    )
}

/// The manual's `LastActive` of Pn.
fn last_is_true(cpu: &Cpu, o: &Operands) -> bool {
    cpu.active_elements(o).next_back().is_some_and(|index| cpu.holds(o.n, 0, index))
}

/// True up to the first active element of Pm that is true. `index` says whether to include that.
/// `count` has a bit each for setting the flags, merging, and going on from Pn.
fn break_at(i: Fields<'_>) -> Action {
    const FLAGS: u8 = 1;
    const MERGES: u8 = 2;
    const GOES_ON: u8 = 4;
    let goes_on = i.mnemonic().starts_with("BRKP");
    let index = i.mnemonic().trim_end_matches('S').ends_with('A').into();
    let count = u8::from(sets_flags(i)) * FLAGS
        + u8::from(i.has_part("PPmP")) * MERGES
        + u8::from(goes_on) * GOES_ON;
    // A merging form lists its destination before the governing predicate.
    let o = Operands { mode: i.bits(13, 10) as u8, index, count, ..bytes(i) };
    apart(o, |cpu, o| {
        let found = cpu.active_elements(o).find(|&index| cpu.holds(o.m, 0, index));
        let end = found.map_or(usize::MAX, |found| found + usize::from(o.index));
        let end = if o.count & GOES_ON == 0 || last_is_true(cpu, o) { end } else { 0 };
        let element = &mut |cpu: &Cpu, index| match cpu.holds(o.mode, 0, index) {
            true => index < end,
            false => o.count & MERGES != 0 && cpu.holds(o.d, 0, index),
        };
        if o.count & FLAGS != 0 {
            set_and_test(cpu, o, element)
        } else {
            cpu.set_truths(o, element)
        }
    })
}

fn propagate_break(i: Fields<'_>) -> Action {
    let clear = apart(bytes(i), |cpu, o| {
        if !last_is_true(cpu, o) {
            *cpu.p_mut(o.d) = Default::default();
        }
    });
    clear.then(masked(i, Operands { mode: ALL, ..bytes(i) }))
}

/// All the bits of an element move with it, so this works on bits. `count` is the mnemonic's first
/// letter, `index` the part, and `imm` the size.
fn permute(i: Fields<'_>) -> Action {
    let mut sources = i.slots_read().map(|(slot, _)| slot);
    let n = sources.next().expect("it has a source");
    let (count, index) = (i.name().as_bytes()[0], i.mnemonic().ends_with('2').into());
    let o = Operands {
        n,
        m: sources.next().unwrap_or(n),
        count,
        index,
        imm: operands(i).shift.into(),
        ..bytes(i)
    };
    apart(o, |cpu, o| {
        let (elements, part) = (cpu.elements(o.imm as u8), usize::from(o.index));
        cpu.set_truths(o, &mut |cpu, bit| {
            let index = bit >> o.imm;
            let (is_second, source) = match o.count {
                b'Z' => (index % 2 == 1, (part * elements + index) / 2),
                b'U' => (2 * index >= elements, (2 * index + part) % elements),
                b'T' => (index % 2 == 1, index & !1 | part),
                _ => (false, elements - 1 - index),
            };
            cpu.holds(
                if is_second { o.m } else { o.n },
                0,
                (source << o.imm) | (bit % (1 << o.imm)),
            )
        });
    })
}

/// `index` is the half.
fn unpack(i: Fields<'_>) -> Action {
    Action::compute(
        Operands { index: i.mnemonic().ends_with("HI").into(), ..operands(i) },
        |cpu, o| {
            let source = *cpu.p(o.mode);
            for g in 0..cpu.granules() {
                let half = usize::from(o.index % 2) * cpu.granules() + g;
                let bits = source[half / 2] >> (8 * (half % 2)) & 0xff;
                let spread = |bits: u16, (by, mask): (u32, u16)| (bits | bits << by) & mask;
                cpu.p_mut(o.d)[g] =
                    [(4, 0x0f0f), (2, 0x3333), (1, 0x5555)].into_iter().fold(bits, spread);
            }
        },
    )
}

/// `imm` masks the registers' width, and `count` says whether to end when they are equal.
fn terminate(i: Fields<'_>) -> Action {
    let imm = if i.has_part("XX") { u64::MAX } else { u32::MAX.into() };
    Action::compute(
        Operands { imm, count: i.mnemonic().ends_with("EQ").into(), ..operands(i) },
        |cpu, o| {
            let ends = ((cpu.x(o.n) ^ cpu.x(o.m)) & o.imm == 0) == (o.count == 1);
            (cpu.nzcv.n, cpu.nzcv.v) = (ends, !ends && !cpu.nzcv.c);
        },
    )
}
