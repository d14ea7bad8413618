//! `sim call`.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{OsStringValueParser, TypedValueParser};
use sim_loader::plain;

use crate::cli::output::{self, OutputFile, Outputs};
use crate::cli::{report, secret, simulation, terminal, usage, values};
use crate::machine::constant_time::Verdict;
use crate::stats::Returned;
use crate::{Argument, Call, Contents, FloatAbi, Stats};

/// Time one function of an executable, a shared library, an object or an archive
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sim call dot.o dot rand:4K rand:4K 1024 --cpu cortex-a55\n  \
    sim call fir.o fir file:in.bin buf:2K 0.5f --link tables.o --dump 2=out.bin --stats\n  \
    sim call verify.o verify rand:32 rand:32 32 --secret 1")]
pub struct Options {
    /// The ELF file or archive
    file: PathBuf,
    /// The function or label, raw or demangled
    function: String,
    /// An integer (5ll has 64 bits), a double (1.5), a float (1.5f), or a pointer to
    /// buf:SIZE[+OFFSET] of zeros, rand:SIZE[+OFFSET] or file:PATH
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    #[arg(value_parser = OsStringValueParser::new().try_map(argument))]
    arguments: Vec<Argument>,

    /// An object, archive or shared library that defines what FILE lacks; repeatable
    #[arg(long = "link", value_name = "OTHER.o")]
    links: Vec<PathBuf>,
    /// Save the buffer of argument N, counted from 1, after the call; repeatable
    #[arg(long = "dump", value_name = "N=FILE")]
    #[arg(value_parser = OsStringValueParser::new().try_map(dump))]
    dumps: Vec<(usize, PathBuf)>,
    /// Time the first call, with cold caches and predictor
    #[arg(long)]
    cold: bool,
    /// How many calls come before the one that is timed
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "cold")]
    warm_ups: u32,
    /// Time N calls back to back, as a benchmark's loop does, and print their mean too
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "gdb")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Print the result as this type only [default: as each that is likely]
    #[arg(long, value_name = "TYPE")]
    returns: Option<Type>,
    /// Cortex-M: where the function expects floats [default: by the build attributes]
    #[arg(long, value_name = "ABI", value_parser = ["soft", "softfp", "hard"])]
    float_abi: Option<String>,

    #[command(flatten)]
    secret: secret::Options,
    #[command(flatten)]
    simulation: simulation::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Type {
    Void,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float,
    Double,
}

/// clap takes `-1.5f` and `-0x10` for options. With a space in front they are values.
pub fn shield_negative_number(word: OsString) -> OsString {
    let is_negative = |text: &&str| text.starts_with('-') && text.parse::<Argument>().is_ok();
    word.to_str().filter(is_negative).map(|number| format!(" {number}").into()).unwrap_or(word)
}

pub fn argument(text: OsString) -> Result<Argument, String> {
    // A path need not be UTF-8.
    match text.as_bytes().strip_prefix(b"file:") {
        Some(path @ [_, ..]) => Ok(Contents::File(OsStr::from_bytes(path).into()).into()),
        _ => text.to_string_lossy().trim().parse(),
    }
}

fn dump(text: OsString) -> Result<(usize, PathBuf), &'static str> {
    let parse = || {
        let (number, path) = values::variable(text).ok()?;
        Some((number.to_str()?.parse().ok()?, path.into()))
    };
    let is_sound = |(number, path): &(usize, PathBuf)| *number > 0 && !path.as_os_str().is_empty();
    parse().filter(is_sound).ok_or("write it like 1=out.bin; arguments count from 1")
}

/// Keeps outputs away from the files that a call reads beside its own.
pub fn protect_call(outputs: &mut Outputs, links: &[PathBuf], arguments: &[Argument]) {
    outputs.protect("being linked", links.iter().map(PathBuf::as_path));
    for argument in arguments {
        if let Argument::Buffer { contents: Contents::File(path), .. } = argument {
            outputs.protect("an argument", [path.as_path()]);
        }
    }
}

