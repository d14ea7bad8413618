//! What `sim` says of itself: its help, its completions and its man page.

use std::process::Command;

use sim_test_support::binary::{Done, assert_mentions, sim};
use sim_test_support::commands::{SIM, succeed};

use crate::page;

/// The lines under a heading of a help text.
fn section<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let (_, rest) = help.split_once(&format!("\n{heading}:\n")).expect(help);
    rest.lines().take_while(|line| !line.is_empty()).map(str::trim)
}

/// That of `sim`, and that of each command.
fn help_texts() -> Vec<String> {
    let top = sim(&["--help"]).out;
    let names = section(&top, "Commands").map(|line| line.split(' ').next().unwrap());
    let texts = names.filter(|&name| name != "help").map(|name| sim(&[name, "--help"]).out);
    texts.chain([top.clone()]).collect()
}

pub fn every_command_has_examples_that_work() {
    let mut markdown = include_str!("placeholders.md").to_owned();
    for help in help_texts() {
        markdown.extend(section(&help, "Examples").map(|it| format!("```sh\n{it}\n```\n")));
    }
    page::run(&markdown, &[]).unwrap_or_else(|problem| panic!("{problem}"));
}

pub fn bash_completes_commands_and_options() {
    let complete = |words: &str| {
        let script = format!(
            r#"source <("$0" completions bash); COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _sim sim "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo -n "${{COMPREPLY[@]}}""#
        );
        succeed(Command::new("bash").args(["-c", &script]).arg(&*SIM))
    };
    assert_eq!(complete("sim exe"), "exegesis");
    assert_eq!(complete("sim run prog.elf --stats-"), "--stats-json");
    assert_eq!(complete("sim call --returns fl"), "float");
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert_mentions(&sim(&["completions", shell]).out, &["exegesis", "stats-json"]);
    }
}

pub fn the_man_page_has_every_option() {
    let mut man = Command::new("sh");
    man.args(["-c", r#""$0" man | man --warnings --no-hyphenation -l -"#]).arg(&*SIM);
    let page = Done::of(man.env("MANWIDTH", "200").env("LC_ALL", "C"));
    assert_eq!((page.status, page.err.as_str()), (0, ""));
    for help in help_texts() {
        let options = help.lines().filter_map(|line| line.split_whitespace().next());
        let options =
            options.filter(|it| it.starts_with("--")).map(|it| it.split('[').next().unwrap());
        assert_mentions(&page.out, &options.chain(section(&help, "Examples")).collect::<Vec<_>>());
    }
}
