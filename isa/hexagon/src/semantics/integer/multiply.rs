//! XTYPE MPY. Rx reads as zero where there is none, so most rows serve the accumulating form too.

use bytemuck::{Pod, Zeroable, cast};
use sim_core::lanes::{Lane, add, multiply, negate, polynomial_multiply_64, subtract};

use super::form::{accumulate, assign, binary, immediate, lane, pack, read, sum, update};
use crate::cpu::{Cpu, Operands, Status};
use crate::semantics::{Action, Family, Fields, family};

pub(super) const FAMILIES: &[Family] = &[
    family("M2_mpyi", |i| binary(i, multiply::<u32>)),
    family("M2_maci", |i| update(i, add, by_register)),
    family("M2_mnaci", |i| update(i, subtract, by_register)),
    family("M2_mpysip", |i| immediate(i, multiply)),
    family("M2_mpysin", |i| immediate(i, |s, imm| negate(multiply(s, imm)))),
    family("M2_macsip", |i| update(i, add, |cpu, o| multiply(cpu.r(o.s), o.imm))),
    family("M2_macsin", |i| update(i, subtract, |cpu, o| multiply(cpu.r(o.s), o.imm))),
    family("M4_mpyrr_addi", |i| assign(i.operands(), |cpu, o| add(o.imm, by_register(cpu, o)))),
    family("M4_mpyri_addi", |i| {
        assign(i.operands(), |cpu, o| add(o.imm, multiply(cpu.r(o.s), o.extra)))
    }),
    family("M4_mpyri_addr{,_u2}", |i| {
        assign(i.operands(), |cpu, o| add(cpu.r(o.s), multiply(cpu.r(o.t), o.imm)))
    }),
    family("M4_mpyrr_addr", |i| {
        assign(i.operands(), |cpu, o| add(cpu.r(o.s), multiply(cpu.r(o.x), cpu.r(o.t))))
    }),
    family("M2_dpmpyss{,_acc,_nac}_s0", |i| accumulate(i, whole::<i32, i32>)),
    family("M2_dpmpyuu{,_acc,_nac}_s0", |i| accumulate(i, whole::<u32, u32>)),
    family("M2_mpy_up", |i| upper(i, whole::<i32, i32>)),
    family("M2_mpyu_up", |i| upper(i, whole::<u32, u32>)),
    family("M2_mpysu_up", |i| upper(i, whole::<i32, u32>)),
    family("M2_mpy_up_s1", |i| upper(i, |cpu, o| whole::<i32, i32>(cpu, o) << 1)),
    family("M2_dpmpyss_rnd_s0", |i| upper(i, |cpu, o| whole::<i32, i32>(cpu, o) + (1 << 31))),
    family("M2_mpy_up_s1_sat M4_mac_up_s1_sat", |i| upper_saturated(i, add)),
    family("M4_nac_up_s1_sat", |i| upper_saturated(i, subtract)),
    family("M2_mpy{,_acc,_nac,_rnd}_{h,l}{h,l}_s?", halves::<u32, i16>),
    family("M2_mpyu{,_acc,_nac}_??_s?", halves::<u32, u16>),
    family("M2_mpyd_*", halves::<u64, i16>),
    family("M2_mpyud_*", halves::<u64, u16>),
    family("M2_mpy{,_acc,_nac}_sat_*", |i| {
        fractional::<u32, u32, u32>(i, |status, x, s, t, with| {
            status.saturate::<i32>(lane::<i32>(x, 0) + with.halves::<i16>(s, t)) as u32
        })
    }),
    family("M2_hmmpy{l,h}_{,r}s1", |i| {
        fractional::<u32, u32, u32>(i, |status, _, s, t, with| {
            status.saturate::<i32>(with.word_by_half::<i16>(s, t, 0)) as u32
        })
    }),
    family("M2_mmpy{l,h}_{,r}s? M2_mmac{l,h}s_{,r}s?", words_by_halves::<i16>),
    family("M2_mmpyu{l,h}_{,r}s? M2_mmacu{l,h}s_{,r}s?", words_by_halves::<u16>),
    family("M4_vrmpy{e,o}h{,_acc}_s?", |i| {
        fractional::<u64, u64, u64>(i, |_, x, s, t, with| {
            let term = |n| lane::<i32>(s, n) * with.half::<i16>(t, n);
            x.wrapping_add_signed(with.scaled(sum(2, term)))
        })
    }),
    family("M2_vmpy2s_s? M2_vmac2s_s?", |i| words::<u32>(i, product::<i16, i16>)),
    family("M2_vmpy2su_s? M2_vmac2su_s?", |i| words::<u32>(i, product::<i16, u16>)),
    family("M2_vmpy2es_s? M2_vmac2es_s?", |i| words::<u64>(i, even_product)),
    family("M2_vdmpys_s? M2_vdmacs_s?", |i| words::<u64>(i, dot::<i16, i16, 2>)),
    family("M2_vmpy2s_s?pack", |i| packed::<u32>(i, |s, t, n, _| product::<i16, i16>(s, t, n))),
    family("M2_vdmpyrs_s?", |i| packed::<u64>(i, |s, t, n, _| dot::<i16, i16, 2>(s, t, n))),
    family("M2_vmac2", |i| wrapping::<u32, i32>(i, product::<i16, i16>)),
    family("M2_vmac2es", |i| wrapping::<u64, i32>(i, even_product)),
    family("M2_vr{mpy,mac}_s0", |i| wrapping::<u64, i64>(i, dot::<i16, i16, 4>)),
    family("M5_v{mpy,mac}buu", |i| wrapping::<u32, i16>(i, product::<u8, u8>)),
    family("M5_v{mpy,mac}bsu", |i| wrapping::<u32, i16>(i, product::<i8, u8>)),
    family("M5_vr{mpy,mac}buu", |i| wrapping::<u64, i32>(i, dot::<u8, u8, 4>)),
    family("M5_vr{mpy,mac}bsu", |i| wrapping::<u64, i32>(i, dot::<i8, u8, 4>)),
    family("M5_vd{mpy,mac}bsu", |i| {
        fractional::<u64, u64, u64>(i, |status, x, s, t, _| {
            pack::<_, i16>(|n| {
                status.saturate::<i16>(lane::<i16>(x, n) + dot::<i8, u8, 2>(s, t, n))
            })
        })
    }),
    family("M4_pmpyw{,_acc}", |i| polynomial(i, |s, t| polynomial_multiply_64(s, t) as u64)),
    family("M4_vpmpyh{,_acc}", |i| polynomial(i, polynomial_halves)),
];

