//! `sim call`, end to end, on the objects of `tests/guests/call`.

use std::fs;

use serde_json::{Value, json};
use sim_iss::{Call, Machine};
use sim_test_support::binary::{Done, assert_mentions, assert_refused, sim};

const AARCH64: &str = "tests/guests/call/aarch64.o";
const THUMB: &str = "tests/guests/call/thumb.o";
const HEXAGON: &str = "tests/guests/call/hexagon.o";
const LIBRARY: &str = "tests/guests/call/aarch64.so";
const ARCHIVE: &str = "tests/guests/call/aarch64-helper.a";
const FILES: [&str; 4] = [AARCH64, THUMB, HEXAGON, LIBRARY];

fn call(file: &str, rest: &str) -> Done {
    sim(&["call", file].into_iter().chain(rest.split(' ')).collect::<Vec<_>>())
}

fn stats(file: &str, rest: &str) -> Value {
    let done = call(file, &format!("{rest} --stats-json -"));
    let mut stats: Value = serde_json::from_str(&done.out).expect(&done.err);
    assert_eq!(stats["stop"]["code"], done.status);
    stats["host"].take();
    stats
}

fn returned(file: &str, rest: &str) -> Value {
    stats(file, rest)["call"]["returned"].take()
}

#[track_caller]
fn assert_faults(file: &str, rest: &str, wanted: &[&str]) {
    let done = call(file, rest);
    assert_eq!((done.status, done.out.as_str()), (139, ""), "{file} {rest}: {}", done.err);
    assert_mentions(&done.err, wanted);
}

#[test]
fn the_result_has_the_figures_of_the_json() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input");
    fs::write(&input, [1, 2, 0xfd]).unwrap();
    let arguments = format!("dot file:{0} file:{0} 3", input.display());
    for file in FILES {
        let (done, stats) = (call(file, &arguments), stats(file, &arguments));
        assert_eq!((done.status, done.err.as_str()), (0, ""));
        let rows = [
            format!("cycles        {}\n", stats["cycles"]),
            format!("instructions  {}\n", stats["instructions"]),
        ];
        assert_mentions(&done.out, &[&rows[0], &rows[1], "returned      14 (0xe)"]);
        assert_eq!(stats["stop"], json!({"reason": "exit", "code": 0}));
        let causes = stats["causes"].as_object().unwrap().values();
        assert_eq!(stats["cycles"], causes.map(|it| it.as_u64().unwrap()).sum::<u64>());
        assert_eq!(stats["functions"].as_array().unwrap().len(), 1);
        assert_eq!(stats["functions"][0]["instructions"], stats["instructions"]);
    }
}

/// `get` is a load and a return, which on Hexagon share a packet.
#[test]
fn only_the_functions_own_instructions_count() {
    for file in FILES {
        for mode in ["--cold", "--no-timing", "--warm-ups=3", "--function=get"] {
            assert_eq!(
                stats(file, &format!("get buf:1 0 {mode}"))["instructions"],
                2,
                "{file} {mode}"
            );
        }
    }
}

#[test]
fn a_warm_call_has_warm_caches_and_fresh_data() {
    for file in FILES {
        assert_eq!(returned(file, "count_calls --warm-ups 3")["int32"], 42, "{file}");
    }
    for file in [AARCH64, HEXAGON] {
        let [warm, cold] =
            ["", " --cold"].map(|mode| stats(file, &format!("dot rand:4K rand:4K 4096{mode}")));
        assert_eq!(
            (&warm["caches"]["memory_lines"], &warm["call"]["warm_ups"]),
            (&json!(0), &json!(1))
        );
        assert!(cold["caches"]["memory_lines"].as_u64() >= Some(8192 / 128));
        assert!(cold["cycles"].as_u64() > warm["cycles"].as_u64());
        assert_eq!(warm["call"]["returned"], cold["call"]["returned"]);
    }
}

/// The first bytes are SplitMix64's for the seed 2.
#[test]
fn buffers_are_dumped_as_one_call_leaves_them() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
    let dumps = format!("--dump 1={} --dump 2={}", first.display(), second.display());
    for file in FILES {
        assert_eq!(call(file, &format!("bump buf:0 buf:5+3 1 3 {dumps}")).status, 0);
        assert_eq!(
            [&first, &second].map(|it| fs::read(it).unwrap()),
            [vec![], vec![0, 1, 1, 1, 0]]
        );

        let done = call(file, &format!("copy buf:5000+1 rand:5000 5000 {dumps}"));
        assert_mentions(&done.err, &["built-in", "memcpy"]);
        let copy = fs::read(&first).unwrap();
        assert_eq!(copy, fs::read(&second).unwrap());
        assert_eq!(copy[..8], 0x9758_35de_1c97_56ce_u64.to_le_bytes());
    }
}

