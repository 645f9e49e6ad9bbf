//! Which resources seem not to be needed.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::Holding;
use crate::{Owner, ResourceKind};

/// What was made or touched in this many frames before the report's is not judged.
const RECENT_FRAMES: u64 = 2;

/// Why a resource could probably be destroyed. It is an estimate: a script may still want it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reclaimable {
    /// The shader that made the resource was released, or its files are gone.
    OwnerGone,
    /// The resource has not been bound since a newer one of its name was made.
    Superseded,
    /// The resource has never been bound, read or copied from.
    NeverUsed,
}

impl Reclaimable {
    /// The name scripts see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OwnerGone => "ownerGone",
            Self::Superseded => "superseded",
            Self::NeverUsed => "neverUsed",
        }
    }
}

impl Serialize for Reclaimable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// The name that a resource was asked for by. A bare key's `name` still has its serial.
pub(crate) fn family_name(owner: &Owner) -> &str {
    match owner.name.split_once('#') {
        Some((name, _)) if owner.shader.is_none() => name,
        _ => &owner.name,
    }
}

pub(super) fn judge(frame: u64, holdings: &[Holding]) -> Vec<Option<Reclaimable>> {
    fn family(holding: &Holding) -> (Option<&str>, &str, ResourceKind) {
        let (owner, kind) = (&holding.resource.owner, holding.resource.kind);
        (owner.shader.as_deref(), family_name(owner), kind)
    }
    let mut newest = HashMap::new();
    for holding in holdings {
        let made = newest.entry(family(holding)).or_insert(0);
        *made = holding.activity.made.max(*made);
    }
    let reason = |holding| {
        let is_newest = |after| {
            newest
                .get(&family(holding))
                .is_none_or(|&made| made <= after)
        };
        let activity = &holding.activity;
        let last_used = activity.last_bound_frame.max(activity.last_read_frame);
        let last_touched = last_used
            .max(activity.last_written_frame)
            .max(activity.last_uploaded_frame)
            .unwrap_or(holding.resource.created_frame);
        if !holding.is_tracked || frame.saturating_sub(last_touched) <= RECENT_FRAMES {
            None
        } else if holding.owner_is_gone {
            Some(Reclaimable::OwnerGone)
        } else if !is_newest(activity.made.max(activity.bound_after)) {
            Some(Reclaimable::Superseded)
        } else {
            last_used.is_none().then_some(Reclaimable::NeverUsed)
        }
    };
    holdings.iter().map(reason).collect()
}
