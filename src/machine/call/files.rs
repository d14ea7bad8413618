//! The files of a call, and the function in them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sim_host::linux::{Image, find_in_sysroot};
use sim_loader::{Architecture, Elf, Symbol, Unit, plain, printable};

use crate::Cpu;
use crate::hints::suggestion;

/// What reports call the file that `runtime` is built into.
const RUNTIME: &str = "built-in";

/// Where a sysroot keeps its libraries.
const LIBRARY_FOLDERS: [&str; 6] =
    ["lib", "usr/lib", "lib64", "usr/lib64", "lib/aarch64-linux-gnu", "usr/lib/aarch64-linux-gnu"];

pub(super) fn runtime(architecture: Architecture, cpu: &Cpu) -> Result<Elf> {
    let bytes: &[u8] = match architecture {
        Architecture::AArch64 => include_bytes!("runtime/aarch64.o"),
        Architecture::Arm if cpu.features().contains(&"v7") => include_bytes!("runtime/thumb2.o"),
        Architecture::Arm => include_bytes!("runtime/thumb1.o"),
        _ => include_bytes!("runtime/hexagon.o"),
    };
    Elf::from_bytes(bytes.into(), Path::new(RUNTIME))
}

fn unknown(path: &Path, name: &str, hint: &str) -> String {
    format!("{}: has no function {name:?}{hint}", printable(path))
}

/// Opens the file. Of an archive it gives the member that has the function, and the rest.
pub(super) fn open(path: &Path, function: &str) -> Result<(Elf, Option<Unit>)> {
    match Unit::open(path)? {
        Unit::Elf(elf) => Ok((*elf, None)),
        Unit::Archive(mut archive) => {
            let member = archive.take(function)?;
            let hint = || unknown(path, function, &suggestion(function, archive.symbols()));
            Ok((member.with_context(hint)?, Some(Unit::Archive(archive))))
        }
    }
}

/// Finds a shared library by the name that another file has for it. As for a running guest, no
/// symbolic link leads out of the sysroot.
pub(super) fn library(sysroot: &Path, name: &Path) -> Option<PathBuf> {
    let name = name.file_name()?;
    let find = |folder| find_in_sysroot(sysroot, &Path::new(folder).join(name));
    LIBRARY_FOLDERS.into_iter().filter_map(find).find(|it| it.is_file())
}

pub(super) fn is_same(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Adds the shared libraries that the units name, as far as the sysroot has them.
pub(super) fn add_libraries(units: &mut Vec<Unit>, sysroot: &Path) -> Result<()> {
    let elf = |unit: &Unit| match unit {
        Unit::Elf(elf) => Some((elf.path().file_name().map(PathBuf::from), elf.needed_libraries())),
        Unit::Archive(_) => None,
    };
    let mut seen: HashSet<_> = units.iter().filter_map(|unit| elf(unit)?.0).collect();
    let mut next = 0;
    while let Some(unit) = units.get(next) {
        for name in elf(unit).into_iter().flat_map(|(_, needed)| needed) {
            if let Some(path) = library(sysroot, &name)
                && seen.insert(name.clone())
            {
                units.push(Unit::open(&path)?);
            }
        }
        next += 1;
    }
    Ok(())
}

/// The functions and labels of the images, without ours. Those of `path` come first.
fn symbols<'a>(images: &'a [Image], path: &Path) -> Vec<(&'a Image, &'a Symbol)> {
    let all = images.iter().flat_map(|image| image.elf.symbols().iter().map(move |it| (image, it)));
    let origin = |&(image, symbol): &(&'a Image, &Symbol)| image.elf.origin(symbol.address);
    let mut symbols: Vec<_> = all.filter(|it| origin(it) != RUNTIME).collect();
    let mut is_own = HashMap::new();
    symbols.sort_by_cached_key(|it| {
        !*is_own.entry(origin(it)).or_insert_with(|| is_same(origin(it), path))
    });
    symbols
}

/// The function's address, and whether that is of the resolver of an indirect function.
pub(super) fn find(images: &[Image], path: &Path, name: &str) -> Result<(u64, bool)> {
    let symbols = symbols(images, path);
    let mut matches: Vec<_> = symbols.iter().filter(|(_, it)| it.is_named(name)).collect();
    matches.sort_by_key(|(_, symbol)| symbol.name != name);
    let Some((image, first)) = matches.first() else {
        let hint = match symbols.is_empty() {
            true => ": it has no symbols for code".to_owned(),
            false => suggestion(name, symbols.iter().map(|(_, symbol)| symbol.demangled())),
        };
        bail!(unknown(path, name, &hint));
    };
    let mut overloads = matches.iter().map(|(_, symbol)| symbol.demangled());
    if let Some(other) = overloads.find(|it| first.name != name && *it != first.demangled()) {
        let choices = plain(&format!("{} or {other}", first.demangled()));
        bail!("{}: {name:?} may be {choices}; give its parameters too", printable(path));
    }
    Ok((first.address.wrapping_add(image.bias), first.is_ifunc))
}
