//! The one place in this crate where a call is refused for the [`Limits`].

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_schema::text::truncate;

use super::error::CallError;
use crate::model::{Kept, LimitError, Limits, Permit, Quota};
use crate::observe::Feedback;

/// What a resource is taken to cost beside its bytes, in a [`MemoryPressure`](crate::MemoryPressure).
const RESOURCE_BYTES: u64 = 16 << 10;

/// How much of each limit is in use.
pub(super) struct Quotas {
    pub(super) limits: Limits,
    feedback: Arc<Feedback>,
    issued_calls: u64,
    issued_bytes: u64,
    pub(super) undrained_bytes: Arc<AtomicU64>,
    live_resources: usize,
    /// The bytes of the live resources, as the budget counts them.
    live_bytes: u64,
    kept: Arc<Kept>,
}

impl Quotas {
    pub(super) fn new(limits: Limits, feedback: Arc<Feedback>) -> Self {
        Self {
            limits,
            feedback,
            issued_calls: 0,
            issued_bytes: 0,
            undrained_bytes: Arc::default(),
            live_resources: 0,
            live_bytes: 0,
            kept: Arc::default(),
        }
    }

    #[inline]
    pub(super) fn count_call(&mut self, payload_bytes: u64) {
        self.issued_calls += 1;
        self.issued_bytes += payload_bytes;
    }

    /// Takes back a call that the render side will never get.
    pub(super) fn uncount_call(&mut self, payload_bytes: u64) {
        self.issued_calls -= 1;
        self.issued_bytes -= payload_bytes;
    }

    #[inline]
    pub(super) fn queued_calls(&self) -> u64 {
        self.issued_calls - self.feedback.executed_calls.load(Ordering::Acquire)
    }

    pub(super) fn has_budget(&self) -> bool {
        self.limits.memory_budget.is_some()
    }

    /// Checks that one more call with this payload may be queued.
    #[inline]
    pub(super) fn check_call(&self, bytes: u64) -> Result<(), LimitError> {
        if self.queued_calls() >= self.limits.queued_calls {
            return Err(self.limits.reached(Quota::QueuedCalls));
        }
        if bytes == 0 {
            return Ok(());
        }
        let mut queued = self.issued_bytes - self.feedback.executed_bytes.load(Ordering::Acquire);
        // The budget has these back already, so nothing else bounds them while a compile lasts.
        if self.has_budget() {
            queued += self.feedback.unfreed_bytes.load(Ordering::Relaxed);
        }
        if queued > 0 && queued.saturating_add(bytes) > self.limits.queued_bytes {
            return Err(self.limits.reached(Quota::QueuedBytes));
        }
        Ok(())
    }

    /// Checks that there is room for one more of everything that takes a [`Permit`].
    pub(super) fn check_kept(&self) -> Result<(), LimitError> {
        let counts = [Quota::Programs, Quota::Jobs, Quota::Reports];
        for quota in counts.into_iter().chain([Quota::KeptBytes]) {
            let full = self.limits.reached(quota);
            if self.kept.of(quota).load(Ordering::Relaxed) >= full.limit {
                return Err(full);
            }
        }
        Ok(())
    }

    /// Takes a permit for `bytes`, and for one of `count`, if there is room.
    pub(super) fn permit(&self, count: Option<Quota>, bytes: usize) -> Result<Permit, LimitError> {
        self.check_kept()?;
        Ok(Permit::new(&self.kept, count, bytes))
    }

    /// Takes a program's permit even if there is no room, for a program that others cannot do without.
    pub(super) fn overdraw(&self, bytes: usize) -> Permit {
        Permit::new(&self.kept, Some(Quota::Programs), bytes)
    }

    pub(super) fn check_readback(&self, size: u64) -> Result<(), CallError> {
        let used = self.undrained_bytes.load(Ordering::Relaxed);
        let limit = self.limits.undrained_bytes;
        if used > 0 && used.saturating_add(size) > limit {
            return Err(CallError::Undrained { used, limit });
        }
        Ok(())
    }

    /// Checks that a resource of `bytes` may be made, once one of `freed` has been given back.
    pub(super) fn check_resource(
        &self,
        name: &str,
        bytes: u64,
        freed: u64,
    ) -> Result<(), CallError> {
        let used = self.live_bytes.saturating_sub(freed);
        if let Some(budget) = self.limits.memory_budget
            && bytes > budget.saturating_sub(used)
        {
            let name = truncate(name, 64);
            return Err(CallError::OverBudget {
                name,
                bytes,
                used,
                budget,
            });
        }
        if freed == 0 && self.live_resources >= self.limits.live_resources {
            return Err(self.limits.reached(Quota::LiveResources).into());
        }
        Ok(())
    }

    pub(super) fn count_refused_resource(&self) {
        let refusals = &self.feedback.refused_resources;
        refusals.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn add_resource(&mut self, bytes: u64) {
        self.live_resources += 1;
        self.live_bytes += bytes;
        self.publish_weight();
    }

    pub(super) fn remove_resource(&mut self, bytes: u64) {
        self.live_resources -= 1;
        self.live_bytes -= bytes;
        self.publish_weight();
    }

    fn publish_weight(&self) {
        let weight = self.live_bytes + self.live_resources as u64 * RESOURCE_BYTES;
        let published = &self.feedback.resource_weight;
        published.store(weight, Ordering::Relaxed);
    }
}
