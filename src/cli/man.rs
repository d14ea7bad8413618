//! `sim man`.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Cli, output};

/// Print the man page, which covers every command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sim man > sim.1\n  sim man | man -l -")]
pub struct Options {}

impl Options {
    pub fn execute(self) -> Result<()> {
        let mut cli = Cli::command().disable_help_subcommand(true);
        cli.build();
        let (man, mut page) = (Man::new(cli.clone()), Vec::new());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        page.extend(sections(&cli)?.as_bytes());
        // clap_mangen would give each command a page, and the user as many files to install.
        for command in cli.get_subcommands() {
            writeln!(page, ".SH \"SIM {}\"", command.get_name().to_uppercase())?;
            page.extend(sections(command)?.replace("\n.SH ", "\n.SS ").as_bytes());
        }
        Ok(output::print(page)?)
    }
}

fn sections(command: &Command) -> io::Result<String> {
    let (man, mut text) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut text)?;
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;

    let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut rest = Roff::new();
    for paragraph in after.split("\n\n") {
        match paragraph.split_once(":\n") {
            Some((heading, lines)) => rest
                .control("SH", [heading.to_uppercase().as_str()])
                .control("nf", [])
                .text([roman(lines)])
                .control("fi", []),
            None => rest.control("PP", []).text([roman(paragraph)]),
        };
    }
    Ok(String::from_utf8_lossy(&text).into_owned() + &rest.to_roff())
}
