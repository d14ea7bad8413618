//! The `sim` command.

mod call;
mod compare;
mod completions;
mod conditions;
mod cpus;
mod disasm;
mod exegesis;
mod man;
mod output;
mod profile;
mod progress;
mod report;
mod reports;
mod run;
mod secret;
mod signals;
mod simulation;
mod terminal;
mod timeline;
mod trace;
mod values;

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

/// The exit status when `sim` could not do the job.
const FAILED: u8 = 125;

/// Runs an ELF file, and says how many cycles it takes and why.
#[derive(Parser)]
#[command(name = "sim", version)]
#[command(after_help = "Examples:\n  sim run prog.elf --cpu cortex-a55 --stats\n  \
    sim call dot.o dot rand:1K rand:1K 1024\n  \
    sim help run\n\n\
    Exit status:\n  \
    The guest's own, or 128 + the signal that it died of. Otherwise:\n  \
    1    a regression, a secret that shows, or nothing measured\n  \
    2    wrong usage\n  \
    124  a limit was reached\n  \
    125  sim could not do the job\n  \
    130  interrupted")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Options>),
    Call(Box<call::Options>),
    Compare(Box<compare::Options>),
    Exegesis(Box<exegesis::Options>),
    Disasm(disasm::Options),
    Cpus(cpus::Options),
    Completions(completions::Options),
    Man(man::Options),
}

/// The command line, without the spellings that clap would not take.
fn arguments() -> Vec<OsString> {
    let words = std::env::args_os();
    match std::env::args_os().nth(1).as_deref().and_then(OsStr::to_str) {
        Some("call") => words.map(call::shield_negative_number).collect(),
        Some(name @ "exegesis") => {
            let cli = Cli::command();
            let command = cli.find_subcommand(name).expect("it is a command");
            words.map(|word| exegesis::with_two_dashes(command, word)).collect()
        }
        _ => words.collect(),
    }
}

/// Ends the process for a wrong use of the options that clap cannot see.
fn usage(message: impl Display) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

/// Gives the exit status.
fn execute() -> Result<u8> {
    signals::survive_size_limit()?;
    let command = match Cli::try_parse_from(arguments()) {
        Ok(cli) => cli.command,
        Err(error) if error.use_stderr() => error.exit(),
        // clap would not notice that it could not be written.
        Err(help) => {
            return Ok(output::print_styled(&help.render().ansi().to_string()).map(|()| 0)?);
        }
    };
    match command {
        Command::Run(options) => options.execute(),
        Command::Call(options) => options.execute(),
        Command::Compare(options) => options.execute(),
        Command::Exegesis(options) => options.execute(),
        Command::Disasm(options) => options.execute().map(|()| 0),
        Command::Cpus(options) => options.execute().map(|()| 0),
        Command::Completions(options) => options.execute().map(|()| 0),
        Command::Man(options) => options.execute().map(|()| 0),
    }
}

/// Does what the arguments of this process say.
pub fn main() -> ExitCode {
    let status = execute().unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        FAILED
    });
    ExitCode::from(if terminal::has_failed() { FAILED } else { status })
}
