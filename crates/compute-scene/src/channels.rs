//! What passes read of the frame: depth, materials, the environment and the camera.

use compute_gpu::{
    Bind, Buffer, BufferDesc, Client, Dispatch, Imported, Object, Texture, TextureDesc, wgpu,
};
use compute_schema::TextureFormat;

use crate::kernel::Kernel;
use crate::{Camera, Scene, SceneError};

pub(crate) const UNWRAP: Kernel = Kernel {
    identity: "@builtin::scene.environment",
    bindings: "bindings: [{ name: panorama, kind: texture2d }, { name: faces, kind: storage2d, format: rgba16f }]
params: [{ name: is_srgb, type: bool }]",
    body: include_str!("environment.wgsl"),
};

/// Six faces of this side, one under another, fit in any device's largest texture.
const MAX_FACE: u32 = 1024;

/// A texture of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// `@scene.depth`: a depth format, 0 near and 1 far.
    Depth,
    /// `@scene.material`: `Rgba8Uint`, the material's index plus one, low byte first, and 0 for nothing.
    Material,
    /// `@scene.environment`: an array of cubes.
    Environment,
}

impl Channel {
    /// The key that a dispatch binds the channel by.
    pub const fn key(self) -> &'static str {
        match self {
            Self::Depth => "@scene.depth",
            Self::Material => "@scene.material",
            Self::Environment => "@scene.environment",
        }
    }

    fn check(self, texture: &wgpu::Texture) -> Result<(), SceneError> {
        let (format, layers) = (texture.format(), texture.depth_or_array_layers());
        let (fits, rule) = match self {
            Self::Depth => (
                format.has_depth_aspect() && layers == 1,
                "the depth channel is one image of a depth format",
            ),
            Self::Material => (
                format == wgpu::TextureFormat::Rgba8Uint && layers == 1,
                "the material channel is one image of Rgba8Uint",
            ),
            Self::Environment => (
                layers % 6 == 0,
                "the environment has six layers for each cube",
            ),
        };
        fits.then_some(()).ok_or(SceneError::Channel(rule))
    }
}

/// Draws a scene's depth and materials on demand, for a host that does not draw them on every frame anyway.
pub trait Painter: Send {
    /// Draws the depth and the materials, just before a dispatch binds either after a change of the scene.
    ///
    /// A painter gives its textures to [`Scene::set_channel`] and draws through
    /// [`Client::encode`](compute_gpu::Client::encode), so that it sees meshes as earlier calls left them.
    ///
    /// # Errors
    ///
    /// Whatever kept the painter from drawing, which fails the dispatch.
    fn paint(&mut self, scene: &Scene, camera: &Camera) -> Result<(), SceneError>;
}

#[derive(Default)]
pub(crate) struct PainterState {
    painter: Option<Box<dyn Painter>>,
    /// The scene's versions when the painter last drew.
    painted: Option<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct Channels {
    camera: Option<(Camera, Buffer)>,
    /// The imports in the order of [`Channel`], each with the host's texture.
    textures: [Option<(Imported, wgpu::Texture)>; 3],
}

impl Channels {
    fn set_camera(&mut self, client: &Client, camera: Camera) -> Result<(), SceneError> {
        let numbers = camera.numbers(client.device_limits().max_texture_dimension_2d)?;
        let buffer = match self.camera.as_ref().filter(|(_, buffer)| buffer.is_alive()) {
            Some((_, buffer)) => buffer.clone(),
            None => {
                let desc = BufferDesc::bytes(4 * numbers.len() as u64).readback();
                client.replace_buffer(Camera::KEY, desc)?
            }
        };
        buffer.write(&numbers, 0)?;
        self.camera = Some((camera, buffer));
        Ok(())
    }

    pub(crate) fn clear_camera(&mut self) {
        self.camera.take().inspect(|(_, buffer)| buffer.destroy());
    }

    /// Whether the channel with this key has been given anything.
    pub(crate) fn supplies(&self, key: &str) -> bool {
        let mut textures = self.textures.iter().flatten();
        textures.any(|(imported, _)| **imported.label() == *key)
            || key == Camera::KEY && self.camera.is_some()
    }

    /// Lets go of the old device's textures, and puts the camera on the new one.
    pub(crate) fn reset_gpu_state(&mut self, client: &Client) -> Result<(), SceneError> {
        for texture in &mut self.textures {
            texture.take_if(|(imported, _)| imported.was_lost());
        }
        let camera = self.camera.as_ref().map(|(camera, _)| *camera);
        camera.map_or(Ok(()), |camera| self.set_camera(client, camera))
    }
}

impl Scene {
    /// The keys by which calls bind the frame's channels.
    pub const CHANNELS: [&str; 4] = [
        Channel::Depth.key(),
        Channel::Material.key(),
        Channel::Environment.key(),
        Camera::KEY,
    ];

    /// Sets `@scene.camera`, and the view that a [`Painter`] draws.
    ///
    /// # Errors
    ///
    /// A field of the camera is out of range, or the upload is refused.
    pub fn set_camera(&self, camera: Camera) -> Result<(), SceneError> {
        let mut state = self.state();
        state.channels.set_camera(self.client(), camera)?;
        state.view_version += 1;
        Ok(())
    }

    /// The camera last set.
    pub fn camera(&self) -> Option<Camera> {
        Some(self.state().channels.camera.as_ref()?.0)
    }

