//! Breakpoints and watchpoints.

use gdbstub::target::TargetResult;
use gdbstub::target::ext::breakpoints::{
    Breakpoints, HwBreakpoint, HwBreakpointOps, HwWatchpoint, HwWatchpointOps, SwBreakpoint,
    SwBreakpointOps, WatchKind,
};
use sim_core::memory::Watch;

use super::Stub;

/// What a `Z` packet inserts.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Point {
    Software(u64),
    Hardware(u64),
    Watch(Watch),
}

impl Point {
    fn watch(address: u64, length: u64, kind: WatchKind) -> Self {
        let (reads, writes) = (kind != WatchKind::Write, kind != WatchKind::Read);
        Self::Watch(Watch { range: address..address.saturating_add(length), reads, writes })
    }
}

impl Stub<'_> {
    /// The protocol asks that a repeated packet change nothing.
    fn set(&mut self, point: Point, is_set: bool) -> TargetResult<bool, Self> {
        match (self.points.iter().position(|other| *other == point), is_set) {
            (None, true) => self.points.push(point.clone()),
            (Some(place), false) => drop(self.points.swap_remove(place)),
            _ => return Ok(true),
        }
        match point {
            Point::Software(address) | Point::Hardware(address) => {
                self.debuggee.set_breakpoint(address, is_set);
            }
            Point::Watch(watch) => self.debuggee.set_watch(watch, is_set),
        }
        Ok(true)
    }

    pub fn has_hardware_breakpoint(&self, address: u64) -> bool {
        self.points.contains(&Point::Hardware(address))
    }
}

impl Breakpoints for Stub<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Stub<'_> {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set(Point::Software(address), true)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set(Point::Software(address), false)
    }
}

/// No breakpoint changes the guest's code, so the two kinds differ only in how a hit is reported.
impl HwBreakpoint for Stub<'_> {
    fn add_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set(Point::Hardware(address), true)
    }

    fn remove_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set(Point::Hardware(address), false)
    }
}

impl HwWatchpoint for Stub<'_> {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.set(Point::watch(address, length, kind), true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.set(Point::watch(address, length, kind), false)
    }
}
