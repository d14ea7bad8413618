//! A Cortex-M on a board, with firmware on it and semihosting behind it.

use std::any::Any;
use std::io::{self, ErrorKind};
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sim_core::exec::{Control, Core, Limits, Snapshot};
use sim_core::memory::{Access, FaultKind, Memory, Watch, WatchHit};
use sim_core::model::Frequency;
use sim_core::registers::Description;
use sim_core::timing::{Timing, Zoned};
use sim_host::linux::Image;
use sim_host::semihosting::{Console, Outcome, Semihosting};
use sim_loader::{Elf, Kind, Segment, plain, printable};
use sim_thumb::cpu::{Cpu, LR, SP};
use sim_thumb::system::{self, Board, Serial, System};
use sim_thumb::timing::Processor;
use sim_thumb::{Decoder, Mode};

use super::builder::Setup;
use super::firmware_faults::Reporter;
use super::stop::{NO_SYSTEM, SIGPIPE, SIGSYS};
use super::tape::{Reel, Tape};
use super::target::{Halt, Hardware, Linkage, Observer, Probe, Saved, Target};
use super::{Event, Fault, Limit, Places, Stop};

pub(super) struct Firmware {
    /// What reports call the CPU.
    name: String,
    processor: Arc<Processor>,
    core: Core<Decoder>,
    board: Arc<Board>,
    system: System,
    host: Semihosting,
    clock: Frequency,
    /// A board that is bare has none.
    images: Vec<Image>,
    /// Memory's watchpoints are these, and then a debugger's. The layout is the board's, and would
    /// send a refused access to the guest's own handlers.
    fences: Vec<Watch>,
    watches: Vec<Watch>,
    /// The guest has made a semihosting call that has not returned.
    is_calling: bool,
    calls: Tape<Outcome>,
    serial: Tape<Option<u8>>,
    write_error: Option<io::Error>,
}

/// Joins the UART to the standard streams.
struct Terminal<'a>(&'a mut Console, &'a mut Tape<Option<u8>>);

impl Serial for Terminal<'_> {
    fn send(&mut self, byte: u8) {
        self.1.ask(|| {
            self.0.write(&[byte]);
            None
        });
    }

    fn has_input(&mut self) -> bool {
        self.1.ask(|| self.0.has_input(false).then_some(0)).is_some()
    }

    fn receive(&mut self) -> Option<u8> {
        self.1.ask(|| self.0.read())
    }
}

const HINT: &str = "--board gives another memory map";

fn load_segment(
    elf: &Elf,
    segment: &Segment,
    start: u64,
    board: &Board,
    memory: &mut Memory,
) -> Result<()> {
    memory.poke(start, &elf.contents(segment)?).map_err(|fault| match fault.kind {
        FaultKind::OutOfMemory => anyhow!("does not fit in the memory limit (--max-memory)"),
        _ => anyhow!(
            "has a segment from {start:#x} to {:#x}, but {} has no memory at {:#x}; {HINT}",
            start.wrapping_add(segment.file_size - 1),
            plain(board.name()),
            fault.address
        ),
    })
}

/// Puts the segments at their physical addresses. Gives what is left for a heap.
fn load(elf: &Elf, board: &Board, memory: &mut Memory) -> Result<Range<u32>> {
    ensure!(elf.kind() == Kind::Executable, "is not a linked program");
    let name = plain(board.name());
    for segment in elf.segments().iter().filter(|segment| segment.file_size != 0) {
        load_segment(elf, segment, segment.physical_address, board, memory)?;
    }
    let (table, mut vectors) = (board.vector_table(), [0; 8]);
    memory.peek(table.into(), &mut vectors)?;
    ensure!(vectors != [0; 8], "has no vector table at {table:#x}, where {name} starts; {HINT}");

    let places = elf
        .segments()
        .iter()
        .flat_map(|it| [it.physical_address, it.address].map(|at| at..at.saturating_add(it.size)));
    let free = board.free_space(places);
    Ok(free.start as u32..free.end as u32)
}

impl Firmware {
    pub fn start(
        name: String,
        processor: Arc<Processor>,
        board: Arc<Board>,
        elf: Arc<Elf>,
        setup: Setup,
    ) -> Result<Self> {
        let mut memory = board.memory(setup.memory);
        let heap = load(&elf, &board, &mut memory).with_context(|| printable(elf.path()))?;
        let image = Image { range: elf.extent().unwrap_or_default(), elf, bias: 0 };
        Ok(Self { images: vec![image], ..Self::new(name, processor, board, memory, heap, setup) })
    }

