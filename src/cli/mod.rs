//! The `sim` command.

mod call;
mod compare;
mod conditions;
mod cpus;
mod disasm;
mod exegesis;
mod output;
mod profile;
mod progress;
mod report;
mod reports;
mod run;
mod secret;
mod simulation;
mod terminal;
mod timeline;
mod trace;

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// It asks for huge pages, which saves a large program many misses in the host's TLB.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status when `sim` could not do the job.
const FAILED: u8 = 125;

/// Runs an ELF file, and says how many cycles it takes and why.
#[derive(Parser)]
#[command(
    name = "sim",
    version,
    after_help = "Example:\n  sim run prog.elf --cpu cortex-a55 --stats"
)]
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

/// Does what the arguments of this process say.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse_from(arguments()).command {
        Command::Run(options) => options.execute(),
        Command::Call(options) => options.execute(),
        Command::Compare(options) => options.execute(),
        Command::Exegesis(options) => options.execute(),
        Command::Disasm(options) => options.execute().map(|()| 0),
        Command::Cpus(options) => options.execute().map(|()| 0),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return 0;
        }
        terminal::error(format_args!("{error:#}"));
        FAILED
    }))
}
