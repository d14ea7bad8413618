//! Ctrl-C and `SIGTERM`. The first ends a run, so that its reports are written. At any other time
//! they end the process as usual, which leaves nothing behind because drafts have no names.

use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// `timeout` signals its child and then the whole group, and means it only once.
const ECHO: Duration = Duration::from_secs(1);

struct State {
    is_watched: bool,
    is_running: bool,
}

/// No signal is acted on while this is locked.
static STATE: Mutex<State> = Mutex::new(State { is_watched: false, is_running: false });
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn lock() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// The state, with a thread that watches for signals. A handler would not do: it has no clock.
fn watched() -> io::Result<MutexGuard<'static, State>> {
    let mut state = lock();
    if !state.is_watched {
        let signals = Signals::new([SIGINT, SIGTERM])?;
        thread::Builder::new().name("signals".into()).spawn(|| watch(signals))?;
        state.is_watched = true;
    }
    Ok(state)
}

fn watch(mut signals: Signals) {
    let mut first: Option<Instant> = None;
    for signal in signals.forever() {
        let state = lock();
        if state.is_running && first.is_none() {
            first = Some(Instant::now());
            IS_INTERRUPTED.store(true, Ordering::Relaxed);
        } else if first.is_none_or(|first| first.elapsed() > ECHO) {
            emulate_default_handler(signal).expect("both signals have a default");
        }
    }
}

/// While there is one, the first signal only asks the run to stop.
pub struct Run(());

impl Run {
    pub fn begin() -> io::Result<Self> {
        watched()?.is_running = true;
        Ok(Self(()))
    }

    /// Breaks once a signal has come.
    pub fn go_on(&self) -> ControlFlow<()> {
        match IS_INTERRUPTED.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        lock().is_running = false;
    }
}

/// Makes signals wait until the work is done.
pub fn deferred<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let _state = watched()?;
    work()
}

/// Makes a write beyond `ulimit -f` an error like any other. It would kill the process.
pub fn survive_size_limit() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}
