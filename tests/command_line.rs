//! The `sim` binary, end to end.

use std::fs;

use serde_json::{Value, json};
use sim_test_support::binary::{Done, assert_mentions, assert_refused, sim};

const BEHAVIOUR: &str = "tests/guests/behaviour.elf";
const BOTTLENECKS: &str = "examples/bottlenecks.elf";

fn behave(what: &str, options: &[&str]) -> Done {
    sim(&[&["run", BEHAVIOUR, what], options].concat())
}

/// The JSON of a run, without what varies.
fn stats(arguments: &[&str]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    let done = sim(&[&["run", "--stats-json", file.path().to_str().unwrap()], arguments].concat());
    let mut stats: Value = serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    assert_eq!(stats["stop"]["code"], done.status);
    assert!(stats.as_object_mut().unwrap().remove("host").is_some());
    stats
}

/// The checksum is QEMU's.
#[test]
fn the_example_runs_in_every_mode_and_the_report_fits_a_screen() {
    for mode in [
        "--no-timing",
        "--cpu=cortex-a53",
        "--cpu=Cortex-A55",
        "--cpu=neoverse-n1+nocrypto",
        "--isolate",
    ] {
        let done = sim(&["run", BOTTLENECKS, mode, "--stats"]);
        assert_eq!((done.status, done.out.as_str()), (0, "checksum 0bb7ce1c\n"), "{}", done.err);
        // The loops may take a second one.
        let (summary, loops) = done.err.split_once("Loop at").unwrap_or((&done.err, ""));
        assert!(
            summary.lines().count() <= 24
                && loops.lines().count() <= 24
                && done.err.lines().all(|line| line.chars().count() <= 80),
            "{}",
            done.err
        );
        assert!(!done.err.contains('\x1b'));
    }
    let report = sim(&["run", BOTTLENECKS, "--stats"]).err;
    assert_mentions(
        &report,
        &["neoverse-v2", "IPC", "simulated time", "L1D", "mispredict", "walk_list", "a second"],
    );
}

#[test]
fn figures_repeat_and_add_up() {
    let first = stats(&[BOTTLENECKS]);
    assert_eq!(first, stats(&[BOTTLENECKS, "--stats"]));
    assert_eq!(first["stop"], json!({"reason": "exit", "code": 0}));
    assert_eq!((&first["schema"], &first["cpu"]), (&json!(1), &json!("neoverse-v2")));

    let causes = first["causes"].as_object().unwrap().values();
    assert_eq!(first["cycles"], causes.map(|cycles| cycles.as_u64().unwrap()).sum::<u64>());
    for field in ["cycles", "instructions"] {
        let functions = first["functions"].as_array().unwrap().iter();
        assert_eq!(
            first[field],
            functions.map(|function| function[field].as_u64().unwrap()).sum::<u64>()
        );
    }
    let untimed = stats(&[BOTTLENECKS, "--no-timing"]);
    assert_eq!(
        (&untimed["instructions"], &untimed["cycles"]),
        (&first["instructions"], &Value::Null)
    );
}

