//! The GPU objects that the engine owns, and lends to content.

use anyhow::{Context, Result};
use compute::gpu::{Client, ElementType};
use compute::wgpu;
use wgpu::util::DeviceExt;

const BEADS: u32 = 6000;
const SPACING: f64 = 0.027;
const GLOW_SIDE: u32 = 128;

pub(crate) struct World {
    /// The beads, each with a place, a radius and a hue. The view is 2 high, around the origin.
    beads: wgpu::Buffer,
    /// The backdrop, which a kernel paints.
    pub(crate) glow: wgpu::Texture,
}

/// The runtime's handles to the objects of a [`World`].
pub(crate) struct Imported {
    pub(crate) beads: compute::Buffer,
    pub(crate) glow: compute::Texture,
}

impl World {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        use wgpu::{BufferUsages as B, TextureUsages as T};
        let beads = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("beads"),
            contents: bytemuck::cast_slice(&Vec::from_iter((0..BEADS).map(bead))),
            usage: B::STORAGE | B::COPY_SRC | B::COPY_DST,
        });
        let glow = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("glow"),
            size: wgpu::Extent3d {
                width: GLOW_SIDE,
                height: GLOW_SIDE,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba16Float,
            usage: T::STORAGE_BINDING | T::TEXTURE_BINDING | T::COPY_SRC | T::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Self { beads, glow }
    }

    pub(crate) fn import(&self, client: &Client) -> Result<Imported> {
        let vec4 = ElementType::named("vec4").context("vec4 is no element type")?;
        Ok(Imported {
            beads: client.import_buffer("beads", &self.beads, vec4)?,
            glow: client.import_storage_texture("glow", &self.glow)?,
        })
    }
}

/// A sunflower's seeds: each is turned by the golden angle from the one before.
fn bead(index: u32) -> [f32; 4] {
    let turn = f64::from(index) * std::f64::consts::PI * (3.0 - 5.0_f64.sqrt());
    let distance = SPACING * (f64::from(index) + 0.5).sqrt();
    let (sin, cos) = turn.sin_cos();
    let hue = 0.45 * distance + 0.02 * f64::from(index % 13);
    [distance * cos, distance * sin, 0.8 * SPACING, hue].map(|number| number as f32)
}
