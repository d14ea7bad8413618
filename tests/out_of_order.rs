//! How an out-of-order core chooses pipes and queues, and what it predicts.
//!
//! Measured figures are from ocxtal/insn_bench_aarch64: `aws_graviton2.md` for Neoverse N1, and
//! `aws_graviton3.md` for Neoverse V1.

mod called;

use std::fs;

use serde_json::Value;
use sim_test_support::binary::{assert_refused, sim};

const GUEST: &str = "tests/guests/wide-cores.elf";
const REPETITIONS: f64 = 9_600.0;

/// The cycles of one repetition in a function of `guests/wide-cores.S`.
fn time(cpu: &str, function: &str) -> f64 {
    called::cycles(GUEST, cpu, function) / REPETITIONS
}

#[track_caller]
fn assert_near(cycles: f64, wanted: f64) {
    assert!((cycles / wanted - 1.0).abs() < 0.06, "{cycles} cycles, not {wanted}");
}

/// A built-in model, with the first line that starts like each of `lines` replaced by it.
fn edited(cpu: &str, lines: &[(&str, &str)]) -> tempfile::TempPath {
    let mut text = sim(&["cpus", cpu]).out;
    for (start, new) in lines {
        let old = text.lines().find(|line| line.trim_start().starts_with(start)).unwrap();
        text = text.replacen(old, new, 1);
    }
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap().into_temp_path();
    fs::write(&file, text).unwrap();
    file
}

/// A multiply takes 3.03 cycles of N1's third ALU, and an addition 1 of any.
#[test]
fn additions_leave_the_multiplier_to_multiplies() {
    assert_near(time("neoverse-n1", "multiply_beside_chain"), 3.03);
}

/// V1 runs four `eor` in a cycle, or two `shl`, which only one of its queues takes.
#[test]
fn twin_queues_share_what_both_can_run() {
    assert_near(time("neoverse-v1", "logic"), 0.25);
    assert_near(time("neoverse-v1", "shift"), 0.5);
    assert_near(time("neoverse-v1", "shift_and_logic"), 0.5);
}

/// By Little's law, queues of 2 × 4 places that are each kept for 1 + 7 cycles pass one a cycle.
#[test]
fn a_place_in_a_queue_is_kept_for_the_hold() {
    let queue = (
        r#"{ pipes = ["V02"], twin"#,
        r#"{ pipes = ["V02"], twin = ["V13"], uops = 4, hold = 7 },"#,
    );
    let model = edited("neoverse-v1", &[queue]);
    assert_near(time(model.to_str().unwrap(), "logic"), 1.0);
    assert_near(time(model.to_str().unwrap(), "shift"), 2.0);
}

/// The history is longer than the loop, so it has no exit that cannot be foreseen.
/// A few of its 100 exits may be missed while the predictor learns.
#[test]
fn the_exit_of_a_short_loop_that_a_jump_closes_is_predicted() {
    let done = sim(&["call", GUEST, "top_tested", "--cpu", "neoverse-n1", "--stats-json", "-"]);
    let stats: Value = serde_json::from_str(&done.out).expect(&done.err);
    let missed = stats["branches"]["mispredicted"].as_u64().unwrap();
    assert!(missed <= 5, "{missed}");
}

#[test]
fn keys_for_out_of_order_queues_and_dispatch_are_refused_elsewhere() {
    let in_dispatch =
        (r#"{ pipes = ["L"], uops = 6"#, r#"{ pipes = ["L"], twin = ["B"], uops = 6 },"#);
    for (cpu, line, message) in [
        ("neoverse-v1", in_dispatch, "only an out-of-order queue has a `twin`"),
        ("cortex-a55", ("uop_width", "uop_width = 2\nspread_uops = true"), "has no `spread_uops`"),
    ] {
        let model = edited(cpu, &[line]);
        assert_refused(&["call", GUEST, "logic", "--cpu", model.to_str().unwrap()], &[message]);
    }
}

/// Cortex-A72 runs 1.5 vector adds in a cycle, each of which has two of its three places.
#[test]
fn an_instructions_micro_ops_can_be_dispatched_in_two_cycles() {
    assert_near(time("cortex-a72", "logic"), 1.0 / 1.5);
    let together = edited("cortex-a72", &[("spread_uops", "")]);
    assert_near(time(together.to_str().unwrap(), "logic"), 1.0);
}
