//! The inventory, a page at a time.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;
use std::sync::Arc;

use compute_observe::{Diagnosis, Resource};
use serde::{Deserialize, Serialize};

use super::Inspector;

const MAX_PAGE_ROWS: usize = 500;

/// Which rows [`Inspector::resources`] gives. The default is the first hundred, by key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResourceQuery {
    /// The order. Rows that tie stay in the order of their keys.
    pub sort: SortBy,
    /// Whether the largest or last comes first.
    pub descending: bool,
    /// Text that a row's key, owner's identity, kind or format must hold, in either case.
    pub filter: String,
    /// Only the rows of the shader with this guid.
    pub owner: Option<String>,
    /// Only the rows that no shader owns.
    pub unowned: bool,
    /// The matching rows to pass over.
    pub offset: usize,
    /// How many to give, up to 500.
    pub limit: usize,
}

impl Default for ResourceQuery {
    fn default() -> Self {
        Self {
            sort: SortBy::Key,
            descending: false,
            filter: String::new(),
            owner: None,
            unowned: false,
            offset: 0,
            limit: 100,
        }
    }
}

/// A column of the inventory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SortBy {
    /// The owner's guid, the name and the serial.
    Key,
    /// The name and the serial.
    Name,
    /// The owner's identity.
    Owner,
    /// The kind.
    Kind,
    /// The size.
    Bytes,
    /// The frame that created it.
    CreatedFrame,
}

/// What [`Inspector::resources`] gives.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourcePage {
    /// How many rows match, on all pages.
    pub matching: usize,
    /// Their bytes.
    pub matching_bytes: u64,
    /// How many of them come before this page.
    pub offset: usize,
    /// The page.
    pub rows: Vec<ResourceRow>,
}

/// A row of the inventory, with its owner's name.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourceRow {
    /// The row.
    #[serde(flatten)]
    pub resource: Resource,
    /// The identity of the shader that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_identity: Option<Arc<str>>,
}

/// What one owner holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OwnerRow {
    /// The first part of its keys. The resources with bare keys have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guid: Option<String>,
    /// Its identity, if it is a shader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Arc<str>>,
    /// The number of its resources.
    pub count: u64,
    /// Their bytes.
    pub bytes: u64,
}

impl Inspector {
    /// A page of the inventory.
    pub fn resources(&self, query: &ResourceQuery) -> ResourcePage {
        let identities = self.identities_by_guid();
        let filter = query.filter.to_lowercase();
        let inventory = self.runtime.client().inventory();
        let mut rows: Vec<_> = (inventory.resources())
            .filter(|row| query.owner.is_none() || row.owner.shader == query.owner)
            .filter(|row| !query.unowned || row.owner.shader.is_none())
            .map(|row| {
                (
                    row,
                    (row.owner.shader.as_deref()).and_then(|it| identities.get(it)),
                )
            })
            .filter(|&(row, identity)| filter.is_empty() || mentions(row, identity, &filter))
            .collect();
        rows.sort_by(|&a, &b| match query.descending {
            true => query.sort.compare(b, a),
            false => query.sort.compare(a, b),
        });
        let page = (rows.iter().skip(query.offset)).take(query.limit.min(MAX_PAGE_ROWS));
        ResourcePage {
            matching: rows.len(),
            matching_bytes: rows.iter().map(|(row, _)| row.bytes).sum(),
            offset: query.offset.min(rows.len()),
            rows: page
                .map(|&(row, identity)| ResourceRow {
                    resource: row.clone(),
                    owner_identity: identity.cloned(),
                })
                .collect(),
        }
    }

    /// The inventory's bytes by owner, the largest first.
    pub fn owners(&self) -> Vec<OwnerRow> {
        let identities = self.identities_by_guid();
        let mut owners = Vec::<OwnerRow>::new();
        for row in self.runtime.client().inventory().resources() {
            let guid = &row.owner.shader;
            match owners.last_mut().filter(|last| last.guid == *guid) {
                Some(last) => (last.count, last.bytes) = (last.count + 1, last.bytes + row.bytes),
                None => owners.push(OwnerRow {
                    guid: guid.clone(),
                    identity: (guid.as_deref()).and_then(|guid| identities.get(guid).cloned()),
                    count: 1,
                    bytes: row.bytes,
                }),
            }
        }
        owners.sort_by_key(|owner| Reverse(owner.bytes));
        owners
    }

    /// Whether `key` names a resource and, if not, which part of it fails to match.
    pub fn diagnose(&self, key: &str) -> Diagnosis {
        self.runtime.client().inventory().diagnose(key)
    }

    fn identities_by_guid(&self) -> HashMap<Arc<str>, Arc<str>> {
        let references = self.runtime.catalog().known.lock().references();
        (references.iter())
            .map(|shader| (shader.guid().clone(), shader.identity().clone()))
            .collect()
    }
}

/// A row and its owner's identity.
type Named<'a> = (&'a Resource, Option<&'a Arc<str>>);

impl SortBy {
    fn compare(self, a: Named<'_>, b: Named<'_>) -> Ordering {
        fn owner<'a>((row, identity): Named<'a>) -> Option<&'a str> {
            (identity.map(|it| &**it)).or(row.owner.shader.as_deref())
        }
        let (left, right) = (a.0, b.0);
        match self {
            Self::Key => left.owner.cmp(&right.owner),
            Self::Name => {
                (&left.owner.name, left.owner.serial).cmp(&(&right.owner.name, right.owner.serial))
            }
            Self::Owner => owner(a).cmp(&owner(b)),
            Self::Kind => left.kind.as_str().cmp(right.kind.as_str()),
            Self::Bytes => left.bytes.cmp(&right.bytes),
            Self::CreatedFrame => left.created_frame.cmp(&right.created_frame),
        }
    }
}

fn mentions(row: &Resource, identity: Option<&Arc<str>>, lower_case: &str) -> bool {
    let identity = identity.map(|it| &**it);
    let texts = [
        Some(&*row.key),
        identity,
        Some(row.kind.as_str()),
        row.format,
    ];
    (texts.into_iter().flatten()).any(|text| text.to_lowercase().contains(lower_case))
}
