//! What a compile gives.

use std::sync::Arc;

use compute_schema::{FilledBy, Slot};
use compute_wgsl::{BufferLayout, Shader, ShaderUsage};
use smallvec::SmallVec;

use super::instrument::Instrumented;
use super::tuning::Autotuner;
use crate::command::ProgramDesc;
use crate::encode::KernelName;
use crate::model::is_writable;
use crate::observe::SharedTuningReport;

/// A pipeline, with all that a launch is validated against.
pub(crate) struct BuiltProgram {
    pub(crate) shader: Shader,
    /// The slots, except for the live counts' slots, which come last in a pipeline that has any.
    pub(crate) slots: Vec<Slot>,
    /// The slots that a call lists, if those are more than the entry point binds.
    pub(crate) listed_slots: Option<Vec<Slot>>,
    /// The slots whose `NAME_len()` can follow a live count.
    pub(crate) live_slots: Vec<usize>,
    pub(crate) desc: Arc<ProgramDesc>,
    pub(crate) name: Arc<KernelName>,
    /// The slots of each append output whose overflow is a failure, and of that output's counter.
    pub(crate) appends: Vec<(usize, usize)>,
    /// Whether the program has such outputs, or was built in checked mode.
    pub(crate) has_late_checks: bool,
    pub(crate) buffers: Vec<Option<BufferLayout>>,
    /// The (texture, sampler) pairs of slots that the shader samples with.
    pub(crate) sampling: Vec<(usize, usize)>,
    pub(crate) usage: Arc<ShaderUsage>,
    pub(crate) workgroup_size: [u32; 3],
    pub(crate) filters_float32: bool,
    pub(crate) pipeline: Pipeline,
    /// What tuning has done for all of the pipelines, unless it is off.
    pub(crate) tuning: Option<SharedTuningReport>,
    pub(crate) params_uniform: Option<wgpu::Buffer>,
    /// Why WebGPU would refuse the shader. A library answers for its own shaders, and has none.
    pub(crate) unportable: Vec<String>,
    /// What checked mode knows of the program. A library's shaders are never checked.
    pub(crate) checked: Option<Arc<Instrumented>>,
}

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) pipeline: wgpu::ComputePipeline,
    /// Finds faster pipelines for large launches, which take this one's bind groups.
    pub(crate) autotuner: Option<Arc<Autotuner>>,
    /// What fills a live count's slot for a buffer with no count, if the pipeline has such slots.
    pub(crate) all_live: Option<wgpu::Buffer>,
}

/// Which of a program's pipelines a launch needs.
///
/// Nearly all take the default, which is built with the program. Another is built when a launch
/// first asks for it, and that launch waits.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    /// The sampler slots that a bound texture's format keeps from filtering, in order.
    pub(crate) unfiltered: SmallVec<[usize; 2]>,
    /// Whether `NAME_len()` must follow live counts, where the default pipeline's does not.
    pub(crate) adds_live_counts: bool,
}

impl BuiltProgram {
    /// Why the program runs without checks in checked mode, if so.
    pub(crate) fn unchecked_reason(&self) -> Option<&String> {
        self.checked.as_ref()?.log.as_ref().err()
    }

    /// Whether the slot is writable, and the code has a write to the slot.
    pub(crate) fn writes(&self, slot: &Slot) -> bool {
        let is_written = |index: usize| self.usage.bindings[index].written;
        is_writable(slot) && slot.declared_by.is_none_or(is_written)
    }

    /// The slots that a call gives resources for.
    pub(crate) fn listed_slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        let slots = self.listed_slots.as_ref().unwrap_or(&self.slots).iter();
        slots.filter(|slot| !matches!(slot.filled_by, FilledBy::Params | FilledBy::LiveCount(_)))
    }

    /// The slots that a launch's bindings fill, which are all but the params uniform.
    pub(crate) fn bound_slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        let is_bound = |slot: &&Slot| slot.filled_by != FilledBy::Params;
        self.slots.iter().filter(is_bound)
    }
}
