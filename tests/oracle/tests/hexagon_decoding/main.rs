//! The Hexagon decoder, its packet rules and the disassembler against `llvm-mc-22`, on fresh random
//! packets. LLVM's disassembler checks a packet as its assembler does.
//!
//! A failure prints its seed; `SEED=n` repeats that run.

mod packets;
mod purposes;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use packets::{Kinds, packet_of, word_of};
use sim_hexagon::decode::{Opcode, PARSE_BITS, decode_packet};
use sim_hexagon::disasm::{Listing, packet_text};
use sim_hexagon::features::Features;
use sim_test_support::llvm_mc;
use sim_test_support::random;

const EVERY_EXTENSION: &[&str] = &["hvxv81", "hvx-qfloat", "hvx-ieee-fp", "audio", "cabac"];

/// Each packet in the form of `packet_text`, unless LLVM refuses it.
fn ask_llvm(cpu: &str, extensions: &[&str], packets: &[Vec<u32>]) -> Vec<Option<String>> {
    let attributes: Vec<String> = extensions.iter().map(|name| format!("+{name}")).collect();
    let options =
        ["-triple=hexagon", &format!("-mcpu={cpu}"), &format!("-mattr={}", attributes.join(","))];
    let code =
        |words: &Vec<u32>| words.iter().map(|it| format!("{:08x}", it.swap_bytes())).collect();
    let (listing, refused) = llvm_mc::run(&options, &packets.iter().map(code).collect::<Vec<_>>());
    let mut texts = listing.split("\t{\n").skip(1).map(|packet| {
        let (members, loop_end) = packet.split_once("\t}").unwrap();
        let members: Vec<&str> = members.lines().map(str::trim).collect();
        format!("{{ {} }}{}", members.join("; "), loop_end.trim_end())
    });
    let read =
        |line| (!refused.contains_key(&line)).then(|| texts.next().expect("too few packets"));
    (1..=packets.len()).map(read).collect()
}

/// LLVM's printer would apply an extender that ends a packet to the next one.
fn with_extender_spent(words: Vec<u32>) -> impl Iterator<Item = Vec<u32>> {
    let nop = words.last().is_some_and(|word| word >> 28 == 0).then(|| vec![0x7f00_c000]);
    [words].into_iter().chain(nop)
}

/// llvm-mc leaves out extenders.
fn our_text(words: &[u32], features: &Features) -> String {
    let text = packet_text(words, 0, features);
    let parts = text.split_inclusive(' ').filter(|part| !part.starts_with("immext("));
    parts.collect()
}

/// Gives the opcodes that were in packets which both accept.
fn compare(
    cpu: &str,
    extensions: &[&str],
    draw: impl FnOnce(&mut Rng) -> Vec<Vec<u32>>,
) -> BTreeSet<Opcode> {
    let mut features = Features::of_llvm_cpu(cpu).unwrap();
    extensions.iter().for_each(|name| features.enable(name).unwrap());
    let (seed, mut rng) = random::seeded();
    let packets: Vec<_> = draw(&mut rng).into_iter().flat_map(with_extender_spent).collect();

    let (mut differences, mut agreed) = (BTreeMap::new(), BTreeSet::new());
    for (words, theirs) in packets.iter().zip(ask_llvm(cpu, extensions, &packets)) {
        let ours = decode_packet(words, &features);
        let wrong = match (&ours, &theirs) {
            (Err(_), None) => continue,
            (Ok(packet), Some(text)) if our_text(words, &features) == *text => {
                agreed.extend(packet.members.iter().map(|member| member.opcode()));
                continue;
            }
            (Ok(_), Some(_)) => "another text".into(),
            (Ok(_), None) => "legal".into(),
            (Err(rule), Some(_)) => rule.to_string(),
        };
        let listing = Listing::new(words, 0, &features);
        let entries = listing.words.iter().flat_map(|(_, entries)| entries);
        let opcodes: Vec<Opcode> = entries.map(|entry| entry.opcode).collect();
        if !purposes::is_on_purpose(&ours, theirs.as_deref(), words, &opcodes, &features) {
            let text = packet_text(words, 0, &features);
            let example = format!("{words:08x?} {text}: {wrong}, but LLVM: {theirs:?}");
            differences.insert(format!("{} {wrong} {opcodes:?}", opcodes.len()), example);
        }
    }
    llvm_mc::report(seed, cpu, &differences);
    agreed
}

