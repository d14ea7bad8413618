//! The commands of the manual work, and print what it shows.

mod page;

use sim_test_support::project_file;

#[test]
fn amdgpu() {
    page::run("docs/amdgpu.md", &[]);
}

#[test]
fn comparing() {
    page::run("docs/compare.md", &[]);
}

#[test]
fn loops() {
    page::run("docs/loops.md", &[]);
}

#[test]
fn new_core() {
    page::run("docs/new-core.md", &[]);
}

#[test]
fn tutorial() {
    page::run("docs/tutorial.md", &[]);
}

#[test]
fn recipes() {
    let rust = project_file("target/rust-tools/bin");
    assert!(rust.join("cargo").exists(), "run tests/oracle/rust-tools first");
    page::run("docs/recipes.md", &[rust]);
}

#[test]
fn a_page_that_is_wrong_fails() {
    let page = |blocks: &[(&str, &str)]| {
        let fenced = blocks.iter().map(|(words, text)| format!("```{words}\n{text}\n```\n"));
        page::try_text(&fenced.collect::<String>(), &[])
    };
    let (file, show) = (("c file=a/b", "one  two three\nfour"), ("sh", "cd a\ncat b"));
    let right = [file, show, ("text output", "one ... three"), ("sh status=3", "cat b\nexit 3")];
    assert_eq!(page(&right), Ok(()));
    for (wrong, words) in [
        (&[("sh skip", "true")][..], "no commands"),
        (&[("sh", "true"), ("sh", "false\ntrue")], "line 4"),
        (&[("sh", "false | true")], "line 1"),
        (&[("sh status=1", "true")], "line 1"),
        (&[file, show, ("text output", "one")], "no \"one\""),
        (&[file, show, ("text output", "four\none...")], "no \"one...\""),
    ] {
        let problem = page(wrong).unwrap_err();
        assert!(problem.contains(words), "{problem}");
    }
}
