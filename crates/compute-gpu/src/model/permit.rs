//! Counts of what content keeps alive in host memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::limits::Quota;

/// What the live [`Permit`]s take together, of each quota.
#[derive(Debug, Default)]
pub(crate) struct Kept([AtomicU64; Quota::QueuedBytes as usize + 1]);

impl Kept {
    pub(crate) fn of(&self, quota: Quota) -> &AtomicU64 {
        &self.0[quota as usize]
    }
}

/// A share of the [limits](crate::Limits) on host memory, which dropping the permit gives back.
#[derive(Debug)]
#[must_use]
pub struct Permit {
    kept: Arc<Kept>,
    count: Option<Quota>,
    bytes: u64,
}

impl Permit {
    pub(crate) fn new(kept: &Arc<Kept>, count: Option<Quota>, bytes: usize) -> Self {
        if let Some(count) = count {
            kept.of(count).fetch_add(1, Ordering::Relaxed);
        }
        let (kept, bytes) = (kept.clone(), bytes as u64);
        kept.of(Quota::KeptBytes)
            .fetch_add(bytes, Ordering::Relaxed);
        Self { kept, count, bytes }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(count) = self.count {
            self.kept.of(count).fetch_sub(1, Ordering::Relaxed);
        }
        let kept_bytes = self.kept.of(Quota::KeptBytes);
        kept_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
