//! The shaders' errors that stand, for the window.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use compute::gpu::StatusRecord;
use compute::{Inspector, Runtime};

/// Listing the shaders costs more the more there are, so it is done only this often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

const MOST_ERRORS: usize = 8;

pub(super) struct ShaderErrors {
    inspector: Inspector,
    /// Why each failing shader first failed since the latest edit. Later reasons often only follow from it.
    reasons: BTreeMap<Arc<str>, String>,
    latest: Vec<String>,
    next_look: Instant,
}

impl ShaderErrors {
    pub(super) fn new(runtime: &Runtime) -> Self {
        Self {
            inspector: Inspector::new(runtime),
            reasons: BTreeMap::new(),
            latest: Vec::new(),
            next_look: Instant::now(),
        }
    }

    /// Notes a restart or an edit.
    pub(super) fn forget(&mut self) {
        self.reasons.clear();
    }

    /// Each failed compile, and why each other shader among the `failing` has failed.
    pub(super) fn current(&mut self, failing: Vec<StatusRecord>) -> &[String] {
        self.reasons
            .retain(|shader, _| failing.iter().any(|it| it.shader == *shader));
        for record in failing {
            if let Some(reason) = record.last_error {
                self.reasons
                    .entry(record.shader)
                    .or_insert_with(|| reason.to_string());
            }
        }
        if Instant::now() >= self.next_look {
            self.latest = self.look();
            self.next_look = Instant::now() + BETWEEN_LOOKS;
        }
        &self.latest
    }

    fn look(&self) -> Vec<String> {
        let mut broken = self.inspector.overview().shaders;
        broken.retain(|it| it.state == "failed");
        let mut errors = Vec::from_iter(broken.iter().filter_map(|it| it.reason.clone()));
        for (shader, reason) in &self.reasons {
            if broken.iter().all(|it| it.identity != *shader) {
                errors.push(format!("'{shader}' failed: {reason}"));
            }
        }
        errors.dedup();
        errors.truncate(MOST_ERRORS);
        errors
    }
}
