//! Draws a [`Picture`], in a window or for a file.

use std::collections::HashMap;
use std::sync::mpsc;

use compute::assets::images::Image;
use compute::gpu::Client;
use compute::schema::{SampleClass, TextureFormat};
use compute::wgpu;

use crate::painter::{begin_pass, render_pipeline};
use crate::picture::{Picture, PictureError};

/// How a picture's values become colours.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tone {
    /// Each doubles a float texture's values.
    pub(crate) stops: f32,
    /// The user's answer to whether to encode as sRGB, which wins over the script's.
    pub(crate) srgb: Option<bool>,
}

/// `Look` in the shader.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Look {
    corner: [f32; 2],
    texels_a_pixel: [f32; 2],
    size: [u32; 2],
    exposure: f32,
    encodes: u32,
    channels: u32,
    padding: [u32; 3],
}

/// The kind of picture that a pipeline reads, and the format that it draws to.
type Variant = (wgpu::TextureDimension, SampleClass, wgpu::TextureFormat);

pub(crate) struct Display {
    device: wgpu::Device,
    queue: wgpu::Queue,
    look: wgpu::Buffer,
    pipelines: HashMap<Variant, wgpu::RenderPipeline>,
}

impl Display {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            look: device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("look"),
                size: size_of::<Look>() as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            device: device.clone(),
            queue: queue.clone(),
            pipelines: HashMap::new(),
        }
    }

    /// Fills a rectangle of the pass's target, given as x, y, width and height. One submit takes one
    /// such call.
    pub(crate) fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        target: wgpu::TextureFormat,
        picture: &Picture,
        tone: Tone,
        [x, y, width, height]: [u32; 4],
    ) {
        let (size, format) = (picture.size(), picture.format);
        let stops = if picture.holds_floats() {
            tone.stops
        } else {
            0.0
        };
        let look = Look {
            corner: [x as f32, y as f32],
            texels_a_pixel: [
                size[0] as f32 / width as f32,
                size[1] as f32 / height as f32,
            ],
            size,
            exposure: stops.exp2(),
            encodes: (format.is_srgb() || tone.srgb.unwrap_or(picture.srgb)).into(),
            channels: format.channels() as u32,
            padding: [0; 3],
        };
        self.queue
            .write_buffer(&self.look, 0, bytemuck::bytes_of(&look));
        let variant = (picture.view.texture().dimension(), format.class(), target);
        let pipeline = self.pipelines.entry(variant).or_insert_with(|| {
            render_pipeline(&self.device, &shader_text(variant), &[], target.into())
        });
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("picture"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                entry(0, self.look.as_entire_binding()),
                entry(1, wgpu::BindingResource::TextureView(&picture.view)),
            ],
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_scissor_rect(x, y, width, height);
        pass.draw(0..3, 0..1);
    }

    /// The picture as it is drawn, with a pixel for each texel. This waits for the GPU.
    pub(crate) fn read(
        &mut self,
        client: &Client,
        picture: &Picture,
        tone: Tone,
    ) -> Result<Image, PictureError> {
        let [width, height] = picture.size();
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let staging = client.make(|_| self.draw_to_buffer(picture, tone, row_bytes))?;
        let (send, mapped) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |it| drop(send.send(it)));
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        if waited.is_err() || !matches!(mapped.recv(), Ok(Ok(()))) {
            return Err(PictureError::Unread);
        }
        let rows = staging.get_mapped_range(..).or(Err(PictureError::Unread))?;
        let tight = rows
            .chunks(row_bytes as usize)
            .map(|row| &row[..4 * width as usize]);
        let texels = Vec::from_iter(tight).concat();
        Ok(Image::new(width, height, TextureFormat::Rgba8, texels))
    }

    fn draw_to_buffer(&mut self, picture: &Picture, tone: Tone, row_bytes: u32) -> wgpu::Buffer {
        let (size, format) = (
            picture.view.texture().size(),
            wgpu::TextureFormat::Rgba8Unorm,
        );
        let target = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("saved picture"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("saved picture"),
            size: u64::from(row_bytes) * u64::from(size.height),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = begin_pass(&mut encoder, &target.create_view(&Default::default()));
        self.draw(
            &mut pass,
            format,
            picture,
            tone,
            [0, 0, size.width, size.height],
        );
        drop(pass);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(row_bytes),
            ..Default::default()
        };
        let to = wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout,
        };
        encoder.copy_texture_to_buffer(target.as_image_copy(), to, size);
        self.queue.submit([encoder.finish()]);
        buffer
    }
}

fn shader_text((dimension, class, _): Variant) -> String {
    let (texture, place) = match dimension {
        wgpu::TextureDimension::D1 => ("texture_1d", "x"),
        wgpu::TextureDimension::D2 => ("texture_2d", "vec2u(x, y)"),
        wgpu::TextureDimension::D3 => ("texture_3d", "vec3u(x, y, 0u)"),
    };
    let (scalar, color) = match class {
        SampleClass::Uint => ("u32", "integer_color(vec4u("),
        SampleClass::Sint => ("i32", "integer_color(vec4u("),
        _ => ("f32", "float_color(vec4f("),
    };
    let load = format!("{color}textureLoad(picture, {place},");
    include_str!("display.wgsl")
        .replace("texture_2d<f32>", &format!("{texture}<{scalar}>"))
        .replace("float_color(vec4f(textureLoad(picture, vec2u(x, y),", &load)
}