#[test]
fn a_function_is_reported_alone_and_changes_no_figure() {
    let whole = stats(&[BOTTLENECKS]);
    let own = |name: &str| {
        whole["functions"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
    };
    let part = stats(&[BOTTLENECKS, "--function", "shell_sort", "--function", "walk_list"]);
    assert_eq!(
        (&part["scope"]["calls"], &part["scope"]["total_cycles"]),
        (&json!(40), &whole["cycles"])
    );
    for field in ["cycles", "instructions"] {
        assert_eq!(
            part[field],
            own("shell_sort")[field].as_u64().unwrap() + own("walk_list")[field].as_u64().unwrap()
        );
    }
    let with_callees = stats(&[BOTTLENECKS, "--function", "main", "--no-timing"]);
    assert_eq!(with_callees["instructions"], whole["instructions"].as_u64().unwrap() - 5);
    assert_refused(&["run", BOTTLENECKS, "--function", "shellsort"], &["did you mean shell_sort?"]);
}

#[test]
fn the_guest_gets_its_arguments_and_environment() {
    assert_eq!(
        sim(&["run", BEHAVIOUR, "echo", "a b", "--no-timing", "-1", "--", "--stats"]).out,
        "a b\n-1\n--stats\n"
    );
    assert_eq!(sim(&["run", "--", BEHAVIOUR, "echo", "--help"]).out, "--help\n");
    assert_eq!(
        behave("environment", &["--clear-env", "--env", "A=1", "--env", "A=b=c"]).out,
        "A=b=c\n"
    );
    assert_mentions(&behave("environment", &[]).out, &["CARGO_MANIFEST_DIR="]);
    assert_eq!(behave("exit", &[]).status, 42);
}

/// The statuses are those of Linux.
#[test]
fn a_death_is_explained() {
    for (what, status, wanted) in [
        ("null", 139, &["write to 0x0", "not mapped", "str w", "store_to+0x", "behaviour.c:"][..]),
        ("read-only", 139, &["not writable"]),
        ("wild-jump", 139, &["fetch from 0x1000", "after main+0x"]),
        ("odd-jump", 135, &["misaligned"]),
        ("misaligned", 135, &["misaligned", "ldxr"]),
        ("undefined", 132, &["undefined instruction", "0xffffffff", "main+0x"]),
        ("privileged", 132, &["mrs x0, SCTLR_EL1"]),
        ("breakpoint", 133, &["brk #0x1"]),
    ] {
        let done = behave(what, &[]);
        assert_eq!(done.status, status, "{}", done.err);
        assert_mentions(&done.err, wanted);
    }
    assert_eq!(stats(&[BEHAVIOUR, "null"])["stop"]["reason"], "fault");
}

#[test]
fn a_missing_feature_is_named_with_a_cpu_that_has_it() {
    let done = behave("sdot", &["--cpu", "cortex-a53"]);
    assert_eq!(done.status, 132);
    assert_mentions(&done.err, &["dotprod", "cortex-a53 lacks", "cortex-a55 has it"]);
    assert_eq!(behave("sdot", &["--cpu", "cortex-a53+dotprod"]).status, 0);
    assert_eq!(behave("sdot", &["--cpu", "neoverse-v2+nodotprod"]).status, 132);
}

#[test]
fn sve_does_not_run_where_only_streaming_mode_has_it() {
    assert_eq!(behave("sve", &[]).status, 0);
    let done = behave("sve", &["--cpu", "apple-m4"]);
    assert_eq!(done.status, 132);
    assert_mentions(&done.err, &["PTRUE_B", "SME, which is not implemented", "ptrue p0.b"]);
}

#[test]
fn limits_stop_the_guest() {
    let stopped = |arguments: &[&str]| {
        let stats = stats(&[&[BEHAVIOUR], arguments].concat());
        assert_eq!(
            (&stats["stop"]["reason"], &stats["stop"]["code"]),
            (&json!("limit"), &json!(124))
        );
        stats
    };
    assert_eq!(stopped(&["spin", "--max-instructions", "1234567"])["instructions"], 1_234_567);
    assert_eq!(stopped(&["spin", "--max-instructions", "0"])["instructions"], 0);
    assert_eq!(stopped(&["spin", "--max-cycles", "2M"])["cycles"], 2_000_000);
    assert_eq!(stopped(&["spin", "--max-cycles", "1e5", "--no-timing"])["instructions"], 100_000);
    assert_mentions(
        stopped(&["hog", "--max-memory", "16M"])["stop"]["message"].as_str().unwrap(),
        &["memory"],
    );
    assert_mentions(
        stopped(&["wait"])["stop"]["message"].as_str().unwrap(),
        &["nothing to wake it"],
    );
}

#[test]
fn counters_and_clocks_follow_simulated_time() {
    let read = |options: &[&str]| -> Vec<u64> {
        let out = behave("count", options).out;
        out.lines()
            .map(|line| u64::from_str_radix(line.split(' ').nth(1).unwrap(), 16).unwrap())
            .collect()
    };
    // A thousand dependent adds, at 10 ns a cycle.
    for options in [&["--clock", "100MHz"][..], &["--clock", "100MHz", "--no-timing"]] {
        let values = read(options);
        assert!(
            (1000..1050).contains(&values[0]) && (10_000..10_500).contains(&values[1]),
            "{values:?}"
        );
    }
    let slept = stats(&[BEHAVIOUR, "sleep"]);
    assert_eq!(slept["sleep_seconds"], 3600.0);
    assert!(slept["cycles"].as_u64().unwrap() < 100_000);
}

/// From public reports of faults in other tools. The results are QEMU's.
#[test]
fn known_faults_of_other_tools_are_absent() {
    assert_eq!(behave("narrowing-shift", &[]).out, "high 00000000\nlow 000000c0\n");
    assert_eq!(
        behave("float-corners", &[]).out,
        "nan 7fc00000\nsaturated 00000000\nzero 80000000\nfpsr 00000001\n"
    );
}

#[test]
fn rewritten_code_is_decoded_again_and_hints_do_nothing() {
    for mode in ["--no-timing", "--cpu=cortex-a53", "--cpu=neoverse-v2"] {
        assert_eq!(behave("rewrite", &[mode]).status, 55);
        assert_eq!(behave("hints", &[mode]).status, 0);
    }
}

#[test]
fn dc_zva_clears_one_block() {
    assert_eq!(behave("zero-block", &[]).status, 0);
}

/// Cortex-A53's values are QEMU's. The others' bits are those of Linux's `hwcap.h`.
#[test]
fn the_guest_sees_what_the_cpu_has_and_sim_implements() {
    let identify = |cpu| behave("identify", &["--cpu", cpu]).out;
    assert_mentions(
        &identify("cortex-a53"),
        &["hwcap 000008fb", "hwcap2 00000000", "midr 410fd034", "isar0 00011120"],
    );
    assert_mentions(&identify("cortex-a53+nocrypto"), &["hwcap 00000883", "isar0 00010000"]);
    assert_mentions(
        &identify("neoverse-v2"),
        &["hwcap fdfffffb", "hwcap2 000273ff", "sve 00000001"],
    );
}

#[test]
fn bad_files_get_one_line() {
    let folder = tempfile::tempdir().unwrap();
    let good = fs::read(BOTTLENECKS).unwrap();
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (good[..100].to_vec(), "truncated"),
        (b"just some text".to_vec(), "not an ELF"),
        (changed(5, 2), "big-endian"),
        (changed(18, 62), "x86-64"),
    ] {
        let path = folder.path().join("bad.elf");
        fs::write(&path, bytes).unwrap();
        for command in ["run", "disasm"] {
            assert_refused(&[command, path.to_str().unwrap()], &["bad.elf", cause]);
        }
    }
    assert_refused(&["run", "missing.elf"], &["missing.elf", "No such file"]);
    assert_refused(&["run", "examples"], &["directory"]);
    assert_refused(&["run", BOTTLENECKS, "--cpu", "neoverse-v"], &["did you mean neoverse-v2?"]);
    assert_refused(&["run", BOTTLENECKS, "--cpu", "cortex-a55+dotprd"], &["did you mean dotprod?"]);
    assert_refused(
        &["run", BOTTLENECKS, "--stats-json", "missing/stats.json"],
        &["missing/stats.json"],
    );
    assert_refused(&["run", BOTTLENECKS, "--stats-json", BOTTLENECKS], &["it is the program"]);
    assert_eq!(sim(&["run", BOTTLENECKS, "--clock", "fast"]).status, 2);
}

