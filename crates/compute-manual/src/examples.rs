//! Each test gives a block the names that its page takes for granted, and checks what it did.

/// The Rust blocks under one heading of a page.
macro_rules! block {
    ($place:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $place, ".rs"))
    };
}

/// ```
/// use compute::{BufferOptions, Builder, DeviceOptions, FileStore, LaunchArgs};
/// use std::sync::Arc;
#[doc = block!("embedding/Without a render loop")]
/// assert_eq!(values, [10.0, 20.0, 30.0, 40.0]);
/// # compute_manual::Outcome::Ok(())
/// ```
mod without_a_render_loop {}

/// ```
/// use compute::{BufferOptions, Builder, FileStore, LaunchArgs};
/// let store = std::sync::Arc::new(FileStore::open(["assets"])?);
/// let mut host = Builder::new().store(store).headless(Default::default())?;
/// let scale = host.runtime().resolve("scale")?;
/// let values = scale.create_buffer("values", BufferOptions::new("f32", 3))?;
/// values.write(&[1.0, 2.0, 3.0], 0)?;
#[doc = block!("launch/From Rust")]
/// assert_eq!(host.wait(&read)?.numbers(), [10.0, 20.0, 30.0]);
/// # compute_manual::Outcome::Ok(())
/// ```
mod launch {}

/// ```
/// use compute::abi::{Kernel, LiveRead, RunArgs};
/// use compute::{BufferOptions, Builder, Dispatch, FileStore, LaunchArgs};
/// let store = std::sync::Arc::new(FileStore::open(["assets"])?);
/// let mut host = Builder::new().store(store).headless(Default::default())?;
/// let double = host.runtime().resolve("@builtin::shaders.compute_double")?;
/// let data = double.create_buffer("data", BufferOptions::new("f32", 2))?;
/// data.write(&[1.0, 2.0], 0)?;
/// let client = host.runtime().client().clone();
/// let bindings = "bindings: [{ name: src, access: read }, { name: dst, count: n }]";
/// let body = "@compute @workgroup_size(1)
///     fn main(@builtin(global_invocation_id) id: vec3u) { dst[id.x] = -src[id.x]; }";
#[doc = block!("dispatch/From Rust")]
/// host.drain();
/// assert_eq!(read.poll()?, Some(vec![-4.0, -8.0]));
/// # compute_manual::Outcome::Ok(())
/// ```
mod other_spellings {}

/// ```
/// use compute::{DeviceOptions, wgpu};
/// pollster::block_on(async {
/// let instance = wgpu::InstanceDescriptor::new_without_display_handle().with_env();
/// let adapter = wgpu::Instance::new(instance).request_adapter(&Default::default()).await?;
/// let engine_features = adapter.features() & wgpu::Features::DEPTH_CLIP_CONTROL;
/// let engine_limits = wgpu::Limits::default();
#[doc = block!("embedding/What to ask the adapter for")]
/// assert!(device.features().contains(engine_features));
/// assert!(engine_limits.check_limits(&device.limits()));
/// drop(queue);
/// compute_manual::Outcome::Ok(())
/// }).unwrap();
/// ```
mod what_to_ask_the_adapter_for {}

/// ```
/// use compute::{BufferOptions, Builder, DeviceOptions, Usage};
/// let (device, queue) = compute::gpu::open_device(DeviceOptions::default())?;
/// let (runtime, mut renderer) = Builder::new().build(&device, &queue);
/// let owner = runtime.resolve("@builtin::shaders.compute_double")?;
/// let colors = owner.create_buffer("colors", BufferOptions::new("vec4", 1).usage(Usage::VERTEX))?;
/// let counts = owner.create_buffer("counts", BufferOptions::new("u32", 4).usage(Usage::INDIRECT))?;
/// colors.write(&[1.0, 0.0, 1.0, 1.0], 0)?;
/// counts.write_u32(&[3, 1, 0, 0], 0)?;
/// runtime.end_frame();
///
/// let (instances_key, arguments_key) = (colors.key().to_string(), counts.key().to_string());
/// let canvas = compute_manual::Canvas::new(&device);
/// let mut encoder = device.create_command_encoder(&Default::default());
/// let mut pass = canvas.begin(&mut encoder);
#[doc = block!("embedding/Drawing from compute's buffers and textures")]
/// assert_eq!(canvas.pixel(&device, &queue), [255, 0, 255, 255]);
/// # compute_manual::Outcome::Ok(())
/// ```
mod drawing {}