/// What the suffixes of a fractional multiply say. It takes the place of the immediates.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Options {
    /// What multiplies the product: 2 for `:<<1`, and negative for `-=`.
    scale: i8,
    /// -1 to take the conjugate of Rt, and otherwise 1.
    pub conjugate: i8,
    /// Which half of a word of Rs is used, and which of Rt.
    s_half: u8,
    t_half: u8,
    /// What `:rnd` adds.
    round: u32,
}

impl Options {
    fn of(i: Fields<'_>) -> Self {
        let any = |parts: &[&str]| parts.iter().any(|part| i.has(part));
        let sign = |is_negative| if is_negative { -1 } else { 1 };
        Self {
            scale: sign(i.has("nac")) << u8::from(i.has("s1")),
            conjugate: sign(any(&["sc_", "s0c", "whc", "rwc", "iwc"])),
            s_half: any(&["_hh", "_hl"]).into(),
            t_half: any(&["_hh", "_lh", "mpyh", "mpyuh", "hs_", "oh_"]).into(),
            round: if any(&["rnd", "_rs", "rs_", "rsc", "pack", "rp_"]) { 0x8000 } else { 0 },
        }
    }

    #[inline(always)]
    pub fn is_rounded(self) -> bool {
        self.round != 0
    }

    /// A product after its shift, sign and rounding.
    #[inline(always)]
    pub fn scaled(self, product: i64) -> i64 {
        product * i64::from(self.scale) + i64::from(self.round)
    }

    /// The chosen half of word `n` of Rt.
    #[inline(always)]
    fn half<T: Lane>(self, t: u64, n: usize) -> i64 {
        lane::<T>(t, 2 * n + usize::from(self.t_half))
    }

    #[inline(always)]
    fn halves<T: Lane>(self, s: u64, t: u64) -> i64 {
        self.scaled(lane::<T>(s, self.s_half.into()) * self.half::<T>(t, 0))
    }

    #[inline(always)]
    fn word_by_half<T: Lane>(self, s: u64, t: u64, n: usize) -> i64 {
        self.scaled(lane::<i32>(s, n) * self.half::<T>(t, n)) >> 16
    }
}

/// `Rx = operation(Rx, Rs, Rt)`, on registers `D`, `S` and `T` that are extended with zeros.
pub(super) fn fractional<D: Lane, S: Lane, T: Lane>(
    i: Fields<'_>,
    operation: impl Fn(&mut Status, u64, u64, u64, Options) -> D + Copy,
) -> Action {
    let [imm, extra] = cast(Options::of(i));
    assign(Operands { imm, extra, ..i.operands() }, move |cpu, o| {
        let (x, s, t) = (read::<D>(cpu, o.x), read::<S>(cpu, o.s), read::<T>(cpu, o.t));
        operation(&mut cpu.status, x.cast(), s.cast(), t.cast(), cast([o.imm, o.extra]))
    })
}