#[test]
fn a_model_can_be_printed_edited_and_used() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.toml");
    let path = path.to_str().unwrap();
    let original = sim(&["cpus", "neoverse-n1"]).out;
    let cycles = |cpu: &str| stats(&[BOTTLENECKS, "--cpu", cpu])["cycles"].as_u64().unwrap();

    fs::write(path, format!("\u{feff}{}", original.replace('\n', "\r\n"))).unwrap();
    assert_eq!(cycles(path), cycles("neoverse-n1"));
    let rule = "[[rule]]\nopcodes = \"ADD?rs\"\nwhen = [\"!q-form\"]\nlatency = [9]\n";
    fs::write(path, format!("{original}\n{rule}")).unwrap();
    assert!(cycles(path) > cycles("neoverse-n1"));

    for (right, wrong, cause) in [
        ("\nwidth = 4", "\nwidth = 0", "from 1 to"),
        ("\nwidth = 4", "\nwdith = 4", "unknown field `wdith`"),
        ("size = \"64KiB\"", "size = \"64TiB\"", "up to 256 MiB"),
        ("[[rule]]\nopcodes = \"ADD?rs\"", "[[rule]]\nopcodes = \"ADDQrs\"", "no opcode matches"),
        (
            "[[rule]]\nopcodes = \"ADD?rs\"\nwhen = [\"!q-form\"]",
            "[[rule]]\nwhen = [\"odd\"]",
            "unknown predicate",
        ),
    ] {
        let text = format!("{original}\n{rule}");
        let line = text[..=text.find(right).unwrap()].split('\n').count();
        fs::write(path, text.replacen(right, wrong, 1)).unwrap();
        assert_refused(&["run", BOTTLENECKS, "--cpu", path], &[&format!("my.toml:{line}:"), cause]);
    }
}

