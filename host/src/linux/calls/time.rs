//! Clocks and sleeps, all on simulated time.

use std::time::Duration;

use rustix::io::Errno;

use super::guest::sign_extend;
use super::{Call, Reply, Stop, fail, require};
use crate::linux::abi::Record;
use crate::linux::fs::Timestamp;
use crate::linux::tasks::{Clock, Event, Wait};
use crate::linux::{EPOCH, Id};

/// The unit of `times`, in ticks a second.
pub const CLOCK_TICKS: u64 = 100;

/// A wait that would end later than this never ends. It keeps every deadline countable in cycles.
const END_OF_TIME: Duration = Duration::from_secs(30 * 365 * 24 * 3600);

pub const TIMER_ABSTIME: u64 = 1;

const RUSAGE_CHILDREN: i32 = -1;
const RUSAGE_SELF: i32 = 0;
const RUSAGE_THREAD: i32 = 1;

/// The bit of a negative clock id that tells a thread's from a process's.
const CPUCLOCK_PERTHREAD: i32 = 4;

pub fn ticks(time: Duration) -> u64 {
    (time.as_micros() * u128::from(CLOCK_TICKS) / 1_000_000) as u64
}

pub fn timeval(time: Duration) -> [u64; 2] {
    [time.as_secs(), time.subsec_micros().into()]
}

pub fn if_reachable(deadline: Duration) -> Option<Duration> {
    (deadline < END_OF_TIME).then_some(deadline)
}