#[inline(always)]
fn by_register(cpu: &Cpu, o: &Operands) -> u32 {
    multiply(cpu.r(o.s), cpu.r(o.t))
}

#[inline(always)]
fn whole<S: Lane, T: Lane>(cpu: &Cpu, o: &Operands) -> i64 {
    multiply(read::<S>(cpu, o.s).cast(), read::<T>(cpu, o.t).cast())
}

fn upper(i: Fields<'_>, product: impl Fn(&Cpu, &Operands) -> i64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| (product(cpu, o) >> 32) as u32)
}

fn upper_saturated(i: Fields<'_>, combine: impl Fn(i64, i64) -> i64 + Copy) -> Action {
    assign(i.operands(), move |cpu, o| {
        let exact = combine(read::<i32>(cpu, o.x).into(), whole::<i32, i32>(cpu, o) >> 31);
        cpu.status.saturate::<i32>(exact) as u32
    })
}

fn halves<D: Lane, T: Lane>(i: Fields<'_>) -> Action {
    // This is what compilers make of a product of shorts.
    if i.has("ll_s0") && !i.has("rnd") {
        return accumulate(i, |cpu, o| whole::<T, T>(cpu, o).cast::<D>());
    }
    fractional::<D, u32, u32>(i, |_, x, s, t, with| {
        D::truncate(x.wrapping_add_signed(with.halves::<T>(s, t)))
    })
}

fn words_by_halves<T: Lane>(i: Fields<'_>) -> Action {
    fractional::<u64, u64, u64>(i, |status, x, s, t, with| {
        accumulate_words(status, x, |n| with.word_by_half::<T>(s, t, n))
    })
}

/// Adds a term to each word of `x`, and saturates.
#[inline(always)]
pub(super) fn accumulate_words(status: &mut Status, x: u64, term: impl Fn(usize) -> i64) -> u64 {
    pack::<u64, i32>(|n| status.saturate::<i32>(lane::<i32>(x, n) + term(n)))
}

#[inline(always)]
fn product<S: Lane, T: Lane>(s: u64, t: u64, n: usize) -> i64 {
    lane::<S>(s, n) * lane::<T>(t, n)
}

#[inline(always)]
fn even_product(s: u64, t: u64, n: usize) -> i64 {
    product::<i16, i16>(s, t, 2 * n)
}

/// The sum of products of group `n` of `COUNT` lanes.
#[inline(always)]
fn dot<S: Lane, T: Lane, const COUNT: usize>(s: u64, t: u64, n: usize) -> i64 {
    sum(COUNT, |member| product::<S, T>(s, t, COUNT * n + member))
}

/// Each word of Rxx gains a scaled term, and saturates.
fn words<S: Lane>(i: Fields<'_>, term: impl Fn(u64, u64, usize) -> i64 + Copy) -> Action {
    fractional::<u64, S, S>(i, move |status, x, s, t, with| {
        accumulate_words(status, x, |n| with.scaled(term(s, t, n)))
    })
}

/// Each half of Rd is the top of a term that has been scaled, rounded and saturated to a word.
pub(super) fn packed<S: Lane>(
    i: Fields<'_>,
    term: impl Fn(u64, u64, usize, Options) -> i64 + Copy,
) -> Action {
    fractional::<u32, S, S>(i, move |status, _, s, t, with| {
        pack::<_, i16>(|n| status.saturate::<i32>(with.scaled(term(s, t, n, with))) >> 16)
    })
}

/// Each lane `L` of Rxx gains a term.
fn wrapping<S: Lane, L: Lane>(
    i: Fields<'_>,
    term: impl Fn(u64, u64, usize) -> i64 + Copy,
) -> Action {
    fractional::<u64, S, S>(i, move |_, x, s, t, _| {
        pack::<_, L>(|n| add(lane::<L>(x, n), term(s, t, n)))
    })
}

fn polynomial(i: Fields<'_>, product: impl Fn(u64, u64) -> u64 + Copy) -> Action {
    update(i, |x, y| x ^ y, move |cpu, o| product(cpu.r(o.s).into(), cpu.r(o.t).into()))
}

/// The low halves of the two products come first, and then their high halves.
fn polynomial_halves(s: u64, t: u64) -> u64 {
    let low = polynomial_multiply_64(s & 0xffff, t & 0xffff) as u64;
    let high = polynomial_multiply_64(s >> 16, t >> 16) as u64;
    pack::<u64, u16>(|n| lane::<u16>([low, high][n % 2], n / 2))
}
