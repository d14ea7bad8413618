//! One instruction of a listing.

use std::fmt::Write;

use serde::Serialize;
use sim_amdgpu::Target;

use super::InPacket;
use super::reader::LONGEST;

/// One instruction, or bytes that are none. Serialised, it is a line of `sim disasm --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// Its address.
    pub address: u64,
    /// Its size in bytes.
    pub size: usize,
    /// LLVM's name of the opcode, if the bytes decode.
    pub opcode: Option<&'static str>,
    /// LLVM's syntax with its usual aliases, without comments or symbol names.
    pub text: String,
    /// Its place in a Hexagon packet.
    #[serde(flatten)]
    pub packet: Option<InPacket>,
    /// The bytes, as a little-endian number. Half of a duplex has the whole word. A GPU instruction
    /// may have more than these eight, which [`Self::bytes`] gives.
    #[serde(skip)]
    pub(crate) encoding: u64,
    /// The address that a PC-relative operand stands for.
    #[serde(skip)]
    pub target: Option<u64>,
    /// The GPU and the wave size that it was decoded for, if it is GPU code.
    #[serde(skip)]
    pub(crate) gpu: Option<Target>,
    /// Whether it is in a run of zeros in a GPU's code object, which `llvm-objdump` leaves out.
    #[serde(skip)]
    pub(crate) is_padding: bool,
    /// Why a GPU may not do what the text says, if a field has a reserved value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reserved: Option<&'static str>,
    #[serde(skip)]
    pub(super) bytes: [u8; LONGEST],
    /// The size of the numbers that the bytes are shown as.
    #[serde(skip)]
    pub(super) unit: usize,
}

impl Line {
    /// Its bytes, in the order of their addresses.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size]
    }

    /// The bytes as `llvm-objdump` groups them: as words, as halfwords, or singly if they are data.
    /// Each number comes with its size in bytes.
    #[inline]
    pub(crate) fn numbers(&self) -> impl Iterator<Item = (u64, usize)> {
        let unit = if self.size.is_multiple_of(self.unit) { self.unit } else { 1 };
        let little_endian =
            |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
        self.bytes().chunks(unit).map(move |bytes| (little_endian(bytes), unit))
    }

    /// Its bytes in hexadecimal, grouped as `llvm-objdump` shows them.
    pub fn hex(&self) -> String {
        let numbers = self.numbers().map(|(number, size)| format!("{number:00$x}", 2 * size));
        let text = numbers.collect::<Vec<_>>().join(" ");
        if self.gpu.is_some() { text.to_ascii_uppercase() } else { text }
    }

    /// A line with no opcode yet, and with `text` emptied, whose memory it takes over.
    #[inline]
    pub(super) fn blank(bytes: &[u8], address: u64, unit: usize, mut text: String) -> Self {
        let mut all = [0; LONGEST];
        all[..bytes.len()].copy_from_slice(bytes);
        text.clear();
        Self {
            address,
            size: bytes.len(),
            opcode: None,
            text,
            packet: None,
            encoding: u64::from_le_bytes(all.as_chunks().0[0]),
            target: None,
            gpu: None,
            is_padding: false,
            reserved: None,
            bytes: all,
            unit,
        }
    }

    pub(super) fn unknown(bytes: &[u8], address: u64, unit: usize) -> Self {
        Self { text: "<unknown>".into(), ..Self::blank(bytes, address, unit, String::new()) }
    }

    /// The largest number that `bytes` start with.
    pub(super) fn data(bytes: &[u8], address: u64) -> Self {
        let (directive, size) = match bytes.len() {
            4.. => (".word", 4),
            2.. => (".short", 2),
            _ => (".byte", 1),
        };
        let line = Self::blank(&bytes[..size], address, 1, String::new());
        Self { text: format!("{directive} 0x{:01$x}", line.encoding, 2 * size), ..line }
    }

    /// The word that `bytes` start with, or all of them if they are fewer, as a GPU's data.
    pub(super) fn gpu_data(bytes: &[u8], address: u64, target: Target) -> Self {
        let mut line = Self::blank(&bytes[..bytes.len().min(4)], address, 4, String::new());
        if line.size == 4 {
            line.text = format!(".long {:#010x}", line.encoding);
        } else {
            for (index, byte) in bytes.iter().enumerate() {
                let before = if index == 0 { ".byte" } else { "," };
                write!(line.text, "{before} {byte:#04x}").expect("a string takes anything");
            }
        }
        Self { gpu: Some(target), ..line }
    }
}
