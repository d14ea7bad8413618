//! Forwarding, as the pipelines look it up: LLVM's read-advance.

/// The kinds of result that a model can tell apart. The first is that of results with no `bypass`.
pub(super) const BYPASSES: usize = 64;

/// How many cycles early each kind of read can take each kind of result.
pub(crate) struct EarlyReads {
    rows: Box<[[i8; BYPASSES]; 256]>,
    count: usize,
}

impl EarlyReads {
    /// Only the first kind of read, which is never early.
    pub(super) fn new() -> Self {
        Self { rows: Box::new([[0; BYPASSES]; 256]), count: 1 }
    }

    #[inline(always)]
    pub fn advance(&self, read: u8, bypass: u8) -> i8 {
        self.rows[usize::from(read)][usize::from(bypass) % BYPASSES]
    }

    /// The most cycles by which any read is late.
    pub fn latest(&self) -> u64 {
        let lowest = self.rows[..self.count].as_flattened().iter().copied().min();
        lowest.unwrap_or(0).unsigned_abs().into()
    }

    /// The most cycles by which one kind of read is late.
    pub fn latest_of(&self, read: u8) -> u64 {
        self.rows[usize::from(read)].into_iter().fold(0, i8::min).unsigned_abs().into()
    }

    pub(super) fn intern(&mut self, row: [i8; BYPASSES]) -> Result<u8, String> {
        let known = self.rows[..self.count].iter().position(|other| *other == row);
        let number = u8::try_from(known.unwrap_or(self.count))
            .or(Err("there are too many kinds of `forward`"))?;
        self.rows[usize::from(number)] = row;
        self.count = self.count.max(usize::from(number) + 1);
        Ok(number)
    }
}