impl Call<'_> {
    pub fn clock(&self, id: u64) -> Reply<Clock> {
        let id = id as i32;
        let owner = |own| Some(!(id >> 3) as Id).filter(|&it| it != 0).unwrap_or(own);
        let clock = match id {
            // REALTIME, with its COARSE and ALARM forms, and TAI.
            0 | 5 | 8 | 11 => Clock::Real,
            // MONOTONIC, with its RAW and COARSE forms, and BOOTTIME with its ALARM form.
            1 | 4 | 6 | 7 | 9 => Clock::Monotonic,
            2 => Clock::Process(self.pid),
            3 => Clock::Thread(self.tid),
            ..0 if id & CPUCLOCK_PERTHREAD != 0 => Clock::Thread(owner(self.tid)),
            ..0 => Clock::Process(owner(self.pid)),
            _ => return fail(Errno::INVAL),
        };
        require(self.kernel.tasks.time(clock).is_some(), Errno::INVAL).and(Ok(clock))
    }

    /// A clock that can time a wait, as the RAW and COARSE ones cannot.
    pub fn timer_clock(&self, id: u64) -> Reply<Clock> {
        require(!matches!(id as i32, 4..=6), Errno::OPNOTSUPP)?;
        self.clock(id)
    }

    pub fn time(&self, clock: Clock) -> Duration {
        self.kernel.tasks.time(clock).unwrap_or_default()
    }

    pub fn time_of_day(&self) -> Timestamp {
        self.time(Clock::Real).into()
    }

    pub fn timespec(&self, time: Duration) -> Record {
        self.record().fields([time.as_secs(), time.subsec_nanos().into()], self.time_size)
    }

    /// The seconds and nanoseconds of the `struct timespec` at `index` in an array. Nanoseconds
    /// are a `long` even beside 64-bit seconds, and what pads them is not read.
    pub fn load_time(&mut self, array: u64, index: usize) -> Reply<[i64; 2]> {
        let address = array.wrapping_add((2 * index * self.time_size) as u64);
        let [seconds, nanoseconds] = self.load_fields(address, self.time_size)?;
        Ok([sign_extend(seconds, self.time_size), self.signed(nanoseconds)])
    }

    pub fn load_timespec(&mut self, address: u64) -> Reply<Duration> {
        let [seconds, nanoseconds] = self.load_time(address, 0)?;
        require(seconds >= 0 && (0..1_000_000_000).contains(&nanoseconds), Errno::INVAL)?;
        Ok(Duration::new(seconds as u64, nanoseconds as u32))
    }

    /// When the relative timeout at `address` ends. A null pointer means never.
    pub fn deadline_after(&mut self, address: u64) -> Reply<Option<Duration>> {
        let timeout = (address != 0).then(|| self.load_timespec(address)).transpose()?;
        Ok(timeout.and_then(|timeout| if_reachable(self.progress.started.saturating_add(timeout))))
    }

    /// When the absolute time at `address` comes. A null pointer means never.
    pub fn deadline_at(&mut self, address: u64, clock: Clock) -> Reply<Option<Duration>> {
        let time = (address != 0).then(|| self.load_timespec(address)).transpose()?;
        let start = if clock == Clock::Real { EPOCH } else { Duration::ZERO };
        Ok(time.and_then(|time| if_reachable(time.saturating_sub(start))))
    }

    pub fn has_passed(&self, deadline: Option<Duration>) -> bool {
        deadline.is_some_and(|deadline| deadline <= self.now)
    }

    /// Returns once a deadline has passed.
    pub fn sleep_until(&mut self, deadline: Option<Duration>) -> Reply {
        if self.has_passed(deadline) {
            Ok(0)
        } else {
            self.block(Wait { event: Event::None, deadline })
        }
    }

    pub fn nanosleep(&mut self, duration: u64, left: u64) -> Reply {
        require(duration != 0, Errno::FAULT)?;
        let deadline = self.deadline_after(duration)?;
        let reply = self.sleep_until(deadline);
        if let Err(Stop::Error(Errno::INTR)) = reply {
            let rest =
                self.load_timespec(duration)?.saturating_sub(self.now - self.progress.started);
            self.store_if_wanted(left, self.timespec(rest))?;
        }
        reply
    }

    pub fn clock_nanosleep(&mut self, clock: u64, flags: u64, time: u64, left: u64) -> Reply {
        let clock = self.timer_clock(clock)?;
        require(matches!(clock, Clock::Real | Clock::Monotonic), Errno::INVAL)?;
        if flags & TIMER_ABSTIME == 0 || time == 0 {
            return self.nanosleep(time, left);
        }
        let deadline = self.deadline_at(time, clock)?;
        self.sleep_until(deadline)
    }

    pub fn clock_gettime(&mut self, clock: u64, address: u64) -> Reply {
        self.store(address, self.timespec(self.time(self.clock(clock)?)))
    }

    pub fn clock_getres(&mut self, clock: u64, address: u64) -> Reply {
        self.clock(clock)?;
        self.store_if_wanted(address, self.timespec(Duration::from_nanos(1)))
    }

    pub fn gettimeofday(&mut self, time: u64, zone: u64) -> Reply {
        self.store_if_wanted(time, self.record().words(timeval(self.time(Clock::Real))))?;
        self.store_if_wanted(zone, self.record().u32(0).u32(0))
    }

    /// System calls take no simulated time, so all of it is the user's.
    pub fn times(&mut self, address: u64) -> Reply {
        let group = self.group();
        let times = [ticks(group.cpu_time), 0, ticks(group.children_time), 0];
        self.store_if_wanted(address, self.record().words(times))?;
        Ok(ticks(self.now))
    }

    pub fn getrusage(&mut self, who: u64, address: u64) -> Reply {
        let (time, peak_resident) = match who as i32 {
            RUSAGE_SELF => (self.group().cpu_time, self.process.peak_resident),
            RUSAGE_THREAD => (self.thread().cpu_time, self.process.peak_resident),
            RUSAGE_CHILDREN => (self.group().children_time, 0),
            _ => return fail(Errno::INVAL),
        };
        self.store(address, self.usage(time, peak_resident))
    }

    /// A `struct rusage`.
    pub fn usage(&self, time: Duration, peak_resident: u64) -> Record {
        let record = self.record().words(timeval(time)).words(timeval(Duration::ZERO));
        record.words([peak_resident / 1024]).words([0; 13])
    }
}
