//! The `LLVM-EXEGESIS-` comments of a snippet file.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sim_core::memory::PAGE_SIZE;
use sim_loader::plain;

use super::Bench;
use super::isa::Named;
use super::layout::check_place;
use super::record::listed_value;
use super::registers::{File, Set, Value};
use super::snippet::{Block, Pattern, Snippet};
use crate::hints::suggestion;

const MARKER: &str = "LLVM-EXEGESIS-";
const LARGEST_BLOCK: u64 = 1 << 30;
/// Of blocks, and of their mappings. Each is checked against all the earlier ones.
const MOST_BLOCKS: usize = 1024;

/// Each kind, with its parameters.
const KINDS: [(&str, &[&str]); 6] = [
    ("DEFREG", &["<REG>", "<HEX_VALUE>"]),
    ("LIVEIN", &["<REG>"]),
    ("MEM-DEF", &["<NAME>", "<SIZE>", "<HEX_VALUE>"]),
    ("MEM-MAP", &["<NAME>", "<DECIMAL_ADDRESS>"]),
    ("SNIPPET-ADDRESS", &["<HEX_ADDRESS>"]),
    ("LOOP-REGISTER", &["<REG>"]),
];

/// Parts a line into what the assembler gets, and any annotation without its marker.
fn split(line: &str) -> (&str, Option<&str>) {
    // `#` starts a comment on only some targets, and an immediate on all.
    let is_comment = line.trim_start().starts_with('#');
    let code = if is_comment { "" } else { line };
    let Some((before, after)) = line.split_once(MARKER) else { return (code, None) };
    let opener = before.trim_end();
    let rest = opener.trim_end_matches(['#', '/', '@', ';', '*']);
    let is_in_other_comment = rest.contains("//") || rest.trim_start().starts_with(['#', '@']);
    if is_in_other_comment || (rest == opener && !rest.is_empty()) {
        return (code, None);
    }
    let end = ["*/", "//", "#", "@", ";"].iter().filter_map(|it| after.find(it)).min();
    // A block comment stays, since the assembler must find its end.
    let is_block = opener.ends_with('*') || opener.is_empty();
    (if is_block { code } else { rest }, Some(&after[..end.unwrap_or(after.len())]))
}

/// Gives the text for the assembler, with its lines where they were, and a snippet with no code yet.
/// An error has a line for each bad annotation.
pub(super) fn read(bench: &Bench, name: &str, text: &str) -> Result<(String, Snippet)> {
    let (mut assembly, mut snippet, mut problems) = (String::new(), Snippet::default(), Vec::new());
    for (line, number) in text.replace("\r\n", "\n").split_terminator(['\n', '\r']).zip(1..) {
        let (code, annotation) = split(line);
        assembly.extend([code, "\n"]);
        if let Some(Err(problem)) = annotation.map(|text| apply(bench, &mut snippet, text)) {
            let whole = plain(
                &annotation.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" "),
            );
            problems
                .push(format!("{name}:{number}: invalid comment '{MARKER}{whole}': {problem:#}"));
        }
    }
    ensure!(problems.is_empty(), problems.join("\n"));
    Ok((assembly, snippet))
}

fn apply(bench: &Bench, snippet: &mut Snippet, annotation: &str) -> Result<()> {
    let mut words = annotation.split_whitespace();
    let (kind, fields) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
    match (kind, &fields[..]) {
        ("DEFREG", [name, value]) => define(bench, snippet, name, value)?,
        ("LIVEIN", [name]) => {
            snippet.live_in |= register(bench, name)?.units.into_iter().collect::<Set>()
        }
        ("MEM-DEF", [name, size, value]) => define_block(snippet, name, size, value)?,
        ("MEM-MAP", [name, address]) => map_block(bench, snippet, name, address)?,
        ("SNIPPET-ADDRESS", [address]) => {
            let address =
                page(u64::from_str_radix(without_prefix(address), 16).ok(), "hexadecimal")?;
            check_place(bench, &(address..address.saturating_add(PAGE_SIZE)))?;
            snippet.address = Some(address);
        }
        ("LOOP-REGISTER", [name]) => match register(bench, name)?.units[..] {
            [unit]
                if unit.file == File::General && unit != bench.isa.conventions().stack_pointer =>
            {
                snippet.loop_register = Some(unit);
            }
            _ => bail!("a loop must count in a general register"),
        },
        _ => match KINDS.iter().find(|it| it.0 == kind) {
            Some((_, parameters)) => bail!("expected {}", parameters.join(" ")),
            None => bail!("unknown annotation{}", suggestion(kind, KINDS.map(|it| it.0))),
        },
    }
    Ok(())
}

