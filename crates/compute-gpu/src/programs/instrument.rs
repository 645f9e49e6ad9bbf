//! Builds a shader with the checks of checked mode, or says why the shader cannot have them.

use std::sync::Arc;

use compute_schema::{Slot, SlotKind};
use compute_wgsl::{Compiled, Generated, LogFormat, Profile, Shader};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::layout::log_layout;
use crate::command::Author;
use crate::model::{GpuError, Limits, SourceHash};

/// The most failures in one log, which must fit in a block.
const MAX_FAILURES: u32 = 1 << 16;

/// What checked mode knows of one compile.
pub(crate) struct Instrumented {
    /// The log's format, `None` if there is nothing to check, or why the shader runs unchecked.
    pub(crate) log: Result<Option<LogFormat>, String>,
    pub(crate) source: SourceHash,
    /// The lines whose failures have been logged.
    pub(crate) told: Mutex<FxHashSet<(Arc<str>, u32)>>,
}

impl Instrumented {
    /// The format of the log, if the program writes one.
    pub(crate) fn format(&self) -> Option<&LogFormat> {
        self.log.as_ref().ok()?.as_ref()
    }
}

pub(super) struct Instrumenter {
    device: wgpu::Device,
    failures: u32,
    checks_libraries: bool,
    max_storage_buffers: u32,
}

impl Instrumenter {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        Self {
            device: device.clone(),
            failures: limits.failures_per_dispatch.clamp(1, MAX_FAILURES),
            checks_libraries: limits.checks_libraries,
            max_storage_buffers: device.limits().max_storage_buffers_per_shader_stage,
        }
    }

    pub(super) fn covers(&self, author: Author) -> bool {
        author == Author::Content || self.checks_libraries
    }

    /// Builds a shader with checks. `build` gets the checked module and the layout of group 1.
    ///
    /// If no program comes back, the caller builds `plain`.
    pub(super) fn build<T>(
        &self,
        shader: &Shader,
        generated: &Generated,
        plain: &Compiled,
        profile: &Profile,
        build: impl FnOnce(Compiled, &wgpu::BindGroupLayout) -> Result<T, GpuError>,
    ) -> (Arc<Instrumented>, Option<T>) {
        let attempt = || {
            let checked = generated.checked(plain, profile, self.failures);
            let checked = checked.map_err(|errors| errors.first().to_string())?;
            let Some((compiled, format)) = checked else {
                return Ok(None);
            };
            let is_storage = |slot: &&Slot| matches!(slot.kind, SlotKind::Storage(_));
            let spent = compiled.slots.iter().filter(is_storage).count();
            if spent >= self.max_storage_buffers as usize {
                return Err(format!(
                    "it binds {spent} storage buffers, its messages need one more, and the device \
                     allows {} (max_storage_buffers_per_shader_stage)",
                    self.max_storage_buffers
                ));
            }
            let built = build(compiled, &log_layout(&self.device, format.has_shadow()))
                .map_err(|reason| format!("the device refused it with its checks: {reason}"))?;
            Ok(Some((format, built)))
        };
        let (log, built) = match attempt().map(Option::unzip) {
            Ok((format, built)) => (Ok(format), built),
            Err(reason) => (Err(reason), None),
        };
        let program = Instrumented {
            log,
            source: SourceHash::of(shader),
            told: Mutex::default(),
        };
        (Arc::new(program), built)
    }
}
