//! Memory as a debugger sees it: without permissions, and with a board's devices.

use sim_core::memory::PAGE_SIZE;
use sim_hexagon::decode::ends_packet;

use crate::machine::Machine;

impl Machine {
    /// Reads up to the first byte that is not there, and says how much that was.
    pub(super) fn peek(&mut self, address: u64, bytes: &mut [u8]) -> usize {
        let target = &mut self.target;
        let mut done = 0;
        while done < bytes.len() {
            let at = address.wrapping_add(done as u64);
            let rest = &mut bytes[done..];
            let page = rest.len().min((PAGE_SIZE - at % PAGE_SIZE) as usize);
            let word = rest.len().min(4 - at as usize % 4);
            // Memory may end, or a device begin, in the middle of a page.
            let mut sizes = [page, word].into_iter();
            let read =
                sizes.find(|&size| target.core().memory().peek(at, &mut rest[..size]).is_ok());
            let Some(size) = read.or_else(|| {
                target.board()?.peek_device(at.try_into().ok()?, &mut rest[..word]).then_some(word)
            }) else {
                break;
            };
            done += size;
        }
        done
    }

    pub(super) fn poke(&mut self, address: u64, bytes: &[u8]) -> bool {
        self.target.core().memory().poke(address, bytes).is_ok()
            || (self.target.board().zip(address.try_into().ok()))
                .is_some_and(|(board, at)| board.poke_device(at, bytes))
    }

    /// The PC is never inside a Hexagon packet, so a breakpoint there would never be reached.
    pub(super) fn start_of_packet(&mut self, address: u64) -> u64 {
        let most = self.target.packet_words();
        let memory = self.target.core().memory();
        let earlier = (1..most).map(|words| address.wrapping_sub(4 * words));
        let inside = earlier.take_while(|&at| {
            let mut word = [0; 4];
            memory.peek(at, &mut word).is_ok() && !ends_packet(u32::from_le_bytes(word))
        });
        inside.last().unwrap_or(address)
    }
}
