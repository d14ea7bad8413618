//! Parsers of the values that several options take.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Splits `KEY=VALUE`.
pub fn variable(text: OsString) -> Result<(OsString, OsString), &'static str> {
    let bytes = text.as_bytes();
    let equals = bytes
        .iter()
        .position(|&byte| byte == b'=')
        .filter(|&at| at > 0)
        .ok_or("write it like KEY=VALUE")?;
    Ok((OsStr::from_bytes(&bytes[..equals]).into(), OsStr::from_bytes(&bytes[equals + 1..]).into()))
}

pub fn vector_length(text: &str) -> Result<u32, &'static str> {
    let is_valid = |bits: &u32| bits.is_power_of_two() && (128..=2048).contains(bits);
    text.parse().ok().filter(is_valid).ok_or("write 128, 256, 512, 1024 or 2048")
}

pub fn count(text: &str) -> Result<u64, &'static str> {
    let digits = text
        .replace('_', "")
        .to_ascii_lowercase()
        .replace('k', "e3")
        .replace('m', "e6")
        .replace('g', "e9");
    let scaled =
        || digits.parse::<f64>().ok().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    digits
        .parse()
        .ok()
        .or_else(|| Some(scaled()? as u64))
        .ok_or("write a whole number like 500000, 20M or 1e9")
}
