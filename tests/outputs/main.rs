//! Every output of every command, when it cannot be written, or the command is ended early.

mod failures;
mod paths;
mod signals;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use sim_test_support::binary::{Done, command};
use sim_test_support::project_file;

/// Each option that writes a file, with a name for that. `@` stands for the project's root.
const FILES: [(&str, &str); 14] = [
    ("run @examples/hello.elf --stats-json=", "out"),
    ("run @examples/hello.elf --profile=", "out.html"),
    ("run @examples/hello.elf --profile=", "out.callgrind"),
    ("run @examples/hello.elf --profile=", "out.folded"),
    ("run @examples/hello.elf --profile=", "out.json"),
    ("run @examples/hello.elf --trace=", "out"),
    ("run @examples/hello.elf --timeline=", "out"),
    ("run @examples/hello.elf --timeline=", "out.kanata"),
    ("call @examples/kernels/dot.o dot rand:8 rand:8 8 --stats-json=", "out"),
    ("call @examples/kernels/dot.o dot rand:8 rand:8 8 --dump 1=", "out"),
    ("compare @examples/hello.elf --save=", "out"),
    ("exegesis --mode=latency --opcode-name=ADDXri --benchmarks-file=", "out"),
    ("exegesis --mode=latency --opcode-name=ADDXri --dump-object-to-disk=", "out"),
    (
        "exegesis --mode=analysis --benchmarks-file=@tests/outputs/chip.yaml \
         --analysis-inconsistencies-output-file=",
        "out",
    ),
];

const OLDER: &str = "older";

/// An empty folder for commands to run in, which is their `TMPDIR` too.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With an earlier output under each name.
    fn with(names: &[&str]) -> Self {
        let folder = Self::new();
        names.iter().for_each(|name| fs::write(folder.path(name), OLDER).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let root = project_file("").display().to_string();
        let mut command = command(&[]);
        command.args(line.split(' ').map(|word| word.replace('@', &root)));
        command.current_dir(&self.0).env("TMPDIR", self.0.path());
        command
    }

    /// Runs a command from a script of `sh`, in which it is `"$@"`.
    fn run_by(&self, script: &str, line: &str) -> Done {
        let (sim, mut shell) = (self.command(line), Command::new("sh"));
        shell.args(["-c", script, "sh"]).arg(sim.get_program()).args(sim.get_args());
        Done::of(shell.current_dir(&self.0).env("TMPDIR", self.0.path()))
    }

    fn run(&self, line: &str) -> Done {
        Done::of(&mut self.command(line))
    }

    /// Each file's name and text.
    fn files(&self) -> BTreeMap<String, String> {
        let read = |entry: fs::DirEntry| {
            let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
            (entry.file_name().into_string().unwrap(), text)
        };
        fs::read_dir(&self.0).unwrap().map(|entry| read(entry.unwrap())).collect()
    }

    /// It must have the earlier outputs, and nothing else.
    #[track_caller]
    fn assert_untouched(&self, names: &[&str]) {
        assert_eq!(self.files(), names.iter().map(|&it| (it.into(), OLDER.into())).collect());
    }
}