    /// A board with nothing in its memory, and no host to call.
    pub fn bare(name: String, processor: Arc<Processor>, board: Arc<Board>, setup: Setup) -> Self {
        let memory = board.memory(setup.memory);
        Self::new(name, processor, board, memory, 0..0, setup)
    }

    fn new(
        name: String,
        processor: Arc<Processor>,
        board: Arc<Board>,
        memory: Memory,
        heap: Range<u32>,
        setup: Setup,
    ) -> Self {
        let schedule = processor.schedule();
        let timing = (setup.memo_size)
            .map(|size| Timing::new(Zoned::new(schedule, &board.zones()), schedule, size));
        let decoder = Decoder::new(processor.clone()).checking(setup.check);
        let mut core = Core::new(decoder, Cpu::default(), 0, memory, timing);
        let mut system = System::new(&processor, board.clone(), setup.clock.hertz());
        system.reset(&mut core);
        Self {
            name,
            processor,
            core,
            board,
            system,
            host: Semihosting::new(setup.launch, heap),
            clock: setup.clock,
            images: Vec::new(),
            fences: Vec::new(),
            watches: Vec::new(),
            is_calling: false,
            calls: Tape::new(None),
            serial: Tape::new(Some(None)),
            write_error: None,
        }
    }

    fn call_host(&mut self) -> ControlFlow<Stop> {
        let now = self.clock.duration_of(self.system.now(&self.core));
        let (number, argument) = (self.core.cpu().r(0), self.core.cpu().r(1));
        match self.calls.play(self.core.memory(), |it| self.host.call(it, number, argument, now)) {
            Outcome::Return(answer) => {
                self.core.cpu().set_r(0, answer);
                self.is_calling = false;
            }
            Outcome::WouldBlock => {}
            Outcome::Exit(status) => {
                self.host.console.flush();
                return Break(Stop::Exit(status));
            }
            Outcome::OutOfMemory => return Break(Stop::Limit(Limit::Memory)),
        }
        Continue(())
    }

    fn run(&mut self, limits: Limits, tell: &mut Observer<'_>) -> ControlFlow<Stop, Halt> {
        if self.is_calling {
            tell(Event::SystemCall)?;
            return self.call_host().map_continue(|()| Halt::Served);
        }
        let console = &mut self.host.console;
        let event =
            self.system.run(&mut self.core, limits, &mut Terminal(console, &mut self.serial));
        Break(match event {
            system::Event::Paused => {
                if console.has_output() {
                    tell(Event::SystemCall)?;
                    console.flush();
                }
                return Continue(Halt::Paused);
            }
            system::Event::Breakpoint => return Continue(Halt::Breakpoint),
            system::Event::Watchpoint(hit) => return Continue(self.tell_apart(hit)),
            system::Event::AwaitsInput if self.serial.is_replaying() => {
                return Continue(Halt::Served);
            }
            system::Event::Semihosting if self.images.is_empty() => {
                let (pc, places) = (self.core.pc() - 2, Places::new(&[]));
                Stop::Fault(Fault::new(SIGSYS, NO_SYSTEM.to_owned(), pc, None, places))
            }
            system::Event::Semihosting => {
                self.is_calling = true;
                return Continue(Halt::Served);
            }
            system::Event::AwaitsInput if !console.is_at_end() => {
                tell(Event::SystemCall)?;
                console.has_input(true);
                return Continue(Halt::Served);
            }
            system::Event::AwaitsInput | system::Event::Deadlock => Stop::Limit(Limit::Deadlock),
            system::Event::InstructionLimit => Stop::Limit(Limit::Instructions),
            system::Event::CycleLimit => Stop::Limit(Limit::Cycles),
            system::Event::OutOfMemory => Stop::Limit(Limit::Memory),
            system::Event::Died(death) => Stop::Fault(self.reporter().report(death)),
        })
    }

    fn tell_apart(&self, hit: WatchHit) -> Halt {
        match self.fences.get(hit.watch) {
            Some(Watch { writes: true, .. }) => Halt::Fenced(hit.address, Access::Write),
            Some(_) => Halt::Fenced(hit.address, Access::Read),
            None => Halt::Watchpoint(WatchHit { watch: hit.watch - self.fences.len(), ..hit }),
        }
    }

    fn reporter(&mut self) -> Reporter<'_> {
        let (name, features) = (&self.name, self.processor.features());
        Reporter { name, features, memory: self.core.memory(), places: Places::new(&self.images) }
    }
}

impl Target for Firmware {
    fn core(&mut self) -> &mut dyn Control {
        &mut self.core
    }

    fn linkage(&mut self) -> Linkage {
        let cpu = self.core.cpu();
        let [sp, link, result] = [SP, LR, 0].map(|slot| u64::from(cpu.r(slot)));
        Linkage { sp, return_address: link & !1, result }
    }

