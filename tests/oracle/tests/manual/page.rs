//! Runs the commands of a page of the manual, as a reader would type them.
//!
//! They run in one `bash`, in a temporary folder that has a copy of `examples/`, with `sim` on the
//! path. The words after a block's opening fence say what becomes of it:
//!
//! | Words | The block |
//! |---|---|
//! | `sh` | runs, and each of its commands must succeed |
//! | `sh status=N` | runs in a subshell, which must end with that status |
//! | `sh skip` | does not run |
//! | `LANGUAGE file=PATH` | is written to that file |
//! | `text output` | has lines that the last commands must have printed, on either stream and in this order. They may have printed more. Blanks are collapsed, and `...` stands for any text |
//!
//! Any other block is ignored.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;

enum Role {
    Commands { status: u8 },
    File(String),
    Output,
}

impl Role {
    fn of(words: &str) -> Option<Self> {
        match words.split_whitespace().collect::<Vec<_>>()[..] {
            ["sh"] => Some(Self::Commands { status: 0 }),
            [] | [_] | ["sh", "skip"] => None,
            ["text", "output"] => Some(Self::Output),
            ["sh", word] if let Some(status) = word.strip_prefix("status=") => {
                Some(Self::Commands { status: status.parse().unwrap() })
            }
            [_, word] if let Some(path) = word.strip_prefix("file=") => {
                Some(Self::File(path.to_owned()))
            }
            _ => panic!("a block has the unknown words {words:?}"),
        }
    }
}

struct Block {
    /// That of its opening fence.
    line: usize,
    role: Role,
    text: String,
}

fn blocks(markdown: &str) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
                let line = markdown[..range.start].matches('\n').count() + 1;
                open = Role::of(&words).map(|role| Block { line, role, text: String::new() });
            }
            Event::Text(text) => open.iter_mut().for_each(|block| block.text += &text),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// It leaves what a block prints in `$LOGS/LINE`, and `$LOGS/LINE.done` once that has gone well.
fn script(blocks: &[Block]) -> String {
    let mut script = "set -euo pipefail\n".to_owned();
    for Block { line, role, text } in blocks {
        let body = match role {
            Role::Commands { status: 0 } => text.clone(),
            Role::Commands { status } => {
                format!("set +e\n(\nset -e\n{text})\nSTATUS=$?\nset -e\n[ $STATUS = {status} ]\n")
            }
            Role::File(path) => format!(
                "mkdir -p \"$(dirname '{path}')\"\n\
                 cat >'{path}' <<'END_OF_BLOCK'\n{text}END_OF_BLOCK\n"
            ),
            Role::Output => continue,
        };
        writeln!(script, "{{\n{body}}} >\"$LOGS/{line}\" 2>&1\n: >\"$LOGS/{line}.done\"").unwrap();
    }
    script
}

fn fits(line: &str, pattern: &str) -> bool {
    let Some((start, later)) = pattern.split_once("...") else { return line == pattern };
    line.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|rest| fits(rest, later)))
    })
}

/// The first line of `wanted` that was not printed in its turn.
fn missing(wanted: &str, printed: &str) -> Option<String> {
    let collapse = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut printed = printed.lines().map(collapse);
    let mut wanted = wanted.lines().map(collapse).filter(|it| !it.is_empty() && it != "...");
    wanted.find(|pattern| !printed.any(|line| fits(&line, pattern)))
}

/// Runs a page's text, with the folders of `tools` first on the path. An error names the line.
pub fn try_text(markdown: &str, tools: &[PathBuf]) -> Result<(), String> {
    let blocks = blocks(markdown);
    if !blocks.iter().any(|block| matches!(block.role, Role::Commands { .. })) {
        return Err("there are no commands".to_owned());
    }
    let [folder, logs] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    succeed(Command::new("cp").arg("-r").arg(project_file("examples")).arg(folder.path()));
    let inherited = std::env::var_os("PATH").unwrap();
    let path = SIM.parent().map(Path::to_owned).into_iter().chain(tools.iter().cloned());
    let path = std::env::join_paths(path.chain(std::env::split_paths(&inherited))).unwrap();
    // Nothing of the Cargo that runs this test may reach one that the page runs.
    let shell = Command::new("bash")
        .args(["-c", &script(&blocks)])
        .env_clear()
        .envs([("PATH", &*path), ("HOME", logs.path().as_ref()), ("LOGS", logs.path().as_ref())])
        .current_dir(&folder)
        .stdin(Stdio::null())
        .output()
        .unwrap();

    let mut printed = String::new();
    for Block { line, role, text } in blocks {
        if let Role::Output = role {
            if let Some(wanted) = missing(&text, &printed) {
                return Err(format!("line {line}: no {wanted:?} in:\n{printed}"));
            }
            continue;
        }
        let log = logs.path().join(line.to_string());
        printed = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
        if !log.with_extension("done").exists() {
            let complaint = String::from_utf8_lossy(&shell.stderr);
            return Err(format!("line {line}: this went wrong:\n{text}\n{printed}{complaint}"));
        }
    }
    Ok(())
}

/// Runs a page, by its path from the project's root.
pub fn run(page: &str, tools: &[PathBuf]) {
    let markdown = fs::read_to_string(project_file(page)).unwrap();
    try_text(&markdown, tools).unwrap_or_else(|problem| panic!("{page}, {problem}"));
}
