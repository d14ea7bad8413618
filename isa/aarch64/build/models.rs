//! Puts together a whole model file for each file of `models` and each row of its `cpus.txt`, so
//! that what cores have in common is written once, and `sim cpus NAME` still prints all of it.
//! See `docs/models.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs, io};

const LINE_WIDTH: usize = 96;

/// Armv9 cores ship with these, although LLVM leaves them out.
const ARMV9_OPTIONS: [&str; 3] = ["sve-aes", "sve-sha3", "sve-sm4"];

/// What each `${key}` stands for.
type Values<'a> = BTreeMap<&'a str, String>;

/// Writes `models.rs` in `OUT_DIR`: the CPUs that have a file of their own, and then the others.
pub fn write() -> io::Result<()> {
    println!("cargo::rerun-if-changed=models");
    let llvm = Llvm { features: read("tables/features.txt")?, cores: read("tables/cores.txt")? };
    let (mut main, mut others) = (String::new(), String::new());
    let table = read("models/cpus.txt")?;
    for row in rows(&table).chain(unlisted(&table)?.iter().map(String::as_str)) {
        let (row, description) = row.split_once('|').unwrap_or((row, ""));
        let mut words = row.split_whitespace();
        let name = words.next().unwrap_or_default();
        let mut values = values(words);
        let (list, file) = match (values.is_empty(), values.contains_key("like")) {
            (true, _) => (&mut main, name),
            (_, true) => (&mut others, "parts/relative"),
            (_, false) => (&mut others, "parts/outline"),
        };
        values.extend([
            ("name", name.to_owned()),
            ("description", description.trim().to_owned()),
            ("features", llvm.features(name)),
        ]);
        values.extend(llvm.core(name).into_iter().flatten());
        let text = expand(file, &values)?;
        *list += &format!("Source {{ name: {name:?}, text: {text:?} }},\n");
    }
    let count = main.lines().count();
    let out = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR for build scripts");
    fs::write(Path::new(&out).join("models.rs"), format!("(&[\n{main}{others}], {count})"))
}

/// The names of the model files that `table` does not give a place in the order.
fn unlisted(table: &str) -> io::Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir("models")? {
        let file = entry?.file_name();
        names.extend(file.to_str().and_then(|it| it.strip_suffix(".toml")).map(str::to_owned));
    }
    names.retain(|name| !rows(table).any(|row| row == name));
    Ok(names)
}

/// A file of `models/` with each `#include PART KEY=VALUE...` and `${key}` replaced. A line with
/// `${key?}` is left out if the key has no value, and `${key:value}` has a default.
fn expand(file: &str, known: &Values<'_>) -> io::Result<String> {
    let mut text = String::new();
    for line in read(&format!("models/{file}.toml"))?.lines() {
        let line = substitute(line, known);
        let Some(line) = line.map_err(|key| io::Error::other(format!("{file} needs `{key}`")))?
        else {
            continue;
        };
        let Some(mut words) = line.strip_prefix("#include ").map(str::split_whitespace) else {
            text.extend([&line, "\n"]);
            continue;
        };
        let part = format!("parts/{}", words.next().unwrap_or_default());
        text += &expand(&part, &known.clone().into_iter().chain(values(words)).collect())?;
    }
    Ok(text)
}

/// The error is a key that has no value.
fn substitute<'a>(line: &'a str, known: &Values<'_>) -> Result<Option<String>, &'a str> {
    let mut pieces = line.split("${");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (hole, rest) = piece.split_once('}').ok_or(piece)?;
        let (key, default) = hole.split_once(':').map_or((hole, None), |it| (it.0, Some(it.1)));
        match known.get(key.trim_end_matches('?')).map(String::as_str).or(default) {
            Some(value) => text.extend([value, rest]),
            None if key.ends_with('?') => return Ok(None),
            None => return Err(key),
        }
    }
    Ok(Some(text))
}

fn values<'a>(words: impl Iterator<Item = &'a str>) -> Values<'a> {
    words.filter_map(|word| word.split_once('=')).map(|(key, value)| (key, value.into())).collect()
}

fn rows(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn read(path: &str) -> io::Result<String> {
    fs::read_to_string(path).map_err(|error| io::Error::other(format!("{path}: {error}")))
}

/// The texts of the measured tables.
struct Llvm {
    features: String,
    cores: String,
}

impl Llvm {
    /// The features of a `cpu`, or those that a `feature` implies.
    fn listed(&self, kind: &str, name: &str) -> Vec<&str> {
        let start = format!("{kind} {name} ");
        let list = rows(&self.features).find_map(|row| row.strip_prefix(&start));
        list.unwrap_or_default().split_whitespace().collect()
    }

    /// A CPU's features as a TOML array, without those that others imply.
    fn features(&self, cpu: &str) -> String {
        let mut all = self.listed("cpu", cpu);
        if all.contains(&"v9a") && !all.contains(&"aes") {
            all.extend(ARMV9_OPTIONS);
        }
        let implied: Vec<_> = all.iter().flat_map(|name| self.listed("feature", name)).collect();
        let mut lines: Vec<String> = Vec::new();
        for name in all.iter().filter(|name| !implied.contains(name)) {
            match lines.last_mut().filter(|line| line.len() + name.len() < LINE_WIDTH) {
                Some(line) => *line += &format!(" {name:?},"),
                None => lines.push(format!("    {name:?},")),
            }
        }
        format!("[\n{}\n]", lines.join("\n"))
    }

    /// What the CPU's scheduling model says of the core as a whole.
    fn core(&self, cpu: &str) -> Option<Values<'static>> {
        let mut cores = rows(&self.cores).map(|row| Vec::from_iter(row.split(' ')));
        let row = cores.find(|row| row.contains(&cpu))?;
        let [width, window, penalty, load, ..] = row[..] else { return None };
        let is_in_order = window == "0";
        let kind = if is_in_order { "in-order" } else { "out-of-order" };
        let figures = [("kind", kind), ("width", width), ("penalty", penalty), ("latency", load)];
        let figures = figures.into_iter().chain((!is_in_order).then_some(("window", window)));
        Some(figures.map(|(key, value)| (key, value.to_owned())).collect())
    }
}
