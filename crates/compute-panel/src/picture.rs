//! A copy of the shown texture, which stays on the GPU and outlives the original.

use compute::gpu::{CallError, Headless};
use compute::schema::TextureFormat;
use compute::{Texture, wgpu};

/// One slice of a texture, as a frame left it. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Picture {
    pub(crate) view: wgpu::TextureView,
    pub(crate) format: TextureFormat,
    /// The layers or the depth of the original.
    pub(crate) slices: u32,
    /// Whether the script has asked for sRGB.
    pub(crate) srgb: bool,
}

/// Why a picture cannot be taken or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum PictureError {
    #[error("'{0}' was destroyed")]
    Destroyed(String),
    #[error("the device has no memory for '{0}'")]
    Unallocated(String),
    #[error(transparent)]
    Device(#[from] CallError),
    #[error("the picture did not come back from the GPU")]
    Unread,
}

impl Picture {
    /// Copies a slice of `texture`, as the frames of `gpu` have left it. A slice past the last is the
    /// last. If `earlier` has the same size and format, the copy goes into its memory.
    ///
    /// # Errors
    /// If the texture is gone, or the device has no room for the copy. `earlier` is then unchanged.
    pub fn take(
        gpu: &Headless,
        texture: &Texture,
        slice: u32,
        earlier: Option<&Self>,
    ) -> Result<Self, PictureError> {
        if !texture.is_alive() {
            return Err(PictureError::Destroyed(texture.view_label()));
        }
        let source = gpu.renderer().texture(texture.label());
        let source = source.ok_or_else(|| PictureError::Unallocated(texture.view_label()))?;
        let source = source.texture();
        let [width, height, slices] = texture.extent();
        let size = wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        };
        let descriptor = wgpu::TextureDescriptor {
            label: Some("shown picture"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: source.dimension(),
            format: source.format(),
            usage: wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let shape = |it: &wgpu::Texture| (it.dimension(), it.format());
        let fits = |it: &wgpu::Texture| it.size() == size && shape(it) == shape(source);
        let view = match earlier.filter(|it| fits(it.view.texture())) {
            Some(earlier) => earlier.view.clone(),
            None => gpu.client().make(|device| {
                let copy = device.create_texture(&descriptor);
                copy.create_view(&Default::default())
            })?,
        };
        let (mip, layer) = texture.first_mip_and_layer();
        let mut from = source.as_image_copy();
        from.mip_level = mip;
        from.origin.z = layer + slice.min(slices - 1);
        gpu.client().make(|device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_texture(from, view.texture().as_image_copy(), size);
            gpu.queue().submit([encoder.finish()]);
        })?;
        Ok(Self {
            view,
            format: texture.format(),
            slices,
            srgb: false,
        })
    }

    /// Says whether the values are linear light, which the panel then encodes as sRGB.
    #[must_use]
    pub fn srgb(self, srgb: bool) -> Self {
        Self { srgb, ..self }
    }

    /// The width and the height, in texels.
    pub fn size(&self) -> [u32; 2] {
        let texture = self.view.texture();
        [texture.width(), texture.height()]
    }

    /// Whether the texels can lie outside 0 to 1, and be NaN.
    pub(crate) fn holds_floats(&self) -> bool {
        self.format.wgsl().ends_with("float")
    }
}
