//! What a debugger sends, mended where the protocol allows more than gdbstub does.

use std::collections::VecDeque;

use crate::Thread;

/// The most bytes in a packet.
pub(crate) const PACKET_SIZE: usize = 1 << 16;

/// A packet has been damaged on its way.
pub(crate) enum Damage {
    /// The debugger's, which must be asked for again.
    Theirs,
    /// Our latest, which must be sent again.
    Ours,
}

#[derive(Default)]
pub(crate) struct Inbox {
    /// The start of a packet.
    held: Vec<u8>,
    ready: VecDeque<u8>,
    /// Acknowledgements have been turned off, so nothing can be sent again.
    is_reliable: bool,
    /// Where the latest request to run has asked the guest to go on from.
    pub resume_address: Option<u64>,
}

fn checksum(body: &[u8]) -> u8 {
    body.iter().copied().fold(0, u8::wrapping_add)
}

fn hex(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Splits `c ADDRESS`, `s ADDRESS` or their forms with a signal, whose address gdbstub ignores.
fn with_address(body: &[u8]) -> Option<(&[u8], u64)> {
    match body {
        [b'c' | b's', address @ ..] => Some((&body[..1], hex(address)?)),
        [b'C' | b'S', _, _, b';', address @ ..] => Some((&body[..3], hex(address)?)),
        _ => None,
    }
}

/// Another packet that means the same, if this one needs it. `thread` is the one that has stopped.
fn mended(body: &[u8], thread: Thread) -> Option<String> {
    let text = str::from_utf8(body).ok()?;
    let action = text.strip_prefix("vCont;");
    match action.unwrap_or(text).as_bytes() {
        // gdbstub ends the session at a step that names no thread, and loses such a signal.
        [b'C' | b'S', _, _] => Some(format!("vCont;{}:{thread:x};c", action.unwrap_or(text))),
        b"s" if action.is_some() => Some(format!("vCont;s:{thread:x};c")),
        // It cannot step, or read the registers of, "all threads".
        [b'H', kind @ (b'c' | b'g'), .., b'-', b'1'] => {
            Some(format!("H{}{thread:x}", *kind as char))
        }
        // It answers a read of any length, though an answer may be short and must fit a packet.
        [b'm', ..] => {
            let (head, length) = text.split_once(',')?;
            let most = PACKET_SIZE as u64 / 2;
            (hex(length.as_bytes())? > most).then(|| format!("{head},{most:x}"))
        }
        _ => None,
    }
}

impl Inbox {
    pub fn pop(&mut self) -> Option<u8> {
        self.ready.pop_front()
    }

    /// What cannot be mended is passed on, for gdbstub to refuse.
    pub fn push(&mut self, byte: u8, thread: Thread) -> Result<(), Damage> {
        self.held.push(byte);
        match &self.held[..] {
            b"-" if !self.is_reliable => {
                self.held.clear();
                return Err(Damage::Ours);
            }
            [b'$', body @ .., b'#', high, low] => {
                let is_intact = hex(&[*high, *low]) == Some(checksum(body).into());
                if !is_intact && !self.is_reliable {
                    self.held.clear();
                    return Err(Damage::Theirs);
                }
                self.is_reliable |= body == b"QStartNoAckMode";
                let (body, address) =
                    with_address(body).map_or((body, None), |it| (it.0, Some(it.1)));
                self.resume_address = address;
                if let Some(body) = mended(body, thread).filter(|_| is_intact) {
                    self.held = format!("${body}#{:02x}", checksum(body.as_bytes())).into();
                }
            }
            [b'$', ..] if self.held.len() <= PACKET_SIZE => return Ok(()),
            _ => {}
        }
        self.ready.extend(self.held.drain(..));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed_on(text: &str) -> String {
        let mut inbox = Inbox::default();
        assert!(text.bytes().all(|byte| inbox.push(byte, Thread::MIN).is_ok()), "{text}");
        std::iter::from_fn(|| inbox.pop()).map(char::from).collect()
    }

    #[test]
    fn only_an_action_that_needs_a_thread_is_given_one() {
        assert_eq!(passed_on("+$vCont;s#b8"), "+$vCont;s:1;c#c1");
        for whole in ["$vCont;c#a8", "$vCont;s:1#23", "$vCont?#49", "$vCont;s:p1.1;c#90\x03"] {
            assert_eq!(passed_on(whole), whole);
        }
    }
}
