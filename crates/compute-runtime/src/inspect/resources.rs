//! The inventory, a page at a time.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;
use std::sync::Arc;

use alphanumeric_sort::compare_str;
use compute_observe::Resource;
use serde::{Deserialize, Serialize};

use super::Inspector;
use crate::ShaderRef;

const MAX_PAGE_ROWS: usize = 500;

/// Which rows [`Inspector::resources`] gives. The default is the first hundred, by key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResourceQuery {
    /// The order. Numbers in names count as numbers, and rows that tie are in the order of their keys.
    pub sort: SortBy,
    /// Whether the largest or last comes first.
    pub descending: bool,
    /// Text that a row's key, owner's identity, kind or format must hold, in either case. The key
    /// may be spelt with the identity in place of the guid, and spaces around the text do not count.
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
    /// The frame that created the resource.
    CreatedFrame,
}

/// What [`Inspector::resources`] gives.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourcePage {
    /// How many rows match, on all pages.
    pub matching: usize,
    /// The bytes of all matching rows.
    pub matching_bytes: u64,
    /// How many matching rows come before this page.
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
    /// The identity of the shader that made the resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_identity: Option<Arc<str>>,
}

/// What one owner holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OwnerRow {
    /// The first part of the owner's keys. The resources with bare keys have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guid: Option<String>,
    /// The owner's identity, if it is a shader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Arc<str>>,
    /// The number of the owner's resources.
    pub count: u64,
    /// The bytes of the owner's resources.
    pub bytes: u64,
}

impl Inspector {
    /// A page of the inventory.
    pub fn resources(&self, query: &ResourceQuery) -> ResourcePage {
        let identities = self.identities_by_guid();
        let filter = query.filter.trim().to_lowercase();
        let inventory = self.runtime.client().inventory();
        let identity_of = |row: &Resource| identities.get(row.owner.shader.as_deref()?);
        let mut rows: Vec<_> = inventory
            .resources()
            .filter(|row| query.owner.is_none() || row.owner.shader == query.owner)
            .filter(|row| !query.unowned || row.owner.shader.is_none())
            .map(|row| (row, identity_of(row)))
            .filter(|&(row, identity)| filter.is_empty() || mentions(row, identity, &filter))
            .collect();
        rows.sort_by(|&a, &b| {
            let (first, second) = if query.descending { (b, a) } else { (a, b) };
            let order = query.sort.compare(first, second);
            order.then_with(|| SortBy::Key.compare(a, b))
        });
        let limit = query.limit.min(MAX_PAGE_ROWS);
        let page = rows.iter().skip(query.offset).take(limit);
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
                Some(last) => {
                    last.count += 1;
                    last.bytes += row.bytes;
                }
                None => owners.push(OwnerRow {
                    guid: guid.clone(),
                    identity: guid
                        .as_deref()
                        .and_then(|guid| identities.get(guid).cloned()),
                    count: 1,
                    bytes: row.bytes,
                }),
            }
        }
        owners.sort_by_key(|owner| Reverse(owner.bytes));
        owners
    }

    pub(super) fn identities_by_guid(&self) -> HashMap<Arc<str>, Arc<str>> {
        let references = self.runtime.catalog().known.lock().references();
        let pair = |it: &ShaderRef| (it.guid().clone(), it.identity().clone());
        references.iter().map(pair).collect()
    }
}

/// A row and its owner's identity.
type Named<'a> = (&'a Resource, Option<&'a Arc<str>>);

impl SortBy {
    fn compare(self, a: Named<'_>, b: Named<'_>) -> Ordering {
        fn owner<'a>((row, identity): Named<'a>) -> &'a str {
            let identity = identity.map(|it| &**it);
            identity.or(row.owner.shader.as_deref()).unwrap_or_default()
        }
        let (left, right) = (a.0, b.0);
        let by_name = || {
            let (left, right) = (&left.owner, &right.owner);
            compare_str(&left.name, &right.name).then(left.serial.cmp(&right.serial))
        };
        match self {
            Self::Key => Ord::cmp(&left.owner.shader, &right.owner.shader).then_with(by_name),
            Self::Name => by_name(),
            Self::Owner => compare_str(owner(a), owner(b)),
            Self::Kind => left.kind.as_str().cmp(right.kind.as_str()),
            Self::Bytes => left.bytes.cmp(&right.bytes),
            Self::CreatedFrame => left.created_frame.cmp(&right.created_frame),
        }
    }
}

fn mentions(row: &Resource, identity: Option<&Arc<str>>, lower_case: &str) -> bool {
    let spelt = identity.zip(row.key.split_once("::"));
    let spelt = spelt.map(|(identity, (_, name))| format!("{identity}::{name}"));
    let texts = [
        Some(&*row.key),
        spelt.as_deref(),
        Some(row.kind.as_str()),
        row.format,
    ];
    let mut texts = texts.into_iter().flatten();
    texts.any(|text| text.to_lowercase().contains(lower_case))
}
