//! Runs the commands of a page of the manual, as a reader would type them.
//!
//! They run in one `bash`, in a temporary folder that has a copy of `examples/`, with `sim` on the
//! path. The lines of an output must have been printed on either stream and in their order, and
//! more may have been. Blanks are collapsed, and `...` stands for any text.

use std::fmt::Write;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;

use crate::blocks::{self, Block, Role};

/// How pages name a debugger's port, which something else may be using here.
const PORTS: [&str; 3] = ["--gdb 1234", "remote :1234", "gdb-remote 1234"];

fn with_free_port(script: String) -> String {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    PORTS
        .iter()
        .fold(script, |script, it| script.replace(it, &it.replace("1234", &port.to_string())))
}

/// It leaves what a block prints in `$LOGS/LINE`, and `$LOGS/LINE.done` once that has gone well.
fn script(blocks: &[Block]) -> String {
    let mut script = "set -euo pipefail\ntrap 'kill $(jobs -p) 2>/dev/null' EXIT\n".to_owned();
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
    with_free_port(script)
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
pub fn run(markdown: &str, tools: &[PathBuf]) -> Result<(), String> {
    let blocks = blocks::of(markdown)?;
    let [folder, logs] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    succeed(Command::new("cp").arg("-r").arg(project_file("examples")).arg(folder.path()));
    let inherited = std::env::var_os("PATH").unwrap();
    let path = SIM.parent().map(Path::to_owned).into_iter().chain(tools.iter().cloned());
    let path = std::env::join_paths(path.chain(std::env::split_paths(&inherited))).unwrap();
    // Zig would take a minute to build the C library that other tests have had built.
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or(std::env::home_dir().map(|home| home.join(".cache")));
    // Nothing of the Cargo that runs this test may reach one that the page runs.
    let shell = Command::new("bash")
        .args(["-c", &script(&blocks)])
        .env_clear()
        .envs([("PATH", &*path), ("HOME", logs.path().as_ref()), ("LOGS", logs.path().as_ref())])
        .envs(cache.map(|cache| ("XDG_CACHE_HOME", cache)))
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
