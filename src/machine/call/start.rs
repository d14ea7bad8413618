//! Runs start-up code, so that the function finds its C library ready.

use std::ops::ControlFlow::Break;

use sim_loader::Elf;

use super::caller::{run_to, summary};
use super::files;
use super::guards::Guards;
use crate::Cpu;
use crate::machine::builder::Builder;
use crate::machine::target::Target;

/// glibc can be run as a program, which another library can be loaded into.
const GLIBC: &str = "libc.so.6";

/// Runs a program up to `main`. A dynamic one without that, or a shared library, is run until the
/// dynamic linker has finished. `None` if the file cannot be started.
pub(super) fn program(
    builder: &mut Builder,
    cpu: &Cpu,
    file: &Elf,
    warnings: &mut Vec<String>,
) -> Option<Box<dyn Target>> {
    let main = file.symbols().named("main").next().map(|symbol| symbol.address);
    let is_library =
        file.interpreter().is_none() && file.needed_libraries().iter().any(|it| it == GLIBC);
    let (program, goal) = if is_library {
        let glibc = Elf::open(&files::library(builder.sysroot.as_ref()?, GLIBC.as_ref())?).ok()?;
        builder.set_variable("LD_PRELOAD".as_ref(), file.path().canonicalize().ok()?.as_ref());
        (glibc, None)
    } else {
        (Elf::open(file.path()).ok()?, main)
    };
    let goal = goal.or(program.interpreter().map(|_| program.entry()))?;
    // Binding at the first use would be timed with the call.
    builder.set_variable("LD_BIND_NOW".as_ref(), "1".as_ref());

    let mut target = builder.start(cpu, program.into()).ok()?;
    let goal = goal.wrapping_add(target.images()[0].bias);
    target.core().set_recording(false);
    if let Break(stop) = run_to(&mut *target, goal, &Guards::default(), builder.patience) {
        let why = summary(&stop);
        warnings.push(format!("the call is made without the start-up code, which failed: {why}"));
        return None;
    }
    target.core().remove_breakpoint(goal);
    // The dynamic linker passes over a library that it cannot open.
    let is_loaded =
        target.images().iter().any(|image| files::is_same(image.elf.path(), file.path()));
    is_loaded.then_some(target)
}
