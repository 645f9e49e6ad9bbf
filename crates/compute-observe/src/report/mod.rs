//! What resources need, as against what their sizes add up to.

mod groups;
mod holding;
mod reclaim;
mod spans;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

pub use groups::ReclaimableGroup;
pub(crate) use groups::group_name;
pub use holding::{Activity, Holding, Placement};
pub use reclaim::Reclaimable;
pub(crate) use reclaim::family_name;

use crate::Resource;
use spans::Spans;

/// The key in [`MemoryReport::by_owner`] of the resources that have no owner.
pub const UNOWNED: &str = "unowned";

/// What a set of resources comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MemorySums {
    /// The number of resources.
    pub count: u64,
    /// The sum of the resources' sizes.
    pub nominal_bytes: u64,
    /// The union of the resources' ranges: each allocation, and each overlap in one, counts once.
    pub allocated_bytes: u64,
    /// The whole of each distinct allocation that holds one of the resources.
    pub backing_bytes: u64,
    /// Like `allocated_bytes`, with an append output counted only up to its count.
    pub live_bytes: u64,
    /// What destroying the [reclaimable](Reclaimable) ones would take off `allocated_bytes`.
    pub reclaimable_bytes: u64,
}

/// One owner's share of a [`MemoryReport`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OwnerSums {
    /// The name of the shader, if the owner is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Arc<str>>,
    /// The owner's resources.
    #[serde(flatten)]
    pub sums: MemorySums,
}

/// A row of the inventory, and how it has been used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MemoryRow {
    /// The row.
    #[serde(flatten)]
    pub resource: Resource,
    /// The resource's bytes, or an append output's up to its count.
    pub live_bytes: u64,
    /// The last frame in which a dispatch that ran had the resource bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_bound_frame: Option<u64>,
    /// The last frame in which the GPU wrote the resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_written_frame: Option<u64>,
    /// Why the resource seems not to be needed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reclaimable: Option<Reclaimable>,
}

/// What wgpu's allocator says of the same moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AllocatorCheck {
    /// The part of `backing_bytes` that the allocator has too. A host's own objects are
    /// not looked for.
    pub confirmed_bytes: u64,
    /// The bytes set aside for the confirmed part, with the driver's padding.
    pub padded_bytes: u64,
    /// All allocations on the device, the host's included.
    pub device_bytes: u64,
    /// The blocks that the allocations are cut from.
    pub reserved_bytes: u64,
}

/// Where a runtime's GPU memory is at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MemoryReport {
    /// The frame that the report was taken in.
    pub frame: u64,
    /// All the resources.
    #[serde(flatten)]
    pub sums: MemorySums,
    /// Sums by the first part of the keys, or [`UNOWNED`]. An overlap between two owners counts in
    /// both.
    pub by_owner: BTreeMap<Arc<str>, OwnerSums>,
    /// By a texture's format or a buffer's element type.
    pub by_format: BTreeMap<Arc<str>, MemorySums>,
    /// Each resource, in the inventory's order.
    pub resources: Vec<MemoryRow>,
    /// What wgpu's allocator says. Absent on a backend that gives no report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allocator: Option<AllocatorCheck>,
}

impl MemoryReport {
    /// Adds up what was held in `frame`. O(n log n).
    pub fn new(frame: u64, mut holdings: Vec<Holding>) -> Self {
        holdings.sort_unstable_by(|a, b| a.resource.owner.cmp(&b.resource.owner));
        let reasons = reclaim::judge(frame, &holdings);
        let mut all = Spans::default();
        let mut owners = BTreeMap::<&str, (_, Spans)>::new();
        let mut formats = BTreeMap::<&Arc<str>, Spans>::new();
        for (holding, reason) in holdings.iter().zip(&reasons) {
            let guid = holding.resource.owner.shader.as_deref().unwrap_or(UNOWNED);
            let (_, owner) = owners
                .entry(guid)
                .or_insert_with(|| (holding.owner_identity.clone(), Spans::default()));
            for spans in [&mut all, owner, formats.entry(&holding.format).or_default()] {
                spans.add(holding, reason.is_some());
            }
        }
        let of_owner = |(guid, (identity, spans)): (&str, (_, Spans))| {
            let sums = spans.sums();
            (guid.into(), OwnerSums { identity, sums })
        };
        let of_format = |(format, spans): (&Arc<str>, Spans)| (format.clone(), spans.sums());
        let row = |(holding, reclaimable): (Holding, _)| MemoryRow {
            live_bytes: holding.live_bytes,
            last_bound_frame: holding.activity.last_bound_frame,
            last_written_frame: holding.activity.last_written_frame,
            resource: holding.resource,
            reclaimable,
        };
        Self {
            frame,
            sums: all.sums(),
            by_owner: owners.into_iter().map(of_owner).collect(),
            by_format: formats.into_iter().map(of_format).collect(),
            resources: holdings.into_iter().zip(reasons).map(row).collect(),
            allocator: None,
        }
    }
}
