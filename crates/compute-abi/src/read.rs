//! Reads that respect a live count.

use compute_gpu::{Buffer, Readback, RefuseOn};

use crate::AbiError;

/// A read of how much of a buffer is live.
#[derive(Debug)]
pub struct CountRead {
    capacity: u64,
    counter: Option<Readback>,
    wanted: u64,
}

impl CountRead {
    /// Queues a read of the buffer's live count. All of a buffer with no live count is live.
    ///
    /// # Errors
    ///
    /// The buffer or its counter is gone, or the counter cannot be read.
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
    ///
    /// # Errors
    ///
    /// The read failed, or a failure has reached the count.
    pub fn poll(&mut self) -> Result<Option<(u64, u64)>, AbiError> {
        let refuse_on = RefuseOn::UnseenExceptOverflow(self.capacity);
        if let Some(counter) = &self.counter {
            let Some(data) = counter.take_with(refuse_on)? else {
                return Ok(None);
            };
            let wanted = data.to_vec::<u32>().pop();
            self.wanted = wanted.map_or(self.capacity, u64::from);
            self.counter = None;
        }
        Ok(Some((self.wanted.min(self.capacity), self.wanted)))
    }
}

/// A read of a buffer's live elements.
#[derive(Debug)]
pub struct LiveRead(Readback);

impl LiveRead {
    /// Queues a read of the buffer as the earlier calls leave it.
    ///
    /// # Errors
    ///
    /// The buffer or its counter is gone, or cannot be read.
    pub fn start(buffer: &Buffer) -> Result<Self, AbiError> {
        Ok(Self(buffer.read()?))
    }

    /// The numbers of the live elements, once they have arrived.
    ///
    /// # Errors
    ///
    /// The read failed, or a failure has reached the elements or their count.
    pub fn poll(&mut self) -> Result<Option<Vec<f64>>, AbiError> {
        Ok(self.0.take()?.map(|data| data.numbers()))
    }
}
