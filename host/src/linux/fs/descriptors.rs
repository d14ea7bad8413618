//! The guest's descriptor table.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rustix::io::{Errno, Result};

use super::OpenFile;

#[derive(Clone)]
pub struct Descriptor {
    pub file: Arc<OpenFile>,
    pub close_on_exec: bool,
}

#[derive(Clone, Default)]
pub struct Descriptors(BTreeMap<usize, Descriptor>);

/// A descriptor is an `int`, whatever the rest of its register holds.
fn key(number: u64) -> usize {
    number as u32 as usize
}

impl Descriptors {
    pub fn get_mut(&mut self, number: u64) -> Result<&mut Descriptor> {
        self.0.get_mut(&key(number)).ok_or(Errno::BADF)
    }

    pub fn file(&self, number: u64) -> Result<Arc<OpenFile>> {
        Ok(self.0.get(&key(number)).ok_or(Errno::BADF)?.file.clone())
    }

    pub fn set(&mut self, number: usize, file: Arc<OpenFile>, close_on_exec: bool) {
        self.0.insert(number, Descriptor { file, close_on_exec });
    }

    pub fn close(&mut self, number: u64) -> Result<()> {
        self.0.remove(&key(number)).map(drop).ok_or(Errno::BADF)
    }

    pub fn close_on_exec(&mut self) {
        self.0.retain(|_, descriptor| !descriptor.close_on_exec);
    }

    /// Closes those whose file is not `wanted`.
    pub fn retain(&mut self, wanted: fn(&OpenFile) -> bool) {
        self.0.retain(|_, descriptor| wanted(&descriptor.file));
    }

    /// The numbers that are in use, in order.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.0.keys().map(|&number| number as u64)
    }

    /// The lowest number from `first` on that is not in use.
    pub fn lowest_free(&self, first: usize) -> usize {
        let taken = self.0.range(first..).zip(first..);
        first + taken.take_while(|&((&number, _), expected)| number == expected).count()
    }

    /// The file of each descriptor.
    pub fn files(&self) -> impl Iterator<Item = &Arc<OpenFile>> {
        self.0.values().map(|descriptor| &descriptor.file)
    }
}

/// Each of some files once.
pub fn distinct_files<'a>(
    files: impl Iterator<Item = &'a Arc<OpenFile>>,
) -> impl Iterator<Item = &'a Arc<OpenFile>> {
    let mut seen = HashSet::new();
    files.filter(move |file| seen.insert(Arc::as_ptr(file)))
}
