//! The code blocks of a page. The words after a block's opening fence say what becomes of it:
//!
//! | Words | The block |
//! |---|---|
//! | `sh` | runs, and each of its commands must succeed |
//! | `sh status=N` | runs in a subshell, which must end with that status |
//! | `sh skip` | does not run. Each of its commands must be one of [`NOT_RUN`] |
//! | `console` | has commands after `$ `, each with what it prints, or with what is typed at its `(gdb) ` or `(lldb) ` |
//! | `console status=N` | is the same, but its last command must end with that status |
//! | `LANGUAGE file=PATH` | is written to that file |
//! | `text output` | has lines that the last commands must have printed |
//!
//! Any other block must be in one of [`LANGUAGES`], and have nothing that looks like a command.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// How the commands start that cannot be run here, with the reason and what covers them.
const NOT_RUN: [(&str, &str); 14] = [
    (
        "cargo install",
        "a release build takes many minutes; tools/check-packages --install does one",
    ),
    ("cargo test", "it would run this test; .ci/run runs all of them"),
    (".ci/run", "it would run this test; CI runs it"),
    ("cargo doc", "it would wait for the Cargo that runs this test; .ci/run runs it"),
    ("cargo run --release --example", "it needs a release build; the example has its own test"),
    ("cargo bench", "it needs a release build and a quiet machine; clippy compiles the benchmarks"),
    ("benches/speed", "it needs a release build, downloads and a quiet machine; nothing does"),
    ("fuzz/run", "it needs a build of its own; the seeded tests run the same targets"),
    ("cargo fuzz", "it is what fuzz/run runs"),
    ("tools/measure-", "it rewrites committed tables; the oracle tests compare those with LLVM"),
    ("tests/oracle/hexagon-tools", "it downloads tools; .ci/run runs it"),
    (
        "tests/oracle/debian-programs",
        "it downloads a system and needs a release build; nothing does",
    ),
    ("rustup target add", "it changes the toolchain; tests/oracle/rust-tools gets the same target"),
    ("llvm-exegesis --mcpu", "it needs the chip; the page goes on with invented records"),
];

const LANGUAGES: [&str; 9] = ["", "text", "asm", "c", "json", "rust", "toml", "yaml", "cmake"];
const COMMAND_STARTS: [&str; 7] =
    ["$ ", "sim ", "cargo ", "clang", "tools/", "tests/oracle/", ".ci/"];

pub enum Role {
    Commands { status: u8 },
    File(String),
    Output,
}

pub struct Block {
    /// That of its opening fence, or of its `$`.
    pub line: usize,
    pub role: Role,
    pub text: String,
}

/// What is to be run, written or checked. An error names the line.
pub fn of(markdown: &str) -> Result<Vec<Block>, String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let words = if let CodeBlockKind::Fenced(words) = kind { words } else { "".into() };
                let line = markdown[..range.start].matches('\n').count() + 1;
                open = Some((line, words, String::new()));
            }
            Event::Text(more) => open.iter_mut().for_each(|(.., text)| *text += &more),
            Event::End(TagEnd::CodeBlock) => {
                let (line, words, text) = open.take().unwrap();
                blocks
                    .extend(read(line, &words, text).map_err(|why| format!("line {line}: {why}"))?);
            }
            _ => {}
        }
    }
    Ok(blocks)
}

fn read(line: usize, words: &str, text: String) -> Result<Vec<Block>, String> {
    let (language, rest) = words.split_once(' ').unwrap_or((words, ""));
    let status = match rest {
        "" => Some(0),
        _ => rest.strip_prefix("status=").and_then(|it| it.parse().ok()),
    };
    let role = match (language, rest, status) {
        ("sh", _, Some(status)) => Role::Commands { status },
        ("console", _, Some(status)) => return session(line, &text, status),
        ("text", "output", _) => Role::Output,
        _ if let Some(path) = rest.strip_prefix("file=") => Role::File(path.to_owned()),
        ("sh", "skip", _) => return refuse_any(&text, |it| !is_excused(it)),
        (_, "", _) if LANGUAGES.contains(&language) => {
            return refuse_any(&text, |it| {
                COMMAND_STARTS.iter().any(|start| it.starts_with(start))
            });
        }
        _ => return Err(format!("a block has the unknown words {words:?}")),
    };
    Ok(vec![Block { line, role, text }])
}

fn is_excused(command: &str) -> bool {
    let words: Vec<_> = command.split(' ').skip_while(|word| word.contains('=')).collect();
    NOT_RUN.iter().any(|(start, _)| words.join(" ").starts_with(start))
}

fn refuse_any(text: &str, is_wrong: impl Fn(&str) -> bool) -> Result<Vec<Block>, String> {
    let text = text.replace("\\\n", "");
    match text.lines().map(str::trim).find(|line| !line.is_empty() && is_wrong(line)) {
        Some(command) => Err(format!("nothing runs {command:?}, and NOT_RUN has no reason why")),
        None => Ok(Vec::new()),
    }
}

/// Each command of a `console` block, and then its output.
fn session(fence: usize, text: &str, last_status: u8) -> Result<Vec<Block>, String> {
    let (mut blocks, mut lines) = (Vec::new(), text.lines().zip(fence + 1..).peekable());
    while let Some((first, line)) = lines.next() {
        let mut command = first.strip_prefix("$ ").ok_or("it must start with `$ `")?.to_owned();
        while let Some((more, _)) = lines.next_if(|_| command.ends_with('\\')) {
            command = format!("{command}\n{more}");
        }
        let (mut typed, mut output) = (Vec::new(), String::new());
        while let Some((text, _)) = lines.next_if(|(text, _)| !text.starts_with("$ ")) {
            match text.strip_prefix("(gdb) ").or(text.strip_prefix("(lldb) ")) {
                Some(text) => typed.push(text.split(" # ").next().unwrap().trim()),
                None => output = output + text + "\n",
            }
        }
        let role = Role::Commands { status: if lines.peek().is_none() { last_status } else { 0 } };
        blocks.push(Block { line, role, text: with_typing(command, &typed) });
        blocks.push(Block { line, role: Role::Output, text: output });
    }
    Ok(blocks)
}

/// Both debuggers fail at the first error in a file of commands. `sim` ends when they have gone.
fn with_typing(command: String, typed: &[&str]) -> String {
    if typed.is_empty() {
        return command + "\n";
    }
    let option = if command.starts_with("lldb") { "--source" } else { "--command" };
    let typed = typed.join("\n");
    format!("cat >typed <<'END'\n{typed}\nEND\n{command} --batch {option} typed\nwait\n")
}
