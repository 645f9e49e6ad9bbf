//! Keys: how they are given out, and how a key or a bare name finds its resource.

use std::sync::Arc;

use compute_observe::{Owner, ResourceKind};
use compute_schema::text::truncate;
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::CallError;
use super::resource::Resource;
use crate::model::{Absence, Limits};

pub(super) const MAX_NAME_BYTES: usize = 1024;

/// What a new resource is called.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub(super) owner: Option<&'a str>,
    pub(super) name: &'a str,
    /// Whether content may count on finding the resource by this name.
    pub(super) is_public: bool,
}

impl<'a> Name<'a> {
    pub(super) fn new(owner: Option<&'a str>, name: &'a str) -> Self {
        Self {
            owner,
            name,
            is_public: true,
        }
    }

    /// Whether the bare name finds its newest resource, whose key is `key`.
    pub(super) fn finds(self, key: &str) -> bool {
        self.is_public && (self.owner.is_some() || key == self.name)
    }
}

pub(super) struct Names {
    live: FxHashMap<Arc<str>, Arc<Resource>>,
    /// The keys that were live when the latest device was attached, until each is given out again.
    pub(super) lost: FxHashSet<Arc<str>>,
    /// By owner, which is empty for none.
    owners: FxHashMap<Box<str>, OwnerNames>,
    max_unused: usize,
    /// New names until the unused ones are counted again.
    until_sweep: usize,
}

#[derive(Default)]
struct OwnerNames {
    by_name: FxHashMap<Box<str>, Namesakes>,
    /// The highest serial of any name that was forgotten.
    forgotten: u64,
}

/// Everything made under one owner and name.
struct Namesakes {
    serial: u64,
    /// The key of the last resource of each kind.
    last_keys: Vec<(ResourceKind, Arc<str>)>,
}

impl Names {
    pub(super) fn new(limits: &Limits) -> Self {
        Self {
            live: FxHashMap::default(),
            lost: FxHashSet::default(),
            owners: FxHashMap::default(),
            max_unused: limits.unused_names,
            until_sweep: limits.unused_names,
        }
    }

    /// The next key for `name`. Serials are never given twice.
    pub(super) fn next_key(&mut self, name: Name<'_>) -> Result<Arc<str>, CallError> {
        let Name { owner, name, .. } = name;
        check_name(owner, name)?;
        if self.until_sweep == 0 {
            self.sweep();
        }
        let namesakes = self.namesakes_mut(owner, name);
        namesakes.serial += 1;
        let serial = namesakes.serial;
        Ok(match owner {
            Some(owner) => compute_observe::owned_key(owner, name, serial).into(),
            None if self.live.contains_key(name) => format!("{name}#{serial}").into(),
            None => name.into(),
        })
    }

    /// Files a resource. If that takes the bare name from a live one, gives the latter.
    pub(super) fn insert(
        &mut self,
        Name { owner, name, .. }: Name<'_>,
        resource: Arc<Resource>,
    ) -> Option<&Arc<Resource>> {
        let (kind, key) = (resource.desc.kind, resource.desc.key.clone());
        let last_keys = &mut self.namesakes_mut(owner, name).last_keys;
        let index = last_keys.iter().position(|(made, _)| *made == kind);
        let earlier = index.map(|index| last_keys.remove(index).1);
        last_keys.push((kind, key.clone()));
        if !self.lost.is_empty() {
            self.lost.remove(&key);
        }
        self.live.insert(key, resource);
        self.live.get(&owner.and(earlier)?)
    }

    pub(super) fn remove(&mut self, key: &str) {
        self.live.remove(key);
    }

    pub(super) fn forget_owner(&mut self, owner: &str) {
        self.owners.remove(owner);
    }

    pub(super) fn live(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.live.values()
    }

    pub(super) fn by_key(&self, key: &str) -> Option<&Arc<Resource>> {
        self.live.get(key)
    }

