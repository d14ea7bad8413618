//! Interval timers and POSIX timers.

use std::time::Duration;

use rustix::io::Errno;

use super::time::{TIMER_ABSTIME, if_reachable, timeval};
use super::{Call, Reply, fail, require};
use crate::linux::abi::Record;
use crate::linux::tasks::{Clock, Recipient, Timer, TimerId};
use crate::linux::{EPOCH, Id, Signal};

/// The most timers, in all processes together.
const MAX_TIMERS: usize = 1024;

const ITIMER_REAL: u32 = 0;
const ITIMER_VIRTUAL: u32 = 1;
const ITIMER_PROF: u32 = 2;

const SIGEV_SIGNAL: u32 = 0;
const SIGEV_NONE: u32 = 1;
const SIGEV_THREAD_ID: u32 = 4;

impl Call<'_> {
    /// Its interval, and the time until it next fires.
    fn setting(&self, timer: Timer) -> [Duration; 2] {
        [timer.interval, timer.due.unwrap_or_default().saturating_sub(self.time(timer.clock))]
    }

    /// A timer with another setting. A `value` of zero disarms it.
    fn rearmed(&self, timer: Timer, [interval, value]: [Duration; 2], is_absolute: bool) -> Timer {
        let due = if is_absolute { value } else { self.time(timer.clock).saturating_add(value) };
        let start = if timer.clock == Clock::Real { EPOCH } else { Duration::ZERO };
        let is_armed = !value.is_zero() && if_reachable(due.saturating_sub(start)).is_some();
        let interval = if_reachable(interval).filter(|_| is_armed).unwrap_or_default();
        Timer { due: is_armed.then_some(due), interval, overruns: 0, ..timer }
    }

    fn interval_timer(&self, which: u64) -> Reply<((Id, TimerId), Timer)> {
        // System calls take no time, so the two clocks of a process are one.
        let (clock, signal) = match which as u32 {
            ITIMER_REAL => (Clock::Monotonic, Signal::ALRM),
            ITIMER_VIRTUAL => (Clock::Process(self.pid), Signal::VTALRM),
            ITIMER_PROF => (Clock::Process(self.pid), Signal::PROF),
            _ => return fail(Errno::INVAL),
        };
        let key = (self.pid, TimerId::Interval(which as u32));
        let unset = Timer::new(clock, Some((Recipient::Process(self.pid), signal)), 0);
        Ok((key, self.kernel.tasks.timers.get(&key).copied().unwrap_or(unset)))
    }

    fn itimerval(&self, timer: Timer) -> Record {
        // Rounding up keeps a timer that is nearly due from looking disarmed.
        let times = self.setting(timer).map(|time| timeval(time + Duration::from_nanos(999)));
        self.record().words(times.into_iter().flatten())
    }

    pub fn getitimer(&mut self, which: u64, address: u64) -> Reply {
        self.store(address, self.itimerval(self.interval_timer(which)?.1))
    }

    pub fn setitimer(&mut self, which: u64, new: u64, old: u64) -> Reply {
        let (key, timer) = self.interval_timer(which)?;
        let [a, b, c, d] = if new == 0 { [0; 4] } else { self.load_words(new)? };
        let [interval, value] = [(a, b), (c, d)].map(|(seconds, microseconds)| {
            require(self.signed(seconds) >= 0 && microseconds < 1_000_000, Errno::INVAL)?;
            Reply::Ok(Duration::from_secs(seconds) + Duration::from_micros(microseconds))
        });
        let rearmed = self.rearmed(timer, [interval?, value?], false);
        self.kernel.tasks.timers.insert(key, rearmed);
        self.store_if_wanted(old, self.itimerval(timer))
    }

    pub fn timer_create(&mut self, clock: u64, event: u64, address: u64) -> Reply {
        let (clock, timers) = (self.timer_clock(clock)?, &self.kernel.tasks.timers);
        require(timers.len() < MAX_TIMERS, Errno::AGAIN)?;
        let id = (0..)
            .take_while(|&id| timers.contains_key(&(self.pid, TimerId::Posix(id))))
            .count() as u32;
        let timer = match event {
            0 => Timer::new(clock, Some((Recipient::Process(self.pid), Signal::ALRM)), id.into()),
            _ => Timer::new(clock, self.load_notice(event)?, self.load_words::<1>(event)?[0]),
        };
        self.store(address, self.record().u32(id))?;
        self.kernel.tasks.timers.insert((self.pid, TimerId::Posix(id)), timer);
        Ok(0)
    }

    /// Who gets which signal, according to a `struct sigevent`.
    fn load_notice(&mut self, event: u64) -> Reply<Option<(Recipient, Signal)>> {
        let [number, how, thread] =
            self.load_fields(self.words_after(event, 1), 4)?.map(|it| it as u32);
        let recipient = match how {
            SIGEV_NONE => return Ok(None),
            SIGEV_SIGNAL => Recipient::Process(self.pid),
            SIGEV_THREAD_ID if self.group().threads.contains(&thread) => Recipient::Thread(thread),
            _ => return fail(Errno::INVAL),
        };
        Ok(Some((recipient, Signal::new(number as i32).ok_or(Errno::INVAL)?)))
    }

    fn posix_timer(&self, id: u64) -> Reply<((Id, TimerId), Timer)> {
        let key = (self.pid, TimerId::Posix(id as u32));
        Ok((key, *self.kernel.tasks.timers.get(&key).ok_or(Errno::INVAL)?))
    }

    pub fn itimerspec(&self, timer: Timer) -> Record {
        let [interval, left] = self.setting(timer);
        self.timespec(interval).bytes(self.timespec(left).as_bytes())
    }

    /// A timer with the `struct itimerspec` at `new`. What it had before is stored at `old`.
    pub fn reset_timer(&mut self, timer: Timer, flags: u64, new: u64, old: u64) -> Reply<Timer> {
        let second = new.wrapping_add(2 * self.time_size as u64);
        let setting = [self.load_timespec(new)?, self.load_timespec(second)?];
        self.store_if_wanted(old, self.itimerspec(timer))?;
        Ok(self.rearmed(timer, setting, flags & TIMER_ABSTIME != 0))
    }

    pub fn timer_settime(&mut self, id: u64, flags: u64, new: u64, old: u64) -> Reply {
        let (key, timer) = self.posix_timer(id)?;
        let timer = self.reset_timer(timer, flags, new, old)?;
        self.kernel.tasks.timers.insert(key, timer);
        Ok(0)
    }

    pub fn timer_gettime(&mut self, id: u64, address: u64) -> Reply {
        self.store(address, self.itimerspec(self.posix_timer(id)?.1))
    }

    pub fn timer_getoverrun(&self, id: u64) -> Reply {
        Ok(self.posix_timer(id)?.1.overruns.into())
    }

    pub fn timer_delete(&mut self, id: u64) -> Reply {
        let (key, _) = self.posix_timer(id)?;
        self.kernel.tasks.timers.remove(&key);
        self.kernel.tasks.discard_from_timer(self.pid, id as u32);
        Ok(0)
    }
}
