//! The bind groups over recycled buffers, which outlive the resources that they were made for.
//!
//! A launch that allocates its outputs has new resources on every frame, but the same memory.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{ResourceId, ResourceIds};

/// A bind group that has not been wanted for this many frames is dropped.
const IDLE_FRAMES: u64 = 120;

/// No more are kept, since some drivers map memory for each, and a process has only so many maps.
const MOST_GROUPS: usize = 4096;

/// What a bind group is made of.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Contents {
    pub(super) pipeline: wgpu::ComputePipeline,
    pub(super) params: Option<wgpu::Buffer>,
    pub(super) views: Vec<(usize, wgpu::TextureView)>,
    /// The [memory](crate::resources::ResourceEntry::memory) in each slot.
    pub(super) memories: ResourceIds,
}

#[derive(Default)]
pub(crate) struct KeptBindGroups {
    /// Each bind group, with the frame in which it was last wanted.
    groups: FxHashMap<Contents, (wgpu::BindGroup, u64)>,
    /// Every memory that one of the groups may hold.
    held: FxHashSet<ResourceId>,
    frame: u64,
}

impl KeptBindGroups {
    pub(super) fn find(&mut self, contents: &Contents) -> Option<wgpu::BindGroup> {
        let (group, wanted) = self.groups.get_mut(contents)?;
        *wanted = self.frame;
        Some(group.clone())
    }

    pub(super) fn keep(&mut self, contents: Contents, group: wgpu::BindGroup) {
        if self.groups.len() < MOST_GROUPS {
            self.held.extend(&contents.memories);
            self.groups.insert(contents, (group, self.frame));
        }
    }

    /// Drops the bind groups that hold memory which was `freed`, and now and then the idle ones.
    pub(crate) fn end_frame(&mut self, frame: u64, freed: impl Iterator<Item = ResourceId>) {
        self.frame = frame;
        let freed = FxHashSet::from_iter(freed.filter(|memory| self.held.remove(memory)));
        if !freed.is_empty() || frame.is_multiple_of(IDLE_FRAMES) {
            self.groups.retain(|contents, (_, wanted)| {
                *wanted + IDLE_FRAMES >= frame
                    && !contents.memories.iter().any(|it| freed.contains(it))
            });
        }
    }
}
