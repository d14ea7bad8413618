//! Reading and writing.

use std::sync::Arc;
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::fs::{OFlags, SeekFrom};
use rustix::io::Errno;
use sim_core::memory::Permissions;

use super::guest::non_negative;
use super::{Call, Reply, Stop, fail, require};
use crate::linux::Signal;
use crate::linux::fs::{HOST_WAIT, Object, OpenFile};
use crate::linux::signal::SI_USER;
use crate::linux::tasks::{Event, Recipient};

/// Data moves through a buffer of this size, whatever length the guest asks for.
pub const CHUNK: u64 = 65536;

/// Linux's bounds on the bytes of one transfer, and on its buffers.
const MAX_TRANSFER: u64 = 0x7fff_f000;
pub const IOV_MAX: u64 = 1024;

/// How a call names the guest's side of a transfer.
#[derive(Clone, Copy)]
pub enum Buffers {
    One {
        address: u64,
        length: u64,
    },
    /// An array of `struct iovec`.
    Vector {
        address: u64,
        count: u64,
    },
}

/// A buffer in the guest's memory.
#[derive(Clone, Copy)]
struct Span {
    address: u64,
    length: u64,
}

fn total_length(spans: &[Span]) -> u64 {
    spans.iter().map(|span| span.length).fold(0, u64::saturating_add).min(MAX_TRANSFER)
}

