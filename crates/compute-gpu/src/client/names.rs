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

    /// Whether the bare name finds the newest resource of that name, which has this key.
    pub(super) fn finds(self, key: &str) -> bool {
        self.is_public && (self.owner.is_some() || key == self.name)
    }
}

pub(super) struct Names {
    live: FxHashMap<Arc<str>, Arc<Resource>>,
    /// The keys that were live when the latest device was attached, until each is given out again.
    pub(super) lost: FxHashSet<Arc<str>>,
    /// By owner, which is empty for none.
    owners: FxHashMap<Box<str>, Lines>,
    max_unused: usize,
    /// New names until the unused ones are counted again.
    until_sweep: usize,
}

#[derive(Default)]
struct Lines {
    by_name: FxHashMap<Box<str>, Line>,
    /// The highest serial of any name that was forgotten.
    forgotten: u64,
}

/// Everything made under one owner and name.
struct Line {
    serial: u64,
    /// The last one of each kind.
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
    pub(super) fn next_key(
        &mut self,
        Name { owner, name, .. }: Name<'_>,
    ) -> Result<Arc<str>, CallError> {
        check_name(owner, name)?;
        if self.until_sweep == 0 {
            self.sweep();
        }
        let line = self.line_mut(owner, name);
        line.serial += 1;
        let serial = line.serial;
        Ok(match owner {
            Some(owner) => compute_observe::owned_key(owner, name, serial).into(),
            None if self.live.contains_key(name) => format!("{name}#{serial}").into(),
            None => name.into(),
        })
    }

    /// Gives the live resource that the bare name found until now, if it now finds the new one.
    pub(super) fn insert(
        &mut self,
        Name { owner, name, .. }: Name<'_>,
        resource: Arc<Resource>,
    ) -> Option<&Arc<Resource>> {
        let (kind, key) = (resource.desc.kind, resource.desc.key.clone());
        let last_keys = &mut self.line_mut(owner, name).last_keys;
        let earlier = (last_keys.iter().position(|(made, _)| *made == kind))
            .map(|index| last_keys.remove(index).1);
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
    ) -> Result<&Resource, (Arc<str>, Absence)> {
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
        let Owner {
            shader,
            name,
            serial,
            ..
        } = Owner::parse(key);
        let line = self.line(shader.as_deref().unwrap_or_default(), &name);
        line.is_some_and(|line| {
            serial.map_or(shader.is_none(), |serial| {
                (1..=line.serial).contains(&serial)
            })
        })
    }

    /// The key of what `owner` last made under `name`, alive or not: of this kind if there was one,
    /// or else of any, so that a failure can say what it is.
    fn last_key(&self, owner: &str, name: &str, kind: Option<ResourceKind>) -> Option<&Arc<str>> {
        let last_keys = &self.line(owner, name)?.last_keys;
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

    fn line(&self, owner: &str, name: &str) -> Option<&Line> {
        self.owners.get(owner)?.by_name.get(name)
    }

    fn line_mut(&mut self, owner: Option<&str>, name: &str) -> &mut Line {
        let lines = self
            .owners
            .entry(owner.unwrap_or_default().into())
            .or_default();
        lines.by_name.entry(name.into()).or_insert_with(|| {
            self.until_sweep = self.until_sweep.saturating_sub(1);
            Line {
                serial: lines.forgotten,
                last_keys: Vec::new(),
            }
        })
    }

    /// Forgets the names that find nothing, if there are too many.
    #[cold]
    fn sweep(&mut self) {
        let is_unused =
            |line: &Line| !(line.last_keys.iter()).any(|(_, key)| self.live.contains_key(key));
        let all = self
            .owners
            .values()
            .flat_map(|lines| lines.by_name.values());
        if all.filter(|line| is_unused(line)).count() >= self.max_unused {
            for lines in self.owners.values_mut() {
                let unused = lines.by_name.extract_if(|_, line| is_unused(line));
                lines.forgotten = unused.fold(lines.forgotten, |most, (_, it)| most.max(it.serial));
                lines.by_name.shrink_to_fit();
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