    fn images(&self) -> &[Image] {
        &self.images
    }

    /// No start-up code will copy its data, so that goes where it is used.
    fn load(&mut self, image: Image) -> Result<()> {
        for segment in image.elf.segments().iter().filter(|segment| segment.file_size != 0) {
            let start = segment.address.wrapping_add(image.bias);
            load_segment(&image.elf, segment, start, &self.board, self.core.memory())?;
        }
        self.images.push(image);
        Ok(())
    }

    fn set_fences(&mut self, fences: &[Watch]) {
        // A hit does not say which access it was, so each has its own watchpoint.
        let halves = |it: &Watch| {
            [Watch { reads: false, ..it.clone() }, Watch { writes: false, ..it.clone() }]
        };
        self.fences = fences.iter().flat_map(halves).collect();
        self.set_watches(&self.watches.clone());
    }

    fn set_watches(&mut self, watches: &[Watch]) {
        self.watches = watches.to_vec();
        self.core.memory().set_watches(&[&self.fences, watches].concat());
    }

    fn fault(&mut self, signal: u8, message: String) -> Box<Fault> {
        let (mode, pc) = Mode::of(self.core.location());
        self.reporter().fault(signal, message, pc, mode.it())
    }

    fn asleep(&self) -> Duration {
        self.clock.duration_of(self.system.asleep())
    }

    fn step(&mut self, limits: Limits, tell: &mut Observer<'_>) -> ControlFlow<Stop, Halt> {
        let halt = self.run(limits, tell);
        let mut warnings = [self.system.take_warnings(), self.host.take_warnings()].concat();
        for (address, suspicion) in self.core.cpu().findings.take() {
            warnings.extend(self.reporter().suspect(address, suspicion));
        }
        if !warnings.is_empty() {
            self.host.console.flush();
        }
        match self.host.console.take_failure() {
            Some(error) if error.kind() == ErrorKind::BrokenPipe => {
                let (message, places) = ("its output is closed".into(), Places::new(&self.images));
                return Break(Stop::Fault(Fault::new(
                    SIGPIPE,
                    message,
                    self.core.pc(),
                    None,
                    places,
                )));
            }
            Some(error) => self.write_error = Some(error),
            None => {}
        }
        let told: Vec<_> = warnings.iter().map(|warning| tell(Event::Warning(warning))).collect();
        let halt = halt?;
        told.into_iter().try_for_each(|flow| flow).map_continue(|()| halt)
    }

    fn flush(&mut self) {
        self.host.console.flush();
    }

    fn take_write_error(&mut self) -> Option<io::Error> {
        let last = self.host.console.take_failure();
        self.write_error.take().or(last.filter(|error| error.kind() != ErrorKind::BrokenPipe))
    }
}

struct State {
    core: Snapshot<Cpu>,
    system: System,
    is_calling: bool,
}

impl Saved for State {
    fn memory(&self) -> &Memory {
        self.core.memory()
    }
}

impl Probe for Firmware {
    fn description(&self) -> Description {
        self.system.description()
    }

    fn read_register(&mut self, name: &str) -> Vec<u8> {
        self.system.read_register(&mut self.core, name)
    }

    fn write_register(&mut self, name: &str, value: &[u8]) {
        self.system.write_register(&mut self.core, name, value);
    }

    fn save(&mut self) -> Box<dyn Saved> {
        let (system, is_calling) = (self.system.clone(), self.is_calling);
        Box::new(State { core: self.core.snapshot(), system, is_calling })
    }

    fn restore(&mut self, saved: &mut dyn Saved) {
        let state: &mut State = (saved as &mut dyn Any).downcast_mut().expect("it is ours");
        self.core.restore(&mut state.core);
        (self.system, self.is_calling) = (state.system.clone(), state.is_calling);
    }

    fn tapes(&mut self) -> Vec<&mut dyn Reel> {
        vec![&mut self.calls, &mut self.serial]
    }

    fn board(&mut self) -> Option<&mut dyn Hardware> {
        Some(self)
    }
}

impl Hardware for Firmware {
    fn reset(&mut self) {
        self.system.reset(&mut self.core);
        self.is_calling = false;
    }

    fn peek_device(&mut self, address: u32, bytes: &mut [u8]) -> bool {
        self.system.peek_device(&mut self.core, address, bytes)
    }

    fn poke_device(&mut self, address: u32, bytes: &[u8]) -> bool {
        self.system.poke_device(&mut self.core, address, bytes)
    }

    fn set_settling(&mut self, settles: bool) {
        self.system.set_settling(settles);
    }
}
