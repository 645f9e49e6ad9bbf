//! Reads that respect a live count.

use compute_gpu::{Buffer, ElementType, Readback};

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
        if !buffer.is_alive() {
            return Err(compute_gpu::CallError::Destroyed {
                key: buffer.key().clone(),
            }
            .into());
        }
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

    /// The stored count and the wanted count, once they have arrived.
    pub fn poll(&mut self) -> Result<Option<(u64, u64)>, AbiError> {
        if let Some(counter) = &self.counter {
            let Some(data) = counter.take()? else {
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
            count: CountRead::start(buffer)?,
        })
    }

    /// Their numbers, once they have arrived.
    pub fn poll(&mut self) -> Result<Option<Vec<f64>>, AbiError> {
        let Some((stored, _)) = self.count.poll()? else {
            return Ok(None);
        };
        Ok(self.elements.take()?.map(|data| {
            let live = |element: &ElementType| {
                element.decode(&data.bytes()[..stored as usize * element.stride() as usize])
            };
            data.element().map(live).unwrap_or_default()
        }))
    }
}
