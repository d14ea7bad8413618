//! Brings a machine to the first instruction of the function.

use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sim_core::memory::{FaultKind, Memory, PAGE_SIZE, Permissions, Region};
use sim_core::registers::number;
use sim_host::linux::Image;
use sim_loader::link::{Linked, Patch, link};
use sim_loader::{Architecture, Elf, Kind, Unit, printable};

use super::caller::{Caller, Harness, Plan, run_to, set_register, summary};
use super::convention::{Convention, Scalar};
use super::guards::Guards;
use super::space::Space;
use super::{Argument, Call, buffers, files, start};
use crate::machine::Machine;
use crate::machine::builder::Builder;
use crate::machine::target::Target;
use crate::{Cpu, Limit, Stop};

/// Room for the largest vector table. The linker and the buffers keep out of it.
const VECTOR_TABLE_SIZE: u64 = 2048;
const STACK_ALIGNMENT: u64 = 16;
/// What buffers are aligned to. An HVX access ignores the low seven bits of its address.
const BLOCK: u64 = 64;
const HVX_BLOCK: u64 = 128;

pub(super) fn poke(memory: &mut Memory, address: u64, bytes: &[u8]) -> Result<()> {
    memory.poke(address, bytes).map_err(|fault| match fault.kind {
        FaultKind::OutOfMemory => {
            anyhow!("the memory limit is too small for the call (--max-memory)")
        }
        _ => anyhow!("there is no memory at {:#x}", fault.address),
    })
}

/// The addresses that a program's segments take, when they are loaded and when they run.
fn fixed_ranges(elf: &Elf) -> Vec<Range<u64>> {
    let segments = elf.segments().iter().filter(|_| elf.kind() == Kind::Executable);
    let loaded = |it: &sim_loader::Segment| {
        it.physical_address..it.physical_address.saturating_add(it.file_size)
    };
    segments.flat_map(|it| [it.range(), loaded(it)]).filter(|it| !it.is_empty()).collect()
}

/// A machine on its way to the call.
struct Setup {
    target: Box<dyn Target>,
    harness: Harness,
    space: Space,
    guards: Guards,
    /// The first argument of the resolver of an indirect function.
    hwcap: u64,
    patience: u64,
    /// Some start-up code ran for too long. A file may have any number more like it.
    has_given_up: bool,
    warnings: Vec<String>,
}

pub(in crate::machine) fn build(mut builder: Builder, call: Call) -> Result<Machine> {
    let (elf, archive) = files::open(&builder.program, &call.function)?;
    let cpu = builder.cpu_for(&elf)?;
    ensure!(
        call.float_abi.is_none() || cpu.thumb().is_some(),
        "--float-abi is for Cortex-M, and {} has one way to pass floats",
        elf.architecture()
    );
    let (architecture, path) = (elf.architecture(), elf.path().to_owned());
    let convention = Convention::of(&elf, call.float_abi);
    let mut warnings = Vec::new();
    let started = call
        .links
        .is_empty()
        .then(|| start::program(&mut builder, &cpu, &elf, &mut warnings))
        .flatten();

    let (mut used, mut guards) = (fixed_ranges(&elf), Guards::default());
    let mut space = match cpu.thumb().map(|_| builder.board.clone().unwrap_or_default()) {
        Some(board) => {
            let table = u64::from(board.0.vector_table());
            if used.is_empty() {
                guards.null = 0..if table == 0 { VECTOR_TABLE_SIZE } else { 0 };
            }
            used.push(table..table + VECTOR_TABLE_SIZE);
            Space::of_board(&board.0, &used)
        }
        None => Space::of_process(convention.word_size, &used),
    };

    let mut units = Vec::new();
    if started.is_none() {
        guards.lacks_sysroot = builder.sysroot.is_none() && !elf.needed_libraries().is_empty();
        units.extend([Unit::Elf(elf.into())].into_iter().chain(archive));
        for file in &call.links {
            units.push(Unit::open(file)?);
        }
        if let Some(sysroot) = &builder.sysroot {
            files::add_libraries(&mut units, sysroot)?;
        }
    }
    let linked = link(units, files::runtime(architecture, &cpu)?, &mut space)?;
    guards.missing.clone_from(&linked.missing);

    let is_started = started.is_some();
    let target = load(started, &builder, &cpu, &linked)?;
    let hwcap = cpu.aarch64().map_or(0, |it| it.identity().hwcaps().0);
    let harness = Harness::new(&linked.objects, convention)?;
    let patience = builder.patience;
    let mut setup =
        Setup { target, harness, space, guards, hwcap, patience, has_given_up: false, warnings };
    let (address, is_indirect) = files::find(setup.target.images(), &path, &call.function)?;
    let block = if architecture == Architecture::Hexagon { HVX_BLOCK } else { BLOCK };
    let arguments = setup.place_arguments(&call.arguments, block)?;
    setup.prepare_registers(&linked, is_started)?;
    setup.initialise(&linked)?;
    let entry = match is_indirect {
        true => setup.invoke(address).map_err(|why| anyhow!("its resolver failed: {why}"))?,
        false => address,
    };
    setup.pass(&arguments)?;

    let Setup { mut target, harness, mut space, guards, mut warnings, .. } = setup;
    warnings.append(&mut space.warnings);
    let (Call { function, warm_ups, repeats, .. }, built_ins) = (call, linked.fallbacks);
    let plan =
        Plan { function, entry, harness, guards, patience, warm_ups, repeats, built_ins, warnings };
    target.core().set_recording(true);
    let mut machine = builder.machine(cpu, target)?;
    if let Break(stop) = Caller::attach(&mut machine, plan) {
        bail!("the call cannot begin: {}", summary(&stop));
    }
    Ok(machine)
}