impl Options {
    /// Gives the exit status.
    pub fn execute(self) -> Result<u8> {
        self.check_dumps();
        self.secret.validate(&self.arguments);
        let mut outputs = self.simulation.outputs(&self.file);
        protect_call(&mut outputs, &self.links, &self.arguments);
        let dumps = self.dumps.iter().map(|(number, path)| Ok((*number, outputs.check(path)?)));
        let dumps: Vec<_> = dumps.collect::<Result<_>>()?;
        // Standard output is the result's, and not the guest's.
        let errors = io::stderr().as_fd().try_clone_to_owned()?;
        let builder = self.simulation.builder(&self.file)?.stdout(errors);

        let call = if self.secret.is_wanted() { self.call().read_files()? } else { self.call() };

        let machine = builder.call(call.clone()).build()?;
        let status = self.simulation.simulate(machine, &self.file, &mut outputs, |machine| {
            let mut stats = machine.stats();
            // The report says it, if there is one.
            stats.caveat.take_if(|_| self.simulation.has_text_report());
            let Some(result) = result(&stats, self.returns) else { return Ok(()) };
            let dump = |(number, file): (_, OutputFile)| {
                file.write(machine.buffer(number).unwrap_or_default())
            };
            output::all([output::all(dumps.into_iter().map(dump)), self.print(result)])
        })?;
        if status != 0 || !self.secret.is_wanted() {
            return Ok(status);
        }
        let verdict = self.secret.check(call, || self.simulation.builder(&self.file))?;
        match verdict {
            Verdict::Interrupted => terminal::error(&verdict),
            _ => self.print(&verdict)?,
        }
        Ok(verdict.status())
    }

    /// Writes a result to standard output, unless something else has that.
    fn print(&self, result: impl Display) -> Result<()> {
        let is_taken = self.simulation.takes_standard_output()
            || self.dumps.iter().any(|(_, path)| output::is_standard_output(path));
        if is_taken {
            terminal::say(result);
            return Ok(());
        }
        Ok(output::print(format!("{result}\n"))?)
    }

    fn check_dumps(&self) {
        for &(number, _) in &self.dumps {
            let problem = match self.arguments.get(number - 1) {
                Some(Argument::Buffer { .. }) => continue,
                Some(_) => format!("argument {number} is not a buffer"),
                None => format!("there is no argument {number}"),
            };
            usage(format_args!("--dump: {problem}"));
        }
    }

    fn call(&self) -> Call {
        let call = Call::new(&self.function).args(self.arguments.iter().cloned());
        let call = call.warm_ups(if self.cold { 0 } else { self.warm_ups }).repeats(self.repeat);
        let abi = |name: &String| if name == "hard" { FloatAbi::Hard } else { FloatAbi::Soft };
        let call = self.float_abi.iter().map(abi).fold(call, Call::float_abi);
        self.links.iter().fold(call, Call::link)
    }
}

/// What is printed of a call that has returned.
fn result(stats: &Stats, returns: Option<Type>) -> Option<String> {
    let call = stats.call.as_ref()?;
    let cycles = stats.cycles.map_or("not timed".to_owned(), |cycles| cycles.to_string());
    let mut rows = vec![("cycles", cycles), ("instructions", stats.instructions.to_string())];
    let mean = |cycles: u64| format!("{:.1}", cycles as f64 / f64::from(call.repeats));
    rows.splice(1..1, stats.cycles.filter(|_| call.repeats > 1).map(|it| ("  a call", mean(it))));
    rows.extend(stats.packets.map(|packets| ("packets", packets.to_string())));
    rows.extend(readings(call.returned?, returns));
    rows.splice(..0, stats.caveat.clone().map(|caveat| ("note", caveat)));
    let rows: String = rows.iter().map(|(name, value)| format!("\n  {name:<14}{value}")).collect();
    Some(format!("{}, {}{rows}", plain(&stats.cpu), report::describe(call)))
}

/// Without a type: the register, and each other reading that differs and is not far-fetched.
fn readings(returned: Returned, returns: Option<Type>) -> Vec<(&'static str, String)> {
    let Returned { word, word_bits, int32, int64, float, double, .. } = returned;
    let unsigned = |value: u64| format!("{value} ({value:#x})");
    let text = |kind| match kind {
        Type::Void => None,
        Type::Int32 => Some(int32.to_string()),
        Type::Uint32 => Some(unsigned(int32.cast_unsigned().into())),
        Type::Int64 => Some(int64.to_string()),
        Type::Uint64 => Some(unsigned(int64.cast_unsigned())),
        Type::Float => Some(format!("{float:?}")),
        Type::Double => Some(format!("{double:?}")),
    };
    if let Some(kind) = returns {
        return text(kind).map(|text| ("returned", text)).into_iter().collect();
    }
    let is_likely =
        |value: f64| value == 0.0 || value.is_infinite() || (1e-30..1e30).contains(&value.abs());
    let others = [
        ("  as int32", Type::Int32, int32 < 0 && word >> 32 == 0),
        ("  as int64", Type::Int64, int64 < 0 || word_bits == 32 && int64 >> 32 != 0),
        // The low half of a round double is zero.
        (
            "  as float",
            Type::Float,
            is_likely(float.into()) && (float != 0.0 || double == 0.0 || !is_likely(double)),
        ),
        ("  as double", Type::Double, is_likely(double)),
    ];
    let others = others
        .into_iter()
        .filter_map(|(name, kind, shows)| Some((name, text(kind).filter(|_| shows)?)));
    [("returned", unsigned(word))].into_iter().chain(others).collect()
}
