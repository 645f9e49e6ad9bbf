//! What a memory report is made from.

use std::sync::Arc;

use crate::Resource;

/// A resource, where it lies, and what has been done with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Holding {
    /// The resource's row in the inventory.
    pub resource: Resource,
    /// A texture's format, or a buffer's element type.
    pub format: Arc<str>,
    /// Where the resource lies. `None` if it has an allocation of its own size to itself.
    pub placement: Option<Placement>,
    /// How many of the resource's first bytes are in use.
    pub live_bytes: u64,
    /// The resource's uses.
    pub activity: Activity,
    /// Whether `activity` has every use, and content may destroy the resource. Only then can it be
    /// reclaimable.
    pub is_tracked: bool,
    /// The name of the shader that owns the resource.
    pub owner_identity: Option<Arc<str>>,
    /// Whether the owning shader was released, or its files are gone.
    pub owner_is_gone: bool,
}

/// A place in an allocation that other resources may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Any number that is the same for just the resources of this allocation.
    pub allocation: u64,
    /// The size of the whole allocation.
    pub allocation_bytes: u64,
    /// Where the resource starts in the allocation.
    pub offset: u64,
}

/// When a resource was used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The resource's place in the order in which resources were made.
    pub made: u64,
    /// The place of the newest resource at the call that last bound this one. A frame is too coarse
    /// to say which of two calls came first.
    pub bound_after: u64,
    /// The last frame in which a dispatch that ran had the resource bound.
    pub last_bound_frame: Option<u64>,
    /// The last frame in which the GPU wrote the resource.
    pub last_written_frame: Option<u64>,
    /// The last frame in which the resource was read back or copied from.
    pub last_read_frame: Option<u64>,
    /// The last frame in which the CPU wrote the resource.
    pub last_uploaded_frame: Option<u64>,
}

impl Holding {
    /// A tracked resource that is all live, has its own allocation and has never been used.
    pub fn new(resource: Resource, format: Arc<str>) -> Self {
        Self {
            live_bytes: resource.bytes,
            resource,
            format,
            placement: None,
            activity: Activity::default(),
            is_tracked: true,
            owner_identity: None,
            owner_is_gone: false,
        }
    }
}
