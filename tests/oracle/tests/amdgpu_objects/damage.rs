//! Damaged files give warnings or errors, and never a panic.

use std::fs;

use sim_iss::{Disassembler, Listing};
use sim_test_support::binary::Done;
use sim_test_support::project_file;
use sim_test_support::random::seeded;

use crate::bundles::{BUNDLED, DEVICE_ONLY, with_zlib};
use crate::tools::*;

const TRIES: usize = 600;

fn reverse(folder: &Folder, flags: &[&str]) -> Vec<u8> {
    let source = project_file("examples/gpu/reverse.cl");
    fs::read(folder.compile(&source, "gfx90a", flags, "reverse")).unwrap()
}

fn find(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).position(|window| window == wanted).unwrap()
}

#[test]
fn damage_is_named_and_the_code_is_still_listed() {
    let folder = Folder::new();
    let sound = reverse(&folder, &[]);
    let code = objdump(&folder.file("reverse"), &["-d"]);
    // It starts with the sizes of LDS, scratch and arguments.
    let descriptor = find(&sound, [32768_u32, 0, 8, 0].map(u32::to_le_bytes).as_flattened());
    let note = find(&sound, b"AMDGPU\0\0");
    for (at, bytes, words) in [
        (note + 8, &b"\xc1"[..], "its metadata cannot be read"),
        (note - 8, b"\xff\xff\xff", "a note runs past the end"),
        (find(&sound, b".symbol"), b".simple", "missing field `.symbol`"),
        (find(&sound, b"reverse.kd"), b"\x1b[2J", "descriptor \u{fffd}[2Jrse.kd is missing"),
        (descriptor + 30, b"\x01", "reverse.kd is damaged: its reserved byte 30"),
        (descriptor + 20, b"\x01", "reverse.kd is damaged: its entry"),
        (descriptor + 57, b"\x04", "wave32, which gfx90a lacks"),
    ] {
        let mut damaged = sound.clone();
        damaged[at..][..bytes.len()].copy_from_slice(bytes);
        let file = folder.write("damaged", damaged);
        let Done { status, out, err } = sim("disasm", &file, &[]);
        assert!(status == 0 && err.contains("warning") && err.contains(words), "{words}: {err}");
        assert_same_code(&out, &code, words);
        assert!(sim("disasm", &file, &["--stats"]).out.contains("limited by"), "{words}");
    }
}

#[test]
fn random_damage_never_panics() {
    let (folder, (seed, mut rng)) = (Folder::new(), seeded());
    let hip = |flags: &[&str]| fs::read(folder.hip("scale", "gfx803,gfx1201", flags)).unwrap();
    let bundle = hip(&[DEVICE_ONLY, BUNDLED]);
    let files = [
        reverse(&folder, &[]),
        reverse(&folder, &["-c"]),
        hip(&[DEVICE_ONLY, BUNDLED, "--offload-compress"]),
        hip(&["--target=x86_64-linux-gnu"]),
        with_zlib(&bundle, 2),
        bundle,
    ];
    println!("SEED={seed}");
    let (disassembler, mut lines, mut warnings, mut errors) = (Disassembler::new(None), 0, 0, 0);
    for sound in files {
        // Much of a file is padding, where damage does nothing.
        let is_near_data = |&at: &usize| sound[at.saturating_sub(7)..=at].iter().any(|&it| it != 0);
        let places: Vec<_> = (0..sound.len()).filter(is_near_data).collect();
        for _ in 0..TRIES {
            let mut bytes = sound.clone();
            for _ in 0..rng.u8(1..=8) {
                let (value, length) = ([0, 0xff, rng.u8(..)][rng.usize(..3)], 1 << rng.u8(..4));
                let start = places[rng.usize(..places.len())];
                bytes[start..].iter_mut().take(length).for_each(|byte| *byte = value);
            }
            if rng.u8(..16) == 0 {
                bytes.truncate(rng.usize(..bytes.len()));
            }
            let file = folder.write("damaged", bytes);
            let mut visit = |part: Listing<'_>| {
                match part {
                    Listing::Line(line, _) => lines += usize::from(!line.hex().is_empty()),
                    Listing::Kernel(kernel) => assert!(!kernel.descriptor.directives(6).is_empty()),
                    Listing::Stats(stats) => assert_ne!(stats.occupancy.waves, 0),
                    Listing::Warning(text) => {
                        assert!(!text.contains(char::is_control), "{text:?}");
                        warnings += 1;
                    }
                    _ => {}
                }
                Ok(())
            };
            let listed = disassembler.list(&file, None, &mut visit);
            let counted = disassembler.list_stats(&file, None, &mut visit);
            for error in [listed, counted].into_iter().filter_map(Result::err) {
                assert!(!format!("{error:#}").contains(char::is_control), "{error:#?}");
                errors += 1;
            }
        }
    }
    assert!(lines > 0 && warnings > 0 && errors > 0, "{lines} {warnings} {errors}");
}
