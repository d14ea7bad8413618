//! Watches for execution to get to a function, with breakpoints that it can give up again.

use std::collections::BTreeSet;

use sim_core::exec::Control;

use crate::machine::Machine;
use crate::machine::entries::Entries;

#[derive(Default)]
pub(super) struct Lookout {
    entries: Entries,
    breakpoints: BTreeSet<u64>,
    /// Those that nobody else had set.
    own: BTreeSet<u64>,
}

impl Lookout {
    /// Looks at a core that has stopped. Says whether it is at a breakpoint of the function.
    pub fn look(&mut self, name: &String, machine: &mut Machine, is_at_breakpoint: bool) -> bool {
        self.entries.search(std::slice::from_ref(name), machine.images());
        let is_entering = self.entries.observe(&mut *machine.target, is_at_breakpoint);
        self.breakpoints.extend(self.entries.take_wanted());
        // Others may have removed theirs.
        let core = machine.target.core();
        for &address in &self.breakpoints {
            if !core.inspect().has_breakpoint(address) {
                core.add_breakpoint(address);
                self.own.insert(address);
            }
        }
        is_entering
    }

    /// Lets the function run at full speed, until the next look.
    pub fn release(&mut self, core: &mut dyn Control) {
        // Another watcher of calls may have come to rely on the place that a resolver returns to.
        let own = std::mem::take(&mut self.own).into_iter();
        own.filter(|&it| self.entries.contains(it)).for_each(|it| core.remove_breakpoint(it));
    }
}
