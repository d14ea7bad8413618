//! The commands of the README, of every page of the manual and of `--help` work, and print what is
//! shown. Each page is a test by its own name.

mod blocks;
mod help;
mod page;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};
use sim_test_support::project_file;

/// The pages in a folder and below, by their paths from the project's root.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(project_file("").join(folder)).unwrap().map(Result::unwrap);
    let pages = |entry: fs::DirEntry| match folder.join(entry.file_name()) {
        path if entry.path().is_dir() => pages_in(&path),
        path => Vec::from_iter(path.extension().is_some_and(|it| it == "md").then_some(path)),
    };
    entries.flat_map(pages).collect()
}

fn run_page(path: &Path) -> Result<(), String> {
    let rust = project_file("target/rust-tools/bin");
    assert!(rust.join("cargo").exists(), "run tests/oracle/rust-tools first");
    let zig = project_file("target/hexagon-tools/zig/ziglang");
    page::run(&fs::read_to_string(project_file("").join(path)).unwrap(), &[rust, zig])
}

fn a_page_that_is_wrong_fails() {
    let page = |blocks: &[(&str, &str)]| {
        let fenced = blocks.iter().map(|(words, text)| format!("```{words}\n{text}\n```\n"));
        page::run(&fenced.collect::<String>(), &[])
    };
    let (file, show) = (("c file=a/b", "one  two three\nfour"), ("sh", "cd a\ncat b"));
    let right = [
        file,
        show,
        ("text output", "one ... three"),
        ("sh status=3", "cat b\nexit 3"),
        ("console status=4", "$ cat \\\n  b\nfour\n$ exit 4"),
        ("sh skip", "SEED=1 cargo test"),
    ];
    assert_eq!(page(&right), Ok(()));
    for (wrong, words) in [
        (&[("sh skip", "cargo test\nsim cpus")][..], "nothing runs \"sim cpus\""),
        (&[("", "$ true")], "nothing runs"),
        (&[("text", "sim cpus")], "nothing runs"),
        (&[("bash", "true")], "unknown words"),
        (&[("sh", "true"), ("sh", "false\ntrue")], "line 4"),
        (&[("sh", "false | true")], "line 1"),
        (&[("sh status=1", "true")], "line 1"),
        (&[("console", "$ true\n$ false")], "line 3"),
        (&[("console", "$ echo one\ntwo\n$ echo two")], "no \"two\""),
        (&[("console", "$ gdb-multiarch\n(gdb) nonsense\n(gdb) print 1")], "line 2"),
        (&[("console", "$ lldb-22\n(lldb) nonsense\n(lldb) version")], "line 2"),
        (&[file, show, ("text output", "one")], "no \"one\""),
        (&[file, show, ("text output", "four\none...")], "no \"one...\""),
    ] {
        let problem = page(wrong).unwrap_err();
        assert!(problem.contains(words), "{problem}");
    }
    assert!(page::run("    sim cpus\n", &[]).unwrap_err().contains("nothing runs"));
}

fn main() {
    let mut pages = [vec!["README.md".into()], pages_in(Path::new("docs"))].concat();
    pages.sort();
    let of_page =
        |path: PathBuf| Trial::test(path.display().to_string(), move || Ok(run_page(&path)?));
    let others: [(_, fn()); 4] = [
        ("a_page_that_is_wrong_fails", a_page_that_is_wrong_fails),
        ("every_command_has_examples_that_work", help::every_command_has_examples_that_work),
        ("bash_completes_commands_and_options", help::bash_completes_commands_and_options),
        ("the_man_page_has_every_option", help::the_man_page_has_every_option),
    ];
    let others = others.map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    let trials = pages.into_iter().map(of_page).chain(others).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
