//! Joins the table, the semantics and a CPU model, for the interpreter.

use std::sync::{Arc, OnceLock};

use arrayvec::ArrayVec;
use sim_core::exec::{Pairs, Recent};
use sim_core::memory::{Access, FaultKind, Memory, MemoryFault};
use sim_core::model::Bundle;
use sim_core::timing::Uop;

use crate::cpu::{Cpu, Trap};
use crate::decode::{Opcode, Packet, decode_packet, ends_packet};
use crate::packet::Plan;
use crate::semantics::{self, Action, Binding};
use crate::timing::{Costs, Processor};

/// A packet that can run.
struct Bound {
    packet: Packet,
    plan: Plan,
    bindings: ArrayVec<Binding, 4>,
    /// Worked out when timing first asks.
    bundle: OnceLock<Bundle>,
}

/// A packet that has been looked up in the table.
pub struct Fetched {
    address: u32,
    /// The packet, or why it cannot run.
    bound: Result<Arc<Bound>, Trap>,
}

/// Decodes for one CPU.
pub struct Decoder {
    processor: Arc<Processor>,
    /// By opcode, filled as they are met.
    bindings: Vec<Option<Option<Binding>>>,
    costs: Costs,
    recent: Recent<ArrayVec<u32, 4>, Result<Arc<Bound>, Trap>>,
}

/// The words of the packet at `address`, as `read` gives them. Four may not be enough to end it.
pub fn words_at<E>(
    address: u32,
    mut read: impl FnMut(u64) -> Result<[u8; 4], E>,
) -> Result<ArrayVec<u32, 4>, E> {
    let mut words = ArrayVec::new();
    while !words.is_full() && !words.last().is_some_and(|&word| ends_packet(word)) {
        words.push(u32::from_le_bytes(read(address.wrapping_add(4 * words.len() as u32).into())?));
    }
    Ok(words)
}

impl Decoder {
    /// A decoder for `processor`.
    pub fn new(processor: Arc<Processor>) -> Self {
        Self {
            processor,
            bindings: vec![None; Opcode::COUNT],
            costs: Costs::default(),
            recent: Recent::default(),
        }
    }

    fn bind(&mut self, words: &[u32]) -> Result<Arc<Bound>, Trap> {
        let packet = decode_packet(words, self.processor.features()).map_err(Trap::Illegal)?;
        let bindings = packet.members.iter().map(|member| {
            let opcode = member.instruction.opcode;
            let binding =
                self.bindings[opcode.index()].get_or_insert_with(|| semantics::binding(opcode));
            binding.ok_or_else(|| match semantics::is_privileged(opcode) {
                true => Trap::Privileged(opcode),
                false => Trap::Unimplemented(opcode),
            })
        });
        let bindings = bindings.collect::<Result<_, _>>()?;
        Ok(Arc::new(Bound { plan: Plan::new(&packet), packet, bindings, bundle: OnceLock::new() }))
    }
}

impl sim_core::exec::Decoder for Decoder {
    type Cpu = Cpu;
    type Instruction = Fetched;

    fn fetch(&mut self, memory: &mut Memory, address: u64) -> Result<(Fetched, u64), MemoryFault> {
        if !address.is_multiple_of(4) {
            return Err(MemoryFault {
                address,
                access: Access::Execute,
                kind: FaultKind::Misaligned,
            });
        }
        let address = address as u32;
        let words = words_at(address, |address| memory.fetch(address))?;
        let next = address.wrapping_add(4 * words.len() as u32);
        let bound = self.recent.get(&words).cloned().unwrap_or_else(|| {
            let bound = self.bind(&words);
            self.recent.insert(words, bound).clone()
        });
        Ok((Fetched { address, bound }, next.into()))
    }

    fn action(&mut self, Fetched { address, bound }: &Fetched) -> Action {
        match bound.as_deref() {
            Ok(Bound { packet, plan, bindings, .. }) => {
                plan.action(bindings, *address, address.wrapping_add(packet.size), packet.ends_loop)
            }
            Err(&trap) => Action::exception(trap),
        }
    }

    fn combine(&mut self, _: &Fetched, _: &Fetched) -> Option<Action> {
        None
    }

    fn pairs(&self) -> &'static Pairs<Cpu> {
        &semantics::PAIRS
    }

    fn members(&self, fetched: &Fetched) -> u8 {
        fetched.bound.as_ref().map_or(0, |bound| bound.packet.members.len() as u8)
    }

    /// Planning the packet again costs the packets that do not fault nothing.
    fn roll_back(&mut self, cpu: &mut Cpu, memory: &mut Memory, address: u64) {
        if let Ok((Fetched { bound: Ok(bound), .. }, _)) = self.fetch(memory, address) {
            bound.plan.roll_back(cpu, memory);
        }
    }

    fn cost(&mut self, fetched: &Fetched, uops: &mut Vec<Uop>) {
        // One that cannot run never retires, so any micro-op will do.
        let none = Bundle::default();
        let bundle =
            fetched.bound.as_deref().map_or(&none, |Bound { packet, plan, bundle, .. }| {
                bundle.get_or_init(|| self.costs.bundle(&self.processor, packet, plan))
            });
        self.processor.schedule().bundle(bundle, fetched.address.into(), uops);
    }
}