#[test]
fn buffers_are_aligned_and_in_different_cache_sets() {
    for (file, alignment) in [(AARCH64, 64), (THUMB, 64), (HEXAGON, 128)] {
        let address = returned(file, "address buf:100+5")["word"].as_u64().unwrap();
        assert_eq!(address % alignment, 5, "{file}");
        // A fault says where a buffer is.
        let start = |call: &str| {
            let message = stats(file, call)["stop"]["message"].to_string();
            u64::from_str_radix(
                message.split("0x").nth(1).unwrap().trim_end_matches([')', '"']),
                16,
            )
            .unwrap()
        };
        let (first, second) = (start("put buf:4K -1"), start("bump buf:4K buf:4K -1 -1"));
        assert_ne!(first % 4096, second % 4096, "{file}");
    }
}

#[test]
fn an_overrun_names_the_instruction_and_the_argument() {
    for file in FILES {
        let wanted = ["buffer overrun: write to offset 100", "argument 1 (100 bytes", "in put+0x"];
        assert_faults(file, "put buf:100+3 100", &wanted);
        assert_faults(file, "put buf:100+3 -4", &["buffer underrun: write to offset -4"]);
        assert_faults(file, "bump 0 buf:4K 4000 5000", &["read from offset 4096", "argument 2"]);
        assert_faults(file, "get buf:128 1000", &["read from offset 1000"]);
        assert_faults(file, "copy buf:99 buf:200 100", &["offset 99", "argument 1", "(built-in)"]);
        assert_faults(file, "put 0 4", &["write to 0x4"]);
        assert_eq!(call(file, "bump 0 buf:100+200 -200 99").err, "");
    }
    assert_faults(AARCH64, "put buf:1 1", &["strb w8, [x0, w1, sxtw]", "kernels.c:23)"]);
}

#[test]
fn a_read_within_the_last_block_is_warned_of_once_and_costs_no_more() {
    for file in FILES {
        let done = call(file, "dot buf:10 buf:64 64");
        assert_eq!((done.status, done.err.matches("warning").count()), (0, 1), "{}", done.err);
        assert_mentions(&done.err, &["read from offset 10, past the end of argument 1"]);
        let cycles = |size| stats(file, &format!("dot buf:{size} buf:64 64"))["cycles"].take();
        assert_eq!(cycles(10), cycles(64));
    }
}

#[test]
fn a_missing_symbol_is_named_when_it_is_reached() {
    for file in FILES {
        assert_eq!(returned(file, "call_helper 0")["int32"], -1);
        assert_faults(file, "call_helper 1", &["call of helper", "--link", "after call_helper+"]);
        assert_faults(file, "read_table 5000", &["read from table", "--link", "in read_table+"]);
        let helper = file.replace(".so", ".o").replace(".o", "-helper.o");
        assert_eq!(returned(file, &format!("call_helper -5 --link {helper}"))["int32"], -14);
        assert_eq!(returned(file, &format!("read_table 2 --link {helper}"))["int32"], 30);
    }
    assert_eq!(returned(AARCH64, &format!("call_helper 2 --link {ARCHIVE}"))["int32"], 7);
    assert_eq!(returned(ARCHIVE, "helper 2")["int32"], 6);
}

#[test]
fn floats_and_wide_integers_go_both_ways() {
    for file in FILES {
        assert_mentions(&call(file, "choose_float 1 1.5f 2.0 -2.5f").out, &["as float    -2.5\n"]);
        let done = call(file, "choose_float 0 1.5f 2.0 -2.5f --returns float");
        assert!(done.out.ends_with("returned      1.5\n"), "{}", done.out);
        assert_eq!(returned(file, "subtract -0x10 0x100000000")["int64"], -0x1_0000_0010_i64);
    }
    assert_eq!(returned(THUMB, "address 1.0f --float-abi soft")["word"], 0x3f80_0000);
}

#[test]
fn limits_are_those_of_the_call() {
    for file in FILES {
        let stats = stats(file, "spin --max-instructions 1000");
        assert_eq!((&stats["stop"]["code"], &stats["instructions"]), (&json!(124), &json!(1000)));
        assert_eq!(stats["call"]["returned"], Value::Null);
        assert_eq!(call(file, "spin --max-cycles 1000").status, 124);
        assert_eq!(call(file, "get buf:1 0 --max-instructions 2").status, 0);
    }
}

