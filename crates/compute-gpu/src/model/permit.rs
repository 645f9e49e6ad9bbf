//! Counts of what content keeps alive in host memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// What the live [`Permit`]s hold together.
#[derive(Debug, Default)]
pub(crate) struct Kept {
    pub(crate) programs: AtomicU64,
    pub(crate) jobs: AtomicU64,
    pub(crate) reports: AtomicU64,
    pub(crate) bytes: AtomicU64,
}

/// Which of the counts a permit is one of.
pub(crate) type KeptCount = fn(&Kept) -> &AtomicU64;

/// A share of the [limits](crate::Limits) on host memory, which dropping the permit gives back.
#[derive(Debug)]
#[must_use]
pub struct Permit {
    kept: Arc<Kept>,
    count: Option<KeptCount>,
    bytes: u64,
}

impl Permit {
    pub(crate) fn new(kept: &Arc<Kept>, count: Option<KeptCount>, bytes: usize) -> Self {
        if let Some(count) = count {
            count(kept).fetch_add(1, Ordering::Relaxed);
        }
        kept.bytes.fetch_add(bytes as u64, Ordering::Relaxed);
        Self {
            kept: kept.clone(),
            count,
            bytes: bytes as u64,
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(count) = self.count {
            count(&self.kept).fetch_sub(1, Ordering::Relaxed);
        }
        self.kept.bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
