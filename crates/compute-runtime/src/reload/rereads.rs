//! The order among reads of one asset's files, which may overlap on several threads.

/// Reads are numbered as they begin. One that ends after a later one has is dropped, so that only
/// the newest lands.
pub(crate) struct Rereads<T> {
    begun: u64,
    newest_ended: u64,
    pub(crate) waiting_to_land: Option<T>,
}

impl<T> Default for Rereads<T> {
    fn default() -> Self {
        Self {
            begun: 0,
            newest_ended: 0,
            waiting_to_land: None,
        }
    }
}

impl<T> Rereads<T> {
    /// Gives the number of a read that begins now.
    pub(crate) fn begin(&mut self) -> u64 {
        self.begun += 1;
        self.begun
    }

    pub(crate) fn end(&mut self, number: u64, outcome: T) {
        if number > self.newest_ended {
            self.newest_ended = number;
            self.waiting_to_land = Some(outcome);
        }
    }

    /// Drops the reads under way and the one waiting to land, which something newer has overtaken.
    pub(crate) fn supersede(&mut self) {
        self.newest_ended = self.begun;
        self.waiting_to_land = None;
    }

    /// Whether a read may still land.
    pub(crate) fn are_under_way(&self) -> bool {
        self.begun > self.newest_ended || self.waiting_to_land.is_some()
    }
}
