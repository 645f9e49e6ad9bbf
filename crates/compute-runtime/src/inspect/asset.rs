//! Which assets there are, what they hold, and which of them a run has used.

use std::collections::BTreeSet;
use std::sync::Arc;

use compute_gpu::{CompileError, ProgramState};
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Diagnostics, Profile};
use serde::Serialize;

use crate::assets::folder::Media;
use crate::assets::{MediaAsset, ResolveError};
use crate::model_asset::decode_model;
use crate::{Runtime, RuntimeError, ShaderRef};

/// A kind of asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AssetType {
    /// A `.computeShader` folder, or a `.shader` file marked for compute.
    ComputeShader,
    /// A PNG or EXR file.
    Texture,
    /// A glTF file.
    Mesh,
}

/// What [`Runtime::inspect`] says of an asset.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// Its name.
    pub identity: Arc<str>,
    /// Its guid.
    pub guid: Arc<str>,
    /// The word for its program's state. A texture is `ready` when resident, and else `absent`.
    /// A model is `failed` if it has errors, `ready` once it has been read, and else `absent`.
    pub status: &'static str,
    /// Its WGSL, if that can be read.
    pub source: Option<String>,
    /// What is wrong with its files, one message for each mistake.
    pub errors: Vec<String>,
    /// Its `README.md`.
    pub readme: Option<String>,
    /// Its parsed `.metadata`.
    #[doc(hidden)]
    pub metadata: Option<serde_json::Value>,
}

impl Runtime {
    /// The identity of every asset of a type, in order.
    pub fn list(&self, asset_type: AssetType) -> Vec<Arc<str>> {
        let library = &self.catalog().library;
        match asset_type {
            AssetType::ComputeShader => library.identities(),
            AssetType::Texture => library.media_identities(Media::Texture),
            AssetType::Mesh => library.media_identities(Media::Model),
        }
    }

    /// The identities that [`resolve`](Self::resolve), [`resolve_texture`](Self::resolve_texture)
    /// and [`find_model`](Self::find_model) have given, and those of the shaders of jobs and passes,
    /// each where it first came.
    pub fn dependencies(&self) -> Vec<Arc<str>> {
        self.catalog()
            .known
            .lock()
            .dependencies
            .iter()
            .cloned()
            .collect()
    }

    /// The store paths of the files that another machine would need to repeat this run: those of
    /// the dependencies and of what was inspected, what they and registered shaders have included,
    /// the buffers that models have read, and the files whose contents or version were asked for.
    #[doc(hidden)]
    pub fn files_used(&self) -> Vec<String> {
        let catalog = self.catalog();
        let known = catalog.known.lock();
        let mut files: BTreeSet<String> = known.files_read.clone();
        for shader in known.shaders_in_use() {
            // It may never have been read.
            shader.peek();
            files.extend(self.files_of(shader));
        }
        files.extend(
            known
                .textures
                .values()
                .flat_map(|texture| texture.asset().own_files()),
        );
        files.extend(known.models.values().flat_map(|model| model.files()));
        files
            .into_iter()
            .filter(|file| catalog.library.has_file(file))
            .collect()
    }

    /// The identities of the shaders that were compiled through [`shader`](Self::shader) alone, and
    /// whose files are not among the [`files_used`](Self::files_used).
    #[doc(hidden)]
    pub fn shaders_left_behind(&self) -> Vec<Arc<str>> {
        let known = self.catalog().known.lock();
        let is_needless = |file: &String| {
            known.files_read.contains(file)
                || known.files_written.contains(file)
                || !self.catalog().library.has_file(file)
        };
        let is_left = |shader: &&ShaderRef| !self.files_of(shader).iter().all(is_needless);
        (known.shaders_used_by_name().filter(is_left))
            .map(|shader| shader.identity().clone())
            .collect()
    }

    fn files_of(&self, shader: &ShaderRef) -> Vec<String> {
        let library = &self.catalog().library;
        let own = match shader.asset() {
            Some(asset) if asset.builtin => return Vec::new(),
            Some(asset) => library.own_files(&asset),
            None => Vec::new(),
        };
        [own, shader.includes_read()].concat()
    }

