//! The one place where a call is refused for the [`Limits`].

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_schema::text::truncate;

use super::error::CallError;
use crate::model::{Kept, KeptCount, LimitError, Limits, Permit};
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

#[inline]
fn refuse_if(
    is_full: bool,
    name: &'static str,
    limit: u64,
    [unit, remedy]: [&'static str; 2],
) -> Result<(), LimitError> {
    if is_full {
        return Err(LimitError {
            name,
            limit,
            unit,
            remedy,
        });
    }
    Ok(())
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
        const WAIT: &str = "wait for a frame before queueing more";
        let limit = self.limits.queued_calls;
        let words = ["calls are already queued", WAIT];
        refuse_if(self.queued_calls() >= limit, "queued_calls", limit, words)?;
        if bytes == 0 {
            return Ok(());
        }
        let mut queued = self.issued_bytes - self.feedback.executed_bytes.load(Ordering::Acquire);
        // The budget has these back already, so nothing else bounds them while a compile lasts.
        if self.has_budget() {
            queued += self.feedback.unfreed_bytes.load(Ordering::Relaxed);
        }
        let limit = self.limits.queued_bytes;
        let is_full = queued > 0 && queued.saturating_add(bytes) > limit;
        let unit = "bytes of writes, reads and short-lived buffers are already queued";
        refuse_if(is_full, "queued_bytes", limit, [unit, WAIT])
    }

    /// Checks that there is room for one more of everything that takes a [`Permit`].
    pub(super) fn check_kept(&self) -> Result<(), LimitError> {
        let (kept, limits) = (&self.kept, &self.limits);
        let quotas = [
            (
                "programs",
                &kept.programs,
                limits.programs,
                "programs are compiled or queued",
            ),
            (
                "jobs",
                &kept.jobs,
                limits.jobs,
                "jobs and passes are registered",
            ),
            (
                "reports",
                &kept.reports,
                limits.reports,
                "memory reports are under way",
            ),
            (
                "kept_bytes",
                &kept.bytes,
                limits.kept_bytes,
                "bytes are kept for programs, jobs and reports",
            ),
        ];
        quotas
            .into_iter()
            .try_for_each(|(name, used, limit, unit)| {
                let is_full = used.load(Ordering::Relaxed) >= limit;
                refuse_if(
                    is_full,
                    name,
                    limit,
                    [unit, "end some, or wait for a frame"],
                )
            })
    }

    /// Takes one of `count` and `bytes`, if there is room.
    pub(super) fn permit(
        &self,
        count: Option<KeptCount>,
        bytes: usize,
    ) -> Result<Permit, LimitError> {
        self.check_kept()?;
        Ok(Permit::new(&self.kept, count, bytes))
    }

    /// Takes a program's permit even if there is no room, for a program that others cannot do without.
    pub(super) fn overdraw(&self, bytes: usize) -> Permit {
        Permit::new(&self.kept, Some(|kept| &kept.programs), bytes)
    }

    pub(super) fn check_readback(&self, size: u64) -> Result<(), CallError> {
        let held = self.undrained_bytes.load(Ordering::Relaxed);
        let limit = self.limits.undrained_bytes;
        if held > 0 && held.saturating_add(size) > limit {
            return Err(CallError::Undrained { held, limit });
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
        let held = self.live_bytes.saturating_sub(freed);
        if let Some(budget) = self.limits.memory_budget
            && bytes > budget.saturating_sub(held)
        {
            let name = truncate(name, 64);
            return Err(CallError::OverBudget {
                name,
                bytes,
                held,
                budget,
            });
        }
        let limit = self.limits.live_resources;
        let is_full = freed == 0 && self.live_resources >= limit;
        let words = ["buffers, textures and samplers are alive", "destroy some"];
        Ok(refuse_if(is_full, "live_resources", limit as u64, words)?)
    }

    pub(super) fn count_refused_resource(&self) {
        self.feedback
            .refused_resources
            .fetch_add(1, Ordering::Relaxed);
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
        self.feedback
            .resource_weight
            .store(weight, Ordering::Relaxed);
    }
}
