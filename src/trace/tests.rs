//! What the text of a timeline or a trace does not show. `tests/tracing` has the rest.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sim_core::timing::Cause;
use sim_test_support::binary::assert_mentions;
use sim_test_support::project_file;

use super::timeline::{Producer, Row};
use super::{Start, Timeline, Trace, Window};
use crate::{Builder, Call, Cpu, Event, Machine, Stop};

fn timeline(builder: Builder, cpu: &str, window: Window) -> Timeline {
    let mut machine = builder.cpu(Cpu::named(cpu).unwrap()).build().unwrap();
    machine.start_timeline(window).unwrap();
    machine.run();
    machine.timeline().unwrap()
}

/// The second time, with the code in the cache.
fn chain(cpu: &str) -> Timeline {
    let builder = Machine::builder(project_file("tests/guests/traced.elf"));
    timeline(builder.call(Call::new("chain")), cpu, Window::of(6))
}

fn waited(row: &Row, cause: Cause) -> i64 {
    row.waits.iter().filter(|it| it.0 == cause).map(|(_, it)| it.end - it.start).sum()
}

#[test]
fn a_wait_names_the_instruction_that_it_was_for() {
    for cpu in ["cortex-a55", "neoverse-v2"] {
        let timeline = chain(cpu);
        let (division, addition) = (&timeline.rows[0], &timeline.rows[4]);
        assert_eq!(addition.producer, Some(Producer::Row(0)), "{cpu}");
        let ready = division.execution.as_ref().unwrap().end;
        assert_eq!(addition.execution.as_ref().unwrap().start, ready, "{cpu}");
        let remark = format!("dependency {} on #0", waited(addition, Cause::Dependency));
        let diagram = timeline.diagram(200).to_string();
        let row = diagram.lines().find(|line| line.trim_start().starts_with("4 ")).unwrap();
        assert_mentions(row, &["fadd", &remark]);
        assert_eq!(timeline.rows[2].producer, None);

        let mut log = Vec::new();
        timeline.write_kanata(&mut log).unwrap();
        assert_mentions(str::from_utf8(&log).unwrap(), &["W\t4\t0\t0\n", "S\t4\t0\tdependency\n"]);
    }
    // The multiplication needs the second of two loads.
    let call = || Call::new("dot").args(["rand:8", "rand:8", "8"].map(|it| it.parse().unwrap()));
    let builder = Machine::builder(project_file("tests/guests/call/thumb.o")).call(call());
    let rows = timeline(builder, "cortex-m55", Window::of(9)).rows;
    assert!(rows[8].instruction.text.starts_with("smlabb"));
    assert_eq!(rows[8].producer, Some(Producer::Row(7)));

    // The third packet loads through the pointers that the second has moved on.
    let builder = Machine::builder(project_file("tests/guests/call/hexagon.o")).call(call());
    let rows = timeline(builder, "hexagonv68", Window::of(3)).rows;
    assert_eq!(rows[2].producer, Some(Producer::Row(1)));
}

/// LLVM's model of Neoverse V2 has one cycle up to `lsl #4`, and two beyond it.
#[test]
fn the_predicate_that_chose_a_cost_is_named() {
    for (function, predicate, latency) in
        [("lsl4_chain", "cheap-lsl", 1), ("lsl5_chain", "!cheap-lsl", 2)]
    {
        let builder = Machine::builder(project_file("tests/guests/timing.elf"));
        let window = Window::of(8).starting_at(Start::function(function)).skipping(4 + 22 * 100);
        let timeline = timeline(builder.max_instructions(500_000), "neoverse-v2", window);
        assert_eq!(timeline.rows[0].instruction.place, format!("{function}+0x10"));
        for (number, row) in timeline.rows.iter().enumerate().skip(1) {
            assert_eq!(row.instruction.predicates, [predicate]);
            assert_eq!((row.cycles(), row.producer), (latency, Some(Producer::Row(number - 1))));
        }
        assert_eq!(timeline.rows[0].producer, Some(Producer::Earlier));
        let diagram = timeline.diagram(200).to_string();
        let ending = format!("={}ER", "e".repeat(latency as usize - 1));
        assert_mentions(&diagram, &[&format!("[{predicate}]"), &ending]);
    }
}

/// Counts lines, more slowly than they come.
struct Slow(Arc<AtomicU64>);

impl Write for Slow {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        std::thread::sleep(std::time::Duration::from_millis(10));
        let lines = bytes.iter().filter(|&&byte| byte == b'\n').count();
        self.0.fetch_add(lines as u64, Ordering::SeqCst);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_run_waits_for_a_slow_output_and_can_be_interrupted() {
    const INSTRUCTIONS: u64 = 150_000;
    let builder = Machine::builder(project_file("examples/bottlenecks.elf"));
    let mut machine = builder.max_instructions(INSTRUCTIONS).build().unwrap();
    let written = Arc::new(AtomicU64::new(0));
    machine.start_trace(Trace::to(Slow(written.clone()))).unwrap();
    let mut interruptions = 0;
    let mut interrupt = |event: Event<'_>| {
        if let Event::Progress(progress) = event {
            assert!(progress.instructions < written.load(Ordering::SeqCst) + 20_000);
            interruptions += 1;
        }
        std::ops::ControlFlow::Break(())
    };
    while machine.run_with(&mut interrupt) == Stop::Interrupted {}
    machine.finish_trace().unwrap();
    assert!(interruptions > 10);
    assert_eq!(written.load(Ordering::SeqCst), 1 + INSTRUCTIONS);
}
