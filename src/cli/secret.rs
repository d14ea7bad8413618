//! `sim call --secret`.

use anyhow::Result;

use crate::cli::progress::ProgressLine;
use crate::cli::{signals, usage};
use crate::machine::constant_time::{Check, Secret, Verdict};
use crate::{Argument, Builder, Call, Event};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Vary argument N, or those bytes of its buffer, and exit with 1 if a branch, an address or
    /// the operands of a divide depend on it; repeatable
    #[arg(long = "secret", value_name = "N[:START..END]", value_parser = secret)]
    #[arg(help_heading = "Constant-time checking")]
    secrets: Vec<Secret>,
    /// How many runs are compared
    #[arg(long, value_name = "N", default_value_t = 32, requires = "secrets")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    #[arg(help_heading = "Constant-time checking")]
    secret_runs: u32,
    /// Choose other random secrets
    #[arg(long, value_name = "N", default_value_t = 0, requires = "secrets")]
    #[arg(help_heading = "Constant-time checking")]
    secret_seed: u64,
}

fn secret(text: &str) -> Result<Secret, &'static str> {
    let parse = || {
        let (number, bytes) = text.split_once(':').unwrap_or((text, ".."));
        let bound = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose().ok();
        let (start, end) = bytes.split_once("..")?;
        let (start, end) = (bound(start)?.unwrap_or(0), bound(end)?);
        Some(Secret { number: number.parse().ok()?, start, end })
    };
    let is_sound = |it: &Secret| it.number > 0 && it.end.is_none_or(|end| it.start < end);
    parse().filter(is_sound).ok_or("write it like 1 or 1:0..32; arguments count from 1")
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub fn validate(&self, arguments: &[Argument]) {
        for &Secret { number, start, end } in &self.secrets {
            let problem = match arguments.get(number - 1) {
                Some(Argument::Buffer { .. }) => continue,
                Some(_) if (start, end) == (0, None) => continue,
                Some(_) => format!("argument {number} is not a buffer, and so has no parts"),
                None => format!("there is no argument {number}"),
            };
            usage(format_args!("--secret: {problem}"));
        }
    }

    pub fn check(&self, call: Call, builder: impl Fn() -> Result<Builder>) -> Result<Verdict> {
        let (secrets, runs) = (self.secrets.clone(), self.secret_runs);
        let check = Check { call, secrets, runs, seed: self.secret_seed };
        let (run, mut line) = (signals::Run::begin()?, ProgressLine::new());
        let verdict = check.run(builder, |event| {
            if let Event::Progress(progress) = event {
                line.update(progress);
            }
            run.go_on()
        });
        line.hide();
        verdict
    }
}