fn register(bench: &Bench, name: &str) -> Result<Named> {
    bench
        .isa
        .register(&name.to_ascii_uppercase())
        .with_context(|| format!("unknown register '{}'", plain(name)))
}

fn without_prefix(digits: &str) -> &str {
    digits.strip_prefix("0x").or(digits.strip_prefix("0X")).unwrap_or(digits)
}

/// A hexadecimal number as bytes, the lowest first.
fn hexadecimal(text: &str) -> Result<Vec<u8>> {
    let digits = without_prefix(text);
    let bytes = hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2)))
        .ok()
        .filter(|it| !it.is_empty());
    let bytes = bytes.ok_or_else(|| anyhow!("'{}' is not a hexadecimal number", plain(text)))?;
    Ok(bytes.into_iter().rev().collect())
}

fn page(address: Option<u64>, base: &str) -> Result<u64> {
    let address = address.with_context(|| format!("the address is not a {base} number"))?;
    ensure!(
        address.is_multiple_of(PAGE_SIZE),
        "the address is not a multiple of the page size, {PAGE_SIZE}"
    );
    Ok(address)
}

pub(super) fn define(bench: &Bench, snippet: &mut Snippet, name: &str, value: &str) -> Result<()> {
    let (Named { units, bytes: each }, mut bytes) = (register(bench, name)?, hexadecimal(value)?);
    let size = units.len() * each;
    ensure!(
        bytes.iter().skip(size).all(|&byte| byte == 0),
        "the value has more than the register's {} bits",
        8 * size
    );
    bytes.resize(size, 0);
    snippet.listed_values.push(listed_value(&name.to_ascii_uppercase(), &bytes));
    for (unit, part) in units.into_iter().zip(bytes.chunks(each)) {
        let mut part = part.to_vec();
        part.resize(bench.isa.unit_bytes(unit), 0);
        snippet.values.insert(unit, Value::Bytes(part));
    }
    Ok(())
}

fn define_block(snippet: &mut Snippet, name: &str, size: &str, value: &str) -> Result<()> {
    ensure!(snippet.blocks.len() < MOST_BLOCKS, "there may be {MOST_BLOCKS} of these");
    ensure!(snippet.blocks.iter().all(|block| block.name != name), "that name is defined already");
    let size = size.parse().ok().filter(|size| (1..=LARGEST_BLOCK).contains(size));
    let size = size
        .with_context(|| format!("the size is not a decimal number from 1 to {LARGEST_BLOCK}"))?;
    let bytes = hexadecimal(value)?;
    ensure!(
        without_prefix(value).len().is_multiple_of(2),
        "the value is not a whole number of bytes"
    );
    let contents = Arc::new(Pattern { bytes, size });
    snippet.blocks.push(Block { name: name.to_owned(), contents, addresses: Vec::new() });
    Ok(())
}

fn map_block(bench: &Bench, snippet: &mut Snippet, name: &str, address: &str) -> Result<()> {
    let mappings: usize = snippet.blocks.iter().map(|block| block.addresses.len()).sum();
    ensure!(mappings < MOST_BLOCKS, "there may be {MOST_BLOCKS} of these");
    let number = snippet.blocks.iter().position(|block| block.name == name);
    let number =
        number.with_context(|| format!("no MEM-DEF before it has the name '{}'", plain(name)))?;
    let digits = without_prefix(address);
    let address =
        page(u64::from_str_radix(digits, if digits == address { 10 } else { 16 }).ok(), "decimal")?;
    let place = snippet.blocks[number].pages_at(address);
    check_place(bench, &place)?;
    let is_apart = |other: Range<u64>| other.end <= place.start || place.end <= other.start;
    ensure!(
        snippet.blocks.iter().flat_map(Block::places).all(is_apart),
        "it overlaps an earlier MEM-MAP"
    );
    snippet.blocks[number].addresses.push(address);
    Ok(())
}
