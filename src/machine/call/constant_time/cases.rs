//! The secrets of each run.

use std::mem::discriminant;
use std::ops::Range;

use anyhow::{Result, ensure};
use sim_core::registers::number;

use super::Case;
use crate::machine::call::buffers::random_bytes;
use crate::{Argument, Contents, Machine};

/// An argument of the call, or some bytes of its buffer.
#[derive(Clone, Debug)]
pub struct Secret {
    /// The argument's, from 1.
    pub number: usize,
    pub start: usize,
    pub end: Option<usize>,
}

pub(super) struct Cases<'a> {
    arguments: &'a [Argument],
    /// The bytes of each argument, or of its buffer.
    given: Vec<Vec<u8>>,
    /// The index of an argument, and which of those bytes are secret.
    secrets: Vec<(usize, Range<usize>)>,
    /// The first runs. The rest are random.
    opening: Vec<Case>,
    seed: u64,
}

fn bytes_of(argument: &Argument, number: usize, machine: &mut Machine) -> Vec<u8> {
    let word_size = if machine.cpu.aarch64().is_some() { 8 } else { 4 };
    match argument {
        Argument::Word(value) => value.to_le_bytes()[..word_size].into(),
        Argument::LongLong(value) => value.to_le_bytes().into(),
        Argument::Float(value) => value.to_le_bytes().into(),
        Argument::Double(value) => value.to_le_bytes().into(),
        Argument::Buffer { .. } => machine.buffer(number).unwrap_or_default(),
    }
}

fn with_bytes(argument: &Argument, bytes: Vec<u8>) -> Argument {
    match *argument {
        Argument::Word(_) => Argument::Word(number(&bytes) as i64),
        Argument::LongLong(_) => Argument::LongLong(number(&bytes) as i64),
        Argument::Float(_) => Argument::Float(f32::from_bits(number(&bytes) as u32)),
        Argument::Double(_) => Argument::Double(f64::from_bits(number(&bytes) as u64)),
        Argument::Buffer { offset, .. } => {
            Argument::Buffer { contents: Contents::Bytes(bytes), offset }
        }
    }
}

impl Secret {
    fn resolve(&self, given: &[Vec<u8>]) -> Result<(usize, Range<usize>)> {
        let &Self { number, start, end } = self;
        let index = number - 1;
        let size = given[index].len();
        ensure!(size > 0, "argument {number} is empty, and so holds no secret");
        let end = end.unwrap_or(size);
        ensure!(
            start < end && end <= size,
            "the secret bytes {start}..{end} are no part of argument {number}, which has {size}"
        );
        Ok((index, start..end))
    }
}

impl<'a> Cases<'a> {
    /// `machine` is about to make the call with these `arguments`.
    pub fn new(
        arguments: &'a [Argument],
        machine: &mut Machine,
        secrets: &[Secret],
        seed: u64,
    ) -> Result<Self> {
        let given: Vec<_> = (1..).zip(arguments).map(|(n, it)| bytes_of(it, n, machine)).collect();
        let secrets = secrets.iter().map(|secret| secret.resolve(&given));
        let secrets: Vec<_> = secrets.collect::<Result<_>>()?;

        let mut opening = vec![Case::Given, Case::Random];
        for (secret, _) in &secrets {
            let is_alike = |other: &usize| {
                other != secret
                    && discriminant(&arguments[*other]) == discriminant(&arguments[*secret])
            };
            for other in (0..arguments.len()).filter(is_alike) {
                let case = Case::Equal { secret: secret + 1, other: other + 1 };
                if !opening.contains(&case) {
                    opening.push(case);
                }
            }
        }
        opening.extend([Case::Zeros, Case::Ones, Case::One, Case::TopBit]);
        Ok(Self { arguments, given, secrets, opening, seed })
    }

    fn case(&self, run: u32) -> Case {
        let random = [Case::Random, Case::Short, Case::Random, Case::Extremes];
        let later = || random[(run as usize - self.opening.len()) % random.len()];
        self.opening.get(run as usize).copied().unwrap_or_else(later)
    }

    /// The bytes of every argument in a run, counted from 0.
    fn bytes(&self, run: u32) -> Vec<Vec<u8>> {
        // Seeds that are close must not give streams that overlap, nor those of `rand:`.
        let key = number(&random_bytes(self.seed).take(8).collect::<Vec<_>>()) as u64;
        let mut random = random_bytes(key ^ u64::from(run));
        let mut all = self.given.clone();
        for (index, range) in &self.secrets {
            let bytes = &mut all[*index][range.clone()];
            match self.case(run) {
                Case::Equal { secret, other } if secret == index + 1 => {
                    let other = &self.given[other - 1];
                    // A part of a buffer is set against the same part of one that has it.
                    let source = other.get(range.clone()).unwrap_or(other);
                    bytes.iter_mut().zip(source).for_each(|(byte, new)| *byte = *new);
                }
                case => fill(case, bytes, &mut random),
            }
        }
        all
    }

    /// What sort of run it is, and its arguments.
    pub fn get(&self, run: u32) -> (Case, Vec<Argument>) {
        let argument = |(index, bytes): (usize, Vec<u8>)| match bytes == self.given[index] {
            true => self.arguments[index].clone(),
            false => with_bytes(&self.arguments[index], bytes),
        };
        (self.case(run), self.bytes(run).into_iter().enumerate().map(argument).collect())
    }

    /// The secrets of a run, each as a line.
    pub fn describe(&self, run: u32) -> Vec<String> {
        const SHOWN: usize = 32;
        let all = self.bytes(run);
        let line = |(index, range): &(usize, Range<usize>)| {
            let bytes = &all[*index][range.clone()];
            let value = match self.arguments[*index] {
                Argument::Buffer { .. } if bytes.len() > SHOWN => {
                    hex::encode(&bytes[..SHOWN]) + "..."
                }
                Argument::Buffer { .. } => hex::encode(bytes),
                Argument::Float(_) => format!("{:?}f", f32::from_bits(number(bytes) as u32)),
                Argument::Double(_) => format!("{:?}", f64::from_bits(number(bytes) as u64)),
                Argument::Word(_) | Argument::LongLong(_) => format!("{:#x}", number(bytes)),
            };
            let is_whole = bytes.len() == all[*index].len();
            let part = if is_whole { String::new() } else { format!(":{range:?}") };
            format!("argument {}{part} = {value}", index + 1)
        };
        self.secrets.iter().map(line).collect()
    }
}

/// `bytes` start as they were given, and are taken for a little-endian number.
fn fill(case: Case, bytes: &mut [u8], random: &mut impl Iterator<Item = u8>) {
    let mut byte = || random.next().expect("it never ends");
    match case {
        Case::Given | Case::Equal { .. } => {}
        Case::Zeros => bytes.fill(0),
        Case::Ones => bytes.fill(0xff),
        Case::One => {
            bytes.fill(0);
            bytes[0] = 1;
        }
        Case::TopBit => bytes[bytes.len() - 1] ^= 0x80,
        Case::Random => bytes.fill_with(byte),
        Case::Short => {
            let bits = u32::from_le_bytes([(); 4].map(|()| byte())) as usize % (8 * bytes.len());
            bytes.fill(0);
            bytes[..bits / 8].fill_with(&mut byte);
            bytes[bits / 8] = (byte() | 0x80) >> (7 - bits % 8);
        }
        Case::Extremes => {
            for word in bytes.chunks_mut(4) {
                match byte() % 3 {
                    0 => word.fill(0),
                    1 => word.fill(0xff),
                    _ => word.fill_with(&mut byte),
                }
            }
        }
    }
}
