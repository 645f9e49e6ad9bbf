//! Which assets there are, what they hold, and which of them a run has used.

use std::collections::BTreeSet;
use std::sync::Arc;

use compute_gpu::{CompileError, ProgramState};
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Diagnostics, Profile};
use serde::Serialize;

use crate::assets::{ResolveError, TextureAsset};
use crate::{Runtime, RuntimeError, ShaderRef};

/// A kind of asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AssetType {
    /// A `.computeShader` folder, or a `.shader` file marked for compute.
    ComputeShader,
    /// A PNG or EXR file.
    Texture,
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
    pub status: &'static str,
    /// Its WGSL, if that can be read.
    pub source: Option<String>,
    /// What is wrong with its files, one message for each mistake.
    pub errors: Vec<String>,
    /// Its `README.md`.
    pub readme: Option<String>,
    /// Its parsed `.metadata`.
    pub metadata: Option<serde_json::Value>,
}

impl Runtime {
    /// The identity of every asset of a type, in order.
    pub fn list(&self, asset_type: AssetType) -> Vec<Arc<str>> {
        let library = &self.catalog().library;
        match asset_type {
            AssetType::ComputeShader => library.identities(),
            AssetType::Texture => library.texture_identities(),
        }
    }

    /// The identities that [`resolve`](Self::resolve) and [`resolve_texture`](Self::resolve_texture)
    /// have given, in that order.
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
    /// the dependencies, what they and registered shaders include, and what
    /// [`read_file`](Self::read_file) found there.
    pub fn files_used(&self) -> Vec<String> {
        let catalog = self.catalog();
        let known = catalog.known.lock();
        let mut files: BTreeSet<String> = known.files_read.clone();
        for shader in known.shaders_in_use() {
            let asset = shader.asset();
            if !asset.as_ref().is_some_and(|asset| asset.builtin) {
                files.extend(asset.iter().flat_map(|asset| asset.own_files()));
                files.extend(shader.peek().0.includes().map(str::to_owned));
            }
        }
        files.extend(
            known
                .textures
                .values()
                .flat_map(|texture| texture.asset().own_files()),
        );
        files
            .into_iter()
            .filter(|file| catalog.library.has_file(file))
            .collect()
    }

    /// Reads and checks the files of a shader, or else names a texture. It builds no program and
    /// records no dependency.
    pub fn inspect(&self, name: &str) -> Result<Inspection, RuntimeError> {
        match self.shader(name) {
            Ok(shader) => Ok(self.inspect_shader(&shader)),
            Err(error @ ResolveError::Unknown { .. }) => {
                match self.catalog().library.find_texture(name) {
                    Ok(texture) => Ok(self.inspect_texture(texture)),
                    Err(ResolveError::UnknownTexture { .. }) => Err(error.into()),
                    Err(about_texture) => Err(about_texture.into()),
                }
            }
            Err(error) => Err(error.into()),
        }
    }

    fn inspect_shader(&self, shader: &ShaderRef) -> Inspection {
        let (loaded, state_is_current) = shader.peek();
        let state = shader.state();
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

    fn inspect_texture(&self, asset: TextureAsset) -> Inspection {
        let known = self.catalog().known.lock();
        let is_resident =
            (known.textures.get(&asset.guid)).is_some_and(|texture| texture.is_resident());
        Inspection {
            identity: asset.identity,
            guid: asset.guid,
            status: if is_resident { "ready" } else { "absent" },
            source: None,
            errors: Vec::new(),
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