/// Puts what has been linked into the machine that was `started`, or else into a new one.
fn load(
    started: Option<Box<dyn Target>>,
    builder: &Builder,
    cpu: &Cpu,
    linked: &Linked,
) -> Result<Box<dyn Target>> {
    let mut target = started.map_or_else(|| builder.start_empty(cpu, &linked.objects), Ok)?;
    let is_new = |elf: &Arc<Elf>| target.images().iter().all(|it| !Arc::ptr_eq(&it.elf, elf));
    let objects = is_new(&linked.objects).then(|| (linked.objects.clone(), 0));
    for (elf, bias) in linked.modules.iter().cloned().chain(objects) {
        let name = printable(elf.path());
        let image =
            Image::new(elf, bias).with_context(|| format!("{name}: has no segments to load"))?;
        target.load(image).context(name)?;
    }
    let memory = target.core().memory();
    for patch in &linked.patches {
        match patch {
            Patch::Write(address, bytes) => poke(memory, *address, bytes)?,
            Patch::Copy { from, to } => {
                for (address, to) in from.clone().zip(*to..) {
                    let mut byte = [0];
                    memory.peek(address, &mut byte)?;
                    poke(memory, to, &byte)?;
                }
            }
        }
    }
    target.core().set_recording(false);
    Ok(target)
}

impl Setup {
    fn place_arguments(&mut self, arguments: &[Argument], block: u64) -> Result<Vec<Scalar>> {
        let has_own_memory = self.target.board().is_some();
        let map = |memory: &mut Memory, Range { start, end }: Range<u64>| {
            if !has_own_memory {
                memory.map(Region::zeroed(
                    start..end.next_multiple_of(PAGE_SIZE),
                    Permissions::READ_WRITE,
                ));
            }
        };
        let scalar = |(number, argument): (usize, &Argument)| {
            Ok(match argument {
                Argument::Word(value) => Scalar::Word(value.cast_unsigned()),
                Argument::LongLong(value) => Scalar::LongLong(value.cast_unsigned()),
                Argument::Float(value) => Scalar::Float(value.to_bits()),
                Argument::Double(value) => Scalar::Double(value.to_bits()),
                Argument::Buffer { contents, offset } => {
                    let (space, memory) = (&mut self.space, self.target.core().memory());
                    let buffer =
                        buffers::place(number, (contents, *offset), block, space, memory, map)?;
                    Scalar::Word(self.guards.buffers.push_mut(buffer).bytes.start)
                }
            })
        };
        (1..).zip(arguments).map(scalar).collect()
    }