/// Each opcode with the company that it needs.
fn packets_of_each_opcode(rng: &mut Rng, per_opcode: usize) -> Vec<Vec<u32>> {
    let named = |name| Opcode::named(name).unwrap();
    let mut packets = Vec::new();
    for opcode in Opcode::all().flat_map(|opcode| std::iter::repeat_n(opcode, per_opcode)) {
        let mut company = Vec::new();
        if opcode.predication().is_some_and(|predication| predication.is_new) {
            company.push(named("C2_cmpeq"));
        }
        if opcode.new_value_consumer().is_some() {
            company.push(named(if opcode.is_hvx() { "V6_vaddw" } else { "A2_add" }));
        }
        company.push(opcode);
        packets.push(packet_of(company, rng));
    }
    packets
}

fn mixtures(rng: &mut Rng, count: usize, wanted: impl Fn(Opcode) -> bool) -> Vec<Vec<u32>> {
    let kinds = Kinds::of(wanted);
    let mut mixture = |_| {
        let opcodes = (0..rng.usize(2..=4)).map(|_| kinds.draw(rng)).collect();
        packet_of(opcodes, rng)
    };
    (0..count).map(&mut mixture).collect()
}

#[test]
fn every_opcode_reads_as_in_llvm() {
    let agreed = compare("hexagonv81", EVERY_EXTENSION, |rng| packets_of_each_opcode(rng, 32));
    // Some need the right predicate and the right distance by chance.
    assert!(agreed.len() > Opcode::COUNT * 98 / 100, "only {} opcodes", agreed.len());
}

#[test]
fn words_near_an_opcode_and_far_from_any_read_as_in_llvm() {
    compare("hexagonv81", EVERY_EXTENSION, |rng| {
        let opcodes = Opcode::all().cycle().take(16 * Opcode::COUNT);
        let words = opcodes.flat_map(|opcode| {
            let near = word_of(opcode, rng) ^ 1 << rng.u32(..32);
            [near | PARSE_BITS, rng.u32(..) | PARSE_BITS, rng.u32(..) & !PARSE_BITS]
        });
        words.map(|word| vec![word]).collect()
    });
}

#[test]
fn packets_are_legal_where_llvm_says_so() {
    let families: [fn(Opcode) -> bool; 5] = [
        |_| true,
        |it| it.is_hvx(),
        |it| it.may_load() || it.may_store(),
        |it| it.changes_flow() || it.name().starts_with("C2_cmp") || it.name() == "A2_add",
        |it| it.kind().is_alu32() || it.new_value_consumer().is_some(),
    ];
    for wanted in families {
        let agreed = compare("hexagonv81", EVERY_EXTENSION, |rng| mixtures(rng, 40_000, wanted));
        assert!(agreed.len() > 100, "only {} opcodes were in legal packets", agreed.len());
    }
}

#[test]
fn each_cpu_has_the_opcodes_and_rules_that_llvm_gives_it() {
    for version in [60, 62, 65, 66, 67, 68, 69, 71, 73, 75, 79] {
        let hvx = format!("hvxv{version}");
        let extensions: &[&str] = if version % 2 == 0 { &[&hvx] } else { &[&hvx, "hvx-ieee-fp"] };
        compare(&format!("hexagonv{version}"), extensions, |rng| {
            // The table has the slots and resources of the newest version. Before V66 some
            // opcodes had fewer to choose from.
            let count = if version < 66 { 0 } else { 5000 };
            [packets_of_each_opcode(rng, 2), mixtures(rng, count, |_| true)].concat()
        });
    }
}
