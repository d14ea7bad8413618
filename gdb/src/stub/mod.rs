//! A debuggee as gdbstub's target: what it offers, and the answers that describe it.

mod arch;
mod breakpoints;
mod files;
mod resume;
mod state;

use std::cell::Cell;
use std::convert::Infallible;
use std::fs::File;

use arch::AnyArch;
use breakpoints::Point;
use gdbstub::common::{Endianness, Pid, Tid};
use gdbstub::target::ext::auxv::AuxvOps;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::breakpoints::BreakpointsOps;
use gdbstub::target::ext::exec_file::ExecFileOps;
use gdbstub::target::ext::host_io::HostIoOps;
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps};
use gdbstub::target::ext::process_info::{ProcessInfo, ProcessInfoOps, ProcessInfoResponse};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::{Target, TargetResult};
use sim_core::registers::Register;

use crate::{Debuggee, Resume, description};

/// The id that gdbstub gives to every process.
const PROCESS: Pid = Pid::MIN;

pub(crate) struct Stub<'a> {
    pub debuggee: &'a mut dyn Debuggee,
    pub resume: Resume,
    files: Vec<Option<File>>,
    points: Vec<Point>,
    /// Only LLDB asks for `qProcessInfo`.
    pub is_lldb: Cell<bool>,
    /// As they were last listed.
    threads: Vec<(Tid, String)>,
    registers: Vec<Register>,
    triple: &'static str,
    xml: String,
    is_linux: bool,
}

/// Copies the part of `whole` that a `qXfer` asks for.
fn part(whole: &[u8], offset: u64, length: usize, buffer: &mut [u8]) -> usize {
    let rest = whole.get(offset as usize..).unwrap_or_default();
    let length = length.min(rest.len()).min(buffer.len());
    buffer[..length].copy_from_slice(&rest[..length]);
    length
}

impl<'a> Stub<'a> {
    pub fn new(debuggee: &'a mut dyn Debuggee) -> Self {
        let (described, is_linux) = (debuggee.description(), debuggee.auxiliary_vector().is_some());
        Self {
            registers: described.registers().cloned().collect(),
            triple: described.triple,
            xml: description::xml(&described, is_linux),
            resume: Resume::default(),
            files: Vec::new(),
            points: Vec::new(),
            threads: Vec::new(),
            is_lldb: Cell::new(false),
            is_linux,
            debuggee,
        }
    }
}

impl Target for Stub<'_> {
    type Arch = AnyArch;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, AnyArch, Infallible> {
        BaseOps::MultiThread(self)
    }

    fn support_auxv(&mut self) -> Option<AuxvOps<'_, Self>> {
        self.is_linux.then_some(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }

    fn support_exec_file(&mut self) -> Option<ExecFileOps<'_, Self>> {
        Some(self)
    }

    fn support_host_io(&mut self) -> Option<HostIoOps<'_, Self>> {
        Some(self)
    }

    fn support_process_info(&mut self) -> Option<ProcessInfoOps<'_, Self>> {
        Some(self)
    }
}

impl MonitorCmd for Stub<'_> {
    fn handle_monitor_cmd(
        &mut self,
        command: &[u8],
        mut out: ConsoleOutput<'_>,
    ) -> Result<(), Infallible> {
        gdbstub::outputln!(
            out,
            "{}",
            self.debuggee.monitor(String::from_utf8_lossy(command).trim())
        );
        Ok(())
    }
}

impl TargetDescriptionXmlOverride for Stub<'_> {
    fn target_description_xml(
        &self,
        _: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        Ok(part(self.xml.as_bytes(), offset, length, buffer))
    }
}

impl ProcessInfo for Stub<'_> {
    fn process_info(
        &self,
        write: &mut dyn FnMut(&ProcessInfoResponse<'_>),
    ) -> Result<(), Infallible> {
        self.is_lldb.set(true);
        let pc = self.registers.iter().find(|it| it.role == Some("pc"));
        write(&ProcessInfoResponse::Pid(PROCESS));
        write(&ProcessInfoResponse::Triple(self.triple));
        write(&ProcessInfoResponse::Endianness(Endianness::Little));
        write(&ProcessInfoResponse::PointerSize(pc.map_or(8, |pc| pc.bits / 8)));
        Ok(())
    }
}
