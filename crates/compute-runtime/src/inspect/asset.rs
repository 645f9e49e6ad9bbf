//! What one asset holds, as scripts inspect it.

use std::sync::Arc;

use compute_assets::{MediaAsset, MediaKind, Metadata, ResolveError};
use compute_gpu::{CompileError, ProgramState};
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Diagnostics, Profile};
use serde::Serialize;

use crate::{Runtime, ShaderRef};

/// A kind of asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AssetType {
    /// A `.computeShader` folder, or a `.shader` file marked for compute.
    ComputeShader,
    /// An image file.
    Texture,
    /// A glTF file.
    Mesh,
}

/// What [`Runtime::inspect`] says of an asset.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The asset's name.
    pub identity: Arc<str>,
    /// The asset's guid.
    pub guid: Arc<str>,
    /// The state of a shader's program. A texture is `ready` when resident, and else `absent`.
    /// A model is `failed` if it has errors, `ready` once it has been read, and else `absent`.
    pub status: &'static str,
    /// A shader's WGSL, if that can be read.
    pub source: Option<String>,
    /// What is wrong with the asset's files, one message for each mistake.
    pub errors: Vec<String>,
    /// A shader's `README.md`.
    pub readme: Option<String>,
    /// A shader's parsed `.metadata`.
    pub metadata: Option<Metadata>,
}

impl Inspection {
    pub(crate) fn of(runtime: &Runtime, name: &str) -> Result<Self, ResolveError> {
        let unknown = match runtime.shader(name) {
            Err(unknown @ ResolveError::Unknown { .. }) => unknown,
            shader => return Ok(Self::of_shader(runtime, &shader?)),
        };
        let library = &runtime.context().library;
        let kind = library.media_kind_of(name).ok_or(unknown)?;
        let asset = library.find_media(kind, name)?;
        Ok(Self::of_media(runtime, kind, asset))
    }

    fn of_shader(runtime: &Runtime, shader: &ShaderRef) -> Self {
        let (loaded, state_is_current) = shader.peek();
        runtime.context().note_reads(shader.files());
        let state = shader.peek_state();
        let mut errors = match &state {
            ProgramState::Ready if state_is_current => Vec::new(),
            ProgramState::Failed(error) if state_is_current => match &**error {
                CompileError::Source(errors) => messages(errors),
                other => vec![other.to_string()],
            },
            _ => {
                let checked = loaded.shader.and_then(|it| it.compile(&any_device()));
                checked.err().as_ref().map(messages).unwrap_or_default()
            }
        };
        let (library, asset) = (&runtime.context().library, shader.asset());
        let readme = asset.as_ref().map_or(Ok(None), |it| library.readme(it));
        let metadata = asset.as_ref().map_or(Ok(None), |it| library.metadata(it));
        errors.extend(readme.as_ref().err().map(ToString::to_string));
        errors.extend(metadata.as_ref().err().map(ToString::to_string));
        Self {
            identity: shader.identity().clone(),
            guid: shader.guid().clone(),
            status: state.as_str(),
            source: shader.source().ok(),
            errors,
            readme: readme.unwrap_or_default(),
            metadata: metadata.unwrap_or_default(),
        }
    }

    fn of_media(runtime: &Runtime, kind: MediaKind, asset: MediaAsset) -> Self {
        runtime.context().note_reads(asset.own_files());
        let mut errors = Vec::new();
        let is_ready = if kind == MediaKind::Model {
            match runtime.models().decode(&asset.path) {
                Ok((_, buffers)) => runtime.context().note_reads(buffers),
                Err(error) => errors.push(error.to_string()),
            }
            runtime.models().was_read(&asset.guid)
        } else {
            runtime.textures().is_resident(&asset.guid)
        };
        Self {
            identity: asset.identity,
            guid: asset.guid,
            status: match is_ready {
                _ if !errors.is_empty() => "failed",
                true => "ready",
                false => "absent",
            },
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
