//! The whole runtime at a glance.

use std::sync::Arc;

use compute_observe::{GpuMemory, Inventory, Totals};
use serde::Serialize;

use super::subject::{Home, Subject, reason_of};
use super::{Inspector, StatusSummary};

/// What [`Inspector::overview`] gives.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The latest frame.
    pub frame: u64,
    /// The GPU's name.
    pub adapter: Arc<str>,
    /// Whether the runtime is in checked mode.
    pub checked: bool,
    /// The GPU memory held.
    pub memory: GpuMemory,
    /// The inventory's sums.
    pub totals: Totals,
    /// Every known shader, used or not: the authors' by identity, then the runtime's own.
    pub shaders: Vec<ShaderSummary>,
}

/// One shader in a line.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ShaderSummary {
    /// The shader's name.
    pub identity: Arc<str>,
    /// The first part of the keys of the shader's resources. Empty if the identity does not resolve.
    pub guid: Arc<str>,
    /// The word for the worst state of the shader's program and its current variants.
    pub state: &'static str,
    /// Why the shader failed, or could not be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The totals of the shader's dispatches and of its variants' runs.
    #[serde(flatten)]
    pub status: StatusSummary,
    /// Whether dispatches run on an earlier program, because an edit failed.
    pub stale: bool,
    /// The shader's GPU time in the latest timed frame in which it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_ms: Option<f64>,
    /// The bytes of the resources that the shader owns.
    pub bytes: u64,
    /// Whether the shader is neither an asset nor registered, as the algorithms' and the scene's are.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
}

impl Inspector {
    /// The frame, the memory and a line for each shader.
    pub fn overview(&self) -> Overview {
        let client = self.runtime.client();
        let subjects = self.subjects();
        let inventory = client.inventory();
        let mut shaders = Vec::from_iter(subjects.values().map(|it| self.summary(it, &inventory)));
        shaders.retain(|shader| !shader.internal || shader.status.dispatches > 0);
        shaders.sort_by(|a, b| {
            let by_name = || alphanumeric_sort::compare_str(&*a.identity, &*b.identity);
            a.internal.cmp(&b.internal).then_with(by_name)
        });
        Overview {
            frame: client.frame(),
            adapter: self.runtime.client().adapter().name.into(),
            checked: client.is_checked(),
            memory: client.gpu_memory(),
            totals: inventory.totals(),
            shaders,
        }
    }

    pub(super) fn summary(&self, subject: &Subject, inventory: &Inventory) -> ShaderSummary {
        let state = subject.state();
        let timed = self.probe.timings(subject.filed_as(), 1).pop();
        ShaderSummary {
            identity: subject.identity.clone(),
            guid: subject.guid.clone(),
            state: state.as_str(),
            reason: match &subject.home {
                Home::Unresolvable(reason) => Some(reason.to_string()),
                _ => reason_of(state),
            },
            status: self.probe.summary(subject.filed_as()),
            stale: subject.is_stale(),
            gpu_ms: timed.map(|timed| timed.ms),
            bytes: inventory.owned_by(&subject.guid).map(|row| row.bytes).sum(),
            internal: matches!(subject.home, Home::Internal),
        }
    }
}
