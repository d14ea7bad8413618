//! What is mapped where, with which permissions.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Access, FaultKind};

/// What the guest may do with a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Permissions {
    /// It may load.
    pub read: bool,
    /// It may store.
    pub write: bool,
    /// It may run code.
    pub execute: bool,
    /// Indirect branches may enter its code only where that invites them.
    pub guarded: bool,
}

impl Permissions {
    /// Ordinary data.
    pub const READ_WRITE: Self = Self { read: true, write: true, execute: false, guarded: false };
    /// Ordinary code.
    pub const READ_EXECUTE: Self = Self { read: true, write: false, execute: true, guarded: false };
    /// Anything.
    pub const ALL: Self = Self { read: true, write: true, execute: true, guarded: false };

    /// Whether they allow `access`.
    pub(crate) fn allow(self, access: Access) -> bool {
        match access {
            Access::Read => self.read,
            Access::Write => self.write,
            Access::Execute => self.execute,
        }
    }
}

/// Supplies the first contents of pages when they are touched. A file, usually.
///
/// Whoever mapped a region can tell its own sources by their type.
pub trait PageSource: Any + Send + Sync {
    /// Copies the bytes from `offset` on into the zeroed `page`. False if there are none.
    fn fill(&self, offset: u64, page: &mut [u8]) -> bool;

    /// Sources with one identity are aliases: a store through one shows through all of them.
    fn shared_identity(&self) -> Option<u128> {
        None
    }

    /// Takes back a page of a source that has aliases, for one of them to [`Self::fill`] from.
    fn store(&self, _offset: u64, _page: &[u8]) {}
}

/// Where a region's first contents come from.
#[derive(Clone)]
pub enum Backing {
    /// Zeros.
    Zero,
    /// A private copy of `source`, from `offset` on.
    Source {
        /// The contents.
        source: Arc<dyn PageSource>,
        /// The place in `source` of the region's first byte.
        offset: u64,
    },
}

impl Backing {
    /// The backing of what lies `distance` bytes into the region.
    pub fn advanced(&self, distance: u64) -> Self {
        match self {
            Self::Zero => Self::Zero,
            Self::Source { source, offset } => {
                Self::Source { source: source.clone(), offset: offset.saturating_add(distance) }
            }
        }
    }

    fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Zero, Self::Zero) => true,
            (Self::Source { source: a, offset: x }, Self::Source { source: b, offset: y }) => {
                Arc::ptr_eq(a, b) && x == y
            }
            _ => false,
        }
    }
}

/// A run of pages that were mapped alike.
#[derive(Clone)]
pub struct Region {
    /// Its addresses, page aligned.
    pub range: Range<u64>,
    /// What the guest may do with it.
    pub permissions: Permissions,
    /// Its first contents.
    pub backing: Backing,
}

impl Region {
    /// A region of zeros.
    pub fn zeroed(range: Range<u64>, permissions: Permissions) -> Self {
        Self { range, permissions, backing: Backing::Zero }
    }

    fn part(&self, range: Range<u64>) -> Self {
        let backing = self.backing.advanced(range.start - self.range.start);
        Self { range, permissions: self.permissions, backing }
    }

    fn continues_as(&self, next: &Self) -> bool {
        self.range.end == next.range.start
            && self.permissions == next.permissions
            && self.backing.advanced(self.range.end - self.range.start).same_as(&next.backing)
    }
}

/// Disjoint regions by their first address. Neighbours that are alike are kept as one.
#[derive(Clone, Default)]
pub(super) struct Regions(BTreeMap<u64, Region>);

impl Regions {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn at(&self, address: u64) -> Option<&Region> {
        let (_, region) = self.0.range(..=address).next_back()?;
        region.range.contains(&address).then_some(region)
    }

    /// The region at `address`, if it allows `access`. `None` asks for no permission.
    pub fn allowing(&self, address: u64, access: Option<Access>) -> Result<&Region, FaultKind> {
        let region = self.at(address).ok_or(FaultKind::Unmapped)?;
        let allowed = access.is_none_or(|access| region.permissions.allow(access));
        if allowed { Ok(region) } else { Err(FaultKind::Forbidden) }
    }

    pub fn overlapping(&self, range: Range<u64>) -> impl DoubleEndedIterator<Item = &Region> {
        let first = self.at(range.start).map_or(range.start, |region| region.range.start);
        let starts = if range.is_empty() { 0..0 } else { first..range.end };
        self.0.range(starts).map(|(_, region)| region)
    }

    /// Adds a region where there is none.
    pub fn insert(&mut self, mut region: Region) {
        if region.range.is_empty() {
            return;
        }
        if let Some(next) = self.0.get(&region.range.end).filter(|next| region.continues_as(next)) {
            let next = next.range.clone();
            self.0.remove(&next.start);
            region.range.end = next.end;
        }
        match self.0.range_mut(..region.range.start).next_back() {
            Some((_, before)) if before.continues_as(&region) => {
                before.range.end = region.range.end
            }
            _ => drop(self.0.insert(region.range.start, region)),
        }
    }

    /// Cuts `range` out, and returns the pieces.
    pub fn remove(&mut self, range: Range<u64>) -> Vec<Region> {
        let mut cut: Vec<Region> = self.overlapping(range.clone()).cloned().collect();
        for region in &mut cut {
            let Range { start, end } = region.range;
            self.0.remove(&start);
            if start < range.start {
                self.0.insert(start, region.part(start..range.start));
            }
            if range.end < end {
                self.0.insert(range.end, region.part(range.end..end));
            }
            *region = region.part(start.max(range.start)..end.min(range.end));
        }
        cut
    }
}