#[test]
fn a_board_has_buffers_in_its_best_memory_and_says_when_not() {
    let address =
        |options: &str| returned(THUMB, &format!("address {options}"))["word"].as_u64().unwrap();
    assert!((0x2000_0000..0x2008_0000).contains(&address("buf:400K")));
    assert!((0x2100_0000..0x2140_0000).contains(&address("buf:1M")));
    assert_mentions(
        &call(THUMB, "address buf:1M").err,
        &["dtcm has no room for argument 1", "in sram"],
    );
    let small = "examples/boards/stm32f407.toml";
    assert!((0x1000_0000..0x1001_0000).contains(&address(&format!("buf:1K --board {small}"))));
    assert_refused(
        &["call", THUMB, "address", "buf:1M", "--board", small],
        &["no room for argument 1"],
    );
}

/// Each `main` prints a checksum, so the start-up code has run, and its output is not the result.
#[test]
fn a_function_of_a_program_can_be_called() {
    for file in ["examples/hello.elf", "examples/cortex-m/helium.elf", "examples/hexagon/hvx.elf"] {
        let (run, called) = (sim(&["run", file]), call(file, "main --cold"));
        assert_eq!(called.status, 0, "{}", called.err);
        assert!(called.err.ends_with(&run.out) && !called.out.contains(&run.out), "{}", called.err);
    }
}

#[test]
fn mistakes_are_refused_before_the_call() {
    assert_refused(
        &["call", THUMB, "count_cals"],
        &["no function \"count_cals\"", "did you mean count_calls?"],
    );
    assert_refused(&["call", ARCHIVE, "helpr"], &["did you mean helper?"]);
    assert_refused(&["call", THUMB, "memcpy"], &["no function"]);
    assert_refused(&["call", THUMB, "spin", "--link", AARCH64], &["is for AArch64"]);
    assert_refused(&["call", THUMB, "spin", "--link", THUMB], &["defines", "and so does"]);
    assert_refused(&["call", THUMB, "spin", "--link", "Cargo.toml"], &["not an ELF file"]);
    assert_refused(&["call", THUMB, "spin", "file:no/such"], &["no/such"]);
    assert_refused(&["call", THUMB, "spin", "buf:1", "--dump", "1=no/such"], &["cannot write"]);
    assert_refused(&["call", AARCH64, "spin", "buf:0xffffffffffffffff"], &["--max-memory"]);
    assert_refused(&["call", AARCH64, "spin", "buf:1+0xffffffffffffffff"], &["no room"]);
    assert_refused(&["call", AARCH64, "spin", "--float-abi", "soft"], &["for Cortex-M"]);
    for usage in ["spin buf:x", "spin 1 --dump 1=x", "spin --dump 1=x", "spin buf:1 --dump 0=x"] {
        assert_eq!(call(THUMB, usage).status, 2, "{usage}");
    }
}

/// Whatever a damaged file comes to, it is no panic, and an error is one line.
#[test]
fn damaged_files_are_survived() {
    let copy = tempfile::NamedTempFile::new().unwrap();
    for file in FILES.into_iter().chain([ARCHIVE]) {
        let (bytes, mut refused) = (fs::read(file).unwrap(), 0);
        for at in (0..bytes.len()).step_by(13) {
            let mut damaged = bytes.clone();
            damaged[at] ^= [0xff, 0x80, 0x01][at % 3];
            fs::write(&copy, damaged).unwrap();
            let call = Call::new(if file == ARCHIVE { "helper" } else { "count_calls" });
            let builder = Machine::builder(copy.path()).call(call).timing(false);
            match builder.max_instructions(1000).max_memory(sim_iss::Size::new(1 << 24)).build() {
                Ok(mut machine) => drop((machine.run(), machine.stats())),
                Err(error) => {
                    assert_eq!(format!("{error:#}").lines().count(), 1);
                    refused += 1;
                }
            }
        }
        assert!(refused > 0, "{file}");
    }
}

#[test]
fn repeated_calls_do_the_same_work_and_may_overlap() {
    for file in FILES {
        let [one, ten] = [1, 10].map(|n| stats(file, &format!("dot rand:3 rand:3 3 --repeat {n}")));
        let figure = |stats: &Value, name: &str| stats[name].as_u64().unwrap();
        assert_eq!(figure(&ten, "instructions"), 10 * figure(&one, "instructions") + 9, "{file}");
        assert_eq!(
            (&ten["call"]["returned"], &ten["call"]["repeats"]),
            (&one["call"]["returned"], &json!(10))
        );
        assert!(file != AARCH64 || figure(&ten, "cycles") < 10 * figure(&one, "cycles"));
        let mean = format!("  a call      {:.1}\n", figure(&ten, "cycles") as f64 / 10.0);
        let done = call(file, "dot rand:3 rand:3 3 --repeat 10");
        assert_mentions(&done.out, &["10 warm calls of dot", &mean]);
    }
}
