//! The loader on small files that are written here, sound and damaged.

mod builder;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use builder::{BODY, Builder, ET_DYN, PT_INTERP, PT_LOAD, pack};
use sim_core::memory::{FaultKind, Memory};
use sim_loader::{Architecture, Elf, Kind};

const CODE: u64 = 0x40_0000 + BODY;

fn open(bytes: &[u8]) -> anyhow::Result<Elf> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Elf::open(file.path())
}

fn assert_refused(result: anyhow::Result<Elf>, cause: &str) {
    let message = format!("{:#}", result.err().unwrap_or_else(|| panic!("{cause}: accepted")));
    assert!(message.contains(cause) && !message.contains('\n'), "{cause}: {message}");
}

/// The program with some bytes replaced.
fn patched(patches: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = Builder::executable().bytes();
    for &(offset, patch) in patches {
        bytes[offset..offset + patch.len()].copy_from_slice(patch);
    }
    bytes
}

/// The program with a `.text` section and symbols in it.
fn with_symbols() -> Builder {
    let (label, function, ifunc) = (0, 0x12, 0x1a);
    let symbols = [
        ("__libc_first", function, 0x00, 0x20),
        ("first@@V1", function, 0x00, 0x20),
        ("inner", label, 0x10, 0),
        ("$d", label, 0x18, 0),
        ("$x.1", label, 0x20, 0),
        ("_ZNK5shape4areaEi", function, 0x30, 0x10),
        ("_Z5twiceIiET_S0_", function, 0x40, 0x10),
        ("pick", ifunc, 0x50, 0x10),
        ("by_hand", label, 0x60, 0),
        ("f", label, 0x80, 0),
    ];
    let mut program = Builder::executable();
    let mut names = b"\0.text\0".to_vec();
    let table = BODY + program.body.len() as u64;
    for (name, info, offset, size) in symbols {
        let fields = [names.len() as u64, info, 0, 1, CODE + offset, size];
        program.body.extend(pack([4, 1, 1, 2, 8, 8], fields));
        names.extend(name.bytes().chain([0]));
    }
    let strings = BODY + program.body.len() as u64;
    program.sections = vec![
        [0; 10],
        [1, 1, 6, CODE, BODY, 256, 0, 0, 4, 0],
        [0, 2, 0, 0, table, strings - table, 3, 0, 8, 24],
        [0, 3, 0, 0, strings, names.len() as u64, 0, 0, 1, 0],
    ];
    program.body.extend(names);
    program
}

#[test]
fn what_is_no_elf_file_is_named() {
    let directory = tempfile::tempdir().unwrap();
    assert_refused(Elf::open(&directory.path().join("two\nlines")), "No such file");
    assert_refused(Elf::open(directory.path()), "is a directory");
    assert_refused(Elf::open(Path::new("/dev/zero")), "not a regular file");
    assert_refused(open(b""), "is empty");
    assert_refused(open(b"#!/bin/sh\n"), "is a script");
    assert_refused(open(b"int main;"), "is not an ELF file");
}

#[test]
fn other_abis_are_named() {
    assert_refused(open(&patched(&[(4, &[1])])), "ILP32");
    assert_refused(open(&patched(&[(5, &[2]), (18, &[0, 183])])), "big-endian file for AArch64");
    assert_refused(open(&patched(&[(7, &[9])])), "FreeBSD");
    assert_refused(open(&patched(&[(16, &[4])])), "core dump");
    let machine =
        |number: u16| open(&patched(&[(18, &number.to_le_bytes())])).unwrap().architecture();
    assert_eq!(machine(183), Architecture::AArch64);
    assert_eq!(machine(62).to_string(), "x86-64");
    assert_eq!(machine(9999).to_string(), "an unknown machine (number 9999)");
}

#[test]
fn every_truncation_is_refused() {
    let bytes = Builder::executable().bytes();
    for length in (1..130).chain([BODY as usize, bytes.len() - 1]) {
        assert_refused(open(&bytes[..length]), "truncated");
    }
}

#[test]
fn sizes_in_headers_are_checked() {
    let (offset, address, file_size, size) = (72, 80, 96, 104);
    assert_refused(open(&patched(&[(56, &[0xff; 2])])), "too many");
    assert_refused(open(&patched(&[(offset, &[0xff; 8])])), "past the end of the file");
    assert_refused(open(&patched(&[(file_size, &[0x7f; 8])])), "past the end of the file");
    assert_refused(open(&patched(&[(size, &[0; 8])])), "larger in the file");
    assert_refused(open(&patched(&[(address, &[0xff; 8])])), "address space");
    let mut program = Builder::executable();
    program.segments.push([PT_INTERP, 4, BODY + 1, 0, 0, 8, 8, 1]);
    assert_refused(open(&program.bytes()), "has no end");
}