    /// The live resource with this key, or else the one that `owner` last made under this name.
    /// The error has the key that was meant.
    pub(super) fn find(
        &self,
        owner: &str,
        name: &str,
        kind: Option<ResourceKind>,
    ) -> Result<&Arc<Resource>, (Arc<str>, Absence)> {
        if let Some(resource) = self.by_key(name) {
            return Ok(resource);
        }
        let key = match self.last_key(owner, name, kind) {
            Some(key) => &**key,
            None if self.was_given(name) => name,
            None => return Err((name.into(), Absence::Unknown)),
        };
        match self.by_key(key) {
            Some(resource) => Ok(resource),
            None if self.lost.contains(key) => Err((key.into(), Absence::Lost)),
            None => Err((key.into(), Absence::Destroyed)),
        }
    }

    /// Whether `key` has ever named a resource.
    fn was_given(&self, key: &str) -> bool {
        let key = Owner::parse(key);
        let owner = key.shader.as_deref().unwrap_or_default();
        let namesakes = self.namesakes(owner, &key.name);
        namesakes.is_some_and(|namesakes| match key.serial {
            Some(serial) => (1..=namesakes.serial).contains(&serial),
            None => key.shader.is_none(),
        })
    }

    /// The key of what `owner` last made under `name`, alive or not: of this kind if there was one,
    /// or else of any, so that a failure can say what it is.
    fn last_key(&self, owner: &str, name: &str, kind: Option<ResourceKind>) -> Option<&Arc<str>> {
        let last_keys = &self.namesakes(owner, name)?.last_keys;
        let of_kind = last_keys.iter().find(|(made, _)| Some(*made) == kind);
        of_kind.or(last_keys.last()).map(|(_, key)| key)
    }

    /// The resource of this kind that `owner` last made under `name`, if it is alive.
    pub(super) fn last(
        &self,
        owner: &str,
        name: &str,
        kind: ResourceKind,
    ) -> Option<&Arc<Resource>> {
        self.by_key(self.last_key(owner, name, Some(kind))?)
            .filter(|resource| resource.desc.kind == kind)
    }

    fn namesakes(&self, owner: &str, name: &str) -> Option<&Namesakes> {
        self.owners.get(owner)?.by_name.get(name)
    }

    fn namesakes_mut(&mut self, owner: Option<&str>, name: &str) -> &mut Namesakes {
        let owner = owner.unwrap_or_default();
        let names = self.owners.entry(owner.into()).or_default();
        names.by_name.entry(name.into()).or_insert_with(|| {
            self.until_sweep = self.until_sweep.saturating_sub(1);
            Namesakes {
                serial: names.forgotten,
                last_keys: Vec::new(),
            }
        })
    }

    /// Forgets the names that find nothing, if there are too many.
    #[cold]
    fn sweep(&mut self) {
        let is_live = |(_, key): &(_, Arc<str>)| self.live.contains_key(key);
        let is_unused = |namesakes: &Namesakes| !namesakes.last_keys.iter().any(is_live);
        let all = self.owners.values().flat_map(|it| it.by_name.values());
        if all.filter(|namesakes| is_unused(namesakes)).count() >= self.max_unused {
            for names in self.owners.values_mut() {
                let unused = names
                    .by_name
                    .extract_if(|_, namesakes| is_unused(namesakes));
                names.forgotten = unused.fold(names.forgotten, |most, (_, it)| most.max(it.serial));
                names.by_name.shrink_to_fit();
            }
        }
        // Each sweep is paid for by as many new names as it has to look at.
        self.until_sweep = self.max_unused.max(self.live.len()).max(1);
    }
}

pub(super) fn check_name(owner: Option<&str>, name: &str) -> Result<(), CallError> {
    let reason = if name.trim().is_empty() {
        "it is blank"
    } else if name.len() > MAX_NAME_BYTES {
        "it is longer than 1024 bytes"
    } else if owner.is_none() && (name.contains("::") || name.contains('#')) {
        "`::` and `#` mark the owner and the serial in a key"
    } else {
        return Ok(());
    };
    Err(CallError::BadName {
        name: truncate(name, 64),
        reason,
    })
}
