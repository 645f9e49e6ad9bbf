//! The set of live resources, and the questions it answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::report::family_name;
use crate::{AbsentReason, Diagnosis, Owner, Resource};

/// What the rows of an inventory add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// The number of resources.
    pub count: u64,
    /// The sum of the resources' sizes.
    pub bytes: u64,
}

/// The live resources of one runtime.
///
/// Until [`mark_published`](Self::mark_published) it keeps the rows it is given
/// but shows none: every query answers as if it were empty.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    published: bool,
    /// In owner order, so one shader's rows, and one name's serials, are each a range.
    rows: RowsByOwner,
    bytes: u64,
}

/// Shared, because a frame that changes the inventory while a reader holds it must clone it first.
type RowsByOwner = BTreeMap<Arc<Owner>, Arc<Resource>>;

impl Inventory {
    /// Adds a row, replacing any with the same key. O(log n).
    pub fn insert(&mut self, resource: Resource) {
        self.bytes += resource.bytes;
        let owner = Arc::new(Owner::parse(&resource.key));
        if let Some(old) = self.rows.insert(owner, Arc::new(resource)) {
            self.bytes -= old.bytes;
        }
    }

    /// Takes out the row filed under `key`. O(log n).
    pub fn remove(&mut self, key: &str) -> Option<Resource> {
        let resource = self.rows.remove(&Owner::parse(key))?;
        self.bytes -= resource.bytes;
        Some(Arc::unwrap_or_clone(resource))
    }

    /// Makes the rows visible, from now on.
    pub fn mark_published(&mut self) {
        self.published = true;
    }

    /// False while the inventory cannot answer, which differs from holding nothing.
    pub fn is_published(&self) -> bool {
        self.published
    }

    /// Every row: bare keys first, then by shader, name and serial.
    pub fn resources(&self) -> impl ExactSizeIterator<Item = &Resource> {
        self.visible().values().map(Arc::as_ref)
    }

    /// The rows of the shader with this guid, by name and serial.
    pub fn owned_by<'a>(&'a self, guid: &str) -> impl Iterator<Item = &'a Resource> + use<'a> {
        let first = Owner {
            shader: Some(guid.to_owned()),
            name: String::new(),
            serial: None,
        };
        self.visible()
            .range::<Owner, _>(&first..)
            .take_while(move |(owner, _)| owner.shader == first.shader)
            .map(|(_, resource)| &**resource)
    }

    /// The row filed under exactly this key.
    pub fn get(&self, key: &str) -> Option<&Resource> {
        self.visible().get(&Owner::parse(key)).map(Arc::as_ref)
    }

    /// The count and bytes of all rows. O(1).
    pub fn totals(&self) -> Totals {
        if !self.published {
            return Totals::default();
        }
        Totals {
            count: self.rows.len() as u64,
            bytes: self.bytes,
        }
    }

    /// Says whether `key` names a resource and, if not, which part fails to match. O(log n),
    /// and for a bare key that names nothing, linear in the resources of its name.
    pub fn diagnose(&self, key: &str) -> Diagnosis {
        let owner = Owner::parse(key);
        let resource = self.get(key).cloned();
        let current = match owner.shader {
            Some(_) => self.newest(&owner),
            None if resource.is_none() => self.newest_bare(family_name(&owner)),
            None => None,
        };
        let current = current.map(|newest| newest.key.clone());
        let reason = match &owner.shader {
            _ if !self.published => AbsentReason::NotPublished,
            _ if resource.is_some() => AbsentReason::Resident,
            None => AbsentReason::Unowned,
            Some(_) if current.is_some() => AbsentReason::Replaced,
            Some(guid) if self.owned_by(guid).next().is_some() => AbsentReason::NameUnused,
            Some(_) => AbsentReason::OwnerAbsent,
        };
        Diagnosis {
            key: key.into(),
            exists: resource.is_some(),
            reason,
            resource,
            current,
        }
    }

    /// The JSON text served at `/zero/runtime/compute`, or at `resources` or `totals` under it.
    /// Any other path gives `None`.
    pub fn document(&self, path: &str) -> Option<String> {
        let json = match path.strip_prefix("/zero/runtime/compute")? {
            "" => serde_json::to_string(self),
            "/resources" => serde_json::to_string(&Vec::from_iter(self.resources())),
            "/totals" => serde_json::to_string(&self.totals()),
            _ => return None,
        };
        Some(json.expect("rows hold only strings, numbers and lists"))
    }

    fn visible(&self) -> &RowsByOwner {
        static EMPTY: RowsByOwner = BTreeMap::new();
        if self.published { &self.rows } else { &EMPTY }
    }

    /// The row with the highest serial among those of `owner`'s shader and name.
    fn newest(&self, owner: &Owner) -> Option<&Resource> {
        let with_serial = |serial| Owner {
            serial,
            ..owner.clone()
        };
        let serials = with_serial(None)..=with_serial(Some(u64::MAX));
        let (_, newest) = self.visible().range::<Owner, _>(serials).next_back()?;
        Some(newest)
    }

    /// The last made of the rows `name` and `name#serial`. The plain key is given out again once it
    /// is free, so serials only break ties within a frame.
    fn newest_bare(&self, name: &str) -> Option<&Resource> {
        let first = Owner {
            shader: None,
            name: format!("{name}#"),
            serial: None,
        };
        let later = self.visible().range::<Owner, _>(&first..);
        later
            .take_while(|(owner, _)| owner.shader.is_none() && owner.name.starts_with(&first.name))
            .map(|(_, row)| &**row)
            .chain(self.get(name))
            .max_by_key(|row| (row.created_frame, row.key.len(), &row.key))
    }
}

impl Serialize for Inventory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut document = serializer.serialize_struct("Inventory", 3)?;
        document.serialize_field("published", &self.published)?;
        document.serialize_field("resources", &Vec::from_iter(self.resources()))?;
        document.serialize_field("totals", &self.totals())?;
        document.end()
    }
}
