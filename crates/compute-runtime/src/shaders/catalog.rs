//! Every reference that a runtime has made, and the names that lead to them.

mod moves;
mod reload;
mod reload_thread;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_gpu::Client;
use compute_scene::Scene;
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::assets::changes::Inbox;
use crate::assets::{AssetStore, Library, Limits, ResolveError, ShaderAsset};
use crate::model_asset::ModelUse;
use crate::shader_ref::Origin;
use crate::{ShaderRef, TextureRef};
use reload::Reloads;
pub(crate) use reload_thread::ReloadThread;

pub(crate) struct Catalog {
    pub(crate) client: Client,
    pub(crate) scene: Scene,
    pub(crate) library: Arc<Library>,
    inbox: Arc<Inbox>,
    reloads: Reloads,
    /// That of the device which the textures are on.
    device_generation: AtomicU64,
    /// Taken before any reference's own lock. A reload never holds it while it reads.
    pub(crate) known: Mutex<Known>,
}

#[derive(Default)]
pub(crate) struct Known {
    /// The shaders that are or were assets, oldest first.
    shaders: Vec<Held>,
    /// A renamed shader keeps its old name here until another takes it.
    by_identity: HashMap<Arc<str>, (usize, ShaderRef)>,
    by_guid: HashMap<Arc<str>, usize>,
    /// Destroyed ones too, so that registering a name again makes no second program.
    pub(crate) registered: HashMap<Arc<str>, ShaderRef>,
    pub(crate) textures: HashMap<Arc<str>, TextureRef>,
    /// By guid.
    pub(crate) models: HashMap<Arc<str>, ModelUse>,
    /// The texture that the scene's environment follows.
    pub(crate) environment: Option<TextureRef>,
    pub(crate) dependencies: IndexSet<Arc<str>>,
    /// Each file that a script has read before it wrote it, if it did.
    pub(crate) files_read: BTreeSet<String>,
    pub(crate) files_written: BTreeSet<String>,
}

struct Held {
    shader: ShaderRef,
    /// Until a caller has had it, its guid can still change.
    is_handed_out: bool,
}

impl Catalog {
    pub(crate) fn new(client: Client, store: Arc<dyn AssetStore>, limits: Limits) -> Arc<Self> {
        // Before the search, so that nothing falls between the two.
        let inbox = Arc::new(Inbox::default());
        store.subscribe(inbox.sink());
        Arc::new(Self {
            scene: Scene::new(&client),
            client,
            library: Arc::new(Library::new(store, limits)),
            inbox,
            reloads: Reloads::default(),
            device_generation: 0.into(),
            known: Mutex::default(),
        })
    }

    /// Puts the texture assets that were resident on a new device.
    #[inline]
    pub(crate) fn follow_the_device(&self) {
        let generation = self.client.device_generation();
        if self.device_generation.swap(generation, Ordering::Relaxed) == generation {
            return;
        }
        let known = self.known.lock();
        let lost = known.textures.values().filter(|texture| texture.was_lost());
        let uploads = lost.map(|texture| texture.handle().map(drop));
        let environment = (known.environment.iter()).map(|it| it.fill_environment(&self.scene));
        for error in uploads.chain(environment).filter_map(Result::err) {
            tracing::warn!("[compute] a texture is missing on the new device: {error}");
        }
    }

    /// Notes files that content has looked at, unless it wrote them first.
    pub(crate) fn note_reads(&self, paths: impl IntoIterator<Item = String>) {
        let known = &mut *self.known.lock();
        let found = (paths.into_iter()).filter(|path| !known.files_written.contains(path));
        known.files_read.extend(found);
    }

    /// The shader that `name` leads to among today's assets.
    pub(crate) fn asset(self: &Arc<Self>, name: &str) -> Result<ShaderRef, ResolveError> {
        let attempt = || {
            let mut known = self.known.lock();
            let (place, shader) = self.find(&mut known, name, || self.library.find(name))?;
            known.shaders[place].is_handed_out = true;
            Ok(shader)
        };
        // It may be among changes that have not been searched yet.
        attempt().or_else(|_: ResolveError| {
            self.search();
            attempt()
        })
    }

    /// A registered shader, one that was in use under this name, or else an asset.
    pub(crate) fn shader(self: &Arc<Self>, name: &str) -> Result<ShaderRef, ResolveError> {
        let mut known = self.known.lock();
        if let Some(shader) = known.registered(name) {
            return Ok(shader);
        }
        if let Some((place, shader)) = known.held(name) {
            known.shaders[place].is_handed_out = true;
            return Ok(shader);
        }
        drop(known);
        self.asset(name)
    }

