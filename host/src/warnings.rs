//! Warnings about what the guest asked for and did not get.

/// A guest could otherwise make a new one for every call number.
const MAX_WARNINGS: usize = 32;

#[derive(Default)]
pub(crate) struct Warnings {
    given: Vec<String>,
    taken: usize,
}

impl Warnings {
    pub fn once(&mut self, warning: String) {
        if self.given.len() <= MAX_WARNINGS && !self.given.contains(&warning) {
            let is_room = self.given.len() < MAX_WARNINGS;
            self.given.push(if is_room { warning } else { "further warnings are left out".into() });
        }
    }

    /// Those since the last time.
    pub fn take(&mut self) -> &[String] {
        let first = std::mem::replace(&mut self.taken, self.given.len());
        &self.given[first..]
    }
}
