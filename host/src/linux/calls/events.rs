//! `eventfd`, `timerfd` and `signalfd`.

use rustix::io::Errno;

use super::time::TIMER_ABSTIME;
use super::{Call, Reply, fail, require, require_flags};
use crate::linux::abi::Record;
use crate::linux::fs::{EventFile, Object, OpenFile, Source};
use crate::linux::signal::{Detail, Info, SIGINFO_SIZE, SignalSet};
use crate::linux::tasks::{Clock, Timer};

const EFD_SEMAPHORE: u64 = 1;
/// It has no effect, since the time of day is never set.
const TFD_TIMER_CANCEL_ON_SET: u64 = 2;

fn event_file(file: &OpenFile) -> Reply<&EventFile> {
    match &file.object {
        Object::Event(file) => Ok(file),
        _ => fail(Errno::INVAL),
    }
}

fn timer_of(file: &OpenFile) -> Reply<Timer> {
    match event_file(file)?.state().source {
        Source::Timer(timer) => Ok(timer),
        _ => fail(Errno::INVAL),
    }
}

impl Call<'_> {
    pub fn eventfd2(&mut self, count: u64, flags: u64) -> Reply {
        let source = Source::Writes { is_semaphore: flags & EFD_SEMAPHORE != 0 };
        let file = EventFile::new(source, (count as u32).into());
        self.install(Object::Event(file), self.descriptor_flags(flags & !EFD_SEMAPHORE)?)
    }

    fn install_watched(&mut self, source: Source, flags: u64) -> Reply {
        let number =
            self.install(Object::Event(EventFile::new(source, 0)), self.descriptor_flags(flags)?)?;
        let file = self.file(number)?;
        self.kernel.tasks.add_event_file(&file);
        Ok(number)
    }

    pub fn timerfd_create(&mut self, clock: u64, flags: u64) -> Reply {
        let clock = self.timer_clock(clock).or(Err(Errno::INVAL))?;
        require(matches!(clock, Clock::Real | Clock::Monotonic), Errno::INVAL)?;
        self.install_watched(Source::Timer(Timer::new(clock, None, 0)), flags)
    }

    pub fn timerfd_settime(&mut self, descriptor: u64, flags: u64, new: u64, old: u64) -> Reply {
        require_flags(flags, TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)?;
        let file = self.file(descriptor)?;
        let timer = self.reset_timer(timer_of(&file)?, flags, new, old)?;
        let mut state = event_file(&file)?.state();
        state.source = Source::Timer(timer);
        state.set(0);
        Ok(0)
    }

    pub fn timerfd_gettime(&mut self, descriptor: u64, address: u64) -> Reply {
        self.store(address, self.itimerspec(timer_of(&*self.file(descriptor)?)?))
    }

    pub fn signalfd4(&mut self, descriptor: u64, set: u64, set_size: u64, flags: u64) -> Reply {
        self.descriptor_flags(flags)?;
        let source = Source::Signals(self.tid, self.load_mask(set, set_size)?);
        if descriptor as i32 == -1 {
            return self.install_watched(source, flags);
        }
        let file = self.file(descriptor)?;
        let mut state = event_file(&file)?.state();
        require(matches!(state.source, Source::Signals(..)), Errno::INVAL)?;
        state.source = source;
        Ok((descriptor as u32).into())
    }

    /// `EAGAIN` if there is nothing yet.
    pub fn read_event(&mut self, file: &EventFile, buffer: &mut [u8]) -> Reply<usize> {
        let mut state = file.state();
        let count = match state.source {
            Source::Signals(_, set) => {
                state.source = Source::Signals(self.tid, set);
                return self.read_signals(set, buffer);
            }
            Source::Writes { is_semaphore: true } => state.count.min(1),
            _ => state.count,
        };
        let buffer = buffer.first_chunk_mut().ok_or(Errno::INVAL)?;
        require(count != 0, Errno::AGAIN)?;
        let left = state.count - count;
        state.set(left);
        *buffer = count.to_le_bytes();
        Ok(buffer.len())
    }

    fn read_signals(&mut self, set: SignalSet, buffer: &mut [u8]) -> Reply<usize> {
        require(buffer.len() >= SIGINFO_SIZE, Errno::INVAL)?;
        let mut length = 0;
        for entry in buffer.as_chunks_mut::<SIGINFO_SIZE>().0 {
            let Some(info) = self.kernel.tasks.take_signal(self.tid, set) else { break };
            entry.copy_from_slice(self.signalfd_siginfo(info).as_bytes());
            length += SIGINFO_SIZE;
        }
        require(length != 0, Errno::AGAIN).and(Ok(length))
    }

    fn signalfd_siginfo(&self, info: Info) -> Record {
        let user = rustix::process::getuid().as_raw();
        let (sender, timer, status, value) = match info.detail {
            Detail::Sender(id) => ([id, user], [0; 2], 0, 0),
            Detail::Child { id, status, .. } => ([id, user], [0; 2], status, 0),
            Detail::Timer { id, overruns, value } => ([0; 2], [id, overruns], 0, value),
            Detail::Given(bytes) => {
                // The union starts with the sender's ids, and then has the value.
                let word_size = self.port().word_size;
                let (ids, rest) = bytes[12_usize.next_multiple_of(word_size)..].split_at(8);
                let value =
                    rest[..word_size].iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
                ([0, 1].map(|index| u32::from_le_bytes(ids.as_chunks().0[index])), [0; 2], 0, value)
            }
            Detail::None | Detail::Address(_) => ([0; 2], [0; 2], 0, 0),
        };
        let record = self.record().u32(info.signal.number().into()).u32(0).u32(info.code as u32);
        let record = record.u32(sender[0]).u32(sender[1]).u32(0).u32(timer[0]).u32(0).u32(timer[1]);
        record.u32(0).u32(status).u32(value as u32).u64(value).align(SIGINFO_SIZE)
    }
}
