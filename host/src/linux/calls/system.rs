//! The machine: its name, its memory, its one CPU and its randomness.

use rustix::io::Errno;
use sim_core::memory::PAGE_SIZE;

use super::io::CHUNK;
use super::{Call, Reply, require, require_flags};

/// The size of each field of `struct utsname`.
const NAME_SIZE: usize = 65;

/// The most that one `getrandom` gives.
const MAX_RANDOM: u64 = (32 << 20) - 1;
const GRND_NONBLOCK: u64 = 1;
const GRND_RANDOM: u64 = 2;
const GRND_INSECURE: u64 = 4;

const MEMBARRIER_CMD_QUERY: u32 = 0;
/// From `GLOBAL` to `REGISTER_PRIVATE_EXPEDITED_SYNC_CORE`.
const MEMBARRIER_COMMANDS: u32 = 0x7f;
/// `PRIVATE_EXPEDITED` and its `SYNC_CORE` form. The next command after each registers for it.
const MEMBARRIER_PRIVATE: u32 = 0x28;

impl Call<'_> {
    pub fn uname(&mut self, address: u64) -> Reply {
        let names = ["Linux", "sim", "6.1.0", "#1", self.port().machine, "(none)"];
        let record =
            names.iter().fold(self.record(), |it, name| it.bytes(name.as_bytes()).align(NAME_SIZE));
        self.store(address, record)
    }

    /// The machine's memory and how much of it is free, in bytes. It has what the guest may use.
    pub fn memory_sizes(&self) -> [u64; 2] {
        [self.memory.limit(), self.memory.limit().saturating_sub(self.memory.resident())]
    }

    pub fn sysinfo(&mut self, address: u64) -> Reply {
        let (loads, shared_buffers_and_swap, high_memory) = ([0; 3], [0; 4], [0; 2]);
        let (processes, port) = (self.kernel.tasks.threads.len() as u16, self.port());
        // Memory is counted in pages where its bytes would overflow a word.
        let unit = if self.memory.limit() > port.largest_word() { PAGE_SIZE } else { 1 };
        let sizes = self.memory_sizes().map(|size| (size / unit).min(port.largest_word()));
        let record = self.record().words([self.now.as_secs()]).words(loads);
        let record = record.words(sizes).words(shared_buffers_and_swap);
        let record = record.u16(processes).words(high_memory).u32(unit as u32);
        self.store(address, record.bytes(&[0; 8][..16 - 2 * port.word_size]).align(port.word_size))
    }

    pub fn getrandom(&mut self, address: u64, wanted: u64, flags: u64) -> Reply {
        require_flags(flags, GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE)?;
        require(flags & GRND_RANDOM == 0 || flags & GRND_INSECURE == 0, Errno::INVAL)?;
        let length = self.accessible(address, wanted.min(MAX_RANDOM), |it| it.write);
        require(length != 0 || wanted == 0, Errno::FAULT)?;
        for start in (0..length).step_by(CHUNK as usize) {
            let mut bytes = vec![0; CHUNK.min(length - start) as usize];
            self.kernel.random.fill(&mut bytes);
            self.memory.write(address.wrapping_add(start), &bytes)?;
        }
        Ok(length)
    }

    pub fn getcpu(&mut self, cpu: u64, node: u64) -> Reply {
        self.store_if_wanted(cpu, self.record().u32(0))?;
        self.store_if_wanted(node, self.record().u32(0))
    }

    /// With one core, every thread already sees all accesses in order.
    pub fn membarrier(&mut self, command: u64, flags: u64) -> Reply {
        require_flags(flags, 0)?;
        let command = command as u32;
        if command == MEMBARRIER_CMD_QUERY {
            return Ok(MEMBARRIER_COMMANDS.into());
        }
        require(command.is_power_of_two() && command & MEMBARRIER_COMMANDS != 0, Errno::INVAL)?;
        let is_registered = self.space.barrier_commands & command << 1 != 0;
        require(is_registered || command & MEMBARRIER_PRIVATE == 0, Errno::PERM)?;
        self.space.barrier_commands |= command;
        Ok(0)
    }
}
