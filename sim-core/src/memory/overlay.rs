//! Permissions that are finer than a page, laid over those of the regions.

use std::ops::Range;
use std::sync::Arc;

use super::{Access, FaultKind, Memory, PAGE_SIZE, Permissions};

/// Addresses with the same permissions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its addresses, of any alignment.
    pub range: Range<u64>,
    /// What the guest may do there.
    pub permissions: Permissions,
}

/// Windows that do not overlap. Nothing is allowed between them. A clone is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overlay(Arc<[Window]>);

impl FromIterator<Window> for Overlay {
    fn from_iter<I: IntoIterator<Item = Window>>(windows: I) -> Self {
        let mut windows: Vec<_> = windows.into_iter().collect();
        windows.sort_by_key(|window| window.range.start);
        windows.dedup_by(|next, kept| {
            let joins = kept.range.end == next.range.start && kept.permissions == next.permissions;
            if joins {
                kept.range.end = next.range.end;
            }
            joins
        });
        Self(windows.into())
    }
}

impl Overlay {
    /// The windows that end after `address`.
    fn after(&self, address: u64) -> &[Window] {
        &self.0[self.0.partition_point(|window| window.range.end <= address)..]
    }

    /// What is allowed at `address`, if a window is there.
    pub fn at(&self, address: u64) -> Option<Permissions> {
        let window = self.after(address).first()?;
        window.range.contains(&address).then_some(window.permissions)
    }

    /// The first address of `range` at which `access` is not allowed.
    pub(crate) fn first_refused(&self, range: Range<u64>, access: Access) -> Option<u64> {
        let mut at = range.start;
        for window in self.after(at) {
            if at >= range.end || window.range.start > at || !window.permissions.allow(access) {
                break;
            }
            at = window.range.end;
        }
        (at < range.end).then_some(at)
    }

    /// The addresses that can be run here, and not under `other`.
    fn executable_beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Range<u64>> + 'a {
        self.0.iter().filter(|window| window.permissions.execute).flat_map(move |window| {
            let Range { start: mut at, end } = window.range;
            std::iter::from_fn(move || {
                let start = other.first_refused(at..end, Access::Execute)?;
                let next = other.after(start).iter().find(|it| it.permissions.execute);
                at = next.map_or(end, |it| it.range.start.min(end));
                Some(start..at)
            })
        })
    }
}

impl Memory {
    /// Says what really exists in the pages that are mapped. An access between the windows is
    /// [`FaultKind::Unmapped`], and one that its window refuses is [`FaultKind::Forbidden`].
    pub fn set_layout(&mut self, layout: Overlay) {
        self.layout = Some(layout);
        self.tlb.forget_all();
        self.code.invalidate(0..u64::MAX);
    }

    /// Makes an access that `protection` refuses [`FaultKind::Protected`], whatever is there.
    ///
    /// Decoded code stays, since it may be keyed by a privilege that is not the current one.
    /// [`Self::revoke_code`] drops it.
    pub fn set_protection(&mut self, protection: &Overlay) {
        if self.protection.as_ref() != Some(protection) {
            self.protection = Some(protection.clone());
            self.tlb.forget_all();
        }
    }

    /// Drops the decoded code that `old` lets run and `new` does not.
    pub fn revoke_code(&mut self, old: &Overlay, new: &Overlay) {
        for range in old.executable_beyond(new) {
            for part in self.mirrors.originals(range) {
                self.code.invalidate_bytes(part);
            }
        }
    }

    /// The first byte of an access that an overlay refuses, and why.
    pub(super) fn refusal(&self, range: Range<u64>, access: Access) -> Option<(u64, FaultKind)> {
        let protected =
            self.protection.as_ref().and_then(|it| it.first_refused(range.clone(), access));
        protected.map(|at| (at, FaultKind::Protected)).or_else(|| {
            let layout = self.layout.as_ref()?;
            let at = layout.first_refused(range, access)?;
            Some((at, layout.at(at).map_or(FaultKind::Unmapped, |_| FaultKind::Forbidden)))
        })
    }

    /// Whether the overlays allow `access` on the whole page, so that the TLB may hold it.
    pub(super) fn allows_page(&self, address: u64, access: Access) -> bool {
        let page = address - address % PAGE_SIZE;
        let whole = |page: u64| page..page.saturating_add(PAGE_SIZE);
        self.watches.log.is_none()
            && self.refusal(whole(page), access).is_none()
            && self.watches.find(whole(self.untagged(page)), access).is_none()
    }
}
