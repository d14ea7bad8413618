use sim_core::memory::FaultKind;

use super::*;

const PAGE: u64 = 4096;
const READ: u64 = 1;
const READ_WRITE: u64 = 3;
const SHARED: u64 = 1;
const PRIVATE: u64 = 2;
const ANONYMOUS: u64 = 0x22;

fn fault(guest: &mut Guest, address: u64) -> Option<FaultKind> {
    guest.memory.write(address, &[0]).err().map(|fault| fault.kind)
}

fn allocate(guest: &mut Guest, length: u64) -> u64 {
    guest.call("mmap", &[0, length, READ_WRITE, ANONYMOUS]).unwrap()
}

/// A file of six bytes, and its first two pages in memory.
fn map_file(guest: &mut Guest, sharing: u64) -> (u64, u64) {
    guest.make("file", "abcdef");
    let file = guest.open("file", O_RDWR).unwrap();
    (file, guest.call("mmap", &[0, 2 * PAGE, READ_WRITE, sharing, file]).unwrap())
}

#[test]
fn the_heap_grows_and_shrinks() {
    let mut guest = Guest::new();
    let start = guest.call("brk", &[0]).unwrap();
    assert_eq!(guest.call("brk", &[start + 5000]), Ok(start + 5000));
    guest.memory.write(start + 4999, &[1]).unwrap();
    assert_eq!(guest.call("brk", &[start + MEMORY_LIMIT + 1]), Ok(start + 5000));
    assert_eq!(guest.call("brk", &[start + 1]), Ok(start + 1));
    assert_eq!(fault(&mut guest, start + 4999), Some(FaultKind::Unmapped));
}

#[test]
fn parts_of_a_mapping_are_unmapped_protected_and_discarded() {
    let mut guest = Guest::new();
    let start = allocate(&mut guest, 4 * PAGE);
    guest.memory.write(start, &[1]).unwrap();
    guest.call("munmap", &[start + PAGE, 1]).unwrap();
    guest.call("mprotect", &[start + 2 * PAGE, PAGE, READ]).unwrap();
    guest.call("madvise", &[start, PAGE, 4]).unwrap();
    assert_eq!(guest.bytes_at(start, 1), [0]);
    let faults = [0, 1, 2, 3].map(|page| fault(&mut guest, start + page * PAGE));
    assert_eq!(faults, [None, Some(FaultKind::Unmapped), Some(FaultKind::Forbidden), None]);
    assert_eq!(guest.call("mprotect", &[start, 2 * PAGE, READ]), Err(Errno::NOMEM));
    assert_eq!(guest.call("munmap", &[start + 1, PAGE]), Err(Errno::INVAL));

    let no_replace = ANONYMOUS | 0x10_0000;
    assert_eq!(guest.call("mmap", &[start, PAGE, READ, no_replace]), Err(Errno::EXIST));
    assert_eq!(guest.call("mmap", &[start + PAGE, PAGE, READ, no_replace]), Ok(start + PAGE));
    assert_eq!(guest.call("mmap", &[1 << 48, PAGE, READ, no_replace]), Err(Errno::NOMEM));
}

#[test]
fn mremap_keeps_the_contents() {
    let mut guest = Guest::new();
    let start = allocate(&mut guest, 3 * PAGE);
    guest.memory.write(start, b"kept").unwrap();
    assert_eq!(guest.call("mremap", &[start, PAGE, 2 * PAGE]), Err(Errno::NOMEM));
    assert_eq!(guest.call("mremap", &[start, 3 * PAGE, 2 * PAGE]), Ok(start));
    assert_eq!(guest.call("mremap", &[start, 2 * PAGE, 3 * PAGE]), Ok(start));
    let moved = guest.call("mremap", &[start, PAGE, 9 * PAGE, 1]).unwrap();
    assert_eq!(guest.text_at(moved, 4), "kept");
    assert_eq!(
        [start, moved + 8 * PAGE].map(|at| fault(&mut guest, at)),
        [Some(FaultKind::Unmapped), None]
    );
    assert_eq!(guest.call("mremap", &[start, PAGE, PAGE]), Err(Errno::FAULT));
}

#[test]
fn reservations_and_regions_are_limited() {
    let mut guest = Guest::new();
    let huge = 1 << 40;
    assert_eq!(guest.call("mmap", &[0, huge, READ_WRITE, ANONYMOUS]), Err(Errno::NOMEM));
    assert!(guest.call("mmap", &[0, huge, READ_WRITE, ANONYMOUS | 0x4000]).is_ok());
    let start = guest.call("mmap", &[0, huge, 0, ANONYMOUS]).unwrap();
    let refusal = (0..40_000).find_map(|n| {
        guest
            .call("munmap", &[start + 4 * n * PAGE, 1])
            .and(guest.call("munmap", &[start + (4 * n + 2) * PAGE, 1]))
            .err()
    });
    assert_eq!((refusal, guest.memory.region_count()), (Some(Errno::NOMEM), 65530));
    // Each child would have them all again.
    assert_eq!([(); 2].map(|()| guest.call("clone", &[17]).err()), [None, Some(Errno::NOMEM)]);
    assert_eq!(guest.call("munmap", &[start, huge]), Ok(0));
}