/// ```
/// use compute::{Builder, DeviceOptions};
/// let (device, queue) = compute::gpu::open_device(DeviceOptions::default())?;
/// let mut limits = compute::gpu::Limits::default();
/// limits.metal_workarounds = true;
/// let (runtime, mut renderer) = Builder::new().gpu_limits(limits).build(&device, &queue);
/// for _ in 0..2000 {
///     runtime.client().encode([], |encoder, _| drop(encoder.begin_compute_pass(&Default::default())))?;
/// }
/// runtime.end_frame();
#[doc = block!("platforms/Frames with many passes")]
/// assert_eq!(runtime.client().queued_calls(), 0);
/// # compute_manual::Outcome::Ok(())
/// ```
mod frames_with_many_passes {}

/// ```
/// use compute::luau::{Surface, TaskWait, mlua::Lua};
/// let host = compute::Builder::new().headless(Default::default())?;
/// let (lua, runtime) = (Lua::new(), host.runtime().clone());
/// lua.load("task = { wait = coroutine.yield }").exec()?;
#[doc = block!("embedding/In an engine's Luau state")]
/// let state: String = lua.load("compute.programState('@builtin::shaders.compute_double')").eval()?;
/// assert_eq!(state, "absent");
/// # compute_manual::Outcome::Ok(())
/// ```
mod luau_state {}

/// ```
/// use compute::runtime::inspect::{Preview, PreviewQuery};
/// use compute::{BufferOptions, Builder, Inspector};
/// use std::time::Duration;
/// let mut host = Builder::new().headless(Default::default())?;
/// let owner = host.runtime().resolve("@builtin::shaders.compute_double")?;
/// let buffer = owner.create_buffer("data", BufferOptions::new("u32", 2))?;
/// buffer.write_u32(&[7, 8], 0)?;
/// host.frame();
/// let draw_table = |columns: &[_], words: &[Vec<u32>]| {
///     assert_eq!((columns.len(), words.concat()), (1, vec![7, 8]));
/// };
#[doc = block!("inspector/In an engine's editor")]
/// # compute_manual::Outcome::Ok(())
/// ```
mod inspector {}

/// ```
/// use compute::{Builder, DeviceOptions, LaunchArgs, MemoryStore, wgpu};
/// use std::sync::Arc;
/// let files = [
///     ("compute-pack.json", r#"{ "version": 2, "roots": ["."], "files": [] }"#),
///     ("ramp.computeShader/bindings.yaml", "bindings: [{ name: values, count: n }]"),
///     ("ramp.computeShader/shader.wgsl", "@compute @workgroup_size(4)
///      fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] = f32(id.x); }"),
/// ].map(|(path, text)| (path.into(), text.into()));
/// let shown = std::cell::OnceCell::new();
/// let show = |numbers| shown.set(numbers).unwrap();
/// pollster::block_on(async {
#[doc = block!("browser/Start")]
/// while shown.get().is_none() {
#[doc = block!("browser/Each frame")]
///     device.poll(wgpu::PollType::wait_indefinitely())?;
/// }
/// compute_manual::Outcome::Ok(())
/// }).unwrap();
/// assert_eq!(shown.get().unwrap(), &[0.0, 1.0, 2.0, 3.0]);
/// ```
mod in_a_browser {}
