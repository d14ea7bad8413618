//! The steps that bring each form's sources into the same lanes of plain vectors.

use sim_core::lanes::{Lane, Vector, Widen, minimum};
use sim_core::pattern;

use super::elements::{each, replicated};
use super::{operands, with_lane};
use crate::cpu::{ALL, Cpu, Operands, SCRATCH};
use crate::decode::bitmask;
use crate::semantics::float::format;
use crate::semantics::{Action, Fields, with_type};

/// The mnemonics whose sources change places.
const REVERSED: &str =
    "{,F,SH,UH,SQ,UQ}SUBR {S,U,F}DIVR {AS,LS}{R,L}R {S,U}{Q,R,QR}SHLR CMP{LE,LT,LO,LS} FCML{E,T}";
/// Those whose destination is a factor, and not the addend.
const OVERWRITING_FACTOR: &str = "{,F,FN}M{AD,SB}";
const PAIRWISE: &str = "{,F}ADDP {S,U,F}M{AX,IN}P FM{AX,IN}NMP";
/// Those that take their immediate in the last step.
const SHIFTS: &str = "*SH{R,L,LU,LL?} {A,L}S{R,L} ASRD *SRA S{L,R}I XAR";

fn is_among(i: Fields<'_>, patterns: &str) -> bool {
    patterns.split(' ').any(|it| pattern::matches(it, i.mnemonic()))
}

/// An instruction's operands, and the steps that must come before its last.
struct Sources {
    o: Operands,
    steps: Option<Action>,
}

/// The instruction whose last step `last` makes, given operands that are plain vectors.
pub(super) fn lined_up(i: Fields<'_>, last: impl FnOnce(Operands) -> Action) -> Action {
    Sources::of(i).finish(last)
}

/// As [`lined_up`], where only an indexed form needs a step, and picks an element of that `size`.
pub(super) fn indexed_by(i: Fields<'_>, size: u8, last: impl FnOnce(Operands) -> Action) -> Action {
    let mut sources = Sources::plain(i);
    if i.has_part("ZZZI") || i.has_part("ZZI") {
        sources.index(size, i.immediate(0) as u8);
    }
    sources.finish(last)
}

impl Sources {
    fn plain(i: Fields<'_>) -> Self {
        Self { o: operands(i), steps: None }
    }

    /// LLVM's name says which form an instruction has.
    #[inline(never)]
    fn of(i: Fields<'_>) -> Self {
        let mut sources = Self::plain(i);
        let (o, mnemonic) = (&mut sources.o, i.mnemonic());
        if is_among(i, OVERWRITING_FACTOR) {
            (o.a, o.n, o.m) = (o.m, o.a, o.n);
        }
        let size = o.shift;
        let halves =
            ["LBT", "LTB", "LB", "LT", "WB", "WT"].into_iter().find(|it| mnemonic.ends_with(it));
        let halves = halves.filter(|_| mnemonic.starts_with(['S', 'U']));
        if i.has_part("ZZZI") {
            sources.index(size - u8::from(halves.is_some()), i.immediate(0) as u8);
        } else if ["ZI", "ZPmI", "PPzZI", "PPzZ0"].iter().any(|it| i.has_part(it))
            && !is_among(i, SHIFTS)
        {
            sources.add_immediate(immediate(i, size));
        } else if i.has_part("WIDE") {
            sources.narrow_amounts();
        } else if is_among(i, PAIRWISE) {
            sources.pair();
        }
        match halves.map(str::as_bytes) {
            Some([b'L', n, m]) => sources.widen(i, Some(*n), *m),
            Some([b'L', half]) => sources.widen(i, Some(*half), *half),
            Some([_, half]) => sources.widen(i, None, *half),
            _ if mnemonic.ends_with("ADALP") => {
                (sources.o.a, sources.o.n) = (sources.o.d, sources.o.m);
                sources.widen(i, Some(b'B'), b'T');
            }
            _ => {}
        }
        if is_among(i, REVERSED) {
            (sources.o.n, sources.o.m) = (sources.o.m, sources.o.n);
        }
        sources
    }

    fn finish(self, last: impl FnOnce(Operands) -> Action) -> Action {
        after(self.steps, last(self.o))
    }

    fn add(&mut self, step: Action) {
        self.steps = Some(after(self.steps.take(), step));
    }

    /// Makes a constant the last source.
    fn add_immediate(&mut self, value: u64) {
        self.add(splat(SCRATCH[1], replicated(value, self.o.shift)));
        (self.o.n, self.o.m) = (self.o.m, SCRATCH[1]);
    }

