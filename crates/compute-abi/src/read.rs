//! Reads that respect a live count.

use compute_gpu::{Buffer, ElementType, ReadData, Readback, RefuseOn};

use crate::AbiError;

/// A read of how much of a buffer is live.
pub struct CountRead {
    capacity: u64,
    counter: Option<Readback>,
    wanted: u64,
}

impl std::fmt::Debug for CountRead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CountRead").finish_non_exhaustive()
    }
}

impl CountRead {
    /// All of a buffer with no live count is live.
    pub fn start(buffer: &Buffer) -> Result<Self, AbiError> {
        buffer.check_counted()?;
        let counter = match buffer.live_count() {
            Some(counter) => Some(counter.read()?),
            // A read of nothing still fails if the run that made the buffer did.
            None => buffer.read_range(0, Some(0)).ok(),
        };
        Ok(Self {
            capacity: buffer.len(),
            counter,
            wanted: buffer.len(),
        })
    }

    /// The stored count and the wanted count, once they have arrived. If they differ, the overflow
    /// is then [seen](compute_gpu::Failure).
    pub fn poll(&mut self) -> Result<Option<(u64, u64)>, AbiError> {
        self.poll_with(RefuseOn::UnseenExceptOverflow(self.capacity))
    }

    fn poll_with(&mut self, refuse_on: RefuseOn) -> Result<Option<(u64, u64)>, AbiError> {
        if let Some(counter) = &self.counter {
            let Some(data) = counter.take_with(refuse_on)? else {
                return Ok(None);
            };
            let wanted = data.to_vec::<u32>().pop();
            (self.wanted, self.counter) = (wanted.map_or(self.capacity, u64::from), None);
        }
        Ok(Some((self.wanted.min(self.capacity), self.wanted)))
    }
}

/// A read of a buffer's live elements.
pub struct LiveRead {
    count: CountRead,
    elements: Readback,
    data: Option<ReadData>,
}

impl std::fmt::Debug for LiveRead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LiveRead").finish_non_exhaustive()
    }
}

impl LiveRead {
    /// Reads the buffer as the calls before this one leave it.
    pub fn start(buffer: &Buffer) -> Result<Self, AbiError> {
        Ok(Self {
            elements: buffer.read()?,
            data: None,
            count: CountRead::start(buffer)?,
        })
    }

    /// Their numbers, once they have arrived.
    pub fn poll(&mut self) -> Result<Option<Vec<f64>>, AbiError> {
        // The elements go first, so that a failure is told under their key and not their counter's.
        if self.data.is_none() {
            self.data = self.elements.take()?;
        }
        let Some(data) = &self.data else {
            return Ok(None);
        };
        let Some((stored, _)) = self.count.poll_with(RefuseOn::Unseen)? else {
            return Ok(None);
        };
        let live = |element: &ElementType| {
            let bytes = (stored as usize).saturating_mul(element.stride() as usize);
            element.decode(data.bytes().get(..bytes).unwrap_or(data.bytes()))
        };
        let numbers = data.element().map(live).unwrap_or_default();
        self.data = None;
        Ok(Some(numbers))
    }
}
