//! Linux on Hexagon, with 4 KiB pages and the lower 3 GiB of 32-bit addresses.

use super::Argument::{Pages, Pair, Word};
use super::Port;

pub(super) const PORT: Port = Port {
    machine: "hexagon",
    word_size: 4,
    address_end: 0xc000_0000,
    program_base: 0x0800_0000,
    mapping_end: 0xb000_0000,
    min_signal_stack: 2048,
    has_signal_restorer: false,
    // { r6 = #139 } { trap0(#1) }
    signal_return: [0x7800_d166, 0x5400_c004],
    directory_flag: 0o200000,
    no_follow_flag: 0o400000,
    // A pair starts at an even register, except in the calls that the kernel declares in halves.
    arguments: &[
        ("pread64", &[Word(0), Word(1), Word(2), Pair(4, 5)]),
        ("pwrite64", &[Word(0), Word(1), Word(2), Pair(4, 5)]),
        ("preadv", &[Word(0), Word(1), Word(2), Pair(3, 4)]),
        ("pwritev", &[Word(0), Word(1), Word(2), Pair(3, 4)]),
        ("_llseek", &[Word(0), Pair(2, 1), Word(4), Word(3)]),
        ("truncate", &[Word(0), Pair(2, 3)]),
        ("ftruncate", &[Word(0), Pair(2, 3)]),
        ("fallocate", &[Word(0), Word(1), Pair(2, 3), Pair(4, 5)]),
        ("fadvise64", &[Word(0), Pair(2, 3), Pair(4, 5), Word(1)]),
        ("statfs", &[Word(0), Word(2)]),
        ("fstatfs", &[Word(0), Word(2)]),
        ("mmap", &[Word(0), Word(1), Word(2), Word(3), Word(4), Pages(5)]),
    ],
    // The low seven bits are no features: they number the version.
    feature_names: ["- - - - - - - hvx cabac hvx_length_128b hvx_ieee_fp audio", ""],
};

/// The versions that `AT_HWCAP` numbers, from 1.
const VERSIONS: [u32; 15] = [2, 3, 4, 5, 55, 60, 62, 65, 66, 67, 68, 69, 71, 73, 79];

/// LLVM's names for the features of `AT_HWCAP`, from bit 7.
const FEATURES: [&str; 5] = ["hvx", "cabac", "hvx-length128b", "hvx-ieee-fp", "audio"];

pub(super) fn hwcap(has: impl Fn(&str) -> bool) -> u64 {
    let version = VERSIONS.iter().rposition(|version| has(&format!("v{version}")));
    let features = (7..).zip(FEATURES).map(|(bit, name)| u64::from(has(name)) << bit);
    version.map_or(0, |index| index as u64 + 1) | features.sum::<u64>()
}
