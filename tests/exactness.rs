//! Cycles and charges depend on the stream of retired instructions alone: not on the memo, nor on
//! where blocks were cut, nor on how a run was stopped and resumed.

use std::ops::Range;
use std::sync::Arc;

use sim_core::exec::{Core, Cpu, Decoder, Limits, Stop};
use sim_core::timing::Profile;
use sim_test_support::programs::{self, Recipe, ordinary_opcodes};
use sim_test_support::{cases, processor, timed_hexagon, timed_thumb};

const DIRECT: usize = 0;
const MEMO: usize = 64 << 20;

/// A random program on one CPU.
trait Subject {
    type Decoder: Decoder;

    fn core(&self, memo_size: usize) -> Core<Self::Decoder>;

    /// Where its code is.
    fn code(&self) -> Range<u64>;

    fn registers(core: &mut Core<Self::Decoder>) -> Vec<u64>;

    /// Whether a trap at `address` is the end. No other is expected.
    fn ends_at(&self, address: u64) -> bool;
}

struct AArch64(programs::Program, Arc<sim_aarch64::timing::Processor>);

impl Subject for AArch64 {
    type Decoder = sim_aarch64::Decoder;

    fn core(&self, memo_size: usize) -> Core<Self::Decoder> {
        self.0.core(&self.1, Some(memo_size))
    }

    fn code(&self) -> Range<u64> {
        programs::CODE..programs::CODE + 4 * self.0.words.len() as u64
    }

    fn registers(core: &mut Core<Self::Decoder>) -> Vec<u64> {
        (0..32).map(|n| core.cpu().x(n)).collect()
    }

    fn ends_at(&self, address: u64) -> bool {
        const SVC: u32 = 0xd400_0001;
        self.0.words[(address - programs::CODE) as usize / 4] == SVC
    }
}

struct Thumb(timed_thumb::Program, Arc<sim_thumb::timing::Processor>);

impl Subject for Thumb {
    type Decoder = sim_thumb::Decoder;

    fn core(&self, memo_size: usize) -> Core<Self::Decoder> {
        timed_thumb::core(
            &self.1,
            &timed_thumb::mixed_zones(),
            &self.0.bytes,
            self.0.start,
            memo_size,
        )
    }

    fn code(&self) -> Range<u64> {
        0..self.0.bytes.len() as u64
    }

    fn registers(core: &mut Core<Self::Decoder>) -> Vec<u64> {
        (0..15).map(|n| core.cpu().r(n).into()).collect()
    }

    fn ends_at(&self, address: u64) -> bool {
        address + 2 == self.code().end
    }
}

/// The flag is for busy threads.
struct Hexagon(timed_hexagon::Program, Arc<sim_hexagon::timing::Processor>, bool);

impl Subject for Hexagon {
    type Decoder = sim_hexagon::Decoder;

    fn core(&self, memo_size: usize) -> Core<Self::Decoder> {
        self.0.core(&self.1, self.2, memo_size)
    }

    fn code(&self) -> Range<u64> {
        self.0.code()
    }

    fn registers(core: &mut Core<Self::Decoder>) -> Vec<u64> {
        (0..32).map(|n| core.cpu().r(n).into()).collect()
    }

    fn ends_at(&self, address: u64) -> bool {
        address + 4 == self.code().end
    }
}

/// For cores of each shape, programs from a tight loop to one that overflows the caches.
fn aarch64_subjects() -> impl Iterator<Item = (String, AArch64)> {
    let cpus = "cortex-a53 cortex-a55 neoverse-n1 neoverse-v2 cortex-a510 cortex-a73 apple-m1";
    (0..).step_by(4).zip(cpus.split(' ')).flat_map(|(seed, cpu)| {
        let processor = Arc::new(processor(cpu));
        let mut any = <cases::Aarch64 as cases::Suite>::opcodes();
        any.retain(|it| {
            let is_special = it.has_side_effects() || it.may_load() || it.may_store();
            let leaves = it.is_branch() || it.is_call() || it.is_return();
            it.is_available(processor.identity().features()) && !is_special && !leaves
        });
        let shapes = [
            (1, 3000, 12, ordinary_opcodes()),
            (3, 600, 24, any.clone()),
            (20, 80, 17, any),
            (400, 4, 20, ordinary_opcodes()),
        ];
        (seed..).zip(shapes).map(move |(seed, (functions, rounds, data_bits, opcodes))| {
            let program = Recipe { seed, functions, rounds, data_bits, opcodes }.program();
            (format!("{cpu}, seed {seed}"), AArch64(program, processor.clone()))
        })
    })
}

