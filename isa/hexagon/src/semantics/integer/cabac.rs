//! `decbin`: one decision of H.264's arithmetic decoder. The tables are that standard's.

use super::alu32::combine;
use super::form::assign;
use crate::cpu::{Cpu, Operands, P0};
use crate::semantics::{Family, family};

pub(super) const FAMILIES: &[Family] = &[family("S2_cabacdecbin", |i| {
    assign(Operands { e: i.result(P0), ..i.operands() }, decode_bin)
})];

/// `rangeTabLPS`, by the quarter of the range and then by state.
const RANGE_LPS: [[u8; 64]; 4] = [
    [
        128, 128, 128, 123, 116, 111, 105, 100, 95, 90, 85, 81, 77, 73, 69, 66, 62, 59, 56, 53, 51,
        48, 46, 43, 41, 39, 37, 35, 33, 32, 30, 29, 27, 26, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15,
        14, 14, 13, 12, 12, 11, 11, 10, 10, 9, 9, 8, 8, 7, 7, 7, 6, 6, 6, 2,
    ],
    [
        176, 167, 158, 150, 142, 135, 128, 122, 116, 110, 104, 99, 94, 89, 85, 80, 76, 72, 69, 65,
        62, 59, 56, 53, 50, 48, 45, 43, 41, 39, 37, 35, 33, 31, 30, 28, 27, 26, 24, 23, 22, 21, 20,
        19, 18, 17, 16, 15, 14, 14, 13, 12, 12, 11, 11, 10, 9, 9, 9, 8, 8, 7, 7, 2,
    ],
    [
        208, 197, 187, 178, 169, 160, 152, 144, 137, 130, 123, 117, 111, 105, 100, 95, 90, 86, 81,
        77, 73, 69, 66, 63, 59, 56, 54, 51, 48, 46, 43, 41, 39, 37, 35, 33, 32, 30, 29, 27, 26, 25,
        23, 22, 21, 20, 19, 18, 17, 16, 15, 15, 14, 13, 12, 12, 11, 11, 10, 10, 9, 9, 8, 2,
    ],
    [
        240, 227, 216, 205, 195, 185, 175, 166, 158, 150, 142, 135, 128, 122, 116, 110, 104, 99,
        94, 89, 85, 80, 76, 72, 69, 65, 62, 59, 56, 53, 50, 48, 45, 43, 41, 39, 37, 35, 33, 31, 30,
        28, 27, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 14, 13, 12, 12, 11, 11, 10, 9, 2,
    ],
];

/// `transIdxLPS`.
const NEXT_STATE_LPS: [u8; 64] = [
    0, 0, 1, 2, 2, 4, 4, 5, 6, 7, 8, 9, 9, 11, 11, 12, 13, 13, 15, 15, 16, 16, 18, 18, 19, 19, 21,
    21, 22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30, 30, 30, 31, 32, 32, 33, 33, 33, 34,
    34, 35, 35, 35, 36, 36, 36, 37, 37, 37, 38, 38, 63,
];

/// The range has its nine bits at the top of a word.
const RANGE_SHIFT: u32 = 23;

/// Rss has the offset above the range, and Rtt the context above the count of bits to drop first.
fn decode_bin(cpu: &mut Cpu, o: &Operands) -> u64 {
    let (s, t) = (cpu.pair(o.s), cpu.pair(o.t));
    let (state, likely) = ((t >> 32) as u32 & 63, (t >> 40) as u32 & 1);
    let (offset, range) = (((s >> 32) as u32) << (t & 31), (s as u32) << (t & 31));
    let least = u32::from(RANGE_LPS[(range >> 29 & 3) as usize][state as usize]) << RANGE_SHIFT;
    let most = (range & u32::MAX << RANGE_SHIFT).wrapping_sub(least);
    if offset < most {
        cpu.set_r(o.e, likely);
        combine(offset, most | likely << 8 | (state + u32::from(state < 62)))
    } else {
        cpu.set_r(o.e, likely ^ 1);
        let (state, likely) = (NEXT_STATE_LPS[state as usize], likely ^ u32::from(state == 0));
        combine(offset - most, least | likely << 8 | u32::from(state))
    }
}
