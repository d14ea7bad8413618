//! Each kind of input file: too large, not a file at all, saved oddly, or with a bad number.

use std::fs::{self, File};

use sim_iss::{Board, Cpu};
use sim_test_support::binary::{assert_mentions, assert_refused, command, sim};
use sim_test_support::project_file;

const HELLO: &str = "examples/hello.elf";
const OBJECT: &str = "tests/guests/call/aarch64.o";
const MODELS: [&str; 5] = ["in-order", "out-of-order", "microcontroller", "vliw", "relative"];

/// A command that reads `{}`, and the limit that `docs/limits.md` gives.
const READERS: [(&str, &str); 10] = [
    ("run {}", "16 GiB"),
    ("disasm {}", "16 GiB"),
    ("call {} dot", "16 GiB"),
    ("call OBJECT dot --link {}", "16 GiB"),
    ("call OBJECT dot file:{}", "1 GiB"),
    ("run HELLO --cpu {}", "1 MiB"),
    ("run HELLO --board {}", "1 MiB"),
    ("compare {} HELLO", "256 MiB"),
    ("exegesis --mode=latency --mcpu=cortex-m4 --snippets-file={}", "16 MiB"),
    ("exegesis --mode=analysis --benchmarks-file={}", "256 MiB"),
];

#[test]
fn a_huge_file_a_device_and_a_folder_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let huge = folder.path().join("huge");
    File::create(&huge).unwrap().set_len(100 << 30).unwrap();
    for (command, limit) in READERS {
        for (path, words) in [
            (huge.to_str().unwrap(), ["is too large", limit]),
            ("/dev/zero", ["/dev/zero", "device"]),
            (folder.path().to_str().unwrap(), ["is a directory", "not a"]),
        ] {
            let fill = |word: &str| {
                word.replace("HELLO", HELLO).replace("OBJECT", OBJECT).replace("{}", path)
            };
            let arguments: Vec<_> = command.split(' ').map(fill).collect();
            assert_refused(&Vec::from_iter(arguments.iter().map(String::as_str)), &words);
        }
    }
}

#[test]
fn a_pipe_is_cut_off_at_the_limit() {
    let mut yes = std::process::Command::new("yes");
    let mut yes = yes.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut command = command(&["run", HELLO, "--cpu", "/dev/stdin"]);
    let output = command.stdin(yes.stdout.take().unwrap()).output().unwrap();
    drop(command);
    yes.wait().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["a model may have 1 MiB"]);
}

fn sample(name: &str) -> String {
    fs::read_to_string(project_file(&format!("fuzz/samples/{name}.toml"))).unwrap()
}

#[test]
fn a_model_may_be_saved_as_windows_saves_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let figures = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        let done = sim(&["run", HELLO, "--stats", "--cpu", file.path().to_str().unwrap()]);
        assert_eq!(done.status, 0, "{}", done.err);
        done.err.lines().find(|line| line.contains("cycles")).unwrap().to_owned()
    };
    let clean = sample("models/in-order");
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf_16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = [b"# 0.5 \xb5s\n", clean.as_bytes()].concat();
    for saved in [marked.as_bytes(), &utf_16, &latin_1] {
        assert_eq!(figures(saved), figures(clean.as_bytes()));
    }
}

/// What is said of a model or a board, if it is refused.
fn refusal(name: &str, text: &str) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let error =
        if name == "board" { Board::from_file(&file).err() } else { Cpu::from_file(&file).err() };
    Some(error?.to_string().replace(file.path().to_str().unwrap(), ""))
}

/// Replaces each line of each sample by each of its `changes`, which must be refused there.
fn assert_refused_at_their_lines(changes: impl Fn(&str) -> Vec<String>) -> usize {
    let mut count = 0;
    for name in MODELS.map(|name| format!("models/{name}")).into_iter().chain(["board".into()]) {
        let text = sample(&name);
        assert_eq!(refusal(&name, &text), None);
        for (place, line) in text.lines().enumerate().filter(|(_, it)| !it.starts_with('#')) {
            for changed in changes(line) {
                let mut lines: Vec<_> = text.lines().collect();
                lines[place] = &changed;
                let error = refusal(&name, &lines.join("\n"));
                let is_there = |it: &String| it.starts_with(&format!(":{}: ", place + 1));
                assert!(error.as_ref().is_some_and(is_there), "{name}: {changed}: {error:?}");
                count += 1;
            }
        }
    }
    count
}

