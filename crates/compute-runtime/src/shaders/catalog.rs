//! Every shader reference that a runtime has made, and the names that lead to them.

use std::collections::HashMap;
use std::sync::Arc;

use compute_assets::{ResolveError, ShaderAsset};
use compute_observe::Resource;
use parking_lot::Mutex;
use uuid::Uuid;

use super::ShaderRef;
use super::text::Origin;
use crate::context::Context;

/// Why a name stands for no owner of resources.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum OwnerError {
    #[error("a blank name stands for no shader")]
    Blank,
    #[error(transparent)]
    Resolve(#[from] ResolveError),
}

#[derive(Debug)]
pub(crate) struct Catalog {
    pub(crate) context: Arc<Context>,
    /// The references. Locked before any reference's own lock, and never while a reload reads.
    pub(crate) known: Mutex<Known>,
}

#[derive(Debug, Default)]
pub(crate) struct Known {
    /// The shaders that are or were assets, oldest first.
    pub(super) shaders: Vec<Entry>,
    /// A renamed shader keeps its old name here until another takes it.
    pub(super) by_identity: HashMap<Arc<str>, (usize, ShaderRef)>,
    pub(super) by_guid: HashMap<Arc<str>, usize>,
    /// Destroyed ones too, so that registering a name again makes no second program.
    pub(super) registered: HashMap<Arc<str>, ShaderRef>,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) shader: ShaderRef,
    /// Whether a caller has had the reference. Until then its guid can still change.
    pub(super) is_handed_out: bool,
}

impl Catalog {
    /// The shader that has a reference already under this name or guid.
    pub(crate) fn existing(&self, name: &str) -> Option<ShaderRef> {
        self.known.lock().existing(name)
    }

    /// The shader that `name` leads to among today's assets.
    pub(crate) fn asset(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        let attempt = || {
            let mut known = self.known.lock();
            let (index, shader) =
                self.find(&mut known, name, || self.context.library.find(name))?;
            known.shaders[index].is_handed_out = true;
            Ok(shader)
        };
        // It may be among changes that have not been searched yet.
        attempt().or_else(|_: ResolveError| {
            self.context.reloader.upgrade().inspect(|it| it.search());
            attempt()
        })
    }

    /// The reference for an asset whose files were just saved, unless a registered shader has its
    /// name. What is wrong with a name is said when the name is used.
    pub(crate) fn saved(&self, identity: &str) -> Option<ShaderRef> {
        let asset = self.context.library.find(identity);
        let known = &mut *self.known.lock();
        let namesake = known.registered.get(identity);
        if namesake.is_some_and(ShaderRef::is_registered) {
            return None;
        }
        Some(self.find(known, identity, || asset).ok()?.1)
    }

    pub(crate) fn resources_of(&self, name: &str) -> Result<Vec<Resource>, OwnerError> {
        if name.trim().is_empty() {
            return Err(OwnerError::Blank);
        }
        let inventory = self.context.client.inventory();
        let is_guid = || Uuid::try_parse(name).is_ok() || inventory.owned_by(name).next().is_some();
        let guid = match self.existing(name) {
            Some(shader) => shader.guid().clone(),
            None if is_guid() => name.into(),
            None => self.context.library.find(name)?.guid,
        };
        Ok(inventory.owned_by(&guid).cloned().collect())
    }

    /// The files of the shaders that are dependencies or registered.
    pub(crate) fn files_used(&self) -> Vec<String> {
        let known = self.known.lock();
        let assets = known.shaders.iter().map(|entry| &entry.shader);
        let used = assets.filter(|it| it.is_dependency());
        let mut files = Vec::new();
        for shader in used.chain(known.registered.values()) {
            // It may never have been read.
            shader.peek();
            files.extend(shader.files());
        }
        files
    }

    /// The assets that a caller has had compiled without making them dependencies, and whose files
    /// the run has not otherwise used.
    pub(crate) fn left_behind(&self) -> Vec<Arc<str>> {
        let used = self.context.dependencies.lock().clone();
        let is_left = |file: &String| {
            !used.files_read.contains(file)
                && !used.files_written.contains(file)
                && self.context.library.has_file(file)
        };
        let known = self.known.lock();
        let handed_out = known.shaders.iter().filter(|entry| entry.is_handed_out);
        handed_out
            .map(|entry| &entry.shader)
            .filter(|it| it.is_in_use() && !it.is_dependency() && it.files().iter().any(is_left))
            .map(|shader| shader.identity().clone())
            .collect()
    }

    /// A registered shader, one that was in use under this name, or else an asset.
    pub(crate) fn shader(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        let mut known = self.known.lock();
        if let Some(shader) = known.registered(name) {
            return Ok(shader);
        }
        if let Some((index, shader)) = known.by_name(name) {
            known.shaders[index].is_handed_out = true;
            return Ok(shader);
        }
        drop(known);
        self.asset(name)
    }

