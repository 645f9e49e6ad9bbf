//! The shaders' errors that stand, for the window.

use std::time::{Duration, Instant};

use compute::gpu::StatusRecord;
use compute::{Inspector, Runtime};

/// Listing the shaders costs more the more there are, so it is done only this often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

const MOST_ERRORS: usize = 8;

pub(super) struct ShaderErrors {
    inspector: Inspector,
    /// The targets that were failing when the script last started, which it may never use again.
    inherited: Vec<StatusRecord>,
    latest: Vec<String>,
    next_look: Instant,
}

impl ShaderErrors {
    pub(super) fn new(runtime: &Runtime) -> Self {
        Self {
            inspector: Inspector::new(runtime),
            inherited: Vec::new(),
            latest: Vec::new(),
            next_look: Instant::now(),
        }
    }

    pub(super) fn inherit(&mut self, failing: Vec<StatusRecord>) {
        self.inherited = failing;
        self.next_look = Instant::now();
    }

    /// Each failed compile, and each other reason for which a launch is failing.
    pub(super) fn current(&mut self) -> &[String] {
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
        let place = |it: &StatusRecord| (it.shader.clone(), it.target.clone(), it.dispatches);
        for record in self.inspector.runtime().client().failing() {
            let is_told = broken.iter().any(|it| it.identity == record.shader);
            let is_inherited = self.inherited.iter().any(|it| place(it) == place(&record));
            if let Some(reason) = record.last_error.filter(|_| !is_told && !is_inherited) {
                errors.push(format!("'{}' failed: {reason}", record.shader));
            }
        }
        errors.dedup();
        errors.truncate(MOST_ERRORS);
        errors
    }
}
