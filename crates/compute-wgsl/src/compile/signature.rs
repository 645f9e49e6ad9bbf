//! What a launch must know of an entry point before the launch is queued.

use compute_schema::Slot;

use crate::analysis::ShaderUsage;
use crate::generate::EXTENT_FUNCTIONS;
use crate::layout::BufferLayout;
use crate::profile::Profile;
use crate::source::{Ids, Shader};
use crate::text::Diagnostics;

/// What one entry point binds, and what it does with its bindings and its workgroups.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The slots of the declared bindings that the entry point reaches, in the order of the
    /// pipeline. Each has its layout, if it takes a buffer.
    pub slots: Vec<(Slot, Option<BufferLayout>)>,
    /// What the entry point really touches.
    pub usage: ShaderUsage,
    /// The entry point's `@workgroup_size`.
    pub workgroup_size: [u32; 3],
    /// Whether an extent is rounded up to whole workgroups, and the code never asks where it ends.
    pub overruns_extent: bool,
    shader: Shader,
    cooperates: bool,
}

impl Shader {
    /// Compiles the entry point for a launch, and gives its signature.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    pub fn signature(&self, profile: &Profile) -> Result<Signature, Diagnostics> {
        let shader = self.with(|inputs| inputs.mode.is_for_launch = true);
        let compiled = shader.with_ids(Ids::Extent).compile(profile)?;
        let asks_extent = || {
            let names = shader.names_reached(shader.code());
            EXTENT_FUNCTIONS.iter().any(|name| names.contains(name))
        };
        let unwritten = compiled.usage.bindings().map(|(_, how)| !how.written);
        let slots = std::iter::zip(compiled.slots, compiled.buffers);
        Ok(Signature {
            slots: slots
                .filter(|(slot, _)| slot.declared_by.is_some())
                .collect(),
            workgroup_size: compiled.workgroup_size,
            overruns_extent: compiled.cooperates && !asks_extent(),
            cooperates: compiled.cooperates,
            shader: shader.with(|inputs| inputs.mode.unwritten = unwritten.collect()),
            usage: compiled.usage,
        })
    }
}

impl Signature {
    /// Whether the entry point changes the counter of the binding at this place in `bindings:`.
    pub fn counts(&self, binding_index: usize) -> bool {
        self.usage.counted.contains(&binding_index)
    }

    /// The shader to make a program of, whose calls list just the [`slots`](Self::slots).
    ///
    /// Exactly the ids of an extent run, unless the entry point has a barrier, workgroup memory or
    /// a subgroup operation. Then whole workgroups do.
    pub fn shader(&self, ids: Ids) -> Shader {
        let is_exact = ids != Ids::Workgroups && !self.cooperates;
        let shader = self.shader.with_ids(ids);
        shader.with(|inputs| inputs.mode.is_exact = is_exact)
    }
}
