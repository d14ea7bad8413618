//! What a board's slow memory costs, in few enough prices for an event to name one.

use crate::timing::event::Fill;

/// A price that a microcontroller pays for slow memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::timing) struct Price {
    pub cycles: u32,
    /// It is for a line that a cache lacked, and not for a transfer.
    pub is_miss: bool,
}

/// The prices of a memory map. An event names one by its place, and the first is nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waits {
    prices: [Price; 1 << Fill::BITS],
    last: u8,
}

impl Waits {
    /// Keeps a path far below 2^32 cycles.
    const LONGEST: u32 = 10_000;

    /// Finds a price or adds it. When there is no room, the nearest serves.
    pub(super) fn place_of(&mut self, price: Price) -> u8 {
        let price = Price { cycles: price.cycles.min(Self::LONGEST), ..price };
        if price.cycles == 0 {
            return 0;
        }
        if !self.prices.contains(&price) && usize::from(self.last) + 1 < self.prices.len() {
            self.last += 1;
            self.prices[usize::from(self.last)] = price;
        }
        let distance = |&place: &u8| {
            let other = self.get(place);
            (other.cycles.abs_diff(price.cycles), other.is_miss != price.is_miss)
        };
        (1..=self.last).min_by_key(distance).unwrap_or(0)
    }

    pub(in crate::timing) fn get(&self, place: u8) -> Price {
        self.prices[usize::from(place) % self.prices.len()]
    }

    pub(in crate::timing) fn longest(&self) -> u64 {
        self.prices.iter().map(|price| price.cycles.into()).max().unwrap_or(0)
    }
}
