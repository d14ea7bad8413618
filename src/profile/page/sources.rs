//! Reads the source lines that ran, and those around them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Serialize;
use sim_loader::{SourceLine, plain};

/// How many lines are kept on each side of one that ran.
const CONTEXT: u32 = 4;
const LONGEST_LINE: usize = 400;
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Serialize)]
pub(super) struct File {
    path: String,
    /// By number. Empty if the file was not found.
    lines: BTreeMap<u32, String>,
}

struct Wanted {
    path: PathBuf,
    /// A file whose debug data names it.
    binary: PathBuf,
    lines: BTreeSet<u32>,
}

#[derive(Default)]
pub(super) struct Sources {
    numbers: FxHashMap<String, usize>,
    files: Vec<Wanted>,
}

impl Sources {
    /// Gives the number of the line's file.
    pub fn want(&mut self, line: &SourceLine, binary: &Path) -> usize {
        let number = *self.numbers.entry(line.file.clone()).or_insert_with_key(|path| {
            let (path, binary) = (path.into(), binary.to_owned());
            self.files.push(Wanted { path, binary, lines: BTreeSet::new() });
            self.files.len() - 1
        });
        self.files[number].lines.insert(line.line);
        number
    }

    /// They have only their names, unless it `reads`.
    pub fn files(self, reads: bool) -> Vec<File> {
        self.files.iter().map(|wanted| wanted.file(reads)).collect()
    }
}

impl Wanted {
    fn file(&self, reads: bool) -> File {
        // A relative path may be from here, or from any folder that the binary is in.
        let binary = std::path::absolute(&self.binary).unwrap_or_default();
        let mut folders = [Path::new("")].into_iter().chain(binary.ancestors().skip(1));
        let read = || folders.find_map(|folder| contents(&folder.join(&self.path)));
        let bytes = reads.then(read).flatten();
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        let is_near = |number: &u32| {
            self.lines.range(number.saturating_sub(CONTEXT)..=number + CONTEXT).next().is_some()
        };
        let lines = (1..).zip(text.lines()).filter(|(number, _)| is_near(number));
        let lines = lines.map(|(number, line)| (number, line.chars().take(LONGEST_LINE).collect()));
        let path = self.path.to_string_lossy();
        File { path: plain(path.trim_start_matches("./")), lines: lines.collect() }
    }
}

/// The path may be anything, and a device, a pipe or a file of `/proc` may never end.
fn contents(path: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= LARGEST_FILE)?;
    let mut bytes = Vec::new();
    fs::File::open(path).ok()?.take(metadata.len()).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