#[test]
fn a_private_mapping_leaves_its_file_alone() {
    let mut guest = Guest::new();
    let (file, start) = map_file(&mut guest, PRIVATE);
    guest.call("close", &[file]).unwrap();
    guest.memory.write(start, b"X").unwrap();
    assert_eq!(guest.text_at(start, 7), "Xbcdef\0");
    assert_eq!(fault(&mut guest, start + PAGE), Some(FaultKind::NoBacking));
    guest.call("munmap", &[start, PAGE]).unwrap();
    assert_eq!(guest.contents("file").unwrap(), "abcdef");
}

#[test]
fn a_shared_mapping_agrees_with_reads_writes_and_resizes() {
    let mut guest = Guest::new();
    let (file, start) = map_file(&mut guest, SHARED);
    guest.memory.write(start + 1, b"B").unwrap();
    assert_eq!(guest.contents("file").unwrap(), "aBcdef");
    guest.memory.write(start + 2, b"C").unwrap();
    guest.write(file, "A").unwrap();
    assert_eq!(guest.text_at(start, 6), "ABCdef");
    guest.call("ftruncate", &[file, 4]).unwrap();
    assert_eq!(guest.text_at(start, 6), "ABCd\0\0");
    guest.memory.write(start + 3, b"Dpast the end").unwrap();
    assert_eq!(guest.attempt("exit_group", &[0x105]), Outcome::End(Ending::Exit(5)));
    assert_eq!(fs::read(guest.host("file")).unwrap(), b"ABCD");
}

#[test]
fn pages_that_the_guest_only_read_are_not_written_back() {
    let mut guest = Guest::new();
    let (_, start) = map_file(&mut guest, SHARED);
    assert_eq!(guest.text_at(start, 6), "abcdef");
    guest.make("file", "theirs");
    guest.call("msync", &[start, PAGE, 4]).unwrap();
    assert_eq!(fs::read(guest.host("file")).unwrap(), b"theirs");
}

#[test]
fn two_mappings_of_the_same_bytes_agree() {
    let mut guest = Guest::new();
    let name = guest.text("code");
    let file = guest.call("memfd_create", &[name]).unwrap();
    guest.call("ftruncate", &[file, 2 * PAGE]).unwrap();
    let data = guest.call("mmap", &[0, 2 * PAGE, READ_WRITE, SHARED, file]).unwrap();
    let code = guest.call("mmap", &[0, PAGE, 5, SHARED, file, PAGE]).unwrap();
    for word in [*b"once", *b"more"] {
        guest.memory.write(data + PAGE, &word).unwrap();
        assert_eq!(guest.memory.fetch(code), Ok(word));
    }
    assert_eq!(guest.memory.take_stale_code(), [code]);
    assert_eq!(guest.read_link("/proc/self/fd/3").unwrap(), "/memfd:code (deleted)");
    guest.write(file, "reopened").unwrap();
    assert!(guest.contents("/proc/self/fd/3").unwrap().starts_with("reopened"));
}

#[test]
fn a_call_that_needs_memory_past_the_limit_says_so() {
    let mut guest = Guest::new();
    let zeros = guest.open("/dev/zero", O_RDONLY).unwrap();
    let start = allocate(&mut guest, MEMORY_LIMIT);
    assert_eq!(
        guest.attempt("read", &[zeros, start, MEMORY_LIMIT]),
        Outcome::End(Ending::OutOfMemory)
    );
}

#[test]
fn the_stack_follows_its_limit() {
    let mut guest = Guest::new();
    let deep = guest.start.sp - (9 << 20);
    assert_eq!(
        [deep, deep + (2 << 20)].map(|at| fault(&mut guest, at)),
        [Some(FaultKind::Unmapped), None]
    );
    let unlimited = guest.words(&[u64::MAX; 2]);
    guest.call("prlimit64", &[0, 3, unlimited, BUFFER]).unwrap();
    assert_eq!((guest.words_at(BUFFER), fault(&mut guest, deep)), ([8 << 20, u64::MAX], None));
}

#[test]
fn shared_pages_count_after_they_are_unmapped() {
    let mut guest = Guest::new();
    let (part, no_reserve) = (MEMORY_LIMIT / 2, 0x4000);
    let start = guest.call("mmap", &[0, 8 * part, READ_WRITE, 0x20 | SHARED | no_reserve]).unwrap();
    guest.call("madvise", &[start, PAGE, 4]).unwrap();
    let outcomes = [0, 1, 2].map(|index| {
        let address = start + index * part;
        guest.memory.write(address, &vec![1; part as usize]).unwrap();
        guest.attempt("munmap", &[address, part])
    });
    assert_eq!(
        outcomes,
        [Outcome::Return(0), Outcome::Return(0), Outcome::End(Ending::OutOfMemory)]
    );
}
