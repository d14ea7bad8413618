//! Breakpoints and watchpoints.

use gdbstub::target::TargetResult;
use gdbstub::target::ext::breakpoints::{
    Breakpoints, HwBreakpoint, HwBreakpointOps, HwWatchpoint, HwWatchpointOps, SwBreakpoint,
    SwBreakpointOps, WatchKind,
};
use sim_core::memory::Watch;

use super::Stub;

impl Stub<'_> {
    fn set_watch(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
        is_set: bool,
    ) -> TargetResult<bool, Self> {
        let (reads, writes) = (kind != WatchKind::Write, kind != WatchKind::Read);
        self.debuggee.set_watch(
            Watch { range: address..address.saturating_add(length), reads, writes },
            is_set,
        );
        Ok(true)
    }

    fn set_breakpoint(&mut self, address: u64, is_set: bool) -> TargetResult<bool, Self> {
        self.debuggee.set_breakpoint(address, is_set);
        Ok(true)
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
        self.set_breakpoint(address, true)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, false)
    }
}

/// No breakpoint changes the guest's code, so the two kinds are one.
impl HwBreakpoint for Stub<'_> {
    fn add_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, true)
    }

    fn remove_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_breakpoint(address, false)
    }
}

impl HwWatchpoint for Stub<'_> {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.set_watch(address, length, kind, true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.set_watch(address, length, kind, false)
    }
}
