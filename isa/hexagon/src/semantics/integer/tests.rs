//! The opcodes that QEMU lacks, with results worked out from the manual.

use crate::semantics::alone::Alone;

/// R1:0 and the overflow flag, after an opcode has been given R2 and R3 in its syntax's order.
fn run(opcode: &str, s: u32, t: u32) -> (u64, bool) {
    let mut alone = Alone::new(opcode, &[0, 2, 3]);
    alone.cpu().set_r(2, s);
    alone.cpu().set_r(3, t);
    let cpu = alone.run();
    (cpu.pair(0), cpu.status.overflow)
}

#[test]
fn deprecated_encodings_do_what_their_successors_do() {
    assert_eq!(run("dep_A2_addsat", 5, -7_i32 as u32), (0xffff_fffe, false));
    assert_eq!(run("dep_A2_addsat", 0x7fff_fff0, 0x10), (0x7fff_ffff, true));
    assert_eq!(run("dep_A2_subsat", 7, 5), (2, false));
    assert_eq!(run("dep_A2_subsat", 0x8000_0000, 1), (0x8000_0000, true));
    assert_eq!(run("dep_S2_packhl", 0x1111_2222, 0x3333_4444), (0x1111_3333_2222_4444, false));
}
