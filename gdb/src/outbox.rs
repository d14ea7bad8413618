//! What a debugger is sent.

use std::io::{self, Write};

use gdbstub::conn::Connection;

use crate::inbox::Damage;

pub(crate) struct Outbox {
    link: Box<dyn Write>,
    pending: Vec<u8>,
    /// The latest packet.
    sent: Vec<u8>,
    /// gdbstub says that a guest which has not run has trapped. LLDB takes that for a hit of its own
    /// breakpoint on the entry point, and lets the guest run to its end.
    pub hides_trap: bool,
}

impl Outbox {
    pub fn new(link: Box<dyn Write>) -> Self {
        Self { link, pending: Vec::new(), sent: Vec::new(), hides_trap: false }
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
        let pending = std::mem::take(&mut self.pending);
        let is_hidden = self.hides_trap && pending == b"$T05thread:p01.01;#06";
        let bytes: &[u8] = if is_hidden { b"$T00thread:p01.01;#01" } else { &pending };
        if let Some(start) = bytes.iter().position(|&byte| byte == b'$') {
            self.sent = bytes[start..].into();
        }
        self.link.write_all(bytes)?;
        self.link.flush()
    }
}
