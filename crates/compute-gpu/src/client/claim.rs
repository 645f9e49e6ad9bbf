//! One budget for the host memory that outlives a call, and that no other limit counts.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{CallError, Client};
use crate::Limits;

/// Bytes that count against [`Limits::kept_bytes`] until this is dropped.
#[doc(hidden)]
#[derive(Debug)]
#[must_use]
pub struct Claim {
    bytes: u64,
    total: Arc<AtomicU64>,
}

#[derive(Default)]
pub(super) struct Claims(Arc<AtomicU64>);

impl Claims {
    pub(super) fn claim(&self, bytes: usize) -> Claim {
        self.0.fetch_add(bytes as u64, Ordering::Relaxed);
        Claim {
            bytes: bytes as u64,
            total: self.0.clone(),
        }
    }

    pub(super) fn total(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Client {
    /// The limits that it was connected with.
    #[doc(hidden)]
    pub fn limits(&self) -> Limits {
        self.shared.recorder.lock().limits.clone()
    }

    /// Whether [`Limits::queued_calls`] and [`Limits::kept_bytes`] leave room for more. A compile,
    /// a job and a pass are counted but never refused, so ask this before making one for content.
    pub fn check_room(&self) -> Result<(), CallError> {
        self.shared.recorder.lock().check_room()
    }

    /// Counts memory that a layer above keeps for content.
    #[doc(hidden)]
    pub fn claim(&self, bytes: usize) -> Claim {
        self.shared.recorder.lock().claims.claim(bytes)
    }
}
