//! Assembles a snippet with the user's `llvm-mc` or `clang`.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sim_loader::{Elf, plain, printable};

use crate::Cpu;

const TOOLS: [&str; 2] = ["llvm-mc", "clang"];

/// A snippet's bytes, with the parts of them that are data.
pub(super) struct Assembled {
    pub code: Vec<u8>,
    pub data: Vec<Range<usize>>,
}

/// What a tool says of itself.
fn version_text(tool: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&Command::new(tool).arg("--version").output()?.stdout).into_owned())
}

/// The newest tool on the path, which knows the most CPUs. A system's plain `llvm-mc` is often old.
fn find() -> Result<PathBuf> {
    let rank = |path: &Path| {
        let name = path.file_name()?.to_str()?;
        let (tool, rest) =
            TOOLS.iter().enumerate().find_map(|(n, it)| Some((n, name.strip_prefix(it)?)))?;
        let version: u32 = match rest {
            "" => version_text(path)
                .ok()?
                .split("version ")
                .nth(1)?
                .split('.')
                .next()?
                .parse()
                .ok()?,
            _ => rest.strip_prefix('-')?.parse().ok()?,
        };
        path.is_file().then_some((Reverse(version), tool))
    };
    let path = std::env::var_os("PATH").unwrap_or_default();
    let files = std::env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten();
    let tools = files.map(|entry| entry.path()).filter_map(|path| Some((rank(&path)?, path)));
    let best = tools.min_by_key(|(rank, _)| *rank).map(|(_, path)| path);
    best.context(
        "a snippet file needs llvm-mc or clang, and neither is on the path; install one \
         (`apt install llvm` or `brew install llvm`), or name it with --assembler",
    )
}

/// With a `source`, the object says which of its lines each instruction is from.
fn command(tool: &Path, cpu: &Cpu, source: Option<&Path>) -> Result<Command> {
    let version = version_text(tool)
        .with_context(|| format!("cannot run the assembler {}", printable(tool)))?;
    // The features say the rest, even for a CPU that this LLVM has never heard of.
    let mut features = cpu.features();
    let (triple, name) = match cpu.architecture() {
        "aarch64" => ("aarch64-linux-gnu", "generic".to_owned()),
        "thumb" => ("thumbv6m-none-eabi", "generic".to_owned()),
        _ => {
            let version =
                features.iter().filter_map(|it| it.strip_prefix('v')?.parse::<u8>().ok()).max();
            ("hexagon", format!("hexagonv{}", version.unwrap_or(60)))
        }
    };
    if features.contains(&"v7") {
        features.push("thumb2");
    }
    let features = features.iter().map(|feature| format!("+{feature}"));

    let mut command = Command::new(tool);
    if version.contains("clang") {
        command.args(["-cc1as", "-filetype", "obj", "-triple", triple, "-target-cpu", &name]);
        features.for_each(|feature| _ = command.args(["-target-feature", &feature]));
        command.args(
            source.map(|_| ["-debug-info-kind=limited", "-dwarf-version=4"]).iter().flatten(),
        );
    } else {
        ensure!(
            version.contains("LLVM"),
            "the assembler {} is neither llvm-mc nor clang",
            printable(tool)
        );
        let features = features.collect::<Vec<_>>().join(",");
        command.args(["-filetype=obj", "-triple", triple, "-mcpu", &name, "-mattr", &features]);
        command.args(source.map(|_| "-g"));
    }
    if let Some(source) = source {
        let folder = source.parent().unwrap_or(source).as_os_str().to_owned();
        command.arg("-main-file-name").arg(source.file_name().unwrap_or_default());
        command.arg([OsStr::new("-fdebug-compilation-dir"), &folder].join(OsStr::new("=")));
    }
    Ok(command)
}

