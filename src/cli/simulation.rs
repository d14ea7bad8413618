//! What `sim run` and `sim call` share: their options, running a machine, and its reports.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use sim_gdb::{Endpoint, Listener};

use crate::cli::progress::ProgressLine;
use crate::cli::{conditions, report, reports, terminal};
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

/// Splits `KEY=VALUE`.
pub fn variable(text: OsString) -> Result<(OsString, OsString), &'static str> {
    let bytes = text.as_bytes();
    let equals = bytes
        .iter()
        .position(|&byte| byte == b'=')
        .filter(|&at| at > 0)
        .ok_or("write it like KEY=VALUE")?;
    Ok((OsStr::from_bytes(&bytes[..equals]).into(), OsStr::from_bytes(&bytes[equals + 1..]).into()))
}

pub fn vector_length(text: &str) -> Result<u32, &'static str> {
    let is_valid = |bits: &u32| bits.is_power_of_two() && (128..=2048).contains(bits);
    text.parse().ok().filter(is_valid).ok_or("write 128, 256, 512, 1024 or 2048")
}

pub fn count(text: &str) -> Result<u64, &'static str> {
    let digits = text
        .replace('_', "")
        .to_ascii_lowercase()
        .replace('k', "e3")
        .replace('m', "e6")
        .replace('g', "e9");
    let scaled =
        || digits.parse::<f64>().ok().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    digits
        .parse()
        .ok()
        .or_else(|| Some(scaled()? as u64))
        .ok_or("write a whole number like 500000, 20M or 1e9")
}

impl Options {
    pub fn has_text_report(&self) -> bool {
        self.reports.has_text()
    }

    /// Whether the JSON or a debugger needs standard output to itself.
    pub fn takes_standard_output(&self) -> bool {
        self.gdb == Some(Endpoint::Streams) || self.reports.takes_standard_output()
    }

    /// Runs a machine of `program`, lets `conclude` see how it ended, and reports. Gives the exit
    /// status.
    pub fn simulate(
        &self,
        mut machine: Machine,
        program: &Path,
        conclude: impl FnOnce(&mut Machine) -> Result<()>,
    ) -> Result<u8> {
        let reports = self.reports.begin(&mut machine, program)?;
        let stop = run_to_end(&mut machine, self.debugging()?)?;
        explain(&stop);
        for sleeper in machine.sleepers() {
            terminal::say(textwrap::indent(&sleeper.to_string(), "  "));
        }
        if !self.conditions.names_regions() && !machine.regions().is_empty() {
            terminal::say(
                "sim: the figures cover only the marked code; --ignore-markers gives all",
            );
        }
        let conclusion = conclude(&mut machine);
        reports.finish(&mut machine)?;
        conclusion.map(|()| stop.status())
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
        let debugging = Debugging::new(listener).report(|stats| {
            anstream::adapter::strip_str(report::Report(stats).to_string().trim()).to_string()
        });
        Ok(Some(self.history.into_iter().fold(debugging, Debugging::history)))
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

pub fn run_to_end(machine: &mut Machine, debugging: Option<Debugging>) -> Result<Stop> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupted.clone())?;
    }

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
        if interrupted.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let stop = match debugging {
        Some(debugging) => machine.debug(debugging, observer),
        None => machine.run_with(observer),
    };
    line.hide();
    Ok(stop)
}

fn explain(stop: &Stop) {
    match stop {
        // A closed pipe ends the command quietly.
        Stop::Fault(fault) if fault.signal == SIGPIPE => {}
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
