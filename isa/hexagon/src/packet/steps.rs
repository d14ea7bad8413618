//! A plan as the interpreter's steps.

use sim_core::memory::Memory;

use super::plan::Task;
use super::{Plan, Routes, Slot, Use};
use crate::cpu::{Cpu, Operands, Overwritten, SHADOW, SPARE_PREDICATE, TEMPORARY, Trap};
use crate::semantics::{Action, Binding, Fields, branch, control, copy, with_constant};

impl Plan {
    /// The whole of the packet at `address`, whose members have these `bindings`.
    pub(crate) fn action(
        &self,
        bindings: &[Binding],
        address: u32,
        next: u32,
        ends_loop: [bool; 2],
    ) -> Action {
        let fields = |n: usize, routes: Routes| {
            let usage = &self.members[n];
            let is_followed = self.accesses().nth(1).is_some_and(|last| !std::ptr::eq(last, usage));
            Fields { usage, routes, address, next, is_followed }
        };
        let all = || (0..self.members.len()).map(|n| fields(n, Routes::default()));
        let mut steps = Vec::new();
        self.save(&mut steps);
        steps.extend(all().filter_map(control::before_packet));

        let mut transfers = (0..self.members.len())
            .filter_map(|n| Some((fields(n, self.last_routes), bindings[n].transfer?)))
            .peekable();
        let afterwards: Vec<_> = all().filter_map(control::after_packet).collect();
        for (place, &(task, routes)) in self.tasks.iter().enumerate() {
            let i = match task {
                Task::Member(n) => fields(n, routes),
                Task::Exclude(a, b) => {
                    steps.push(exclude(fields(a, routes), fields(b, routes)));
                    continue;
                }
            };
            steps.extend(routes.staged.iter().map(|slot| {
                let moved = u8::from(routes.shadowed.meets(slot)) * SHADOW;
                copy_vector(slot.number() + TEMPORARY, slot.number() + moved)
            }));
            let anded = (i.usage.writes & routes.anded).iter().next();
            let is_last = place + 1 == self.tasks.len() && anded.is_none() && afterwards.is_empty();
            let fused = transfers.peek().filter(|_| is_last);
            if let Some(fused) = fused.and_then(|&(jump, _)| branch::compare_and_jump(i, jump)) {
                steps.push(fused);
                transfers.next();
            } else if let Task::Member(n) = task {
                steps.extend(bindings[n].effect.map(|bind| bind(i)));
                steps.extend(anded.map(and_predicate));
            }
        }
        steps.extend(afterwards);
        steps.extend(transfers.map(|(i, bind)| bind(i)));
        steps.extend(branch::end_loops(ends_loop));
        steps.into_iter().reduce(Action::then).unwrap_or_else(Action::nothing)
    }

    /// Adds the steps that fill the shadows.
    fn save(&self, steps: &mut Vec<Action>) {
        let mut scalars = Vec::new();
        for slot in self.saved.iter() {
            match slot {
                Slot::Scalar(slot) => scalars.push(slot),
                Slot::Vector(slot) => steps.push(copy_vector(slot | SHADOW, slot)),
            }
        }
        for slots in scalars.chunks(4) {
            let [s, t, u, x] = std::array::from_fn(|n| slots[n % slots.len()]);
            let o = Operands { s, t, u, x, ..Operands::NONE };
            steps.push(match slots.len() {
                1 => copy(Operands { d: s | SHADOW, ..o }),
                count => with_constant!(N: usize = count, [2; 4], Action::compute(o, save::<N>)),
            });
        }
    }

    /// Undoes what the packet did before it faulted. Sticky flags that a member has raised stay.
    pub(crate) fn roll_back(&self, cpu: &mut Cpu, memory: &mut Memory) {
        for slot in self.saved.iter() {
            match slot {
                Slot::Scalar(slot) => cpu.set_r(slot, cpu.r(slot | SHADOW)),
                Slot::Vector(slot) => *cpu.v_mut(slot) = *cpu.v(slot | SHADOW),
            }
        }
        let stored_first =
            self.accesses().next().is_some_and(Use::stores) && self.accesses().count() > 1;
        if let Some(Overwritten { address, size, value }) =
            cpu.overwritten.take().filter(|_| stored_first)
        {
            // The store got there, so this does.
            memory.poke(address.into(), &value.to_le_bytes()[..size]).ok();
        }
    }
}

impl Use {
    fn stores(&self) -> bool {
        self.member.instruction.opcode.may_store()
    }
}

#[inline(always)]
fn save<const N: usize>(cpu: &mut Cpu, o: &Operands) {
    for &slot in &[o.s, o.t, o.u, o.x][..N] {
        cpu.set_r(slot | SHADOW, cpu.r(slot));
    }
}

fn copy_vector(d: u8, s: u8) -> Action {
    Action::compute_simd(Operands { d, s, ..Operands::NONE }, |cpu, o| cpu.set_v(o.d, *cpu.v(o.s)))
}

fn and_predicate(predicate: Slot) -> Action {
    Action::compute(Operands { d: predicate.number(), ..Operands::NONE }, |cpu, o| {
        cpu.set_r(o.d, cpu.r(o.d) & cpu.r(SPARE_PREDICATE));
    })
}

fn exclude(a: Fields<'_>, b: Fields<'_>) -> Action {
    let register = a.usage.clash(b.usage).expect("they may clash");
    let o = Operands { s: b.guard().p, t: b.guard().sense, ..a.guard() };
    Action::exception_if(o, Trap::DoubleWrite(register), |cpu, o| {
        // No store has happened, whatever an earlier packet left here.
        cpu.overwritten = None;
        cpu.holds(o) && cpu.r(o.s) as u8 & 1 == o.t
    })
}
