//! The engine's render pass. It never learns how many instances it draws.

use anyhow::{Context, Result, ensure};
use compute::{Renderer, wgpu};

/// The size of `Sprite` in `cull.computeShader`.
const SPRITE_BYTES: u64 = 32;

/// What a draw needs of a buffer: a usage, the name that scripts have for it, and the least bytes.
type Needs = (wgpu::BufferUsages, &'static str, u64);
const SPRITES: Needs = (wgpu::BufferUsages::VERTEX, "vertex", SPRITE_BYTES);
const ARGUMENTS: Needs = (wgpu::BufferUsages::INDIRECT, "indirect", 16);

/// The keys of one indirect draw's buffers.
pub(crate) struct Batch {
    pub(crate) sprites: String,
    pub(crate) arguments: String,
}

pub(crate) struct Drawing {
    format: wgpu::TextureFormat,
    backdrop: wgpu::RenderPipeline,
    glow: wgpu::BindGroup,
    sprites: wgpu::RenderPipeline,
}

impl Drawing {
    pub(crate) fn new(
        device: &wgpu::Device,
        format: wgpu::TextureFormat,
        glow: &wgpu::Texture,
    ) -> Self {
        let backdrop = pipeline(device, format, wgpu::include_wgsl!("backdrop.wgsl"), &[]);
        let instances = wgpu::VertexBufferLayout {
            array_stride: SPRITE_BYTES,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32x4],
        };
        let sprites = wgpu::include_wgsl!("sprites.wgsl");
        let view = glow.create_view(&Default::default());
        let smooth = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        Self {
            format,
            glow: device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some("glow"),
                layout: &backdrop.get_bind_group_layout(0),
                entries: &[
                    entry(0, wgpu::BindingResource::TextureView(&view)),
                    entry(1, wgpu::BindingResource::Sampler(&smooth)),
                ],
            }),
            backdrop,
            sprites: pipeline(device, format, sprites, &[Some(instances)]),
        }
    }

    pub(crate) fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::Texture,
        renderer: &Renderer,
        batches: &[Batch],
    ) -> Result<()> {
        let view = target.create_view(&wgpu::TextureViewDescriptor {
            format: Some(self.format),
            ..Default::default()
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.backdrop);
        pass.set_bind_group(0, &self.glow, &[]);
        pass.draw(0..4, 0..1);

        pass.set_pipeline(&self.sprites);
        for batch in batches {
            let sprites = fetch(renderer, &batch.sprites, SPRITES)?;
            let arguments = fetch(renderer, &batch.arguments, ARGUMENTS)?;
            pass.set_vertex_buffer(0, sprites);
            pass.draw_indirect(arguments.buffer(), arguments.offset());
        }
        Ok(())
    }
}

/// Finds a buffer to draw. Content chose its key, so this checks what wgpu would treat as the
/// engine's own bug. What the arguments say is left to wgpu, which checks indirect draws on the GPU.
fn fetch<'a>(
    renderer: &'a Renderer,
    key: &str,
    (usage, usage_name, least_bytes): Needs,
) -> Result<wgpu::BufferSlice<'a>> {
    let slice = renderer.buffer(key);
    let slice = slice.with_context(|| format!("there is no buffer {key:?} to draw"))?;
    ensure!(
        slice.buffer().usage().contains(usage) && slice.size() >= least_bytes,
        "to be drawn, {key:?} needs {usage_name} usage and at least {least_bytes} bytes"
    );
    Ok(slice)
}

/// A pipeline that draws quads, as strips of four vertices.
fn pipeline(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
    shader: wgpu::ShaderModuleDescriptor<'_>,
    buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
) -> wgpu::RenderPipeline {
    let label = shader.label;
    let module = device.create_shader_module(shader);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers,
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState {
                blend: Some(wgpu::BlendState::ALPHA_BLENDING),
                ..format.into()
            })],
        }),
        multiview_mask: None,
        cache: None,
    })
}