    /// Reads and checks the files of a shader, or else names a texture, or else decodes a model. It
    /// builds no program and records no dependency.
    pub fn inspect(&self, name: &str) -> Result<Inspection, RuntimeError> {
        match self.shader(name) {
            Ok(shader) => Ok(self.inspect_shader(&shader)),
            Err(error @ ResolveError::Unknown { .. }) => {
                Ok(self.inspect_media(name)?.ok_or(error)?)
            }
            Err(error) => Err(error.into()),
        }
    }

    fn inspect_media(&self, name: &str) -> Result<Option<Inspection>, ResolveError> {
        let library = &self.catalog().library;
        match library.find_media(Media::Texture, name) {
            Err(ResolveError::UnknownTexture { .. }) => {}
            texture => return Ok(Some(self.inspect_texture(texture?))),
        }
        match library.find_media(Media::Model, name) {
            Err(ResolveError::UnknownModel { .. }) => Ok(None),
            model => Ok(Some(self.inspect_model(model?))),
        }
    }

    fn inspect_shader(&self, shader: &ShaderRef) -> Inspection {
        let (loaded, state_is_current) = shader.peek();
        self.catalog().note_reads(self.files_of(shader));
        let state = shader.peek_state();
        let mut errors = match &state {
            ProgramState::Ready if state_is_current => Vec::new(),
            ProgramState::Failed(error) if state_is_current => match &**error {
                CompileError::Source(errors) => messages(errors),
                other => vec![other.to_string()],
            },
            _ => {
                let checked = loaded
                    .shader
                    .and_then(|shader| shader.compile(&any_device()));
                checked.err().as_ref().map(messages).unwrap_or_default()
            }
        };
        let (mut readme, mut metadata) = (None, None);
        if let Some(asset) = shader.asset() {
            let library = &self.catalog().library;
            let outcomes = [
                library.readme(&asset).map(|text| readme = text),
                library.metadata(&asset).map(|value| metadata = value),
            ];
            errors.extend(
                outcomes
                    .into_iter()
                    .filter_map(|outcome| Some(outcome.err()?.to_string())),
            );
        }
        Inspection {
            identity: shader.identity().clone(),
            guid: shader.guid().clone(),
            status: state.as_str(),
            source: shader.source().ok(),
            errors,
            readme,
            metadata,
        }
    }

    fn inspect_texture(&self, asset: MediaAsset) -> Inspection {
        self.catalog().note_reads(asset.own_files());
        let known = self.catalog().known.lock();
        let is_resident =
            (known.textures.get(&asset.guid)).is_some_and(|texture| texture.resident().is_some());
        let status = if is_resident { "ready" } else { "absent" };
        Inspection::of_media(asset, status, Vec::new())
    }

    fn inspect_model(&self, asset: MediaAsset) -> Inspection {
        self.catalog().note_reads(asset.own_files());
        match decode_model(&self.catalog().library, &asset.path) {
            Ok((_, buffers)) => self.catalog().note_reads(buffers),
            Err(error) => return Inspection::of_media(asset, "failed", vec![error.to_string()]),
        }
        let known = self.catalog().known.lock();
        let was_read = (known.models.get(&asset.guid)).is_some_and(|model| model.was_read);
        let status = if was_read { "ready" } else { "absent" };
        Inspection::of_media(asset, status, Vec::new())
    }
}

impl Inspection {
    /// Its `.metadata` as JSON text, if it has one.
    pub fn metadata_json(&self) -> Option<String> {
        self.metadata.as_ref().map(ToString::to_string)
    }

    fn of_media(asset: MediaAsset, status: &'static str, errors: Vec<String>) -> Self {
        Self {
            identity: asset.identity,
            guid: asset.guid,
            status,
            source: None,
            errors,
            readme: None,
            metadata: None,
        }
    }
}

fn messages(errors: &Diagnostics) -> Vec<String> {
    errors.iter().map(ToString::to_string).collect()
}

/// Finds the mistakes in a shader's text, and leaves what depends on the device to its compile.
fn any_device() -> Profile {
    const PLENTY: u32 = 1 << 30;
    let mut profile = Profile::portable();
    profile.capabilities = Capabilities::all();
    profile.max_workgroup_size = [PLENTY; 3];
    profile.max_workgroup_invocations = PLENTY;
    profile.max_workgroup_bytes = PLENTY;
    profile.max_sampled_textures = PLENTY;
    profile.max_storage_textures = PLENTY;
    profile.max_samplers = PLENTY;
    profile.max_uniform_buffers = PLENTY;
    profile.max_uniform_bytes = PLENTY.into();
    profile
}
