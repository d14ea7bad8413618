//! Hexagon packets as lines.

use serde::Serialize;
use sim_hexagon::decode::MAX_WORDS;
use sim_hexagon::disasm::{Entry, Listing};
use sim_hexagon::features::Features;

use super::Line;

/// A line's place in its packet. Each instruction, extender and half of a duplex has a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InPacket {
    /// The address of the packet.
    #[serde(rename = "packet")]
    pub address: u64,
    /// The rule that the packet breaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub illegal: Option<String>,
    /// False for the low half of a duplex, which comes second.
    #[serde(skip)]
    pub(crate) starts_word: bool,
    /// False for the high half.
    #[serde(skip)]
    pub(crate) ends_word: bool,
    /// On the packet's last line, what follows its brace: `:endloop0` or the like, or nothing.
    #[serde(skip)]
    pub closing: Option<&'static str>,
}

pub(super) fn read_packet(bytes: &[u8], address: u64, features: &Features) -> Vec<Line> {
    let words = bytes.as_chunks().0.iter().take(MAX_WORDS).map(|&word| u32::from_le_bytes(word));
    let listing = Listing::new(&words.collect::<Vec<_>>(), address, features);
    if listing.words.is_empty() {
        return vec![Line::unknown(bytes, address, 4)];
    }
    let mut lines = Vec::new();
    for (index, (word, entries)) in listing.words.iter().enumerate() {
        let start = address.wrapping_add(4 * index as u64);
        let parts = entries.len().max(1);
        for part in 0..parts {
            let ends_word = part + 1 == parts;
            let packet = InPacket {
                address,
                illegal: listing.illegal.map(|rule| rule.to_string()),
                starts_word: part == 0,
                ends_word,
                closing: (ends_word && index + 1 == listing.words.len())
                    .then_some(listing.loop_end),
            };
            let unknown = Line::unknown(&word.to_le_bytes(), start, 4);
            let line = Line { size: 4 / parts, packet: Some(packet), ..unknown };
            lines.push(match entries.get(part).filter(|it| it.opcode.is_available(features)) {
                Some(Entry { opcode, text, target }) => Line {
                    opcode: Some(opcode.name()),
                    text: text.clone(),
                    // The start of a loop is in the middle of its text, where no symbol is shown.
                    target: target.filter(|_| opcode.changes_flow()),
                    ..line
                },
                None => line,
            });
        }
    }
    lines
}
