//! The memory report, cut down to what a page can take at any number of resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use compute::observe::{MemoryReport, MemorySums, OwnerSums, Reclaimable, ReclaimableGroup};
use serde::Serialize;

const MAX_RECLAIMABLE_ROWS: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Digest {
    frame: u64,
    #[serde(flatten)]
    sums: MemorySums,
    by_owner: BTreeMap<Arc<str>, OwnerSums>,
    by_format: BTreeMap<Arc<str>, MemorySums>,
    /// The reclaimable resources, the largest first.
    reclaimable: Vec<Idle>,
    /// How many resources are reclaimable, listed or not.
    reclaimable_count: usize,
    /// The groups of reclaimable resources, the largest first.
    reclaimable_groups: Vec<ReclaimableGroup>,
}

#[derive(Serialize)]
struct Idle {
    key: Arc<str>,
    bytes: u64,
    reclaimable: Reclaimable,
}

impl From<MemoryReport> for Digest {
    fn from(report: MemoryReport) -> Self {
        let mut reclaimable_groups = report.reclaimable_groups();
        reclaimable_groups.truncate(MAX_RECLAIMABLE_ROWS);
        let mut reclaimable = Vec::from_iter(report.resources.into_iter().filter_map(|row| {
            Some(Idle {
                reclaimable: row.reclaimable?,
                key: row.resource.key,
                bytes: row.resource.bytes,
            })
        }));
        let reclaimable_count = reclaimable.len();
        reclaimable.sort_by_key(|idle| std::cmp::Reverse(idle.bytes));
        reclaimable.truncate(MAX_RECLAIMABLE_ROWS);
        Self {
            frame: report.frame,
            sums: report.sums,
            by_owner: report.by_owner,
            by_format: report.by_format,
            reclaimable,
            reclaimable_count,
            reclaimable_groups,
        }
    }
}