    /// The reference for `name`, which `look_up` finds in the library if there is none yet.
    fn find(
        self: &Arc<Self>,
        known: &mut Known,
        name: &str,
        look_up: impl FnOnce() -> Result<ShaderAsset, ResolveError>,
    ) -> Result<(usize, ShaderRef), ResolveError> {
        if let Some((place, shader)) = known.held(name)
            && let Some(asset) = shader.asset()
            && (asset.identity == *shader.identity() || *asset.guid == *name)
            && self.library.leads_to(&asset.identity, &asset.folder)
        {
            return Ok((place, shader));
        }
        let asset = look_up()?;
        let is_there =
            |shader: &ShaderRef| shader.asset().is_some_and(|at| at.folder == asset.folder);
        if let Some(found) = (known.by_identity.get(&asset.identity)).filter(|(_, it)| is_there(it))
        {
            return Ok(found.clone());
        }
        match known.by_guid.get(&asset.guid).copied() {
            None => Ok(self.hold(known, asset)),
            Some(place) => match known.shaders[place].shader.asset() {
                Some(first) => Err(ResolveError::DuplicateGuid {
                    guid: asset.guid,
                    folders: vec![first.folder.clone(), asset.folder],
                }),
                None => {
                    let shader = known.settle(place, asset);
                    self.reloads.queue_shader(&shader);
                    Ok((place, shader))
                }
            },
        }
    }

    fn hold(self: &Arc<Self>, known: &mut Known, asset: ShaderAsset) -> (usize, ShaderRef) {
        let (identity, guid) = (asset.identity.clone(), asset.guid.clone());
        let shader = ShaderRef::new(self, &identity, &guid, Origin::Asset(Arc::new(asset)));
        let place = known.shaders.len();
        known.shaders.push(Held {
            shader: shader.clone(),
            is_handed_out: false,
        });
        known.by_guid.insert(guid, place);
        known.by_identity.insert(identity, (place, shader.clone()));
        (place, shader)
    }
}

impl Known {
    /// The shader that has a reference already under this name or guid.
    pub(crate) fn existing(&self, name: &str) -> Option<ShaderRef> {
        self.registered(name).or_else(|| Some(self.held(name)?.1))
    }

    /// Every shader that has had a reference, whether or not it is still there.
    pub(crate) fn all_shaders(&self) -> impl Iterator<Item = &ShaderRef> {
        let assets = self.shaders.iter().map(|held| &held.shader);
        assets.chain(self.registered.values())
    }

    /// The shaders that are dependencies, and those registered.
    pub(crate) fn shaders_in_use(&self) -> impl Iterator<Item = &ShaderRef> {
        let assets = self.shaders.iter().map(|held| &held.shader);
        (assets.filter(|shader| shader.is_dependency())).chain(self.registered.values())
    }

    /// The assets that a caller has had compiled without making them dependencies.
    pub(crate) fn shaders_used_by_name(&self) -> impl Iterator<Item = &ShaderRef> {
        let handed_out = self.shaders.iter().filter(|held| held.is_handed_out);
        (handed_out.map(|held| &held.shader))
            .filter(|shader| shader.is_in_use() && !shader.is_dependency())
    }

    /// Every reference, under its latest identity. Of two with one identity, the later counts.
    pub(crate) fn references(&self) -> Vec<ShaderRef> {
        let holds_its_name = |place, held: &Held| {
            (self.by_identity.get(held.shader.identity())).is_some_and(|(it, _)| *it == place)
        };
        let (named, displaced): (Vec<_>, Vec<_>) = (self.shaders.iter().enumerate())
            .filter(|(place, held)| self.by_guid.get(held.shader.guid()) == Some(place))
            .partition(|&(place, held)| holds_its_name(place, held));
        let assets = displaced.into_iter().chain(named);
        (assets.map(|(_, held)| &held.shader))
            .chain(self.registered.values())
            .cloned()
            .collect()
    }

    fn registered(&self, name: &str) -> Option<ShaderRef> {
        let by_guid = || {
            uuid::Uuid::try_parse(name).ok()?;
            self.registered
                .values()
                .find(|shader| **shader.guid() == *name)
        };
        let shader = self.registered.get(name).or_else(by_guid)?;
        shader.is_registered().then(|| shader.clone())
    }

    fn held(&self, name: &str) -> Option<(usize, ShaderRef)> {
        let by_guid = || {
            let place = *self.by_guid.get(name)?;
            Some((place, self.shaders[place].shader.clone()))
        };
        self.by_identity.get(name).cloned().or_else(by_guid)
    }

    /// Makes `asset` the files of a shader that had others. The shader keeps its guid.
    fn settle(&mut self, place: usize, mut asset: ShaderAsset) -> ShaderRef {
        let held = &mut self.shaders[place];
        asset.guid = held.shader.guid().clone();
        held.shader = held.shader.moved_to(asset);
        let entry = (place, held.shader.clone());
        self.by_identity
            .insert(held.shader.identity().clone(), entry);
        held.shader.clone()
    }
}
