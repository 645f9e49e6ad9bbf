//! Draws what egui has laid out. egui's own painter for wgpu is made for another version of it.

use std::collections::HashMap;

use compute::wgpu;
use egui::epaint::{ImageData, ImageDelta, Primitive, Vertex};
use egui::{ClippedPrimitive, Rect, TextureId, TexturesDelta, pos2};

/// What shows where nothing is drawn.
const BACKGROUND: wgpu::Color = wgpu::Color {
    r: 0.04,
    g: 0.04,
    b: 0.05,
    a: 1.0,
};

pub(crate) struct Painter {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    textures: HashMap<TextureId, (wgpu::Texture, wgpu::BindGroup)>,
    /// A frame's vertices, and then its indices.
    geometry: Option<wgpu::Buffer>,
}

impl Painter {
    pub(crate) fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
    ) -> Self {
        let vertices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            ..format.into()
        };
        Self {
            pipeline: render_pipeline(
                device,
                include_str!("painter.wgsl"),
                &[Some(vertices)],
                target,
            ),
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            }),
            device: device.clone(),
            queue: queue.clone(),
            textures: HashMap::new(),
            geometry: None,
        }
    }

    /// Draws a frame into a target of `size` pixels. One submit takes one such call.
    pub(crate) fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        primitives: &[ClippedPrimitive],
        mut changes: TexturesDelta,
        size: [u32; 2],
        pixels_a_point: f32,
    ) {
        for (id, images) in changes.set.drain() {
            images.iter().for_each(|image| self.upload(id, image));
        }
        let [across, down] = size.map(|side| 2.0 * pixels_a_point / side as f32);
        let (mut vertices, mut indices, mut draws) = (Vec::new(), Vec::new(), Vec::new());
        for clipped in primitives {
            let clip = pixels_of(clipped.clip_rect, pixels_a_point, size);
            let (Primitive::Mesh(mesh), Some(clip)) = (&clipped.primitive, clip) else {
                continue;
            };
            let (first_vertex, first_index) = (vertices.len() as u32, indices.len() as u32);
            indices.extend(mesh.indices.iter().map(|it| first_vertex + it));
            vertices.extend(mesh.vertices.iter().map(|it| Vertex {
                pos: pos2(it.pos.x * across - 1.0, 1.0 - it.pos.y * down),
                ..*it
            }));
            draws.push((mesh.texture_id, clip, first_index..indices.len() as u32));
        }
        if !indices.is_empty() {
            self.bind_geometry(pass, &vertices, &indices);
            pass.set_pipeline(&self.pipeline);
        }
        for (id, [x, y, width, height], indices) in draws {
            if let Some((_, group)) = self.textures.get(&id).filter(|_| !indices.is_empty()) {
                pass.set_bind_group(0, group, &[]);
                pass.set_scissor_rect(x, y, width, height);
                pass.draw_indexed(indices, 0, 0..1);
            }
        }
        for id in changes.free.drain() {
            self.textures.remove(&id);
        }
    }

    fn bind_geometry(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        vertices: &[Vertex],
        indices: &[u32],
    ) {
        let bytes = [
            bytemuck::cast_slice::<_, u8>(vertices),
            bytemuck::cast_slice(indices),
        ]
        .concat();
        let (split, end) = (size_of_val(vertices) as u64, bytes.len() as u64);
        self.geometry.take_if(|it| it.size() < end);
        let buffer = self.geometry.get_or_insert_with(|| {
            use wgpu::BufferUsages as Usages;
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("panel"),
                size: end.next_power_of_two(),
                usage: Usages::VERTEX | Usages::INDEX | Usages::COPY_DST,
                mapped_at_creation: false,
            })
        });
        self.queue.write_buffer(buffer, 0, &bytes);
        pass.set_vertex_buffer(0, buffer.slice(..split));
        pass.set_index_buffer(buffer.slice(split..end), wgpu::IndexFormat::Uint32);
    }

    fn upload(&mut self, id: TextureId, change: &ImageDelta) {
        let ImageData::Color(image) = &change.image;
        let size = wgpu::Extent3d {
            width: image.width() as u32,
            height: image.height() as u32,
            depth_or_array_layers: 1,
        };
        if change.pos.is_none() {
            self.textures.insert(id, self.create_texture(size));
        }
        let Some((texture, _)) = self.textures.get(&id) else {
            return;
        };
        let mut to = texture.as_image_copy();
        [to.origin.x, to.origin.y] = change.pos.unwrap_or_default().map(|it| it as u32);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * size.width),
            ..Default::default()
        };
        self.queue.write_texture(to, image.as_raw(), layout, size);
    }

    fn create_texture(&self, size: wgpu::Extent3d) -> (wgpu::Texture, wgpu::BindGroup) {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("panel"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let view = texture.create_view(&Default::default());
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("panel"),
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[
                entry(0, wgpu::BindingResource::TextureView(&view)),
                entry(1, wgpu::BindingResource::Sampler(&self.sampler)),
            ],
        });
        (texture, group)
    }
}

/// The x, y, width and height of the pixels that `rect` covers in a target of `size`, if there are any.
pub(crate) fn pixels_of(rect: Rect, pixels_a_point: f32, size: [u32; 2]) -> Option<[u32; 4]> {
    let [[left, top], [right, bottom]] = [rect.min, rect.max].map(|corner| {
        [0, 1].map(|axis| size[axis].min((corner[axis] * pixels_a_point).round() as u32))
    });
    (left < right && top < bottom).then(|| [left, top, right - left, bottom - top])
}

/// A pipeline of the entry points `place` and `shade`.
pub(crate) fn render_pipeline(
    device: &wgpu::Device,
    wgsl: &str,
    buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
    target: wgpu::ColorTargetState,
) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some("panel"),
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("panel"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("place"),
            compilation_options: Default::default(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some("shade"),
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

/// Begins a pass that first clears `target`.
pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    target: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("panel"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(BACKGROUND),
                store: wgpu::StoreOp::Store,
            },
        })],
        ..Default::default()
    })
}
