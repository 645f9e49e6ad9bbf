//! Why a key names nothing.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::Resource;

/// How far a key matches the inventory. The set is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AbsentReason {
    /// The key names a live resource.
    Resident,
    /// There is no inventory to look in yet.
    NotPublished,
    /// The shader and the name match, the serial does not.
    Replaced,
    /// The shader matches, the name does not.
    NameUnused,
    /// The shader owns nothing.
    OwnerAbsent,
    /// A bare key that matches nothing.
    Unowned,
}

impl AbsentReason {
    /// Every reason.
    pub const ALL: &[Self] = &[
        Self::Resident,
        Self::NotPublished,
        Self::Replaced,
        Self::NameUnused,
        Self::OwnerAbsent,
        Self::Unowned,
    ];

    /// The name scripts see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Resident => "resident",
            Self::NotPublished => "notPublished",
            Self::Replaced => "replaced",
            Self::NameUnused => "nameUnused",
            Self::OwnerAbsent => "ownerAbsent",
            Self::Unowned => "unowned",
        }
    }
}

impl Serialize for AbsentReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// The answer of [`Inventory::diagnose`](crate::Inventory::diagnose).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The key that was asked about.
    pub key: Arc<str>,
    /// Whether the key names a live resource.
    pub exists: bool,
    /// How far the key matches.
    pub reason: AbsentReason,
    /// The row, when it exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Resource>,
    /// The live key of the same shader and name with the highest serial. For a bare key that names
    /// nothing, the newest live key of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current: Option<Arc<str>>,
}