    /// The reference for `name`, which `look_up` finds in the library if there is none yet.
    fn find(
        &self,
        known: &mut Known,
        name: &str,
        look_up: impl FnOnce() -> Result<ShaderAsset, ResolveError>,
    ) -> Result<(usize, ShaderRef), ResolveError> {
        if let Some((index, shader)) = known.by_name(name)
            && let Some(asset) = shader.asset()
            && (asset.identity == *shader.identity() || *asset.guid == *name)
            && self.context.library.leads_to(&asset)
        {
            return Ok((index, shader));
        }
        let asset = look_up()?;
        let is_there =
            |shader: &ShaderRef| shader.asset().is_some_and(|at| at.folder == asset.folder);
        if let Some(found) = known.by_identity.get(&asset.identity)
            && is_there(&found.1)
        {
            return Ok(found.clone());
        }
        match known.by_guid.get(&asset.guid).copied() {
            None => Ok(self.add(known, asset)),
            Some(index) => match known.shaders[index].shader.asset() {
                Some(first) => Err(ResolveError::DuplicateGuid {
                    guid: asset.guid,
                    folders: vec![first.folder.clone(), asset.folder],
                }),
                None => {
                    let shader = known.settle(index, asset);
                    let reloader = self.context.reloader.upgrade();
                    reloader.inspect(|it| it.queue_shader(&shader));
                    Ok((index, shader))
                }
            },
        }
    }

    fn add(&self, known: &mut Known, asset: ShaderAsset) -> (usize, ShaderRef) {
        let (identity, guid) = (asset.identity.clone(), asset.guid.clone());
        let origin = Origin::Asset(Arc::new(asset));
        let shader = ShaderRef::new(&self.context, &identity, &guid, origin);
        let index = known.shaders.len();
        known.shaders.push(Entry {
            shader: shader.clone(),
            is_handed_out: false,
        });
        known.by_guid.insert(guid, index);
        known.by_identity.insert(identity, (index, shader.clone()));
        (index, shader)
    }
}

impl Known {
    pub(super) fn existing(&self, name: &str) -> Option<ShaderRef> {
        self.registered(name)
            .or_else(|| Some(self.by_name(name)?.1))
    }

    /// Every shader that has had a reference, whether or not it is still there.
    pub(crate) fn all_shaders(&self) -> impl Iterator<Item = &ShaderRef> {
        let assets = self.shaders.iter().map(|entry| &entry.shader);
        assets.chain(self.registered.values())
    }

    /// Every reference, under its latest identity. Of two with one identity, the later counts.
    pub(crate) fn references(&self) -> Vec<ShaderRef> {
        let holds_its_name = |(index, shader): &(usize, ShaderRef)| {
            let holder = self.by_identity.get(shader.identity());
            holder.is_some_and(|(holder, _)| holder == index)
        };
        let (named, displaced): (Vec<_>, Vec<_>) = self.current().partition(holds_its_name);
        let assets = displaced.into_iter().chain(named).map(|(_, shader)| shader);
        assets.chain(self.registered.values().cloned()).collect()
    }

    /// The shaders of assets that still hold their guids, each with its index.
    pub(super) fn current(&self) -> impl Iterator<Item = (usize, ShaderRef)> {
        let shaders = self.shaders.iter().map(|it| it.shader.clone()).enumerate();
        shaders.filter(|(index, shader)| self.by_guid.get(shader.guid()) == Some(index))
    }

    fn registered(&self, name: &str) -> Option<ShaderRef> {
        let by_guid = || {
            Uuid::try_parse(name).ok()?;
            self.registered.values().find(|it| **it.guid() == *name)
        };
        let shader = self.registered.get(name).or_else(by_guid)?;
        shader.is_registered().then(|| shader.clone())
    }

    fn by_name(&self, name: &str) -> Option<(usize, ShaderRef)> {
        let by_guid = || {
            let index = *self.by_guid.get(name)?;
            Some((index, self.shaders[index].shader.clone()))
        };
        self.by_identity.get(name).cloned().or_else(by_guid)
    }

    /// Makes `asset` the files of a shader that had others. The shader keeps its guid.
    pub(super) fn settle(&mut self, index: usize, mut asset: ShaderAsset) -> ShaderRef {
        let entry = &mut self.shaders[index];
        asset.guid = entry.shader.guid().clone();
        entry.shader = entry.shader.moved_to(asset);
        let identity = entry.shader.identity().clone();
        self.by_identity
            .insert(identity, (index, entry.shader.clone()));
        entry.shader.clone()
    }
}
