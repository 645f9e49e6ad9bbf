//! A host with a device and a submit of its own, which reads its objects without the runtime.

use std::sync::Arc;

use compute::gpu::Client;
use compute::{Builder, DeviceOptions, MemoryStore, Renderer, Runtime, ShaderRef, wgpu};

pub(crate) const WRITABLE: wgpu::TextureUsages = wgpu::TextureUsages::STORAGE_BINDING
    .union(wgpu::TextureUsages::TEXTURE_BINDING)
    .union(wgpu::TextureUsages::COPY_SRC)
    .union(wgpu::TextureUsages::COPY_DST);

pub(crate) struct Host {
    pub(crate) runtime: Runtime,
    pub(crate) renderer: Renderer,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    store: Arc<MemoryStore>,
}

/// An error that reaches its handler panics, as is wgpu's default.
pub(crate) fn device() -> (wgpu::Device, wgpu::Queue) {
    compute_testing::claim_device();
    compute::gpu::open_device(DeviceOptions::default())
        .expect("GPU tests need an adapter; run `cargo xtask test`")
}

/// An `R32Float` texture that can be imported for writing.
pub(crate) fn floats([width, height, depth]: [u32; 3]) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: depth,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: match depth {
            1 => wgpu::TextureDimension::D2,
            _ => wgpu::TextureDimension::D3,
        },
        format: wgpu::TextureFormat::R32Float,
        usage: WRITABLE,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

impl Host {
    pub(crate) fn on((device, queue): (wgpu::Device, wgpu::Queue)) -> Self {
        let store = Arc::new(MemoryStore::new());
        let (runtime, renderer) = Builder::new().store(store.clone()).build(&device, &queue);
        Self {
            runtime,
            renderer,
            device,
            queue,
            store,
        }
    }

    pub(crate) fn client(&self) -> &Client {
        self.runtime.client()
    }

    /// A shader that runs `statements` once a workgroup, with its place in `id`.
    pub(crate) fn kernel(&self, name: &str, bindings: &str, statements: &str) -> ShaderRef {
        let path = |file| format!("{name}.computeShader/{file}");
        let main = "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u)";
        (self.store).insert(&path("bindings.yaml"), format!("bindings: [{bindings}]"));
        (self.store).insert(&path("shader.wgsl"), format!("{main} {{ {statements} }}"));
        self.runtime.end_frame();
        self.runtime.resolve(name).unwrap()
    }

    /// Runs frames until nothing is left to do.
    pub(crate) fn settle(&mut self) {
        self.runtime.end_frame();
        loop {
            self.queue.submit(self.renderer.record());
            self.wait();
            if self.renderer.is_idle() {
                return;
            }
            (self.renderer).wait_for_compile(std::time::Duration::from_secs(1));
        }
    }

    pub(crate) fn read_buffer(&self, slice: wgpu::BufferSlice<'_>) -> Vec<f32> {
        self.read(slice.size(), |encoder, to| {
            encoder.copy_buffer_to_buffer(slice.buffer(), slice.offset(), to, 0, slice.size());
        })
    }

    /// Of an `R32Float` texture no wider than 64.
    pub(crate) fn read_texture(&self, texture: &wgpu::Texture) -> Vec<f32> {
        let size = texture.size();
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(256),
            rows_per_image: Some(size.height),
        };
        let rows = u64::from(size.height * size.depth_or_array_layers);
        let padded = self.read(256 * rows, |encoder, buffer| {
            let to = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), to, size);
        });
        let rows = padded.chunks(64).map(|row| &row[..size.width as usize]);
        rows.flatten().copied().collect()
    }

    fn read(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Vec<f32> {
        let staging = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        copy(&mut encoder, &staging);
        self.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.wait();
        bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).unwrap()[..])
    }

    fn wait(&self) {
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
    }
}
