//! The reclaimable resources, gathered by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{MemoryReport, Reclaimable, family_name};
use crate::Resource;

/// The reclaimable resources of one owner, name and reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReclaimableGroup {
    /// The first part of the resources' keys. Bare keys have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The resources' name. A `*` stands for a number at the end.
    pub name: String,
    /// Why the resources seem not to be needed.
    pub reason: Reclaimable,
    /// The number of resources.
    pub count: u64,
    /// The sum of the resources' sizes.
    pub bytes: u64,
    /// The key of one that was made last.
    pub newest: Arc<str>,
    /// The frame that made the first.
    pub first_frame: u64,
    /// The frame that made the last.
    pub last_frame: u64,
    /// The group's mean growth from the first frame to the last. Zero if one frame made them all.
    pub bytes_per_frame: f64,
}

impl MemoryReport {
    /// The reclaimable resources by owner, name and reason, the largest group first.
    pub fn reclaimable_groups(&self) -> Vec<ReclaimableGroup> {
        let mut members = BTreeMap::<_, Vec<&Resource>>::new();
        for row in &self.resources {
            if let Some(reason) = row.reclaimable {
                let owner = &row.resource.owner;
                let group = (&owner.shader, group_name(family_name(owner)), reason);
                members.entry(group).or_default().push(&row.resource);
            }
        }
        let sum_up = |((owner, name, reason), mut rows): ((&Option<_>, _, _), Vec<&Resource>)| {
            rows.sort_by_key(|row| row.created_frame);
            let (first_frame, newest) = (rows[0].created_frame, rows[rows.len() - 1]);
            let later = rows.iter().filter(|row| row.created_frame > first_frame);
            let growth: u64 = later.map(|row| row.bytes).sum();
            ReclaimableGroup {
                owner: owner.clone(),
                name,
                reason,
                count: rows.len() as u64,
                bytes: rows.iter().map(|row| row.bytes).sum(),
                newest: newest.key.clone(),
                first_frame,
                last_frame: newest.created_frame,
                bytes_per_frame: growth as f64 / (newest.created_frame - first_frame).max(1) as f64,
            }
        };
        let mut groups = Vec::from_iter(members.into_iter().map(sum_up));
        groups.sort_by(|a, b| {
            let by_name = || alphanumeric_sort::compare_str(&a.name, &b.name);
            b.bytes.cmp(&a.bytes).then_with(by_name)
        });
        groups
    }
}

/// Names that differ only in a number at their end are one group, such as `tile*`.
pub(crate) fn group_name(name: &str) -> String {
    match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        stem if stem.len() < name.len() => format!("{stem}*"),
        _ => name.into(),
    }
}
