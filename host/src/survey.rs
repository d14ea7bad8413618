//! For tests that a guest has left a folder alone.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// A line for everything at and under `path`. Any change to an inode moves its `ctime`.
pub fn survey(path: &Path) -> Vec<String> {
    let it = path.symlink_metadata().unwrap();
    let contents = it.is_file().then(|| fs::read(path).unwrap());
    let facts = (it.mode(), it.nlink(), it.modified().unwrap(), it.ctime(), it.ctime_nsec());
    let mut lines = vec![format!("{path:?} {facts:?} {contents:?}")];
    if it.is_dir() {
        lines.extend(path.read_dir().unwrap().flat_map(|entry| survey(&entry.unwrap().path())));
    }
    lines.sort();
    lines
}
