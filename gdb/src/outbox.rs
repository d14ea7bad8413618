//! What a debugger is sent.

use std::io::{self, Write};

use gdbstub::conn::Connection;

use crate::inbox::Damage;

/// Why the guest has stopped. Whenever it is asked that again, gdbstub says that it has trapped.
enum Stop {
    /// It has not run.
    Start,
    Awaited,
    /// With this packet.
    Reported(Vec<u8>),
}

pub(crate) struct Outbox {
    link: Box<dyn Write>,
    pending: Vec<u8>,
    /// The latest packet.
    sent: Vec<u8>,
    stop: Stop,
    pub is_lldb: bool,
}

impl Outbox {
    pub fn new(link: Box<dyn Write>) -> Self {
        Self { link, pending: Vec::new(), sent: Vec::new(), stop: Stop::Start, is_lldb: false }
    }

    /// Notes that the guest runs, so that the next stop is news.
    pub fn await_stop(&mut self) {
        self.stop = Stop::Awaited;
    }

    /// What to send in the place of one of gdbstub's packets.
    fn corrected(&mut self, packet: Vec<u8>) -> Vec<u8> {
        match &self.stop {
            _ if !packet.starts_with(b"$T") => packet,
            // LLDB would take a trap for a hit of its own breakpoint on the entry point, and let
            // the guest run to its end.
            Stop::Start if self.is_lldb => b"$T00thread:p01.01;#01".into(),
            Stop::Start => packet,
            Stop::Awaited => {
                self.stop = Stop::Reported(packet.clone());
                packet
            }
            Stop::Reported(stop) => stop.clone(),
        }
    }

    /// Has a damaged packet sent again.
    pub fn repair(&mut self, damage: Damage) -> io::Result<()> {
        match damage {
            Damage::Theirs => self.send(b"-"),
            Damage::Ours => self.send(&self.sent.clone()),
        }
    }

    /// Sends something of our own, after whatever gdbstub has left.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending.extend(bytes);
        self.flush()
    }
}

impl Connection for Outbox {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.pending.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.pending);
        if let Some(start) = bytes.iter().position(|&byte| byte == b'$') {
            self.sent = self.corrected(bytes.split_off(start));
            bytes.extend(&self.sent);
        }
        self.link.write_all(&bytes)?;
        self.link.flush()
    }
}