/// An assembler puts the constants of `ldr r0, =1` after the last instruction, where the next copy
/// of the snippet would run into them.
fn with_pool_skipped(text: &str) -> String {
    let has_literal =
        |line: &str| line.split(',').skip(1).any(|operand| operand.trim_start().starts_with('='));
    let needs_pool =
        text.lines().any(has_literal) && !text.contains(".ltorg") && !text.contains(".pool");
    format!("{text}{}", if needs_pool { "b .Lpast_pool\n.ltorg\n.Lpast_pool:\n" } else { "" })
}

/// An object file. Messages call the text `name`, and any debug data calls it `path`.
pub(super) fn object(
    tool: Option<&Path>,
    cpu: &Cpu,
    name: &str,
    text: &str,
    path: Option<&Path>,
) -> Result<Vec<u8>> {
    let tool = tool.map_or_else(find, |tool| Ok(tool.to_owned()))?;
    // Neither file has a name, so Ctrl-C leaves nothing behind.
    let source = unnamed_file(&with_pool_skipped(text))
        .with_context(|| format!("cannot write in {}", printable(&std::env::temp_dir())))?;
    let done = command(&tool, cpu, path)?.args(["-o", "-", "-"]).stdin(source).output()?;
    if !done.status.success() {
        let complaints =
            String::from_utf8_lossy(&done.stderr).replace("<stdin>", name).replace('\t', " ");
        // An older LLVM remarks on features that it does not know, and crashes on a Hexagon.
        let lines = complaints
            .lines()
            .take_while(|line| !line.starts_with("PLEASE submit"))
            .filter(|line| !line.contains("is not a recognized"));
        bail!(
            "{} cannot assemble {name}\n{}",
            printable(&tool),
            lines.map(plain).collect::<Vec<_>>().join("\n")
        );
    }
    Ok(done.stdout)
}

fn unnamed_file(text: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind().map(|()| file)
}

/// Messages call the text `name`.
pub(super) fn assemble(
    tool: Option<&Path>,
    cpu: &Cpu,
    name: &str,
    text: &str,
) -> Result<Assembled> {
    let object = object(tool, cpu, name, text, None)?;
    let mut sections = Elf::from_bytes(object.clone(), Path::new(name))?.code_sections()?;
    ensure!(sections.len() < 2, "{name}: a snippet must be in one section");
    let section =
        sections.pop().with_context(|| format!("{name}: there is no instruction in it"))?;
    refuse_relocations(&object, name, text)?;
    let data = section.data.iter().map(|range| range.start as usize..range.end as usize).collect();
    Ok(Assembled { code: section.bytes, data })
}

/// The copies of a snippet are its bytes again and again, so no linker may have work left to do.
fn refuse_relocations(object: &[u8], name: &str, text: &str) -> Result<()> {
    let elf = goblin::elf::Elf::parse(object)?;
    let is_code =
        |section: usize| elf.section_headers.get(section).is_some_and(|it| it.is_executable());
    let of_code = elf
        .shdr_relocs
        .iter()
        .filter(|(index, _)| is_code(elf.section_headers[*index].sh_info as usize));
    let Some(relocation) = of_code.flat_map(|(_, relocations)| relocations).next() else {
        return Ok(());
    };
    let symbol = elf.syms.get(relocation.r_sym).and_then(|it| elf.strtab.get_at(it.st_name));
    let symbol = symbol.filter(|it| !it.is_empty() && !it.starts_with('.'));
    let mentions = |line: &str| {
        let mut words = line.split(|it: char| !it.is_alphanumeric() && !"_.$:".contains(it));
        !line.trim_start().starts_with('.') && words.any(|word| Some(word) == symbol)
    };
    let line =
        text.lines().position(mentions).map(|line| format!(":{}", line + 1)).unwrap_or_default();
    bail!(
        "{name}{line}: the address of {} is not known until linking; a snippet can refer only to its own \
         local labels, relative to the PC, and gets memory from MEM-MAP",
        symbol.map_or("a label".to_owned(), |it| format!("'{}'", plain(it)))
    )
}
