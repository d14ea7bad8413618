//! Waiting for descriptors.

use std::time::Duration;

use rustix::event::PollFlags;
use rustix::io::Errno;

use super::{Call, Reply, Stop, require};
use crate::linux::signal::SignalSet;
use crate::linux::tasks::{Event, Wait, Watch};

/// The size of `struct pollfd`, and the place of `revents` in it.
const POLLFD_SIZE: usize = 8;
const REVENTS_OFFSET: usize = 6;

/// What each of `select`'s three sets asks for, and what else counts as an answer.
const SELECTED: [(PollFlags, PollFlags); 3] = [
    (PollFlags::IN, PollFlags::HUP.union(PollFlags::ERR)),
    (PollFlags::OUT, PollFlags::ERR),
    (PollFlags::PRI, PollFlags::empty()),
];

impl Call<'_> {
    pub fn ppoll(
        &mut self,
        address: u64,
        count: u64,
        timeout: u64,
        [mask, size]: [u64; 2],
    ) -> Reply {
        let mask = self.load_optional_mask(mask, size)?;
        let count = count as u32;
        require(u64::from(count) <= self.descriptor_limit(), Errno::INVAL)?;
        let mut entries = self.load_bytes(address, count as usize * POLLFD_SIZE)?;
        let (mut watches, mut ready) = (Vec::new(), 0);
        for entry in entries.as_chunks_mut::<POLLFD_SIZE>().0 {
            let fields = u64::from_le_bytes(*entry);
            let events = PollFlags::from_bits_truncate((fields >> 32) as u16);
            let answer = match self.file(fields) {
                _ if (fields as i32) < 0 => PollFlags::empty(),
                Ok(file) => {
                    watches.push((file.clone(), events));
                    file.readiness(events)
                }
                Err(_) => PollFlags::NVAL,
            };
            ready += u64::from(!answer.is_empty());
            entry[REVENTS_OFFSET..].copy_from_slice(&answer.bits().to_le_bytes());
        }
        self.await_any(&watches, ready, timeout, mask)?;
        self.memory.write(address, &entries)?;
        Ok(ready)
    }

    pub fn pselect6(&mut self, count: u64, sets: [u64; 3], timeout: u64, signals: u64) -> Reply {
        require(count as i32 >= 0, Errno::INVAL)?;
        let count = u64::from(count as u32).min(self.descriptor_limit()) as usize;
        let size = count.div_ceil(8).next_multiple_of(self.port().word_size);
        let (mut watches, mut answers, mut ready) = (Vec::new(), Vec::new(), 0);
        for (address, (events, also)) in sets.into_iter().zip(SELECTED).filter(|(at, _)| *at != 0) {
            let asked = self.load_bytes(address, size)?;
            let mut answer = vec![0; size];
            for number in (0..count).filter(|number| asked[number / 8] >> (number % 8) & 1 != 0) {
                let file = self.file(number as u64)?;
                let readiness = file.readiness(events);
                let is_ready = readiness.intersects(events | also);
                answer[number / 8] |= u8::from(is_ready) << (number % 8);
                ready += u64::from(is_ready);
                // A hang-up that this set does not count would end every wait at once.
                if !readiness.intersects(PollFlags::HUP | PollFlags::ERR) {
                    watches.push((file, events));
                }
            }
            answers.push((address, answer));
        }
        let [mask, size] = if signals == 0 { [0; 2] } else { self.load_words(signals)? };
        let mask = self.load_optional_mask(mask, size)?;
        self.await_any(&watches, ready, timeout, mask)?;
        for (address, answer) in answers {
            self.memory.write(address, &answer)?;
        }
        Ok(ready)
    }

    /// Returns if something is ready or the time is up, and then stores the time that is left.
    fn await_any(
        &mut self,
        watches: &[Watch],
        ready: u64,
        timeout: u64,
        mask: Option<SignalSet>,
    ) -> Reply<()> {
        let deadline = self.deadline_after(timeout)?;
        let reply = if ready == 0 { self.wait_for(watches, deadline, mask) } else { Ok(()) };
        if let Some(deadline) = deadline.filter(|_| !matches!(reply, Err(Stop::Blocked(_)))) {
            // The kernel too lets this fail, for the sake of timeouts in read-only memory.
            self.store(timeout, self.timespec(deadline.saturating_sub(self.now))).ok();
        }
        reply
    }

    /// Blocks, with another signal mask if one is given, unless the deadline has passed.
    pub fn wait_for(
        &mut self,
        watches: &[Watch],
        deadline: Option<Duration>,
        mask: Option<SignalSet>,
    ) -> Reply<()> {
        if let Some(mask) = mask {
            self.mask_while_waiting(mask);
        }
        if self.has_passed(deadline) && self.interruption().is_none() {
            return Ok(());
        }
        self.block(Wait { event: Event::Files(watches.to_vec()), deadline })
    }
}