#[test]
fn a_huge_file_is_not_read_whole() {
    let mut program = with_symbols();
    program.sections[2][5] = 1 << 32;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, program.bytes()).unwrap();
    file.as_file().set_len(1 << 33).unwrap();
    assert_eq!(Elf::open(file.path()).unwrap().symbols().iter().count(), 0);
}

#[test]
fn segments_that_share_a_page_both_get_their_bytes_and_permissions() {
    let mut program = Builder { kind: ET_DYN, ..Builder::executable() };
    program.segments = vec![
        [PT_LOAD, 5, BODY, 0x1000, 0, 16, 16, 0x1_0000],
        [PT_LOAD, 6, BODY + 32, 0x1800, 0, 4, 0x2000, 0x1_0000],
    ];
    let (elf, mut memory) = (Arc::new(open(&program.bytes()).unwrap()), Memory::new(1 << 20, 64));
    assert_eq!((elf.kind(), elf.extent()), (Kind::Shared, Some(0x1000..0x4000)));
    elf.map(&mut memory, 0x10_0000);
    assert_eq!(memory.resident(), 0);
    assert_eq!(memory.fetch(0x10_1004), Ok([4, 5, 6, 7]));
    let mut data = [9; 6];
    memory.read(0x10_1800, &mut data).unwrap();
    assert_eq!(data, [32, 33, 34, 35, 0, 0]);
    memory.write(0x10_1800, &[1; 0x2000]).unwrap();
    assert_eq!(memory.fetch::<4>(0x10_2000).unwrap_err().kind, FaultKind::Forbidden);
}

#[test]
fn an_address_is_named_by_its_function_or_the_label_before_it() {
    let elf = open(&with_symbols().bytes()).unwrap();
    let names = [0x00, 0x14, 0x24, 0x34, 0x7f, 0xff, 0x100].map(|offset| {
        elf.symbols().containing(CODE + offset).map(|it| it.demangled().into_owned())
    });
    let expected = ["first", "first", "", "shape::area(int) const", "by_hand", "f", ""];
    assert_eq!(names.map(Option::unwrap_or_default), expected);
}

#[test]
fn a_symbol_is_found_by_any_of_its_names() {
    let elf = open(&with_symbols().bytes()).unwrap();
    let find = |name| elf.symbols().named(name).map(|it| it.address - CODE).collect::<Vec<_>>();
    for name in ["_ZNK5shape4areaEi", "shape::area(int) const", "shape::area"] {
        assert_eq!(find(name), [0x30], "{name}");
    }
    assert_eq!([find("twice<int>"), find("__libc_first"), find("inner")], [[0x40], [0], [0x10]]);
    assert_eq!([find("area"), find("$d"), find("float")], [[]; 3]);
    assert!(elf.symbols().iter().all(|symbol| symbol.is_ifunc == (symbol.name == "pick")));
}

#[test]
fn code_comes_from_sections_or_else_from_segments() {
    let mut program = with_symbols();
    let sections = open(&program.bytes()).unwrap().code_sections().unwrap();
    let [text] = &sections[..] else { panic!("{sections:?}") };
    assert_eq!((&*text.name, text.address, &text.bytes[..]), (".text", CODE, &program.body[..256]));
    assert_eq!((text.symbols.len(), text.data.first()), (8, Some(&(CODE + 0x18..CODE + 0x20))));

    program.sections.clear();
    let sections = open(&program.bytes()).unwrap().code_sections().unwrap();
    assert_eq!((sections.len(), sections[0].address), (1, 0x40_0000));
}

#[test]
fn no_damaged_byte_panics_and_only_the_headers_matter_to_a_run() {
    let sound = with_symbols().bytes();
    let (section_fields, tables) = ([40..48, 58..64], BODY as usize + 256..sound.len());
    for offset in (0..120).chain(tables.clone()) {
        for byte in [0, 0x7f, 0xff] {
            let mut bytes = sound.clone();
            bytes[offset] = byte;
            let Ok(elf) = open(&bytes) else {
                assert!(
                    !tables.contains(&offset)
                        && !section_fields.iter().any(|it| it.contains(&offset))
                );
                continue;
            };
            let code = elf.code_sections().unwrap_or_default();
            assert!(code.iter().all(|section| section.bytes.len() <= sound.len()));
            assert!(elf.symbols().containing(CODE).is_none_or(|symbol| symbol.address <= CODE));
            assert_eq!(elf.source_line(CODE), None);
        }
    }
}