    /// Does what start-up code would have. A board's call has its own stack in any case, since the
    /// buffers may be where the program's was.
    fn prepare_registers(&mut self, linked: &Linked, is_started: bool) -> Result<()> {
        let (target, convention) = (&mut *self.target, self.harness.convention);
        if let Some(board) = target.board() {
            board.enable_floats();
            let (stack, guard) = self.space.stack()?;
            let limits = target.description().registers().any(|it| it.name == "msplim");
            for name in ["msplim", "psplim"].into_iter().filter(|_| limits) {
                set_register(target, name, 0);
            }
            set_register(target, convention.stack_pointer, stack.end & !(STACK_ALIGNMENT - 1));
            // Otherwise the heap may be there.
            if !is_started {
                self.guards.stack = stack.start..stack.start + guard;
            }
        } else {
            // The size of the environment must have no bearing on cycles.
            let sp = target.linkage().sp;
            set_register(target, convention.stack_pointer, sp / PAGE_SIZE * PAGE_SIZE);
        }
        let bases = [
            convention.thread_pointer.zip(Some(linked.thread_pointer)),
            convention.static_base.zip(Some(linked.static_base)),
        ];
        for (name, value) in bases.into_iter().flatten().filter(|_| !is_started) {
            set_register(target, name, value);
        }
        Ok(())
    }

    /// Resolves indirect functions and runs constructors. The function may need none of them, so
    /// one that fails is only warned of.
    fn initialise(&mut self, linked: &Linked) -> Result<()> {
        let word_size = self.harness.convention.word_size;
        self.target.set_fences(&self.guards.fences());
        for indirect in &linked.indirect {
            match self.invoke(indirect.resolver) {
                Ok(address) => {
                    poke(
                        self.target.core().memory(),
                        indirect.slot,
                        &address.to_le_bytes()[..word_size],
                    )?;
                }
                Err(why) => self
                    .warnings
                    .push(format!("the resolver of an indirect function failed: {why}")),
            }
        }
        for &pointer in &linked.constructors {
            let mut word = vec![0; word_size];
            self.target
                .core()
                .memory()
                .peek(pointer, &mut word)
                .context("a table of constructors is damaged")?;
            // A linked `.ctors` lies between words of all ones and of zeros.
            let is_marker = [0, 0xff].iter().any(|fill| word.iter().all(|byte| byte == fill));
            if !is_marker && let Err(why) = self.invoke(number(&word) as u64) {
                self.warnings.push(format!("a constructor was abandoned: {why}"));
            }
        }
        self.warnings.dedup();
        Ok(())
    }

    /// Calls a function that prepares for the real call. If it fails, it leaves no trace.
    fn invoke(&mut self, address: u64) -> Result<u64, String> {
        if self.has_given_up {
            return Err("earlier start-up code ran for too long".to_owned());
        }
        let (target, harness) = (&mut *self.target, self.harness);
        let mut before = target.save();
        for (name, value) in harness.convention.pass(&[Scalar::Word(self.hwcap)]).registers {
            set_register(target, &name, value);
        }
        harness.aim(target, address);
        match run_to(target, harness.return_address, &self.guards, self.patience) {
            Continue(()) => Ok(target.linkage().result),
            Break(stop) => {
                target.restore(&mut *before);
                self.has_given_up = stop == Stop::Limit(Limit::Instructions);
                Err(summary(&stop))
            }
        }
    }

    fn pass(&mut self, arguments: &[Scalar]) -> Result<()> {
        let (target, convention) = (&mut *self.target, self.harness.convention);
        let passed = convention.pass(arguments);
        let Some(sp) = target.linkage().sp.checked_sub(passed.stack.len() as u64) else {
            bail!("the stack has no room for the arguments");
        };
        let sp = sp & !(STACK_ALIGNMENT - 1);
        poke(target.core().memory(), sp, &passed.stack)?;
        set_register(target, convention.stack_pointer, sp);
        for (name, value) in passed.registers {
            set_register(target, &name, value);
        }
        Ok(())
    }
}
