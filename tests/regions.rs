//! Marked regions. The guests' sources give the length of each.

use serde_json::{Value, json};
use sim_test_support::binary::{assert_mentions, assert_refused, sim};

const CHAIN: &str = "tests/guests/regions/chain.elf";
const EXAMPLE: &str = "examples/regions.elf";
const OBJECTS: [&str; 3] = [
    "tests/guests/regions/aarch64.o",
    "tests/guests/regions/thumb.o",
    "tests/guests/regions/hexagon.o",
];

/// The marker, the call, a move, 1,000 passes of 102, and the return.
const WORK: u64 = 3 + 1000 * 102 + 1;
/// Four levels of 8 instructions and the last of 7, less the outermost end and return.
const DEEP: u64 = 4 * 8 + 7 - 2;

/// The JSON of a command, and its standard error.
fn stats(arguments: &[&str]) -> (Value, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = ["--clear-env", "--stats-json", file.path().to_str().unwrap()];
    let done = sim(&[arguments, &options].concat());
    assert_eq!(done.status, 0, "{}", done.err);
    (serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap(), done.err)
}

/// The name, the entries and the instructions of each.
fn regions(stats: &Value) -> Value {
    let regions = stats["scope"]["regions"].as_array().unwrap().iter();
    regions.map(|it| json!([it["name"], it["entries"], it["instructions"]])).collect()
}

#[test]
fn the_figures_cover_the_marked_code_and_the_run_keeps_its_cycles() {
    for cpu in ["--cpu=cortex-a53", "--cpu=neoverse-v2"] {
        let (marked, report) = stats(&["run", CHAIN, cpu, "--stats"]);
        assert_eq!(regions(&marked), json!([["work", 1, WORK], ["deep", 1, DEEP]]));
        assert_eq!(marked["instructions"], WORK + DEEP);
        assert_mentions(&report, &["in 2 marked regions", "of the run", "--ignore-markers"]);
        assert!(!report.contains("warning"), "{report}");

        let cycles = |index: usize| marked["scope"]["regions"][index]["cycles"].as_u64().unwrap();
        assert_eq!(marked["cycles"], cycles(0) + cycles(1));
        // Each addition waits a cycle for the one before.
        assert!((100_000..103_000).contains(&cycles(0)), "{}", cycles(0));

        let (whole, report) = stats(&["run", CHAIN, cpu, "--stats", "--ignore-markers"]);
        assert!(whole["scope"].is_null() && !report.contains("marked"));
        assert_eq!(whole["cycles"], marked["scope"]["total_cycles"]);
        assert_eq!(whole["instructions"], marked["scope"]["total_instructions"]);
    }
    assert_eq!(stats(&["run", CHAIN, "--no-timing"]).0["instructions"], WORK + DEEP);
}

#[test]
fn regions_and_functions_can_be_chosen() {
    let (deep, report) = stats(&["run", CHAIN, "--region=deep", "--region=deep", "--stats"]);
    assert_eq!((regions(&deep), &deep["instructions"]), (json!([["deep", 1, DEEP]]), &json!(DEEP)));
    assert_mentions(&report, &["in the region deep"]);

    let (function, _) = stats(&["run", CHAIN, "--function=chain"]);
    assert_eq!(function["instructions"], WORK - 2);
    let (both, report) = stats(&["run", CHAIN, "--function=chain", "--region=deep", "--stats"]);
    assert_eq!(both["instructions"], WORK - 2 + DEEP);
    assert_mentions(&report, &["in 1 call of chain and the region deep"]);

    assert_refused(&["run", CHAIN, "--region=wrok"], &["no region \"wrok\"", "did you mean work?"]);
    assert_refused(&["run", "examples/hello.elf", "--region=a"], &["has no markers"]);
}

#[test]
fn a_call_heeds_the_markers_of_its_own_function_on_each_isa() {
    for object in OBJECTS {
        for warmth in ["--cold", "--warm-ups=2"] {
            let call = |arguments: &[&str]| stats(&[&["call", object, warmth], arguments].concat());
            let (repeated, said) = call(&["repeated"]);
            assert_eq!(regions(&repeated), json!([["ten", 3, 33]]), "{object}");
            assert_eq!(repeated["cycles"], repeated["scope"]["regions"][0]["cycles"]);
            assert_mentions(&said, &["only the marked code"]);
            let (whole, _) = call(&["repeated", "--ignore-markers"]);
            assert_eq!(whole["instructions"], 3 * 17 + 1);
            assert_eq!(whole["cycles"], repeated["scope"]["total_cycles"]);

            let (nested, _) = call(&["nested"]);
            assert_eq!(regions(&nested), json!([["outer", 1, 29], ["inner", 1, 21]]));
            assert_eq!(nested["instructions"], 29);
            assert_eq!(call(&["nested", "--region=inner"]).0["instructions"], 21);

            let (unmarked, said) = call(&["unmarked"]);
            assert_eq!((&unmarked["instructions"], said.as_str()), (&json!(7), ""));
            assert!(unmarked["scope"].is_null());
            assert_eq!(unmarked["functions"][0]["instructions"], 7);
        }
    }
}

#[test]
fn markers_that_do_not_pair_up_or_never_run_are_warned_of() {
    for object in OBJECTS {
        let (careless, said) = stats(&["call", object, "careless"]);
        assert_mentions(&said, &["\"unbegun\" ended where it had not", "\"unended\" never ended"]);
        // The call that warms up leaves its region open, which must not count for the next.
        assert_eq!(careless["instructions"], 5);
        assert_eq!(careless["functions"][0]["instructions"], 5);

        let (idle, said) = stats(&["call", object, "unmarked", "--region=ten"]);
        assert_mentions(&said, &["\"ten\" never ran"]);
        assert_eq!(idle["cycles"], 0);
    }
}

#[test]
fn an_interrupt_at_a_marker_does_not_count_it_twice() {
    for cpu in ["--cpu=cortex-m55", "--cpu=cortex-m4"] {
        let (stats, said) = stats(&["run", "tests/guests/regions/interrupted.elf", cpu]);
        assert_eq!(stats["scope"]["regions"][0]["entries"], 1000);
        assert!(stats["causes"]["exception"].as_u64() > Some(0));
        assert!(!said.contains("warning"), "{said}");
    }
}

#[test]
fn a_run_with_no_report_takes_no_notice_of_markers() {
    let done = sim(&["run", EXAMPLE]);
    assert_eq!((done.status, done.err.as_str()), (0, ""));
    assert_eq!(done.out, sim(&["run", EXAMPLE, "--stats"]).out);
}
