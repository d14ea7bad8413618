//! `--profile`, end to end. The counts of calls are those in the guests' sources.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use sim_test_support::binary::{assert_mentions, assert_refused, sim};
use sim_test_support::project_file;

const BOTTLENECKS: &str = "examples/bottlenecks.elf";
const HELIUM: &str = "examples/cortex-m/helium.elf";
const HVX: &str = "examples/hexagon/hvx.elf";
const FIRMWARE: &str = "tests/guests/firmware/m55.elf";

/// The figures of a command, and its profile in every format.
struct Written {
    stats: Value,
    /// The data in the page.
    page: Value,
    callgrind: String,
    folded: String,
    events: Vec<Value>,
}

fn stats_of(command: &str, more: &[&str]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    let json = ["--stats-json", file.path().to_str().unwrap()];
    let done = sim(&command.split(' ').chain(json).chain(more.iter().copied()).collect::<Vec<_>>());
    let mut stats: Value =
        serde_json::from_slice(&fs::read(file.path()).unwrap()).expect(&done.err);
    stats["host"].take();
    stats
}

impl Written {
    fn by(command: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["html", "callgrind", "folded", "json"]
            .map(|ending| format!("{}/out.{ending}", folder.path().display()));
        let stats = stats_of(command, paths.each_ref().map(|it| ["--profile", it]).as_flattened());
        let [page, callgrind, folded, trace] = paths.map(|path| fs::read_to_string(path).unwrap());
        let data = page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
        let mut trace: Value = serde_json::from_str(&trace).unwrap();
        let events = serde_json::from_value(trace["traceEvents"].take()).unwrap();
        Self { stats, page: serde_json::from_str(data).unwrap(), callgrind, folded, events }
    }

    fn stacks(&self) -> impl Iterator<Item = (&str, u64)> {
        let lines = self.folded.lines().map(|line| line.rsplit_once(' ').unwrap());
        lines.map(|(stack, cycles)| (stack, cycles.parse().unwrap()))
    }

    fn function(&self, name: &str) -> &Value {
        items(&self.page["functions"]).find(|it| it["name"] == name).expect(name)
    }