    /// Makes a host's texture a channel, for later dispatches. Giving one texture again costs nothing.
    ///
    /// # Errors
    ///
    /// The texture's format or layers do not suit the channel, or the import is refused.
    pub fn set_channel(&self, channel: Channel, texture: &wgpu::Texture) -> Result<(), SceneError> {
        channel.check(texture)?;
        let current = &mut self.state().channels.textures[channel as usize];
        let live = current.as_ref().filter(|(imported, _)| imported.is_alive());
        if live.is_some_and(|(_, known)| known == texture) {
            return Ok(());
        }
        let bytes = |it: &wgpu::Texture| it.format().theoretical_memory_footprint(it.size());
        let (client, freed) = (self.client(), live.map_or(0, |(_, old)| bytes(old)));
        client.check_replacement(channel.key(), bytes(texture), freed)?;
        // The key must be free for the new one to get it.
        current.take().inspect(|(old, _)| old.destroy());
        let imported = self.client().import_texture(channel.key(), texture)?;
        if **imported.key() != *channel.key() {
            imported.destroy();
            return Err(SceneError::Channel(
                "another resource has the channel's key as its name",
            ));
        }
        *current = Some((imported, texture.clone()));
        Ok(())
    }

    /// Lets go of a channel's texture. Dispatches that bind the channel fail until it is set again.
    pub fn clear_channel(&self, channel: Channel) {
        let old = self.state().channels.textures[channel as usize].take();
        old.inspect(|(imported, _)| imported.destroy());
        self.painter_state().painted = None;
    }

    /// Has `painter` draw the depth and the materials when they are needed.
    pub fn set_painter(&self, painter: impl Painter + 'static) {
        *self.painter_state() = PainterState {
            painter: Some(Box::new(painter)),
            painted: None,
        };
    }

    /// Makes the environment one cube, from an equirectangular picture as the earlier calls leave it.
    ///
    /// The picture's middle lies along -z, +x is to the right of that, and the top row is +y. Values
    /// are kept as they are.
    ///
    /// # Errors
    ///
    /// The picture is no live 2D texture, or there is no room for the cube.
    pub fn set_environment(&self, panorama: &Texture) -> Result<(), SceneError> {
        self.unwrap_panorama(panorama, false)
    }

    /// As [`set_environment`](Self::set_environment), for a picture that holds sRGB values. The
    /// environment gets linear light.
    ///
    /// # Errors
    ///
    /// As for [`set_environment`](Self::set_environment).
    pub fn set_srgb_environment(&self, panorama: &Texture) -> Result<(), SceneError> {
        self.unwrap_panorama(panorama, true)
    }

    fn unwrap_panorama(&self, panorama: &Texture, is_srgb: bool) -> Result<(), SceneError> {
        let [width, ..] = panorama.extent();
        let is_picture = panorama.layers() == 1 && panorama.layer(0).is_ok();
        if !is_picture || panorama.format().class() != compute_schema::SampleClass::Float {
            return Err(SceneError::Channel(
                "the environment is made from a live 2D texture, with one layer and no integers",
            ));
        }
        let (client, side) = (self.client(), (width / 4).clamp(1, MAX_FACE));
        let face = wgpu::Extent3d {
            width: side,
            height: side,
            depth_or_array_layers: 1,
        };
        let cube = client.make(|device| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: Some(Channel::Environment.key()),
                size: wgpu::Extent3d {
                    depth_or_array_layers: 6,
                    ..face
                },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba16Float,
                usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        })?;
        let desc = TextureDesc::storage(side, 6 * side, TextureFormat::Rgba16f);
        let faces = client.create_texture("@scene.faces", desc)?;
        let fill = || {
            let call = Dispatch::new([side.div_ceil(8), side.div_ceil(8), 6])
                .bind(panorama)
                .bind(&faces)
                .param("is_srgb", is_srgb);
            let program = self.state().kernels.program(client, &UNWRAP).clone();
            program.dispatch(&call)?;
            self.set_channel(Channel::Environment, &cube)?;
            let ends = [Bind::from(&faces), Channel::Environment.key().into()];
            Ok(client.encode(ends, move |encoder, objects| {
                copy_faces(encoder, objects, face)
            })?)
        };
        let filled = fill();
        faces.destroy();
        filled
    }

    /// Brings the channels among a call's `keys` up to date.
    pub(crate) fn prepare_channels<'a>(
        &self,
        mut keys: impl Iterator<Item = &'a str>,
    ) -> Result<(), SceneError> {
        let is_painted = |key| [Channel::Depth.key(), Channel::Material.key()].contains(&key);
        if !keys.any(is_painted) {
            return Ok(());
        }
        let PainterState { painter, painted } = &mut *self.painter_state();
        let versions = {
            let state = self.state();
            Some((state.view_version, state.objects.version))
        };
        if let (Some(painter), Some(camera)) = (painter, self.camera())
            && *painted != versions
        {
            painter.paint(self, &camera)?;
            *painted = versions;
        }
        Ok(())
    }
}

fn copy_faces(encoder: &mut wgpu::CommandEncoder, objects: &[Object], face: wgpu::Extent3d) {
    let [Object::Texture(faces, _), Object::Texture(cube, _)] = objects else {
        return;
    };
    for layer in 0..6 {
        let [mut from, mut to] = [faces, cube].map(wgpu::Texture::as_image_copy);
        from.origin.y = layer * face.height;
        to.origin.z = layer;
        encoder.copy_texture_to_texture(from, to, face);
    }
}
