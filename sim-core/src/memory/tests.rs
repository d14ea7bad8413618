use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::*;

fn mapped(pages: u64, permissions: Permissions) -> Memory {
    let mut memory = Memory::new(1 << 20, 56);
    memory.map(Region::zeroed(0x10000..0x10000 + pages * PAGE_SIZE, permissions));
    memory
}

fn word(memory: &mut Memory, address: u64) -> Result<u32, FaultKind> {
    let mut bytes = [0; 4];
    if let Some(cached) = memory.read_cached(address) {
        return Ok(u32::from_le_bytes(cached));
    }
    memory.read(address, &mut bytes).map_err(|fault| fault.kind)?;
    Ok(u32::from_le_bytes(bytes))
}

#[test]
fn a_write_that_runs_off_the_mapping_changes_nothing() {
    let mut memory = mapped(1, Permissions::READ_WRITE);
    let fault = memory.write(0x10ffc, &[1; 8]).unwrap_err();
    assert_eq!((fault.address, fault.kind), (0x11000, FaultKind::Unmapped));
    assert_eq!(word(&mut memory, 0x10ffc), Ok(0));
    assert_eq!(memory.write_cached(0x10ffc, [1u8; 8]), None);
}

#[test]
fn an_access_across_two_cached_pages_needs_the_rights_to_both() {
    let mut memory = mapped(2, Permissions::READ_WRITE);
    memory.write(0x10ffc, &[0; 8]).unwrap();
    assert!(memory.tlb.recall_and_write(0x10ffd, &[1, 2, 3, 4, 5]));
    assert_eq!(word(&mut memory, 0x10ffc), Ok(0x0302_0100));
    assert_eq!(word(&mut memory, 0x11000), Ok(0x0504));

    memory.protect(0x11000..0x12000, Permissions::READ_EXECUTE);
    let mut bytes = [0; 4];
    memory.read(0x10ffe, &mut bytes).unwrap();
    assert_eq!(memory.write_watched(0x10ffe, &[9; 4]).unwrap_err().address, 0x11000);
    bytes.fill(0);
    assert!(memory.tlb.recall_and_read(0x10ffe, &mut bytes));
    assert_eq!(bytes, [2, 3, 4, 5]);
    assert!(!memory.tlb.recall_and_read(0x11ffe, &mut bytes));
}

#[test]
fn the_tlb_follows_every_change() {
    let mut memory = mapped(2, Permissions::READ_WRITE);
    assert_eq!(word(&mut memory, 0x10000), Ok(0));
    memory.write(0x10000, &[7]).unwrap();
    assert_eq!(word(&mut memory, 0x10000), Ok(7));
    assert_eq!(word(&mut memory, 0xab00_0000_0001_0000), Ok(7));

    memory.protect(0x10000..0x11000, Permissions::READ_EXECUTE);
    assert_eq!(memory.write_cached(0x10000, [1u8]), None);
    assert_eq!(memory.write(0x10000, &[1]).unwrap_err().kind, FaultKind::Forbidden);

    memory.relocate(0x10000..0x12000, 0x50000);
    assert_eq!(word(&mut memory, 0x10000), Err(FaultKind::Unmapped));
    assert_eq!(word(&mut memory, 0xab00_0000_0001_0000), Err(FaultKind::Unmapped));
    assert_eq!(word(&mut memory, 0x50000), Ok(7));

    memory.discard(0x50000..0x51000);
    assert_eq!(word(&mut memory, 0x50000), Ok(0));
    assert_eq!(memory.resident(), 0);
}

#[test]
fn regions_split_and_merge() {
    let mut memory = mapped(3, Permissions::READ_WRITE);
    memory.protect(0x11000..0x12000, Permissions::default());
    assert_eq!(memory.region_count(), 3);
    assert_eq!(memory.regions(0x10fff..0x11001).count(), 2);
    memory.protect(0x11000..0x12000, Permissions::READ_WRITE);
    assert_eq!(memory.region_count(), 1);
}

#[test]
fn only_written_pages_count_against_the_limit() {
    let mut memory = mapped(1 << 20, Permissions::READ_WRITE);
    let page = |n: u64| 0x10000 + n * PAGE_SIZE;
    assert!((0..1000).all(|n| word(&mut memory, page(n)) == Ok(0)));
    let fault = (0..1000).find_map(|n| memory.write(page(n), &[1]).err()).unwrap();
    assert_eq!(fault.kind, FaultKind::OutOfMemory);
    assert!((250..256).contains(&memory.resident_pages(0..1 << 40).count()));
}

#[test]
fn a_split_region_keeps_its_place_in_the_source() {
    struct Numbered;
    impl PageSource for Numbered {
        fn fill(&self, offset: u64, page: &mut [u8]) -> bool {
            page[0] = (offset / PAGE_SIZE) as u8;
            offset < 4 * PAGE_SIZE
        }
    }
    let mut memory = Memory::new(1 << 20, 64);
    let backing = Backing::Source { source: Arc::new(Numbered), offset: PAGE_SIZE };
    memory.map(Region { range: 0x10000..0x14000, permissions: Permissions::ALL, backing });
    memory.unmap(0x10000..0x12000);
    assert_eq!(word(&mut memory, 0x12000), Ok(3));
    assert_eq!(word(&mut memory, 0x13000), Err(FaultKind::NoBacking));
}

#[test]
fn code_goes_stale_only_when_its_own_bytes_change() {
    let mut memory = mapped(1, Permissions::ALL);
    memory.write(0x10000, &[1; 8]).unwrap();
    assert_eq!(memory.fetch(0x10000), Ok([1; 4]));
    assert_eq!(memory.write_cached(0x10000, [2u8]), None);
    memory.write(0x10004, &[2]).unwrap();
    assert!(!memory.has_stale_code());
    memory.write(0x10003, &[2]).unwrap();
    assert_eq!(memory.take_stale_code(), [0x10000]);
}