    fn slices(&self) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(|event| event["ph"] == "X")
    }

    /// The number of a track of the trace.
    fn track(&self, name: &str) -> &Value {
        &self.events.iter().find(|event| event["args"]["name"] == name).expect(name)["tid"]
    }

    /// Each view must have every cycle once, in the function that the figures have it in.
    #[track_caller]
    fn assert_adds_up(&self) {
        let total = number(&self.stats["cycles"]);
        assert_eq!(self.stacks().map(|(_, cycles)| cycles).sum::<u64>(), total);
        let mut leaves = BTreeMap::<_, u64>::new();
        for (stack, cycles) in self.stacks() {
            *leaves.entry(stack.rsplit(';').next().unwrap()).or_default() += cycles;
        }
        for function in items(&self.stats["functions"]) {
            let Some(name) = function["name"].as_str() else { continue };
            assert_eq!(leaves.get(name).copied().unwrap_or(0), function["cycles"], "{name}");
            assert_eq!(self.function(name)["cycles"], function["cycles"], "{name}");
        }
        let rows = items(&self.page["functions"]).flat_map(|function| items(&function["code"]));
        assert_eq!(rows.flat_map(|row| items(&row[3])).map(number).sum::<u64>(), total);

        let (mut own, mut is_call) = ([0, 0], false);
        for line in self.callgrind.lines() {
            if line.starts_with("0x") && !is_call {
                let counts = line.split(' ').skip(2).map(|count| count.parse::<u64>().unwrap());
                own.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
            is_call = line.starts_with("calls=");
        }
        assert_eq!(own, [total, number(&self.stats["instructions"])]);
        self.assert_slices_nest();
    }

    #[track_caller]
    fn assert_slices_nest(&self) {
        let mut open = BTreeMap::<_, Vec<u64>>::new();
        for slice in self.slices() {
            let [start, length] =
                ["ts", "dur"].map(|it| (slice[it].as_f64().unwrap() * 1e3).round() as u64);
            let ends = open.entry(number(&slice["tid"])).or_default();
            ends.retain(|&end| end > start);
            assert!(ends.last().is_none_or(|&end| start + length <= end), "{slice}");
            ends.push(start + length);
        }
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap().iter()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// Lets `change` at each section of a copy of a file: at its name, its header and its contents.
fn altered(
    file: &str,
    mut change: impl FnMut(&str, &mut Vec<u8>, usize, std::ops::Range<usize>),
) -> tempfile::NamedTempFile {
    let original = fs::read(project_file(file)).unwrap();
    let (elf, mut bytes) = (goblin::elf::Elf::parse(&original).unwrap(), original.clone());
    for (index, section) in elf.section_headers.iter().enumerate() {
        let header = elf.header.e_shoff as usize + index * usize::from(elf.header.e_shentsize);
        let contents = section.file_range().unwrap_or_default();
        change(&elf.shdr_strtab[section.sh_name], &mut bytes, header, contents);
    }
    let copy = tempfile::NamedTempFile::new().unwrap();
    fs::write(&copy, bytes).unwrap();
    copy
}

/// A copy in which the sections whose names start so have no name and no type.
fn without(file: &str, names: &[&str]) -> tempfile::NamedTempFile {
    altered(file, |name, bytes, header, _| {
        if names.iter().any(|it| name.starts_with(it)) {
            bytes[header..header + 8].fill(0);
        }
    })
}

#[test]
fn a_profile_changes_no_figure_and_adds_up_to_them() {
    for command in [
        format!("run {BOTTLENECKS}"),
        format!("run {BOTTLENECKS} --cpu cortex-a55 --max-cycles 1000003"),
        format!("run {BOTTLENECKS} --function shell_sort --function polynomial"),
        format!("run {HELIUM}"),
        format!("run {HELIUM} --cpu cortex-m85 --function dot_helium"),
        format!("run {HVX}"),
        "run examples/regions.elf".to_owned(),
        "run tests/guests/regions/chain.elf".to_owned(),
        format!("run {HVX} --function dot_hvx"),
        format!("run {FIRMWARE} compared"),
        format!("run {FIRMWARE} sleep --function count"),
        format!("run {FIRMWARE} reset"),
        format!("run {FIRMWARE} undefined"),
        format!("call {HELIUM} dot_helium rand:200 rand:200 100"),
    ] {
        let written = Written::by(&command);
        assert_eq!(written.stats, stats_of(&command, &[]), "{command}");
        written.assert_adds_up();
    }
}

#[test]
fn a_call_is_profiled_without_its_warm_ups() {
    for isa in ["aarch64", "thumb", "hexagon"] {
        let folder = "tests/guests/call";
        let command = format!("call {folder}/{isa}.o call_helper 1 --link {folder}/{isa}-helper.o");
        let written = Written::by(&command);
        assert_eq!(written.stats, stats_of(&command, &[]));
        written.assert_adds_up();
        assert!(written.stacks().all(|(stack, _)| stack.starts_with("call_helper")), "{isa}");
        assert_eq!(written.function("helper")["calls"], 1, "{isa}");
        assert_eq!(written.function("call_helper")["total"], written.stats["cycles"], "{isa}");
    }
}

#[test]
fn calls_are_counted_and_put_under_their_callers() {
    for (file, root, calls) in [
        (BOTTLENECKS, "_start", [("dot_product", 640), ("shell_sort", 20)]),
        (HELIUM, "reset", [("dot_scalar", 1000), ("dot_helium", 1000)]),
        (HVX, "_start", [("dot_scalar", 200), ("dot_hvx", 200)]),
    ] {
        let written = Written::by(&format!("run {file}"));
        assert_eq!(written.function(root)["total"], written.stats["cycles"]);
        for (name, count) in calls {
            let (function, stack) = (written.function(name), format!("{root};main;{name}"));
            assert_eq!(function["calls"], count, "{name}");
            let cycles = number(&function["cycles"]);
            assert!(written.stacks().any(|it| it == (&stack, cycles)), "{}", written.folded);
            let slices = || written.slices().filter(|slice| slice["name"] == name);
            assert_eq!(slices().count(), count);
            assert_eq!(slices().map(|it| number(&it["args"]["cycles"])).sum::<u64>(), cycles);
        }
    }
}

#[test]
fn interrupts_have_their_own_stacks_and_track() {
    let written = Written::by(&format!("run {FIRMWARE} sleep"));
    written.assert_adds_up();
    // The handler counts a thousand ticks, and nothing that it interrupts has called it.
    let ticks = written.slices().filter(|slice| slice["name"] == "count");
    let ticks: Vec<_> = ticks.map(|slice| &slice["tid"]).collect();
    assert_eq!(ticks, [written.track("SysTick"); 1000]);
    let turns = written.slices().filter(|slice| slice["tid"] == *written.track("core"));
    assert_eq!(turns.map(|it| number(&it["args"]["cycles"])).sum::<u64>(), written.stats["cycles"]);
    let mut handlers = written.stacks().filter(|(stack, _)| stack.ends_with(";count")).peekable();
    assert!(handlers.peek().is_some() && handlers.all(|(stack, _)| !stack.contains("play")));
}

#[test]
fn the_page_has_inlined_frames_source_lanes_and_slots() {
    let written = Written::by(&format!("run {HELIUM}"));
    // 100 samples take 13 vectors of 8.
    let lanes = written.function("dot_helium")["lanes"].as_f64().unwrap();
    assert!((lanes - 100.0 / 104.0).abs() < 1e-9, "{lanes}");
    assert_eq!(written.function("dot_scalar")["lanes"], Value::Null);

    let page = &written.page;
    let text_of = |frame: &Value| {
        let Some(file) = frame["file"].as_u64() else { return "" };
        let lines = &page["files"][file as usize]["lines"];
        lines[frame["line"].to_string()].as_str().unwrap_or_default()
    };
    let mut frames = items(&page["frames"]);
    let shift = frames.find(|frame| text_of(frame) == "  x ^= x << 13;").unwrap();
    assert_eq!(shift["name"], "random_word");
    assert_mentions(text_of(&page["frames"][number(&shift["outer"]) as usize]), &["random_word()"]);

    // Each instruction takes a slot, but a jump may be one with the comparison before it.
    let written = Written::by(&format!("run {HVX}"));
    let rows = items(&written.function("dot_hvx")["code"]);
    for row in rows.filter(|row| !row[1].as_str().unwrap().contains("jump")) {
        let members = row[1].as_str().unwrap().split(';').count() as u64;
        assert_eq!(items(&row[5]["slots"]).map(number).sum::<u64>(), members, "{row}");
    }
}

#[test]
fn the_page_of_an_isolated_guest_has_no_line_of_the_hosts_files() {
    let written = Written::by(&format!("run {HELIUM} --isolate"));
    let files: Vec<_> = items(&written.page["files"]).collect();
    assert!(files.iter().any(|file| file["path"].as_str().unwrap().ends_with("helium.c")));
    assert!(files.iter().all(|file| file["lines"].as_object().unwrap().is_empty()));
}

#[test]
fn a_diagram_has_whole_passes_at_the_pace_of_its_loop() {
    for command in [
        format!("run {BOTTLENECKS} --function polynomial"),
        format!("run {BOTTLENECKS} --function polynomial --cpu cortex-a55"),
        format!("run {HELIUM} --function dot_scalar"),
        format!("run {HVX} --function dot_scalar"),
    ] {
        let written = Written::by(&command);
        let (hot, rows) = (&written.stats["loops"][0], &written.page["diagrams"][0]["rows"]);
        assert_eq!(rows[0]["address"], hot["head"]["address"], "{command}");
        let passes = items(rows).filter(|row| row["address"] == rows[0]["address"]).count() as f64;
        let instructions = items(rows).flat_map(|row| row["text"].as_str().unwrap().split(';'));
        assert_eq!(instructions.count() as f64 / passes, hot["instructions_per_pass"], "{command}");
        let charges = items(rows).flat_map(|row| items(&row["charges"]));
        let pace = charges.map(|charge| number(&charge[1])).sum::<u64>() as f64 / passes;
        let mean = hot["cycles_per_pass"].as_f64().unwrap();
        assert!((pace / mean - 1.0).abs() < 0.15, "{command}: {pace} against {mean}");
    }
}

#[test]
fn a_stripped_program_has_its_instructions_by_address() {
    let code = |file: &str| {
        let written = Written::by(&format!("run {file}"));
        let rows = items(&written.page["functions"]).flat_map(|function| items(&function["code"]));
        let rows = rows.map(|row| (number(&row[0]), row.as_array().unwrap()[1..4].to_vec()));
        (rows.collect::<BTreeMap<_, _>>(), written.folded)
    };
    for file in [HELIUM, HVX] {
        let copy = without(file, &[".symtab", ".debug"]);
        let (rows, folded) = code(copy.path().to_str().unwrap());
        // A path of another length would move the stack.
        assert_eq!(rows, code(without(file, &[]).path().to_str().unwrap()).0);
        assert_mentions(&folded, &[&format!("{}+0x", copy.path().file_name().unwrap().display())]);
    }
}

#[test]
fn damaged_symbols_and_debug_data_still_give_a_profile() {
    let mut random = fastrand::Rng::with_seed(8);
    for file in [BOTTLENECKS, HELIUM, HVX] {
        let tables = [".symtab", ".debug"];
        let damaged = (1..12).map(|round| {
            altered(file, |name, bytes, _, contents| {
                if tables.iter().any(|it| name.starts_with(it)) && !contents.is_empty() {
                    (0..round).for_each(|_| bytes[random.usize(contents.clone())] = random.u8(..));
                }
            })
        });
        for copy in damaged {
            let written =
                Written::by(&format!("run {} --max-instructions 400k", copy.path().display()));
            let cycles = items(&written.page["functions"]).map(|it| number(&it["cycles"]));
            assert_eq!(cycles.sum::<u64>(), written.stats["cycles"]);
        }
    }
}

#[test]
fn names_cannot_break_out_of_any_format() {
    let copy = altered(HELIUM, |name, bytes, _, contents| {
        if name == ".strtab" {
            let at =
                bytes[contents.clone()].windows(10).position(|it| it == b"dot_scalar").unwrap();
            bytes[contents.start + at..][..10].copy_from_slice(b"</script>;");
            let at =
                bytes[contents.clone()].windows(10).position(|it| it == b"dot_helium").unwrap();
            bytes[contents.start + at..][..10].copy_from_slice(b"a\nfn=\"b\\ 1");
        }
    });
    let written = Written::by(&format!("run {}", copy.path().display()));
    assert_eq!(written.function("</script>;")["calls"], 1000);
    assert_eq!(written.stacks().map(|(_, cycles)| cycles).sum::<u64>(), written.stats["cycles"]);
    assert!(written.stacks().any(|(stack, _)| stack == "reset;main;</script>:"));
    assert!(!written.callgrind.contains("\nfn=\""));
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_run() {
    let wanted = ["cannot write /nowhere/out.html"];
    assert_refused(&["run", "examples/hello.elf", "--profile", "/nowhere/out.html"], &wanted);
    let folder = tempfile::tempdir().unwrap();
    for (name, option, words) in
        [("out.svg", "--stats", ".html, .callgrind"), ("out.html", "--no-timing", "--no-timing")]
    {
        let path = folder.path().join(name);
        let done = sim(&["run", "examples/hello.elf", "--profile", path.to_str().unwrap(), option]);
        assert_eq!((done.status, done.out.as_str(), path.exists()), (2, "", false));
        assert_mentions(&done.err, &["--profile", words]);
    }
}