impl Call<'_> {
    fn load_spans(&mut self, buffers: Buffers) -> Reply<Vec<Span>> {
        let (vector, count) = match buffers {
            Buffers::One { address, length } => return Ok(vec![Span { address, length }]),
            Buffers::Vector { address, count } => (address, count),
        };
        require(count <= IOV_MAX, Errno::INVAL)?;
        let spans = (0..count).map(|index| {
            let [address, length] = self.load_words(self.words_after(vector, 2 * index))?;
            Ok(Span { address, length: non_negative(self.signed(length) as u64)? })
        });
        spans.collect()
    }

    /// The parts of `spans` that make the chunk after `skip` bytes. It ends at the first bad
    /// address, so that no data is taken from a pipe and then lost.
    fn chunk(
        &self,
        spans: &[Span],
        mut skip: u64,
        allows: fn(Permissions) -> bool,
    ) -> Reply<Vec<Span>> {
        let (mut parts, mut room) = (Vec::new(), CHUNK.min(MAX_TRANSFER - skip));
        for span in spans {
            let skipped = skip.min(span.length);
            skip -= skipped;
            let (address, wanted) = (span.address.wrapping_add(skipped), span.length - skipped);
            let length = self.accessible(address, wanted.min(room), allows);
            room -= length;
            parts.extend((length != 0).then_some(Span { address, length }));
            if length < wanted {
                break;
            }
        }
        require(!parts.is_empty(), Errno::FAULT).and(Ok(parts))
    }

    fn is_blocking(&self, file: &OpenFile) -> bool {
        !file.flags().contains(OFlags::NONBLOCK) && !self.progress.is_impatient
    }

    /// How long a transfer may hold up the whole machine. The standard streams get some time, so that
    /// the order of turns does not depend on how promptly the host serves them.
    fn patience(&self, file: &OpenFile) -> Duration {
        let waits =
            self.is_blocking(file) && file.is_standard_stream() && !self.progress.has_waited;
        if waits { HOST_WAIT } else { Duration::ZERO }
    }

    pub fn read(&mut self, descriptor: u64, buffers: Buffers, offset: Option<u64>) -> Reply {
        let file = self.open_for(descriptor, OpenFile::is_readable)?;
        let spans = &self.load_spans(buffers)?;
        let offset = offset.map(non_negative).transpose()?;
        let mut count = 0;
        while count < total_length(spans) {
            match self.read_chunk(&file, spans, count, offset) {
                Ok(0) => break,
                Ok(more) => count += more,
                Err(Stop::Error(_)) if count != 0 => break,
                Err(stop) => return self.stalled(&file, PollFlags::IN, stop),
            }
            // A second read would take a second count, or depend on the timing of the host.
            if file.is_outside() || matches!(file.object, Object::Event(_)) {
                break;
            }
        }
        Ok(count)
    }

    fn read_chunk(
        &mut self,
        file: &OpenFile,
        spans: &[Span],
        skip: u64,
        offset: Option<u64>,
    ) -> Reply {
        let parts = self.chunk(spans, skip, |permissions| permissions.write)?;
        let bytes = self.read_file(file, total_length(&parts), offset.map(|at| at + skip))?;
        let mut rest = &bytes[..];
        for part in parts {
            let (head, tail) = rest.split_at(rest.len().min(part.length as usize));
            self.memory.write(part.address, head)?;
            rest = tail;
        }
        Ok(bytes.len() as u64)
    }

    /// A blocking write takes all its data, however slow the reader is, as on Linux.
    pub fn write(&mut self, descriptor: u64, buffers: Buffers, offset: Option<u64>) -> Reply {
        let file = self.open_for(descriptor, OpenFile::is_writable)?;
        let spans = &self.load_spans(buffers)?;
        let offset = offset.map(non_negative).transpose()?;
        while self.progress.written < total_length(spans) {
            let written = self.progress.written;
            let chunk = self.chunk(spans, written, |permissions| permissions.read);
            let sent = chunk.and_then(|parts| {
                let parts = parts.iter().map(|it| self.load_bytes(it.address, it.length as usize));
                let bytes = parts.collect::<Reply<Vec<_>>>()?.concat();
                self.write_file(&file, &bytes, offset.map(|at| at + written))
            });
            if let Err(stop) = sent {
                return self.write_stalled(&file, stop);
            }
        }
        Ok(self.progress.written)
    }

    pub fn sendfile(&mut self, to: u64, from: u64, offset_address: u64, length: u64) -> Reply {
        let sink = self.open_for(to, OpenFile::is_writable)?;
        let source = self.open_for(from, OpenFile::is_readable)?;
        let is_stream = source.is_pipe() || matches!(source.object, Object::Socket(_));
        require(!is_stream || offset_address == 0, Errno::SPIPE)?;
        non_negative(self.signed(length) as u64)?;
        let host = source.regular().ok_or(Errno::INVAL)?;
        require(!sink.flags().contains(OFlags::APPEND), Errno::INVAL)?;
        while self.progress.written < length.min(MAX_TRANSFER) {
            let offset = match offset_address {
                0 => rustix::fs::tell(&host.file)?,
                address => non_negative(self.load_u64(address)?)?,
            };
            let before = self.progress.written;
            let wanted = CHUNK.min(length.min(MAX_TRANSFER) - before);
            let bytes = self.read_file(&source, wanted, Some(offset))?;
            if bytes.is_empty() {
                break;
            }
            let sent = self.write_file(&sink, &bytes, None);
            let next = offset + (self.progress.written - before);
            match offset_address {
                0 => rustix::fs::seek(&host.file, SeekFrom::Start(next))?,
                address => self.store(address, self.record().u64(next))?,
            };
            if let Err(stop) = sent {
                return self.write_stalled(&sink, stop);
            }
        }
        Ok(self.progress.written)
    }

    /// Reads once, up to a [`CHUNK`].
    fn read_file(&mut self, file: &OpenFile, length: u64, offset: Option<u64>) -> Reply<Vec<u8>> {
        self.settle_transfer(file, length, offset)?;
        let mut bytes = vec![0; length as usize];
        let count = match &file.object {
            Object::Event(_) if offset.is_some() => return fail(Errno::SPIPE),
            Object::Event(source) => self.read_event(source, &mut bytes)?,
            _ => file.read(&mut bytes, offset, self.patience(file), &mut self.kernel.random)?,
        };
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Writes all of `bytes` or fails, and adds what it wrote to the call's progress.
    fn write_file(&mut self, file: &OpenFile, mut bytes: &[u8], offset: Option<u64>) -> Reply<()> {
        let windows = self.settle_transfer(file, bytes.len() as u64, offset)?;
        self.note_change(file.regular(), windows);
        let length = bytes.len();
        while !bytes.is_empty() {
            let at = offset.map(|offset| offset + (length - bytes.len()) as u64);
            let count = file.write(bytes, at, self.patience(file))?;
            require(count != 0, Errno::NOSPC)?;
            self.progress.written += count as u64;
            bytes = &bytes[count..];
            // A counter takes one value, and the call ends with what it has written.
            require(bytes.is_empty() || !matches!(file.object, Object::Event(_)), Errno::INVAL)?;
        }
        Ok(())
    }

    /// The reply to a transfer that has stopped, which for a file that is not ready is to wait.
    fn stalled(&mut self, file: &Arc<OpenFile>, events: PollFlags, stop: Stop) -> Reply {
        match stop {
            Stop::Error(Errno::AGAIN | Errno::INTR) if self.is_blocking(file) => {
                // No guest can drain a standard stream, so there is no need to let others run.
                if events == PollFlags::OUT && file.is_standard_stream() {
                    return Err(Stop::Stalled);
                }
                // A counter is ready when it has room for one, which may be too little.
                if events == PollFlags::OUT && matches!(file.object, Object::Event(_)) {
                    return self.block_restartably(Event::Any { is_outside: false });
                }
                self.block_restartably(Event::Files(vec![(file.clone(), events)]))
            }
            stop => Err(stop),
        }
    }

    fn write_stalled(&mut self, file: &Arc<OpenFile>, stop: Stop) -> Reply {
        if matches!(stop, Stop::Error(Errno::PIPE)) && !self.progress.is_quiet {
            let info = self.sent_by_caller(Signal::PIPE, SI_USER);
            self.kernel.tasks.send(Recipient::Thread(self.tid), info);
        }
        match self.stalled(file, PollFlags::OUT, stop) {
            Err(Stop::Error(_) | Stop::Restart) if self.progress.written != 0 => {
                Ok(self.progress.written)
            }
            reply => reply,
        }
    }
}