#[test]
fn a_snapshot_keeps_the_old_contents() {
    let mut memory = mapped(1, Permissions::READ_WRITE);
    memory.write(0x10000, &[1]).unwrap();
    let mut snapshot = memory.snapshot();
    assert_eq!(memory.write_cached(0x10000, [2u8]), None);
    memory.write(0x10000, &[2]).unwrap();
    assert_eq!((word(&mut memory, 0x10000), word(&mut snapshot, 0x10000)), (Ok(2), Ok(1)));
}

fn overlay(windows: &[(Range<u64>, Permissions)]) -> Overlay {
    windows.iter().cloned().map(|(range, permissions)| Window { range, permissions }).collect()
}

#[test]
fn a_mirror_shares_data_and_decoded_code_with_its_original() {
    let mut memory = mapped(1, Permissions::ALL);
    memory.mirror(0x23000..0x24000, 0x10000);
    assert_eq!(word(&mut memory, 0x23000), Ok(0));
    memory.write(0x10000, &[7]).unwrap();
    assert_eq!(word(&mut memory, 0x23000), Ok(7));

    memory.fetch::<2>(0x23000).unwrap();
    assert_eq!(memory.write_cached(0x10000, 1u8), None);
    memory.write(0x10000, &[8]).unwrap();
    assert_eq!(memory.take_stale_code(), [0x23000, 0x10000]);
}

#[test]
fn a_page_that_is_partly_protected_stays_out_of_the_tlb() {
    let mut memory = mapped(1, Permissions::ALL);
    memory.write(0x10020, &[7]).unwrap();
    memory.set_protection(&overlay(&[(0x10000..0x10020, Permissions::READ_WRITE)]));
    memory.write(0x10000, &[1]).unwrap();
    assert_eq!(word(&mut memory, 0x10000), Ok(1));
    assert_eq!(word(&mut memory, 0x10020), Err(FaultKind::Protected));
    assert_eq!(memory.write_cached(0x10020, 1u8), None);
    assert_eq!(memory.write(0x1001e, &[1; 4]).unwrap_err().address, 0x10020);
}

#[test]
fn only_code_that_can_no_longer_run_is_dropped() {
    let mut memory = mapped(1, Permissions::ALL);
    memory.fetch::<2>(0x10040).unwrap();
    let below = |end| overlay(&[(0..end, Permissions::ALL)]);
    memory.revoke_code(&below(0x20000), &below(0x10060));
    assert!(!memory.has_stale_code());
    memory.revoke_code(&below(0x10060), &below(0x10040));
    assert_eq!(memory.take_stale_code(), [0x10000]);
}

#[test]
fn each_attempt_at_a_device_gets_one_access_further() {
    let mut memory = mapped(1, Permissions::ALL);
    memory.add_device(0x500..0x504);
    let twice = |memory: &mut Memory| Ok((word(memory, 0x500)?, word(memory, 0x500)?));
    for value in [1, 2] {
        assert_eq!(twice(&mut memory), Err(FaultKind::Device));
        let request = memory.take_request().unwrap();
        memory.answer(Request { data: vec![value, 0, 0, 0], ..request });
    }
    assert_eq!(twice(&mut memory), Ok((1, 2)));
    memory.forget_answers();
    assert_eq!(word(&mut memory, 0x500), Err(FaultKind::Device));
    assert_eq!(word(&mut memory, 0x504), Err(FaultKind::Unmapped));
}

/// The model is a map of the words that were written. There are more pages than either level of the
/// TLB starts with.
#[test]
fn random_changes_never_leave_a_stale_translation() {
    const PAGES: u64 = 20_000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut memory = Memory::new(1 << 30, 56);
    memory.map(Region::zeroed(0..PAGES * PAGE_SIZE, Permissions::READ_WRITE));
    let (mut words, mut frozen) = (BTreeMap::new(), BTreeSet::new());
    let mut saved = (memory.snapshot(), words.clone());
    let mut recalled = 0;
    for step in 1..=300_000_u32 {
        let page = random.u64(..PAGES - 8) * PAGE_SIZE;
        let pages = page..page + random.u64(1..8) * PAGE_SIZE;
        let address = page | u64::from(random.u8(..50) == 0) << 60;
        let (mut bytes, wanted) = ([0; 4], *words.get(&page).unwrap_or(&0));
        if memory.tlb.recall_and_read(address, &mut bytes) {
            assert_eq!(u32::from_le_bytes(bytes), wanted);
            recalled += 1;
        }
        match random.u8(..100) {
            0 => {
                memory.discard(pages.clone());
                words.extract_if(pages, |_, _| true).for_each(drop);
            }
            1 => {
                memory.protect(page..page + PAGE_SIZE, Permissions::READ_EXECUTE);
                frozen.insert(page);
            }
            2..30 => {
                let is_written = memory.write_cached(address, step).is_some()
                    || memory.write_watched(address, &step.to_le_bytes()).is_ok();
                assert_eq!(is_written, !frozen.contains(&page));
                words.extend(is_written.then_some((page, step)));
            }
            _ => assert_eq!(word(&mut memory, address), Ok(wanted)),
        }
        if step % 100_000 == 0 {
            let (mut old, wanted) =
                std::mem::replace(&mut saved, (memory.snapshot(), words.clone()));
            assert!(wanted.into_iter().all(|(page, value)| word(&mut old, page) == Ok(value)));
        }
    }
    assert!(recalled > 10_000, "the second level served {recalled} accesses");
}
