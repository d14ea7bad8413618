//! The listing as text, laid out as `llvm-objdump -d` has it for each instruction set.

use std::io::{self, Write};

use sim_loader::plain;

use super::hex::Hex;
use super::kernels;
use crate::{InPacket, Line, Listing};

// The widths that `llvm-objdump` pads to.
const ADDRESS_WIDTH: usize = 8;
const ENCODING_WIDTH: usize = 13;
const GPU_TEXT_WIDTH: usize = 59;
const GPU_ADDRESS_WIDTH: usize = 12;

#[derive(Default)]
pub struct Text {
    /// The width of the file's addresses.
    digits: usize,
    /// The version of the current code object.
    version: u8,
    follows_padding: bool,
}

impl Text {
    pub fn write(&mut self, out: &mut impl Write, part: Listing<'_>) -> io::Result<()> {
        let is_padding = matches!(part, Listing::Line(line, _) if line.is_padding);
        let follows_padding = std::mem::replace(&mut self.follows_padding, is_padding);
        match part {
            Listing::File { address_bits } => {
                self.digits = address_bits as usize / 4;
                Ok(())
            }
            Listing::CodeObject(object) => {
                self.version = object.version.unwrap_or_default();
                kernels::write_code_object(out, object)
            }
            Listing::Kernel(kernel) => kernels::write_kernel(out, kernel, self.version),
            Listing::Stats(stats) => kernels::write_stats(out, stats),
            Listing::Section(name) => writeln!(out, "\nDisassembly of section {}:", plain(name)),
            Listing::Symbol(address, name) => {
                writeln!(out, "\n{address:0digits$x} <{}>:", plain(name), digits = self.digits)
            }
            Listing::Line(..) if is_padding && follows_padding => Ok(()),
            Listing::Line(..) if is_padding => writeln!(out, "\t\t..."),
            Listing::Line(line, symbol) => match &line.packet {
                Some(packet) => write_in_packet(out, line, packet, symbol),
                None if line.gpu.is_some() => write_gpu_instruction(out, line, symbol),
                None => write_instruction(out, line, symbol),
            },
            _ => Ok(()),
        }
    }
}

fn write_instruction(
    out: &mut impl Write,
    line: &Line,
    symbol: Option<(&str, u64)>,
) -> io::Result<()> {
    let address = Hex::lower(line.address);
    pad(out, address.len(), ADDRESS_WIDTH)?;
    out.write_all(&address)?;
    out.write_all(b":")?;
    let length = write_encoding(out, line, Hex::lower)?;
    pad(out, length, ENCODING_WIDTH)?;
    let text = line.text.as_bytes();
    for part in text.splitn(2, |&byte| byte == b' ') {
        out.write_all(b"\t")?;
        out.write_all(part)?;
    }
    // Thumb prints the offset of a literal, and its address as a comment.
    if let Some(target) = line.target.map(|target| Hex::lower(target).prefixed())
        && !text.windows(target.len()).rev().any(|window| *window == *target)
    {
        out.write_all(b" @ ")?;
        out.write_all(&target)?;
    }
    write_label(out, symbol)?;
    out.write_all(b"\n")
}

fn write_gpu_instruction(
    out: &mut impl Write,
    line: &Line,
    symbol: Option<(&str, u64)>,
) -> io::Result<()> {
    out.write_all(b"\t")?;
    out.write_all(line.text.as_bytes())?;
    pad(out, line.text.len(), GPU_TEXT_WIDTH)?;
    out.write_all(b"// ")?;
    out.write_all(&Hex::upper(line.address).widened(GPU_ADDRESS_WIDTH))?;
    out.write_all(b":")?;
    write_encoding(out, line, Hex::upper)?;
    write_label(out, symbol)?;
    if let Some(reason) = line.reserved {
        write!(out, " ; reserved: {reason}")?;
    }
    out.write_all(b"\n")
}

/// The halves of a duplex share a row.
fn write_in_packet(
    out: &mut impl Write,
    line: &Line,
    packet: &InPacket,
    symbol: Option<(&str, u64)>,
) -> io::Result<()> {
    if packet.starts_word {
        let word = line.encoding as u32;
        let bytes = word.to_le_bytes().map(|byte| format!("{byte:02x}")).join(" ");
        let brace = if line.address == packet.address { '{' } else { ' ' };
        write!(out, "{:8x}:\t{bytes}\t{word:08x} {brace} ", line.address)?;
    }
    write!(out, "\t{}", line.text)?;
    write_label(out, symbol)?;
    if !packet.ends_word {
        return write!(out, "; ");
    }
    match (packet.closing, &packet.illegal) {
        (None, _) => writeln!(out),
        (Some(""), None) => writeln!(out, " }}"),
        (Some(loop_end), None) => writeln!(out, " }}  {loop_end}"),
        (Some(loop_end), Some(rule)) => writeln!(out, " }}{loop_end}  // illegal: {rule}"),
    }
}

/// Writes a space and then [`Line::hex`], whose length it gives.
fn write_encoding(
    out: &mut impl Write,
    line: &Line,
    hex: impl Fn(u64) -> Hex,
) -> io::Result<usize> {
    let mut length = 0;
    for (number, size) in line.numbers() {
        out.write_all(b" ")?;
        out.write_all(&hex(number).widened(2 * size))?;
        length += 1 + 2 * size;
    }
    Ok(length - 1)
}

/// What follows an address that is in a known symbol.
fn write_label(out: &mut impl Write, symbol: Option<(&str, u64)>) -> io::Result<()> {
    let Some((name, offset)) = symbol else { return Ok(()) };
    out.write_all(b" <")?;
    out.write_all(plain(name).as_bytes())?;
    if offset != 0 {
        out.write_all(b"+")?;
        out.write_all(&Hex::lower(offset).prefixed())?;
    }
    out.write_all(b">")
}

/// Writes the spaces that make a text of some length as wide as its column.
fn pad(out: &mut impl Write, length: usize, width: usize) -> io::Result<()> {
    out.write_all(&[b' '; GPU_TEXT_WIDTH][..width.saturating_sub(length)])
}
