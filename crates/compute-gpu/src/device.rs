//! Opening a device, and what a device lets shaders do.

use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use compute_schema::RayBackend;
use compute_wgsl::Profile;

pub(crate) const RAY_QUERY: wgpu::Features = wgpu::Features::EXPERIMENTAL_RAY_QUERY;

/// What [`open_device`] and [`device_descriptor`](crate::device_descriptor) ask an adapter for.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// Ask for WebGPU's guaranteed limits and no optional feature, whatever the adapter has.
    pub portable: bool,
    /// Trace rays in WGSL even if the adapter has ray queries.
    pub software_rays: bool,
}

impl DeviceOptions {
    /// The options with [`portable`](Self::portable) set as given.
    pub fn portable(portable: bool) -> Self {
        Self {
            portable,
            ..Self::default()
        }
    }

    /// The same, with [`software_rays`](Self::software_rays) set as given.
    pub fn software_rays(self, software_rays: bool) -> Self {
        Self {
            software_rays,
            ..self
        }
    }
}

/// Why there is no device to run on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// No driver offers a GPU.
    #[error("no GPU adapter was found")]
    NoAdapter(#[source] wgpu::RequestAdapterError),
    /// The adapter would not open.
    #[error("the adapter '{adapter}' cannot be used: {source}")]
    #[non_exhaustive]
    Refused {
        /// The adapter's name.
        adapter: String,
        /// wgpu's reason.
        source: wgpu::RequestDeviceError,
    },
}

/// Opens the machine's fastest adapter, for a program that has no device of its own.
/// wgpu's `WGPU_BACKEND` and `WGPU_POWER_PREF` variables are honoured.
pub fn open_device(options: DeviceOptions) -> Result<(wgpu::Device, wgpu::Queue), DeviceError> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Without this a debug build would switch on whatever validation layers are installed.
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let instance = wgpu::Instance::new(descriptor.with_env());
    // NVIDIA's driver no longer loads once it has been unloaded some thirty times, so the first
    // instance is kept. Nothing ever reads it.
    static KEEPS_DRIVER_LOADED: OnceLock<wgpu::Instance> = OnceLock::new();
    KEEPS_DRIVER_LOADED.get_or_init(|| instance.clone());
    let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
        power_preference:
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
        ..Default::default()
    }))
    .map_err(DeviceError::NoAdapter)?;

    let descriptor = crate::device_descriptor(&adapter, options);
    pollster::block_on(adapter.request_device(&descriptor)).map_err(|source| DeviceError::Refused {
        adapter: adapter.get_info().name,
        source,
    })
}

/// What shaders may use on `device`.
pub fn profile_of(device: &wgpu::Device) -> Profile {
    let limits = device.limits();
    let mut profile = Profile::portable();
    profile.capabilities |= wgpu_naga_bridge::features_to_naga_capabilities(
        device.features(),
        wgpu::DownlevelFlags::empty(),
    );
    let ray_limits = [
        limits.max_blas_geometry_count,
        limits.max_blas_primitive_count,
        limits.max_tlas_instance_count,
        limits.max_acceleration_structures_per_shader_stage,
    ];
    if device.features().contains(RAY_QUERY) && !ray_limits.contains(&0) {
        profile.rays = RayBackend::Hardware;
    }
    profile.max_workgroup_size = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    profile.max_workgroup_invocations = limits.max_compute_invocations_per_workgroup;
    profile.max_workgroup_bytes = limits.max_compute_workgroup_storage_size;
    profile.max_sampled_textures = limits.max_sampled_textures_per_shader_stage;
    profile.max_storage_textures = limits.max_storage_textures_per_shader_stage;
    profile.max_samplers = limits.max_samplers_per_shader_stage;
    profile.max_uniform_buffers = limits.max_uniform_buffers_per_shader_stage;
    profile.max_uniform_bytes = limits.max_uniform_buffer_binding_size;
    profile.max_bindings = limits.max_bindings_per_bind_group;
    profile.is_vulkan = device.adapter_info().backend == wgpu::Backend::Vulkan;
    profile.robustness = crate::robustness::of(device);
    profile
}

/// Runs `work` and returns the first error it caused, which the host's handler then never sees.
pub(crate) fn catch<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T, Arc<str>> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    catch_only([Validation, Internal, OutOfMemory], device, work)
}

/// The same for some kinds of error, since each costs a scope.
pub(crate) fn catch_only<T, const N: usize>(
    filters: [wgpu::ErrorFilter; N],
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> Result<T, Arc<str>> {
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let value = work();
    // Innermost first: running out of memory is the cause of the invalid objects that follow it.
    let errors = scopes.into_iter().rev().map(|scope| resolve(scope.pop()));
    match errors.fold(None, Option::or) {
        None => Ok(value),
        Some(error) => Err(crate::failure::describe_device_error(&error)),
    }
}

/// A native device's futures are born ready, and this is on every frame's path, so it allocates nothing.
fn resolve<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    match future
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(value) => value,
        Poll::Pending => pollster::block_on(future),
    }
}
