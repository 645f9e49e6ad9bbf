//! The command's renderer: it draws the scene's depth and materials from its camera, when a dispatch needs them.

use std::collections::HashMap;
use std::ops::Range;

use compute::gpu::{BufferDesc, Client, ElementType, Object};
use compute::scene::{Camera, Channel, Painter, Placed, Scene, SceneError, VertexLayout};
use compute::{Bind, Buffer, Usage, wgpu};

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const MATERIAL: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Uint;

/// The words of an instance: a transform to clip space, and the material's index plus one.
const INSTANCE_WORDS: usize = 17;

#[derive(Default)]
pub(crate) struct Rasterizer {
    pipelines: HashMap<VertexLayout, wgpu::RenderPipeline>,
    /// The depth and material textures, and their size.
    targets: Option<([wgpu::Texture; 2], [u32; 2])>,
    instances: Option<Buffer>,
}

/// All the objects of one mesh.
struct Draw {
    pipeline: wgpu::RenderPipeline,
    indices: u32,
    instances: Range<u32>,
}

impl Painter for Rasterizer {
    fn paint(&mut self, scene: &Scene, camera: &Camera) -> Result<(), SceneError> {
        let client = scene.client();
        let mut objects = scene.objects();
        objects.sort_by(|a, b| a.mesh.label().cmp(b.mesh.label()));
        let mut resources =
            Vec::from([Channel::Depth, Channel::Material].map(|channel| Bind::from(channel.key())));
        self.set_targets(scene, camera.size)?;
        resources.push(self.write_instances(client, &objects, camera)?.into());

        let mut draws = Vec::<Draw>::new();
        for same in objects.chunk_by(|a, b| a.mesh == b.mesh) {
            let mesh = &same[0].mesh;
            let first = draws.last().map_or(0, |last| last.instances.end);
            resources.extend([mesh.vertices(), mesh.indices()].map(Bind::from));
            draws.push(Draw {
                pipeline: self.pipeline(client, mesh.layout())?,
                indices: 3 * mesh.triangle_count(),
                instances: first..first + same.len() as u32,
            });
        }
        Ok(client.encode(resources, move |encoder, objects| {
            encode(encoder, objects, &draws)
        })?)
    }
}

impl Rasterizer {
    fn set_targets(&mut self, scene: &Scene, size: [u32; 2]) -> Result<(), SceneError> {
        let [depth, material] = match &mut self.targets {
            Some((textures, known)) if *known == size => textures,
            other => {
                let make =
                    |device: &_| [DEPTH, MATERIAL].map(|format| target(device, format, size));
                &mut other.insert((scene.client().make(make)?, size)).0
            }
        };
        scene.set_channel(Channel::Depth, depth)?;
        scene.set_channel(Channel::Material, material)
    }

    fn write_instances(
        &mut self,
        client: &Client,
        objects: &[Placed],
        camera: &Camera,
    ) -> Result<&Buffer, SceneError> {
        let to_clip = camera.projection() * camera.view();
        let words = Vec::from_iter(objects.iter().flat_map(|object| {
            let transform = (to_clip * object.transform).to_cols_array();
            transform
                .map(f32::to_bits)
                .into_iter()
                .chain([object.material + 1])
        }));
        let buffer = match self.instances.take() {
            Some(roomy) if roomy.is_alive() && roomy.len() >= words.len() as u64 => roomy,
            old => {
                old.inspect(Buffer::destroy);
                let len = INSTANCE_WORDS * objects.len().next_power_of_two();
                let desc = BufferDesc::new(ElementType::u32(), len as u64).usage(Usage::VERTEX);
                client.create_owned_buffer("@scene", "drawn", desc)?
            }
        };
        let buffer = self.instances.insert(buffer);
        buffer.write_u32(&words, 0)?;
        Ok(buffer)
    }

    fn pipeline(
        &mut self,
        client: &Client,
        layout: VertexLayout,
    ) -> Result<wgpu::RenderPipeline, SceneError> {
        if let Some(known) = self.pipelines.get(&layout) {
            return Ok(known.clone());
        }
        let made = client.make(|device| pipeline(device, layout))?;
        Ok(self.pipelines.entry(layout).or_insert(made).clone())
    }
}

fn target(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
    [width, height]: [u32; 2],
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("scene"),
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// The pipeline for one vertex layout. Both sides of a triangle are drawn, as rays hit both.
fn pipeline(device: &wgpu::Device, layout: VertexLayout) -> wgpu::RenderPipeline {
    let module = device.create_shader_module(wgpu::include_wgsl!("rasterizer.wgsl"));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("scene"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[
                Some(wgpu::VertexBufferLayout {
                    array_stride: layout.stride().into(),
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: &wgpu::vertex_attr_array![0 => Float32x3],
                }),
                Some(wgpu::VertexBufferLayout {
                    array_stride: 4 * INSTANCE_WORDS as u64,
                    step_mode: wgpu::VertexStepMode::Instance,
                    attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Uint8x4],
                }),
            ],
        },
        primitive: wgpu::PrimitiveState::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(MATERIAL.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn encode(encoder: &mut wgpu::CommandEncoder, objects: &[Object], draws: &[Draw]) {
    let [
        Object::Texture(_, depth),
        Object::Texture(_, material),
        Object::Buffer(instances),
        meshes @ ..,
    ] = objects
    else {
        return;
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("scene"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: material,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
                store: wgpu::StoreOp::Store,
            },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(1.0),
                store: wgpu::StoreOp::Store,
            }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_vertex_buffer(1, instances.slice(..));
    for (draw, buffers) in draws.iter().zip(meshes.as_chunks().0) {
        if let [Object::Buffer(vertices), Object::Buffer(indices)] = buffers {
            pass.set_pipeline(&draw.pipeline);
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..draw.indices, 0, draw.instances.clone());
        }
    }
}