#[test]
fn cpus_are_listed() {
    assert_mentions(
        &sim(&["cpus"]).out,
        &["cortex-a53", "cortex-a55", "neoverse-n1", "neoverse-v2", "evidence"],
    );
    assert_mentions(&sim(&["cpus"]).out, &["timed as neoverse-v2", "grace", "own table", "a64fx"]);
    let list: Value = serde_json::from_str(&sim(&["cpus", "--json"]).out).unwrap();
    assert_eq!(list[0]["name"], "cortex-a53");
    assert!(list[0]["features"].as_array().unwrap().contains(&json!("crc")));
}

/// The texts are llvm-objdump's.
#[test]
fn code_is_disassembled() {
    let listing = sim(&["disasm", BOTTLENECKS, "--function", "_start"]).out;
    assert_mentions(
        &listing,
        &["section .text:", " <_start>:", "f94003e0     \tldr\tx0, [sp]", " <main>\n"],
    );
    assert!(!listing.contains("<main>:"));

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [0x20, 0x0c, 0x02, 0x8b, 0xff, 0xff, 0xff, 0xff, 1]).unwrap();
    let out = sim(&["disasm", "--raw", "--json", file.path().to_str().unwrap()]).out;
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        lines[0],
        json!({"address": 0, "size": 4, "opcode": "ADDXrs", "text": "add x0, x1, x2, lsl #3"})
    );
    assert_eq!((&lines[1]["opcode"], &lines[2]["size"]), (&Value::Null, &json!(1)));
}

#[test]
fn check_warns_once_for_each_suspect_place_that_runs() {
    const SUSPECT: &str = "tests/guests/thumb/suspect.elf";
    let done = sim(&["run", SUSPECT, "--check"]);
    let [shift, complex, reverse] = done.err.lines().collect::<Vec<_>>()[..] else {
        panic!("{}", done.err);
    };
    assert_mentions(shift, &["sqrshr r0, r0", "in unpredictable+0x0", "UNPREDICTABLE"]);
    assert_mentions(complex, &["vcmla.f32 q1, q1, q2, #0", "UNPREDICTABLE"]);
    assert_mentions(reverse, &["vrev64.32 q2, q3", "in _start", "compiler's rule"]);
    assert_eq!((done.status, sim(&["run", SUSPECT]).err.as_str()), (0, ""));
    assert_eq!(stats(&[SUSPECT, "--check"]), stats(&[SUSPECT]));
}

#[test]
fn the_helium_example_beats_its_scalar_twin() {
    let call = |name| stats(&["examples/cortex-m/helium.elf", "--function", name]);
    let (scalar, helium) = (call("dot_scalar"), call("dot_helium"));
    assert_eq!((&helium["cpu"], &helium["stop"]["code"]), (&json!("cortex-m55"), &json!(0)));
    assert!(helium["cycles"].as_u64().unwrap() * 3 < scalar["cycles"].as_u64().unwrap());
}

#[test]
fn build_attributes_choose_a_cortex_m_and_refuse_other_profiles() {
    for cpu in ["m4", "m55"] {
        let file = format!("tests/guests/firmware/{cpu}.elf");
        assert_eq!(stats(&[&file, "--max-instructions=9"])["cpu"], format!("cortex-{cpu}"));
    }
    let done = sim(&["run", "tests/guests/firmware/m4.elf", "--cpu", "cortex-a53"]);
    assert_eq!(done.status, 125);
    assert_mentions(&done.err, &["Arm (32-bit)", "cortex-a53 does not run"]);

    // Tag_CPU_arch is Armv7E-M, and then comes Tag_CPU_arch_profile.
    let mut bytes =
        fs::read(sim_test_support::project_file("tests/guests/firmware/m4.elf")).unwrap();
    let tags = bytes.windows(4).rposition(|it| it == [6, 13, 7, b'M']).unwrap();
    bytes[tags..][..4].copy_from_slice(&[6, 10, 7, b'A']);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let done = sim(&["run", file.path().to_str().unwrap()]);
    assert_eq!((done.status, done.err.lines().count()), (125, 1));
    assert_mentions(&done.err, &["32-bit A-profile"]);
}