/// The same for each model that has its own timing.
fn thumb_subjects() -> impl Iterator<Item = (String, Thumb)> {
    let processors =
        sim_thumb::timing::MODELS.iter().copied().map(sim_thumb::timing::Processor::built_in);
    let processors = processors.filter(|it| it.schedule().model().like.is_none()).map(Arc::new);
    (0..).step_by(3).zip(processors).flat_map(|(seed, processor)| {
        let shapes = [(2, 600, 11), (20, 60, 14), (300, 4, 17)];
        (seed..).zip(shapes).map(move |(seed, (functions, rounds, data_bits))| {
            let program =
                timed_thumb::Recipe { seed, functions, rounds, data_bits }.program(&processor);
            let name = format!("{}, seed {seed}", processor.schedule().model().name);
            (name, Thumb(program, processor.clone()))
        })
    })
}

/// The same for each of Hexagon's ways to take turns.
fn hexagon_subjects() -> impl Iterator<Item = (String, Hexagon)> {
    let cores = [("hexagonv66", false), ("hexagonv73", false), ("hexagonv73", true)];
    (0..).step_by(3).zip(cores).flat_map(|(seed, (name, is_busy))| {
        let processor = Arc::new(sim_hexagon::timing::Processor::named(name).unwrap());
        let shapes = [(3, 600, 9), (20, 60, 17), (250, 4, 23)];
        (seed..).zip(shapes).map(move |(seed, (functions, rounds, data_bits))| {
            let program =
                timed_hexagon::Recipe { seed, functions, rounds, data_bits }.program(&processor);
            (format!("{name}, seed {seed}"), Hexagon(program, processor.clone(), is_busy))
        })
    })
}

#[derive(PartialEq)]
struct Figures {
    instructions: u64,
    packets: u64,
    cycles: u64,
    registers: Vec<u64>,
    profile: Profile,
}

/// Runs to the end, with the limits that `next` gives after each stop.
fn finish<S: Subject>(
    subject: &S,
    core: &mut Core<S::Decoder>,
    mut next: impl FnMut(&Core<S::Decoder>) -> Limits,
) -> Figures {
    loop {
        match core.run(next(core)) {
            Stop::Trap { address, .. } if subject.ends_at(address) => break,
            Stop::Trap { address, .. } => {
                panic!("a trap at {address:#x}: {:x?}", core.memory().fetch::<4>(address))
            }
            Stop::Fault(fault) => panic!("{fault:?} at {:#x}", core.pc()),
            _ => {}
        }
    }
    Figures {
        instructions: core.instructions(),
        packets: core.packets(),
        cycles: core.cycles(),
        registers: S::registers(core),
        profile: core.timing().unwrap().profile().clone(),
    }
}

/// A way to run a program.
#[derive(Clone, Copy)]
enum Variant {
    Plain { memo_size: usize },
    ShortBlocks { length: usize, memo_size: usize },
    Interrupted,
    Restored,
}

impl Variant {
    fn run<S: Subject>(self, subject: &S) -> Figures {
        let to_the_end = |core: &mut Core<S::Decoder>| finish(subject, core, |_| Limits::NONE);
        match self {
            Self::Plain { memo_size } => to_the_end(&mut subject.core(memo_size)),
            Self::ShortBlocks { length, memo_size } => {
                let mut core = subject.core(memo_size);
                core.limit_block_length(length);
                to_the_end(&mut core)
            }
            Self::Interrupted => {
                let mut core = subject.core(MEMO);
                subject.code().step_by(4 * 23).for_each(|address| core.add_breakpoint(address));
                finish(subject, &mut core, |core| Limits {
                    instructions: (core.instructions() + 1).next_multiple_of(977),
                    cycles: (core.cycles() + 1).next_multiple_of(200_003),
                    ..Limits::NONE
                })
            }
            Self::Restored => {
                let mut core = subject.core(MEMO);
                let stop = core.run(Limits { instructions: 20_011, ..Limits::NONE });
                assert!(matches!(stop, Stop::InstructionLimit));
                let snapshot = core.snapshot();
                to_the_end(&mut core);
                core.restore(&mut { snapshot });
                to_the_end(&mut core)
            }
        }
    }

    fn check_on(self, (context, subject): (String, impl Subject)) {
        let (wanted, got) = (Self::Plain { memo_size: DIRECT }.run(&subject), self.run(&subject));
        assert_eq!(
            (got.instructions, got.cycles),
            (wanted.instructions, wanted.cycles),
            "{context}"
        );
        assert_eq!(got.profile.counters, wanted.profile.counters, "{context}");
        assert!(got == wanted, "{context}: the registers or the charges differ");

        let tallies = || got.profile.instructions.values();
        assert_eq!(tallies().map(|tally| tally.total()).sum::<u64>(), got.cycles, "{context}");
        assert_eq!(tallies().map(|tally| tally.executions).sum::<u64>(), got.packets, "{context}");
        if got.packets != got.instructions {
            let members = tallies().map(|tally| tally.members).sum::<u64>();
            assert_eq!(members, got.instructions, "{context}");
        }
    }