/// The line with each of its numbers in turn replaced.
fn with_number(line: &str, new: &str) -> Vec<String> {
    let starts = (1..line.len()).filter(|&at| {
        let rest = line[at..].trim_start_matches(['"', '-']);
        line[..at].ends_with([' ', '[']) && rest.starts_with(|it: char| it.is_ascii_digit())
    });
    let replace = |at: usize| {
        let end = line[at..].find([',', ']', ' ']).map_or(line.len(), |length| at + length);
        format!("{}{new}{}", &line[..at], &line[end..])
    };
    starts.map(replace).collect()
}

/// The samples have every key that takes a number.
#[test]
fn an_absurd_number_is_refused_with_its_line() {
    for absurd in ["-1000", "0x100_0000_0000", "1e99", "nan", "\"many\""] {
        assert!(assert_refused_at_their_lines(|line| with_number(line, absurd)) > 150);
    }
}

#[test]
fn zero_is_refused_where_it_means_nothing() {
    const KEYS: &str = "schema vector_length clock width uop_width window taken_branch_cycles \
        entries history return_stack size ways bytes_per_cycle line miss_buffers store_buffer \
        load_boundary store_boundary Integer Access pipes dispatch bytes count cycles per_cycle \
        thread_cycle fetch_boundary interval write_stages read_stages implicit_stages interrupts \
        priority_bits systick_clock";
    let is_positive = |line: &str| KEYS.split(' ').any(|key| line.split(' ').next() == Some(key));
    let zeroed = |line: &str| if is_positive(line) { with_number(line, "0") } else { Vec::new() };
    assert!(assert_refused_at_their_lines(zeroed) > 80);
}

#[test]
fn an_unknown_key_is_refused_with_its_line() {
    let unknown = |line: &str| {
        let inside = line
            .match_indices("{ ")
            .map(|(at, _)| format!("{}{{ colour = \"red\", {}", &line[..at], &line[at + 2..]));
        // A blank line ends each table.
        inside.chain(line.is_empty().then(|| "colour = \"red\"".to_owned())).collect()
    };
    assert!(assert_refused_at_their_lines(unknown) > 50);
}

#[test]
fn one_too_many_is_refused_with_its_line() {
    type Table = fn(usize) -> String;
    let rule: Table = |_| "[[rule]]\nopcodes = 'A*'\n".into();
    let fusion: Table = |_| "[[fusion]]\nfirst = 'A*'\nsecond = 'B*'\n".into();
    let bypass: Table = |n| format!("[[rule]]\nopcodes = 'A*'\nbypass = 'b{n}'\n");
    let kind: Table = |n| format!("[[rule]]\nopcodes = 't*'\nkinds = ['k{n}']\n");
    for (name, table, count, words) in [
        ("models/in-order", rule, 4097, "4096 rules"),
        ("models/in-order", fusion, 256, "255 fusions"),
        ("models/in-order", bypass, 64, "63 `bypass` names"),
        ("models/microcontroller", kind, 17, "16 names in `kinds`"),
    ] {
        let text = sample(name) + &(0..count).map(table).collect::<String>();
        let error = refusal(name, &text).unwrap();
        let line: usize = error.split(':').nth(1).unwrap().parse().unwrap();
        assert!(error.contains(words) && line > sample(name).lines().count(), "{error}");
    }
}

/// What `sim exegesis` says of a file with this ending.
fn exegesis(options: &str, ending: &str, text: &str) -> String {
    let file = tempfile::NamedTempFile::with_suffix(ending).unwrap();
    fs::write(&file, text).unwrap();
    let line = format!("exegesis --mcpu=cortex-m4 {options}={}", file.path().display());
    let done = sim(&Vec::from_iter(line.split(' ')));
    assert_ne!(done.status, 0, "{}", done.out);
    done.out + &done.err
}

#[test]
fn a_small_file_of_results_cannot_ask_for_much() {
    let record = "mode: latency\ncpu_name: cortex-m4\n";
    let (name, aliases) = ("x".repeat(1 << 20), "*a,".repeat(1000));
    let repeated = format!("{record}a: &a {name}\nkey: {{ instructions: [{aliases}] }}");
    let said = exegesis("--mode=analysis --benchmarks-file", ".yaml", &repeated);
    assert_mentions(&said, &["budget"]);

    let code = "00BF".repeat(1 << 16);
    let long = format!("{record}key: {{ instructions: [tHINT] }}\nassembled_snippet: {code}");
    assert_mentions(&exegesis("--snippets-file", ".yaml", &long), &["more than 64 KiB"]);
}

#[test]
fn a_snippet_has_a_limited_number_of_blocks() {
    let blocks = (0..1025).map(|n| format!("# LLVM-EXEGESIS-MEM-DEF b{n} 4 00\n"));
    let said = exegesis("--mode=latency --snippets-file", ".s", &blocks.collect::<String>());
    assert_mentions(&said, &[":1025: ", "there may be 1024"]);
}