    /// Fills each granule of Zm with its own element `index` of that `size`.
    fn index(&mut self, size: u8, index: u8) {
        let o = Operands { index, ..self.o };
        self.add(with_type!(T = u32::from(size) - 1, [u16, u32, u64], {
            Action::compute(o, |cpu, o| {
                for g in 0..cpu.granules() {
                    let element =
                        cpu.element::<T>(o.m, g * T::COUNT + usize::from(o.index) % T::COUNT);
                    cpu.set_z(SCRATCH[1], g, Vector::splat(element));
                }
            })
        }));
        self.o.m = SCRATCH[1];
    }

    /// Gives each lane the amount that is in the 64 bits of Zm around it.
    fn narrow_amounts(&mut self) {
        let o = Operands { d: SCRATCH[1], mode: ALL, ..self.o };
        self.add(each(o, |cpu, o, index| {
            minimum(cpu.unsigned(o.m, 3, (index << o.shift) / 8), 64)
        }));
        self.o.m = SCRATCH[1];
    }

    /// Even lanes get a pair of Zn, and odd lanes a pair of Zm.
    fn pair(&mut self) {
        self.add(with_type!(T = self.o.shift.into(), [u8, u16, u32, u64], {
            Action::compute(self.o, |cpu, o| {
                for g in 0..cpu.granules() {
                    let (n, m) = (cpu.z(o.n, g), cpu.z(o.m, g));
                    cpu.set_z(SCRATCH[0], g, n.transpose::<T>(m, 0));
                    cpu.set_z(SCRATCH[1], g, n.transpose::<T>(m, 1));
                }
            })
        }));
        (self.o.n, self.o.m) = (SCRATCH[0], SCRATCH[1]);
    }

    /// Extends the bottom (`B`) or the top (`T`) half of each lane of Zm, and perhaps of Zn.
    fn widen(&mut self, i: Fields<'_>, n: Option<u8>, m: u8) {
        let bottom = |half: u8| u8::from(half == b'B') * (4 << self.o.shift);
        let o = Operands { count: n.map_or(0, bottom), index: bottom(m), ..self.o };
        self.add(with_lane!(
            T = (i, o.shift - 1),
            [i8, i16, i32, u8, u16, u32],
            Action::compute(o, widen::<T>)
        ));
        (self.o.n, self.o.m) = (n.map_or(o.n, |_| SCRATCH[0]), SCRATCH[1]);
    }
}

fn after(steps: Option<Action>, next: Action) -> Action {
    match steps {
        Some(steps) => steps.then(next),
        None => next,
    }
}

/// Extends the half of each lane that a shift `by` so much brings to the top.
#[inline(always)]
pub(super) fn extend_halves<T: Widen>(vector: Vector, by: u8) -> Vector {
    vector.map(|lane: T::Wide| lane << (usize::from(by) % T::Wide::BITS) >> T::BITS)
}

/// `count` and `index` are the shifts that bring the wanted halves of Zn and Zm to the top.
#[inline(always)]
fn widen<T: Widen>(cpu: &mut Cpu, o: &Operands) {
    let extend = extend_halves::<T>;
    for g in 0..cpu.granules() {
        let (n, m) = (extend(cpu.z(o.n, g), o.count), extend(cpu.z(o.m, g), o.index));
        cpu.set_z(SCRATCH[0], g, n);
        cpu.set_z(SCRATCH[1], g, m);
    }
}

/// Fills a vector with the same 64 bits.
pub(super) fn splat(d: u8, imm: u64) -> Action {
    Action::compute(Operands { d, imm, ..Operands::default() }, |cpu, o| {
        (0..cpu.granules()).for_each(|g| cpu.set_z(o.d, g, Vector::splat(o.imm)));
    })
}

/// The value that an immediate operand stands for.
fn immediate(i: Fields<'_>, size: u8) -> u64 {
    if i.has_part("PPzZ0") {
        return 0;
    }
    // As `VFPExpandImm` takes them.
    const HALF: u8 = 0x60;
    const ONE: u8 = 0x70;
    const TWO: u8 = 0x00;
    let (value, float) = (i.immediate(0), |imm8| format(size).expand_immediate(imm8));
    match i.mnemonic() {
        "AND" | "EOR" | "ORR" => bitmask(value, 64).expect("the table refuses the others"),
        "FADD" | "FSUB" | "FSUBR" => float([HALF, ONE][value as usize]),
        "FMUL" => float([HALF, TWO][value as usize]),
        name if name.starts_with('F') => float(ONE) * value as u64,
        name if name.contains("ADD") || name.contains("SUB") => (value << i.immediate(1)) as u64,
        _ => value as u64,
    }
}