    /// Checks that it gives what the direct pipeline does.
    fn check(self) {
        aarch64_subjects().for_each(|subject| self.check_on(subject));
        thumb_subjects().for_each(|subject| self.check_on(subject));
        hexagon_subjects().for_each(|subject| self.check_on(subject));
    }
}

#[test]
fn the_memo_equals_the_direct_pipeline() {
    Variant::Plain { memo_size: MEMO }.check();
}

#[test]
fn a_memo_that_keeps_overflowing_does_too() {
    Variant::Plain { memo_size: 100 << 10 }.check();
}

#[test]
fn blocks_of_one_instruction_give_the_same_cycles() {
    for (length, memo_size) in [(1, MEMO), (1, DIRECT), (5, MEMO)] {
        Variant::ShortBlocks { length, memo_size }.check();
    }
}

#[test]
fn breakpoints_and_limits_change_nothing() {
    Variant::Interrupted.check();
}

#[test]
fn a_snapshot_holds_everything() {
    Variant::Restored.check();
}

/// Short enough for valgrind. Each ISA's program is the one with the most code and data.
#[test]
fn blocks_can_be_linked_invalidated_and_freed() {
    for variant in [Variant::Interrupted, Variant::Restored] {
        variant.check_on(aarch64_subjects().nth(3).unwrap());
        variant.check_on(thumb_subjects().nth(2).unwrap());
        variant.check_on(hexagon_subjects().nth(2).unwrap());
    }
}

/// They overflow the jump cache, which is then replaced, and share the relays.
#[test]
fn blocks_can_be_linked_by_thousands_of_computed_jumps() {
    const JUMPS: u32 = 6000;
    let recipe =
        Recipe { seed: 0, functions: 1, rounds: 3, data_bits: 12, opcodes: ordinary_opcodes() };
    let mut program = recipe.program();
    // adr x1, .+12; add x0, x0, #1; br x1
    program.words = [0x1000_0061, 0x9100_0400, 0xd61f_0020].repeat(JUMPS as usize);
    // subs x27, x27, #1; b.ne to the start; svc #0
    let back = (3 * JUMPS + 1).wrapping_neg() & 0x7_ffff;
    program.words.extend([0xf100_077b, 0x5400_0001 | back << 5, 0xd400_0001]);
    for memo_size in [None, Some(MEMO)] {
        let mut core = program.core(&Arc::new(processor("cortex-a55")), memo_size);
        assert!(matches!(core.run(Limits::NONE), Stop::Trap { .. }));
        assert_eq!(core.cpu().x(0), recipe.rounds * u64::from(JUMPS));
    }
}

#[test]
fn a_cycle_limit_stops_at_the_first_instruction_that_reaches_it() {
    fn check<S: Subject>((context, subject): (String, S)) {
        let most = <S::Decoder as Decoder>::Cpu::MOST_MEMBERS;
        let (mut core, mut stepped) = (subject.core(MEMO), subject.core(MEMO));
        for gap in [1, 7, 60, 333, 5003].into_iter().cycle() {
            let cycles = core.cycles() + gap;
            if !matches!(core.run(Limits { cycles, ..Limits::NONE }), Stop::CycleLimit) {
                break;
            }
            // A limit of instructions lets a packet finish, so the last few go one by one.
            while stepped.packets() + 1 < core.packets() {
                let near = core.instructions().saturating_sub(most).max(stepped.instructions() + 1);
                stepped.run(Limits { instructions: near, ..Limits::NONE });
            }
            assert!(stepped.cycles() < cycles && cycles <= core.cycles(), "{context}");
        }
        assert!(stepped.instructions() > 0, "{context}");
    }
    aarch64_subjects().for_each(check);
    thumb_subjects().for_each(check);
    hexagon_subjects().for_each(check);
}

/// `b.w` at the end of a page goes to `movs r0, #1`, and after its second half is changed, to
/// `movs r0, #2`.
#[test]
fn a_jump_that_straddles_two_pages_is_decoded_again_when_either_changes() {
    let mut code = vec![0; 0x3000];
    code[0xffe..][..4].copy_from_slice(&[0x01, 0xf0, 0x00, 0xb8]);
    code[0x2002..][..4].copy_from_slice(&[0x01, 0x20, 0x02, 0x20]);
    let processor = Arc::new(sim_thumb::timing::Processor::named("cortex-m4").unwrap());
    let mut core = timed_thumb::core(&processor, &timed_thumb::mixed_zones(), &code, 0xffe, MEMO);
    let start = core.location();
    core.limit_block_length(2);
    for (offset, wanted) in [(0, 1), (1, 2)] {
        core.memory().poke(0x1000, &[offset]).unwrap();
        core.set_location(start);
        core.run(Limits { instructions: core.instructions() + 2, ..Limits::NONE });
        assert_eq!(core.cpu().r(0), wanted);
    }
}
