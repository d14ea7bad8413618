//! ELF files, archives and offload bundles.

use std::path::Path;

use sim_iss::{Argument, Builder, Call, Contents, fuzzing};
use sim_loader::Elf;

use crate::sandbox::{CPUS, file_of, finish, isolated, project_file};

/// Reading a model takes longer than all the rest of a run, so only an input of one length in
/// eight gets to choose its own.
fn on_usual_cpu(builder: Builder, input: &[u8]) -> Builder {
    const E_MACHINE: usize = 18;
    const EM_ARM: u8 = 40;
    const EM_HEXAGON: u8 = 164;
    let [aarch64, thumb, hexagon] = &CPUS[..] else { unreachable!() };
    match input.get(E_MACHINE) {
        _ if input.len() % 8 == 7 => builder,
        Some(&EM_ARM) => builder.cpu(thumb.clone()),
        Some(&EM_HEXAGON) => builder.cpu(hexagon.clone()),
        _ => builder.cpu(aarch64.clone()),
    }
}

/// An executable or a shared object: its tables, its listing, and its first instructions.
pub fn elf(input: &[u8]) {
    let file = file_of(input);
    let Ok(elf) = Elf::open(file.path()) else { return };
    for symbol in elf.symbols().iter() {
        assert!(symbol.is_named(&symbol.demangled()));
    }
    assert!(elf.function_borders().is_sorted());
    _ = (elf.stub_tables(), elf.needed_libraries(), elf.program_headers());
    _ = fuzzing::list(file.path());
    _ = on_usual_cpu(isolated(file.path()), input).build().map(finish);
}

/// Source lines and inlined frames.
pub fn dwarf(input: &[u8]) {
    let Ok(elf) = Elf::from_bytes(input.into(), Path::new("input")) else { return };
    let places =
        elf.symbols().iter().take(16).flat_map(|it| [0, it.size / 2].map(|n| it.address + n));
    for address in places.chain([0, elf.entry(), u64::MAX]) {
        _ = (elf.source_line(address), elf.frames(address));
    }
}

/// The linker, on an object or a library that is called, or on an archive that a sound one needs.
pub fn link(input: &[u8]) {
    let file = file_of(input);
    let buffer = || Argument::from(Contents::Random(16));
    let call = Call::new("dot").args([buffer(), buffer(), Argument::Word(16)]);
    let builder = match input.starts_with(b"!<") {
        true => isolated(&project_file("tests/guests/call/aarch64.o")).call(call.link(file.path())),
        false => isolated(file.path()).call(call),
    };
    _ = on_usual_cpu(builder, input).build().map(finish);
}

/// A code object with its descriptors and metadata, alone or in a bundle.
pub fn gpu(input: &[u8]) {
    let file = file_of(input);
    _ = fuzzing::list(file.path());
    _ = fuzzing::list_kernels(file.path());
}
