//! The built-in models, and the predicates.

use sim_core::model::Source;

use super::*;
use crate::decode::{Opcode, decode};
use crate::features::Features;

fn processors() -> impl Iterator<Item = Processor> {
    MODELS.iter().map(|&source| Processor::parse(source).unwrap_or_else(|error| panic!("{error}")))
}

#[test]
fn each_model_passes_a_users_checks_and_has_the_features_that_llvm_gives_its_name() {
    for (processor, source) in processors().zip(MODELS) {
        assert_eq!(processor.schedule().model().name, source.name);
        assert_eq!(Some(*processor.features()), Features::of_llvm_cpu(source.name));
    }
}

#[test]
fn each_rule_has_a_source() {
    for processor in processors() {
        for rule in processor.schedule().model().rules.iter().map(|rule| rule.get_ref()) {
            assert!(rule.source.as_ref().is_some_and(|it| !it.is_empty()), "{:?}", rule.opcodes);
        }
    }
}

#[test]
fn every_opcode_has_room_for_its_registers() {
    let (processor, mut costs) = (Processor::named("cortex-m55").unwrap(), Costs::default());
    for opcode in Opcode::all() {
        let size_mask = u32::MAX >> (32 - 8 * opcode.size());
        for free_bits in [0, size_mask, 0x5555_5555 & size_mask] {
            let instruction =
                Instruction { opcode, word: opcode.value() | free_bits & !opcode.mask() };
            let mut uops = Vec::new();
            let mode = Mode::default().with_it(0x08);
            costs.lower(processor.schedule(), Some(instruction), 0, mode, &mut uops);
            assert!((1..=4).contains(&uops.len()), "{opcode:?}");
        }
    }
}

#[test]
fn predicates_hold_of_what_they_say() {
    for (word, text, wanted) in [
        (0x3001, "adds r0, #1", "narrow sets-flags"),
        (0xf511_507c, "adds.w r0, r1, #0x3f00", "sets-flags shifted-constant"),
        (0xf081_301b, "eor r0, r1, #0x1b1b1b1b", ""),
        (0xf601_70f9, "addw r0, r1, #0xff9", ""),
        (0x5160, "str r0, [r4, r5]", "narrow store register-offset"),
        (0xe9c6_4500, "strd r4, r5, [r6]", "store"),
        (0xf854_0b04, "ldr r0, [r4], #4", "load write-back"),
        (0xbd10, "pop {r4, pc}", "narrow writes-sp writes-pc load list write-back branch indirect"),
        (0xc803, "ldm r0, {r0, r1}", "narrow load list"),
        (0xc806, "ldm r0!, {r1, r2}", "narrow load list write-back"),
        (0x4770, "bx lr", "narrow reads-lr branch indirect"),
        (0x4687, "mov pc, r0", "narrow writes-pc branch indirect"),
        (0xe8df_f000, "tbb [pc, r0]", "writes-pc load register-offset branch indirect"),
        (0xd1fe, "bne .", "narrow branch backward"),
        (0xd1ff, "bne .+2", "narrow branch"),
        (0xfc90_0e02, "vldrb.u8 q0, [r0, q1]", "load register-offset vector"),
        (0xee00_0b10, "vmov.32 q0[0], r0", ""),
    ] {
        let (_, described) = dataflow::describe(decode(word).unwrap(), 0, Mode::default());
        let holding = predicates::PREDICATES.iter().filter(|it| (it.test)(described));
        assert_eq!(holding.map(|it| it.name).collect::<Vec<_>>().join(" "), wanted, "{text}");
    }
}

#[test]
fn a_bad_model_is_refused_with_its_line() {
    for (name, right, wrong, cause) in [
        (
            "cortex-m3",
            "like = \"cortex-m4\"",
            "like = \"cortex-m0\"",
            "one of cortex-m33, cortex-m4",
        ),
        ("cortex-m3", "\"hwdiv\"", "\"neon\"", "neon"),
        ("cortex-m3", "clock = ", "width = ", "unknown field `width`"),
        ("cortex-m4", "\"microcontroller\"", "\"in-order\"", "cannot be of this kind"),
        ("cortex-m4", "[default]\n", "[default]\ndelays = { odd = 1 }\n", "among its `kinds`"),
        ("cortex-m7", "size = \"16KiB\"", "size = \"24KiB\"", "a power of two"),
    ] {
        let original = MODELS.iter().find(|it| it.name == name).unwrap().text;
        let line = original[..=original.find(right).unwrap()].lines().count();
        let text = original.replacen(right, wrong, 1);
        let error = Processor::parse(Source { name: "my", text: &text }).err().unwrap().to_string();
        assert!(error.starts_with(&format!("my:{line}: ")) && error.contains(cause), "{error}");
    }
}
