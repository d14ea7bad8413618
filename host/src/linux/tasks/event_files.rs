//! Keeps the files of `timerfd` and `signalfd` up to date.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::Tasks;
use crate::linux::Signal;
use crate::linux::fs::{Object, OpenFile, Source};

impl Tasks {
    pub fn add_event_file(&mut self, file: &Arc<OpenFile>) {
        self.event_files.push(Arc::downgrade(file));
    }

    pub(super) fn update_event_files(&mut self) {
        self.event_files.retain(|file| file.strong_count() != 0);
        for file in self.event_files.iter().filter_map(Weak::upgrade) {
            let Object::Event(file) = &file.object else { continue };
            let state = &mut *file.state();
            let count = match &mut state.source {
                Source::Timer(timer) => {
                    let fired = self.time(timer.clock).map_or(0, |now| timer.expire(now));
                    state.count.saturating_add(fired)
                }
                Source::Signals(id, set) => {
                    // That thread may have ended, and left the file to the others.
                    let id = Some(*id).filter(|id| self.threads.contains_key(id)).or(self.running);
                    id.map_or(0, |id| self.pending(id) & *set).count_ones().into()
                }
                Source::Writes { .. } => continue,
            };
            state.set(count);
        }
    }

    /// Whether any `signalfd` is for this signal.
    pub(super) fn is_read_from_file(&self, signal: Signal) -> bool {
        self.event_files.iter().filter_map(Weak::upgrade).any(|file| {
            let Object::Event(file) = &file.object else { return false };
            matches!(file.state().source, Source::Signals(_, set) if set & signal.bit() != 0)
        })
    }

    /// When a timer next makes its file readable.
    pub(super) fn next_timer_file(&self) -> Option<Duration> {
        let times = self.event_files.iter().filter_map(|file| {
            let file = file.upgrade()?;
            let Object::Event(file) = &file.object else { return None };
            let state = file.state();
            let (Source::Timer(timer), 0) = (state.source, state.count) else { return None };
            Some(self.now + timer.due?.saturating_sub(self.time(timer.clock)?))
        });
        times.min()
    }
}
