//! Builds a guest, starts `sim --gdb` on it, and takes a debugger through a script.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value;
use sim_test_support::commands::{SIM, succeed};
use sim_test_support::project_file;
use tempfile::TempDir;

/// Commands, each with something that its output must contain, whatever the spacing.
pub type Script<'a> = [(&'a str, &'a str)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Isa {
    Aarch64,
    CortexM,
    Hexagon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Client {
    Gdb,
    Lldb,
}

pub struct Guest(TempDir);

impl Guest {
    pub fn freestanding(isa: Isa) -> Self {
        Self::without_library(isa, "guest.c")
    }

    /// It reads its input into a variable, a byte at a time.
    pub fn reader(isa: Isa) -> Self {
        Self::without_library(isa, "reader.c")
    }

    fn without_library(isa: Isa, source: &str) -> Self {
        let options = match isa {
            Isa::Aarch64 => "--target=aarch64-linux-gnu",
            Isa::CortexM => {
                "--target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard -Wl,--nmagic \
                 -Texamples/start/cortex-m.ld"
            }
            Isa::Hexagon => "--target=hexagon-linux-musl -mv73 -mhvx",
        };
        let bare = "-Iexamples -ffreestanding -nostdlib -static -fuse-ld=lld";
        Self::build("clang-22", &format!("{options} {bare}"), source)
    }

    /// Position-independent, and linked with a shared C library.
    pub fn hosted() -> Self {
        Self::build("aarch64-linux-gnu-gcc", "-pie", "hosted.c")
    }

    /// With SVE and signed return addresses.
    pub fn armv9() -> Self {
        let options = "-static -march=armv9-a -mbranch-protection=standard";
        Self::build("aarch64-linux-gnu-gcc", options, "armv9.c")
    }

    pub fn threaded() -> Self {
        Self::build("aarch64-linux-gnu-gcc", "-static", "threaded.c")
    }

    fn build(compiler: &str, options: &str, source: &str) -> Self {
        let guest = Self(tempfile::tempdir().unwrap());
        let mut compiler = Command::new(compiler);
        compiler.current_dir(project_file("")).args(options.split(' ')).args(["-O0", "-g"]);
        let source = format!("tests/oracle/tests/debuggers/{source}");
        succeed(compiler.arg(source).arg("-o").arg(guest.file("guest")));
        fs::write(guest.file("input"), "ad").unwrap();
        guest
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn start(&self, options: &[&str]) -> Child {
        let mut sim = Command::new("timeout");
        sim.arg("120").arg(&*SIM);
        sim.current_dir(&self.0).args(["run", "guest", "--clear-env", "--stats-json", "stats"]);
        sim.args(["--sysroot", "/usr/aarch64-linux-gnu"]).args(options);
        sim.stdin(File::open(self.file("input")).unwrap());
        sim.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// A run in which no debugger gets to connect.
    pub fn run(&self, options: &[&str]) -> Outcome {
        let mut sim = self.start(options);
        let errors = BufReader::new(sim.stderr.take().unwrap());
        Server { guest: self, sim, errors, commands: Vec::new() }.wait(|| {})
    }

    pub fn serve(&self, options: &[&str]) -> Server<'_> {
        let mut sim = self.start(options);
        let mut errors = BufReader::new(sim.stderr.take().unwrap());
        let lines = errors.by_ref().lines().take(3).skip(1).map(Result::unwrap);
        let commands = lines.map(|line| line.split_once(':').unwrap().1.trim().into()).collect();
        Server { guest: self, sim, errors, commands }
    }

    pub fn debug(&self, client: Client, script: &Script<'_>) -> Outcome {
        self.serve(&["--gdb", "0"]).debug(client, script)
    }

    /// Starts a debugger, which writes the file `transcript`.
    pub fn start_client(&self, client: Client, connect: &str, script: &Script<'_>) -> Child {
        let commands = [connect].into_iter().chain(script.iter().map(|&(command, _)| command));
        let mut debugger = Command::new("timeout");
        debugger.args(["--foreground", "-sKILL", "120"]).current_dir(&self.0);
        if client == Client::Gdb {
            debugger.args(["gdb-multiarch", "-nx", "-batch", "guest"]);
            for command in commands {
                debugger.args(["-ex", r"echo (prompt)\n", "-ex", command]);
            }
        } else {
            fs::write(self.file("script"), commands.collect::<Vec<_>>().join("\n")).unwrap();
            debugger.args(["lldb-22", "-x", "-b", "guest"]);
            debugger.args(["-o", "command source -e false -c false script"]);
        }
        let transcript = File::create(self.file("transcript")).unwrap();
        debugger.stdin(Stdio::null()).stdout(transcript.try_clone().unwrap()).stderr(transcript);
        debugger.spawn().unwrap()
    }

    /// Checks the transcript, and gives the answer to each command.
    pub fn answers(&self, client: Client, script: &Script<'_>) -> Vec<String> {
        let transcript = fs::read_to_string(self.file("transcript")).unwrap();
        let (prompt, preamble) =
            if client == Client::Gdb { ("(prompt)", 2) } else { ("(lldb)", 4) };
        let answers = transcript.split(prompt).skip(preamble).map(|answer| {
            let words = answer.lines().skip(1).flat_map(str::split_whitespace);
            words.collect::<Vec<_>>().join(" ")
        });
        let answers: Vec<_> = answers.collect();
        assert_eq!(answers.len(), script.len(), "{transcript}");
        for ((command, expected), answer) in script.iter().zip(&answers) {
            assert!(answer.contains(expected), "{command}: no {expected:?}\n{transcript}");
        }
        answers
    }
}

pub struct Server<'a> {
    guest: &'a Guest,
    sim: Child,
    errors: BufReader<ChildStderr>,
    /// What `sim` says to paste into GDB and LLDB.
    pub commands: Vec<String>,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub output: String,
    pub errors: String,
    pub stats: Value,
    pub answers: Vec<String>,
}

impl Outcome {
    /// What a debugger that only looks must not change.
    pub fn figures(&self) -> (i32, &str, [u64; 2]) {
        let counts = ["instructions", "cycles"].map(|name| self.stats[name].as_u64().unwrap());
        (self.status, &self.output, counts)
    }
}

impl Server<'_> {
    /// The user presses Ctrl-C when the guest says that it is spinning.
    pub fn debug(self, client: Client, script: &Script<'_>) -> Outcome {
        let guest = self.guest;
        let mut debugger = guest.start_client(client, &self.commands[client as usize], script);
        let interrupt = match client {
            Client::Gdb => format!("kill -INT {}", debugger.id()),
            Client::Lldb => format!(": > '{}'", guest.file("ctrl-c").display()),
        };
        let outcome = self.wait(|| drop(succeed(Command::new("sh").args(["-c", &interrupt]))));
        debugger.wait().unwrap();
        Outcome { answers: guest.answers(client, script), ..outcome }
    }

    pub fn wait(mut self, interrupt: impl Fn()) -> Outcome {
        let lines = BufReader::new(self.sim.stdout.take().unwrap()).lines().map(Result::unwrap);
        let lines = lines.inspect(|line| (line == "spinning").then(&interrupt).unwrap_or_default());
        let output = lines.map(|line| line + "\n").collect();
        let errors = std::io::read_to_string(self.errors).unwrap();
        let status = self.sim.wait().unwrap().code().unwrap();
        let stats = fs::read(self.guest.file("stats")).unwrap_or_default();
        fs::remove_file(self.guest.file("stats")).ok();
        let stats = serde_json::from_slice(&stats).unwrap_or_default();
        Outcome { status, output, errors, stats, answers: Vec::new() }
    }
}
