//! A host that never blocks, and so runs anywhere.

use std::pin::Pin;
use std::sync::Arc;

use anyhow::{Result, bail};
use compute::gpu::ReadData;
use compute::{
    AssetStore, Buffer, BufferOptions, Builder, DeviceOptions, MemoryStore, ProgramState, Readback,
    Renderer, Runtime, ShaderRef, wgpu,
};

/// Opens the pack: natively from its folder, and in a browser from the fetched files.
pub(crate) type Pack<'a> = dyn Fn() -> Result<Arc<dyn AssetStore>> + 'a;

pub(crate) type Check =
    for<'a> fn(&'a Pack<'a>) -> Pin<Box<dyn Future<Output = Result<serde_json::Value>> + 'a>>;

/// Only a failing check runs this many frames for one answer.
const PATIENCE: u32 = 30_000;

pub(crate) struct Host {
    pub(crate) runtime: Runtime,
    pub(crate) renderer: Renderer,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The files of a host that has no pack.
    pub(crate) files: Arc<MemoryStore>,
}

pub(crate) async fn open_device(options: DeviceOptions) -> Result<(wgpu::Device, wgpu::Queue)> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let instance = wgpu::Instance::new(descriptor);
    let adapter = instance.request_adapter(&Default::default()).await?;
    let descriptor = compute::device_descriptor(&adapter, options.software_rays(true));
    Ok(adapter.request_device(&descriptor).await?)
}

impl Host {
    /// A host with no assets but those that [`shader`](Self::shader) adds.
    pub(crate) async fn new() -> Result<Self> {
        Self::with(DeviceOptions::default(), |builder| builder).await
    }

    pub(crate) async fn on(pack: &Pack<'_>) -> Result<Self> {
        let store = pack()?;
        Self::with(DeviceOptions::default(), |builder| builder.store(store)).await
    }

    pub(crate) async fn with(
        options: DeviceOptions,
        choose: impl FnOnce(Builder) -> Builder,
    ) -> Result<Self> {
        let (device, queue) = open_device(options).await?;
        let files = Arc::new(MemoryStore::new());
        let builder = choose(Builder::new().store(files.clone()));
        let (runtime, renderer) = builder.build(&device, &queue);
        Ok(Self {
            runtime,
            renderer,
            device,
            queue,
            files,
        })
    }

    pub(crate) fn shader(&self, name: &str, bindings: &str, wgsl: &str) -> Result<ShaderRef> {
        let path = |file| format!("{name}.computeShader/{file}");
        self.files.insert(&path("bindings.yaml"), bindings);
        self.files.insert(&path("shader.wgsl"), wgsl);
        self.runtime.end_frame();
        Ok(self.runtime.resolve(name)?)
    }

    /// A buffer of `u32` that holds `words`.
    pub(crate) fn words(&self, name: &str, words: &[u32]) -> Result<Buffer> {
        let options = BufferOptions::new("u32", words.len() as u64).readback();
        let buffer = self.runtime.create_buffer(name, options)?;
        buffer.write_u32(words, 0)?;
        Ok(buffer)
    }

    pub(crate) async fn frame(&mut self) {
        self.runtime.end_frame();
        self.queue.submit(self.renderer.record());
        if self.runtime.client().device_loss().is_none() {
            // A browser needs no poll, and a lost device answers none.
            let _ = self.device.poll(wgpu::PollType::Poll);
        }
        pause().await;
    }

    /// Runs frames, at least one, until `answer` gives something.
    pub(crate) async fn until<T>(
        &mut self,
        mut answer: impl FnMut(&Self) -> Result<Option<T>>,
    ) -> Result<T> {
        for _ in 0..PATIENCE {
            self.frame().await;
            if let Some(answer) = answer(self)? {
                return Ok(answer);
            }
        }
        bail!("no answer came")
    }

    pub(crate) async fn wait(&mut self, readback: &Readback) -> Result<ReadData> {
        self.until(|_| Ok(readback.take()?)).await
    }

    pub(crate) async fn read_words(&mut self, buffer: &Buffer) -> Result<Vec<u32>> {
        Ok(self.wait(&buffer.read()?).await?.to_vec())
    }

    /// The message with which a read of `buffer` fails.
    pub(crate) async fn read_error(&mut self, buffer: &Buffer) -> Result<String> {
        match self.read_words(buffer).await {
            Ok(words) => bail!("'{}' gave {words:?}", buffer.key()),
            Err(error) => Ok(error.to_string()),
        }
    }

    /// Runs frames until the compile has ended. Gives `ready`, or the error.
    pub(crate) async fn outcome(&mut self, state: impl Fn() -> ProgramState) -> Result<String> {
        self.until(|_| {
            Ok(match state() {
                ProgramState::Pending => None,
                ProgramState::Failed(error) => Some(error.to_string()),
                state => Some(state.as_str().into()),
            })
        })
        .await
    }
}

#[cfg(not(target_family = "wasm"))]
async fn pause() {
    std::thread::sleep(std::time::Duration::from_millis(2));
}

#[cfg(target_family = "wasm")]
async fn pause() {
    #[wasm_bindgen::prelude::wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_name = setTimeout)]
        fn set_timeout(callback: &js_sys::Function, milliseconds: u32);
    }
    let timer = js_sys::Promise::new(&mut |resolve, _| set_timeout(&resolve, 2));
    // Nothing rejects it.
    let _ = wasm_bindgen_futures::JsFuture::from(timer).await;
}
