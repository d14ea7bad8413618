//! What `sim run` and `sim call` share: their options, running a machine, and its reports.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sim_gdb::{Endpoint, Listener};

use crate::cli::output::{self, Outputs};
use crate::cli::progress::ProgressLine;
use crate::cli::{conditions, report, reports, signals, terminal};
use crate::machine::Debugging;
use crate::{Builder, Cpu, Event, Limit, Machine, Size, Stop};

const SIGPIPE: u8 = 13;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// An LLVM -mcpu name with any +feature or +nofeature, or a model file [default: by the ELF]
    #[arg(long, value_name = "NAME|FILE.toml")]
    cpu: Option<PathBuf>,
    /// Results only, fastest; cycle counters then advance by one per instruction or packet
    #[arg(long, conflicts_with_all = ["busy_threads", "timeline"])]
    no_timing: bool,

    #[command(flatten)]
    reports: reports::Options,
    /// Warn, once for each place, of Cortex-M code that runs but is suspect
    #[arg(long, help_heading = "Reports")]
    check: bool,

    #[command(flatten)]
    conditions: conditions::Options,
    /// Do not pass this environment on to the guest
    #[arg(long, help_heading = "The guest's system")]
    clear_env: bool,

    /// Wait for GDB or LLDB on a loopback port, a Unix socket, or the standard streams
    #[arg(long, value_name = "PORT|SOCKET|-", help_heading = "Debugging")]
    #[arg(conflicts_with_all = ["trace", "timeline"])]
    gdb: Option<Endpoint>,
    /// About how much memory the history for reverse execution may take [default: 1GiB]
    #[arg(long, value_name = "SIZE", requires = "gdb", help_heading = "Debugging")]
    history: Option<Size>,
}

impl Options {
    pub fn has_text_report(&self) -> bool {
        self.reports.has_text()
    }

    /// Whether the JSON or a debugger needs standard output to itself.
    pub fn takes_standard_output(&self) -> bool {
        self.gdb == Some(Endpoint::Streams) || self.reports.takes_standard_output()
    }

    /// Where the outputs of a run of `program` are checked.
    pub fn outputs(&self, program: &Path) -> Outputs {
        let mut outputs = Outputs::default();
        outputs.protect("the program", [program]);
        outputs.protect("the CPU's model", self.cpu.as_deref().filter(|it| Cpu::is_file(it)));
        outputs.protect("the board", self.conditions.board());
        outputs
    }

    /// Runs a machine of `program`, lets `conclude` see how it ended, and reports. Gives the exit
    /// status.
    pub fn simulate(
        &self,
        mut machine: Machine,
        program: &Path,
        outputs: &mut Outputs,
        conclude: impl FnOnce(&mut Machine) -> Result<()>,
    ) -> Result<u8> {
        let reports = self.reports.begin(&mut machine, program, outputs)?;
        // From before a debugger's socket is there, which must not be left behind.
        let run = signals::Run::begin()?;
        let status = run_to_end(&mut machine, run, self.debugging()?);
        if !self.conditions.names_regions() && !machine.regions().is_empty() {
            terminal::say(
                "sim: the figures cover only the marked code; --ignore-markers gives all",
            );
        }
        let console = machine.take_write_error().map_or(Ok(()), Err);
        let console = console.context("cannot write the guest's standard output or standard error");
        output::all([console, conclude(&mut machine), reports.finish(&mut machine)])?;
        Ok(status)
    }

    /// Starts to listen, and says how to connect.
    fn debugging(&self) -> Result<Option<Debugging>> {
        let Some(listener) = self.gdb.as_ref().map(Listener::bind).transpose()? else {
            return Ok(None);
        };
        if let Some([gdb, lldb]) = listener.commands() {
            terminal::say(format_args!(
                "sim: waiting for a debugger\n  gdb:  {gdb}\n  lldb: {lldb}"
            ));
        }
        Ok(Some(Debugging {
            listener,
            history: self.history.unwrap_or(Size::new(1 << 30)),
            report: |stats| {
                anstream::adapter::strip_str(report::Report(stats).to_string().trim()).to_string()
            },
        }))
    }

    pub fn builder(&self, program: &Path) -> Result<Builder> {
        let mut builder = Machine::builder(program)
            .timing(!self.no_timing)
            .check(self.check)
            .reported(self.reports.is_wanted() || self.gdb.is_some());
        if let Some(cpu) = &self.cpu {
            builder = builder.cpu(Cpu::select(cpu)?);
        }
        if self.gdb == Some(Endpoint::Streams) {
            let errors = io::stderr().as_fd().try_clone_to_owned()?;
            builder = builder.stdin(File::open("/dev/null")?).stdout(errors);
        }
        if self.clear_env {
            builder = builder.clear_env();
        }
        self.conditions.apply(builder)
    }
}

/// Says how it ended, and gives the exit status.
pub fn run_to_end(machine: &mut Machine, run: signals::Run, debugging: Option<Debugging>) -> u8 {
    let mut line = ProgressLine::new();
    let observer = |event: Event<'_>| {
        match event {
            Event::Progress(progress) => line.update(progress),
            Event::Warning(warning) => {
                line.hide();
                terminal::warning(warning);
            }
            _ => line.hide(),
        }
        run.go_on()
    };
    let stop = match debugging {
        Some(debugging) => machine.debug(debugging, observer),
        None => machine.run_with(observer),
    };
    line.hide();
    explain(&stop);
    for sleeper in machine.sleepers() {
        terminal::say(textwrap::indent(&sleeper.to_string(), "  "));
    }
    // The guest did no wrong if the trace's output stopped it. That has its own error, or none.
    if is_closed_pipe(&stop) && machine.is_trace_broken() { 0 } else { stop.status() }
}

fn is_closed_pipe(stop: &Stop) -> bool {
    matches!(stop, Stop::Fault(fault) if fault.signal == SIGPIPE)
}

fn explain(stop: &Stop) {
    match stop {
        // A closed pipe ends the command quietly.
        _ if is_closed_pipe(stop) => {}
        Stop::Fault(fault) => terminal::error(fault),
        Stop::Limit(limit @ Limit::Instructions) => {
            terminal::error(format_args!("{limit} (--max-instructions)"))
        }
        Stop::Limit(limit @ Limit::Cycles) => {
            terminal::error(format_args!("{limit} (--max-cycles)"))
        }
        Stop::Limit(limit @ Limit::Memory) => {
            terminal::error(format_args!("{limit} (--max-memory)"))
        }
        Stop::Limit(limit) => terminal::error(limit),
        Stop::Interrupted => terminal::error("interrupted"),
        _ => {}
    }
}
